//! Follows a scene and plays in it, whether it is on a server or local.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::{Value, json};
use sparkcast_protocol::{Answer, ParticleEvent, Report, TICKS_PER_SECOND, Tick, Timeline};

use crate::preload::Preloads;
use crate::remote::Remote;
use crate::{Connection, Link, Local, Moment, Replica, Sample, SceneUrl};

/// Tells a command's answer from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request(pub(crate) u64);

/// What a client tells its caller.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// It has joined, or joined again. Emitters that were tied to an earlier connection end with that.
    Connected,
    /// The server has accepted or refused a command.
    Answered(Request, Answer),
    /// The link failed. The command may have been applied, and will not be sent again.
    Unanswered(Request),
    /// A particle died or collided at the moment that is now to be shown.
    Particle(ParticleEvent),
    /// The link was down for so long that some of those may be missing.
    Missed,
    /// The replica's particles passed an audit at this tick.
    InSync(Tick),
    /// They failed one. A fresh snapshot has been asked for, unless the last two did not help.
    #[non_exhaustive]
    Desync {
        /// The audit's.
        tick: Tick,
        /// The server's.
        expected: Sample,
        /// The replica's.
        found: Sample,
    },
    /// An effect that was to be [preloaded](Client::preload) does not exist, or the token may not start it.
    #[non_exhaustive]
    NotPreloaded {
        /// Its name.
        effect: String,
        /// For people to read.
        reason: String,
    },
    /// A spawn with `"predict": true` was sent as an ordinary one, and shows when the server has it.
    #[non_exhaustive]
    NotPredicted {
        /// Which.
        request: Request,
        /// For people to read.
        reason: String,
    },
}

/// A scene and its clock. It reconnects to a server by itself.
pub struct Client {
    peer: Peer,
    requests: u64,
    /// Held back until their ticks are shown.
    particle_events: VecDeque<ParticleEvent>,
    trimmed: Tick,
    preloads: Preloads,
    unpredicted: Vec<ClientEvent>,
}

enum Peer {
    Remote(Box<Remote>),
    Local(Box<Local>),
}

