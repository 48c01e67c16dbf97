//! Runs one scene on the real clock, and sends what it decides to its viewers and followers.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::Utf8Bytes;
use parking_lot::{Mutex, MutexGuard};
use sparkcast_protocol::{ServerMessage, Snapshot, Tick};
use sparkcast_scene::{Command, Notice, Outcome, Refusal, Scene};
use tokio::sync::{Notify, broadcast, oneshot};

use crate::clock::Clock;
use crate::log::Log;

/// How many frames a viewer, or batches of notices a follower, may fall behind.
const BACKLOG: usize = 256;
/// The longest sleep, in microseconds. It bounds how long a set clock goes unnoticed.
const LONGEST_SLEEP: i64 = 5_000_000;

pub(crate) struct Host {
    name: String,
    clock: Arc<Clock>,
    log: Arc<dyn Log>,
    state: Mutex<State>,
    /// Held from a command's append to its apply, so that both happen in one order.
    writer: tokio::sync::Mutex<()>,
    wake: Notify,
    frames: broadcast::Sender<Utf8Bytes>,
    notices: broadcast::Sender<Arc<[Notice]>>,
}

#[derive(Default)]
struct State {
    scene: Scene,
    /// While a command is on its way into the log, time stands still at its earliest stamp.
    held: Option<i64>,
    /// The tick in which the last frame or snapshot was sent.
    flushed: Tick,
    /// Every event up to and including this tick has been sent.
    sent: Tick,
    joiners: Vec<oneshot::Sender<Subscription>>,
}

/// A snapshot, and the frames that follow it.
pub(crate) struct Subscription {
    pub snapshot: Utf8Bytes,
    pub frames: broadcast::Receiver<Utf8Bytes>,
}

