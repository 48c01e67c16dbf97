//! Drawing into a game's own textures, on its own device, where any misuse of wgpu panics.

use serde_json::{Value, json};
use sparkcast_viewer::wgpu::{self, TextureFormat, TextureUsages, TextureView};
use sparkcast_viewer::{Camera, Canvas, Error, Follower, Gpu, Local, Size, Stage, Target, Viewer};

use crate::meshes::one;
use crate::on_gpu;
use crate::pictures::{BLACK, SIZE, assert_color, at, sprite};
use crate::spaces::square;

const IDENTITY: [[f32; 4]; 4] = glam::Mat4::IDENTITY.to_cols_array_2d();

pub struct Game {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    pub gpu: Gpu,
}

impl Game {
    pub fn new() -> Game {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let required_limits = wgpu::Limits::downlevel_defaults();
        let least = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&least)).unwrap();
        Game { gpu: Gpu::shared(&device, &queue).unwrap(), device, queue }
    }

    fn viewer(&self, stage: Stage, spawns: &[Value]) -> Viewer {
        let (mut viewer, mut scene) =
            (on_gpu(&self.gpu), Follower::local(Local::new(stage)).unwrap());
        spawns.iter().for_each(|spawn| _ = scene.client.send(spawn.clone()));
        let moment = scene.update(&mut viewer, drop).unwrap();
        viewer.advance(moment).unwrap();
        viewer
    }

    fn texture(&self, format: TextureFormat, sample_count: u32) -> TextureView {
        let copied =
            if sample_count == 1 { TextureUsages::COPY_SRC } else { TextureUsages::empty() };
        self.texture_for(format, sample_count, copied)
    }

    fn texture_for(
        &self,
        format: TextureFormat,
        sample_count: u32,
        usage: TextureUsages,
    ) -> TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: SIZE.width,
                height: SIZE.height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | usage,
            view_formats: &[],
        });
        texture.create_view(&Default::default())
    }

    fn clear(&self, view: &TextureView, grey: f64, depth: Option<(&TextureView, f32)>) {
        let color = wgpu::Color { r: grey, g: grey, b: grey, a: 1.0 };
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(color), ..Default::default() };
        let depth = depth.map(|(view, depth)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(depth),
                ..Default::default()
            }),
            stencil_ops: None,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            depth_stencil_attachment: depth,
            ..Default::default()
        });
        self.queue.submit([encoder.finish()]);
    }

    /// The red of each pixel of an `Rgba16Float` texture's middle row.
    fn reds(&self, view: &TextureView) -> Vec<f32> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 800,
            usage,
            mapped_at_creation: false,
        });
        let row = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x: 0, y: 50, z: 0 },
            ..view.texture().as_image_copy()
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() };
        encoder.copy_texture_to_buffer(
            row,
            to,
            wgpu::Extent3d { width: 100, ..Default::default() },
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.gpu.finish().unwrap();
        let bytes = buffer.get_mapped_range(..).unwrap();
        bytes
            .as_chunks::<8>()
            .0
            .iter()
            .map(|it| half::f16::from_le_bytes([it[0], it[1]]).to_f32())
            .collect()
    }
}

fn dot(position: [f64; 3], count: u32) -> Value {
    let mut layer = sprite(
        [0.0, 0.0],
        json!({ "size": 20, "texture": "square", "color": "red", "blend": "add" }),
    );
    layer["emit"]["burst"] = json!(count);
    json!({ "type": "spawn", "effect": { "layers": [layer] }, "position": position })
}

/// A pixel to a unit, with depth from 0 to 1 between these two z.
fn flat(near: f32, far: f32) -> Camera {
    let projection =
        glam::camera::rh::proj::directx::orthographic(-50.0, 50.0, -50.0, 50.0, -near, -far);
    Camera::from_matrices(IDENTITY, projection.to_cols_array_2d())
}

#[test]
fn linear_light_is_added_whole_and_hidden_by_either_kind_of_depth() {
    let game = Game::new();
    let mut viewer =
        game.viewer(Stage::default(), &[dot([-25.0, 0.0, 5.0], 6), dot([25.0, 0.0, -5.0], 6)]);
    for (samples, is_reversed) in [(1, false), (4, true)] {
        let [color, resolved] = [samples, 1].map(|it| game.texture(TextureFormat::Rgba16Float, it));
        let depth = game.texture(TextureFormat::Depth32Float, samples);
        game.clear(&color, 0.25, Some((&depth, 0.5)));
        let target = Target::new(&color).linear();
        match is_reversed {
            false => viewer.draw_into(&flat(10.0, -10.0), &target.depth(&depth)),
            true => viewer
                .draw_into(&flat(-10.0, 10.0), &target.reversed_depth(&depth).resolve(&resolved)),
        }
        .unwrap();
        let reds = game.reds(if is_reversed { &resolved } else { &color });
        assert_eq!([reds[25], reds[50], reds[75]], [6.25, 0.25, 0.25]);
    }
}

