//! The commands that wait for a scene's log. An emitter's moves are merged as they wait.

use std::collections::HashMap;
use std::io;

use sparkcast_scene::{Action, Command, EmitterId, Outcome, Refusal, Update};
use tokio::sync::oneshot;

pub(super) use crate::cluster::Outcomes;

pub(crate) type Answer = io::Result<Result<Outcome, Refusal>>;
/// All who asked for one command.
pub(super) type Callers = Vec<oneshot::Sender<Answer>>;

/// A command that has its place in the log's order.
pub(crate) struct Pending(oneshot::Receiver<Answer>);

impl Pending {
    pub async fn answer(self) -> Answer {
        self.0.await.map_err(io::Error::other)?
    }
}

/// Gives each command's callers its outcome. The first outcomes may be of commands that have none.
pub(super) fn answer_all(callers: Vec<Callers>, outcomes: io::Result<Outcomes>) {
    match outcomes {
        Ok(outcomes) => {
            let unasked = outcomes.len().saturating_sub(callers.len());
            for (outcome, callers) in outcomes.into_iter().skip(unasked).zip(callers) {
                let copies = std::iter::repeat_n(outcome, callers.len());
                copies.zip(callers).for_each(|(it, caller)| _ = caller.send(Ok(it)));
            }
        }
        Err(error) => {
            let copy = || Err(io::Error::other(error.to_string()));
            callers.into_iter().flatten().for_each(|caller| _ = caller.send(copy()));
        }
    }
}

/// Who moves which emitter.
type Mover = (Option<String>, EmitterId);

#[derive(Default)]
pub(super) struct Queue {
    waiting: Vec<(Command, Callers)>,
    /// The place of each last move that no other kind of command has come after.
    moves: HashMap<Mover, usize>,
    has_others: bool,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn has_only_moves(&self) -> bool {
        !self.is_empty() && !self.has_others
    }

    pub fn push(&mut self, command: Command) -> Pending {
        let (caller, answer) = oneshot::channel();
        match as_move(&command) {
            Some((mover, later)) => {
                let last = self.moves.get(&mover).and_then(|&place| self.waiting.get_mut(place));
                if let Some((earlier, callers)) = last
                    && as_move(earlier).is_some_and(|(_, earlier)| earlier.is_outdone_by(later))
                {
                    *earlier = command;
                    callers.push(caller);
                    return Pending(answer);
                }
                self.moves.insert(mover, self.waiting.len());
            }
            None => (self.moves, self.has_others) = (HashMap::new(), true),
        }
        self.waiting.push((command, vec![caller]));
        Pending(answer)
    }

    pub fn take(&mut self) -> (Vec<Command>, Vec<Callers>) {
        std::mem::take(self).waiting.into_iter().unzip()
    }
}

pub(super) fn as_move(command: &Command) -> Option<(Mover, &Update)> {
    let (player, command) = match command {
        Command::As(player, command) => (Some(player), &**command),
        command => (None, command),
    };
    match command {
        Command::Change(id, Action::Update(update)) if update.bridges_gap => {
            Some(((player.cloned(), id.clone()), update))
        }
        _ => None,
    }
}
