//! What one particle does at each shape.

use serde_json::{Value, json};
use sparkcast_effect::Effect;
use sparkcast_json::Node;
use sparkcast_protocol::{AssetKind, Contact};
use sparkcast_scene::{PropKind, Settings};

use super::{Set, collide, gravity, reporting};
use crate::support::{Rig, assert_near, dot, effect, length, plus, spec, thrown};

const ROOT_3: f64 = 1.732_050_807_568_877_2;

#[test]
fn a_shot_meets_each_shape_where_geometry_says_and_is_mirrored_there() {
    let tilted = [-0.5, ROOT_3 / 2.0, 0.0];
    let slope = [-1.0, 4.0, 0.0].map(|it| it / 17f64.sqrt());
    let ramp = "v -2 -0.5 -2\nv -2 -0.5 2\nv 2 0.5 2\nv 2 0.5 -2\nf 1 2 3 4\n";
    // Each is hit from above at x = 0.6.
    let cases = [
        (json!({ "shape": "plane", "position": [0, 1] }), 1.0, [0.0, 1.0, 0.0]),
        (json!({ "shape": "plane", "rotation": 30 }), 0.6 / ROOT_3, tilted),
        (json!({ "shape": "plane", "normal": [-1, 4] }), 0.15, slope),
        (json!({ "shape": "sphere", "radius": 1 }), 0.8, [0.6, 0.8, 0.0]),
        (json!({ "shape": "capsule", "radius": 1, "height": 4 }), 1.8, [0.6, 0.8, 0.0]),
        (
            json!({ "shape": "capsule", "radius": 1, "height": 4, "rotation": 90 }),
            1.0,
            [0.0, 1.0, 0.0],
        ),
        (
            json!({ "shape": "box", "size": [6, 0.02, 6], "position": [0, 3, 0], "rotation": 30 }),
            3.0 + 0.62 / ROOT_3,
            tilted,
        ),
        (
            json!({ "shape": "polygon", "points": [[-4, -1], [4, 1], [4, -3], [0, -2]] }),
            0.15,
            slope,
        ),
        (json!({ "shape": "heightmap", "texture": "hills", "size": [8, 2, 8] }), 1.15, slope),
        (
            json!({ "shape": "mesh", "mesh": "ramp", "scale": 3, "position": [0, -2, 0] }),
            -1.85,
            slope,
        ),
    ];
    for (solid, height, normal) in cases {
        let mut set = Set::new();
        set.hills(9, |x, _| x).store(AssetKind::Mesh, "ramp", ramp.as_bytes());
        let down = [0.0, -20.0, 0.0];
        set.ask("solid", solid.clone());
        set.play(reporting(thrown([0.6, 8.0, 0.0], down, json!([collide(1.0, 0.0)]))));
        let [hit] = &set.hits(40)[..] else { panic!("{solid} is not hit once") };
        let Some(Contact { solid: Some(id), normal: found, velocity, .. }) = &hit.contact else {
            panic!("{hit:?}")
        };
        assert_eq!(
            (id.as_str(), Rig::relative(hit.tick)),
            ("it", ((8.0 - height) * 3.0_f64 - 1e-3).ceil() as i64),
            "{solid}"
        );
        assert_near(hit.position, [0.6, height, 0.0], 2e-3);
        assert_near(*found, normal, 2e-3);
        assert_near(*velocity, down, 1e-3);
        assert_near(set.at(40).1, plus(down, normal, -2.0 * dot(down, normal)), 0.05);
    }
}

#[test]
fn a_rock_rests_on_a_slope_that_friction_can_hold_and_slides_down_one_that_it_cannot() {
    for solid in [
        json!({ "shape": "plane", "normal": [-1, 2] }),
        json!({ "shape": "heightmap", "texture": "hills", "size": [200, 100, 200], "position": [0, -50, 0] }),
    ] {
        let roll = |friction| {
            let mut set = Set::new();
            let update = json!([gravity(), collide(0.0, friction)]);
            set.hills(65, |x, _| x).ask("solid", solid.clone());
            set.play(thrown([0.0, 0.05, 0.3], [0.0; 3], update));
            [set.at(120), set.at(240)]
        };
        let [(early, _), (late, velocity)] = roll(0.7);
        assert_near(late, early, 0.01);
        assert!(length(velocity) < 0.01 && late[1].abs() < 0.05, "{late:?} on {solid}");
        // g (sin - friction cos), for two seconds, over many of the heightmap's seams.
        let [(_, slow), (place, fast)] = roll(0.2);
        let gained = 2.0 * 10.0 * (1.0 - 0.2 * 2.0) / 5f64.sqrt();
        assert!((length(fast) - length(slow) - gained).abs() < 0.1, "{slow:?} {fast:?} on {solid}");
        assert!((place[1] - place[0] / 2.0).abs() < 0.01, "{place:?} on {solid}");
    }
}

