//! The commands that come over one connection, and the emitters that are tied to it.

use std::future::ready;
use std::slice::from_ref;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesOrdered;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use sparkcast_json::Node;
use sparkcast_protocol::{Forecast, Seed, ServerMessage, TICKS_PER_SECOND, Tick};
use sparkcast_scene::requests::answers::{Kind, is_plural};
use sparkcast_scene::requests::verbs::can_tie;
use sparkcast_scene::{Command, Selector};
use tokio::sync::oneshot;
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::app::{App, submit};
use super::callers::{Caller, Guard};
use super::commands::answer;
use super::effects;
use super::problem::{Problem, Result};
use super::reader::with_reader;
use crate::access::Role;
use crate::base::Clock;
use crate::scenes::Host;

/// With this many commands unanswered, no more are read.
const MAX_UNANSWERED: usize = 256;
/// A tied emitter holds a lease of this many ticks, which its connection renews.
const TIE_LEASE: u32 = 15 * TICKS_PER_SECOND as u32;
const TIE_RENEWAL: Duration = Duration::from_secs(5);
const TIE_RETRY: Duration = Duration::from_millis(250);

/// Made at a connection's first command.
#[derive(Default)]
pub(crate) struct Player {
    unanswered: FuturesOrdered<BoxFuture<'static, ServerMessage>>,
    tie: Option<Tie>,
}

/// What its connection has to act on.
pub(crate) enum PlayerEvent {
    Answer(Box<ServerMessage>),
    /// Only a new connection has a client spawn its emitters again.
    TieLost,
}

/// Its emitters end when it is dropped.
struct Tie {
    name: String,
    /// Also if they have ended by themselves.
    end: CancellationToken,
    _guard: DropGuard,
}

impl Player {
    pub fn is_backed_up(&self) -> bool {
        self.unanswered.len() >= MAX_UNANSWERED
    }

    /// Nothing, if none can come.
    pub async fn next_event(&mut self) -> Option<PlayerEvent> {
        let lost = OptionFuture::from(self.tie.as_ref().map(|tie| tie.end.cancelled()));
        tokio::select! {
            biased;
            Some(answer) = self.unanswered.next() => Some(PlayerEvent::Answer(answer.into())),
            Some(()) = lost => Some(PlayerEvent::TieLost),
            else => None,
        }
    }

    /// Gives a command its place in the log, and does not wait for it.
    pub async fn send(
        &mut self,
        (app, host): (&Arc<App>, &Arc<Host>),
        caller: &Caller,
        request: u64,
        command: Value,
    ) {
        _ = learn_of_names(app, host, caller, &command).await;
        let (tell, told) = oneshot::channel();
        let sending = with_reader(app, Some(caller), [&command], |mut reader| {
            caller.check_for(app, Guard::Scene(Role::Play), &host.live.name)?;
            app.check_rate(caller.key(), 1)?;
            let (node, can_tie) = (Node::root(&command), can_tie(&command));
            if can_tie && node.any_object()?.flag("tied")? {
                let tie = self.tie.get_or_insert_with(|| Tie::new(app, host));
                reader.tie = Some((tie.name.clone(), TIE_LEASE));
            }
            reader.host = Some(host.clone());
            let read = reader.read(app, &node, if can_tie { &["tied"] } else { &[] })?;
            let host =
                app.host_for(&host.live.name, caller.player().as_deref(), from_ref(&read))?;
            Ok(submit(host, caller.confine(read)).map(|outcome| _ = tell.send(outcome)))
        });
        // An answer does not wait for edits, nor an editor for a connection that is full.
        let is_detached = command["effect"].is_string();
        let sending = sending.map(|it| {
            if is_detached {
                tokio::spawn(it);
                None
            } else {
                Some(it)
            }
        });
        let (app, is_plural) = (app.clone(), is_plural(&command));
        self.unanswered.push_back(Box::pin(async move {
            let outcome = async {
                OptionFuture::from(sending?).await;
                told.await.map_err(|_| Problem::stopping())?
            };
            let answer = Box::new(answer(&app, outcome.await, is_plural));
            ServerMessage::Answer { request, answer }
        }));
    }

