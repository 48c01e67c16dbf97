//! What an emitter is made from. Logs hold it as JSON, so a field that is added needs a default.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sparkcast_effect::{Compiled, Overrides};
use sparkcast_json::{FieldError, Node};
use sparkcast_protocol::{AssetHash, Audience, Seed, Setup, TICKS_PER_SECOND, Tick};

use crate::Labels;

const MAX_OVERRIDE_BYTES: usize = 8 << 10;

/// All that a new emitter is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EmitterSpec<Effect = Arc<Compiled>> {
    /// What it runs.
    pub compiled: Effect,
    /// The stored effect's name, unless the definition came with the command.
    pub effect: Option<String>,
    /// Its `params` and `schedule` as JSON. With those it follows the edits of a stored effect.
    pub overrides: Option<Arc<str>>,
    /// The source of its randomness.
    pub seed: Seed,
    /// Where and how it starts, in the API's axes.
    #[serde(flatten)]
    pub setup: Setup,
    /// The caller's notes.
    pub labels: Labels,
    /// When it starts.
    pub start: Start,
    /// A digest of the request. The same one again under the same id changes nothing.
    pub digest: Option<String>,
    /// The place that viewers draw it relative to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    /// The distance from a camera at which it has faded out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visible_within: Option<f32>,
    /// Who is told of it.
    #[serde(default, skip_serializing_if = "Audience::is_open")]
    pub audience: Audience,
    /// Who answers for it.
    #[serde(flatten)]
    pub custody: Custody,
}

/// Who answers for an emitter, and what stops it when they go.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Custody {
    /// The player who may change it, and whose quota it counts against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// It stops this many ticks after it was made or last renewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lease: Option<u32>,
    /// The connection that renews that lease. So it ends even if the server that held it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tie: Option<String>,
    /// Whether any player may move, aim and turn it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
    /// Whether its owner made it, and was not given it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_self_made: bool,
    /// The pixels of each stored texture and mesh that it draws with, for its owner's quota.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub textures: BTreeMap<AssetHash, u64>,
}

impl Custody {
    /// Whether a player may change what it is of. Whoever is no player may.
    pub(crate) fn allows(&self, player: Option<&str>) -> bool {
        player.is_none() || player == self.owner.as_deref()
    }

    /// Whether a player took an id from someone with a better claim: an admin, or the player whose name it begins
    /// with.
    pub(crate) fn yields(&self, id: &str, player: Option<&str>) -> bool {
        let claim = |name: &str| {
            let rest =
                id.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with(['-', '_']));
            rest.map(|_| name.len())
        };
        self.is_self_made
            && player.is_none_or(|name| claim(name) > self.owner.as_deref().and_then(claim))
    }

    /// Makes a player who creates something its owner.
    pub(crate) fn note_maker(&mut self, player: Option<&str>) {
        self.owner = player.map(str::to_owned).or(self.owner.take());
        self.is_self_made = player.is_some();
    }

    /// Its lease as the API shows it. A tie's lease is not shown.
    pub(crate) fn lease_seconds(&self) -> Option<f64> {
        let lease = self.lease.filter(|_| self.tie.is_none());
        lease.map(|ticks| f64::from(ticks) / TICKS_PER_SECOND as f64)
    }

    /// The lease after a renewal, or why there can be none. Only its connection can renew a tie.
    pub(crate) fn renewal(
        &self,
        lease: Option<u32>,
        is_connection: bool,
    ) -> Result<u32, &'static str> {
        if self.tie.is_some() && !is_connection {
            return Err("is tied to a connection, and needs no lease");
        }
        lease.or(self.lease).ok_or("has no lease; give one")
    }
}

impl<Effect> EmitterSpec<Effect> {
    pub(crate) fn map_effect<Other, Error>(
        self,
        convert: impl FnOnce(Effect) -> Result<Other, Error>,
    ) -> Result<EmitterSpec<Other>, Error> {
        Ok(EmitterSpec {
            compiled: convert(self.compiled)?,
            effect: self.effect,
            overrides: self.overrides,
            seed: self.seed,
            setup: self.setup,
            labels: self.labels,
            start: self.start,
            digest: self.digest,
            anchor: self.anchor,
            visible_within: self.visible_within,
            audience: self.audience,
            custody: self.custody,
        })
    }
}

impl EmitterSpec {
    /// An emitter at the origin that starts at once.
    pub fn new(compiled: Arc<Compiled>, seed: Seed) -> EmitterSpec {
        EmitterSpec {
            compiled,
            effect: None,
            seed,
            overrides: None,
            setup: Setup::default(),
            labels: Labels::new(),
            start: Start::In(0),
            digest: None,
            anchor: None,
            visible_within: None,
            audience: Audience::default(),
            custody: Custody::default(),
        }
    }
}

/// When an emitter starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// This many ticks after the command takes effect.
    In(u32),
    /// At this tick, or when the command takes effect if that is later.
    At(Tick),
}

impl Start {
    pub(crate) fn after(self, command: Tick) -> Tick {
        match self {
            Start::In(ticks) => command + i64::from(ticks),
            Start::At(wanted) => wanted.max(command),
        }
    }
}

/// What an emitter keeps, to be compiled again when its effect is edited.
pub(crate) fn overrides_text(
    Overrides { params, schedule }: &Overrides,
    body: &str,
) -> Result<Arc<str>, FieldError> {
    let given = [("params", params), ("schedule", schedule)];
    let given =
        given.into_iter().filter_map(|(key, node)| Some((key, node.as_ref()?.value().clone())));
    match Value::from_iter(given).to_string() {
        text if text.len() <= MAX_OVERRIDE_BYTES => Ok(text.into()),
        _ => Err(FieldError::new(
            params.as_ref().map_or(body, Node::pointer),
            format!("\"params\" and \"schedule\" may have {MAX_OVERRIDE_BYTES} bytes together"),
        )),
    }
}
