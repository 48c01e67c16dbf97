//! Reads an effect from its own JSON or from another tool's file.

use std::cmp::Reverse;
use std::sync::Arc;

use data_encoding::BASE64;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sparkcast_effect::Effect;
use sparkcast_import::{Imported, Neighbours, Options, format_hint, import};
use sparkcast_json::Node;
use sparkcast_protocol::AssetKind;
use sparkcast_scene::requests::answers::Kind;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;

use super::app::{App, parse_body};
use super::problem::{Problem, Result};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Conversion {
    /// What kind of file it was.
    format: &'static str,
    effect: Value,
    /// What could not be reproduced, each after the key that it is about.
    warnings: Vec<String>,
    /// To be stored before the effect is.
    textures: Vec<ConvertedTexture>,
    /// Likewise.
    meshes: Vec<ConvertedMesh>,
    /// The node paths of a Godot scene's emitters, any of which `?emitter=` can take alone.
    emitters: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct ConvertedMesh {
    name: String,
    /// Its OBJ or glTF file, in base64.
    data: String,
}

#[derive(Serialize, JsonSchema)]
struct ConvertedTexture {
    name: String,
    /// Its file, in base64.
    data: String,
}

pub(crate) struct Upload {
    pub file: Vec<u8>,
    /// Each after its file's name.
    pub pictures: Vec<(String, Vec<u8>)>,
    /// Likewise the other files that a Godot scene names.
    pub resources: Vec<(String, Vec<u8>)>,
    /// Each a file's name, and the stored texture that stands for it.
    pub aliases: Vec<(String, String)>,
    pub options: Options,
}

/// What an upload turned out to be.
pub(super) struct Converted {
    format: &'static str,
    pub effect: Effect,
    pub textures: Vec<sparkcast_import::Texture>,
    pub meshes: Vec<sparkcast_import::Mesh>,
    emitters: Vec<String>,
    pub warnings: Vec<String>,
}

/// A file's pictures and resources are looked for among those that came with it and the stored textures, and
/// nowhere else.
struct Attachments {
    app: Arc<App>,
    sent: Vec<(String, Vec<u8>)>,
    aliases: Vec<(String, String)>,
    runtime: Handle,
}

impl Neighbours for Attachments {
    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        let file = path.rsplit('/').next()?;
        // One that was sent under more of its path is the better match.
        let whole = format!("/{}", path.to_lowercase());
        let ends_it = |name: &str| whole.ends_with(&format!("/{}", name.to_lowercase()));
        let sent = self.sent.iter().filter(|it| ends_it(&it.0));
        if let Some((_, bytes)) = sent.min_by_key(|it| Reverse(it.0.len())) {
            return Some(bytes.clone());
        }
        let alias = self.aliases.iter().find(|it| it.0.eq_ignore_ascii_case(file));
        let name = alias.map_or(AssetKind::Texture.stem(file), |it| &it.1);
        let hash = self
            .app
            .library
            .catalogue
            .read()
            .of_kind(AssetKind::Texture)
            .find(|it| it.key == name)?
            .hash
            .clone();
        Some(self.runtime.block_on(self.app.library.file(&hash)).ok()??.to_vec())
    }
}

/// The caller has the library's turn, so that one file is decoded at a time.
pub(super) async fn read(app: &Arc<App>, upload: Upload) -> Result<Converted> {
    let Upload { file, pictures: mut sent, resources, aliases, mut options } = upload;
    options.textures =
        aliases.iter().map(|it| &it.0).chain(sent.iter().map(|it| &it.0)).cloned().collect();
    sent.extend(resources);
    let is_transformed = options.flip_y || options.scale != 1.0;
    let mut attachments =
        Attachments { app: app.clone(), sent, aliases, runtime: Handle::current() };
    let importing = spawn_blocking(move || (import(&file, &options, &mut attachments), file));
    let invalid = |detail: &str| Problem::new(Kind::InvalidField, detail);
    let (imported, file) = importing.await.map_err(|_| invalid("the file cannot be read"))?;
    let parse = || parse_body(&file, &app.services.limits);
    match imported {
        Ok(Some(Imported { format, effect, textures, meshes, emitters, warnings, .. })) => {
            Ok(Converted { format, effect, textures, meshes, emitters, warnings })
        }
        Ok(None) if is_transformed => {
            Err(invalid("?flip_y= and ?scale= are for other tools' files"))
        }
        Ok(None) => {
            let read = |value| Ok(Effect::read_with(&Node::root(&value), &app.library.assets())?);
            let effect = parse().and_then(read).map_err(|mut problem| {
                if let Some(hint) = format_hint(&file).filter(|_| problem.limit.is_none()) {
                    problem.detail = format!("{}\n{hint}", problem.detail);
                }
                problem
            })?;
            Ok(Converted {
                format: "Sparkcast",
                effect,
                textures: Vec::new(),
                meshes: Vec::new(),
                emitters: Vec::new(),
                warnings: Vec::new(),
            })
        }
        Err(error) => {
            // JSON that is over a limit is refused as any body would be.
            let is_json = file.trim_ascii_start().starts_with(b"{");
            let over = parse().err().filter(|problem| is_json && problem.limit.is_some());
            Err(over.unwrap_or_else(|| invalid(&error.to_string())))
        }
    }
}

/// It stores nothing.
pub(crate) async fn convert(app: &Arc<App>, upload: Upload) -> Result<Conversion> {
    let _turn = app.library.turn().await;
    let Converted { format, effect, textures, meshes, emitters, warnings } =
        read(app, upload).await?;
    let textures = textures.iter().map(|it| ConvertedTexture {
        name: AssetKind::Texture.stem(&it.name).to_owned(),
        data: BASE64.encode(&it.file),
    });
    let meshes = meshes.iter().map(|it| ConvertedMesh {
        name: AssetKind::Mesh.stem(&it.name).to_owned(),
        data: BASE64.encode(&it.file),
    });
    Ok(Conversion {
        format,
        effect: effect.definition().clone(),
        textures: textures.collect(),
        meshes: meshes.collect(),
        emitters,
        warnings,
    })
}
