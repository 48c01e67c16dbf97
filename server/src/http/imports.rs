//! `/v1/imports`, and the reading of other tools' files that storing an effect shares.

use std::sync::Arc;

use axum::extract::Request;
use axum::{Extension, Json};
use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sparkcast_effect::json::Node;
use sparkcast_effect::{Effect, Textures};
use sparkcast_import::{Imported, Neighbours, Options, format_hint, import};
use tokio::runtime::Handle;

use super::api::{Api, Route};
use super::guard::{Guard, Pass};
use super::problem::{Kind, Problem, Result};
use super::request::{self, Query};
use super::uploads::Files;
use super::{App, State};
use crate::access::Role;

#[derive(Serialize, JsonSchema)]
struct Conversion {
    /// What kind of file it was.
    format: &'static str,
    effect: Value,
    /// What could not be reproduced, each after the key that it is about.
    warnings: Vec<String>,
    /// To be stored before the effect is.
    textures: Vec<ConvertedTexture>,
}

#[derive(Serialize, JsonSchema)]
struct ConvertedTexture {
    name: String,
    /// Its file, in base64.
    data: String,
}

/// What a body turned out to be.
pub(super) enum Upload {
    Foreign(Box<Imported>),
    Own(Effect),
}

/// A file's pictures are looked for among those that came with it and the stored textures, and
/// nowhere else.
struct Stored {
    app: Arc<App>,
    sent: Vec<(String, Vec<u8>)>,
    /// Each a file's name, and the texture that stands for it.
    aliases: Vec<(String, String)>,
    runtime: Handle,
}

impl Neighbours for Stored {
    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        let file = path.rsplit('/').next()?;
        if let Some((_, bytes)) =
            self.sent.iter().find(|it| it.0.to_lowercase() == file.to_lowercase())
        {
            return Some(bytes.clone());
        }
        let alias = self.aliases.iter().find(|it| it.0.eq_ignore_ascii_case(file));
        let name = alias.map_or(Textures::stem(file), |it| &it.1);
        let hash = self.app.library.catalogue.read().textures.get(name)?.hash.clone();
        Some(self.runtime.block_on(self.app.library.file(&hash)).ok()??.bytes.clone())
    }
}

pub(super) fn routes(api: &mut Api) {
    api.route("POST /v1/imports", Guard::Server(Role::Admin), convert)
        .named("importEffect", "Convert another tool's file, sent as the body, and store nothing")
        .importing()
        .answers::<Conversion>(200, "The effect and its textures");
}

impl Route {
    pub(super) fn importing(&mut self) -> &mut Route {
        let scale = json!({ "type": "number", "minimum": Options::SCALES.start(), "maximum": Options::SCALES.end() });
        let textures = json!({ "type": "array", "items": { "type": "string" } });
        let file = json!({ "type": "string", "format": "binary" });
        let parts = json!({ "file": file, "picture": { "type": "array", "items": file } });
        let form = json!({ "type": "object", "properties": parts, "required": ["file"] });
        self.body.extend([("application/octet-stream", file), ("multipart/form-data", form)]);
        self.query("flip_y", "Mirrors an imported file's motion", json!({ "type": "boolean" }))
            .query("scale", "Multiplies its lengths", scale)
            .query("emitter", "Which emitter of an SDL XML file", json!({ "type": "string" }))
            .query("texture", "`FILE:NAME` has a stored texture stand for a picture. They also serve a Pixi file that names none", textures)
    }
}

/// The caller holds the library's editor, so that one file is decoded at a time.
pub(super) async fn read(app: &Arc<App>, query: &Query, files: Files) -> Result<Upload> {
    let Files { file: bytes, pictures: sent } = files;
    query.only(&["flip_y", "scale", "emitter", "texture"])?;
    let mut options = Options::default();
    options.flip_y =
        query.one("flip_y", "true or false", |text| text.parse().ok())?.unwrap_or(false);
    let scale = |text: &str| text.parse().ok().filter(|scale| Options::SCALES.contains(scale));
    options.scale = query.one("scale", "0.000001 to 1000000", scale)?.unwrap_or(1.0);
    options.emitter = query.one("emitter", "a name", |text| Some(text.to_owned()))?;
    let alias = |text: &str| {
        Some(text.rsplit_once(':').unwrap_or((text, text)))
            .map(|(file, name)| (file.to_owned(), name.to_owned()))
    };
    let aliases = query.each("texture", "FILE:NAME", alias)?;
    options.textures =
        aliases.iter().map(|it| &it.0).chain(sent.iter().map(|it| &it.0)).cloned().collect();

    let mut stored = Stored { app: app.clone(), sent, aliases, runtime: Handle::current() };
    let importing = tokio::task::spawn_blocking(move || {
        (import(&bytes, &options, &mut stored), bytes, options)
    });
    let (imported, bytes, options) =
        importing.await.map_err(|_| Problem::new(Kind::InvalidField, "the file cannot be read"))?;
    let limits = &app.services.limits;
    match imported {
        Ok(Some(imported)) => Ok(Upload::Foreign(Box::new(imported))),
        Ok(None) if options.flip_y || options.scale != 1.0 => {
            Err(Problem::new(Kind::InvalidField, "?flip_y= and ?scale= are for other tools' files"))
        }
        Ok(None) => {
            let read = |value| Ok(Effect::read_with(&Node::root(&value), &app.library.images())?);
            request::json(&bytes, limits).and_then(read).map(Upload::Own).map_err(|mut problem| {
                if let Some(hint) = format_hint(&bytes).filter(|_| problem.limit.is_none()) {
                    problem.detail = format!("{}\n{hint}", problem.detail);
                }
                problem
            })
        }
        // JSON that is over a limit is refused as any body would be.
        Err(error) => match request::json(&bytes, limits) {
            Err(problem)
                if problem.limit.is_some() && bytes.trim_ascii_start().starts_with(b"{") =>
            {
                Err(problem)
            }
            _ => Err(Problem::new(Kind::InvalidField, error.to_string())),
        },
    }
}

async fn convert(
    app: State,
    pass: Extension<Pass>,
    query: Query,
    request: Request,
) -> Result<Json<Conversion>> {
    let files = Files::of(request, &app, &pass).await?;
    let _turn = app.library.turn().await;
    Ok(Json(match read(&app, &query, files).await? {
        Upload::Own(effect) => Conversion {
            format: "Sparkcast",
            effect: effect.definition().clone(),
            warnings: Vec::new(),
            textures: Vec::new(),
        },
        Upload::Foreign(imported) => {
            let textures = imported.textures.iter().map(|it| ConvertedTexture {
                name: Textures::stem(&it.name).to_owned(),
                data: BASE64_STANDARD.encode(&it.file),
            });
            let (effect, textures) = (imported.effect.definition().clone(), textures.collect());
            Conversion { format: imported.format, effect, textures, warnings: imported.warnings }
        }
    }))
}
