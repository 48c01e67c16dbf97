//! Ticks many particles side by side.
//!
//! Each number is a column with a lane for each particle, and each module is one loop over the
//! lanes. The compiler turns those loops into SIMD, so the maths is written only once.

use std::array;

use multiversion::multiversion;
use sparkcast_protocol::{Layer, Module, Row, UpdateKind, UpdateStage};

use crate::fixed::{ONE, Vector, add, confine, round_shift, scale, subtract, xyz};
use crate::level::{LevelRows, Site, meet_level, stirred};
use crate::pose::{Frame, Pose};
use crate::solids::{MISS, earlier, meet};
use crate::sweep::{Move, Passage, Touch, sweep};
use crate::trace::retrace;
use crate::update::{Actor, COLLIDED, REPORTED, State, accelerate, carried_to, swung};
use crate::world::Aim;

pub(crate) const LANES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Columns<const N: usize>([[i32; LANES]; N]);

impl<const N: usize> Columns<N> {
    pub const ZERO: Columns<N> = Columns([[0; LANES]; N]);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [i32; N] {
        array::from_fn(|column| self.0[column][lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, numbers: [i32; N]) {
        self.0.iter_mut().zip(numbers).for_each(|(column, number)| column[lane] = number);
    }
}

/// One module, as each lane has it.
pub(crate) struct ActorColumns {
    pub kind: UpdateKind,
    table: Vec<Row>,
    numbers: Columns<4>,
    shapes: Columns<4>,
    aims: Columns<4>,
}

impl ActorColumns {
    pub fn new(module: &Module<UpdateKind>) -> ActorColumns {
        ActorColumns {
            kind: module.kind,
            table: module.table.clone(),
            numbers: Columns::ZERO,
            shapes: Columns::ZERO,
            aims: Columns::ZERO,
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Actor<'_> {
        let aim @ [.., coarseness] = self.aims.get(lane);
        let aim = Aim { offset: xyz(aim), coarseness: coarseness as u32 };
        let (numbers, shape) = (self.numbers.get(lane), self.shapes.get(lane));
        Actor { kind: self.kind, numbers, shape, aim, table: &self.table }
    }

    pub fn set(&mut self, lane: usize, actor: Actor) {
        self.numbers.set(lane, actor.numbers);
        self.shapes.set(lane, actor.shape);
        self.aim(lane, actor.aim);
    }

    pub fn aim(&mut self, lane: usize, Aim { offset: [x, y, z], coarseness }: Aim) {
        self.aims.set(lane, [x, y, z, coarseness as i32]);
    }
}

/// What all the lanes of a run share.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// How many more fractional bits a velocity has than a position.
    pub shift: u32,
    bits: u32,
    report_group: i32,
    has_solids: bool,
    is_traced: bool,
    /// The events at which a particle stops, even within a tick.
    pub awaited: u32,
}

impl Rules {
    pub fn of(layer: &Layer, awaited: u32) -> Rules {
        let shift = layer.velocity_bits - layer.position_bits;
        Rules {
            shift,
            bits: layer.position_bits,
            report_group: layer.report_group,
            has_solids: layer.has_solids(),
            is_traced: layer.is_traced() && !layer.keeps_normal(),
            awaited,
        }
    }
}

/// Where the lanes are in the level.
#[derive(Clone, Copy)]
pub(crate) struct Sites<'a> {
    pub level: &'a LevelRows,
    /// One for each lane, if their layer reads it.
    pub frames: &'a [Frame],
    /// The emitter's own count of the level's present.
    pub clock: u32,
    /// The tick that stands in for all before it.
    pub floor: i32,
}

impl<'a> Sites<'a> {
    fn of(self, lanes: &Lanes, lane: usize, Rules { bits, shift, .. }: Rules) -> Option<Site<'a>> {
        let (level, frame) = (self.level, self.frames.get(lane)?);
        let tick = lanes.clocks[lane].wrapping_sub(self.clock) as i32;
        Some(Site {
            level,
            frame,
            bits,
            shift,
            tick: tick.max(self.floor),
            is_frozen: tick < self.floor,
        })
    }
}

pub(crate) struct Lanes {
    positions: Columns<3>,
    /// Without what orbits add.
    velocities: Columns<3>,
    traces: [u32; LANES],
    /// When in the next tick each starts and stops moving.
    pub spans: [[i32; 2]; LANES],
    /// The emitter's own count of the last tick.
    pub clocks: [u32; LANES],
    /// What befell each on it.
    pub events: [u32; LANES],
    /// The contact of each that stopped at one, once any has.
    pub touches: Vec<Touch>,
    /// A bit for each that is still read. The others are only moved where skipping would cost more.
    pub live: u64,
}

