//! The parameters of an effect or a show, and the values that one use gives them.

use serde_json::Value;

use crate::json::{Node, Params, Result, check_name, unknown};
use crate::numbers::ReadNumbers;

const ANY_NUMBER: std::ops::RangeInclusive<f64> = -1e12..=1e12;

/// Each declared parameter's value: the given one, or else its default.
pub fn resolve<'a>(declared: Option<Node<'a>>, given: Option<&Node<'a>>) -> Result<Params<'a>> {
    let given = given.map(Node::any_object).transpose()?;
    let declared = declared.map(|node| node.any_object()?.entries()).transpose()?;
    let mut params = Params::new();
    for (name, declaration) in declared.unwrap_or_default() {
        check_name(name).map_err(|message| declaration.error(message))?;
        let fields = declaration.object(&["default", "min", "max"])?;
        let default = fields.required("default")?;
        let limit = |key| fields.optional(key, |limit| limit.number(ANY_NUMBER));
        let limits = limit("min")?.unwrap_or(*ANY_NUMBER.start())
            ..=limit("max")?.unwrap_or(*ANY_NUMBER.end());
        if limits.is_empty() {
            return Err(declaration.error("its \"min\" is above its \"max\""));
        }
        let chosen = given.as_ref().map(|given| given.get(name)).transpose()?.flatten();
        for value in [&default].into_iter().chain(&chosen) {
            match default.value() {
                Value::String(_) => _ = value.text()?,
                _ => _ = value.range(limits.clone())?,
            }
        }
        params.insert(name, chosen.unwrap_or(default));
    }
    for (name, value) in given.map(|given| given.entries()).transpose()?.unwrap_or_default() {
        if !params.contains_key(name) {
            return Err(value.error(unknown("parameter", name, params.keys().copied())));
        }
    }
    Ok(params)
}
