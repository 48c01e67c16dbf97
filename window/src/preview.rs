//! An effect with no server, as it is being edited.

use std::time::{Duration, Instant};

use serde_json::Value;
use sparkcast_effect::{Assets, Effect, gallery};
use sparkcast_viewer::{Asset, Client, ClientEvent, Local, Moment, Stage, Viewer};

use crate::feed::{Feed, FeedState, Wish};

const CHECK_INTERVAL: Duration = Duration::from_millis(150);
/// Both the effect's and its emitter's.
const NAME: &str = "preview";

type Reload = Box<dyn FnMut() -> Option<Result<Draft, String>>>;

/// One version of an effect.
pub struct Draft {
    /// What to play.
    pub effect: Effect,
    /// What it and its parameters name.
    pub assets: Assets,
    /// The stored textures and meshes that it draws with.
    pub drawn: Vec<Asset>,
}

/// Plays an effect, and plays it again whenever it has ended or changed.
pub struct Preview {
    name: String,
    stage: Stage,
    fields: Value,
    reload: Reload,
    /// Why the latest version is not the one that is playing.
    error: Option<String>,
    client: Client,
    /// Until the viewer has them.
    drawn: Vec<Asset>,
    updated: Instant,
    checked: Instant,
    gallery: Vec<String>,
}

impl Preview {
    /// `reload` is asked several times a second for a new version, or for what is wrong with one.
    /// The last good version keeps playing. `fields` are those of its `spawn` command.
    pub fn new(
        name: String,
        draft: Draft,
        (stage, mut fields): (Stage, Value),
        reload: impl FnMut() -> Option<Result<Draft, String>> + 'static,
    ) -> Preview {
        fields["id"] = NAME.into();
        Preview {
            fields,
            name,
            stage,
            reload: Box::new(reload),
            error: None,
            client: scene_with(draft.effect, draft.assets, stage),
            drawn: draft.drawn,
            updated: Instant::now(),
            checked: Instant::now(),
            gallery: gallery::all().map(|(name, _)| name.to_owned()).collect(),
        }
    }

    fn check(&mut self) {
        self.checked = Instant::now();
        match (self.reload)() {
            Some(Ok(Draft { effect, assets, drawn })) => {
                (self.client, self.drawn, self.error) =
                    (scene_with(effect, assets, self.stage), drawn, None);
            }
            Some(Err(error)) => {
                tracing::warn!("{error}");
                self.error = Some(error);
            }
            None => {}
        }
    }
}

fn scene_with(effect: Effect, assets: Assets, stage: Stage) -> Client {
    Client::local(Local::new(stage).with_parsed_assets(assets).with_parsed_effect(NAME, effect))
}

impl Feed for Preview {
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment> {
        self.client.pass(std::mem::replace(&mut self.updated, Instant::now()).elapsed());
        let spawned = (self.checked.elapsed() >= CHECK_INTERVAL).then(|| {
            self.check();
            // This restarts nothing while the emitter lasts.
            self.client.spawn(NAME, self.fields.clone())
        });
        let moment = self.client.update(viewer, |event| {
            if let ClientEvent::Answered(request, answer) = event
                && let Some(problem) = answer.problem.filter(|_| Some(request) == spawned)
            {
                self.error = Some(problem.detail);
            }
        });
        // Not before the emitter is there, since the viewer may drop what nothing draws with.
        if spawned.is_some() {
            self.drawn.drain(..).for_each(|asset| viewer.add_asset(asset));
        }
        moment
    }

    fn grant(&mut self, wish: Wish) {
        match wish {
            Wish::Move(command) => _ = self.client.send(command),
            Wish::Fire(effect, fields) => _ = self.client.spawn(&effect, fields),
            _ => {}
        }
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
