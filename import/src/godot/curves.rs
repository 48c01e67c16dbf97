//! Godot's curves and gradients, and the keys that follow one closely.

use glam::{DVec2, DVec3, DVec4};
use serde_json::Value as Json;

use super::object::Object;
use super::project::Project;
use super::text::Value;
use crate::Result;
use crate::fields::LARGEST;
use crate::written::{self, Span};

/// A life is read at the ends of this many steps. Every hundredth is among them.
const STEPS: usize = 200;
/// How far keys may stray, as a share of the largest value.
const TOLERANCE: f64 = 0.008;

/// Points of `[x, y, slope before, slope after]`, with a cubic between each two. With none it is 1.
#[derive(Clone, Default)]
pub(super) struct Curve(Vec<[f64; 4]>);

impl Curve {
    /// One for each axis, from a curve or a texture of one or three.
    pub fn axes(owner: &Object, key: &str, project: &mut Project) -> Result<Option<[Curve; 3]>> {
        let Some(source) = project.resource(owner, key)? else { return Ok(None) };
        let mut inner = |key| match project.resource(&source, key)? {
            Some(curve) => Curve::of(&curve),
            None => Ok(Curve::default()),
        };
        let same = |curve: Curve| [curve.clone(), curve.clone(), curve];
        Ok(Some(match &*source.class {
            "CurveTexture" if !source.is_foreign() => same(inner("curve")?),
            "CurveXYZTexture" if !source.is_foreign() => {
                [inner("curve_x")?, inner("curve_y")?, inner("curve_z")?]
            }
            _ => same(Curve::of(&source)?),
        }))
    }

    pub fn read(owner: &Object, key: &str, project: &mut Project) -> Result<Option<Curve>> {
        Ok(Curve::axes(owner, key, project)?.map(|[first, ..]| first))
    }

    fn of(curve: &Object) -> Result<Curve> {
        if curve.class != "Curve" || curve.is_foreign() {
            curve.note(format_args!(
                "{} cannot be read as a curve, so it is left out",
                curve.name()
            ));
            return Ok(Curve::default());
        }
        let point = |items: &[Value]| match items {
            [place, before, after, _, _] => {
                let &[x, y] = place.numbers()? else { return None };
                let point = [x, y, before.number()?, after.number()?];
                point.iter().all(|it| it.abs() <= LARGEST).then_some(point)
            }
            _ => None,
        };
        let points = match curve.get("_data").map(|it| it.value) {
            Some(Value::List(items)) => items.chunks(5).map(point).collect(),
            other => other.is_none().then(Vec::new),
        };
        let mut points = points.ok_or_else(|| curve.expected("_data", "five values a point"))?;
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Ok(Curve(points))
    }

    pub fn at(&self, x: f64) -> f64 {
        let next = self.0.partition_point(|point| point[0] <= x);
        match (self.0.get(next.wrapping_sub(1)), self.0.get(next)) {
            (Some(&[start, from, _, out]), Some(&[end, to, into, _])) => {
                let width = end - start;
                cubic([from, to], [out * width, into * width], (x - start) / width)
            }
            (before, after) => before.or(after).map_or(1.0, |point| point[1]),
        }
    }

    pub fn is_level(&self) -> bool {
        moments().all(|at| (self.at(at) - self.at(0.0)).abs() <= TOLERANCE * self.at(0.0).abs())
    }

    /// Over a life, with a weight for each moment.
    pub fn mean(&self, weight: impl Fn(f64) -> f64) -> f64 {
        moments().map(|at| self.at(at) * weight(at)).sum::<f64>()
            / moments().map(&weight).sum::<f64>()
    }
}

/// Hermite's, from the values and the slopes at its ends.
fn cubic([from, to]: [f64; 2], [out, into]: [f64; 2], t: f64) -> f64 {
    from + (to - from) * t * t * (3.0 - 2.0 * t) + (out * (1.0 - t) - into * t) * t * (1.0 - t)
}

pub(super) struct Gradient {
    stops: Vec<(f64, DVec4)>,
    interpolation: u32,
}

