//! The Godot plug-in, in Godot. `scripts/test-godot` runs these, and the scripts are in `godot/tests`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use sparkcast_effect::gallery;

use crate::support::{ADMIN, Display, Proxy, Running, Server, built, eventually, rendered, tally};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../godot");

/// A copy of some projects in one, with the add-on.
struct Project(tempfile::TempDir);

/// Godot, and the file that it prints to.
struct Game(Running, PathBuf);

impl Project {
    fn of(sources: &[&str]) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        let sources =
            sources.iter().map(|it| format!("{FOLDER}/{it}/.")).chain([format!("{FOLDER}/addons")]);
        for source in sources {
            Running::start(Command::new("cp").arg("-r").arg(source).arg(project.path(""))).text();
        }
        let platform = if cfg!(target_arch = "aarch64") { "arm64" } else { "x86_64" };
        let binaries = project.path(&format!("addons/sparkcast/bin/linux.{platform}"));
        fs::create_dir_all(&binaries).unwrap();
        _ = fs::remove_file(binaries.join("libsparkcast_godot.so"));
        fs::copy(built("libsparkcast_godot.so"), binaries.join("libsparkcast_godot.so")).unwrap();
        // A first scan that finds any extension crashes as it ends: godotengine/godot#111048.
        fs::create_dir(project.path(".godot")).unwrap();
        let list = "res://addons/sparkcast/sparkcast.gdextension\n";
        fs::write(project.path(".godot/extension_list.cfg"), list).unwrap();
        project.start(None, &["--import"]).end();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// With no display it is headless.
    fn start(&self, display: Option<&Display>, arguments: &[&str]) -> Game {
        let godot = std::env::var_os("SPARKCAST_GODOT").expect("SPARKCAST_GODOT names no Godot");
        let log = self.path(&format!(".log-{}", fastrand::u32(..)));
        let file = fs::File::create(&log).unwrap();
        let mut command = Command::new(godot);
        command.current_dir(self.path("")).stderr(file.try_clone().unwrap()).stdout(file);
        // The editor's settings and the game's caches stay out of the user's.
        command.envs(["CONFIG", "DATA"].map(|it| (format!("XDG_{it}_HOME"), self.path(".home"))));
        match display {
            Some(display) => {
                command.env("DISPLAY", &display.name).args(["--audio-driver", "Dummy"])
            }
            None => command.arg("--headless"),
        };
        Game(Running::start(command.args(arguments)), log)
    }

    fn run(&self, display: Option<&Display>, flags: &str, script: &str, options: Value) -> Game {
        let options = options.to_string();
        let arguments = flags.split_whitespace().chain(["-s", script, "--", &options]);
        self.start(display, &Vec::from_iter(arguments))
    }
}

impl Game {
    /// All that it has printed, which must have no error, and no warning from the plug-in.
    #[track_caller]
    fn log(&self) -> String {
        let log = fs::read_to_string(&self.1).unwrap();
        assert!(["ERROR", "Sparkcast: ", "FAILED"].iter().all(|it| !log.contains(it)), "{log}");
        log
    }

    fn await_line(&self, line: &str) {
        eventually(line, || self.log().lines().any(|it| it == line).then_some(()));
    }

    fn end(mut self) -> String {
        let status = eventually("Godot ends", || {
            self.log();
            self.0.0.try_wait().unwrap()
        });
        assert!(status.success(), "{status}: {}", self.log());
        self.log()
    }

    fn report(self) -> Value {
        let log = self.end();
        let line = log.lines().find_map(|it| it.strip_prefix("REPORT ")).expect(&log);
        let report: Value = serde_json::from_str(line).unwrap();
        assert!(
            report["tests"] != 0 && report["failures"] == json!([]),
            "{:#}",
            report["failures"]
        );
        report
    }
}

/// For a person to look at.
fn keep(picture: &Path, name: &str) {
    fs::copy(picture, Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)).unwrap();
}

#[test]
#[ignore = "needs Godot"]
fn a_local_scene_takes_commands_and_follows_nodes_in_godot() {
    let (project, display) = (Project::of(&["tests"]), Display::start());
    let flags = "--rendering-method gl_compatibility --fixed-fps 60";
    let report = project.run(Some(&display), flags, "local.gd", json!({})).report();
    assert_eq!(tally(&report["fountain"]), rendered("fountain", 7, 30));
    project.run(Some(&display), flags, "tree.gd", json!({})).report();
}

#[test]
#[ignore = "needs Godot"]
fn each_renderer_draws_particles_in_godot() {
    let (project, display) = (Project::of(&["tests"]), Display::start());
    let names = Vec::from_iter(gallery::all().map(|it| it.0));
    for (renderer, is_2d) in
        [("gl_compatibility", false), ("mobile", true), ("forward_plus", false)]
    {
        let flags = format!("--rendering-method {renderer} --fixed-fps 60");
        let options = json!({ "gallery": names, "gallery_in_2d": is_2d });
        println!("{renderer}");
        project.run(Some(&display), &flags, "looks.gd", options).report();
    }
}

