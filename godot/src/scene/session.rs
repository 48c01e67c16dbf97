//! A `SparkcastScene`'s time at one `url`. It orders frames from a worker, and never waits long for one.

use std::rc::Rc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use godot::classes::multiplayer_peer::ConnectionStatus;
use godot::classes::{Engine, Material, MultiplayerPeer, Os};
use godot::prelude::*;
use serde_json::Value;
use sparkcast_client::{SceneUrl, Tick};
use sparkcast_engine::Event;

use super::notices::{Notice, Preloads, answer, translate};
use crate::axes::{Axes, Command};
use crate::dictionary::Materials;
use crate::draw::{Screen, Settings};
use crate::library;
use crate::link::{Asker, Link};
use crate::nodes::{FrameContext, Roster};
use crate::request::Request;
use crate::worker::{self, Frame, Job, Order, refusal};

/// In seconds. After a longer frame, particles would trail behind their nodes.
const LONGEST_GLIDE: f64 = 0.2;
/// How often the editor looks for changes in the folder of effects.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

pub struct Address {
    pub url: GString,
    pub token: GString,
}

/// The scene's properties that say how a frame is made.
#[derive(Clone, Copy)]
pub struct FrameOptions {
    pub axes: Axes,
    pub settings: Settings,
    pub max_particles: u64,
    pub max_wait_ms: f64,
    pub moves_per_second: f64,
}

pub struct Session {
    pub link: Rc<Link>,
    pub tick: Tick,
    pub is_live: bool,
    pub notices: Vec<Notice>,
    address: Address,
    /// The worker's frames, or why there is no worker.
    frames: Result<Receiver<Frame>, String>,
    /// While an order awaits its frame, the materials that it has marked.
    ordered: Option<Vec<Gd<Material>>>,
    /// The game's time that no order has had yet.
    elapsed: Duration,
    took: Duration,
    connections: u32,
    moved: Instant,
    preloads: Preloads,
    /// In the editor, the folder of effects as it was read, and when it was last the same.
    watched: Option<(Vec<(u64, String)>, Instant)>,
}

impl Session {
    /// A local scene gets the folder of effects, and then these files.
    pub fn open(address: Address, more: &[(String, Vec<u8>)]) -> Session {
        let token = Some(address.token.to_string()).filter(|it| !it.is_empty());
        let url = Some(address.url.to_string()).filter(|it| !it.trim().is_empty());
        let url =
            url.map(|it| it.trim().parse::<SceneUrl>().map(|it| it.or_token(token))).transpose();
        let is_local = matches!(url, Ok(None));
        let (jobs, frames) = match url {
            Ok(url) => {
                let (jobs, frames) = worker::start(url);
                (jobs, Ok(frames))
            }
            Err(cause) => (std::sync::mpsc::channel().0, Err(format!("url: {cause}"))),
        };
        let link = Rc::new(Link::new(jobs, is_local));
        if is_local {
            library::files()
                .into_iter()
                .chain(more.iter().cloned())
                .for_each(|(name, file)| link.run(Job::AddFile(name, file)));
        }
        Session {
            link,
            tick: Tick(0),
            is_live: false,
            notices: frames.as_ref().err().cloned().map(Notice::Disconnected).into_iter().collect(),
            address,
            frames,
            ordered: None,
            elapsed: Duration::ZERO,
            took: Duration::ZERO,
            connections: 0,
            moved: Instant::now(),
            preloads: Preloads::default(),
            watched: Engine::singleton()
                .is_editor_hint()
                .then(|| (library::stamp(), Instant::now())),
        }
    }

    /// Whether it can go on for an address. It takes on a new token.
    pub fn is_at(&mut self, address: &Address) -> bool {
        if let Some((stamp, checked)) =
            self.watched.as_mut().filter(|it| it.1.elapsed() > WATCH_INTERVAL)
        {
            *checked = Instant::now();
            if *stamp != library::stamp() {
                return false;
            }
        }
        if self.address.url == address.url && self.address.token != address.token {
            self.address.token = address.token.clone();
            self.link.run(Job::Renew(address.token.to_string()));
        }
        self.address.url == address.url
    }

    /// Gives what scripts have yet to be told.
    pub fn close(mut self) -> Vec<Notice> {
        self.give_up("the scene was left");
        self.notices
    }

    fn give_up(&mut self, reason: &str) {
        let awaited = std::mem::take(&mut *self.link.awaited.borrow_mut()).into_values();
        let scripts = awaited
            .filter_map(|it| if let Asker::Script(request) = it.0 { Some(request) } else { None });
        let all = scripts.chain(self.preloads.take_all());
        self.notices.extend(all.map(|it| Notice::Answer(it, super::notices::unanswered(reason))));
    }

    pub fn ask(&mut self, command: Option<Command>, job: impl FnOnce(u64) -> Job) -> Signal {
        let (request, signal) = Request::start();
        self.link.run(job(self.link.expect(Asker::Script(request), command)));
        signal
    }

