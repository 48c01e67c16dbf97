//! Parameters as data, and changed on running emitters.

use serde_json::{Value, json};
use sparkcast_effect::{Assets, Effect, Overrides, gallery};
use sparkcast_json::Node;
use sparkcast_protocol::Event;
use sparkcast_scene::requests::emitters;
use sparkcast_scene::{Command, EmitterSpec, Refusal, Scene, Update};

use crate::support::*;

fn tuned(effect: &Effect, params: Value) -> EmitterSpec {
    let overrides = json!({ "params": params });
    let compiled = effect.compile_with(&Overrides::of(&overrides), &Assets::default(), "").unwrap();
    EmitterSpec { compiled, overrides: Some(overrides.to_string().into()), ..spec(effect) }
}

fn patch(rig: &mut Rig, body: Value) -> Result<Vec<Event>, Refusal> {
    rig.act(emitters::update(&Node::root(&body).any_object().unwrap()).unwrap().into())?;
    let events = rig.scene.take_events();
    events.iter().for_each(|event| _ = rig.heard.apply(event.clone()));
    Ok(events)
}

/// The definition with values written in place of its parameters.
fn written_out(value: &Value, params: &Value) -> Value {
    match value {
        Value::Object(_) if value["param"].is_string() => {
            params[value["param"].as_str().unwrap()].clone()
        }
        Value::Object(fields) => {
            let kept = fields.iter().filter(|it| it.0 != "params");
            kept.map(|(key, it)| (key.clone(), written_out(it, params))).collect()
        }
        Value::Array(items) => items.iter().map(|it| written_out(it, params)).collect(),
        plain => plain.clone(),
    }
}

#[track_caller]
fn assert_as_written(effect_with_params: &Effect, params: Value) {
    let mut rig = Rig::running(tuned(effect_with_params, params.clone()));
    let all = rig.scene.emitter(&id("it")).unwrap().params.into();
    let mut plain = Rig::playing(&effect(written_out(effect_with_params.definition(), &all)));
    let (found, expected) = (rig.go(9).particles(), plain.go(9).particles());
    assert!(found.len() == expected.len() && !found.is_empty(), "{params}");
    for (a, b) in found.iter().zip(expected) {
        assert_near(a.position, b.position, 1e-3);
        let numbers =
            |it: &Seen| [&it.look.color[..], &[it.look.size, it.look.rotation / 360.0]].concat();
        let is_alike = numbers(a).iter().zip(numbers(&b)).all(|(a, b)| (a - b).abs() < 1e-4);
        assert!(is_alike && a.life == b.life, "{params}: {a:?}, not {b:?}");
    }
}

fn knobs() -> Effect {
    let param = |name| json!({ "param": name });
    let limited =
        |default: Value, min: f64, max: f64| json!({ "default": default, "min": min, "max": max });
    effect(json!({
        "params": {
            "push": limited(json!(0), -20.0, 20.0), "speed": limited(json!(1), 0.0, 30.0),
            "drag": limited(json!(0), 0.0, 8.0), "x": limited(json!(1), -1.0, 1.0),
            "rate": limited(json!(60), 0.0, 6e6), "life": limited(json!(4), 0.1, 5.0),
            "size": limited(json!([0.1, 0.2]), 0.0, 4.0), "spin": limited(json!(0), -720.0, 720.0),
            "color": { "default": "red" }, "free": { "default": 0 }, "texture": { "default": "dot" },
        },
        "layers": [{
            "emit": { "rate": param("rate") }, "life": param("life"),
            "init": [
                { "type": "point", "position": [0, 0, param("free")] },
                { "type": "velocity", "direction": [param("x"), 0, 1e-9], "speed": param("speed") },
            ],
            "update": [
                { "type": "gravity", "acceleration": [0, param("push")] },
                { "type": "drag", "per_second": param("drag") },
            ],
            "look": {
                "size": { "from": param("size"), "to": 0, "ease": "in" }, "spin": param("spin"),
                "color": { "keys": [[0, param("color")], [0.5, "transparent"], [1, [param("color"), "red"]]], "ease": "out" },
                "texture": param("texture"),
            },
        }],
    }))
}

