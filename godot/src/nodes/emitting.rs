//! Turns what an emitter's node wants into the commands that bring it about.

use glam::DVec3;
use godot::prelude::*;
use serde_json::{Map, Value, json};

use super::{Materials, Placed, Sent, Turn, key_of};
use crate::axes::{Command, Pose};
use crate::json::{self, css};

/// A change to any of these takes a new emitter.
pub struct Start<'a> {
    pub effect: &'a GString,
    pub id: &'a GString,
    pub is_anchored: bool,
    pub fields: &'a VarDictionary,
}

/// A change to any of these is a move.
#[derive(Clone, Copy, PartialEq)]
pub struct Live {
    pub pose: Pose,
    pub target: Option<DVec3>,
    pub intensity: f64,
    pub tint: Color,
}

pub struct Wish<'a> {
    pub is_on: bool,
    pub is_one_shot: bool,
    pub start: Start<'a>,
    pub live: Live,
    pub params: &'a VarDictionary,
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
    /// With the id that it was made for.
    key: Option<(GString, String)>,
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
fn read(node: &Gd<Node>, fields: &VarDictionary, turn: &Turn) -> Command {
    json::command(fields, turn.axes).unwrap_or_else(|cause| {
        godot_warn!("Sparkcast: {}: {cause}", node.get_name());
        Command::default()
    })
}

fn read_params(node: &Gd<Node>, params: &VarDictionary, turn: &Turn) -> (u32, Map<String, Value>) {
    let mut command = read(node, &vdict! { "params" => params }, turn);
    let values =
        command.fields.get_mut("params").and_then(Value::as_object_mut).map(std::mem::take);
    (params.hash_u32(), values.unwrap_or_default())
}

impl Emitting {
    pub fn id(&self) -> &str {
        self.running.as_ref().map_or("", |it| &it.sent.id)
    }

    pub fn stop(&mut self) {
        self.running = None;
    }

    pub fn follow(&mut self, node: &Gd<Node>, mut wish: Wish, turn: &mut Turn) {
        let Start { effect, id, is_anchored, fields } = wish.start;
        if self.key.as_ref().is_some_and(|it| it.0 != *id) {
            (self.key, self.anchor, self.running) = (None, None, None);
        }
        let (_, key) = &*self.key.get_or_insert_with(|| (id.clone(), key_of(node, id)));
        if !wish.materials.is_empty() {
            let marks = turn.mark(wish.materials);
            turn.marks.emitters.insert(key.clone(), marks);
        }
        self.anchor.take_if(|_| !is_anchored);
        if is_anchored {
            let anchor = self.anchor.get_or_insert_with(|| Placed::new(turn, key.clone()));
            anchor.move_to(wish.live.pose, std::mem::take(&mut self.jumps));
            wish.live = wish.live.at_anchor();
        }
        let (has_authority, start) =
            (turn.has_authority(node), (effect.clone(), is_anchored, fields.hash_u32()));
        // A shot does not wait for a connection, and is not fired again by the next.
        let can_start =
            wish.is_on && has_authority && (wish.is_one_shot || turn.connection.is_some());
        self.running.take_if(|it| match wish.is_one_shot {
            true => can_start,
            false => {
                !wish.is_on
                    || !has_authority
                    || can_start && (it.start != start || it.sent.is_lost(turn))
            }
        });
        match &mut self.running {
            Some(running) if turn.is_move_due => {
                running.steer(node, &wish, (turn, std::mem::take(&mut self.jumps)))
            }
            None if can_start => {
                let (sent, params) =
                    (Sent::new(turn, node, id, "stop"), read_params(node, wish.params, turn));
                let mut command = Command::new("spawn")
                    .with("effect", effect.to_string())
                    .and(wish.live.fields());
                command = match wish.is_one_shot {
                    true => command.with("schedule", json!({ "cycles": 1 })).with("predict", true),
                    false => command.with("tied", true),
                };
                command
                    .fields
                    .extend(is_anchored.then(|| ("anchor".to_owned(), key.as_str().into())));
                command.fields.extend(
                    (!params.1.is_empty()).then(|| ("params".to_owned(), params.1.clone().into())),
                );
                sent.send(command.and(read(node, fields, turn)));
                (self.running, self.jumps) =
                    (Some(Running { sent, start, live: wish.live, params }), false);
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
    /// Sends the fields that have changed.
    fn steer(&mut self, node: &Gd<Node>, wish: &Wish, (turn, jumps): (&Turn, bool)) {
        let mut changes = Command::default();
        if self.live != wish.live {
            let before = std::mem::replace(&mut self.live, wish.live).fields();
            changes = wish.live.fields();
            changes.fields.retain(|key, value| before.fields[key] != *value);
            changes.placed.retain(|key, value| before.placed[key] != *value);
        }
        if self.params.0 != wish.params.hash_u32() {
            let (_, before) =
                std::mem::replace(&mut self.params, read_params(node, wish.params, turn));
            let mut params = Map::from_iter(before.keys().map(|it| (it.clone(), Value::Null)));
            params.extend(self.params.1.clone());
            params.retain(|name, value| before.get(name) != Some(value));
            changes
                .fields
                .extend((!params.is_empty()).then(|| ("params".to_owned(), params.into())));
        }
        if changes != Command::default() {
            self.sent.send(Command::new(if jumps { "update" } else { "move" }).and(changes));
        }
    }
}
