//! A scene at one moment, which stands for all of its log up to then.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::{Edition, EmitterHistory, Level, Tick, Timeline};

use super::{Existence, Scene};
use crate::budget::{Cost, Ledger};
use crate::emitter::SavedEmitter;
use crate::index::Index;
use crate::level::Props;
use crate::queue::Queue;
use crate::receipts::Receipts;
use crate::runs::Run;
use crate::snapshot_size::{Replaced, SharedPrograms};
use crate::{Entry, Programs, Recipe, SceneLimits, Settings, Unrunnable};

/// A scene's whole state. Its size follows what is alive, and not the scene's age.
///
/// Users' data folders hold it as JSON, so a field that is added, here or below, needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    existence: Existence,
    settings: Settings,
    limits: SceneLimits,
    now: Tick,
    open: Tick,
    emptied: Tick,
    earliest: Tick,
    serials_used: u64,
    programs: Programs,
    emitters: Vec<SavedEmitter>,
    receipts: Receipts,
    runs: Vec<Run<Recipe>>,
    #[serde(default)]
    queue: Queue<Recipe>,
    cooldowns: BTreeMap<String, Tick>,
    #[serde(default)]
    logged: Tick,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replaced: Vec<Replaced>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    preload: BTreeMap<String, Recipe>,
    #[serde(default)]
    props: Arc<Props>,
    #[serde(default)]
    level: Arc<Level>,
}

impl Checkpoint {
    /// Moves the whole scene in time. Its emitters keep their ages, and so their particles.
    pub fn shift(&mut self, ticks: i64) {
        let own = [
            &mut self.now,
            &mut self.open,
            &mut self.emptied,
            &mut self.earliest,
            &mut self.logged,
        ];
        let starts = self.runs.iter_mut().map(|run| &mut run.start);
        let holds = self.queue.playing.iter_mut().map(|it| &mut it.until);
        let ends = self.replaced.iter_mut().map(|it| &mut it.until).chain(holds);
        for tick in own.into_iter().chain(starts).chain(ends).chain(self.cooldowns.values_mut()) {
            *tick = tick.shifted(ticks);
        }
        self.emitters.iter_mut().for_each(|emitter| emitter.shift(ticks));
        self.receipts.shift(ticks);
        Arc::make_mut(&mut self.props).shift(ticks);
        Arc::make_mut(&mut self.level).shift(ticks);
    }

    fn into_scene(self) -> Result<Scene, Unrunnable> {
        let restored = self.emitters.into_iter().map(|saved| saved.restore(&self.programs));
        let (emitters, histories): (Vec<_>, Vec<_>) = restored.collect::<Result<_, _>>()?;
        let listed = emitters.iter().filter(|emitter| emitter.removed().is_none());
        let shared =
            SharedPrograms::restore(emitters.iter().map(|it| &*it.compiled), self.replaced);
        let mut scene = Scene {
            existence: self.existence,
            settings: self.settings,
            now: self.now,
            open: self.open,
            emptied: self.emptied,
            agenda: emitters.iter().map(|emitter| (self.open, emitter.serial)).collect(),
            listed: listed.map(|emitter| (emitter.id.clone(), emitter.serial)).collect(),
            index: Index::of(&emitters),
            logged: self.logged,
            serials_used: self.serials_used,
            ledger: Ledger::holding(
                emitters.iter().map(|it| it.cost()).sum::<Cost>()
                    + Cost::of_bytes(self.props.bytes()),
                shared,
                self.limits,
            ),
            props: self.props,
            emitters: emitters.into_iter().map(|it| (it.serial, (it, self.open))).collect(),
            receipts: self.receipts,
            cooldowns: self.cooldowns,
            queue: self.queue.map_effect(&mut |it| it.resolve(&self.programs))?,
            ..Scene::default()
        };
        for run in self.runs {
            scene.runs.add(run.map_effect(&mut |it| it.resolve(&self.programs))?);
        }
        let editions = || {
            histories
                .iter()
                .flat_map(|it: &EmitterHistory| it.editions().map(|edition| (it.serial, edition)))
        };
        let reports = |it: &Edition| self.programs.get(&it.program).is_some_and(|it| it.reports());
        scene.reporters.extend(editions().filter(|(_, it)| reports(it)).map(|(serial, _)| serial));
        // A viewer's timeline holds only the programs that are in use.
        let used = editions().filter_map(|(_, it)| self.programs.get_key_value(&it.program));
        let used = used.map(|(hash, program)| (hash.clone(), program.clone())).collect();
        scene.stream.timeline =
            Timeline::assemble(self.earliest, self.settings.stage, used, histories, self.level);
        let preload =
            self.preload.into_iter().map(|(name, it)| Ok((name, it.resolve(&self.programs)?)));
        scene.stream.is_muted = true;
        scene.force_preload(preload.collect::<Result<_, _>>()?);
        Ok(scene)
    }
}

impl Scene {
    /// The scene as it is now.
    pub fn checkpoint(&mut self) -> Checkpoint {
        let earliest = self.timeline().earliest();
        let (mut programs, mut replaced) = (Programs::new(), Programs::new());
        let mut name = |it: Arc<Compiled>| Ok::<_, Infallible>(Recipe::of(&it, &mut programs));
        let Ok(runs) = self.runs.all().map(|run| run.clone().map_effect(&mut name)).collect();
        let Ok(queue) = self.queue.clone().map_effect(&mut name);
        let preload = self
            .preload
            .iter()
            .map(|(name, it)| (name.clone(), Recipe::of(it, &mut programs)))
            .collect();
        let save = |history: &EmitterHistory| {
            for hash in history.replaced.iter().map(|edition| &edition.program) {
                // The timeline's copy has no origin, so it must not take the place of one that has.
                let held = self.stream.timeline.held(hash);
                replaced.extend(held.map(|it| (hash.clone(), it.clone())));
            }
            Some(self.emitters.get(&history.serial)?.0.save(history, &mut programs))
        };
        Checkpoint {
            existence: self.existence,
            settings: self.settings,
            limits: self.ledger.limits,
            now: self.now,
            open: self.open,
            emptied: self.emptied,
            earliest,
            serials_used: self.serials_used,
            emitters: self.stream.timeline.emitters().filter_map(save).collect(),
            programs: replaced.into_iter().chain(programs).collect(),
            receipts: self.receipts.clone(),
            runs,
            queue,
            cooldowns: self.cooldowns.clone(),
            logged: self.logged,
            replaced: self.ledger.programs.replaced(),
            preload,
            props: self.props.clone(),
            level: self.stream.timeline.level().clone(),
        }
    }

    /// The scene after a checkpoint and the entries since, at a Unix time in microseconds. It has
    /// no events or notices for what happened before, and is not [followed](Self::set_followed).
    pub fn restore(
        checkpoint: Option<Checkpoint>,
        entries: impl IntoIterator<Item = Entry>,
        micros: i64,
    ) -> Result<Scene, Unrunnable> {
        let mut scene = checkpoint.map(Checkpoint::into_scene).transpose()?.unwrap_or_default();
        scene.set_followed(false);
        scene.stream.is_muted = true;
        // What was refused the first time is refused again.
        for entry in entries {
            scene.resumed = Tick::at_micros(entry.stamp.min(micros));
            _ = scene.apply(entry);
        }
        scene.resumed = Tick::at_micros(micros);
        scene.advance(micros);
        scene.stream.is_muted = false;
        Ok(scene)
    }

    /// How many emitters a checkpoint would hold, with those whose history is still needed.
    pub fn remembered_emitters(&self) -> usize {
        self.emitters.len()
    }
}
