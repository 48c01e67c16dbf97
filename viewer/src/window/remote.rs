//! Sends what the user does to the server, from a thread of its own.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use glam::DVec3;
use serde_json::{Value, json};
use ureq::tls::{RootCerts, TlsConfig};

use crate::SceneUrl;

/// Moves go out at most this often, and each glides for as long, so the path has no corners.
const MOVE_INTERVAL: Duration = Duration::from_millis(33);
/// How long an effect that a key fires goes on, in seconds.
const FIRED_LIFETIME: f64 = 3.0;
const TIMEOUT: Duration = Duration::from_secs(3);

/// What a drag moves.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Handle {
    pub emitter: String,
    /// `position` or `target`.
    pub field: &'static str,
}

pub(super) enum Wish {
    Move(Handle, DVec3),
    Fire(&'static str, DVec3),
}

pub(super) struct Remote {
    wishes: Sender<Wish>,
    refusals: Receiver<String>,
}

impl Remote {
    pub fn new(url: SceneUrl) -> Remote {
        let ((wishes, inbox), (outbox, refusals)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || work(&url, &inbox, &outbox));
        Remote { wishes, refusals }
    }

    pub fn send(&self, wish: Wish) {
        _ = self.wishes.send(wish);
    }

    /// The last thing that failed since this was last called.
    pub fn refusal(&self) -> Option<String> {
        self.refusals.try_iter().last()
    }
}

fn work(url: &SceneUrl, inbox: &Receiver<Wish>, refusals: &Sender<String>) {
    // The websocket takes no proxy either.
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);

    let config = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .tls_config(tls.build());
    let agent: ureq::Agent = config.timeout_global(Some(TIMEOUT)).build().into();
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
    let request = match url.token() {
        Some(token) => request.header("Authorization", format!("Bearer {token}")),
        None => request,
    };
    let mut response = request.send_json(body).map_err(|error| error.to_string())?;
    let answer: Value = response.body_mut().read_json().map_err(|error| error.to_string())?;
    match response.status().is_success() {
        true => Ok(()),
        false => Err(answer["detail"].as_str().unwrap_or("the server refused").to_owned()),
    }
}
