//! bevy_hanabi doing the work of `bench/million.json` or `bench/sprites.json`, with no window: a
//! tick a frame, the GPU awaited. It prints the median frame time as JSON.
//!
//! `hanabi-bench sparks|sprites|unseen|empty PARTICLES [PICTURE.png]`

use std::fs::File;
use std::io::Cursor;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::RenderLayers;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, PollType, TextureDimension, TextureFormat, TextureUsages,
};
use bevy::render::renderer::RenderDevice;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::render::RenderPlugin;
use bevy::time::TimeUpdateStrategy;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_hanabi::prelude::*;
use bevy_hanabi::{AlphaMode, Gradient};

const SIZE: Extent3d = Extent3d { width: 1280, height: 720, depth_or_array_layers: 1 };
const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const LIFE: f32 = 2.0;
const WARM_UP_FRAMES: usize = 150;
const TIMED_FRAMES: usize = 11;
const USAGE: &str = "usage: hanabi-bench sparks|sprites|unseen|empty PARTICLES [PICTURE.png]";

/// A world unit is a pixel.
fn effect(particles: u32, is_sprites: bool) -> EffectAsset {
    let writer = ExprWriter::new();
    let [center, radius] = [writer.lit(Vec3::ZERO).expr(), writer.lit(150.0).expr()];
    let speed = writer.lit(50.0).uniform(writer.lit(220.0)).expr();
    let [age, life, pull] = [0.0, LIFE, -120.0].map(|number| writer.lit(number).expr());
    let texture_slot = writer.lit(0u32).expr();
    let mut module = writer.finish();
    if is_sprites {
        module.add_texture_slot("sprite");
    }
    let mut colors = Gradient::new();
    colors.add_key(0.0, Vec4::new(1.0, 0.8, 0.3, 0.10));
    colors.add_key(0.5, Vec4::new(1.0, 0.2, 0.1, 0.08));
    colors.add_key(1.0, Vec4::new(0.2, 0.1, 1.0, 0.02));
    let [first, last] = if is_sprites { [32.0; 2] } else { [4.0, 2.0] }.map(Vec3::splat);

    let spawner = SpawnerSettings::rate((particles as f32 / LIFE).into());
    let effect = EffectAsset::new(particles + particles / 20, spawner, module)
        .with_simulation_condition(SimulationCondition::Always)
        .with_alpha_mode(if is_sprites { AlphaMode::Blend } else { AlphaMode::Add })
        .init(SetPositionSphereModifier { center, radius, dimension: ShapeDimension::Volume })
        .init(SetVelocitySphereModifier { center, speed })
        .init(SetAttributeModifier::new(Attribute::AGE, age))
        .init(SetAttributeModifier::new(Attribute::LIFETIME, life))
        .update(RadialAccelModifier::new(center, pull))
        .render(ColorOverLifetimeModifier::new(colors))
        .render(SizeOverLifetimeModifier {
            gradient: Gradient::linear(first, last),
            screen_space_size: false,
        });
    let sample_mapping = ImageSampleMapping::Modulate;
    match is_sprites {
        true => effect.render(ParticleTextureModifier { texture_slot, sample_mapping }),
        false => effect,
    }
}

fn sprite() -> Result<Image> {
    let file = Cursor::new(include_bytes!("../../sprite.png"));
    let mut reader = png::Decoder::new(file).read_info()?;
    let (width, height) = reader.info().size();
    let mut texels = vec![0; (width * height * 4) as usize];
    reader.next_frame(&mut texels)?;
    let size = Extent3d { width, height, ..SIZE };
    Ok(Image::new(size, TextureDimension::D2, texels, FORMAT, RenderAssetUsages::RENDER_WORLD))
}

fn headless_app() -> App {
    let windows =
        WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() };
    // bevy_hanabi logs an error for each frame in which a textured effect is unseen.
    let plugins = DefaultPlugins
        .set(windows)
        .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
        .set(LogPlugin { level: Level::ERROR, filter: "bevy_hanabi=off".into(), ..default() })
        .disable::<WinitPlugin>();
    let mut app = App::new();
    app.add_plugins((plugins, HanabiPlugin))
        .insert_resource(ClearColor(Color::BLACK))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
    app.finish();
    app.cleanup();
    app
}

/// The time that each took.
fn frames(app: &mut App, count: usize) -> Result<Vec<Duration>> {
    let frame = |_| {
        let started = Instant::now();
        app.update();
        app.world().resource::<RenderDevice>().wgpu_device().poll(PollType::wait_indefinitely())?;
        Ok(started.elapsed())
    };
    (0..count).map(frame).collect()
}

fn save(app: &mut App, target: Handle<Image>, path: &str) -> Result {
    let (sender, pictures) = mpsc::channel();
    let keep = move |shot: On<ScreenshotCaptured>| _ = sender.send(shot.image.data.clone());
    app.world_mut().spawn(Screenshot::image(target)).observe(keep);
    frames(app, 6)?;
    let pixels = pictures.try_recv()?.ok_or("the picture is empty")?;
    let mut encoder = png::Encoder::new(File::create(path)?, SIZE.width, SIZE.height);
    encoder.set_color(png::ColorType::Rgba);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [scene, particles, picture @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    if !["sparks", "sprites", "unseen", "empty"].contains(&scene.as_str()) {
        return Err(USAGE.into());
    }
    let mut app = headless_app();
    let mut target = Image::new_uninit(SIZE, TextureDimension::D2, FORMAT, default());
    target.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
    let target = app.world_mut().add_asset(target);
    // The camera starts on another layer than the effect's, so the warm-up only simulates.
    let camera = (
        Camera3d::default(),
        RenderTarget::from(target.clone()),
        Projection::Orthographic(OrthographicProjection::default_3d()),
        Transform::from_xyz(0.0, 0.0, 500.0),
        (Msaa::Off, Tonemapping::None, DebandDither::Disabled),
        RenderLayers::layer(1),
    );
    let camera = app.world_mut().spawn(camera).id();
    frames(&mut app, 5)?;

    let (world, is_sprites) = (app.world_mut(), scene == "sprites");
    if scene != "empty" {
        let effect = ParticleEffect::new(world.add_asset(effect(particles.parse()?, is_sprites)));
        let images = if is_sprites { vec![world.add_asset(sprite()?)] } else { Vec::new() };
        world.spawn((effect, EffectMaterial { images }));
    }
    frames(&mut app, WARM_UP_FRAMES)?;
    let mut camera = app.world_mut().entity_mut(camera);
    camera.insert(RenderLayers::layer(0));
    camera.get_mut::<Camera>().ok_or("no camera")?.is_active = scene != "unseen";
    frames(&mut app, 3)?;

    let mut times = frames(&mut app, TIMED_FRAMES)?;
    times.sort();
    println!(r#"{{"median_ms": {}}}"#, times[TIMED_FRAMES / 2].as_secs_f64() * 1e3);
    picture.first().map_or(Ok(()), |path| save(&mut app, target, path))
}
