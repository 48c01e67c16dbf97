//! `sparkcast push`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use sparkcast_effect::Image;
use ureq::http::Method;

use super::http::read_json;
use super::{Remote, name};
use crate::effect_file::{self, Contents, EffectFile};
use crate::import_flags::{self, ImportFlags};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Push {
    /// An effect, which takes its pictures along, a show, or a PNG, JPEG or WebP texture
    file: PathBuf,
    /// What to store it as [default: the file's name without its extension]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    output: Output,
}

impl Push {
    pub fn run(self) -> Result<()> {
        let options = self.import.options();
        let extension = self.file.extension().unwrap_or_default();
        let (kind, body, pictures) =
            if Image::EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it)) {
                import_flags::refuse(&options, "a picture")?;
                let bytes = std::fs::read(&self.file)
                    .with_context(|| format!("cannot read {}", self.file.display()))?;
                ("texture", bytes, Vec::new())
            } else {
                match effect_file::open(&self.file, &options, &mut Vec::new())? {
                    Contents::Effect(EffectFile { effect, pictures, .. }) => {
                        ("effect", effect.definition().to_string().into_bytes(), pictures)
                    }
                    Contents::Show(show) => ("show", show.to_string().into_bytes(), Vec::new()),
                }
            };
        let stem = || name(&self.file.file_stem().unwrap_or_default().to_string_lossy());
        let name = self
            .name
            .clone()
            .map_or_else(stem, Ok)
            .map_err(|cause| anyhow!("{cause}; give --name"))?;

        let (client, mut lines) = (self.remote.client(), Vec::new());
        let mut store = |kind: &str, name: &str, body: &[u8]| {
            let answer =
                read_json(client.send(Method::PUT, &format!("/v1/{kind}s/{name}"), body)?)?;
            lines.push(match answer["edited_emitters"].as_u64() {
                Some(edited @ 1..) => {
                    format!("stored {kind} {name}; running emitters edited: {edited}")
                }
                _ => format!("stored {kind} {name}"),
            });
            let reasons =
                answer["reasons"].as_array().into_iter().flatten().filter_map(Value::as_str);
            lines.extend(reasons.map(|reason| format!("not edited: {reason}")));
            anyhow::Ok(answer)
        };
        for picture in pictures {
            store("texture", &picture.name, &picture.bytes)?;
        }
        let answer = store(kind, &name, &body)?;
        self.output.print(lines.join("\n"), &answer)
    }
}
