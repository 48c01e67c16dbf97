//! Checks the files that are derived from the modules' descriptions and from the table of kinds.
//!
//! `SPARKCAST_DERIVE=1 cargo test -p sparkcast-effect derived` writes them again.

use std::fs;

use serde_json::{Value, json};
use sparkcast_protocol::{InitKind, Kind, UpdateKind};

use super::description::{Description, Form, Key};
use super::{init, update};
use crate::{Effect, SCHEMA};

/// What stands in a file between two marks must be `text`.
fn check(path: &str, [start, end]: [&str; 2], text: &str) {
    let path = format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"));
    let whole = fs::read_to_string(&path).unwrap();
    let (head, rest) = whole.split_once(start).unwrap();
    let (found, tail) = rest.split_once(end).unwrap();
    if std::env::var_os("SPARKCAST_DERIVE").is_some() {
        return fs::write(path, [head, start, text, end, tail].concat()).unwrap();
    }
    assert!(found == text, "{path} is out of date: run this test with SPARKCAST_DERIVE=1");
}

/// The members of its schema.
fn members(form: &Form) -> String {
    let named = |name: &str| format!(r##""$ref": "#/$defs/{name}""##);
    let within = |name, limits: &std::ops::RangeInclusive<f64>| {
        format!(r#"{}, "minimum": {}, "maximum": {}"#, named(name), limits.start(), limits.end())
    };
    let list = |list: String, item: Form| format!(r#"{list}, "items": {{ {} }}"#, members(&item));
    match form {
        Form::Flag => r#""type": "boolean""#.to_owned(),
        Form::Number(it) => within("number", it),
        Form::Range(it) => list(within("range", it), Form::Number(it.clone())),
        Form::Vector(it) => list(named("axes"), Form::Number(it.clone())),
        Form::Ranges(it) => list(named("axes"), Form::Range(it.clone())),
        Form::Choice(_, names) => {
            format!(r#""anyOf": [{{ "enum": {names:?} }}, {{ {} }}]"#, named("param"))
        }
        Form::Other(name) => named(name),
    }
}

/// As text, since the studio shows keys in the order in which they stand.
fn schema<K>(list: &str, help: &str, catalogue: &[Description<K>]) -> String {
    let names = Vec::from_iter(catalogue.iter().map(|it| it.0));
    let cases = Vec::from_iter(names.iter().map(|name| {
        format!(
            r##"      {{ "if": {{ "required": ["type"], "properties": {{ "type": {{ "const": "{name}" }} }} }}, "then": {{ "$ref": "#/$defs/{list}.{name}" }} }}"##
        )
    }));
    let mut text = format!(
        "    \"{list}\": {{ \"type\": \"object\", \"required\": [\"type\"], \"properties\": {{\n      \
         \"type\": {{ \"description\": {help:?}, \"enum\": {names:?} }}\n    }}, \"allOf\": [\n{}\n    ] }},\n",
        cases.join(",\n")
    );
    for Description(name, _, help, keys) in catalogue {
        let required = keys.iter().filter(|key| key.is_required).map(|key| key.name);
        text += &format!(
            "    \"{list}.{name}\": {{ \"type\": \"object\", \"required\": {:?}, \
             \"additionalProperties\": false, \"properties\": {{\n      \
             \"type\": {{ \"description\": {help:?}, \"const\": {name:?} }}",
            Vec::from_iter(["type"].into_iter().chain(required))
        );
        for Key { name, form, help, default, .. } in *keys {
            let default = default.map(|it| format!(", \"default\": {it}")).unwrap_or_default();
            let members = members(form);
            text +=
                &format!(",\n      {name:?}: {{ \"description\": {help:?}, {members}{default} }}");
        }
        text += &match SCHEMA.contains(&format!("\"{list}.{name}.rules\":")) {
            true => format!(
                "\n    }}, \"allOf\": [{{ \"$ref\": \"#/$defs/{list}.{name}.rules\" }}] }},\n"
            ),
            false => "\n    } },\n".to_owned(),
        };
    }
    text
}

#[test]
fn the_schema_has_every_description() {
    let help = [
        "The kind of module: a shape, a velocity, or a change to either.",
        "The kind of module: a force, a change of speed, or a solid.",
    ];
    let text =
        schema("init", help[0], init::CATALOGUE) + &schema("update", help[1], update::CATALOGUE);
    check("effect/schema.json", ["\n\n", "\n    \"init.constant.rules\""], &text);
}

#[test]
fn the_schema_defines_all_that_it_refers_to_and_no_more() {
    let (schema, mut used) = (SCHEMA.parse::<Value>().unwrap(), Vec::new());
    used.extend(SCHEMA.split("\"#/$defs/").skip(1).map(|rest| rest.split('"').next().unwrap()));
    used.sort_unstable();
    used.dedup();
    assert_eq!(used, Vec::from_iter(schema["$defs"].as_object().unwrap().keys()));
}

/// A row for each module and for each key. A key that an earlier module has too is only named.
fn table<K>(catalogue: &[Description<K>]) -> String {
    let (mut text, mut seen) =
        ("| Type | Key | Default | Meaning |\n|---|---|---|---|\n".to_owned(), Vec::new());
    for Description(name, _, help, keys) in catalogue {
        let (same, own): (Vec<_>, Vec<_>) =
            keys.iter().partition(|it| seen.contains(&(it.name, it.help)));
        let same = Vec::from_iter(same.iter().map(|key| format!("`{}`", key.name))).join(", ");
        let same = if same.is_empty() { same } else { format!(" Takes {same} as above.") };
        text += &format!("| `{name}` | | | {help}{same} |\n");
        for Key { name, form, help, default, is_required } in own {
            let absent = if *is_required { "Required" } else { "" };
            let default = default.map_or(absent.to_owned(), |it| format!("`{it}`"));
            let choices = match form {
                Form::Choice(_, names) => format!(" One of `{}`.", names.join("`, `")),
                _ => String::new(),
            };
            text += &format!("| | `{name}` | {default} | {help}{choices} |\n");
            seen.push((name, help));
        }
    }
    text
}

#[test]
fn the_docs_have_every_description() {
    let marks = |list: &str| [format!("## The modules of `{list}`\n\n"), "\n#".to_owned()];
    for (list, text) in [("init", table(init::CATALOGUE)), ("update", table(update::CATALOGUE))] {
        check("docs/modules.md", marks(list).each_ref().map(String::as_str), &text);
    }
}

#[test]
fn the_browser_has_every_kind() {
    let inits =
        InitKind::ALL.iter().map(|it| format!("  {}: {{ number: {} }},\n", it.name(), it.number()));
    check("web/src/timeline/kinds.js", ["INIT_KINDS = {\n", "};"], &String::from_iter(inits));
    let updates = UpdateKind::ALL.iter().map(|kind| {
        let (name, number, facts) = (kind.name(), kind.number(), kind.facts());
        let traits = Vec::from_iter(facts.traits.iter().map(|it| format!("{it:?}")));
        let (cost, iterations) = (facts.cost, facts.iterations);
        format!("  {name}: {{ number: {number}, cost: {cost}, iterations: {iterations}, traits: {traits:?} }},\n")
    });
    check("web/src/timeline/kinds.js", ["UPDATE_KINDS = {\n", "};"], &String::from_iter(updates));
}

/// A value that a key takes.
fn sample(key: &Key) -> Value {
    match &key.form {
        Form::Number(_) | Form::Range(_) => json!(1),
        Form::Other("corners") => json!([[0, 0], [1, 1]]),
        Form::Other("text" | "wording") => json!("cube"),
        Form::Other("matrix") => json!([[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
        _ => json!([1, 1]),
    }
}

fn check_keys<K>(list: &str, catalogue: &[Description<K>]) {
    // An image needs a stored texture, and has tests of its own.
    for &Description(name, _, _, keys) in catalogue.iter().filter(|it| it.0 != "image") {
        let mut module = json!({ "type": name });
        let is_needed =
            |key: &&Key| key.is_required || (name, key.name) == ("constant", "position");
        keys.iter().filter(is_needed).for_each(|key| module[key.name] = sample(key));
        let compile = |key: &str, value: Value| {
            let mut module = module.clone();
            module[key] = value;
            let effect =
                json!({ "layers": [{ "life": 1, "emit": { "burst": 4 }, list: [module] }] });
            Effect::parse(effect.to_string().as_bytes()).map(|it| it.compiled().program.clone())
        };
        let plain = compile("type", json!(name)).unwrap();
        for key in keys {
            let error = compile(key.name, json!({ "no": 0 })).unwrap_err().to_string();
            assert!(error.contains(key.name), "{name}: {error}");
            if let Some(default) = key.default {
                assert_eq!(compile(key.name, default.parse().unwrap()).unwrap(), plain, "{name}");
            }
        }
    }
}

#[test]
fn every_described_key_is_read_and_has_its_described_default() {
    check_keys("init", init::CATALOGUE);
    check_keys("update", update::CATALOGUE);
}