    /// Says what a spawn would come to, if the caller may make it.
    pub async fn forecast(
        &mut self,
        (app, host): (&Arc<App>, &Arc<Host>),
        caller: &Caller,
        request: u64,
        (spawn, seeds): (Value, Vec<Seed>),
    ) {
        _ = learn_of_names(app, host, caller, &spawn).await;
        let foresee = || -> Result<Box<Forecast>> {
            caller.check_for(app, Guard::Scene(Role::Play), &host.live.name)?;
            app.check_rate(caller.key(), 1)?;
            let fields = Node::root(&spawn).object(&["effect", "params", "schedule"])?;
            let effect = fields.required("effect")?;
            effects::check_allowed(caller, effect.name()?)?;
            let forecast = sparkcast_scene::forecast(
                &app.library.spec(&fields, &Default::default())?.compiled,
                &seeds,
            );
            Ok(forecast.map_err(|rule| Problem::new(Kind::InvalidField, rule))?.into())
        };
        let (forecast, reason) =
            foresee().map_or_else(|it| (None, Some(it.detail)), |it| (Some(it), None));
        self.unanswered.push_back(Box::pin(ready(ServerMessage::Forecast {
            request,
            forecast,
            reason,
        })));
    }
}

impl Tie {
    fn new(app: &App, host: &Arc<Host>) -> Tie {
        let (name, end) = (app.new_id(), CancellationToken::new());
        tokio::spawn(keep_tie(host.clone(), app.services.clock.clone(), name.clone(), end.clone()));
        Tie { name, _guard: end.clone().drop_guard(), end }
    }
}

/// Reads the cluster's logs if a command needs something that this node has yet to hear of.
async fn learn_of_names(app: &App, host: &Host, caller: &Caller, command: &Value) -> Result<()> {
    let (effect, show) = (command["effect"].as_str(), command["show"].as_str());
    let is_unknown = {
        let catalogue = app.library.catalogue.read();
        effect.is_some_and(|name| !catalogue.effects.contains_key(name))
            || show.is_some_and(|name| !catalogue.shows_and_triggers.shows.contains_key(name))
            || ["mesh", "texture"].iter().any(|key| command[key].is_string())
    };
    let is_full = || effect.is_some() && host.check_room(None, caller.player().as_deref()).is_err();
    if (is_unknown
        || !host.live.is_claimed()
        || app.services.storage.cluster().is_some() && is_full())
        && caller.grant().is_some_and(|grant| grant.role >= Role::Play)
    {
        app.catch_up(&host.live.name, app.services.storage.beat().await?).await?;
    }
    Ok(())
}

/// Keeps a connection's emitters alive until its end, and then removes them.
async fn keep_tie(host: Arc<Host>, clock: Arc<Clock>, tie: String, end: CancellationToken) {
    let lease_from = |tick: Tick| tick + i64::from(TIE_LEASE);
    let (mut pause, mut lapse) = (TIE_RENEWAL, lease_from(Tick::at_micros(clock.now())));
    while end.run_until_cancelled(sleep(pause)).await.is_some() {
        let renewal = Command::Renew { selector: Selector::Tied(tie.clone()), lease: None };
        let answer =
            OptionFuture::from(host.live.is_claimed().then(|| host.live.submit(renewal))).await;
        if let Some(Err(_)) = answer {
            pause = TIE_RETRY;
            continue;
        }
        // Other nodes may have taken this one for dead, if it alone had lost NATS.
        let (now, kept) = match answer {
            Some(Ok(Ok(outcome))) => (outcome.tick, outcome.emitters),
            _ => (Tick::at_micros(clock.now()), Vec::new()),
        };
        if now >= lapse && kept.iter().all(|emitter| emitter.start_tick >= lapse) {
            end.cancel();
        }
        (pause, lapse) = (TIE_RENEWAL, lease_from(now));
    }
    // If the log keeps failing, the lease runs out.
    if host.live.is_claimed() {
        _ = host.live.submit(Command::Remove { selector: Selector::Tied(tie), clear: false }).await;
    }
}
