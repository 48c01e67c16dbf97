//! Hands out pages of slots, and collects the records that say who is in them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use sparkcast_protocol::{Row, Tick};
use sparkcast_sim::births::{Birth, Slot};
use sparkcast_sim::pages::{PAGE_SLOTS, PAGE_TICKS};

/// [`PAGE_SLOTS`] slots with one source.
#[derive(Clone, Copy, Debug)]
pub(super) struct Page {
    /// Its place in the buffers.
    pub index: u32,
    /// Its first root birth. The others count from here.
    pub base: Tick,
    /// The first tick on which none of its particles can be alive.
    pub ends: Tick,
    pub used: u32,
    /// How many slots were in use at the last advance.
    pub settled: u32,
    /// Which of its root's descendants the first slot holds.
    pub first_ordinal: u32,
    /// Whether it was listed by a join or a replay, and so may wait its turn to be computed.
    pub is_overdue: bool,
}

#[derive(Debug, Default)]
pub(super) struct Pool {
    /// Lowest first, so that new pages tend to be neighbours and are filled by one copy.
    free: BinaryHeap<Reverse<u32>>,
    issued: u32,
    /// What `compute/enrol.wgsl` has yet to write.
    enrolments: Vec<Row>,
    /// For the pages that are issued from now on.
    pub is_overdue: bool,
}

impl Pool {
    /// How many pages the buffers must hold.
    pub fn extent(&self) -> u32 {
        self.issued
    }

    pub fn release(&mut self, page: &Page) {
        self.free.push(Reverse(page.index));
    }

    pub fn take_enrolments(&mut self) -> Vec<Row> {
        std::mem::take(&mut self.enrolments)
    }

    /// Adds a slot for each of some of a birth's `fanout` descendants, which are all dead by `ends`.
    pub fn list(
        &mut self,
        pages: &mut Vec<Page>,
        birth: Birth,
        (ordinals, fanout): (Range<u32>, u32),
        ends: Tick,
    ) {
        let mut ordinal = ordinals.start;
        while ordinal < ordinals.end {
            let page = self.page_with_room(pages, birth.tick, (ordinal, fanout));
            let count = (ordinals.end - ordinal).min(PAGE_SLOTS - page.used);
            let when = (birth.tick - page.base) as u32 | u32::from(birth.phase) << 8;
            self.fill(page, [birth.key, when | u32::from(birth.life) << 16], count);
            page.ends = page.ends.max(ends);
            ordinal += count;
        }
    }

    /// Adds a population's slot.
    pub fn settle(&mut self, pages: &mut Vec<Page>, slot: Slot, from: Tick) {
        let page = self.page_with_room(pages, from, (0, 1));
        self.fill(page, slot.record(), 1);
    }

    fn page_with_room<'a>(
        &mut self,
        pages: &'a mut Vec<Page>,
        tick: Tick,
        (first_ordinal, fanout): (u32, u32),
    ) -> &'a mut Page {
        let has_room = |page: &Page| {
            page.used < PAGE_SLOTS
                && (0..PAGE_TICKS).contains(&(tick - page.base))
                && (fanout == 1 || (page.first_ordinal + page.used) % fanout == first_ordinal)
        };
        if !pages.last().is_some_and(has_room) {
            let index = self.free.pop().map_or(self.issued, |Reverse(index)| index);
            self.issued = self.issued.max(index + 1);
            let (base, ends, is_overdue) = (tick, tick, self.is_overdue);
            pages.push(Page { index, base, ends, used: 0, settled: 0, first_ordinal, is_overdue });
        }
        let last = pages.len() - 1;
        &mut pages[last]
    }

    /// The shaders work out a slot's occupant from its record.
    fn fill(&mut self, page: &mut Page, record: [u32; 2], count: u32) {
        let first = page.index * PAGE_SLOTS + page.used;
        page.used += count;
        self.enrolments.push([first, count, record[0], record[1]].map(|word| word as i32));
    }
}
