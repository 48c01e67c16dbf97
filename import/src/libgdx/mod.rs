//! libGDX's 2D particle effects. Each emitter becomes a layer, or a few.

mod file;
mod look;
mod motion;
mod scaled;
mod timing;

use serde_json::{Value, json};

use self::file::Emitter;
use self::motion::Motion;
use self::scaled::Scaled;
use self::timing::{Slice, Timing};
use crate::written::{MAX_LAYERS, TICK};
use crate::{Context, Result};

struct Part {
    timing: Timing,
    motion: Motion,
    /// All of a layer but what depends on when in the cycle a particle is born.
    layer: Value,
}

pub(crate) fn convert(text: &str, context: &mut Context) -> Result<Value> {
    let mut parts = Vec::new();
    for (index, Emitter { name, mut blocks, images }) in
        file::read(text, &context.warnings)?.into_iter().enumerate()
    {
        let mut options = blocks.object("Options")?;
        let motion = Motion::read(&mut blocks)?;
        let timing =
            Timing::read(&mut blocks, &name, options.flag("continuous")?, motion.changing_size())?;
        let mut look = look::read(&mut blocks, &mut options, &images, context)?;
        let rotation = Scaled::read(&mut blocks, "Rotation")?.unwrap_or_default();
        motion.turn(&mut look, rotation, &mut options)?;
        if options.flag("behind")? {
            options.warn("behind", "is a hint to the game, and changes nothing");
        }
        let space = options.flag("attached")?.then_some("local");
        let layer = json!({ "name": layer_name(index, &name), "space": space, "update": motion.update(), "look": look });
        parts.push(Part { timing, motion, layer });
    }

    let period = parts.iter().filter_map(|part| part.timing.period()).max();
    let mut schedule =
        period.map_or(Value::Null, |ticks| json!({ "active": ticks as f64 * TICK, "sleep": 0 }));
    let (room, mut layers) = (MAX_LAYERS / parts.len(), Vec::new());
    for Part { timing, motion, layer } in &parts {
        let mut slices = timing.slices(
            period,
            room,
            (parts.len() == 1).then_some(&mut schedule),
            &context.warnings,
        );
        let is_split = slices.len() > 1;
        for (number, Slice { emit, life, time }) in (1..).zip(slices.drain(..)) {
            let mut layer = layer.clone();
            if is_split {
                layer["name"] =
                    json!(format!("{}-{number}", layer["name"].as_str().unwrap_or_default()));
            }
            (layer["emit"], layer["life"], layer["init"]) =
                (emit, life.within(0.0, f64::MAX).into(), motion.init(time));
            layers.push(layer);
        }
    }
    Ok(json!({ "schedule": schedule, "layers": layers }))
}

/// Its number comes first, since emitters may share a name.
fn layer_name(index: usize, name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<_> =
        [(index + 1).to_string()].into_iter().chain(words.map(str::to_lowercase)).collect();
    words.join("_").chars().take(56).collect()
}
