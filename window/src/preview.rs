//! An effect with no server, as it is being edited.

use std::time::{Duration, Instant};

use serde_json::json;
use sparkcast_effect::json::Node;
use sparkcast_effect::{Effect, Overrides, Textures, gallery};
use sparkcast_protocol::{Event, Position, Seed, Setup, Stage};
use sparkcast_scene::{Command, EmitterId, EmitterSpec, LocalScene, Selector, Update};

use crate::feed::{FIRED_LIFETIME, Feed, FeedState, Handle, Wish};
use sparkcast_viewer::{Bitmap, Moment, Viewer};

const CHECK_INTERVAL: Duration = Duration::from_millis(150);
/// A drag's moves glide for this many ticks.
const GLIDE: u32 = 2;

type Reload = Box<dyn FnMut() -> Option<Result<Draft, String>>>;

/// One version of an effect.
pub struct Draft {
    /// What to play.
    pub effect: Effect,
    /// The stored textures that it draws with.
    pub textures: Vec<Bitmap>,
}

/// Plays an effect, and plays it again whenever it has ended or changed.
pub struct Preview {
    name: String,
    draft: Draft,
    stage: Option<Stage>,
    reload: Reload,
    /// Why the latest version is not the one that is playing.
    error: Option<String>,
    scene: LocalScene,
    started: Instant,
    checked: Instant,
    fired: u64,
    gallery: Vec<String>,
}

impl Preview {
    /// `reload` is asked several times a second for a new version, or for what is wrong with one.
    /// The last good version keeps playing.
    pub fn new(
        name: String,
        draft: Draft,
        stage: Stage,
        reload: impl FnMut() -> Option<Result<Draft, String>> + 'static,
    ) -> Preview {
        let (now, scene, reload) = (Instant::now(), LocalScene::default(), Box::new(reload));
        Preview {
            name,
            draft,
            stage: Some(stage),
            reload,
            error: None,
            scene,
            started: now,
            checked: now,
            fired: 0,
            gallery: gallery::all().map(|(name, _)| name.to_owned()).collect(),
        }
    }

    fn check(&mut self) {
        match (self.reload)() {
            Some(Ok(draft)) => {
                (self.draft, self.error) = (draft, None);
                _ = self.scene.submit(Command::Remove {
                    selector: Selector::Labelled(Vec::new()),
                    clear: true,
                });
            }
            Some(Err(error)) => {
                tracing::warn!("{error}");
                self.error = Some(error);
            }
            None => {}
        }
        if !self.scene.has_emitter(&LocalScene::first_id()) {
            let spec =
                EmitterSpec::new(self.draft.effect.compiled().clone(), Seed(fastrand::u32(..)));
            if let Err(refusal) =
                self.scene.submit(Command::Create(LocalScene::first_id(), Box::new(spec)))
            {
                self.error = Some(refusal.to_string());
            }
        }
    }

    fn firing(&mut self, name: &str, position: Position) -> Option<Command> {
        let schedule = json!({ "lifetime": FIRED_LIFETIME });
        let overrides = Overrides { params: None, schedule: Some(Node::root(&schedule)) };
        let compiled =
            gallery::get(name)?.compile_with(&overrides, &Textures::default(), "").ok()?;
        let setup = Setup { position, ..Setup::default() };
        let spec = EmitterSpec { setup, ..EmitterSpec::new(compiled, Seed(fastrand::u32(..))) };
        self.fired += 1;
        Some(Command::Create(EmitterId(self.fired.to_string()), Box::new(spec)))
    }
}

impl Feed for Preview {
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment> {
        let moment = Moment::at_micros(self.started.elapsed().as_micros() as i64);
        // A tick ahead, so that a command never lands on one that has been computed.
        self.scene.seek(moment.tick + 1);
        if self.checked.elapsed() >= CHECK_INTERVAL {
            self.checked = Instant::now();
            self.check();
        }
        let staged = self.stage.take().map(|stage| Event::Staged { stage });
        self.scene
            .take_events()
            .into_iter()
            .chain(staged)
            .for_each(|event| _ = viewer.apply(event));
        self.draft.textures.drain(..).for_each(|bitmap| viewer.add_texture(bitmap));
        Some(moment)
    }

    fn grant(&mut self, wish: Wish) {
        let command = match wish {
            Wish::Fire(name, at) => self.firing(&name, Position::from_units(at.into())),
            Wish::Move(Handle { emitter, field }, to) => {
                let [position, target] = ["position", "target"]
                    .map(|it| (it == field).then(|| Position::from_units(to.into())));
                let action = Update { position, target, glide: GLIDE, ..Update::default() }.into();
                Some(Command::Change(EmitterId(emitter), action))
            }
            _ => None,
        };
        // An emitter may end under the pointer.
        _ = command.map(|command| self.scene.submit(command));
    }

    fn feed_state(&self) -> FeedState<'_> {
        let is_well = self.error.is_none();
        let state = if is_well { "preview" } else { "last good version" };
        FeedState {
            name: &self.name,
            state,
            is_well,
            trouble: self.error.as_deref(),
            effects: &self.gallery,
            ..FeedState::default()
        }
    }
}
