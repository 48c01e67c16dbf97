//! The modules of `init`, other than its shapes.

use sparkcast_protocol::InitKind;

use super::{Context, Draft, Entry, NO_AMOUNT, NO_VECTOR, even, paths, shapes};
use crate::json::{Node, Object, Result};
use crate::numbers::{
    DEGREES, Range, ReadNumbers, SIGNED, UNSIGNED, length, magnitude, plane_across, plus, times,
};
use crate::scales::{Bounds, Scales, angle, factor, rows};

/// An emitter can glide at any speed, and the layer's scales must hold what particles get of it.
const DEFAULT_INHERITED_SPEED: f64 = 2000.0;

pub(super) type Init = Result<Draft<InitKind>>;

pub(crate) const CATALOGUE: &[Entry<InitKind>] = &[
    ("point", (&["position"], shapes::point)),
    ("line", (&["from", "to", "evenly"], shapes::line)),
    ("polyline", (&["points", "closed", "evenly"], paths::polyline)),
    ("circle", (&["radius", "inner_radius", "arc", "axis", "surface", "evenly"], shapes::circle)),
    ("box", (&["size", "surface", "evenly"], shapes::cuboid)),
    ("sphere", (&["radius", "surface", "evenly"], shapes::sphere)),
    ("hemisphere", (&["radius", "surface", "evenly"], shapes::hemisphere)),
    ("cone", (&["radius", "height", "surface", "evenly"], shapes::cone)),
    ("torus", (&["radius", "tube_radius", "surface", "evenly"], shapes::torus)),
    ("image", (&["texture", "width", "evenly"], paths::image)),
    ("velocity", (&["direction", "spread", "speed", "evenly"], velocity)),
    ("velocity_2d", (&["angle", "speed", "evenly"], velocity_2d)),
    ("inherit_velocity", (&["share", "limit"], inherit_velocity)),
    ("radial_velocity", (&["speed"], radial_velocity)),
    ("constant", (&["position", "velocity"], constant)),
    ("transform", (&["of", "matrix"], transform)),
];

fn speed(fields: &Object, layer: &mut Context) -> Result<Range> {
    let speed = fields.required("speed")?.range(SIGNED)?;
    layer.bounds.speed += speed.magnitude();
    Ok(speed)
}

fn velocity(fields: &Object, layer: &mut Context) -> Init {
    let direction = fields.optional("direction", |node| {
        let direction = node.ranges(SIGNED)?;
        match magnitude(direction) {
            ..1e-30 => Err(node.expected("a direction that is not zero")),
            length => Ok(direction.map(|axis| factor(axis.times(1.0 / length)))),
        }
    })?;
    let up = [0.0, 1.0, 0.0].map(Range::exactly).map(factor);
    let spread = fields.optional("spread", |spread| spread.range(0.0..=180.0))?;
    let [narrowest, widest] = angle(spread.unwrap_or_default().times(0.5)).rounded();
    let speed = speed(fields, layer)?;
    if let Some(places) = layer.places(fields)? {
        let axis = direction.unwrap_or(up).map(Range::middle);
        let axis =
            if length(axis) > 0.0 { times(axis, 1.0 / length(axis)) } else { [0.0, 1.0, 0.0] };
        let lowest = libm::cos(spread.unwrap_or_default().middle().to_radians());
        let [first, second] = plane_across(axis);
        return Ok(even::headings(places, speed, |spot| {
            let [x, y, z] = even::in_ball(spot, lowest, true);
            plus(times(axis, y), plus(times(first, x), times(second, z)))
        }));
    }
    Ok(Draft::new(InitKind::Velocity, move |scales| {
        let mut rows = rows(direction.unwrap_or(up), scales.speed(speed));
        rows.push([narrowest, widest, 0, 0]);
        rows
    }))
}

fn velocity_2d(fields: &Object, layer: &mut Context) -> Init {
    let degrees = fields.optional("angle", |angle| angle.range(DEGREES))?;
    let (arc, speed) = (degrees.unwrap_or(Range::between(0.0, 360.0)), speed(fields, layer)?);
    if let Some(places) = layer.places(fields)? {
        let plane = plane_across([0.0, 0.0, 1.0]);
        return Ok(even::headings(places, speed, |spot| even::in_circle(spot, arc, 1.0, plane)));
    }
    let heading = [angle(arc), NO_AMOUNT, NO_AMOUNT];
    Ok(Draft::new(InitKind::Velocity2d, move |scales| rows(heading, scales.speed(speed))))
}

