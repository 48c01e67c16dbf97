//! Times 100,000 particles in levels of different sizes, on the GPU and on the CPU.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sparkcast_sim::CpuSimulation;
use sparkcast_viewer::{BackEnds, Client, ClientEvent, Gpu, Local, Viewer, wgpu};

use crate::{Setup, table};

/// The level's width and depth.
const SIDE: f64 = 200.0;
/// Twice the square of this is just under 100,000.
const CELLS: usize = 223;
const TICK: Duration = Duration::from_nanos(16_666_667);

/// Rolling ground, as an OBJ file.
fn terrain() -> String {
    let points = (0..=CELLS).flat_map(|z| (0..=CELLS).map(move |x| [x, z]));
    let vertex = |point: [usize; 2]| {
        let [x, z] = point.map(|it| (it as f64 / CELLS as f64 - 0.5) * SIDE);
        format!("v {x} {} {z}\n", (x / 7.0).sin() * (z / 9.0).cos() + 0.1 * (x + 2.0 * z).sin())
    };
    let face = |[x, z]: [usize; 2]| {
        let (a, b) = (1 + x + z * (CELLS + 1), 1 + x + (z + 1) * (CELLS + 1));
        format!("f {a} {b} {} {}\n", b + 1, a + 1)
    };
    points
        .clone()
        .map(vertex)
        .chain(points.filter(|it| it[0].max(it[1]) < CELLS).map(face))
        .collect()
}

/// A floor, with crates, balls and capsules strewn over it.
fn strewn(count: usize) -> Vec<Value> {
    let mut rng = fastrand::Rng::with_seed(1);
    let solid = |number: usize| {
        let mut solid = match number % 3 {
            0 => json!({ "shape": "box", "size": [2, 2, 2], "rotation": rng.u8(..) }),
            1 => json!({ "shape": "sphere", "radius": 1 }),
            _ => json!({ "shape": "capsule", "radius": 0.5, "height": 2 }),
        };
        solid["position"] = json!([(rng.f64() - 0.5) * SIDE, 1, (rng.f64() - 0.5) * SIDE]);
        solid
    };
    (1..count).map(solid).chain([json!({ "shape": "plane" })]).collect()
}

/// The median milliseconds of a tick, on the GPU and on the CPU.
fn tick_among(gpu: &Gpu, solids: &[Value]) -> Result<[f64; 2]> {
    let local = Local::default()
        .with_mesh("terrain", terrain().as_bytes())?
        .with_effect("hail", include_bytes!("../../hail.json"))?;
    let (mut client, mut viewer) = (Client::local(local), Viewer::new(gpu).using(BackEnds::Gpu));
    for (number, solid) in solids.iter().enumerate() {
        client.put_solid(&number.to_string(), solid.clone());
    }
    client.spawn("hail", json!({ "seed": 1 }));
    let (mut cpu, mut times) = (CpuSimulation::default(), Vec::new());
    for _ in 0..160 {
        let mut problem = None;
        client.pass(TICK);
        let moment = client.update(&mut viewer, |event| {
            if let ClientEvent::Answered(_, answer) = event {
                problem = problem.take().or(answer.problem);
            }
        });
        ensure!(problem.is_none(), "{problem:?}");
        let (moment, started) = (moment.context("no moment")?, Instant::now());
        viewer.advance(moment)?;
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        let on_gpu = started.elapsed();
        cpu.advance(viewer.timeline(), moment.tick);
        times.push([on_gpu, started.elapsed() - on_gpu].map(|it| it.as_secs_f64() * 1e3));
    }
    let tally = viewer.tally()?;
    ensure!(tally == cpu.tally(viewer.timeline()) && tally.particles == 100_000, "{tally:?}");
    Ok(table::medians(&times[125..]))
}

pub fn measure(setup: &Setup) -> Result<()> {
    let gpu = Gpu::headless()?;
    println!("\nAdapter: {}", gpu.name());
    let levels =
        [strewn(10), strewn(1000), strewn(1), vec![json!({ "shape": "mesh", "mesh": "terrain" })]];
    let figures: [f64; 8] = setup.medians(|| {
        let times = levels.iter().map(|it| tick_among(&gpu, it)).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| times[index % 4][index / 4]))
    })?;
    for (first, [small, large]) in
        [(0, ["10 solids", "1,000 solids"]), (2, ["One plane", "99,458 triangles"])]
    {
        table::head(&["A tick of 100,000 particles", small, large, "Times as long"]);
        for (name, at) in [("GPU", first), ("CPU, one thread", first + 4)] {
            table::compared(name, " ms", [figures[at], figures[at + 1]]);
        }
    }
    Ok(())
}
