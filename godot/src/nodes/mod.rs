//! The nodes that a scene follows. On each frame it asks each what it wants, and the node sends what has changed.

mod anchor;
mod emitter;
mod emitting;
mod params;
pub mod preview;
mod roster;
mod sent;
mod shapes;
mod solid;

use std::collections::HashMap;
use std::rc::Rc;

use godot::classes::Material;
use godot::prelude::*;

pub use self::roster::{Roster, is_2d};
use crate::axes::{Axes, Command};
use crate::dictionary::Materials;
use crate::link::Link;
use crate::worker::Marks;

pub trait Follower {
    /// Its `scene` property.
    fn scene(&self) -> &NodePath;
    fn follow(&mut self, context: &mut FrameContext);
    /// Whether it has been still for so long that it need not be asked on every frame.
    fn is_resting(&self) -> bool {
        false
    }
    /// Takes back all that it has sent.
    fn leave(&mut self);
}

/// What a scene tells its nodes on a frame.
pub struct FrameContext<'a> {
    pub link: &'a Rc<Link>,
    pub axes: Axes,
    /// How often it has connected, while it is live.
    pub connection: Option<u32>,
    /// The seconds since the last moves, if new ones are due.
    pub glide: Option<f64>,
    pub marks: Marks,
    /// By their marks.
    pub materials: Vec<Gd<Material>>,
}

impl<'a> FrameContext<'a> {
    /// Outside a frame, or before its particulars are known.
    pub fn of(link: &'a Rc<Link>) -> FrameContext<'a> {
        let (axes, marks) = (link.axes.get(), Marks::default());
        FrameContext { link, axes, connection: None, glide: None, marks, materials: Vec::new() }
    }

    /// The start of a command that takes something to a place. A server's own guess at the glide is long after a rest.
    fn moving(&self, verb: &str, jumps: bool) -> Command {
        Command::new(verb).with("glide", self.glide.filter(|_| !jumps).unwrap_or(0.0))
    }

    /// Whether this game is the one to send for a node. Each game has a local scene of its own.
    fn has_authority(&self, node: &Gd<Node>) -> bool {
        self.link.is_local || self.link.peer.get() == Some(node.get_multiplayer_authority())
    }

    /// Numbers an artist's materials, by their layers.
    pub fn mark(&mut self, materials: &Materials) -> HashMap<String, u32> {
        let mut mark = |material: Gd<Material>| {
            let known = self.materials.iter().position(|it| *it == material);
            1 + known.unwrap_or_else(|| {
                self.materials.push(material);
                self.materials.len() - 1
            }) as u32
        };
        materials
            .iter_shared()
            .filter_map(|(layer, it)| {
                Some((layer.stringify().to_string(), mark(it.try_to().ok()?)))
            })
            .collect()
    }
}
