//! Values that change over a life or a window. Easings are cut into straight pieces here, so that
//! no viewer needs to know them.

use std::array;
use std::ops::RangeInclusive;

use sparkcast_protocol::Look;

use crate::json::{Node, Object, Result};
use crate::numbers::ReadNumbers;

const MAX_KEYS: usize = 128;
/// The straight pieces in an eased stretch.
const PIECES: u32 = 16;

/// Fractions from 0 to 1 in order, each with the numbers there.
pub(crate) type Curve<const N: usize> = Vec<(f64, [f64; N])>;

/// How a value gets from one key to the next.
#[derive(Clone, Copy)]
enum Ease {
    Linear,
    Step,
    /// The share of the change that is made by a share of the time.
    Shaped(fn(f64) -> f64),
}

fn cube(t: f64) -> f64 {
    t * t * t
}

const EASES: [(&str, Ease); 9] = [
    ("linear", Ease::Linear),
    ("step", Ease::Step),
    ("in", Ease::Shaped(|t| t * t)),
    ("out", Ease::Shaped(|t| t * (2.0 - t))),
    ("in_out", Ease::Shaped(|t| t * t * (3.0 - 2.0 * t))),
    ("in_cubic", Ease::Shaped(cube)),
    ("out_cubic", Ease::Shaped(|t| 1.0 - cube(1.0 - t))),
    (
        "in_out_cubic",
        Ease::Shaped(|t| if t < 0.5 { 4.0 * cube(t) } else { 1.0 - 4.0 * cube(1.0 - t) }),
    ),
    // A tenth past the end, and back.
    ("overshoot", Ease::Shaped(|t| 1.0 + (t - 1.0) * (t - 1.0) * (2.7 * t - 1.0))),
];

fn ease(node: &Node) -> Result<Ease> {
    node.choice("easing", &EASES)
}

/// One value, `{"from", "to"}` or `{"keys"}`. An easing may leave the limits of its keys.
pub(crate) fn read<const N: usize>(
    node: &Node,
    value: impl Fn(&Node) -> Result<[f64; N]>,
) -> Result<Curve<N>> {
    if !node.value().is_object() {
        return Ok(vec![(0.0, value(node)?)]);
    }
    let fields = node.object(&["from", "to", "keys", "ease"])?;
    let Some(keys) = fields.get("keys")? else {
        let (from, to) = (value(&fields.required("from")?)?, value(&fields.required("to")?)?);
        // The far end is given as written, and not as the sum comes out.
        let between = |share: f64| {
            if share == 1.0 { to } else { array::from_fn(|i| from[i] + (to[i] - from[i]) * share) }
        };
        return match fields.get("ease")?.filter(|ease| ease.value().is_array()) {
            Some(_) => {
                Ok(shares(&fields)?.into_iter().map(|(at, [share])| (at, between(share))).collect())
            }
            None => eased(&fields, from, to),
        };
    };
    if let Some(extra) = fields.get("from")?.or(fields.get("to")?) {
        return Err(extra.error("give either \"keys\", or \"from\" and \"to\""));
    }
    keyed(&keys, fields.optional("ease", ease)?.unwrap_or(Ease::Linear), value)
}

/// A curve of numbers that a particle makes two draws for.
#[derive(Default)]
pub(crate) struct Ranges {
    /// The ends of the first draw, and those of the second.
    pub keys: Curve<4>,
    /// Whether the draws are added. Otherwise a third chooses between them.
    pub is_summed: bool,
}

/// As [`read`], with numbers, ranges, or ranges whose ends are ranges. With `by` or `independent` the
/// two ends are drawn apart.
pub(crate) fn ranges(node: &Node, limits: RangeInclusive<f64>) -> Result<Ranges> {
    if ["by", "independent"].iter().any(|key| node.value().get(key).is_some()) {
        return summed(node, limits).map(|keys| Ranges { keys, is_summed: true });
    }
    let value = |node: &Node| {
        let ends = if node.value().is_array() { node.list(2..=2)? } else { Vec::new() };
        if !ends.iter().any(|end| end.value().is_array()) {
            return node.range(limits.clone()).map(|it| [it.low, it.low, it.high, it.high]);
        }
        let (low, high) = (ends[0].range(limits.clone())?, ends[1].range(limits.clone())?);
        Ok([low.low, low.high, high.low, high.high])
    };
    let within = |end: f64| end.clamp(*limits.start(), *limits.end());
    let keys = read(node, value)?.into_iter().map(|(at, ends)| (at, ends.map(within)));
    Ok(Ranges { keys: keys.collect(), is_summed: false })
}

