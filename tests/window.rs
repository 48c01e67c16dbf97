//! The real window, under Xvfb.

use serde_json::{Value, json};

use crate::recordings::{FIXTURE, fixture_tallies};
use crate::support::{
    Backend, Display, Running, Server, assert_fails, eventually, read_png, tally, viewer,
};

const SIZE: &str = "640x400";

fn page(server: &Server) -> String {
    format!("http://{}/view/s", server.address)
}

/// The one that a window's log says it saved.
fn screenshot(log: &str) -> (u32, u32, Vec<[u8; 4]>) {
    let saved = log.lines().find_map(|line| line.split_once("saved "));
    read_png(saved.unwrap_or_else(|| panic!("{log}")).1.as_ref())
}

/// A white square, 2 units wide, for ever.
fn square(position: [i32; 2]) -> Value {
    let layer = json!({ "emit": { "population": 1 }, "life": 1, "look": { "size": 2, "texture": "square" } });
    json!({ "effect": { "layers": [layer] }, "position": position })
}

#[test]
fn the_window_shows_the_scene_and_its_pointer_and_keys_act_for_everyone() {
    let (server, display) = (Server::start(), Display::start());
    server.expect(201, "PUT emitters/swarm", json!({ "effect": "swarm" }));
    let window = Running::start(&mut display.view(&[
        &page(&server),
        "--size",
        SIZE,
        "--ortho",
        "10",
        "--all-particles",
    ]));
    display.await_title("live · 10000 particles");
    eventually("the swarm is drawn", || (display.lit_near(320, 200) > 1000).then_some(()));
    assert_eq!(display.lit_near(520, 120), 0);

    // 40 pixels to a unit.
    display.focus();
    display.xdotool("mousemove 320 200 mousedown 1 mousemove 400 160 mousemove 520 120 mouseup 1");
    let is_at = |emitter: &Value, place: [f64; 3]| {
        (0..3).all(|axis| (emitter["position"][axis].as_f64().unwrap() - place[axis]).abs() < 0.01)
    };
    eventually("the drag arrives", || {
        is_at(&server.get("emitters/swarm"), [5.0, 2.0, 0.0]).then_some(())
    });
    eventually("the swarm follows", || (display.lit_near(520, 120) > 1000).then_some(()));
    let (tick, path) = (server.now() + 180, server.home.path("second.png"));
    let options = ["--size", "64x40", "--ortho", "10", "--out", path.to_str().unwrap()];
    let second = viewer(&server.address, Backend::Lavapipe, tick, &options);
    let expected = tally(&server.checksum(tick));
    assert_eq!(tally(&second.json()), expected);
    let blue = |x: usize, y: usize| read_png(&path).2[y * 64 + x][2];
    assert!(
        blue(52, 12) > 150 && blue(12, 28) < blue(52, 12) / 2,
        "a second viewer has the swarm there too"
    );

    // Half a turn about y, and two notches closer: winit counts the button's press and release.
    display.xdotool("mousemove 20 200 mousedown 3 mousemove 420 200 mouseup 3 click 4");
    display.xdotool("mousemove 520 200 key 4");
    let fired = eventually("the key fires an effect", || {
        let emitters = server.get("emitters")["emitters"].take();
        emitters.as_array().unwrap().iter().find(|it| it["effect"] == "fountain").cloned()
    });
    assert!(is_at(&fired, [-5.0 / 1.15 / 1.15, 0.0, 0.0]), "{fired}");
    assert!(
        (fired["scale"].as_f64().unwrap() - 10.0 / 1.15 / 1.15 / 12.0).abs() < 0.001,
        "{fired}"
    );

    drop(server);
    display.await_title("reconnecting");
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
    let _window = Running::start(display.view(&["--size", SIZE, "--ortho", "10"]).arg(&file));
    let shows = |title: &str, sides: [bool; 2]| {
        let is_titled = display.title().contains(title);
        (is_titled && [160, 480].map(|x| display.lit_near(x, 200) > 1000) == sides).then_some(())
    };
    eventually("it plays", || shows("a.json · preview · 3 particles", [true, false]));
    save(4, -1);
    eventually("it tells of the error", || shows("last good version", [true, false]));
    save(4, 1);
    eventually("it plays the new version", || shows("a.json · preview", [false, true]));
    display.focus();
    eventually("a key fires an effect at the pointer", || {
        display.xdotool("mousemove 160 200 key 6 sleep 0.5");
        (display.lit_near(160, 200) > 1000).then_some(())
    });
}

