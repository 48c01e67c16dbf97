//! What a layer can report of its particles.

use serde::{Deserialize, Serialize};

use crate::Tick;

/// Something that happens to a particle at most once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Incident {
    /// Its first contact with a solid, or with one of its layer's `report_group`.
    Collided,
    /// Its life ended, or it was killed.
    Died,
    /// From a newer server.
    #[serde(other)]
    Unknown,
}

/// An incident, as the server computed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ParticleEvent {
    /// What happened.
    #[serde(rename = "type")]
    pub incident: Incident,
    /// When. A particle that died is not alive on this tick.
    pub tick: Tick,
    /// Its emitter's id.
    pub emitter: String,
    /// Its layer's name.
    pub layer: String,
    /// Its name, which no other particle of the scene has. A query gives the same.
    #[serde(default)]
    pub id: String,
    /// A hash of its identity, which two may share.
    pub particle: u32,
    /// Where, in world units and the axes of the API.
    pub position: [f64; 3],
    /// What it met, if it collided.
    #[serde(flatten)]
    pub contact: Option<Contact>,
}

/// How a particle met a solid, in world units and the axes of the API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// The id of the scene's solid. One of its own effect's has none.
    pub solid: Option<String>,
    /// Out of the surface, with a length of 1.
    pub normal: [f64; 3],
    /// The particle's as it came in, a second.
    pub velocity: [f64; 3],
}

#[doc(hidden)]
impl Contact {
    pub fn new(solid: Option<String>, normal: [f64; 3], velocity: [f64; 3]) -> Contact {
        Contact { solid, normal, velocity }
    }
}

#[doc(hidden)]
impl ParticleEvent {
    pub fn new(
        incident: Incident,
        tick: Tick,
        [emitter, layer, id]: [String; 3],
        particle: u32,
        (position, contact): ([f64; 3], Option<Contact>),
    ) -> ParticleEvent {
        ParticleEvent { incident, tick, emitter, layer, id, particle, position, contact }
    }
}
