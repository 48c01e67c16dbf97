//! A layer's `look`.

use std::array;
use std::ops::RangeInclusive;

use sparkcast_protocol::{Band, Blend, ColorKey, Facing, Flipbook, Look, RangeKey, Texture};

use crate::curve::Ranges;
use crate::json::{Node, Object, Result};
use crate::numbers::{Range, ReadNumbers, SIGNED, UNSIGNED};
use crate::{Assets, color, curve, surface};

#[rustfmt::skip]
pub(crate) const KEYS: &[&str] = &[
    "size", "height", "color", "palette", "alpha", "brightness", "rotation", "spin",
    "spin_acceleration", "stretch", "facing", "texture", "flipbook", "blend", "sort",
    "color_variance", "color_space", "mesh", "lit", "rim", "soft", "pivot", "mirror", "plane", "span",
    "tiling", "scroll", "mask", "dissolve", "ramp",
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
    ("normal", Facing::Normal),
    ("ribbon", Facing::Ribbon),
];

pub(crate) fn read(node: &Node, assets: &Assets) -> Result<Look> {
    let fields = node.object(KEYS)?;
    let (mesh, triangles) = fields.optional("mesh", |name| assets.mesh(name))?.unzip();
    let upright = mesh.as_ref().map(|_| Facing::Fixed { normal: [0.0, 0.0, 1.0] });
    let facing = fields.optional("facing", facing)?.or(upright).unwrap_or_default();
    let bare = if mesh.is_some() { Texture::Square } else { Texture::Dot };
    let texture = fields.optional("texture", |name| assets.texture(name))?.unwrap_or(bare);
    let own_frames = assets.picture(&texture).and_then(|it| it.flipbook);
    check_keys(&fields, mesh.is_some(), facing, own_frames.is_some())?;
    let (flipbook, band) = (own_frames.or(fields.optional("flipbook", flipbook)?), band(&fields)?);
    let [size, height, depth] = sizes(&fields, assets.aspect(&texture, flipbook), band)?;
    let alpha = ranges(fields.get("alpha")?, 0.0..=1.0)?;
    let brightness = ranges(fields.get("brightness")?, 0.0..=1000.0)?;
    let blend =
        fields.optional("blend", |it| it.choice("blend mode", BLENDS))?.unwrap_or(Blend::Alpha);
    let ignores_alpha = matches!(blend, Blend::AddColor | Blend::Premultiplied);
    let (color, other_color) = fields
        .optional("color", |it| color::read(it, ignores_alpha))?
        .unwrap_or_else(|| (vec![ColorKey(0.0, [1.0; 4])], Vec::new()));
    let color_variance =
        fields.optional("color_variance", |variance| match other_color.is_empty() {
            true => color_variance(variance),
            false => Err(variance.error("give either this, or pairs of colours in \"color\"")),
        })?;

    let [pitch, yaw, roll] = axes(&fields, "rotation", 2)?;
    let [pitch_spin, yaw_spin, roll_spin] = axes(&fields, "spin", 2)?;
    let (curve, fixed) = match roll {
        Some(roll) if roll.value().is_object() => (Some(roll), None),
        roll => (None, roll),
    };
    let turning = ranges(curve, SIGNED)?;
    let spin = if facing == Facing::Tumble { TUMBLING_SPIN } else { Range::default() };
    let tilt = |first, spin| -> Result<_> {
        let [[a, b], [c, d]] = [angles(first, Range::default())?, angles(spin, Range::default())?];
        Ok([a, b, c, d])
    };

    let spaces = [("linear", false), ("srgb", true)];
    let is_srgb =
        fields.optional("color_space", |it| it.choice("colour space", &spaces))?.unwrap_or(false);
    let is_sorted = fields.optional("sort", |order| match is_srgb {
        true => Err(order.error("a layer that blends in sRGB is drawn in order of birth")),
        false => order.choice("order", &[("birth", false), ("depth", true)]),
    })?;
    let number =
        |key, limits| Ok(fields.optional(key, |it| it.number(limits))?.unwrap_or(0.0) as f32);
    let is_profile = facing == Facing::Ribbon && texture.hash().is_none();
    let mut look = Look {
        summed: [size.1, height.1, alpha.1, brightness.1, turning.1],
        size: size.0,
        height: height.0,
        depth: depth.0,
        color,
        other_color,
        color_variance: color_variance.unwrap_or_default(),
        is_srgb,
        palette: fields.each("palette", MAX_PALETTE, Node::color)?,
        alpha: alpha.0,
        brightness: brightness.0,
        rotation: angles(fixed, Range::default())?,
        turning: turning.0,
        spin: angles(roll_spin, spin)?,
        spin_acceleration: angles(fields.get("spin_acceleration")?, Range::default())?,
        tilt: [tilt(pitch, pitch_spin)?, tilt(yaw, yaw_spin)?],
        pivot: fields.optional("pivot", |it| vector(it, -100.0..=100.0))?.unwrap_or_default(),
        is_mirrored: fields.flag("mirror")?,
        band,
        mesh,
        triangles: triangles.unwrap_or(0),
        is_lit: fields.flag("lit")?,
        rim: number("rim", 0.0..=100.0)?,
        soft: number("soft", UNSIGNED)?,
        stretch: number("stretch", 0.0..=10.0)?,
        facing,
        texture,
        mapping: surface::mapping(&fields)?,
        mask: fields.optional("mask", |it| surface::mask(it, assets))?,
        dissolve: fields.optional("dissolve", |it| surface::dissolve(it, assets))?.flatten(),
        ramp: fields.optional("ramp", surface::ramp)?.unwrap_or_default(),
        flipbook,
        blend,
        is_sorted: is_sorted.unwrap_or(false),
        bindings: Default::default(),
    };
    if is_profile && look.has_surface() {
        look.mapping.get_or_insert([0.0, 1.0, 0.0, 0.0]);
    }
    Ok(look)
}