impl Host {
    pub fn new(name: &str, clock: Arc<Clock>, log: Arc<dyn Log>) -> Host {
        Host {
            name: name.to_owned(),
            clock,
            log,
            state: Mutex::default(),
            writer: tokio::sync::Mutex::default(),
            wake: Notify::new(),
            frames: broadcast::Sender::new(BACKLOG),
            notices: broadcast::Sender::new(BACKLOG),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn viewers(&self) -> usize {
        self.frames.receiver_count()
    }

    /// Logs and applies a command. It does both even if the caller stops waiting.
    pub async fn submit(self: Arc<Self>, command: Command) -> io::Result<Result<Outcome, Refusal>> {
        let task = tokio::spawn(async move {
            let _turn = self.writer.lock().await;
            self.hold_time();
            let appended = self.log.append(&self.name, command).await;
            let mut state = self.state.lock();
            state.held = None;
            self.wake.notify_one();
            appended.map(|entry| state.scene.apply(entry))
        });
        task.await?
    }

    /// Looks at the scene as it is now.
    pub fn read<T>(&self, read: impl FnOnce(&mut Scene) -> T) -> T {
        read(&mut self.present().scene)
    }

    /// A fresh snapshot. All who ask within a tick share one.
    pub async fn subscribe(&self) -> Option<Subscription> {
        let (joiner, joined) = oneshot::channel();
        self.state.lock().joiners.push(joiner);
        self.wake.notify_one();
        joined.await.ok()
    }

    /// The notices from now on.
    pub fn follow(&self) -> broadcast::Receiver<Arc<[Notice]>> {
        self.notices.subscribe()
    }

    /// The last tick whose events have all been put into frames.
    pub fn sent(&self) -> Tick {
        self.present().sent
    }

    /// Waits until no entry can land on a tick any more.
    pub async fn settle(&self, tick: Tick) {
        while let ticks @ 1.. = tick - self.read(|scene| scene.settled()) {
            // A change of the scene's lead may shorten the wait.
            let micros = Tick(ticks.min(30)).micros();
            tokio::time::sleep(Duration::from_micros(micros as u64)).await;
        }
    }

    /// Whether nothing would be lost if this host were dropped.
    pub fn is_vacant(&self) -> bool {
        let scene = &self.state.lock().scene;
        !scene.exists() && scene.next_due().is_none()
    }

    /// Runs the timers and sends what they and the commands decide.
    pub async fn serve_until_vacant(&self) {
        loop {
            let micros = (self.flush() - self.clock.now()).clamp(1000, LONGEST_SLEEP);
            let sleep = Duration::from_micros(micros as u64);
            if tokio::time::timeout(sleep, self.wake.notified()).await.is_err() && self.is_vacant()
            {
                return;
            }
        }
    }

    fn hold_time(&self) {
        // The clock is read under the lock, so that no reader has passed this time.
        let mut state = self.state.lock();
        state.held = Some(self.clock.now());
    }

    fn present(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        let now = state.held.unwrap_or_else(|| self.clock.now());
        state.scene.advance(now);
        if !state.scene.has_events() {
            state.sent = state.scene.settled();
        }
        state
    }

    /// Sends what is waiting, at most once a tick. Gives the time at which to call again.
    fn flush(&self) -> i64 {
        let state = &mut *self.present();
        let notices = state.scene.take_notices();
        if !notices.is_empty() {
            _ = self.notices.send(notices.into());
        }
        let (time, due) = (self.clock.now(), state.scene.next_due().unwrap_or(i64::MAX));
        let tick = Tick::at_micros(time);
        if !state.scene.has_events() && state.joiners.is_empty() {
            return due;
        } else if tick == state.flushed {
            return due.min((tick + 1).micros());
        }
        let events = state.scene.take_events();
        (state.flushed, state.sent) = (tick, state.scene.settled());
        if !events.is_empty() && self.viewers() > 0 {
            _ = self.frames.send(encode(&ServerMessage::Frame { events }));
        }
        if !state.joiners.is_empty() {
            let (settled, timeline) = (state.sent, state.scene.timeline().clone());
            let snapshot = encode(&ServerMessage::Snapshot(Snapshot { time, settled, timeline }));
            for joiner in state.joiners.drain(..) {
                let frames = self.frames.subscribe();
                _ = joiner.send(Subscription { snapshot: snapshot.clone(), frames });
            }
        }
        due
    }
}

pub(crate) fn encode(message: &ServerMessage) -> Utf8Bytes {
    serde_json::to_string(message).expect("a message has no map with non-string keys").into()
}

#[cfg(test)]
mod tests {
    use futures_util::future::BoxFuture;
    use sparkcast_scene::{Entry, Settings};
    use tokio::sync::Semaphore;

    use super::*;

    /// Stamps at once, and finishes only when let through.
    struct SlowLog(Arc<Clock>, Semaphore);

    impl Log for SlowLog {
        fn append<'a>(&'a self, _: &'a str, command: Command) -> BoxFuture<'a, io::Result<Entry>> {
            let stamp = self.0.now();
            Box::pin(async move {
                self.1.acquire().await.map_err(io::Error::other)?.forget();
                Ok(Entry { stamp, command })
            })
        }
    }

    fn slow_host() -> (Arc<Host>, Arc<SlowLog>) {
        let clock = Arc::new(Clock::start());
        let log = Arc::new(SlowLog(clock.clone(), Semaphore::new(0)));
        (Arc::new(Host::new("test", clock, log.clone())), log)
    }

    #[tokio::test]
    async fn nothing_is_applied_or_settled_past_a_command_until_the_log_has_it() {
        let (host, log) = slow_host();
        let answer = tokio::spawn(host.clone().submit(Command::Open(Settings::default())));
        tokio::time::sleep(Duration::from_millis(20)).await;
        let settled = host.sent();
        tokio::time::sleep(Duration::from_millis(100)).await;
        assert_eq!((host.sent(), host.read(|scene| scene.exists())), (settled, false));

        log.1.add_permits(1);
        let outcome = answer.await.unwrap().unwrap().unwrap();
        assert!((1..=2).contains(&(outcome.tick - settled)));
        assert!(host.sent() > outcome.tick && host.read(|scene| scene.exists()));
    }

    #[tokio::test]
    async fn a_command_that_the_log_refuses_changes_nothing() {
        let (host, log) = slow_host();
        log.1.close();
        assert!(host.clone().submit(Command::Open(Settings::default())).await.is_err());
        assert!(host.is_vacant());
        host.settle(host.sent() + 2).await;
    }
}
