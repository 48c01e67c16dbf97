//! Decides where each emitter is computed: on the CPU, on the GPU, or not at all while no camera sees it.
//!
//! All three give the same particles, so an emitter can move between them on any frame.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use sparkcast_protocol::{
    EmitterHistory, EmitterSerial, Event, Lineage, Program, Standing, Tick, Timeline,
};

use crate::anchor::Anchors;
use crate::plan::Running;
use crate::subset::crowd;
use crate::visibility::{Extent, Frustum};

/// After a longer gap between frames, particles that are costly to bring up are joined anew.
pub const LONGEST_STRIDE: i64 = 30;
/// An emitter is kept for this many ticks after a camera last saw it, since cameras turn back.
const LINGER: i64 = 30;
/// The most steps in catching up an emitter that is skipped. They take the CPU a few milliseconds.
const MAX_SKIPPED_STEPS: u64 = 1 << 20;
/// What is known of an emitter that has moved is worked out again after this many ticks.
const STALE: i64 = 30;

/// Which back ends a viewer uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackEnds {
    /// Both, and it skips what no camera sees.
    #[default]
    Auto,
    /// The GPU's, for everything.
    Gpu,
}

/// How many particles the CPU takes.
#[derive(Clone, Copy)]
pub struct Shares {
    /// Of an emitter that it keeps for good. It steps a larger one while its shaders are compiled.
    pub small: u64,
    /// In all.
    pub total: u64,
    /// The most steps in catching up one emitter.
    pub steps: u64,
}

impl Shares {
    /// For a viewer with no GPU.
    pub const ALL: Shares = Shares { small: u64::MAX, total: u64::MAX, steps: u64::MAX };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// It has no particles.
    Nowhere,
    Skipped,
    /// For its turn to be caught up.
    Waiting,
    Cpu,
    /// On the CPU, wherever the others are.
    Early,
    Gpu,
}

/// What follows from an emitter's history.
#[derive(Clone, Copy)]
struct Estimate {
    /// About the most that it has at once.
    particles: u64,
    steps: u64,
    /// The ticks after which its first particles that matter were born, and had lived a whole life.
    youth: (Tick, Tick),
    last_death: Tick,
    extent: Extent,
    is_sorted: bool,
    /// Whether its shaders are known to have been compiled.
    is_ready: bool,
    /// The first tick on which this may be wrong, or far too cautious.
    until: Tick,
}

struct Entry {
    place: Place,
    estimate: Option<Estimate>,
    seen: Tick,
}

/// The emitters of each kind, in order.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Places {
    pub skipped: Vec<EmitterSerial>,
    pub cpu: Vec<EmitterSerial>,
    pub gpu: Vec<EmitterSerial>,
    /// About the most that the CPU has.
    pub cpu_particles: u64,
    /// Whether any are left for a later frame.
    pub is_behind: bool,
}

impl Places {
    /// A key that sorts emitters into drawing order. The CPU's emitters between two of the GPU's share one.
    pub fn stretch_of(&self, emitter: EmitterSerial) -> (usize, bool) {
        let found = self.gpu.binary_search(&emitter);
        (found.unwrap_or_else(|next| next), found.is_ok())
    }
}

#[derive(Default)]
pub struct Division {
    pub back_ends: BackEnds,
    entries: BTreeMap<EmitterSerial, Entry>,
    /// Those of the last frame that was drawn, and its tick and number.
    cameras: Vec<Frustum>,
    drawn: (Tick, u64),
}

/// About the most that a program has at once, without manual bursts.
pub fn particles_of(program: &Program, lineages: &[Lineage]) -> u64 {
    let of = |it: &Lineage| crowd(&program.layers[it.root]).saturating_mul(it.fanout().into());
    lineages.iter().map(of).fold(0, u64::saturating_add)
}

