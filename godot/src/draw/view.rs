//! The nodes that show a scene to each of its cameras.

use glam::Vec3;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{Camera3D, CanvasItem, Material, RenderingServer};
use godot::prelude::*;
use sparkcast_engine::{Camera, Style};

use super::batch_node::BatchNode;
use super::cameras;
use super::packer::{Arrays, Packed, Shape, Texels, is_instanced, stride};
use super::resources::{Resources, Target};
use crate::axes::Axes;

/// A node that draws nothing is kept for so many frames, since a short effect comes again.
const KEPT_FRAMES: u32 = 600;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Godot's visibility layers.
    pub layers: u32,
    pub casts_shadows: bool,
    pub z_index: i32,
    pub is_visible: bool,
    pub skips_unseen: bool,
}

struct View {
    /// An added camera and its visibility layers. `None` stands for the viewport's current camera.
    camera: Option<(Gd<Camera3D>, u32)>,
    holder: Gd<Node>,
    batch_nodes: Vec<BatchNode>,
    /// Which of the last order's cameras it has.
    ordered: Option<usize>,
}

/// All of a scene's views.
#[derive(Default)]
pub struct Screen {
    /// The scene's child that holds all their nodes.
    pub root: Option<Gd<Node>>,
    /// The cameras that a script has added, each with its visibility layers.
    pub cameras: Vec<(Gd<Camera3D>, u32)>,
    target: Target,
    views: Vec<View>,
    resources: Resources,
    /// A point that the first camera sees. Warm-up batches are drawn there.
    in_view: Vec3,
}

impl Screen {
    /// The cameras that the next frame is for.
    pub fn order(&mut self, axes: Axes, settings: Settings) -> Vec<Camera> {
        let Some((viewport, root)) =
            self.root.as_mut().and_then(|it| Some((it.get_viewport()?, it)))
        else {
            return Vec::new();
        };
        let is_compatibility =
            RenderingServer::singleton().get_current_rendering_method() == "gl_compatibility";
        let is_linear = !is_compatibility && (!axes.is_2d || viewport.is_using_hdr_2d());
        let target = Target { is_2d: axes.is_2d, is_linear };
        self.cameras.retain(|it| it.0.is_instance_valid());
        let others = self.cameras.iter().cloned().map(Some).filter(|_| !axes.is_2d);
        let wanted = Vec::from_iter([None].into_iter().chain(others));
        let is_same_target = std::mem::replace(&mut self.target, target) == target;
        let is_gone = |it: &mut View| !is_same_target || !wanted.contains(&it.camera);
        self.views.extract_if(.., is_gone).for_each(|mut it| it.holder.queue_free());
        for camera in wanted {
            if !self.views.iter().any(|it| it.camera == camera) {
                let mut holder: Gd<Node> = if axes.is_2d {
                    Node2D::new_alloc().upcast()
                } else {
                    Node3D::new_alloc().upcast()
                };
                holder.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
                add_quietly(root, &holder);
                self.views.push(View { camera, holder, batch_nodes: Vec::new(), ordered: None });
            }
        }
        let mut ordered = Vec::new();
        for view in &mut self.views {
            let camera = match view.holder.clone().try_cast::<Node2D>() {
                Ok(mut holder) => {
                    holder.set_z_index(settings.z_index);
                    root.get_parent()
                        .into_iter()
                        .for_each(|scene| stand_in_for(&scene, &mut holder));
                    cameras::flat(&viewport, holder.get_canvas_transform(), axes)
                }
                Err(_) => cameras::spatial(
                    view.camera.clone().map(|it| it.0).or_else(|| cameras::current(&viewport)),
                ),
            };
            let camera = camera.filter(|_| settings.is_visible);
            view.ordered = camera.map(|_| ordered.len());
            ordered.extend(camera.map(|it| Camera {
                is_srgb: !is_linear,
                culls: it.culls && settings.skips_unseen,
                ..it
            }));
        }
        if let Some(Camera { position, axes: turn, .. }) = ordered.first() {
            let flat = position * glam::DVec3::new(1.0, -1.0, 0.0) * axes.pixels_per_unit;
            self.in_view = if axes.is_2d { flat } else { position - turn.z_axis }.as_vec3();
        }
        ordered
    }

    pub fn clear(&mut self) {
        self.views.drain(..).for_each(|mut it| it.holder.queue_free());
        self.resources.textures.clear();
    }

