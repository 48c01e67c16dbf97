//! The routes.

mod api;
mod bulk;
mod camera;
mod checksum;
mod commands;
mod cues;
mod docs_page;
mod edits;
mod effects;
mod emitters;
mod events;
mod front;
mod guard;
mod handshake;
mod imports;
mod openapi;
mod operations;
mod origins;
mod outlet;
mod pages;
mod particles;
mod player;
mod preconditions;
mod problem;
mod rate;
mod request;
mod runs;
mod scenes;
mod shows;
mod stream;
mod studio;
mod textures;
mod tokens;
mod triggers;
mod uploads;
mod viewers;

use std::sync::Arc;

use axum::http::{Method, Uri};
use axum::middleware::from_fn_with_state;
use axum::{Extension, Router};
use futures_util::future::OptionFuture;
use sparkcast_effect::json::check_name;
use sparkcast_scene::{Command, Outcome, Retry};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::api::Api;
pub(crate) use self::edits::Edits;
use self::operations::Manual;
pub(crate) use self::origins::Origins;
use self::problem::{Kind, Problem, Result};
pub(crate) use self::rate::RateLimit;
use crate::access::Access;
use crate::cluster::Beat;
use crate::host::{Host, Services};
use crate::library::Library;
use crate::scenes::Scenes;

type State = axum::extract::State<Arc<App>>;

pub(crate) struct App {
    pub services: Arc<Services>,
    pub scenes: Scenes,
    pub library: Library,
    pub access: Access,
    pub origins: Origins,
    pub rate: RateLimit,
    /// Bounds the scenes that a node reads at once for callers who may have no right to them.
    pub strangers: Semaphore,
    pub stopping: CancellationToken,
}

impl App {
    /// In a cluster, a beat after all that any node has acknowledged.
    async fn beat(&self) -> Result<Option<Beat>> {
        let Some(cluster) = self.services.cluster() else { return Ok(None) };
        Ok(Some(cluster.beat().await?))
    }

    /// Brings this node's copy of the library and the revocations up to a beat.
    async fn read_library(&self, beat: Option<Beat>) -> Result<()> {
        let Some((replica, beat)) = self.library.storage.library_copy().zip(beat) else {
            return Ok(());
        };
        Ok(replica.catch_up(beat).await?)
    }

    /// Likewise its copy of a scene, which it keeps for as long as the host is held.
    async fn read_scene(&self, scene: &str, beat: Option<Beat>) -> Result<Option<Arc<Host>>> {
        let Some(beat) = beat.filter(|_| check_name(scene).is_ok()) else { return Ok(None) };
        Ok(Some(self.scenes.visit(scene, beat).await?))
    }

    /// Gives up on work that waits for a tick to be settled, once that can no longer happen.
    async fn while_serving<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let work = self.stopping.run_until_cancelled(work);
        let done = match self.services.cluster() {
            Some(cluster) => cluster.unless_away(async { Ok(work.await) }).await?,
            None => work.await,
        };
        done.ok_or_else(Problem::stopping)?
    }

    fn existing(&self, scene: &str) -> Result<Arc<Host>> {
        self.services.set_aside.check(scene)?;
        let absent = || Problem::new(Kind::NotFound, format!("there is no scene {scene:?}"));
        self.scenes.find(scene).ok_or_else(absent)
    }

    /// The host for commands that need a scene, unless one of them may make it. The commands that
    /// are already waiting may make it too.
    fn host_for<'a>(
        &self,
        scene: &str,
        player: Option<&str>,
        mut commands: impl Iterator<Item = &'a Command>,
    ) -> Result<Arc<Host>> {
        if commands.any(|it| matches!(it, Command::Create(..) | Command::Run { .. })) {
            return self.with_room(scene, player);
        }
        self.scenes
            .running(scene)
            .filter(|host| host.is_claimed())
            .map_or_else(|| self.existing(scene), Ok)
    }

    /// A retry is answered before it is checked again: its effect or its scene may have gone since.
    fn first_outcome(&self, scene: &str, retry: Option<&Retry>) -> Result<Option<Outcome>> {
        let asked =
            retry.and_then(|retry| self.scenes.running(scene)?.read(|it| it.receipt(retry)));
        Ok(asked.transpose()?)
    }

    /// The host of a scene that a command may make.
    fn with_room(&self, scene: &str, player: Option<&str>) -> Result<Arc<Host>> {
        self.services.set_aside.check(scene)?;
        let too_many =
            |limit| Problem::limited(Kind::OverBudget, "there are too many scenes", limit);
        self.scenes.host_with_room(scene, player).map_err(too_many)
    }

    /// Waits until no node has a command on its way that was read before the library's last change.
    async fn drain(&self) -> Result<()> {
        let elsewhere = OptionFuture::from(self.services.cluster().map(|it| it.drain_peers()));
        Ok(tokio::join!(self.library.drain(), elsewhere).0?)
    }
}

async fn submit(host: &Host, command: Command) -> Result<Outcome> {
    Ok(host.submit(command).await??)
}

pub(crate) fn router(app: &Arc<App>) -> Router {
    let mut api = Api::new();
    let sections = [
        ("Emitters", emitters::routes as fn(&mut Api)),
        ("Emitters", bulk::routes),
        ("Scenes", scenes::routes),
        ("Following", checksum::routes),
        ("Following", particles::routes),
        ("Following", events::routes),
        ("Following", stream::routes),
        ("Following", viewers::routes),
        ("Shows", shows::routes),
        ("Shows", runs::routes),
        ("Triggers", triggers::routes),
        ("Effects", effects::routes),
        ("Effects", imports::routes),
        ("Textures", textures::routes),
        ("Tokens", tokens::routes),
        ("Pages", pages::routes),
        ("Operation", operations::routes),
    ];
    for (section, routes) in sections {
        api.section = section;
        routes(&mut api);
    }
    let document = openapi::document(&mut api);
    let manual =
        Manual { page: docs_page::render(&document).into(), document: document.to_string().into() };
    // What only the server's own pages use is no part of the API.
    studio::routes(&mut api);
    pages::parts(&mut api);
    let add = |router: Router<_>, route: api::Route| {
        let guard = from_fn_with_state((app.clone(), route.guard), guard::check);
        router.route(route.path, route.handler.route_layer(guard))
    };
    let router = api
        .routes
        .into_iter()
        .fold(Router::new(), add)
        .fallback(async |uri: Uri| {
            Problem::new(Kind::NotFound, format!("there is no route {}", uri.path()))
        })
        .method_not_allowed_fallback(async |method: Method| {
            Problem::new(Kind::MethodNotAllowed, format!("this route does not take {method}"))
        })
        .layer(Extension(manual));
    let router = match app.origins.cors() {
        Some(cors) => router.layer(cors),
        None => router,
    };
    router.layer(from_fn_with_state(app.clone(), front::receive)).with_state(app.clone())
}
