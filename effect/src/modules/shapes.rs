//! The modules of `init` that add a point of a shape to the position.

use sparkcast_protocol::{InitKind, Row};

use super::init::Init;
use super::{Draft, NO_AMOUNT};
use crate::json::{Node, Object, Result};
use crate::numbers::{DEGREES, Range, SIGNED, UNSIGNED, magnitude};
use crate::scales::{Bounds, Scales, angle, factor, rows};

fn is_surface(fields: &Object) -> Result<bool> {
    Ok(fields.optional("surface", Node::flag)?.unwrap_or(false))
}

/// A share from 0 to 1 that every particle has alike.
fn share(share: impl Into<f64>) -> Range {
    factor(Range::exactly(share.into()))
}

fn shares([x, y, z]: [f64; 3]) -> Row {
    [x, y, z, 0.0].map(|it| share(it).rounded()[0])
}

/// A length up to `radius`, as a share of it. Where the radius is a range, it grows with it.
fn part_of(node: &Node, radius: Range) -> Result<f64> {
    Ok(node.number(0.0..=radius.high)? / radius.high.max(1e-30))
}

pub(super) fn point(fields: &Object, bounds: &mut Bounds) -> Init {
    let place = fields.required("position")?.ranges(SIGNED)?;
    bounds.distance += magnitude(place);
    Ok(Draft::new(InitKind::Line, move |scales| rows(place.map(|it| scales.length(it)), NO_AMOUNT)))
}

pub(super) fn line(fields: &Object, bounds: &mut Bounds) -> Init {
    let (from, to) =
        (fields.required("from")?.ranges(SIGNED)?, fields.required("to")?.ranges(SIGNED)?);
    let along = [0, 1, 2]
        .map(|axis| Range::between(to[axis].low - from[axis].high, to[axis].high - from[axis].low));
    bounds.distance += magnitude(from) + magnitude(along);
    Ok(Draft::new(InitKind::Line, move |scales| {
        [from, along]
            .iter()
            .flat_map(|vector| rows(vector.map(|it| scales.length(it)), NO_AMOUNT))
            .collect()
    }))
}

pub(super) fn circle(fields: &Object, bounds: &mut Bounds) -> Init {
    let radius = fields.required("radius")?.range(UNSIGNED)?;
    let inner = fields.optional("inner_radius", |inner| part_of(inner, radius))?.unwrap_or(0.0);
    let hole = if is_surface(fields)? { 1.0 } else { inner * inner };
    let arc =
        fields.optional("arc", |arc| arc.range(DEGREES))?.unwrap_or(Range::between(0.0, 360.0));
    let [x, y, z] = fields.optional("axis", Node::axis)?.unwrap_or([0.0, 0.0, 1.0]);
    // Angle 0 is as near to +x as the plane allows.
    let across = libm::hypot(y, z);
    let first =
        if across > 1e-9 { [across, -x * y / across, -x * z / across] } else { [0.0, 0.0, -x] };
    let second =
        [y * first[2] - z * first[1], z * first[0] - x * first[2], x * first[1] - y * first[0]];
    bounds.distance += radius.high;
    Ok(Draft::new(InitKind::Circle, move |scales| {
        let mut rows = rows([angle(arc), share(hole), NO_AMOUNT], scales.length(radius));
        rows.extend([shares(first), shares(second)]);
        rows
    }))
}

pub(super) fn cuboid(fields: &Object, bounds: &mut Bounds) -> Init {
    let half = fields.required("size")?.ranges(UNSIGNED)?.map(|size| size.times(0.5));
    bounds.distance += magnitude(half);
    let numbers = move |scales: Scales| rows(half.map(|it| scales.length(it)), NO_AMOUNT);
    if !is_surface(fields)? {
        return Ok(Draft::new(InitKind::Box, numbers));
    }
    let [x, y, z] = half.map(|size| size.low.midpoint(size.high));
    // A flat box is a rectangle, whose surface is its outline.
    let areas = if z == 0.0 { [y, x, 0.0] } else { [y * z, z * x, x * y] };
    let total = areas.iter().sum::<f64>().max(1e-300);
    let faces = shares([areas[0] / total, (areas[0] + areas[1]) / total, 0.0]);
    Ok(Draft::new(InitKind::BoxSurface, move |scales| [numbers(scales), vec![faces]].concat()))
}

pub(super) fn sphere(fields: &Object, bounds: &mut Bounds) -> Init {
    ball(fields, bounds, false)
}

pub(super) fn hemisphere(fields: &Object, bounds: &mut Bounds) -> Init {
    ball(fields, bounds, true)
}

fn ball(fields: &Object, bounds: &mut Bounds, is_half: bool) -> Init {
    let radius = fields.required("radius")?.range(UNSIGNED)?;
    let flags = [share(is_surface(fields)?), share(is_half), NO_AMOUNT];
    bounds.distance += radius.high;
    Ok(Draft::new(InitKind::Sphere, move |scales| rows(flags, scales.length(radius))))
}

pub(super) fn cone(fields: &Object, bounds: &mut Bounds) -> Init {
    let (radius, height) =
        (fields.required("radius")?.range(UNSIGNED)?, fields.required("height")?.range(SIGNED)?);
    let surface = share(is_surface(fields)?);
    bounds.distance += magnitude([radius, height, NO_AMOUNT]);
    Ok(Draft::new(InitKind::Cone, move |scales| {
        rows([surface, scales.length(height), NO_AMOUNT], scales.length(radius))
    }))
}

pub(super) fn torus(fields: &Object, bounds: &mut Bounds) -> Init {
    let radius = fields.required("radius")?.range(UNSIGNED)?;
    let tube = part_of(&fields.required("tube_radius")?, radius)?;
    let shape = [share(is_surface(fields)?), share(tube), NO_AMOUNT];
    bounds.distance += radius.high * (1.0 + tube);
    Ok(Draft::new(InitKind::Torus, move |scales| rows(shape, scales.length(radius))))
}
