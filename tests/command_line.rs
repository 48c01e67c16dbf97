//! What the commands print, write and exit with.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Backend, Home, Running, Server, assert_fails, read_png, sparkcast, tally};

#[test]
fn render_writes_a_picture_and_every_particle() {
    let folder = tempfile::tempdir().unwrap();
    let effect = json!({ "layers": [{
        "name": "ball", "emit": { "burst": 2 }, "life": 2,
        "init": [{ "type": "constant", "velocity": [30, 15] }],
        "look": { "size": 20, "color": "red", "spin": 90 },
    }] });
    std::fs::write(folder.path().join("ball.json"), effect.to_string()).unwrap();
    let options =
        "render ball.json --time 1 --size 200x100 --ortho 100 --out a.png --dump a.csv --json";
    let mut command = sparkcast(&options.split(' ').collect::<Vec<_>>());
    let report = Running::start(command.current_dir(&folder)).json();
    assert_eq!((&report["tick"], tally(&report).0), (&json!(60), 2));

    let (width, height, pixels) = read_png(&folder.path().join("a.png"));
    assert_eq!(
        (width, height, pixels[35 * 200 + 130], pixels[50 * 200 + 100]),
        (200, 100, [255, 0, 0, 255], [0, 0, 0, 255])
    );
    let csv = std::fs::read_to_string(folder.path().join("a.csv")).unwrap();
    let lines: Vec<_> = csv.lines().collect();
    assert!(
        lines.len() == 3 && lines[0].starts_with("layer,age,x,y,z,vx,vy,vz,size,rotation,r,g,b,a,")
    );
    let numbers =
        lines[1].strip_prefix("ball,").unwrap().split(',').map(|it| it.parse::<f64>().unwrap());
    let expected = [1.0, 30.0, 15.0, 0.0, 30.0, 15.0, 0.0, 20.0, 90.0, 1.0, 0.0, 0.0, 1.0];
    assert!(
        numbers.zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4),
        "{csv}"
    );
}

#[test]
fn bench_reports_its_three_times_with_every_particle() {
    let report =
        Running::start(&mut sparkcast(&["bench", "swarm", "--size", "64x64", "--json"])).json();
    assert!(report["particles"] == 10_000 && report["adapter"].is_string());
    let [frame, sim, join] =
        ["frame_ms", "sim_ms", "join_ms"].map(|key| report[key].as_f64().unwrap());
    assert!(frame > sim && sim > 0.0 && join > 0.0, "{report}");
}

#[test]
fn the_demo_script_without_a_display_compares_viewers_and_saves_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    let binary = sparkcast(&[]);
    // In place of a second build, `cargo run` runs the binary that is being tested.
    let cargo =
        "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done\nshift\nexec \"$BINARY\" \"$@\"\n";
    let written = Command::new("sh")
        .args(["-c", "printf %s \"$0\" >cargo && chmod +x cargo", cargo])
        .current_dir(&folder)
        .status();
    assert!(written.unwrap().success());
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/demo"));
    command
        .args(["--listen", "127.0.0.1:0"])
        .env("BINARY", binary.get_program())
        .env_remove("DISPLAY");
    command.env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()));
    command.env_remove("WAYLAND_DISPLAY").stdout(Stdio::piped()).stderr(Stdio::piped());
    assert!(Running::start(command.current_dir(&folder)).text().contains("The checksums agree"));
    let (_, _, pixels) = read_png(&folder.path().join("sparkcast-demo.png"));
    for channel in 0..3 {
        assert!(pixels.iter().filter(|pixel| pixel[channel] > 160).count() > 2000);
    }
}

