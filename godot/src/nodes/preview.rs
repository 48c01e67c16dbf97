//! The scenes that the editor has for emitters that have none.

use std::cell::Cell;

use godot::classes::node::InternalMode;
use godot::classes::{ClassDb, Engine};
use godot::prelude::*;

/// The group that those scenes are in.
const PREVIEWS: &str = "_sparkcast_previews";
/// The frames that a new scene needs to take on the emitters that wait for one.
const PREVIEW_FRAMES: u64 = 3;

/// It is told on each frame of each emitter that has no scene. It gives one a scene that the others may share.
pub fn offer(mut emitter: Gd<Node>) {
    thread_local! {
        static DUE: Cell<Option<u64>> = const { Cell::new(None) };
    }
    let now = Engine::singleton().get_process_frames();
    let has_one = emitter
        .get_children_ex()
        .include_internal(true)
        .done()
        .iter_shared()
        .any(|it| it.is_in_group(PREVIEWS));
    if DUE.get().is_none_or(|due| due < now) {
        DUE.set(Some(now + PREVIEW_FRAMES));
    } else if DUE.get() == Some(now) && !has_one {
        let mut scene = ClassDb::singleton().instantiate("SparkcastScene").to::<Gd<Node>>();
        scene.add_to_group(PREVIEWS);
        emitter.add_child_ex(&scene).internal(InternalMode::BACK).done();
        DUE.set(None);
    }
}

/// Frees the previews when a real scene enters the tree, since that may take on their emitters.
pub fn give_way_to(scene: &Node) {
    if !scene.is_in_group(PREVIEWS) {
        scene
            .get_tree()
            .get_nodes_in_group(PREVIEWS)
            .iter_shared()
            .for_each(|mut it| it.queue_free());
    }
}
