//! What a look's curves and draws come to, as `render --dump` reports them.

use serde_json::{Value, json};
use sparkcast_sim::Appearance;

use crate::support::{Rig, effect, one_layer};

fn looks(look: Value, count: u32, tick: i64) -> Vec<Appearance> {
    let mut rig =
        Rig::playing(&one_layer(json!({ "emit": { "burst": count }, "life": 1, "look": look })));
    rig.go(tick).particles().iter().map(|it| it.look).collect()
}

#[test]
fn each_easing_follows_its_formula() {
    type Ease = fn(f32) -> f32;
    let easings: [(&str, Ease); 6] = [
        ("linear", |t| t),
        ("step", |_| 0.0),
        ("in", |t| t * t),
        ("out", |t| t * (2.0 - t)),
        ("in_cubic", |t| t.powi(3)),
        ("out_cubic", |t| 1.0 - (1.0 - t).powi(3)),
    ];
    for ((ease, formula), tick) in
        easings.into_iter().flat_map(|it| [7, 30, 52].map(|tick| (it, tick)))
    {
        let curve = |to: Value| json!({ "from": 0, "to": to, "ease": ease });
        let color = json!({ "from": "black", "to": "red", "ease": ease });
        let look = json!({ "size": curve(json!(2)), "height": curve(json!(3)), "alpha": curve(json!(1)), "rotation": curve(json!(90)), "color": color });
        let Appearance { size, height, rotation, color } = looks(look, 1, tick)[0];
        let shares = [size / 2.0, height / 3.0, rotation / 90.0, color[0], color[3]];
        assert!(
            shares.iter().all(|it| (it - formula(tick as f32 / 60.0)).abs() < 0.005),
            "{ease} at {tick}: {shares:?}"
        );
    }
    let size = |ease: &str, tick| {
        looks(json!({ "size": { "from": 0, "to": 1, "ease": ease } }), 1, tick)[0].size
    };
    for ease in ["in_out", "in_out_cubic"] {
        assert!(size(ease, 12) < 0.11 && (size(ease, 12) + size(ease, 48) - 1.0).abs() < 1e-3);
    }
    assert!((size("overshoot", 35) - 1.1).abs() < 0.01);
}

#[track_caller]
fn assert_color_at(look: &Value, tick: i64, expected: [f32; 4]) {
    let color = looks(look.clone(), 1, tick)[0].color;
    let is_near = color.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.005);
    assert!(is_near, "{look} at {tick}: {color:?}");
}

#[test]
fn transparent_takes_the_colour_of_the_key_on_each_side() {
    let between = json!({ "keys": [[0, "red"], [0.5, " Transparent"], [1, "blue"]] });
    let gap =
        json!({ "keys": [[0, "red"], [0.2, "transparent"], [0.5, "transparent"], [1, "blue"]] });
    let stepped = json!({ "keys": [[0, "red"], [0.5, "transparent", "step"], [1, "blue", "in"]] });
    let there_and_back = [[0.0, 0.0], [0.5, 1.0], [1.0, 0.0]];
    for (color, tick, expected) in [
        (json!({ "from": "white", "to": "transparent" }), 30, [1.0, 1.0, 1.0, 0.5]),
        (json!({ "from": "transparent", "to": "lime" }), 15, [0.0, 1.0, 0.0, 0.25]),
        (between.clone(), 15, [1.0, 0.0, 0.0, 0.5]),
        (between, 45, [0.0, 0.0, 1.0, 0.5]),
        (gap, 45, [0.0, 0.0, 1.0, 0.5]),
        (stepped.clone(), 29, [1.0, 0.0, 0.0, 1.0]),
        (stepped, 45, [0.0, 0.0, 1.0, 0.25]),
        (
            json!({ "from": "#ff8000", "to": "transparent", "ease": "in" }),
            30,
            [1.0, 0.5, 0.0, 0.75],
        ),
        (
            json!({ "from": "red", "to": "transparent", "ease": "overshoot" }),
            35,
            [1.0, 0.0, 0.0, 0.0],
        ),
        (
            json!({ "from": "red", "to": "transparent", "ease": there_and_back }),
            45,
            [1.0, 0.0, 0.0, 0.5],
        ),
        // Only the keyword does so.
        (json!({ "from": "white", "to": "#00000000" }), 30, [0.5; 4]),
    ] {
        assert_color_at(&json!({ "color": color }), tick, expected);
    }
}

#[test]
fn transparent_is_black_where_a_colour_is_added_whatever_its_alpha() {
    for blend in ["add_color", "premultiplied"] {
        let look = json!({ "color": { "from": "white", "to": "transparent" }, "blend": blend });
        assert_color_at(&look, 30, [0.5; 4]);
    }
}

#[test]
fn transparent_in_a_pair_or_a_parameter_takes_its_neighbours_colour() {
    let drawn = looks(json!({ "color": ["transparent", "red"] }), 100, 0);
    assert!(drawn.iter().all(|it| it.color[..3] == [1.0, 0.0, 0.0]));
    assert!(drawn.iter().any(|it| it.color[3] < 0.2) && drawn.iter().any(|it| it.color[3] > 0.8));

    let fading = json!({ "color": { "from": ["red", "blue"], "to": "transparent" } });
    for (young, old) in looks(fading.clone(), 20, 0).into_iter().zip(looks(fading, 20, 45)) {
        assert!((0..3).all(|it| (young.color[it] - old.color[it]).abs() < 1e-5));
        assert!((old.color[3] - 0.25).abs() < 1e-5);
    }

    let look = json!({ "color": { "from": "yellow", "to": { "param": "end" } } });
    let layers = json!([{ "emit": { "burst": 1 }, "life": 1, "look": look }]);
    let effect =
        effect(json!({ "params": { "end": { "default": "transparent" } }, "layers": layers }));
    assert_eq!(Rig::playing(&effect).go(30).particles()[0].look.color, [1.0, 1.0, 0.0, 0.5]);
}

#[test]
fn the_longest_curve_still_fits_with_transparent_keys() {
    let colors = ["red", "transparent", "blue", "transparent"];
    let key = |n: usize| json!([n as f64 / 127.0, colors[n % 4]]);
    let color = json!({ "keys": (0..128).map(key).collect::<Vec<_>>(), "ease": "step" });
    assert_color_at(&json!({ "color": color }), 1, [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn a_palette_is_drawn_evenly_and_a_colour_range_along_its_line() {
    let drawn = looks(json!({ "palette": ["red", "lime", "blue"], "color": "#808080" }), 9000, 0);
    for channel in 0..3 {
        let count = drawn.iter().filter(|it| (it.color[channel] - 0.502).abs() < 1e-3).count();
        assert!((2850..3150).contains(&count), "{count}");
    }
    let mut quarters = [0; 4];
    for Appearance { color: [red, _, blue, _], .. } in
        looks(json!({ "color": ["red", "blue"] }), 8000, 0)
    {
        assert!((red + blue - 1.0).abs() < 1e-5);
        quarters[(blue * 4.0) as usize] += 1;
    }
    assert!(quarters.iter().all(|count| (1850..2150).contains(count)), "{quarters:?}");
}

#[test]
fn width_and_height_share_a_draw() {
    let drawn = looks(json!({ "size": [1, 2], "height": [3, 6] }), 100, 0);
    assert!(
        drawn[0].size != drawn[1].size
            && drawn.iter().all(|it| (it.height - 3.0 * it.size).abs() < 1e-4)
    );
}
