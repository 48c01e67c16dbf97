//! The modules of `init`, other than its shapes.

use sparkcast_protocol::InitKind;

use super::description::{Description, Form, Key, flag, key};
use super::{Context, Draft, Fields, NO_AMOUNT, NO_VECTOR, even, paths, shapes};
use crate::json::{Node, Result};
use crate::numbers::{
    DEGREES, Range, ReadNumbers, SIGNED, UNSIGNED, length, magnitude, plane_across, plus, times,
};
use crate::scales::{Bounds, Scales, angle, factor, rows};

pub(super) type Init = Result<Draft<InitKind>>;

const EVENLY: Key = key("evenly", Form::Other("places"), "Uses this many evenly spaced places in turn, instead of random ones. true uses the layer's largest burst, population or parent's count.").or("false");
const RADIUS: Key = key("radius", Form::Range(UNSIGNED), "The radius, in units.");
const SURFACE: Key = flag("surface", "Uses only the surface.");
const OPEN_SURFACE: Key = flag("surface", "Uses only the surface, without the base.");
const SPEED: Key = key("speed", Form::Range(SIGNED), "Units a second.");

#[rustfmt::skip]
pub(crate) const CATALOGUE: &[Description<InitKind>] = &[
    Description("point", shapes::point, "Offsets the position by a point.", &[
        key("position", Form::Other("line_end"), "The point, in units, or \"target\" for the emitter's target."),
    ]),
    Description("line", shapes::line, "Offsets the position by a random point of a line.", &[
        key("from", Form::Ranges(SIGNED), "One end, in units."),
        key("to", Form::Other("line_end"), "The other end, in units, or \"target\" for the emitter's target."),
        EVENLY,
    ]),
    Description("polyline", paths::polyline, "Offsets the position by a random point of a chain of lines.", &[
        key("points", Form::Other("corners"), "The corners in order, in units."),
        flag("closed", "Joins the last point to the first."),
        EVENLY,
    ]),
    Description("points", paths::points, "Offsets the position by each of a list of points in turn.", &[
        key("points", Form::Other("corners"), "The points, in units."),
    ]),
    Description("circle", shapes::circle, "Offsets the position by a random point of a disc, a ring or an arc.", &[
        key("radius", Form::Range(UNSIGNED), "The outer radius, in units."),
        key("inner_radius", Form::Number(UNSIGNED), "The radius of the hole, in units. At most radius.").or("0"),
        key("arc", Form::Range(DEGREES), "Degrees anticlockwise about the axis, from +x.").or("[0, 360]"),
        key("axis", Form::Vector(SIGNED), "The circle's normal. Not zero.").or("[0, 0, 1]"),
        flag("surface", "Uses only the outline."),
        EVENLY,
    ]),
    Description("box", shapes::cuboid, "Offsets the position by a random point of a box.", &[
        key("size", Form::Ranges(UNSIGNED), "The full size along each axis, in units."),
        flag("surface", "Uses only the faces, or the outline of a flat box."),
        EVENLY,
    ]),
    Description("sphere", shapes::sphere, "Offsets the position by a random point of a sphere.", &[RADIUS, SURFACE, EVENLY]),
    Description("hemisphere", shapes::hemisphere, "Offsets the position by a random point of the upper half of a sphere.", &[RADIUS, OPEN_SURFACE, EVENLY]),
    Description("cone", shapes::cone, "Offsets the position by a random point of a cone, which opens from its tip along y.", &[
        key("radius", Form::Range(UNSIGNED), "The radius of the base, in units."),
        key("height", Form::Range(SIGNED), "Units along y from the tip to the base."),
        OPEN_SURFACE, EVENLY,
    ]),
    Description("torus", shapes::torus, "Offsets the position by a random point of a torus around y.", &[
        key("radius", Form::Range(UNSIGNED), "Units from the centre to the middle of the tube."),
        key("tube_radius", Form::Number(UNSIGNED), "The radius of the tube, in units. At most radius."),
        SURFACE, EVENLY,
    ]),
    Description("image", paths::image, "Offsets the position by a random point where a picture is at least half opaque.", &[
        key("texture", Form::Other("text"), "The name of a PNG, JPEG or WebP picture, which is centred in the xy plane. Not a built-in texture."),
        key("width", Form::Number(UNSIGNED), "The full width of the picture, in units."),
        EVENLY,
    ]),
    Description("text", paths::text, "Offsets the position by a random point of some writing, which is centred in the xy plane.", &[
        key("text", Form::Other("wording"), "Up to 128 characters, or a number. Each of its lines is centred."),
        key("height", Form::Number(UNSIGNED), "The size of the font, in units. Capitals are about 0.7 of that.").or("1"),
        key("max_width", Form::Number(UNSIGNED), "A text that would be wider is scaled down to this, in units.").optional(),
        key("font", Form::Other("text"), "The name of a TrueType or OpenType font, which is tried before the default ones.").optional(),
        EVENLY,
    ]),
    Description("mesh", shapes::mesh, "Offsets the position by a random point of a mesh's surface.", &[
        key("mesh", Form::Other("text"), "The name of a built-in mesh, or of a glTF or OBJ file."),
        key("size", Form::Range(UNSIGNED), "Its largest extent, in units.").or("1"),
    ]),
    Description("velocity", velocity, "Adds a velocity within a cone.", &[
        key("direction", Form::Ranges(SIGNED), "The axis of the cone. Not zero.").or("[0, 1, 0]"),
        key("spread", Form::Range(0.0..=180.0), "The half-angle of the cone, in degrees. 180 is every direction.").or("0"),
        SPEED, EVENLY,
    ]),
    Description("velocity_2d", velocity_2d, "Adds a velocity in the xy plane.", &[
        key("angle", Form::Range(DEGREES), "Degrees anticlockwise from +x.").or("[0, 360]"),
        SPEED, EVENLY,
    ]),
    Description("velocity_3d", velocity_3d, "Adds a velocity from two angles, which are drawn independently.", &[
        key("angle", Form::Range(DEGREES), "Degrees anticlockwise from +x.").or("[0, 360]"),
        key("elevation", Form::Range(DEGREES), "Degrees out of the xy plane, toward +z.").or("0"),
        SPEED,
    ]),
    Description("directions", paths::directions, "Adds a velocity in each of a list of directions in turn.", &[
        key("directions", Form::Other("corners"), "The directions. Their lengths are ignored. With a list of points, give one for each point."),
        SPEED,
    ]),
    Description("inherit_velocity", inherit_velocity, "Adds a share of the emitter's velocity, after the other modules. World space only.", &[
        key("share", Form::Range(-1.0..=1.0), "The share, from -1 to 1.").or("1"),
        key("limit", Form::Number(UNSIGNED), "A cap on the emitter's speed that is inherited, in units a second.").or("2000"),
    ]),
    Description("radial_velocity", radial_velocity, "Adds a velocity outward, through the point that the shapes before it have picked.", &[SPEED]),
    Description("constant", constant, "Sets either the position or the velocity.", &[
        key("position", Form::Ranges(SIGNED), "The new position, in units.").optional(),
        key("velocity", Form::Ranges(SIGNED), "The new velocity, in units a second.").optional(),
    ]),
    Description("transform", transform, "Multiplies the position or the velocity by a matrix.", &[
        key("of", Form::Choice("part", &["position", "velocity"]), "What is multiplied.").or(r#""position""#),
        key("matrix", Form::Other("matrix"), "Rows: 3×3, or 3×4 or 4×4 with the translation in the last column."),
    ]),
];

pub(super) fn speed(fields: &Fields, layer: &mut Context) -> Result<Range> {
    let speed = fields.range("speed")?;
    layer.bounds.speed += speed.magnitude();
    Ok(speed)
}

fn velocity(fields: &Fields, layer: &mut Context) -> Init {
    let direction = fields.read("direction", |node| {
        let direction = node.ranges(SIGNED)?;
        match magnitude(direction) {
            ..1e-30 => Err(node.expected("a direction that is not zero")),
            length => Ok(direction.map(|axis| factor(axis.times(1.0 / length)))),
        }
    })?;
    let spread = fields.range("spread")?;
    let [narrowest, widest] = angle(spread.times(0.5)).rounded();
    let speed = speed(fields, layer)?;
    if let Some(places) = layer.places(fields)? {
        let axis = direction.map(Range::middle);
        let axis =
            if length(axis) > 0.0 { times(axis, 1.0 / length(axis)) } else { [0.0, 1.0, 0.0] };
        let lowest = libm::cos(spread.middle().to_radians());
        let [first, second] = plane_across(axis);
        return Ok(even::headings(places, speed, |spot| {
            let [x, y, z] = even::in_ball(spot, lowest, true);
            plus(times(axis, y), plus(times(first, x), times(second, z)))
        }));
    }
    Ok(Draft::new(InitKind::Velocity, move |scales| {
        let mut rows = rows(direction, scales.speed(speed));
        rows.push([narrowest, widest, 0, 0]);
        rows
    }))
}

fn velocity_2d(fields: &Fields, layer: &mut Context) -> Init {
    let (arc, speed) = (fields.range("angle")?, speed(fields, layer)?);
    if let Some(places) = layer.places(fields)? {
        let plane = plane_across([0.0, 0.0, 1.0]);
        return Ok(even::headings(places, speed, |spot| even::in_circle(spot, arc, 1.0, plane)));
    }
    let heading = [angle(arc), NO_AMOUNT, NO_AMOUNT];
    Ok(Draft::new(InitKind::Velocity2d, move |scales| rows(heading, scales.speed(speed))))
}

fn velocity_3d(fields: &Fields, layer: &mut Context) -> Init {
    let heading = [angle(fields.range("angle")?), angle(fields.range("elevation")?), NO_AMOUNT];
    let speed = speed(fields, layer)?;
    Ok(Draft::new(InitKind::Velocity3d, move |scales| rows(heading, scales.speed(speed))))
}

fn radial_velocity(fields: &Fields, layer: &mut Context) -> Init {
    let speed = speed(fields, layer)?;
    Ok(Draft::new(InitKind::RadialVelocity, move |scales| rows(NO_VECTOR, scales.speed(speed))))
}

fn inherit_velocity(fields: &Fields, layer: &mut Context) -> Init {
    // An emitter can glide at any speed, and the layer's scales must hold what particles get of it.
    let (share, limit) = (fields.range("share")?, fields.number("limit")?);
    if !layer.needs_world.is_empty() {
        return Err(fields.given.node().error("a layer inherits its emitter's velocity once"));
    }
    layer.bounds.carried = limit * share.magnitude();
    layer.bounds.largest_speed = layer.bounds.largest_speed.max(limit);
    layer.needs_world.push(fields.given.node().pointer().to_owned());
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

fn constant(fields: &Fields, layer: &mut Context) -> Init {
    let (part, kind, node) = match (fields.given.get("position")?, fields.given.get("velocity")?) {
        (Some(node), None) => (Part::Position, InitKind::ConstantPosition, node),
        (None, Some(node)) => (Part::Velocity, InitKind::ConstantVelocity, node),
        _ => return Err(fields.given.node().error("give either \"position\" or \"velocity\"")),
    };
    let value = node.ranges(SIGNED)?;
    *part.bound(&mut layer.bounds) = magnitude(value);
    Ok(Draft::new(kind, move |scales| rows(value.map(|it| part.encode(scales, it)), NO_AMOUNT)))
}

fn transform(fields: &Fields, layer: &mut Context) -> Init {
    let parts = [
        (Part::Position, InitKind::TransformPosition),
        (Part::Velocity, InitKind::TransformVelocity),
    ];
    let ((part, kind), matrix) = (fields.choice("of", &parts)?, fields.read("matrix", affine)?);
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
