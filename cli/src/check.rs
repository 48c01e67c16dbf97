//! `sparkcast check`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::effect_file::EffectFile;
use crate::output::Output;
use crate::{effect_file, recording_file};

#[derive(clap::Args)]
pub struct Check {
    /// An effect file, a gallery name or a recording
    effect: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub fn run(self) -> Result<()> {
        if recording_file::is_at(&self.effect) {
            return recording_file::describe(&self.effect, &self.output);
        }
        let EffectFile { effect, warnings, .. } = effect_file::load(&self.effect)?;
        let (name, peak) = (self.effect.display(), effect.compiled().peak());
        let layers: Vec<_> = effect.compiled().program.layers.iter().map(|it| &*it.name).collect();
        self.output.print(
            format_args!("{name} is valid: up to {peak} particles in {}", layers.join(", ")),
            &json!({ "layers": layers, "peak_particles": peak, "warnings": warnings }),
        )
    }
}
