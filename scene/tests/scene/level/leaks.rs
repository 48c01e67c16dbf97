//! Nothing gets through the scene's solids.

use fastrand::Rng;
use serde_json::{Value, json};
use sparkcast_protocol::AssetKind;

use super::Set;
use crate::support::{length, minus};

/// A closed ball of radius 1, whose flat faces are no nearer than 0.8 to its middle.
fn shell(rings: u32) -> String {
    let (mut file, around) = (String::new(), 2 * rings);
    for (ring, step) in (0..=rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let [down, turn] =
            [ring, step].map(|it| f64::from(it) * std::f64::consts::PI / f64::from(rings));
        let across = if ring % rings == 0 { 0.0 } else { down.sin() };
        file += &format!("v {} {} {}\n", across * turn.cos(), down.cos(), across * turn.sin());
    }
    for (ring, step) in (0..rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let [a, b] = [step, (step + 1) % around].map(|it| 1 + ring * around + it);
        file += &format!("f {a} {b} {} {}\n", b + around, a + around);
    }
    file
}

fn spray(rng: &mut Rng, speed: f64) -> Value {
    let bounce = [json!(0), json!(1), json!([0, 1])][rng.usize(..3)].clone();
    let update = json!([
        { "type": "gravity", "acceleration": [0.0, -speed * rng.f64()] },
        { "type": "collide", "with": "scene", "bounce": bounce, "friction": [0.0, rng.f64().round()] },
    ]);
    let init = json!([{ "type": "radial_velocity", "speed": [0.0, speed] }]);
    json!({ "emit": { "burst": 40 }, "life": 3, "init": init, "update": update, "max_speed": 2.0 * speed })
}

#[test]
fn a_closed_mesh_and_a_room_of_thin_boxes_hold_all_that_is_in_them_even_as_they_glide() {
    for seed in 0..72 {
        let (rng, mut set) = (&mut Rng::with_seed(seed), Set::new());
        let (size, turn) = (10f64.powf(rng.f64() * 4.0 - 1.5), [(); 4].map(|()| rng.f64() - 0.5));
        let speed = size * 10f64.powf(0.5 + rng.f64() * 2.0);
        let mut places = vec![[0.0; 3]];
        if seed % 3 == 0 {
            places = Vec::from_iter((0..6).map(|side| {
                let (mut position, mut sides) = ([0.0; 3], [size; 3]);
                (position[side / 2], sides[side / 2]) = (size * [0.5, -0.5][side % 2], size * 1e-4);
                set.ask("solid", json!({ "id": side.to_string(), "shape": "box", "size": sides, "position": position }));
                position
            }));
        } else {
            set.store(AssetKind::Mesh, "shell", shell(rng.u32(4..30)).as_bytes());
            set.ask("solid", json!({ "id": "0", "shape": "mesh", "mesh": "shell", "scale": size, "rotation": turn }));
        }
        set.play(spray(rng, speed)).rig.go(60);
        let shift = [size * 1.5, size * 0.5, 0.0].map(|it| it * (seed % 2) as f64);
        for (id, place) in places.into_iter().enumerate() {
            set.ask(
                "move_solid",
                json!({ "id": id.to_string(), "position": minus(place, shift), "glide": 1 }),
            );
        }
        let particles = set.rig.go(150).particles();
        let out =
            particles.iter().find(|it| length(minus(it.position, shift.map(|it| -it))) > size);
        assert!(particles.len() == 40 && out.is_none(), "seed {seed}: {out:?} of {size}");
    }
}

#[test]
fn nothing_sinks_into_rough_ground_or_gets_into_a_polygon() {
    for seed in 0..24 {
        let (rng, mut set) = (&mut Rng::with_seed(seed), Set::new());
        let size = 10f64.powf(rng.f64() * 4.0 - 1.0);
        // A bowl, with ripples.
        let height = |x: f64, z: f64| {
            1.8 * ((x - 0.5).powi(2) + (z - 0.5).powi(2))
                + 0.02 * (1.0 + (x * 40.0).sin() * (z * 30.0).cos())
        };
        let teeth = (0..=40)
            .map(|at| [f64::from(at - 20) * size / 4.0, -size * [0.1, 0.4][at as usize % 2]]);
        let comb = Vec::from_iter(teeth.chain([[5.0 * size, -size], [-5.0 * size, -size]]));
        let solid = match seed % 2 {
            0 => {
                json!({ "shape": "heightmap", "texture": "hills", "size": [4.0 * size, size, 4.0 * size], "position": [0.0, -size * 0.3] })
            }
            _ => json!({ "shape": "polygon", "points": comb }),
        };
        let speed = size * 10f64.powf(rng.f64() * 1.5);
        set.hills(129, height).ask("solid", solid).play(spray(rng, speed));
        let mut checked = 0;
        for particle in
            [2, 5, 12, 30, 80, 170].into_iter().flat_map(|it| set.rig.go(it).particles())
        {
            let [x, y, z] = particle.position.map(|it| it / size);
            let (is_over, ground) = match seed % 2 {
                0 => (x.abs().max(z.abs()) < 1.9, height(x / 4.0 + 0.5, z / 4.0 + 0.5) - 0.303),
                _ => (x.abs() < 4.9, -0.4001 + 0.3 * ((x * 4.0).rem_euclid(2.0) - 1.0).abs()),
            };
            // One that has gone over the rim may come back beneath it.
            assert!(
                !is_over || y > ground || y < -1.0,
                "seed {seed}: {x} {y} {z} is under {ground}"
            );
            checked += usize::from(is_over);
        }
        assert!(checked > 60, "seed {seed}: {checked}");
    }
}
