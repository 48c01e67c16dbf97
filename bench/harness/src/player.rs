//! A player who flies one emitter in a circle.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::json;
use sparkcast_client::{Client, ClientEvent, Request, SceneUrl, Timeline};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub struct Player {
    pub client: Client,
    pub timeline: Timeline,
    pub id: String,
    /// Where it last asked to be.
    pub place: [f64; 3],
    pub accepted: usize,
    /// The causes of refusals.
    pub refusals: Vec<String>,
    pub unanswered: BTreeSet<Request>,
}

impl Player {
    pub fn join(url: &SceneUrl, id: String, effect: &str) -> Player {
        let mut client = Client::connect(url);
        let unanswered = [client.spawn(effect, json!({ "id": id }))].into();
        let (timeline, place, accepted, refusals) = Default::default();
        Player { client, timeline, id, place, accepted, refusals, unanswered }
    }

    /// Moves each of them 60 times a second, for as long as `goes_on` says so.
    pub fn fly(players: &mut [Player], goes_on: impl Fn() -> bool) {
        let started = Instant::now();
        for frame in (0..).take_while(|_| goes_on()) {
            std::thread::sleep((started + FRAME * frame).saturating_duration_since(Instant::now()));
            for (number, player) in (0..).zip(&mut *players) {
                let (sine, cosine) = (f64::from(frame) / 40.0 + f64::from(number)).sin_cos();
                player.place =
                    [(cosine * 1024.0).round() / 128.0, (sine * 512.0).round() / 128.0, 0.0];
                player.unanswered.insert(player.client.move_to(&player.id, player.place));
                player.listen();
            }
        }
    }

    pub fn listen(&mut self) {
        self.client.update(&mut self.timeline, |event| match event {
            ClientEvent::Answered(request, answer) => {
                self.accepted +=
                    usize::from(self.unanswered.remove(&request) && answer.problem.is_none());
                self.refusals.extend(answer.problem.map(|problem| problem.detail));
            }
            ClientEvent::Unanswered(request) => _ = self.unanswered.remove(&request),
            _ => {}
        });
    }
}
