//! `sparkcast render`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use sparkcast_protocol::{TICKS_PER_SECOND, Tick};
use sparkcast_sim::Tally;

use crate::dump;
use crate::emitter_flags::EmitterFlags;
use crate::import_flags::{self, ImportFlags};
use crate::output::{Output, make_folder_for};
use crate::playable::Playable;

/// A hundred years.
const MAX_SECONDS: f64 = 3_155_760_000.0;

#[derive(clap::Args)]
pub struct Render {
    /// An effect file, a gallery name, a show's file or a recording
    effect: PathBuf,
    /// The name is a built-in show's, and not a gallery effect's
    #[arg(long)]
    show: bool,
    /// The emitter's seed, or the show's [default: 0]
    #[arg(long)]
    seed: Option<u32>,
    /// Seconds since the start [default: 1 for an effect, 0 for a show or a recording]
    #[arg(long, value_name = "SECONDS", value_parser = tick_at, allow_negative_numbers = true)]
    time: Option<Tick>,
    /// Compute the result on the CPU
    #[arg(long)]
    cpu: bool,
    /// Write every particle to a CSV file
    #[arg(long, value_name = "F.csv")]
    dump: Option<PathBuf>,
    #[cfg(feature = "viewer")]
    #[command(flatten)]
    gpu_render: crate::viewing::GpuRender,
    #[command(flatten)]
    emitter: EmitterFlags,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    output: Output,
}

pub fn tick_at(text: &str) -> Result<Tick, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    let tick = seconds.map(|seconds| Tick((seconds * TICKS_PER_SECOND as f64).round() as i64));
    tick.ok_or_else(|| format!("expected seconds from 0 to {MAX_SECONDS}"))
}

impl Render {
    pub fn run(self) -> Result<()> {
        let given = (self.seed, &self.emitter);
        let playable = match self.show && !self.effect.is_file() {
            true => {
                import_flags::refuse(&self.import.options(), "a show")?;
                Playable::built_in_show(&self.effect.to_string_lossy(), given)?
            }
            false => Playable::open(&self.effect, given, &self.import.options())?,
        };
        let tick = playable.tick_after(self.time)?;
        let on_gpu = self.on_gpu(&playable, tick)?.filter(|_| !self.cpu);
        if let (Some((tally, adapter)), None) = (&on_gpu, &self.dump) {
            return self.output.print_tally(tick, *tally, adapter);
        }
        let timeline = playable.timeline_at(tick)?;
        let on_cpu = || (sparkcast_sim::tally(&timeline, tick), "cpu".to_owned());
        let (tally, adapter) = on_gpu.unwrap_or_else(on_cpu);
        if let Some(path) = &self.dump {
            let particles = sparkcast_sim::particles(&timeline, tick);
            let dumped: Tally = particles.iter().map(|it| Tally::from(&it.particle)).sum();
            anyhow::ensure!(
                dumped == tally,
                "{adapter} and the CPU differ; run `sparkcast doctor`"
            );
            make_folder_for(path)?;
            dump::write(path, &particles)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.output.print_tally(tick, tally, &adapter)
    }

    /// The GPU's result and name, unless nothing asks for a GPU.
    #[cfg(feature = "viewer")]
    fn on_gpu(&self, playable: &Playable, tick: Tick) -> Result<Option<(Tally, String)>> {
        let is_needed = !self.cpu || self.gpu_render.has_work();
        is_needed.then(|| self.gpu_render.run(playable, tick)).transpose()
    }

    #[cfg(not(feature = "viewer"))]
    fn on_gpu(&self, _: &Playable, _: Tick) -> Result<Option<(Tally, String)>> {
        Ok(None)
    }
}
