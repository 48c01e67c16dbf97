//! What a layer can report of its particles.

use serde::{Deserialize, Serialize};

use crate::Tick;

/// Something that happens to a particle at most once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Incident {
    /// Its first contact with a solid.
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
}

#[doc(hidden)]
impl ParticleEvent {
    pub fn new(
        incident: Incident,
        tick: Tick,
        [emitter, layer, id]: [String; 3],
        particle: u32,
        position: [f64; 3],
    ) -> ParticleEvent {
        ParticleEvent { incident, tick, emitter, layer, id, particle, position }
    }
}
