//! The demo's show. It is put on through the REST API, as any program would.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Map, Value, json};
use sparkcast_protocol::Tick;
use ureq::http::Method;

use crate::client::Client;

/// The swarm's path is sent as one glide in this time.
const STRIDE: Duration = Duration::from_millis(100);
/// How long the swarm is left alone after somebody else has moved it.
const COURTESY: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Show {
    client: Client,
}

impl Show {
    pub const SCENE: &str = "demo";

    pub fn start(client: Client) -> Result<Show> {
        let show = Show { client };
        show.send(Method::PUT, "", &json!({ "background": "#05060f", "bloom": 0.9 }))?;
        let emitters: Map<String, Value> = serde_json::from_str(include_str!("show.json"))?;
        for (id, body) in emitters {
            show.send(Method::PUT, &format!("/emitters/{id}"), &body)?;
        }
        let leader = show.clone();
        // It ends when somebody deletes the swarm.
        std::thread::spawn(move || leader.lead_swarm());
        Ok(show)
    }

    pub fn now(&self) -> Result<Tick> {
        Ok(serde_json::from_value(self.get("")?["tick"].take())?)
    }

    pub fn get(&self, route: &str) -> Result<Value> {
        self.send(Method::GET, route, &Value::Null)
    }

    fn send(&self, method: Method, route: &str, body: &Value) -> Result<Value> {
        self.client.json(method, &format!("/v1/scenes/{}{route}", Show::SCENE), body)
    }

    fn lead_swarm(&self) -> Result<()> {
        const ROUTE: &str = "/emitters/swarm";
        let (started, mut left_at) = (Instant::now(), self.get(ROUTE)?["position"].take());
        loop {
            let found_at = self.get(ROUTE)?["position"].take();
            if found_at != left_at {
                left_at = found_at;
                sleep(COURTESY);
                continue;
            }
            let turn = started.elapsed().as_secs_f64() * 1.45;
            let position = [6.0 * turn.sin(), 8.5 + 1.6 * (2.0 * turn).sin(), 0.0];
            let body = json!({ "position": position, "glide": STRIDE.as_secs_f64() });
            left_at = self.send(Method::PATCH, ROUTE, &body)?["position"].take();
            sleep(STRIDE);
        }
    }
}
