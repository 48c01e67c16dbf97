//! The same bits from the CPU and from three unrelated shader compilers.
//!
//! Nearly all of the time goes into compiling shaders. `scripts/test` runs these tests beside the others
//! at the lowest priority, so nothing here may have a deadline.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use sparkcast_effect::{Effect, gallery};
use sparkcast_protocol::{Position, Seed, Tick};
use sparkcast_scene::{Action, LocalScene};
use sparkcast_viewer::{BackEnds, Gpu, Viewer};

use crate::support::{Backend, MILLION, sparkcast, tally};

const CASES: [(&str, i64); 5] =
    [("beacon", 132), ("fireworks", 258), ("fountain", 120), (MILLION, 126), ("swarm", 390)];

static ON_CPU: LazyLock<[Value; 5]> =
    LazyLock::new(|| CASES.map(|case| report(render(case, "11").arg("--cpu"))));

fn render((effect, tick): (&str, i64), seed: &str) -> Command {
    sparkcast(&["render", effect, "--seed", seed, "--time", &(tick as f64 / 60.0).to_string()])
}

fn report(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// With the driver's optimiser, which `scripts/test` turns off for speed: it is what could change the bits.
fn optimising(backend: Backend, command: &mut Command) -> &mut Command {
    backend.select(command).env_remove("GALLIVM_PERF")
}

/// A GPU gets a thread for each slot, and no splats.
fn as_hardware(backend: Backend, command: &mut Command) -> &mut Command {
    backend.select(command).env("SPARKCAST_GPU_KIND", "hardware")
}

fn check_doctor(backend: Backend) {
    let report = report(optimising(backend, &mut sparkcast(&["doctor"])));
    assert!(backend.is_named_by(&report["adapter"]), "{report}");
    assert!(report["ok"] == true && report["checks"].as_array().unwrap().len() >= 6, "{report}");
}

fn check_hardware_path(backend: Backend) {
    for (case, on_cpu) in CASES.into_iter().zip(&*ON_CPU) {
        let report = report(as_hardware(backend, &mut render(case, "11")));
        assert!(backend.is_named_by(&report["adapter"]), "{report}");
        assert_eq!(tally(&report), tally(on_cpu), "{case:?}");
    }
}

/// The environment chooses the adapter, so the test runs itself again. One viewer then compiles each
/// shader once, for the gallery and for the cases.
fn check_gallery(backend: Backend) {
    const IS_INNER: &str = "SPARKCAST_TEST_INNER";
    if std::env::var_os(IS_INNER).is_none() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]).env(IS_INNER, "1");
        let output = optimising(backend, command.env_remove("DISPLAY")).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("1 passed"), "{report}");
    }
    let gpu = Gpu::headless().unwrap();
    assert!(backend.is_named_by(&gpu.name().into()));
    let (mut viewer, end) = (Viewer::new(&gpu).using(BackEnds::Gpu), Tick(200));
    assert!(gallery::all().count() >= 20);
    // The browser's tests share the gallery out among two more compilers.
    let is_thorough = std::env::var_os("SPARKCAST_THOROUGH").is_some();
    let (first, stride) = if is_thorough { (0, 1) } else { (backend as usize, 3) };
    for (name, effect) in gallery::all().skip(first).step_by(stride) {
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
    let million = Effect::parse(&std::fs::read(MILLION).unwrap()).unwrap();
    for (name, tick) in CASES {
        let mut scene =
            LocalScene::playing(gallery::get(name).unwrap_or(&million), Seed(11)).unwrap();
        let timeline = scene.seek(Tick(tick));
        viewer.load(timeline.clone());
        viewer.advance(Tick(tick)).unwrap();
        assert_eq!(viewer.tally().unwrap(), sparkcast_sim::tally(timeline, Tick(tick)), "{name}");
    }
}

macro_rules! on_each_backend {
    ($($module:ident: $backend:ident),*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn the_gallery_has_the_cpus_checksums_from_the_start_and_after_a_late_join() {
                check_gallery(Backend::$backend);
            }

            #[test]
            fn the_doctor_finds_the_goldens() {
                check_doctor(Backend::$backend);
            }
        }
    )*};
}

// Tests start in the order of their names, and the slowest should be first.
on_each_backend!(chromium_swiftshader: SwiftShader, mesa_lavapipe: Lavapipe, mesa_opengl: Gl);

#[test]
fn hardware_path_on_lavapipe_finds_the_goldens() {
    let report = report(as_hardware(Backend::Lavapipe, &mut sparkcast(&["doctor"])));
    assert!(report["ok"] == true && report["kind"] == "hardware", "{report}");
}

#[test]
fn hardware_path_on_opengl_matches_the_cpu() {
    check_hardware_path(Backend::Gl);
}

#[test]
fn hardware_path_on_swiftshader_matches_the_cpu() {
    check_hardware_path(Backend::SwiftShader);
}

#[test]
fn another_seed_gives_another_checksum() {
    for (case, on_cpu) in CASES.into_iter().zip(&*ON_CPU) {
        let (particles, checksum) = tally(on_cpu);
        assert!(particles >= 400 && checksum.len() == 16, "{on_cpu}");
        assert_ne!(tally(&report(render(case, "12").arg("--cpu"))).1, checksum, "{case:?}");
    }
    assert_eq!(ON_CPU[3]["particles"], 1_000_000);
}
