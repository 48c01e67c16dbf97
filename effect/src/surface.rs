//! The keys of a `look` that act on each pixel: tiling and scrolling, the mask, the dissolve and the ramp.

use sparkcast_protocol::{ColorKey, Dissolve, Mapping, Overlay, RangeKey, Texture};

use crate::json::{Node, Object, Result};
use crate::look::unsummed;
use crate::{Assets, color};

const ONCE: Mapping = [1.0, 1.0, 0.0, 0.0];
const MAX_REPEATS: f64 = 1000.0;
const MAX_RAMP_COLORS: usize = 32;
const EMBER: [f32; 4] = [1.0, 0.5, 0.15, 1.0];

#[rustfmt::skip]
pub(crate) const DISSOLVE_KEYS: &[&str] = &[
    "amount", "texture", "tiling", "scroll", "edge", "edge_color", "edge_brightness", "softness",
];

/// From `tiling` and `scroll`, if either is given.
pub(crate) fn mapping(fields: &Object) -> Result<Option<Mapping>> {
    let number = |node: &Node| Ok(node.number(-MAX_REPEATS..=MAX_REPEATS)? as f32);
    let pair = |node: &Node| {
        let both = node.list(2..=2)?;
        Ok([number(&both[0])?, number(&both[1])?])
    };
    let tiling = fields.optional("tiling", |it| match it.value().is_array() {
        true => pair(it),
        false => Ok([number(it)?; 2]),
    })?;
    let scroll = fields.optional("scroll", pair)?;
    let ([across, down], [right, up]) = (tiling.unwrap_or([1.0; 2]), scroll.unwrap_or_default());
    Ok(tiling.or(scroll).map(|_| [across, down, right, 0.0 - up]))
}

/// A texture's name, or that with its mapping.
pub(crate) fn mask(node: &Node, assets: &Assets) -> Result<Overlay> {
    if !node.value().is_object() {
        return Ok(Overlay { texture: assets.texture(node)?, mapping: ONCE });
    }
    let fields = node.object(&["texture", "tiling", "scroll"])?;
    let texture = assets.texture(&fields.required("texture")?)?;
    Ok(Overlay { texture, mapping: mapping(&fields)?.unwrap_or(ONCE) })
}

/// A flag stands for all the defaults.
pub(crate) fn dissolve(node: &Node, assets: &Assets) -> Result<Option<Dissolve>> {
    let defaults = serde_json::json!({});
    let fields = match node.value().as_bool() {
        Some(false) => return Ok(None),
        Some(true) => Node::root(&defaults).any_object()?,
        None => node.object(DISSOLVE_KEYS)?,
    };
    let number =
        |key, most| Ok(fields.optional(key, |it| it.number(0.0..=most))?.map(|it| it as f32));
    let texture = fields.optional("texture", |it| assets.texture(it))?.unwrap_or(Texture::Noise);
    let (amount, edge_color) =
        (unsummed(fields.get("amount")?, 0.0..=1.0)?, fields.optional("edge_color", Node::color)?);
    let over_life = [0.0, 1.0].map(|at| RangeKey(at, [at; 4]));
    Ok(Some(Dissolve {
        noise: Overlay { texture, mapping: mapping(&fields)?.unwrap_or(ONCE) },
        amount: if amount.is_empty() { over_life.into() } else { amount },
        edge: number("edge", 1.0)?.unwrap_or(if edge_color.is_some() { 0.1 } else { 0.0 }),
        edge_color: edge_color.unwrap_or(EMBER),
        edge_brightness: number("edge_brightness", 1000.0)?.unwrap_or(3.0),
        softness: number("softness", 1.0)?.unwrap_or(0.0),
    }))
}

/// Evenly spaced colours from dark to bright, or a curve of them.
pub(crate) fn ramp(node: &Node) -> Result<Vec<ColorKey>> {
    if node.value().is_array() {
        return color::spaced(&node.list(2..=MAX_RAMP_COLORS)?);
    }
    match color::read(node, false)? {
        (keys, others) if others.is_empty() => Ok(keys),
        _ => Err(node.expected("colours, and not pairs of them")),
    }
}
