//! The modules that run each tick. Their numbers are `[x, y, z, amount]`, drawn once.

use sparkcast_protocol::{Layer, Module, Row, Tick, Trait, UpdateKind, Values, falloff};

use crate::fixed::{
    ONE, Vector, add, around, divide, fine_unit, inner, largest, magnitude, mul, outer, ratio,
    round_shift, scale, shorten, sine, subtract, toward, xyz,
};
use crate::init::{Launch, launch};
use crate::pose::{Frame, Pose, unrotate};
use crate::random::{draw, draw_row, hash, stream};
use crate::solids::{foot_of, seen_from};
use crate::world::{Aim, position_from_rows};

/// What can befall a particle, as bits.
pub(crate) const KILLED: u32 = 1;
pub(crate) const COLLIDED: u32 = 2;
/// The contact was one that its layer reports. Only the CPU needs this.
pub(crate) const REPORTED: u32 = 4;

/// All of a particle that changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct State {
    /// In the frame of the particle or its first ancestor.
    pub position: Vector,
    /// In units a tick.
    pub velocity: Vector,
    /// See [`crate::trace`].
    pub trace: u32,
}

/// A module as one particle has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Actor<'a> {
    pub kind: UpdateKind,
    pub numbers: Row,
    /// Its third row, or what is worked out from its numbers.
    pub shape: Row,
    /// The place that it acts about, or the four groups that it chooses.
    pub aim: Aim,
    pub table: &'a [Row],
}

/// What a particle's modules are worked out from.
pub(crate) struct Bearer<'a> {
    pub key: u32,
    pub life: u32,
    pub born: Tick,
    /// The emitter's own count of that tick.
    pub clock: u32,
    pub frame: &'a Frame,
    pub values: Values<'a>,
}

/// A layer's module for a particle, with the values on a tick. `gain` is the share of a force that the
/// layer's drag leaves. The drag and the wind, which come before them all, lower it.
pub(crate) fn prepare<'a>(
    layer: &'a Layer,
    index: usize,
    &Bearer { key, life, born, clock, frame, values }: &Bearer,
    tick: Tick,
    gain: &mut i32,
) -> Actor<'a> {
    use UpdateKind::*;
    let module @ &Module { kind, .. } = &layer.update[index];
    let (rows, newborn) = (values.rows_of(module, tick), || launch(layer, key, (values, born)));
    let first = stream::UPDATE + stream::PER_MODULE * index as u32;
    let (mut numbers, mut aim) = (draw_row(rows[0], rows[1], key, first), Aim::default());
    let (mut shape, table) =
        if kind.is(Trait::Shaped) { (rows[2], &module.table[..]) } else { Default::default() };
    match kind {
        Drag | Wind => {
            let damping = draw(rows[0][0], rows[1][0], hash(key, first + 3));
            *gain = mul(*gain, ONE.wrapping_sub(damping));
        }
        Forces | SceneSolids => aim = Aim { offset: xyz(rows[3]), coarseness: rows[3][3] as u32 },
        SpeedOverLife => (numbers, shape) = speed_ramp(newborn(), numbers[3], life, clock),
        RadiusOverLife => {
            let shift = layer.velocity_bits - layer.position_bits;
            numbers = radius_ramp(newborn(), numbers[3], life, shift);
        }
        VelocityOverLife => {
            shape = [clock as i32, (((table.len() as u32 / 3 - 1) << 24) / life) as i32, 0, 0];
            let heading = Some(newborn().heading).filter(|it| *it != [0; 3]);
            aim.offset = frame.orient(heading.unwrap_or([ONE, 0, 0]));
        }
        Assemble => {
            let Launch { scatter, velocity, .. } = newborn();
            let (ticks, [x, y, z]) =
                (ticks_of(life, numbers[3]), frame.orient(scatter.unwrap_or_default()));
            let shift = layer.velocity_bits - layer.position_bits;
            (numbers, aim.offset) = ([x, y, z, 0], frame.orient(velocity));
            shape = [clock, ticks, ONE as u32 / ticks, shift].map(|it| it as i32);
        }
        // The third row is a point of the axis.
        Vortex => aim.offset = frame.orient(xyz(rows[2])),
        Orbit => (shape, aim.offset) = (orbit_turn(numbers[3]), frame.orient(xyz(rows[2]))),
        // A solid is at its fourth row, unless its table holds a place in the world.
        _ if kind.is(Trait::Solid) && table.is_empty() => aim.offset = xyz(rows[3]),
        _ if kind.is(Trait::Solid) => {
            let place = position_from_rows(module.entry(0), module.entry(1));
            let seen = frame.sight(place, layer.position_bits);
            aim = if kind == Plane { foot_of(seen, xyz(shape)) } else { seen };
        }
        _ => {}
    }
    if kind.is(Trait::DampedVector) {
        numbers = numbers.map(|number| mul(number, *gain));
    }
    if kind.is(Trait::DampedAmount) {
        numbers[3] = mul(numbers[3], *gain);
    }
    if kind.is(Trait::Turned) {
        let [x, y, z] = frame.orient(xyz(numbers));
        numbers = [x, y, z, numbers[3]];
    }
    if kind.is(Trait::ToPoint) {
        aim.offset = xyz(numbers);
    }
    Actor { kind, numbers, shape, aim, table }
}

