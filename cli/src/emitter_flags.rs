//! The flags that give an emitter its parameters and its target.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use sparkcast_effect::{Assets, Effect};
use sparkcast_json::Node;
use sparkcast_scene::EmitterSpec;
use sparkcast_scene::requests::emitters;

#[derive(clap::Args)]
pub struct EmitterFlags {
    /// A value for one of the effect's parameters
    #[arg(long, value_name = "NAME=VALUE", value_parser = param)]
    param: Vec<(String, Value)>,
    /// Where its target is [default: the origin]
    #[arg(long, value_name = "X,Y[,Z]", value_parser = position, allow_hyphen_values = true)]
    pub target: Option<Value>,
}

pub fn number(text: &str) -> Result<Value, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite())
        .map(Value::from)
        .ok_or("expected a number")
}

pub fn position(text: &str) -> Result<Value, &'static str> {
    let axes: Vec<_> = text.split(',').map(number).collect::<Result<_, _>>()?;
    if (2..=3).contains(&axes.len()) { Ok(axes.into()) } else { Err("expected X,Y or X,Y,Z") }
}

/// A value that is not JSON is a string, so that colours need no quotes.
fn param(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

impl EmitterFlags {
    /// An object, or null if there are none.
    pub fn params(&self) -> Value {
        if self.param.is_empty() { Value::Null } else { self.param.iter().cloned().collect() }
    }

    /// As those of a `spawn` command.
    pub fn fields(&self) -> Value {
        json!({ "params": self.params(), "target": self.target })
    }

    pub fn refuse_for(&self, what: &str) -> Result<()> {
        let is_given = !self.param.is_empty() || self.target.is_some();
        ensure!(
            !is_given,
            "--param and --target are for an effect, and {what} has its own emitters"
        );
        Ok(())
    }

    /// The emitter that a server would make.
    pub fn spec(&self, effect: &Effect, assets: &Assets, seed: u32) -> Result<EmitterSpec> {
        let mut fields = self.fields();
        (fields["effect"], fields["seed"]) = ("effect".into(), seed.into());
        let spec = emitters::spec(&Node::root(&fields).any_object()?, |_, overrides, _| {
            effect.compile_with(overrides, assets, "")
        })?;
        spec.compiled.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok(spec)
    }
}
