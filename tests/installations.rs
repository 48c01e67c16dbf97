//! OSC, and shows as video.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{
    Home, Running, Server, assert_fails, eventually, grey_png, read_png, sparkcast, tally,
};

fn tool(name: &str, arguments: &str) -> Vec<u8> {
    let output = Command::new(name).args(arguments.split(' ')).stderr(Stdio::inherit()).output();
    let output = output.unwrap_or_else(|_| panic!("{name} is not installed"));
    assert!(output.status.success(), "{name} {arguments}");
    output.stdout
}

#[test]
fn osc_plays_a_scene_and_outlasts_its_server() {
    let server = Server::start();
    let params =
        json!({ "size": { "default": 1, "min": 0, "max": 10 }, "color": { "default": "red" } });
    let look = json!({ "size": { "param": "size" }, "color": { "param": "color" } });
    server.expect(
        201,
        "PUT /v1/effects/lamp",
        json!({ "params": params, "layers": [{ "life": 1, "emit": { "rate": 5 }, "look": look }] }),
    );
    server.expect(201, "PUT emitters/lamp", json!({ "effect": "lamp" }));
    server.expect(
        201,
        "PUT triggers/go",
        json!({ "cooldown": 0, "command": { "type": "spawn", "effect": "lamp" } }),
    );
    let map = server.home.path("desk.json");
    let routes = r#"{ "/1/fader1": { "to": "/emitter/lamp/params/size", "range": [2, 10] }, // The first page.
        "/1/xy": { "to": "/emitter/lamp/target", "range": [[-8, 8], [0, 4]] }, "/1/push1": "/trigger/go" }"#;
    fs::write(&map, format!("\u{feff}{routes}")).unwrap();
    let arguments = [
        "osc",
        "s",
        "--listen=127.0.0.1:0",
        "--server",
        &server.address,
        "--map",
        map.to_str().unwrap(),
    ];
    let mut bridge = Running::start(&mut sparkcast(&arguments));
    let line = BufReader::new(bridge.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let port = line.rsplit_once("127.0.0.1:").unwrap().1;
    let send = |message: &str| tool("oscsend", &format!("127.0.0.1 {port} {message}"));

    std::net::UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .send_to(b"noise", format!("127.0.0.1:{port}"))
        .unwrap();
    let messages = [
        "/emitter/lamp/position ff 1.5 0.1",
        "/emitter/lamp/intensity f 99",
        "/emitter/lamp/params/color s teal",
        "/1/fader1 f 0.5",
        "/1/xy ff 0.25 1",
        "/nothing i 1",
        "/1/push1 f 1",
        "/1/push1 f 0",
        "/trigger/go sssi color gold size 3",
    ];
    messages.into_iter().for_each(|it| _ = send(it));
    let has_gold = |all: &Vec<Value>| all.iter().any(|it| it["params"]["color"] == "gold");
    let all = eventually("the last has fired", || Some(server.emitters("s")).filter(has_gold));
    assert_eq!(all.len(), 3, "letting a button go fires nothing");
    let lamp = server.get("emitters/lamp");
    assert!(
        (lamp["position"][1].as_f64().unwrap() - 0.1).abs() < 1e-6 && lamp["position"][0] == 1.5,
        "{lamp}"
    );
    assert_eq!(
        json!([lamp["target"], lamp["intensity"], lamp["params"]["color"]]),
        json!([[-4.0, 4.0, 0.0], 1.0, "teal"])
    );
    assert_eq!(lamp["params"]["size"].as_f64(), Some(6.0));

    let (address, home) = (server.address.clone(), server.stop());
    send("/emitter/lamp/scale i 4");
    let server = home.server_at(&address, &[]);
    eventually("the last value arrives", || {
        (server.get("emitters/lamp")["scale"] == 4.0).then_some(())
    });
    bridge.signal("-TERM");
    let warnings = String::from_utf8(bridge.output().stderr).unwrap();
    assert!(
        ["not OSC", "/emitter/lamp/intensity", "\"/nothing\": expected /trigger"]
            .iter()
            .all(|it| warnings.contains(it)),
        "{warnings}"
    );

    fs::write(&map, r#"{ "/a": "/emitter/lamp/colour" }"#).unwrap();
    assert_fails(&mut sparkcast(&["osc", "s", "--map", map.to_str().unwrap()]), 1, "desk.json:1:");
}

/// A show beside its effect and that one's picture. Half a second in, a square is at the origin for a second.
fn write_show(home: &Home) -> String {
    let look = json!({ "size": 1, "texture": "plain", "color": { "param": "color" } });
    let layer = json!({ "emit": { "burst": 1 }, "life": 1, "look": look });
    let params = json!({ "color": { "default": "red" } });
    let cue = json!({ "at": 0.5, "type": "spawn", "effect": "square", "params": { "color": { "param": "color" } } });
    fs::write(home.path("plain.png"), grey_png(2, 2, 255)).unwrap();
    fs::write(home.path("square.json"), json!({ "params": params, "layers": [layer] }).to_string())
        .unwrap();
    fs::write(home.path("opening.json"), json!({ "params": params, "cues": [cue] }).to_string())
        .unwrap();
    home.path("opening.json").display().to_string()
}

fn render(source: &str, out: &Path, options: &str) {
    let arguments = ["render", source, "--size=32x32", "--ortho=2", "--out", out.to_str().unwrap()];
    Running::start(sparkcast(&arguments).args(options.split(' '))).text();
}

#[test]
fn a_show_is_rendered_to_each_kind_of_video() {
    let home = Home::new();
    let show = write_show(&home);
    for (name, decoder, has_alpha) in
        [("a.mp4", "h264", false), ("a.webm", "libvpx-vp9", true), ("a.mov", "prores", true)]
    {
        let video = home.path(name);
        render(&show, &video, "--fps=10 --background=transparent --param=color=#2080c0");
        let raw = tool(
            "ffmpeg",
            &format!("-v error -c:v {decoder} -i {} -f rawvideo -pix_fmt rgba -", video.display()),
        );
        let frames = Vec::from_iter(raw.as_chunks::<4>().0.chunks(32 * 32));
        assert_eq!(frames.len(), 15, "{name} ends with its last particle");
        let (clear, middle) = ([0, 0, 0, if has_alpha { 0 } else { 255 }], 16 * 32 + 16);
        for (found, expected) in [
            (frames[2][middle], clear),
            (frames[10][0], clear),
            (frames[10][middle], [32, 128, 192, 255]),
        ] {
            assert!(
                (0..4).all(|it| found[it].abs_diff(expected[it]) <= 6),
                "{name}: {found:?} is not {expected:?}"
            );
        }
    }
    let without_ffmpeg =
        ["render", &show, "--size=8x8", "--out", &home.path("b.mp4").display().to_string()]
            .map(str::to_owned);
    assert_fails(sparkcast(&[]).args(without_ffmpeg).env("PATH", ""), 1, "needs ffmpeg");
    assert_fails(
        &mut sparkcast(&["render", &show, "--cpu", "--param=size=1"]),
        1,
        "unknown parameter",
    );
}

#[test]
fn a_show_has_the_servers_particles_and_its_recording_takes_a_background() {
    let server = Server::start();
    let cues = json!([{ "at": 0, "type": "spawn", "effect": "embers", "position": [9, 0] }, { "at": 0.2, "type": "spawn", "effect": "wand", "position": [3, 0] }]);
    let [show, recording, picture] =
        ["s.json", "s.spark", "s.png"].map(|it| server.home.path(it).display().to_string());
    fs::write(&show, json!({ "cues": cues }).to_string()).unwrap();
    server.expect(201, "PUT /v1/shows/s", json!({ "cues": cues }));
    let start = server.expect(201, "POST runs", json!({ "show": "s", "seed": 9 }))["start_tick"]
        .as_i64()
        .unwrap();
    let expected = tally(&server.checksum(start + 30));
    assert_eq!(
        tally(
            &Running::start(&mut sparkcast(&[
                "render",
                &show,
                "--cpu",
                "--seed=9",
                "--time=0.5",
                "--json"
            ]))
            .json()
        ),
        expected
    );
    let built_in = ["render", "--show", "fireworks", "--cpu", "--time=3", "--json"];
    assert!(tally(&Running::start(&mut sparkcast(&built_in)).json()).0 > 0);
    assert_fails(
        &mut sparkcast(&["render", "--show", "firework"]),
        1,
        "did you mean \"fireworks\"",
    );

    let url = format!("http://{}/view/s", server.address);
    Running::start(&mut sparkcast(&["record", &url, &recording, "--duration=0.2"])).text();
    render(&recording, picture.as_ref(), "--background=#00ff00");
    assert_eq!(read_png(picture.as_ref()).2[31 * 32], [0, 255, 0, 255]);
}
