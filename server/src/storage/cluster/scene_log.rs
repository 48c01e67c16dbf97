//! The scenes' logs, in JetStream.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sparkcast_protocol::ProgramHash;
use sparkcast_scene::{
    Command, Entry, Outcome, Programs, QueueCommand, Recipe, Refusal, Scene, Settings,
};
use tokio::task::spawn_blocking;

use super::Cluster;
use super::beats::Beat;
use super::log::{Cursor, Loaded, Record, Topic};
use super::stream::Label;
use crate::storage::rows::to_recipes;

/// An entry brings its programs along, so that it can be read after any checkpoint.
#[derive(Serialize, Deserialize)]
struct StoredEntry<Programs> {
    commands: Vec<Command<Recipe>>,
    programs: Programs,
}

/// A node that reads a scene plays the repeats since its checkpoint again. In microseconds.
const LONGEST_REPEATING: i64 = 3_600_000_000;

/// A scene as it was at a beat.
pub(crate) struct Restored {
    pub scene: Scene,
    pub cursor: Cursor,
    /// Of the entry that was asked about, unless the checkpoint has taken its place.
    pub outcomes: Option<Outcomes>,
}

pub(crate) type Outcomes = Vec<Result<Outcome, Refusal>>;

impl Cluster {
    /// Gives the sequence number of the one entry that holds them all.
    pub async fn append_commands(&self, scene: &str, commands: Vec<Command>) -> io::Result<u64> {
        let makes_room = |it: &Command| {
            matches!(
                it.inner(),
                Command::Close
                    | Command::Remove { .. }
                    | Command::Prop(_, sparkcast_scene::PropCommand::Remove(_))
                    | Command::Cancel { .. }
                    | Command::Queue(
                        QueueCommand::Next(_) | QueueCommand::Skip(_) | QueueCommand::Clear
                    )
                    | Command::Outages(_)
            )
        };
        if !commands.iter().all(makes_room) {
            self.check_room()?;
        }
        let (commands, programs) = to_recipes(commands);
        self.append(Topic::Scene(scene), serde_json::to_vec(&StoredEntry { commands, programs })?)
            .await
    }

    pub fn entries(&self, record: &Record) -> io::Result<Vec<Entry>> {
        let Some(value) = &record.value else { return Ok(Vec::new()) };
        let stored: StoredEntry<BTreeMap<ProgramHash, &RawValue>> = serde_json::from_slice(value)?;
        let mut resolve = |recipe: Recipe| {
            self.compilations.get_or_make(serde_json::to_string(&recipe)?, || {
                let mut programs = Programs::new();
                if let Some((hash, text)) = stored.programs.get_key_value(recipe.program()) {
                    programs.insert(hash.clone(), serde_json::from_str(text.get())?);
                }
                recipe.resolve(&programs).map_err(io::Error::other)
            })
        };
        let entry = |command: Command<Recipe>| {
            Ok(Entry { stamp: record.stamp, command: command.map_effect(&mut resolve)? })
        };
        stored.commands.into_iter().map(entry).collect()
    }

    /// Every scene that has anything stored. Some may have gone since.
    pub async fn scene_names(&self) -> io::Result<BTreeSet<String>> {
        // In this order, since a scene leaves the log only once it has a checkpoint.
        let mut names = self.lately_changed_scenes().await?;
        names.extend(self.unless_away(self.store.names("head.scene")).await?);
        Ok(names.into_iter().collect())
    }

    pub async fn lately_changed_scenes(&self) -> io::Result<Vec<String>> {
        self.unless_away(self.log.names("scene")).await
    }

    pub async fn restore(self: &Arc<Self>, scene: &str, beat: Beat) -> io::Result<Restored> {
        self.restore_asking(scene, beat, None).await
    }

    /// Likewise, with what became of the entry that has a sequence number.
    pub async fn restore_asking(
        self: &Arc<Self>,
        scene: &str,
        beat: Beat,
        asked: Option<u64>,
    ) -> io::Result<Restored> {
        let mut loaded = self.load(Topic::Scene(scene), beat).await?;
        self.replay(scene, &mut loaded, Some(beat.stamp), asked).await
    }