/// Refuses the keys that mean nothing for what the layer draws.
fn check_keys(fields: &Object, is_mesh: bool, facing: Facing, is_atlas: bool) -> Result<()> {
    let is_ribbon = facing == Facing::Ribbon;
    let has_flipbook = is_atlas || fields.get("flipbook")?.is_some();
    let streaks = !is_mesh && matches!(facing, Facing::Camera | Facing::Velocity);
    let rules: [(&[&str], bool, &str); 9] = [
        (&["mesh"], !is_atlas, "a mesh shows only one still picture"),
        (&["mesh"], !is_ribbon, "a ribbon is a band, and cannot be a mesh"),
        (&["stretch"], streaks, "only a card that faces \"camera\" or \"velocity\" stretches"),
        (&["sort"], !is_ribbon, "a ribbon is drawn in order of birth"),
        (&["pivot", "mirror"], !is_ribbon, "a ribbon has no use for this"),
        (&["plane", "span"], is_ribbon, "this needs \"facing\": \"ribbon\" beside it"),
        (&["rim"], is_mesh, "this needs a \"mesh\" beside it"),
        (&["mirror", "flipbook", "color_space"], !is_mesh, "a mesh has no use for this"),
        (&["tiling", "scroll"], !has_flipbook, "a flipbook cannot repeat or scroll"),
    ];
    for (keys, _, cause) in rules.into_iter().filter(|it| !it.1) {
        keys.iter()
            .try_for_each(|key| fields.get(key)?.map_or(Ok(()), |it| Err(it.error(cause))))?;
    }
    Ok(())
}

/// A mesh's `[x, y, z]`. Anything else is for the axis `usual`.
fn axes<'a>(fields: &Object<'a>, key: &str, usual: usize) -> Result<[Option<Node<'a>>; 3]> {
    let node = fields.get(key)?;
    match node.as_ref().filter(|it| it.value().as_array().is_some_and(|it| it.len() == 3)) {
        Some(list) if fields.get("mesh")?.is_some() => {
            let list = list.list(3..=3)?;
            Ok(array::from_fn(|axis| Some(list[axis].clone())))
        }
        _ => Ok(array::from_fn(|axis| node.clone().filter(|_| axis == usual))),
    }
}

