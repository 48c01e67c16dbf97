//! Hands out pages of slots, and says who is in them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use sparkcast_protocol::Tick;

use crate::births::{Birth, Slot};
use crate::pages::{PAGE_SLOTS, PAGE_TICKS};

/// [`PAGE_SLOTS`] slots with one source.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// Its place in a back end's memory.
    pub index: u32,
    /// Its first root birth. The others count from here.
    pub base: Tick,
    /// The first tick on which none of its particles can be alive.
    pub ends: Tick,
    pub used: u32,
    /// How many of those the back end has computed.
    pub settled: u32,
    /// Which of its root's descendants the first slot holds.
    pub first_ordinal: u32,
    /// Whether it was listed by a join or a replay, and so may wait its turn to be computed.
    pub is_overdue: bool,
}

/// Slots that have just been taken.
#[derive(Clone, Debug)]
pub struct Enrolment {
    /// As it was before. They follow those that it had in use.
    pub page: Page,
    pub occupants: Occupants,
}

/// Who is in some slots.
#[derive(Clone, Debug)]
pub enum Occupants {
    /// Some of a birth's descendants, one to a slot. A particle with no parent is its own only one.
    Descendants(Birth, Range<u32>),
    /// Whoever is born in one slot of a population.
    Population(Slot),
}

#[derive(Debug, Default)]
pub(super) struct Pool {
    /// Lowest first, so that new pages tend to be neighbours and are filled by one copy.
    free: BinaryHeap<Reverse<u32>>,
    issued: u32,
    /// What the back end has yet to hear.
    pub enrolments: Vec<Enrolment>,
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
            let occupants = Occupants::Descendants(birth, ordinal..ordinal + count);
            self.enrolments.push(Enrolment { page: *page, occupants });
            page.used += count;
            page.ends = page.ends.max(ends);
            ordinal += count;
        }
    }

    /// Adds a population's slot.
    pub fn settle(&mut self, pages: &mut Vec<Page>, slot: Slot, from: Tick) {
        let page = self.page_with_room(pages, from, (0, 1));
        self.enrolments.push(Enrolment { page: *page, occupants: Occupants::Population(slot) });
        page.used += 1;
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
}
