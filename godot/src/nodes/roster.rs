//! Which scene follows which nodes.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use godot::classes::notify::NodeNotification;
use godot::classes::{CanvasItem, Viewport};
use godot::obj::WithBaseField;
use godot::prelude::*;

use super::{Follower, FrameContext};

pub type Followed = DynGd<Node, dyn Follower>;

thread_local! {
    /// The nodes in the tree that no scene follows.
    static WAITING: RefCell<BTreeMap<InstanceId, Followed>> = RefCell::default();
    /// How many have left the tree.
    static DEPARTURES: Cell<u64> = const { Cell::new(0) };
}

/// Resting nodes that have been changed. A script may do that on any thread.
static WOKEN: Mutex<BTreeSet<InstanceId>> = Mutex::new(BTreeSet::new());

/// A resting node is asked on one in so many frames, which is how it is seen to move with its parent.
const RESTING_FRAMES: u64 = 4;
/// How often a change to a node's `scene` is looked for, in frames.
const CHECKING_FRAMES: u64 = 16;

pub fn wake(node: InstanceId) {
    WOKEN.lock().unwrap_or_else(PoisonError::into_inner).insert(node);
}

pub fn wait(node: Followed) {
    WAITING.with_borrow_mut(|it| it.insert(node.instance_id(), node));
}

/// For a node that leaves the tree.
pub fn stop_waiting(node: InstanceId) {
    DEPARTURES.set(DEPARTURES.get() + 1);
    WOKEN.lock().unwrap_or_else(PoisonError::into_inner).remove(&node);
    WAITING.with_borrow_mut(|it| it.remove(&node));
}

/// For a node that has nothing else to do as it enters or leaves the tree.
pub fn join_or_leave<T>(node: &mut T, what: NodeNotification)
where
    T: Follower + WithBaseField<Base = Node> + Inherits<Node> + AsDyn<dyn Follower>,
{
    match what {
        NodeNotification::ENTER_TREE => wait(node.to_gd().into_dyn().upcast()),
        NodeNotification::EXIT_TREE => {
            stop_waiting(node.base().instance_id());
            node.leave();
        }
        _ => {}
    }
}

pub fn is_waiting(node: InstanceId) -> bool {
    WAITING.with_borrow(|it| it.contains_key(&node))
}

fn self_and_ancestors(node: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(Some(node.clone()), |it| it.get_parent())
}

/// Whether the nearest of a node and its ancestors in its viewport that has a place is in 2D.
pub fn is_2d(node: &Gd<Node>) -> Option<bool> {
    self_and_ancestors(node).take_while(|it| !it.is_class("Viewport")).find_map(|it| {
        let is_2d = it.clone().try_cast::<CanvasItem>().is_ok() || it.is_class("CanvasLayer");
        (is_2d || it.try_cast::<Node3D>().is_ok()).then_some(is_2d)
    })
}

/// The canvas layer or the world that a node is drawn in.
fn space(node: &Gd<Node>, is_2d: bool) -> Option<InstanceId> {
    self_and_ancestors(node).find_map(|it| match it.try_cast::<Viewport>() {
        Ok(viewport) if is_2d => Some(viewport.find_world_2d()?.instance_id()),
        Ok(viewport) => Some(viewport.find_world_3d()?.instance_id()),
        Err(it) => (is_2d && it.is_class("CanvasLayer")).then(|| it.instance_id()),
    })
}

/// The nodes that one scene follows.
#[derive(Default)]
pub struct Roster {
    /// Each with whether it rests.
    nodes: BTreeMap<InstanceId, (Followed, bool)>,
    frames: u64,
    departures: u64,
    /// Whether they are in 2D.
    is_2d: bool,
}

impl Roster {
    /// Takes on the waiting nodes that name a scene, or are in its space and name none. Says whether that is in 2D.
    /// A scene that does not know is wherever its nodes are.
    pub fn gather(&mut self, scene: &Gd<Node>, scene_is_2d: Option<bool>) -> bool {
        let is_named = |node: &Followed| {
            let path = Some(node.dyn_bind().scene().clone()).filter(|it| !it.is_empty())?;
            Some(node.get_node_or_null(&path).as_ref() == Some(scene))
        };
        let has_lost_any =
            DEPARTURES.get() != std::mem::replace(&mut self.departures, DEPARTURES.get());
        if has_lost_any || self.frames.is_multiple_of(CHECKING_FRAMES) {
            self.nodes.retain(|&id, (node, _)| {
                // One that has left and come back may be in another space.
                let is_there = node.is_instance_valid() && node.is_inside_tree() && !is_waiting(id);
                if is_there && is_named(node) == Some(false) {
                    release(node);
                    return false;
                }
                is_there
            });
        }
        let dimension_of = |node: &Followed| match is_named(node) {
            Some(is_named) => is_named.then(|| is_2d(node).unwrap_or(true)),
            None => is_2d(node).filter(|&it| space(node, it) == space(scene, it)),
        };
        let of_nodes = || match self.nodes.is_empty() {
            true => WAITING.with_borrow(|it| it.values().find_map(dimension_of)),
            false => Some(self.is_2d),
        };
        let wanted = scene_is_2d.or_else(of_nodes).unwrap_or(true);
        if std::mem::replace(&mut self.is_2d, wanted) != wanted {
            self.release();
        }
        let is_for_scene =
            |node: &Followed| is_named(node).unwrap_or_else(|| dimension_of(node) == Some(wanted));
        WAITING.with_borrow_mut(|it| {
            self.nodes.extend(
                it.extract_if(.., |_, it| is_for_scene(it)).map(|(id, it)| (id, (it, false))),
            )
        });
        wanted
    }

    pub fn follow(&mut self, context: &mut FrameContext) {
        self.frames += 1;
        let mut wake = |id: &InstanceId| self.nodes.get_mut(id).map(|it| it.1 = false).is_some();
        WOKEN.lock().unwrap_or_else(PoisonError::into_inner).retain(|id| !wake(id));
        for (number, (node, is_resting)) in (self.frames..).zip(self.nodes.values_mut()) {
            if !*is_resting || number.is_multiple_of(RESTING_FRAMES) {
                let mut node = node.dyn_bind_mut();
                node.follow(context);
                *is_resting = node.is_resting();
            }
        }
    }

    /// Leaves them all to another scene, or to this one's next link.
    pub fn release(&mut self) {
        let nodes = std::mem::take(&mut self.nodes).into_values().map(|it| it.0);
        nodes
            .filter(|it| it.is_instance_valid() && it.is_inside_tree())
            .for_each(|mut it| release(&mut it));
    }
}

fn release(node: &mut Followed) {
    node.dyn_bind_mut().leave();
    wait(node.clone());
}