#[test]
fn a_window_that_cannot_keep_up_shows_a_subset_and_says_so() {
    let (server, display) = (Server::start(), Display::start());
    let init = json!([{ "type": "sphere", "radius": 1 }]);
    let layer = json!({ "emit": { "population": 300_000 }, "life": 5, "init": init, "look": { "size": 0.1 } });
    server.expect(201, "POST emitters", json!({ "effect": { "layers": [layer] } }));
    let _window =
        Running::start(&mut display.view(&[&page(&server), "--size", SIZE, "--ortho", "10"]));
    eventually("the title has the subset", || {
        let title = display.title();
        let (shown, rest) = title
            .strip_prefix("Sparkcast · s · live · ")?
            .split_once(" particles (showing 1 in ")?;
        let [shown, share] = [shown, rest.split_once(')')?.0].map(|it| it.parse::<u32>().unwrap());
        ((shown * share).abs_diff(300_000) < 60_000 && display.lit_near(320, 200) > 1000)
            .then_some(())
    });
}

#[test]
fn a_wall_screen_waits_for_its_server_and_outlives_its_device_and_a_suspend() {
    let (server, display) = (Server::with(&["--limit", "idle_seconds=2"]), Display::start());
    server.expect(201, "PUT /v1/scenes/s", json!({ "camera": { "center": [0, 0], "height": 10 } }));
    server.expect(201, "PUT emitters/a", square([12, 2]));
    let (url, address, home) = (page(&server), server.address.clone(), server.stop());
    let mut command = display.view(&[
        &url,
        "--fullscreen",
        "--monitor",
        "1",
        "--tile",
        "2x1:1,0",
        "--bezel",
        "80",
        "--name",
        "right",
    ]);
    let window = Running::start(command.arg("--screenshots").arg(home.path("")));
    display.await_title("reconnecting");
    let server = home.server_at(&address, &["--limit", "idle_seconds=2"]);
    // 40 pixels to a unit, and the wall's middle is 40 to the left of this screen.
    let shows = |x: usize| {
        eventually("the square shows", || (display.lit_near(x, 120) == 3600).then_some(()))
    };
    shows(440);
    assert_eq!(display.lit_near(60, 30), 0, "an audience sees no text");

    display.focus();
    display.xdotool("mousemove 100 300 click 4 key F5");
    server.expect(200, "PATCH emitters/a", json!({ "position": [9, 2] }));
    shows(320);

    let mut events = server.events("events?type=joined,left");
    window.signal("-STOP");
    assert_eq!(events.receive()["type"], "left");
    server.expect(200, "PATCH emitters/a", json!({ "position": [6, 2] }));
    window.signal("-CONT");
    assert_eq!(events.receive()["name"], "right");
    shows(200);

    display.xdotool("key s key Escape");
    let log = String::from_utf8(window.output().stderr).unwrap();
    assert_eq!(log.matches("drawing with").count(), 2, "{log}");
    let (width, height, pixels) = screenshot(&log);
    assert_eq!((width, height, pixels[120 * 640 + 200]), (640, 400, [255; 4]));
    assert_fails(&mut display.view(&[&url, "--monitor", "2"]), 1, "(640x400)");
}

