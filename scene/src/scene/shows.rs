//! Begins and cancels runs, and gives their cues.

use sparkcast_protocol::{AssetHash, AssetKind, Audience, Clearance, TICKS_PER_SECOND, Tick};

use super::Scene;
use crate::budget::within;
use crate::queue::Started;
use crate::runs::Run;
use crate::{
    About, Action, Command, Cue, EmitterView, Notice, NoticeKind, Outcome, RUN_LABEL, Refusal,
    RunView, Selector,
};

pub(super) fn made_by_run(id: &str) -> Selector {
    Selector::Labelled(vec![(RUN_LABEL.to_owned(), id.to_owned())])
}

impl Scene {
    /// The runs that have cues to come, in order of id.
    pub fn runs(&self, clearance: &Clearance) -> impl Iterator<Item = RunView> {
        self.runs.all().filter(|it| clearance.admits(&it.audience)).map(|it| it.view(self.now))
    }

    /// Whether a show repeats. Repeats add no entries, but a replay has to play each again, so such
    /// a scene needs checkpoints although its log is short.
    pub fn has_repeats(&self) -> bool {
        self.runs.all().any(|it| it.repeat.is_some())
    }

    /// The stored textures and meshes that those cues and the waiting alerts will draw with.
    pub(super) fn cued_assets<'a>(
        &'a self,
        clearance: &'a Clearance,
    ) -> impl Iterator<Item = (AssetKind, &'a AssetHash)> {
        let cues = self.runs.all().flat_map(|run| &run.cues);
        let cues = cues.chain(self.queue.commands().flat_map(Command::cues));
        let commands = cues.map(|cue| &cue.command).chain(self.queue.commands());
        commands.flat_map(move |command| match command {
            Command::Create(_, spec) if clearance.admits(&spec.audience) => {
                spec.compiled.program.assets().collect()
            }
            // Whose emitter it will change is not yet known.
            Command::Change(_, Action::Update(it)) if *clearance == Clearance::All => {
                it.assets.values().filter_map(|it| it.drawn_as()).collect()
            }
            Command::Prop(_, command) => Vec::from_iter(
                command.definition().and_then(|it| it.mould.as_ref()).map(|it| (it.kind, &it.hash)),
            ),
            _ => Vec::new(),
        })
    }

    /// Refuses more cues than there is room for, beside those of the runs and the waiting alerts.
    pub(super) fn check_cues(&self, more: usize) -> Result<(), Refusal> {
        let queued: usize = self.queue.commands().map(|it| it.cues().len()).sum();
        within("cues", (self.runs.cues() + queued + more) as u64, self.ledger.limits.cues)
    }

    pub(super) fn begin_run(&mut self, run: Run) -> Result<Outcome, Refusal> {
        if self.runs.get(&run.id).is_some() {
            return Err(Refusal::Running(run.id));
        }
        self.check_cues(run.cues.len())?;
        let outcome = Outcome {
            run: Some(run.view(self.now).into()),
            ..Outcome::new(self.open, true, Vec::new())
        };
        self.imply();
        self.runs.add(run);
        Ok(outcome)
    }

    /// A run whose cues have all come can still be cancelled while it has emitters or props.
    pub(super) fn cancel(
        &mut self,
        id: String,
        clear: bool,
        keeps_schedule: bool,
    ) -> Result<Vec<EmitterView>, Refusal> {
        let (run, selector) = (self.runs.take(&id), made_by_run(&id));
        match run {
            // It has yet to start, and only what its last time has left is stopped.
            Some(run) if keeps_schedule && run.repeat.is_some() && self.open < run.start => {
                self.runs.add(run)
            }
            Some(run) => {
                self.end_run(&run, NoticeKind::RunCancelled);
                if keeps_schedule && let Some(next) = run.again(self.open) {
                    self.runs.add(next);
                }
            }
            None if self.select(&selector, None)?.is_empty()
                && self.chosen_props(&selector, None).is_empty() =>
            {
                return Err(Refusal::NoRun(id));
            }
            None => {}
        }
        self.end_props(None, &selector, None);
        self.remove_all(&selector, clear, None)
    }

    pub(super) fn drop_runs(&mut self) {
        while let Some(run) = self.runs.take_due(Tick::NEVER) {
            self.end_run(&run, NoticeKind::RunCancelled);
        }
    }

    /// Gives the cues that have come. One that is refused is told of, and the run goes on.
    pub(super) fn give_cues(&mut self) {
        while let Some(mut run) = self.runs.take_due(self.open) {
            if let Some(Cue { at, command }) = run.take_cue()
                && let audience = self
                    .audience_of(&command)
                    .filter(|it| !it.is_open())
                    .unwrap_or(&run.audience)
                    .clone()
                && let Err(refusal) = self.perform(command, None)
            {
                let about = About::Cue {
                    run: run.id.clone(),
                    show: run.show.clone(),
                    at: f64::from(at) / TICKS_PER_SECOND as f64,
                    detail: refusal.to_string(),
                };
                self.stream.notify(Notice {
                    kind: NoticeKind::CueRefused,
                    tick: self.open,
                    about,
                    audience,
                });
            }
            if run.cues_left() > 0 {
                self.runs.add(run);
            } else {
                self.end_run(&run, NoticeKind::RunFinished);
                let from = run.resumption(self.open, self.resumed);
                run.again(from).into_iter().for_each(|it| self.runs.add(it));
            }
        }
    }

    /// That of the emitter or the run that a command is about.
    pub(super) fn audience_of<'a>(&'a self, command: &'a Command) -> Option<&'a Audience> {
        match command {
            Command::Run { audience, .. } => Some(audience),
            Command::Create(_, spec) => Some(&spec.audience),
            Command::Change(id, _) => Some(&self.emitters[self.listed.get(id)?].0.audience),
            _ => None,
        }
    }

    fn end_run(&mut self, Run { id, show, audience, .. }: &Run, kind: NoticeKind) {
        self.emptied = self.emptied.max(self.open);
        if self.queue.overrunning.remove(id) && kind == NoticeKind::RunFinished {
            self.tidy_after(&Started::Run(id.clone()));
        }
        self.stream.notify(Notice {
            kind,
            tick: self.open,
            about: About::Run { run: id.clone(), show: show.clone() },
            audience: audience.clone(),
        });
    }
}
