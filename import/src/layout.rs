//! Lays a definition out: its keys in the order that reads best, and on one line what fits.

use serde_json::Value;

const WIDTH: usize = 100;
#[rustfmt::skip]
const ORDER: &[&str] = &[
    "version", "params", "schedule", "layers", "type", "name", "emit", "life", "space", "init", "update",
    "look", "texture", "size", "height", "color", "delay", "duration", "burst", "rate", "active", "sleep",
    "from", "to", "by", "keys",
];

pub(crate) fn text(definition: &Value) -> String {
    spread(definition, 0, 0) + "\n"
}

/// A value and what comes before it.
type Item<'a> = (String, &'a Value);

/// Its items and its brackets.
fn parts(value: &Value) -> Option<(Vec<Item<'_>>, [&'static str; 2])> {
    match value {
        Value::Array(items) => {
            Some((items.iter().map(|item| (String::new(), item)).collect(), ["[", "]"]))
        }
        Value::Object(fields) if !fields.is_empty() => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| {
                ORDER.iter().position(|it| it == key).unwrap_or(ORDER.len())
            });
            let labelled =
                fields.into_iter().map(|(key, item)| (format!("{}: ", Value::from(&**key)), item));
            Some((labelled.collect(), ["{ ", " }"]))
        }
        _ => None,
    }
}

fn line(value: &Value) -> String {
    let Some((items, [open, close])) = parts(value) else { return value.to_string() };
    let items: Vec<_> = items.into_iter().map(|(label, item)| label + &line(item)).collect();
    format!("{open}{}{close}", items.join(", "))
}

fn spread(value: &Value, indent: usize, label: usize) -> String {
    let whole = line(value);
    let Some((items, [open, close])) =
        parts(value).filter(|_| indent + label + whole.len() >= WIDTH)
    else {
        return whole;
    };
    let (margin, mut lines) = (" ".repeat(indent + 2), Vec::<String>::new());
    for (label, item) in items {
        let text = format!("{label}{}", spread(item, indent + 2, label.len()));
        // A curve's keys run on.
        match lines.last_mut().filter(|last| {
            label.is_empty() && item.is_array() && last.len() + text.len() + 3 < WIDTH
        }) {
            Some(last) => *last += &format!(", {text}"),
            None => lines.push(format!("{margin}{text}")),
        }
    }
    format!("{}\n{}\n{}{}", open.trim(), lines.join(",\n"), &margin[2..], close.trim())
}
