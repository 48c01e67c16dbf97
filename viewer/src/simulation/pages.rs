//! Hands out pages of slots, and collects the records that say who is in them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use sparkcast_protocol::Tick;
use sparkcast_sim::births::{Birth, Slot};
use sparkcast_sim::pages::{PAGE_SLOTS, PAGE_TICKS};

/// The two words from which the shaders work out a slot's occupant.
pub(super) type Record = [u32; 2];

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
}

/// Records that the GPU has yet to get.
#[derive(Debug, Default)]
pub(super) struct Upload {
    pub records: Vec<Record>,
    /// The slots that they go to, in the same order.
    pub runs: Vec<Range<u32>>,
}

#[derive(Debug, Default)]
pub(super) struct Pool {
    /// Lowest first, so that new pages tend to be neighbours and are filled by one copy.
    free: BinaryHeap<Reverse<u32>>,
    issued: u32,
    upload: Upload,
}

impl Pool {
    /// How many pages the buffers must hold.
    pub fn extent(&self) -> u32 {
        self.issued
    }

    pub fn release(&mut self, page: &Page) {
        self.free.push(Reverse(page.index));
    }

    pub fn take_upload(&mut self) -> Upload {
        std::mem::take(&mut self.upload)
    }

    /// Adds a slot for each of a birth's `fanout` descendants, which are all dead by `ends`.
    pub fn list(&mut self, pages: &mut Vec<Page>, birth: Birth, fanout: u32, ends: Tick) {
        let mut ordinal = 0;
        while ordinal < fanout {
            let page = self.page_with_room(pages, birth.tick, ordinal);
            let count = (fanout - ordinal).min(PAGE_SLOTS - page.used);
            let when = (birth.tick - page.base) as u32 | u32::from(birth.phase) << 8;
            self.fill(page, [birth.key, when | u32::from(birth.life) << 16], count);
            page.ends = page.ends.max(ends);
            ordinal += count;
        }
    }

    /// Adds a population's slot.
    pub fn settle(&mut self, pages: &mut Vec<Page>, slot: Slot, from: Tick) {
        let page = self.page_with_room(pages, from, 0);
        self.fill(page, [slot.key, u32::from(slot.first_life) | u32::from(slot.period) << 16], 1);
    }

    fn page_with_room<'a>(
        &mut self,
        pages: &'a mut Vec<Page>,
        tick: Tick,
        first_ordinal: u32,
    ) -> &'a mut Page {
        let has_room =
            |page: &Page| page.used < PAGE_SLOTS && (0..PAGE_TICKS).contains(&(tick - page.base));
        if !pages.last().is_some_and(has_room) {
            let index = self.free.pop().map_or(self.issued, |Reverse(index)| index);
            self.issued = self.issued.max(index + 1);
            pages.push(Page { index, base: tick, ends: tick, used: 0, settled: 0, first_ordinal });
        }
        let last = pages.len() - 1;
        &mut pages[last]
    }

    fn fill(&mut self, page: &mut Page, record: Record, count: u32) {
        let first = page.index * PAGE_SLOTS + page.used;
        page.used += count;
        self.upload.records.extend(std::iter::repeat_n(record, count as usize));
        match self.upload.runs.last_mut() {
            Some(run) if run.end == first => run.end += count,
            _ => self.upload.runs.push(first..first + count),
        }
    }
}