#[test]
fn a_gliding_solid_strikes_a_still_particle_as_a_bat_does() {
    for bat in [
        json!({ "shape": "capsule", "radius": 0.5, "height": 2, "position": [-3, 0] }),
        json!({ "shape": "box", "size": [0.001, 2, 2], "position": [-2.5, 0] }),
    ] {
        let mut set = Set::new();
        let to = [bat["position"][0].as_f64().unwrap() + 12.0, 0.0];
        set.ask("solid", bat).play(reporting(thrown(
            [0.0; 3],
            [0.0; 3],
            json!([collide(0.5, 0.0)]),
        )));
        set.rig.go(10);
        set.ask("move_solid", json!({ "id": "it", "position": to, "glide": 1 }));
        assert_eq!(set.at(21), ([0.0; 3], [0.0; 3]));
        assert_near(set.at(30).1, [18.0, 0.0, 0.0], 0.05);
        assert_near(set.hits(30)[0].contact.as_ref().unwrap().normal, [1.0, 0.0, 0.0], 1e-3);
    }
}

#[test]
fn a_player_who_walks_into_a_resting_particle_pushes_it_along_the_floor() {
    for floor in [
        json!({ "shape": "plane" }),
        json!({ "shape": "mesh", "mesh": "cube", "scale": 40, "position": [0, -20] }),
    ] {
        let (mut set, mut update) = (Set::new(), json!([gravity(), collide(0.0, 0.5)]));
        update[1]["particle_radius"] = json!(0.05);
        set.ask("solid", json!({ "id": "ann", "shape": "capsule", "radius": 0.4, "height": 1.8, "position": [-2, 0.9] }));
        set.ask("solid", floor).play(thrown([0.0, 0.1, 0.0], [0.0; 3], update));
        assert_eq!(set.at(60).1, [0.0; 3]);
        set.ask("move_solid", json!({ "id": "ann", "position": [3, 0.9], "glide": 2 }));
        let [x, y, _] = set.at(400).0;
        assert!(x > 3.2 && (y - 0.05).abs() < 0.002, "{x} {y}");
    }
}

#[test]
fn a_turning_paddle_gives_the_speed_that_it_has_there() {
    let mut set = Set::new();
    set.ask("solid", json!({ "shape": "box", "size": [6, 0.01, 2], "rotation": -45 }));
    set.play(thrown([2.0, 0.0, 0.0], [0.0; 3], json!([collide(1.0, 0.0)])));
    set.ask("move_solid", json!({ "id": "it", "rotation": 45, "glide": 1 }));
    assert_near(set.at(40).1, [0.0, 2.0 * std::f64::consts::PI, 0.0], 0.25);
}

#[test]
fn a_particle_that_a_solid_jumps_onto_is_put_out_and_not_flung() {
    let mut set = Set::new();
    set.ask("solid", json!({ "shape": "sphere", "radius": 1, "position": [50, 0] }));
    set.play(thrown([0.0; 3], [0.0; 3], json!([collide(1.0, 0.0)]))).rig.go(5);
    set.ask("update_solid", json!({ "id": "it", "position": [-0.5, 0] }));
    let (place, velocity) = set.at(30);
    assert_near(place, [0.5, 0.0, 0.0], 0.01);
    assert_near(velocity, [0.0; 3], 1e-3);
}

#[test]
fn a_layer_chooses_solids_by_group_and_reports_its_first_contact_with_one_group() {
    let fire = |modules: Value, group: Value| {
        let mut set = Set::new();
        set.ask("solid", json!({ "id": "floor", "shape": "plane", "group": "ground" }));
        set.ask(
            "solid",
            json!({ "id": "net", "shape": "box", "size": [0.1, 9], "position": [3, 0] }),
        );
        set.ask("solid", json!({ "id": "ann", "shape": "sphere", "radius": 1, "position": [6, 0.5], "group": "players" }));
        let mut layer = reporting(thrown([0.0, 0.1, 0.0], [10.0, -1.0, 0.0], modules));
        layer["report_group"] = group;
        let ids = set.play(layer).hits(90).into_iter().map(|it| it.contact.unwrap().solid.unwrap());
        (String::from_iter(ids), set.rig.particles().len())
    };
    let chosen = |kind, group: Value| json!({ "type": kind, "with": "scene", "group": group });
    let both = json!([chosen("collide", json!(["ground", "players"]))]);
    assert_eq!(fire(both.clone(), Value::Null), ("floor".into(), 1));
    assert_eq!(fire(both, json!("players")), ("ann".into(), 1));
    assert_eq!(fire(json!([collide(0.5, 0.0)]), json!("players")), (String::new(), 1));
    assert_eq!(fire(json!([chosen("collide", json!("nobody"))]), Value::Null), (String::new(), 1));
    let deadly = json!([chosen("collide", json!("ground")), chosen("kill", json!("players"))]);
    assert_eq!(fire(deadly, Value::Null), ("floor".into(), 0));
}

