//! A scene's solids and forces, which together are its props.
//!
//! Logs and checkpoints hold these types as JSON, so a field that is added needs a default.

pub(crate) mod form;
mod past;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sparkcast_effect::Mould;
use sparkcast_protocol::{Position, PropSerial, Rotation, Tick};

pub(crate) use self::past::Past;
use crate::{Custody, Labels, Outage, RotationView, Selector, Update};

/// Each kind has ids of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PropKind {
    /// Particles meet it.
    Solid,
    /// It pushes them.
    Force,
}

impl PropKind {
    /// What one is called.
    pub fn noun(self) -> &'static str {
        ["solid", "force"][self as usize]
    }
}

/// The fields that say what a prop is, as they were given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// A `null` takes one away, in a change.
    pub fields: Map<String, Value>,
    /// What their `mesh` or their `texture` named at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mould: Option<Mould>,
}

/// All that a new prop is made from, in the API's axes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PropSpec {
    /// What it is.
    pub definition: Definition,
    /// Where.
    pub position: Position,
    /// How it is turned.
    pub rotation: Rotation,
    /// The caller's notes.
    pub labels: Labels,
    /// Who answers for it.
    pub custody: Custody,
}

/// A change to one prop.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PropChange {
    /// Its position, its rotation and its labels.
    pub update: Update,
    /// Merged into its own.
    pub definition: Definition,
    /// Whether its lease starts again.
    pub renews: bool,
    /// In ticks, in place of the one that it has.
    pub lease: Option<u32>,
}

/// What can be asked about props of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PropCommand {
    /// Makes one, in place of any with its id.
    Put(String, Box<PropSpec>),
    /// Changes one.
    Change(String, Box<PropChange>),
    /// Removes some.
    Remove(Selector),
}

impl PropCommand {
    /// What it says of a prop's form.
    pub fn definition(&self) -> Option<&Definition> {
        match self {
            PropCommand::Put(_, spec) => Some(&spec.definition),
            PropCommand::Change(_, change) => {
                Some(&change.definition).filter(|it| !it.fields.is_empty())
            }
            PropCommand::Remove(_) => None,
        }
    }
}

/// A solid or a force as the API shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PropView {
    /// Its name in the scene.
    pub id: String,
    /// Where it is, or is gliding to.
    pub position: [f64; 3],
    /// Likewise its rotation.
    pub rotation: RotationView,
    /// The caller's notes.
    pub labels: Labels,
    /// The player who may change it.
    pub owner: Option<String>,
    /// Seconds from its last renewal until it goes.
    pub lease: Option<f64>,
    /// Whether it goes with the websocket that made it.
    pub tied: bool,
    /// The present, or the tick at which its last change takes effect if that is later.
    pub tick: Tick,
    /// Each field of its kind's definitions, with `null` for those that it has no use for.
    #[serde(flatten)]
    pub definition: Map<String, Value>,
}

/// One that the API shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Prop {
    pub serial: PropSerial,
    /// With y up.
    pub definition: Definition,
    pub labels: Labels,
    pub custody: Custody,
    /// When its lease last began, and the tick of its last command.
    pub renewed: Tick,
    pub changed: Tick,
    /// When it goes by itself, as a blast does.
    pub until: Tick,
    /// The most that it takes in a snapshot, without its keys.
    pub bytes: u64,
}

impl Prop {
    /// When its lease began, if it outlasts some outages.
    pub fn excused(&self, outages: &[Outage]) -> Tick {
        Outage::outlast(outages, self.renewed, self.custody.lease)
    }

    pub fn lease_end(&self, outages: &[Outage]) -> Tick {
        self.custody.lease.map_or(Tick::NEVER, |ticks| {
            (self.excused(outages) + i64::from(ticks)).min(Tick::NEVER)
        })
    }

    pub fn is_chosen(&self, selector: &Selector, player: Option<&str>) -> bool {
        let is_meant = match selector {
            Selector::Id(_) => false,
            Selector::Labelled(labels) => {
                labels.iter().all(|(key, value)| self.labels.get(key) == Some(value))
            }
            Selector::Tied(tie) => self.custody.tie.as_ref() == Some(tie),
        };
        is_meant && self.custody.allows(player)
    }
}

/// All that a scene knows of its level beside the timeline. A rehearsal shares it until it changes any.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Props {
    /// The solids, and the forces.
    listed: [BTreeMap<Arc<str>, Arc<Prop>>; 2],
    pub serials_used: u64,
    pub past: Past,
}

impl Props {
    pub fn of(&self, kind: PropKind) -> &BTreeMap<Arc<str>, Arc<Prop>> {
        &self.listed[kind as usize]
    }

    pub fn of_mut(&mut self, kind: PropKind) -> &mut BTreeMap<Arc<str>, Arc<Prop>> {
        &mut self.listed[kind as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = (PropKind, &Arc<str>, &Prop)> {
        let kinds = [PropKind::Solid, PropKind::Force].into_iter();
        kinds.flat_map(|kind| self.of(kind).iter().map(move |(id, prop)| (kind, id, &**prop)))
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Prop> {
        self.listed.iter_mut().flat_map(|it| it.values_mut()).map(Arc::make_mut)
    }

    /// The most that the level takes in a snapshot.
    pub fn bytes(&self) -> u64 {
        self.all().map(|it| it.2.bytes).sum::<u64>() + self.past.bytes()
    }

    pub fn shift(&mut self, ticks: i64) {
        for Prop { renewed, changed, until, .. } in self.all_mut() {
            [renewed, changed, until].into_iter().for_each(|tick| *tick = tick.shifted(ticks));
        }
        self.past.shift(ticks);
    }
}
