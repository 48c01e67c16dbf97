//! The same bits from the CPU and from three unrelated shader compilers.

use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Backend, MILLION, Running, sparkcast, tally};

const CASES: [(&str, &str); 5] = [
    ("beacon", "2.2"),
    ("fireworks", "4.3"),
    ("fountain", "2"),
    (MILLION, "2.1"),
    ("swarm", "6.5"),
];

static ON_CPU: LazyLock<[Value; 5]> = LazyLock::new(|| CASES.map(|case| render(case, "11", None)));

fn render((effect, time): (&str, &str), seed: &str, backend: Option<Backend>) -> Value {
    let mut command = sparkcast(&["render", effect, "--seed", seed, "--time", time, "--json"]);
    match backend {
        Some(backend) => backend.select(&mut command),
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
    let report = Running::start(backend.select(&mut sparkcast(&["doctor", "--json"]))).json();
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

#[test]
fn another_seed_gives_another_checksum() {
    for (case, on_cpu) in CASES.into_iter().zip(&*ON_CPU) {
        let (particles, checksum) = tally(on_cpu);
        assert!(particles >= 400 && checksum.len() == 16, "{on_cpu}");
        assert_ne!(tally(&render(case, "12", None)).1, checksum, "{case:?}");
    }
    assert_eq!(ON_CPU[3]["particles"], 1_000_000);
}
