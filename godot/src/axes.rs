//! Between Godot's places and a scene's.
//!
//! In 3D they are the same, and in 2D Godot's y points down. Either way a scene is shown upright, so all here has y
//! up until a [`Command`] is sent.

use glam::{DQuat, DVec3};
use godot::prelude::*;
use serde_json::{Map, Value, json};
use sparkcast_protocol::Setup;
use sparkcast_sim::anchor::Anchor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    pub is_2d: bool,
    pub pixels_per_unit: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
    /// Along each of its own axes.
    pub scale: DVec3,
}

pub fn wide(it: Vector3) -> DVec3 {
    DVec3::new(it.x.into(), it.y.into(), it.z.into())
}

impl Axes {
    pub fn point_2d(self, it: Vector2) -> DVec3 {
        DVec3::new(it.x.into(), f64::from(0.0 - it.y), 0.0) / self.pixels_per_unit
    }

    /// Of a Vector2 or a Vector3.
    pub fn point(self, it: &Variant) -> Option<DVec3> {
        match it.get_type() {
            VariantType::VECTOR2 => Some(self.point_2d(it.to())),
            VariantType::VECTOR2I => Some(self.point_2d(it.to::<Vector2i>().to_vector2())),
            VariantType::VECTOR3 => Some(wide(it.to())),
            VariantType::VECTOR3I => Some(wide(it.to::<Vector3i>().to_vector3())),
            _ => None,
        }
    }

    /// A Vector2 or a Vector3. `is_length` is false for a direction.
    pub fn vector(self, [x, y, z]: [f64; 3], is_length: bool) -> Variant {
        let scale = if is_length { self.pixels_per_unit } else { 1.0 };
        match self.is_2d {
            true => Vector2::new((x * scale) as f32, (0.0 - y * scale) as f32).to_variant(),
            false => Vector3::new(x as f32, y as f32, z as f32).to_variant(),
        }
    }

    pub fn pose_2d(self, it: Transform2D) -> Pose {
        let [x, y] = [it.a, -it.b].map(|axis| DVec3::new(axis.x.into(), (-axis.y).into(), 0.0));
        // A node that is mirrored has turned round, as a character does.
        let z = DVec3::Z * x.length().max(y.length()).copysign(x.cross(y).z);
        Pose::of(self.point_2d(it.origin), [x, y, z])
    }

    /// Where a node is in its world, unless it has no place.
    pub fn pose_of(self, node: &Gd<Node>) -> Option<Pose> {
        match node.clone().try_cast::<Node3D>() {
            Ok(mut node) => Some(node.get_global_transform_interpolated().into()),
            Err(node) => Some(self.pose_2d(
                node.try_cast::<godot::classes::CanvasItem>().ok()?.get_global_transform(),
            )),
        }
    }
}

impl From<Transform3D> for Pose {
    fn from(it: Transform3D) -> Pose {
        Pose::of(wide(it.origin), it.basis.to_cols().map(wide))
    }
}

impl Pose {
    /// It keeps the way that y points, and then that of x. A shear or a mirror is left out.
    fn of(position: DVec3, axes @ [x, y, _]: [DVec3; 3]) -> Pose {
        let up = y.normalize_or(DVec3::Y);
        let right = x.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        let rotation = DQuat::from_mat3(&glam::DMat3::from_cols(right, up, right.cross(up)));
        Pose { position, rotation, scale: axes.map(DVec3::length).into() }
    }

    /// Its scale as an emitter has it: one number for all three axes.
    pub fn size(self) -> f64 {
        self.scale.max_element().max(*Setup::SCALES.start()).min(*Setup::SCALES.end())
    }

    pub fn anchor(self, y_down: bool) -> Anchor {
        let anchor =
            Anchor::at(self.position.into()).rotated(self.rotation.into()).scaled(self.size());
        if y_down { anchor.flipped() } else { anchor }
    }

    pub fn fields(self) -> Map<String, Value> {
        let (position, rotation) = (self.position.to_array(), self.rotation.to_array());
        let fields = [
            ("position", json!(position)),
            ("rotation", json!(rotation)),
            ("scale", json!(self.size())),
        ];
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

/// A command whose places wait for the scene to say which way its y points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// The fields that are sent as they are.
    pub fields: Map<String, Value>,
    /// The fields that have y up, and are flipped for a scene with `y_down`.
    pub placed: Map<String, Value>,
}

impl Command {
    pub fn new(verb: &str) -> Command {
        Command::default().with("type", verb)
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Command {
        self.fields.insert(key.to_owned(), value.into());
        self
    }

    pub fn placing(mut self, key: &str, value: Value) -> Command {
        self.placed.insert(key.to_owned(), value);
        self
    }

    /// With another's fields too, which take the place of its own.
    pub fn and(mut self, other: Command) -> Command {
        self.placed.retain(|key, _| !other.fields.contains_key(key));
        self.fields.extend(other.fields);
        self.placed.extend(other.placed);
        self
    }

    pub fn into_json(mut self, y_down: bool) -> Value {
        self.placed.iter_mut().filter(|_| y_down).for_each(|(key, value)| flip(key, value));
        self.fields.extend(self.placed);
        self.fields.into()
    }
}

/// Mirrors a vector, a list of them or a quaternion in y.
fn flip(key: &str, value: &mut Value) {
    for (index, item) in value.as_array_mut().into_iter().flatten().enumerate() {
        match item.as_f64() {
            None => flip(key, item),
            Some(number) if (key == "rotation") != (index % 2 == 1) => *item = json!(0.0 - number),
            Some(_) => {}
        }
    }
}
