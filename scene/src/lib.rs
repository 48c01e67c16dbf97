//! The authority over one scene: commands, timers and budgets.
//!
//! It is handed the time and does no I/O. Applying is a pure function of the log's entries, so
//! whoever reads the same log reaches the same scene.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod action;
mod budget;
mod command;
mod emitter;
mod forecast;
mod goldens;
mod index;
mod level;
mod local;
mod notice;
mod outage;
mod outcome;
mod queue;
mod quota;
mod receipts;
mod recipe;
mod repeat;
#[doc(hidden)]
pub mod requests;
mod runs;
mod scene;
mod scheduler;
mod settings;
mod snapshot_size;
mod spec;
mod stream;
mod usage;
mod view;

pub use action::{Action, FontUser, Update};
pub use budget::SceneLimits;
pub use command::{Command, EmitterId, Entry, Labels, MAX_LABELS, Retry, Selector};
pub use forecast::forecast;
pub use goldens::Golden;
pub use level::{Definition, PropChange, PropCommand, PropKind, PropSpec, PropView};
pub use local::LocalScene;
pub use notice::{About, Notice, NoticeKind};
pub use outage::Outage;
pub use outcome::{Outcome, Refusal};
pub use queue::{Alert, QueueCommand};
pub use recipe::{Programs, Recipe, Unrunnable};
pub use repeat::{Repeat, time_of};
pub use runs::{Cue, RUN_LABEL};
pub use scene::{Checkpoint, Preload, Scene, Subscriber};
pub use settings::{Settings, SettingsPatch};
pub use spec::{Custody, EmitterSpec, Start};
pub use view::{EmitterState, EmitterView, RotationView, RunView};
