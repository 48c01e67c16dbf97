//! Reads a trigger as an admin writes it.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use serde_json::{Value, json};
use sparkcast_json::{Node, Object, Result, check_name};
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_scene::requests::emitters::{seconds_schema, ticks};
use sparkcast_scene::requests::schema::{keys, object};
use sparkcast_scene::requests::verbs::{self, Verb, any_command};
use url::Url;

use crate::library::{Condition, Param, Rules, Signature, Signer};

/// In seconds.
const MAX_COOLDOWN: f64 = 86_400.0;
const HOLDS: RangeInclusive<f64> = 0.1..=3600.0;
pub(super) const USUAL_HOLD: f64 = 30.0;
/// Of parameters, of conditions, and of one parameter's origins.
const MAX_ITEMS: usize = 16;
const MAX_TEXT_BYTES: usize = 1024;
const ANY_NUMBER: RangeInclusive<f64> = -1e12..=1e12;

fn text_schema(description: &str) -> Value {
    json!({ "type": "string", "maxLength": MAX_TEXT_BYTES, "description": description })
}

fn number_schema(description: &str) -> Value {
    json!({ "type": "number", "minimum": ANY_NUMBER.start(), "maximum": ANY_NUMBER.end(), "description": description })
}

fn value_schema(description: &str) -> Value {
    json!({ "type": ["string", "number", "boolean", "array"], "items": {}, "description": description })
}

const FROM: &str =
    "A JSON pointer into the body, in which `*` is each item of a list, or a form's field";

static PARAM: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "from": text_schema(FROM),
        "times": number_schema("What a number is multiplied by"),
        "default": value_schema("For a call that lacks it. Default: the effect's, the show's or the field's own"),
        "min": number_schema("A number is held to at least this"),
        "max": number_schema("A number is held to at most this"),
        "format": text_schema("A text in which `{}` stands for the value"),
        "origins": { "type": "array", "items": { "type": "string" }, "minItems": 1, "maxItems": MAX_ITEMS, "description": "With these it is a list of pictures' addresses, which are fetched from these origins alone" },
    });
    object(fields, &[], json!({ "from": "/event/bits", "times": 20 }))
});

static CONDITION: LazyLock<Value> = LazyLock::new(|| {
    let fields = json!({
        "from": text_schema(FROM),
        "is": value_schema("It must be this, or one of these"),
        "is_not": value_schema("It must not be this, or any of these"),
        "min": number_schema("It must be at least this"),
        "max": number_schema("It must be at most this"),
    });
    object(fields, &["from"], json!({ "from": "/action", "is": "created" }))
});

pub(crate) static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let signature = json!({
        "type": { "type": "string", "enum": ["twitch", "github"] },
        "secret": text_schema("The one that the service was given"),
    });
    let mut fields = json!({
        "command": any_command(&[]),
        "params": { "type": "object", "additionalProperties": *PARAM, "maxProperties": MAX_ITEMS, "description": "What it takes from a call. Each fills the effect's or the show's parameter of its name, or stands where the command has `{\"param\": name}`" },
        "when": { "type": "array", "items": *CONDITION, "maxItems": MAX_ITEMS, "description": "It fires only if all of these hold" },
        "queue": { "type": "boolean", "description": "Whether its calls wait in the scene's queue" },
        "hold": { "type": "number", "minimum": HOLDS.start(), "maximum": HOLDS.end(), "description": "The most seconds for which one of those keeps the next waiting. Default: 30" },
        "cooldown": seconds_schema("Seconds after it fires in which it cannot fire again. Default: 1, or 0 with `queue`", MAX_COOLDOWN),
        "allow_get": { "type": "boolean", "description": "Whether a GET fires it too" },
        "signature": object(signature, &["type", "secret"], json!({ "type": "github", "secret": "a long random text" })),
    });
    fields["command"]["description"] = json!("What it fires");
    let example = json!({ "command": { "type": "spawn", "effect": "name" }, "queue": true, "params": { "text": { "from": "/event/user_name" } } });
    object(fields, &["command"], example)
});

