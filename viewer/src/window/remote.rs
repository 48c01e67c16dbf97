//! A scene on a server. What the user does is sent from a thread of its own.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::feed::{FIRED_LIFETIME, Feed, Handle, Standing, Wish};
use crate::follower::http;
use crate::{Connection, Follower, Moment, SceneUrl, Viewer};

/// Moves go out at most this often, and each glides for as long, so the path has no corners.
const MOVE_INTERVAL: Duration = Duration::from_millis(33);
const REFUSAL_SHOWN: Duration = Duration::from_secs(4);
const TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Remote {
    url: SceneUrl,
    follower: Follower,
    wishes: Sender<Wish>,
    refusals: Receiver<String>,
    refusal: Option<(String, Instant)>,
}

impl Remote {
    pub fn connect(url: SceneUrl) -> Remote {
        let ((wishes, inbox), (outbox, refusals)) = (mpsc::channel(), mpsc::channel());
        let own = url.clone();
        std::thread::spawn(move || work(&own, &inbox, &outbox));
        Remote { follower: Follower::connect(&url), url, wishes, refusals, refusal: None }
    }
}

impl Feed for Remote {
    fn update(&mut self, viewer: &mut Viewer) -> Option<Moment> {
        let recent = self.refusal.take().filter(|(_, when)| when.elapsed() < REFUSAL_SHOWN);
        self.refusal = self.refusals.try_iter().last().map(|it| (it, Instant::now())).or(recent);
        self.follower.update(viewer, drop)
    }

    fn grant(&mut self, wish: Wish) {
        _ = self.wishes.send(wish);
    }

    fn standing(&self) -> Standing<'_> {
        let connection = self.follower.client.connection();
        Standing {
            name: self.url.scene(),
            state: match connection {
                Connection::Connecting => "connecting",
                Connection::Live => "live",
                Connection::Lost(_) => "reconnecting",
                Connection::Refused(_) => "refused",
            },
            is_well: *connection == Connection::Live,
            trouble: connection.trouble().or(self.refusal.as_ref().map(|(it, _)| it.as_str())),
        }
    }
}

fn work(url: &SceneUrl, inbox: &Receiver<Wish>, refusals: &Sender<String>) {
    let agent = http::agent(TIMEOUT);
    while let Ok(first) = inbox.recv() {
        let started = Instant::now();
        let mut wishes = [first].into_iter().chain(inbox.try_iter()).peekable();
        while let Some(wish) = wishes.next() {
            let is_outdated =
                matches!((&wish, wishes.peek()), (Wish::Move(..), Some(Wish::Move(..))));
            if !is_outdated && let Err(refusal) = request(&agent, url, wish) {
                _ = refusals.send(refusal);
            }
        }
        std::thread::sleep(MOVE_INTERVAL.saturating_sub(started.elapsed()));
    }
}

fn request(agent: &ureq::Agent, url: &SceneUrl, wish: Wish) -> Result<(), String> {
    let (request, body) = match wish {
        Wish::Move(Handle { emitter, field }, to) => {
            let body = json!({ field: to.to_array(), "glide": MOVE_INTERVAL.as_secs_f64() });
            (agent.patch(url.api(&format!("/emitters/{emitter}"))), body)
        }
        Wish::Fire(effect, at) => (
            agent.post(url.api("/emitters")),
            json!({
                "effect": effect,
                "position": at.to_array(),
                "schedule": { "lifetime": FIRED_LIFETIME },
            }),
        ),
    };
    let request = http::authorized(request, url.token());
    let mut response = request.send_json(body).map_err(|error| error.to_string())?;
    let answer: Value = response.body_mut().read_json().map_err(|error| error.to_string())?;
    match response.status().is_success() {
        true => Ok(()),
        false => Err(answer["detail"].as_str().unwrap_or("the server refused").to_owned()),
    }
}
