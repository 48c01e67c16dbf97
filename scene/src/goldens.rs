//! Scenes whose checksums are known, against which `sparkcast doctor` and `/doctor` test a device.

use serde::Deserialize;
use serde_json::Value;
use sparkcast_effect::{Effect, gallery};
use sparkcast_json::Node;
use sparkcast_protocol::{Factor, Position, Rotation, Seed, Tick, Timeline};

use crate::{Action, Command, LocalScene, Update};

const TESTED: &str = "the goldens are tested";

/// An effect, what is done to it, and what must come of that.
#[derive(Deserialize)]
pub struct Golden {
    /// What it is called in a report.
    pub name: String,
    /// Without it, the gallery's effect of that name.
    effect: Option<Value>,
    seed: Seed,
    /// Each is a tick, a glide in ticks, and a place. A burst follows each.
    #[serde(default)]
    moves: Vec<(Tick, u32, [f64; 3])>,
    /// A quaternion, a scale and an intensity that each move also glides to.
    pose: Option<([f64; 4], f64, f64)>,
    /// When its particles are counted.
    pub tick: Tick,
    /// How many there are then.
    pub particles: u64,
    /// Theirs, in hex.
    pub checksum: String,
}

impl Golden {
    /// All of them.
    pub fn all() -> Vec<Golden> {
        serde_json::from_str(include_str!("goldens.json")).expect(TESTED)
    }

    /// It reaches back at least a second from `tick`.
    pub fn timeline(&self) -> Timeline {
        let effect = match &self.effect {
            Some(definition) => Effect::read(&Node::root(definition)).expect(TESTED),
            None => gallery::get(&self.name).expect(TESTED).clone(),
        };
        let mut scene = LocalScene::playing(&effect, self.seed).expect(TESTED);
        for &(tick, glide, place) in &self.moves {
            scene.seek(tick);
            let burst = Action::Burst { count: 40, layer: None, position: None };
            let update = Update {
                position: Some(Position::from_units(place)),
                rotation: self.pose.map(|it| Rotation::from_quaternion(it.0)),
                scale: self.pose.map(|it| Factor::from_number(it.1)),
                intensity: self.pose.map(|it| Factor::from_number(it.2)),
                glide,
                ..Update::default()
            };
            for action in [update.into(), burst] {
                scene.submit(Command::Change(LocalScene::first_id(), action)).expect(TESTED);
            }
        }
        scene.seek(self.tick).clone()
    }
}
