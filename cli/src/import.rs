//! `sparkcast import`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sparkcast_import::Options;

use crate::effect_file::{self, EffectFile};
use crate::output::{Output, line};

#[derive(clap::Args)]
pub struct Import {
    /// A cocos2d, Starling, Pixi, libGDX or RishEngine file
    file: PathBuf,
    /// Where to save the effect. Its textures go beside it [default: print it, without them]
    #[arg(long, value_name = "F.json")]
    out: Option<PathBuf>,
    /// Mirror the motion, for a file that was made with y the other way
    #[arg(long)]
    flip_y: bool,
    /// Multiply every length, such as by 0.01 to turn pixels into metres
    #[arg(long, default_value_t = 1.0, value_parser = scale)]
    scale: f64,
    /// Which emitter of an SDL XML file [default: the first]
    #[arg(long, value_name = "NAME")]
    emitter: Option<String>,
    /// A picture beside a Pixi file that names none. With several, each particle draws one
    #[arg(long, value_name = "NAME")]
    texture: Vec<String>,
    #[command(flatten)]
    output: Output,
}

fn scale(text: &str) -> Result<f64, String> {
    let scale = text.parse().ok().filter(|scale| Options::SCALES.contains(scale));
    scale
        .ok_or_else(|| format!("expected {} to {}", Options::SCALES.start(), Options::SCALES.end()))
}

impl Import {
    pub fn run(self) -> Result<()> {
        let mut options = Options::default();
        (options.flip_y, options.scale) = (self.flip_y, self.scale);
        (options.emitter, options.textures) = (self.emitter, self.texture);
        let EffectFile { effect, pictures, format, warnings } =
            effect_file::load_as(&self.file, &options, &mut Vec::new())?;
        ensure!(
            format.is_some() || options == Options::default(),
            "{} is a Sparkcast effect already",
            self.file.display()
        );
        let text = sparkcast_import::to_text(effect.definition());
        let Some(out) = &self.out else {
            if !pictures.is_empty() {
                tracing::warn!("its textures are saved only with --out");
            }
            return line(text.trim_end());
        };
        ensure!(!is_same(out, &self.file), "--out would overwrite the file that is imported");
        let write = |path: &Path, bytes: &[u8]| {
            fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
        };
        for picture in &pictures {
            let path = out.with_file_name(&picture.file_name);
            let is_other = fs::read(&path).is_ok_and(|bytes| bytes != picture.bytes);
            ensure!(!is_other, "{} is there already, and is another picture", path.display());
            write(&path, &picture.bytes)?;
        }
        write(out, text.as_bytes())?;
        let (format, textures) = (
            format.unwrap_or("Sparkcast"),
            Vec::from_iter(pictures.iter().map(|it| &*it.file_name)),
        );
        let saved = [&*out.to_string_lossy()]
            .iter()
            .chain(&textures)
            .copied()
            .collect::<Vec<_>>()
            .join(", ");
        self.output.print(
            format_args!("read as {format}; saved {saved}"),
            &json!({ "format": format, "out": out.to_string_lossy(), "textures": textures, "warnings": warnings }),
        )
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
