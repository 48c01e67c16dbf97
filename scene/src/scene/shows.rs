//! Begins and cancels runs, and gives their cues.

use sparkcast_protocol::{AssetHash, AssetKind, TICKS_PER_SECOND, Tick};

use super::Scene;
use crate::budget::within;
use crate::runs::Run;
use crate::{
    About, Action, Command, Cue, EmitterView, Notice, NoticeKind, Outcome, RUN_LABEL, Refusal,
    RunView, Selector, Start,
};

pub(super) fn made_by_run(id: &str) -> Selector {
    Selector::Labelled(vec![(RUN_LABEL.to_owned(), id.to_owned())])
}

impl Scene {
    /// The runs that have cues to come, in order of id.
    pub fn runs(&self) -> impl Iterator<Item = RunView> {
        self.runs.all().map(Run::view)
    }

    /// The stored textures and meshes that those cues will draw with.
    pub(super) fn cued_assets(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.runs.all().flat_map(|run| &run.cues).flat_map(|cue| match &cue.command {
            Command::Create(_, spec) => spec.compiled.program.assets().collect(),
            Command::Change(_, Action::Update(it)) => {
                it.assets.values().filter_map(|it| it.drawn_as()).collect()
            }
            Command::Prop(_, command) => Vec::from_iter(
                command.definition().and_then(|it| it.mould.as_ref()).map(|it| (it.kind, &it.hash)),
            ),
            _ => Vec::new(),
        })
    }

    pub(super) fn begin_run(
        &mut self,
        id: String,
        show: String,
        start: Start,
        cues: Vec<Cue>,
    ) -> Result<Outcome, Refusal> {
        if self.runs.get(&id).is_some() {
            return Err(Refusal::Running(id));
        }
        within("cues", (self.runs.cues() + cues.len()) as u64, self.ledger.limits.cues)?;
        let run = Run { id, show, start: start.after(self.open), cues: cues.into() };
        let outcome =
            Outcome { run: Some(run.view().into()), ..Outcome::new(self.open, true, Vec::new()) };
        self.imply();
        self.runs.add(run);
        Ok(outcome)
    }

    /// A run whose cues have all come can still be cancelled while it has emitters or props.
    pub(super) fn cancel(&mut self, id: String, clear: bool) -> Result<Vec<EmitterView>, Refusal> {
        let (run, selector) = (self.runs.take(&id), made_by_run(&id));
        match run {
            Some(run) => self.end_run(run, NoticeKind::RunCancelled),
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
            self.end_run(run, NoticeKind::RunCancelled);
        }
    }

    /// Gives the cues that have come. One that is refused is told of, and the run goes on.
    pub(super) fn give_cues(&mut self) {
        while let Some(mut run) = self.runs.take_due(self.open) {
            if let Some(Cue { at, command }) = run.cues.pop_front()
                && let Err(refusal) = self.perform(command, None)
            {
                let about = About::Cue {
                    run: run.id.clone(),
                    show: run.show.clone(),
                    at: f64::from(at) / TICKS_PER_SECOND as f64,
                    detail: refusal.to_string(),
                };
                self.stream.notify(Notice { kind: NoticeKind::CueRefused, tick: self.open, about });
            }
            match run.cues.is_empty() {
                true => self.end_run(run, NoticeKind::RunFinished),
                false => self.runs.add(run),
            }
        }
    }

    fn end_run(&mut self, Run { id, show, .. }: Run, kind: NoticeKind) {
        self.emptied = self.emptied.max(self.open);
        self.stream.notify(Notice { kind, tick: self.open, about: About::Run { run: id, show } });
    }
}
