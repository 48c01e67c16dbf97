//! `sparkcast import`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sparkcast_protocol::AssetKind;

use crate::effect_file::{self, EffectFile};
use crate::import_flags::ImportFlags;
use crate::output::{Output, line, make_folder_for};

#[derive(clap::Args)]
pub struct Import {
    /// A cocos2d, Starling, Pixi, libGDX or RishEngine file, or a Godot 4 scene
    file: PathBuf,
    /// Where to save the effect. Its textures and meshes go beside it [default: print it, without them]
    #[arg(long, value_name = "F.json")]
    out: Option<PathBuf>,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    output: Output,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let EffectFile { effect, files, format, warnings, .. } =
            effect_file::load(&self.file, &self.import.options())?;
        let text = sparkcast_import::to_text(effect.definition());
        let Some(out) = &self.out else {
            if !files.is_empty() {
                tracing::warn!("its textures and meshes are saved only with --out");
            }
            return line(text.trim_end());
        };
        ensure!(!is_same(out, &self.file), "--out would overwrite the file that is imported");
        make_folder_for(out)?;
        let write = |path: &Path, bytes: &[u8]| {
            fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
        };
        for file in &files {
            let path = out.with_file_name(&file.file_name);
            let is_other = fs::read(&path).is_ok_and(|bytes| bytes != file.bytes);
            ensure!(!is_other, "{} is there already, and is another file", path.display());
            write(&path, &file.bytes)?;
        }
        write(out, text.as_bytes())?;
        let named = |kind| files.iter().filter(move |it| it.kind == kind).map(|it| &*it.file_name);
        let [textures, meshes] =
            [AssetKind::Texture, AssetKind::Mesh].map(|kind| Vec::from_iter(named(kind)));
        let (format, out) = (format.unwrap_or("Sparkcast"), out.to_string_lossy());
        let saved = [&[&*out][..], &textures, &meshes].concat().join(", ");
        self.output.print(
            format_args!("read as {format}; saved {saved}"),
            &json!({ "format": format, "out": out, "textures": textures, "meshes": meshes, "warnings": warnings }),
        )
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
