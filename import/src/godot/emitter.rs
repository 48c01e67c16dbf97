//! What the four classes of emitter share, and how Godot's axes and time become the effect's.

use glam::{DAffine3, DMat3, DVec3, DVec4};
use serde_json::{Value, json};

use super::curves::Curve;
use super::object::Object;
use super::placement::Placement;
use super::project::Project;
use crate::written::{Span, TICK};
use crate::{Options, Result};

const CLASSES: [&str; 4] = ["GPUParticles2D", "GPUParticles3D", "CPUParticles2D", "CPUParticles3D"];
const GRAVITY_3D: DVec3 = DVec3::new(0.0, -9.8, 0.0);

/// The starts of keys that get no "not used" warning: what `Placement` reads, what only tunes Godot's own
/// work, and what belongs to a mode that is not in use.
const PASSED_IN_NODES: &str = "transform position rotation scale skew top_level modulate z_index z_as_relative \
    show_behind_parent visible emitting visibility_ fixed_fps interpolate fract_delta seed \
    use_fixed_seed draw_order draw_pass extra_cull_margin custom_aabb ignore_occlusion_culling layers light_mask \
    lod_bias gi_ cast_shadow sorting_ texture_repeat collision_base_size trail_ sub_emitter use_parent_material";
const PASSED_IN_PROCESSES: &str = "emission_ turbulence_ collision_ sub_emitter_ attractor_interaction_enabled \
    anim_ angle_ angular_velocity_ particle_flag_ directional_velocity_ orbit_velocity_ flatness scale_curve_ \
    scale_over_velocity_min scale_over_velocity_max render_priority direction spread initial_velocity_min \
    initial_velocity_max";

pub(super) fn is_emitter(class: &str) -> bool {
    CLASSES.contains(&class)
}

pub(super) struct Emitter {
    pub node: Object,
    /// What says how its particles move: its process material, or for the CPU's classes the node itself.
    pub process: Object,
    pub is_gpu: bool,
    pub is_2d: bool,
    /// Whether Godot keeps its particles in the xy plane. In 2D they may move in depth, unseen.
    pub is_flat: bool,
    pub is_local: bool,
    /// How many of its own seconds pass in one.
    pub speed_scale: f64,
    /// The seconds from one cycle to the next, and those of a life.
    pub period: f64,
    pub life: Span,
    /// Births in a cycle.
    pub amount: f64,
    /// From the node's axes to the effect's, and from those of Godot's world.
    pub place: DAffine3,
    pub world: DMat3,
    /// From the axes in which forces act to the effect's, and how much longer that makes them.
    pub frame: DMat3,
    pub unit: f64,
    /// In those axes.
    pub gravity: DVec3,
    pub modulate: DVec4,
}

impl Emitter {
    pub fn read(node: Object, placement: &Placement, project: &mut Project) -> Result<Emitter> {
        let (is_gpu, is_2d) = (node.class.starts_with("GPU"), node.class.ends_with("2D"));
        let material = if is_gpu { process_material(&node, project)? } else { Some(node.clone()) };
        let usual = match material {
            Some(_) if is_2d && !is_gpu => DVec3::Y * 980.0,
            Some(_) => GRAVITY_3D,
            None => DVec3::ZERO,
        };
        let none = || Object::new("", node.label.clone(), Vec::new(), &project.context.warnings);
        let process = material.unwrap_or_else(none);
        let mut gravity = process.vector("gravity", usual)?;
        let mut is_flat = process.flag("particle_flag_disable_z")? || is_2d && !is_gpu;
        // Godot takes such a material for a new one, and sets it up for 2D.
        if is_2d && !is_flat && gravity == GRAVITY_3D {
            (is_flat, gravity) = (true, DVec3::Y * 98.0);
        }

        let (speed_scale, is_local) =
            (nonzero_factor(&node, "speed_scale")?, node.flag("local_coords")?);
        let period = (node.number("lifetime", 1.0)? / speed_scale).max(TICK);
        let life = Span(period * (1.0 - process.share("lifetime_randomness", 0.0)?), period);
        let world = world(is_2d, project.context.options);
        let place = DAffine3::from_mat3(world) * placement.transform;
        let frame = if is_local { place.matrix3 } else { world };
        let axes = [frame.x_axis, frame.y_axis, frame.z_axis].map(DVec3::length);
        let axes = &axes[..if is_2d { 2 } else { 3 }];
        Ok(Emitter {
            life: life.as_life(&format!("{}.lifetime", node.label), &project.context.warnings),
            amount: node.number("amount", 8.0)?.max(1.0)
                * nonzero_factor(&node, "amount_ratio")?.min(1.0),
            modulate: placement.modulate * node.color("self_modulate")?,
            unit: axes.iter().sum::<f64>() / axes.len() as f64,
            node,
            process,
            is_gpu,
            is_2d,
            is_flat,
            is_local,
            speed_scale,
            period,
            place,
            world,
            frame,
            gravity,
        })
    }

