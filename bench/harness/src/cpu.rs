//! Times the CPU back end on one thread, beside a seek to the same tick.

use std::time::Instant;

use glam::{DVec3, Mat3A, Vec3A};
use sparkcast_effect::{Effect, gallery};
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::{Command, EmitterId, EmitterSpec, LocalScene};
use sparkcast_sim::CpuSimulation;
use sparkcast_sim::anchor::Anchors;
use sparkcast_sim::draw::{Drawing, Viewpoint};

/// Long enough for each of these effects to have all of its particles.
const STEADY: i64 = 600;
const FRAMES: i64 = 300;

fn median(mut milliseconds: Vec<f64>) -> f64 {
    milliseconds.sort_by(f64::total_cmp);
    milliseconds[milliseconds.len() / 2]
}

fn timed(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

fn row(name: &str, effect: &Effect, emitters: u32) {
    let mut scene = LocalScene::default();
    for number in 0..emitters {
        let spec = EmitterSpec::new(effect.compiled().clone(), Seed(number));
        scene.submit(Command::Create(EmitterId(number.to_string()), Box::new(spec))).unwrap();
    }
    let timeline = scene.seek(Tick(STEADY + FRAMES));
    let view = Viewpoint {
        center: DVec3::ZERO,
        axes: Mat3A::IDENTITY,
        eye: Vec3A::Z * 20.0,
        is_flat: false,
        behind: 0.5,
        finest: (2.0, Vec3A::ZERO),
    };
    let (mut cpu, mut drawing, anchors) =
        (CpuSimulation::default(), Drawing::default(), Anchors::default());
    let (steps, frames): (Vec<_>, Vec<_>) = (STEADY..STEADY + FRAMES)
        .map(|tick| {
            let step = timed(|| cpu.advance(timeline, Tick(tick)));
            (step, step + timed(|| drawing.fill(&cpu, timeline, &anchors, &view)))
        })
        .unzip();
    let seek = || timed(|| drop(sparkcast_sim::particles(timeline, cpu.present())));
    let (particles, seek) = (cpu.tally(timeline).particles, median(vec![seek(), seek(), seek()]));
    println!("| {name} | {particles} | {:.2} | {:.2} | {seek:.1} |", median(steps), median(frames));
}

pub fn measure() {
    println!(
        "\n| Scene | Particles | Step, ms | With batches, ms | Seek, ms |\n|---|--:|--:|--:|--:|"
    );
    let million = include_str!("../../million.json");
    for (emitters, rate) in [(1, "50000"), (1000, "50")] {
        let effect = Effect::parse(million.replace("500000", rate).as_bytes()).unwrap();
        row(&format!("{emitters} × `million.json` at a rate of {rate}"), &effect, emitters);
    }
    for (name, emitters) in [("fountain", 10), ("campfire", 300), ("rain", 30)] {
        row(&format!("{emitters} × `{name}`"), gallery::get(name).unwrap(), emitters);
    }
}
