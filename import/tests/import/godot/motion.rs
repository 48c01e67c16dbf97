//! When particles come, and how they move.

use serde_json::json;
use sparkcast_import::Options;

use super::extents::{load, ours};
use super::{cpu_2d, fixture, gpu, layers, scene};
use crate::support::*;

const THROWN: &str =
    "one_shot = true|amount = 1|lifetime = 4.0|spread = 0.0|initial_velocity_min = 100.0";

#[test]
fn a_particle_falls_as_physics_says_with_y_up_at_any_speed_scale() {
    for pace in [1.0, 2.0] {
        let falling =
            cpu_2d("", &format!("{THROWN}|gravity = Vector2(0, 50)|speed_scale = {pace}"));
        let [Seen { x, y, .. }] = seen(&falling, 2.0 / pace)[..] else { panic!() };
        assert_near(x, 200.0, 0.1);
        assert_near(y, -100.0, 2.0);
        assert_eq!(seen(&falling, 4.1 / pace).len(), 0);
    }
}

#[test]
fn damping_takes_the_same_speed_each_second_and_then_holds() {
    let braked = cpu_2d("", &format!("{THROWN}|damping_min = 50.0"));
    for (seconds, x) in [(1.0, 75.0), (2.0, 100.0), (3.5, 100.0)] {
        assert_near(seen(&braked, seconds)[0].x, x, 1.0);
    }
}

#[test]
fn a_curve_on_a_force_is_named_and_ends_where_the_curve_would() {
    let rising = "[sub_resource type='Curve' id='c']|_data = [Vector2(0, 0), 0.0, 1.0, 0, 0, Vector2(1, 1), 1.0, 0.0, 0, 0]";
    let pushed = cpu_2d(
        rising,
        &format!("{THROWN}|linear_accel_min = 60.0|linear_accel_curve = SubResource('c')"),
    );
    assert_warns(&pushed, &["P.linear_accel_curve: is taken at its mean"]);
    // An acceleration of 15 t adds 2.5 t³.
    assert_near(seen(&pushed, 3.98)[0].x, 398.0 + 2.5 * 3.98_f64.powi(3), 4.0);
}

#[test]
fn explosiveness_squeezes_each_cycle_and_preprocess_starts_within_one() {
    let counts = |properties: &str, times: [f64; 3]| {
        let imported = cpu_2d("", &format!("amount = 60|lifetime = 2.0|{properties}"));
        times.map(|time| seen(&imported, time).iter().filter(|it| it.age < 1.0).count())
    };
    assert_eq!(counts("", [1.0, 2.0, 5.0]), [30; 3]);
    assert_eq!(counts("explosiveness = 0.75", [0.25, 1.75, 4.75]), [30, 0, 60]);
    assert_eq!(counts("explosiveness = 1.0|one_shot = true", [0.0, 0.9, 2.5]), [60, 60, 0]);
    assert_eq!(counts("explosiveness = 1.0|preprocess = 1.5", [0.0, 0.75, 1.75]), [0, 60, 0]);
}

#[test]
fn a_few_particles_come_on_time_and_the_ratio_thins_many() {
    let three = cpu_2d("", "amount = 3|lifetime = 3.0");
    assert_eq!([0.0, 0.9, 1.0, 2.0, 7.5].map(|time| seen(&three, time).len()), [1, 1, 2, 3, 3]);
    assert_eq!(seen(&gpu("2D", "", "", "amount = 240|amount_ratio = 0.25"), 2.0).len(), 60);
}

#[test]
fn emitters_keep_their_own_cycles_in_one_effect() {
    let node = |name: &str, x: u32, properties: &str| {
        format!(
            "[node name='{name}' type='CPUParticles2D' parent='.']|position = Vector2({x}, 0)|gravity = Vector2(0, 0)|explosiveness = 1.0|{properties}|"
        )
    };
    let nodes = [
        node("A", 0, "lifetime = 1.0"),
        node("B", 1, "lifetime = 1.5|preprocess = 0.5"),
        node("C", 2, "one_shot = true"),
    ];
    let imported = read(scene(&format!("[node name='Root' type='Node2D']|{}", nodes.concat())));
    let age = |x: f64, time| {
        seen(&imported, time).iter().find(|it| (it.x - x).abs() < 0.1).map(|it| it.age)
    };
    assert_eq!([0.0, 1.0, 2.0].map(|x| age(x, 0.25)), [Some(0.25), Some(0.75), Some(0.25)]);
    assert_eq!([0.0, 1.0, 2.0].map(|x| age(x, 3.25)), [Some(0.25), Some(0.75), None]);
}

