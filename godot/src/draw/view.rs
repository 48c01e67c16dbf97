//! The nodes that show a scene to each of its cameras.

use glam::Vec3;
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{Camera3D, CanvasItem, Material, RenderingServer};
use godot::prelude::*;
use sparkcast_engine::{Camera, Style};

use super::cameras;
use super::packer::{Arrays, Packed, Shape, Texels, is_instanced, stride};
use super::resources::{Resources, Target};
use super::slot::Slot;
use crate::axes::Axes;

/// A node that draws nothing is kept for so many frames, since a short effect comes again.
const KEPT_FRAMES: u32 = 600;

#[derive(Clone, Copy)]
pub struct Settings {
    /// Those of visibility.
    pub layers: u32,
    pub casts_shadows: bool,
    pub z_index: i32,
    pub is_visible: bool,
    pub skips_unseen: bool,
}

struct View {
    /// And its layers. The first view has its viewport's camera, whichever that is.
    camera: Option<(Gd<Camera3D>, u32)>,
    holder: Gd<Node>,
    slots: Vec<Slot>,
    /// Which of the last order's cameras it has.
    ordered: Option<usize>,
}

/// All of a scene's views.
#[derive(Default)]
pub struct Screen {
    /// The scene's child that holds all their nodes.
    pub root: Option<Gd<Node>>,
    /// Those beside the viewport's, each with its layers.
    pub cameras: Vec<(Gd<Camera3D>, u32)>,
    target: Target,
    views: Vec<View>,
    resources: Resources,
    /// Where the first camera looks, for what is drawn ahead of its use.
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
                self.views.push(View { camera, holder, slots: Vec::new(), ordered: None });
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
            first
                .extend(preloaded.into_iter().map(|style| speck(style, self.in_view, self.target)));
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
fn speck(style: Style, place: Vec3, target: Target) -> Packed {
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
        let mut spare = std::mem::take(&mut self.slots);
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
            let mut slot =
                kept.unwrap_or_else(|| match spare.iter().rposition(|it| it.can_draw(&style)) {
                    Some(index) => {
                        let mut slot = spare.remove(index);
                        (slot.style, slot.material) = (style, material);
                        slot.paint(resources, target);
                        slot
                    }
                    None => {
                        let slot = Slot::new(style, material, resources, target);
                        add_quietly(&mut self.holder, &slot.node);
                        slot
                    }
                });
            slot.show(shape, bounds, (place, settings));
            self.slots.push(slot);
        }
        for mut slot in spare {
            slot.hide();
            if slot.idle < KEPT_FRAMES { self.slots.push(slot) } else { slot.node.queue_free() }
        }
    }
}
