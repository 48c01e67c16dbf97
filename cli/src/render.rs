//! `sparkcast render`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use sparkcast_protocol::{Seed, TICKS_PER_SECOND, Tick};
use sparkcast_scene::LocalScene;
use sparkcast_sim::Tally;

use crate::effect_file::EffectFile;
use crate::output::Output;
use crate::{dump, effect_file};

/// A hundred years.
const MAX_SECONDS: f64 = 3_155_760_000.0;

#[derive(clap::Args)]
pub struct Render {
    /// An effect file, or a gallery name
    effect: PathBuf,
    /// The emitter's seed
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Seconds since the emitter's start
    #[arg(long, default_value = "1", value_parser = tick_at, allow_negative_numbers = true)]
    time: Tick,
    /// Compute the result on the CPU
    #[arg(long)]
    cpu: bool,
    /// Write every particle to a CSV file
    #[arg(long, value_name = "F.csv")]
    dump: Option<PathBuf>,
    #[cfg(feature = "viewer")]
    #[command(flatten)]
    darkroom: crate::viewing::Darkroom,
    #[command(flatten)]
    output: Output,
}

fn tick_at(text: &str) -> Result<Tick, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    let tick = seconds.map(|seconds| Tick((seconds * TICKS_PER_SECOND as f64).round() as i64));
    tick.ok_or_else(|| format!("expected seconds from 0 to {MAX_SECONDS}"))
}

impl Render {
    pub fn run(self) -> Result<()> {
        let file = effect_file::load(&self.effect)?;
        let start = || anyhow::Ok(LocalScene::playing(&file.effect, Seed(self.seed))?);
        let mut scene: LocalScene = start()?;
        let timeline = scene.seek(self.time);
        let on_gpu = self.on_gpu(&file, start)?.filter(|_| !self.cpu);
        let on_cpu = || (sparkcast_sim::tally(timeline, self.time), "cpu".to_owned());
        let (tally, adapter) = on_gpu.unwrap_or_else(on_cpu);
        if let Some(path) = &self.dump {
            let particles = sparkcast_sim::particles(timeline, self.time);
            let dumped: Tally = particles.iter().map(|it| Tally::from(&it.particle)).sum();
            anyhow::ensure!(
                dumped == tally,
                "{adapter} and the CPU differ; run `sparkcast doctor`"
            );
            dump::write(path, &particles)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.output.print_tally(self.time, tally, &adapter)
    }

    /// The GPU's result and name, unless nothing asks for a GPU.
    #[cfg(feature = "viewer")]
    fn on_gpu(
        &self,
        file: &EffectFile,
        start: impl Fn() -> Result<LocalScene>,
    ) -> Result<Option<(Tally, String)>> {
        let is_needed = !self.cpu || self.darkroom.has_work();
        is_needed.then(|| self.darkroom.develop(start, file.bitmaps()?, self.time)).transpose()
    }

    #[cfg(not(feature = "viewer"))]
    fn on_gpu(
        &self,
        _: &EffectFile,
        _: impl Fn() -> Result<LocalScene>,
    ) -> Result<Option<(Tally, String)>> {
        Ok(None)
    }
}