#[test]
fn emitters_share_a_program_and_run_as_if_their_values_were_written_in() {
    let (knobs, mut rng) = (knobs(), fastrand::Rng::with_seed(1));
    for _ in 0..40 {
        let color = format!("#{:08x}", rng.u32(..));
        let mut within =
            |low: f64, high: f64| [low, high, low + (high - low) * rng.f64()][rng.usize(..3)];
        let params = json!({
            "push": within(-20.0, 20.0), "speed": [within(0.0, 9.0), within(9.0, 30.0)], "drag": within(0.0, 8.0),
            "x": within(-1.0, 1.0), "rate": within(60.0, 200.0), "life": within(0.1, 5.0),
            "size": [within(0.0, 1.0), within(1.0, 4.0)], "spin": within(-720.0, 720.0), "color": color,
        });
        assert_eq!(tuned(&knobs, params.clone()).compiled.hash, knobs.compiled().hash, "{params}");
        assert_as_written(&knobs, params);
    }
    assert_eq!(knobs.compiled().tuning, Default::default());
    for params in [json!({}), json!({ "color": "transparent" }), json!({ "free": 2, "push": 3 })] {
        assert_as_written(&knobs, params);
    }
    let others =
        [3, 4].map(|push| tuned(&knobs, json!({ "texture": "star", "push": push })).compiled);
    assert!(others[0].hash == others[1].hash && others[0].hash != knobs.compiled().hash);
}

#[test]
fn every_colour_and_number_of_the_gallery_is_data() {
    let mut checked = 0;
    for (name, effect) in gallery::all() {
        let declared = effect.definition()["params"].as_object().into_iter().flatten();
        for (key, declaration) in
            declared.filter(|it| !["texture", "pictures", "text"].contains(&it.0.as_str()))
        {
            let params = json!({ key: if declaration["default"].is_string() { json!("#20c04080") } else { json!(77) } });
            assert_eq!(
                tuned(effect, params.clone()).compiled.hash,
                effect.compiled().hash,
                "{name}"
            );
            assert_as_written(effect, params);
            checked += 1;
        }
    }
    assert!(checked >= 12);
}

#[test]
fn a_value_costs_tens_of_bytes_and_viewers_never_get_the_definition() {
    let mut rig = Rig::running(spec(built_in("hit")));
    assert!(!json!(rig.scene.take_events()).to_string().contains("definition"));
    let mut bytes = |id, params| {
        rig.create(id, tuned(built_in("hit"), params)).unwrap();
        json!(rig.scene.take_events()).to_string().len()
    };
    let plain = bytes("a", json!({}));
    assert!(bytes("b", json!({ "color": "#fedcba" })) - plain < 50);
    assert!(bytes("c", json!({ "count": 99 })) - plain < 100);
}

#[test]
fn a_force_glides_and_reaches_particles_that_are_born_while_a_speed_reaches_only_new_ones() {
    let mut rig = Rig::playing(&knobs());
    let before = rig.go(30).tally();
    patch(&mut rig, json!({ "params": { "push": 12, "speed": 3 }, "glide": 1 })).unwrap();
    assert_eq!(rig.tally_at(29), Rig::playing(&knobs()).go(29).tally());
    assert_ne!(rig.tally_at(30), before);
    let particles = rig.go(149).particles();
    // A second at half of the push on average, and one at all of it.
    assert_near(particles[0].velocity, [1.0, 18.1, 0.0], 0.01);
    let speed = |born: u32| particles.iter().find(|it| it.age == 149 - born).unwrap().velocity[0];
    assert_near([29, 59, 100].map(speed), [1.0, 2.0, 3.0], 1e-3);
    assert_eq!(&rig.heard.emitters().next(), &rig.scene.timeline().emitters().next());
}

#[test]
fn a_colour_glides_on_every_particle_and_replays_nothing() {
    let mut rig = Rig::playing(&knobs());
    let mut heard = rig.go(30).heard.clone();
    let events = patch(&mut rig, json!({ "params": { "color": "blue" }, "glide": 1 })).unwrap();
    assert!(events.len() == 1 && heard.apply(events[0].clone()).is_none());
    for particle in rig.go(59).particles() {
        assert_near([0, 1, 2].map(|it| particle.look.color[it].into()), [0.5, 0.0, 0.5], 1e-3);
    }
}

