//! The modules of `init` that add a point of a shape to the position.

use sparkcast_protocol::{InitKind, Row};

use super::init::Init;
use super::{Context, Draft, Fields, NO_AMOUNT, NO_VECTOR, even, paths};
use crate::json::{Node, Result};
use crate::mesh::Patch;
use crate::numbers::{Range, ReadNumbers, SIGNED, magnitude, plane_across};
use crate::scales::{Scales, angle, factor, rows};

/// A share from 0 to 1 that every particle has alike.
fn share(share: impl Into<f64>) -> Range {
    factor(Range::exactly(share.into()))
}

fn shares([x, y, z]: [f64; 3]) -> Row {
    [x, y, z, 0.0].map(|it| share(it).rounded()[0])
}

/// A length up to `radius`, as a share of it. Where the radius is a range, it grows with it.
fn part_of(fields: &Fields, key: &str, radius: Range) -> Result<f64> {
    Ok(fields.read(key, |node| node.number(0.0..=radius.high))? / radius.high.max(1e-30))
}

pub(super) fn point(fields: &Fields, layer: &mut Context) -> Init {
    if let Some(name) = fields.given.get("position")?.filter(|it| it.value().is_string()) {
        layer.places_of(&Node::at(&1.into(), name.pointer()))?;
        return tether(fields, layer, NO_VECTOR, &name);
    }
    let place = fields.read("position", |it| it.ranges(SIGNED))?;
    layer.bounds.distance += magnitude(place);
    Ok(Draft::new(InitKind::Line, move |scales| rows(place.map(|it| scales.length(it)), NO_AMOUNT)))
}

pub(super) fn line(fields: &Fields, layer: &mut Context) -> Init {
    let (from, to) = (fields.ranges("from")?, fields.given.required("to")?);
    if to.value().is_string() {
        return tether(fields, layer, from, &to);
    }
    let to = to.ranges(SIGNED)?;
    let along = [0, 1, 2]
        .map(|axis| Range::between(to[axis].low - from[axis].high, to[axis].high - from[axis].low));
    layer.bounds.distance += magnitude(from) + magnitude(along);
    if let Some(places) = layer.places(fields)? {
        let segment = paths::between(from.map(Range::middle), to.map(Range::middle));
        return Ok(paths::spaced_along(&[segment], places, false));
    }
    Ok(Draft::new(InitKind::Line, move |scales| {
        [from, along]
            .iter()
            .flat_map(|vector| rows(vector.map(|it| scales.length(it)), NO_AMOUNT))
            .collect()
    }))
}

/// A line to the target.
fn tether(fields: &Fields, layer: &mut Context, from: [Range; 3], to: &Node) -> Init {
    to.choice("place", &[("target", ())])?;
    let node = fields.given.node();
    if layer.tether.replace((node.pointer().to_owned(), from.map(Range::middle))).is_some() {
        return Err(node.error("a layer has one line to its target at most"));
    }
    layer.bounds.distance += magnitude(from);
    // A beam runs through its particles from one end to the other.
    if layer.places(fields)?.is_none() && layer.is_ribbon {
        layer.places_of(&Node::at(&true.into(), &format!("{}/evenly", node.pointer())))?;
    }
    Ok(Draft::new(InitKind::Tether, move |scales| {
        rows(from.map(|it| scales.length(it)), NO_AMOUNT)
    }))
}

pub(super) fn circle(fields: &Fields, layer: &mut Context) -> Init {
    let radius = fields.range("radius")?;
    let inner = part_of(fields, "inner_radius", radius)?;
    let hole = if fields.flag("surface")? { 1.0 } else { inner * inner };
    let (arc, plane @ [first, second]) = (fields.range("arc")?, plane_across(fields.axis("axis")?));
    layer.bounds.distance += radius.high;
    if let Some(places) = layer.places(fields)? {
        return Ok(even::points(places, radius, |spot| even::in_circle(spot, arc, hole, plane)));
    }
    Ok(Draft::new(InitKind::Circle, move |scales| {
        let mut rows = rows([angle(arc), share(hole), NO_AMOUNT], scales.length(radius));
        rows.extend([shares(first), shares(second)]);
        rows
    }))
}

