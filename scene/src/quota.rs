//! What each player holds of a scene, so that none can fill it.

use std::collections::HashMap;

use crate::budget::Cost;
use crate::{Refusal, SceneLimits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Share {
    /// Those that the API shows.
    pub emitters: u64,
    pub cost: Cost,
}

/// It follows from the emitters, so no checkpoint holds it.
#[derive(Debug, Default)]
pub(crate) struct Quotas(HashMap<String, Share>);

impl Quotas {
    /// A copy with one player's share, or none.
    pub fn only(&self, player: Option<&str>) -> Quotas {
        let own = player.and_then(|player| self.0.get_key_value(player));
        Quotas(own.map(|(player, &share)| (player.clone(), share)).into_iter().collect())
    }

    /// Notes that one of a player's emitters now takes up `new`.
    pub fn exchange(&mut self, player: &str, old: Share, new: Share) {
        if old == new {
            return;
        }
        let held = self.0.remove(player).unwrap_or_default();
        let emitters = (held.emitters + new.emitters).saturating_sub(old.emitters);
        let share = Share { emitters, cost: held.cost + new.cost - old.cost };
        if share != Share::default() {
            self.0.insert(player.to_owned(), share);
        }
    }

    /// Whether a player has room for more. Whoever is no player always has.
    pub fn allow(
        &self,
        player: Option<&str>,
        more: Share,
        limits: &SceneLimits,
    ) -> Result<(), Refusal> {
        let Some(player) = player else { return Ok(()) };
        let held = self.0.get(player).copied().unwrap_or_default();
        let check = |what, held: u64, added: u64, limit: u64| match held.saturating_add(added) {
            needed if added > 0 && needed > limit => {
                Err(Refusal::OverQuota { what, needed, limit })
            }
            _ => Ok(()),
        };
        check("player_emitters", held.emitters, more.emitters, limits.player_emitters)?;
        check(
            "player_particles",
            held.cost.particles(),
            more.cost.particles(),
            limits.player_particles,
        )?;
        let mut parts = held.cost.parts(limits).into_iter().zip(more.cost.parts(limits));
        parts.try_for_each(|((_, held, limit), (_, added, _))| {
            check("player_percent", held, added, limit.saturating_mul(limits.player_percent) / 100)
        })
    }
}