#[test]
fn wrong_usage_exits_with_2_and_a_failure_with_1() {
    assert_fails(&mut sparkcast(&["render", "swarm", "--time", "-1"]), 2, "seconds from 0");
    assert_fails(&mut sparkcast(&["render", "swarm", "--size", "0x9"]), 2, "WIDTHxHEIGHT");
    assert_fails(&mut sparkcast(&["view", "localhost"]), 2, "/view/NAME");
    assert_fails(&mut sparkcast(&["view", "swarm", "--json"]), 2, "--headless");
    assert_fails(&mut sparkcast(&["render", "nothing"]), 1, "fireworks, fountain");

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"{"layers": [{"life": -1}]}"#).unwrap();
    assert_fails(
        sparkcast(&["check"]).arg(file.path()),
        1,
        ":1:14: /layers/0/life: expected 0 to 600",
    );

    let server = Server::start();
    assert_fails(&mut Home::new().serve(&["--listen", &server.address]), 1, "cannot listen on");
    assert_fails(&mut Home::new().serve(&["--limit", "scene=1"]), 2, "did you mean \"scenes\"");
    let url = format!("http://{}/view/s", server.address);
    assert_fails(&mut sparkcast(&["view", &url, "--headless", "--tick", "5"]), 1, "too long ago");
    let wrong_path = format!("http://{}/elsewhere/view/s", server.address);
    assert_fails(&mut sparkcast(&["view", &wrong_path, "--headless"]), 1, "404");
    assert_fails(&mut sparkcast(&["view", &url]), 1, "--headless");
}

#[test]
fn without_a_gpu_it_says_what_to_install_and_the_cpu_still_works() {
    let without_gpu = |arguments| {
        let mut command = sparkcast(arguments);
        command.env("WGPU_BACKEND", "vulkan").env("VK_ICD_FILENAMES", "none.json");
        command
    };
    assert_fails(&mut without_gpu(&["render", "swarm"]), 1, "mesa-vulkan-drivers");
    let report = Running::start(&mut without_gpu(&["render", "swarm", "--cpu", "--json"])).json();
    assert_eq!((&report["adapter"], tally(&report).0), (&json!("cpu"), 10_000));
}

#[test]
fn render_writes_the_same_motion_as_numbered_frames_an_animated_png_and_a_gif() {
    let folder = tempfile::tempdir().unwrap();
    let layer = json!({ "emit": { "burst": 1 }, "life": 2, "init": [{ "type": "constant", "velocity": [40, 0] }], "look": { "size": 8 } });
    std::fs::write(folder.path().join("a.json"), json!({ "layers": [layer] }).to_string()).unwrap();
    let render = |options: &str| {
        let mut command =
            sparkcast(&["render", "a.json", "--time", "0.25", "--size", "100x20", "--ortho", "20"]);
        command.args(options.split(' ')).current_dir(&folder);
        command
    };
    for out in ["f-%03d.png", "a.png", "a.gif"] {
        Running::start(&mut render(&format!(
            "--duration 0.5 --fps 8 --background transparent --out {out}"
        )))
        .text();
    }
    let open = |name: &str| {
        std::io::BufReader::new(std::fs::File::open(folder.path().join(name)).unwrap())
    };
    let mut apng = png::Decoder::new(open("a.png")).read_info().unwrap();
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let (mut gif, mut hundredths) = (options.read_info(open("a.gif")).unwrap(), 0);
    for frame in 0..4 {
        let (_, _, pixels) = read_png(&folder.path().join(format!("f-00{frame}.png")));
        let place = 10 * 100 + 60 + 5 * frame;
        assert!(pixels[place][3] > 200 && pixels[place - 5][3] == 0, "frame {frame}");
        let mut animated = vec![0; 100 * 20 * 4];
        apng.next_frame(&mut animated).unwrap();
        assert!(animated == pixels.as_flattened());
        let indexed = gif.read_next_frame().unwrap().unwrap();
        assert_eq!([place, place - 5].map(|it| indexed.buffer[it * 4 + 3]), [255, 0]);
        // Over black it shows what the PNG does, faint rim and all.
        for (shown, pixel) in indexed.buffer.chunks(4).zip(&pixels) {
            let [shown, expected] =
                [shown, pixel].map(|it| u32::from(it[0]) * u32::from(it[3]) / 255);
            assert!(shown.abs_diff(expected) <= 4, "{shown}, not {expected}");
        }
        hundredths += indexed.delay;
    }
    assert!(hundredths == 50 && gif.read_next_frame().unwrap().is_none());
    assert_fails(&mut render("--out b.gif"), 1, "--duration");
    assert_fails(&mut render("--duration 1 --out b.avi"), 1, "numbered frames");
}

