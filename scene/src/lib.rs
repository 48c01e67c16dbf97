//! The authority over one scene: commands, timers and budgets.
//!
//! It is handed the time and does no I/O. Applying is a pure function of the log's entries, so
//! whoever reads the same log reaches the same scene.

mod budget;
mod command;
mod emitter;
mod local;
mod notice;
mod receipts;
mod recipe;
mod scene;
mod scheduler;
mod settings;
mod stream;
mod view;

pub use budget::SceneLimits;
pub use command::{
    Action, Command, EmitterId, EmitterSpec, Entry, Labels, MAX_LABELS, Outcome, Refusal, Retry,
    Selector, Start, Update,
};

pub use local::LocalScene;
pub use notice::{Notice, NoticeKind};
pub use recipe::{Programs, Recipe, Unrunnable};
pub use scene::{Checkpoint, Scene, Subscriber};
pub use settings::{Settings, SettingsPatch};
pub use view::{EmitterState, EmitterView, RotationView};