#[test]
fn one_update_is_drawn_from_two_cameras_over_the_games_picture() {
    let game = Game::new();
    let stage = Stage::default().with_background([0, 0, 255, 255]).with_y_down(true);
    let (mut viewer, canvas) =
        (game.viewer(stage, &[dot([30.0, 20.0, 0.0], 1)]), Canvas::new(&game.gpu, SIZE).unwrap());
    game.clear(canvas.view(), 0.0, None);
    for (left, corner) in [(0.0, [0, 0]), (-10.0, [50, 0])] {
        // As a 2D game has it: y counts down from the top.
        let projection =
            glam::camera::rh::proj::directx::orthographic(left, left + 50.0, 100.0, 0.0, -1.0, 1.0);
        let half = Target::new(canvas.view()).viewport(corner, Size { width: 50, height: 100 });
        viewer
            .draw_into(&Camera::from_matrices(IDENTITY, projection.to_cols_array_2d()), &half)
            .unwrap();
    }
    let picture = canvas.read().unwrap();
    [-20, 40].into_iter().for_each(|x| assert_color(at(&picture, x, 30), [255, 0, 0, 255]));
    assert_eq!([at(&picture, 10, 30), at(&picture, -20, -30)], [BLACK; 2]);
}

/// The reds at x = 0 and 30 after some layers are drawn over a grey, in a plain 8-bit texture. One that
/// cannot be read is given as four samples.
fn over_grey(game: &Game, layers: &[Value], grey: u8, usage: TextureUsages) -> [u8; 2] {
    let spawn = json!({ "type": "spawn", "effect": { "layers": layers } });
    let (mut viewer, canvas) =
        (game.viewer(Stage::default(), &[spawn]), Canvas::new(&game.gpu, SIZE).unwrap());
    let color =
        game.texture_for(TextureFormat::Rgba8Unorm, if usage.is_empty() { 4 } else { 1 }, usage);
    let view = if usage == TextureUsages::COPY_SRC { canvas.view() } else { &color };
    game.clear(view, f64::from(grey) / 255.0, None);
    let target = Target::new(view);
    let target = if usage.is_empty() { target.resolve(canvas.view()) } else { target };
    viewer.draw_into(&Camera::orthographic(100.0), &target).unwrap();
    if usage == TextureUsages::TEXTURE_BINDING {
        let mut encoder = game.device.create_command_encoder(&Default::default());
        let blitter = wgpu::util::TextureBlitter::new(&game.device, TextureFormat::Rgba8Unorm);
        blitter.copy(&game.device, &mut encoder, &color, canvas.view());
        game.queue.submit([encoder.finish()]);
    }
    let picture = canvas.read().unwrap();
    assert_eq!(at(&picture, 0, 48), [grey, grey, grey, 255]);
    [0, 30].map(|x| at(&picture, x, 0)[0])
}

#[track_caller]
fn assert_reds(found: [u8; 2], expected: [u8; 2]) {
    assert!((0..2).all(|it| found[it].abs_diff(expected[it]) <= 1), "{found:?}, not {expected:?}");
}

/// Half of white's light at x = 0, and a quarter of it added at x = 30.
fn veil_and_glow() -> [Value; 2] {
    let look = json!({ "size": 20, "texture": "square", "color": "#898989", "blend": "add" });
    [square(20, "#ffffff80", "linear"), sprite([30.0, 0.0], look)]
}

#[test]
fn light_is_blended_as_light_over_a_plain_target_that_can_be_read() {
    let game = Game::new();
    for usage in [TextureUsages::COPY_SRC, TextureUsages::TEXTURE_BINDING] {
        // 128 is 0.216 of the light, so these are 0.608 and 0.466.
        assert_reds(over_grey(&game, &veil_and_glow(), 128, usage), [205, 182]);
    }
}

#[test]
fn over_a_plain_target_that_cannot_be_read_black_and_white_are_exact_and_grey_is_between() {
    let game = Game::new();
    for (grey, expected) in [(0, [188, 137]), (255, [255, 255]), (128, [222, 196])] {
        assert_reds(over_grey(&game, &veil_and_glow(), grey, TextureUsages::empty()), expected);
    }
}

#[test]
fn an_srgb_layer_blends_with_a_plain_targets_values_whatever_else_is_drawn() {
    let (game, [_, glow], veil) = (Game::new(), veil_and_glow(), square(20, "#ffffff80", "srgb"));
    for (layers, beside) in [
        (vec![veil.clone()], 128),
        (vec![veil.clone(), glow.clone()], 182),
        (vec![glow, veil], 182),
    ] {
        assert_reds(over_grey(&game, &layers, 128, TextureUsages::COPY_SRC), [192, beside]);
    }
}