/// The numbers and the shape of `speed_over_life`.
///
/// The numbers are a tick's change of speed, along the heading at birth and as an amount. The shape
/// is the clock at birth, the speed then, that change before any drag, and how near to zero the
/// speed is while the particle has no way of its own to follow.
fn speed_ramp(newborn: Launch, end: i32, life: u32, clock: u32) -> (Row, Row) {
    let start = inner(newborn.heading, newborn.velocity);
    let change = divide([end.wrapping_sub(start); 3], life)[0];
    let [x, y, z] = scale(newborn.heading, change);
    let sets_off = end != 0 && ((start ^ end) < 0 || end.unsigned_abs() > start.unsigned_abs());
    let near_zero = change.wrapping_abs().wrapping_mul(2).wrapping_add(start.wrapping_abs() >> 12);
    ([x, y, z, change], [clock as i32, start, change, if sets_off { near_zero } else { -1 }])
}

/// The velocity of `speed_over_life`. Slowing never turns a particle back.
#[inline(always)]
fn ramp(velocity: Vector, actor: &Actor, clock: u32) -> Vector {
    let ([born, start, change, near_zero], amount) = (actor.shape, actor.numbers[3]);
    let ticks = (clock as i32).wrapping_sub(born).wrapping_sub(1);
    let speed = start.wrapping_add(change.wrapping_mul(ticks));
    let gain = if speed < 0 { amount.wrapping_neg() } else { amount };
    if speed.wrapping_abs() <= near_zero {
        add(velocity, xyz(actor.numbers))
    } else {
        thrust(velocity, gain)
    }
}

/// Lengthens or shortens a velocity, and never turns it back.
#[inline(always)]
fn thrust(velocity: Vector, gain: i32) -> Vector {
    let along = toward(velocity, gain);
    if gain < 0 && largest(along) >= largest(velocity) { [0; 3] } else { add(velocity, along) }
}

/// The numbers of `radius_over_life`, which comes down to a constant speed away from the origin.
fn radius_ramp(newborn: Launch, end: i32, life: u32, shift: u32) -> Row {
    [0, 0, 0, divide([end.wrapping_sub(magnitude(newborn.position)), 0, 0], life)[0] << shift]
}

/// A particle's own speed, turn, x and y at one end of a piece of its curves. Each of `draws` holds two.
fn curve_point(table: &[Row], point: usize, draws: Row) -> Row {
    let [least, first, second] =
        [0, 1, 2].map(|term| table.get(3 * point + term).copied().unwrap_or_default());
    std::array::from_fn(|i| {
        let shares =
            [draws[i] as u32 & 0xffff, draws[i] as u32 >> 16].map(|half| (half << 14) as i32);
        least[i].wrapping_add(mul(first[i], shares[0])).wrapping_add(mul(second[i], shares[1]))
    })
}

