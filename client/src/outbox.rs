//! The commands that have yet to be sent or answered, and what becomes of them when the link fails.
//!
//! A command is sent at most once, since a late shot or a second one is worse than none. Only an
//! emitter's last move is kept until it is answered, so that the emitter ends up in the right place.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

/// How long a command waits for a connection.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Letter {
    pub request: u64,
    pub command: Value,
    pub written: Instant,
}

impl Letter {
    fn emitter(&self) -> Option<&str> {
        self.command["id"].as_str()
    }

    fn is_move(&self) -> bool {
        self.command["type"] == "move"
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    /// In order. The first `sent` are on their way.
    letters: VecDeque<Letter>,
    sent: usize,
}

impl Outbox {
    pub fn push(&mut self, letter: Letter) {
        self.letters.push_back(letter);
    }

    pub fn next_unsent(&mut self) -> Option<&Letter> {
        self.letters.get(self.sent).inspect(|_| self.sent += 1)
    }

    pub fn answered(&mut self, request: u64) {
        if self.letters.pop_front_if(|it| self.sent > 0 && it.request == request).is_some() {
            self.sent -= 1;
        }
    }

    /// For when there is no connection. Gives the requests that will never be answered.
    pub fn give_up(&mut self, now: Instant) -> Vec<u64> {
        let about = |it: &Letter| Some((it.emitter()?.to_owned(), it.request));
        let last: HashMap<_, _> = self.letters.iter().filter_map(about).collect();
        let (sent, mut lost) = (std::mem::take(&mut self.sent), Vec::new());
        for (index, letter) in std::mem::take(&mut self.letters).into_iter().enumerate() {
            let is_last = letter.emitter().is_some_and(|id| last[id] == letter.request);
            let is_fresh = index >= sent && now - letter.written < PATIENCE;
            match if letter.is_move() { is_last } else { is_fresh } {
                true => self.letters.push_back(letter),
                false => lost.push(letter.request),
            }
        }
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
            let written = start + Duration::from_secs(request);
            outbox.push(Letter { request, command: json!({ "type": kind, "id": id }), written });
        }
        (0..4).for_each(|_| _ = outbox.next_unsent());
        outbox.answered(0);
        assert_eq!(outbox.give_up(start + Duration::from_secs(6)), [1, 2, 4]);
        assert_eq!(outbox.give_up(start + Duration::from_secs(10)), [5]);
        let resent = std::iter::from_fn(|| outbox.next_unsent().map(|it| it.request));
        assert_eq!(resent.collect::<Vec<_>>(), [3, 6]);
    }
}