#[test]
fn one_emitter_is_taken_at_the_origin_with_its_sub_emitters() {
    let rocket = load(&fixture("yard.tscn"), Some("Rocket")).unwrap();
    let [parent, stars] = layers(&rocket) else { panic!() };
    assert_eq!(parent["on_death"], json!([{ "layer": "Stars", "count": 4 }]));
    assert!(stars["emit"].is_null());
    let [_, _, near, _, _, far] = ours(&rocket, None, 30).unwrap();
    assert_near(near.midpoint(far), 0.0, 0.05);

    let root = scene(
        "[node name='P' type='CPUParticles2D']|position = Vector2(7, 3)|gravity = Vector2(0, 0)",
    );
    let mut options = Options::default();
    let place = |options: &Options| {
        seen(&attempt(&root, options).unwrap(), 0.0).iter().map(|it| [it.x, it.y]).next()
    };
    assert_eq!(place(&options), Some([7.0, -3.0]));
    options.emitter = Some(".".to_owned());
    assert_eq!(place(&options), Some([0.0, 0.0]));
}

#[test]
fn a_sub_emitter_bears_no_more_than_its_amount_and_never_itself() {
    let child = "sub_emitter = NodePath('Child')|amount = 10
        [node name='Child' type='GPUParticles2D' parent='.']|amount = 50|process_material = SubResource('p')|sub_emitter = NodePath('..')";
    let imported = gpu(
        "2D",
        "",
        "sub_emitter_mode = 1|sub_emitter_frequency = 20.0|sub_emitter_keep_velocity = true",
        child,
    );
    assert_eq!(
        layers(&imported)[0]["on_path"],
        json!([{ "layer": "Child", "rate": 5, "inherit_velocity": 1 }])
    );
    assert_warns(&imported, &["Child.sub_emitter: is missing, leads in a circle"]);
    let at_start = gpu("2D", "", "sub_emitter_mode = 4|sub_emitter_amount_at_start = 3", child);
    assert_near(seen(&at_start, 3.0).len() as f64, 40.0, 4.0);
}

#[test]
fn an_attractor_pulls_and_a_collider_that_is_left_out_is_named() {
    let others = "[node name='Pull' type='GPUParticlesAttractorSphere3D' parent='.']|position = Vector3(2, 0, 0)|radius = 4.0|strength = 2.0
        [node name='Field' type='GPUParticlesCollisionSDF3D' parent='.']
        [node name='Far' type='GPUParticlesCollisionBox3D' parent='.']|position = Vector3(0, 50, 0)";
    let imported = gpu(
        "3D",
        "[sub_resource type='QuadMesh' id='q']",
        "collision_mode = 2",
        &format!("amount = 1|draw_pass_1 = SubResource('q')|{others}"),
    );
    // Halfway to the attractor's edge it has half of its strength.
    assert_near(seen(&imported, 0.5)[0].x, 0.125, 0.01);
    assert_warns(
        &imported,
        &["Field: particles do not meet a GPUParticlesCollisionSDF3D", "meets the scene's solids"],
    );
}

#[test]
fn scale_and_flip_act_on_a_whole_scene() {
    for name in ["camp.tscn", "yard.tscn"] {
        let (file, mut options) = (std::fs::read(fixture(name)).unwrap(), Options::default());
        let plain = pooled(&attempt(&file, &options).unwrap(), 4, 0.7);
        (options.scale, options.flip_y) = (0.5, true);
        let changed = pooled(&attempt(&file, &options).unwrap(), 4, 0.7);
        let figures: [fn(&Seen) -> f64; 3] = [|it| it.x, |it| it.y, |it| it.look.size.into()];
        for (of, factor) in figures.into_iter().zip([0.5, -0.5, 0.5]) {
            let expected = mean(&plain, of) * factor;
            assert_near(mean(&changed, of), expected, expected.abs() * 0.05);
        }
    }
}
