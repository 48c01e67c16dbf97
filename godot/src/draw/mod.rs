//! Shows a scene's batches through Godot's renderer: quads and meshes as MultiMeshes, and ribbons as meshes.

mod batch_node;
mod cameras;
mod packer;
mod resources;
mod view;

pub use packer::{Packed, Packer, Texels};
pub use view::{Screen, Settings};
