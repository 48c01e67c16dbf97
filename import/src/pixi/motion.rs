//! How Pixi's particles move, and which way their sprites point. y is down.
//!
//! A sprite keeps the heading that it was born with. A look's `rotation` is a draw of its own, so where
//! headings differ the sprite faces its velocity instead, less whatever has turned that since.

use serde_json::{Value, json};

use super::start::Start;
use super::track::{Ease, Track};
use super::{Traits, path};
use crate::fields::Fields;
use crate::written::{self, Span, TICK, object};

/// Pixels a second that nobody sees, and that keep the heading of a particle which stands still.
const CREEP: f64 = 0.001;
/// Degrees between a sprite and its own heading that go unnoticed.
const SLIGHT_TURN: f64 = 10.0;
/// Beyond this many degrees, `Start::launch_spread` gives speeds that differ visibly from Pixi's.
const WIDE_SPREAD: f64 = 45.0;

#[derive(Default)]
pub(super) enum Movement {
    #[default]
    Still,
    /// Along the heading, with `draw` multiplying the speed. A path is a formula for the way aside.
    Along { speed: Track<1>, draw: Span, path: Option<String> },
    /// `limit` is the highest speed, or 0.
    Accelerated { speed: Span, acceleration: [f64; 2], limit: f64, turns: bool },
}

pub(super) struct Course<'a> {
    pub traits: &'a Traits,
    pub ease: &'a Ease,
    /// The mean, in seconds.
    pub life: f64,
    pub start: Start,
    pub place: [f64; 2],
    pub fields: &'a Fields,
}

#[derive(Default)]
struct Travel {
    launch: Vec<Value>,
    update: Vec<Value>,
    /// The sprite's angle to its velocity, if it faces that.
    facing: Option<Value>,
}

