//! Every documented route, key, flag, variable, limit and metric, against the list of those that are released.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::manual::pages;
use crate::support::{Running, Server, sparkcast};

/// By what they belong to.
type Names = BTreeMap<String, BTreeSet<String>>;

/// The keys and the choices of a JSON schema, at any depth.
fn in_schema(schema: &Value) -> BTreeSet<String> {
    let keys = schema["properties"].as_object().into_iter().flat_map(|it| it.keys().cloned());
    let choices = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
    let choices = choices.filter_map(Value::as_str).map(|it| format!("={it}"));
    let parts = schema.as_array().into_iter().flatten();
    let parts = parts.chain(schema.as_object().into_iter().flat_map(|it| it.values()));
    keys.chain(choices).chain(parts.flat_map(in_schema)).collect()
}

fn of_server(names: &mut Names) {
    let server = Server::with(&["--limit", "life_seconds=1"]);
    let api = server.get("/openapi.json");
    for (path, methods) in api["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let parameters = parameters.filter(|it| it["in"] != "path");
            let mut own = in_schema(operation);
            own.extend(parameters.map(|it| format!("?{}", it["name"].as_str().unwrap())));
            own.insert(format!("#{}", operation["operationId"].as_str().unwrap()));
            names.insert(format!("{} {path}", method.to_uppercase()), own);
        }
    }
    for (name, schema) in api["components"]["schemas"].as_object().unwrap() {
        names.insert(format!("schema {name}"), in_schema(schema));
    }
    names.insert("effect".into(), in_schema(&server.get("/effect.schema.json")));
    // Refusals have no metric until the first.
    server.expect(422, "PUT /v1/effects/e", json!({ "layers": [{ "life": 100 }] }));
    let metrics = server.raw("GET /metrics", "").body_mut().read_to_string().unwrap();
    let metrics = metrics.lines().filter_map(|it| it.strip_prefix("# TYPE ")?.split(' ').next());
    names.insert("metrics".into(), metrics.map(String::from).collect());
}

fn of_command_line(names: &mut Names) {
    let help = |arguments: &[&str]| Running::start(sparkcast(arguments).arg("--help")).text();
    let overview = help(&[]);
    let commands = overview.lines().skip_while(|it| *it != "Commands:").skip(1);
    for command in commands.map_while(|it| it.split_whitespace().next()).filter(|it| *it != "help")
    {
        let text = help(&[command]);
        let (flags, limits) = text.split_once("with their defaults:").unwrap_or((&text, ""));
        let words = flags.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it));
        let words = words.filter(|it| it.starts_with("--") || it.starts_with("SPARKCAST_"));
        names.insert(format!("sparkcast {command}"), words.map(String::from).collect());
        let limits = limits.lines().filter_map(|it| Some(it.trim().split_once('=')?.0.to_owned()));
        names.entry("limits".into()).or_default().extend(limits);
    }
}

/// The OpenAPI document and `--help` document the names that they hold. The others need a page.
fn without_undocumented(mut names: Names) -> Names {
    let text: String = pages().into_iter().map(|(_, text)| text).collect();
    let words: BTreeSet<_> =
        text.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it)).collect();
    for (_, own) in
        names.iter_mut().filter(|(owner, _)| ["effect", "metrics"].contains(&owner.as_str()))
    {
        own.retain(|it| {
            words.contains(it.trim_start_matches('=')) || words.contains(&*format!("{it}_total"))
        });
    }
    names
}

#[test]
fn the_list_has_exactly_the_documented_names_and_none_has_gone() {
    let mut names = Names::new();
    of_server(&mut names);
    of_command_line(&mut names);
    names.retain(|_, own| !own.is_empty());
    let mut released = Names::new();
    for line in include_str!("../fixtures/names.txt").lines() {
        let (owner, own) = line.split_once(": ").unwrap();
        released.entry(owner.into()).or_default().extend(own.split(' ').map(String::from));
    }
    let beyond = |more: &Names, fewer: &Names| {
        let line = |(owner, own): (&String, &BTreeSet<String>)| {
            let is_listed = |name: &&String| fewer.get(owner).is_some_and(|it| it.contains(*name));
            let rest: Vec<_> = own.iter().filter(|it| !is_listed(it)).map(String::as_str).collect();
            (!rest.is_empty()).then(|| format!("{owner}: {}\n", rest.join(" ")))
        };
        more.iter().filter_map(line).collect::<String>()
    };
    let gone = beyond(&released, &names);
    assert!(gone.is_empty(), "users rely on these:\n{gone}");
    let documented = without_undocumented(names);
    let (undocumented, new) = (beyond(&released, &documented), beyond(&documented, &released));
    assert!(undocumented.is_empty(), "document these, or take them off the list:\n{undocumented}");
    assert!(
        new.is_empty(),
        "if these are to stay for good, add them to fixtures/names.txt:\n{new}"
    );
}
