//! `SparkcastAnchor`.

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::roster::join_or_leave;
use super::sent::Placed;
use super::{Follower, FrameContext};

/// Makes its parent an anchor of a `SparkcastScene`.
///
/// An emitter that is spawned with `"anchor": "hand"` is drawn relative to the parent of the anchor named `hand`. Each game
/// places its own anchors, so their particles follow with no delay, and nothing is sent. Its parent can be any node that has
/// a place, in 2D or in 3D.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct SparkcastAnchor {
    /// What emitters call it. When this is empty, it is the node's own name.
    #[export]
    anchor_name: GString,
    /// Its `SparkcastScene`. When this is empty, it is the first that is in the same world or canvas layer.
    #[export(node_path = ("SparkcastScene"))]
    scene: NodePath,
    placed: Option<Placed>,
    jumps: bool,
    base: Base<Node>,
}

#[godot_api]
impl SparkcastAnchor {
    /// Has its next move be a jump, which leaves no trail.
    #[func]
    fn teleport(&mut self) {
        self.jumps = true;
    }
}

#[godot_api]
impl INode for SparkcastAnchor {
    fn on_notification(&mut self, what: NodeNotification) {
        join_or_leave(self, what);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let has_place = self
            .base()
            .get_parent()
            .is_some_and(|it| it.is_class("Node3D") || it.is_class("CanvasItem"));
        (!has_place)
            .then(|| "Its parent must be a Node2D, a Node3D or a Control.".into())
            .into_iter()
            .collect()
    }
}

#[godot_dyn]
impl Follower for SparkcastAnchor {
    fn scene(&self) -> &NodePath {
        &self.scene
    }

    fn follow(&mut self, context: &mut FrameContext) {
        let own = Some(&self.anchor_name).filter(|it| !it.is_empty());
        let name = own.map_or_else(|| self.base().get_name().to_string(), GString::to_string);
        let Some(pose) = self.base().get_parent().and_then(|it| context.axes.pose_of(&it)) else {
            return;
        };
        self.placed.take_if(|it| it.name != name);
        self.placed
            .get_or_insert_with(|| Placed::new(context, name))
            .move_to(pose, std::mem::take(&mut self.jumps));
    }

    fn leave(&mut self) {
        self.placed = None;
    }
}
