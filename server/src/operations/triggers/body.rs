//! Finds values in what a call has sent, and tests them.

use serde_json::{Map, Value};
use sparkcast_json as json;

use crate::library::Condition;

/// A call's body and its query. A form is an object of texts.
#[derive(Default)]
pub(crate) struct Body {
    pub value: Value,
    pub query: Vec<(String, String)>,
}

/// JSON or a form, whatever its media type says: `curl -d` calls both a form.
pub(crate) fn read_body(bytes: &[u8]) -> json::Result<Value> {
    let text = json::decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
    if text.trim_start().starts_with(['{', '[']) {
        return serde_json::from_str(&text).map_err(json::invalid);
    }
    let form = Body::form(form_urlencoded::parse(text.trim().as_bytes()).into_owned());
    // GitHub can send its JSON as the only field of a form.
    let payload =
        form["payload"].as_str().filter(|_| form.as_object().is_some_and(|it| it.len() == 1));
    Ok(payload
        .and_then(|it| serde_json::from_str(it).ok())
        .filter(Value::is_object)
        .unwrap_or(form))
}

impl Body {
    /// A field that comes several times is a list.
    pub fn form(fields: impl IntoIterator<Item = (String, String)>) -> Value {
        let mut form = Map::new();
        for (key, text) in fields {
            match form.entry(key).or_insert(Value::Null) {
                slot @ Value::Null => *slot = text.into(),
                Value::Array(texts) => texts.push(text.into()),
                slot => *slot = Value::Array(vec![slot.take(), text.into()]),
            }
        }
        form.into()
    }

    /// All that the body has at a pointer or in a field, or else the query. A blank text is nothing.
    pub(super) fn find(&self, from: &str) -> Vec<Value> {
        let (steps, mut found) = (steps(from), Vec::new());
        follow(&self.value, &steps, &mut found);
        if found.is_empty() {
            follow(&Body::form(self.query.iter().cloned()), &steps, &mut found);
        }
        found
    }

    /// Of several values, one has to pass and none may be ruled out.
    pub(super) fn meets(&self, Condition { from, is, is_not, min, max }: &Condition) -> bool {
        let found = self.find(from);
        let found = Vec::from_iter(found.iter().flat_map(items));
        let is_among = |value: &Value, all: &Value| items(all).iter().any(|it| is_same(value, it));
        let passes = |value: &&Value| {
            (is.is_null() || is_among(value, is))
                && min.is_none_or(|min| number(value).is_some_and(|it| it >= min))
                && max.is_none_or(|max| number(value).is_some_and(|it| it <= max))
        };
        let only_rules_out = !is_not.is_null() && is.is_null() && min.or(*max).is_none();
        (only_rules_out || found.iter().any(passes)) && !found.iter().any(|it| is_among(it, is_not))
    }
}

pub(super) fn steps(from: &str) -> Vec<String> {
    match from.strip_prefix('/') {
        Some(rest) => rest.split('/').map(|it| it.replace("~1", "/").replace("~0", "~")).collect(),
        None => vec![from.to_owned()],
    }
}

fn follow(value: &Value, steps: &[String], found: &mut Vec<Value>) {
    let Some((step, rest)) = steps.split_first() else {
        let is_blank = value.is_null() || value.as_str().is_some_and(|it| it.trim().is_empty());
        return found.extend((!is_blank).then(|| value.clone()));
    };
    let next = match value {
        Value::Array(all) if step == "*" => {
            return all.iter().for_each(|it| follow(it, rest, found));
        }
        Value::Array(all) => step.parse().ok().and_then(|index: usize| all.get(index)),
        // Ko-fi sends its JSON in a form's field.
        Value::String(text) if text.trim_start().starts_with(['{', '[']) => {
            return follow(&serde_json::from_str(text).unwrap_or_default(), steps, found);
        }
        other => other.get(step),
    };
    next.into_iter().for_each(|it| follow(it, rest, found));
}

/// Those of a list, or the value alone.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(all) => all,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// A form has only texts, so `"5"` is 5 and `"true"` is true.
fn is_same(found: &Value, wanted: &Value) -> bool {
    match wanted.as_f64() {
        Some(wanted) => number(found) == Some(wanted),
        None => text(found).is_some_and(|it| Some(it) == text(wanted)),
    }
}

pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Also from an amount as services write it, such as `"$1,250.50"` or `"12,50 €"`.
pub(super) fn number(value: &Value) -> Option<f64> {
    let Value::String(text) = value else { return value.as_f64() };
    let amount = text.trim_matches(|it: char| !it.is_ascii_digit() && !"-.".contains(it));
    // A comma before three digits parts thousands, unless points have done that.
    let has_decimal_comma = amount.rsplit_once(',').is_some_and(|(whole, rest)| {
        !rest.contains('.') && (rest.len() != 3 || whole.contains('.') || whole == "0")
    });
    let (separator, point) = if has_decimal_comma { ('.', ",") } else { (',', ".") };
    let digits = amount.replace(|it: char| it == separator || it.is_whitespace(), "");
    digits.replace(point, ".").parse().ok().filter(|it: &f64| it.is_finite())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn amounts_are_read_as_services_write_them() {
        let written = [
            "4.99",
            " 5 ",
            "$1,250.50",
            "12,50 €",
            "1.250,5",
            "1,000",
            "USD 3",
            "-2",
            "1e3",
            "1\u{a0}200,00",
        ];
        let meant = [4.99, 5.0, 1250.5, 12.5, 1250.5, 1000.0, 3.0, -2.0, 1000.0, 1200.0];
        assert_eq!(written.map(|it| number(&json!(it))), meant.map(Some));
        assert_eq!(
            ["many", "", "NaN", "inf", "1e999", "1-2"].map(|it| number(&json!(it))),
            [None; 6]
        );
    }

    #[test]
    fn a_condition_compares_texts_numbers_and_lists() {
        let value = json!({ "action": "created", "bits": "100", "on": true, "tags": [{ "id": 1 }, { "id": 2 }], "a/b": 0 });
        let body = Body { value, query: vec![("key".into(), "3".into())] };
        let meets = |condition| body.meets(&serde_json::from_value(condition).unwrap());
        let holding = [
            json!({ "from": "/action", "is": ["edited", "created"] }),
            json!({ "from": "bits", "is": 100, "min": 100, "max": 100 }),
            json!({ "from": "/on", "is": "true" }),
            json!({ "from": "/tags/*/id", "is": 2 }),
            json!({ "from": "/a~1b" }),
            json!({ "from": "/absent", "is_not": true }),
            json!({ "from": "key", "min": 3 }),
        ];
        holding.into_iter().for_each(|it| assert!(meets(it.clone()), "{it}"));
        let failing = [
            json!({ "from": "/action", "is": "Created" }),
            json!({ "from": "/action", "min": 0 }),
            json!({ "from": "/bits", "min": 101 }),
            json!({ "from": "/tags/*/id", "is_not": 2 }),
            json!({ "from": "/tags/2" }),
            json!({ "from": "/absent", "max": 5 }),
        ];
        failing.into_iter().for_each(|it| assert!(!meets(it.clone()), "{it}"));
    }
}
