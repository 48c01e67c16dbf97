//! A layer's `look`.

use std::array;
use std::ops::RangeInclusive;

use sparkcast_protocol::{Blend, ColorKey, Facing, Flipbook, Look, RangeKey, Texture};

use crate::curve::Ranges;
use crate::json::{Node, Object, Result};
use crate::numbers::{Range, ReadNumbers, SIGNED, UNSIGNED};
use crate::{Textures, color, curve};

#[rustfmt::skip]
pub(crate) const KEYS: &[&str] = &[
    "size", "height", "color", "palette", "alpha", "brightness", "rotation", "spin",
    "spin_acceleration", "stretch", "facing", "texture", "flipbook", "blend", "sort",
    "color_variance", "color_space",
];
const DEFAULT_SIZE: f32 = 0.1;
/// Confetti that did not spin would only lie askew.
const TUMBLING_SPIN: Range = Range { low: 180.0, high: 540.0 };
const MAX_PALETTE: usize = 64;
const MAX_FRAMES_A_SIDE: u32 = 64;

const BLENDS: &[(&str, Blend)] = &[
    ("alpha", Blend::Alpha),
    ("add", Blend::Add),
    ("add_color", Blend::AddColor),
    ("premultiplied", Blend::Premultiplied),
    ("multiply", Blend::Multiply),
    ("screen", Blend::Screen),
];
const FACINGS: &[(&str, Facing)] = &[
    ("camera", Facing::Camera),
    ("velocity", Facing::Velocity),
    ("tumble", Facing::Tumble),
    ("ribbon", Facing::Ribbon),
];

pub(crate) fn read(node: &Node, textures: &Textures) -> Result<Look> {
    let fields = node.object(KEYS)?;
    let (size, height) = (ranges(&fields, "size", UNSIGNED)?, ranges(&fields, "height", UNSIGNED)?);
    let alpha = ranges(&fields, "alpha", 0.0..=1.0)?;
    let brightness = ranges(&fields, "brightness", 0.0..=1000.0)?;
    let blend =
        fields.optional("blend", |it| it.choice("blend mode", BLENDS))?.unwrap_or(Blend::Alpha);
    let ignores_alpha = matches!(blend, Blend::AddColor | Blend::Premultiplied);
    let (color, other_color) = fields
        .optional("color", |it| color::read(it, ignores_alpha))?
        .unwrap_or_else(|| (vec![ColorKey(0.0, [1.0; 4])], Vec::new()));
    let facing = fields.optional("facing", facing)?.unwrap_or_default();
    let spin = if facing == Facing::Tumble { TUMBLING_SPIN } else { Range::default() };
    let is_turning = fields.get("rotation")?.is_some_and(|it| it.value().is_object());
    let turning =
        if is_turning { ranges(&fields, "rotation", SIGNED)? } else { Default::default() };
    let color_variance =
        fields.optional("color_variance", |variance| match other_color.is_empty() {
            true => color_variance(variance),
            false => Err(variance.error("give either this, or pairs of colours in \"color\"")),
        })?;
    let spaces = [("linear", false), ("srgb", true)];
    let is_srgb =
        fields.optional("color_space", |it| it.choice("colour space", &spaces))?.unwrap_or(false);
    let stretch = fields.optional("stretch", |seconds| match facing {
        Facing::Camera | Facing::Velocity => seconds.number(0.0..=10.0),
        _ => Err(seconds.error("only a particle that faces \"camera\" or \"velocity\" stretches")),
    })?;
    let is_sorted = fields.optional("sort", |order| match facing {
        Facing::Ribbon => Err(order.error("a ribbon is drawn in order of birth")),
        _ if is_srgb => Err(order.error("a layer that blends in sRGB is drawn in order of birth")),
        _ => order.choice("order", &[("birth", false), ("depth", true)]),
    })?;
    Ok(Look {
        summed: [size.1, height.1, alpha.1, brightness.1, turning.1],
        size: if size.0.is_empty() { vec![RangeKey(0.0, [DEFAULT_SIZE; 4])] } else { size.0 },
        height: height.0,
        color,
        other_color,
        color_variance: color_variance.unwrap_or_default(),
        is_srgb,
        palette: fields.each("palette", MAX_PALETTE, Node::color)?,
        alpha: alpha.0,
        brightness: brightness.0,
        rotation: if is_turning {
            [0.0; 2]
        } else {
            angles(&fields, "rotation", Range::default())?
        },
        turning: turning.0,
        spin: angles(&fields, "spin", spin)?,
        spin_acceleration: angles(&fields, "spin_acceleration", Range::default())?,
        stretch: stretch.unwrap_or(0.0) as f32,
        facing,
        texture: fields.optional("texture", |name| textures.named(name))?.unwrap_or(Texture::Dot),
        flipbook: fields.optional("flipbook", flipbook)?,
        blend,
        is_sorted: is_sorted.unwrap_or(false),
        bindings: Default::default(),
    })
}

fn angles(fields: &Object, key: &str, default: Range) -> Result<[f32; 2]> {
    let range = fields.optional(key, |angle| angle.range(SIGNED))?.unwrap_or(default);
    Ok([range.low as f32, range.high as f32])
}

/// A curve's keys, and whether its draws are added.
fn ranges(
    fields: &Object,
    key: &str,
    limits: RangeInclusive<f64>,
) -> Result<(Vec<RangeKey>, bool)> {
    let Ranges { keys, is_summed } =
        fields.optional(key, |it| curve::ranges(it, limits))?.unwrap_or_default();
    Ok((
        keys.into_iter()
            .map(|(at, ends)| RangeKey(at as f32, ends.map(|end| end as f32)))
            .collect(),
        is_summed,
    ))
}

/// At birth and at death, each `[red, green, blue, alpha]`.
fn color_variance(node: &Node) -> Result<Vec<ColorKey>> {
    let fields = node.object(&["from", "to"])?;
    let end = |(at, key)| {
        let channels = fields.optional(key, |it| it.list(4..=4))?.unwrap_or_default();
        let channels =
            channels.iter().map(|it| it.number(0.0..=10.0)).collect::<Result<Vec<_>>>()?;
        Ok(ColorKey(at, array::from_fn(|i| channels.get(i).map_or(0.0, |&it| it as f32))))
    };
    [(0.0, "from"), (1.0, "to")].into_iter().map(end).collect()
}

fn facing(node: &Node) -> Result<Facing> {
    match node.value().is_array() {
        true => Ok(Facing::Fixed { normal: node.axis()?.map(|part| part as f32) }),
        false => node.choice("facing", FACINGS),
    }
}

fn flipbook(node: &Node) -> Result<Flipbook> {
    let fields = node.object(&["columns", "rows", "frames", "fps", "random_start"])?;
    let side = |key| Ok(fields.optional(key, |it| it.whole(1..=MAX_FRAMES_A_SIDE))?.unwrap_or(1));
    let (columns, rows) = (side("columns")?, side("rows")?);
    let frames = fields.optional("frames", |frames| frames.whole(1..=columns * rows))?;
    Ok(Flipbook {
        columns: columns as u16,
        rows: rows as u16,
        frames: frames.unwrap_or(columns * rows) as u16,
        fps: fields.optional("fps", |fps| fps.number(0.0..=240.0))?.map(|fps| fps as f32),
        random_start: fields.flag("random_start")?,
    })
}
