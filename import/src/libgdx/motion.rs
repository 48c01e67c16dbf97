//! Where a libGDX emitter's particles start, and how they move.

use serde_json::{Value, json};

use super::scaled::Scaled;
use crate::Result;
use crate::fields::{Fields, quoted};
use crate::written::{Span, object};

const SPEEDS: std::ops::RangeInclusive<f64> = -1e6..=1e6;
const TURNS: std::ops::RangeInclusive<f64> = -21_600.0..=21_600.0;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Point,
    Line,
    Square,
    Ellipse,
    /// An arc of an ellipse's rim, in degrees.
    Rim(Span),
}

pub(super) struct Motion {
    shape: Shape,
    size: [Scaled; 2],
    offset: [Span; 2],
    speed: Option<Scaled>,
    angle: Scaled,
    /// Wind and gravity, which are velocities.
    drift: [Option<Scaled>; 2],
}

impl Motion {
    pub fn read(blocks: &mut Fields) -> Result<Motion> {
        let mut block = blocks.object("Spawn Shape")?;
        let (name, has_edges) =
            (block.text("shape")?.unwrap_or_default().to_lowercase(), block.flag("edges")?);
        let shape = match (&*name, block.text("side")?.map(|it| it.to_lowercase()).as_deref()) {
            ("point" | "", _) => Shape::Point,
            ("line", _) => Shape::Line,
            ("square", _) => Shape::Square,
            ("ellipse", _) if !has_edges => Shape::Ellipse,
            ("ellipse", Some("top")) => Shape::Rim(Span(-179.0, 0.0)),
            ("ellipse", Some("bottom")) => Shape::Rim(Span(0.0, 179.0)),
            ("ellipse", _) => Shape::Rim(Span(0.0, 360.0)),
            _ => {
                return Err(block.error(
                    "shape",
                    format_args!(
                        "expected point, line, square or ellipse, found {:?}",
                        quoted(&name)
                    ),
                ));
            }
        };
        let mut read = |key| Scaled::read(blocks, key);
        let speed = read("Velocity")?;
        let drift = [read("Wind")?, read("Gravity")?]
            .map(|it| it.filter(|it| speed.is_some() && !it.is_zero()));
        Ok(Motion {
            shape,
            size: [read("Spawn Width")?, read("Spawn Height")?].map(Option::unwrap_or_default),
            offset: [read("X Offset")?, read("Y Offset")?].map(|it| it.unwrap_or_default().low),
            angle: read("Angle")?.unwrap_or_default(),
            speed,
            drift,
        })
    }

    /// A side of the shape that changes over the cycle.
    pub fn changing_size(&self) -> Option<&Scaled> {
        self.size.iter().find(|side| side.varies() && self.shape != Shape::Point)
    }

    fn heads_outward(&self) -> bool {
        matches!(self.shape, Shape::Rim(_))
            && self.angle.shares.len() <= 1
            && self.size.iter().all(|it| !it.is_zero())
    }

    fn is_steered(&self) -> bool {
        self.speed.as_ref().is_some_and(|it| {
            it.varies() || self.angle.varies() || self.drift.iter().any(Option::is_some)
        })
    }

    /// For the particles that are born at a share of the duration.
    pub fn init(&self, time: f64) -> Value {
        let [width, height] = self.size.each_ref().map(|side| side.at(time).middle());
        let is_round =
            matches!(self.shape, Shape::Ellipse | Shape::Rim(_)) && width != 0.0 && height != 0.0;
        let radius = width.abs() / 2.0;
        let shape = match self.shape {
            Shape::Line => Some(json!({ "type": "line", "from": [0, 0], "to": [width, height] })),
            Shape::Square => Some(json!({ "type": "box", "size": [width.abs(), height.abs()] })),
            Shape::Ellipse if is_round => Some(json!({ "type": "circle", "radius": radius })),
            Shape::Rim(arc) if is_round => {
                Some(object! { "type": "circle", "radius": radius, "arc": arc, "surface": true })
            }
            _ => None,
        };
        // A steered particle's speed comes from its curve, and its angle too if that has one.
        let launch = self.speed.as_ref().filter(|_| !self.angle.varies()).map(|speed| {
            let speed = if self.is_steered() { Span::default() } else { speed.at(0.0) };
            match self.heads_outward() && is_round {
                true => object! { "type": "radial_velocity", "speed": speed },
                false => object! { "type": "velocity_2d", "angle": self.angle.at(0.0).as_heading(), "speed": speed },
            }
        });
        let squash = (is_round && width != height).then(|| {
            json!({ "type": "transform", "matrix": [[1, 0, 0], [0, (height / width).clamp(-1e4, 1e4), 0], [0, 0, 1]] })
        });
        let offset = (self.offset != [Span::default(); 2])
            .then(|| object! { "type": "point", "position": self.offset.map(Value::from) });
        [shape, launch, squash, offset].into_iter().flatten().collect()
    }

    pub fn update(&self) -> Value {
        let [x, y] = self.drift.each_ref().map(|it| it.as_ref().map(|it| it.curve(SPEEDS)));
        let steering = self.speed.as_ref().filter(|_| self.is_steered()).map(|speed| {
            let turn = self.angle.varies().then(|| self.angle.curve(TURNS));
            json!({ "type": "velocity_over_life", "speed": speed.curve(SPEEDS), "turn": turn, "x": x, "y": y })
        });
        steering.into_iter().collect()
    }

    /// Turns a look by the emitter's `Rotation`, and if it is aligned by its `Angle` too, whatever the
    /// speed does.
    pub fn turn(&self, look: &mut Value, own: Scaled, options: &mut Fields) -> Result<()> {
        let speeds = self.speed.as_ref().map(Scaled::extremes).unwrap_or_default();
        // Only its velocity tells which angle a moving particle drew.
        let is_drawn = !speeds.is_zero() && (self.heads_outward() || !self.angle.is_shared());
        let rotation = match (options.flag("aligned")?, self.angle.constant(), own.constant()) {
            (false, ..) => own,
            (_, Some(angle), _) if !is_drawn => own.plus(angle),
            (_, _, Some(own)) if !is_drawn => self.angle.plus(own),
            _ => {
                look["facing"] = json!("velocity");
                let reverses = speeds.0 < 0.0 && speeds.1 > 0.0;
                if self.drift.iter().any(Option::is_some) || speeds.is_zero() || reverses {
                    options.warn(
                        "aligned",
                        "sprites point along all of their motion, wind and gravity included",
                    );
                }
                own.plus(if speeds.0 < 0.0 && !reverses { 180.0 } else { 0.0 })
            }
        };
        look["rotation"] = (!rotation.is_zero()).then(|| rotation.curve(-1e6..=1e6)).into();
        Ok(())
    }
}
