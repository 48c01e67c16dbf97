//! The shell examples, in their order, in one folder and with one server.

use std::collections::HashSet;
use std::fs;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{ROOT, pages};
use crate::support::{
    ADMIN, Backend, Display, Home, Nats, Running, Server, eventually, issue, read_png, sparkcast,
};

/// They install, build or start a container.
const LEFT_OUT: [&str; 4] = ["cargo ", "scripts/", "docker compose", "export "];
const FUNCTIONS: &str = r#"
    curl() { command curl -sS --fail-with-body --noproxy '*' -H "authorization: Bearer $SPARKCAST_TOKEN" "$@"; }
    sparkcast() { "$BINARY" "$@"; }"#;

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

struct Terminal {
    server: Server,
    nats: Nats,
    display: Display,
    /// What earlier commands have printed, for the placeholders of later ones.
    hook: String,
    id: String,
}

impl Terminal {
    fn run(&mut self, example: &str) {
        let (address, nats) = (&self.server.address, self.nats.urls());
        let placeholders = [
            ("localhost:7878", &address[..]),
            ("host:7878", address),
            ("0.0.0.0:7878", "127.0.0.1:0"),
            ("/var/lib/", ""),
            ("nats://a:4222,nats://b:4222,nats://c:4222", &nats),
            (" URL", &format!(" {nats}")),
            ("NEW_FOLDER", "FOLDER"),
            ("\"$TOKEN\"", ADMIN),
            ("/v1/hooks/SECRET", &self.hook),
            (" ID", &format!(" {}", self.id)),
        ];
        let line =
            placeholders.iter().fold(example.to_owned(), |line, (from, to)| line.replace(from, to));
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["sparkcast", "serve", ..] => {
                self.ask_server(&words[1..], &["spawn", "kept", "fountain"]);
            }
            ["sparkcast", "backup", folder, ..] => {
                self.output(&words[1..]);
                assert!(
                    self.ask_server(&["serve", "--data", folder], &["ls", "kept"])
                        .contains("fountain")
                );
            }
            ["sparkcast", "restore", ..] => {
                self.nats.wipe();
                self.output(&words[1..]);
                assert!(
                    self.ask_server(&["serve", "--nats", &nats], &["ls", "kept"])
                        .contains("fountain")
                );
            }
            ["sparkcast", "view", ..] => self.view(&words[2..]),
            ["sparkcast", "record", .., file] => self.record(&words[1..], file),
            ["sparkcast", "render", ..] => {
                // Two frames of this size take seconds.
                self.output(&[&words[1..], &["--duration", "0.03"]].concat());
                let (width, height, pixels) = read_png(&self.home().path("frames/00001.png"));
                assert!(
                    line.contains(&format!("{width}x{height}"))
                        && pixels.iter().any(|it| it[0] > 128)
                );
            }
            ["curl", "-N", ..] => self.in_bash(&format!("{line} --max-time 1 | grep id:")),
            _ => self.in_bash(&line),
        }
    }

    fn home(&self) -> &Home {
        &self.server.home
    }

    fn set_up<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let home = self.home();
        command.current_dir(home.path("")).env("SSL_CERT_FILE", home.path("authority.pem"));
        command.env("SPARKCAST_LISTEN", "127.0.0.1:0").env("SPARKCAST_DATA", "default");
        command.env("SPARKCAST_SERVER", format!("http://{}", self.server.address));
        Backend::Lavapipe.select(command.env("SPARKCAST_TOKEN", ADMIN))
    }

    fn output(&self, arguments: &[&str]) -> String {
        Running::start(self.set_up(&mut sparkcast(arguments))).text()
    }

    /// Starts another server, and stops it once it has answered a command.
    fn ask_server(&self, serve: &[&str], command: &[&str]) -> String {
        let server = self.home().start(self.set_up(&mut sparkcast(serve)));
        let scheme = if serve.contains(&"--tls-cert") { "https" } else { "http" };
        let url = format!("{scheme}://{}", server.address);
        let answer = self.output(&[command, &["--server", &url]].concat());
        server.stop();
        answer
    }

    fn view(&self, arguments: &[&str]) {
        let mut window = Running::start(self.set_up(&mut self.display.view(arguments)));
        eventually("the title counts particles", || {
            assert_eq!(window.0.try_wait().unwrap(), None, "{arguments:?}");
            let title = self.display.title();
            (title.contains(" particles") && !title.contains(" 0 particles")).then_some(())
        });
        self.display.focus();
        self.display.xdotool("key Escape");
        window.text();
    }

    fn record(&self, arguments: &[&str], file: &str) {
        let recorder = Running::start(self.set_up(&mut sparkcast(arguments)));
        eventually("half a second is recorded", || {
            let check = Running::start(self.set_up(&mut sparkcast(&["check", file, "--json"])));
            let summary: Value = serde_json::from_slice(&check.output().stdout).ok()?;
            (summary["last_tick"].as_i64()? - summary["first_tick"].as_i64()? >= 30).then_some(())
        });
        recorder.signal("-INT");
        recorder.text();
    }

    fn in_bash(&mut self, line: &str) {
        let mut shell = Command::new("bash");
        shell
            .args(["-c", &format!("{FUNCTIONS}\n{line}")])
            .env("BINARY", sparkcast(&[]).get_program());
        let printed =
            Running::start(self.set_up(shell.stdout(Stdio::piped()).stderr(Stdio::piped()))).text();
        // A bulk request is 200 even if its commands are refused.
        assert!(!printed.contains(r#""problem""#), "{printed}");
        let answer: Value = serde_json::from_str(&printed).unwrap_or_default();
        for (key, kept) in [("url", &mut self.hook), ("id", &mut self.id)] {
            answer[key].as_str().inspect(|it| *kept = it.to_string());
        }
    }
}

#[test]
fn the_examples_work() {
    let server = Server::with(&["--token", ADMIN]);
    let home = &server.home;
    fs::copy(format!("{ROOT}/import/tests/fixtures/flame.plist"), home.path("fire.plist")).unwrap();
    for folder in ["docs", "godot"] {
        std::os::unix::fs::symlink(format!("{ROOT}/{folder}"), home.path(folder)).unwrap();
    }
    let game = format!("{ROOT}/import/tests/fixtures/godot");
    std::os::unix::fs::symlink(game, home.path("game")).unwrap();
    issue(home, "127.0.0.1", "authority.pem");
    fs::rename(home.path("cert.pem"), home.path("chain.pem")).unwrap();
    let (nats, display) = (Nats::start(1), Display::start());
    let mut terminal = Terminal { server, nats, display, hook: String::new(), id: String::new() };
    let mut seen = HashSet::new();
    for (_, page) in pages() {
        for [before, block] in Vec::from_iter(page.split("```")).as_chunks().0 {
            let (language, text) = block.split_once('\n').unwrap();
            let file = before
                .trim_end()
                .strip_suffix("`:")
                .and_then(|it| it.rsplit_once("Save this as `"));
            if let Some((_, name)) = file {
                fs::write(terminal.home().path(name), text).unwrap();
                seen.retain(|it: &String| !it.contains(name));
            }
            for example in commands(text).into_iter().filter(|_| language == "sh") {
                if !LEFT_OUT.iter().any(|it| example.contains(it)) && seen.insert(example.clone()) {
                    println!("{example}");
                    terminal.run(&example);
                }
            }
        }
    }
    assert!(!terminal.hook.is_empty());
}