/// Also gives its cooldown, in ticks. The command itself is checked with its parameters.
pub(super) fn read(body: &Node) -> Result<(Rules, u32)> {
    let fields = body.object(&keys(&SCHEMA))?;
    let (command, queue) = (fields.required("command")?, fields.flag("queue")?);
    let hold = fields.optional("hold", |it| match queue {
        true => it.number(HOLDS),
        false => Err(it.error("this needs \"queue\": true beside it")),
    })?;
    if queue && !matches!(verbs::kind(&command)?.0, Verb::Spawn | Verb::Run) {
        return Err(fields.required("queue")?.error("only a \"spawn\" or a \"run\" can be queued"));
    } else if let Some(repeat) = command.any_object()?.get("repeat")?.filter(|_| queue) {
        return Err(repeat.error("a run that repeats cannot be queued"));
    }
    let rules = Rules {
        command: command.value().clone(),
        params: fields.optional("params", params)?.into_iter().flatten().collect(),
        when: match fields.get("when")? {
            Some(only) if only.value().is_object() => vec![condition(&only)?],
            _ => fields.each("when", MAX_ITEMS, condition)?,
        },
        queue,
        hold,
        allow_get: fields.flag("allow_get")?,
        signature: fields.optional("signature", signature)?,
    };
    let cooldown = fields.optional("cooldown", |it| ticks(it, MAX_COOLDOWN))?;
    Ok((rules, cooldown.unwrap_or(if queue { 0 } else { TICKS_PER_SECOND as u32 })))
}

fn params(node: &Node) -> Result<Vec<(String, Param)>> {
    let entries = node.any_object()?.entries()?;
    if entries.len() > MAX_ITEMS {
        return Err(node.error(format!("a trigger may have {MAX_ITEMS} parameters")));
    }
    let named = |(name, node): (&str, Node)| {
        check_name(name).map_err(|rule| node.error(rule))?;
        Ok((name.to_owned(), param(&node)?))
    };
    entries.into_iter().map(named).collect()
}

fn param(node: &Node) -> Result<Param> {
    let fields = node.object(&keys(&PARAM))?;
    let [min, max] = limits(&fields)?;
    let format = fields.optional("format", |it| match text(it)? {
        format if format.contains("{}") => Ok(format),
        _ => Err(it.error("a format needs {} where the value goes")),
    })?;
    let origins = fields.optional("origins", |it| it.list(1..=MAX_ITEMS))?;
    Ok(Param {
        from: fields.optional("from", pointer)?,
        times: fields.optional("times", |it| it.number(ANY_NUMBER))?,
        default: value(&fields, "default")?,
        min,
        max,
        format,
        origins: origins.iter().flatten().map(origin).collect::<Result<_>>()?,
    })
}

fn condition(node: &Node) -> Result<Condition> {
    let fields = node.object(&keys(&CONDITION))?;
    let ([min, max], from) = (limits(&fields)?, pointer(&fields.required("from")?)?);
    Ok(Condition { from, is: value(&fields, "is")?, is_not: value(&fields, "is_not")?, min, max })
}

fn signature(node: &Node) -> Result<Signature> {
    let fields = node.object(&["type", "secret"])?;
    let signers = [("twitch", Signer::Twitch), ("github", Signer::GitHub)];
    let (signer, given) =
        (fields.required("type")?.choice("signature", &signers)?, fields.required("secret")?);
    match text(&given)? {
        it if signer == Signer::Twitch && !(it.is_ascii() && (10..=100).contains(&it.len())) => {
            Err(given.error("Twitch takes a secret of 10 to 100 ASCII characters"))
        }
        it if it.is_empty() => Err(given.error("a secret cannot be empty")),
        secret => Ok(Signature { signer, secret }),
    }
}

fn limits(fields: &Object) -> Result<[Option<f64>; 2]> {
    let limit = |key| fields.optional(key, |it| it.number(ANY_NUMBER));
    match [limit("min")?, limit("max")?] {
        [Some(min), Some(max)] if min > max => {
            Err(fields.node().error("its \"min\" is above its \"max\""))
        }
        limits => Ok(limits),
    }
}

fn value(fields: &Object, key: &str) -> Result<Value> {
    let plain = |it: &Node| match it.value() {
        Value::Object(_) => Err(it.expected("a text, a number or a list")),
        value => Ok(value.clone()),
    };
    fields.optional(key, plain).map(Option::unwrap_or_default)
}

fn text(node: &Node) -> Result<String> {
    match node.text()? {
        text if text.len() <= MAX_TEXT_BYTES => Ok(text.to_owned()),
        _ => Err(node.error(format!("this may have {MAX_TEXT_BYTES} bytes"))),
    }
}

fn pointer(node: &Node) -> Result<String> {
    let wrong = || node.expected("a JSON pointer such as \"/event/user_name\", or a form's field");
    Some(text(node)?).filter(|it| !it.is_empty()).ok_or_else(wrong)
}

fn origin(node: &Node) -> Result<String> {
    let is_bare = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && format!("{}/", url.origin().ascii_serialization()) == url.as_str()
            && !url.as_str().contains('*')
    };
    let url = Url::parse(node.text()?).ok().filter(is_bare);
    let wrong = || node.expected("an origin such as \"https://cdn.example.com\", with no path");
    url.map(|it| it.origin().ascii_serialization()).ok_or_else(wrong)
}
