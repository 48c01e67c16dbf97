//! `sparkcast push`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde_json::Value;
use sparkcast_protocol::AssetKind;
use ureq::http::Method;

use super::http::read_json;
use super::{Remote, name};
use crate::effect_file::{self, Contents, EffectFile};
use crate::import_flags::{self, ImportFlags};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Push {
    /// An effect, which takes its files along; a show; a PNG, JPEG or WebP texture; a glTF or OBJ mesh; or a TTF or OTF font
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
        let is_of = |kind: &AssetKind| {
            kind.extensions().iter().any(|it| extension.eq_ignore_ascii_case(it))
        };
        let (kind, body, files) = if let Some(kind) = AssetKind::ALL.into_iter().find(is_of) {
            let what = if kind == AssetKind::Texture { "picture" } else { kind.noun() };
            import_flags::refuse(&options, &format!("a {what}"))?;
            let bytes = effect_file::read_asset(kind, &self.file, &mut Vec::new())?;
            ([kind.noun(), kind.plural()], bytes, Vec::new())
        } else {
            match effect_file::open(&self.file, (&options, &Value::Null), &mut Vec::new())? {
                Contents::Effect(EffectFile { effect, files, .. }) => {
                    effect
                        .compiled()
                        .warnings()
                        .iter()
                        .for_each(|warning| tracing::warn!("{warning}"));
                    (["effect", "effects"], effect.definition().to_string().into_bytes(), files)
                }
                Contents::Show(show) => {
                    (["show", "shows"], show.to_string().into_bytes(), Vec::new())
                }
            }
        };
        let stem = || name(&self.file.file_stem().unwrap_or_default().to_string_lossy());
        let name = self
            .name
            .clone()
            .map_or_else(stem, Ok)
            .map_err(|cause| anyhow!("{cause}; give --name"))?;

        let (client, mut lines) = (self.remote.client(), Vec::new());
        let mut store = |[kind, plural]: [&str; 2], name: &str, body: &[u8]| {
            let answer =
                read_json(client.send(Method::PUT, &format!("/v1/{plural}/{name}"), body)?)?;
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
        for file in files {
            store([file.kind.noun(), file.kind.plural()], &file.name, &file.bytes)?;
        }
        let answer = store(kind, &name, &body)?;
        self.output.print(lines.join("\n"), &answer)
    }
}
