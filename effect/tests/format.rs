//! What the format accepts, and how it refuses the rest.

use serde_json::{Value, json};
use sparkcast_effect::{Assets, Effect, Overrides, gallery};
use sparkcast_json::{FieldError, Node, unknown};
use sparkcast_protocol::Span;

fn read(definition: Value) -> Result<Effect, FieldError> {
    Effect::read(&Node::root(&definition))
}

fn with_layer(mut layer: Value) -> Value {
    layer.as_object_mut().unwrap().entry("life").or_insert(json!(1));
    json!({ "layers": [layer] })
}

#[test]
fn only_layers_and_life_are_required() {
    let effect = read(json!({ "layers": [{ "life": 0.001 }] })).unwrap();
    assert_eq!(effect.compiled().program.layers[0].life, Span(1, 1));
}

#[test]
fn an_error_names_its_place_and_cause() {
    let module = |list: &str, module: Value| with_layer(json!({ list: [module] }));
    let cases = [
        (json!([]), "", "expected an object"),
        (json!({}), "/layers", "required"),
        (
            json!({ "emitNumber": 1, "maxParticleLife": 9, "startSize": 1, "rotateSpeed": 2e4 }),
            "/rotateSpeed",
            "converted",
        ),
        (json!({ "version": 2, "ribbons": [] }), "/version", "only version"),
        (json!({ "layers": [{}] }), "/layers/0/life", "required"),
        (with_layer(json!({ "lfie": 1 })), "/layers/0/lfie", "did you mean \"life\""),
        (with_layer(json!({ "a/b~": 1 })), "/layers/0/a~1b~0", "unknown key"),
        (with_layer(json!({ "life": -1 })), "/layers/0/life", "found -1"),
        (with_layer(json!({ "life": [2, 1] })), "/layers/0/life", "in that order"),
        (with_layer(json!({ "emit": { "burst": 1e30 } })), "/layers/0/emit/burst", "10500000"),
        (with_layer(json!({ "emit": { "burst": 1.5 } })), "/layers/0/emit/burst", "whole"),
        (with_layer(json!({ "emit": { "rate": 1e7 }, "life": 9 })), "/layers/0/emit", "at once"),
        (with_layer(json!({ "emit": { "first_life": 1 } })), "/layers/0/emit/first_life", "popul"),
        (with_layer(json!({ "look": { "color": "blurple" } })), "/layers/0/look/color", "CSS"),
        (
            with_layer(json!({ "look": { "texture": "stra" } })),
            "/layers/0/look/texture",
            "\"star\"",
        ),
        (with_layer(json!({ "life": { "param": "x" } })), "/layers/0/life/param", "parameter"),
        (module("init", json!({ "type": "spere" })), "/layers/0/init/0/type", "\"sphere\""),
        (module("init", json!({ "type": "box", "size": 1 })), "/layers/0/init/0/size", "[x, y]"),
        (module("update", json!({ "type": "drag" })), "/layers/0/update/0/per_second", "required"),
        (module("on_death", json!({ "layer": "ash" })), "/layers/0/on_death/0/layer", "\"ash\""),
        (module("on_death", json!({ "layer": "0" })), "/layers/0/on_death/0/layer", "cycle: 0 → 0"),
    ];
    for (definition, pointer, cause) in cases {
        let error = read(definition.clone()).unwrap_err();
        assert!(error.pointer == pointer && error.message.contains(cause), "{definition}: {error}");
    }
}

