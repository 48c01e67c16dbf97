//! Runs one scene on the real clock, and sends what it decides to its viewers and event streams.

mod admission;
mod audience;
mod audits;
mod certainty;
mod queue;
mod recall;
mod replication;
mod reports;
mod roster;
mod services;
mod writer;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::Bytes;
use parking_lot::{Mutex, MutexGuard};
use sparkcast_protocol::{ServerMessage, Snapshot, Tick};
use sparkcast_scene::Scene;
use tokio::sync::{Notify, broadcast, oneshot};
use tokio::time::Instant;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use self::audience::Audience;
pub(crate) use self::audience::Listener;
use self::certainty::Certainty;
use self::queue::Queue;
use self::recall::Recalled;
use self::replication::Replication;
use self::roster::Roster;
pub(crate) use self::roster::{Attendance, Presence};
pub(crate) use self::services::{Logs, Services};
use self::writer::Logged;
use crate::checksums::Cache;

/// How many frames a viewer may fall behind. They are shared, so a slow viewer adds nothing to them.
const BACKLOG: usize = 256;
/// The longest sleep, in microseconds. It bounds how long a set clock goes unnoticed.
const LONGEST_SLEEP: i64 = 5_000_000;
/// The shortest and longest while nobody listens. Whoever asks brings the scene up to date.
const UNHEARD_SLEEP: (i64, i64) = (1_000_000, 20_000_000);
/// While a timer is due, and NATS has yet to say that no entry comes before it.
const UNPROVEN_SLEEP: i64 = 50_000;

/// The next snapshot waits this many times as long as the last took to encode, so that viewers
/// who keep joining a large scene cannot keep it from its commands.
const SNAPSHOT_REST: i64 = 4;

pub(crate) struct Host {
    name: String,
    services: Arc<Services>,
    state: Mutex<State>,
    /// Held from an append to its apply, and over a checkpoint, so that all happen in one order.
    logged: tokio::sync::Mutex<Logged>,
    /// Held while new settings are on their way, so that only other nodes can outdate a camera.
    pub configuring: tokio::sync::Mutex<()>,
    replication: Replication,
    recalled: tokio::sync::Mutex<Recalled>,
    commands_wait: Notify,
    news_waits: Notify,
    reports_wait: Notify,
    viewer_joined: Notify,
    frames: Channel,
    pub audience: Audience,
    pub roster: Roster,
    pub checksums: Cache,
}

#[derive(Default)]
struct State {
    scene: Scene,
    waiting: Queue,
    /// While commands are on their way into the log, time stands still at their earliest stamp.
    held: Option<i64>,
    /// In a cluster, time passes only as far as the log has been read.
    certainty: Option<Certainty>,
    /// The tick in which the last frame or snapshot was sent.
    flushed: Tick,
    /// Every event up to and including this tick has been sent.
    sent: Tick,
    joiners: Vec<oneshot::Sender<Subscription>>,
    /// When the next snapshot may be made.
    rested: i64,
    /// Messages that wait until the events up to their ticks have been sent.
    delayed_frames: VecDeque<(Tick, Frame)>,
    /// Whether the journal follows it, as of this generation of the journal's.
    is_followed: bool,
    generation: u64,
    /// Whether it has event streams or viewers.
    is_heard: bool,
    /// Particles' events up to and including this tick need not be computed any more.
    reported: Tick,
    /// While they are being computed: what `reported` was before.
    reporting_after: Option<Tick>,
    /// Those up to and including this tick have been sent.
    told: Tick,
    /// When it last refused a command that brings a program.
    refused: Option<Instant>,
    /// The tick of the last audit whose checksum was sent.
    audited: Tick,
}

impl State {
    /// Whether the scene exists, or may be about to.
    fn is_claimed(&self) -> bool {
        self.scene.exists() || !self.waiting.is_empty() || self.held.is_some()
    }

    /// The last tick on which no entry can land any more.
    fn settled(&self) -> Tick {
        self.certainty.as_ref().map_or_else(|| self.scene.settled(), Certainty::certain)
    }

    fn is_reporting(&self) -> bool {
        self.is_heard && self.scene.has_reporters()
    }

    fn is_vacant(&self) -> bool {
        !self.is_claimed() && self.scene.next_due().is_none()
    }
}

/// A message for all of a scene's viewers. After an empty one, each needs another snapshot.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub bytes: Bytes,
    /// With it they have all particles' events up to and including this tick.
    pub reported: Tick,
}

/// Made for its first receiver, since its backlog is most of an idle scene's memory.
#[derive(Default)]
struct Channel(OnceLock<broadcast::Sender<Frame>>);

impl Channel {
    fn subscribe(&self) -> broadcast::Receiver<Frame> {
        self.0.get_or_init(|| broadcast::Sender::new(BACKLOG)).subscribe()
    }

