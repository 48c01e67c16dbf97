//! The main thread's end of a worker, which a scene shares with the nodes that it follows.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use godot::prelude::*;

use crate::axes::{Axes, Command};
use crate::request::Request;
use crate::worker::Job;

/// How the last command that a node has heard of went.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Awaited,
    Accepted,
    /// Its emitter, solid or mesh was refused at this time.
    Refused(Instant),
    /// The scene no longer has its emitter or solid.
    Over,
}

pub enum Asker {
    Script(Request),
    /// With the node's name, for the warning of a refusal. A retry has no name, and so gives no second warning.
    Node(Rc<Cell<Outcome>>, Option<StringName>),
}

pub struct Link {
    jobs: Sender<Job>,
    pub is_local: bool,
    /// As of the last frame.
    pub axes: Cell<Axes>,
    /// This game's multiplayer id, likewise. It has none while it is cut off from its peers.
    pub peer: Cell<Option<i32>>,
    last_request: Cell<u64>,
    /// The requests that have no answer yet, each with its command if it is one.
    pub awaited: RefCell<BTreeMap<u64, (Asker, Option<Command>)>>,
    /// The bodies that its solids stand for, by their keys.
    pub bodies: RefCell<HashMap<String, InstanceId>>,
}

impl Link {
    pub fn new(jobs: Sender<Job>, is_local: bool) -> Link {
        Link {
            jobs,
            is_local,
            axes: Cell::new(Axes { is_2d: false, pixels_per_unit: 1.0 }),
            peer: Cell::new(None),
            last_request: Cell::new(0),
            awaited: RefCell::default(),
            bodies: RefCell::default(),
        }
    }

    /// A worker that has failed takes no more, and its scene tells of that.
    pub fn run(&self, job: Job) {
        _ = self.jobs.send(job);
    }

    /// Notes who awaits a new request's answer, and gives the request's number.
    pub fn expect(&self, asker: Asker, command: Option<Command>) -> u64 {
        self.last_request.update(|it| it + 1);
        self.awaited.borrow_mut().insert(self.last_request.get(), (asker, command));
        self.last_request.get()
    }

    pub fn send(&self, asker: Asker, command: Command) {
        self.run(Job::Send(self.expect(asker, Some(command.clone())), command));
    }
}
