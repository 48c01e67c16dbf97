//! `SparkcastEmitter2D` and `SparkcastEmitter3D`, which differ only in what they inherit.

use godot::classes::notify::{CanvasItemNotification, Node3DNotification};
use godot::classes::{Engine, INode2D, INode3D};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyHintInfo, PropertyInfo, PropertyUsageFlags};
use sparkcast_protocol::Setup;

use super::emitting::{Desired, Emitting, Live, Start};
use super::roster::{is_waiting, stop_waiting, wait, wake};
use super::{Follower, FrameContext, params, preview};
use crate::axes::{Axes, Pose};
use crate::dictionary::{Fields, Materials};
use crate::library;

macro_rules! emitter {
    ($name:ident, $base:ident, $interface:ident, $notification:ident, $pose:expr) => {
        /// An emitter of a `SparkcastScene` that follows this node.
        ///
        /// On a server's scene only the node's multiplayer authority sends it, and every viewer sees its particles. It stops
        /// when the node is hidden or leaves the tree, or when that game loses its connection. Its particles then live out.
        #[derive(GodotClass)]
        #[class(tool, init, base = $base)]
        pub struct $name {
            /// The name of its effect: one of the server's, one in the project's folder of effects, or one of the gallery's.
            #[export]
            #[var(set)]
            effect: GString,
            /// Whether it runs. With `one_shot`, setting it fires the effect, and it turns itself off again.
            #[export]
            #[init(val = true)]
            emitting: bool,
            /// Plays one cycle of the effect each time that `emitting` is set. This game shows it at once if the effect is
            /// preloaded.
            #[export]
            one_shot: bool,
            /// Multiplies the number of its births.
            #[export(range = (0.0, 10.0, 0.01))]
            #[init(val = 1.0)]
            intensity: f64,
            /// Multiplies the colour of all its particles.
            #[export]
            #[init(val = Color::WHITE)]
            tint: Color,
            /// Values for the effect's parameters, by their names. Each is also a property of its own, such as `params/color`,
            /// which an animation or a tween can change.
            #[export]
            params: Fields,
            /// The node that its lines and attractors aim at.
            #[export]
            target: NodePath,
            /// Your own materials for its layers, by the layers' names. They come before the scene's.
            #[export]
            materials: Materials,
            /// Has each game draw it at its own copy of this node, with no delay and no moves to send. It then cannot use the
            /// scene's solids, forces or wind.
            #[export_group(name = "Network")]
            #[export]
            anchored: bool,
            /// Its id in the scene. When this is empty, it gets one of its own.
            #[export]
            id: GString,
            /// Any other fields of a new emitter, such as `seed`, `schedule`, `audience` or `visible_within`.
            #[export]
            fields: Fields,
            /// Its `SparkcastScene`. When this is empty, it is the first that is in the same world or canvas layer.
            #[export(node_path = ("SparkcastScene"))]
            scene: NodePath,
            #[export_group(name = "")]
            #[export_tool_button(fn = Self::restart, name = "Restart", icon = "Play")]
            restart_button: PhantomVar<Callable>,
            state: Emitting,
            base: Base<$base>,
        }

        #[godot_api]
        impl $name {
            #[func]
            fn set_effect(&mut self, effect: GString) {
                self.effect = effect;
                self.base_mut().notify_property_list_changed();
            }

            /// Starts the effect again from its beginning. The particles that it has live out.
            #[func]
            fn restart(&mut self) {
                self.emitting = true;
                self.state.restarts = true;
                self.stop_resting();
            }

            /// Has it make so many particles now, in each layer that emits.
            #[func]
            fn burst(&mut self, count: i64) {
                self.state.bursts.push(count);
                self.stop_resting();
            }

            /// Has its next move be a jump, which leaves no trail.
            #[func]
            fn teleport(&mut self) {
                self.state.jumps = true;
                self.stop_resting();
            }

            /// The id under which this game has sent it, as the signals `hit` and `died` give it. It is empty while it is not sent.
            #[func]
            fn get_emitter_id(&self) -> GString {
                self.state.id().into()
            }
        }

        #[godot_api]
        impl $interface for $name {
            fn on_notification(&mut self, what: $notification) {
                match what {
                    $notification::ENTER_TREE => {
                        self.base_mut().set_process_internal(Engine::singleton().is_editor_hint());
                        wait(self.to_gd().into_dyn().upcast());
                    }
                    $notification::EXIT_TREE => {
                        stop_waiting(self.base().instance_id());
                        // A shot that was fired on the node's last frame.
                        if let Some(link) =
                            self.state.link.clone().filter(|_| self.one_shot && self.emitting)
                        {
                            self.follow(&mut FrameContext::of(&link));
                        }
                        self.leave();
                    }
                    $notification::INTERNAL_PROCESS if is_waiting(self.base().instance_id()) => {
                        let node = self.base_mut();
                        preview::offer(node.clone().upcast())
                    }
                    _ => {}
                }
            }

            fn on_get_property_list(&mut self) -> Vec<PropertyInfo> {
                params::properties(&self.effect)
            }

            fn on_get(&self, property: StringName) -> Option<Variant> {
                let given = self.params.get(params::name(&property)?.as_str());
                given.or_else(|| params::default(&self.effect, &property))
            }

            fn on_set(&mut self, property: StringName, value: Variant) -> bool {
                self.stop_resting();
                let Some(name) = params::name(&property) else { return false };
                // Instances of one packed scene, and the editor's history, may share the dictionary.
                let mut params = VarDictionary::new();
                self.params.iter_shared().for_each(|(key, it)| params.set(&key, &it));
                params.set(name.as_str(), &value);
                self.params = params.upcast_any_dictionary().into();
                true
            }

            fn on_property_get_revert(&self, property: StringName) -> Option<Variant> {
                params::default(&self.effect, &property)
            }

            fn on_validate_property(&self, property: &mut PropertyInfo) {
                if property.property_name == "params"
                    && !params::properties(&self.effect).is_empty()
                {
                    property.usage = PropertyUsageFlags::STORAGE;
                }
                if property.property_name == "effect" && Engine::singleton().is_editor_hint() {
                    let hint_string = GString::from(&library::effect_names().join(","));
                    property.hint_info =
                        PropertyHintInfo { hint: PropertyHint::ENUM_SUGGESTION, hint_string };
                }
            }
        }

        impl $name {
            /// Has the next frame look at it.
            fn stop_resting(&mut self) {
                if self.state.is_resting() {
                    self.state.unchanged_frames = 0;
                    wake(self.base().instance_id());
                }
            }
        }

        #[godot_dyn]
        impl Follower for $name {
            fn scene(&self) -> &NodePath {
                &self.scene
            }

            fn follow(&mut self, context: &mut FrameContext) {
                let mut node = self.to_gd().upcast::<$base>();
                let target = (!self.target.is_empty())
                    .then(|| node.get_node_or_null(&self.target))
                    .flatten();
                // The editor must not change what it saves.
                let is_one_shot = self.one_shot && !Engine::singleton().is_editor_hint();
                let desired = Desired {
                    is_on: self.emitting && node.is_visible_in_tree() && !self.effect.is_empty(),
                    is_one_shot,
                    start: Start {
                        effect: &self.effect,
                        id: &self.id,
                        is_anchored: self.anchored,
                        fields: &self.fields,
                    },
                    live: Live {
                        pose: $pose(&mut node, context.axes),
                        target: target
                            .and_then(|it| context.axes.pose_of(&it))
                            .map(|it| it.position),
                        intensity: self.intensity.clamp(0.0, Setup::MAX_INTENSITY.into()),
                        tint: self.tint,
                    },
                    params: &self.params,
                    materials: &self.materials,
                };
                self.state.follow(&node.upcast(), desired, context);
                self.emitting &= !is_one_shot;
            }

            fn is_resting(&self) -> bool {
                self.state.is_resting()
            }

            fn leave(&mut self) {
                self.state = Emitting::default();
            }
        }
    };
}

emitter!(SparkcastEmitter2D, Node2D, INode2D, CanvasItemNotification, pose_2d);
emitter!(SparkcastEmitter3D, Node3D, INode3D, Node3DNotification, pose_3d);

fn pose_2d(node: &mut Gd<Node2D>, axes: Axes) -> Pose {
    axes.pose_2d(node.get_global_transform())
}

fn pose_3d(node: &mut Gd<Node3D>, _: Axes) -> Pose {
    node.get_global_transform_interpolated().into()
}
