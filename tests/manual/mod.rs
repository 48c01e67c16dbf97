//! The examples in the docs. `web/test/` runs those for a browser.

mod rust;
mod shell;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Server;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The README and then the manual, each page with its path.
pub fn pages() -> Vec<(String, String)> {
    let files = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|it| it.unwrap().file_name());
    let mut names: Vec<_> = files.map(|name| format!("docs/{}", name.to_str().unwrap())).collect();
    names.retain(|name| name.ends_with(".md"));
    names.sort();
    let read = |name: String| (fs::read_to_string(format!("{ROOT}/{name}")).unwrap(), name);
    let pages =
        ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(String::from).into_iter().chain(names);
    pages.map(read).map(|(text, name)| (name, text)).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let of_page = |(_, text): (_, String)| {
        let fenced = text.split("```").skip(1).step_by(2);
        Vec::from_iter(
            fenced.filter_map(|it| Some(it.strip_prefix(language)?.strip_prefix('\n')?.to_owned())),
        )
    };
    let blocks: Vec<_> = pages().into_iter().flat_map(of_page).collect();
    assert!(!blocks.is_empty(), "no {language} examples");
    blocks
}

#[test]
fn the_json_examples_are_accepted() {
    let server = Server::start();
    for (number, block) in blocks("json").iter().enumerate() {
        let example: Value = serde_json::from_str(block).unwrap();
        let in_layer = |key: &str, value| json!({ "layers": [{ "life": 1, key: value }] });
        let (kind, body) = match example.as_object().unwrap() {
            it if it.contains_key("status") => {
                assert_eq!(
                    server.expect(422, "POST emitters", json!({ "effect": "fountian" })),
                    example
                );
                continue;
            }
            it if it.contains_key("cues") => ("shows", example),
            it if it.contains_key("layers") => ("effects", example),
            it if it.contains_key("type") => ("effects", in_layer("update", json!([example]))),
            _ => ("effects", in_layer("look", json!({ "rotation": example }))),
        };
        server.expect(201, &format!("PUT /v1/{kind}/example-{number}"), body);
    }
}

#[test]
fn the_rust_examples_are_those_that_are_compiled() {
    let bare = |code: &str| code.split_whitespace().collect::<String>();
    for block in blocks("rust") {
        assert!(bare(include_str!("rust.rs")).contains(&bare(&block)), "rust.rs lacks {block}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    for (name, text) in pages() {
        let page = Path::new(ROOT).join(&name);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(target.exists() && (wanted.is_empty() || has_heading()), "{name}: {link}");
        }
    }
}
