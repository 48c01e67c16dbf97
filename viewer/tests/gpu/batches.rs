//! The CPU's draw batches, painted by a plain rasteriser, make the picture that the GPU draws. So do
//! the same batches as a viewer draws them.

use glam::{DVec3, Mat3A, Vec2, Vec3, Vec3A, Vec4};
use image::RgbaImage;
use serde_json::{Value, json};
use sparkcast_effect::{Effect, Image};
use sparkcast_protocol::{Blend, Factor, Position, Rotation, Seed, Texture, Tick, Tint};
use sparkcast_scene::{Action, Command, EmitterSpec, LocalScene, Update};
use sparkcast_sim::CpuSimulation;
use sparkcast_sim::anchor::Anchors;
use sparkcast_sim::draw::{DrawBatch, Drawing, Viewpoint};
use sparkcast_viewer::{Anchor, Bitmap, Camera, Canvas, Moment, Size, Viewer};

use crate::division::assert_same;
use crate::flipbooks::png;
use crate::{GPU, on_gpu};

const SIDE: usize = 320;
/// The picture spans this many units, and its eye is 1.6 times as far.
const HEIGHT: f32 = 10.0;

/// Red grows to the right and green downward, so that a picture shows which part it has, and which way up.
/// They grow gently, since the rasteriser here does not filter.
fn texel(uv: Vec2) -> Vec3 {
    (uv * 0.4 + 0.5).extend(0.7)
}

fn to_linear(color: Vec3) -> Vec3 {
    color.map(|it| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) })
}

fn to_srgb(light: Vec3) -> Vec3 {
    light.map(|it| if it <= 0.003_130_8 { it * 12.92 } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 })
}

type Corner = (Vec3A, Vec2, Vec4);

fn paint_triangle(
    pixels: &mut [Vec3],
    view: &Viewpoint,
    (batch, frame): (&DrawBatch, u32),
    corners: [Corner; 3],
) {
    let [(a, u), (b, v), (c, w)] = corners.map(|(place, ..)| {
        let seen = view.axes.transpose() * place;
        let nearness = if view.is_flat { 1.0 } else { 1.0 / (1.0 - seen.z / view.eye.length()) };
        ((seen.truncate() * Vec2::new(1.0, -1.0) * nearness / HEIGHT + 0.5) * SIDE as f32, nearness)
    });
    let grid = Vec2::from(batch.grid.map(f32::from));
    let cell = Vec2::new(frame as f32 % grid.x, (frame as f32 / grid.x).floor());
    let (low, high) = (a.min(b).min(c), a.max(b).max(c));
    let within = |low: f32, high: f32| low as usize..SIDE.min(high as usize + 1);
    for (x, y) in within(low.y, high.y).flat_map(|y| within(low.x, high.x).map(move |x| (x, y))) {
        // A little off the middle, so that no pixel lies on an edge that two triangles share.
        let at = Vec2::new(x as f32 + 0.5003, y as f32 + 0.5007);
        let areas = Vec3::from([(b, c), (c, a), (a, b)].map(|(p, q)| (p - at).perp_dot(q - at)));
        if !(areas.min_element() > 0.0 || areas.max_element() < 0.0) {
            continue;
        }
        let shares = (areas * Vec3::new(u, v, w) / areas.dot(Vec3::new(u, v, w))).to_array();
        let uv: Vec2 = corners.iter().zip(shares).map(|(it, share)| it.1 * share).sum();
        let color: Vec4 = corners.iter().zip(shares).map(|(it, share)| it.2 * share).sum();
        let picture =
            if batch.texture == Texture::Square { Vec3::ONE } else { texel((cell + uv) / grid) };
        let pixel = &mut pixels[y * SIDE + x];
        let (picture, behind) =
            if batch.is_srgb { (picture, to_srgb(*pixel)) } else { (to_linear(picture), *pixel) };
        let (own, alpha) = (color.truncate() * picture, color.w);
        let blended = match batch.blend {
            Blend::Alpha => own * alpha + behind * (1.0 - alpha),
            Blend::Premultiplied => own + behind * (1.0 - alpha),
            Blend::Add => own * alpha + behind,
            Blend::AddColor => own + behind,
            Blend::Multiply => behind * (own * alpha + 1.0 - alpha),
            Blend::Screen => behind + own * alpha * (1.0 - behind),
        };
        *pixel = if batch.is_srgb { to_linear(blended.saturate()) } else { blended };
    }
}

