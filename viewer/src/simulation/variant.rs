//! What a shader is specialised to. Only the modules in use are compiled in, and numbers are data,
//! so effects that differ only in their numbers share a pipeline and a dispatch.

use std::array::from_fn;

use sparkcast_protocol::{InitKind, Kind, KindSet, Layer, Lineage, Program, Trait, UpdateKind};
use sparkcast_sim::MAX_LEGS;

/// The most threads that a software driver runs in step.
const MAX_LANES: u32 = 16;

/// How a page's slots come by their particles. The numbers are the shaders' names for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Slots {
    /// Each record is a birth.
    #[default]
    Listed = 0,
    /// Each record is the birth of an ancestor.
    Descended = 1,
    /// Each record is a population's slot.
    Recurring = 2,
}

/// What every shader must know to tell who is in a slot, and where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Occupancy {
    pub(super) slots: Slots,
    pub(super) is_fated: bool,
    pub(super) is_traced: bool,
    pub(super) is_posed: bool,
    is_local: bool,
    is_spaced: bool,
    is_tethered: bool,
    keeps_normal: bool,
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
            ("IS_TETHERED", self.is_tethered.into()),
            ("KEEPS_NORMAL", self.keeps_normal.into()),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Variant {
    pub occupancy: Occupancy,
    pub has_births: bool,
    is_still: bool,
    is_swept: bool,
    is_bound: bool,
    is_aligned: bool,
    pub is_in_level: bool,
    /// Those anywhere in the lineage.
    init_kinds: KindSet<InitKind>,
    /// That of the layer at the lineage's end. Past its end a kind is unknown.
    update_list: [UpdateKind; Layer::MAX_MODULES],
    /// For each place in an update list, the kinds that ancestors have there.
    ancestor_kinds: [KindSet<UpdateKind>; Layer::MAX_MODULES],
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
                is_tethered: program.layers[lineage.root].is_tethered(),
                keeps_normal: last.keeps_normal(),
            },
            has_births: true,
            is_still: false,
            is_swept: layers.clone().any(Layer::has_solids),
            is_bound: layers.clone().any(Layer::is_bound),
            is_aligned: lineage.links.iter().any(|it| it.child.is_aligned),
            is_in_level: lineage.is_in_level(program),
            init_kinds: inits.map(|module| module.kind).collect(),
            update_list: update_list(last),
            ancestor_kinds: from_fn(|place| {
                let ancestors = layers.clone().take(lineage.links.len());
                ancestors.filter_map(|layer| Some(layer.update.get(place)?.kind)).collect()
            }),
        }
    }

    pub fn constants(&self) -> Vec<(String, f64)> {
        let [low, high] = packed(self.update_list);
        let named = self.occupancy.constants().into_iter().chain([
            ("HAS_BIRTHS", self.has_births.into()),
            ("IS_STILL", self.is_still.into()),
            ("IS_SWEPT", self.is_swept.into()),
            ("IS_BOUND", self.is_bound.into()),
            ("IS_ALIGNED", self.is_aligned.into()),
            ("MAX_UPDATES", self.places().count() as f64),
            ("UPDATE_LIST_LOW", low.into()),
            ("UPDATE_LIST_HIGH", high.into()),
        ]);
        let mut constants = Vec::from_iter(named.map(|(name, value)| (name.to_owned(), value)));
        // Only the kinds in use get a bit, so there can be more kinds than bits.
        let used = KindSet::from_iter(self.places().flat_map(KindSet::iter));
        let bit = |kind| f64::from(1 << used.rank(kind));
        constants.extend(used.iter().map(|kind| (kind.name().to_uppercase(), bit(kind))));
        for kind in self.init_kinds.iter() {
            constants.push((format!("HAS_INIT_{}", kind.name().to_uppercase()), 1.0));
        }
        for (place, kinds) in self.ancestor_kinds.iter().enumerate() {
            constants.push((format!("ANCESTOR_KINDS_{place}"), kinds.iter().map(bit).sum()));
        }
        constants
    }

    /// The same for slots whose particles have all been born.
    pub fn coasting(self, is_still: bool) -> Variant {
        let recalls_birth = self.update_list.iter().any(|kind| kind.is(Trait::RecallsBirth));
        let init_kinds = if recalls_birth { self.init_kinds } else { KindSet::EMPTY };
        let ancestor_kinds = [KindSet::EMPTY; _];
        Variant { has_births: false, is_still, init_kinds, ancestor_kinds, ..self }
    }

    /// The most turns of any loop that one tick of one generation takes in `sim/step.wgsl`.
    pub fn iterations(&self) -> u32 {
        let in_modules = self.most(|kind| kind.facts().iterations);
        let in_a_step = 1 + in_modules + u32::from(self.is_swept) * (MAX_LEGS + 1);
        // Where lanes come to rest at different times, each may take its turn while the rest wait.
        let pursuits = self.most(|it| (it.is(Trait::ToEmitter) || it.is(Trait::ToTarget)).into());
        let takes_turns = pursuits > 0 && !self.is_still || self.occupancy.is_local;
        let waits = takes_turns && (!self.is_swept || self.is_still) || self.is_bound;
        4 + (in_a_step + 2 * u32::from(self.is_bound)) * if waits { MAX_LANES } else { 1 }
    }

    /// The most that a step costs, where one under gravity alone is 1. That is about four products.
    pub fn step_cost(&self) -> u32 {
        let cost = |kind: UpdateKind| kind.facts().cost + 4 * u32::from(self.is_bound);
        1 + self.most(cost) + u32::from(self.is_swept) * 20 * MAX_LEGS
    }

    /// The most that an update list can add up to.
    fn most(&self, measure: impl Fn(UpdateKind) -> u32) -> u32 {
        self.places().filter_map(|kinds| kinds.iter().map(&measure).max()).sum()
    }

    /// The kinds that any generation has at each place in its update list.
    fn places(&self) -> impl Iterator<Item = KindSet<UpdateKind>> {
        let both = self.update_list.into_iter().zip(self.ancestor_kinds);
        both.map(|(own, older)| older.with(own)).take_while(|&kinds| kinds != KindSet::EMPTY)
    }
}

pub(super) fn update_list(layer: &Layer) -> [UpdateKind; Layer::MAX_MODULES] {
    from_fn(|place| layer.update.get(place).map_or(UpdateKind::Unknown, |module| module.kind))
}

/// A byte for each kind's number.
pub(super) fn packed(list: [UpdateKind; Layer::MAX_MODULES]) -> [u32; 2] {
    from_fn(|half| u32::from_le_bytes(from_fn(|place| list[4 * half + place] as u8)))
}
