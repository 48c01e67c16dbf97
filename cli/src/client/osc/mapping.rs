//! What an OSC message asks of a scene.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rosc::{OscColor, OscMessage, OscType};
use serde_json::{Value, json};
use sparkcast_effect::source;
use sparkcast_json::{Node, check_name};

const SETUP: [&str; 6] = ["position", "target", "rotation", "scale", "intensity", "tint"];
const ADDRESSES: &str = "expected /trigger/NAME, /emitter/ID/params/NAME, or /emitter/ID/ and one of \
    position, target, rotation, scale, intensity and tint";

pub enum Action {
    /// An emitter's id, the path of its field, and the value.
    Move(String, String, Value),
    /// A trigger's name, and a query with its parameters.
    Fire(String, String),
    Nothing,
}

enum Target {
    Field(String, String),
    Trigger(String),
}

struct Route {
    target: Target,
    /// For each argument in turn, what its 0 and its 1 become. The last stands for any further ones.
    ranges: Vec<[f64; 2]>,
}

/// A device's own addresses.
#[derive(Default)]
pub struct Mapping(HashMap<String, Route>);

fn target(address: &str) -> Result<Target, String> {
    let parts = Vec::from_iter(address.split('/'));
    let target = match parts[..] {
        ["", "trigger", name] => Target::Trigger(name.to_owned()),
        ["", "emitter", id, field] if SETUP.contains(&field) => {
            Target::Field(id.to_owned(), field.to_owned())
        }
        ["", "emitter", id, "params", name] => {
            Target::Field(id.to_owned(), format!("params/{name}"))
        }
        _ => return Err(ADDRESSES.to_owned()),
    };
    parts[1..].iter().try_for_each(|it| check_name(it)).map(|()| target)
}

fn route(node: &Node) -> sparkcast_json::Result<Route> {
    let target_in = |node: &Node| target(node.text()?).map_err(|cause| node.error(cause));
    if node.value().is_string() {
        return Ok(Route { target: target_in(node)?, ranges: Vec::new() });
    }
    let fields = node.object(&["to", "range"])?;
    let pair = |node: &Node| {
        let ends = node.list(2..=2)?;
        Ok([ends[0].number(-1e12..=1e12)?, ends[1].number(-1e12..=1e12)?])
    };
    let ranges = fields.optional("range", |it| match it.value()[0].is_array() {
        true => it.list(1..=4)?.iter().map(pair).collect(),
        false => pair(it).map(|it| vec![it]),
    })?;
    Ok(Route { target: target_in(&fields.required("to")?)?, ranges: ranges.unwrap_or_default() })
}

fn value(argument: &OscType, range: Option<&[f64; 2]>) -> Result<Value> {
    let number = match *argument {
        OscType::Int(it) => it.into(),
        OscType::Long(it) => it as f64,
        // By its shortest decimal, so that 0.1 stays that.
        OscType::Float(it) => it.to_string().parse()?,
        OscType::Double(it) => it,
        OscType::Bool(it) => it.into(),
        OscType::String(ref text) => return Ok(json!(text)),
        OscType::Color(OscColor { red, green, blue, alpha }) => {
            return Ok(json!(format!("#{red:02x}{green:02x}{blue:02x}{alpha:02x}")));
        }
        OscType::Nil => return Ok(Value::Null),
        _ => bail!("an argument is a number, a string, a colour or nil"),
    };
    let number: f64 = range.map_or(number, |[low, high]| low + (high - low) * number);
    ensure!(number.is_finite(), "{number} is not a finite number");
    Ok(if number.fract() == 0.0 && number.abs() < 1e15 {
        json!(number as i64)
    } else {
        json!(number)
    })
}

impl Mapping {
    pub fn read(path: &Path) -> Result<Mapping> {
        let file =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let routes = source::read(&file, |root| {
            let entries = root.any_object()?.entries()?.into_iter();
            entries.map(|(address, node)| Ok((address.to_owned(), route(&node)?))).collect()
        });
        routes.map(Mapping).map_err(|error| anyhow!("{}:{error}", path.display()))
    }

    pub fn action(&self, OscMessage { addr, args }: &OscMessage) -> Result<Action> {
        let plain;
        let Route { target, ranges } = match self.0.get(addr) {
            Some(route) => route,
            None => {
                plain =
                    Route { target: target(addr).map_err(anyhow::Error::msg)?, ranges: Vec::new() };
                &plain
            }
        };
        let each = args
            .iter()
            .enumerate()
            .map(|(index, it)| value(it, ranges.get(index).or(ranges.last())));
        Ok(match (target, &each.collect::<Result<Vec<_>>>()?[..]) {
            (Target::Field(..), []) => bail!("it needs a value"),
            (Target::Field(id, field), [value]) => {
                Action::Move(id.clone(), field.clone(), value.clone())
            }
            (Target::Field(id, field), values) => {
                Action::Move(id.clone(), field.clone(), values.into())
            }
            // A button sends 1 as it is pressed, and 0 as it is let go.
            (Target::Trigger(_), [value]) if *value == 0 => Action::Nothing,
            (Target::Trigger(name), [] | [Value::Number(_)]) => {
                Action::Fire(name.clone(), String::new())
            }
            (Target::Trigger(name), values) => {
                let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
                let (pairs, rest) = values.as_chunks();
                ensure!(rest.is_empty(), "a trigger takes a name and a value for each parameter");
                let pairs = pairs
                    .iter()
                    .filter(|it| !it[1].is_null())
                    .map(|[name, value]| (text(name), text(value)));
                Action::Fire(
                    name.clone(),
                    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish(),
                )
            }
        })
    }
}