impl Client {
    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl) -> Client {
        Client::of(Peer::Remote(Box::new(Remote::connect(url))))
    }

    /// Runs a scene with no server. Its clock starts at tick 0, and moves only by [`pass`](Self::pass).
    pub fn local(scene: Local) -> Client {
        Client::of(Peer::Local(Box::new(scene)))
    }

    fn of(peer: Peer) -> Client {
        Client {
            peer,
            requests: 0,
            particle_events: VecDeque::new(),
            trimmed: Tick::DAWN,
            preloads: Preloads::new(),
            unpredicted: Vec::new(),
        }
    }

    /// Moves a local scene's clock on. A server keeps its own time.
    pub fn pass(&mut self, time: Duration) {
        if let Peer::Local(local) = &mut self.peer {
            local.pass(time);
        }
    }

    /// Shows a server's scene this many seconds ahead of its clock, up to one either way, for a screen
    /// that lags.
    pub fn set_offset(&mut self, seconds: f64) {
        if let Peer::Remote(remote) = &mut self.peer {
            remote.offset = (seconds.clamp(-1.0, 1.0) * 1e6) as i64;
        }
    }

    /// Hands all that has arrived to the replica, calls back with each event, and gives the moment to
    /// show once it is known. Call it on every frame.
    pub fn update(
        &mut self,
        replica: &mut impl Replica,
        mut callback: impl FnMut(ClientEvent),
    ) -> Option<Moment> {
        self.preloads.hand_over(replica, &mut callback);
        self.unpredicted.drain(..).for_each(&mut callback);
        let mut hear = |event| match event {
            ClientEvent::Particle(event) => self.particle_events.push_back(event),
            event => callback(event),
        };
        let moment = match &mut self.peer {
            Peer::Remote(remote) => remote.update(replica, &mut hear)?,
            Peer::Local(local) => local.update(replica, &mut hear),
        };
        while let Some(event) = self.particle_events.pop_front_if(|it| it.tick <= moment.tick) {
            callback(ClientEvent::Particle(event));
        }
        if (moment.tick - self.trimmed).abs() >= TICKS_PER_SECOND {
            replica.trim(moment.tick - Timeline::HISTORY);
            self.trimmed = moment.tick;
        }
        Some(moment)
    }

    /// Sends any command, as its JSON. Its answer comes to the callback of a later
    /// [`update`](Self::update). Without a connection it waits five seconds for one.
    pub fn send(&mut self, mut command: Value) -> Request {
        self.requests += 1;
        let request = Request(self.requests);
        let is_spawn = command["type"] == "spawn" && command["predict"].is_boolean();
        let predict =
            command.as_object_mut().filter(|_| is_spawn).and_then(|it| it.remove("predict"));
        if let (Some(Value::Bool(true)), Peer::Remote(remote)) = (predict, &mut self.peer)
            && let Err(reason) = remote.predictions.predict(request.0, &mut command)
        {
            self.unpredicted.push(ClientEvent::NotPredicted { request, reason });
        }
        match &mut self.peer {
            Peer::Remote(remote) => remote.send(request, command),
            Peer::Local(local) => local.send(request, &command),
        }
        request
    }

    /// Starts a stored effect. `fields` is an object with any others of a new emitter, or `null`.
    /// With `"predict": true` among them, a [preloaded](Self::preload) one-shot effect shows from the next update on.
    pub fn spawn(&mut self, effect: &str, fields: Value) -> Request {
        self.send(with(fields, [("type", "spawn"), ("effect", effect)]))
    }

    /// Glides an emitter to a place, over the time since its last move. An emitter's last move waits
    /// for a connection however long that takes.
    pub fn move_to(&mut self, id: &str, position: [f64; 3]) -> Request {
        self.send(json!({ "type": "move", "id": id, "position": position }))
    }

    /// Has an emitter make particles now.
    pub fn burst(&mut self, id: &str, count: u32) -> Request {
        self.send(json!({ "type": "burst", "id": id, "count": count }))
    }

    /// Stops an emitter. Its particles live out.
    pub fn stop(&mut self, id: &str) -> Request {
        self.send(json!({ "type": "stop", "id": id }))
    }

    /// Places a solid, or replaces the one with this id. `fields` is an object with its `shape` and any others.
    pub fn put_solid(&mut self, id: &str, fields: Value) -> Request {
        self.send(with(fields, [("type", "solid"), ("id", id)]))
    }

    /// Glides a solid to a place, as [`move_to`](Self::move_to) does an emitter.
    pub fn move_solid(&mut self, id: &str, position: [f64; 3]) -> Request {
        self.send(json!({ "type": "move_solid", "id": id, "position": position }))
    }

    /// Removes one.
    pub fn remove_solid(&mut self, id: &str) -> Request {
        self.send(json!({ "type": "remove_solid", "id": id }))
    }

    /// Places a force. `fields` is an object with its `kind` and any others, and perhaps an `id`.
    pub fn put_force(&mut self, fields: Value) -> Request {
        self.send(with(fields, [("type", "force")]))
    }

    /// Has its viewer get ready for these effects as they are now, so that none stutters when it first
    /// fires. It returns at once.
    pub fn preload(&mut self, effects: impl IntoIterator<Item = impl Into<String>>) {
        let effects = effects.into_iter().map(Into::<String>::into);
        match &mut self.peer {
            Peer::Remote(remote) => {
                let effects = Vec::from_iter(effects);
                effects.iter().for_each(|it| remote.predictions.forecasts.want_effect(it));
                self.preloads.fetch(effects, remote.url.clone(), remote.socket.token.subscribe())
            }
            Peer::Local(local) => {
                effects.for_each(|name| self.preloads.add(name.clone(), local.program(&name)))
            }
        }
    }

    /// Likewise gets ready to predict spawns with the `params` and the `schedule` among these fields.
    pub fn preload_spawn(&mut self, effect: &str, fields: Value) {
        self.preload([effect]);
        if let Peer::Remote(remote) = &mut self.peer {
            remote.predictions.forecasts.want(&with(fields, [("effect", effect)]));
        }
    }

    /// Adds what is still on its way to a replica's own count of preloaded effects. While a forecast is awaited,
    /// `ready` stays below `total`.
    #[doc(hidden)]
    pub fn preload_progress(&self, [ready, total]: [usize; 2]) -> [usize; 2] {
        let total = total + self.preloads.awaited;
        let awaits_forecasts =
            self.remote().is_some_and(|it| it.predictions.forecasts.awaited() > 0);
        [ready.min(total.saturating_sub(usize::from(awaits_forecasts))), total]
    }

    /// How it stands with its server. A local scene is always live.
    pub fn connection(&self) -> &Connection {
        self.remote().map_or(&Connection::Live, |remote| &remote.connection)
    }

    /// How good the link to its server is, once a probe has been answered.
    pub fn link(&self) -> Option<Link> {
        self.remote()?.link()
    }

    /// The last tick of which the replica has every event.
    pub fn settled(&self) -> Option<Tick> {
        match &self.peer {
            Peer::Remote(remote) => remote.settled,
            Peer::Local(local) => local.settled(),
        }
    }

    /// The token that it now uses.
    #[doc(hidden)]
    pub fn token(&self) -> Option<String> {
        self.remote()?.socket.token.borrow().clone()
    }

    /// Goes on with a new token, without a break if the old one has not yet expired.
    pub fn renew(&self, token: String) {
        self.remote().map(|remote| remote.socket.token.send_replace(Some(token)));
    }

    /// Asks the server now how far it has settled, rather than with the next regular probe.
    #[doc(hidden)]
    pub fn ask_settled(&self) {
        self.remote().inspect(|remote| remote.socket.probe_now.notify_one());
    }

    /// Tells the server how the drawing goes. The figures of the link are added to it.
    #[doc(hidden)]
    pub fn report(&self, report: Report) {
        self.remote().inspect(|remote| remote.report(report));
    }

    /// Its scene, if that is local.
    #[doc(hidden)]
    pub fn local_mut(&mut self) -> Option<&mut Local> {
        match &mut self.peer {
            Peer::Remote(_) => None,
            Peer::Local(local) => Some(local),
        }
    }

    fn remote(&self) -> Option<&Remote> {
        match &self.peer {
            Peer::Remote(remote) => Some(remote),
            Peer::Local(_) => None,
        }
    }
}

/// An object of fields, or none, with some more.
fn with<const N: usize>(fields: Value, more: [(&str, &str); N]) -> Value {
    let mut command = if fields.is_object() { fields } else { json!({}) };
    more.into_iter().for_each(|(key, text)| command[key] = text.into());
    command
}
