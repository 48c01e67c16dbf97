//! Splits a frame where its colour space changes.

use std::ops::Range;

use crate::simulation::Run;

/// Each change costs a pass over the whole picture.
const MAX_CHANGES: usize = 4;

/// The runs of one colour space within a range of the plan's. They are drawn together.
#[derive(Clone)]
pub(super) struct Section {
    pub runs: Range<usize>,
    pub is_srgb: bool,
    /// Whether it is only the opaque pixels of their meshes, which come before all else.
    pub is_opaque: bool,
}

/// In drawing order, and at least one. A run that would take one change too many joins the last
/// section of its own space.
pub(super) fn sections(runs: &[Run]) -> Vec<Section> {
    let (mut sections, mut start) = (Vec::new(), 0);
    let alike = runs.chunk_by(|a, b| a.material.is_srgb == b.material.is_srgb);
    for (changes, alike) in (0..=MAX_CHANGES).zip(alike) {
        let end = if changes + 1 < MAX_CHANGES { start + alike.len() } else { runs.len() };
        sections.push(Section {
            runs: start..end,
            is_srgb: alike[0].material.is_srgb,
            is_opaque: false,
        });
        start += alike.len();
    }
    if sections.is_empty() {
        sections.push(Section { runs: 0..0, is_srgb: false, is_opaque: false });
    }
    sections
}
