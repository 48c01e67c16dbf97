//! The nodes that a scene follows. On each frame it asks each what it wants, and the node sends what has changed.

mod anchor;
mod emitter;
mod emitting;
mod params;
mod shapes;
mod solid;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use godot::classes::{CanvasItem, Material};
use godot::prelude::*;
use sparkcast_protocol::AssetHash;

use crate::axes::{Axes, Command, Pose};
use crate::link::{Asker, Link, Outcome};
use crate::worker::{Errand, Marks};

/// After a refusal that may pass, such as for a full scene.
const RETRY: Duration = Duration::from_secs(5);

pub type Followed = DynGd<Node, dyn Follower>;

thread_local! {
    /// Those in the tree that no scene follows.
    static WAITING: RefCell<BTreeMap<InstanceId, Followed>> = RefCell::default();
}

pub trait Follower {
    /// Its `scene` property.
    fn scene(&self) -> &NodePath;
    fn follow(&mut self, turn: &mut Turn);
    /// Takes back all that it has sent.
    fn leave(&mut self);
}

/// What a scene tells its nodes on a frame.
pub struct Turn<'a> {
    pub link: &'a Rc<Link>,
    pub axes: Axes,
    /// How often it has connected, while it is live.
    pub connection: Option<u32>,
    /// This game's multiplayer id, if it has one now.
    pub peer: Option<i32>,
    pub is_move_due: bool,
    pub marks: Marks,
    /// By their marks.
    pub materials: Vec<Gd<Material>>,
}

pub type Materials = Dictionary<GString, Option<Gd<Material>>>;

impl Turn<'_> {
    /// Whether this game is the one to send for a node. Each game has a local scene of its own.
    fn has_authority(&self, node: &Gd<Node>) -> bool {
        self.link.is_local || self.peer == Some(node.get_multiplayer_authority())
    }

    /// Numbers an artist's materials, by their layers.
    pub fn mark(&mut self, materials: &Materials) -> std::collections::HashMap<String, u32> {
        let mut mark = |material: Gd<Material>| {
            let known = self.materials.iter().position(|it| *it == material);
            1 + known.unwrap_or_else(|| {
                self.materials.push(material);
                self.materials.len() - 1
            }) as u32
        };
        materials
            .iter_shared()
            .filter_map(|(layer, it)| Some((layer.to_string(), mark(it?))))
            .collect()
    }
}

fn wait(node: Followed) {
    WAITING.with_borrow_mut(|it| it.insert(node.instance_id(), node));
}

fn stop_waiting(node: InstanceId) {
    WAITING.with_borrow_mut(|it| it.remove(&node));
}

/// Whether the nearest of a node and its ancestors that has a place is in 2D.
pub fn is_2d(node: &Gd<Node>) -> Option<bool> {
    std::iter::successors(Some(node.clone()), |it| it.get_parent()).find_map(|it| {
        let is_2d = it.clone().try_cast::<CanvasItem>().is_ok() || it.is_class("CanvasLayer");
        (is_2d || it.try_cast::<Node3D>().is_ok()).then_some(is_2d)
    })
}

/// The nodes that one scene follows.
#[derive(Default)]
pub struct Roster {
    nodes: BTreeMap<InstanceId, Followed>,
    /// Whether the last that it took on was in 2D.
    pub last_is_2d: Option<bool>,
}

impl Roster {
    /// Takes on the waiting nodes that are for a scene, which may be only for those in 2D or in 3D.
    pub fn gather(&mut self, scene: &Gd<Node>, only_2d: Option<bool>) {
        let is_named = |node: &Followed| {
            let path = Some(node.dyn_bind().scene().clone()).filter(|it| !it.is_empty())?;
            Some(node.get_node_or_null(&path).as_ref() == Some(scene))
        };
        self.nodes.retain(|_, node| {
            let is_there = node.is_instance_valid() && node.is_inside_tree();
            if is_there && is_named(node) == Some(false) {
                release(node);
                return false;
            }
            is_there
        });
        let is_for_scene = |node: &Followed| {
            is_named(node).unwrap_or_else(|| only_2d.is_none_or(|it| is_2d(node) == Some(it)))
        };
        let taken = WAITING
            .with_borrow_mut(|it| Vec::from_iter(it.extract_if(.., |_, it| is_for_scene(it))));
        self.last_is_2d = taken.last().and_then(|it| is_2d(&it.1)).or(self.last_is_2d);
        self.nodes.extend(taken);
    }

    pub fn follow(&mut self, turn: &mut Turn) {
        self.nodes.values_mut().for_each(|it| it.dyn_bind_mut().follow(turn));
    }

    /// Leaves them all to another scene, or to this one's next link.
    pub fn release(&mut self) {
        let nodes = std::mem::take(&mut self.nodes).into_values();
        nodes
            .filter(|it| it.is_instance_valid() && it.is_inside_tree())
            .for_each(|mut it| release(&mut it));
    }
}

fn release(node: &mut Followed) {
    node.dyn_bind_mut().leave();
    wait(node.clone());
}

/// A name for a node that is the same in each game of a match: its `id`, or else one made from its path.
fn key_of(node: &Gd<Node>, id: &GString) -> String {
    match id.is_empty() {
        true => format!("godot-{}", &AssetHash::of(node.get_path().to_string().as_bytes()).0[..12]),
        false => id.to_string(),
    }
}

/// An emitter or a solid that a node has asked for. It is taken back when this is dropped.
struct Sent {
    link: Rc<Link>,
    id: String,
    /// The command that takes it back.
    ending: &'static str,
    node: StringName,
    connection: Option<u32>,
    outcome: Rc<Cell<Outcome>>,
}

impl Sent {
    fn new(turn: &Turn, node: &Gd<Node>, id: &GString, ending: &'static str) -> Sent {
        let key = key_of(node, id);
        // When the authority passes to another game, both have the emitter for a moment.
        let id = if id.is_empty() { format!("{key}-{:08x}", turn.link.salt) } else { key };
        let (link, connection) = (turn.link.clone(), turn.connection);
        Sent { link, id, ending, node: node.get_name(), connection, outcome: Rc::default() }
    }

    /// It sends nothing more after a refusal to make it, or once the scene no longer has it.
    fn send(&self, command: Command) {
        if !matches!(self.outcome.get(), Outcome::Refused(..)) {
            self.link.send(
                Asker::Node(self.outcome.clone(), self.node.clone()),
                command.with("id", &*self.id),
            );
        }
    }

    /// Whether it has to be asked for again.
    fn is_lost(&self, turn: &Turn) -> bool {
        turn.connection != self.connection || self.outcome.get().is_worth_retrying()
    }
}

impl Drop for Sent {
    fn drop(&mut self) {
        self.send(Command::new(self.ending));
    }
}

impl Outcome {
    fn is_worth_retrying(self) -> bool {
        matches!(self, Outcome::Refused(0 | 409 | 429 | 503, when) if when.elapsed() > RETRY)
    }
}

/// An anchor that a node has placed. It is forgotten when this is dropped.
struct Placed {
    link: Rc<Link>,
    name: String,
    pose: Option<Pose>,
}

impl Placed {
    fn new(turn: &Turn, name: String) -> Placed {
        Placed { link: turn.link.clone(), name, pose: None }
    }

    fn move_to(&mut self, pose: Pose, jumps: bool) {
        if self.pose.replace(pose) != Some(pose) {
            self.link.run(Errand::Anchor(self.name.clone(), Some((pose, jumps))));
        }
    }
}

impl Drop for Placed {
    fn drop(&mut self) {
        self.link.run(Errand::Anchor(self.name.clone(), None));
    }
}