#[test]
fn a_rate_steps_with_no_new_program_and_is_refused_whole_where_there_is_no_room() {
    let mut rig = Rig::playing(&knobs());
    rig.go(60);
    let events = patch(&mut rig, json!({ "params": { "rate": 600, "life": 2 } })).unwrap();
    assert!(!events.iter().any(|it| matches!(it, Event::Program { .. })));
    let born = rig.go(70).newborn();
    assert!(born.len() == 10 && born[0].life == 120 && rig.particles()[0].life == 240);
    // The particles from before the step still follow.
    patch(&mut rig, json!({ "params": { "push": 6 } })).unwrap();
    assert_near(rig.go(79).particles()[0].velocity, [1.0, 1.0, 0.0], 1e-3);

    let refusal =
        patch(&mut rig, json!({ "params": { "rate": 4e6, "push": -6 }, "position": [9, 9] }));
    assert!(matches!(refusal, Err(Refusal::OverBudget { .. })), "{refusal:?}");
    let view = rig.scene.emitter(&id("it")).unwrap();
    assert_eq!((&view.params["push"], view.position), (&json!(6), [0.0; 3]));
    assert!(!rig.scene.has_events() && !rig.story().contains("edited"));
}

#[test]
fn any_other_value_starts_an_edition_and_null_brings_back_the_default() {
    let mut rig = Rig::running(tuned(&knobs(), json!({ "speed": 2 })));
    rig.go(10);
    patch(&mut rig, json!({ "params": { "free": 5 } })).unwrap();
    assert_near(rig.go(20).newborn()[0].velocity, [2.0, 0.0, 0.0], 1e-3);
    assert_eq!(
        [rig.particles()[0].position[2].round(), rig.newborn()[0].position[2].round()],
        [0.0, 5.0]
    );
    patch(&mut rig, json!({ "params": { "free": null, "speed": 4 } })).unwrap();
    assert_near(rig.go(30).newborn()[0].velocity, [4.0, 0.0, 0.0], 1e-3);
    patch(&mut rig, json!({ "params": null })).unwrap();
    assert_near(rig.go(40).newborn()[0].velocity, [1.0, 0.0, 0.0], 1e-3);
    assert!(rig.story().contains("edited@10 edited@20"));

    for (params, pointer) in [
        (json!({ "pusk": 1 }), "/params/pusk"),
        (json!({ "push": 21 }), "/params/push"),
        (json!({ "color": "rouge" }), "/params/color"),
        (json!({ "texture": "absent" }), "/params/texture"),
    ] {
        let refusal = patch(&mut rig, json!({ "params": params })).unwrap_err();
        assert!(matches!(&refusal, Refusal::Invalid(it) if it.pointer == pointer), "{refusal:?}");
    }
}

#[test]
fn sixty_changes_a_second_leave_a_restored_scene_and_a_viewer_with_the_same_particles() {
    let (mut rig, mut rng) = (Rig::playing(&knobs()), fastrand::Rng::with_seed(2));
    let mut reserved = Vec::new();
    for tick in 1..1500 {
        rig.go(tick);
        let params = match rng.u8(..20) {
            0 => json!({ "free": rng.u8(..2) }),
            1..=4 => json!({ "rate": rng.u32(30..90) }),
            _ => {
                json!({ "push": [-rng.f64(), rng.f64()], "drag": rng.f64(), "color": format!("#{:06x}", rng.u16(..)) })
            }
        };
        patch(&mut rig, json!({ "params": params, "glide": rng.f64() * 0.2 })).unwrap();
        if tick % 300 == 299 {
            let now = rig.scene.now();
            let saved = serde_json::from_str(&json!(rig.scene.checkpoint()).to_string()).unwrap();
            let expected = rig.tally();
            assert_eq!(sparkcast_sim::tally(&rig.heard, now), expected);
            rig.scene = Scene::restore(Some(saved), [], now.micros()).unwrap();
            assert_eq!(rig.tally(), expected);
            reserved.push(rig.scene.timeline().emitters().next().unwrap().replaced.len());
        }
    }
    assert!(reserved[4] < reserved[3] * 5 / 4, "editions are dropped: {reserved:?}");
}

