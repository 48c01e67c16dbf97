//! Changes to one emitter. Logs hold them as JSON, so a field that is added needs a default.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_effect::{Asset, Assets};
use sparkcast_protocol::{Factor, Origin, Position, Rotation, Tint};

use crate::Labels;
use crate::usage::area_at;

/// A change to one emitter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Changes its tracks and its labels.
    Update(Box<Update>),
    /// Makes particles now.
    Burst {
        /// How many in each layer.
        count: u32,
        /// The one layer, instead of each that has `emit`.
        layer: Option<String>,
        /// Where, instead of at the emitter.
        position: Option<Position>,
    },
    /// Freezes its timers.
    Pause,
    /// Lets its timers go on.
    Resume,
}

/// New values for some of an emitter's tracks, and changes to its labels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Update {
    /// See [`sparkcast_protocol::Setup::position`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// See [`sparkcast_protocol::Setup::target`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Position>,
    /// See [`sparkcast_protocol::Setup::rotation`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<Rotation>,
    /// See [`sparkcast_protocol::Setup::scale`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<Factor>,
    /// See [`sparkcast_protocol::Setup::intensity`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intensity: Option<Factor>,
    /// See [`sparkcast_protocol::Setup::tint`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tint: Option<Tint>,
    /// Whether its parameters go back to their defaults before `params` is merged in.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drop_params: bool,
    /// Parameters to set, or with `null` to take back to their defaults.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub params: serde_json::Map<String, serde_json::Value>,
    /// The stored assets that those name, and their texts in stored fonts.
    #[serde(rename = "textures", skip_serializing_if = "BTreeMap::is_empty")]
    pub assets: BTreeMap<String, Arc<Asset>>,
    /// The distance from a camera at which it has faded out. Zero is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visible_within: Option<f32>,
    /// Over how many ticks they arrive. Zero is a jump.
    pub glide: u32,
    /// Whether each glides for as long as it has been since its track's last change, instead.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub bridges_gap: bool,
    /// See [`Custody::is_shared`](crate::Custody::is_shared).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<bool>,
    /// Whether its labels are dropped before `labels` is merged in.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drop_labels: bool,
    /// Labels to set, or with `None` to remove.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, Option<String>>,
}

/// An effect with text in a stored font, which an [`Update`] may change. The new text is shaped for
/// it before the update is logged, since a log holds no fonts.
pub struct FontUser {
    /// Its definition is what counts.
    pub origin: Arc<Origin>,
    /// Its emitter's, if that is running.
    pub params: Option<serde_json::Map<String, serde_json::Value>>,
}

impl Update {
    pub(crate) fn relabels(&self) -> bool {
        self.drop_labels || !self.labels.is_empty()
    }

    /// Some labels after it.
    pub(crate) fn relabelled(&self, labels: &Labels) -> Labels {
        let mut labels = if self.drop_labels { Labels::new() } else { labels.clone() };
        for (key, value) in &self.labels {
            match value {
                Some(value) => labels.insert(key.clone(), value.clone()),
                None => labels.remove(key),
            };
        }
        labels
    }

    pub(crate) fn retunes(&self) -> bool {
        self.drop_params || !self.params.is_empty()
    }

    /// Takes along what the scene will need of the library to apply its parameters.
    pub fn attach(&mut self, assets: &Assets, users: &[FontUser]) {
        let (mut kept, none) = (assets.for_change(&self.params), serde_json::Map::new());
        for FontUser { origin, params } in users {
            let present = if self.drop_params { Some(&none) } else { params.as_ref() };
            assets.shape_change(&mut kept, (&origin.definition, present), &self.params);
        }
        self.assets = kept.0;
    }

    /// Whether it changes no more than the position, the target and the rotation.
    pub(crate) fn only_steers(&self) -> bool {
        let Update { scale, intensity, tint, shared, .. } = self;
        scale.is_none()
            && intensity.is_none()
            && tint.is_none()
            && shared.is_none()
            && self.visible_within.is_none()
            && !(self.relabels() || self.retunes())
    }

    /// Whether `later` can take this one's place in the log: it sets the same tracks, and a scene
    /// would accept either both or neither.
    pub fn is_outdone_by(&self, later: &Update) -> bool {
        let tracks = |it: &Update| {
            [
                it.position.is_some(),
                it.target.is_some(),
                it.rotation.is_some(),
                it.scale.is_some(),
                it.tint.is_some(),
            ]
        };
        let copies = |it: &Update| it.intensity.map(Factor::copies);
        let area = |it: &Update| it.scale.map(area_at);
        !(self.retunes() || later.retunes() || self.visible_within.is_some())
            && tracks(self) == tracks(later)
            && copies(self) == copies(later)
            && area(self) == area(later)
    }
}

impl From<Update> for Action {
    fn from(update: Update) -> Action {
        Action::Update(Box::new(update))
    }
}

impl Action {
    /// Moves the emitter and changes nothing else.
    pub fn move_to(position: Position, glide: u32) -> Action {
        Update { position: Some(position), glide, ..Update::default() }.into()
    }

    /// As meant with y pointing the other way.
    pub(crate) fn flipped(mut self) -> Action {
        match &mut self {
            Action::Update(update) => {
                update.position = update.position.map(Position::flipped);
                update.target = update.target.map(Position::flipped);
                update.rotation = update.rotation.map(Rotation::flipped);
            }
            Action::Burst { position, .. } => *position = position.map(Position::flipped),
            Action::Pause | Action::Resume => {}
        }
        self
    }
}
