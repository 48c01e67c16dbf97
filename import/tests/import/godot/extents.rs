//! The box around an emitter's particles, in Godot and here.

use std::array::from_fn;
use std::path::Path;

use sparkcast_import::{Folder, Imported, Options, import};
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::LocalScene;

const TOLERANCE: f64 = 0.15;
/// A side that is shorter than this share of the longest is judged as if it were that long.
const THIN: f64 = 0.25;
const SEEDS: u32 = 64;

/// Its lowest corner and its highest.
pub type Extent = [f64; 6];

pub fn load(scene: &Path, emitter: Option<&str>) -> Result<Imported, String> {
    let mut options = Options::default();
    options.emitter = emitter.map(str::to_owned);
    let imported = import(&std::fs::read(scene).unwrap(), &options, &mut Folder::beside(scene));
    imported.map_err(|error| error.to_string())?.ok_or_else(|| "no format knows it".to_owned())
}

/// A small burst has another box each time, so each side's place is averaged over the runs.
pub fn mean(runs: &[Extent]) -> Option<Extent> {
    let side = |index: usize| runs.iter().map(|it| it[index]).sum::<f64>() / runs.len() as f64;
    (!runs.is_empty()).then(|| from_fn(side))
}

/// That of the layers which a node became, or without its name that of those which emit by themselves.
pub fn ours(imported: &Imported, name: Option<&str>, tick: i64) -> Option<Extent> {
    let run = |seed| {
        let mut scene = LocalScene::playing(&imported.effect, Seed(seed)).unwrap();
        let all = sparkcast_sim::particles(scene.seek(Tick(tick)), Tick(tick));
        let own = all.iter().filter(|it| match name {
            Some(name) => {
                let rest = it.layer.name.strip_prefix(name);
                rest.is_some_and(|it| it.is_empty() || it.parse::<i32>().is_ok())
            }
            None => it.layer.emit.is_some(),
        });
        let points = own.map(|it| it.particle.position.to_units());
        points.map(|it| from_fn(|i| it[i % 3])).reduce(|all: Extent, one| {
            from_fn(|i| if i < 3 { all[i].min(one[i]) } else { all[i].max(one[i]) })
        })
    };
    mean(&Vec::from_iter((0..SEEDS).filter_map(run)))
}

/// How far ours is off along its worst axis, in its length or in its middle, as a share of Godot's length there.
/// `least` is a length too short to see.
pub fn error(godot: Option<Extent>, ours: Option<Extent>, least: f64) -> f64 {
    // Godot gives the same box for particles that stand at the origin as for none.
    let [godot, ours] = [godot, ours].map(Option::unwrap_or_default);
    let length = |it: Extent, axis: usize| it[axis + 3] - it[axis];
    let middle = |it: Extent, axis: usize| it[axis + 3].midpoint(it[axis]);
    let longest = (0..3).map(|axis| length(godot, axis)).fold(least, f64::max);
    let off = |axis| {
        let by = |of: &dyn Fn(Extent, usize) -> f64| (of(ours, axis) - of(godot, axis)).abs();
        by(&length).max(by(&middle)) / length(godot, axis).max(longest * THIN).max(least)
    };
    (0..3).map(off).fold(0.0, f64::max)
}

pub fn agrees(error: f64) -> bool {
    error <= TOLERANCE
}

/// A pixel, or a centimetre.
pub fn least_length(is_2d: bool) -> f64 {
    if is_2d { 1.0 } else { 0.01 }
}