pub(super) fn cuboid(fields: &Fields, layer: &mut Context) -> Init {
    let half = fields.ranges("size")?.map(|size| size.times(0.5));
    layer.bounds.distance += magnitude(half);
    let (middle @ [x, y, z], is_surface) = (half.map(Range::middle), fields.flag("surface")?);
    match layer.places(fields)? {
        Some(places) if is_surface && z == 0.0 => {
            let corners = [[-x, -y, z], [x, -y, z], [x, y, z], [-x, y, z]];
            let sides =
                [0, 1, 2, 3].map(|side| paths::between(corners[side], corners[(side + 1) % 4]));
            return Ok(paths::spaced_along(&sides, places, true));
        }
        Some(places) => {
            let place = if is_surface { even::on_box } else { even::in_box };
            return Ok(even::points(places, Range::exactly(1.0), |spot| place(spot, middle)));
        }
        None => {}
    }
    let numbers = move |scales: Scales| rows(half.map(|it| scales.length(it)), NO_AMOUNT);
    if !is_surface {
        return Ok(Draft::new(InitKind::Box, numbers));
    }

    // A flat box is a rectangle, whose surface is its outline.
    let areas = if z == 0.0 { [y, x, 0.0] } else { [y * z, z * x, x * y] };
    let total = areas.iter().sum::<f64>().max(1e-300);
    let faces = shares([areas[0] / total, (areas[0] + areas[1]) / total, 0.0]);
    Ok(Draft::new(InitKind::BoxSurface, move |scales| [numbers(scales), vec![faces]].concat()))
}

pub(super) fn sphere(fields: &Fields, layer: &mut Context) -> Init {
    ball(fields, layer, false)
}

pub(super) fn hemisphere(fields: &Fields, layer: &mut Context) -> Init {
    ball(fields, layer, true)
}

fn ball(fields: &Fields, layer: &mut Context, is_half: bool) -> Init {
    let radius = fields.range("radius")?;
    let is_surface = fields.flag("surface")?;
    layer.bounds.distance += radius.high;
    if let Some(places) = layer.places(fields)? {
        let lowest = if is_half { 0.0 } else { -1.0 };
        return Ok(even::points(places, radius, |spot| even::in_ball(spot, lowest, is_surface)));
    }
    let flags = [share(is_surface), share(is_half), NO_AMOUNT];
    Ok(Draft::new(InitKind::Sphere, move |scales| rows(flags, scales.length(radius))))
}

pub(super) fn cone(fields: &Fields, layer: &mut Context) -> Init {
    let (radius, height) = (fields.range("radius")?, fields.range("height")?);
    let is_surface = fields.flag("surface")?;
    layer.bounds.distance += magnitude([radius, height, NO_AMOUNT]);
    if let Some(places) = layer.places(fields)? {
        let place = |spot| even::in_cone(spot, radius.middle(), height.middle(), is_surface);
        return Ok(even::points(places, Range::exactly(1.0), place));
    }
    Ok(Draft::new(InitKind::Cone, move |scales| {
        rows([share(is_surface), scales.length(height), NO_AMOUNT], scales.length(radius))
    }))
}

pub(super) fn torus(fields: &Fields, layer: &mut Context) -> Init {
    let radius = fields.range("radius")?;
    let tube = part_of(fields, "tube_radius", radius)?;
    let is_surface = fields.flag("surface")?;
    layer.bounds.distance += radius.high * (1.0 + tube);
    if let Some(places) = layer.places(fields)? {
        return Ok(even::points(places, radius, |spot| even::in_torus(spot, tube, is_surface)));
    }
    let shape = [share(is_surface), share(tube), NO_AMOUNT];
    Ok(Draft::new(InitKind::Torus, move |scales| rows(shape, scales.length(radius))))
}

pub(super) fn mesh(fields: &Fields, layer: &mut Context) -> Init {
    let (patches, size) =
        (layer.assets.patches(&fields.given.required("mesh")?)?, fields.range("size")?);
    layer.bounds.distance += size.high * patches.iter().map(Patch::reach).fold(0.0, f64::max);
    layer.bounds.hold(size.high);
    let (total, mut before) = (patches.iter().map(|it| f64::from(it.share())).sum::<f64>(), 0.0);
    let three_rows = |patch: &Patch| {
        let start = share(before / total).rounded()[0];
        before += f64::from(patch.share());
        patch.rows(start)
    };
    let table = Vec::from_iter(patches.iter().flat_map(three_rows));
    let draft = Draft::new(InitKind::Patches, move |scales| rows(NO_VECTOR, scales.length(size)));
    Ok(draft.with_table(move |_| table.clone()))
}
