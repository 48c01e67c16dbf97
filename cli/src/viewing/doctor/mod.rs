//! `sparkcast doctor`: compares this machine with checksums that were computed elsewhere.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use sparkcast_effect::json::Node;
use sparkcast_effect::{Effect, gallery};
use sparkcast_protocol::{Factor, Position, Rotation, Seed, Tick, Timeline};
use sparkcast_scene::{Action, Command, LocalScene, Update};
use sparkcast_sim::Tally;
use sparkcast_viewer::{Camera, Canvas, Gpu, Size, Splats, Viewer};

use crate::output::Output;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    output: Output,
}

/// An effect, what is done to it, and what must come of that.
#[derive(Deserialize)]
struct Golden {
    name: String,
    /// Without it, the gallery's effect of that name.
    effect: Option<Value>,
    seed: Seed,
    /// Each is a tick, a glide in ticks, and a place. A burst follows each.
    #[serde(default)]
    moves: Vec<(Tick, u32, [f64; 3])>,
    /// A quaternion, a scale and an intensity that each move also glides to.
    pose: Option<([f64; 4], f64, f64)>,
    tick: Tick,
    particles: u64,
    checksum: String,
}

impl Golden {
    fn timeline(&self) -> Result<Timeline> {
        let effect = match &self.effect {
            Some(definition) => Effect::read(&Node::root(definition))?,
            None => gallery::get(&self.name).context("not in the gallery")?.clone(),
        };
        let mut scene = LocalScene::playing(&effect, self.seed)?;
        for &(tick, glide, place) in &self.moves {
            scene.seek(tick);
            let burst = Action::Burst { count: 40, layer: None, position: None };
            let update = Update {
                position: Some(Position::from_units(place)),
                rotation: self.pose.map(|it| Rotation::from_quaternion(it.0)),
                scale: self.pose.map(|it| Factor::from_number(it.1)),
                intensity: self.pose.map(|it| Factor::from_number(it.2)),
                glide,
                ..Update::default()
            };
            for action in [update.into(), burst] {
                scene.submit(Command::Change(LocalScene::first_id(), action))?;
            }
        }
        Ok(scene.seek(self.tick).clone())
    }

    /// The tallies of the CPU, of a viewer that joins at the end, and of one that follows.
    fn tallies(&self, viewer: &mut Viewer) -> Result<[Tally; 3]> {
        let timeline = self.timeline()?;
        let on_cpu = sparkcast_sim::tally(&timeline, self.tick);
        viewer.load(timeline);
        viewer.advance(self.tick)?;
        let joined = viewer.tally()?;
        (self.tick.0 - 60..=self.tick.0).try_for_each(|tick| viewer.advance(Tick(tick)))?;
        Ok([on_cpu, joined, viewer.tally()?])
    }

    fn is_met_by(&self, tally: &Tally) -> bool {
        tally.particles == self.particles && tally.checksum.to_string() == self.checksum
    }
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let goldens: Vec<Golden> = serde_json::from_str(include_str!("goldens.json"))?;
        let gpu = Gpu::headless()?;
        let (mut viewer, adapter, driver) = (Viewer::new(&gpu), gpu.name(), gpu.driver());
        let (mut lines, mut checks) = (vec![format!("{adapter} ({driver})")], Vec::new());
        for golden in &goldens {
            let Golden { name, checksum, .. } = golden;
            let tallies = golden.tallies(&mut viewer).with_context(|| name.clone())?;
            let is_ok = tallies.iter().all(|tally| golden.is_met_by(tally));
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
        let report = json!({ "ok": is_ok, "adapter": adapter, "driver": driver, "draws": draws, "checks": checks });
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
