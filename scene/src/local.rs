//! A scene with no server, on the caller's clock.

use std::ops::RangeInclusive;

use sparkcast_effect::Effect;
use sparkcast_protocol::{Collider, Event, ParticleEvent, Program, Seed, Stage, Tick, Timeline};
use sparkcast_sim::Reporter;

use crate::{Command, EmitterId, EmitterSpec, Entry, Outcome, Refusal, Scene, Settings};

/// A scene whose clock starts at tick 0 and moves only when told. It has no lead and the largest
/// budget.
pub struct LocalScene {
    scene: Scene,
    reporter: Reporter,
}

impl Default for LocalScene {
    fn default() -> LocalScene {
        LocalScene::staged(Stage::default())
    }
}

impl LocalScene {
    /// An empty scene that is drawn with these settings.
    pub fn staged(stage: Stage) -> LocalScene {
        let settings =
            Settings { lead: 0, budget: Program::MAX_PARTICLES, stage, ..Settings::default() };
        let scene = Scene::declared(Settings { stage: Stage::default(), ..settings });
        let mut local = LocalScene { scene, reporter: Reporter::default() };
        local.submit(Command::Open(settings)).expect("an empty scene fits any settings");
        local
    }

    /// The id of the emitter that [`playing`](Self::playing) makes.
    pub fn first_id() -> EmitterId {
        EmitterId("effect".to_owned())
    }

    /// A scene with one emitter at the origin, started at tick 0.
    pub fn playing(effect: &Effect, seed: Seed) -> Result<LocalScene, Refusal> {
        LocalScene::running(EmitterSpec::new(effect.compiled().clone(), seed))
    }

    /// Likewise with any emitter.
    pub fn running(spec: EmitterSpec) -> Result<LocalScene, Refusal> {
        let mut local = LocalScene::default();
        local.submit(Command::Create(Self::first_id(), Box::new(spec))).map(|_| local)
    }

    /// Applies a command, which takes effect on the present tick.
    pub fn submit(&mut self, command: Command) -> Result<Outcome, Refusal> {
        self.scene.apply(Entry { stamp: self.scene.now().micros(), command })
    }

    /// See [`Scene::font_user`].
    pub fn font_user(&self, id: &EmitterId) -> Option<crate::FontUser> {
        self.scene.font_user(id)
    }

    /// See [`Timeline::supply`].
    pub fn supply(&mut self, collider: Collider) {
        self.scene.supply(collider);
    }

    /// Whether every emitter has stopped for good, and its particles have gone.
    pub fn is_over(&self) -> bool {
        self.scene.is_over()
    }

    /// When the last of the cues that are still to come does, or else the present.
    pub fn last_cue(&self) -> Tick {
        self.scene
            .runs(&sparkcast_protocol::Clearance::All)
            .map(|it| it.end_tick)
            .fold(self.scene.now(), Tick::max)
    }

    /// Lets time pass.
    pub fn pass_to(&mut self, tick: Tick) {
        self.scene.advance(tick.micros());
        self.scene.take_notices();
    }

    /// Likewise, and gives the timeline as it then is.
    pub fn seek(&mut self, tick: Tick) -> &Timeline {
        self.pass_to(tick);
        self.scene.timeline()
    }

    /// What the layers with `events` report on some past ticks, as far as those are remembered. No
    /// command may come for those ticks afterwards.
    pub fn particle_events(
        &mut self,
        ticks: RangeInclusive<Tick>,
    ) -> impl Iterator<Item = ParticleEvent> + use<> {
        let timeline = self.scene.reporters_since(*ticks.start());
        self.reporter.events(&timeline, ticks).into_iter().map(|(_, event)| event)
    }

    /// The events since this was last called, for a viewer to apply.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.scene.take_events()
    }
}
