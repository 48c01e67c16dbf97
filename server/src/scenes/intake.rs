//! Decides what goes into a scene's log. Commands wait here, an emitter's moves are merged as they
//! wait, and a program that would be refused stays out: it would cost as much there as any other.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use sparkcast_scene::{
    Action, Command, Outcome, PropCommand, PropKind, QueueCommand, Refusal, Scene, SceneLimits,
    Update,
};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::storage::Outcomes;

/// After a refusal more are likely, so for this long every command with a program is rehearsed.
const REHEARSE_AFTER_REFUSAL: Duration = Duration::from_secs(10);

pub(crate) type Reply = io::Result<Result<Outcome, Refusal>>;
/// All who asked for one command.
type Callers = Vec<oneshot::Sender<Reply>>;
/// Who moves which emitter, or which prop of a kind.
type Mover = (Option<(String, Vec<String>)>, Option<PropKind>, String);

#[derive(Default)]
pub(super) struct Intake {
    waiting: Vec<(Command, Callers)>,
    /// The place of each last move that no other kind of command has come after.
    moves: HashMap<Mover, usize>,
    has_others: bool,
    /// When the scene last refused a command that brings a program.
    refused: Option<Instant>,
}

/// The commands of one entry.
pub(super) struct Batch {
    /// The server's own come first.
    pub commands: Vec<Command>,
    /// Those of each other command, and whether that brings a program.
    callers: Vec<(Callers, bool)>,
}

impl Intake {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn has_only_moves(&self) -> bool {
        !self.is_empty() && !self.has_others
    }

    /// Gives a command its place in the log's order.
    pub fn push(&mut self, command: Command) -> impl Future<Output = Reply> + use<> {
        let (caller, reply) = oneshot::channel();
        self.add(command, caller);
        async { reply.await.map_err(io::Error::other)? }
    }

    fn add(&mut self, command: Command, caller: oneshot::Sender<Reply>) {
        match as_move(&command) {
            Some((mover, later)) => {
                let last = self.moves.get(&mover).and_then(|&place| self.waiting.get_mut(place));
                if let Some((earlier, callers)) = last
                    && as_move(earlier).is_some_and(|(_, earlier)| earlier.is_outdone_by(later))
                {
                    *earlier = command;
                    return callers.push(caller);
                }
                self.moves.insert(mover, self.waiting.len());
            }
            None => (self.moves, self.has_others) = (HashMap::new(), true),
        }
        self.waiting.push((command, vec![caller]));
    }

    /// All that is waiting, after what the scene's log has to say first.
    pub fn take(&mut self, scene: &Scene, limits: SceneLimits, is_new: bool) -> Batch {
        let asked = std::mem::replace(self, Intake { refused: self.refused, ..Intake::default() });
        let limits = (is_new || scene.limits() != limits).then_some(Command::Limit(limits));
        let mut batch = Batch {
            commands: scene.outages_to_log().into_iter().chain(limits).collect(),
            callers: Vec::new(),
        };
        for (command, callers) in asked.waiting {
            batch.callers.push((callers, has_program(&command)));
            batch.commands.push(command);
        }
        batch
    }

    /// Why each of a batch's commands would be refused, if any would and it is worth finding out.
    pub fn refusals_in(&self, scene: &Scene, batch: &Batch) -> Option<Vec<Option<Refusal>>> {
        let has_refused_lately =
            self.refused.is_some_and(|when| when.elapsed() < REHEARSE_AFTER_REFUSAL);
        let is_costly =
            |it: &Command| has_program(it) && (has_refused_lately || scene.brings_new_program(it));
        if !batch.commands.iter().any(is_costly) {
            return None;
        }
        // Moves are many and small, and make no room.
        let is_tried = |command: &&Command| as_move(command).is_none();
        let tried: Vec<_> = batch.commands.iter().filter(is_tried).cloned().collect();
        let mut found = scene.rehearse(&tried).into_iter();
        let refusal = |command| if is_tried(&command) { found.next().flatten() } else { None };
        let refusals: Vec<_> = batch.commands.iter().map(refusal).collect();
        refusals.iter().any(Option::is_some).then_some(refusals)
    }

    /// Answers the commands that would be refused, and takes them out.
    pub fn drop_refused(&mut self, scene: &Scene, batch: &mut Batch) {
        let Some(refusals) = self.refusals_in(scene, batch) else { return };
        let own = batch.commands.len() - batch.asked();
        let asked =
            batch.commands.split_off(own).into_iter().zip(std::mem::take(&mut batch.callers));
        for ((command, callers), refusal) in asked.zip(&refusals[own..]) {
            if let Some(refusal) = refusal {
                self.refused = Some(Instant::now());
                callers.0.into_iter().for_each(|caller| _ = caller.send(Ok(Err(refusal.clone()))));
            } else {
                batch.commands.push(command);
                batch.callers.push(callers);
            }
        }
    }

    /// Gives each command's callers its outcome. The first outcomes may be of commands that have none.
    pub fn answer(&mut self, batch: Batch, outcomes: io::Result<Outcomes>) {
        match outcomes {
            Ok(outcomes) => {
                let unasked = outcomes.len().saturating_sub(batch.asked());
                let outcomes = outcomes.into_iter().skip(unasked);
                for (outcome, (callers, has_program)) in outcomes.zip(batch.callers) {
                    if has_program && outcome.is_err() {
                        self.refused = Some(Instant::now());
                    }
                    let copies = std::iter::repeat_n(outcome, callers.len());
                    copies.zip(callers).for_each(|(it, caller)| _ = caller.send(Ok(it)));
                }
            }
            Err(error) => {
                let callers = batch.callers.into_iter().flat_map(|it| it.0);
                callers.for_each(|it| _ = it.send(Err(io::Error::other(error.to_string()))));
            }
        }
    }
}

impl Batch {
    /// How many of its commands have callers.
    pub fn asked(&self) -> usize {
        self.callers.len()
    }
}

fn as_move(command: &Command) -> Option<(Mover, &Update)> {
    let (player, command) = match command {
        Command::As(player, command, groups) => {
            (Some((player.clone(), groups.clone())), &**command)
        }
        command => (None, command),
    };
    match command {
        Command::Change(id, Action::Update(update)) if update.bridges_gap => {
            Some(((player, None, id.0.clone()), update))
        }
        Command::Prop(kind, PropCommand::Change(id, change)) if change.update.bridges_gap => {
            Some(((player, Some(*kind), id.clone()), &change.update))
        }
        _ => None,
    }
}

fn has_program(command: &Command) -> bool {
    match command.inner() {
        Command::Together(commands) => commands.iter().any(has_program),
        command => {
            matches!(
                command,
                Command::Create(..)
                    | Command::Edit { .. }
                    | Command::Run { .. }
                    | Command::Preload { .. }
                    | Command::Queue(QueueCommand::Add(..))
            )
        }
    }
}
