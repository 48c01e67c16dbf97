//! The examples in the docs. `web/test/` runs those for a browser.

mod rust;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{ADMIN, FIXTURES, Running, Server, sparkcast};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// These would open a window or a port, or run until they are interrupted.
const ONLY_PARSED: [&str; 6] = ["serve", "view", "record", "render", "backup", "restore"];
/// They install, build or start a container.
const LEFT_OUT: [&str; 4] = ["cargo ", "scripts/", "docker compose", "export "];

/// The README and then the manual, each page with its path.
fn pages() -> Vec<(String, String)> {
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

/// A command goes on while a quote is open. Its comment and its `&` are dropped.
fn commands(block: &str) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in block.lines().filter_map(|line| line.split("  # ").next()).map(str::trim) {
        match commands.last_mut() {
            Some(open) if open.matches('\'').count() % 2 == 1 => *open += line,
            _ => commands.extend((!line.is_empty()).then(|| line.trim_end_matches('&').to_owned())),
        }
    }
    commands
}

#[test]
fn the_shell_examples_work() {
    let server = Server::with(&["--token", ADMIN]);
    let binary = sparkcast(&[]).get_program().to_owned();
    fs::copy(format!("{ROOT}/import/tests/fixtures/flame.plist"), server.home.path("fire.plist"))
        .unwrap();
    fs::copy(format!("{FIXTURES}/recording-1.spark"), server.home.path("show.spark")).unwrap();
    let functions = r#"
        curl() { command curl -sS --fail-with-body --noproxy '*' -H "authorization: Bearer $SPARKCAST_TOKEN" "$@"; }
        sparkcast() { "$BINARY" "$@"; }"#;
    // Placeholders stand for what an earlier command has printed.
    let (mut hook, mut id) = (String::new(), String::new());
    for command in blocks("sh").iter().flat_map(|block| commands(block)) {
        if LEFT_OUT.iter().any(|it| command.contains(it)) {
            continue;
        }
        let is_parsed =
            ONLY_PARSED.iter().any(|it| command.starts_with(&format!("sparkcast {it} ")));
        let is_stream = command.starts_with("curl -N");
        let command =
            command.replace("localhost:7878", &server.address).replace("/v1/hooks/SECRET", &hook);
        let command = command.replace(" ID", &format!(" {id}"));
        let ending = if is_parsed {
            "--help"
        } else if is_stream {
            "--max-time 1 | grep id:"
        } else {
            ""
        };
        let mut shell = Command::new("bash");
        shell
            .args(["-c", &format!("{functions}\n{command} {ending}")])
            .current_dir(server.home.path(""));
        shell.env("BINARY", &binary).env("SPARKCAST_TOKEN", ADMIN);
        shell.env("SPARKCAST_SERVER", format!("http://{}", server.address));
        let output = Running::start(shell.stdout(Stdio::piped()).stderr(Stdio::piped())).output();
        let printed = String::from_utf8_lossy(&output.stdout);
        // A bulk request is 200 even if its commands are refused.
        let is_refused = printed.contains(r#""problem""#);
        assert!(output.status.success() && !is_refused, "{command}: {output:?}");
        let answer: Value = serde_json::from_str(&printed).unwrap_or_default();
        hook = answer["url"].as_str().map_or(hook, str::to_owned);
        id = answer["id"].as_str().map_or(id, str::to_owned);
    }
    assert!(!hook.is_empty());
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
