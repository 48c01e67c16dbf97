//! A scene on a server.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::directory::Directory;
use crate::feed::{Feed, FeedState, Wish};
use sparkcast_viewer::{ClientEvent, Connection, Follower, Moment, SceneUrl, Viewer};

/// Moves go out at most this often.
const MOVE_INTERVAL: Duration = Duration::from_millis(30);
const REFUSAL_SHOWN: Duration = Duration::from_secs(4);

pub(crate) struct Remote {
    url: SceneUrl,
    /// In seconds.
    offset: f64,
    follower: Follower,
    directory: Directory,
    unsent_move: Option<Value>,
    moved: Instant,
    refusal: Option<(String, Instant)>,
}

impl Remote {
    pub fn connect(url: SceneUrl, offset: f64) -> Remote {
        let mut follower = Follower::connect(&url);
        follower.client.set_offset(offset);
        Remote {
            url,
            offset,
            follower,
            directory: Directory::default(),
            unsent_move: None,
            moved: Instant::now(),
            refusal: None,
        }
    }
}

impl Feed for Remote {
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment> {
        if let Some(command) = self.unsent_move.take_if(|_| self.moved.elapsed() >= MOVE_INTERVAL) {
            self.follower.client.send(command);
            self.moved = Instant::now();
        }
        self.refusal.take_if(|(_, when)| when.elapsed() >= REFUSAL_SHOWN);
        self.follower.update(viewer, |event| {
            if let ClientEvent::Answered(_, answer) = event
                && let Some(problem) = answer.problem
            {
                self.refusal = Some((problem.detail, Instant::now()));
            }
        })
    }

    fn grant(&mut self, wish: Wish) {
        match wish {
            Wish::Move(command) => self.unsent_move = Some(command),
            Wish::Fire(effect, fields) => _ = self.follower.client.spawn(&effect, fields),
            Wish::Browse => self.directory.refresh(&self.url),
            Wish::Visit(scene) => {
                if let Ok(url) = self.url.with_scene(&scene) {
                    let directory = std::mem::take(&mut self.directory);
                    *self = Remote { directory, ..Remote::connect(url, self.offset) };
                }
            }
            _ => {}
        }
    }

    fn feed_state(&self) -> FeedState<'_> {
        let connection = self.follower.client.connection();
        FeedState {
            name: self.url.scene(),
            state: match connection {
                Connection::Live => "live",
                Connection::Lost(_) => "reconnecting",
                Connection::Refused(_) => "refused",
                _ => "connecting",
            },
            is_well: *connection == Connection::Live,
            trouble: connection.trouble().or(self.refusal.as_ref().map(|(it, _)| it.as_str())),
            link: self.follower.client.link(),
            scenes: &self.directory.scenes,
            effects: &self.directory.effects,
            progress: None,
        }
    }
}