    /// Takes away the depth, unless its particles have one.
    pub fn flattening(&self) -> DMat3 {
        DMat3::from_diagonal(DVec3::new(1.0, 1.0, f64::from(!(self.is_flat || self.is_2d))))
    }

    /// A speed or an acceleration, times the mean of its curve. `weight` says how much each moment of
    /// the life counts toward where a particle ends.
    pub fn averaged(
        &self,
        name: &str,
        weight: fn(f64) -> f64,
        project: &mut Project,
    ) -> Result<Span> {
        let (range, key) = (self.process.range(name, 0.0)?, format!("{name}_curve"));
        let curve = Curve::read(&self.process, &key, project)?.unwrap_or_default();
        Ok(range.times(if range.is_zero() { 0.0 } else { self.mean(&key, &curve, weight) }))
    }

    pub fn mean(&self, key: &str, curve: &Curve, weight: fn(f64) -> f64) -> f64 {
        if !curve.is_level() {
            self.process.warn(key, "is taken at its mean");
        }
        curve.mean(weight)
    }

    pub fn warn_of_unread(&self) {
        if self.is_gpu {
            self.process.warn_of_unread(PASSED_IN_PROCESSES);
            self.node.warn_of_unread(PASSED_IN_NODES);
        } else {
            self.node.warn_of_unread(&format!("{PASSED_IN_NODES} {PASSED_IN_PROCESSES}"));
        }
    }
}

/// Godot's 2D has y down.
fn world(is_2d: bool, options: &Options) -> DMat3 {
    let up = if is_2d == options.flip_y { 1.0 } else { -1.0 };
    DMat3::from_diagonal(DVec3::new(1.0, up, 1.0) * options.scale)
}

/// At 0 it would stop the emitter until a script raised it, so 0 is read as 1.
fn nonzero_factor(node: &Object, key: &str) -> Result<f64> {
    let factor = node.number(key, 1.0)?;
    if factor < 1e-6 {
        node.warn(key, "would stop the emitter, so it is taken as 1");
        return Ok(1.0);
    }
    Ok(factor)
}

fn process_material(node: &Object, project: &mut Project) -> Result<Option<Object>> {
    let what = match project.resource(node, "process_material")? {
        Some(it) if it.class == "ParticleProcessMaterial" && !it.is_foreign() => {
            return Ok(Some(it));
        }
        Some(it) if it.class == "ShaderMaterial" => {
            format!("{} is left out", shader_name(&it, project)?)
        }
        Some(it) => format!("{} cannot be read", it.name()),
        None => "there is none".to_owned(),
    };
    node.warn("process_material", format_args!("{what}, so the particles stand still"));
    Ok(None)
}

pub(super) fn shader_name(material: &Object, project: &mut Project) -> Result<String> {
    let shader = project.resource(material, "shader")?;
    Ok(match [shader.as_ref(), Some(material)].into_iter().flatten().find(|it| it.path.is_some()) {
        Some(file) => format!("the custom shader {:?}", file.name()),
        None => "the custom shader in the scene".to_owned(),
    })
}

/// Without its z where that is 0, and without what rounding leaves of a turn by a right angle.
pub(super) fn vector(vector: DVec3) -> Value {
    let least = vector.abs().max_element() * 1e-6;
    match vector.map(|it| if it.abs() < least { 0.0 } else { it }).to_array() {
        [x, y, 0.0] => json!([x, y]),
        all => json!(all),
    }
}