#[test]
fn a_frame_rate_may_have_decimals_and_every_output_makes_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        Running::start(sparkcast(&Vec::from_iter(line.split(' '))).current_dir(&folder)).text()
    };
    let open = |name: &str| {
        std::io::BufReader::new(std::fs::File::open(folder.path().join(name)).unwrap())
    };
    run("render beacon --size 8x8 --out still/deep/a.png --dump tables/a.csv");
    run("import beacon --out effects/a.json");
    for out in ["film/a.png", "loop/a.gif", "frames/%d.png"] {
        run(&format!("render beacon --size 8x8 --duration 2 --fps 7.5 --out {out}"));
    }
    for file in ["still/deep/a.png", "tables/a.csv", "effects/a.json", "frames/14.png"] {
        assert!(folder.path().join(file).is_file(), "{file}");
    }
    assert!(!folder.path().join("frames/15.png").exists());
    let (mut gif, mut hundredths) = (gif::Decoder::new(open("loop/a.gif")).unwrap(), 0);
    while let Some(frame) = gif.read_next_frame().unwrap() {
        hundredths += frame.delay;
    }
    assert_eq!(hundredths, 200);

    run("render beacon --size 8x8 --duration 0.1 --fps 29.97 --out film/a.png");
    let apng = png::Decoder::new(open("film/a.png")).read_info().unwrap();
    let (frame, film) =
        (apng.info().frame_control.unwrap(), apng.info().animation_control.unwrap());
    assert_eq!((frame.delay_num, frame.delay_den, film.num_frames), (100, 2997, 3));
    for wrong in ["0", "nan", "29,97", "241"] {
        assert_fails(
            &mut sparkcast(&["render", "beacon", "--out", "a.gif", "--fps", wrong]),
            2,
            "1 to 240",
        );
    }
    let mut blocked = sparkcast(&["import", "beacon", "--out", "tables/a.csv/b.json"]);
    assert_fails(blocked.current_dir(&folder), 1, "cannot make the folder tables/a.csv");
}

#[test]
fn check_warns_in_plain_lines_of_an_effect_that_can_never_emit() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a.json"),
        r#"{"layers": [{"life": 1, "emit": {"rate": 0}}]}"#,
    )
    .unwrap();
    let output =
        Running::start(sparkcast(&["check", "a.json", "--json"]).current_dir(&folder)).output();
    let warnings =
        ["the effect can never emit", r#"layer "0" can never emit: its "emit" makes 0 particles"#];
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success() && report["warnings"] == json!(warnings), "{report}");
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        warnings.map(|it| format!("warning: a.json: {it}\n")).concat()
    );
}

#[test]
fn a_hardware_gpu_keeps_its_pipelines_between_runs_and_a_damaged_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let render = || {
        let mut command = sparkcast(&["render", "beacon", "--json"]);
        command.env("SPARKCAST_GPU_KIND", "hardware").env("XDG_CACHE_HOME", folder.path());
        let report = Running::start(Backend::Lavapipe.select(&mut command)).json();
        let mut files = std::fs::read_dir(folder.path().join("sparkcast")).unwrap();
        (report, files.next().unwrap().unwrap().path())
    };
    let (first, file) = render();
    let kept = std::fs::read(&file).unwrap();
    assert_eq!(render().0, first);
    std::fs::write(&file, &kept[..kept.len() / 2]).unwrap();
    assert_eq!((render().0, std::fs::read(&file).unwrap()), (first, kept));
}
