//! Decides who may ask for what, at a request and for as long as a stream stays open.

use std::sync::Arc;
use std::time::Duration;

use sparkcast_protocol::Clearance;
use sparkcast_scene::Command;
use sparkcast_scene::requests::answers::Kind;
use tokio::sync::watch;

use super::app::App;
use super::problem::{Problem, Result};
use crate::access::{Grant, Role, check_pattern};
use crate::scenes::Host;
use crate::storage::Beat;

/// A stream's token is checked at least this often, since the wall clock can be set.
const RECHECK: Duration = Duration::from_secs(60);

/// What an operation needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    Open,
    AnyToken,
    /// This role in the scene that it is about. Anyone may view a public one.
    Scene(Role),
    /// This role in every scene.
    Server(Role),
    /// This role in any scene.
    Somewhere(Role),
}

impl Guard {
    pub fn explain(self) -> String {
        match self {
            Guard::Open => "Needs no token.".to_owned(),
            Guard::AnyToken => "Needs any token.".to_owned(),
            Guard::Scene(Role::View) => {
                "Needs the role `view` in the scene, unless that is public.".to_owned()
            }
            Guard::Scene(role) => format!("Needs the role `{}` in the scene.", role.name()),
            Guard::Somewhere(role) => format!("Needs the role `{}` in any scene.", role.name()),
            Guard::Server(role) => format!("Needs the role `{}` in all scenes (`*`).", role.name()),
        }
    }
}

/// Who a request is from, and what it was let in for.
#[derive(Clone)]
pub(crate) struct Caller {
    grant: Option<Grant>,
    guard: Guard,
    scene: String,
    changes: watch::Receiver<()>,
    /// In a cluster: the request is to see all up to this, and its scene is followed meanwhile.
    pub beat: Option<Beat>,
    host: Option<Arc<Host>>,
}

impl Caller {
    /// Lets in the holder of a token, or of none. A change counts against its rate.
    pub async fn admit(
        app: &App,
        token: Option<&str>,
        (guard, scene): (Guard, &str),
        is_read: bool,
    ) -> Result<Caller> {
        let grant = match token {
            Some(token) => Some(read_freshly(app, token).await?),
            None => app.access.is_open().then(Grant::of_admin_token),
        };
        let (scene, changes) = (scene.to_owned(), app.services.recheck.subscribe());
        let mut caller = Caller { grant, guard, scene, changes, beat: None, host: None };
        if app.services.storage.cluster().is_some() {
            let _turn = match caller.check(app) {
                Ok(()) => None,
                // The scene may be public, and has to be read to know.
                Err(_) if guard == Guard::Scene(Role::View) => app.unverified.acquire().await.ok(),
                Err(refusal) => return Err(refusal),
            };
            let caught_up = Box::pin(caller.catch_up(app, is_read)).await;
            // A scene that cannot be read can still be deleted.
            if !app.services.set_aside.contains(&caller.scene) {
                caught_up?;
            }
        }
        caller.check(app)?;
        app.check_rate(caller.key(), usize::from(!is_read)).map(|()| caller)
    }

    /// Checks the names and prefixes that it asks to follow. An empty list stands for all that it
    /// covers.
    pub fn scenes_among(&self, asked: Vec<String>) -> Result<Vec<String>> {
        for pattern in &asked {
            check_pattern(pattern).map_err(|detail| Problem::new(Kind::BadRequest, detail))?;
            if !self.grant().is_some_and(|grant| grant.covers(pattern)) {
                let detail = format!("the token does not cover {pattern:?}");
                return Err(Problem::new(Kind::Forbidden, detail));
            }
        }
        Ok(self.grant().filter(|_| asked.is_empty()).map_or(asked, |grant| grant.scenes.clone()))
    }

    pub fn grant(&self) -> Option<&Grant> {
        self.grant.as_ref()
    }

    /// Whose rate and retry keys its requests count as.
    pub fn key(&self) -> String {
        self.grant().map(Grant::caller).unwrap_or_default()
    }

    pub fn player(&self) -> Option<String> {
        self.grant().and_then(Grant::player)
    }

