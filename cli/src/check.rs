//! `sparkcast check`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::effect_file;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Check {
    /// An effect file, or a gallery name
    effect: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let effect = effect_file::load(&self.effect)?.effect;
        let (name, peak) = (self.effect.display(), effect.compiled().peak());
        let layers: Vec<_> = effect.compiled().program.layers.iter().map(|it| &*it.name).collect();
        self.output.print(
            format_args!("{name} is valid: up to {peak} particles in {}", layers.join(", ")),
            &json!({ "layers": layers, "peak_particles": peak }),
        )
    }
}
