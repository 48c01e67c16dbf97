//! `collide` and `kill`: planes, spheres and boxes that particles meet.

use sparkcast_protocol::{Position, UpdateKind, solid};

use super::update::Update;
use super::{Context, Draft, Fields, NO_AMOUNT, level};
use crate::json::Result;
use crate::numbers::{Point, Range, length};
use crate::scales::{Scales, factor, rows};

/// Each shape's kind, and the key that only it takes.
const SHAPES: [(&str, (UpdateKind, &str)); 3] = [
    ("plane", (UpdateKind::Plane, "normal")),
    ("sphere", (UpdateKind::Ball, "radius")),
    ("box", (UpdateKind::Block, "size")),
];

pub(super) fn collide(fields: &Fields, layer: &mut Context) -> Update {
    let response =
        [fields.range("bounce")?, fields.range("friction")?, fields.range("particle_radius")?];
    let kills = if fields.flag("kill")? { solid::KILLS } else { 0 };
    layer.collides = true;
    read(fields, layer, solid::COLLIDES | kills, response)
}

pub(super) fn kill(fields: &Fields, layer: &mut Context) -> Update {
    read(fields, layer, solid::KILLS, [NO_AMOUNT; 3])
}

/// A plane's normal, a ball's radius on x, or half of a box's size.
fn extent(fields: &Fields, kind: UpdateKind) -> Result<Point> {
    Ok(match kind {
        UpdateKind::Plane => fields.axis("normal")?,
        UpdateKind::Ball => [fields.number("radius")?, 0.0, 0.0],
        _ => fields.vector("size")?.map(|side| side / 2.0),
    })
}

fn read(
    fields: &Fields,
    layer: &mut Context,
    flags: i32,
    [bounce, friction, radius]: [Range; 3],
) -> Update {
    if fields.given.get("with")?.is_some() {
        return level::solids(fields, layer, flags, [bounce, friction, radius]);
    }
    for key in ["group", "max_speed"] {
        if let Some(stray) = fields.given.get(key)? {
            return Err(stray.error(format!("{key:?} needs \"with\": \"scene\" beside it")));
        }
    }
    let (_, (kind, own_key)) = fields.choice("shape", &SHAPES)?;
    for (name, (_, key)) in SHAPES {
        if let Some(stray) = fields.given.get(key)?.filter(|_| key != own_key) {
            return Err(stray.error(format!("{key:?} needs \"shape\": {name:?} beside it")));
        }
    }
    let flags = flags | if fields.flag("inverted")? { solid::HOLLOW } else { 0 };
    let extent = extent(fields, kind)?;
    let (center, is_fixed) =
        (fields.vector("position")?, fields.choice("relative_to", &[false, true])?);
    if is_fixed {
        layer.needs_world.push(fields.given.required("relative_to")?.pointer().to_owned());
    }

    let size = if kind == UpdateKind::Plane { 0.0 } else { length(extent) };
    // A box grows by the particle's radius along each axis.
    let size = size + length([radius.high; 3]);
    let offset = if is_fixed { 0.0 } else { length(center) };
    layer.bounds.hold(offset + size);
    if flags & solid::COLLIDES != 0 {
        layer.bounds.bounces = true;
        // One that is born inside is put out.
        layer.bounds.pushed = layer.bounds.pushed.max(offset + size);
    }
    let shape = move |scales: Scales| match (kind, scales.point(extent, flags)) {
        (UpdateKind::Plane, _) => {
            let [x, y, z] = extent.map(|part| factor(Range::exactly(part)).rounded()[0]);
            [x, y, z, flags]
        }
        // A flat box is a rectangle that goes on for ever along z.
        (UpdateKind::Block, [x, y, ..]) if extent[2] == 0.0 => [x, y, i32::MAX, flags],
        (_, row) => row,
    };
    let draft = Draft::new(kind, move |scales| {
        let center = if is_fixed { [0; 4] } else { scales.point(center, 0) };
        [
            rows([factor(bounce), factor(friction), scales.length(radius)], NO_AMOUNT),
            vec![shape(scales), center],
        ]
        .concat()
    });
    Ok(draft.with_table(move |_| {
        if is_fixed { Position::from_units(center).rows().into() } else { Vec::new() }
    }))
}
