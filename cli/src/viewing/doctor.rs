//! `sparkcast doctor`: compares this machine with checksums that were computed elsewhere.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sparkcast_effect::gallery;
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::{Golden, LocalScene};
use sparkcast_sim::Tally;
use sparkcast_viewer::{BackEnds, Camera, Canvas, Gpu, Size, Splats, Viewer};

use crate::output::Output;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    output: Output,
}

/// The tallies of the CPU, of a viewer that joins at the end, and of one that follows.
fn tallies(golden: &Golden, viewer: &mut Viewer) -> Result<[Tally; 3]> {
    let (timeline, end) = (golden.timeline(), golden.tick);
    let on_cpu = sparkcast_sim::tally(&timeline, end);
    viewer.load(timeline);
    viewer.advance(end)?;
    let joined = viewer.tally()?;
    (end.0 - 60..=end.0).try_for_each(|tick| viewer.advance(Tick(tick)))?;
    Ok([on_cpu, joined, viewer.tally()?])
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let gpu = Gpu::headless()?;
        let (mut viewer, adapter, driver) =
            (Viewer::new(&gpu).using(BackEnds::Gpu), gpu.name(), gpu.driver());
        let (mut lines, mut checks) = (vec![format!("{adapter} ({driver})")], Vec::new());
        lines.extend(gpu.problem().map(|problem| format!("note   {problem}")));
        for golden in &Golden::all() {
            let Golden { name, particles, checksum, .. } = golden;
            let tallies = tallies(golden, &mut viewer).with_context(|| name.clone())?;
            let is_ok = tallies
                .iter()
                .all(|it| it.particles == *particles && it.checksum.to_string() == *checksum);
            let [cpu, joined, followed] = tallies.map(|tally| tally.checksum.to_string());
            lines.push(match is_ok {
                true => format!("ok     {checksum}  {name}"),
                false => format!(
                    "WRONG  {checksum}  {name}: CPU {cpu}, joined {joined}, followed {followed}"
                ),
            });
            checks.push(json!({
                "name": name, "ok": is_ok, "expected": checksum, "particles": tallies[0].particles,
                "cpu": cpu, "joined": joined, "followed": followed,
            }));
        }
        let draws = draws_something(&gpu, &mut viewer)?;
        lines.push(format!("{}  drawing", if draws { "ok   " } else { "WRONG" }));

        let is_ok = draws && checks.iter().all(|check| check["ok"] == true);
        let report = json!({
            "ok": is_ok, "adapter": adapter, "driver": driver, "kind": gpu.kind(),
            "device_problem": gpu.problem(), "draws": draws, "checks": checks,
        });
        self.output.print(lines.join("\n"), &report)?;
        ensure!(
            is_ok,
            "this machine does not show the same particles as others; try another WGPU_BACKEND"
        );
        Ok(())
    }
}

fn draws_something(gpu: &Gpu, viewer: &mut Viewer) -> Result<bool> {
    let (size, tick) = (Size { width: 64, height: 64 }, Tick(60));
    let fountain = gallery::get("fountain").context("the gallery has no fountain")?;
    viewer.load(LocalScene::playing(fountain, Seed(0))?.seek(tick).clone());
    viewer.advance(tick)?;
    let canvas = Canvas::new(gpu, size)?;
    let mut is_ok = true;
    for splats in [Splats::Always, Splats::Never] {
        viewer.set_splats(splats);
        viewer.draw(&Camera::orthographic(10.0), &canvas)?;
        let pixels = canvas.read()?.pixels;
        is_ok &= pixels[0] == [0, 0, 0, 255] && pixels.iter().any(|&[_, _, blue, _]| blue > 128);
    }
    Ok(is_ok)
}
