//! Decides what goes into a scene's log. A refused program would cost as much there as any other.

use std::time::Duration;

use sparkcast_scene::{Command, EmitterId, Refusal, SceneLimits};
use tokio::time::Instant;

use super::queue::{Callers, Outcomes, as_move};
use super::{Host, State};

/// After a refusal, more are expected for this long.
const WARINESS: Duration = Duration::from_secs(10);

/// The commands of one entry.
pub(super) struct Batch {
    /// The server's own come first.
    pub commands: Vec<Command>,
    /// Those of the others.
    pub callers: Vec<Callers>,
    /// Whether each of those brings a program.
    has_programs: Vec<bool>,
}

impl Host {
    /// Refuses a new emitter that there is no room for whatever it runs, unless a command that is
    /// on its way may make room.
    pub fn check_room(&self, id: Option<&EmitterId>, player: Option<&str>) -> Result<(), Refusal> {
        let state = self.present();
        let is_calm =
            state.waiting.is_empty() && state.held.is_none() && self.replication.is_idle();
        if is_calm && state.scene.limits() == self.services.limits.of_scene() {
            return state.scene.check_room(id, player);
        }
        Ok(())
    }
}

impl State {
    /// All that is waiting, after what its log has to say first.
    pub(super) fn take_batch(&mut self, limits: SceneLimits, is_new: bool) -> Batch {
        let (asked, callers) = self.waiting.take();
        let limits = (is_new || self.scene.limits() != limits).then_some(Command::Limit(limits));
        let has_programs = asked.iter().map(has_program).collect();
        let own = self.scene.outages_to_log().into_iter().chain(limits);
        Batch { commands: own.chain(asked).collect(), callers, has_programs }
    }

    /// Why each of a batch's commands would be refused, if any would and it is worth finding out.
    pub(super) fn foresee(&self, batch: &Batch) -> Option<Vec<Option<Refusal>>> {
        let is_wary = self.refused.is_some_and(|when| when.elapsed() < WARINESS);
        let is_costly = |it: &Command| has_program(it) && (is_wary || self.scene.is_bulky(it));
        if !batch.commands.iter().any(is_costly) {
            return None;
        }
        // Moves are many and small, and make no room.
        let is_tried = |command: &&Command| as_move(command).is_none();
        let tried: Vec<_> = batch.commands.iter().filter(is_tried).cloned().collect();
        let mut found = self.scene.rehearse(&tried).into_iter();
        let refusal = |command| if is_tried(&command) { found.next().flatten() } else { None };
        let refusals: Vec<_> = batch.commands.iter().map(refusal).collect();
        refusals.iter().any(Option::is_some).then_some(refusals)
    }

    /// Answers the commands that would be refused, and takes them out.
    pub(super) fn sift(&mut self, batch: &mut Batch) {
        let Some(refusals) = self.foresee(batch) else { return };
        let own = batch.commands.len() - batch.callers.len();
        let asked =
            batch.commands.split_off(own).into_iter().zip(std::mem::take(&mut batch.callers));
        batch.has_programs.clear();
        for ((command, callers), refusal) in asked.zip(&refusals[own..]) {
            if let Some(refusal) = refusal {
                self.refused = Some(Instant::now());
                callers.into_iter().for_each(|caller| _ = caller.send(Ok(Err(refusal.clone()))));
            } else {
                batch.has_programs.push(has_program(&command));
                batch.commands.push(command);
                batch.callers.push(callers);
            }
        }
    }

    pub(super) fn note_refusals(&mut self, batch: &Batch, outcomes: &Outcomes) {
        let mut asked = outcomes.iter().rev().zip(batch.has_programs.iter().rev());
        if asked.any(|(outcome, &has_program)| has_program && outcome.is_err()) {
            self.refused = Some(Instant::now());
        }
    }
}

fn has_program(command: &Command) -> bool {
    match command.inner() {
        Command::Together(commands) => commands.iter().any(has_program),
        command => {
            matches!(command, Command::Create(..) | Command::Edit { .. } | Command::Run { .. })
        }
    }
}