#[test]
fn the_panel_fires_effects_and_changes_scene_at_twice_the_pixels() {
    let (server, display) = (Server::start(), Display::start());
    server.expect(201, "PUT /v1/scenes/s", json!({ "camera": "pixels", "y_down": true }));
    server.expect(201, "PUT /v1/scenes/other", json!({}));
    let mut wide = square([250, 100]);
    wide["scale"] = json!(15);
    server.expect(201, "PUT emitters/a", wide);
    let window = Running::start(
        display.view(&[&page(&server), "--size", "320x200"]).env("WINIT_X11_SCALE_FACTOR", "2"),
    );
    eventually("a unit is two pixels", || (display.lit_near(500, 200) == 3600).then_some(()));
    drop(window);

    let _window = Running::start(&mut display.view(&[&page(&server), "--size", SIZE]));
    display.await_title("s · live");
    display.focus();
    display.xdotool("key Tab");
    eventually("a click visits the first scene", || {
        display.xdotool("mousemove 45 205 sleep 0.2 click 1 sleep 0.6");
        display.title().contains("other · live").then_some(())
    });
    eventually("a click fires the first effect there", || {
        display.xdotool("mousemove 45 265 sleep 0.2 click 1 sleep 0.3");
        (server.get("/v1/scenes/other/emitters")["emitters"][0]["effect"] == "aura").then_some(())
    });
}

/// Its picture comes from a screenshot: Mesa 22's software driver presents nothing to a window with alpha.
#[test]
fn an_overlay_covers_the_monitor_has_no_background_and_lets_clicks_through() {
    let (server, display) = (Server::start(), Display::start());
    server.expect(201, "PUT /v1/scenes/s", json!({ "background": "blue" }));
    server.expect(201, "PUT emitters/a", square([5, 2]));
    let mut command = display.view(&[&page(&server), "--overlay", "--ortho", "10"]);
    let window = Running::start(command.arg("--screenshots").arg(server.home.path("")));
    display.await_title("live · 1 particles");
    let overlay = display.xdotool("search --name Sparkcast");
    let pointed = display.xdotool("mousemove 520 120 getmouselocation");
    let below = pointed.split_once("window:").unwrap().1;
    assert_ne!(below.trim(), overlay.trim());
    display.focus();
    display.xdotool("key s key Escape");
    let (width, height, pixels) = screenshot(&String::from_utf8(window.output().stderr).unwrap());
    assert_eq!((width, height, pixels[120 * 640 + 520], pixels[0]), (640, 400, [255; 4], [0; 4]));
}

#[test]
fn a_recording_plays_pauses_and_scrubs_both_ways() {
    let display = Display::start();
    let expected = fixture_tallies();
    let _window = Running::start(&mut display.view(&[FIXTURE, "--size", SIZE, "--all-particles"]));
    display.await_title("recording-1.spark · playing");
    display.focus();
    for (keys, index) in [("End", 3), ("Home", 0), ("Right Right period", 2), ("Left comma", 1)] {
        display.xdotool(&format!("key {keys}"));
        display.await_title(&format!(
            "paused at tick {} · {} particles",
            expected[index]["tick"], expected[index]["particles"]
        ));
    }
    display.xdotool(
        "mousemove 300 366 sleep 0.2 mousedown 1 sleep 0.2 mousemove 639 366 sleep 0.2 mouseup 1",
    );
    display.await_title(&format!("paused at tick {}", expected[3]["tick"]));
    display.xdotool("key space");
    display.await_title("playing");
}

#[test]
fn a_key_takes_effect_after_a_click_that_came_before_it_in_one_slow_frame() {
    let display = Display::start();
    let window = Running::start(&mut display.view(&[FIXTURE, "--size", SIZE]));
    display.await_title("playing");
    display.focus();
    display.xdotool("mousemove 300 366 sleep 0.2 mousedown 1");
    display.await_title("paused");
    window.signal("-STOP");
    display.xdotool("mouseup 1 key End");
    window.signal("-CONT");
    let expected = fixture_tallies();
    display.await_title(&format!("paused at tick {}", expected[3]["tick"]));
}
