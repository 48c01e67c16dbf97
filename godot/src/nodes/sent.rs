//! What a node has put into its scene. Dropping one takes it back.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use godot::prelude::*;
use sparkcast_protocol::AssetHash;

use super::FrameContext;
use crate::axes::{Command, Pose};
use crate::link::{Asker, Link, Outcome};
use crate::worker::Job;

/// The cause of a refusal may pass: a scene has room again, an effect is stored, or a token is replaced.
const RETRY: Duration = Duration::from_secs(2);

impl Outcome {
    pub(super) fn is_worth_retrying(self) -> bool {
        matches!(self, Outcome::Refused(when) if when.elapsed() > RETRY)
    }
}

/// A name for a node that is the same in each game of a match: its `id`, or else one made from its path.
pub struct Key {
    pub id: GString,
    pub name: String,
}

impl Key {
    pub fn of(node: &Gd<Node>, id: &GString) -> Key {
        let of_path =
            || format!("godot-{}", &AssetHash::of(node.get_path().to_string().as_bytes()).0[..12]);
        Key { id: id.clone(), name: if id.is_empty() { of_path() } else { id.to_string() } }
    }
}

/// An emitter or a solid.
pub struct Sent {
    pub id: String,
    /// The command that takes it back, unless it ends by itself.
    pub ending: Option<&'static str>,
    link: Rc<Link>,
    node: StringName,
    connection: Option<u32>,
    outcome: Rc<Cell<Outcome>>,
}

impl Sent {
    /// Sends the command that makes it. If that `is_retry`, another refusal is no news.
    pub fn new(
        (context, node, key): (&FrameContext, &Gd<Node>, &Key),
        command: Command,
        ending: &'static str,
        is_retry: bool,
    ) -> Sent {
        // When the authority passes to another game, both have the emitter for a moment.
        let id = if key.id.is_empty() {
            format!("{}-{:08x}", key.name, fastrand::u32(..))
        } else {
            key.name.clone()
        };
        let (link, outcome) = (context.link.clone(), Rc::<Cell<Outcome>>::default());
        link.send(
            Asker::Node(outcome.clone(), (!is_retry).then(|| node.get_name())),
            command.with("id", &*id),
        );
        Sent {
            id,
            ending: Some(ending),
            link,
            node: node.get_name(),
            connection: context.connection,
            outcome,
        }
    }

    /// It sends nothing more after a refusal to make it, or once the scene no longer has it.
    pub fn send(&self, command: Command) {
        if matches!(self.outcome.get(), Outcome::Awaited | Outcome::Accepted) {
            let asker = Asker::Node(self.outcome.clone(), Some(self.node.clone()));
            self.link.send(asker, command.with("id", &*self.id));
        }
    }

    pub fn is_refused(&self) -> bool {
        matches!(self.outcome.get(), Outcome::Refused(_))
    }

    /// Whether it has to be asked for again.
    pub fn is_lost(&self, context: &FrameContext) -> bool {
        context.connection != self.connection || self.outcome.get().is_worth_retrying()
    }
}

impl Drop for Sent {
    fn drop(&mut self) {
        self.ending.into_iter().for_each(|it| self.send(Command::new(it)));
    }
}

/// An anchor that a node has placed.
pub struct Placed {
    link: Rc<Link>,
    pub name: String,
    pose: Option<Pose>,
}

impl Placed {
    pub fn new(context: &FrameContext, name: String) -> Placed {
        Placed { link: context.link.clone(), name, pose: None }
    }

    pub fn move_to(&mut self, pose: Pose, jumps: bool) {
        if self.pose.replace(pose) != Some(pose) {
            self.link.run(Job::Anchor(self.name.clone(), Some((pose, jumps))));
        }
    }
}

impl Drop for Placed {
    fn drop(&mut self) {
        self.link.run(Job::Anchor(self.name.clone(), None));
    }
}
