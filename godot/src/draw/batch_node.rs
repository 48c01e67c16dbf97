//! The node that draws one batch.

use glam::Vec3;
use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{
    ArrayMesh, CanvasItem, GeometryInstance3D, Material, MeshInstance2D, MeshInstance3D, MultiMesh,
    MultiMeshInstance2D, MultiMeshInstance3D, RenderingServer,
};
use godot::prelude::*;
use sparkcast_engine::Style;
use sparkcast_sim::draw::Opacity;

use super::packer::{Shape, is_instanced, stride};
use super::resources::{Resources, Target};
use super::view::Settings;

/// How much nearer than the batch before it Godot is to sort one. It is lost in a float beyond some 10,000 units.
const SORTING_STEP: f32 = 0.002;

enum Geometry {
    /// With its buffer, which has room for more than it draws.
    Instances(Gd<MultiMesh>, PackedFloat32Array),
    Triangles(Gd<ArrayMesh>),
}

pub struct BatchNode {
    pub node: Gd<Node>,
    pub style: Style,
    /// The artist's, if it has one.
    pub material: Option<Gd<Material>>,
    /// For how many frames it has drawn nothing.
    pub idle: u32,
    geometry: Geometry,
    is_2d: bool,
}

impl BatchNode {
    pub fn new(
        style: Style,
        material: Option<Gd<Material>>,
        resources: &mut Resources,
        target: Target,
    ) -> BatchNode {
        let is_2d = target.is_2d;
        let (node, geometry) = if is_instanced(&style, is_2d) {
            let mut instances = MultiMesh::new_gd();
            instances.set_transform_format(if is_2d {
                TransformFormat::TRANSFORM_2D
            } else {
                TransformFormat::TRANSFORM_3D
            });
            instances.set_use_colors(true);
            instances.set_use_custom_data(true);
            instances.set_mesh(&resources.mesh(&style, target));
            let mut node: Gd<Node> = if is_2d {
                MultiMeshInstance2D::new_alloc().upcast()
            } else {
                MultiMeshInstance3D::new_alloc().upcast()
            };
            node.set("multimesh", &instances.to_variant());
            (node, Geometry::Instances(instances, PackedFloat32Array::new()))
        } else {
            let mesh = ArrayMesh::new_gd();
            let mut node: Gd<Node> = if is_2d {
                MeshInstance2D::new_alloc().upcast()
            } else {
                MeshInstance3D::new_alloc().upcast()
            };
            node.set("mesh", &mesh.to_variant());
            (node, Geometry::Triangles(mesh))
        };
        let mut batch_node = BatchNode { node, style, material, idle: 0, geometry, is_2d };
        batch_node.apply_material(resources, target);
        batch_node
    }

    /// Whether it can take on another style without a new node.
    pub fn can_draw(&self, style: &Style) -> bool {
        (self.style.is_ribbon, &self.style.mesh) == (style.is_ribbon, &style.mesh)
    }

    /// Gives the node its material.
    pub fn apply_material(&mut self, resources: &mut Resources, target: Target) {
        let material = self
            .material
            .clone()
            .unwrap_or_else(|| resources.material(&self.style, target).upcast());
        match self.node.clone().try_cast::<GeometryInstance3D>() {
            Ok(mut node) => {
                node.set_material_override(&material);
                node.set_gi_mode(GiMode::DISABLED);
            }
            Err(mut node) => {
                let [texture, ..] = resources.textures(&self.style);
                node.set("material", &material.to_variant());
                // With OpenGL, a texture that is bound here too would no longer repeat.
                node.set("texture", &texture.filter(|_| self.material.is_some()).to_variant());
            }
        }
    }

    /// Draws a batch, as the one at some place in the order.
    pub fn show(
        &mut self,
        shape: Shape,
        [low, high]: [Vec3; 2],
        (place, settings): (usize, Settings),
    ) {
        // Godot takes an empty box for none.
        let [corner, size] =
            [low, (high - low).max(Vec3::splat(1e-3))].map(|it| Vector3::from_array(it.into()));
        match (&mut self.geometry, shape) {
            (Geometry::Instances(instances, buffer), Shape::Instances(numbers)) => {
                let (count, room) =
                    (numbers.len() / stride(self.is_2d), buffer.len() / stride(self.is_2d));
                // Godot takes only whole buffers, so spare room costs time on every frame.
                if count > room || room > 2 * count + 64 {
                    let room = count + count / 8 + 16;
                    instances.set_instance_count(room as i32);
                    buffer.resize(room * stride(self.is_2d));
                }
                buffer.as_mut_slice()[..numbers.len()].copy_from_slice(&numbers);
                // Godot would otherwise work it out from all of them.
                instances.set_custom_aabb(Aabb::new(corner, size));
                instances.set_buffer(&*buffer);
                instances.set_visible_instance_count(count as i32);
            }
            (Geometry::Triangles(mesh), Shape::Triangles(arrays)) => {
                arrays.replace(mesh, self.is_2d)
            }
            _ => {}
        }
        match self.node.clone().try_cast::<GeometryInstance3D>() {
            Ok(mut node) => {
                let casts = settings.casts_shadows && self.style.opacity() != Opacity::Never;
                node.set_cast_shadows_setting(if casts {
                    ShadowCastingSetting::ON
                } else {
                    ShadowCastingSetting::OFF
                });
                node.set_custom_aabb(Aabb::new(corner, size));
                node.set_sorting_offset(place as f32 * SORTING_STEP);
                node.set_layer_mask(settings.layers);
                node.show();
            }
            Err(node) => {
                let mut node = node.cast::<CanvasItem>();
                let rect =
                    Rect2::new(Vector2::new(corner.x, corner.y), Vector2::new(size.x, size.y));
                RenderingServer::singleton()
                    .canvas_item_set_custom_rect_ex(node.get_canvas_item(), true)
                    .rect(rect)
                    .done();
                node.set_visibility_layer(settings.layers);
                node.show();
                if let Some(mut parent) =
                    node.get_parent().filter(|_| node.get_index() != place as i32)
                {
                    parent.move_child(&node, place as i32);
                }
            }
        }
        self.idle = 0;
    }

    pub fn hide(&mut self) {
        if self.idle == 0 {
            self.node.set("visible", &false.to_variant());
        }
        self.idle += 1;
    }
}
