//! `sparkcast spawn`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};
use ureq::http::Method;

use super::{Client, Remote, label, name};
use crate::effect_file;
use crate::emitter_flags::{EmitterFlags, number, position};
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
    /// The distance from a camera at which it has faded out
    #[arg(long, value_name = "DISTANCE", value_parser = number)]
    visible_within: Option<Value>,
    /// The only groups that see it [default: everyone]
    #[arg(long, value_delimiter = ',', value_name = "GROUP", value_parser = name)]
    audience: Option<Vec<String>>,
    #[command(flatten)]
    emitter: EmitterFlags,
    #[command(flatten)]
    import: UnscaledFlags,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    output: Output,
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
            "params": self.emitter.params(),
            "target": self.emitter.target,
            "visible_within": self.visible_within,
            "audience": self.audience,
        });
        let emitters = format!("/v1/scenes/{}/emitters", self.scene);
        let emitter = match self.id {
            Some(id) => client.json(Method::PUT, &format!("{emitters}/{id}"), &body)?,
            None => client.json(Method::POST, &emitters, &body)?,
        };
        for warning in
            emitter["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str)
        {
            tracing::warn!("{warning}");
        }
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
        // Imported pictures and meshes are named after their content, so storing them replaces nobody's.
        for asset in file.files.iter().filter(|_| file.format.is_some()) {
            let path = format!("/v1/{}/{}", asset.kind.plural(), asset.name);
            client.send(Method::PUT, &path, &asset.bytes)?;
        }
        Ok(file.effect.definition().clone())
    }
}
