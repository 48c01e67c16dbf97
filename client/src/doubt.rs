//! Tells a viewer that a snapshot will heal from one whose device computes wrongly.

/// A failed audit takes this many passed ones to outweigh.
const FAILURE: u32 = 10;
/// So many failures get their snapshots.
const FORGIVEN: u32 = 2;

#[derive(Default)]
pub(crate) struct Doubt(u32);

impl Doubt {
    pub const PROBLEM: &str = "it keeps failing audits, though it has joined anew";

    pub fn note(&mut self, has_passed: bool) {
        self.0 = match has_passed {
            true => self.0.saturating_sub(1),
            false => (self.0 + FAILURE).min((FORGIVEN + 1) * FAILURE),
        };
    }

    /// Whether another snapshot would be of no use.
    pub fn is_settled(&self) -> bool {
        self.0 > FORGIVEN * FAILURE
    }
}
