//! The modules that run once, at birth.
//!
//! Unless said otherwise a module's numbers are `[x, y, z, amount]`, drawn between its first two
//! rows. Angles have 24 bits to a turn.

use sparkcast_protocol::{InitKind, Layer, Module, Row, Tick, Values};

use crate::fixed::{
    ONE, Vector, add, around, flatten, inner, mul, outer, polish, scale, sine, square_root,
    subtract, toward, unit, xyz,
};
use crate::random::{draw, draw_row, hash, stream, way_along};
use crate::shapes::{
    any_direction, in_box, in_circle, in_solid_cone, in_sphere, in_torus, in_turn, on_box, on_line,
    on_patches, on_ring, on_segments,
};

/// A newborn, relative to its place of birth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Launch {
    pub position: Vector,
    pub velocity: Vector,
    /// The velocity's direction, which a speed of zero does not lose.
    pub heading: Vector,
    /// The share of the emitter's velocity that it gets, and the most of that which counts.
    pub carry: [i32; 2],
    /// How far from that position it starts, if it assembles.
    pub scatter: Option<Vector>,
    /// That of the last shape which has one, of any length. Only drawing reads it.
    pub normal: Vector,
}

/// Runs a layer's `init` list, with the values on the tick of a birth.
pub(crate) fn launch(layer: &Layer, key: u32, (values, born): (Values, Tick)) -> Launch {
    let streams = (stream::INIT..).step_by(stream::PER_MODULE as usize);
    let apply = |newborn, (module, first)| {
        initialize(newborn, (module, &values.rows_of(module, born)), key, first)
    };
    layer.init.iter().zip(streams).fold(Launch::default(), apply)
}

fn initialize(
    mut newborn: Launch,
    (module, rows): (&Module<InitKind>, &[Row; 4]),
    key: u32,
    first: u32,
) -> Launch {
    let numbers = draw_row(rows[0], rows[1], key, first);
    let (vector, amount) = (xyz(numbers), numbers[3]);
    let dice = hash(key, first + 4);
    match module.kind {
        InitKind::Sphere => newborn = outward(newborn, in_sphere(numbers, dice)),
        InitKind::Box => newborn = outward(newborn, in_box(vector, dice)),
        InitKind::BoxSurface => {
            let point = on_box(vector, rows[2], dice);
            let face =
                [0, 1, 2].map(|i| point[i] * i32::from(point[i].wrapping_abs() == vector[i]));
            newborn = offset(newborn, point, face);
        }
        // The vector is one end, and the last two rows hold the way to the other.
        InitKind::Line => {
            let along = xyz(draw_row(rows[2], rows[3], key, first + 5));
            newborn.position = add(newborn.position, on_line(vector, along, dice));
        }
        // The frame's origin has come that far toward the target, so only the rest of the start is left.
        // The third row holds the layer's places.
        InitKind::Tether => {
            let rest = ONE - (way_along(key, rows[2][0] as u32) << 14) as i32;
            newborn.position = add(newborn.position, scale(vector, rest));
        }
        InitKind::Scatter => newborn.scatter = Some(scale(any_direction(dice), amount)),
        InitKind::Circle => {
            let (first, second) = (xyz(rows[2]), xyz(rows[3]));
            let point = in_circle(numbers, first, second, dice);
            newborn =
                offset(newborn, point, if vector[1] == ONE { point } else { outer(first, second) });
        }
        InitKind::Cone => {
            let point = in_solid_cone(numbers, dice);
            let tipward = [0, if vector[1] < 0 { ONE } else { -ONE }, 0];
            newborn = offset(newborn, point, flatten(tipward, unit(point)));
        }
        InitKind::Torus => {
            let point @ [x, _, z] = in_torus(numbers, dice);
            newborn = offset(newborn, point, subtract(point, toward([x, 0, z], amount)));
        }
        InitKind::Segments => {
            newborn.position = add(newborn.position, on_segments(module, vector, dice))
        }
        // The amount is the size.
        InitKind::Patches => {
            let [point, normal] = on_patches(module, dice).map(|it| scale(it, amount));
            newborn = offset(newborn, point, normal);
        }
        // The amount scales the point, or is the speed.
        InitKind::Points => newborn = outward(newborn, scale(in_turn(module, key), amount)),
        InitKind::Headings => newborn = propel(newborn, in_turn(module, key), amount),
        // The share stands in place of x, and the amount is the limit.
        InitKind::InheritVelocity => newborn.carry = [vector[0], amount],
        // The third row holds the range of half the spread.
        InitKind::Velocity => {
            let [low, high, ..] = rows[2];
            let half_spread = (draw(low, high, hash(key, first + 5)) as u32) << 8;
            newborn = propel(newborn, in_cone(unit(vector), half_spread, dice), amount);
        }
        // The angle stands in place of x.
        InitKind::Velocity2d => newborn = propel(newborn, around((vector[0] as u32) << 8), amount),
        // Likewise, and the elevation in place of y.
        InitKind::Velocity3d => {
            let [level, raised] = [0, 1].map(|i| around((vector[i] as u32) << 8));
            newborn = propel(newborn, add(scale(level, raised[0]), [0, 0, raised[1]]), amount);
        }
        InitKind::RadialVelocity => {
            let is_centred = newborn.position == [0; 3];
            let heading = if is_centred { any_direction(dice) } else { unit(newborn.position) };
            newborn = propel(newborn, heading, amount);
        }
        InitKind::ConstantPosition => newborn.position = vector,
        InitKind::ConstantVelocity => newborn = redirect(newborn, vector),
        InitKind::TransformPosition => {
            newborn.position = transform(newborn.position, rows);
            newborn.normal = subtract(transform(newborn.normal, rows), transform([0; 3], rows));
        }
        InitKind::TransformVelocity => {
            newborn = redirect(newborn, transform(newborn.velocity, rows));
        }
        InitKind::Unknown => {}
    }
    newborn
}