/// The velocity of `velocity_over_life`. Its shape is the clock at birth and the pieces that a tick
/// takes, with 24 fractional bits. Its aim is the heading.
fn velocity_over_life(actor: &Actor, clock: u32) -> Vector {
    let [born, stride] = [0, 1].map(|i| actor.shape[i] as u32);
    // The middle of the tick.
    let place = clock.wrapping_sub(born).wrapping_mul(stride).wrapping_sub(stride >> 1);
    let (point, share) = ((place >> 24) as usize, ((place & 0xff_ffff) << 6) as i32);
    let [from, to] = [point, point + 1].map(|point| curve_point(actor.table, point, actor.numbers));
    let [speed, turn, x, y]: Row =
        std::array::from_fn(|i| from[i].wrapping_add(mul(to[i].wrapping_sub(from[i]), share)));
    let ([across, up, out], [cosine, sine, _]) = (actor.aim.offset, around((turn as u32) << 8));
    let turned = add(scale([across, up, 0], cosine), scale([up.wrapping_neg(), across, 0], sine));
    add(scale(add(turned, [0, 0, out]), speed), [x, y, 0])
}

/// A share of a life, rounded down, and at least one.
fn ticks_of(life: u32, share: i32) -> u32 {
    // The odd bit keeps a share that was rounded down from losing a whole tick.
    (((((share as u32 >> 14) + 1) * life) >> 16).min(life)).max(1)
}

/// The velocity of `assemble`. Its vector is the scatter, and its aim the velocity from `init`. Its shape is
/// the clock at birth, the ticks that it takes, one over that, and the layer's shift.
///
/// Each step is the difference of two places on the way, so they add up to the scatter exactly.
fn assemble(velocity: Vector, actor: &Actor, clock: u32) -> Vector {
    let [born, ticks, stride, shift] = actor.shape;
    let left = ticks.wrapping_sub((clock as i32).wrapping_sub(born));
    let [before, after] = [left.wrapping_add(1), left].map(|left| {
        let share = if left == ticks { ONE } else { left.wrapping_mul(stride) };
        scale(xyz(actor.numbers), mul(share, share))
    });
    match left {
        0.. => subtract(after, before).map(|axis| axis.wrapping_shl(shift as u32)),
        -1 => actor.aim.offset,
        _ => velocity,
    }
}

#[inline(always)]
fn attract(state: State, aim: Aim, acceleration: i32) -> Vector {
    let offset = subtract(aim.offset, round_shift(state.position, aim.coarseness));
    add(state.velocity, toward(offset, acceleration))
}

/// The share of an attraction that reaches a position.
fn falloff_share(position: Vector, aim: Aim, [law, radius, ..]: Row) -> i32 {
    let (point, coarseness) = seen_from(position, aim);
    let (distance, radius) = (magnitude(point) as u32, radius as u32 >> coarseness);
    match law {
        falloff::LINEAR => ONE - ratio(distance, radius),
        falloff::INVERSE_SQUARE => mul(ratio(radius, distance), ratio(radius, distance)),
        _ => ONE,
    }
}

/// A sum of waves that each push at right angles to the way that they travel. Such a field is the
/// curl of another, so it swirls and gathers particles nowhere.
///
/// A wave is two rows: its cycles in a unit of `position` and in a tick, then its push and its
/// first phase. Phases wrap, with 32 bits to a cycle. The result has 28 fractional bits.
fn curl_noise(position: Vector, clock: u32, waves: &[Row]) -> Vector {
    let [x, y, z] = position;
    waves.as_chunks().0.iter().fold([0; 3], |sum, [cycles, push]: &[Row; 2]| {
        let terms = cycles.iter().zip([x, y, z, clock as i32]);
        let phase =
            terms.fold(push[3], |phase, (a, b)| phase.wrapping_add(a.wrapping_mul(b))) >> 16;
        // Two parabolas stand in for a sine.
        let height = (phase * (32_768 - phase.abs())) >> 14;
        add(sum, xyz(*push).map(|axis| axis.wrapping_mul(height)))
    })
}