    /// Has an empty checkpoint stand for all of a scene that cannot be read.
    pub async fn discard_scene(&self, name: &str) -> io::Result<()> {
        let (topic, beat) = (Topic::Scene(name), self.beat().await?);
        let label = Label { position: beat.sequence, review: Some(beat.stamp), ..Label::default() };
        self.put_checkpoint(topic, label, Vec::new()).await
    }

    /// Makes a checkpoint from the log alone: a node's own scene may have run ahead of it.
    pub async fn checkpoint_scene(self: &Arc<Self>, name: &str) -> io::Result<usize> {
        let mut beat = self.beat().await?;
        let mut loaded = self.load(Topic::Scene(name), beat).await?;
        // Well before the beat, so that a leader whose clock is behind cannot stamp an entry earlier.
        let time = beat.stamp - self.sweep_period.as_micros() as i64;
        let changed = loaded.records.last().map(|record| record.stamp);
        let mut scene = self.replay(name, &mut loaded, Some(time), None).await?.scene;
        // Another node may yet tell of an outage. An entry settles which leases have run out.
        if scene.has_unlogged_lapses() || scene.is_excusing() {
            self.append_commands(name, vec![Command::Outages(self.clock.outages())]).await?;
            beat = self.beat().await?;
            loaded = self.load(Topic::Scene(name), beat).await?;
            scene = self.replay(name, &mut loaded, None, None).await?.scene;
        }
        let is_gone = !scene.exists() && scene.next_due().is_none();
        // A scene that may go by itself is looked at ever more seldom.
        let changed = changed.or(loaded.heads.iter().map(|head| head.stamp).min()).unwrap_or(time);
        let longest = if scene.has_repeats() { LONGEST_REPEATING } else { i64::MAX };
        let rest = ((beat.stamp - changed).max(0) * 2).min(longest);
        let review = (is_gone || scene.next_due().is_some()).then_some(beat.stamp + rest);
        let encode = move || match is_gone {
            true => Ok(Vec::new()),
            false => serde_json::to_vec(&scene.checkpoint()),
        };
        let value = spawn_blocking(encode).await??;
        let bytes = value.len();
        self.replace_checkpoints(Topic::Scene(name), &loaded, review, value).await?;
        Ok(bytes)
    }

    /// Up to a time, or with none up to the last entry.
    async fn replay(
        self: &Arc<Self>,
        name: &str,
        loaded: &mut Loaded,
        time: Option<i64>,
        asked: Option<u64>,
    ) -> io::Result<Restored> {
        let (cluster, cursor) = (self.clone(), loaded.cursor);
        let (state, records) =
            (std::mem::take(&mut loaded.checkpoint), std::mem::take(&mut loaded.records));
        let replay = move || {
            let checkpoint = (!state.is_empty()).then(|| serde_json::from_slice(&state));
            // What was decided within a lead may not have come yet, and is then still to be told.
            let quiet = time.map_or(i64::MAX, |time| time - Settings::MAX_LEAD);
            let is_early = |it: &&Record| it.stamp <= quiet && Some(it.sequence) != asked;
            let (early, late) = records.split_at(records.iter().take_while(is_early).count());
            let early: Vec<_> =
                early.iter().map(|it| cluster.entries(it)).collect::<Result<_, _>>()?;

            let scene = Scene::restore(checkpoint.transpose()?, early.into_iter().flatten(), 0);
            let (mut scene, mut outcomes) = (scene.map_err(io::Error::other)?, None);
            for record in late.iter().filter(|it| !it.is_void()) {
                let applied =
                    cluster.entries(record)?.into_iter().map(|it| scene.apply(it)).collect();
                outcomes = outcomes.or((Some(record.sequence) == asked).then_some(applied));
                drop((scene.take_events(), scene.take_notices()));
            }
            if let Some(time) = time {
                scene.expect_outages(&cluster.clock.outages());
                scene.advance(time);
            }
            drop((scene.take_events(), scene.take_notices()));
            Ok(Restored { scene, cursor, outcomes })
        };
        let restored: io::Result<_> = spawn_blocking(replay).await?;
        restored
            .inspect(|_| self.set_aside.remove(name))
            .map_err(|cause| self.set_aside.add(name, cause))
    }
}