#[test]
fn a_byte_order_mark_is_understood() {
    let text = r#"{"layers": [{"life": 1}]}"#;
    let marked = format!("\u{feff}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let hash = |bytes: &[u8]| Effect::parse(bytes).unwrap().compiled().hash.clone();
    assert_eq!([hash(marked.as_bytes()), hash(&utf16)], [(); 2].map(|()| hash(text.as_bytes())));
}

#[test]
fn parameters_take_each_emitters_values_within_their_limits() {
    let effect = read(json!({
        "params": { "count": { "default": 5, "max": 100 } },
        "layers": [{ "life": 1, "emit": { "burst": { "param": "count" } } }],
    }));
    let peak = |params: Value| {
        let overrides = Overrides { params: Some(Node::at(&params, "/params")), schedule: None };
        let compiled = effect.as_ref().unwrap().compile_with(&overrides, &Assets::default(), "");
        compiled.map(|compiled| compiled.peak()).map_err(|error| error.pointer)
    };
    assert_eq!(peak(json!({})), Ok(5));
    assert_eq!(peak(json!({ "count": 70 })), Ok(70));
    assert_eq!(peak(json!({ "count": 101 })), Err("/params/count".into()));
    assert_eq!(peak(json!({ "amount": 1 })), Err("/params/amount".into()));
}

#[test]
fn a_schedule_override_is_a_merge_patch() {
    let patch = json!({ "sleep": 2, "lifetime": null });
    let overrides = Overrides { params: None, schedule: Some(Node::root(&patch)) };
    let schedule = gallery::get("beacon")
        .unwrap()
        .compile_with(&overrides, &Assets::default(), "")
        .unwrap()
        .schedule;
    let timers = (schedule.active, schedule.sleep, schedule.lifetime);
    assert_eq!(timers, (Some(Span(15, 15)), Some(Span(120, 120)), None));
}

/// Every place in `value`, as a pointer.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(k, v)| pointers(v, format!("{at}/{k}"), found)),
        Value::Array(list) => {
            (0..).zip(list).for_each(|(n, v)| pointers(v, format!("{at}/{n}"), found))
        }
        _ => {}
    }
    found.push(at);
}

