//! Evenly spaced shapes. The compiler lists their places, and particles take them in turn.
//!
//! Each function maps a [`Spot`] onto a shape so that equal shares of the spots get equal shares of
//! the shape. The spots themselves form a lattice with no two close together.

use std::f64::consts::{SQRT_2, TAU};

use sparkcast_protocol::{InitKind, Row};

use super::{Draft, NO_VECTOR};
use crate::numbers::{Point, Range, plus, times};
use crate::scales::{Scales, factor, rows};

/// One of a number of places.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    index: f64,
    places: f64,
}

impl Spot {
    /// Counted from 0.
    pub fn number(self) -> usize {
        self.index as usize
    }

    /// The middle of its own share of 0 to 1.
    pub fn first(self) -> f64 {
        (self.index + 0.5) / self.places
    }

    /// From 0 to 1 along a path, whose end is left out where it is the start again.
    pub fn along(self, is_loop: bool) -> f64 {
        match self.places - f64::from(!is_loop) {
            0.0 => 0.5,
            gaps => self.index / gaps,
        }
    }

    /// A second coordinate, by the golden ratio.
    fn second(self) -> f64 {
        self.stepped(0.618_033_988_749_894_9)
    }

    /// A second and a third, by the plastic ratio, which does for two what the golden does for one.
    fn others(self) -> [f64; 2] {
        [0.754_877_666_246_692_7, 0.569_840_290_998_053_2].map(|step| self.stepped(step))
    }

    fn stepped(self, step: f64) -> f64 {
        (0.5 + self.index * step).fract()
    }
}

fn list(places: u32, place: impl Fn(Spot) -> Point) -> Vec<Point> {
    (0..places).map(|index| place(Spot { index: index.into(), places: places.into() })).collect()
}

fn table(points: &[Point], encode: impl Fn(Range) -> Range) -> Vec<Row> {
    let row = |&[x, y, z]: &Point| [x, y, z, 0.0].map(|it| encode(Range::exactly(it)).rounded()[0]);
    points.iter().map(row).collect()
}

/// Places in a shape of size 1, which each particle scales by its own draw from `size`.
pub(super) fn points(places: u32, size: Range, place: impl Fn(Spot) -> Point) -> Draft<InitKind> {
    let points = list(places, |spot| times(place(spot), size.high));
    let share = factor(size.times(1.0 / size.high.max(1e-30)));
    Draft::new(InitKind::Points, move |_| rows(NO_VECTOR, share))
        .with_table(move |scales| table(&points, |it| scales.length(it)))
}

/// Directions, along which each particle has its own draw from `speed`.
pub(super) fn headings(
    places: u32,
    speed: Range,
    heading: impl Fn(Spot) -> Point,
) -> Draft<InitKind> {
    let headings = list(places, heading);
    Draft::new(InitKind::Headings, move |scales: Scales| rows(NO_VECTOR, scales.speed(speed)))
        .with_table(move |_| table(&headings, factor))
}

/// The point at a share of a turn from `first` toward `second`.
fn around(turn: f64, radius: f64, [first, second]: [Point; 2]) -> Point {
    let (sine, cosine) = libm::sincos(turn * TAU);
    plus(times(first, radius * cosine), times(second, radius * sine))
}

/// The point at a share of a turn around y.
fn around_y(turn: f64, radius: f64, y: f64) -> Point {
    plus(around(turn, radius, [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]), [0.0, y, 0.0])
}

/// `hole` is the share of the area that is left empty.
pub(super) fn in_circle(spot: Spot, arc: Range, hole: f64, plane: [Point; 2]) -> Point {
    let width = arc.high - arc.low;
    let (share, area) = match hole {
        ..1.0 => (spot.second(), hole + (1.0 - hole) * spot.first()),
        _ => (spot.along(width % 360.0 == 0.0), 1.0),
    };
    around((arc.low + width * share) / 360.0, libm::sqrt(area), plane)
}

/// In the part of a ball that is above the height `lowest`, as seen from its middle.
pub(super) fn in_ball(spot: Spot, lowest: f64, is_surface: bool) -> Point {
    let ([level, turn], depth) = match is_surface {
        true => ([spot.first(), spot.second()], 1.0),
        false => (spot.others(), libm::cbrt(spot.first())),
    };
    let y = 1.0 - (1.0 - lowest) * level;
    times(around_y(turn, libm::sqrt(1.0 - y * y), y), depth)
}

pub(super) fn in_box(spot: Spot, half: Point) -> Point {
    let [a, b] = if half[2] == 0.0 { [spot.second(), 0.5] } else { spot.others() };
    let shares = [spot.first(), a, b];
    [0, 1, 2].map(|axis| half[axis] * (2.0 * shares[axis] - 1.0))
}

pub(super) fn on_box(spot: Spot, half: Point) -> Point {
    let area = |face: usize| half[(face / 2 + 1) % 3] * half[(face / 2 + 2) % 3];
    let (face, share) = pick((0..6).map(area), spot.first());
    let mut point = [0.0; 3];
    for (step, share) in [(face % 2) as f64, share, spot.second()].into_iter().enumerate() {
        let axis = (face / 2 + step) % 3;
        point[axis] = half[axis] * (2.0 * share - 1.0);
    }
    point
}

pub(super) fn in_cone(spot: Spot, radius: f64, height: f64, is_surface: bool) -> Point {
    let (level, [area, turn]) = match is_surface {
        true => (libm::sqrt(spot.first()), [1.0, spot.second()]),
        false => (libm::cbrt(spot.first()), spot.others()),
    };
    around_y(turn, radius * level * libm::sqrt(area), height * level)
}

pub(super) fn in_torus(spot: Spot, tube: f64, is_surface: bool) -> Point {
    // Neighbours along the ring are farther apart with this pair than with `others`.
    let (share, area) = (spot.second(), if is_surface { 1.0 } else { spot.stepped(SQRT_2) });
    let depth = tube * libm::sqrt(area);
    // The outside of the tube is longer, and gets more of the spots.
    let angle = (0..32)
        .fold(share * TAU, |angle, _| angle.midpoint(share * TAU - depth * libm::sin(angle)));
    around_y(spot.first(), 1.0 + depth * libm::cos(angle), depth * libm::sin(angle))
}

/// Which of some lengths a share of their sum ends in, and how far into it.
fn pick(lengths: impl Iterator<Item = f64> + Clone, share: f64) -> (usize, f64) {
    let (mut left, mut found) = (share * lengths.clone().sum::<f64>(), (0, 0.0));
    for (index, length) in lengths.enumerate().filter(|&(_, length)| length > 0.0) {
        found = (index, (left / length).min(1.0));
        left -= length;
        if left < 0.0 {
            break;
        }
    }
    found
}