/// Along x, y and z. `aspect` is the texture's height over its width.
fn sizes(fields: &Object, aspect: f32, band: Option<Band>) -> Result<[(Vec<RangeKey>, bool); 3]> {
    let [width, listed, depth] = axes(fields, "size", 0)?;
    let mut width = ranges(width, UNSIGNED)?;
    if width.0.is_empty() {
        let usual = if matches!(band, Some(Band::Span(_))) { 1.0 } else { DEFAULT_SIZE };
        width.0.push(RangeKey(0.0, [usual; 4]));
    }
    let height = match (fields.get("height")?, listed) {
        (Some(height), Some(_)) => return Err(height.error("\"size\" has the height already")),
        (Some(height), _) if height.value() == "auto" => {
            let scaled = |&RangeKey(at, ends): &RangeKey| RangeKey(at, ends.map(|it| it * aspect));
            (width.0.iter().map(scaled).collect(), width.1)
        }
        (height, listed) => ranges(height.or(listed), UNSIGNED)?,
    };
    Ok([width, height, (unsummed(depth, UNSIGNED)?, false)])
}

fn band(fields: &Object) -> Result<Option<Band>> {
    match (fields.get("plane")?, fields.get("span")?) {
        (Some(_), Some(span)) => Err(span.error("give either \"plane\" or \"span\"")),
        (Some(plane), _) => Ok(Some(Band::Plane(plane.axis()?.map(|it| it as f32)))),
        (_, Some(span)) => {
            let ends = span.list(2..=2)?;
            Ok(Some(Band::Span([vector(&ends[0], SIGNED)?, vector(&ends[1], SIGNED)?])))
        }
        _ => Ok(None),
    }
}

fn vector(node: &Node, limits: RangeInclusive<f64>) -> Result<[f32; 3]> {
    node.vector(|axis| Ok(axis.number(limits.clone())? as f32))
}

fn angles(node: Option<Node>, default: Range) -> Result<[f32; 2]> {
    let range = node.map(|angle| angle.range(SIGNED)).transpose()?.unwrap_or(default);
    Ok([range.low as f32, range.high as f32])
}

/// A curve whose ends are not drawn apart.
pub(crate) fn unsummed(node: Option<Node>, limits: RangeInclusive<f64>) -> Result<Vec<RangeKey>> {
    match (ranges(node.clone(), limits)?, node) {
        ((_, true), Some(node)) => Err(node.error("this curve takes no \"by\" or \"independent\"")),
        ((keys, _), _) => Ok(keys),
    }
}

/// A curve's keys, and whether its draws are added.
fn ranges(node: Option<Node>, limits: RangeInclusive<f64>) -> Result<(Vec<RangeKey>, bool)> {
    let Ranges { keys, is_summed } =
        node.map(|it| curve::ranges(&it, limits)).transpose()?.unwrap_or_default();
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
    let fields = node.object(&["columns", "rows", "frames", "fps", "random_start", "blend"])?;
    let side = |key| Ok(fields.optional(key, |it| it.whole(1..=MAX_FRAMES_A_SIDE))?.unwrap_or(1));
    let (columns, rows) = (side("columns")?, side("rows")?);
    let frames = fields.optional("frames", |frames| frames.whole(1..=columns * rows))?;
    Ok(Flipbook {
        columns: columns as u16,
        rows: rows as u16,
        frames: frames.unwrap_or(columns * rows) as u16,
        fps: fields.optional("fps", |fps| fps.number(0.0..=240.0))?.map(|fps| fps as f32),
        random_start: fields.flag("random_start")?,
        is_blended: fields.flag("blend")?,
        skip: 0,
    })
}