    /// Shows the frame of the last order. `materials` are the artists', by their marks.
    pub fn show(
        &mut self,
        (mut pictures, preloaded, textures): (Vec<Vec<Packed>>, Vec<Style>, Vec<Texels>),
        materials: &[Gd<Material>],
        settings: Settings,
    ) {
        self.resources.add_textures(textures);
        if let Some(first) = pictures.first_mut() {
            first.extend(
                preloaded.into_iter().map(|style| warm_up_batch(style, self.in_view, self.target)),
            );
        }
        for view in &mut self.views {
            let picture = view.ordered.and_then(|it| pictures.get_mut(it)).map(std::mem::take);
            let layers = view.camera.as_ref().map_or(settings.layers, |it| it.1);
            let drawing = (&mut self.resources, self.target, Settings { layers, ..settings });
            view.show(picture.unwrap_or_default(), materials, drawing);
        }
    }
}

/// The scene is borrowed, so no script may hear of the new node and call it.
fn add_quietly(parent: &mut Gd<Node>, child: &Gd<Node>) {
    let mut tree = parent.get_tree();
    let was_blocking = tree.is_blocking_signals();
    tree.set_block_signals(true);
    parent.add_child(child);
    tree.set_block_signals(was_blocking);
}

/// A scene is no canvas item. This gives its particles the place that it would have among those, and keeps the world's axes.
fn stand_in_for(scene: &Gd<Node>, holder: &mut Gd<Node2D>) {
    let Some(Ok(parent)) = scene.get_parent().map(Gd::try_cast::<CanvasItem>) else { return };
    let (mut server, item, placing) =
        (RenderingServer::singleton(), holder.get_canvas_item(), parent.get_global_transform());
    server.canvas_item_set_parent(item, parent.get_canvas_item());
    server.canvas_item_set_draw_index(item, scene.get_index_ex().include_internal(true).done());
    if placing.determinant().is_normal() {
        holder.set_transform(placing.affine_inverse());
    }
}

/// A batch of no size. Drawing it has Godot compile its shader.
fn warm_up_batch(style: Style, place: Vec3, target: Target) -> Packed {
    let shape = match is_instanced(&style, target.is_2d) {
        true => Shape::Instances(vec![0.0; stride(target.is_2d)]),
        false => Shape::Triangles(Arrays {
            positions: vec![Vector3::from_array(place.into()); 4],
            custom: [vec![0.0; 16], vec![0.0; 16]],
            ..Arrays::quad()
        }),
    };
    Packed { style, bounds: [place - 1.0, place + 1.0], shape }
}

impl View {
    fn show(
        &mut self,
        picture: Vec<Packed>,
        materials: &[Gd<Material>],
        (resources, target, settings): (&mut Resources, Target, Settings),
    ) {
        let material_of =
            |style: &Style| materials.get((style.mark as usize).checked_sub(1)?).cloned();
        let mut spare = std::mem::take(&mut self.batch_nodes);
        // Those that stay as they are choose first, so that few get a new material.
        let kept = Vec::from_iter(picture.iter().map(|Packed { style, .. }| {
            let index = spare
                .iter()
                .position(|it| it.style == *style && it.material == material_of(style))?;
            Some(spare.remove(index))
        }));
        for (place, (Packed { style, bounds, shape }, kept)) in
            picture.into_iter().zip(kept).enumerate()
        {
            let material = material_of(&style);
            let mut batch_node =
                kept.unwrap_or_else(|| match spare.iter().rposition(|it| it.can_draw(&style)) {
                    Some(index) => {
                        let mut batch_node = spare.remove(index);
                        (batch_node.style, batch_node.material) = (style, material);
                        batch_node.apply_material(resources, target);
                        batch_node
                    }
                    None => {
                        let batch_node = BatchNode::new(style, material, resources, target);
                        add_quietly(&mut self.holder, &batch_node.node);
                        batch_node
                    }
                });
            batch_node.show(shape, bounds, (place, settings));
            self.batch_nodes.push(batch_node);
        }
        for mut batch_node in spare {
            batch_node.hide();
            if batch_node.idle < KEPT_FRAMES {
                self.batch_nodes.push(batch_node)
            } else {
                batch_node.node.queue_free()
            }
        }
    }
}
