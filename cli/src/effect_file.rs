//! Finds the effect that an argument names, and the textures, meshes and fonts beside it.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use sparkcast_effect::{
    Asset, AssetLimits, Assets, Effect, SourceError, gallery, pack_mesh, source,
};
use sparkcast_import::{Folder, Imported, Neighbours, Options};
use sparkcast_json::check_name;
use sparkcast_protocol::AssetKind;

use crate::import_flags;

const MAX_BYTES: u64 = 16 << 20;
const MAX_ASSET_BYTES: u64 = 64 << 20;

pub struct EffectFile {
    pub effect: Effect,
    /// What it and the given parameters name, and their files.
    pub assets: Assets,
    pub files: Vec<AssetFile>,
    /// The other tool whose file it was, and what could not be reproduced of it.
    pub format: Option<&'static str>,
    pub warnings: Vec<String>,
}

pub struct AssetFile {
    pub kind: AssetKind,
    /// What the effect and a server know it by.
    pub name: String,
    pub file_name: String,
    pub bytes: Vec<u8>,
    /// What viewers draw it from.
    #[cfg_attr(not(feature = "viewer"), expect(dead_code, reason = "only pictures need it"))]
    pub drawn: Option<Vec<u8>>,
}

#[cfg(feature = "viewer")]
impl EffectFile {
    pub fn drawn(&self) -> Result<Vec<sparkcast_viewer::Asset>> {
        let files = self.files.iter().filter_map(|it| it.drawn.as_deref());
        Ok(files.map(sparkcast_viewer::Asset::decode).collect::<Result<_, _>>()?)
    }
}

/// What a file turned out to be.
pub enum Contents {
    Effect(EffectFile),
    Show(Value),
}

/// Reads a file, which may be another tool's, or else takes the gallery's effect of that name.
pub fn load(path: &Path, options: &Options) -> Result<EffectFile> {
    load_for(path, (options, &Value::Null), &mut Vec::new())
}

/// Likewise for an emitter with some parameters. It adds each place where it looked for a file to `searched`.
pub fn load_for(
    path: &Path,
    given: (&Options, &Value),
    searched: &mut Vec<PathBuf>,
) -> Result<EffectFile> {
    match open(path, given, searched)? {
        Contents::Effect(file) => Ok(file),
        Contents::Show(_) => {
            bail!("{} is a show, and not an effect; `sparkcast push` stores it", path.display())
        }
    }
}

/// Likewise, for a file that may also be a show.
pub fn open(
    path: &Path,
    (options, params): (&Options, &Value),
    searched: &mut Vec<PathBuf>,
) -> Result<Contents> {
    let (name, mut files) = (path.display(), Vec::new());
    let own = |(effect, assets), files| {
        import_flags::refuse(options, "a Sparkcast effect already")?;
        Ok(Contents::Effect(EffectFile {
            effect,
            assets,
            files,
            format: None,
            warnings: Vec::new(),
        }))
    };
    let mut find = |kind, written: &str| find_beside(path, (kind, written), &mut files, searched);
    if let Some(effect) = path.to_str().and_then(gallery::get).filter(|_| !path.is_file()) {
        // It has no folder, so only a parameter can name a file, in the present one.
        let is_given = |written: &str| {
            params.as_object().is_some_and(|it| it.values().any(|it| it == written))
        };
        let given =
            |kind, written: &str| if is_given(written) { find(kind, written) } else { Ok(None) };
        let assets = Assets::find(effect.definition(), params, given)?;
        return own((effect.clone(), assets), files);
    }
    let bytes = match read(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let names: Vec<_> = gallery::all().map(|(name, _)| name).collect();
            bail!("{name} is neither a file nor one of the gallery's effects: {}", names.join(", "))
        }
        read => read.with_context(|| format!("cannot read {name}"))?,
    };
    let imported = sparkcast_import::import(&bytes, options, &mut Folder::beside(path));
    if let Some(Imported { format, effect, textures, meshes, warnings, .. }) =
        imported.map_err(|error| anyhow!("{name}: {error}"))?
    {
        warnings.iter().for_each(|warning| tracing::warn!("{name}: {warning}"));
        let made = |kind: AssetKind, file_name: String, bytes: Vec<u8>| {
            let drawn = Asset::read(kind, &bytes, AssetLimits::WIDEST)?.1;
            let name = kind.stem(&file_name).to_owned();
            Ok(AssetFile { kind, name, file_name, bytes, drawn })
        };
        let textures = textures.into_iter().map(|it| made(AssetKind::Texture, it.name, it.file));
        let meshes = meshes.into_iter().map(|it| made(AssetKind::Mesh, it.name, it.file));
        return Ok(Contents::Effect(EffectFile {
            assets: effect.compiled().assets(),
            effect,
            files: textures.chain(meshes).collect::<Result<_>>()?,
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
    let found = source::read(&bytes, |root| {
        let assets = Assets::find(root.value(), params, &mut find)?;
        Ok((Effect::read_with(root, &assets)?, assets))
    });
    own(found.map_err(explain)?, files)
}

/// Reads the asset with a name, if there is a file for it, and adds that to `files`.
pub fn find_beside(
    effect: &Path,
    (kind, written): (AssetKind, &str),
    files: &mut Vec<AssetFile>,
    searched: &mut Vec<PathBuf>,
) -> Result<Option<Asset>, String> {
    let places = places(effect, kind, written);
    searched.extend(places.clone());
    let Some(place) = places.iter().find(|place| place.is_file()) else { return Ok(None) };
    let bytes = read_asset(kind, place, searched).map_err(|error| format!("{error:#}"))?;
    let (asset, drawn) = Asset::read(kind, &bytes, AssetLimits::WIDEST)
        .map_err(|cause| format!("{} is {cause}", place.display()))?;
    let name = kind.stem(written).to_owned();
    if files.iter().all(|it| (it.kind, &it.name) != (kind, &name)) {
        let file_name = place.file_name().unwrap_or_default().to_string_lossy().into_owned();
        files.push(AssetFile { kind, name, file_name, bytes, drawn });
    }
    Ok(Some(asset))
}

/// Only beside the effect: a file from a stranger cannot have `push` send what lies elsewhere.
fn places(effect: &Path, kind: AssetKind, written: &str) -> Vec<PathBuf> {
    match kind.stem(written) {
        stem if check_name(stem).is_err() => Vec::new(),
        stem if stem != written => vec![effect.with_file_name(written)],
        stem => {
            let endings =
                kind.extensions().iter().flat_map(|&it| [it.to_owned(), it.to_uppercase()]);
            endings.map(|ending| effect.with_file_name(format!("{stem}.{ending}"))).collect()
        }
    }
}

/// A file as a server takes it. A mesh is packed together with the files that it refers to.
pub fn read_asset(kind: AssetKind, path: &Path, searched: &mut Vec<PathBuf>) -> Result<Vec<u8>> {
    let bytes =
        read(path, MAX_ASSET_BYTES).with_context(|| format!("cannot read {}", path.display()))?;
    let find = |part: &str| {
        searched.push(path.with_file_name(part));
        Folder::beside(path).read(part)
    };
    Ok(if kind == AssetKind::Mesh { pack_mesh(bytes, find) } else { bytes })
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 {
        length if length <= limit => Ok(bytes),
        _ => Err(io::Error::other(format!("a file may have {limit} bytes"))),
    }
}