fn offset(newborn: Launch, by: Vector, normal: Vector) -> Launch {
    Launch { position: add(newborn.position, by), normal, ..newborn }
}

fn outward(newborn: Launch, by: Vector) -> Launch {
    offset(newborn, by, by)
}

fn propel(newborn: Launch, heading: Vector, speed: i32) -> Launch {
    let velocity = add(newborn.velocity, scale(heading, speed));
    let heading = if newborn.velocity == [0; 3] { heading } else { unit(velocity) };
    Launch { velocity, heading, ..newborn }
}

fn redirect(newborn: Launch, velocity: Vector) -> Launch {
    Launch { velocity, heading: unit(velocity), ..newborn }
}

fn in_cone(axis: Vector, half_spread: u32, dice: u32) -> Vector {
    // Area grows with the squared sine of half the angle from the axis, and the larger of two
    // uniform draws is distributed as the square root of one.
    let half_sine = mul(sine(half_spread), (hash(dice, 1).max(hash(dice, 2)) >> 2) as i32);
    let square = mul(half_sine, half_sine);
    let radius = mul(half_sine, square_root(ONE - square)).wrapping_mul(2);
    let local = on_ring(ONE - square - square, radius, dice);
    let is_near_x = axis[0].unsigned_abs() > 1 << 29;
    let side = unit(outer(axis, if is_near_x { [0, ONE, 0] } else { [ONE, 0, 0] }));
    let across = add(scale(side, local[0]), scale(outer(axis, side), local[1]));
    polish(add(across, scale(axis, local[2])))
}

/// Three rows of a matrix, each with its translation last. The fourth row holds the power of two
/// that the matrix was divided by to fit.
fn transform(v: Vector, rows: &[Row; 4]) -> Vector {
    let exponent = rows[3][0] as u32;
    [0, 1, 2].map(|axis| {
        let row = rows[axis];
        inner(xyz(row), v).wrapping_shl(exponent).wrapping_add(row[3])
    })
}
