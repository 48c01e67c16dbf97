//! `sparkcast check`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::effect_file::EffectFile;
use crate::import_flags::{self, ImportFlags};
use crate::output::Output;
use crate::{effect_file, recording_file};

#[derive(clap::Args)]
pub struct Check {
    /// An effect file, a gallery name or a recording
    effect: PathBuf,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let options = self.import.options();
        if recording_file::is_at(&self.effect) {
            import_flags::refuse(&options, "a recording")?;
            return recording_file::describe(&self.effect, &self.output);
        }
        let EffectFile { effect, mut warnings, .. } = effect_file::load(&self.effect, &options)?;
        let (name, peak) = (self.effect.display(), effect.compiled().peak());
        for warning in effect.warnings() {
            tracing::warn!("{name}: {warning}");
            warnings.push(warning);
        }
        let layers: Vec<_> = effect.compiled().program.layers.iter().map(|it| &*it.name).collect();
        self.output.print(
            format_args!("{name} is valid: up to {peak} particles in {}", layers.join(", ")),
            &json!({ "layers": layers, "peak_particles": peak, "warnings": warnings }),
        )
    }
}
