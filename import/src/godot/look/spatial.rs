//! The look of a 3D emitter: its mesh, and that mesh's material.

use glam::{DMat3, DQuat, DVec2, DVec3, DVec4, EulerRot};
use serde_json::{Value, json};

use super::color::{self, Coverage, Paint, linear};
use super::meshes::{self, Drawn, Form};
use super::{Looks, Scale, blend, custom_blend, flipbook, textures, trail_seconds, turning};
use crate::Result;
use crate::godot::emitter::{Emitter, vector};
use crate::godot::object::{Object, Property};
use crate::godot::project::Project;
use crate::pictures::Picture;
use crate::written::Span;

/// What tunes Godot's renderer, or belongs to a feature that is off or warned of by itself.
const PASSED: &str = "particles_anim_ alpha_ texture_ diffuse_mode specular_mode roughness metallic cull_mode \
    depth_ disable_ render_priority use_particle_trails point_size emission normal_texture normal_scale \
    proximity_fade_distance grow_amount clearcoat_roughness backlight billboard_keep_scale vertex_color_is_srgb";
/// Godot draws a mesh that has no material in this grey, as linear light.
const BARE: f64 = 0.6;

// Godot's `billboard_mode`. Mode 1 simply faces the camera.
const BILLBOARD_DISABLED: u32 = 0;
/// Faces the camera, but stays upright.
const BILLBOARD_FIXED_Y: u32 = 2;
/// Faces the camera, and shows the angle and a flipbook.
const BILLBOARD_PARTICLES: u32 = 3;

/// What a material says.
struct Surface {
    look: Value,
    paint: Paint,
    billboard: u32,
    keeps_scale: bool,
    flipbook: Option<Value>,
}

pub(super) fn read(emitter: &Emitter, project: &mut Project) -> Result<Looks> {
    let node = &emitter.node;
    let Drawn { form, material, has_same_layout } = meshes::read(emitter, project)?;
    let mut surface = match project.resource(node, "material_override")?.or(material) {
        Some(it)
            if ["StandardMaterial3D", "ORMMaterial3D"].contains(&&*it.class)
                && !it.is_foreign() =>
        {
            standard(emitter, &it, project)?
        }
        Some(it) => custom(&it, matches!(form, Form::Card { .. }), project)?,
        None => {
            let paint = Paint {
                uses_own_color: false,
                coverage: Coverage::Opaque,
                ..Paint::spatial(DVec4::splat(BARE).with_w(1.0))
            };
            Surface {
                look: json!({ "lit": true }),
                paint,
                billboard: BILLBOARD_DISABLED,
                keeps_scale: true,
                flipbook: None,
            }
        }
    };
    surface.paint.fade = 1.0 - node.share("transparency", 0.0)?;
    let mut look = surface.look.take();
    if !has_same_layout && !look["texture"].is_null() {
        node.note("its texture is laid over its mesh in another way than Godot's");
    }
    color::write(&mut look, emitter, &surface.paint, project)?;
    let scale = Scale::read(emitter, project)?;
    let (scale, unit) = match surface.keeps_scale {
        true => (scale, emitter.unit),
        false => (Scale::none(), emitter.world.x_axis.x),
    };

    match form {
        Form::Trail { width } => return trail(emitter, look, width * unit * scale.range.middle()),
        Form::Card { size, centre, axes } => {
            scale.size_card(&mut look, size.extend(0.0) * unit);
            let pivot = -centre / size.max(DVec2::splat(1e-6));
            look["pivot"] = (pivot != DVec2::ZERO).then(|| within_reach(pivot.extend(0.0))).into();
            face_card(&mut look, emitter, surface.billboard, axes, project)?;
            match &look["texture"] {
                Value::Null if surface.paint.is_guessed => {}
                Value::Null => look["texture"] = json!("square"),
                _ => look["flipbook"] = surface.flipbook.into(),
            }
        }
        Form::Mesh { name, size, pivot } => {
            let sizes = scale.of(size * unit);
            look["size"] = if sizes.iter().all(|it| *it == sizes[0]) {
                sizes[0].clone()
            } else {
                json!(sizes)
            };
            (look["mesh"], look["pivot"]) =
                (json!(name), (pivot.length() > 1e-4).then(|| within_reach(pivot)).into());
            face_mesh(&mut look, emitter, surface.billboard, project)?;
        }
    }
    if !look["flipbook"].is_null() {
        look["tiling"] = Value::Null;
    }
    let by_depth = node.whole("draw_order", 0)? == if emitter.is_gpu { 3 } else { 2 };
    look["sort"] = (by_depth && look["blend"] != "add").then_some("depth").into();
    Ok(Looks { own: look, trail: None })
}