#[test]
fn a_child_that_is_aligned_is_thrown_along_the_normal() {
    let mut drop = thrown([0.0, 2.0, 0.0], [0.0, -10.0, 0.0], json!([collide(0.0, 0.0)]));
    drop["update"][0]["kill"] = json!(true);
    drop["on_collision"] = json!([{ "layer": "splash", "align": true }]);
    let splash = json!({ "name": "splash", "life": 2, "init": [{ "type": "constant", "velocity": [0, 2] }] });
    let mut set = Set::new();
    set.ask("solid", json!({ "shape": "plane", "normal": [3, 4] }));
    set.rig.create("it", spec(&effect(json!({ "layers": [drop, splash] })))).unwrap();
    assert_near(set.at(30).1, [1.2, 1.6, 0.0], 1e-3);
}

#[test]
fn no_particle_is_faster_than_its_layer_allows() {
    let mut set = Set::new();
    let mut layer = thrown([0.0; 3], [0.0; 3], json!([gravity(), collide(0.5, 0.0)]));
    layer["max_speed"] = json!(4);
    assert_near(set.play(layer).at(120).1, [0.0, -4.0, 0.0], 1e-3);
}

#[test]
fn with_y_down_solids_are_given_and_shown_in_the_scenes_axes() {
    let mut settings = Settings::default();
    settings.stage.y_down = true;
    let mut set = Set::with(settings);
    let wedge = json!([[-100.0, 50.0], [100.0, 0.0], [100.0, 50.0]]);
    set.ask("solid", json!({ "shape": "polygon", "points": wedge, "position": [0, 100] }));
    let view = set.rig.scene.prop(PropKind::Solid, "it").unwrap();
    assert_eq!((view.position, &view.definition["points"]), ([0.0, 100.0, 0.0], &wedge));
    set.play(reporting(thrown([0.0; 3], [0.0, -200.0, 0.0], json!([collide(0.0, 0.0)]))));
    let hit = set.hits(60).remove(0);
    assert_near(hit.position, [0.0, 125.0, 0.0], 0.05);
    let Contact { normal, velocity, .. } = hit.contact.unwrap();
    assert_near(normal, [-1.0, -4.0, 0.0].map(|it| it / 17f64.sqrt()), 1e-3);
    assert_near(velocity, [0.0, 200.0, 0.0], 0.01);
}

#[test]
fn what_cannot_be_a_solid_or_meet_one_is_refused_with_its_cause() {
    for (fields, cause) in [
        (json!({ "shape": "cube" }), "box"),
        (json!({ "shape": "sphere" }), "radius"),
        (json!({ "shape": "sphere", "radius": 1, "size": [1, 1] }), "not for a sphere"),
        (json!({ "shape": "capsule", "radius": 1, "height": 1 }), "twice the radius"),
        (json!({ "shape": "plane", "normal": [0, 0] }), "not zero"),
        (json!({ "shape": "polygon", "points": [[0, 0], [1, 1], [2, 2]] }), "enclose nothing"),
        (json!({ "shape": "heightmap", "texture": "none", "size": [1, 1, 1] }), "none"),
        (json!({ "shape": "mesh", "mesh": "none" }), "none"),
    ] {
        let mut command = fields;
        command["type"] = json!("solid");
        let refusal = Set::new().attempt(command).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    for (layer, cause) in [
        (json!({ "space": "local", "update": [collide(0.0, 0.0)] }), "local"),
        (json!({ "space": "local", "update": [{ "type": "wind" }] }), "local"),
        (json!({ "update": [{ "type": "kill", "with": "scene", "radius": 1 }] }), "effect's own"),
        (json!({ "max_speed": 3 }), "max_speed"),
    ] {
        let mut layer = layer;
        (layer["emit"], layer["life"]) = (json!({ "rate": 1 }), json!(1));
        let error = Effect::read(&Node::root(&json!({ "layers": [layer] }))).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
