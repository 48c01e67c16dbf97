//! A timeline and its particles on the GPU. The caller owns the loop and the clock.

mod preload;

use std::sync::Arc;
use std::task::Poll;

use sparkcast_client::{Replica, Sample};
use sparkcast_protocol::{
    AssetHash, AssetKind, Collider, EmitterHistory, Event, Light, Program, Rewrite,
    TICKS_PER_SECOND, Tick, Timeline,
};
use sparkcast_sim::Tally;
use sparkcast_sim::auditor::Auditor;
use sparkcast_sim::division::{BackEnds, Division, Places};
use sparkcast_sim::plan::Running;
use sparkcast_sim::subset::MAX_HALVINGS;

use self::preload::Preload;
pub use self::preload::Progress;
use crate::draw::{Renderer, StoredAssets, Subject, Views};
use crate::simulation::{PendingTally, Simulation};
use crate::{Anchor, Asset, Bitmap, Camera, Canvas, Error, Gpu, Moment, Splats, Target, Tile};

/// Reproduces a scene's particles, and draws them.
pub struct Viewer {
    #[doc(hidden)]
    pub gpu: Gpu,
    timeline: Timeline,
    #[doc(hidden)]
    pub moment: Moment,
    /// How often it has advanced.
    #[doc(hidden)]
    pub frames: u64,
    /// Its particles, as a window last counted them.
    #[doc(hidden)]
    pub counted: Option<u64>,
    simulation: Simulation,
    division: Division,
    auditor: Auditor<PendingTally>,
    /// A tick that is still to be shown, however far the scene has gone on.
    pub(crate) awaited: Tick,
    stored_assets: StoredAssets,
    preload: Preload,
    splats: Splats,
    light: Option<Light>,
    tile: Tile,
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
            frames: 0,
            counted: None,
            simulation: Simulation::new(gpu),
            division: Division::default(),
            auditor: Auditor::default(),
            awaited: Tick::NEVER,
            stored_assets: StoredAssets::default(),
            preload: Preload::default(),
            splats: Splats::default(),
            light: None,
            tile: Tile::WHOLE,
            renderer: None,
        }
    }

    /// Goes on with another device, as after the loss of one. The next [`advance`](Self::advance) is a join.
    pub fn set_gpu(&mut self, gpu: &Gpu) {
        self.simulation.move_to(gpu);
        self.division.reset();
        self.stored_assets.unload();
        self.preload.start_over();
        (self.gpu, self.auditor, self.renderer) = (gpu.clone(), Auditor::default(), None);
    }

    /// What it knows of the scene.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Replaces all that it knows.
    pub fn load(&mut self, timeline: Timeline) {
        self.timeline = timeline;
        self.list_preloads();
        self.simulation.reset();
        self.division.reset();
        self.auditor = Auditor::default();
        self.timeline.emitters().for_each(|history| self.mention_if_skipped(history));
    }

    /// Takes in an event, early or late, and says what it changed.
    #[doc(hidden)]
    pub fn apply(&mut self, event: Event) -> Option<Rewrite> {
        let mut reprogrammed = None;
        match event {
            Event::Created { emitter, .. } | Event::Edited { emitter, .. } => {
                reprogrammed = Some(emitter)
            }
            Event::Tinted { .. }
            | Event::Tuned { .. }
            | Event::Faded { .. }
            | Event::Recast { .. } => self.simulation.refresh(),
            Event::Forgotten { tick, .. } | Event::Outlived { tick, .. } if tick > self.awaited => {
                return None;
            }
            _ => {}
        }
        self.division.hear(&event);
        let changes_preload = matches!(event, Event::Preloaded { .. });
        let rewrite = self.change_timeline(|it| it.apply(event));
        if changes_preload {
            self.list_preloads();
        }
        if let Some(history) = reprogrammed.and_then(|serial| self.timeline.emitter(serial)) {
            self.mention_if_skipped(history);
        }
        rewrite.inspect(|&rewrite| {
            self.simulation.rewrite(rewrite);
            self.division.outdate(rewrite.emitter);
            self.auditor.rewrite(rewrite.from);
        })
    }

    /// Places an anchor as of the next [`advance`](Self::advance). It glides there from where it was
    /// at the last, leaving a trail. Until one is placed, its emitters are drawn where they are.
    pub fn set_anchor(&mut self, name: &str, anchor: Anchor) {
        if self.simulation.anchors.place(name, anchor, false) {
            self.simulation.refresh();
        }
    }

    /// Likewise, leaving no trail.
    pub fn teleport_anchor(&mut self, name: &str, anchor: Anchor) {
        self.simulation.anchors.place(name, anchor, true);
        self.simulation.refresh();
    }

    /// Forgets an anchor, and where it has been.
    pub fn remove_anchor(&mut self, name: &str) {
        self.simulation.anchors.remove(name);
        self.simulation.refresh();
    }

    /// Gives it a stored texture or mesh. Until then it draws a dot for the one, and nothing for the other.
    #[doc(hidden)]
    pub fn add_asset(&mut self, asset: impl Into<Asset>) {
        let asset = asset.into();
        self.stored_assets.evict(&self.timeline);
        let is_asked_for = self.preload.assets().any(|it| *it.1 == asset.hash);
        self.stored_assets.add(asset, is_asked_for);
    }

    /// Gives it a texture or a mesh that cannot be fetched again, such as a recording's, for as long as it lasts.
    pub fn keep_asset(&mut self, asset: Asset) {
        self.stored_assets.add(asset, true);
    }

    /// Likewise a texture.
    pub fn keep_texture(&mut self, bitmap: Bitmap) {
        self.keep_asset(bitmap.into());
    }

    /// The stored textures and meshes that the scene draws with and it does not have.
    pub(crate) fn missing_assets(&self) -> impl Iterator<Item = (AssetKind, &AssetHash)> {
        self.timeline
            .assets()
            .chain(self.preload.assets())
            .filter(|it| !self.stored_assets.has(it.1))
    }

    /// Chooses how small additive particles are drawn.
    #[doc(hidden)]
    pub fn set_splats(&mut self, splats: Splats) {
        self.splats = splats;
    }

    /// Chooses where particles are computed.
    #[doc(hidden)]
    pub fn using(mut self, back_ends: BackEnds) -> Viewer {
        self.division.back_ends = back_ends;
        self
    }

    /// How many emitters the last frame skipped, and how many it gave to the CPU and to the GPU.
    #[doc(hidden)]
    pub fn places(&self) -> [usize; 3] {
        let Places { skipped, cpu, gpu, .. } = &self.simulation.places;
        [skipped, cpu, gpu].map(Vec::len)
    }

    /// Shades the layers that are `lit` with a game's own light, or with `None` the scene's again.
    pub fn set_light(&mut self, light: Option<Light>) {
        self.light = light;
    }

    /// Has it draw one screen's part of what a camera sees.
    pub fn set_tile(&mut self, tile: Tile) {
        self.tile = tile;
    }

    /// Keeps only about one particle in 2 to the power of `halvings`, up to 12, chosen by identity.
    /// Those are exact. A change makes the next [`advance`](Self::advance) a join.
    pub fn thin(&mut self, halvings: u32) {
        self.simulation.thin(halvings.min(MAX_HALVINGS));
    }

    /// Has each [`advance`](Self::advance) spend about this many steps on a join or a replay, and
    /// leave out the particles that it has yet to come to. `None`, the default, has it finish.
    pub fn limit_catch_up(&mut self, steps: Option<u64>) {
        self.simulation.allowance = steps.map_or(u64::MAX, |steps| steps.max(1));
    }

    /// Whether the last [`advance`](Self::advance) left particles for a later one, or they wait for the level.
    pub fn is_catching_up(&self) -> bool {
        self.simulation.plan.is_behind
            || self.simulation.places.is_behind
            || self.timeline.awaits_colliders()
    }

    /// How many slots the last [`advance`](Self::advance) worked on.
    #[doc(hidden)]
    pub fn slots(&self) -> u64 {
        self.simulation.plan.slots
            + (self.simulation.places.cpu_particles >> self.simulation.halvings)
    }

    /// Brings the particles to a moment, earlier or later. It does not wait for the GPU.
    pub fn advance(&mut self, moment: impl Into<Moment>) -> Result<(), Error> {
        let last = std::mem::replace(&mut self.moment, moment.into()).tick;
        let present = self.moment.tick;
        self.frames += 1;
        if present.0 / TICKS_PER_SECOND != last.0 / TICKS_PER_SECOND {
            self.change_timeline(|it| it.trim(present - Timeline::HISTORY));
        }
        self.preload_next()?;
        self.simulation.anchors.advance(&self.timeline, last, present);
        if present < last {
            self.division.reset();
        }
        for (tick, halvings) in self.auditor.due(&self.timeline, self.simulation.present(), present)
        {
            self.simulate(tick)?;
            if !self.is_catching_up() {
                self.auditor.keep(tick, self.simulation.tally(&self.timeline, Some(halvings))?);
            }
        }
        self.simulate(present)
    }

    fn simulate(&mut self, tick: Tick) -> Result<(), Error> {
        let Viewer { gpu, timeline, simulation, renderer, stored_assets, .. } = self;
        let (shares, anchors) = (gpu.shares(), std::mem::take(&mut simulation.anchors));
        let allowance = simulation.allowance;
        let is_ready = |Running { history, program, lineages, .. }: Running| {
            !gpu.compiles_aside || {
                let is_posed = history.pose_motion().is_some() || history.destination().has_pose();
                let is_anchored =
                    history.anchor.as_deref().and_then(|it| anchors.path(it)).is_some();
                let (is_ready, runs) =
                    simulation.request(program, lineages, [is_posed, is_anchored]);
                renderer.as_mut().is_none_or(|it| it.request(&runs, stored_assets)) && is_ready
            }
        };
        let places =
            self.division.divide((timeline, tick), (&anchors, shares, allowance), is_ready);
        simulation.anchors = anchors;
        simulation.place(places);
        simulation.advance(timeline, tick)
    }

    /// The count and checksum of the particles as of the last [`advance`](Self::advance). They are the
    /// scene's unless it is [thinned](Self::thin) or [catching up](Self::is_catching_up).
    pub fn tally(&mut self) -> Result<Tally, Error> {
        self.simulation.tally(&self.timeline, None)?.wait()
    }

    /// Draws the scene as of the last [`advance`](Self::advance), on its background.
    pub fn draw(&mut self, camera: &Camera, canvas: &Canvas) -> Result<(), Error> {
        self.draw_into(camera, &canvas.target())
    }

    /// Adds the particles to a picture of the caller's own, as often as there are cameras. It submits
    /// its work to the queue, so what they go over has to be submitted first.
    pub fn draw_into(&mut self, camera: &Camera, target: &Target) -> Result<(), Error> {
        target.check(&self.gpu)?;
        let views = Views::of(camera, self.tile, target, self.timeline.stage());
        let now = (self.simulation.present(), self.frames);
        if self.division.look(&self.timeline, &self.simulation.anchors, views.frustum, now) {
            self.simulate(now.0)?;
        }
        let stage = self.timeline.stage();
        let subject = Subject {
            timeline: &self.timeline,
            simulation: &self.simulation,
            stored_assets: &mut self.stored_assets,
            behind: self.moment.behind,
            stage: stage.with_light(self.light.unwrap_or(stage.light)),
            splats: self.splats,
        };
        self.renderer
            .get_or_insert_with(|| Renderer::new(&self.gpu))
            .draw(subject, views, self.tile, target)
    }

    /// Starts counting the particles that it has not skipped.
    #[doc(hidden)]
    pub fn start_tally(&mut self) -> Result<PendingTally, Error> {
        self.simulation.tally_computed(&self.timeline, None)
    }

    fn change_timeline<T>(&mut self, change: impl FnOnce(&mut Timeline) -> T) -> T {
        let (result, have_emitters_changed) =
            self.division.change_timeline(&mut self.timeline, change);
        if have_emitters_changed {
            self.simulation.refresh();
        }
        result
    }

    fn mention_if_skipped(&self, history: &EmitterHistory) {
        if let Some(problem) = self.timeline.problem(&history.current) {
            tracing::warn!("emitter {:?} is left out: {problem}", history.id);
        }
    }
}

impl Replica for Viewer {
    fn load(&mut self, timeline: Timeline) {
        Viewer::load(self, timeline);
    }

    fn apply(&mut self, event: Event) -> Option<Rewrite> {
        Viewer::apply(self, event)
    }

    fn trim(&mut self, earliest: Tick) {
        let earliest = earliest.min(self.awaited);
        self.change_timeline(|it| it.trim(earliest));
    }

    fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    fn supply(&mut self, collider: Collider) {
        self.change_timeline(|it| it.supply(collider));
    }

    fn preload(&mut self, effect: String, program: Arc<Program>) {
        self.preload.asked.insert(effect, program);
        self.list_preloads();
    }

    fn expect_audit(&mut self, tick: Tick, halvings: u32) {
        self.auditor.expect(tick, halvings);
    }

    fn sample(&mut self, tick: Tick) -> Poll<Option<Sample>> {
        self.auditor.take(tick, PendingTally::is_ready).map(|it| Some(it?.wait().ok()?.into()))
    }
}

#[cfg(test)]
mod compiling_test;
#[cfg(test)]
mod healing_test;
