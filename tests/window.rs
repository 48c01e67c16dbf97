//! The real window, under Xvfb.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Backend, Running, Server, eventually, sparkcast};

const WIDTH: usize = 640;
const HEIGHT: usize = 400;

struct Display {
    name: String,
    _server: Running,
    folder: tempfile::TempDir,
}

impl Display {
    fn start() -> Display {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            &format!("{WIDTH}x{HEIGHT}x24"),
            "-noreset",
            "-fbdir",
        ]);
        let mut server = Running::start(command.arg(folder.path()).stdout(Stdio::piped()));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Display { name: format!(":{number}"), _server: server, folder }
    }

    fn xdotool(&self, arguments: &str) -> String {
        let output =
            Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.name).output();
        String::from_utf8(output.expect("xdotool is not installed").stdout).unwrap()
    }

    /// How many pixels are bright and blue within 30 of a point.
    fn lit_near(&self, x: usize, y: usize) -> usize {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - WIDTH * HEIGHT * 4..].as_chunks::<4>().0;
        let near = (y - 30..y + 30).flat_map(|y| &pixels[y * WIDTH + x - 30..y * WIDTH + x + 30]);
        near.filter(|[blue, ..]| *blue > 150).count()
    }
}

#[test]
fn the_window_shows_the_scene_and_its_pointer_and_keys_act_for_everyone() {
    let (server, display) = (Server::start(), Display::start());
    server.expect(201, "PUT emitters/swarm", json!({ "effect": "swarm" }));
    let (url, size) = (format!("http://{}/view/s", server.address), format!("{WIDTH}x{HEIGHT}"));
    let mut command =
        sparkcast(&["view", &url, "--size", &size, "--ortho", "10", "--all-particles"]);
    let window =
        Running::start(command.env("DISPLAY", &display.name).env("WINIT_X11_SCALE_FACTOR", "1"));
    let title = || display.xdotool("search --name Sparkcast getwindowname");
    eventually("the title has the figures", || {
        title().contains("live · 10000 particles").then_some(())
    });
    eventually("the swarm is drawn", || (display.lit_near(320, 200) > 1000).then_some(()));
    assert_eq!(display.lit_near(520, 120), 0);

    // 40 pixels to a unit.
    display.xdotool("search --name Sparkcast windowfocus --sync");
    display.xdotool("mousemove 320 200 mousedown 1 mousemove 400 160 mousemove 520 120 mouseup 1");
    let is_at = |emitter: &Value, place: [f64; 3]| {
        (0..3).all(|axis| (emitter["position"][axis].as_f64().unwrap() - place[axis]).abs() < 0.01)
    };
    eventually("the drag arrives", || {
        is_at(&server.get("emitters/swarm"), [5.0, 2.0, 0.0]).then_some(())
    });
    eventually("the swarm follows", || (display.lit_near(520, 120) > 1000).then_some(()));

    // Half a turn about y, and two notches closer: winit counts the button's press and release.
    display.xdotool("mousemove 20 200 mousedown 3 mousemove 420 200 mouseup 3 click 4");
    display.xdotool("mousemove 520 200 key 4");
    let fired = eventually("the key fires an effect", || {
        let emitters = server.get("emitters")["emitters"].take();
        emitters.as_array().unwrap().iter().find(|it| it["effect"] == "fountain").cloned()
    });
    assert!(is_at(&fired, [-5.0 / 1.15 / 1.15, 0.0, 0.0]), "{fired}");

    drop(server);
    eventually("the title shows the loss", || title().contains("reconnecting").then_some(()));
    display.xdotool("key Escape");
    assert_eq!(window.text(), "");
}

#[test]
fn a_preview_follows_its_file_and_keeps_the_last_good_version() {
    let (display, folder) = (Display::start(), tempfile::tempdir().unwrap());
    let file = folder.path().join("a.json");
    let save = |x: i32, life: i32| {
        let init = json!([{ "type": "constant", "position": [x, 0] }]);
        let layer = json!({ "emit": { "population": 3 }, "life": life, "init": init, "look": { "size": 3 } });
        std::fs::write(&file, json!({ "layers": [layer] }).to_string()).unwrap();
    };
    save(-4, 1);
    let mut command = sparkcast(&["view", "--size", &format!("{WIDTH}x{HEIGHT}"), "--ortho", "10"]);
    let _window = Running::start(
        command.arg(&file).env("DISPLAY", &display.name).env("WINIT_X11_SCALE_FACTOR", "1"),
    );
    let shows = |title: &str, sides: [bool; 2]| {
        let is_titled = display.xdotool("search --name Sparkcast getwindowname").contains(title);
        (is_titled && [160, 480].map(|x| display.lit_near(x, 200) > 1000) == sides).then_some(())
    };
    eventually("it plays", || shows("a.json · preview · 3 particles", [true, false]));
    save(4, -1);
    eventually("it tells of the error", || shows("last good version", [true, false]));
    save(4, 1);
    eventually("it plays the new version", || shows("a.json · preview", [false, true]));
}

#[test]
fn a_window_that_cannot_keep_up_shows_a_subset_and_says_so() {
    let (server, display) = (Server::start(), Display::start());
    let init = json!([{ "type": "sphere", "radius": 1 }]);
    let layer = json!({ "emit": { "population": 300_000 }, "life": 5, "init": init, "look": { "size": 0.1 } });
    server.expect(201, "POST emitters", json!({ "effect": { "layers": [layer] } }));
    let (url, size) = (format!("http://{}/view/s", server.address), format!("{WIDTH}x{HEIGHT}"));
    let mut command = sparkcast(&["view", &url, "--size", &size, "--ortho", "10"]);
    Backend::Lavapipe
        .select(command.env("DISPLAY", &display.name).env("WINIT_X11_SCALE_FACTOR", "1"));
    let _window = Running::start(&mut command);
    eventually("the title has the subset", || {
        let title = display.xdotool("search --name Sparkcast getwindowname");
        let (shown, rest) = title
            .strip_prefix("Sparkcast · s · live · ")?
            .split_once(" particles (showing 1 in ")?;
        let [shown, share] = [shown, rest.split_once(')')?.0].map(|it| it.parse::<u32>().unwrap());
        ((shown * share).abs_diff(300_000) < 60_000 && display.lit_near(320, 200) > 1000)
            .then_some(())
    });
}