impl Gradient {
    pub fn of(gradient: &Object) -> Result<Gradient> {
        let or = |key, default: &'static [f64]| {
            gradient.numbers(key).map(|it| if it.is_empty() { default } else { it })
        };
        let colors = or("colors", &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0])?.as_chunks().0;
        let offsets = or("offsets", &[0.0, 1.0])?.iter().copied().chain(std::iter::repeat(0.0));
        let mut stops = Vec::from_iter(offsets.zip(colors.iter().copied().map(DVec4::from)));
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        let interpolation = gradient.whole("interpolation_mode", 0)?;
        gradient.warn_of_unread("");
        Ok(Gradient { stops, interpolation })
    }

    pub fn at(&self, x: f64) -> DVec4 {
        let next = self.stops.partition_point(|stop| stop.0 <= x);
        let (before, after) = (self.stops.get(next.wrapping_sub(1)), self.stops.get(next));
        let (Some(&(start, from)), Some(&(end, to))) = (before, after) else {
            return before.or(after).map_or(DVec4::ONE, |stop| stop.1);
        };
        let share = (x - start) / (end - start);
        match self.interpolation {
            1 => from,
            2 => {
                let earlier = self.stops[next.saturating_sub(2)].1;
                let later = self.stops.get(next + 1).map_or(to, |stop| stop.1);
                let (out, into) = ((to - earlier) / 2.0, (later - from) / 2.0);
                [0, 1, 2, 3].map(|i| cubic([from[i], to[i]], [out[i], into[i]], share)).into()
            }
            _ => from.lerp(to, share),
        }
    }
}

/// How a gradient texture spreads its gradient.
pub(super) struct Fill {
    form: u32,
    repeat: u32,
    from: DVec2,
    way: DVec2,
}

impl Fill {
    pub fn of(texture: &Object) -> Result<Fill> {
        let from = texture.vector("fill_from", DVec3::ZERO)?.truncate();
        let way = texture.vector("fill_to", DVec3::X)?.truncate() - from;
        Ok(Fill { form: texture.whole("fill", 0)?, repeat: texture.whole("repeat", 0)?, from, way })
    }

    /// The place in the gradient, for one in the texture.
    pub fn at(&self, place: DVec2) -> f64 {
        let (gap, way) = (place - self.from, self.way);
        let share = match self.form {
            _ if way == DVec2::ZERO => 0.0,
            0 => gap.dot(way) / way.length_squared(),
            1 => gap.length() / way.length(),
            2 => gap.abs().max_element() / way.abs().max_element(),
            _ => (way.perp_dot(gap).atan2(way.dot(gap)) / std::f64::consts::TAU).rem_euclid(1.0),
        };
        match self.repeat {
            0 => share.clamp(0.0, 1.0),
            1 => share.rem_euclid(1.0),
            _ => 1.0 - (share.rem_euclid(2.0) - 1.0).abs(),
        }
    }
}

pub(super) fn moments() -> impl Iterator<Item = f64> + Clone {
    (0..=STEPS).map(|step| step as f64 / STEPS as f64)
}

/// Few keys whose straight lines stay close to a function of the life. Each new one goes where they are farthest off.
pub(super) fn fit<const N: usize>(value: impl Fn(f64) -> [f64; N]) -> Vec<(f64, [f64; N])> {
    let samples = Vec::from_iter(moments().map(|at| (at, value(at))));
    let largest = samples.iter().flat_map(|it| it.1).fold(0.0, |most, it| it.abs().max(most));
    let mut kept = vec![0, STEPS];
    while kept.len() < written::MAX_KEYS {
        let fault = |[first, last]: [usize; 2], index: usize| {
            let share = (index - first) as f64 / (last - first) as f64;
            let [from, to, own] = [first, last, index].map(|it| samples[it].1);
            (0..N).map(|i| (from[i] + (to[i] - from[i]) * share - own[i]).abs()).fold(0.0, f64::max)
        };
        let faults = kept.array_windows().flat_map(|&ends: &[usize; 2]| {
            (ends[0] + 1..ends[1]).map(move |index| (fault(ends, index), index))
        });
        match faults.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((worst, index)) if worst > TOLERANCE * largest => {
                kept.insert(kept.partition_point(|&it| it < index), index);
            }
            _ => break,
        }
    }
    kept.into_iter().map(|index| samples[index]).collect()
}

/// A range that changes over the life, as an effect's curve.
pub(super) fn over_life(range: impl Fn(f64) -> Span) -> Json {
    let keys = fit(|at| [range(at).0, range(at).1]);
    written::curve(keys.into_iter().map(|(at, ends)| (at, Span::between(ends).into())), false)
}
