//! What a scene has decided, in the terms that viewers need.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Audience, Burst, EmitterSerial, Factor, Handover, Key, Program, ProgramHash, PropHistory,
    PropSerial, Rotation, Setup, Stage, Standing, Tick, Tint, Tuning, Value, Wind, Windows,
};

/// One change to a [`Timeline`](crate::Timeline).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// A program, sent before the first emitter that runs it.
    Program { hash: ProgramHash, program: Arc<Program> },
    /// A new emitter, with no windows yet.
    Created {
        emitter: EmitterSerial,
        id: String,
        program: ProgramHash,
        /// What its own clock counts from.
        epoch: Tick,
        /// See [`EmitterHistory::anchor`](crate::EmitterHistory::anchor).
        #[serde(default, skip_serializing_if = "Option::is_none")]
        anchor: Option<String>,
        #[serde(default, skip_serializing_if = "Audience::is_open")]
        audience: Audience,
        #[serde(flatten)]
        setup: Box<Setup>,
        #[serde(flatten)]
        tuning: Tuning,
    },
    /// The emitter begins an edition on this tick, which has no windows yet. It brings values only for
    /// a program that no other edition of the emitter runs.
    Edited {
        emitter: EmitterSerial,
        tick: Tick,
        program: ProgramHash,
        #[serde(flatten)]
        tuning: Tuning,
    },
    /// Drops the edition that came after so many edits, whose particles were gone by this tick.
    Outlived { emitter: EmitterSerial, edits: u32, tick: Tick },
    /// The particles of the emitter's windows do not exist before this tick: it is prewarmed.
    Veiled { emitter: EmitterSerial, until: Tick },
    /// For the window that is announced next.
    Handover { emitter: EmitterSerial, handover: Handover },
    /// More windows, after those that the emitter has.
    Windows { emitter: EmitterSerial, windows: Windows },
    /// Voids the emitter's windows from this tick on.
    Cut { emitter: EmitterSerial, tick: Tick },
    /// The emitter moves.
    Moved { emitter: EmitterSerial, key: Key },
    /// The emitter's target moves.
    Aimed { emitter: EmitterSerial, key: Key },
    /// The emitter turns.
    Turned { emitter: EmitterSerial, key: Key<Rotation> },
    /// The emitter grows or shrinks.
    Scaled { emitter: EmitterSerial, key: Key<Factor> },
    /// The emitter makes more or fewer particles.
    Throttled { emitter: EmitterSerial, key: Key<Factor> },
    /// The emitter's particles change colour.
    Tinted { emitter: EmitterSerial, key: Key<Tint> },
    /// One of the values of the emitter's program changes, in each edition that runs it.
    Tuned { emitter: EmitterSerial, index: usize, key: Key<Value> },
    /// See [`EmitterHistory::visible_within`](crate::EmitterHistory::visible_within).
    Faded { emitter: EmitterSerial, visible_within: Option<f32> },
    /// A manual burst.
    Burst { emitter: EmitterSerial, burst: Burst },
    /// None of the emitter's particles exists from this tick on.
    Cleared { emitter: EmitterSerial, tick: Tick },
    /// Drops an emitter whose particles were gone by this tick, and a program that it leaves unused.
    Forgotten { emitter: EmitterSerial, tick: Tick },
    /// A client tells this to its own timeline. It never crosses the wire.
    #[serde(skip)]
    Recast { emitter: EmitterSerial, standing: Standing },
    /// A new solid or force.
    Placed { prop: Arc<PropHistory> },
    /// It moves.
    PropMoved { prop: PropSerial, key: Key },
    /// It turns.
    PropTurned { prop: PropSerial, key: Key<Rotation> },
    /// It is not there from this tick on. A timeline drops it once nothing depends on it.
    PropEnded { prop: PropSerial, tick: Tick },
    /// The wind changes.
    Blown { wind: Wind },
    /// The scene's look has changed.
    Staged { stage: Stage },
    /// A program to get ready for, or with none the end of that. An emitter that runs it is still
    /// preceded by [`Event::Program`], so a viewer may ignore this.
    Preloaded { effect: String, program: Option<Arc<Program>> },
    /// From a newer server.
    #[serde(other)]
    Unknown,
}

impl Event {
    /// The emitter that it is about, if it is about one.
    pub fn emitter_mut(&mut self) -> Option<&mut EmitterSerial> {
        match self {
            Event::Created { emitter, .. }
            | Event::Edited { emitter, .. }
            | Event::Outlived { emitter, .. }
            | Event::Veiled { emitter, .. }
            | Event::Handover { emitter, .. }
            | Event::Windows { emitter, .. }
            | Event::Cut { emitter, .. }
            | Event::Moved { emitter, .. }
            | Event::Aimed { emitter, .. }
            | Event::Turned { emitter, .. }
            | Event::Scaled { emitter, .. }
            | Event::Throttled { emitter, .. }
            | Event::Tinted { emitter, .. }
            | Event::Tuned { emitter, .. }
            | Event::Faded { emitter, .. }
            | Event::Burst { emitter, .. }
            | Event::Cleared { emitter, .. }
            | Event::Recast { emitter, .. }
            | Event::Forgotten { emitter, .. } => Some(emitter),
            Event::Program { .. }
            | Event::Placed { .. }
            | Event::PropMoved { .. }
            | Event::PropTurned { .. }
            | Event::PropEnded { .. }
            | Event::Blown { .. }
            | Event::Staged { .. }
            | Event::Preloaded { .. }
            | Event::Unknown => None,
        }
    }
}
