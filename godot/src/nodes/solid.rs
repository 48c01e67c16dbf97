//! `SparkcastSolid`.

use std::cell::Cell;
use std::rc::Rc;

use glam::DVec3;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::roster::join_or_leave;
use super::sent::{Key, Sent};
use super::shapes::{Form, form_of, polygon};
use super::{Follower, FrameContext};
use crate::axes::{Command, Pose};
use crate::link::{Asker, Outcome};
use crate::worker::Job;

const PARENTS: [&str; 3] = ["CollisionShape2D", "CollisionShape3D", "CollisionPolygon2D"];

/// Makes its parent's collision shape a solid of a `SparkcastScene`.
///
/// Its parent is a CollisionShape2D, a CollisionShape3D or a CollisionPolygon2D. The solid follows that as it moves, changes
/// or is disabled. Layers that collide with the scene bounce off it, and report their hits. On a server's scene only this
/// node's multiplayer authority sends it.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct SparkcastSolid {
    /// The name by which layers can choose it, such as `players`.
    #[export]
    group: GString,
    /// Its id in the scene. When this is empty, it gets one of its own.
    #[export]
    id: GString,
    /// Its `SparkcastScene`. When this is empty, it is the first that is in the same world or canvas layer.
    #[export(node_path = ("SparkcastScene"))]
    scene: NodePath,
    key: Option<Key>,
    source: Option<Source>,
    /// With the pose that was last sent.
    placed: Option<(Sent, Pose)>,
    jumps: bool,
    base: Base<Node>,
}

/// What a solid was made from.
struct Source {
    /// A shape, or a polygon's points.
    shape: Variant,
    scale: DVec3,
    group: GString,
    has_changed: Rc<Cell<bool>>,
    /// Nothing for a shape that cannot be one.
    form: Option<Form>,
    /// How the storing of its mesh went, once that has been asked for.
    stored: Option<Rc<Cell<Outcome>>>,
}

#[godot_api]
impl SparkcastSolid {
    /// Has its next move be a jump, which pushes no particles.
    #[func]
    fn teleport(&mut self) {
        self.jumps = true;
    }
}

#[godot_api]
impl INode for SparkcastSolid {
    fn on_notification(&mut self, what: NodeNotification) {
        join_or_leave(self, what);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let warning =
            "Its parent must be a CollisionShape2D, a CollisionShape3D or a CollisionPolygon2D.";
        self.collision_shape().is_none().then(|| warning.into()).into_iter().collect()
    }
}

impl SparkcastSolid {
    fn collision_shape(&self) -> Option<Gd<Node>> {
        self.base().get_parent().filter(|parent| PARENTS.iter().any(|it| parent.is_class(*it)))
    }
}

impl Source {
    fn of(
        node: &Gd<Node>,
        (shape, scale, group): (Variant, DVec3, GString),
        context: &FrameContext,
    ) -> Source {
        let has_changed = Rc::new(Cell::new(false));
        let form = match (shape.try_to::<Gd<Resource>>(), shape.try_to::<PackedVector2Array>()) {
            (Ok(mut resource), _) => {
                let flag = has_changed.clone();
                let note = Callable::from_linked_fn("note_change", node, move |_| flag.set(true));
                resource.connect_flags(
                    "changed",
                    &note,
                    godot::classes::object::ConnectFlags::ONE_SHOT,
                );
                form_of(resource, scale, context.axes)
                    .inspect_err(|it| godot_warn!("Sparkcast: {}: {it}", node.get_path()))
                    .ok()
            }
            (_, Ok(points)) if points.len() >= 3 => {
                Some(polygon(points.as_slice(), scale, context.axes))
            }
            _ => None,
        };
        Source { shape, scale, group, has_changed, form, stored: None }
    }

    /// Its form, once the scene has any mesh that it needs.
    fn ready_form(&mut self, node: &Gd<Node>, context: &FrameContext) -> Option<&Form> {
        let form = self.form.as_ref()?;
        let Some((name, file)) = &form.mesh else { return Some(form) };
        let is_retry = self.stored.take_if(|it| it.get().is_worth_retrying()).is_some();
        let stored = self.stored.get_or_insert_with(|| {
            let outcome = Rc::<Cell<Outcome>>::default();
            let request = context
                .link
                .expect(Asker::Node(outcome.clone(), (!is_retry).then(|| node.get_name())), None);
            context.link.run(Job::Store(request, name.clone(), file.clone()));
            outcome
        });
        (stored.get() == Outcome::Accepted).then_some(form)
    }
}

fn place(pose: Pose, form: &Form) -> Command {
    let mut placed =
        Pose { position: pose.position + pose.rotation * form.offset, ..pose }.fields();
    placed.remove("scale");
    Command { placed, ..Command::default() }
}

#[godot_dyn]
impl Follower for SparkcastSolid {
    fn scene(&self) -> &NodePath {
        &self.scene
    }

    fn follow(&mut self, context: &mut FrameContext) {
        let (node, Some(parent)) = (self.to_gd().upcast::<Node>(), self.collision_shape()) else {
            return;
        };
        if self.key.take_if(|it| it.id != self.id).is_some() {
            self.placed = None;
        }
        let key = self.key.get_or_insert_with(|| {
            let (key, body) =
                (Key::of(&node, &self.id), parent.get_parent().unwrap_or(parent.clone()));
            let mut bodies = context.link.bodies.borrow_mut();
            bodies.retain(|_, it| it.lookup_validity());
            bodies.insert(key.name.clone(), body.instance_id());
            key
        });
        if !context.has_authority(&node) || parent.get("disabled").booleanize() {
            self.placed = None;
            return;
        }
        let Some(pose) = context.axes.pose_of(&parent).filter(|_| context.connection.is_some())
        else {
            return;
        };
        let shape =
            parent.get(if parent.is_class("CollisionPolygon2D") { "polygon" } else { "shape" });
        // A body's turning leaves rounding errors in its scale.
        let is_outdated = |it: &mut Source| {
            it.has_changed.get()
                || it.shape != shape
                || it.group != self.group
                || !it.scale.abs_diff_eq(pose.scale, 1e-3)
        };
        if context.glide.is_some() && self.source.take_if(is_outdated).is_some() {
            self.placed = None;
        }
        let is_retry =
            self.placed.take_if(|it| it.0.is_lost(context)).is_some_and(|it| it.0.is_refused());
        let source = self.source.get_or_insert_with(|| {
            Source::of(&node, (shape, pose.scale, self.group.clone()), context)
        });
        let Some(form) = source.ready_form(&node, context) else { return };
        match &mut self.placed {
            None => {
                let mut command = Command::new("solid").with("tied", true);
                command.fields.extend(
                    (!self.group.is_empty())
                        .then(|| ("group".to_owned(), self.group.to_string().into())),
                );
                let command = command.and(form.fields.clone()).and(place(pose, form));
                let sent = Sent::new((context, &node, key), command, "remove_solid", is_retry);
                (self.placed, self.jumps) = (Some((sent, pose)), false);
            }
            Some((sent, last)) if context.glide.is_some() => {
                let jumps = std::mem::take(&mut self.jumps);
                if std::mem::replace(last, pose) != pose {
                    sent.send(context.moving("move_solid", jumps).and(place(pose, form)));
                }
            }
            Some(_) => {}
        }
    }

    fn leave(&mut self) {
        (self.key, self.source, self.placed) = (None, None, None);
    }
}