/// The lanes whose bits are set, in order.
pub(crate) fn each_of(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Lanes {
    pub const IDLE: Lanes = Lanes {
        positions: Columns::ZERO,
        velocities: Columns::ZERO,
        traces: [0; LANES],
        spans: [[0, ONE]; LANES],
        clocks: [0; LANES],
        events: [0; LANES],
        touches: Vec::new(),
        live: 0,
    };

    #[inline(always)]
    pub fn get(&self, lane: usize) -> State {
        let (position, velocity) = (self.positions.get(lane), self.velocities.get(lane));
        State { position, velocity, trace: self.traces[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, state: State) {
        self.positions.set(lane, state.position);
        self.velocities.set(lane, state.velocity);
        self.traces[lane] = state.trace;
    }
}

/// The velocity with which orbits carried a lane to `position`.
pub(crate) fn carried_by_all(
    position: Vector,
    modules: &[ActorColumns],
    lane: usize,
    shift: u32,
) -> Vector {
    let orbits = modules.iter().filter(|actors| actors.kind == UpdateKind::Orbit);
    orbits.map(|it| carried_to(position, &it.get(lane))).fold([0; 3], add).map(|it| it << shift)
}

/// One tick of the live lanes. A local layer has a pose for each. No force acts on the
/// tick of their birth.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn tick(
    lanes: &mut Lanes,
    (modules, poses, sites): (&[ActorColumns], &[Pose], Sites),
    rules: Rules,
    is_birth: bool,
) {
    let count = LANES - lanes.live.leading_zeros() as usize;
    let before =
        (rules.has_solids || rules.is_traced).then_some((lanes.positions, lanes.velocities));
    if !is_birth {
        lanes.clocks.iter_mut().for_each(|clock| *clock = clock.wrapping_add(1));
        accelerate_all(lanes, count, (modules, poses, sites), rules);
    }
    if lanes.spans.iter().fold(true, |is_whole, span| is_whole & (*span == [0, ONE])) {
        travel(lanes, count, modules, rules.shift, |_| None);
    } else {
        travel(lanes, count, modules, rules.shift, |[start, end]| Some(end - start));
    }
    let Some((positions, velocities)) = before else { return };
    for lane in each_of(lanes.live) {
        let (position, velocity) = (positions.get(lane), velocities.get(lane));
        follow_through(
            lanes,
            lane,
            State { position, velocity, ..lanes.get(lane) },
            (modules, sites),
            rules,
        );
    }
}

#[inline(always)]
fn accelerate_all(
    lanes: &mut Lanes,
    count: usize,
    (modules, poses, sites): (&[ActorColumns], &[Pose], Sites),
    rules: Rules,
) {
    for actors in modules {
        if matches!(actors.kind, UpdateKind::Wind | UpdateKind::Forces) {
            for lane in each_of(lanes.live) {
                let Some(site) = sites.of(lanes, lane, rules) else { continue };
                lanes.velocities.set(lane, stirred(lanes.get(lane), &actors.get(lane), &site));
            }
            continue;
        }
        if actors.kind == UpdateKind::Gravity && !poses.is_empty() {
            for (lane, pose) in poses.iter().enumerate().take(count) {
                let velocity = accelerate(lanes.get(lane), &actors.get(lane), 0, Some(pose));
                lanes.velocities.set(lane, velocity);
            }
            continue;
        }
        actors.kind.specialize(
            #[inline(always)]
            |kind| {
                for lane in 0..if kind.facts().stage == UpdateStage::Move { 0 } else { count } {
                    let actor = &Actor { kind, ..actors.get(lane) };
                    let velocity = accelerate(lanes.get(lane), actor, lanes.clocks[lane], None);
                    lanes.velocities.set(lane, velocity);
                }
            },
        );
    }
}

/// Moves them as if there were no solids. `share` says how much of a tick a span is, unless all.
#[inline(always)]
fn travel(
    lanes: &mut Lanes,
    count: usize,
    modules: &[ActorColumns],
    shift: u32,
    share: impl Fn([i32; 2]) -> Option<i32>,
) {
    for lane in 0..count {
        let State { position, velocity, .. } = lanes.get(lane);
        let moved = share(lanes.spans[lane]).map_or(velocity, |share| scale(velocity, share));
        lanes.positions.set(lane, confine(add(position, round_shift(moved, shift))));
    }
    for actors in modules.iter().filter(|actors| actors.kind == UpdateKind::Orbit) {
        for lane in 0..count {
            let position =
                swung(lanes.positions.get(lane), &actors.get(lane), share(lanes.spans[lane]));
            lanes.positions.set(lane, confine(position));
        }
    }
}

/// Takes a lane's move from `before` again, through the solids, and keeps its trace. Here velocities
/// are the whole motion.
fn follow_through(
    lanes: &mut Lanes,
    lane: usize,
    before: State,
    (modules, sites): (&[ActorColumns], Sites),
    rules: Rules,
) {
    let (Rules { shift, awaited, .. }, free) = (rules, lanes.get(lane));
    let carried = |state: State| carried_by_all(state.position, modules, lane, shift);
    let whole = |state: State| State { velocity: add(state.velocity, carried(state)), ..state };
    let mut passage = Passage::clear(whole(free));
    if rules.has_solids {
        let (site, actors) = (sites.of(lanes, lane, rules), modules.iter().map(|it| it.get(lane)));
        let first_hit = |state, moved, times| {
            let own = actors.clone().map(|it| meet(state, moved, &it, shift));
            let shared = site.map(|site| meet_level((state, moved, times), actors.clone(), &site));
            let mut hit = own.chain(shared).fold(MISS, earlier);
            if hit.events & COLLIDED != 0 && [0, hit.group].contains(&rules.report_group) {
                hit.events |= REPORTED;
            }
            hit
        };
        let (moved, span) = (subtract(free.position, before.position), lanes.spans[lane]);
        let is_exposed = modules.iter().any(|it| it.kind == UpdateKind::SceneSolids);
        let way =
            Move { moved, push: subtract(free.velocity, before.velocity), span, shift, is_exposed };
        let start = State { position: before.position, ..passage.state };
        passage = sweep(start, way, awaited, first_hit);
    }
    let trace =
        if rules.is_traced { retrace(whole(before), &passage, shift) } else { before.trace };
    let velocity = subtract(passage.state.velocity, carried(passage.state));
    lanes.set(lane, State { position: passage.state.position, velocity, trace });
    lanes.events[lane] = passage.events;
    if passage.events & awaited != 0 {
        lanes.touches.resize(LANES, Touch::default());
        lanes.touches[lane] = passage.touch;
    }
}
