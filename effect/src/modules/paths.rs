//! The shapes that are a list: of points, of a polyline's segments, or of the rows of a picture or a text.

use sparkcast_protocol::{AssetKind, InitKind};

use super::init::{Init, speed};
use super::{Context, Draft, Fields, NO_AMOUNT, even};
use crate::image::Silhouette;
use crate::json::{Node, Result};
use crate::numbers::{Point, Range, SIGNED, UNSIGNED, length, plus, times};
use crate::scales::{factor, rows};

const MAX_POINTS: usize = 1024;

/// A start, and the way to the end.
pub(super) type Segment = (Point, Point);

pub(super) fn between(from: Point, to: Point) -> Segment {
    (from, plus(to, times(from, -1.0)))
}

/// Places at equal distances along some segments.
pub(super) fn spaced_along(segments: &[Segment], places: u32, is_loop: bool) -> Draft<InitKind> {
    let ends = Vec::from_iter(segments.iter().scan(0.0, |sum, &(_, along)| {
        *sum += length(along);
        Some(*sum)
    }));
    even::points(places, Range::exactly(1.0), |spot| {
        let way = spot.along(is_loop) * ends[ends.len() - 1];
        let index = ends.partition_point(|&end| end <= way).min(ends.len() - 1);
        let share = 1.0 - (ends[index] - way) / length(segments[index].1).max(1e-300);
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

fn vectors(fields: &Fields, key: &str) -> Result<Vec<Point>> {
    let vectors = fields.given.required(key)?.list(2..=MAX_POINTS)?;
    vectors.iter().map(|vector| vector.vector(|axis| axis.number(SIGNED))).collect()
}

/// A list that particles take in turn, as they do evenly spaced places.
fn in_turn(fields: &Fields, key: &str, layer: &mut Context) -> Result<Vec<Point>> {
    let (vectors, list) = (vectors(fields, key)?, fields.given.required(key)?);
    layer.places_of(&Node::at(&vectors.len().into(), list.pointer()))?;
    Ok(vectors)
}

pub(super) fn points(fields: &Fields, layer: &mut Context) -> Init {
    let points = in_turn(fields, "points", layer)?;
    layer.bounds.distance += points.iter().copied().map(length).fold(0.0, f64::max);
    Ok(even::points(points.len() as u32, Range::exactly(1.0), |spot| points[spot.number()]))
}

pub(super) fn directions(fields: &Fields, layer: &mut Context) -> Init {
    let (ways, speed) = (in_turn(fields, "directions", layer)?, speed(fields, layer)?);
    let unit = |way: Point| times(way, 1.0 / length(way).max(1e-30));
    Ok(even::headings(ways.len() as u32, speed, |spot| unit(ways[spot.number()])))
}

pub(super) fn polyline(fields: &Fields, layer: &mut Context) -> Init {
    let (mut points, is_closed) = (vectors(fields, "points")?, fields.flag("closed")?);
    points.extend(is_closed.then_some(points[0]));
    let segments = points.windows(2).map(|ends| between(ends[0], ends[1])).collect();
    on_segments(fields, layer, segments, 0.0, points.first() == points.last())
}

pub(super) fn image(fields: &Fields, layer: &mut Context) -> Init {
    let name = fields.given.required("texture")?;
    let image = layer.assets.image(&name)?;
    if image.silhouette.runs.is_empty() {
        return Err(name.error("this picture has no opaque pixels"));
    }
    let width = fields.number("width")?;
    let height = width * f64::from(image.height) / f64::from(image.width);
    in_silhouette(fields, layer, &image.silhouette, [width, height])
}

pub(super) fn text(fields: &Fields, layer: &mut Context) -> Init {
    let (text, font) = (fields.read("text", crate::text::read)?, fields.given.get("font")?);
    let name = font.as_ref().map(|it| it.text()).transpose()?;
    let absent = || {
        layer.assets.not_found(font.as_ref().unwrap_or(fields.given.node()), AssetKind::Font, false)
    };
    let (lettering, em) =
        (layer.assets.lettering(name, &text).ok_or_else(absent)?, fields.number("height")?);
    if lettering.silhouette.runs.is_empty() {
        layer.is_blank = true;
        return on_segments(fields, layer, vec![Segment::default()], 0.0, true);
    }
    let widest = fields.given.optional("max_width", |it| it.number(UNSIGNED))?;
    let em = widest.map_or(em, |it| em.min(it / lettering.size()[0]));
    in_silhouette(fields, layer, &lettering.silhouette, lettering.size().map(|it| it * em))
}

fn in_silhouette(
    fields: &Fields,
    layer: &mut Context,
    shape: &Silhouette,
    [width, height]: [f64; 2],
) -> Init {
    let (across, down) = (width / f64::from(shape.columns), height / f64::from(shape.rows));
    let segment = |run: &[u32; 3]| {
        let [row, column, columns] = run.map(f64::from);
        let start = [column * across - width / 2.0, height / 2.0 - (row + 0.5) * down, 0.0];
        (start, [columns * across, 0.0, 0.0])
    };
    on_segments(fields, layer, shape.runs.iter().map(segment).collect(), down, true)
}
