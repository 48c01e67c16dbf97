//! Emitters and runs as the API shows them. The answers that are kept for retries hold them too, so
//! a field that is added needs a default.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Rotation, Seed, Tick};

use crate::{EmitterId, Labels};

/// Where an emitter is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EmitterState {
    /// Before its start.
    Pending,
    /// In a window.
    Awake,
    /// Outside a window.
    Asleep,
    /// Its timers are frozen.
    Paused,
    /// It will never emit again.
    Expired,
}

/// An emitter as the API shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Emitter")]
pub struct EmitterView {
    /// Its name in the scene.
    pub id: EmitterId,
    /// The stored effect that it was made from, if any.
    pub effect: Option<String>,
    /// The source of its randomness.
    #[schemars(with = "u32")]
    pub seed: Seed,
    /// When its timers start.
    #[schemars(with = "i64")]
    pub start_tick: Tick,
    /// Its state at `tick`.
    pub state: EmitterState,
    /// Where it is, or is gliding to, in world units.
    pub position: [f64; 3],
    /// Likewise its target.
    pub target: [f64; 3],
    /// Likewise its rotation.
    pub rotation: RotationView,
    /// Likewise its scale.
    pub scale: f64,
    /// Likewise its intensity.
    pub intensity: f64,
    /// Likewise its tint, as `#rrggbbaa`.
    pub tint: String,
    /// Likewise each of its effect's parameters.
    #[serde(default)]
    pub params: serde_json::Map<String, serde_json::Value>,
    /// What had to be left out of it, such as glyphs that no font has.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The distance from a camera at which it has faded out.
    pub visible_within: Option<f32>,
    /// The caller's notes.
    pub labels: Arc<Labels>,
    /// The place that viewers draw it relative to.
    pub anchor: Option<String>,
    /// The only groups that see it, or null for everyone.
    pub audience: Option<Vec<String>>,
    /// The player who may change it.
    pub owner: Option<String>,
    /// Seconds from its last renewal until it stops.
    pub lease: Option<f64>,
    /// Whether it stops with the websocket that made it.
    pub tied: bool,
    /// Whether any player may move, aim and turn it.
    #[serde(default)]
    pub shared: bool,
    /// The present, or the tick at which its last change takes effect if that is later.
    #[schemars(with = "i64")]
    pub tick: Tick,
}

/// A show that is being run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Run")]
pub struct RunView {
    /// Its name in the scene, and its emitters' label `run`.
    pub id: String,
    /// The stored show.
    pub show: String,
    /// The values that it was given for the show's parameters.
    #[serde(default)]
    pub params: serde_json::Map<String, serde_json::Value>,
    /// What its cues count from.
    #[schemars(with = "i64")]
    pub start_tick: Tick,
    /// When its last cue comes.
    #[schemars(with = "i64")]
    pub end_tick: Tick,
    /// `start_tick` as an RFC 3339 time.
    #[serde(default)]
    pub start_at: String,
    /// Likewise `end_tick`.
    #[serde(default)]
    pub end_at: String,
    /// Its cron line, if it repeats.
    pub repeat: Option<String>,
    /// The time zone of that.
    pub zone: Option<String>,
    /// When it next starts, if it repeats, as an RFC 3339 time.
    pub next: Option<String>,
    /// How many cues are still to come.
    pub cues_left: usize,
    /// The only groups that see it, or null for everyone.
    pub audience: Option<Vec<String>>,
}

/// A rotation as it was given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Rotation")]
pub enum RotationView {
    /// About z.
    Degrees(f64),
    /// `[x, y, z, w]`.
    Quaternion([f64; 4]),
}

impl From<Rotation> for RotationView {
    fn from(rotation: Rotation) -> RotationView {
        rotation.as_given().map_or_else(RotationView::Quaternion, RotationView::Degrees)
    }
}

impl Default for RotationView {
    fn default() -> RotationView {
        RotationView::Degrees(0.0)
    }
}
