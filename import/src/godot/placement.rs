//! What a node takes from those above it: its place, its tint and its turn to be drawn.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, DVec4, EulerRot};

use super::object::Object;
use super::tree::{Id, Tree};
use crate::Result;

/// These have no place, so their children start from the world's origin again.
const PLACELESS: &str = "Node AnimationPlayer AnimationTree AudioStreamPlayer CanvasLayer \
    MultiplayerSpawner ParallaxBackground SubViewport Timer Window WorldEnvironment";

pub(super) struct Placement {
    /// In Godot's axes.
    pub transform: DAffine3,
    pub modulate: DVec4,
    pub z_index: f64,
}

impl Placement {
    /// At the origin, with only its own tint.
    pub fn alone(node: &Object) -> Result<Placement> {
        Ok(Placement {
            transform: DAffine3::IDENTITY,
            modulate: node.color("modulate")?,
            z_index: 0.0,
        })
    }

    pub fn of(tree: &Tree, id: Id) -> Result<Placement> {
        let mut placement =
            Placement { transform: DAffine3::IDENTITY, modulate: DVec4::ONE, z_index: 0.0 };
        let (mut is_z_relative, is_3d) = (true, tree.nodes[id].class.ends_with("3D"));
        for above in tree.ancestry(id) {
            let node = tree.object(above);
            if PLACELESS.split_whitespace().any(|it| it == node.class)
                || node.class.ends_with(if is_3d { "2D" } else { "3D" })
            {
                break;
            } else if tree.is_unknown(above) {
                node.note("is in a scene that was not read, so its transform is left out");
            }
            placement.transform =
                if is_3d { spatial(&node)? } else { planar(&node)? } * placement.transform;
            placement.modulate *= node.color("modulate")?;
            if is_z_relative {
                placement.z_index += node.number("z_index", 0.0)?;
                is_z_relative = node.number("z_as_relative", 1.0)? != 0.0;
            }
            if node.flag("top_level")? {
                break;
            }
        }
        Ok(placement)
    }
}

/// A control is at the corner that its offsets give.
fn planar(node: &Object) -> Result<DAffine3> {
    let corner = DVec3::new(node.number("offset_left", 0.0)?, node.number("offset_top", 0.0)?, 0.0);
    let (angle, scale) = (node.number("rotation", 0.0)?, node.vector("scale", DVec3::ONE)?);
    let across = DVec2::from_angle(angle) * scale.x;
    let down = DVec2::from_angle(angle + node.number("skew", 0.0)?).perp() * scale.y;
    let axes = DMat3::from_cols(across.extend(0.0), down.extend(0.0), DVec3::Z);
    Ok(DAffine3::from_mat3_translation(axes, node.vector("position", corner)?))
}

/// The editor writes `transform`, row by row and then its origin. People write the parts.
fn spatial(node: &Object) -> Result<DAffine3> {
    if let Some(numbers) = node.array::<12>("transform")? {
        let axes = DMat3::from_cols_slice(&numbers).transpose();
        return Ok(DAffine3::from_mat3_translation(axes, DVec3::from_slice(&numbers[9..])));
    }
    let degrees = node.vector("rotation_degrees", DVec3::ZERO)?;
    let [x, y, z] = node.vector("rotation", degrees.map(f64::to_radians))?.into();
    Ok(DAffine3::from_scale_rotation_translation(
        node.vector("scale", DVec3::ONE)?,
        DQuat::from_euler(EulerRot::YXZ, y, x, z),
        node.vector("position", DVec3::ZERO)?,
    ))
}
