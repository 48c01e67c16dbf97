//! The scene's solids, forces and wind, beside what physics says of them.

mod air;
mod history;
mod leaks;
mod solids;

use std::collections::BTreeMap;
use std::io::Cursor;

use serde_json::{Value, json};
use sparkcast_effect::{Asset, AssetLimits, Assets, bake_collider, built_in_collider};
use sparkcast_json::Node;
use sparkcast_protocol::{AssetHash, AssetKind, ParticleEvent};
use sparkcast_scene::requests::{self, Asked, verbs};
use sparkcast_scene::{Command, Outcome, PropCommand, Refusal, Settings};

use crate::support::{Rig, one_layer, spec};

/// A command as a websocket would send it.
pub fn read(command: &Value, assets: &Assets) -> sparkcast_json::Result<Command> {
    let (verb, fields) = verbs::fields(&Node::root(command), &[])?;
    Ok(match requests::read(verb, &fields, assets)? {
        Asked::Put(kind, id, spec) => {
            Command::Prop(kind, PropCommand::Put(id.unwrap_or("it".into()), spec))
        }
        Asked::Ready(command) => command,
        _ => unimplemented!("{command}"),
    })
}

/// A scene at tick 0, and the files that its solids can name.
struct Set {
    rig: Rig,
    assets: Assets,
    files: BTreeMap<AssetHash, Vec<u8>>,
}

impl Set {
    fn new() -> Set {
        Set::with(Settings::default())
    }

    fn with(settings: Settings) -> Set {
        let mut rig = Rig::empty();
        rig.submit(Command::Open(Settings { lead: 0, ..settings })).unwrap();
        rig.go(0);
        Set { rig, assets: Assets::default(), files: BTreeMap::new() }
    }

    fn store(&mut self, kind: AssetKind, name: &str, file: &[u8]) -> &mut Set {
        let (asset, drawn) = Asset::read(kind, file, AssetLimits::WIDEST).unwrap();
        self.assets.insert(kind, name, asset);
        self.files.extend(drawn.map(|file| (AssetHash::of(&file), file)));
        self
    }

    /// Stores the picture "hills", whose heights go from 0 to 1.
    fn hills(&mut self, side: u32, height: impl Fn(f64, f64) -> f64) -> &mut Set {
        let share = |at: u32| f64::from(at) / f64::from(side - 1);
        let pixel = |x, z| image::Luma([(height(share(x), share(z)) * 65535.0).round() as u16]);
        let mut file = Cursor::new(Vec::new());
        let picture = image::ImageBuffer::from_fn(side, side, pixel);
        picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
        self.store(AssetKind::Texture, "hills", file.get_ref())
    }

    fn attempt(&mut self, command: Value) -> Result<Outcome, Refusal> {
        let outcome = self.rig.submit(read(&command, &self.assets).map_err(Refusal::Invalid)?)?;
        for hash in Vec::from_iter(self.rig.scene.level().lacking().map(|it| it.1.clone())) {
            let baked = || bake_collider(&self.files[&hash]).unwrap();
            self.rig.scene.supply(built_in_collider(&hash).unwrap_or_else(baked));
        }
        Ok(outcome)
    }

    #[track_caller]
    fn ask(&mut self, kind: &str, mut fields: Value) -> &mut Set {
        fields["type"] = json!(kind);
        self.attempt(fields).unwrap();
        self
    }

    fn play(&mut self, layer: Value) -> &mut Set {
        self.rig.create("it", spec(&one_layer(layer))).unwrap();
        self
    }

    /// The position and the velocity of the only particle.
    fn at(&mut self, tick: i64) -> ([f64; 3], [f64; 3]) {
        let [particle] = &self.rig.go(tick).particles()[..] else { panic!("not one at {tick}") };
        (particle.position, particle.velocity)
    }

    /// All up to a tick.
    fn hits(&mut self, tick: i64) -> Vec<ParticleEvent> {
        self.rig.go(tick).reported(tick + 1)
    }
}

fn reporting(mut layer: Value) -> Value {
    layer["events"] = json!(["collided"]);
    layer
}

fn collide(bounce: f64, friction: f64) -> Value {
    json!({ "type": "collide", "with": "scene", "bounce": bounce, "friction": friction })
}

fn gravity() -> Value {
    json!({ "type": "gravity", "acceleration": [0, -10] })
}