    /// What it may see of the scene that it asks about, or else of its own. In another's public scene its
    /// role and its groups count for nothing.
    pub fn clearance(&self) -> Clearance {
        let grant = self.grant().filter(|it| self.scene.is_empty() || it.covers(&self.scene));
        grant.map_or(Clearance::Groups(Vec::new()), Grant::clearance)
    }

    /// Its command, confined to its own emitters if it is a player's.
    pub fn confine(&self, command: Command) -> Command {
        match self.player().zip(self.grant()) {
            Some((player, grant)) => Command::As(player, Box::new(command), grant.groups.clone()),
            None => command,
        }
    }

    /// Goes on under another token, if that would be let in too.
    pub fn renew(&mut self, app: &App, token: &str) -> Result<()> {
        let renewed = Caller { grant: Some(read(app, token)?), ..self.clone() };
        renewed.check(app).map(|()| *self = renewed)
    }

    /// Waits until it no longer holds, and says why.
    pub async fn lapse(&mut self, app: &App) -> Problem {
        loop {
            if let Err(problem) = self.check(app) {
                return problem;
            }
            let left = self.grant().and_then(|grant| app.access.time_left(grant));
            let left = left.map_or(RECHECK, |left| left.min(RECHECK));
            _ = tokio::time::timeout(left, self.changes.changed()).await;
        }
    }

    pub fn check(&self, app: &App) -> Result<()> {
        self.check_for(app, self.guard, &self.scene)
    }

    /// Has a cluster's node read all that was acknowledged before the request. While NATS is away,
    /// a viewer's request makes do with what the node has.
    async fn catch_up(&mut self, app: &App, is_read: bool) -> Result<()> {
        self.beat = match app.services.storage.beat().await {
            Ok(beat) => beat,
            Err(away) => {
                self.host = app.scenes.running(&self.scene).filter(|host| host.live.is_loaded());
                let is_viewing = is_read
                    && !matches!(self.guard, Guard::Scene(role) | Guard::Server(role) | Guard::Somewhere(role) if role > Role::View);
                let has_enough = is_viewing && (self.scene.is_empty() || self.host.is_some());
                return if has_enough { Ok(()) } else { Err(away.into()) };
            }
        };
        self.host = app.catch_up(&self.scene, self.beat).await?;
        Ok(())
    }

    /// Whether it would also be let in somewhere else.
    pub fn check_for(&self, app: &App, guard: Guard, scene: &str) -> Result<()> {
        if let Some(why) = self.grant().and_then(|grant| app.access.lapse(grant)) {
            return Err(Problem::new(Kind::Unauthorized, why));
        }
        let is_allowed = self.grant().is_some_and(|grant| match guard {
            Guard::Open | Guard::AnyToken => true,
            Guard::Scene(role) => grant.role >= role && grant.covers(scene),
            Guard::Somewhere(role) => grant.role >= role,
            Guard::Server(role) => grant.role >= role && grant.covers_all(),
        });
        let is_public =
            || app.scenes.find(scene).is_some_and(|host| host.live.read(|it| it.settings().public));
        if is_allowed || guard == Guard::Scene(Role::View) && is_public() {
            Ok(())
        } else if let Some(Grant { role, scenes, .. }) = self.grant() {
            let held = format!("the role `{}` in {}", role.name(), scenes.join(", "));
            Err(Problem::new(Kind::Forbidden, format!("the token has {held}. {}", guard.explain())))
        } else {
            let detail = "this needs a token, in Authorization: Bearer or ?token=";
            Err(Problem::new(Kind::Unauthorized, detail))
        }
    }
}

fn read(app: &App, token: &str) -> Result<Grant> {
    let unknown = || Problem::new(Kind::Unauthorized, "the token is not one of this server's");
    app.access.read(token).ok_or_else(unknown)
}

/// A node may have yet to hear of the secret that another has made.
async fn read_freshly(app: &App, token: &str) -> Result<Grant> {
    let (first, storage) = (read(app, token), &app.services.storage);
    if first.is_ok() || storage.cluster().is_none() {
        return first;
    }
    let _turn = app.unverified.acquire().await;
    _ = Box::pin(async { storage.catch_up(storage.beat().await?).await }).await;
    read(app, token)
}
