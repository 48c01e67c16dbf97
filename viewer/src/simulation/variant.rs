//! What a shader is specialised to. Only the modules in use are compiled in, and numbers are data,
//! so effects that differ only in their numbers share a pipeline and a dispatch.

use sparkcast_protocol::{Layer, Lineage, Program};

/// How a page's slots come by their particles. The numbers are the shaders' names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Slots {
    /// Each record is a birth.
    Listed = 0,
    /// Each record is the birth of an ancestor.
    Descended = 1,
    /// Each record is a population's slot.
    Recurring = 2,
}

impl Slots {
    pub fn constant(self) -> (&'static str, f64) {
        ("SLOTS", f64::from(self as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Variant {
    pub slots: Slots,
    /// A bit for each kind anywhere in the lineage.
    init_kinds: u32,
    update_kinds: u32,
    most_updates: u32,
    /// Of the layer at the lineage's end.
    update_list: [u32; 2],
}

impl Variant {
    pub fn of(program: &Program, lineage: &Lineage, is_population: bool) -> Variant {
        let children = lineage.links.iter().map(|link| link.child.layer);
        let layers = children.chain([lineage.root]).map(|index| &program.layers[index]);
        let inits = layers.clone().flat_map(|layer| &layer.init);
        let most_updates = layers.clone().map(|layer| layer.update.len()).max();
        let updates = layers.flat_map(|layer| &layer.update);
        let last = &program.layers[lineage.layer()];
        Variant {
            slots: match (is_population, lineage.links.is_empty()) {
                (true, _) => Slots::Recurring,
                (false, true) => Slots::Listed,
                (false, false) => Slots::Descended,
            },
            init_kinds: inits.fold(0, |kinds, module| kinds | 1 << module.kind as u32),
            update_kinds: updates.fold(0, |kinds, module| kinds | 1 << module.kind as u32),
            most_updates: most_updates.unwrap_or(0) as u32,
            update_list: update_list(last),
        }
    }

    pub fn constants(&self) -> [(&'static str, f64); 6] {
        [
            self.slots.constant(),
            ("INIT_KINDS", self.init_kinds.into()),
            ("UPDATE_KINDS", self.update_kinds.into()),
            ("MOST_UPDATES", self.most_updates.into()),
            ("UPDATE_KINDS_LOW", self.update_list[0].into()),
            ("UPDATE_KINDS_HIGH", self.update_list[1].into()),
        ]
    }
}

/// A byte for the kind of each update module.
pub(super) fn update_list(layer: &Layer) -> [u32; 2] {
    let kinds = layer.update.iter().rev().fold(0u64, |list, module| list << 8 | module.kind as u64);
    [kinds as u32, (kinds >> 32) as u32]
}
