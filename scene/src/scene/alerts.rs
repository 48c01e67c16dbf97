//! Queues alerts, and plays them in turn.

use std::sync::Arc;

use sparkcast_protocol::{EmitterSerial, TICKS_PER_SECOND};

use super::Scene;
use super::shows::made_by_run;
use crate::budget::within;
use crate::queue::{Playing, Started};
use crate::{About, Alert, Command, Notice, NoticeKind, Outcome, QueueCommand, Refusal};

impl Scene {
    /// The alert that is playing, and then those that wait.
    pub fn alerts(&self) -> impl Iterator<Item = &Arc<Alert>> {
        let playing = self.queue.playing.iter().map(|it| &it.alert);
        playing.chain(self.queue.waiting.iter().map(|it| &it.0))
    }

    /// Whether an alert is playing.
    pub fn has_alerts(&self) -> bool {
        self.queue.playing.is_some()
    }

    /// The command that moves the queue on, once the playing alert's particles have gone or its hold is over.
    pub fn next_alert(&self) -> Option<Command> {
        let Playing { alert, until, started } = self.queue.playing.as_ref()?;
        let is_gone = |serial: &EmitterSerial| {
            self.emitters[serial].0.is_gone(self.open, &self.stream.timeline)
        };
        let is_done = !self.has_cues(started) && self.emitters_of(started).iter().all(is_gone);
        (is_done || *until <= self.open)
            .then(|| Command::Queue(QueueCommand::Next(alert.id.clone())))
    }

    pub(super) fn perform_on_queue(&mut self, command: QueueCommand) -> Result<Outcome, Refusal> {
        let is_playing = |id: &str| self.alerts().next().is_some_and(|it| it.id == id);
        let alerts = match command {
            QueueCommand::Add(alert, command) => vec![self.add_alert(alert, *command)?],
            _ if !self.exists() => return Err(Refusal::NoScene),
            QueueCommand::Next(id) if is_playing(&id) => Vec::from_iter(self.release_alert()),
            QueueCommand::Next(_) => Vec::new(),
            QueueCommand::Skip(Some(id)) if !is_playing(&id) => {
                let place = self.queue.waiting.iter().position(|it| it.0.id == id);
                self.queue.waiting.remove(place.ok_or_else(|| Refusal::NoAlert(id.clone()))?);
                vec![id]
            }
            QueueCommand::Skip(_) => Vec::from_iter(self.cut_alert()),
            QueueCommand::Clear => {
                let waiting = std::mem::take(&mut self.queue.waiting);
                self.cut_alert()
                    .into_iter()
                    .chain(waiting.iter().map(|it| it.0.id.clone()))
                    .collect()
            }
        };
        while !self.has_alerts()
            && let Some((alert, command)) = self.queue.waiting.pop_front()
        {
            self.play_alert(alert, command);
        }
        self.emptied = self.emptied.max(self.open);
        Ok(Outcome { alerts, ..Outcome::new(self.open, false, Vec::new()) })
    }

    fn add_alert(&mut self, alert: Arc<Alert>, command: Command) -> Result<String, Refusal> {
        within("alerts", self.queue.waiting.len() as u64 + 1, self.ledger.limits.alerts)?;
        self.check_cues(command.cues().len())?;
        self.imply();
        self.queue.waiting.push_back((alert.clone(), command));
        Ok(alert.id.clone())
    }

    /// One that is refused is told of, and dropped.
    fn play_alert(&mut self, alert: Arc<Alert>, command: Command) {
        let audience = self.audience_of(&command).cloned().unwrap_or_default();
        // It takes the place of a run with its id, as a spawn does of an emitter.
        if let Command::Run { id, .. } = &command {
            _ = self.cancel(id.clone(), false, false);
        }
        let outcome = self.perform(command, None);
        let detail = outcome.as_ref().err().map(Refusal::to_string);
        let kind =
            if outcome.is_ok() { NoticeKind::AlertStarted } else { NoticeKind::AlertRefused };
        let about =
            About::Alert { alert: alert.id.clone(), trigger: alert.trigger.clone(), detail };
        self.stream.notify(Notice { kind, tick: self.open, about, audience });
        self.queue.playing = outcome.ok().map(|outcome| Playing {
            until: self.open + (alert.hold * TICKS_PER_SECOND as f64).round() as i64,
            started: outcome.run.map_or(Started::Emitter(EmitterSerial(self.serials_used)), |it| {
                Started::Run(it.id)
            }),
            alert,
        });
    }

    /// Lets the playing one finish by itself, and stops what never would.
    fn release_alert(&mut self) -> Option<String> {
        let Playing { alert, started, .. } = self.queue.playing.take()?;
        match started {
            Started::Run(id) if self.has_cues(&started) => _ = self.queue.overrunning.insert(id),
            _ => self.tidy_after(&started),
        }
        Some(alert.id.clone())
    }

    /// Removes what an alert would leave for good.
    pub(super) fn tidy_after(&mut self, started: &Started) {
        for serial in self.emitters_of(started) {
            if self.emitters[&serial].0.is_endless() {
                self.remove(serial, false);
            }
        }
        if let Started::Run(id) = started {
            self.end_props(None, &made_by_run(id), None);
        }
    }

    /// Takes the playing one off the screen.
    fn cut_alert(&mut self) -> Option<String> {
        let Playing { alert, started, .. } = self.queue.playing.take()?;
        match started {
            Started::Emitter(serial) => self.remove(serial, true),
            Started::Run(run) => _ = self.cancel(run, true, false),
        }
        Some(alert.id.clone())
    }

    fn has_cues(&self, started: &Started) -> bool {
        matches!(started, Started::Run(id) if self.runs.get(id).is_some())
    }

    /// Those that the scene still remembers.
    pub(super) fn emitters_of(&self, started: &Started) -> Vec<EmitterSerial> {
        match started {
            Started::Emitter(it) => Vec::from_iter(self.emitters.contains_key(it).then_some(*it)),
            Started::Run(id) => self.select(&made_by_run(id), None).unwrap_or_default(),
        }
    }
}
