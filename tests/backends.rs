//! The same bits from the CPU and from three unrelated shader compilers.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use sparkcast_effect::gallery;
use sparkcast_protocol::{Position, Seed, Tick};
use sparkcast_scene::{Action, LocalScene};
use sparkcast_viewer::{Gpu, Viewer};

use crate::support::{Backend, MILLION, Running, sparkcast, tally};

const CASES: [(&str, &str); 5] = [
    ("beacon", "2.2"),
    ("fireworks", "4.3"),
    ("fountain", "2"),
    (MILLION, "2.1"),
    ("swarm", "6.5"),
];

static ON_CPU: LazyLock<[Value; 5]> = LazyLock::new(|| CASES.map(|case| render(case, "11", None)));

/// With the driver's optimiser, which `scripts/test` turns off for speed: it is what could change the bits.
fn optimising(backend: Backend, command: &mut Command) -> &mut Command {
    backend.select(command).env_remove("GALLIVM_PERF")
}

fn render((effect, time): (&str, &str), seed: &str, backend: Option<Backend>) -> Value {
    let mut command = sparkcast(&["render", effect, "--seed", seed, "--time", time, "--json"]);
    match backend {
        Some(backend) => optimising(backend, &mut command),
        None => command.arg("--cpu"),
    };
    Running::start(&mut command).json()
}

fn assert_same_as_cpu(backend: Backend) {
    for (case, on_cpu) in CASES.into_iter().zip(&*ON_CPU) {
        let report = render(case, "11", Some(backend));
        assert!(backend.is_named_by(&report["adapter"]), "{report}");
        assert_eq!(tally(&report), tally(on_cpu), "{case:?}");
    }
    let report = Running::start(optimising(backend, &mut sparkcast(&["doctor", "--json"]))).json();
    assert!(report["ok"] == true && report["checks"].as_array().unwrap().len() >= 6, "{report}");
}

#[test]
fn lavapipe_matches_the_cpu_and_the_goldens() {
    assert_same_as_cpu(Backend::Lavapipe);
}

#[test]
fn opengl_matches_the_cpu_and_the_goldens() {
    assert_same_as_cpu(Backend::Gl);
}

#[test]
fn swiftshader_matches_the_cpu_and_the_goldens() {
    assert_same_as_cpu(Backend::SwiftShader);
}

/// A GPU gets a thread for each slot, and no splats.
#[test]
fn the_path_for_hardware_gives_the_same_checksums() {
    let forced = |backend: Backend, arguments: &[&str]| {
        Running::start(
            backend.select(&mut sparkcast(arguments)).env("SPARKCAST_GPU_KIND", "hardware"),
        )
        .json()
    };
    let report = forced(Backend::Lavapipe, &["doctor", "--json"]);
    assert!(report["ok"] == true && report["kind"] == "hardware", "{report}");
    for ((effect, time), on_cpu) in CASES.into_iter().zip(&*ON_CPU) {
        for backend in [Backend::Gl, Backend::SwiftShader] {
            let report =
                forced(backend, &["render", effect, "--seed", "11", "--time", time, "--json"]);
            assert_eq!(tally(&report), tally(on_cpu), "{effect} on {backend:?}");
        }
    }
}

/// The environment chooses the adapter, so this test runs itself again for each.
#[test]
fn every_gallery_effect_has_one_checksum_on_every_back_end_from_the_start_and_after_a_late_join() {
    const CHOSEN: &str = "SPARKCAST_TEST_BACKEND";
    let backends = [Backend::Lavapipe, Backend::Gl, Backend::SwiftShader];
    let Ok(chosen) = std::env::var(CHOSEN) else {
        for (index, backend) in backends.into_iter().enumerate() {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command
                .args(["--exact", std::thread::current().name().unwrap()])
                .env(CHOSEN, index.to_string());
            let output = optimising(backend, command.env_remove("DISPLAY")).output().unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            assert!(report.contains("1 passed"), "{backend:?}: {report}");
        }
        return;
    };
    let gpu = Gpu::headless().unwrap();
    assert!(backends[chosen.parse::<usize>().unwrap()].is_named_by(&gpu.name().into()));
    let (mut viewer, end) = (Viewer::new(&gpu), Tick(200));
    assert!(gallery::all().count() >= 20);
    for (name, effect) in gallery::all() {
        let mut scene = LocalScene::playing(effect, Seed(5)).unwrap();
        scene.seek(Tick(170));
        let glide = Action::move_to(Position::from_units([2.0, 1.0, -1.0]), 25);
        scene.submit(sparkcast_scene::Command::Change(LocalScene::first_id(), glide)).unwrap();
        let timeline = scene.seek(end);
        viewer.load(timeline.clone());
        viewer.advance(end).unwrap();
        let joined = viewer.tally().unwrap();
        (0..=end.0).for_each(|tick| viewer.advance(Tick(tick)).unwrap());
        let on_cpu = sparkcast_sim::tally(timeline, end);
        assert!([joined, viewer.tally().unwrap()] == [on_cpu; 2] && on_cpu.particles > 0, "{name}");
    }
}

#[test]
fn another_seed_gives_another_checksum() {
    for (case, on_cpu) in CASES.into_iter().zip(&*ON_CPU) {
        let (particles, checksum) = tally(on_cpu);
        assert!(particles >= 400 && checksum.len() == 16, "{on_cpu}");
        assert_ne!(tally(&render(case, "12", None)).1, checksum, "{case:?}");
    }
    assert_eq!(ON_CPU[3]["particles"], 1_000_000);
}
