//! Which scene follows which nodes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use godot::classes::{CanvasItem, Viewport};
use godot::prelude::*;

use super::{Follower, Turn};

pub type Followed = DynGd<Node, dyn Follower>;

thread_local! {
    /// Those in the tree that no scene follows.
    static WAITING: RefCell<BTreeMap<InstanceId, Followed>> = RefCell::default();
}

pub fn wait(node: Followed) {
    WAITING.with_borrow_mut(|it| it.insert(node.instance_id(), node));
}

pub fn stop_waiting(node: InstanceId) {
    WAITING.with_borrow_mut(|it| it.remove(&node));
}

pub fn is_waiting(node: InstanceId) -> bool {
    WAITING.with_borrow(|it| it.contains_key(&node))
}

fn lineage(node: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    std::iter::successors(Some(node.clone()), |it| it.get_parent())
}

/// Whether the nearest of a node and its ancestors in its viewport that has a place is in 2D.
pub fn is_2d(node: &Gd<Node>) -> Option<bool> {
    lineage(node).take_while(|it| !it.is_class("Viewport")).find_map(|it| {
        let is_2d = it.clone().try_cast::<CanvasItem>().is_ok() || it.is_class("CanvasLayer");
        (is_2d || it.try_cast::<Node3D>().is_ok()).then_some(is_2d)
    })
}

/// The canvas layer or the world that a node is drawn in.
fn space(node: &Gd<Node>, is_2d: bool) -> Option<InstanceId> {
    lineage(node).find_map(|it| match it.try_cast::<Viewport>() {
        Ok(viewport) if is_2d => Some(viewport.find_world_2d()?.instance_id()),
        Ok(viewport) => Some(viewport.find_world_3d()?.instance_id()),
        Err(it) => (is_2d && it.is_class("CanvasLayer")).then(|| it.instance_id()),
    })
}

/// The nodes that one scene follows.
#[derive(Default)]
pub struct Roster {
    nodes: BTreeMap<InstanceId, Followed>,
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
        self.nodes.retain(|_, node| {
            let is_there = node.is_instance_valid() && node.is_inside_tree();
            if is_there && is_named(node) == Some(false) {
                release(node);
                return false;
            }
            is_there
        });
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
        WAITING
            .with_borrow_mut(|it| self.nodes.extend(it.extract_if(.., |_, it| is_for_scene(it))));
        wanted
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
