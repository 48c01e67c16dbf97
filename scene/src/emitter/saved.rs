//! An emitter as a checkpoint holds it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Edition, EmitterHistory, Seed, Tick, Window, Windows};

use super::{Emitter, Ending};
use crate::budget::Holdings;
use crate::scheduler::Scheduler;
use crate::usage::Usage;
use crate::{Custody, EmitterId, Labels, Programs, Recipe, Unrunnable};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedEmitter {
    /// Without the windows that its timers will announce again.
    history: EmitterHistory,
    recipe: Recipe,
    effect: Option<String>,
    overrides: Option<Arc<str>>,
    digest: Option<String>,
    labels: Arc<Labels>,
    #[serde(flatten)]
    custody: Custody,
    renewed: Tick,
    seed: Seed,
    start: Tick,
    zero: Tick,
    paused_at: Option<Tick>,
    running_since: Tick,
    changed: Tick,
    bursts: u32,
    edited: Tick,
    /// If it is not its present program's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    longest_reach: Option<i64>,
    #[serde(flatten)]
    usage: Usage,
    holdings: Holdings,
    ending: Option<Ending>,
}

impl Emitter {
    pub fn save(&self, history: &EmitterHistory, programs: &mut Programs) -> SavedEmitter {
        let is_scheduled = |window: &Window| {
            self.is_running() && window.from >= self.running_since && window.elapsed == 0
        };
        let windows = history.current.windows.iter().take_while(|window| !is_scheduled(window));
        SavedEmitter {
            history: EmitterHistory {
                serial: history.serial,
                id: history.id.clone(),
                epoch: history.epoch,
                anchor: history.anchor.clone(),
                audience: history.audience.clone(),
                standing: history.standing,
                current: Edition {
                    program: history.current.program.clone(),
                    steps: history.current.steps.clone(),
                    windows: Windows(windows.copied().collect()),
                    bursts: history.current.bursts.clone(),
                    handovers: history.current.handovers.clone(),
                    ..history.current
                },
                replaced: history.replaced.clone(),
                position: history.position.clone(),
                target: history.target.clone(),
                rotation: history.rotation.clone(),
                scale: history.scale.clone(),
                intensity: history.intensity.clone(),
                tint: history.tint.clone(),
                values: history.values.clone(),
                visible_within: history.visible_within,
                cleared: history.cleared,
            },
            recipe: Recipe::of(&self.compiled, programs),
            effect: self.effect.clone(),
            overrides: self.overrides.clone(),
            digest: self.digest.clone(),
            labels: self.labels.clone(),
            custody: self.custody.clone(),
            renewed: self.renewed,
            seed: self.seed,
            start: self.start,
            zero: self.zero,
            paused_at: self.paused_at,
            running_since: self.running_since,
            changed: self.changed,
            bursts: self.bursts,
            edited: self.edited,
            longest_reach: Some(self.longest_reach).filter(|&it| it > self.compiled.reach()),
            usage: self.usage,
            holdings: self.holdings.clone(),
            ending: self.ending,
        }
    }
}

impl SavedEmitter {
    pub fn restore(self, programs: &Programs) -> Result<(Emitter, EmitterHistory), Unrunnable> {
        let compiled = self.recipe.resolve(programs)?;
        let emitter = Emitter {
            serial: self.history.serial,
            id: EmitterId(self.history.id.clone()),
            effect: self.effect,
            overrides: self.overrides,
            digest: self.digest,
            labels: self.labels,
            custody: self.custody,
            audience: self.history.audience.clone(),
            renewed: self.renewed,
            excused: Tick(0),
            charged: Default::default(),
            scheduler: Scheduler::new(&compiled.schedule, self.seed),
            longest_reach: self.longest_reach.unwrap_or_else(|| compiled.reach()),
            compiled,
            seed: self.seed,
            start: self.start,
            zero: self.zero,
            paused_at: self.paused_at,
            running_since: self.running_since,
            changed: self.changed,
            announced: self.running_since,
            reported: self.running_since,
            bursts: self.bursts,
            edited: self.edited,
            usage: self.usage,
            holdings: self.holdings,
            ending: self.ending,
        };
        Ok((emitter, self.history))
    }

    pub fn shift(&mut self, ticks: i64) {
        self.history.shift(ticks);
        self.holdings.shift(ticks);
        let own = [
            &mut self.start,
            &mut self.zero,
            &mut self.running_since,
            &mut self.changed,
            &mut self.edited,
            &mut self.renewed,
        ];
        let ending = self.ending.iter_mut();
        let ending = ending
            .flat_map(|it| [&mut it.gone, &mut it.delisted].into_iter().chain(&mut it.removed));
        for tick in own.into_iter().chain(&mut self.paused_at).chain(ending) {
            *tick = tick.shifted(ticks);
        }
    }
}
