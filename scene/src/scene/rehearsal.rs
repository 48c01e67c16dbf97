//! Tries commands on a copy of what they touch: to apply several or none, and to keep those that
//! would be refused out of the log.

use std::collections::{BTreeMap, BTreeSet};

use sparkcast_effect::Compiled;
use sparkcast_protocol::{EmitterSerial, ProgramHash, Tick};

use super::Scene;
use super::commands::Player;
use super::shows::made_by_run;
use crate::budget::{Cost, within};
use crate::index::Index;
use crate::quota::Share;
use crate::stream::Stream;
use crate::{Command, Custody, EmitterId, Outcome, QueueCommand, Refusal, Selector};

impl Scene {
    /// Why each of these would be refused if they were applied now, in this order.
    pub fn rehearse(&self, commands: &[Command]) -> Vec<Option<Refusal>> {
        let mut trial_copy = self.trial_copy(commands, None);
        let rehearse = |command: &Command| match command {
            Command::Once(retry, _) if let Some(first) = self.receipt(retry) => first.err(),
            command => {
                trial_copy.perform(command.clone(), None).inspect(|_| trial_copy.give_cues()).err()
            }
        };
        commands.iter().map(rehearse).collect()
    }

    /// Whether a command would put a program into the log that the scene does not run yet.
    pub fn brings_new_program(&self, command: &Command) -> bool {
        let is_new = |compiled: &Compiled| self.stream.timeline.held(&compiled.hash).is_none();
        match command.inner() {
            Command::Create(_, spec) => is_new(&spec.compiled),
            Command::Edit { compiled, .. } => is_new(compiled),
            Command::Queue(QueueCommand::Add(_, command)) => self.brings_new_program(command),
            Command::Together(commands) => commands.iter().any(|it| self.brings_new_program(it)),
            Command::Run { .. } | Command::Preload { .. } => true,
            _ => false,
        }
    }

    /// Refuses a new emitter that there is no room for whatever it runs, before that is compiled.
    pub fn check_room(&self, id: Option<&EmitterId>, player: Player) -> Result<(), Refusal> {
        if id.is_some_and(|id| self.listed.contains_key(id)) {
            return Ok(());
        }
        within("emitters", self.listed.len() as u64 + 1, self.ledger.limits.emitters)?;
        let one = Share::new(true, Cost::default(), None, &Custody::default());
        self.quotas.allow(player, &one, &self.ledger.limits)
    }

    pub(super) fn perform_together(
        &mut self,
        commands: Vec<Command>,
        player: Player,
    ) -> Result<Outcome, Refusal> {
        self.trial_copy(&commands, player).perform_each(commands.clone(), player)?;
        self.perform_each(commands, player)
    }

    fn perform_each(&mut self, commands: Vec<Command>, player: Player) -> Result<Outcome, Refusal> {
        let part = |(index, command)| {
            self.perform(command, player).map_err(|refusal| Refusal::Part(index, refusal.into()))
        };
        let parts = commands.into_iter().enumerate().map(part).collect::<Result<_, _>>()?;
        Ok(Outcome { parts, ..Outcome::new(self.open, false, Vec::new()) })
    }

