//! A scene on the real clock, and the one lock under which its parts agree.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use sparkcast_protocol::{Clearance, Tick};
use sparkcast_scene::{Command, Scene};
use tokio::sync::{Notify, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::fanout::Fanout;
use super::intake::{Intake, Reply};
use super::outbox::{Computed, Joiner, Joining, Outbox, Subscription};
use super::pace::{Certainty, Pace};
use super::services::Services;

/// The longest sleep, in microseconds. It bounds how long a set clock goes unnoticed.
const LONGEST_SLEEP: i64 = 5_000_000;
/// The shortest and longest while nobody listens. Whoever asks brings the scene up to date.
const UNHEARD_SLEEP: (i64, i64) = (1_000_000, 20_000_000);
/// While a timer is due, and NATS has yet to say that no entry comes before it.
const UNPROVEN_SLEEP: i64 = 50_000;

pub(crate) struct LiveScene {
    pub name: String,
    pub fanout: Fanout,
    pub(super) services: Arc<Services>,
    pub(super) wake: Wake,
    state: Mutex<State>,
}

/// What the scene's tasks wait for.
#[derive(Default)]
pub(super) struct Wake {
    /// There is something to log,
    pub commands: Notify,
    /// or to send,
    pub news: Notify,
    /// or particles' events are wanted,
    pub reports: Notify,
    /// or an alert is playing.
    pub alerts: Notify,
    pub viewer_joined: Notify,
    /// Asks a node to read the log up to a new beat, so that the scene's time can go on.
    pub proof: Notify,
}

pub(super) struct State {
    pub scene: Scene,
    /// Counts the times that the scene was read afresh. What was computed before no longer holds.
    pub loads: u64,
    pub intake: Intake,
    pub pace: Pace,
    pub outbox: Outbox,
    pub computed: Computed,
    pub interest: Interest,
}

/// Who listens to a scene.
#[derive(Default)]
pub(super) struct Interest {
    /// Whether the journal follows it, as of this generation of the journal's.
    pub is_followed: bool,
    generation: u64,
    /// Whether it has event streams or viewers.
    pub is_heard: bool,
}

impl State {
    /// Whether the scene exists, or may be about to.
    pub fn is_claimed(&self) -> bool {
        self.scene.exists() || !self.intake.is_empty() || self.pace.is_held()
    }

    pub fn is_vacant(&self) -> bool {
        !self.is_claimed() && self.scene.next_due().is_none()
    }

    pub fn settled(&self) -> Tick {
        self.pace.settled(&self.scene)
    }

    pub fn is_reporting(&self) -> bool {
        self.interest.is_heard && self.scene.has_reporters()
    }
}

impl LiveScene {
    pub(super) fn new(name: &str, services: Arc<Services>, scene: Scene, pace: Pace) -> Arc<Self> {
        let (intake, outbox, computed, interest, fanout, wake) = Default::default();
        let state = State { scene, loads: 0, intake, pace, outbox, computed, interest }.into();
        Arc::new(LiveScene { name: name.to_owned(), fanout, services, wake, state })
    }

    /// The state as it was left.
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Runs the scene's timers as far as its pace allows, and gives the state then.
    pub(super) fn advance(&self) -> MutexGuard<'_, State> {
        let (mut state, journal) = (self.lock(), &self.services.journal);
        let State { scene, pace, outbox, computed, interest, .. } = &mut *state;
        let was_excusing = scene.is_excusing();
        pace.advance(scene, &self.services);
        if scene.is_excusing() && !was_excusing {
            self.wake.commands.notify_one();
        }
        let (generation, settled) = (journal.generation(), pace.settled(scene));
        if std::mem::replace(&mut interest.generation, generation) != generation {
            interest.is_followed = journal.follows(&self.name);
        }
        scene.set_followed(interest.is_followed);
        if !(interest.is_heard && scene.has_reporters() || computed.is_under_way) {
            computed.through = computed.through.max(scene.now().min(settled));
        }
        outbox.skip_silence(scene, settled, computed);
        interest.is_heard = interest.is_followed || self.fanout.count() > 0 || outbox.has_joiners();
        state
    }

    /// Advances the scene to the present, and looks at it.
    pub fn read<T>(&self, read: impl FnOnce(&mut Scene) -> T) -> T {
        read(&mut self.advance().scene)
    }

    /// Likewise, once it has the colliders that computing its particles takes.
    pub async fn read_with_colliders<T>(
        &self,
        read: impl FnOnce(&mut Scene) -> T,
    ) -> io::Result<T> {
        self.with_colliders(|state| read(&mut state.scene)).await
    }

    pub(super) async fn with_colliders<T>(
        &self,
        read: impl FnOnce(&mut State) -> T,
    ) -> io::Result<T> {
        loop {
            let lacking = {
                let state = &mut *self.advance();
                let lacking = state.scene.level().lacking().next().map(|it| it.1.clone());
                match lacking.filter(|_| state.scene.awaits_colliders()) {
                    Some(source) => source,
                    None => return Ok(read(state)),
                }
            };
            // Its future is large, and most scenes have none.
            let collider = Box::pin(self.services.colliders.get(&lacking)).await?;
            self.lock().scene.supply(collider);
        }
    }

    /// Whether the scene exists, or may be about to.
    pub fn is_claimed(&self) -> bool {
        self.lock().is_claimed()
    }

    /// Whether the scene has been read from the log.
    pub fn is_loaded(&self) -> bool {
        self.lock().pace.certainty().is_none_or(Certainty::is_loaded)
    }

    /// Has a command logged and applied. It has its place before the reply is awaited.
    pub fn submit(&self, command: Command) -> impl Future<Output = Reply> + use<> {
        let reply = self.lock().intake.push(command);
        self.wake.commands.notify_one();
        reply
    }

    /// Likewise many, in this order and on one tick.
    pub fn submit_all(&self, commands: Vec<Command>) -> Vec<impl Future<Output = Reply> + use<>> {
        let intake = &mut self.lock().intake;
        self.wake.commands.notify_one();
        commands.into_iter().map(|command| intake.push(command)).collect()
    }

    /// Holds moves back while they would land on the tick of the last entry, so that a scene's moves
    /// take one entry a tick.
    pub(super) async fn gather_moves(&self, last: Tick) {
        loop {
            let due = match &*self.lock() {
                it if it.intake.has_only_moves() => (last + 1).micros() - it.scene.settings().lead,
                _ => return,
            };
            // After the lead has been lowered, that could be long.
            let left = due.saturating_sub(self.services.clock.now()).min(Tick(1).micros());
            let Ok(left @ 1..) = u64::try_from(left) else { return };
            if timeout(Duration::from_micros(left), self.wake.commands.notified()).await.is_err() {
                return;
            }
        }
    }

    /// A fresh snapshot. All who ask within a tick share one.
    pub async fn subscribe(&self, clearance: Clearance, takes_gzip: bool) -> Option<Subscription> {
        let (reply, joined) = oneshot::channel();
        self.lock().outbox.join(Joiner { reply, takes_gzip, clearance });
        self.wake.news.notify_one();
        joined.await.ok()
    }

    /// See [`Outbox::sent`].
    pub fn sent(&self) -> (Tick, Tick) {
        self.advance().outbox.sent()
    }

    /// Waits until no entry can land on a tick any more.
    pub async fn settle(&self, tick: Tick) {
        loop {
            let (ticks, lag) = {
                let state = self.advance();
                let lag = state.pace.certainty().map(|it| it.lag(self.services.clock.now()));
                (tick - state.settled(), lag.unwrap_or(0))
            };
            if ticks <= 0 {
                return;
            } else if ticks <= lag {
                self.wake.proof.notify_one();
            }
            // A change of the scene's lead may shorten the wait.
            let micros = Tick((ticks - lag).clamp(1, 30)).micros();
            tokio::time::sleep(Duration::from_micros(micros as u64)).await;
        }
    }

    /// Runs the timers, and sends what they and the commands decide.
    pub(super) async fn keep_time(self: &Arc<Self>) {
        loop {
            let (due, joining, is_heard) = {
                let state = &mut *self.advance();
                self.publish_notices(state);
                let now = (self.services.clock.now(), state.settled());
                let (due, joining) = state.outbox.flush(&mut state.scene, now, &self.fanout);
                if state.is_reporting() {
                    self.wake.reports.notify_one();
                }
                if state.scene.has_alerts() {
                    self.wake.alerts.notify_one();
                }
                (due.min(state.scene.next_due().unwrap_or(due)), joining, state.interest.is_heard)
            };
            joining.into_iter().for_each(|joining| self.send_snapshot(joining));
            let (shortest, longest) = if is_heard { (1000, LONGEST_SLEEP) } else { UNHEARD_SLEEP };
            let mut left = due - self.services.clock.now();
            if left <= 0 && self.services.storage.cluster().is_some() {
                self.wake.proof.notify_one();
                left = UNPROVEN_SLEEP;
            }
            let sleep = Duration::from_micros(left.clamp(shortest, longest) as u64);
            _ = timeout(sleep, self.wake.news.notified()).await;
        }
    }

    /// On another thread, so that a large one holds up neither commands nor frames.
    fn send_snapshot(self: &Arc<Self>, joining: Joining) {
        self.wake.viewer_joined.notify_one();
        self.wake.proof.notify_one();
        let live = self.clone();
        spawn_blocking(move || {
            let rested = joining.finish(&live.services.clock);
            live.lock().outbox.rest_until(rested);
            live.wake.news.notify_one();
        });
    }

    pub(super) fn publish_notices(&self, state: &mut State) {
        let notices = state.scene.take_notices_until(state.settled());
        if state.pace.certainty().is_some_and(Certainty::is_adrift) {
            state.scene.take_notices();
        }
        if !notices.is_empty() && state.interest.is_followed {
            self.services.journal.publish(&self.name, &notices);
        }
    }
}
