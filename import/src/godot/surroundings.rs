//! The other nodes that act on an emitter: colliders, attractors and animations.

use glam::{DAffine3, DVec3};
use serde_json::{Value as Json, json};

use super::emitter::{Emitter, vector};
use super::object::{Object, Property};
use super::placement::Placement;
use super::project::Project;
use super::text::Value;
use super::tree::{Id, Tree};
use crate::Result;
use crate::fields::quoted;

/// Of colliders and attractors together, and of animation players.
const MAX_NODES: usize = 256;

/// Colliders and attractors, each with its transform.
#[derive(Default)]
pub(super) struct Surroundings(Vec<(Object, DAffine3)>);

fn is_collider(class: &str) -> bool {
    class.starts_with("GPUParticlesCollision") || class == "LightOccluder2D"
}

impl Surroundings {
    pub fn of(tree: &Tree) -> Result<Surroundings> {
        let all =
            tree.all(|class| is_collider(class) || class.starts_with("GPUParticlesAttractor"));
        if let Some(&first) = all.get(MAX_NODES) {
            tree.object(first).note("is left out, as are the colliders and attractors after it");
        }
        let placed = |&id: &Id| Ok((tree.object(id), Placement::of(tree, id)?.transform));
        all.iter().take(MAX_NODES).map(placed).collect::<Result<_>>().map(Surroundings)
    }

    /// Those that Godot lets act on an emitter, which reach into the box where it may be seen. Each has
    /// its transform into the effect's axes, and half of its size.
    fn near(&self, emitter: &Emitter) -> Result<Vec<(&Object, DAffine3, DVec3)>> {
        let seen =
            emitter.node.array("visibility_aabb")?.unwrap_or([-4.0, -4.0, -4.0, 8.0, 8.0, 8.0]);
        let reach = DVec3::from_slice(&seen[3..]) / 2.0;
        let middle = emitter.place.transform_point3(DVec3::from_slice(&seen) + reach);
        let (layers, mut near) = (emitter.node.whole("layers", 1)?, Vec::new());
        for (node, transform) in
            self.0.iter().filter(|it| it.0.class.ends_with("2D") == emitter.is_2d)
        {
            let place = DAffine3::from_mat3(emitter.world) * *transform;
            let half = match node.class.contains("Sphere") {
                true => DVec3::splat(node.number("radius", 1.0)?),
                false => node.vector("size", DVec3::splat(2.0))? / 2.0,
            };
            let room = emitter.place.matrix3.abs() * reach + place.matrix3.abs() * half.abs();
            let touches = (place.translation - middle).abs().cmple(room).all();
            if emitter.is_2d || touches && node.whole("cull_mask", u32::MAX)? & layers != 0 {
                near.push((node, place, half.abs()));
            }
        }
        Ok(near)
    }

    pub fn attractors(&self, emitter: &Emitter) -> Result<Vec<Json>> {
        let mut attractors = Vec::new();
        if !emitter.is_gpu || emitter.process.number("attractor_interaction_enabled", 1.0)? == 0.0 {
            return Ok(attractors);
        }
        for (node, place, half) in
            self.near(emitter)?.into_iter().filter(|it| !is_collider(&it.0.class))
        {
            if node.class != "GPUParticlesAttractorSphere3D" {
                node.note(format_args!("a {} is left out", node.name()));
                continue;
            }
            let strength = node.number("strength", 1.0)?
                * emitter.world.x_axis.x
                * emitter.speed_scale.powi(2);
            attractors.push(json!({
                "type": "attract", "to": vector(place.translation), "acceleration": strength,
                "falloff": "linear", "radius": (half.x * place.x_axis.length()).max(1e-6),
            }));
            node.warn_of_unread("transform position rotation scale visible layers");
        }
        Ok(attractors)
    }

