//! Turns other tools' particle files into ordinary Sparkcast effects.
//!
//! A file's format is told from its content. Its units are kept, y is turned up, and whatever cannot
//! be reproduced is a warning that names its key.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

mod blending;
mod designer;
mod document;
mod emission;
mod fields;
mod godot;
mod layout;
mod libgdx;
mod models;
mod neighbours;
mod pictures;
mod pixi;
mod timed;
mod transform;
mod written;

use serde_json::{Value, json};
use sparkcast_effect::{Asset, Assets, Effect, Image};
use sparkcast_json::Node;
use sparkcast_protocol::{AssetHash, AssetKind};

use self::document::Document;
use self::fields::{Fields, Warnings};
use self::models::Models;
pub use self::neighbours::{Folder, Neighbours};
use self::pictures::Album;

const FORMATS: &str = "The formats that are read are Sparkcast's JSON, cocos2d and Particle Designer \
    (.plist or JSON), Starling (.pex), Pixi (JSON), libGDX (.p), Godot 4 (.tscn), RishEngine and timed 2D (JSON), \
    and SDL (XML)";

/// Why a file cannot be imported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

/// What a file cannot say for itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Mirrors the motion, for a file that was made with y the other way.
    pub flip_y: bool,
    /// Multiplies every length.
    pub scale: f64,
    /// Which emitter to take from a file of several: its name in an SDL file, or its node path in a Godot scene.
    pub emitter: Option<String>,
    /// Pictures for a Pixi file that names none.
    pub textures: Vec<String>,
}

impl Options {
    /// What `scale` may be.
    pub const SCALES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
}

impl Default for Options {
    fn default() -> Options {
        Options { flip_y: false, scale: 1.0, emitter: None, textures: Vec::new() }
    }
}

/// Another tool's effect, in Sparkcast's terms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// What kind of file it was.
    pub format: &'static str,
    /// The result.
    pub effect: Effect,
    /// The pictures that it names.
    pub textures: Vec<Texture>,
    /// The meshes that it names.
    pub meshes: Vec<Mesh>,
    /// The node paths of a Godot scene's emitters, any of which can be taken alone.
    pub emitters: Vec<String>,
    /// What could not be reproduced.
    pub warnings: Vec<String>,
}

/// A picture that an imported effect draws with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// Made from its content, with its file's ending.
    pub name: String,
    /// A PNG, JPEG or WebP file.
    pub file: Vec<u8>,
}

/// A model that an imported effect draws.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mesh {
    /// Made from its content, with its file's ending.
    pub name: String,
    /// An OBJ or glTF file that needs no other.
    pub file: Vec<u8>,
}

/// What the readers of all formats share.
struct Context<'a> {
    options: &'a Options,
    warnings: Warnings,
    album: Album<'a>,
    models: Models,
    emitters: Vec<String>,
}

/// Reads a file. Gives `None` for one that is no other tool's, and so may be Sparkcast's own.
pub fn import(
    file: &[u8],
    options: &Options,
    neighbours: &mut dyn Neighbours,
) -> Result<Option<Imported>> {
    let warnings = Warnings::default();
    let (album, models) = (Album::new(neighbours, warnings.clone()), Models::default());
    let mut context = Context { options, album, models, warnings, emitters: Vec::new() };
    let Some((format, mut definition)) = convert(document::read(file)?, &mut context)? else {
        return Ok(None);
    };
    // Godot's reader has already put the flip and the scale into each emitter's matrix.
    if format != godot::FORMAT {
        if options.flip_y {
            transform::flip(&mut definition);
        }
        transform::scale(&mut definition, options.scale);
    }
    definition["version"] = json!(1);
    written::tidy(&mut definition);

    let (textures, mut assets) = (context.album.into_textures(), Assets::default());
    for Texture { name, file } in &textures {
        assets.insert(AssetKind::Texture, name, Asset::Texture(Image::read(file).map_err(Error)?));
    }
    let mut meshes = Vec::new();
    for (mesh, model) in context.models.0 {
        assets.insert(AssetKind::Mesh, &mesh.name, model);
        meshes.push(mesh);
    }
    let effect = Effect::read_with(&Node::root(&definition), &assets);
    let effect = effect.map_err(|error| Error(format!("once converted from {format}, {error}")))?;
    let (emitters, warnings) = (context.emitters, context.warnings.into_list());
    Ok(Some(Imported { format, effect, textures, meshes, emitters, warnings }))
}

/// What to add to the error of a file that [`import`] left alone and that is no effect either: the
/// formats that are read. `None` for one that was plainly meant as an effect.
pub fn format_hint(file: &[u8]) -> Option<&'static str> {
    (!document::text(file).contains("\"layers\"")).then_some(FORMATS)
}

/// A definition as a person would lay it out in a file.
pub fn to_text(definition: &Value) -> String {
    layout::text(definition)
}

fn convert(document: Document, context: &mut Context) -> Result<Option<(&'static str, Value)>> {
    let warnings = context.warnings.clone();
    let fields = |value| Fields::root(value, &warnings);
    let converted = match document {
        Document::Other => return Ok(None),
        Document::Godot(text) => return Ok(Some((godot::FORMAT, godot::convert(&text, context)?))),
        Document::BinaryGodot => return Err(Error(godot::BINARY.to_owned())),
        Document::Lines(text) => ("libGDX", libgdx::convert(&text, context)?),
        Document::Plist(value) => {
            ("Particle Designer", designer::from_plist(fields(value)?, context)?)
        }
        Document::Xml(root) if root.is("particleEmitterConfig") => {
            ("Starling", designer::from_pex(&root, context)?)
        }
        Document::Xml(root) if root.is("emitters") => ("SDL XML", timed::from_xml(&root, context)?),
        Document::Xml(root) => {
            return Err(wrong_kind(&format!("XML whose root is <{}>", fields::quoted(&root.name))));
        }
        Document::Json(value) => {
            let has = |key: &str| fields::find(&value, key).is_some();
            if has("layers") {
                return Ok(None);
            } else if has("emitNumber") || has("maxParticleLife") {
                ("timed 2D", timed::from_flat(fields(value)?)?)
            } else if has("value0") || has("Emit Data") {
                ("RishEngine", timed::from_wrapped(fields(value)?, context)?)
            } else if has("particleLifespan") || has("startParticleSize") {
                ("Particle Designer", designer::from_plist(fields(value)?, context)?)
            } else if has("behaviors") || has("frequency") {
                ("Pixi", pixi::convert(fields(value)?, context)?)
            } else if has("frames") && has("meta") {
                return Err(wrong_kind("a sprite sheet"));
            } else {
                return Ok(None);
            }
        }
    };
    if context.options.emitter.is_some() && converted.0 != "SDL XML" {
        return Err(Error(format!(
            "a {} file is one effect, so there is no emitter to choose",
            converted.0
        )));
    }
    Ok(Some(converted))
}

/// From its content, so that importing a file again gives the same names.
fn asset_name(file: &[u8], ending: &str) -> String {
    format!("imported-{}.{ending}", &AssetHash::of(file).0[..16])
}

fn wrong_kind(what: &str) -> Error {
    Error(format!("this is {what}, and not a particle effect. {FORMATS}"))
}
