//! `sparkcast push`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use ureq::http::Method;

use super::http::read_json;
use super::{Remote, name};
use crate::effect_file;
use crate::output::Output;

const PICTURES: [&str; 4] = ["png", "jpg", "jpeg", "webp"];

#[derive(clap::Args)]
pub struct Push {
    /// An effect, or a PNG, JPEG or WebP texture
    file: PathBuf,
    /// What to store it as [default: the file's name without its extension]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
}

impl Push {
    pub fn run(self) -> Result<()> {
        let extension = self.file.extension().unwrap_or_default();
        let (kind, body) = match PICTURES.iter().any(|it| extension.eq_ignore_ascii_case(it)) {
            true => (
                "texture",
                std::fs::read(&self.file)
                    .with_context(|| format!("cannot read {}", self.file.display()))?,
            ),
            false => {
                ("effect", effect_file::load(&self.file)?.definition().to_string().into_bytes())
            }
        };
        let stem = || name(&self.file.file_stem().unwrap_or_default().to_string_lossy());
        let name = self
            .name
            .clone()
            .map_or_else(stem, Ok)
            .map_err(|cause| anyhow!("{cause}; give --name"))?;
        let answer = read_json(self.remote.client().send(
            Method::PUT,
            &format!("/v1/{kind}s/{name}"),
            &body,
        )?)?;
        self.output.print(format_args!("stored {kind} {name}"), &answer)
    }
}
