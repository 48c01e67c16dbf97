//! Finds the effect that an argument names, and the pictures beside it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use sparkcast_effect::{Effect, Image, SourceError, Textures, gallery, source};
use sparkcast_import::{Folder, Imported, Options, Texture};
use sparkcast_json::check_name;

use crate::import_flags;

const MAX_BYTES: u64 = 16 << 20;

pub struct EffectFile {
    pub effect: Effect,
    /// The files of the textures that it names.
    pub pictures: Vec<PictureFile>,
    /// The other tool whose file it was, and what could not be reproduced of it.
    pub format: Option<&'static str>,
    pub warnings: Vec<String>,
}

pub struct PictureFile {
    /// What the effect and a server know it by.
    pub name: String,
    pub file_name: String,
    pub bytes: Vec<u8>,
}

#[cfg(feature = "viewer")]
impl EffectFile {
    pub fn bitmaps(&self) -> Result<Vec<sparkcast_viewer::Bitmap>> {
        Ok(self
            .pictures
            .iter()
            .map(|it| sparkcast_viewer::Bitmap::decode(&it.bytes))
            .collect::<Result<_, _>>()?)
    }
}

/// What a file turned out to be.
pub enum Contents {
    Effect(EffectFile),
    Show(Value),
}

/// Reads a file, which may be another tool's, or else takes the gallery's effect of that name.
pub fn load(path: &Path, options: &Options) -> Result<EffectFile> {
    load_noting(path, options, &mut Vec::new())
}

/// Likewise, and adds each place where it looked for a picture to `searched`.
pub fn load_noting(
    path: &Path,
    options: &Options,
    searched: &mut Vec<PathBuf>,
) -> Result<EffectFile> {
    match open(path, options, searched)? {
        Contents::Effect(file) => Ok(file),
        Contents::Show(_) => {
            bail!("{} is a show, and not an effect; `sparkcast push` stores it", path.display())
        }
    }
}

/// Likewise, for a file that may also be a show.
pub fn open(path: &Path, options: &Options, searched: &mut Vec<PathBuf>) -> Result<Contents> {
    let name = path.display();
    let own = |effect, pictures| {
        import_flags::refuse(options, "a Sparkcast effect already")?;
        Ok(Contents::Effect(EffectFile { effect, pictures, format: None, warnings: Vec::new() }))
    };
    if let Some(effect) = path.to_str().and_then(gallery::get).filter(|_| !path.is_file()) {
        return own(effect.clone(), Vec::new());
    }
    let bytes = match read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let names: Vec<_> = gallery::all().map(|(name, _)| name).collect();
            bail!("{name} is neither a file nor one of the gallery's effects: {}", names.join(", "))
        }
        read => read.with_context(|| format!("cannot read {name}"))?,
    };
    let imported = sparkcast_import::import(&bytes, options, &mut Folder::beside(path));
    if let Some(Imported { format, effect, textures, warnings, .. }) =
        imported.map_err(|error| anyhow!("{name}: {error}"))?
    {
        warnings.iter().for_each(|warning| tracing::warn!("{name}: {warning}"));
        let picture = |it: Texture| PictureFile {
            name: Textures::stem(&it.name).to_owned(),
            file_name: it.name,
            bytes: it.file,
        };
        return Ok(Contents::Effect(EffectFile {
            effect,
            pictures: textures.into_iter().map(picture).collect(),
            format: Some(format),
            warnings,
        }));
    }
    let explain = |error: SourceError| match sparkcast_import::format_hint(&bytes) {
        Some(hint) => anyhow!("{name}:{error}\n{hint}"),
        None => anyhow!("{name}:{error}"),
    };
    let document = source::read(&bytes, |root| Ok(root.value().clone())).map_err(explain)?;
    if document.get("cues").is_some() && document.get("layers").is_none() {
        import_flags::refuse(options, "a show")?;
        return Ok(Contents::Show(document));
    }
    let mut pictures = Vec::new();
    let find = |written: &str| {
        let places = picture_places(path, written);
        searched.extend(places.clone());
        let Some(place) = places.iter().find(|place| place.is_file()) else { return Ok(None) };
        let bytes =
            read(place).map_err(|error| format!("cannot read {}: {error}", place.display()))?;
        let image =
            Image::read(&bytes).map_err(|cause| format!("{} is {cause}", place.display()))?;
        let name = Textures::stem(written).to_owned();
        if pictures.iter().all(|it: &PictureFile| it.name != name) {
            let file_name = place.file_name().unwrap_or_default().to_string_lossy().into_owned();
            pictures.push(PictureFile { name, file_name, bytes });
        }
        Ok(Some(image))
    };
    let effect = Effect::parse_with(&bytes, find).map_err(explain)?;
    own(effect, pictures)
}

/// Only beside the effect: a file from a stranger cannot have `push` send what lies elsewhere.
fn picture_places(effect: &Path, written: &str) -> Vec<PathBuf> {
    match Textures::stem(written) {
        stem if check_name(stem).is_err() => Vec::new(),
        stem if stem != written => vec![effect.with_file_name(written)],
        stem => {
            let endings =
                Image::EXTENSIONS.into_iter().flat_map(|it| [it.to_owned(), it.to_uppercase()]);
            endings.map(|ending| effect.with_file_name(format!("{stem}.{ending}"))).collect()
        }
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MAX_BYTES => Ok(bytes),
        _ => Err(io::Error::other(format!("a file may have {MAX_BYTES} bytes"))),
    }
}