fn paint(drawing: &Drawing, view: &Viewpoint) -> Vec<[u8; 3]> {
    let mut pixels = vec![Vec3::ZERO; SIDE * SIDE];
    for batch in &drawing.batches {
        let mut quad = |frame, [a, b, c, d]: [Corner; 4]| {
            for corners in [[a, b, c], [c, b, d]] {
                paint_triangle(&mut pixels, view, (batch, frame), corners);
            }
        };
        for sprite in &drawing.sprites[batch.sprites.clone()] {
            let [center, right, up] = [sprite.center, sprite.right, sprite.up].map(Vec3A::from);
            let corner = |uv: Vec2| {
                (center + right * (uv.x - 0.5) + up * (0.5 - uv.y), uv, sprite.color.into())
            };
            quad(sprite.frame, [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(corner));
        }
        for piece in drawing.strips[batch.strips.clone()]
            .iter()
            .flat_map(|it| drawing.edges[it.clone()].windows(2))
        {
            let corner = |number: usize| {
                let (edge, side) = (piece[number % 2], number / 2);
                (edge.ends[side].into(), Vec2::new(edge.u, side as f32), edge.color.into())
            };
            quad(piece[0].frame, [0, 1, 2, 3].map(corner));
        }
    }
    pixels
        .into_iter()
        .map(|it| (to_srgb(it.saturate()) * 255.0).round().as_u8vec3().into())
        .collect()
}

/// Compares the pictures of some layers, whose emitter moves, turns, grows and jumps, in two views.
#[track_caller]
fn assert_alike(name: &str, layers: Value, is_anchored: bool) {
    let file = png(RgbaImage::from_fn(256, 256, |x, y| {
        let color = texel((Vec2::new(x as f32, y as f32) + 0.5) / 256.0).extend(1.0);
        (color * 255.0).round().as_u8vec4().to_array().into()
    }));
    let definition = json!({ "layers": layers }).to_string();
    let effect =
        Effect::parse_with(definition.as_bytes(), |_| Image::read(&file).map(Some)).unwrap();
    let spec = EmitterSpec {
        anchor: is_anchored.then(|| "hand".into()),
        ..EmitterSpec::new(effect.compiled().clone(), Seed(5))
    };
    let (mut scene, id) = (LocalScene::default(), LocalScene::first_id());
    scene.submit(Command::Create(id.clone(), Box::new(spec))).unwrap();
    let place = |x, y| Some(Position::from_units([x, y, 0.5]));
    let (rotation, scale) = (Some(Rotation::from_degrees(50.0)), Some(Factor::from_number(1.3)));
    let tint = Some(Tint([65_535, 50_000, 60_000, 58_000]));
    for (tick, update) in [
        (5, Update { position: place(2.0, 1.0), glide: 20, ..Update::default() }),
        (30, Update { position: place(-2.0, 0.0), ..Update::default() }),
        (
            32,
            Update {
                position: place(1.0, -1.0),
                rotation,
                scale,
                tint,
                glide: 40,
                ..Update::default()
            },
        ),
    ] {
        scene.pass_to(Tick(tick));
        scene.submit(Command::Change(id.clone(), Action::from(update))).unwrap();
    }
    let timeline = scene.seek(Tick(60));
    let (mut viewer, mut cpu, mut anchors) =
        (on_gpu(&GPU), CpuSimulation::default(), Anchors::default());
    let mut usual = Viewer::new(&GPU);
    for viewer in [&mut viewer, &mut usual] {
        viewer.load(timeline.clone());
        viewer.add_asset(Bitmap::decode(&file).unwrap());
    }
    let canvas = Canvas::new(&GPU, Size { width: SIDE as u32, height: SIDE as u32 }).unwrap();
    let mut circling = Camera::perspective([0.5, 0.0, 0.0], HEIGHT.into());
    (circling.yaw, circling.pitch) = (0.6, 0.3);

    for tick in (0..=60).step_by(4) {
        let hand = Anchor::at([tick as f64 / 40.0, -0.5, 0.0]).turned(tick as f64).scaled(0.9);
        viewer.set_anchor("hand", hand);
        anchors.place("hand", hand, false);
        anchors.advance(timeline, cpu.present(), Tick(tick));
        let behind = if tick == 60 { 0.6 } else { 0.0 };
        usual.set_anchor("hand", hand);
        for viewer in [&mut viewer, &mut usual] {
            viewer.advance(Moment { tick: Tick(tick), behind }).unwrap();
        }
        cpu.advance(timeline, Tick(tick));
        let camera = match tick {
            28 => Camera::orthographic(HEIGHT.into()),
            60 => circling,
            _ => continue,
        };
        let axes = Mat3A::from_quat(camera.orientation().as_quat());
        let (eye, is_flat) = (axes.z_axis * HEIGHT * 1.6, camera.center == DVec3::ZERO);
        let (view, mut drawing) = (
            Viewpoint {
                center: camera.center,
                axes,
                eye,
                is_flat,
                behind,
                finest: Default::default(),
            },
            Drawing::default(),
        );
        drawing.fill(&cpu, timeline, &anchors, &view);
        viewer.draw(&camera, &canvas).unwrap();

        let (painted, drawn) = (paint(&drawing, &view), canvas.read().unwrap().pixels);
        let lit = drawn.iter().filter(|it| it[..3] != [0; 3]).count();
        let differs =
            |(a, b): &(&[u8; 3], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 4);
        let unlike = painted.iter().zip(&drawn).filter(differs).count();
        assert!(
            lit > 1000 && unlike * 100 < lit,
            "{name} at {tick}: {unlike} of {lit} pixels differ"
        );
        usual.draw(&camera, &canvas).unwrap();
        assert_eq!(usual.places(), [0, 1, 0]);
        assert_same(&canvas.read().unwrap().pixels, &drawn, name);
    }
}

/// A spray of pictures, with more of a look and of a layer.
fn spray(look: Value, more: Value) -> Value {
    let mut layer = json!({
        "emit": { "rate": 25 }, "life": [0.6, 0.9],
        "init": [{ "type": "radial_velocity", "speed": [3, 6] }],
        "update": [{ "type": "gravity", "acceleration": [0, -4] }],
        "look": { "texture": "picture.png", "size": [0.7, 1.2], "blend": "alpha" },
    });
    layer["look"].as_object_mut().unwrap().extend(look.as_object().unwrap().clone());
    layer.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    layer
}

#[test]
fn sprites_have_the_gpus_transforms() {
    let floor = json!({ "update": [{ "type": "gravity", "acceleration": [0, -30] }, { "type": "collide", "position": [0, -1], "bounce": [0, 0.6], "friction": 1 }] });
    let turning =
        json!({ "rotation": [0, 360], "spin": [-200, 200], "height": { "from": 0.4, "to": 1.5 } });
    let orbit = json!({ "space": "local", "update": [{ "type": "orbit", "speed": 200 }] });
    let facing = |facing| json!({ "facing": facing, "spin": 150 });
    assert_alike("turning", json!([spray(turning.clone(), json!({}))]), false);
    assert_alike(
        "bouncing",
        json!([
            spray(json!({ "stretch": 0.1 }), floor.clone()),
            spray(facing(json!("velocity")), floor)
        ]),
        false,
    );
    assert_alike(
        "standing",
        json!([
            spray(facing(json!("tumble")), json!({})),
            spray(facing(json!([1, 2, 2])), json!({}))
        ]),
        false,
    );
    assert_alike(
        "anchored",
        json!([spray(turning, json!({})), spray(facing(json!("velocity")), orbit)]),
        true,
    );
}

#[test]
fn sprites_have_the_gpus_colours_frames_and_order() {
    let of = |look| spray(look, json!({}));
    let blends = ["alpha", "add", "premultiplied", "add_color", "multiply", "screen"];
    let blended = |blend| {
        of(
            json!({ "blend": blend, "size": 2, "color": "#80706090", "alpha": [0.5, 1], "brightness": { "from": 0.8, "to": 0.3 } }),
        )
    };
    assert_alike("blends", json!(blends.map(blended)), false);
    let flipbook =
        json!({ "flipbook": { "columns": 3, "rows": 2, "fps": 9, "random_start": true } });
    assert_alike(
        "frames",
        json!([of(flipbook), of(json!({ "flipbook": { "columns": 2, "rows": 2 } }))]),
        false,
    );
    let colors = json!({ "keys": [[0, "red"], [0.3, "white"], [0.6, "lime"], [1, "blue"]] });
    let sorted = [
        json!({ "sort": "depth", "size": 2 }),
        json!({ "sort": "depth", "size": 2, "texture": "square", "color": colors }),
    ];
    assert_alike("sorted", json!(sorted.map(of)), false);
    let children =
        json!({ "life": 0.2, "on_death": [{ "layer": "1", "count": 2, "inherit_color": true }] });
    let mut child = of(json!({ "color_space": "srgb", "color": "#ffffffa0" }));
    child.as_object_mut().unwrap().remove("emit");
    assert_alike(
        "children",
        json!([spray(json!({ "color": ["red", "cyan"] }), children), child]),
        false,
    );
}

#[test]
fn strips_are_the_gpus_ribbons() {
    let ribbon = json!({ "facing": "ribbon", "size": { "from": 0.9, "to": 0.4 }, "color": { "from": "white", "to": "orange" } });
    let rising = json!({ "life": 0.8, "emit": { "rate": 100 }, "init": [{ "type": "constant", "velocity": [0, 4] }] });
    assert_alike("ribbon", json!([spray(ribbon.clone(), rising)]), true);
    let mut trail = spray(ribbon, json!({ "life": 0.4, "init": [] }));
    trail.as_object_mut().unwrap().remove("emit");
    let parents = json!({ "emit": { "rate": 9 }, "on_path": [{ "layer": "1", "rate": 25 }] });
    assert_alike("trails", json!([spray(json!({}), parents), trail]), false);
}