impl Estimate {
    fn of(timeline: &Timeline, history: &EmitterHistory, tick: Tick) -> Estimate {
        let (reach, editions) = (timeline.reach(history), || Running::each_of(timeline, history));
        let in_bursts = |Running { edition, program, lineages, .. }: Running| -> u64 {
            let bursts = edition.bursts.iter().filter(|it| it.tick > tick - reach);
            let fired = bursts.flat_map(|burst| {
                let fired =
                    lineages.iter().filter(|it| burst.fires(it.root, &program.layers[it.root]));
                fired.map(|it| u64::from(burst.count) * u64::from(it.fanout()))
            });
            fired.sum()
        };
        let alive = editions().filter(|it| timeline.last_death(it.edition) > tick);
        let copies =
            history.intensity.corners_from(tick - reach).max().unwrap_or_default().copies();
        let usual = alive.map(|it| particles_of(it.program, it.lineages)).max().unwrap_or(0);
        let bursts: u64 = editions().map(in_bursts).sum();
        let particles = usual.saturating_mul(copies.into()).saturating_add(bursts);

        let is_recent = |motion: Option<RangeInclusive<Tick>>, ticks| {
            motion.is_some_and(|it| *it.end() > tick - ticks)
        };
        let mut values = history.values.iter().flat_map(|it| &it.1);
        let motions = [history.position.motion(), history.target.motion(), history.pose_motion()];
        let has_moved = motions.into_iter().any(|it| is_recent(it, reach));
        let until = match values.any(|it| is_recent(it.1.motion(), 0)) {
            true => tick + 1,
            false if has_moved || bursts > 0 || !history.replaced.is_empty() => tick + STALE,
            false => Tick::NEVER,
        };
        let windows = history
            .editions()
            .flat_map(|it| it.windows.during(&(tick - reach..Tick::NEVER)).next());
        let fired = history
            .editions()
            .flat_map(|it| &it.bursts)
            .map(|it| it.tick)
            .filter(|&it| it > tick - reach);
        let first = windows.map(|it| it.from).chain(fired).fold(Tick::NEVER, Tick::min);
        let last_death =
            history.editions().map(|it| timeline.last_death(it)).fold(Tick::DAWN, Tick::max);
        Estimate {
            particles,
            steps: particles.saturating_mul(reach as u64) / 2,
            youth: (first, first + reach.max(1)),
            last_death: last_death.min(history.cleared.unwrap_or(Tick::NEVER)),
            extent: Extent::of(timeline, history, tick),
            is_sorted: editions().flat_map(|it| &it.program.layers).any(|it| it.look.is_sorted),
            is_ready: false,
            until,
        }
    }

    /// About how many steps a join on a tick takes.
    fn steps_by(&self, tick: Tick) -> u64 {
        let (first, grown) = self.youth;
        // What was born since the last frame is no catching up.
        let age = if tick - first > LONGEST_STRIDE { tick.min(grown) - first } else { 0 };
        self.steps * age as u64 / (grown - first) as u64
    }

    fn is_seen(
        &self,
        history: &EmitterHistory,
        (anchors, y_down): (&Anchors, bool),
        by: &[Frustum],
    ) -> bool {
        let anchor = history.anchor.as_deref().and_then(|name| anchors.path(name));
        let extent = anchor.map_or(self.extent, |it| self.extent.anchored(it, y_down));
        by.iter().any(|camera| camera.sees(extent, history.visible_within))
    }
}

impl Division {
    /// For another timeline, or an earlier tick.
    pub fn reset(&mut self) {
        self.entries.clear();
    }

    /// For an emitter whose history has changed.
    pub fn outdate(&mut self, emitter: EmitterSerial) {
        self.entries.entry(emitter).and_modify(|it| it.estimate = None);
    }

    /// Takes every event, since some change what an emitter shows without causing a `Rewrite`.
    pub fn hear(&mut self, event: &Event) {
        if let Event::Tuned { emitter, .. }
        | Event::Faded { emitter, .. }
        | Event::Recast { emitter, .. } = event
        {
            self.outdate(*emitter);
        }
    }

    /// Makes a change to the timeline. Emitters that read the level run only while it has all of its
    /// colliders, so this also says whether the change has started or stopped them.
    pub fn change_timeline<T>(
        &mut self,
        timeline: &mut Timeline,
        change: impl FnOnce(&mut Timeline) -> T,
    ) -> (T, bool) {
        let is_whole = |it: &Timeline| it.level().lacking().next().is_none();
        let (was_whole, result) = (is_whole(timeline), change(timeline));
        let has_changed = is_whole(timeline) != was_whole;
        if has_changed {
            self.entries.values_mut().for_each(|it| it.estimate = None);
        }
        (result, has_changed)
    }

