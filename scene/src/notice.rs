//! What a scene tells the programs that follow it, as it happens.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Audience, Contact, Tick};

use crate::{EmitterId, Labels};

/// An event as the server-sent event stream carries it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Notice {
    /// What happened.
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    /// When.
    pub tick: Tick,
    /// To what.
    #[serde(flatten)]
    pub about: About,
    /// Who is told.
    #[serde(skip)]
    pub audience: Audience,
}

impl Notice {
    /// One for everyone.
    pub fn open(kind: NoticeKind, tick: Tick, about: About) -> Notice {
        Notice { kind, tick, about, audience: Audience::default() }
    }
}

/// What a notice is about.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum About {
    /// An emitter, with its labels at the time.
    Emitter { emitter: EmitterId, labels: Arc<Labels> },
    /// One of an emitter's particles.
    Particle {
        emitter: String,
        labels: Arc<Labels>,
        layer: String,
        id: String,
        particle: u32,
        position: [f64; 3],
        #[serde(flatten)]
        contact: Option<Contact>,
    },
    /// A run of a show.
    Run { run: String, show: String },
    /// One of a run's cues, by its seconds from the start, and why it was refused.
    Cue { run: String, show: String, at: f64, detail: String },
    /// An alert, and why it was refused if it was.
    Alert {
        alert: String,
        trigger: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    /// A viewer: its connection's id, the name that it gave, and its token's subject.
    Viewer { viewer: String, name: Option<String>, subject: Option<String> },
    /// The scene as a whole.
    Scene {},
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {
        /// What can happen.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum NoticeKind {
            $($(#[$doc])* #[serde(rename = $name)] $kind,)*
        }

        impl NoticeKind {
            /// Each by its name.
            pub const ALL: &[(&str, NoticeKind)] = &[$(($name, NoticeKind::$kind)),*];
        }
    };
}

kinds! {
    /// An emitter was made.
    Created = "created",
    /// The first tick of a window.
    Woke = "woke",
    /// The first tick after a window.
    Slept = "slept",
    /// Its timers froze.
    Paused = "paused",
    /// Its timers went on.
    Resumed = "resumed",
    /// It took on its effect's new definition.
    Edited = "edited",
    /// A manual burst.
    Burst = "burst",
    /// The first tick on which it will never emit again.
    Expired = "expired",
    /// Its lease ran out.
    Lapsed = "lapsed",
    /// It was deleted or has lapsed, or it had expired and its last particle is gone.
    Removed = "removed",
    /// A particle died.
    Died = "died",
    /// A particle first met a solid.
    Collided = "collided",
    /// The scene refused a cue.
    CueRefused = "cue_refused",
    /// A run's last cue has come.
    RunFinished = "run_finished",
    /// A run's remaining cues were dropped.
    RunCancelled = "run_cancelled",
    /// An alert's turn has come.
    AlertStarted = "alert_started",
    /// The scene refused it then.
    AlertRefused = "alert_refused",
    /// A viewer connected.
    Joined = "joined",
    /// A viewer's connection ended.
    Left = "left",
    /// A viewer's particles were not the server's.
    Desync = "desync",
    /// Notices were lost.
    Missed = "missed",
}
