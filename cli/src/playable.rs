//! What `render` takes its ticks from: an effect, a show or a recording.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use sparkcast_client::{Client, Playback, Recording, Replica};
use sparkcast_import::Options;
use sparkcast_protocol::{Event, Stage, TICKS_PER_SECOND, Tick, Timeline};
use sparkcast_scene::{EmitterSpec, LocalScene};

use crate::effect_file::{Contents, EffectFile};
use crate::emitter_flags::EmitterFlags;
use crate::show_file::{self, ShowFile};
use crate::{effect_file, import_flags, recording_file};

pub enum Playable {
    #[cfg_attr(not(feature = "viewer"), expect(dead_code, reason = "only pictures need the file"))]
    Effect(EffectFile, Box<EmitterSpec>),
    Show(ShowFile),
    Recording(Recording),
}

/// Plays a [`Playable`] into one viewer or timeline, to one tick after another.
pub enum Seeker<'a> {
    Effect {
        scene: Box<LocalScene>,
        stage: Option<Stage>,
    },
    /// With the tick that it is at.
    Show(Box<Client>, Tick),
    /// With any background in place of its own.
    Recording(&'a Recording, Playback, Option<[u8; 4]>),
}

impl Playable {
    pub fn open(
        path: &Path,
        (seed, emitter): (Option<u32>, &EmitterFlags),
        options: &Options,
    ) -> Result<Playable> {
        if recording_file::is_at(path) {
            ensure!(seed.is_none(), "a recording has its own seeds");
            emitter.refuse_for("a recording")?;
            import_flags::refuse(options, "a recording")?;
            return recording_file::load(path).map(Playable::Recording);
        }
        let file = match effect_file::open(path, (options, &emitter.params()), &mut Vec::new())? {
            Contents::Effect(file) => file,
            Contents::Show(show) => return Playable::of_show(Some(path), show, (seed, emitter)),
        };
        let spec = emitter.spec(&file.effect, &file.assets, seed.unwrap_or(0))?;
        Ok(Playable::Effect(file, Box::new(spec)))
    }

    pub fn built_in_show(name: &str, given: (Option<u32>, &EmitterFlags)) -> Result<Playable> {
        let show = sparkcast_server::built_in_show(name).map_err(anyhow::Error::msg)?;
        Playable::of_show(None, show, given)
    }

    fn of_show(
        path: Option<&Path>,
        show: Value,
        (seed, emitter): (Option<u32>, &EmitterFlags),
    ) -> Result<Playable> {
        ensure!(
            emitter.target.is_none(),
            "--target is for an effect, and a show's cues have their own"
        );
        ShowFile::open(path, show, (emitter.params(), seed.unwrap_or(0))).map(Playable::Show)
    }

    /// The tick that comes so long after its start. Without a time, an effect's is a second in.
    pub fn tick_after(&self, time: Option<Tick>) -> Result<Tick> {
        let Playable::Recording(recording) = self else {
            let usual = if let Playable::Effect(..) = self { TICKS_PER_SECOND } else { 0 };
            return Ok(time.unwrap_or(Tick(usual)));
        };
        let tick = recording.first_tick() + time.map_or(0, |it| it.0);
        let seconds = recording_file::seconds(recording);
        ensure!(tick <= recording.last_tick(), "the recording is only {seconds:.2} s long");
        let is_whole = !recording.timeline_at(tick).awaits_colliders();
        ensure!(
            is_whole,
            "the recording ended before the mesh or the heightmap of one of its solids had come"
        );
        Ok(tick)
    }

    /// A recording has its own stage, and takes only a `background`.
    pub fn seeker(&self, stage: Stage, background: Option<[u8; 4]>) -> Result<Seeker<'_>> {
        Ok(match self {
            Playable::Effect(_, spec) => Seeker::Effect {
                scene: Box::new(LocalScene::running(EmitterSpec::clone(spec))?),
                stage: Some(stage),
            },
            Playable::Show(show) => Seeker::Show(show.start(stage)?.into(), Tick(0)),
            Playable::Recording(recording) => {
                Seeker::Recording(recording, Playback::default(), background)
            }
        })
    }

    pub fn timeline_at(&self, tick: Tick) -> Result<Timeline> {
        let mut timeline = Timeline::default();
        self.seeker(Stage::default(), None)?.seek(&mut timeline, tick);
        Ok(timeline)
    }
}

#[cfg(feature = "viewer")]
impl Playable {
    /// A viewer that has its textures and meshes.
    pub fn viewer(&self, gpu: &sparkcast_viewer::Gpu) -> Result<sparkcast_viewer::Viewer> {
        let assets = match self {
            Playable::Effect(file, _) => file.drawn()?,
            Playable::Show(show) => show
                .files()
                .filter_map(|it| it.drawn.as_deref())
                .map(sparkcast_viewer::Asset::decode)
                .collect::<Result<_, _>>()?,
            Playable::Recording(it) => {
                it.assets().map(sparkcast_viewer::Asset::decode).collect::<Result<_, _>>()?
            }
        };
        // A show or a recording is drawn as a live viewer would draw it, to the last bit of each pixel.
        let back_ends = if let Playable::Effect(..) = self {
            sparkcast_viewer::BackEnds::Gpu
        } else {
            sparkcast_viewer::BackEnds::Auto
        };
        let mut viewer = sparkcast_viewer::Viewer::new(gpu).using(back_ends);
        assets.into_iter().for_each(|asset| viewer.keep_asset(asset));
        Ok(viewer)
    }
}

impl Seeker<'_> {
    /// Only a recording can go back.
    pub fn seek(&mut self, replica: &mut impl Replica, tick: Tick) {
        match self {
            Seeker::Recording(recording, playback, background) => {
                playback.seek(recording, replica, tick);
                let own = replica.timeline().stage();
                let stage = background.map(|it| own.with_background(it)).filter(|it| *it != own);
                stage.into_iter().for_each(|stage| _ = replica.apply(Event::Staged { stage }));
            }
            Seeker::Show(client, now) => {
                show_file::play(client, replica, (std::mem::replace(now, tick), tick))
            }
            Seeker::Effect { scene, stage } => {
                scene.pass_to(tick);
                let mut events = scene.take_events();
                if let Some(stage) = stage.take() {
                    replica.load(scene.seek(tick).clone());
                    events = vec![Event::Staged { stage }];
                }
                events.into_iter().for_each(|event| _ = replica.apply(event));
            }
        }
    }
}
