//! Finds the effect that an argument names, and the pictures beside it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use sparkcast_effect::json::check_name;
use sparkcast_effect::{Effect, Image, Textures, gallery};
use sparkcast_import::{Folder, Imported, Options, Texture};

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

/// Reads a file, which may be another tool's, or else takes the gallery's effect of that name.
pub fn load(path: &Path) -> Result<EffectFile> {
    load_as(path, &Options::default(), &mut Vec::new())
}

/// Likewise, and adds each place where it looked for a picture to `searched`.
pub fn load_as(path: &Path, options: &Options, searched: &mut Vec<PathBuf>) -> Result<EffectFile> {
    let (name, mut pictures) = (path.display(), Vec::new());
    if let Some(effect) = path.to_str().and_then(gallery::get).filter(|_| !path.is_file()) {
        return Ok(EffectFile {
            effect: effect.clone(),
            pictures,
            format: None,
            warnings: Vec::new(),
        });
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
        return Ok(EffectFile {
            effect,
            pictures: textures.into_iter().map(picture).collect(),
            format: Some(format),
            warnings,
        });
    }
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
    let effect = Effect::parse_with(&bytes, find).map_err(|error| anyhow!("{name}:{error}"))?;
    Ok(EffectFile { effect, pictures, format: None, warnings: Vec::new() })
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
