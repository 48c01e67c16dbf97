//! Decides who may use a route, at a request and for as long as a stream stays open.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{RawPathParams, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::Response;
use sparkcast_scene::Command;
use tokio::sync::watch;

use super::App;
use super::problem::{Kind, Problem, Result};
use super::request::Query;
use crate::access::{Grant, Role};
use crate::cluster::Beat;
use crate::host::Host;

/// A stream's token is checked at least this often, since the wall clock can be set.
const RECHECK: Duration = Duration::from_secs(60);

/// What a route needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guard {
    Open,
    AnyToken,
    /// This role in the scene that the path names. Anyone may view a public one.
    Scene(Role),
    /// This role in every scene.
    Server(Role),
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
            Guard::Server(role) => format!("Needs the role `{}` in all scenes (`*`).", role.name()),
        }
    }
}

/// Who a request is from, and what it was let in for.
#[derive(Clone)]
pub(super) struct Pass {
    grant: Option<Grant>,
    guard: Guard,
    scene: String,
    changes: watch::Receiver<()>,
    /// In a cluster: the request is to see all up to this, and its scene is followed meanwhile.
    pub beat: Option<Beat>,
    host: Option<Arc<Host>>,
}

impl Pass {
    pub fn grant(&self) -> Option<&Grant> {
        self.grant.as_ref()
    }

    /// Whose rate and retry keys its requests count as.
    pub fn caller(&self) -> String {
        self.grant().map(Grant::caller).unwrap_or_default()
    }

    pub fn player(&self) -> Option<String> {
        self.grant().and_then(Grant::player)
    }

    /// Its command, confined to its own emitters if it is a player's.
    pub fn confine(&self, command: Command) -> Command {
        match self.player() {
            Some(player) => Command::As(player, Box::new(command)),
            None => command,
        }
    }

    /// Goes on under another token, if that would be let in too.
    pub fn renew(&mut self, app: &App, token: &str) -> Result<()> {
        let renewed = Pass { grant: Some(read(app, token)?), ..self.clone() };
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
    async fn catch_up(&mut self, app: &App, is_safe: bool) -> Result<()> {
        self.beat = match app.beat().await {
            Ok(beat) => beat,
            Err(away) => {
                self.host = app.scenes.running(&self.scene).filter(|host| host.is_loaded());
                let is_viewing = is_safe
                    && !matches!(self.guard, Guard::Scene(role) | Guard::Server(role) if role > Role::View);
                let has_enough = is_viewing && (self.scene.is_empty() || self.host.is_some());
                return if has_enough { Ok(()) } else { Err(away) };
            }
        };
        let reads = (app.read_library(self.beat), app.read_scene(&self.scene, self.beat));
        ((), self.host) = tokio::try_join!(reads.0, reads.1)?;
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
            Guard::Server(role) => grant.role >= role && grant.covers_all(),
        });
        let is_public =
            || app.scenes.find(scene).is_some_and(|host| host.read(|it| it.settings().public));
        if is_allowed || guard == Guard::Scene(Role::View) && is_public() {
            Ok(())
        } else if let Some(Grant { role, scenes, .. }) = self.grant() {
            let held = format!("the role `{}` in {}", role.name(), scenes.join(", "));
            Err(Problem::new(Kind::Forbidden, format!("the token has {held}. {}", guard.explain())))
        } else {
            Err(Problem::new(
                Kind::Unauthorized,
                "this needs a token, in Authorization: Bearer or ?token=",
            ))
        }
    }
}

fn read(app: &App, token: &str) -> Result<Grant> {
    app.access
        .read(token)
        .ok_or_else(|| Problem::new(Kind::Unauthorized, "the token is not one of this server's"))
}

/// A node may have yet to hear of the secret that another has made.
async fn read_freshly(app: &App, token: &str) -> Result<Grant> {
    let first = read(app, token);
    if first.is_ok() || app.services.cluster().is_none() {
        return first;
    }
    let _turn = app.strangers.acquire().await;
    _ = Box::pin(async { app.read_library(app.beat().await?).await }).await;
    read(app, token)
}

fn presented(request: &Request) -> Result<Option<String>> {
    let Some(header) = request.headers().get(AUTHORIZATION) else {
        return Query::of(request.uri())?.one("token", "a token", |token| Some(token.to_owned()));
    };
    match header.to_str().ok().and_then(|text| text.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
            Ok(Some(token.trim().to_owned()))
        }
        _ => Err(Problem::new(Kind::Unauthorized, "Authorization must be \"Bearer\" and a token")),
    }
}

pub(super) async fn check(
    State((app, guard)): State<(Arc<App>, Guard)>,
    path: std::result::Result<RawPathParams, RawPathParamsRejection>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    if guard == Guard::Open {
        return Ok(next.run(request).await);
    }
    let scene =
        path.iter().flatten().find(|(key, _)| *key == "scene").map_or("", |(_, scene)| scene);
    let grant = match presented(&request)? {
        Some(token) => Some(read_freshly(&app, &token).await?),
        None => None,
    };
    let grant = grant.or_else(|| app.access.is_open().then(Grant::of_owner));
    let (scene, changes) = (scene.to_owned(), app.services.recheck.subscribe());
    let mut pass = Pass { grant, guard, scene, changes, beat: None, host: None };
    if app.services.cluster().is_some() {
        let _turn = match pass.check(&app) {
            Ok(()) => None,
            // The scene may be public, and has to be read to know.
            Err(_) if guard == Guard::Scene(Role::View) => app.strangers.acquire().await.ok(),
            Err(refusal) => return Err(refusal),
        };
        let caught_up = Box::pin(pass.catch_up(&app, request.method().is_safe())).await;
        // A scene that cannot be read can still be deleted.
        if !app.services.set_aside.contains(&pass.scene) {
            caught_up?;
        }
    }
    pass.check(&app)?;
    let caller = pass.caller();
    request.extensions_mut().insert(pass);
    if request.method().is_safe() {
        return Ok(next.run(request).await);
    }
    app.rate.take(caller, 1)?;
    // A change is finished even if its caller hangs up, or memory and the disk could part ways.
    Ok(tokio::spawn(next.run(request)).await.map_err(std::io::Error::other)?)
}
