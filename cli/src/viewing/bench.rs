//! `sparkcast bench`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::{Command, EmitterId, EmitterSpec, LocalScene};
use sparkcast_viewer::{Canvas, Gpu, Splats, Viewer};

use super::PictureFlags;
use crate::effect_file;
use crate::emitter_flags::EmitterFlags;
use crate::import_flags::ImportFlags;
use crate::output::Output;

/// Each measurement stops at its most samples, or after this long once it has its fewest.
const ENOUGH: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Bench {
    /// An effect file, or a gallery name
    effect: PathBuf,
    /// How many emitters play it, all at the origin
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    emitters: u32,
    /// Whether small additive particles are summed by a compute shader: auto, always or never
    #[arg(long, default_value = "auto", value_name = "WHEN", value_parser = splats)]
    splats: Splats,
    #[command(flatten)]
    picture_flags: PictureFlags,
    #[command(flatten)]
    emitter: EmitterFlags,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    output: Output,
}

fn splats(text: &str) -> Result<Splats, &'static str> {
    match text {
        "auto" => Ok(Splats::Auto),
        "always" => Ok(Splats::Always),
        "never" => Ok(Splats::Never),
        _ => Err("expected auto, always or never"),
    }
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let given = (&self.import.options(), &self.emitter.params());
        let (file, gpu) =
            (effect_file::load_for(&self.effect, given, &mut Vec::new())?, Gpu::headless()?);
        let (mut viewer, canvas) = (Viewer::new(&gpu), Canvas::new(&gpu, self.picture_flags.size)?);
        let (drawn, effect) = (file.drawn()?, self.emitter.spec(&file.effect, &file.assets, 0)?);
        let steady = steady_tick(&effect, &mut viewer)?;
        let mut scene = scene_at(&effect, self.emitters, steady)?;
        let (mut tick, timeline) = (steady, scene.seek(steady).clone());
        let camera = self.picture_flags.camera(&timeline, steady);

        viewer.set_splats(self.splats);
        viewer.set_tile(self.picture_flags.tile());
        viewer.load(timeline.clone());
        drawn.into_iter().for_each(|asset| viewer.add_asset(asset));
        let [join_ms] = medians(3, 15, || {
            viewer.load(timeline.clone());
            let started = Instant::now();
            viewer.advance(tick)?;
            gpu.finish()?;
            Ok([started.elapsed()])
        })?;
        let particles = viewer.tally()?.particles;
        let [sim_ms, frame_ms] = medians(9, 120, || {
            // An effect that dies away starts again, so that every frame has its particles.
            if viewer.tally()?.particles < particles - particles / 10 {
                (scene, tick) = (scene_at(&effect, self.emitters, steady)?, steady);
                viewer.load(timeline.clone());
                viewer.advance(tick)?;
                gpu.finish()?;
            }
            tick = tick + 1;
            scene.seek(tick);
            let (events, started) = (scene.take_events(), Instant::now());
            events.into_iter().for_each(|event| _ = viewer.apply(event));
            viewer.advance(tick)?;
            gpu.finish()?;
            let simulated = started.elapsed();
            viewer.draw(&camera, &canvas)?;
            gpu.finish()?;
            Ok([simulated, started.elapsed()])
        })?;

        let (adapter, size) = (gpu.name(), self.picture_flags.size);
        self.output.print(
            format_args!(
                "{particles} particles at {size} with {adapter}\n\
                 frame       {frame_ms:9.2} ms\nsimulation  {sim_ms:9.2} ms\njoin        {join_ms:9.2} ms"
            ),
            &json!({
                "particles": particles,
                "frame_ms": frame_ms,
                "sim_ms": sim_ms,
                "join_ms": join_ms,
                "adapter": adapter,
            }),
        )
    }
}

fn scene_at(effect: &EmitterSpec, emitters: u32, tick: Tick) -> Result<LocalScene> {
    let mut scene = LocalScene::running(effect.clone())?;
    for number in 1..emitters {
        let spec = EmitterSpec { seed: Seed(number), ..effect.clone() };
        scene.submit(Command::Create(EmitterId(number.to_string()), Box::new(spec)))?;
    }
    scene.seek(tick);
    scene.take_events();
    Ok(scene)
}

/// One chain of lives after the first window opens. For an effect that has mostly died away by
/// then, such as a single burst, it is an earlier tick.
fn steady_tick(effect: &EmitterSpec, viewer: &mut Viewer) -> Result<Tick> {
    let compiled = &effect.compiled;
    let opened = Tick(compiled.schedule.delay.high().into());
    let mut best = (0, opened);
    for tick in [1, 2, 8].map(|part| opened + compiled.reach() / part) {
        viewer.load(LocalScene::running(effect.clone())?.seek(tick).clone());
        viewer.advance(tick)?;
        let particles = viewer.tally()?.particles;
        if particles > 2 * best.0 {
            best = (particles, tick);
        }
    }
    Ok(best.1)
}

/// The median of each time that `measure` gives, in milliseconds. The first run, which compiles
/// shaders, is left out.
fn medians<const N: usize>(
    fewest: usize,
    most: usize,
    mut measure: impl FnMut() -> Result<[Duration; N]>,
) -> Result<[f64; N]> {
    measure()?;
    let (mut samples, started) = (Vec::new(), Instant::now());
    while samples.len() < fewest || samples.len() < most && started.elapsed() < ENOUGH {
        samples.push(measure()?);
    }
    Ok(std::array::from_fn(|index| {
        samples.sort_by_key(|times| times[index]);
        samples[samples.len() / 2][index].as_micros() as f64 / 1000.0
    }))
}
