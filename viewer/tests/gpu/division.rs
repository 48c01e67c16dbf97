//! It makes no difference where an emitter is computed, or that it was skipped for a while.

use fastrand::Rng;
use glam::{DMat4, DVec2, DVec3, Mat3A};
use serde_json::{Value, json};
use sparkcast_effect::{Effect, gallery};
use sparkcast_json::Node;
use sparkcast_protocol::{Position, Seed, Tick, Timeline};
use sparkcast_scene::requests::emitters;
use sparkcast_scene::{Action, Command, EmitterId, LocalScene};
use sparkcast_sim::draw::Viewpoint;
use sparkcast_sim::visibility::{Extent, Frustum};
use sparkcast_viewer::{Anchor, Camera, Canvas, Size, Viewer};

use crate::audits::assert_audit_agrees;
use crate::random_effects::Author;
use crate::twins::random_action;
use crate::{GPU, effect, on_gpu};

const SIZE: Size = Size { width: 240, height: 160 };

/// But for the rounding of floats, which can move an edge across a pixel.
#[track_caller]
pub fn assert_same(found: &[[u8; 4]], expected: &[[u8; 4]], name: &str) {
    let lit = expected.iter().filter(|it| it[..3] != [0; 3]).count();
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 3);
    let unlike = found.iter().zip(expected).filter(differs).count();
    assert!(lit > 100 && unlike * 200 < lit, "{name}: {unlike} of {lit} pixels differ");
}

fn spawn(scene: &mut LocalScene, effect: &Effect, mut fields: Value) {
    let count = scene.seek(Tick(0)).emitters().count();
    (fields["effect"], fields["seed"]) = (json!("it"), json!(count));
    let spec = emitters::spec(&Node::root(&fields).any_object().unwrap(), |_, overrides, _| {
        effect.compile_with(overrides, &Default::default(), "")
    });
    scene.submit(Command::Create(EmitterId(count.to_string()), Box::new(spec.unwrap()))).unwrap();
}

fn picture(viewer: &mut Viewer, camera: &Camera) -> Vec<[u8; 4]> {
    let canvas = Canvas::new(&GPU, SIZE).unwrap();
    viewer.draw(camera, &canvas).unwrap();
    canvas.read().unwrap().pixels
}

fn joined(mut viewer: Viewer, timeline: &Timeline, tick: Tick) -> Viewer {
    viewer.load(timeline.clone());
    viewer.advance(tick).unwrap();
    viewer
}

fn torch(life: f64) -> Effect {
    effect(json!({
        "params": { "color": { "default": "white" }, "size": { "default": 0.6, "min": 0, "max": 40 } },
        "layers": [{
            "emit": { "rate": 120 }, "life": life, "init": [{ "type": "velocity_2d", "speed": [0.5, 2] }],
            "look": { "color": { "param": "color" }, "size": { "param": "size" }, "texture": "disc" },
        }],
    }))
}

#[test]
fn the_whole_gallery_needs_no_kernel_and_has_the_twins_checksum() {
    let mut scene = LocalScene::default();
    gallery::all().for_each(|(_, effect)| spawn(&mut scene, effect, json!({})));
    let mut viewer = joined(Viewer::new(&GPU), scene.seek(Tick(20)), Tick(20));
    assert_eq!(viewer.places(), [0, gallery::all().count(), 0]);
    let timeline = scene.seek(Tick(100));
    viewer.load(timeline.clone());
    assert!(assert_audit_agrees(&mut viewer, timeline, Tick(97), 1) > 50);
    assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(timeline, Tick(100)));
}

#[test]
fn emitters_keep_their_order_and_their_own_colours_across_the_back_ends() {
    let mut scene = LocalScene::default();
    for (index, color) in ["red", "lime", "blue", "yellow", "cyan", "white"].into_iter().enumerate()
    {
        // A long life is too much for the CPU. The last are narrower than a pixel, or half faded.
        let (life, size) = ([1.0, 600.0][index % 2], if index == 4 { 0.03 } else { 0.6 });
        let mut fields = json!({ "position": [index as f64 - 2.5, 0], "params": { "color": color, "size": size } });
        fields["visible_within"] = json!((index == 0).then_some(3));
        spawn(&mut scene, &torch(life), fields);
    }
    let (timeline, camera) = (scene.seek(Tick(50)), Camera::orthographic(6.0));
    let mut viewer = joined(Viewer::new(&GPU), timeline, Tick(50));
    assert_eq!(viewer.places(), [0, 3, 3]);
    let expected = picture(&mut joined(on_gpu(&GPU), timeline, Tick(50)), &camera);
    assert_same(&picture(&mut viewer, &camera), &expected, "mixed");
    assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(timeline, Tick(50)));
}

