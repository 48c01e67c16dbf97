//! Which particles a viewer keeps when it cannot afford them all.
//!
//! Identity alone decides, so viewers with as many halvings keep the same ones, and each further
//! halving keeps half of those.

use std::ops::Range;

use sparkcast_protocol::{Emit, Facing, Lineage, Program, Rate};
use sparkcast_sim::pages::PAGE_SLOTS;
use sparkcast_sim::random::{hash, is_in_subset};

/// No layer or burst is thinned to fewer than this: a lone flash or rocket is what people look at.
const FEWEST: u64 = 4;

/// The halvings of one source of roots.
#[derive(Clone, Copy)]
pub(super) struct Subset {
    of_roots: u32,
    /// What few roots leave is taken from their descendants, a page's worth at a time.
    of_families: u32,
    fanout: u32,
}

impl Subset {
    /// `roots` is roughly how many there are at once.
    pub fn new(halvings: u32, roots: u64, program: &Program, lineage: &Lineage) -> Subset {
        let within = |halvings: u32, count: u64| halvings.min((count / FEWEST).max(1).ilog2());
        let (of_roots, fanout) = (within(halvings, roots), lineage.fanout());
        let is_ribbon = program.layers[lineage.layer()].look.facing == Facing::Ribbon;
        let blocks = if is_ribbon { 1 } else { fanout / PAGE_SLOTS };
        Subset { of_roots, of_families: within(halvings - of_roots, blocks.into()), fanout }
    }

    pub fn keeps(self, root_key: u32) -> bool {
        is_in_subset(root_key, self.of_roots)
    }

    /// Calls `keep` with each stretch of a root's descendants that is kept.
    pub fn descendants(self, root_key: u32, mut keep: impl FnMut(Range<u32>)) {
        if !self.keeps(root_key) {
            return;
        } else if self.of_families == 0 {
            return keep(0..self.fanout);
        }
        let firsts = (0..self.fanout).step_by(PAGE_SLOTS as usize);
        firsts
            .filter(|&first| is_in_subset(hash(root_key, first), self.of_families))
            .for_each(|first| keep(first..self.fanout.min(first + PAGE_SLOTS)));
    }
}

/// Roughly how many roots an awake layer has at once.
pub(super) fn crowd(emit: &Emit, life: u32) -> u64 {
    let bursts = emit.bursts.iter().map(|burst| burst.count).chain([emit.burst]);
    let at_once = bursts.chain(emit.population.map(|it| it.slots)).map(|count| count.high()).max();
    let each_tick = emit.rate.1 as f64 / Rate::PER_TICK as f64
        + emit.per_tick[1] as f64 / 65_536.0
        + emit.per_distance.map_or(0.0, |it| it.limit.into());
    u64::from(at_once.unwrap_or(0)) + (each_tick * f64::from(life)) as u64
}