/// As far as a look's pivot may be.
fn within_reach(pivot: DVec3) -> Value {
    vector(pivot.clamp(DVec3::splat(-100.0), DVec3::splat(100.0)))
}

fn standard(emitter: &Emitter, material: &Object, project: &mut Project) -> Result<Surface> {
    let mut look = json!({ "blend": blend(material)? });
    let coverage = match material.whole("transparency", 0)? {
        0 if !material.flag("proximity_fade_enabled")? => Coverage::Opaque,
        2 => Coverage::Cut(material.share("alpha_scissor_threshold", 0.5)?),
        _ => Coverage::Blended,
    };
    let mut paint = Paint {
        uses_own_color: material.flag("vertex_color_use_as_albedo")?,
        is_own_srgb: material.flag("vertex_color_is_srgb")?,
        coverage,
        ..Paint::spatial(linear(material.color("albedo_color")?))
    };
    let mut is_lit = material.whole("shading_mode", 1)? != 0;
    if material.flag("emission_enabled")? && is_lit {
        let color = material.array("emission")?.map_or(DVec4::ZERO, DVec4::from);
        paint.glow =
            linear(color).truncate() * material.number("emission_energy_multiplier", 1.0)?;
        // A look is shaded as a whole, so a glow takes the place of the shading.
        if paint.glow.max_element() > 0.1 {
            (is_lit, paint.tint) = (false, paint.tint * DVec4::splat(0.3).with_w(1.0));
        }
    }
    look["lit"] = is_lit.then_some(true).into();
    if material.flag("proximity_fade_enabled")? {
        look["soft"] =
            json!(material.number("proximity_fade_distance", 1.0)?.abs() * emitter.world.x_axis.x);
    }
    let tiling = material.vector("uv1_scale", DVec3::ONE)?.truncate();
    match textures::read(material, "albedo_texture", project)? {
        Some(picture) => {
            let picture = covering(picture, coverage);
            let is_blocky = [0, 2, 4].contains(&material.whole("texture_filter", 3)?);
            let picture = if is_blocky { textures::blocky(picture) } else { picture };
            look["texture"] = json!(project.context.album.store(&picture));
            look["tiling"] = (tiling != DVec2::ONE).then(|| json!(tiling.to_array())).into();
        }
        None => paint.is_guessed = material.get("albedo_texture").is_some(),
    }
    let billboard = material.whole("billboard_mode", BILLBOARD_DISABLED)?;
    if billboard == BILLBOARD_FIXED_Y {
        material.warn("billboard_mode", "particles face the camera fully, and do not stay upright");
    }
    let flipbook =
        if billboard == BILLBOARD_PARTICLES { flipbook(emitter, material, project)? } else { None };
    let keeps_scale = billboard == BILLBOARD_DISABLED || material.flag("billboard_keep_scale")?;
    material.warn_of_unread(PASSED);
    Ok(Surface { look, paint, billboard, keeps_scale, flipbook })
}

/// Most shaders for particles draw a billboard, and name its picture as the standard material does.
fn custom(material: &Object, is_card: bool, project: &mut Project) -> Result<Surface> {
    let mut look = json!({ "blend": custom_blend(material, project)? });
    let is_picture = |key: &&str| {
        let is_reference =
            |it: Property| it.value.numbers().is_none() && it.value.number().is_none();
        key.contains("albedo") && material.get(key).is_some_and(is_reference)
    };
    if let Some(key) = material.keys().find(is_picture) {
        let picture = textures::read(material, key, project)?;
        look["texture"] = picture.map(|it| project.context.album.store(&it)).into();
    }
    let paint = Paint { is_guessed: true, ..Paint::spatial(DVec4::ONE) };
    Ok(Surface {
        look,
        paint,
        billboard: if is_card { BILLBOARD_PARTICLES } else { BILLBOARD_DISABLED },
        keeps_scale: true,
        flipbook: None,
    })
}

fn covering(picture: Picture, coverage: Coverage) -> Picture {
    let alpha =
        |pixel: &image::Rgba<u8>| (coverage.of(f64::from(pixel[3]) / 255.0) * 255.0).round() as u8;
    if coverage == Coverage::Blended || picture.pixels.pixels().all(|it| alpha(it) == it[3]) {
        return picture;
    }
    let mut pixels = image::RgbaImage::clone(&picture.pixels);
    pixels.pixels_mut().for_each(|pixel| pixel[3] = alpha(pixel));
    pixels.into()
}

