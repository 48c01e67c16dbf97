//! What each player holds of a scene, so that none can fill it or stall its viewers.

use std::collections::{BTreeMap, HashMap};

use sparkcast_protocol::{AssetHash, ProgramHash};

use crate::budget::Cost;
use crate::emitter::Emitter;
use crate::snapshot_size::SharedPrograms;
use crate::{Custody, Refusal, SceneLimits};

/// What one emitter or one change takes up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Share {
    /// Those that the API shows.
    emitters: u64,
    cost: Cost,
    assets: Vec<Asset>,
}

/// What costs a viewer the same however many emitters use it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Asset {
    Effect(String),
    /// With its pixels.
    Texture(AssetHash, u64),
    /// With its bytes.
    Program(ProgramHash, u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Held {
    emitters: u64,
    cost: Cost,
    /// Each with how many emitters use it.
    assets: BTreeMap<Asset, u32>,
}

/// It follows from the emitters, so no checkpoint holds it.
#[derive(Debug, Default)]
pub(crate) struct Quotas(HashMap<String, Held>);

impl Share {
    pub fn new(is_listed: bool, cost: Cost, effect: Option<&str>, custody: &Custody) -> Share {
        let effect = effect.filter(|_| cost.particles() > 0).map(|it| Asset::Effect(it.to_owned()));
        // Viewers keep a texture for as long as its emitter is in the history.
        let textures = custody.textures.iter().filter(|_| cost != Cost::default());
        let textures = textures.map(|(hash, &pixels)| Asset::Texture(hash.clone(), pixels));
        Share { emitters: is_listed.into(), cost, assets: textures.chain(effect).collect() }
    }

    pub fn with_program(mut self, hash: &ProgramHash, bytes: u64) -> Share {
        self.assets
            .extend((self.cost != Cost::default()).then(|| Asset::Program(hash.clone(), bytes)));
        self
    }

    pub fn of(emitter: &Emitter, programs: &SharedPrograms) -> Share {
        Share::new(
            emitter.removed().is_none(),
            emitter.cost(),
            emitter.effect.as_deref(),
            &emitter.custody,
        )
        .with_program(&emitter.compiled.hash, programs.size_of(&emitter.compiled))
    }

    pub fn of_change(cost: Cost, textures: &BTreeMap<AssetHash, u64>) -> Share {
        let assets = textures.iter().map(|(hash, &pixels)| Asset::Texture(hash.clone(), pixels));
        Share { emitters: 0, cost, assets: assets.collect() }
    }
}

impl Quotas {
    /// A copy with only some players' shares.
    pub fn only<'a>(&self, players: impl IntoIterator<Item = &'a str>) -> Quotas {
        let own = players.into_iter().filter_map(|player| self.0.get_key_value(player));
        Quotas(own.map(|(player, held)| (player.clone(), held.clone())).collect())
    }

    /// Notes that one of a player's emitters now takes up `new`.
    pub fn exchange(&mut self, player: &str, old: &Share, new: &Share) {
        if old == new {
            return;
        }
        let mut held = self.0.remove(player).unwrap_or_default();
        held.emitters = (held.emitters + new.emitters).saturating_sub(old.emitters);
        held.cost = held.cost + new.cost - old.cost;
        for asset in &new.assets {
            *held.assets.entry(asset.clone()).or_default() += 1;
        }
        held.assets.retain(|asset, users| {
            *users -= u32::from(old.assets.contains(asset));
            *users > 0
        });
        if held != Held::default() {
            self.0.insert(player.to_owned(), held);
        }
    }

    /// Whether a player has room for more. Whoever is no player always has.
    pub fn allow(
        &self,
        player: Option<&str>,
        more: &Share,
        limits: &SceneLimits,
    ) -> Result<(), Refusal> {
        let Some(player) = player else { return Ok(()) };
        let nothing = Held::default();
        let held = self.0.get(player).unwrap_or(&nothing);
        let check = |what, held: u64, added: u64, limit: u64| match held.saturating_add(added) {
            needed if added > 0 && needed > limit => {
                Err(Refusal::OverQuota { what, needed, limit })
            }
            _ => Ok(()),
        };
        let [effects, pixels, bytes] = weigh(held.assets.keys());
        let [new_effects, new_pixels, new_bytes] =
            weigh(more.assets.iter().filter(|it| !held.assets.contains_key(it)));
        check("player_emitters", held.emitters, more.emitters, limits.player_emitters)?;
        check(
            "player_particles",
            held.cost.particles(),
            more.cost.particles(),
            limits.player_particles,
        )?;
        check("player_area", held.cost.area(), more.cost.area(), limits.player_area)?;
        check("player_effects", effects, new_effects, limits.player_effects)?;
        check("player_texture_pixels", pixels, new_pixels, limits.player_texture_pixels)?;
        let (held, more) =
            (held.cost + Cost::of_bytes(bytes), more.cost + Cost::of_bytes(new_bytes));
        let mut parts = held.parts(limits).into_iter().zip(more.parts(limits));
        parts.try_for_each(|((_, held, limit), (_, added, _))| {
            check("player_percent", held, added, limit.saturating_mul(limits.player_percent) / 100)
        })
    }
}

/// How many effects, how many pixels, and how many bytes of programs.
fn weigh<'a>(assets: impl Iterator<Item = &'a Asset>) -> [u64; 3] {
    assets.fold([0; 3], |[effects, pixels, bytes], asset| match asset {
        Asset::Effect(_) => [effects + 1, pixels, bytes],
        Asset::Texture(_, more) => [effects, pixels + more, bytes],
        Asset::Program(_, more) => [effects, pixels, bytes + more],
    })
}
