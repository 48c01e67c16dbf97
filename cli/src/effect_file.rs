//! Finds the effect that an argument names.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sparkcast_effect::{Effect, gallery};

const MAX_BYTES: u64 = 16 << 20;

/// Reads a file, or else takes the gallery's effect of that name.
pub fn load(path: &Path) -> Result<Effect> {
    let name = path.display();
    if let Some(effect) = path.to_str().and_then(gallery::get).filter(|_| !path.is_file()) {
        return Ok(effect.clone());
    }
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let names: Vec<_> = gallery::all().map(|(name, _)| name).collect();
            bail!("{name} is neither a file nor one of the gallery's effects: {}", names.join(", "))
        }
        read => read.with_context(|| format!("cannot read {name}"))?,
    };
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{name}: an effect may have {MAX_BYTES} bytes");
    Effect::parse(&bytes).map_err(|error| anyhow!("{name}:{error}"))
}
