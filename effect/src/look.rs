//! A layer's `look`.

use sparkcast_protocol::{Blend, ColorKey, Look, SizeKey, Texture};

use crate::json::{Node, Object, Result};
use crate::numbers::{SIGNED, UNSIGNED};

const DEFAULT_SIZE: f32 = 0.1;
const TEXTURES: &[(&str, Texture)] = &[("dot", Texture::Dot), ("star", Texture::Star)];
const BLENDS: &[(&str, Blend)] = &[("alpha", Blend::Alpha), ("add", Blend::Add)];

type Curve = Vec<(f32, [f32; 4])>;

pub(crate) fn read(node: &Node) -> Result<Look> {
    let keys =
        ["size", "color", "rotation", "spin", "spin_acceleration", "stretch", "texture", "blend"];
    let fields = node.object(&keys)?;
    let sizes = fields.optional("size", |node| curve(node, size))?;
    let colors = fields.optional("color", |node| curve(node, |node| node.color()))?;
    let sizes = sizes.unwrap_or_else(|| vec![(0.0, [DEFAULT_SIZE; 4])]);
    let colors = colors.unwrap_or_else(|| vec![(0.0, [1.0; 4])]);
    let texture = fields.optional("texture", |name| name.choice("texture", TEXTURES))?;
    let blend = fields.optional("blend", |name| name.choice("blend mode", BLENDS))?;
    Ok(Look {
        size: sizes.into_iter().map(|(at, size)| SizeKey(at, size)).collect(),
        color: colors.into_iter().map(|(at, color)| ColorKey(at, color)).collect(),
        rotation: angles(&fields, "rotation")?,
        spin: angles(&fields, "spin")?,
        spin_acceleration: angles(&fields, "spin_acceleration")?,
        stretch: fields.optional("stretch", |seconds| seconds.number(0.0..=10.0))?.unwrap_or(0.0)
            as f32,
        texture: texture.unwrap_or(Texture::Dot),
        blend: blend.unwrap_or(Blend::Alpha),
    })
}

fn angles(fields: &Object, key: &str) -> Result<[f32; 2]> {
    let range = fields.optional(key, |angle| angle.range(SIGNED))?.unwrap_or_default();
    Ok([range.low as f32, range.high as f32])
}

/// A number, a range, or a range whose ends are ranges.
fn size(node: &Node) -> Result<[f32; 4]> {
    let is_nested = node.value().as_array().is_some_and(|ends| ends.iter().any(|it| it.is_array()));
    let ends = if is_nested {
        let ends = node.list(2..=2)?;
        let (low, high) = (ends[0].range(UNSIGNED)?, ends[1].range(UNSIGNED)?);
        [low.low, low.high, high.low, high.high]
    } else {
        let range = node.range(UNSIGNED)?;
        [range.low, range.low, range.high, range.high]
    };
    Ok(ends.map(|end| end as f32))
}

/// One value, `{"from", "to"}` or `{"keys"}`.
fn curve(node: &Node, value: fn(&Node) -> Result<[f32; 4]>) -> Result<Curve> {
    if !node.value().is_object() {
        return Ok(vec![(0.0, value(node)?)]);
    }
    let fields = node.object(&["from", "to", "keys"])?;
    let Some(keys) = fields.get("keys")? else {
        let (from, to) = (fields.required("from")?, fields.required("to")?);
        return Ok(vec![(0.0, value(&from)?), (1.0, value(&to)?)]);
    };
    if let Some(extra) = fields.get("from")?.or(fields.get("to")?) {
        return Err(extra.error("give either \"keys\", or \"from\" and \"to\""));
    }
    let mut earliest = 0.0;
    let key = |key: &Node| {
        let pair = key.list(2..=2)?;
        earliest = pair[0].number(earliest..=1.0)?;
        Ok((earliest as f32, value(&pair[1])?))
    };
    keys.list(1..=Look::MAX_KEYS)?.iter().map(key).collect()
}