fn summed(node: &Node, limits: RangeInclusive<f64>) -> Result<Curve<4>> {
    let is_relative = node.value().get("by").is_some();
    let fields = node.object(if is_relative {
        &["from", "by", "ease"]
    } else {
        &["from", "to", "independent", "ease"]
    })?;
    if let Some(flag) = fields.get("independent")?.filter(|flag| flag.flag() != Ok(true)) {
        return Err(flag.expected("true, or no such key"));
    }
    let (from, width) =
        (fields.required("from")?.range(limits.clone())?, limits.end() - limits.start());
    let other = match is_relative {
        true => fields.required("by")?.range(-width..=width)?,
        false => fields.required("to")?.range(limits.clone())?,
    };
    let key = |(at, [share]): (f64, [f64; 1])| {
        let kept = if is_relative { 1.0 } else { 1.0 - share };
        let [a, b, c, d] =
            [from.low * kept, from.high * kept, other.low * share, other.high * share];
        let slack = width * 1e-9;
        match a.min(b) + c.min(d) >= limits.start() - slack
            && a.max(b) + c.max(d) <= limits.end() + slack
        {
            true => Ok((at, [a, b, c, d])),
            false => Err(node.error(format!(
                "at {at} of the life it could leave {} to {}",
                limits.start(),
                limits.end()
            ))),
        }
    };
    shares(&fields)?.into_iter().map(key).collect()
}

/// How much of the way from one end to the other it has come, by a named easing or by keys.
fn shares(fields: &Object) -> Result<Curve<1>> {
    match fields.get("ease")?.filter(|ease| ease.value().is_array()) {
        Some(keys) => keyed(&keys, Ease::Linear, |share| share.number(-10.0..=10.0).map(|it| [it])),
        None => eased(fields, [0.0], [1.0]),
    }
}

fn eased<const N: usize>(fields: &Object, from: [f64; N], to: [f64; N]) -> Result<Curve<N>> {
    let mut curve = vec![(0.0, from)];
    extend(&mut curve, 1.0, to, fields.optional("ease", ease)?.unwrap_or(Ease::Linear));
    Ok(curve)
}

fn keyed<const N: usize>(
    keys: &Node,
    usual: Ease,
    value: impl Fn(&Node) -> Result<[f64; N]>,
) -> Result<Curve<N>> {
    let mut curve: Curve<N> = Vec::new();
    for key in keys.list(1..=MAX_KEYS)? {
        let parts = key.list(2..=3)?;
        let at = parts[0].number(curve.last().map_or(0.0, |last| last.0)..=1.0)?;
        let own = parts.get(2).map(ease).transpose()?;
        extend(&mut curve, at, value(&parts[1])?, own.unwrap_or(usual));
    }
    match curve.len() {
        ..=Look::MAX_KEYS => Ok(curve),
        _ => Err(keys.error(format!(
            "a curve may have {} keys, where an eased one counts as {PIECES}",
            Look::MAX_KEYS
        ))),
    }
}

/// A curve's numbers at a fraction. It holds its first and its last.
pub(crate) fn at<const N: usize>(curve: &[(f64, [f64; N])], fraction: f64) -> [f64; N] {
    let value = curve.iter().copied().reduce(|(start, from), (end, to)| {
        let share = ((fraction - start) / (end - start).max(1e-12)).clamp(0.0, 1.0);
        (end, array::from_fn(|i| from[i] + (to[i] - from[i]) * share))
    });
    value.map_or([0.0; N], |it| it.1)
}

fn extend<const N: usize>(curve: &mut Curve<N>, end: f64, to: [f64; N], ease: Ease) {
    match (curve.last().copied(), ease) {
        (Some((_, from)), Ease::Step) => curve.push((end, from)),
        (Some((start, from)), Ease::Shaped(shape)) if from != to => {
            curve.extend((1..PIECES).map(|piece| f64::from(piece) / f64::from(PIECES)).map(|t| {
                (
                    start + (end - start) * t,
                    array::from_fn(|i| from[i] + (to[i] - from[i]) * shape(t)),
                )
            }));
        }
        _ => {}
    }
    curve.push((end, to));
}