#[test]
fn both_colour_spaces_keep_their_order_behind_a_depth_buffer_and_in_linear_light() {
    let game = Game::new();
    let layers = [
        square(80, "white", "linear"),
        square(60, "black", "srgb"),
        square(40, "white", "linear"),
        square(20, "black", "srgb"),
    ];
    let mut viewer = game
        .viewer(Stage::default(), &[json!({ "type": "spawn", "effect": { "layers": layers } })]);
    let [color, resolved] = [4, 1].map(|it| game.texture(TextureFormat::Rgba16Float, it));
    let depth = game.texture(TextureFormat::Depth32Float, 4);
    let target = Target::new(&color).depth(&depth).resolve(&resolved);
    for target in [target, target.linear()] {
        game.clear(&color, 0.25, Some((&depth, 1.0)));
        viewer.draw_into(&flat(10.0, -10.0), &target).unwrap();
        let reds = game.reds(&resolved);
        let expected = [(5, 0.25), (15, 1.0), (25, 0.0), (35, 1.0), (45, 0.0)];
        assert!(expected.iter().all(|&(x, red)| (reds[x] - red).abs() < 0.002), "{reds:?}");
    }
}

#[test]
fn a_target_that_cannot_be_drawn_into_is_refused_with_the_cause() {
    let game = Game::new();
    let mut viewer = game.viewer(Stage::default(), &[dot([0.0; 3], 1)]);
    let [color, whole] =
        [TextureFormat::Rgba8Unorm, TextureFormat::R32Uint].map(|it| game.texture(it, 1));
    let depth = game.texture(TextureFormat::Depth32Float, 4);
    for (target, cause) in [
        (Target::new(&whole), "blended"),
        (Target::new(&color).depth(&depth), "sample count"),
        (Target::new(&color).depth(&color), "no depth"),
        (Target::new(&color).resolve(&color), "multisampled"),
        (Target::new(&color).viewport([1, 0], SIZE), "viewport"),
    ] {
        let outcome = viewer.draw_into(&Camera::orthographic(1.0), &target);
        assert!(matches!(outcome, Err(Error::Target(it)) if it.contains(cause)), "{outcome:?}");
    }
    let nonsense = Camera::from_matrices([[f32::NAN; 4]; 4], [[0.0; 4]; 4]);
    viewer.draw_into(&nonsense, &Target::new(&color)).unwrap();
}

#[test]
fn a_viewer_goes_on_with_a_new_device() {
    let (lost, game) = (Game::new(), Game::new());
    let mut viewer = lost.viewer(Stage::default(), &[dot([0.0; 3], 3)]);
    viewer.draw(&Camera::orthographic(100.0), &Canvas::new(&lost.gpu, SIZE).unwrap()).unwrap();
    let before = viewer.tally().unwrap();
    lost.device.destroy();
    viewer.set_gpu(&game.gpu);
    viewer.advance(sparkcast_viewer::Tick(0)).unwrap();
    let canvas = Canvas::new(&game.gpu, SIZE).unwrap();
    viewer.draw(&Camera::orthographic(100.0), &canvas).unwrap();
    assert_eq!((viewer.tally().unwrap(), before.particles), (before, 3));
    assert_eq!(at(&canvas.read().unwrap(), 0, 0)[0], 255);
}

#[test]
fn soft_cards_fade_into_the_games_depth_and_meshes_meet_it() {
    let game = Game::new();
    let layers = [
        one([-30.0, 0.0, 2.0], json!({ "size": 20, "texture": "square", "soft": 8 })),
        one([0.0, 0.0, -3.0], json!({ "mesh": "sphere", "size": 10 })),
        one([0.0, 0.0, 1.0], json!({ "size": 2, "texture": "square", "color": "black" })),
    ];
    let mut viewer = game
        .viewer(Stage::default(), &[json!({ "type": "spawn", "effect": { "layers": layers } })]);
    for (samples, format, camera) in [
        (1, TextureFormat::Depth24PlusStencil8, flat(10.0, -10.0)),
        (4, TextureFormat::Depth32Float, flat(-10.0, 10.0)),
    ] {
        let [color, resolved] = [samples, 1].map(|it| game.texture(TextureFormat::Rgba16Float, it));
        let depth = game.texture_for(format, samples, TextureUsages::TEXTURE_BINDING);
        game.clear(&color, 0.0, Some((&depth, 0.5)));
        let target = Target::new(&color).linear();
        let target = if samples > 1 {
            target.reversed_depth(&depth).resolve(&resolved)
        } else {
            target.depth(&depth)
        };
        viewer.draw_into(&camera, &target).unwrap();
        let reds = game.reds(if samples > 1 { &resolved } else { &color });
        // The sphere comes through the game's wall in a circle of radius 4, and hides the black card.
        assert_eq!([20, 50, 52, 54].map(|x| (reds[x] * 20.0).round()), [5.0, 20.0, 20.0, 0.0]);
    }
}
