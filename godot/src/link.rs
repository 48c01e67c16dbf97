//! The main thread's end of a worker, which a scene shares with the nodes that it follows.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use godot::prelude::*;

use crate::axes::{Axes, Command};
use crate::request::Request;
use crate::worker::Errand;

/// How the last command that a node has heard of went.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Awaited,
    Accepted,
    /// What it asked for was not made.
    Refused(Instant),
    /// The scene no longer has that.
    Over,
}

pub enum Asker {
    Script(Request),
    /// With its name, for messages. One that tries the same again is not told of again.
    Node(Rc<Cell<Outcome>>, Option<StringName>),
}

pub struct Link {
    errands: Sender<Errand>,
    pub is_local: bool,
    /// As of the last frame.
    pub axes: Cell<Axes>,
    /// This game's multiplayer id, likewise. It has none while it is cut off from its peers.
    pub peer: Cell<Option<i32>>,
    last_request: Cell<u64>,
    /// Those that have no answer yet, each with its command if it is one.
    pub awaited: RefCell<BTreeMap<u64, (Asker, Option<Command>)>>,
    /// The bodies that its solids stand for, by their keys.
    pub bodies: RefCell<HashMap<String, InstanceId>>,
}

impl Link {
    pub fn new(errands: Sender<Errand>, is_local: bool) -> Link {
        Link {
            errands,
            is_local,
            axes: Cell::new(Axes { is_2d: false, pixels_per_unit: 1.0 }),
            peer: Cell::new(None),
            last_request: Cell::new(0),
            awaited: RefCell::default(),
            bodies: RefCell::default(),
        }
    }

    /// A worker that has failed takes no more, and its scene tells of that.
    pub fn run(&self, errand: Errand) {
        _ = self.errands.send(errand);
    }

    /// Gives the number that the answer will have.
    pub fn expect(&self, asker: Asker, command: Option<Command>) -> u64 {
        self.last_request.update(|it| it + 1);
        self.awaited.borrow_mut().insert(self.last_request.get(), (asker, command));
        self.last_request.get()
    }

    pub fn send(&self, asker: Asker, command: Command) {
        self.run(Errand::Send(self.expect(asker, Some(command.clone())), command));
    }
}
