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
    let first_key = text.trim().split(['=', '&']).next().unwrap_or_default();
    if first_key.starts_with('[') || first_key.contains(['{', '<', '\n']) {
        return serde_json::from_str(&without_half_characters(&text)).map_err(json::invalid);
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

/// A sender in JavaScript that cuts a message short may leave half of an emoji's escape.
fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        let (length, is_half) = match (unit(&rest[at..]), rest.get(at + 6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (1 + usize::from(rest[at + 1..].starts_with('\\')), false),
        };
        whole += &rest[..if is_half { at } else { at + length }];
        rest = &rest[at + length..];
    }
    whole + rest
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

/// Also from an amount as services write it, such as `"$1,250.50"` or `"12,50 kr."`.
pub(super) fn number(value: &Value) -> Option<f64> {
    let Value::String(text) = value else { return value.as_f64() };
    text.trim().parse().ok().or_else(|| amount(text)).filter(|it: &f64| it.is_finite())
}

fn amount(text: &str) -> Option<f64> {
    let is_digit = |it: char| it.is_ascii_digit();
    let (first, last) = (text.find(is_digit)?, text.rfind(is_digit)?);
    let (before, digits) = (&text[..first], &text[first..=last]);
    // The point in "$.50" is a decimal one, and that in "Rs.50" is not.
    let has_no_whole = before
        .strip_suffix('.')
        .is_some_and(|it| !it.ends_with(|it: char| it.is_alphabetic() || it == '/'));
    let (whole, decimals) = match digits.rfind(['.', ',']).map(|at| digits.split_at(at)) {
        None if has_no_whole => ("0", digits),
        // A mark before three digits parts thousands, unless the other mark has done that.
        Some((whole, rest))
            if rest.len() != 4
                || whole == "0"
                || whole.contains(if rest.starts_with('.') { ',' } else { '.' }) =>
        {
            (whole, &rest[1..])
        }
        _ => (digits, "0"),
    };
    let whole = whole.replace(|it: char| it.is_whitespace() || ".,'’".contains(it), "");
    let number: f64 = format!("{whole}.{decimals}").parse().ok()?;
    Some(if before.contains('-') { -number } else { number })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn amounts_are_read_as_services_write_them() {
        let amounts = [
            (4.99, &["4.99", " 4.99 ", "$4.99", "4,99 €", "4,99 руб."][..]),
            (1250.5, &["$1,250.50", "1.250,5", "CHF 1'250.50", "1\u{a0}250,50", "1,250.500"]),
            (
                1000.0,
                &[
                    "1,000",
                    "1.000 €",
                    "1e3",
                    "USD 1000",
                    "Rs. 1000",
                    "Rs.1000",
                    "S/.1000",
                    "1000 kr.",
                ],
            ),
            (0.5, &[".5", "$.50", "0,500"]),
            (-2.0, &["-2", "-$2"]),
        ];
        for (meant, all) in amounts {
            all.iter().for_each(|it| assert_eq!(number(&json!(it)), Some(meant), "{it}"));
        }
        assert_eq!(
            ["many", "", "NaN", "inf", "1e999", "1-2"].map(|it| number(&json!(it))),
            [None; 6]
        );
    }

    #[test]
    fn half_an_emoji_is_dropped() {
        let body = read_body(br#"["a\ud83d", "\ude00\ud83d\ude00", "\\ud83d\n\u00e9"]"#);
        assert_eq!(body.unwrap(), json!(["a", "😀", "\\ud83d\né"]));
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
