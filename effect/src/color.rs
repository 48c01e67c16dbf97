//! Colours over a life.
//!
//! The keyword `transparent` has no colour of its own. It takes that of whatever it is mixed with,
//! so a fade does not pass through black. Viewers need not know: they get ordinary keys.

use std::array;

use sparkcast_protocol::{ColorKey, Look};

use crate::curve;
use crate::json::{Node, Result};

/// Red, green, blue and alpha, and the share of them that is not the keyword.
type Mix = [f64; 5];

/// Whether a colour is the keyword `transparent`, and not just one with no alpha.
pub fn is_transparent(node: &Node) -> bool {
    node.value().as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("transparent"))
}

/// A curve of colours or pairs of them: its near ends, and its far ends where they differ.
///
/// Where a colour is added whatever its alpha, only black shows nothing, so the keyword is black.
pub(crate) fn read(node: &Node, ignores_alpha: bool) -> Result<(Vec<ColorKey>, Vec<ColorKey>)> {
    let mix = |node: &Node| -> Result<Mix> {
        let [red, green, blue, alpha] = node.color()?.map(f64::from);
        Ok([red, green, blue, alpha, (ignores_alpha || !is_transparent(node)).into()])
    };
    let pair = |node: &Node| -> Result<[f64; 10]> {
        let ends = if node.value().is_array() { node.list(2..=2)? } else { vec![node.clone(); 2] };
        let (near, far) = (mix(&ends[0])?, mix(&ends[1])?);
        let ends = [beside(near, far), beside(far, near)];
        Ok(array::from_fn(|i| ends[i / 5][i % 5]))
    };
    let curve = curve::read(node, pair)?;
    let [near, far] = [0, 5].map(|first| {
        let key = |(at, ends): &(f64, [f64; 10])| {
            (*at as f32, own_color(array::from_fn(|i| ends[first + i])))
        };
        filled(&curve.iter().map(key).collect::<Vec<_>>())
    });
    Ok(if near == far { (near, Vec::new()) } else { (near, far) })
}

/// A curve through evenly spaced colours.
pub(crate) fn spaced(colors: &[Node]) -> Result<Vec<ColorKey>> {
    let key = |(index, node): (usize, &Node)| {
        let color = Some(node.color()?).filter(|_| !is_transparent(node));
        Ok((index as f32 / (colors.len() - 1) as f32, color))
    };
    Ok(filled(&colors.iter().enumerate().map(key).collect::<Result<Vec<_>>>()?))
}

/// One of a pair. The keyword takes the colour of the other.
fn beside(own: Mix, [red, green, blue, _, share]: Mix) -> Mix {
    if own[4] == 0.0 { [red, green, blue, 0.0, share] } else { own }
}

/// Takes out the black that an easing has mixed in for the keyword. The keyword alone has none.
fn own_color([red, green, blue, alpha, share]: Mix) -> Option<[f32; 4]> {
    let color = [red / share, green / share, blue / share, alpha];
    (share.abs() > 1e-9).then(|| color.map(|channel| channel.clamp(0.0, 1.0) as f32))
}

/// Gives each keyword the colour before it, and a second key at the same time the colour after it.
fn filled(keys: &[(f32, Option<[f32; 4]>)]) -> Vec<ColorKey> {
    let clear = |[red, green, blue, _]: [f32; 4]| [red, green, blue, 0.0];
    let mut last = keys.iter().find_map(|key| key.1).unwrap_or_default();
    let (mut filled, mut room) = (Vec::new(), Look::MAX_KEYS.saturating_sub(keys.len()));
    for (index, &(at, color)) in keys.iter().enumerate() {
        last = color.unwrap_or(clear(last));
        filled.push(ColorKey(at, last));
        if let (None, Some(&(then, Some(next)))) = (color, keys.get(index + 1))
            && then > at
            && clear(next) != last
            && room > 0
        {
            filled.push(ColorKey(at, clear(next)));
            room -= 1;
        }
    }
    filled
}
