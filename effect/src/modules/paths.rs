//! The shapes that are a list of segments: a polyline, and the opaque rows of a picture.

use sparkcast_protocol::InitKind;

use super::init::Init;
use super::{Context, Draft, Fields, NO_AMOUNT, even};
use crate::json::Result;
use crate::numbers::{Point, Range, SIGNED, length, plus, times};
use crate::scales::{factor, rows};

const MAX_POINTS: usize = 1024;

/// A start, and the way to the end.
pub(super) type Segment = (Point, Point);

pub(super) fn between(from: Point, to: Point) -> Segment {
    (from, plus(to, times(from, -1.0)))
}

/// Places at equal distances along some segments.
pub(super) fn spaced_along(segments: &[Segment], places: u32, is_loop: bool) -> Draft<InitKind> {
    let lengths: Vec<_> = segments.iter().map(|&(_, along)| length(along)).collect();
    even::points(places, Range::exactly(1.0), |spot| {
        let (index, share) = even::pick(lengths.iter().copied(), spot.along(is_loop));
        plus(segments[index].0, times(segments[index].1, share))
    })
}

/// Uniform along the segments, which are `thickness` high.
fn on_segments(
    fields: &Fields,
    layer: &mut Context,
    segments: Vec<Segment>,
    thickness: f64,
    is_loop: bool,
) -> Init {
    let farthest = |&(start, along): &Segment| length(start).max(length(plus(start, along)));
    let reach = segments.iter().map(farthest).fold(0.0, f64::max);
    layer.bounds.distance += reach + thickness;
    layer.bounds.hold(2.0 * reach);
    if let Some(places) = layer.places(fields)? {
        return Ok(spaced_along(&segments, places, is_loop));
    }
    let total = segments.iter().map(|&(_, along)| length(along)).sum::<f64>().max(1e-300);
    let blur = [0.0, thickness / 2.0, 0.0].map(Range::exactly);
    let draft = Draft::new(InitKind::Segments, move |scales| {
        rows(blur.map(|it| scales.length(it)), NO_AMOUNT)
    });
    Ok(draft.with_table(move |scales| {
        let mut before = 0.0;
        let two_rows = |&(start, along): &Segment| {
            let share = factor(Range::exactly(before / total)).rounded()[0];
            before += length(along);
            [scales.point(start, share), scales.point(along, 0)]
        };
        segments.iter().flat_map(two_rows).collect()
    }))
}

pub(super) fn polyline(fields: &Fields, layer: &mut Context) -> Init {
    let points = fields.given.required("points")?.list(2..=MAX_POINTS)?;
    let points = points.iter().map(|point| point.vector(|axis| axis.number(SIGNED)));
    let (mut points, is_closed) = (points.collect::<Result<Vec<_>>>()?, fields.flag("closed")?);
    points.extend(is_closed.then_some(points[0]));
    let segments = points.windows(2).map(|ends| between(ends[0], ends[1])).collect();
    on_segments(fields, layer, segments, 0.0, points.first() == points.last())
}

pub(super) fn image(fields: &Fields, layer: &mut Context) -> Init {
    let name = fields.given.required("texture")?;
    let image = layer.textures.image(&name)?;
    let shape = &image.silhouette;
    if shape.runs.is_empty() {
        return Err(name.error("this picture has no opaque pixels"));
    }
    let width = fields.number("width")?;
    let height = width * f64::from(image.height) / f64::from(image.width);
    let (across, down) = (width / f64::from(shape.columns), height / f64::from(shape.rows));
    let segment = |run: &[u32; 3]| {
        let [row, column, columns] = run.map(f64::from);
        let start = [column * across - width / 2.0, height / 2.0 - (row + 0.5) * down, 0.0];
        (start, [columns * across, 0.0, 0.0])
    };
    on_segments(fields, layer, shape.runs.iter().map(segment).collect(), down, true)
}