#[test]
#[ignore = "needs Godot"]
fn a_servers_scene_is_played_in_godot() {
    let (project, display) = (Project::of(&["tests"]), Display::start());
    let open = Server::with(&["--token", ADMIN]);
    let (server, proxy) = (open.bearing(ADMIN), Proxy::delayed(&[&open.address], 100..=100));
    server.expect(201, "PUT /v1/scenes/s", json!({ "y_down": true, "audit": 1 }));
    for (route, file) in [("textures/flag", "flag.png"), ("effects/badge", "badge.json")] {
        let file = fs::read(project.path("effects").join(file)).unwrap();
        assert_eq!(server.raw(&format!("PUT /v1/{route}"), file).status(), 201);
    }
    let flash =
        json!({ "schedule": { "sleep": 1 }, "layers": [{ "emit": { "burst": 1 }, "life": 1 }] });
    server.expect(201, "PUT /v1/effects/flash", flash);
    let options = json!({
        "url": format!("http://{}/view/s", proxy.address),
        "api": format!("http://{}/v1/scenes/s/", open.address),
        "admin": ADMIN,
        "player": server.token("play", "ann"),
    });
    let game =
        project.run(Some(&display), "--rendering-method gl_compatibility", "remote.gd", options);
    game.await_line("CUT");
    proxy.cut();
    proxy.mend();
    game.report();
}

#[test]
#[ignore = "needs Godot"]
fn two_players_of_the_demo_have_the_servers_checksum_in_godot() {
    let (project, display, server) =
        (Project::of(&["tests", "demo"]), Display::start(), Server::start());
    server.expect(201, "PUT /v1/scenes/s", json!({ "audit": 1 }));
    let bolt = fs::read(project.path("effects/bolt.json")).unwrap();
    assert_eq!(server.raw("PUT /v1/effects/bolt", bolt).status(), 201);
    let port = std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let play = |name: &str| {
        let options =
            json!({ "tick": project.path("tick"), "picture": project.path(name) }).to_string();
        let [url, port] =
            [format!("--url=http://{}/view/s", server.address), format!("--port={port}")];
        let flags = "--rendering-method gl_compatibility --resolution 640x360 -s play_duel.gd --";
        project.start(
            Some(&display),
            &Vec::from_iter(flags.split(' ').chain([&*options, &url, &port])),
        )
    };
    let running =
        || Vec::from_iter(server.emitters("s").into_iter().filter(|it| it["tied"] == true));

    let host = play("host.png");
    let started = eventually("the host's fire and trail run", || {
        (running().len() == 2).then(|| server.now())
    });
    eventually("they have run for a while", || (server.now() > started + 180).then_some(()));
    let guest = play("guest.png");
    [&host, &guest].into_iter().for_each(|it| it.await_line("HIT"));
    assert_eq!(running().len(), 3, "each node is sent by one game");
    let tick = server.now() + 30;
    fs::write(project.path("next"), tick.to_string()).unwrap();
    fs::rename(project.path("next"), project.path("tick")).unwrap();
    let expected = tally(&server.checksum(tick));
    assert!(expected.0 > 100);
    [&host, &guest].into_iter().for_each(|it| it.await_line("DONE"));
    keep(&project.path("guest.png"), "godot-duel.png");
    fs::remove_file(project.path("tick")).unwrap();

    for report in [guest.report(), host.report()] {
        assert_eq!(tally(&report["tally"]), expected);
        let fire = |part: &str| report["fire"][part].as_u64().unwrap();
        assert!(
            fire("on_wall") == 0 && fire("beside") > 20 && fire("without_wall") > 100,
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs Godot"]
fn the_editor_plays_an_emitter_and_has_help_in_godot() {
    let project = Project::of(&["tests"]);
    let settings = fs::read_to_string(project.path("project.godot")).unwrap();
    let enabled = "[editor_plugins]\nenabled=PackedStringArray(\"res://editor/plugin.cfg\")";
    fs::write(project.path("project.godot"), format!("{settings}\n{enabled}\n")).unwrap();
    let display = Display::sized(1280, 800);
    let report = project
        .start(Some(&display), &["--editor", "--rendering-method", "gl_compatibility"])
        .report();
    keep(&project.path("editor.png"), "godot-editor.png");
    for moment in ["at_first", "with_a_parameter", "after_an_edit"] {
        assert_eq!(report[moment], true, "{moment}");
    }
    let saved = report["saved"].as_str().unwrap();
    assert!(
        saved.contains("\"color\": Color(0, 1, 0, 1)") && saved.matches("[node").count() == 1,
        "{saved}"
    );

    let help = report["help"].as_str().unwrap();
    for part in [
        "that every player sees alike",
        "over the time since its last move",
        "has hit a solid",
        "Multiplies the colour of all",
    ] {
        assert!(help.contains(part), "{part}: {help}");
    }
}

#[test]
#[ignore = "needs Godot"]
fn an_exported_game_has_its_effects_in_godot() {
    let project = Project::of(&["tests"]);
    project.start(None, &["--export-pack", "Linux", "game.pck"]).end();
    fs::remove_dir_all(project.path("effects")).unwrap();
    project.run(None, "--main-pack game.pck", "exported.gd", json!({})).report();
}
