//! What a 3D emitter draws at each particle.

use std::fmt::Write;

use glam::{DMat3, DVec2, DVec3};
use sparkcast_effect::pack_mesh;

use super::{array_mesh, primitives, trail_seconds};
use crate::Result;
use crate::godot::emitter::Emitter;
use crate::godot::object::Object;
use crate::godot::project::{Found, Project, has_ending};

/// In units, of what stands in for a point, or for a mesh that cannot be had.
const SPECK: f64 = 0.02;
const STAND_IN: f64 = 0.1;
/// What divides a mesh more finely, or serves only Godot's renderer.
const PASSED: &str = "subdivide_ section radial_steps shape cap_ add_uv2 uv2_ custom_aabb lightmap_ \
    shadow_mesh blend_shape _blend_shape";
/// A texture lies on these in another way than it does in Godot.
const OTHER_UV_LAYOUTS: [&str; 5] =
    ["BoxMesh", "CapsuleMesh", "CylinderMesh", "PrismMesh", "TorusMesh"];

pub(super) enum Form {
    /// `axes` are its right, its up and its normal.
    Card {
        size: DVec2,
        centre: DVec2,
        axes: DMat3,
    },
    /// As a look has them.
    Mesh {
        name: String,
        size: DVec3,
        pivot: DVec3,
    },
    Trail {
        width: f64,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: DVec3,
    pub normal: Option<DVec3>,
    /// From a texture's top left.
    pub uv: DVec2,
}

/// Three indices make a triangle, anticlockwise as seen from outside.
#[derive(Default)]
pub(super) struct Triangles {
    pub corners: Vec<Corner>,
    pub indices: Vec<usize>,
}

impl Triangles {
    fn to_obj(&self) -> Vec<u8> {
        let (mut text, is_smooth) =
            (String::new(), self.corners.iter().all(|it| it.normal.is_some()));
        for Corner { position, normal, uv } in &self.corners {
            let ([x, y, z], [u, v]) = (position.as_vec3().to_array(), uv.as_vec2().to_array());
            _ = writeln!(text, "v {x} {y} {z}\nvt {u:.5} {:.5}", 1.0 - v);
            if let Some(DVec3 { x, y, z }) = normal.filter(|_| is_smooth) {
                _ = writeln!(text, "vn {x:.4} {y:.4} {z:.4}");
            }
        }
        for triangle in self.indices.as_chunks::<3>().0 {
            let corner =
                |index: usize| vec![(index + 1).to_string(); 2 + usize::from(is_smooth)].join("/");
            _ = writeln!(text, "f {}", triangle.map(corner).join(" "));
        }
        text.into_bytes()
    }
}

pub(super) struct Drawn {
    pub form: Form,
    /// The mesh's own.
    pub material: Option<Object>,
    /// Whether a texture lies on it as it does in Godot.
    pub has_same_layout: bool,
}

pub(super) fn read(emitter: &Emitter, project: &mut Project) -> Result<Drawn> {
    let (node, key) = (&emitter.node, if emitter.is_gpu { "draw_pass_1" } else { "mesh" });
    for pass in (2..=node.whole("draw_passes", 1)?.min(4)).map(|it| format!("draw_pass_{it}")) {
        if node.get(&pass).is_some() {
            node.warn(&pass, "only the first pass is drawn");
        }
    }
    let square =
        |side| Form::Card { size: DVec2::splat(side), centre: DVec2::ZERO, axes: DMat3::IDENTITY };
    let Some(mesh) = project.resource(node, key)? else {
        node.warn(key, "there is none, so a small square is drawn");
        return Ok(Drawn { form: square(STAND_IN), material: None, has_same_layout: true });
    };
    let mut material = project.resource(&mesh, "material")?;
    let form = match (&*mesh.class, &mesh.path) {
        (_, Some(path)) if mesh.is_foreign() => model(path, project),
        ("QuadMesh" | "PlaneMesh", _) => card(emitter, &mesh, project)?,
        ("PointMesh", _) => Ok(square(SPECK)),
        ("TubeTrailMesh", _) if trail_seconds(emitter)?.is_some() => {
            Ok(Form::Trail { width: 2.0 * mesh.number("radius", 0.5)? })
        }
        ("RibbonTrailMesh", _) if trail_seconds(emitter)?.is_some() => {
            Ok(Form::Trail { width: mesh.number("size", 1.0)? })
        }
        ("BoxMesh", _) => Ok(Form::Mesh {
            name: "cube".to_owned(),
            size: mesh.vector("size", DVec3::ONE)?,
            pivot: DVec3::ZERO,
        }),
        ("ArrayMesh", _) => {
            material = array_mesh::material(&mesh, project)?;
            array_mesh::read(&mesh).and_then(|it| stored(it.to_obj(), "obj", project))
        }
        _ => primitives::read(&mesh)?.and_then(|it| stored(it.to_obj(), "obj", project)),
    };
    let stand_in = |cause| {
        node.warn(key, format_args!("{:?} is {cause}, so a small cube is drawn", mesh.name()));
        Form::Mesh { name: "cube".to_owned(), size: DVec3::splat(STAND_IN), pivot: DVec3::ZERO }
    };
    mesh.warn_of_unread(PASSED);
    let has_same_layout = !OTHER_UV_LAYOUTS.contains(&&*mesh.class);
    Ok(Drawn { form: form.unwrap_or_else(stand_in), material, has_same_layout })
}

fn card(emitter: &Emitter, mesh: &Object, project: &mut Project) -> Result<Found<Form>> {
    let is_quad = mesh.class == "QuadMesh";
    let size = mesh.vector("size", DVec3::splat(if is_quad { 1.0 } else { 2.0 }))?.truncate();
    let axes = match mesh.whole("orientation", if is_quad { 2 } else { 1 })? {
        0 => DMat3::from_cols(DVec3::NEG_Z, DVec3::Y, DVec3::X),
        1 => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        _ => DMat3::IDENTITY,
    };
    let centre = mesh.vector("center_offset", DVec3::ZERO)?;
    // Only a mesh can turn about its y.
    if emitter.process.flag("particle_flag_rotate_y")? {
        return Ok(stored(primitives::rectangle(size, axes, centre).to_obj(), "obj", project));
    }
    Ok(Ok(Form::Card { size, centre: (axes.transpose() * centre).truncate(), axes }))
}

fn model(path: &str, project: &mut Project) -> Found<Form> {
    let ending = ["obj", "glb", "gltf"].into_iter().find(|it| has_ending(path, &format!(".{it}")));
    let ending =
        ending.ok_or("in one of Godot's binary formats, and not a .tres, OBJ or glTF file")?;
    let folder = &path[..path.rfind('/').map_or(0, |end| end + 1)];
    let file =
        pack_mesh(project.bytes(path)?, |part| project.bytes(&format!("{folder}{part}")).ok());
    let mut form = stored(file, ending, project)?;
    let [scale, offset] = ["scale_mesh", "offset_mesh"].map(|key| {
        let value = project.setting(&format!("{path}.import"), key)?;
        Some(DVec3::from(*value.numbers()?.first_chunk()?)).filter(|it| it.is_finite())
    });
    if let Form::Mesh { size, pivot, .. } = &mut form {
        *size *= scale.unwrap_or(DVec3::ONE).abs().max(DVec3::splat(1e-9));
        *pivot -= offset.unwrap_or_default() / *size;
    }
    Ok(form)
}

/// A stored mesh is centred and scaled to 1, which the look undoes.
fn stored(file: Vec<u8>, ending: &str, project: &mut Project) -> Found<Form> {
    let (name, corners) = project.context.models.store(file, ending)?;
    let [low, high] = corners.map(DVec3::from);
    let extent = (high - low).max_element();
    Ok(Form::Mesh { name, size: DVec3::splat(extent), pivot: -low.midpoint(high) / extent })
}
