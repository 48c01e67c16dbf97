//! Cuts a batch's work into dispatches that no watchdog minds.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use sparkcast_sim::pages::PAGE_SLOTS;

use super::plan::Batch;

/// The most in one submission, over all its slots, in the cheapest steps.
pub(super) const MAX_COST: u64 = 1 << 27;
/// Within the 65,535 workgroups that a dispatch may have.
pub(crate) const MAX_PAGES: u32 = 1 << 15;
const MAX_TICKS: u32 = 256;
/// Fewer would leave most of a GPU idle, so costly rounds get shorter before they get narrower.
const BUSY_PAGES: u32 = 256;
/// Mesa's software drivers silently leave every loop once a thread has made 65,535 iterations in
/// all. The rest is for what runs once for each slot.
const MAX_ITERATIONS: u32 = 48_000;

/// `Dispatch` in `compute/slots.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Dispatch {
    pub first_page_row: u32,
    pub page_count: u32,
    pub settled_tick: i32,
    pub after: i32,
    pub until: i32,
    pub first_tally: u32,
    pub audit: u32,
}

const _: () = assert!(size_of::<Dispatch>() == 28);

impl Dispatch {
    /// The most that it can cost.
    pub fn cost(&self, step_cost: u32) -> u64 {
        u64::from(self.page_count * PAGE_SLOTS)
            * (self.until - self.after) as u64
            * u64::from(step_cost)
    }
}

/// Rows, at most `most` at a time.
pub(super) fn pieces(rows: &Range<u32>, most: u32) -> impl Iterator<Item = Dispatch> + use<> {
    let (end, most) = (rows.end, most.clamp(1, MAX_PAGES));
    rows.clone().step_by(most as usize).map(move |first_page_row| Dispatch {
        first_page_row,
        page_count: most.min(end - first_page_row),
        ..Dispatch::default()
    })
}

/// The dispatches that bring a batch to the present, in order.
pub(super) fn rounds(
    batch: &Batch,
    settled_tick: i32,
    slots_per_thread: u32,
    step_cost: u32,
) -> impl Iterator<Item = Dispatch> {
    // Threads in step with each other pay for the longest stay in each generation.
    let per_tick = slots_per_thread * batch.generations * batch.variant.iterations();
    let side_by_side = Dispatch {
        page_count: BUSY_PAGES.min(batch.rows.len() as u32),
        until: 1,
        ..Dispatch::default()
    };
    let affordable = MAX_COST / side_by_side.cost(step_cost).max(1);
    let length = (MAX_ITERATIONS / per_tick).min(affordable as u32).clamp(1, MAX_TICKS);
    (batch.after..0).step_by(length as usize).flat_map(move |after| {
        let until = (after + length as i32).min(0);
        let one = Dispatch { page_count: 1, after, until, ..Dispatch::default() };
        let pages = MAX_COST / one.cost(step_cost);
        pieces(&batch.rows, pages as u32).map(move |it| Dispatch {
            settled_tick,
            after,
            until,
            ..it
        })
    })
}

impl Batch {
    /// Threads in step with each other may each be in another generation.
    pub(super) fn step_cost(&self) -> u32 {
        self.generations * self.variant.step_cost()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use sparkcast_effect::Effect;
    use sparkcast_json::Node;

    use super::super::variant::Variant;
    use super::*;

    /// The most steps in any dispatch of a join with a million particles.
    fn most_steps(update: serde_json::Value) -> u64 {
        let definition =
            json!({ "layers": [{ "emit": { "rate": 9 }, "life": 9, "update": update }] });
        let compiled = Effect::read(&Node::root(&definition)).unwrap().compiled().clone();
        let variant = Variant::of(&compiled.program, &compiled.lineages[0], false, false);
        let batch = Batch { variant, coasting: None, generations: 1, after: -500, rows: 0..16_000 };
        let all: Vec<_> = rounds(&batch, 0, 1, batch.step_cost()).collect();
        assert_eq!(all.iter().map(|it| it.cost(1)).sum::<u64>(), 16_000 * 64 * 500);
        assert!(all[0].page_count >= BUSY_PAGES);
        all.iter().map(|it| it.cost(1)).max().unwrap()
    }

    #[test]
    fn a_dispatch_takes_fewer_steps_where_they_cost_more() {
        let plain = most_steps(json!([{ "type": "gravity", "acceleration": [0, -9] }]));
        let swirling = most_steps(json!([{ "type": "turbulence", "acceleration": 1 }]));
        let bouncing = most_steps(json!(vec![
            json!({ "type": "collide", "shape": "sphere", "radius": 1 });
            8
        ]));
        assert!(plain <= MAX_COST && swirling * 30 < plain && bouncing * 1000 < plain);
    }
}
