//! Values that change over a life or a window. Easings are cut into straight pieces here, so that
//! no viewer needs to know them.

use std::array;

use crate::json::{Node, Result};

const MAX_KEYS: usize = 16;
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
    let usual = fields.optional("ease", ease)?.unwrap_or(Ease::Linear);
    let mut curve = Vec::new();
    let Some(keys) = fields.get("keys")? else {
        extend(&mut curve, 0.0, value(&fields.required("from")?)?, usual);
        extend(&mut curve, 1.0, value(&fields.required("to")?)?, usual);
        return Ok(curve);
    };
    if let Some(extra) = fields.get("from")?.or(fields.get("to")?) {
        return Err(extra.error("give either \"keys\", or \"from\" and \"to\""));
    }
    for key in keys.list(1..=MAX_KEYS)? {
        let parts = key.list(2..=3)?;
        let at = parts[0].number(curve.last().map_or(0.0, |last| last.0)..=1.0)?;
        let own = parts.get(2).map(ease).transpose()?;
        extend(&mut curve, at, value(&parts[1])?, own.unwrap_or(usual));
    }
    Ok(curve)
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
