//! The timed 2D emitter: a flat JSON file that counts in frames, 60 to a second.

use serde_json::{Value, json};
use sparkcast_protocol::Layer;

use crate::json::{FieldError, Node, Object, Result};
use crate::numbers::{DEGREES, Range, SIGNED, TICK_RATE, UNSIGNED};

#[rustfmt::skip]
pub(crate) const KEYS: &[&str] = &[
    "$schema", "emitNumber", "emitVariance", "emitVarianceRand", "maxParticleLife", "lifeRand", "disX", "disY",
    "angleRange", "startSpeed", "startSpeedRand", "endSpeed", "endSpeedRand",
    "startSize", "startSizeRand", "endSize", "endSizeRand", "startColor", "endColor",
    "rotateSpeed", "rotSpeedRand", "sleepTime", "life",
];

pub(crate) fn recognises(value: &Value) -> bool {
    let has = |key: &str| value.get(key).is_some();
    !has("layers") && (has("emitNumber") || has("maxParticleLife"))
}

/// The same emitter in Sparkcast's format.
pub(crate) fn convert(node: &Node) -> Result<Value> {
    let file = File(node.object(KEYS)?);
    let number = file.0.required("emitNumber")?.number(SIGNED)?;
    let extra = file.varied("emitVariance", "emitVarianceRand")?;
    let births = Range::between((number + extra.low).max(0.0), (number + extra.high).max(0.0));
    let frames = file.0.required("maxParticleLife")?.number(0.0..=Layer::MAX_LIFE.into())?;
    let share = file.pair("lifeRand", 0.0..=1e3)?.unwrap_or(Range::between(0.5, 1.0));
    let angle = file.pair("angleRange", DEGREES)?.unwrap_or(Range::between(0.0, 360.0));
    let width = |key| file.number(key).map(|half| 2.0 * half.abs());
    let speed = file.varied("startSpeed", "startSpeedRand")?;
    let end_speed = file.varied("endSpeed", "endSpeedRand")?;
    Ok(json!({
        "version": 1,
        "schedule": file.schedule()?,
        "layers": [{
            "name": "particles",
            "emit": { "per_tick": written(births) },
            "life": written(share.times(frames / TICK_RATE)),
            "init": [
                { "type": "box", "size": [width("disX")?, width("disY")?] },
                { "type": "velocity_2d", "angle": written(angle), "speed": written(speed) },
            ],
            "update": [{ "type": "speed_over_life", "to": written(end_speed) }],
            "look": file.look()?,
        }],
    }))
}

/// Points an error in the converted effect at the field that it came from.
pub(crate) fn blame(node: &Node, error: FieldError) -> FieldError {
    const SOURCES: [(&str, &str); 9] = [
        ("/schedule/sleep", "sleepTime"),
        ("/schedule/lifetime", "life"),
        ("/layers/0/emit", "emitNumber"),
        ("/layers/0/init/0/size/0", "disX"),
        ("/layers/0/init/0/size/1", "disY"),
        ("/layers/0/init/1", "startSpeed"),
        ("/layers/0/update", "endSpeed"),
        ("/layers/0/look/size", "startSize"),
        ("/layers/0/look/spin", "rotateSpeed"),
    ];
    let place = &error.pointer[node.pointer().len()..];
    let source = SOURCES.iter().find(|(ours, _)| place.starts_with(ours));
    let field = source.map_or("maxParticleLife", |(_, theirs)| theirs);
    let message = format!("once converted to {place}: {}", error.message);
    FieldError::new(format!("{}/{field}", node.pointer()), message)
}

fn written(range: Range) -> Value {
    if range.low == range.high { json!(range.low) } else { json!([range.low, range.high]) }
}

struct File<'a>(Object<'a>);

impl File<'_> {
    fn number(&self, key: &str) -> Result<f64> {
        Ok(self.0.optional(key, |number| number.number(SIGNED))?.unwrap_or(0.0))
    }

    fn pair(&self, key: &str, limits: std::ops::RangeInclusive<f64>) -> Result<Option<Range>> {
        self.0.optional(key, |pair| {
            let ends = pair.object(&["x", "y"])?;
            let end = |key| ends.required(key)?.number(limits.clone());
            Ok(Range::between(end("x")?, end("y")?))
        })
    }

    /// A base times a draw from a pair.
    fn varied(&self, base: &str, pair: &str) -> Result<Range> {
        Ok(self.pair(pair, SIGNED)?.unwrap_or(Range::exactly(1.0)).times(self.number(base)?))
    }

    fn color(&self, key: &str) -> Result<String> {
        let color = self.0.optional(key, |color| {
            let channels = color.object(&["x", "y", "z", "w"])?;
            let percent =
                |key| Ok((channels.required(key)?.number(0.0..=1.0)? * 1e4).round() / 1e2);
            let [red, green, blue, alpha]: [Result<f64>; 4] = ["x", "y", "z", "w"].map(percent);
            Ok(format!("rgb({}% {}% {}% / {}%)", red?, green?, blue?, alpha?))
        })?;
        Ok(color.unwrap_or_else(|| "white".to_owned()))
    }

    fn schedule(&self) -> Result<Value> {
        let mut schedule = json!({});
        for (theirs, ours) in [("sleepTime", "sleep"), ("life", "lifetime")] {
            let seconds = self.number(theirs)?;
            if seconds > 0.0 {
                schedule[ours] = json!(seconds);
            }
        }
        Ok(schedule)
    }

    fn look(&self) -> Result<Value> {
        self.0.required("startSize")?.number(UNSIGNED)?;
        let end_size = self.0.optional("endSize", |size| size.number(UNSIGNED))?;
        let size = |range: Range| json!([range.low.max(0.0), range.high.max(0.0)]);
        let first = size(self.varied("startSize", "startSizeRand")?);
        let second = size(self.varied("endSize", "endSizeRand")?.times(0.5));
        let mut look = json!({
            "size": { "from": [first, second], "to": end_size.unwrap_or(0.0) },
            "color": { "from": self.color("startColor")?, "to": self.color("endColor")? },
        });
        if self.number("rotateSpeed")? != 0.0 {
            let spin = self.varied("rotateSpeed", "rotSpeedRand")?;
            look["rotation"] = json!([0, 360]);
            look["spin"] = written(spin);
            look["spin_acceleration"] = written(spin.times(TICK_RATE));
        }
        Ok(look)
    }
}
