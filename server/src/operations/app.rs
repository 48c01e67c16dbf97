//! The parts of a running server, and the checks that many operations share.

use std::io;
use std::num::NonZeroU32;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use serde_json::{Value, json};
use sparkcast_effect::Compiled;
use sparkcast_json::{self as json, check_name};
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_scene::requests::answers::Kind;
use sparkcast_scene::{Command, Outcome, Scene};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::last_calls::LastCalls;
use super::problem::{Problem, Result};
use crate::access::Access;
use crate::base::Limits;
use crate::library::Library;
use crate::scenes::{Host, Scenes, Services};
use crate::storage::Beat;

const UNVERIFIED_AT_ONCE: usize = 16;

pub(crate) struct App {
    pub services: Arc<Services>,
    pub scenes: Scenes,
    pub library: Library,
    pub access: Access,
    pub last_calls: LastCalls,
    /// How fast each caller changes things. A second's worth may come at once.
    pub rates: DefaultKeyedRateLimiter<String>,
    /// Bounds the scenes that a node reads at once for callers who may have no right to them.
    pub(super) unverified: Semaphore,
    pub stopping: CancellationToken,
}

impl App {
    pub fn new(
        services: Arc<Services>,
        scenes: Scenes,
        library: Library,
        access: Access,
    ) -> Arc<App> {
        let rate =
            services.limits.commands_per_second.value.try_into().ok().and_then(NonZeroU32::new);
        let rates = RateLimiter::keyed(Quota::per_second(rate.unwrap_or(NonZeroU32::MAX)));
        let (unverified, stopping) = (Semaphore::new(UNVERIFIED_AT_ONCE), CancellationToken::new());
        let last_calls = LastCalls::default();
        Arc::new(App { services, scenes, library, access, last_calls, rates, unverified, stopping })
    }

    /// Looks at a scene that exists.
    pub fn read<T>(&self, scene: &str, read: impl FnOnce(&mut Scene) -> T) -> Result<T> {
        Ok(self.existing(scene)?.live.read(read))
    }

    /// The time comes first, so that a list in order of id is in order of creation.
    pub fn new_id(&self) -> String {
        format!("{:014x}{:08x}", self.services.clock.now(), fastrand::u32(..))
    }

    pub(super) fn check_rate(&self, caller: String, commands: usize) -> Result<()> {
        let count = NonZeroU32::new(commands.try_into().unwrap_or(u32::MAX));
        let limit = self.services.limits.commands_per_second;
        match count.map(|count| self.rates.check_key_n(&caller, count)) {
            None | Some(Ok(Ok(()))) => Ok(()),
            _ => Err(Problem::limited(Kind::TooFast, "too many commands", limit)),
        }
    }

    /// Brings a node's copy of a scene up to a beat. It keeps that for as long as the host is held.
    pub(super) async fn visit(
        &self,
        scene: &str,
        beat: Option<Beat>,
    ) -> io::Result<Option<Arc<Host>>> {
        let Some(beat) = beat.filter(|_| check_name(scene).is_ok()) else { return Ok(None) };
        self.scenes.visit(scene, beat).await.map(Some)
    }

    /// Likewise, and its copy of the library and the revocations.
    pub(super) async fn catch_up(
        &self,
        scene: &str,
        beat: Option<Beat>,
    ) -> Result<Option<Arc<Host>>> {
        Ok(tokio::try_join!(self.services.storage.catch_up(beat), self.visit(scene, beat))?.1)
    }

    /// Gives up on work that waits for a tick to be settled, once that can no longer happen.
    pub(super) async fn while_serving<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let work = self.services.storage.unless_away(self.stopping.run_until_cancelled(work));
        work.await?.ok_or_else(Problem::stopping)?
    }

    pub(super) fn existing(&self, scene: &str) -> Result<Arc<Host>> {
        self.services.set_aside.check(scene)?;
        let absent = || Problem::not_found(format!("there is no scene {scene:?}"));
        self.scenes.find(scene).ok_or_else(absent)
    }

    /// The host of a scene that a command may make.
    pub(super) fn with_room(&self, scene: &str, player: Option<&str>) -> Result<Arc<Host>> {
        self.services.set_aside.check(scene)?;
        let too_many = |it| Problem::limited(Kind::OverBudget, "there are too many scenes", it);
        self.scenes.host_with_room(scene, player).map_err(too_many)
    }

    /// The host for commands that need a scene, unless one of them may make it. The commands that
    /// are already waiting may make it too.
    pub(super) fn host_for(
        &self,
        scene: &str,
        player: Option<&str>,
        commands: &[Command],
    ) -> Result<Arc<Host>> {
        if commands.iter().any(Command::implies_scene) {
            return self.with_room(scene, player);
        }
        let claimed = self.scenes.running(scene).filter(|host| host.live.is_claimed());
        claimed.map_or_else(|| self.existing(scene), Ok)
    }

    /// Waits until no node has a command on its way that was read before the library's last change.
    pub(super) async fn drain(&self) -> Result<()> {
        let elsewhere = self.services.storage.cluster().map(|it| it.drain_peers());
        Ok(tokio::join!(self.library.drain(), OptionFuture::from(elsewhere)).0?)
    }
}

/// The command has its place in the log's order before this is awaited.
pub(super) fn submit(host: Arc<Host>, command: Command) -> impl Future<Output = Result<Outcome>> {
    host.live.submit(command).map(move |reply| {
        // The scene runs for as long as its host is held.
        drop(host);
        Ok(reply??)
    })
}

/// Checks the limits that a server may set below the format's own.
pub(super) fn check_limits(compiled: &Compiled, limits: &Limits, pointer: &str) -> Result<()> {
    let refuse = |place: String, what: &str, limit| {
        Problem::limited(Kind::InvalidField, format_args!("{place}: {what}"), limit)
            .at(place.clone())
    };
    let layers = &compiled.program.layers;
    let few = limits.layers.allows(layers.len() as u64);
    few.map_err(|limit| refuse(format!("{pointer}/layers"), "too many layers", limit))?;
    layers.iter().enumerate().try_for_each(|(index, layer)| {
        let short = limits
            .life_seconds
            .allows(u64::from(layer.lives().high()).div_ceil(TICKS_PER_SECOND as u64));
        short.map_err(|limit| {
            refuse(format!("{pointer}/layers/{index}/life"), "too many seconds", limit)
        })
    })
}

/// Strict JSON, in which nothing is an empty object.
pub(crate) fn parse_body(bytes: &[u8], limits: &Limits) -> Result<Value> {
    let too_deep = |limit| Problem::limited(Kind::BadJson, "the body is nested too deeply", limit);
    let value = match json::parse(bytes) {
        Ok(value) => value,
        Err(_) if bytes.is_empty() => json!({}),
        // serde_json stops at a depth of its own, which the limit cannot be set above.
        Err(error) if error.message.contains("recursion limit") => {
            return Err(too_deep(limits.nesting));
        }
        Err(error) => return Err(Problem::new(Kind::BadJson, error.message)),
    };
    limits.nesting.allows(depth(&value)).map_err(too_deep)?;
    Ok(value)
}

fn depth(value: &Value) -> u64 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
