//! Turns what an emitter's node wants into the commands that bring it about.

use std::rc::Rc;

use glam::DVec3;
use godot::prelude::*;
use serde_json::{Map, Value, json};

use super::FrameContext;
use super::sent::{Key, Placed, Sent};
use crate::axes::{Command, Pose};
use crate::dictionary::Materials;
use crate::json::{self, css};
use crate::link::Link;

/// After so many frames with no change, an emitter rests.
const FRAMES_BEFORE_REST: u32 = 30;

/// A change to any of these takes a new emitter.
pub struct Start<'a> {
    pub effect: &'a GString,
    pub id: &'a GString,
    pub is_anchored: bool,
    pub fields: &'a AnyDictionary,
}

/// A change to any of these is a move.
#[derive(Clone, Copy, PartialEq)]
pub struct Live {
    pub pose: Pose,
    pub target: Option<DVec3>,
    pub intensity: f64,
    pub tint: Color,
}

/// What an emitter's node asks for on this frame.
pub struct Desired<'a> {
    pub is_on: bool,
    pub is_one_shot: bool,
    pub start: Start<'a>,
    pub live: Live,
    pub params: &'a AnyDictionary,
    pub materials: &'a Materials,
}

struct Running {
    sent: Sent,
    start: (GString, bool, u32),
    live: Live,
    /// With the hash of their dictionary.
    params: (u32, Map<String, Value>),
}

#[derive(Default)]
pub struct Emitting {
    pub bursts: Vec<i64>,
    pub jumps: bool,
    pub restarts: bool,
    /// For how many frames it has run with no change, and with nothing that each frame needs of it.
    pub unchanged_frames: u32,
    /// The link of the scene that last followed it.
    pub link: Option<Rc<Link>>,
    key: Option<Key>,
    anchor: Option<Placed>,
    running: Option<Running>,
}

impl Live {
    /// As its own anchor sees it.
    fn at_anchor(self) -> Live {
        let Pose { position, rotation, .. } = self.pose;
        let target = self.target.map(|it| rotation.inverse() * (it - position) / self.pose.size());
        Live { pose: Transform3D::IDENTITY.into(), target, ..self }
    }

    fn fields(self) -> Command {
        let command = Command { placed: self.pose.fields(), ..Command::default() };
        let target = self.target.unwrap_or_default().to_array();
        command
            .placing("target", json!(target))
            .with("intensity", self.intensity)
            .with("tint", css(self.tint))
    }
}

/// What cannot be sent is left out, with a warning.
fn read(node: &Gd<Node>, fields: &AnyDictionary, context: &FrameContext) -> Command {
    json::command(fields, context.axes).unwrap_or_else(|cause| {
        godot_warn!("Sparkcast: {}: {cause}", node.get_name());
        Command::default()
    })
}

fn read_params(
    node: &Gd<Node>,
    params: &AnyDictionary,
    context: &FrameContext,
) -> (u32, Map<String, Value>) {
    let mut command =
        read(node, &vdict! { "params" => &params.to_variant() }.upcast_any_dictionary(), context);
    let values =
        command.fields.get_mut("params").and_then(Value::as_object_mut).map(std::mem::take);
    (params.hash_u32(), values.unwrap_or_default())
}

impl Emitting {
    pub fn id(&self) -> &str {
        self.running.as_ref().map_or("", |it| &it.sent.id)
    }

    pub fn is_resting(&self) -> bool {
        self.unchanged_frames > FRAMES_BEFORE_REST
    }