#[test]
fn any_value_in_any_place_gives_an_error_or_a_runnable_program() {
    let hostile =
        json!([null, true, "", "é", -1, 0, 1e-300, 0.5, 600, 1e6, -1e6, 1e30, [], [0, 1e6], {}]);
    let mut files: Vec<Value> = gallery::all().map(|(_, it)| it.definition().clone()).collect();
    files.push(serde_json::from_str(include_str!("../gallery/embers.json")).unwrap());
    let mut outcomes = [0; 2];
    for file in files {
        let mut places = Vec::new();
        pointers(&file, String::new(), &mut places);
        for (place, value) in
            places.iter().flat_map(|it| hostile.as_array().unwrap().iter().map(move |v| (it, v)))
        {
            let mut changed = file.clone();
            *changed.pointer_mut(place).unwrap() = value.clone();
            let outcome = read(changed);
            outcomes[usize::from(outcome.is_ok())] += 1;
            match outcome {
                Ok(effect) => assert!(effect.compiled().program.lineages().is_ok()),
                Err(error) => assert!(error.to_string().len() < 300, "{error}"),
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 1000), "{outcomes:?}");
}

#[test]
fn a_file_may_have_comments_and_trailing_commas() {
    let plain = r#"{"layers": [{"life": 1, "look": {"color": "rgb(0 0 0 / 50%)"}}]}"#;
    let written = "// A dot.\r\n{\"layers\": [{\"life\": 1, /* é */ \"look\": {\"color\": \"rgb(0 0 0 / 50%)\",},},],}\r\n";
    let definition = |text: &str| Effect::parse(text.as_bytes()).unwrap().definition().clone();
    assert_eq!(definition(written), definition(plain));
}

#[test]
fn an_error_in_a_file_has_its_line_and_column() {
    let cases = [
        ("", "1:1: not valid JSON"),
        ("{\r\n  \"layers\": [\r\n    {\"life\": 1} {}", "3:16: not valid JSON"),
        (
            "{\"layers\": [\n {\"life\": 1},\n /* é */ {\"lfie\": 1}]}",
            "3:11: /layers/1/lfie: unknown key",
        ),
        ("{\"layers\": [{\"life\": [1,\n\t-2]}]}", "2:2: /layers/0/life/1: expected"),
        ("{\"layers\": [\n\n  {}]}", "3:3: /layers/0/life: \"life\" is required"),
        (
            "{\"layers\": [{\"life\": 1,\n\"life\": 2}]}",
            "2:1: /layers/0/life: this key is given twice",
        ),
        ("{\"layers\": [{\"life\": 1e999}]}", "1:14: /layers/0/life: expected a number"),
    ];
    for (text, expected) in cases {
        let error = Effect::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(Effect::parse("[".repeat(100_000).as_bytes()).is_err());
}

#[test]
fn only_a_close_name_is_suggested_and_otherwise_the_valid_ones_are_listed() {
    let known = ["$schema", "lead", "life", "color", "per_second", "speed", "x", "velocity_2d"];
    let close = [
        ("lfie", "life"),
        ("colour", "color"),
        ("perSecond", "per_second"),
        ("SPEED", "speed"),
        ("X", "x"),
        ("velocity2", "velocity_2d"),
    ];
    for (written, meant) in close {
        assert_eq!(
            unknown("key", written, known),
            format!("unknown key {written:?}; did you mean {meant:?}?")
        );
    }
    for far in ["wind", "cues", "size", "sleep", "z", "", "per_distance"] {
        let listing = format!("unknown key {far:?}; expected one of: {}", known.join(", "));
        assert_eq!(unknown("key", far, known), listing);
    }
    let many: Vec<_> = (0..1000).map(|number| format!("e{number}")).collect();
    assert!(
        unknown("effect", "smoke", many.iter().map(String::as_str)).ends_with("e39 and 960 more")
    );
}

#[test]
fn an_effect_that_can_never_emit_says_why() {
    let warnings = |emit: &Value, schedule: &Value| {
        read(json!({ "schedule": schedule, "layers": [{ "life": 1, "emit": emit }] }))
            .unwrap()
            .warnings()
    };
    let late_burst =
        |duration| json!({ "bursts": [{ "at": 2, "count": 5 }], "duration": duration });
    for (emit, schedule, cause) in [
        (json!(null), json!({}), "no \"emit\""),
        (
            json!({ "rate": 0, "burst": 0, "population": 0, "per_distance": 0 }),
            json!({}),
            "0 particles",
        ),
        (json!({ "per_tick": [0.2, 0.9] }), json!({}), "0 particles"),
        (late_burst(2.0), json!({}), "\"duration\""),
        (json!({ "rate": 9, "delay": 1 }), json!({ "active": [0.5, 1], "sleep": 1 }), "\"active\""),
        (json!({ "rate": 9, "delay": 1 }), json!({ "delay": 1, "lifetime": 2 }), "\"lifetime\""),
        (json!({ "burst": 9 }), json!({ "prewarm": 1 }), "\"prewarm\""),
    ] {
        let found = warnings(&emit, &schedule);
        assert!(
            found.len() == 2 && found[0] == "the effect can never emit" && found[1].contains(cause),
            "{emit}: {found:?}"
        );
    }
    for (emit, schedule) in [
        (json!({}), json!({})),
        (json!({ "burst": [0, 1] }), json!({})),
        (json!({ "per_distance": 1 }), json!({})),
        (late_burst(2.02), json!({})),
        (json!({ "rate": 9, "delay": 1 }), json!({ "active": [0.5, 1.02] })),
        (json!({ "rate": 9 }), json!({ "delay": [1, 3], "lifetime": 2 })),
        (json!({ "burst": 9 }), json!({ "prewarm": 0.98 })),
    ] {
        assert_eq!(warnings(&emit, &schedule), [""; 0], "{emit} {schedule}");
    }
}

#[test]
fn a_layer_that_no_particle_leads_to_is_named() {
    let effect = read(json!({ "layers": [
        { "name": "shell", "life": 1, "emit": { "burst": 1 }, "on_death": [{ "layer": "star" }] },
        { "name": "star", "life": 1 },
        { "name": "stray", "life": 1, "on_death": [{ "layer": "ash" }] },
        { "name": "ash", "life": 1 },
    ] }));
    let warnings = effect.unwrap().warnings();
    assert_eq!(
        Vec::from_iter(warnings.iter().map(|it| it.split('"').nth(1))),
        [Some("stray"), Some("ash")]
    );
    gallery::all().for_each(|(name, it)| assert_eq!(it.warnings(), [""; 0], "{name}"));
}
