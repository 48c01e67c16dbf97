//! The commands that come over one websocket, and the emitters that are tied to it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesOrdered;
use futures_util::{FutureExt, StreamExt};
use serde_json::Value;
use sparkcast_effect::json::Node;
use sparkcast_protocol::{ServerMessage, TICKS_PER_SECOND, Tick};
use sparkcast_scene::{Command, Outcome, Selector};
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::App;
use super::commands::{Sender, answer, is_plural, new_id};
use super::edits::Edits;
use super::guard::{Guard, Pass};
use super::problem::Result;
use crate::access::Role;
use crate::clock::Clock;
use crate::host::{Host, encode};

/// With this many commands unanswered, no more are read.
const MAX_UNANSWERED: usize = 256;
/// A tied emitter holds a lease of this many ticks, which its connection renews.
const TIE_LEASE: u32 = 15 * TICKS_PER_SECOND as u32;
const TIE_RENEWAL: Duration = Duration::from_secs(5);
const TIE_RETRY: Duration = Duration::from_millis(250);

/// Made at a socket's first command.
#[derive(Default)]
pub(super) struct Player {
    unanswered: FuturesOrdered<BoxFuture<'static, Bytes>>,
    tie: Option<Tie>,
}

/// What a socket has to act on.
pub(super) enum Word {
    Answer(Bytes),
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
    pub fn is_swamped(&self) -> bool {
        self.unanswered.len() >= MAX_UNANSWERED
    }

    /// Nothing, if none can come.
    pub async fn next_word(&mut self) -> Option<Word> {
        let lost = OptionFuture::from(self.tie.as_ref().map(|tie| tie.end.cancelled()));
        tokio::select! {
            biased;
            Some(answer) = self.unanswered.next() => Some(Word::Answer(answer)),
            Some(()) = lost => Some(Word::TieLost),
            else => None,
        }
    }

    /// Gives a command its place in the log, and does not wait for it.
    pub fn send(
        &mut self,
        (app, host): (&Arc<App>, &Arc<Host>),
        pass: &Pass,
        request: u64,
        command: &Value,
    ) {
        let effect = command["effect"].as_str().map(|name| (app.library.ticket(), name.to_owned()));
        let (submitted, is_plural) =
            (self.submit(app, host, pass, &Node::root(command)), is_plural(command));
        let (mut outcome, app) = (async move { submitted?.await }.boxed(), app.clone());
        if let Some((ticket, effect)) = effect {
            // The answer does not wait for this, nor this for a socket that is full.
            let (shared, app) = (outcome.shared(), app.clone());
            outcome = shared.clone().boxed();
            tokio::spawn(async move {
                if shared.await.is_ok() {
                    Edits::catch_up(&app, ticket, [effect.as_str()]).await;
                }
            });
        }
        self.unanswered.push_back(Box::pin(async move {
            let answer = Box::new(answer(&app, outcome.await, is_plural));
            encode(&ServerMessage::Answer { request, answer })
        }));
    }

    fn submit(
        &mut self,
        app: &App,
        host: &Arc<Host>,
        pass: &Pass,
        command: &Node,
    ) -> Result<impl Future<Output = Result<Outcome>> + use<>> {
        pass.check_for(app, Guard::Scene(Role::Play), host.name())?;
        app.rate.take(pass.caller(), 1)?;
        let (mut sender, is_spawn) =
            (Sender::of(pass).to(Some(host.clone())), command.value()["type"] == "spawn");
        if is_spawn && command.any_object()?.flag("tied")? {
            let Tie { name, .. } = self.tie.get_or_insert_with(|| {
                let (name, end) = (new_id(app), CancellationToken::new());
                tokio::spawn(hold(
                    host.clone(),
                    app.services.clock.clone(),
                    name.clone(),
                    end.clone(),
                ));
                Tie { name, _guard: end.clone().drop_guard(), end }
            });
            sender.tie = Some((name.clone(), TIE_LEASE));
        }
        let command = sender.read(app, command, if is_spawn { &["tied"] } else { &[] })?;
        let pending = app
            .host_for(host.name(), pass.player().as_deref(), [&command].into_iter())?
            .submit(pass.confine(command));
        Ok(async { Ok(pending.await??) })
    }
}

/// Reads the cluster's logs if a command needs something that this node has yet to hear of.
pub(super) async fn learn_of_names(
    app: &App,
    host: &Host,
    pass: &Pass,
    command: &Value,
) -> Result<()> {
    let (effect, show) = (command["effect"].as_str(), command["show"].as_str());
    let is_unknown = {
        let catalogue = app.library.catalogue.read();
        effect.is_some_and(|name| !catalogue.effects.contains_key(name))
            || show.is_some_and(|name| !catalogue.shows_and_triggers.shows.contains_key(name))
    };
    let is_full = || effect.is_some() && host.check_room(None, pass.player().as_deref()).is_err();
    if (is_unknown || !host.is_claimed() || app.services.cluster().is_some() && is_full())
        && pass.grant().is_some_and(|grant| grant.role >= Role::Play)
    {
        let beat = app.beat().await?;
        tokio::try_join!(app.read_library(beat), app.read_scene(host.name(), beat))?;
    }
    Ok(())
}

/// Keeps a connection's emitters alive until its end, and then removes them.
async fn hold(host: Arc<Host>, clock: Arc<Clock>, tie: String, end: CancellationToken) {
    let lease_from = |tick: Tick| tick + i64::from(TIE_LEASE);
    let (mut pause, mut lapse) = (TIE_RENEWAL, lease_from(Tick::at_micros(clock.now())));
    while end.run_until_cancelled(sleep(pause)).await.is_some() {
        let renewal = Command::Renew { selector: Selector::Tied(tie.clone()), lease: None };
        let answer = OptionFuture::from(host.is_claimed().then(|| host.submit(renewal))).await;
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
    if host.is_claimed() {
        _ = host.submit(Command::Remove { selector: Selector::Tied(tie), clear: false }).await;
    }
}