fn radial_velocity(fields: &Object, layer: &mut Context) -> Init {
    let speed = speed(fields, layer)?;
    Ok(Draft::new(InitKind::RadialVelocity, move |scales| rows(NO_VECTOR, scales.speed(speed))))
}

fn inherit_velocity(fields: &Object, layer: &mut Context) -> Init {
    let share =
        fields.optional("share", |share| share.range(-1.0..=1.0))?.unwrap_or(Range::exactly(1.0));
    let limit = fields
        .optional("limit", |limit| limit.number(UNSIGNED))?
        .unwrap_or(DEFAULT_INHERITED_SPEED);
    if !layer.needs_world.is_empty() {
        return Err(fields.node().error("a layer inherits its emitter's velocity once"));
    }
    layer.bounds.carried = limit * share.magnitude();
    layer.bounds.largest_speed = layer.bounds.largest_speed.max(limit);
    layer.needs_world.push(fields.node().pointer().to_owned());
    Ok(Draft::new(InitKind::InheritVelocity, move |scales| {
        rows([factor(share), NO_AMOUNT, NO_AMOUNT], scales.speed(Range::exactly(limit)))
    }))
}

/// The part of a particle that `constant` and `transform` act on.
#[derive(Clone, Copy)]
enum Part {
    Position,
    Velocity,
}

impl Part {
    fn bound(self, bounds: &mut Bounds) -> &mut f64 {
        match self {
            Part::Position => &mut bounds.distance,
            Part::Velocity => &mut bounds.speed,
        }
    }

    fn encode(self, scales: Scales, value: Range) -> Range {
        match self {
            Part::Position => scales.length(value),
            Part::Velocity => scales.speed(value),
        }
    }
}

fn constant(fields: &Object, layer: &mut Context) -> Init {
    let (part, kind, node) = match (fields.get("position")?, fields.get("velocity")?) {
        (Some(node), None) => (Part::Position, InitKind::ConstantPosition, node),
        (None, Some(node)) => (Part::Velocity, InitKind::ConstantVelocity, node),
        _ => return Err(fields.node().error("give either \"position\" or \"velocity\"")),
    };
    let value = node.ranges(SIGNED)?;
    *part.bound(&mut layer.bounds) = magnitude(value);
    Ok(Draft::new(kind, move |scales| rows(value.map(|it| part.encode(scales, it)), NO_AMOUNT)))
}

fn transform(fields: &Object, layer: &mut Context) -> Init {
    const PARTS: [(&str, (Part, InitKind)); 2] = [
        ("position", (Part::Position, InitKind::TransformPosition)),
        ("velocity", (Part::Velocity, InitKind::TransformVelocity)),
    ];
    let (part, kind) = fields.optional("of", |of| of.choice("part", &PARTS))?.unwrap_or(PARTS[0].1);
    let matrix = affine(&fields.required("matrix")?)?;
    let linear = || matrix.iter().flat_map(|row| &row[..3]);
    // The Frobenius norm is at least the most that the matrix stretches any vector.
    let stretch = libm::sqrt(linear().map(|entry| entry * entry).sum());
    let shift = magnitude(matrix.map(|row| Range::exactly(row[3])));
    *part.bound(&mut layer.bounds) = *part.bound(&mut layer.bounds) * stretch + shift;
    let exponent = libm::frexp(linear().fold(0.0, |most, entry| entry.abs().max(most))).1.max(0);
    Ok(Draft::new(kind, move |scales| {
        let entry = |entry| factor(Range::exactly(libm::ldexp(entry, -exponent)));
        let row = |[x, y, z, shift]: [f64; 4]| {
            let shift = part.encode(scales, Range::exactly(shift));
            [entry(x), entry(y), entry(z), shift].map(|number| number.rounded()[0])
        };
        matrix.map(row).into_iter().chain([[exponent, 0, 0, 0]]).collect()
    }))
}

/// Three rows of three numbers, or of four with the translation last. A fourth row may complete
/// a 4×4 matrix.
fn affine(node: &Node) -> Result<[[f64; 4]; 3]> {
    let mut matrix = [[0.0; 4]; 4];
    let rows = node.list(3..=4)?;
    for (numbers, row) in matrix.iter_mut().zip(&rows) {
        let entries = row.list(3..=4)?;
        for (column, entry) in entries.iter().enumerate() {
            numbers[column] = entry.number(if column < 3 { -1e4..=1e4 } else { SIGNED })?;
        }
    }
    match rows.get(3) {
        Some(last) if matrix[3] != [0.0, 0.0, 0.0, 1.0] => Err(last.expected("[0, 0, 0, 1]")),
        _ => Ok([matrix[0], matrix[1], matrix[2]]),
    }
}