    fn receiver_count(&self) -> usize {
        self.0.get().map_or(0, broadcast::Sender::receiver_count)
    }

    fn send(&self, frame: Frame) {
        _ = self.0.get().map(|sender| sender.send(frame));
    }
}

/// A snapshot, and the frames that follow it.
pub(crate) struct Subscription {
    pub snapshot: Frame,
    pub frames: broadcast::Receiver<Frame>,
}

impl Host {
    pub fn new(name: &str, services: Arc<Services>) -> Host {
        let certainty = services.cluster().map(|_| Certainty::new());
        Host {
            name: name.to_owned(),
            services,
            state: Mutex::new(State { certainty, ..State::default() }),
            replication: Replication::default(),
            logged: Logged::new(false, 0).into(),
            configuring: Default::default(),
            recalled: Default::default(),
            commands_wait: Notify::new(),
            news_waits: Notify::new(),
            reports_wait: Notify::new(),
            viewer_joined: Notify::new(),
            frames: Channel::default(),
            audience: Audience::default(),
            roster: Roster::default(),
            checksums: Cache::default(),
        }
    }

    /// For a scene whose log has this many entries after its checkpoint.
    pub fn recovered(name: &str, services: Arc<Services>, scene: Scene, entries: usize) -> Host {
        let state = Mutex::new(State { scene, ..State::default() });
        Host { state, logged: Logged::new(true, entries).into(), ..Host::new(name, services) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn viewers(&self) -> usize {
        self.frames.receiver_count()
    }

    /// Whether the scene exists, or may be about to.
    pub fn is_claimed(&self) -> bool {
        self.state.lock().is_claimed()
    }

    /// Looks at the scene as it is now.
    pub fn read<T>(&self, read: impl FnOnce(&mut Scene) -> T) -> T {
        read(&mut self.present().scene)
    }

    /// A fresh snapshot. All who ask within a tick share one.
    pub async fn subscribe(&self) -> Option<Subscription> {
        let (joiner, joined) = oneshot::channel();
        self.state.lock().joiners.push(joiner);
        self.news_waits.notify_one();
        joined.await.ok()
    }

    /// Has it make notices from now on, since the journal has begun to follow it.
    pub fn heed_journal(&self) {
        drop(self.present());
        self.news_waits.notify_one();
    }

    /// The last tick whose events have all been put into frames, and the last whose particles' events have.
    pub fn sent(&self) -> (Tick, Tick) {
        let state = self.present();
        (state.sent, state.told)
    }

    /// Waits until no entry can land on a tick any more.
    pub async fn settle(&self, tick: Tick) {
        loop {
            let (ticks, lag) = {
                let state = self.present();
                let lag = state.certainty.as_ref().map(|it| it.lag(self.services.clock.now()));
                (tick - state.settled(), lag.unwrap_or(0))
            };
            if ticks <= 0 {
                return;
            } else if ticks <= lag {
                self.replication.proof_wanted.notify_one();
            }
            // A change of the scene's lead may shorten the wait.
            let micros = Tick((ticks - lag).clamp(1, 30)).micros();
            tokio::time::sleep(Duration::from_micros(micros as u64)).await;
        }
    }

    /// Whether nothing would be lost if this host were dropped.
    pub fn is_vacant(&self) -> bool {
        match self.services.logs {
            Logs::Own(_) => self.is_gone(),
            Logs::Shared(_) => self.is_unused(),
        }
    }

    /// Runs the scene. It returns when the host is vacant, though viewers may be waiting in it.
    pub async fn serve_until_vacant(&self) {
        let logging = async {
            match &self.services.logs {
                Logs::Own(log) => self.write_until_vacant(&**log).await,
                // Its future is large, and a server without a cluster has many scenes.
                Logs::Shared(cluster) => Box::pin(self.follow_until_unused(cluster)).await,
            }
        };
        tokio::select! {
            () = logging => {}
            () = self.keep_time() => {}
            () = self.keep_reporting() => {}
            () = self.keep_auditing() => {}
        }
    }

    /// Runs the timers, and sends what they and the commands decide.
    async fn keep_time(&self) {
        loop {
            let (due, is_heard) = {
                let state = &mut *self.present();
                let due = self.flush(state);
                while let Some((_, message)) =
                    state.delayed_frames.pop_front_if(|it| it.0 <= state.sent)
                {
                    state.told = state.told.max(message.reported);
                    self.frames.send(message);
                    self.audience.alert();
                }
                self.forget_recalled(state.scene.now());
                if state.is_reporting() {
                    self.reports_wait.notify_one();
                }
                (due, state.is_heard)
            };
            let (shortest, longest) = if is_heard { (1000, LONGEST_SLEEP) } else { UNHEARD_SLEEP };
            let mut left = due - self.services.clock.now();
            if left <= 0 && self.services.cluster().is_some() {
                self.replication.proof_wanted.notify_one();
                left = UNPROVEN_SLEEP;
            }
            let sleep = Duration::from_micros(left.clamp(shortest, longest) as u64);
            _ = tokio::time::timeout(sleep, self.news_waits.notified()).await;
        }
    }

    fn present(&self) -> MutexGuard<'_, State> {
        let (mut state, journal) = (self.state.lock(), &self.services.journal);
        let State { scene, certainty, held, .. } = &mut *state;
        let now = held.unwrap_or_else(|| self.services.clock.now());
        let was_excusing = scene.is_excusing();
        scene.expect(&self.services.clock.outages());
        match certainty.as_mut().zip(self.services.cluster()) {
            Some((certainty, cluster)) => {
                certainty.pass_time(scene, cluster.is_slow().then_some(now))
            }
            None => scene.advance(now),
        }
        if scene.is_excusing() && !was_excusing {
            self.commands_wait.notify_one();
        }
        let generation = journal.generation();
        if std::mem::replace(&mut state.generation, generation) != generation {
            state.is_followed = journal.follows(&self.name);
        }
        let is_followed = state.is_followed;
        state.scene.set_followed(is_followed);
        if !state.is_reporting() {
            state.reported = state.reported.max(state.scene.now().min(state.settled()));
        }
        if state.reporting_after.is_none() && state.delayed_frames.is_empty() {
            state.told = state.reported;
        }
        state.is_heard = is_followed || self.viewers() + state.joiners.len() > 0;
        if !state.scene.has_events() {
            state.sent = state.settled();
        }
        state
    }

    /// Sends a message to all viewers, after the events up to a settled tick.
    fn tell_viewers(&self, after: Tick, message: &ServerMessage) {
        let frame = Frame { bytes: encode(message), ..Frame::default() };
        self.state.lock().delayed_frames.push_back((after, frame));
        self.news_waits.notify_one();
    }

    fn publish_notices(&self, state: &mut State) {
        let notices = state.scene.take_notices_until(state.settled());
        if state.certainty.as_ref().is_some_and(Certainty::is_adrift) {
            state.scene.take_notices();
        }
        if !notices.is_empty() && state.is_followed {
            self.services.journal.publish(&self.name, &notices);
        }
    }

    /// Sends what is waiting, at most once a tick. Gives the time at which to call again.
    fn flush(&self, state: &mut State) -> i64 {
        self.publish_notices(state);
        let (time, due) = (self.services.clock.now(), state.scene.next_due().unwrap_or(i64::MAX));
        let tick = Tick::at_micros(time);
        state.joiners.retain(|joiner| !joiner.is_closed());
        let can_join = !state.joiners.is_empty() && time >= state.rested;
        let due = if can_join || state.joiners.is_empty() { due } else { due.min(state.rested) };
        if !state.scene.has_events() && !can_join {
            return due;
        } else if tick == state.flushed {
            return due.min((tick + 1).micros());
        }
        let events = state.scene.take_events();
        (state.flushed, state.sent) = (tick, state.settled());
        if !events.is_empty() && self.viewers() > 0 {
            let bytes = encode(&ServerMessage::Frame { events });
            self.frames.send(Frame { bytes, reported: state.told });
            self.audience.alert();
        }
        if can_join {
            let (settled, timeline) = (state.sent, state.scene.timeline().clone());
            let reported = state.told;
            let bytes =
                encode(&ServerMessage::Snapshot(Snapshot { time, settled, reported, timeline }));
            let snapshot = Frame { bytes, reported };
            let finished = self.services.clock.now();
            state.rested = finished + ((finished - time) * SNAPSHOT_REST).min(LONGEST_SLEEP);
            for joiner in state.joiners.drain(..) {
                let frames = self.frames.subscribe();
                _ = joiner.send(Subscription { snapshot: snapshot.clone(), frames });
            }
            self.viewer_joined.notify_one();
            self.replication.proof_wanted.notify_one();
        }
        due
    }
}

/// A message as it goes on a websocket, which is the same for every viewer.
pub(crate) fn encode(message: &ServerMessage) -> Bytes {
    /// Websocket libraries limit a frame more tightly than a message.
    const FRAGMENT: usize = 1 << 20;
    let text = serde_json::to_vec(message).expect("a message has no map with non-string keys");
    let (fragments, mut bytes) = (text.chunks(FRAGMENT), Vec::with_capacity(text.len() + 16));
    let last = fragments.len() - 1;
    for (index, fragment) in fragments.enumerate() {
        let opcode = OpCode::Data(if index == 0 { Data::Text } else { Data::Continue });
        let header = FrameHeader { is_final: index == last, opcode, ..FrameHeader::default() };
        header.format(fragment.len() as u64, &mut bytes).expect("writing to memory cannot fail");
        bytes.extend(fragment);
    }
    bytes.into()
}
