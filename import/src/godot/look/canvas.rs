//! The look of a 2D emitter: its texture at one pixel to a unit, or else a square of one pixel.

use glam::DVec3;
use serde_json::{Value, json};

use super::color::{self, Paint};
use super::{Scale, blend, custom_blend, flipbook, textures, trail_seconds, turning};
use crate::Result;
use crate::godot::emitter::Emitter;
use crate::godot::object::Object;
use crate::godot::project::Project;

/// A dot of this many pixels stands in for a picture that cannot be had.
const MISSING_SIDE: f64 = 32.0;

pub(super) fn read(
    emitter: &Emitter,
    material_owner: &Object,
    project: &mut Project,
) -> Result<Value> {
    let (node, trail) = (&emitter.node, trail_seconds(emitter)?);
    let mut look = json!({ "color_space": "srgb" });
    let mut book = None;
    match project.resource(material_owner, "material")? {
        Some(material) if material.class == "CanvasItemMaterial" && !material.is_foreign() => {
            look["blend"] = json!(blend(&material)?);
            if material.flag("particles_animation")? {
                book = flipbook(emitter, &material, project)?;
            }
            material.warn_of_unread("particles_anim_ light_mode");
        }
        Some(material) => look["blend"] = json!(custom_blend(&material, project)?),
        None => {}
    }

    let mut extent = DVec3::ONE;
    match textures::read(node, "texture", project)? {
        Some(mut picture) => {
            let side = |key| book.as_ref().and_then(|it| it[key].as_f64()).unwrap_or(1.0);
            extent.x = f64::from(picture.pixels.width()) / side("columns");
            extent.y = f64::from(picture.pixels.height()) / side("rows");
            if [1, 3, 5].contains(&node.whole("texture_filter", 0)?) {
                picture = textures::blocky(picture);
            }
            // Godot lays a texture along a trail from top to bottom, and a streak has it from side to side.
            if trail.is_some() && book.is_none() {
                picture = image::imageops::rotate90(&*picture.pixels).into();
            }
            look["texture"] = json!(project.context.album.store(&picture));
            look["flipbook"] = book.into();
        }
        None if node.get("texture").is_some() => extent *= MISSING_SIDE,
        None => look["texture"] = json!("square"),
    }
    node.pass_over(&["texture_filter", "material"]);

    extent *= DVec3::new(emitter.frame.x_axis.length(), emitter.frame.y_axis.length(), 1.0);
    if let Some(seconds) = trail {
        node.warn("trail_enabled", "a trail is drawn as a straight streak");
        (look["stretch"], extent) = (json!(seconds), DVec3::new(0.0, extent.x, 0.0));
    } else if emitter.process.flag("particle_flag_align_y")? {
        // A texture's bottom leads.
        (look["facing"], look["rotation"]) = (json!("velocity"), json!(90));
    } else {
        // In the plane Godot replaces the node's rotation with the particle's angle. Otherwise it ignores the angle.
        let keeps_node = emitter.is_local || !emitter.is_flat;
        let start =
            if keeps_node { emitter.place.x_axis.truncate().to_angle().to_degrees() } else { 0.0 };
        [look["rotation"], look["spin"]] =
            turning(emitter, f64::from(emitter.is_flat), start, project)?;
    }
    Scale::read(emitter, project)?.size_card(&mut look, extent);
    color::write(&mut look, emitter, &Paint::canvas(emitter.modulate), project)?;
    Ok(look)
}
