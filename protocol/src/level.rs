//! What a scene's effects share: its solids, its forces and its wind.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{AssetHash, AssetKind, Collider, Form, Position, Rotation, Tick, Track, is_default};

/// A prop's number in its scene. It is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PropSerial(pub u64);

/// A solid or a force, for as long as it keeps its form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PropHistory {
    /// Its number in the scene.
    pub serial: PropSerial,
    /// Its name in the REST API.
    pub id: String,
    /// What particles meet or feel.
    pub form: Form,
    /// The [number](group_number) of its group, or 0 for none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: i32,
    /// The first tick on which it is there.
    pub from: Tick,
    /// The first on which it is not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub until: Option<Tick>,
    /// Where it is.
    pub position: Track,
    /// How it is turned.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rotation: Track<Rotation>,
}

/// The wind from one tick on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wind {
    /// That tick.
    pub tick: Tick,
    /// How far the air goes in a tick.
    pub velocity: Position,
    /// The share of that by which gusts add to it and take from it, with 14 fractional bits.
    pub gusts: i32,
    /// What the gusts count from, so that the absolute tick reaches no particle.
    pub epoch: Tick,
}

/// The number that stands for a group's name in programs and props. It is never 0.
pub fn group_number(name: &str) -> i32 {
    (u32::from_str_radix(&crate::content_name(name.as_bytes(), 4), 16).unwrap_or(0) >> 1 | 1) as i32
}

/// A level's recent past and announced future.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "WireLevel", into = "WireLevel")]
pub struct Level {
    props: BTreeMap<PropSerial, Arc<PropHistory>>,
    /// In order of tick. Before the first the air is still.
    winds: Vec<Wind>,
    /// Those that its solids need, by the files that they are baked from. They do not cross the websocket.
    colliders: BTreeMap<AssetHash, (AssetKind, Option<Collider>)>,
}

impl Level {
    /// Oldest first.
    pub fn props(&self) -> impl Iterator<Item = &PropHistory> {
        self.props.values().map(Arc::as_ref)
    }

    /// One of them.
    pub fn prop(&self, serial: PropSerial) -> Option<&PropHistory> {
        self.props.get(&serial).map(Arc::as_ref)
    }

    /// Each change of wind that still matters.
    pub fn winds(&self) -> &[Wind] {
        &self.winds
    }

    /// The meshes and pictures that its solids are made from.
    pub fn sources(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.colliders.iter().map(|(hash, (kind, _))| (*kind, hash))
    }

    /// Those whose colliders it has not been given.
    pub fn lacking(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.colliders.iter().filter(|it| it.1.1.is_none()).map(|(hash, (kind, _))| (*kind, hash))
    }

    /// Those that it has, in order of hash.
    pub fn colliders(&self) -> impl Iterator<Item = &Collider> {
        self.colliders.values().filter_map(|it| it.1.as_ref())
    }

    /// Moves all of it in time.
    pub fn shift(&mut self, ticks: i64) {
        for prop in self.props.values_mut().map(Arc::make_mut) {
            prop.position.shift(ticks);
            prop.rotation.shift(ticks);
            (prop.from, prop.until) = (prop.from + ticks, prop.until.map(|it| it + ticks));
        }
        for wind in &mut self.winds {
            (wind.tick, wind.epoch) = (wind.tick + ticks, wind.epoch + ticks);
        }
    }

    pub(crate) fn supply(&mut self, collider: Collider) {
        self.colliders.entry(collider.source.clone()).and_modify(|it| it.1 = Some(collider));
    }

    pub(crate) fn place(&mut self, prop: Arc<PropHistory>) {
        if let Some((kind, hash)) = &prop.form.source {
            self.colliders.entry(hash.clone()).or_insert((*kind, None));
        }
        self.props.insert(prop.serial, prop);
    }

    pub(crate) fn prop_mut(&mut self, serial: PropSerial) -> Option<&mut PropHistory> {
        self.props.get_mut(&serial).map(Arc::make_mut)
    }

    pub(crate) fn blow(&mut self, wind: Wind) {
        self.winds.retain(|it| it.tick < wind.tick);
        self.winds.push(wind);
    }

    /// Drops what no tick from `tick` on depends on.
    pub(crate) fn trim(&mut self, tick: Tick) {
        self.winds.drain(..self.winds.partition_point(|it| it.tick <= tick).saturating_sub(1));
        self.props.retain(|_, prop| prop.until.is_none_or(|until| until > tick));
        for prop in self.props.values_mut().filter(|it| it.motion().is_some()).map(Arc::make_mut) {
            prop.position.trim(tick);
            prop.rotation.trim(tick);
        }
        let sources = self.props.values().filter_map(|it| it.form.source.as_ref());
        let needed = std::collections::BTreeSet::from_iter(sources.map(|it| &it.1));
        self.colliders.retain(|hash, _| needed.contains(hash));
    }
}

impl PropHistory {
    /// The ticks outside which it rests.
    pub fn motion(&self) -> Option<std::ops::RangeInclusive<Tick>> {
        crate::track::hull([self.position.motion(), self.rotation.motion()])
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct WireLevel {
    props: Vec<Arc<PropHistory>>,
    winds: Vec<Wind>,
}

impl From<WireLevel> for Level {
    fn from(WireLevel { props, winds }: WireLevel) -> Level {
        let mut level = Level { winds, ..Level::default() };
        props.into_iter().for_each(|prop| level.place(prop));
        level
    }
}

impl From<Level> for WireLevel {
    fn from(Level { props, winds, .. }: Level) -> WireLevel {
        WireLevel { props: props.into_values().collect(), winds }
    }
}
