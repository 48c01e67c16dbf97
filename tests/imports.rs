//! Other tools' files, through the binary and the API.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{
    Backend, Home, Running, Server, assert_fails, grey_png, read_png, sparkcast, tally,
};

fn fixture(name: &str) -> String {
    format!("{}/../import/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn run(arguments: &[&str]) -> Value {
    Running::start(Backend::Lavapipe.select(sparkcast(arguments).arg("--json"))).json()
}

#[test]
fn an_imported_file_is_an_ordinary_effect_with_its_textures_beside_it() {
    let home = Home::new();
    let out = home.path("out.json").to_str().unwrap().to_owned();
    for name in ["flame-binary.plist", "whirl.pex", "sparks.json", "torch.p", "emitters.xml"] {
        let report = run(&["import", &fixture(name), "--out", &out]);
        assert!(home.path(report["textures"][0].as_str().unwrap()).exists(), "{report}");
        assert_eq!(run(&["check", &out])["warnings"], json!([]));
        let expected = tally(&run(&["render", &fixture(name), "--cpu"]));
        assert_eq!(tally(&run(&["render", &out, "--cpu"])), expected);
        assert!(expected.0 > 0);
    }
    assert!(
        run(&["check", &fixture("puff.json")])["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("value0.vortexSensitive")
    );
    assert_fails(&mut sparkcast(&["import", &out, "--out", &out]), 1, "would overwrite");
    assert_fails(&mut sparkcast(&["import", &out, "--flip-y"]), 1, "Sparkcast effect already");
    assert_fails(&mut sparkcast(&["import", &fixture("torch.p"), "--scale", "0"]), 2, "expected");
}

#[test]
fn alpha_is_multiplied_exactly_once_and_in_srgb() {
    let home = Home::new();
    let [file, out] = ["a.json", "a.png"].map(|name| home.path(name).to_str().unwrap().to_owned());
    let mut half_white = Vec::new();
    let mut encoder = png::Encoder::new(&mut half_white, 1, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&[255, 255, 255, 128]).unwrap();
    std::fs::write(home.path("half.png"), half_white).unwrap();
    // A red tint of alpha 0.8 on a texel of alpha 0.5, over a grey of 100.
    for (source, destination, expected) in
        [(770, 771, [162, 60]), (1, 771, [162, 60]), (770, 1, [202, 100]), (1, 1, [228, 100])]
    {
        let effect = json!({
            "maxParticles": 1, "duration": 0, "emissionRate": 60, "particleLifespan": 9, "startParticleSize": 9, "finishParticleSize": -1,
            "startColorRed": 1, "startColorAlpha": 0.8, "finishColorRed": 1, "finishColorAlpha": 0.8,
            "blendFuncSource": source, "blendFuncDestination": destination, "textureFileName": "half.png",
        });
        std::fs::write(&file, effect.to_string()).unwrap();
        run(&[
            "render",
            &file,
            "--ortho",
            "4",
            "--size",
            "4x4",
            "--background",
            "#646464",
            "--out",
            &out,
        ]);
        let [red, green, ..] = read_png(Path::new(&out)).2[5];
        assert!(
            red.abs_diff(expected[0]) <= 1 && green.abs_diff(expected[1]) <= 1,
            "{source}/{destination}: {red} {green}"
        );
    }
}

#[test]
fn a_server_stores_them_and_opens_no_file_for_a_path_in_them() {
    let server = Server::start();
    let send = |status: u16, request: &str, file: &[u8]| {
        let mut response = server.raw(request, file);
        let answer: Value = response.body_mut().read_json().unwrap();
        assert_eq!(response.status(), status, "{answer}");
        answer
    };
    let [plist, pex] =
        ["flame-binary.plist", "whirl.pex"].map(|name| std::fs::read(fixture(name)).unwrap());
    let converted = send(200, "POST /v1/imports?scale=0.5", &plist);
    assert_eq!(converted["effect"]["layers"][0]["look"]["size"]["to"], 4);
    assert_eq!(server.get("/v1/textures")["textures"], json!([]));
    assert_eq!(send(201, "PUT /v1/effects/flame", &plist)["warnings"], json!([]));
    assert_eq!(server.get("/v1/textures")["textures"][0]["name"], converted["textures"][0]["name"]);
    let start =
        server.expect(201, "POST emitters", json!({ "effect": "flame", "seed": 3 }))["start_tick"]
            .as_i64()
            .unwrap();
    assert_eq!(
        tally(&server.checksum(start + 30)),
        tally(&run(&["render", &fixture("flame.plist"), "--seed", "3", "--time", "0.5"]))
    );

    let prying = String::from_utf8(pex.clone()).unwrap().replace("glow.png", &fixture("glow.png"));
    assert!(
        send(201, "PUT /v1/effects/whirl", prying.as_bytes())["warnings"][0]
            .as_str()
            .unwrap()
            .contains("not found")
    );
    send(201, "PUT /v1/textures/mine", &grey_png(2, 2, 9));
    assert_eq!(
        send(200, "PUT /v1/effects/whirl?texture=glow.png:mine", &pex)["warnings"],
        json!([])
    );
    assert!(
        send(422, "PUT /v1/effects/whirl", &pex[..200])["detail"]
            .as_str()
            .unwrap()
            .contains("not valid XML")
    );

    let pushed = run(&["push", &fixture("torch.p"), "--server", &server.address]);
    assert!(
        pushed["name"] == "torch"
            && server.get("/v1/effects/torch")["layers"][0]["look"]["texture"].is_string()
    );
}

#[test]
fn every_command_that_reads_a_file_takes_the_options_that_its_warnings_name() {
    let (server, home) = (Server::start(), Home::new());
    let (out, ring, sdl) =
        (home.path("out.json"), fixture("ring-of-eight.json"), fixture("emitters.xml"));
    let out = out.to_str().unwrap();
    for file in [&[&ring, "--texture", "glow.png"][..], &[&sdl, "--emitter", "fast", "--flip-y"]] {
        let with = |before: &[&str], after: &[&str]| run(&[before, file, after].concat());
        assert_eq!(with(&["check"], &[])["warnings"], json!([]));
        with(&["import"], &["--out", out]);
        let expected = tally(&run(&["render", out, "--cpu", "--time", "0.25"]));
        assert_eq!(tally(&with(&["render"], &["--cpu", "--time", "0.25"])), expected);

        let emitter = with(&["spawn", "s"], &["--seed", "0", "--server", &server.address]);
        assert_eq!(tally(&server.checksum(emitter["start_tick"].as_i64().unwrap() + 15)), expected);
        run(&["stop", "s", "--all", "--clear", "--server", &server.address]);

        with(&["import"], &["--out", out, "--scale", "0.5"]);
        with(&["push"], &["--name", "a", "--scale", "0.5", "--server", &server.address]);
        let saved: Value = serde_json::from_slice(&std::fs::read(out).unwrap()).unwrap();
        assert_eq!(server.get("/v1/effects/a"), saved);
    }
    for command in ["view", "bench"] {
        assert_fails(&mut sparkcast(&[command, &sdl, "--emitter", "other"]), 1, "slow, fast");
    }
    let page = format!("http://{}/view/s", server.address);
    for (arguments, what) in [
        (&["render", "sparks"][..], "a Sparkcast effect already"),
        (&["view", &page], "a scene"),
        (&["push", &fixture("glow.png"), "--server", &server.address], "a picture"),
        (&["spawn", "s", "sparks", "--server", &server.address], "a stored effect"),
    ] {
        assert_fails(
            sparkcast(arguments).arg("--flip-y"),
            1,
            &format!("takes --flip-y, and this is {what}"),
        );
    }
}

#[test]
fn an_empty_or_unknown_file_names_the_formats_that_are_read() {
    let (server, home) = (Server::start(), Home::new());
    let (path, formats) = (home.path("file"), "Starling (.pex), Pixi (JSON), libGDX (.p)");
    let detail = |request: &str, file: &[u8]| {
        let answer: Value = server.raw(request, file).body_mut().read_json().unwrap();
        answer["detail"].as_str().unwrap().to_owned()
    };
    for file in
        [&b""[..], b" \n", b"x,y\n1,2", b"<svg/>", b"[]", br#"{"name": 1}"#, &grey_png(2, 2, 9)]
    {
        std::fs::write(&path, file).unwrap();
        assert_fails(sparkcast(&["check"]).arg(&path), 1, formats);
        for request in ["POST /v1/imports", "PUT /v1/effects/a"] {
            assert!(detail(request, file).contains(formats), "{}", detail(request, file));
        }
    }
    assert!(!detail("PUT /v1/effects/a", br#"{"layers": [{}]}"#).contains(formats));
}

#[test]
fn a_godot_scene_is_read_by_each_command_with_its_textures_and_meshes() {
    let (server, home) = (Server::start(), Home::new());
    let (yard, out) = (fixture("godot/yard.tscn"), home.path("yard.json"));
    let out = out.to_str().unwrap();
    let report = run(&["import", &yard, "--out", out]);
    for kind in ["textures", "meshes"] {
        assert!(home.path(report[kind][0].as_str().unwrap()).exists(), "{report}");
    }
    let expected = tally(&run(&["render", out, "--cpu", "--time", "0.25"]));
    assert_eq!(tally(&run(&["render", &yard, "--time", "0.25"])), expected);
    let emitter = run(&["spawn", "s", &yard, "--seed", "0", "--server", &server.address]);
    assert_eq!(tally(&server.checksum(emitter["start_tick"].as_i64().unwrap() + 15)), expected);

    run(&["push", &yard, "--emitter", "Arm/Hoops", "--server", &server.address]);
    assert_eq!(server.get("/v1/effects/yard")["layers"][0]["name"], "Hoops");
    assert_fails(&mut sparkcast(&["check", &yard, "--emitter", "Arm"]), 1, "\"Arm/Hoops\"");
}

#[test]
fn a_server_takes_a_godot_scenes_files_from_the_form_and_stores_its_meshes() {
    let server = Server::start();
    let send = |request: &str, parts: &[(&str, &str)]| {
        let mut form = Vec::new();
        for (role, path) in parts {
            let heading =
                format!("Content-Disposition: form-data; name=\"{role}\"; filename=\"{path}\"");
            form.extend(format!("--cut\r\n{heading}\r\n\r\n").into_bytes());
            form.extend(std::fs::read(fixture(&format!("godot/{path}"))).unwrap());
            form.extend(b"\r\n");
        }
        form.extend(b"--cut--\r\n");
        let caller = server.header("content-type", "multipart/form-data; boundary=cut");
        caller.raw(request, &form).body_mut().read_json::<Value>().unwrap()
    };
    let parts = [
        ("file", "camp.tscn"),
        ("picture", "art/glow.png"),
        ("resource", "parts/torch.tscn"),
        ("resource", "parts/flame.tres"),
        ("resource", "parts/fade.tres"),
    ];
    let converted = send("POST /v1/imports?emitter=Post/Flame", &parts);
    let printed = run(&["import", &fixture("godot/camp.tscn"), "--emitter", "Post/Flame"]);
    assert_eq!((&converted["effect"], &converted["warnings"]), (&printed, &json!([])));
    assert_eq!(converted["emitters"][0], "Post/Flame");
    let alone = send("POST /v1/imports", &parts[..1])["warnings"][0].to_string();
    assert!(alone.contains("res://parts/torch.tscn") && alone.contains("not found"), "{alone}");

    send("PUT /v1/effects/hoops?emitter=Arm/Hoops", &[("file", "yard.tscn")]);
    let mesh = &server.get("/v1/meshes")["meshes"][0];
    let name = format!("{}.obj", mesh["name"].as_str().unwrap());
    assert_eq!(server.get("/v1/effects/hoops")["layers"][0]["look"]["mesh"], name);
}
