//! How an emitter's particles are drawn.

mod array_mesh;
mod canvas;
mod color;
mod meshes;
mod primitives;
mod spatial;
mod svg;
mod textures;

use glam::DVec3;
use serde_json::{Value, json};

use super::curves::{Curve, fit, over_life};
use super::emitter::{Emitter, shader_name};
use super::object::Object;
use super::project::Project;
use crate::Result;
use crate::written::{MAX_FRAMES_A_SIDE, Span, object};

pub(super) struct Looks {
    pub own: Value,
    /// A layer that each particle bears along its path.
    pub trail: Option<Value>,
}

/// In 2D it draws with the material of `material_owner`, which is its own node or one above that.
pub(super) fn read(
    emitter: &Emitter,
    material_owner: &Object,
    project: &mut Project,
) -> Result<Looks> {
    match emitter.is_2d {
        true => Ok(Looks { own: canvas::read(emitter, material_owner, project)?, trail: None }),
        false => spatial::read(emitter, project),
    }
}

/// A particle's scale along each axis over its life.
struct Scale {
    range: Span,
    curves: [Curve; 3],
}

impl Scale {
    fn read(Emitter { process, is_gpu, .. }: &Emitter, project: &mut Project) -> Result<Scale> {
        let name = if *is_gpu { "scale" } else { "scale_amount" };
        let mut curves =
            Curve::axes(process, &format!("{name}_curve"), project)?.unwrap_or_default();
        if process.flag("split_scale")? {
            for (curve, axis) in curves.iter_mut().zip(["x", "y", "z"]) {
                *curve = Curve::read(process, &format!("scale_curve_{axis}"), project)?
                    .unwrap_or_default();
            }
        }
        Ok(Scale { range: process.range(name, 1.0)?, curves })
    }

    fn none() -> Scale {
        Scale { range: Span::exactly(1.0), curves: Default::default() }
    }

    /// The sizes of something with an extent. A scale below 0 would only mirror it.
    fn of(&self, extent: DVec3) -> [Value; 3] {
        let Span(low, high) = self.range;
        let range = Span::between([
            if low * high < 0.0 { 0.0 } else { low.abs().min(high.abs()) },
            low.abs().max(high.abs()),
        ]);
        [0, 1, 2].map(|axis| {
            over_life(|at| range.times((self.curves[axis].at(at) * extent[axis]).abs()))
        })
    }

    fn size_card(&self, look: &mut Value, extent: DVec3) {
        let [width, height, _] = self.of(extent);
        look["height"] = (height != width).then_some(height).into();
        look["size"] = width;
    }
}

/// A look's `rotation` and `spin`: Godot's angle times `sense`, and `start` degrees more.
///
/// Godot does not add up the angular velocity. It multiplies the present one by the whole age.
fn turning(emitter: &Emitter, sense: f64, start: f64, project: &mut Project) -> Result<[Value; 2]> {
    let process = &emitter.process;
    let angle = process.range("angle", 0.0)?.times(sense);
    let spin = process.range("angular_velocity", 0.0)?.times(sense * emitter.speed_scale);
    let mut varying =
        |key, range: Span| Ok(Curve::read(process, key, project)?.filter(|_| !range.is_zero()));
    let unless_zero = |range: Span| Value::from((!range.is_zero()).then_some(range));
    let from = angle.plus(Span::exactly(start));
    Ok(match (varying("angle_curve", angle)?, varying("angular_velocity_curve", spin)?) {
        (None, None) => [unless_zero(from), unless_zero(spin)],
        (None, Some(curve)) => {
            let keys = fit(|at| [at * curve.at(at)]);
            let most = keys.iter().fold(1e-9, |most, (_, [share])| share.abs().max(most));
            let ease = Vec::from_iter(keys.iter().map(|(at, [share])| json!([at, share / most])));
            let by = spin.times(most * emitter.life.middle());
            [object! { "from": from, "by": by, "ease": ease }, Value::Null]
        }
        (Some(curve), spin_curve) => {
            let share =
                spin_curve.map_or(1.0, |it| emitter.mean("angular_velocity_curve", &it, |_| 1.0));
            [
                over_life(|at| angle.times(curve.at(at)).plus(Span::exactly(start))),
                unless_zero(spin.times(share)),
            ]
        }
    })
}

