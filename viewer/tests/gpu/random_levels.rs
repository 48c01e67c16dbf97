//! Random changes to a scene's solids, forces and wind.

use std::io::Cursor;
use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};
use sparkcast_effect::{Asset, AssetLimits, Assets, bake_collider, built_in_collider};
use sparkcast_json::Node;
use sparkcast_protocol::{AssetHash, AssetKind, Collider, Timeline};
use sparkcast_scene::requests::{self, Asked, verbs};
use sparkcast_scene::{Command, LocalScene, PropCommand};

static HILLS: LazyLock<(Assets, Collider)> = LazyLock::new(|| {
    let (mut rng, mut file) = (Rng::with_seed(1), Cursor::new(Vec::new()));
    let picture = image::ImageBuffer::from_fn(13, 9, |_, _| image::Luma([rng.u16(..)]));
    picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
    let (mut assets, kind) = (Assets::default(), AssetKind::Texture);
    let (asset, drawn) = Asset::read(kind, file.get_ref(), AssetLimits::WIDEST).unwrap();
    assets.insert(kind, "hills", asset);
    (assets, bake_collider(&drawn.unwrap()).unwrap())
});

/// Those that a timeline waits for.
pub fn colliders_for(timeline: &Timeline) -> Vec<Collider> {
    let collider = |hash: &AssetHash| built_in_collider(hash).unwrap_or_else(|| HILLS.1.clone());
    timeline.level().lacking().map(|it| collider(it.1)).collect()
}

fn solid(rng: &mut Rng, scale: f64) -> Value {
    let [a, b, c] = [(); 3].map(|()| scale * (0.2 + 2.0 * rng.f64()));
    match rng.u8(..8) {
        0 => json!({ "shape": "plane", "normal": [a, b, c] }),
        1 => json!({ "shape": "sphere", "radius": a / 2.0 }),
        2 => json!({ "shape": "box", "size": [a, b * rng.f64().round(), c * rng.f64().round()] }),
        3 => json!({ "shape": "capsule", "radius": a / 2.0, "height": a + b }),
        4 => {
            json!({ "shape": "polygon", "points": [[-a, -b], [0, -c / 9.0], [b, -a], [c / 3.0, c]] })
        }
        5 => json!({ "shape": "heightmap", "texture": "hills", "size": [4.0 * a, b, 4.0 * c] }),
        _ => {
            json!({ "shape": "mesh", "mesh": if rng.bool() { "rock" } else { "cone" }, "scale": 2.0 * a })
        }
    }
}

/// A change that is refused is left out.
pub fn change_level(scene: &mut LocalScene, rng: &mut Rng, scale: f64) {
    let place = [(); 3].map(|()| (rng.f64() - 0.5) * 3.0 * scale);
    let (radius, push) = (scale * 5.0 * rng.f64(), scale * 40.0 * (rng.f64() - 0.3));
    let (kind, mut command) = match rng.u8(..16) {
        0..=5 => ("solid", solid(rng, scale)),
        6..=9 => ("move_solid", json!({ "glide": rng.f64() * rng.f64().round() })),
        10 => ("force", json!({ "kind": "attractor", "radius": radius, "acceleration": push })),
        11 => (
            "force",
            json!({ "kind": "vortex", "radius": radius, "acceleration": push, "falloff": "none" }),
        ),
        12 => ("force", json!({ "kind": "blast", "radius": radius, "speed": push })),
        13 => ("move_force", json!({ "glide": 0.3 })),
        14 => ("remove_solid", json!({})),
        _ => ("wind", json!({ "wind": place, "gusts": rng.f64() * rng.f64().round() })),
    };
    command["type"] = json!(kind);
    if kind != "wind" {
        command["id"] = json!(rng.u8(..5).to_string());
    }
    if !["wind", "remove_solid"].contains(&kind) {
        (command["position"], command["rotation"]) =
            (json!(place), json!([(); 4].map(|()| rng.f64() - 0.5)));
    }
    if kind == "solid" && rng.u8(..5) == 0 {
        command["group"] = json!("a");
    }
    let (verb, fields) = verbs::fields(&Node::root(&command), &[]).unwrap();
    _ = scene.submit(match requests::read(verb, &fields, &HILLS.0).unwrap() {
        Asked::Put(kind, id, spec) => Command::Prop(kind, PropCommand::Put(id.unwrap(), spec)),
        Asked::Ready(command) => command,
        _ => unreachable!(),
    });
    colliders_for(scene.seek(sparkcast_protocol::Tick(0)))
        .into_iter()
        .for_each(|it| scene.supply(it));
}
