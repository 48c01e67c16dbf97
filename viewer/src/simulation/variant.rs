//! What a shader is specialised to. Only the modules in use are compiled in, and numbers are data,
//! so effects that differ only in their numbers share a pipeline and a dispatch.

use sparkcast_protocol::{Layer, Lineage, Program, UpdateKind};

/// How a page's slots come by their particles. The numbers are the shaders' names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Slots {
    /// Each record is a birth.
    Listed = 0,
    /// Each record is the birth of an ancestor.
    Descended = 1,
    /// Each record is a population's slot.
    Recurring = 2,
}

/// What every shader must know to tell who is in a slot, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Occupancy {
    pub(super) slots: Slots,
    pub(super) is_fated: bool,
    is_posed: bool,
    is_local: bool,
    is_spaced: bool,
}

impl Occupancy {
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        vec![
            ("SLOTS", f64::from(self.slots as u32)),
            ("IS_FATED", self.is_fated.into()),
            ("IS_POSED", self.is_posed.into()),
            ("IS_LOCAL", self.is_local.into()),
            ("IS_SPACED", self.is_spaced.into()),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Variant {
    pub occupancy: Occupancy,
    /// A bit for each kind anywhere in the lineage.
    init_kinds: u32,
    update_kinds: u32,
    most_updates: u32,
    /// Of the layer at the lineage's end.
    update_list: [u32; 2],
}

impl Variant {
    pub fn of(
        program: &Program,
        lineage: &Lineage,
        is_population: bool,
        is_posed: bool,
    ) -> Variant {
        let layers = lineage.layers(program);
        let inits = layers.clone().flat_map(|layer| &layer.init);
        let updates = layers.clone().flat_map(|layer| &layer.update);
        let slots = match (is_population, lineage.links.is_empty()) {
            (true, _) => Slots::Recurring,
            (false, true) => Slots::Listed,
            (false, false) => Slots::Descended,
        };
        Variant {
            occupancy: Occupancy {
                slots,
                is_fated: lineage.is_fated(program),
                is_posed,
                is_local: program.layers[lineage.root].is_local,
                is_spaced: slots != Slots::Listed && layers.clone().any(|layer| layer.places > 0),
            },
            init_kinds: inits.fold(0, |kinds, module| kinds | 1 << module.kind as u32),
            update_kinds: updates.fold(0, |kinds, module| kinds | 1 << module.kind as u32),
            most_updates: layers.map(|layer| layer.update.len()).max().unwrap_or(0) as u32,
            update_list: update_list(&program.layers[lineage.layer()]),
        }
    }

    pub fn constants(&self) -> Vec<(&'static str, f64)> {
        let mut constants = self.occupancy.constants();
        constants.extend([
            ("INIT_KINDS", self.init_kinds.into()),
            ("UPDATE_KINDS", self.update_kinds.into()),
            ("MOST_UPDATES", self.most_updates.into()),
            ("UPDATE_KINDS_LOW", self.update_list[0].into()),
            ("UPDATE_KINDS_HIGH", self.update_list[1].into()),
        ]);
        constants
    }

    /// The most turns of any loop that one tick of one generation takes in `sim/step.wgsl`.
    pub fn iterations(&self) -> u32 {
        let has_waves = self.update_kinds & 1 << UpdateKind::Turbulence as u32 != 0;
        let waves = if has_waves { Layer::MAX_UPDATE_TABLE as u32 / 2 + 1 } else { 0 };
        6 + self.most_updates * (3 + waves)
    }
}

/// A byte for the kind of each update module.
pub(super) fn update_list(layer: &Layer) -> [u32; 2] {
    let kinds = layer.update.iter().rev().fold(0u64, |list, module| list << 8 | module.kind as u64);
    [kinds as u32, (kinds >> 32) as u32]
}
