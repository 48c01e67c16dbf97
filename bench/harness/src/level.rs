//! A game's load on a native viewer: many small emitters, beside Godot, and effects as they first fire.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sparkcast_effect::{Effect, gallery};
use sparkcast_viewer::{
    Camera, Canvas, Client, ClientEvent, Gpu, Local, Size, Stage, Viewer, wgpu,
};

use crate::process::Process;
use crate::viewer::{numbers, report};
use crate::{Setup, table};

const TORCHES: usize = 2000;
const TICK: Duration = Duration::from_nanos(16_666_667);
/// A torch's particles go less far than this.
const APART: f64 = 1000.0;
const FIRING_FRAMES: usize = 90;
/// An effect whose first firing is slower than this gets the median of three devices.
const RETRIED_RATIO: f64 = 1.3;

/// A local scene, drawn a tick a frame on a device of its own.
struct Game {
    client: Client,
    viewer: Viewer,
    canvas: Canvas,
    camera: Camera,
    /// Whether it goes on with a frame while the last is drawn, as Godot does.
    overlaps: bool,
}

impl Game {
    fn new(camera: Camera) -> Result<Game> {
        let gpu = Gpu::headless()?;
        let scene = Local::new(Stage::default())
            .with_effect("torch", include_bytes!("../../torch.json"))?
            .with_effect("cubes", include_bytes!("../../cubes.json"))?;
        let canvas = Canvas::new(&gpu, Size { width: 1280, height: 720 })?;
        Ok(Game {
            client: Client::local(scene),
            viewer: Viewer::new(&gpu),
            canvas,
            camera,
            overlaps: true,
        })
    }

    /// The milliseconds of each of some frames, sorted.
    fn frames(&mut self, count: usize) -> Result<Vec<f64>> {
        let (mut times, mut submitted) = (Vec::new(), None);
        for _ in 0..count {
            let (started, mut problem) = (Instant::now(), None);
            self.client.pass(TICK);
            let moment = self.client.update(&mut self.viewer, |event| {
                if let ClientEvent::Answered(_, answer) = event {
                    problem = problem.take().or(answer.problem);
                }
            });
            ensure!(problem.is_none(), "{problem:?}");
            self.viewer.advance(moment.context("no moment")?)?;
            self.viewer.draw(&self.camera, &self.canvas)?;
            let Gpu { device, queue, .. } = &self.viewer.gpu;
            let before = submitted.replace(queue.submit([]));
            let submission_index = if self.overlaps { before } else { None };
            device.poll(wgpu::PollType::Wait { submission_index, timeout: None })?;
            times.push(started.elapsed().as_secs_f64() * 1e3);
        }
        times.sort_by(f64::total_cmp);
        Ok(times)
    }
}

pub fn measure(setup: &Setup) -> Result<()> {
    println!("\nAdapter: {}", Gpu::headless()?.name());
    let godot = |kind| godot(setup, &format!("torches.gd -- {kind} {TORCHES}"));
    let [ours, on_gpu, on_cpu, among, alone] = setup.medians(|| {
        let tenth = TORCHES / 10;
        Ok([
            torches(TORCHES, 0)?,
            godot("gpu")?,
            godot("cpu")?,
            torches(tenth, TORCHES - tenth)?,
            torches(tenth, 0)?,
        ])
    })?;
    table::head(&["2,000 emitters of 30: whole frame", "Sparkcast", "Godot", "Times as fast"]);
    table::compared("Against its GPU particles", " ms", [ours, on_gpu]);
    table::compared("Against its CPU particles", " ms", [ours, on_cpu]);
    table::head(&["", "200 alone", "Among 1,800 out of view", "Times as long"]);
    table::compared("Whole frame", " ms", [alone, among]);
    Ok(())
}

/// The same emitters inside Godot, with the add-on installed in its project.
pub fn plug_in(setup: &Setup) -> Result<()> {
    table::head(&[
        "2,000 emitters of 30 in Godot: whole frame",
        "The plug-in",
        "CPUParticles2D",
        "Times as fast",
    ]);
    for renderer in ["forward_plus", "mobile", "gl_compatibility"] {
        let run = |script: &str| godot_with(setup, renderer, &format!("{script} {TORCHES}"));
        let medians = setup.medians(|| Ok([run("plug_in.gd --")?, run("torches.gd -- cpu")?]))?;
        table::compared(renderer, " ms", medians);
    }
    Ok(())
}

fn godot(setup: &Setup, script: &str) -> Result<f64> {
    godot_with(setup, "mobile", script)
}

