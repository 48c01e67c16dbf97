//! The C library: its header, and programs that are built against it.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Display, FIXTURES, Running, Server, built, eventually, rendered, tally};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../c");

#[test]
fn the_header_is_derived_from_the_source() {
    let folder = Path::new(FOLDER);
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let source = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut header = Vec::new();
    source.generate().unwrap().write(&mut header);
    let path = folder.join("sparkcast.h");
    if std::env::var_os("SPARKCAST_DERIVE").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    let is_current = std::fs::read(path).unwrap() == header;
    assert!(is_current, "run SPARKCAST_DERIVE=1 cargo test --workspace derived");
}

/// A program that finds the shared library.
fn program(name: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(name);
    command.env("LD_LIBRARY_PATH", built("libsparkcast.so").parent().unwrap());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn compile(source: &str, linking: &str, output: &Path) {
    let line = format!(
        "cc -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Werror -I\"$0\" \"$1\" -o \"$2\" -L\"$LD_LIBRARY_PATH\" {linking}"
    );
    Running::start(program("sh").args(["-c", &line, FOLDER, source]).arg(output)).text();
}

#[test]
fn the_static_library_keeps_the_headers_promises() {
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("contract");
    compile(&format!("{FIXTURES}/contract.c"), "-l:libsparkcast.a -lm -lpthread -ldl", &binary);
    assert_eq!(tally(&Running::start(&mut program(binary)).json()), rendered("fountain", 7, 30));
    let as_cpp =
        ["-fsyntax-only", "-Wall", "-Werror", "-x", "c++", &format!("{FOLDER}/sparkcast.h")];
    Running::start(program("c++").args(as_cpp)).text();
}

#[test]
fn the_sdl_example_draws_a_servers_scene_and_fires_in_it() {
    let (folder, display, server) =
        (tempfile::tempdir().unwrap(), Display::start(), Server::start());
    let binary = folder.path().join("sdl2");
    compile(
        &format!("{FOLDER}/examples/sdl2.c"),
        "-lsparkcast $(sdl2-config --cflags --libs)",
        &binary,
    );
    server.expect(201, "PUT /v1/scenes/s", json!({ "y_down": true, "audit": 1 }));
    assert_eq!(
        server.raw("PUT /v1/textures/white", crate::support::grey_png(4, 4, 255)).status(),
        201
    );
    let layer =
        json!({ "emit": { "burst": 1 }, "life": 600, "look": { "size": 1, "texture": "white" } });
    server.expect(
        201,
        "POST emitters",
        json!({ "effect": { "layers": [layer] }, "position": [-4, -2] }),
    );

    let url = format!("http://{}/view/s", server.address);
    let _window = Running::start(program(binary).arg(url).env("DISPLAY", &display.name));
    // A dot stands in until the texture has come, and is far smaller.
    eventually("the square shows", || (display.lit_near(160, 120) == 40 * 40).then_some(()));
    display.focus();
    eventually("a click fires", || {
        display.xdotool("mousemove 480 320 click 1");
        server.emitters("s").iter().any(|it| it["position"] == json!([4.0, 3.0, 0.0])).then_some(())
    });
    let viewers = || server.get("/v1/scenes/s/viewers")["viewers"].clone();
    eventually("it is listed", || viewers().to_string().contains("C library").then_some(()));
}

#[test]
#[ignore = "needs Mono"]
fn the_csharp_example_has_the_servers_checksum_in_mono() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Server::start());
    let binary = folder.path().join("Program.exe").display().to_string();
    let sources = ["Sparkcast", "Program"].map(|it| format!("{FOLDER}/examples/{it}.cs"));
    Running::start(
        program("mcs")
            .args(["-unsafe", "-warnaserror", "-nowarn:649", &format!("-out:{binary}")])
            .args(sources),
    )
    .text();
    let run = |arguments: &[&str]| Running::start(program("mono").arg(&binary).args(arguments));

    server.expect(201, "PUT /v1/scenes/s", json!({}));
    for url in [None, Some(format!("http://{}/view/s", server.address))] {
        let text = run(&Vec::from_iter(["smoke"].into_iter().chain(url.as_deref()))).text();
        let (checksum, batches) = text.split_once('\n').unwrap();
        assert_eq!(tally(&serde_json::from_str(checksum).unwrap()), rendered("smoke", 7, 30));
        assert!(
            batches.contains(" triangles near x = 100, lit, with a texture of 128 x 128"),
            "{text}"
        );
    }
    let refusal = run(&["räuch"]).output();
    assert!(String::from_utf8(refusal.stderr).unwrap().contains("räuch"));
}