    /// Notes what a camera sees in a frame. Says whether any of that has been skipped.
    pub fn look(
        &mut self,
        timeline: &Timeline,
        anchors: &Anchors,
        camera: Frustum,
        now: (Tick, u64),
    ) -> bool {
        if std::mem::replace(&mut self.drawn, now) != now || self.cameras.len() >= 64 {
            self.cameras.clear();
        }
        self.cameras.push(camera);
        let (placing, mut is_missing) = ((anchors, timeline.stage().y_down), false);
        for (&serial, Entry { place, estimate, seen }) in &mut self.entries {
            let is_seen = || {
                let history = timeline.emitter(serial);
                history.is_some_and(|history| {
                    history.standing != Standing::Confirmed
                        && estimate.is_none_or(|it| it.is_seen(history, placing, &[camera]))
                })
            };
            if *place != Place::Nowhere && is_seen() {
                (*seen, is_missing) = (now.0, is_missing || *place == Place::Skipped);
            }
        }
        is_missing
    }

    /// `is_ready` has an edition's shaders compiled, and says whether they are. Once the CPU has
    /// `allowance` steps to catch up on, more emitters wait for a later frame.
    pub fn divide(
        &mut self,
        (timeline, present): (&Timeline, Tick),
        (anchors, shares, mut allowance): (&Anchors, Shares, u64),
        mut is_ready: impl FnMut(Running) -> bool,
    ) -> Places {
        let mut places = Places::default();
        if self.back_ends == BackEnds::Gpu {
            return Places { gpu: timeline.emitters().map(|it| it.serial).collect(), ..places };
        }
        let (mut old, mut all) =
            (std::mem::take(&mut self.entries).into_iter().peekable(), Vec::new());
        for history in timeline.emitters() {
            while old.next_if(|it| it.0 < history.serial).is_some() {}
            let new = Entry { place: Place::Nowhere, estimate: None, seen: Tick::DAWN };
            let mut entry = old.next_if(|it| it.0 == history.serial).map_or(new, |it| it.1);
            entry.estimate.take_if(|it| it.until <= present);
            let is_new = entry.estimate.is_none();
            let estimate =
                entry.estimate.get_or_insert_with(|| Estimate::of(timeline, history, present));
            let placing = (anchors, timeline.stage().y_down);
            if self.cameras.is_empty()
                || is_new && estimate.is_seen(history, placing, &self.cameras)
            {
                entry.seen = present;
            }
            let is_hidden = entry.seen < self.drawn.0.min(present) - LINGER;
            // The GPU keeps what it has, unless that would make a frame wait.
            let is_small = (estimate.particles <= shares.small || estimate.is_sorted)
                && entry.place != Place::Gpu;
            entry.place = if estimate.last_death <= present {
                Place::Nowhere
            } else if is_hidden && estimate.steps <= MAX_SKIPPED_STEPS
                || history.standing == Standing::Confirmed
            {
                Place::Skipped
            } else if history.standing == Standing::Early {
                // A tally can leave out only the CPU's.
                Place::Early
            } else {
                if !is_small && !estimate.is_ready {
                    let unready = Running::each_of(timeline, history).filter(|&it| !is_ready(it));
                    estimate.is_ready = unready.count() == 0;
                }
                let fits = estimate.steps <= shares.steps
                    && places.cpu_particles + estimate.particles <= shares.total;
                let owed = if entry.place == Place::Cpu { 0 } else { estimate.steps_by(present) };
                if !fits || !is_small && estimate.is_ready {
                    Place::Gpu
                } else if owed > 0 && allowance == 0 {
                    Place::Waiting
                } else {
                    allowance = allowance.saturating_sub(owed);
                    Place::Cpu
                }
            };
            places.cpu_particles += if matches!(entry.place, Place::Cpu | Place::Early) {
                estimate.particles
            } else {
                0
            };
            all.push((history.serial, entry));
        }
        // Layers are sorted with each other, so all of those are in one place.
        let is_sorted = |it: &Entry| it.estimate.is_some_and(|it| it.is_sorted);
        let sorts_on_gpu = all.iter().any(|(_, it)| it.place == Place::Gpu && is_sorted(it));
        for (serial, entry) in &all {
            match entry.place {
                Place::Nowhere => {}
                Place::Waiting => places.is_behind = true,
                Place::Skipped => places.skipped.push(*serial),
                Place::Early => places.cpu.push(*serial),
                Place::Cpu if !(sorts_on_gpu && is_sorted(entry)) => places.cpu.push(*serial),
                Place::Cpu | Place::Gpu => places.gpu.push(*serial),
            }
        }
        self.entries = all.into_iter().collect();
        places
    }
}
