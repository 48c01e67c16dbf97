//! A timeline and its particles on the GPU. The caller owns the loop and the clock.

use sparkcast_protocol::{EmitterHistory, Event, Rewrite, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_sim::Tally;

use crate::draw::Renderer;
use crate::simulation::{PendingTally, Simulation};
use crate::{Camera, Canvas, Error, Gpu, Moment};

/// Reproduces a scene's particles, and draws them.
pub struct Viewer {
    gpu: Gpu,
    timeline: Timeline,
    moment: Moment,
    simulation: Simulation,
    /// Made when first needed: a checksum alone needs none.
    renderer: Option<Renderer>,
}

impl Viewer {
    /// A viewer of an empty scene.
    pub fn new(gpu: &Gpu) -> Viewer {
        Viewer {
            gpu: gpu.clone(),
            timeline: Timeline::default(),
            moment: Tick::DAWN.into(),
            simulation: Simulation::new(gpu),
            renderer: None,
        }
    }

    /// What it knows of the scene.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Replaces all that it knows.
    pub fn load(&mut self, timeline: Timeline) {
        self.timeline = timeline;
        self.simulation.reset();
        self.timeline.emitters().for_each(|history| self.mention_if_skipped(history));
    }

    /// Takes in an event, early or late, and says what it changed.
    pub fn apply(&mut self, event: Event) -> Option<Rewrite> {
        let created = if let Event::Created { emitter, .. } = event { Some(emitter) } else { None };
        let rewrite = self.timeline.apply(event);
        if let Some(history) = created.and_then(|serial| self.timeline.emitter(serial)) {
            self.mention_if_skipped(history);
        }
        rewrite.inspect(|&rewrite| self.simulation.rewrite(rewrite))
    }

    /// Brings the particles to a moment, earlier or later. It does not wait for the GPU.
    pub fn advance(&mut self, moment: impl Into<Moment>) -> Result<(), Error> {
        let last = std::mem::replace(&mut self.moment, moment.into()).tick;
        let present = self.moment.tick;
        if present.0 / TICKS_PER_SECOND != last.0 / TICKS_PER_SECOND {
            self.timeline.trim(present - Timeline::HISTORY);
        }
        self.simulation.advance(&self.timeline, present)
    }

    /// The count and checksum of the particles as of the last [`advance`](Self::advance).
    pub fn tally(&mut self) -> Result<Tally, Error> {
        self.start_tally()?.wait()
    }

    /// Draws the particles as of the last [`advance`](Self::advance).
    pub fn draw(&mut self, camera: &Camera, canvas: &Canvas) -> Result<(), Error> {
        self.draw_into(camera, &canvas.texture)
    }

    pub(crate) fn start_tally(&mut self) -> Result<PendingTally, Error> {
        self.simulation.tally()
    }

    pub(crate) fn draw_into(
        &mut self,
        camera: &Camera,
        target: &wgpu::Texture,
    ) -> Result<(), Error> {
        let renderer = self.renderer.get_or_insert_with(|| Renderer::new(&self.gpu));
        renderer.draw(&self.simulation, self.moment.behind, self.timeline.stage(), camera, target);
        self.gpu.check()
    }

    fn mention_if_skipped(&self, history: &EmitterHistory) {
        if let Some(problem) = self.timeline.problem(history) {
            tracing::warn!("emitter {:?} is left out: {problem}", history.id);
        }
    }
}