    /// A scene that answers these commands as this one would, at a cost that follows their number.
    fn trial_copy(&self, commands: &[Command], player: Player) -> Scene {
        let mut touched = Touched::default();
        commands.iter().for_each(|command| touched.add(self, command, player));
        let Touched { serials, mut players, mut programs, has_runs, has_preload } = touched;
        // Moving a shared emitter counts toward its owner's quota.
        players
            .extend(serials.iter().filter_map(|it| self.emitters[it].0.custody.owner.as_deref()));
        programs.extend(serials.iter().map(|it| self.emitters[it].0.compiled.hash.clone()));
        let listed = serials.iter().map(|serial| &self.emitters[serial].0);
        let listed: BTreeMap<_, _> = listed
            .filter(|it| it.removed().is_none())
            .map(|it| (it.id.clone(), it.serial))
            .collect();
        let mut stream = Stream::default();
        (stream.is_muted, stream.followed_from) = (true, Tick::NEVER);
        stream.timeline = self.stream.timeline.excerpt(serials.iter().copied());
        Scene {
            existence: self.existence,
            settings: self.settings,
            preload: if has_preload { self.preload.clone() } else { Default::default() },
            now: self.now,
            open: self.open,
            emitters: serials.iter().map(|it| (*it, self.emitters[it].clone())).collect(),
            unrehearsed: self.unrehearsed + self.listed.len() - listed.len(),
            listed,
            serials_used: self.serials_used,
            props: self.props.clone(),
            runs: if has_runs { self.runs.clone() } else { Default::default() },
            queue: if has_runs { self.queue.clone() } else { Default::default() },
            quotas: self.quotas.only(players),
            cooldowns: self.cooldowns.clone(),
            index: Index::of(serials.iter().map(|it| &self.emitters[it].0)),
            outages: self.outages.clone(),
            ledger: self.ledger.only(&programs),
            stream,
            ..Scene::default()
        }
    }
}

/// What some commands touch.
#[derive(Default)]
struct Touched<'a> {
    serials: BTreeSet<EmitterSerial>,
    players: BTreeSet<&'a str>,
    programs: Vec<ProgramHash>,
    /// Runs or alerts, which share the limit on cues.
    has_runs: bool,
    has_preload: bool,
}

impl<'a> Touched<'a> {
    /// Notes the programs that a command, or a run's cues, may start.
    fn add_programs(&mut self, command: &Command) {
        match command {
            Command::Create(_, spec) => self.programs.push(spec.compiled.hash.clone()),
            Command::Edit { compiled, .. } => self.programs.push(compiled.hash.clone()),
            Command::Run { cues, .. } => {
                cues.iter().for_each(|cue| self.add_programs(&cue.command))
            }
            _ => {}
        }
    }

    fn add(&mut self, scene: &'a Scene, command: &'a Command, player: Player<'a>) {
        self.players.extend(player);
        self.has_runs |= matches!(
            command,
            Command::Run { .. } | Command::Cancel { .. } | Command::Queue(_) | Command::Close
        );
        self.has_preload |= matches!(command, Command::Preload { .. } | Command::Close);
        self.add_programs(command);
        let mut select = |selector: &Selector| {
            // Another's emitter is needed for its refusal.
            let player = player.filter(|_| !matches!(selector, Selector::Id(_)));
            self.serials.extend(scene.select(selector, player).into_iter().flatten());
        };
        match command {
            Command::Create(id, _) | Command::Change(id, _) => select(&Selector::Id(id.clone())),
            Command::Edit { emitters, .. } => {
                emitters.iter().for_each(|id| select(&Selector::Id(id.clone())))
            }
            Command::Renew { selector, .. } | Command::Remove { selector, .. } => select(selector),
            Command::Cancel { run, .. } | Command::Run { id: run, .. } => select(&made_by_run(run)),
            Command::Close => select(&Selector::Labelled(Vec::new())),
            Command::As(player, command, _) => self.add(scene, command, Some(player)),
            Command::Once(_, command) | Command::Cooled { command, .. } => {
                self.add(scene, command, player)
            }
            Command::Together(commands) => {
                commands.iter().for_each(|it| self.add(scene, it, player))
            }
            Command::Queue(QueueCommand::Add(_, command)) => self.add(scene, command, player),
            Command::Queue(_) => {
                let playing = scene.queue.playing.iter();
                self.serials.extend(playing.flat_map(|it| scene.emitters_of(&it.started)));
                scene.queue.commands().for_each(|it| self.add(scene, it, player))
            }
            Command::Limit(_)
            | Command::Outages(_)
            | Command::Open(_)
            | Command::Adjust(_)
            | Command::Prop(..)
            | Command::Preload { .. } => {}
        }
    }
}
