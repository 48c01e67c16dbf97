//! What a look's curves and draws come to, as `render --dump` reports them.

use serde_json::{Value, json};
use sparkcast_sim::Appearance;

use crate::support::{Rig, one_layer};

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