#[test]
fn a_snapshot_stays_within_the_bytes_that_are_set_aside_however_parameters_change() {
    let (mut rig, mut rng) =
        (Rig::running(tuned(&knobs(), json!({}))), fastrand::Rng::with_seed(1));
    let declared = knobs().definition()["params"].as_object().unwrap().clone();
    for tick in 1..1200 {
        let (name, rule) = declared.iter().nth(rng.usize(..declared.len())).unwrap();
        let value = match (rule["min"].as_f64(), rule["max"].as_f64(), rule["default"].as_f64()) {
            (Some(min), Some(max), _) => json!((min + (max - min) * rng.f64()).ceil()),
            (.., Some(number)) => json!(number + f64::from(rng.u8(..3))),
            _ => json!(format!("#{:06x}", rng.u32(..1 << 24))),
        };
        _ = patch(rig.go(tick), json!({ "params": { name: value }, "glide": 0.1 }));
        if tick % 50 == 0 {
            let bytes = json!(rig.scene.timeline()).to_string().len() as u64;
            assert!(bytes > 3000 && bytes < rig.scene.snapshot_bytes(), "{bytes} at {tick}");
        }
    }
}

#[test]
fn values_that_no_shared_program_gets_right_are_compiled_in() {
    let look = |color| {
        let params =
            json!({ "a": { "default": "red" }, "n": { "default": 0.5, "min": 0, "max": 1 } });
        effect(
            json!({ "params": params, "layers": [{ "emit": { "rate": 60 }, "life": 0.2, "look": { "color": color } }] }),
        )
    };
    for share in [json!(1.6), json!({ "param": "n" })] {
        let eased = look(
            json!({ "from": "black", "to": { "param": "a" }, "ease": [[0, 0], [0.7, share], [1, 1]] }),
        );
        assert_as_written(&eased, json!({ "a": "#303030", "n": 0.1 }));
    }
    let wide = effect(json!({
        "params": { "g": { "default": 0.5, "min": -1000, "max": 1000 }, "life": { "default": 1, "min": 0, "max": 600 } },
        "layers": [{
            "emit": { "rate": 60 }, "life": { "param": "life" }, "init": [{ "type": "velocity_2d", "speed": 2 }],
            "update": [{ "type": "gravity", "acceleration": [0, { "param": "g" }] }],
        }],
    }));
    assert_as_written(&wide, json!({}));
}

#[test]
fn a_population_keeps_its_size_under_a_slider() {
    let mut rig = Rig::playing(&effect(json!({
        "params": { "n": { "default": 50, "min": 0, "max": 99 } },
        "layers": [{ "emit": { "population": { "param": "n" } }, "life": [1, 2] }],
    })));
    for tick in 30..400 {
        patch(rig.go(tick), json!({ "params": { "n": 50 + tick % 2 } })).unwrap();
        let count = rig.tally().particles;
        assert!((45..=56).contains(&count), "{count} at {tick}");
    }
}

#[test]
fn a_player_rests_after_a_change_that_is_slow_to_compile() {
    let layer = json!({ "emit": { "rate": 1 }, "life": 1, "look": { "size": { "param": "free" }, "color": { "param": "color" } } });
    let heavy = effect(
        json!({ "params": { "free": { "default": 1 }, "color": { "default": "red" } }, "layers": vec![layer; 32] }),
    );
    let mut rig = Rig::playing(built_in("hit"));
    let as_ann = |command| Command::As("ann".into(), Box::new(command), Vec::new());
    rig.submit(as_ann(Command::Create(id("own"), Box::new(spec(&heavy))))).unwrap();
    let mut change = |tick, params: Value| {
        let update = Update { params: params.as_object().unwrap().clone(), ..Update::default() };
        rig.go(tick).submit(as_ann(Command::Change(id("own"), update.into()))).map(drop)
    };
    assert_eq!(
        [change(1, json!({ "color": "blue" })), change(1, json!({ "free": 2 }))],
        [Ok(()), Ok(())]
    );
    assert!(matches!(change(2, json!({ "free": 3 })), Err(Refusal::Resting(_))));
    assert_eq!(change(9, json!({ "free": 3 })), Ok(()));
}