/// Godot's median frame for a script and its arguments.
fn godot_with(setup: &Setup, renderer: &str, script: &str) -> Result<f64> {
    let program = setup.godot.to_string_lossy();
    let options = format!(
        "--path bench/godot --rendering-method {renderer} --audio-driver Dummy --fixed-fps 60 -s"
    );
    let xvfb = ["-a", "-s", "-screen 0 1280x720x24", &program].into_iter();
    let arguments = Vec::from_iter(xvfb.chain(options.split(' ')).chain(script.split(' ')));
    Ok(numbers(report("xvfb-run", &arguments)?, ["median_ms"])?[0])
}

pub fn cubes(setup: &Setup) -> Result<()> {
    println!("\nAdapter: {}", Gpu::headless()?.name());
    let [ours, on_gpu, on_cpu] = setup.medians(|| {
        let mut game = Game::new(Camera::orthographic(720.0))?;
        game.client.spawn("cubes", json!({}));
        game.frames(130)?;
        Ok([
            game.frames(41)?[20],
            godot(setup, "cubes.gd -- gpu")?,
            godot(setup, "cubes.gd -- cpu")?,
        ])
    })?;
    table::head(&["10,000 lit cubes: whole frame", "Sparkcast", "Godot", "Times as fast"]);
    table::compared("Against its GPU particles", " ms", [ours, on_gpu]);
    table::compared("Against its CPU particles", " ms", [ours, on_cpu]);
    Ok(())
}

/// The median frame, with some at the camera's centre and others in rows beyond its edge.
fn torches(seen: usize, hidden: usize) -> Result<f64> {
    let mut game = Game::new(Camera::orthographic(720.0))?;
    let places = (0..hidden).map(|it| [1 + it % 50, it / 50].map(|it| it as f64 * APART));
    for place in places.chain(vec![[0.0; 2]; seen]) {
        game.client.spawn("torch", json!({ "position": place }));
    }
    game.frames(70)?;
    Ok(game.frames(41)?[20])
}

pub fn first_firings(setup: &Setup) -> Result<()> {
    let camera = Camera::perspective([0.0, 2.0, 0.0], 10.0);
    let ratio = |name: &str, is_preloaded: bool| {
        let mut game = Game { overlaps: false, ..Game::new(camera)? };
        game.client.preload(is_preloaded.then_some(name));
        game.frames(5)?;
        let mut slowest = || {
            game.client.spawn(name, json!({ "id": "it", "seed": 1 }));
            let slowest = game.frames(FIRING_FRAMES)?[FIRING_FRAMES - 1];
            game.client.send(json!({ "type": "stop", "id": "it", "particles": "clear" }));
            game.frames(2).map(|_| slowest)
        };
        anyhow::Ok(slowest()? / slowest()?)
    };
    let worst_ratio = |is_preloaded: bool, has_own_pipelines: Option<bool>| {
        let mut worst = 0.0_f64;
        let is_wanted = |effect: &Effect| {
            let mut looks = effect.compiled().program.layers.iter().map(|layer| &layer.look);
            has_own_pipelines
                .is_none_or(|it| it == looks.any(|it| it.mesh.is_some() || it.has_surface()))
        };
        for (name, _) in gallery::all().filter(|it| is_wanted(it.1)) {
            let mut ratios = vec![ratio(name, is_preloaded)?];
            // A compile slows every new device's first firing, and the machine's other work only some.
            if ratios[0] > RETRIED_RATIO {
                ratios.extend([ratio(name, is_preloaded)?, ratio(name, is_preloaded)?]);
                ratios.sort_by(f64::total_cmp);
            }
            let median = ratios[ratios.len() / 2];
            eprintln!("{name}: {median:.2}");
            worst = worst.max(median);
        }
        anyhow::Ok(worst)
    };
    let join = || {
        let (harness, mut scene) = (Process(std::process::id()), Client::local(Local::default()));
        gallery::all().for_each(|(name, _)| _ = scene.spawn(name, json!({ "seed": 1 })));
        scene.pass(Duration::from_secs(4));
        let before = harness.cpu()?;
        let mut game = Game { client: scene, ..Game::new(camera)? };
        game.frames(1)?;
        anyhow::Ok((harness.cpu()? - before).as_secs_f64())
    };
    let [preloaded, cards, others, join] = setup.medians(|| {
        let [cards, others] = [false, true].map(|it| worst_ratio(false, Some(it)));
        Ok([worst_ratio(true, None)?, cards?, others?, join()?])
    })?;
    table::head(&["The gallery, with no cache of shaders", ""]);
    table::row(
        "A first firing's slowest frame against a second's, at worst: preloaded",
        " times",
        &[preloaded],
    );
    table::row("Not preloaded, with plain cards and ribbons", " times", &[cards]);
    table::row("Not preloaded, with meshes, materials or soft edges", " times", &[others]);
    table::row("CPU to join them all, from opening the device to the first picture", " s", &[join]);
    Ok(())
}
