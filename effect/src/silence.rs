//! Finds the layers that can never have a particle, whatever the seed, and says why.

use serde_json::Value;
use sparkcast_protocol::{Emit, Span};

use crate::{Compiled, Effect};

impl Effect {
    /// What is valid and yet cannot be meant: an effect, or a layer of it, that can never emit with
    /// its default parameters, and glyphs that no font has.
    pub fn warnings(&self) -> Vec<String> {
        let (compiled, layers) = (self.compiled(), &self.compiled().program.layers);
        let own_cause = |index: usize| match &layers[index].emit {
            None => Some("it has no \"emit\", and no particle has it as a child"),
            Some(_) if waits_for_bursts(&self.definition()["layers"][index]) => None,
            Some(emit) => compiled.silence(emit),
        };
        let mut causes: Vec<_> = (0..layers.len()).map(own_cause).collect();
        for lineage in compiled.lineages.iter() {
            if own_cause(lineage.root).is_none()
                && lineage.links.iter().all(|link| link.child.count.high() > 0)
            {
                causes[lineage.layer()] = None;
            }
        }
        let silent =
            layers.iter().zip(&causes).filter_map(|(it, cause)| Some((&it.name, (*cause)?)));
        let line = |(name, cause)| format!("layer {name:?} can never emit: {cause}");
        let whole =
            causes.iter().all(Option::is_some).then(|| "the effect can never emit".to_owned());
        whole.into_iter().chain(silent.map(line)).chain(compiled.warnings().to_vec()).collect()
    }
}

/// Whether a layer, as it was written, has `"emit": {}`.
pub(crate) fn waits_for_bursts(layer: &Value) -> bool {
    layer["emit"].as_object().is_some_and(|emit| emit.values().all(Value::is_null))
}

impl Compiled {
    /// Why an `emit` shows nothing under this schedule, if it does not.
    fn silence(&self, emit: &Emit) -> Option<&'static str> {
        let Some(own_tick) = first_birth(emit) else {
            return Some("its \"emit\" makes 0 particles");
        };
        let (schedule, tick) = (&self.schedule, u64::from(emit.delay) + u64::from(own_tick));
        let is_past =
            |end: Option<Span>, tick: u64| end.is_some_and(|end| tick >= end.high().into());
        let last_death = emit
            .end()
            .filter(|_| schedule.sleep.is_none())
            .map(|end| i64::from(schedule.delay.high()) + i64::from(end) - 1 + self.reach());
        if emit.duration.is_some_and(|duration| own_tick >= duration) {
            Some("its \"duration\" ends before its first burst")
        } else if is_past(schedule.active, tick) {
            Some("the schedule's \"active\" ends before its first birth")
        } else if is_past(schedule.lifetime, tick + u64::from(schedule.delay.low())) {
            Some("the schedule's \"lifetime\" ends before its first birth")
        } else if last_death.is_some_and(|tick| tick <= schedule.prewarm.into()) {
            Some("its particles are all gone by the end of the schedule's \"prewarm\"")
        } else {
            None
        }
    }
}

/// The earliest of the layer's own ticks that can have a birth.
fn first_birth(emit: &Emit) -> Option<u32> {
    let starts_at_once = emit.rate.1 > 0
        || emit.burst.high() > 0
        || emit.per_tick[1] >> 16 > 0
        || emit.per_distance.is_some_and(|it| it.births > 0)
        || emit.population.is_some_and(|it| it.slots.high() > 0);
    let first_burst = emit.bursts.iter().find(|burst| burst.count.high() > 0);
    starts_at_once.then_some(0).or(first_burst.map(|burst| burst.tick))
}
