//! Where Pixi's particles start, and which way they head. y is down.

use serde_json::{Value, json};
use sparkcast_protocol::Layer;

use crate::Result;
use crate::fields::Fields;
use crate::written::{Span, object};

const ALL_AROUND: Span = Span(0.0, 360.0);

#[derive(Default)]
pub(super) enum Shape {
    #[default]
    Point,
    Rectangle {
        center: [f64; 2],
        size: [f64; 2],
    },
    Torus {
        center: [f64; 2],
        radius: Span,
        faces_out: bool,
    },
    Chain(Vec<[f64; 2]>),
    /// A spacing of 0 is at random.
    Burst {
        start: f64,
        spacing: f64,
        distance: f64,
    },
}

impl Shape {
    pub fn rectangle(fields: &mut Fields) -> Result<Shape> {
        let [x, y, width, height] = fields.numbers(["x", "y", "w", "h"])?;
        Ok(Shape::Rectangle {
            center: [x + width / 2.0, y + height / 2.0],
            size: [width.abs(), height.abs()],
        })
    }

    /// A list of points, or a list of such lists.
    pub fn chains(fields: &mut Fields, key: &str) -> Result<Shape> {
        let items = fields.list(key)?;
        if items.iter().filter(|item| item.is_array()).count() > 1 {
            fields.warn(key, "its chains are joined end to end");
        }
        let points = items.into_iter().flat_map(|item| match item {
            Value::Array(points) => points,
            point => vec![point],
        });
        points
            .map(|point| fields.below(key, point)?.numbers(["x", "y"]))
            .collect::<Result<_>>()
            .map(Shape::Chain)
    }
}

/// A layer's `init`, before the speed is known.
#[derive(Default)]
pub(super) struct Start {
    pub shape: Option<Value>,
    pub center: [f64; 2],
    /// Whether particles head away from the centre, and not along `arc`.
    is_outward: bool,
    arc: Span,
    /// How many evenly spaced directions there are in `arc`.
    places: Option<f64>,
    /// What each particle adds to the direction that the shape gives it, around 0.
    pub spread: Span,
    /// All the directions that particles can take.
    pub headings: Span,
}

impl Start {
    /// `wave` is the number of particles in one.
    pub fn new(shape: &Shape, heading: Span, wave: f64) -> Start {
        let heading = heading.as_heading();
        let plain = Start { arc: heading, headings: heading, ..Start::default() };
        let outward = Start {
            is_outward: true,
            arc: Span::exactly(heading.middle()),
            spread: Span::around([0.0, heading.width() / 2.0]),
            headings: ALL_AROUND,
            ..Start::default()
        };
        let ring = |radius: Span| object! { "type": "circle", "radius": radius.within(0.0, f64::MAX), "surface": true };
        let start = match *shape {
            Shape::Point => plain,
            Shape::Rectangle { center, size } => {
                Start { shape: Some(json!({ "type": "box", "size": size })), center, ..plain }
            }
            Shape::Chain(ref points) if points.iter().any(|point| *point != points[0]) => {
                Start { shape: Some(json!({ "type": "polyline", "points": points })), ..plain }
            }
            Shape::Chain(ref points) => {
                Start { center: points.first().copied().unwrap_or_default(), ..plain }
            }
            Shape::Torus { center, radius, faces_out: false } => {
                Start { shape: Some(ring(radius)), center, ..plain }
            }
            // On the very centre there would be no direction in the plane.
            Shape::Torus { center, radius, .. } => {
                Start { shape: Some(ring(radius.within(0.01, f64::MAX))), center, ..outward }
            }
            Shape::Burst { spacing: 0.0, distance: 0.0, .. } => {
                Start { arc: ALL_AROUND, headings: ALL_AROUND, ..plain }
            }
            Shape::Burst { spacing: 0.0, distance, .. } => {
                Start { shape: Some(ring(Span::exactly(distance.abs().max(0.01)))), ..outward }
            }
            Shape::Burst { start, spacing, distance } => {
                let count = wave.min(Layer::MAX_PLACES.into());
                let is_closed = (spacing.abs() * count - 360.0).abs() < 1e-3;
                let arc = Span::between([
                    start,
                    start + if is_closed { 360.0 } else { spacing * (count - 1.0) },
                ]);
                let mut shape = ring(Span::exactly(distance.abs()));
                (shape["arc"], shape["evenly"]) = (arc.into(), json!(count));
                Start {
                    shape: (distance != 0.0).then_some(shape),
                    is_outward: false,
                    arc: arc.plus(outward.arc),
                    places: Some(count),
                    headings: arc.plus(heading),
                    ..outward
                }
            }
        };
        // Nothing is left of the shape's direction once a whole turn's draw is added to it.
        match heading.width() {
            360.0.. => Start {
                shape: start.shape,
                center: start.center,
                arc: heading,
                headings: heading,
                ..Start::default()
            },
            _ => start,
        }
    }

    /// Whether a particle's heading goes with its place, or with those of the others in its wave.
    pub fn is_patterned(&self) -> bool {
        self.is_outward || self.places.is_some()
    }

    /// Modules that set particles off along the middle of the spread, turned by so many degrees.
    pub fn launch(&self, speed: Span, turn: f64) -> Vec<Value> {
        let arc = self.arc.plus(Span::exactly(turn));
        match self.is_outward {
            true => [radial(speed)].into_iter().chain(turned(arc.0)).collect(),
            false => vec![
                object! { "type": "velocity_2d", "angle": arc, "speed": speed, "evenly": self.places },
            ],
        }
    }

    /// Likewise over all of the spread. No `init` module turns a velocity by a draw, so its parts along
    /// and across the middle are drawn apart, each with the mean and the variance that it should have.
    pub fn launch_spread(&self, speed: Span) -> Vec<Value> {
        let half = self.spread.1.to_radians();
        if half < 1e-4 {
            return self.launch(speed, 0.0);
        }
        let square = speed.middle().powi(2) + speed.width().powi(2) / 12.0;
        let mean = speed.middle() * half.sin() / half;
        let across = square * (0.5 - (2.0 * half).sin() / (4.0 * half));
        let uniform =
            |mean: f64, variance: f64| Span::around([mean, (3.0 * variance.max(0.0)).sqrt()]);
        let (along, across) = (uniform(mean, square - across - mean * mean), uniform(0.0, across));
        let sideways = match self.is_outward {
            true => [radial(across)].into_iter().chain(turned(90.0)).collect(),
            false => self.launch(across, 90.0),
        };
        [sideways, self.launch(along, 0.0)].concat()
    }
}

fn radial(speed: Span) -> Value {
    object! { "type": "radial_velocity", "speed": speed }
}

/// A module that turns the velocity so far, unless that would change nothing.
fn turned(degrees: f64) -> Option<Value> {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let matrix = [[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]];
    (degrees % 360.0 != 0.0)
        .then(|| json!({ "type": "transform", "of": "velocity", "matrix": matrix }))
}
