//! What crosses the wire: programs, events, messages, and the timeline built from them.
//!
//! A server and every viewer apply the same [`Event`]s to a [`Timeline`]. Particles are a pure
//! function of that timeline and a [`Tick`].
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod answer;
mod asset;
mod audience;
mod collider;
mod emit;
mod event;
mod forecast;
mod form;
mod handover;
mod history;
mod incident;
mod level;
mod lineage;
mod look;
mod message;
mod module;
mod motion;
mod params;
mod program;
mod setup;
mod stage;
mod timeline;
mod track;
mod tree;
mod units;
mod version;
mod window;

use sha2::{Digest, Sha256};

pub use answer::{Answer, Problem};
pub use asset::AssetKind;
pub use audience::{Audience, Clearance};
pub use collider::Collider;
pub use emit::{Emit, PerDistance, Population, Rate, RateKey, TimedBurst};
pub use event::Event;
pub use forecast::{Forecast, Standing};
pub use form::Form;
pub use handover::{Handover, Stint};
pub use history::{Edition, EmitterHistory};
pub use incident::{Contact, Incident, ParticleEvent};
pub use level::{Level, PropHistory, PropSerial, Wind, group_number};
pub use lineage::{Child, ChildLink, Lineage, Trigger};
pub use look::{
    AssetHash, Band, Blend, ColorKey, Dissolve, Facing, Flipbook, Look, Mapping, Mesh, Overlay,
    RangeKey, Texture,
};
pub use message::{ClientMessage, Report, ServerMessage, Snapshot};
pub use module::{Module, Row, falloff, solid};
pub use params::{Binding, Origin, Part, Step, Tuning, Value, Values};
pub use program::{Layer, Program, ProgramError, ProgramHash};
pub use setup::{Factor, Rotation, Setup, Tint};
pub use sparkcast_kinds::{InitKind, Kind, KindSet, Trait, UpdateKind, UpdateStage};
pub use stage::{Fit, Light, SceneCamera, Stage, ToneMapping, to_linear, to_srgb};
pub use timeline::{Rewrite, Timeline};
pub use track::{Glides, Key, ODOMETER_MASK, Track};
pub use tree::Leaf;
pub use units::{EmitterSerial, Position, Seed, Span, TICKS_PER_SECOND, Tick};
pub use version::{OTHER_SIMULATION, SIMULATION};
pub use window::{Burst, Window, Windows};

/// For fields that are left off the wire while they have their default.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The first `length` bytes of some content's SHA-256, in hex.
fn content_name(content: &[u8], length: usize) -> String {
    Sha256::digest(content)[..length].iter().map(|byte| format!("{byte:02x}")).collect()
}