impl Course<'_> {
    /// A layer's `init` and `update`, and the keys of its look that turn the sprite.
    pub fn layer(&self) -> (Value, Vec<(&'static str, Value)>) {
        let Travel { launch, update, facing } = match &self.traits.movement {
            Movement::Still => self.still(),
            &Movement::Accelerated { speed, acceleration, limit, turns } => {
                self.accelerated(speed, acceleration, limit, turns)
            }
            Movement::Along { speed, draw, path } => {
                match path.as_ref().and_then(|formula| path::course(formula, speed, *draw, self)) {
                    Some(points) => self.winding(&points, *draw),
                    None => self.straight(speed, *draw),
                }
            }
        };
        let position = [0, 1].map(|axis| self.place[axis] + self.start.center[axis]);
        // Last, so that "away from the centre" is from the shape's.
        let offset =
            (position != [0.0; 2]).then(|| json!({ "type": "point", "position": position }));
        let init: Vec<_> =
            self.start.shape.clone().into_iter().chain(launch).chain(offset).collect();
        (json!({ "init": init, "update": update }), self.turning(facing))
    }

    /// Whether sprites start at angles that are more than so many degrees apart.
    fn headings_differ(&self, degrees: f64) -> bool {
        self.traits.fixed_rotation.is_none() && self.start.headings.width() > degrees
    }

    fn warn_of_own_angles(&self) {
        if self.headings_differ(SLIGHT_TURN) && self.traits.spin.is_zero() {
            self.fields.warn("rotation", "a sprite draws its own angle from the range of headings");
        }
    }

    fn still(&self) -> Travel {
        match self.start.is_patterned() && self.headings_differ(0.0) {
            true => self.even(Span::exactly(CREEP)),
            false => Travel::default(),
        }
    }

    /// At one speed, which may be backward.
    fn even(&self, speed: Span) -> Travel {
        if speed.is_zero() {
            return self.still();
        }
        let (turn, speed) = if speed.1 <= 0.0 { (180.0, speed.times(-1.0)) } else { (0.0, speed) };
        let goes_both_ways = speed.0 < 0.0;
        if goes_both_ways {
            self.warn_of_own_angles();
        }
        let is_steered = !self.start.spread.is_zero();
        Travel {
            launch: self.start.launch(if is_steered { forward(speed) } else { speed }, turn),
            update: Vec::from_iter(is_steered.then(|| self.steering(speed.into()))),
            facing: (self.headings_differ(0.0) && !goes_both_ways)
                .then(|| (turn != 0.0).then_some(turn).into()),
        }
    }

    fn steering(&self, speed: Value) -> Value {
        let turn = Some(self.start.spread).filter(|it| !it.is_zero());
        object! { "type": "velocity_over_life", "speed": speed, "turn": turn }
    }

    fn straight(&self, speed: &Track<1>, draw: Span) -> Travel {
        let [first] = speed.at(self.ease, 0.0);
        if !speed.curve(self.ease, |[speed]| json!(speed)).is_object() {
            return self.even(draw.times(first));
        } else if first == 0.0 {
            self.fields.warn("speed", "starts at 0, and in Pixi such particles never move");
            return self.still();
        }
        // Below 0 Pixi turns a particle round on every frame, so that it gets nowhere.
        let faces = self.headings_differ(0.0);
        let curve = speed.with_zero_crossings().curve(self.ease, |[speed]| {
            draw.times(speed).within(if faces { CREEP } else { 0.0 }, f64::MAX).into()
        });
        let is_ramp = self.start.spread.is_zero() && curve["to"].is_number() && draw.width() == 0.0;
        Travel {
            launch: self.start.launch(forward(draw.times(first)), 0.0),
            update: vec![match is_ramp {
                true => json!({ "type": "speed_over_life", "to": curve["to"] }),
                false => self.steering(curve),
            }],
            facing: faces.then_some(Value::Null),
        }
    }

    fn winding(&self, points: &[path::Point], draw: Span) -> Travel {
        let (first, spread) = (&points[0], self.start.spread);
        let faces = self.headings_differ(SLIGHT_TURN) && points.iter().all(|it| it.speed >= 0.0);
        if !faces {
            self.warn_of_own_angles();
        }
        let speeds = points.iter().map(|it| {
            (
                it.time,
                if faces { forward(draw.times(it.speed)) } else { draw.times(it.speed) }.into(),
            )
        });
        let turns = points.iter().map(|it| (it.time, spread.plus(Span::exactly(it.turn)).into()));
        // A velocity is that of the middle of the last tick, and a newborn's has not been turned yet.
        let tick = TICK / self.life.max(TICK);
        let back = points.iter().map(|it| (it.time + tick / 2.0, json!(-it.turn)));
        let back = [(0.0, json!(0)), (0.99 * tick, json!(0))].into_iter().chain(back);
        Travel {
            launch: self
                .start
                .launch(forward(draw.times(first.speed * first.turn.to_radians().cos())), 0.0),
            update: vec![object! {
                "type": "velocity_over_life",
                "speed": written::curve(speeds, false),
                "turn": written::curve(turns, false),
            }],
            facing: faces.then(|| written::curve(back, false)),
        }
    }

    fn accelerated(&self, speed: Span, acceleration: [f64; 2], limit: f64, turns: bool) -> Travel {
        if acceleration == [0.0; 2] && limit <= 0.0 && !turns {
            return self.even(speed);
        }
        if self.start.spread.width() > WIDE_SPREAD && !speed.is_zero() {
            let what = "so wide a range, added to a shape's direction under acceleration, varies the speed too";
            self.fields.warn("rotation", what);
        }
        if !turns && (!speed.is_zero() || self.start.is_patterned()) {
            self.warn_of_own_angles();
        }
        let gravity = json!({ "type": "gravity", "acceleration": acceleration });
        let limit = (limit > 0.0).then(|| json!({ "type": "speed_limit", "speed": limit }));
        Travel {
            launch: self.start.launch_spread(speed),
            update: [gravity].into_iter().chain(limit).collect(),
            facing: turns.then_some(Value::Null),
        }
    }

    fn turning(&self, facing: Option<Value>) -> Vec<(&'static str, Value)> {
        let Traits { spin, spin_acceleration, fixed_rotation, movement, .. } = self.traits;
        let anticlockwise = |span: Span| Value::from((!span.is_zero()).then(|| span.times(-1.0)));
        let mut keys = match facing {
            Some(angle) => vec![("facing", json!("velocity")), ("rotation", angle)],
            None => vec![(
                "rotation",
                anticlockwise(fixed_rotation.map_or(self.start.headings, Span::exactly)),
            )],
        };
        if !matches!(movement, Movement::Accelerated { turns: true, .. }) {
            keys.extend([
                ("spin", anticlockwise(*spin)),
                ("spin_acceleration", anticlockwise(Span::exactly(*spin_acceleration))),
            ]);
        }
        keys
    }
}

/// Speeds that say which way a particle heads.
fn forward(speed: Span) -> Span {
    speed.within(CREEP, f64::MAX)
}
