//! `sparkcast spawn`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};
use ureq::http::Method;

use super::{Client, Remote, label, name};
use crate::effect_file;
use crate::import_flags::{self, UnscaledFlags};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Spawn {
    #[arg(value_parser = name)]
    scene: String,
    /// An effect's name on the server, or a file
    effect: String,
    /// The emitter's id; the same command again then restarts nothing [default: a new one]
    #[arg(long, value_parser = name)]
    id: Option<String>,
    /// Where [default: the origin]
    #[arg(long, value_name = "X,Y[,Z]", value_parser = position, allow_hyphen_values = true)]
    position: Option<Value>,
    /// Degrees about z
    #[arg(long, value_name = "DEGREES", value_parser = number, allow_negative_numbers = true)]
    rotation: Option<Value>,
    /// Multiplies the effect's lengths
    #[arg(long, value_parser = number)]
    scale: Option<Value>,
    /// Multiplies the number of its particles
    #[arg(long, value_parser = number)]
    intensity: Option<Value>,
    /// A CSS colour that multiplies theirs
    #[arg(long, value_name = "COLOR")]
    tint: Option<String>,
    /// [default: random]
    #[arg(long)]
    seed: Option<u32>,
    /// Expire after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = number)]
    lifetime: Option<Value>,
    /// A label to list and stop it by
    #[arg(long, value_name = "KEY:VALUE", value_parser = label)]
    label: Vec<(String, String)>,
    /// A value for one of the effect's parameters
    #[arg(long, value_name = "NAME=VALUE", value_parser = param)]
    param: Vec<(String, Value)>,
    #[command(flatten)]
    import: UnscaledFlags,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
}

fn number(text: &str) -> Result<Value, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite())
        .map(Value::from)
        .ok_or("expected a number")
}

fn position(text: &str) -> Result<Value, &'static str> {
    let axes: Vec<_> = text.split(',').map(number).collect::<Result<_, _>>()?;
    if (2..=3).contains(&axes.len()) { Ok(axes.into()) } else { Err("expected X,Y or X,Y,Z") }
}

/// A value that is not JSON is a string, so that colours need no quotes.
fn param(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

impl Spawn {
    pub fn run(self) -> Result<()> {
        let client = self.remote.client();
        let body = json!({
            "effect": self.effect(&client)?,
            "position": self.position,
            "rotation": self.rotation,
            "scale": self.scale,
            "intensity": self.intensity,
            "tint": self.tint,
            "seed": self.seed,
            "schedule": self.lifetime.map(|lifetime| json!({ "lifetime": lifetime })),
            "labels": self.label.into_iter().map(|(key, value)| (key, value.into())).collect::<Map<_, _>>(),
            "params": Map::from_iter(self.param),
        });
        let emitters = format!("/v1/scenes/{}/emitters", self.scene);
        let emitter = match self.id {
            Some(id) => client.json(Method::PUT, &format!("{emitters}/{id}"), &body)?,
            None => client.json(Method::POST, &emitters, &body)?,
        };
        self.output.print(emitter["id"].as_str().unwrap_or_default(), &emitter)
    }

    /// A stored effect's name, or a file's definition.
    fn effect(&self, client: &Client) -> Result<Value> {
        let (path, options) = (Path::new(&self.effect), self.import.options());
        if !path.is_file() && name(&self.effect).is_ok() {
            import_flags::refuse(&options, "a stored effect")?;
            return Ok(json!(self.effect));
        }
        let file = effect_file::load(path, &options)?;
        // Imported pictures are named after their content, so storing them replaces nobody's.
        for picture in file.pictures.iter().filter(|_| file.format.is_some()) {
            client.send(Method::PUT, &format!("/v1/textures/{}", picture.name), &picture.bytes)?;
        }
        Ok(file.effect.definition().clone())
    }
}