    pub fn follow(&mut self, node: &Gd<Node>, mut desired: Desired, context: &mut FrameContext) {
        let Start { effect, id, is_anchored, fields } = desired.start;
        if self.key.as_ref().is_some_and(|it| it.id != *id) {
            (self.key, self.anchor, self.running) = (None, None, None);
        }
        let key = &*self.key.get_or_insert_with(|| Key::of(node, id));
        self.link.get_or_insert_with(|| context.link.clone());
        if !desired.materials.is_empty() {
            let marks = context.mark(desired.materials);
            context.marks.emitters.insert(key.name.clone(), marks);
        }
        self.anchor.take_if(|_| !is_anchored);
        if is_anchored {
            let anchor = self.anchor.get_or_insert_with(|| Placed::new(context, key.name.clone()));
            anchor.move_to(desired.live.pose, std::mem::take(&mut self.jumps));
            desired.live = desired.live.at_anchor();
        }
        let (has_authority, start) =
            (context.has_authority(node), (effect.clone(), is_anchored, fields.hash_u32()));
        // A shot does not wait for a connection, and is not fired again by the next.
        let can_start =
            desired.is_on && has_authority && (desired.is_one_shot || context.connection.is_some());
        let restarts = std::mem::take(&mut self.restarts);
        let is_changed = |it: &Running| {
            it.start != start || it.sent.is_refused() && it.params.0 != desired.params.hash_u32()
        };
        let ended = self.running.take_if(|it| match desired.is_one_shot {
            true => can_start,
            false => {
                restarts
                    || !desired.is_on
                    || !has_authority
                    || can_start && (is_changed(it) || it.sent.is_lost(context))
            }
        });
        // Its stop goes out here, before a spawn with the same id.
        let is_retry = ended
            .is_some_and(|it| it.sent.is_refused() && !desired.is_one_shot && !is_changed(&it));
        let can_rest = !desired.is_one_shot
            && !is_anchored
            && desired.materials.is_empty()
            && desired.live.target.is_none();
        let is_same = self
            .running
            .as_ref()
            .is_some_and(|it| it.live == desired.live && it.params.0 == desired.params.hash_u32());
        self.unchanged_frames =
            if can_rest && is_same { self.unchanged_frames.saturating_add(1) } else { 0 };
        match &mut self.running {
            Some(running) if context.glide.is_some() => {
                running.send_changes(node, &desired, (context, std::mem::take(&mut self.jumps)))
            }
            None if can_start => {
                let params = read_params(node, desired.params, context);
                let mut command = Command::new("spawn")
                    .with("effect", effect.to_string())
                    .and(desired.live.fields());
                command = match desired.is_one_shot {
                    true => command.with("schedule", json!({ "cycles": 1 })).with("predict", true),
                    false => command.with("tied", true),
                };
                if is_anchored {
                    command = command.with("anchor", &*key.name);
                }
                if !params.1.is_empty() {
                    command = command.with("params", params.1.clone());
                }
                let mut sent = Sent::new(
                    (context, node, key),
                    command.and(read(node, fields, context)),
                    "stop",
                    is_retry,
                );
                // A shot plays to its end, unless the next one needs its id.
                sent.ending.take_if(|_| desired.is_one_shot && id.is_empty());
                (self.running, self.jumps) =
                    (Some(Running { sent, start, live: desired.live, params }), false);
            }
            _ => {}
        }
        for count in self.bursts.drain(..) {
            self.running
                .iter()
                .for_each(|it| it.sent.send(Command::new("burst").with("count", count)));
        }
    }
}

impl Running {
    /// Sends what has changed. A value may be refused, so each has a command of its own, and the place has one.
    fn send_changes(
        &mut self,
        node: &Gd<Node>,
        desired: &Desired,
        (context, jumps): (&FrameContext, bool),
    ) {
        let moving = || context.moving("move", jumps);
        if self.live != desired.live {
            let before = std::mem::replace(&mut self.live, desired.live).fields();
            let Command { fields, mut placed } = desired.live.fields();
            placed.retain(|key, value| before.placed[key] != *value);
            if !placed.is_empty() {
                self.sent.send(Command { placed, ..moving() });
            }
            let changed = fields.into_iter().filter(|(key, value)| before.fields[key] != *value);
            changed.for_each(|(key, value)| self.sent.send(moving().with(&key, value)));
        }
        if self.params.0 != desired.params.hash_u32() {
            let (_, before) =
                std::mem::replace(&mut self.params, read_params(node, desired.params, context));
            let mut params = Map::from_iter(before.keys().map(|it| (it.clone(), Value::Null)));
            params.extend(self.params.1.clone());
            let changed =
                params.into_iter().filter(|(name, value)| before.get(name) != Some(value));
            changed.for_each(|(name, value)| {
                self.sent.send(moving().with("params", json!({ name: value })))
            });
        }
    }
}