/// A material's grid of frames, as the emitter plays it. Godot counts both speed and offset in whole plays.
fn flipbook(emitter: &Emitter, material: &Object, project: &mut Project) -> Result<Option<Value>> {
    let side = |key| Ok(material.whole(key, 1)?.clamp(1, MAX_FRAMES_A_SIDE));
    let (columns, rows) = (side("particles_anim_h_frames")?, side("particles_anim_v_frames")?);
    let (process, frames) = (&emitter.process, f64::from(columns * rows));
    if frames == 1.0 {
        return Ok(None);
    }
    let (speed, offset) =
        (emitter.averaged("anim_speed", |_| 1.0, project)?, process.range("anim_offset", 0.0)?);
    let is_random = offset.width() * frames >= 1.0;
    let mut book =
        json!({ "columns": columns, "rows": rows, "random_start": is_random.then_some(true) });
    let stops = !material.flag("particles_anim_loop")? && speed.1 + offset.1 > 1.0 + 1.0 / frames;
    if speed.is_zero() && is_random {
        book["frames"] = json!((offset.1 * frames).ceil().clamp(1.0, frames));
    }
    if speed.middle() < 1.0 || speed.middle() > 1.0 && !stops {
        book["fps"] = json!((speed.middle().abs() * frames / emitter.life.middle()).min(240.0));
    }
    if offset.0 * frames >= 1.0 || is_random && !speed.is_zero() && offset.width() < 0.9 {
        process.warn("anim_offset", "a flipbook starts at its first frame, or at any");
    }
    if stops && !speed.is_zero() || speed.width() > 0.0 || speed.0 < 0.0 {
        process.warn(
            "anim_speed",
            "a flipbook plays forward at one speed, and does not wait on its last frame",
        );
    }
    if process.get("anim_offset_curve").is_some() {
        process.warn("anim_offset_curve", "not used");
    }
    Ok(Some(book))
}

/// Both kinds of material number their modes alike.
fn blend(material: &Object) -> Result<&'static str> {
    Ok(match material.whole("blend_mode", 0)? {
        1 => "add",
        2 => {
            material.warn("blend_mode", "subtracting is drawn as \"multiply\"");
            "multiply"
        }
        3 => "multiply",
        4 => "premultiplied",
        _ => "alpha",
    })
}

/// Warns of a material that is not one of Godot's standard ones, and gives the blend mode that its shader asks for.
fn custom_blend(material: &Object, project: &mut Project) -> Result<&'static str> {
    if material.class != "ShaderMaterial" {
        material.note(format_args!("{} cannot be read, so it is left out", material.name()));
        return Ok("alpha");
    }
    material.note(format_args!("{} is left out", shader_name(material, project)?));
    let code = match project.resource(material, "shader")? {
        Some(Object { path: Some(path), .. }) => {
            String::from_utf8_lossy(&project.bytes(&path).unwrap_or_default()).into_owned()
        }
        inline => inline.as_ref().and_then(|it| it.text("code")).unwrap_or_default().to_owned(),
    };
    let modes =
        code.split_once("render_mode").and_then(|it| it.1.split(';').next()).unwrap_or_default();
    let known =
        [("blend_add", "add"), ("blend_mul", "multiply"), ("blend_premul_alpha", "premultiplied")];
    Ok(known.into_iter().find(|it| modes.contains(it.0)).map_or("alpha", |it| it.1))
}

fn trail_seconds(emitter: &Emitter) -> Result<Option<f64>> {
    let seconds = emitter.node.number("trail_lifetime", 0.3)? / emitter.speed_scale;
    Ok(emitter.node.flag("trail_enabled")?.then_some(seconds.clamp(0.02, 10.0)))
}
