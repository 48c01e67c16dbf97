//! A trigger, as its row holds it. A field that is added needs a default.

use std::collections::BTreeMap;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub(crate) struct Trigger {
    pub scene: String,
    pub name: String,
    pub secret: String,
    /// In ticks.
    pub cooldown: u32,
    #[serde(flatten)]
    pub rules: Rules,
    /// Held while it fires, with when its scene last refused it.
    #[serde(skip)]
    pub turn: tokio::sync::Mutex<Option<Instant>>,
}

/// What a trigger makes of a call.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Rules {
    /// What it fires.
    pub command: Value,
    /// What it takes from a call.
    pub params: BTreeMap<String, Param>,
    /// It fires only if all of these hold.
    pub when: Vec<Condition>,
    /// Whether its calls wait in the scene's queue.
    pub queue: bool,
    /// The most seconds for which one of those keeps the next waiting.
    pub hold: Option<f64>,
    /// Whether a GET fires it too.
    pub allow_get: bool,
    /// What its calls must be signed with.
    pub signature: Option<Signature>,
}

/// A value that a trigger takes from a call.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TriggerParam")]
pub(crate) struct Param {
    /// A JSON pointer into the body, or a form's field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// What a number is multiplied by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<f64>,
    /// For a call that lacks it.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub default: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// A text in which `{}` stands for the value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// With these it is a list of pictures' addresses, which are fetched from these origins alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<String>,
}

/// Something that a call's body must have.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TriggerCondition")]
pub(crate) struct Condition {
    /// A JSON pointer into the body, or a form's field.
    pub from: String,
    /// It must be this, or one of these.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub is: Value,
    /// It must not be this, or any of these.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub is_not: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TriggerSignature")]
pub(crate) struct Signature {
    #[serde(rename = "type")]
    pub signer: Signer,
    /// The one that the service was given.
    pub secret: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Signer {
    Twitch,
    GitHub,
}

impl Trigger {
    pub(super) fn key(&self) -> String {
        format!("{}/{}", self.scene, self.name)
    }
}

impl Rules {
    /// Everywhere that they look in a body.
    pub fn pointers(&self) -> impl Iterator<Item = &str> {
        let params = self.params.values().filter_map(|it| it.from.as_deref());
        params.chain(self.when.iter().map(|it| it.from.as_str()))
    }
}
