//! What a shader is specialised to. Only the modules in use are compiled in, and numbers are data,
//! so effects that differ only in their numbers share a pipeline and a dispatch.

use sparkcast_protocol::{Layer, Lineage, Program, UpdateKind};
use sparkcast_sim::MAX_LEGS;

const ANCESTOR_KINDS: [&str; Layer::MAX_MODULES] = [
    "ANCESTOR_KINDS_0",
    "ANCESTOR_KINDS_1",
    "ANCESTOR_KINDS_2",
    "ANCESTOR_KINDS_3",
    "ANCESTOR_KINDS_4",
    "ANCESTOR_KINDS_5",
    "ANCESTOR_KINDS_6",
    "ANCESTOR_KINDS_7",
];

/// The most threads that a software driver runs in step.
const MAX_LANES: u32 = 16;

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
    pub(super) is_traced: bool,
    pub(super) is_posed: bool,
    is_local: bool,
    is_spaced: bool,
}

impl Occupancy {
    pub fn constants(self) -> Vec<(&'static str, f64)> {
        vec![
            ("SLOTS", f64::from(self.slots as u32)),
            ("IS_FATED", self.is_fated.into()),
            ("IS_TRACED", self.is_traced.into()),
            ("IS_POSED", self.is_posed.into()),
            ("IS_LOCAL", self.is_local.into()),
            ("IS_SPACED", self.is_spaced.into()),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Variant {
    pub occupancy: Occupancy,
    pub has_births: bool,
    is_still: bool,
    is_swept: bool,
    /// A bit for each kind anywhere in the lineage.
    init_kinds: u32,
    /// The update list of the layer at the lineage's end, as a bit for each kind and as a byte.
    update_kinds: [u32; Layer::MAX_MODULES],
    update_list: [u32; 2],
    /// For each place in an update list, a bit for each kind that an ancestor has there.
    ancestor_kinds: [u32; Layer::MAX_MODULES],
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
        let last = &program.layers[lineage.layer()];
        let slots = match (is_population, lineage.links.is_empty()) {
            (true, _) => Slots::Recurring,
            (false, true) => Slots::Listed,
            (false, false) => Slots::Descended,
        };
        Variant {
            occupancy: Occupancy {
                slots,
                is_fated: lineage.is_fated(program),
                is_traced: last.is_traced(),
                is_posed,
                is_local: program.layers[lineage.root].is_local,
                is_spaced: slots != Slots::Listed && layers.clone().any(|layer| layer.places > 0),
            },
            has_births: true,
            is_still: false,
            is_swept: layers.clone().any(Layer::has_solids),
            init_kinds: inits.fold(0, |kinds, module| kinds | 1 << module.kind as u32),
            update_kinds: kinds_by_place([last]),
            update_list: update_list(last),
            ancestor_kinds: kinds_by_place(layers.take(lineage.links.len())),
        }
    }

    pub fn constants(&self) -> Vec<(&'static str, f64)> {
        let mut constants = self.occupancy.constants();
        constants.extend([
            ("HAS_BIRTHS", self.has_births.into()),
            ("IS_STILL", self.is_still.into()),
            ("IS_SWEPT", self.is_swept.into()),
            ("INIT_KINDS", self.init_kinds.into()),
            ("UPDATE_KINDS", self.places().fold(0, |all, kinds| all | kinds).into()),
            ("MAX_UPDATES", self.places().count() as f64),
            ("UPDATE_LIST_LOW", self.update_list[0].into()),
            ("UPDATE_LIST_HIGH", self.update_list[1].into()),
        ]);
        constants.extend(ANCESTOR_KINDS.into_iter().zip(self.ancestor_kinds.map(f64::from)));
        constants
    }

    /// The same for slots whose particles have all been born.
    pub fn coasting(self, is_still: bool) -> Variant {
        use UpdateKind::*;
        let recalling =
            [SpeedOverLife, VelocityOverLife, RadiusOverLife].map(|kind| 1 << kind as u32);
        let recalls_birth = self.update_kinds.iter().any(|kinds| recalling.contains(kinds));
        let init_kinds = if recalls_birth { self.init_kinds } else { 0 };
        Variant { has_births: false, is_still, init_kinds, ancestor_kinds: [0; _], ..self }
    }

    /// The most turns of any loop that one tick of one generation takes in `sim/step.wgsl`.
    pub fn iterations(&self) -> u32 {
        use UpdateKind::*;
        let places_with = |wanted: &[UpdateKind]| {
            let wanted = wanted.iter().fold(0, |bits, &kind| bits | 1 << kind as u32);
            self.places().filter(|kinds| kinds & wanted != 0).count() as u32
        };
        let waves = places_with(&[Turbulence]) * (Layer::MAX_UPDATE_TABLE as u32 / 2 + 1);
        let in_a_step = 1 + waves + u32::from(self.is_swept) * (MAX_LEGS + 1);
        // Where lanes come to rest at different times, each may take its turn while the rest wait.
        let pursuits =
            places_with(&[AttractToEmitter, AttractToTarget, HomeOnEmitter, HomeOnTarget]);
        let takes_turns = pursuits > 0 && !self.is_still || self.occupancy.is_local;
        4 + in_a_step * if takes_turns && (!self.is_swept || self.is_still) { MAX_LANES } else { 1 }
    }

    /// The most that a step costs, where one under gravity alone is 1. That is about four products.
    pub fn step_cost(&self) -> u32 {
        use UpdateKind::*;
        let costs = [
            (&[Turbulence][..], 40),
            (&[Ball, HomeOnEmitter, HomeOnTarget, HomeOnPoint], 25 * MAX_LEGS),
            (&[Plane, Block], 8 * MAX_LEGS),
        ];
        let cost_at = |kinds: u32| {
            let is_there = |kind: &UpdateKind| kinds & 1 << *kind as u32 != 0;
            let dearest = costs.iter().filter(|it| it.0.iter().any(is_there)).map(|it| it.1).max();
            dearest.unwrap_or(if kinds == 1 << Gravity as u32 { 0 } else { 4 })
        };
        1 + self.places().map(cost_at).sum::<u32>() + u32::from(self.is_swept) * 20 * MAX_LEGS
    }

    /// The kinds that any generation has at each place in its update list.
    fn places(&self) -> impl Iterator<Item = u32> {
        let both = self.update_kinds.into_iter().zip(self.ancestor_kinds);
        both.map(|(own, older)| own | older).filter(|&kinds| kinds != 0)
    }
}

fn kinds_by_place<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> [u32; Layer::MAX_MODULES] {
    let mut places = [0; _];
    for layer in layers {
        places
            .iter_mut()
            .zip(&layer.update)
            .for_each(|(kinds, module)| *kinds |= 1 << module.kind as u32);
    }
    places
}

/// A byte for the kind of each update module.
pub(super) fn update_list(layer: &Layer) -> [u32; 2] {
    let kinds = layer.update.iter().rev().fold(0u64, |list, module| list << 8 | module.kind as u64);
    [kinds as u32, (kinds >> 32) as u32]
}