    /// The nearest come first. With none from the file, it meets those of the scene that it plays in.
    pub fn solids(&self, emitter: &Emitter) -> Result<Vec<Json>> {
        let (process, mut solids) = (&emitter.process, Vec::new());
        let mode = process.whole("collision_mode", 0)?;
        if mode == 0 {
            return Ok(solids);
        }
        let mut near = self.near(emitter)?;
        near.retain(|it| is_collider(&it.0.class));
        let distance = |place: &DAffine3| place.translation.distance(emitter.place.translation);
        near.sort_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
        for (node, place, half) in near {
            let mut solid = match &*node.class {
                "GPUParticlesCollisionSphere3D" => {
                    json!({ "shape": "sphere", "radius": half.x * place.x_axis.length() })
                }
                "GPUParticlesCollisionBox3D" => {
                    let axes =
                        [place.x_axis, place.y_axis, place.z_axis].map(DVec3::normalize_or_zero);
                    if axes.iter().any(|it| it.abs().max_element() < 0.999) {
                        node.note("is turned, and the upright box around it is used");
                    }
                    json!({ "shape": "box", "size": (place.matrix3.abs() * half * 2.0).to_array() })
                }
                _ => {
                    node.note(format_args!("particles do not meet a {}", node.name()));
                    continue;
                }
            };
            solid["position"] = vector(place.translation);
            solids.push(solid);
        }
        if solids.is_empty() && emitter.is_local {
            process.warn("collision_mode", "no collider came with it, so it is left out");
        } else if solids.is_empty() {
            process
                .warn("collision_mode", "no collider came with it, so it meets the scene's solids");
            solids.push(json!({ "with": "scene" }));
        }
        let radius =
            emitter.node.number("collision_base_size", if emitter.is_2d { 1.0 } else { 0.01 })?;
        for solid in &mut solids {
            solid["type"] = json!("collide");
            solid["particle_radius"] = json!(radius.max(0.0) * emitter.unit);
            solid["bounce"] = json!(process.share("collision_bounce", 0.0)?);
            // Godot takes this share of the speed on each step, so a tenth soon stops a particle.
            solid["friction"] = json!((process.share("collision_friction", 0.0)? * 5.0).min(1.0));
            solid["kill"] = (mode == 2).then_some(true).into();
        }
        Ok(solids)
    }
}

/// Warns of each property of some emitters that an animation changes.
pub(super) fn warn_of_animations(
    tree: &Tree,
    emitters: &[Id],
    project: &mut Project,
) -> Result<()> {
    for id in tree.all(|class| class == "AnimationPlayer").into_iter().take(MAX_NODES) {
        let player = tree.object(id);
        let Some(root) = tree.find(id, player.text("root_node").unwrap_or("..")) else { continue };
        if !emitters.iter().any(|&it| tree.ancestry(it).any(|above| above == root)) {
            continue;
        }
        let mut animations = resources_in(&player, "anims/", project)?;
        for library in resources_in(&player, "libraries", project)?.iter().take(8) {
            animations.extend(resources_in(library, "_data", project)?);
        }
        for animation in animations.iter().take(64) {
            let keys = animation.keys().filter(|it| it.ends_with("/path")).take(256);
            for (path, key) in keys.filter_map(|key| animation.text(key)?.split_once(':')) {
                if let Some(target) = tree.find(root, path).filter(|it| emitters.contains(it)) {
                    let what =
                        format_args!("its animation by {} is left out", quoted(&player.label));
                    tree.object(target).warn(key, what);
                }
            }
        }
    }
    Ok(())
}

/// The resources named by the properties whose keys begin with `start`, directly or in a map.
fn resources_in(owner: &Object, start: &str, project: &mut Project) -> Result<Vec<Object>> {
    let mut found = Vec::new();
    for key in owner.keys().filter(|it| it.starts_with(start)).take(64) {
        let Some(property) = owner.get(key) else { continue };
        let values = match property.value {
            Value::Map(pairs) => pairs.iter().take(64).map(|it| &it.1).collect(),
            one => vec![one],
        };
        for value in
            values.into_iter().filter(|it| matches!(it, Value::Call(..) | Value::Numbers(..)))
        {
            found.extend(project.follow(owner, key, &Property { value, ..property })?);
        }
    }
    Ok(found)
}