/// Whether particles face the camera, and whether their y lies along their motion.
fn alignment(emitter: &Emitter) -> Result<(bool, bool)> {
    let align = emitter.node.whole("transform_align", 0)?;
    Ok((align % 2 == 1, [2, 3].contains(&align) || emitter.process.flag("particle_flag_align_y")?))
}

/// The node's own, which particles keep.
fn rotation(emitter: &Emitter) -> DQuat {
    let [x, y] = [emitter.place.x_axis, emitter.place.y_axis];
    let (x, z) = (x.normalize_or(DVec3::X), x.cross(y).normalize_or(DVec3::Z));
    DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize()
}

/// `axes` are the card's right, its up and its normal in the mesh.
fn face_card(
    look: &mut Value,
    emitter: &Emitter,
    billboard: u32,
    axes: DMat3,
    project: &mut Project,
) -> Result<()> {
    let (faces_camera, follows) = alignment(emitter)?;
    if billboard == BILLBOARD_PARTICLES {
        [look["rotation"], look["spin"]] = turning(emitter, -1.0, 0.0, project)?;
    } else if billboard == BILLBOARD_DISABLED && follows {
        (look["facing"], look["rotation"]) = (json!("velocity"), json!(-90));
    } else if billboard == BILLBOARD_DISABLED && !faces_camera {
        let turn = if emitter.is_flat { DQuat::IDENTITY } else { rotation(emitter) };
        let (up, normal) = (turn * axes.y_axis, turn * axes.z_axis);
        // A card that lies across a direction starts with its right side level.
        let level =
            if normal.y.abs() > 0.999 { DVec3::X } else { DVec3::Y.cross(normal).normalize() };
        let roll = (-up.dot(level)).atan2(up.dot(normal.cross(level))).to_degrees();
        look["facing"] = vector(normal);
        [look["rotation"], look["spin"]] =
            turning(emitter, -f64::from(emitter.is_flat), roll, project)?;
    }
    Ok(())
}

fn face_mesh(
    look: &mut Value,
    emitter: &Emitter,
    billboard: u32,
    project: &mut Project,
) -> Result<()> {
    let (process, (faces_camera, follows)) = (&emitter.process, alignment(emitter)?);
    if billboard != BILLBOARD_DISABLED || faces_camera && !follows {
        look["facing"] = json!("camera");
        [look["rotation"], look["spin"]] =
            turning(emitter, -f64::from(billboard == BILLBOARD_PARTICLES), 0.0, project)?;
    } else if follows {
        look["facing"] = json!("velocity");
    } else if emitter.is_flat {
        [look["rotation"], look["spin"]] = turning(emitter, -1.0, 0.0, project)?;
    } else if process.flag("particle_flag_rotate_y")? {
        let about_y = |range: Span| json!([0, Value::from(range), 0]);
        look["rotation"] = about_y(emitter.averaged("angle", |_| 1.0, project)?);
        look["spin"] = about_y(
            emitter.averaged("angular_velocity", |_| 1.0, project)?.times(emitter.speed_scale),
        );
    } else {
        let (z, y, x) = rotation(emitter).to_euler(EulerRot::ZYX);
        let degrees = [x, y, z].map(|it| (it.to_degrees() * 1e3).round() / 1e3);
        look["rotation"] = (degrees != [0.0; 3]).then(|| json!(degrees)).into();
    }
    Ok(())
}

/// A ribbon behind each particle, which is itself unseen.
fn trail(emitter: &Emitter, mut look: Value, width: f64) -> Result<Looks> {
    emitter.node.warn(
        "trail_enabled",
        "a trail is a ribbon, with the colour and the size of the middle of its particle's life",
    );
    for key in ["color", "brightness"] {
        let keys = look[key]["keys"].as_array();
        let nearest = keys.and_then(|keys| keys.iter().rfind(|it| it[0].as_f64() <= Some(0.5)));
        look[key] =
            nearest.map(|it| &it[1]).or(look[key].get("from")).unwrap_or(&look[key]).clone();
    }
    let own = json!({ "size": 0, "palette": look["palette"].take() });
    (look["facing"], look["size"]) = (json!("ribbon"), json!(width.abs()));
    if look["texture"].is_null() {
        look["texture"] = json!("square");
    }
    Ok(Looks { own, trail: Some(json!({ "life": trail_seconds(emitter)?, "look": look })) })
}
