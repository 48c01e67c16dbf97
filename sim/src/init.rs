//! The modules that run once, at birth.
//!
//! Unless said otherwise a module's numbers are `[x, y, z, amount]`, drawn between its first two
//! rows. Angles have 24 bits to a turn.

use sparkcast_protocol::{InitKind, Layer, Module};

use crate::fixed::{
    ONE, Vector, add, around, inner, mul, outer, polish, scale, sine, square_root, unit, xyz,
};
use crate::random::{draw, draw_row, draw_signed, hash, stream};

/// A newborn, relative to its place of birth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Launch {
    pub position: Vector,
    pub velocity: Vector,
    /// The velocity's direction, which a speed of zero does not lose.
    pub heading: Vector,
}

/// Runs a layer's `init` list.
pub(crate) fn launch(layer: &Layer, key: u32) -> Launch {
    let streams = (stream::INIT..).step_by(stream::PER_MODULE as usize);
    let apply = |newborn, (module, first)| initialize(newborn, module, key, first);
    layer.init.iter().zip(streams).fold(Launch::default(), apply)
}

fn initialize(mut newborn: Launch, module: &Module<InitKind>, key: u32, first: u32) -> Launch {
    let numbers = draw_row(module.row(0), module.row(1), key, first);
    let (vector, amount) = (xyz(numbers), numbers[3]);
    let dice = hash(key, first + 4);
    match module.kind {
        InitKind::Sphere => newborn.position = add(newborn.position, in_sphere(amount, dice)),
        // The vector is half of the size.
        InitKind::Box => newborn.position = add(newborn.position, in_box(vector, dice)),
        // The third row holds the range of half the spread.
        InitKind::Velocity => {
            let [low, high, ..] = module.row(2);
            let half_spread = (draw(low, high, hash(key, first + 5)) as u32) << 8;
            newborn = propel(newborn, in_cone(unit(vector), half_spread, dice), amount);
        }
        // The angle stands in place of x.
        InitKind::Velocity2d => newborn = propel(newborn, around((vector[0] as u32) << 8), amount),
        InitKind::RadialVelocity => {
            let is_centred = newborn.position == [0; 3];
            let heading = if is_centred { any_direction(dice) } else { unit(newborn.position) };
            newborn = propel(newborn, heading, amount);
        }
        InitKind::ConstantPosition => newborn.position = vector,
        InitKind::ConstantVelocity => newborn = redirect(newborn, vector),
        InitKind::TransformPosition => newborn.position = transform(newborn.position, module),
        InitKind::TransformVelocity => {
            newborn = redirect(newborn, transform(newborn.velocity, module));
        }
        InitKind::Unknown => {}
    }
    newborn
}

fn propel(newborn: Launch, heading: Vector, speed: i32) -> Launch {
    let velocity = add(newborn.velocity, scale(heading, speed));
    let heading = if newborn.velocity == [0; 3] { heading } else { unit(velocity) };
    Launch { velocity, heading, ..newborn }
}

fn redirect(newborn: Launch, velocity: Vector) -> Launch {
    Launch { velocity, heading: unit(velocity), ..newborn }
}

/// The direction with this z and this distance from the z axis, at a random angle about it.
fn on_ring(z: i32, radius: i32, dice: u32) -> Vector {
    let [x, y, _] = scale(around(hash(dice, 0)), radius);
    polish([x, y, z])
}

fn any_direction(dice: u32) -> Vector {
    let z = draw_signed(hash(dice, 1));
    on_ring(z, square_root(ONE - mul(z, z)), dice)
}

fn in_sphere(radius: i32, dice: u32) -> Vector {
    // The largest of three uniform draws is distributed as the cube root of one.
    let depth = hash(dice, 2).max(hash(dice, 3)).max(hash(dice, 4));
    scale(any_direction(dice), mul(radius, (depth >> 2) as i32))
}

fn in_box(half_size: Vector, dice: u32) -> Vector {
    [0, 1, 2].map(|axis| mul(half_size[axis], draw_signed(hash(dice, axis as u32))))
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
fn transform(v: Vector, module: &Module<InitKind>) -> Vector {
    let exponent = module.row(3)[0] as u32;
    [0, 1, 2].map(|axis| {
        let row = module.row(axis);
        inner(xyz(row), v).wrapping_shl(exponent).wrapping_add(row[3])
    })
}