    /// Answers a command that cannot be sent.
    pub fn refuse(&mut self, command: Command, cause: String) -> Signal {
        let (request, signal) = Request::start();
        answer((Asker::Script(request), Some(command)), (refusal(cause), false), &mut self.notices);
        signal
    }

    pub fn preload(&mut self, effects: Result<Value, String>) -> Signal {
        let named =
            |it: &Value| Some((it.as_str().or(it["effect"].as_str())?.to_owned(), it.clone()));
        let effects = effects.and_then(|list| {
            let all: Option<Vec<_>> = list.as_array().into_iter().flatten().map(named).collect();
            all.ok_or_else(|| "each effect is a name, or a dictionary with `effect`".to_owned())
        });
        match effects {
            Ok(effects) => {
                let signal = self.preloads.add(effects.iter().map(|it| it.0.clone()).collect());
                effects
                    .into_iter()
                    .for_each(|(name, fields)| self.link.run(Job::Preload(name, fields)));
                signal
            }
            Err(cause) => self.refuse(Command::new("preload"), cause),
        }
    }

    /// Shows a frame that has come late, orders the next one, and shows that too if it comes in time.
    pub fn advance(
        &mut self,
        node: &Gd<Node>,
        (roster, screen, materials): (&mut Roster, &mut Screen, &Materials),
        options: FrameOptions,
    ) {
        if let Err(reason) = &self.frames {
            return self.give_up(&reason.clone());
        }
        if node.can_process() {
            self.elapsed +=
                Duration::try_from_secs_f64(node.get_process_delta_time()).unwrap_or_default();
        }
        self.preloads.finish(&mut self.notices);
        let always_waits = options.max_wait_ms < 0.0 || Os::singleton().has_feature("movie");
        let patience =
            Duration::try_from_secs_f64(options.max_wait_ms / 1e3).ok().filter(|_| !always_waits);
        let patience = patience.unwrap_or(Duration::MAX);
        self.receive(if always_waits { patience } else { Duration::ZERO }, screen, options);
        if self.ordered.is_some() {
            return;
        }
        let id_of = |peer: Gd<MultiplayerPeer>| {
            (peer.get_connection_status() != ConnectionStatus::DISCONNECTED)
                .then(|| peer.get_unique_id())
        };
        self.link.peer.set(
            node.get_multiplayer().and_then(|it| it.get_multiplayer_peer()).map_or(Some(1), id_of),
        );
        self.link.axes.set(options.axes);
        let mut context = FrameContext::of(&self.link);
        if self.link.is_local {
            (context.connection, context.glide) =
                (Some(0), Some(self.elapsed.as_secs_f64().min(LONGEST_GLIDE)));
        } else {
            let since = Some(self.moved.elapsed().as_secs_f64())
                .filter(|it| it * options.moves_per_second >= 0.95);
            self.moved = since.map_or(self.moved, |_| Instant::now());
            (context.connection, context.glide) =
                (self.is_live.then_some(self.connections), since.map(|it| it.min(LONGEST_GLIDE)));
        }
        context.marks.layers = context.mark(materials);
        roster.follow(&mut context);
        let (cameras, elapsed) =
            (screen.order(options.axes, options.settings), std::mem::take(&mut self.elapsed));
        let order = Order {
            elapsed,
            axes: options.axes,
            max_particles: options.max_particles,
            cameras,
            marks: context.marks,
        };
        self.link.run(Job::Draw(order));
        self.ordered = Some(context.materials);
        self.preloads.note_order();
        // If the last frame took longer than the patience, waiting for this one would be in vain.
        self.receive(
            if self.took <= patience { patience } else { Duration::ZERO },
            screen,
            options,
        );
    }

    fn receive(&mut self, patience: Duration, screen: &mut Screen, options: FrameOptions) {
        let (Ok(frames), Some(materials)) = (&self.frames, &self.ordered) else { return };
        let frame = match frames.recv_timeout(patience) {
            Ok(frame) => frame,
            Err(RecvTimeoutError::Timeout) => return,
            Err(RecvTimeoutError::Disconnected) => {
                let reason = "the scene has stopped, by a fault in Sparkcast".to_owned();
                screen.clear();
                self.notices.push(Notice::Disconnected(reason.clone()));
                (self.frames, self.is_live) = (Err(reason), false);
                return;
            }
        };
        screen.show((frame.pictures, frame.preloaded, frame.textures), materials, options.settings);
        (self.ordered, self.took, self.is_live) = (None, frame.took, frame.is_live);
        self.tick = frame.tick.unwrap_or(self.tick);
        frame.problems.iter().for_each(|it| godot_warn!("Sparkcast: {it}"));
        for event in frame.events {
            self.connections += u32::from(event == Event::Connected);
            self.preloads.hear(&event);
            translate(event, (&self.link, options.axes, frame.y_down), &mut self.notices);
        }
    }
}
