//! The commands that have yet to be sent or answered, and what becomes of them when the link fails.
//!
//! A command is sent at most once, since a late shot or a second one is worse than none. Only an
//! emitter's last move is kept until it is answered, so that the emitter ends up in the right place.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

/// How long a command waits for a connection.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct PendingCommand {
    pub request: u64,
    pub command: Value,
    pub queued: Instant,
}

/// The fields that later commands have set, or `None` if they stopped or replaced the emitter.
type Outdated = Option<HashSet<String>>;

impl PendingCommand {
    /// Drops the fields of a move that later commands outdate, and notes what it outdates itself. Says
    /// whether it is a move that still has something to do.
    fn outdate(&mut self, later: &mut HashMap<String, Outdated>) -> bool {
        let text = |key| self.command[key].as_str().map(str::to_owned);
        let (Some(kind), Some(id), Some(fields)) =
            (text("type"), text("id"), self.command.as_object_mut())
        else {
            return false;
        };
        // Each parameter is a field of its own.
        let each = |params: &Value| {
            Vec::from_iter(params.as_object().into_iter().flatten().map(|it| format!("/{}", it.0)))
        };
        // Solids and forces have ids of their own, and their commands end in their kind.
        let (verb, noun) = kind
            .split_once('_')
            .unwrap_or((&kind, if matches!(&*kind, "solid" | "force") { &kind } else { "" }));
        match (verb, later.entry(format!("{noun} {id}")).or_insert(Some(HashSet::new()))) {
            ("spawn" | "stop" | "solid" | "force" | "remove", outdated) => *outdated = None,
            ("update", Some(set)) => set.extend(fields.iter().flat_map(|(key, it)| {
                if key == "params" && it.is_object() { each(it) } else { vec![key.clone()] }
            })),
            ("move", Some(set)) => {
                let is_frame = |key: &String| ["type", "id", "glide"].contains(&key.as_str());
                fields.retain(|key, value| {
                    match value.as_object_mut().filter(|_| key == "params") {
                        Some(params) => {
                            params.retain(|name, _| {
                                !set.contains(key) && set.insert(format!("/{name}"))
                            });
                            !params.is_empty()
                        }
                        None => is_frame(key) || set.insert(key.clone()),
                    }
                });
                return !fields.keys().all(is_frame);
            }
            _ => {}
        }
        false
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    /// In order. The first `sent` are on their way.
    queue: VecDeque<PendingCommand>,
    sent: usize,
}

impl Outbox {
    pub fn push(&mut self, pending: PendingCommand) {
        self.queue.push_back(pending);
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn next_unsent(&mut self) -> Option<&PendingCommand> {
        self.queue.get(self.sent).inspect(|_| self.sent += 1)
    }

    pub fn answered(&mut self, request: u64) {
        if self.queue.pop_front_if(|it| self.sent > 0 && it.request == request).is_some() {
            self.sent -= 1;
        }
    }

    /// For when there is no connection. Gives the requests that will never be answered.
    pub fn give_up(&mut self, now: Instant) -> Vec<u64> {
        let (sent, mut later, mut lost) =
            (std::mem::take(&mut self.sent), HashMap::new(), Vec::new());
        for (index, mut pending) in std::mem::take(&mut self.queue).into_iter().enumerate().rev() {
            let is_fresh = index >= sent && now - pending.queued < PATIENCE;
            match pending.outdate(&mut later)
                || is_fresh
                    && !pending.command["type"].as_str().is_some_and(|it| it.starts_with("move"))
            {
                true => self.queue.push_front(pending),
                false => lost.push(pending.request),
            }
        }
        lost.reverse();
        lost
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn after_a_cut_only_fresh_unsent_commands_and_last_moves_go_out() {
        let (mut outbox, start) = (Outbox::default(), Instant::now());
        let commands = [
            ("spawn", "a"),
            ("burst", "a"),
            ("move", "a"),
            ("move", "a"),
            ("move", "b"),
            ("stop", "b"),
            ("spawn", "c"),
        ];
        for (request, (kind, id)) in (0..).zip(commands) {
            let queued = start + Duration::from_secs(request);
            outbox.push(PendingCommand {
                request,
                command: json!({ "type": kind, "id": id, "position": [request, 0] }),
                queued,
            });
        }
        (0..4).for_each(|_| _ = outbox.next_unsent());
        outbox.answered(0);
        assert_eq!(outbox.give_up(start + Duration::from_secs(6)), [1, 2, 4]);
        assert_eq!(outbox.give_up(start + Duration::from_secs(10)), [5]);
        let resent = std::iter::from_fn(|| outbox.next_unsent().map(|it| it.request));
        assert_eq!(resent.collect::<Vec<_>>(), [3, 6]);
    }

    #[test]
    fn a_move_is_outdated_field_by_field_and_not_by_a_burst() {
        let (mut outbox, queued) = (Outbox::default(), Instant::now());
        let commands = [
            json!({ "type": "move", "id": "a", "position": [1, 0], "rotation": 10 }),
            json!({ "type": "move", "id": "a", "rotation": 20 }),
            json!({ "type": "burst", "id": "a", "count": 1, "position": [5, 5] }),
        ];
        (0..).zip(commands).for_each(|(request, command)| {
            outbox.push(PendingCommand { request, command, queued })
        });
        assert_eq!(outbox.give_up(queued + PATIENCE), [2]);
        assert_eq!(
            outbox.queue[0].command,
            json!({ "type": "move", "id": "a", "position": [1, 0] })
        );
        assert_eq!(outbox.queue[1].command["rotation"], 20);
    }
}