#[test]
fn what_no_camera_sees_is_skipped_and_is_exact_when_one_does() {
    let (mut scene, torch) = (LocalScene::default(), torch(1.0));
    (0..50).for_each(|x| spawn(&mut scene, &torch, json!({ "position": [x * 20, 0] })));
    spawn(&mut scene, &torch, json!({ "anchor": "hand" }));
    spawn(&mut scene, &torch, json!({ "position": [0, 0, -90], "visible_within": 50 }));
    let mut viewer = joined(Viewer::new(&GPU), scene.seek(Tick(0)), Tick(0));
    let place = |viewer: &mut Viewer, x| viewer.teleport_anchor("hand", Anchor::at([x, 2.0, 0.0]));
    place(&mut viewer, 400.0);
    let at = |x| Camera::perspective([x, 0.0, 0.0], 8.0);
    let mut frame = |viewer: &mut Viewer, tick, change: Option<(&str, Value)>, x| {
        scene.pass_to(Tick(tick));
        if let Some((id, body)) = change {
            let update = emitters::update(&Node::root(&body).any_object().unwrap()).unwrap();
            scene.submit(Command::Change(EmitterId(id.into()), update.into())).unwrap();
        }
        scene.take_events().into_iter().for_each(|event| _ = viewer.apply(event));
        viewer.advance(Tick(tick)).unwrap();
        let (found, mut fresh) = (picture(viewer, &at(x)), Viewer::new(&GPU));
        place(&mut fresh, 400.0);
        assert!(
            found == picture(&mut joined(fresh, viewer.timeline(), Tick(tick)), &at(x)),
            "{tick}"
        );
        viewer.places()
    };
    assert_eq!(frame(&mut viewer, 70, None, 0.0), [0, 52, 0]);
    frame(&mut viewer, 110, None, 0.0);
    assert_eq!(frame(&mut viewer, 111, None, 0.0), [51, 1, 0]);
    // A cut to another place, a move into view, and a look that grows into it.
    assert_eq!(frame(&mut viewer, 112, None, 400.0), [49, 3, 0]);
    assert_eq!(
        frame(&mut viewer, 113, Some(("3", json!({ "position": [401, 1] }))), 400.0),
        [48, 4, 0]
    );
    let growth = json!({ "params": { "size": 40 }, "glide": 0.1 });
    assert_eq!(frame(&mut viewer, 114, Some(("21", growth)), 400.0), [48, 4, 0]);
    assert_eq!(frame(&mut viewer, 120, None, 400.0), [47, 5, 0]);

    let timeline = viewer.timeline().clone();
    assert!(assert_audit_agrees(&mut viewer, &timeline, Tick(125), 0) > 200);
    assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(&timeline, Tick(128)));
    assert!(viewer.places()[0] >= 47);
}

#[test]
fn no_particle_of_a_random_effect_leaves_its_emitters_extent() {
    let (mut particles, mut hidden) = (0, 0);
    for seed in 0..300 {
        let (mut author, mut rng) = (Author::new(seed, seed), Rng::with_seed(seed));
        let definition = author.effect();
        let mut scene = LocalScene::playing(&effect(definition.clone()), Seed(1)).unwrap();
        for tick in (10..130).step_by(20).map(Tick) {
            let timeline = scene.seek(tick);
            let extent = Extent::of(timeline, timeline.emitters().next().unwrap(), tick);
            let sees = |place: Position| {
                let (center, axes) = (place.to_units().into(), Mat3A::IDENTITY);
                let view = Viewpoint {
                    center,
                    axes,
                    eye: Default::default(),
                    is_flat: true,
                    behind: 0.0,
                    finest: Default::default(),
                };
                Frustum::new(view, DMat4::from_scale(DVec3::splat(1e6)), DVec2::MAX)
                    .sees(extent, None)
            };
            for it in sparkcast_sim::sample(timeline, tick, 200) {
                assert!(sees(it.particle.position), "{it:?} of {definition}");
                particles += 1;
            }
            hidden += u32::from(!sees(Position::from_units([0.0, 0.0, 1e4 * author.scale])));
            let action =
                if seed % 2 == 0 { random_action(&mut rng, author.scale) } else { Action::Resume };
            _ = scene.submit(Command::Change(LocalScene::first_id(), action));
        }
    }
    assert!(particles > 50_000 && hidden > 1000, "{particles} {hidden}");
}

#[test]
fn a_limited_join_is_spread_over_frames_and_holds_up_no_new_emitter() {
    let (mut scene, torch) = (LocalScene::default(), torch(2.0));
    (0..9).for_each(|_| spawn(&mut scene, &torch, json!({})));
    spawn(&mut scene, &torch, json!({ "start_in": 3 }));
    let (mut viewer, timeline) = (Viewer::new(&GPU), scene.seek(Tick(180)));
    viewer.limit_catch_up(Some(40_000));
    let mut viewer = joined(viewer, timeline, Tick(180));
    assert!(viewer.is_catching_up() && viewer.places() == [0, 4, 0]);
    (181..183).for_each(|tick| viewer.advance(Tick(tick)).unwrap());
    assert!(!viewer.is_catching_up());
    assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(timeline, Tick(182)));
}
