//! Writes the part of a layer that `draw/look.wgsl` reads.

use sparkcast_protocol::{Band, Blend, ColorKey, Facing, Look, RangeKey, Row};

use super::table::Table;

const COVERS_NOTHING: i32 = 1 << 16;
const IS_PREMULTIPLIED: i32 = 1 << 17;

/// Writes a look's curves, and gives a layer's third row and those after it.
pub(super) fn look_rows(table: &mut Table, look: &Look) -> impl Iterator<Item = Row> + use<> {
    let ranges = [&look.size, &look.height, &look.alpha, &look.brightness, &look.turning];
    let [size, height, alpha, brightness, turning] = std::array::from_fn(|index| {
        curve(
            table,
            ranges[index].iter().map(|&RangeKey(at, value)| (at, value)),
            look.summed[index],
        )
    });
    let varies = !look.color_variance.is_empty();
    let other = if varies { &look.color_variance } else { &look.other_color };
    let [color, other_color] = [(&look.color, false), (other, varies)].map(|(keys, mark)| {
        curve(table, keys.iter().map(|&ColorKey(at, value)| (at, value)), mark)
    });
    let palette =
        table.push(look.palette.iter().copied().map(floats)) << 9 | look.palette.len() as i32;

    let texture = look.texture.layer() as i32;
    let flags = match look.blend {
        Blend::Add | Blend::Screen => COVERS_NOTHING,
        Blend::Premultiplied => IS_PREMULTIPLIED,
        Blend::AddColor => COVERS_NOTHING | IS_PREMULTIPLIED,
        Blend::Alpha | Blend::Multiply => 0,
    };
    let flipbook = look.flipbook.map_or([1, 1, 1, 0], |it| {
        let [columns, rows, frames] = [it.columns, it.rows, it.frames].map(|n| i32::from(n.max(1)));
        let flags = i32::from(it.random_start) << 16 | i32::from(it.skip) << 17;
        [columns, rows, frames | flags, bits(it.fps.unwrap_or(-1.0))]
    });
    let facing = match look.facing {
        Facing::Camera | Facing::Ribbon => [0, 0, 0, 0],
        Facing::Velocity => [0, 0, 0, 1],
        Facing::Tumble => [0, 0, 0, 2],
        Facing::Fixed { normal: [x, y, z] } => [bits(x), bits(y), bits(z), 3],
        Facing::Normal | Facing::Contact => [0, 0, 0, 4],
    };
    let [least, most] = look.spin_acceleration.map(bits);
    let usual = [
        [size, color, other_color, palette],
        floats([look.rotation[0], look.rotation[1], look.spin[0], look.spin[1]]),
        [least, most, texture | flags, bits(look.stretch)],
        [height, alpha, brightness, turning],
        flipbook,
        facing,
    ];
    usual
        .into_iter()
        .chain(look.is_extended().then(|| extended_rows(table, look)).into_iter().flatten())
}

fn extended_rows(table: &mut Table, look: &Look) -> [Row; 4] {
    let amount = look.dissolve.as_ref().map_or(&[][..], |it| &it.amount);
    let [depth, dissolve] = [&look.depth[..], amount]
        .map(|keys| curve(table, keys.iter().map(|&RangeKey(at, value)| (at, value)), false));
    let point = |[x, y, z]: [f32; 3], last| [bits(x), bits(y), bits(z), last];
    let [first, second] = match look.band {
        Some(Band::Plane(normal)) => [point(normal, 0); 2],
        Some(Band::Span(ends)) => ends.map(|it| point(it, 0)),
        None => look.tilt.map(floats),
    };
    let flags = i32::from(look.is_lit) | i32::from(look.is_mirrored) << 1;
    [point(look.pivot, flags), [depth, dissolve, bits(look.rim), 0], first, second]
}

fn curve(
    table: &mut Table,
    keys: impl ExactSizeIterator<Item = (f32, [f32; 4])>,
    mark: bool,
) -> i32 {
    let count = keys.len() as i32;
    table.push(keys.flat_map(|(at, value)| [[bits(at), mark.into(), 0, 0], floats(value)])) << 9
        | count
}

fn bits(number: f32) -> i32 {
    number.to_bits() as i32
}

pub(super) fn floats(numbers: [f32; 4]) -> Row {
    numbers.map(bits)
}