/// The sine and the versine of a tick's turn in an orbit, from half of its angle.
fn orbit_turn(half_angle: i32) -> Row {
    let half_sine = sine(half_angle as u32);
    [sine((half_angle as u32) << 1), mul(half_sine, half_sine).wrapping_mul(2), 0, 0]
}

/// How far a turn about an axis moves a position.
#[inline(always)]
fn swing(position: Vector, axis: Vector, sine: i32, versine: i32) -> Vector {
    let across = outer(axis, position);
    add(scale(across, sine), scale(outer(axis, across), versine))
}

/// Turns a vector the shortest way that takes up to a normal.
pub(crate) fn align(v: Vector, [x, y, z]: Vector) -> Vector {
    let across = [z, 0, x.wrapping_neg()];
    let axis = if across == [0; 3] { [0, 0, ONE] } else { fine_unit(across) };
    add(v, swing(v, axis, inner(axis, across), ONE - y.clamp(1 - ONE, ONE)))
}

/// How far an orbit carried a particle on its way to `position`.
pub(crate) fn carried_to(position: Vector, actor: &Actor) -> Vector {
    let arm = subtract(position, actor.aim.offset);
    let back = || swing(arm, xyz(actor.numbers), actor.shape[0].wrapping_neg(), actor.shape[1]);
    if actor.kind == UpdateKind::Orbit { subtract([0; 3], back()) } else { [0; 3] }
}

/// The velocity after one module's tick. `turned` is a local layer's pose.
#[inline(always)]
pub(crate) fn accelerate(state: State, actor: &Actor, clock: u32, turned: Option<&Pose>) -> Vector {
    use UpdateKind::*;
    let (vector, amount) = (xyz(actor.numbers), actor.numbers[3]);
    match actor.kind {
        Gravity => add(state.velocity, turned.map_or(vector, |pose| unrotate(pose, vector))),
        SpeedOverLife => ramp(state.velocity, actor, clock),
        // The amount is the fraction lost in a tick.
        Drag => subtract(state.velocity, scale(state.velocity, amount)),
        AttractToEmitter | AttractToTarget | AttractToPoint => attract(state, actor.aim, amount),
        HomeOnEmitter | HomeOnTarget | HomeOnPoint => attract(
            state,
            actor.aim,
            mul(amount, falloff_share(state.position, actor.aim, actor.shape)),
        ),
        SpeedLimit => shorten(state.velocity, amount),
        SceneSolids => shorten(state.velocity, actor.shape[0]),
        VelocityOverLife => velocity_over_life(actor, clock),
        Assemble => assemble(state.velocity, actor, clock),
        RadiusOverLife => toward(state.position, amount),
        // The vector is the axis.
        Vortex => {
            let arm = subtract(state.position, actor.aim.offset);
            add(state.velocity, toward(outer(vector, arm), amount))
        }
        Thrust => thrust(state.velocity, amount),
        // The third row says how much coarser than the layer's the waves' unit is.
        Turbulence => {
            let position = state.position.map(|axis| axis.wrapping_shr(actor.shape[0] as u32));
            add(state.velocity, scale(curl_noise(position, clock, actor.table), amount))
        }
        // Those that need a site are in `level`.
        Wind | Forces | Plane | Ball | Block | Orbit | Unknown => state.velocity,
    }
}

/// Where an orbit takes a position in a share of a tick.
#[inline(always)]
pub(crate) fn swung(position: Vector, actor: &Actor, share: Option<i32>) -> Vector {
    let turn = share.map_or(actor.shape, |share| orbit_turn(mul(actor.numbers[3], share)));
    let arm = subtract(position, actor.aim.offset);
    add(position, swing(arm, xyz(actor.numbers), turn[0], turn[1]))
}
