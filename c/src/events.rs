//! A scene's events, as C reads them.

use std::collections::VecDeque;
use std::ffi::{CString, c_char};

use serde_json::json;
use sparkcast_client::Incident;
use sparkcast_engine::Event as SceneEvent;

/// What an event tells.
#[repr(i32)]
#[derive(Clone, Copy, PartialEq)]
pub enum EventKind {
    /// There are no more for now.
    None = 0,
    /// It has joined, or joined again. Spawn tied emitters now.
    Connected = 1,
    /// It is not connected, and keeps trying. `text` says why.
    Disconnected = 2,
    /// The command `request` takes effect on `tick`. `text` is the id of what it was about.
    Accepted = 3,
    /// The command or the checksum `request` was refused. `text` says why.
    Refused = 4,
    /// The link failed. The command `request` may have been applied, and will not be sent again.
    Unanswered = 5,
    /// A particle of the emitter `text` died at `position`, on `tick`.
    Died = 6,
    /// Likewise, it hit a solid.
    Collided = 7,
    /// Events were lost, since the link was down for long or nothing polled them.
    Missed = 8,
    /// `text` is the checksum at `tick`, which `request` asked for.
    Checksum = 9,
    /// The particles passed the server's audit at `tick`.
    InSync = 10,
    /// They failed it, and are fetched anew.
    Desync = 11,
    /// All that is being preloaded is ready.
    Preloaded = 12,
    /// An effect cannot be preloaded. `text` says why.
    NotPreloaded = 13,
    /// The spawn `request` was sent without prediction. `text` says why.
    NotPredicted = 14,
    /// No batch will name `texture` again, so its copy can be freed.
    TextureReleased = 15,
}

/// Something that has happened. The fields that its kind does not name are zero or empty.
#[repr(C)]
pub struct Event {
    pub kind: EventKind,
    pub texture: u32,
    pub request: u64,
    pub tick: i64,
    pub position: [f64; 3],
    pub text: *const c_char,
    /// All that is known of it, such as a hit's `solid` and `normal`.
    pub json: *const c_char,
}

#[derive(Default)]
pub(crate) struct Inbox {
    /// The textures that it has yet to tell of.
    pub released: Vec<u32>,
    /// The text and the JSON of the last one.
    lent: [CString; 2],
}

fn kind_of(event: &SceneEvent) -> Option<EventKind> {
    Some(match event {
        SceneEvent::Connected => EventKind::Connected,
        SceneEvent::Disconnected { .. } => EventKind::Disconnected,
        SceneEvent::Answered { answer, .. } if answer.problem.is_none() => EventKind::Accepted,
        SceneEvent::Answered { .. } | SceneEvent::NoChecksum { .. } => EventKind::Refused,
        SceneEvent::Unanswered { .. } => EventKind::Unanswered,
        SceneEvent::Particle(event) if event.incident == Incident::Died => EventKind::Died,
        SceneEvent::Particle(_) => EventKind::Collided,
        SceneEvent::Missed => EventKind::Missed,
        SceneEvent::Checksum { .. } => EventKind::Checksum,
        SceneEvent::InSync { .. } => EventKind::InSync,
        SceneEvent::Desync { .. } => EventKind::Desync,
        SceneEvent::Preloaded { ready, total } => {
            (ready == total).then_some(EventKind::Preloaded)?
        }
        SceneEvent::NotPreloaded { .. } => EventKind::NotPreloaded,
        SceneEvent::NotPredicted { .. } => EventKind::NotPredicted,
    })
}

impl Inbox {
    pub fn next(&mut self, events: &mut VecDeque<SceneEvent>) -> Event {
        let release =
            |id| (EventKind::TextureReleased, json!({ "type": "texture_released", "texture": id }));
        let (kind, fields) = std::iter::from_fn(|| events.pop_front())
            .find_map(|it| Some((kind_of(&it)?, json!(it))))
            .or_else(|| self.released.pop().map(release))
            .unwrap_or((EventKind::None, json!({})));
        let places = ["/problem/detail", "/reason", "/checksum", "/emitter", "/id"];
        let text =
            places.into_iter().find_map(|it| fields.pointer(it)?.as_str()).unwrap_or_default();
        self.lent = [text.replace('\0', " "), fields.to_string()]
            .map(|it| CString::new(it).unwrap_or_default());
        Event {
            kind,
            texture: fields["texture"].as_u64().unwrap_or(0) as u32,
            request: fields["request"].as_u64().unwrap_or(0),
            tick: fields["tick"].as_i64().unwrap_or(0),
            position: [0, 1, 2].map(|axis| fields["position"][axis].as_f64().unwrap_or(0.0)),
            text: self.lent[0].as_ptr(),
            json: self.lent[1].as_ptr(),
        }
    }
}
