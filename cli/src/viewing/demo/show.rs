//! The demo's show. It is put on through the REST API, as any program would.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Map, Value, json};
use sparkcast_protocol::Tick;
use sparkcast_viewer::SceneUrl;

/// The swarm's path is sent as one glide in this time.
const STRIDE: Duration = Duration::from_millis(100);
/// How long the swarm is left alone after somebody else has moved it.
const COURTESY: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub struct Show {
    agent: ureq::Agent,
    url: SceneUrl,
}

impl Show {
    pub fn start(url: &SceneUrl) -> Result<Show> {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        agent.put(url.api("")).send_json(json!({ "background": "#05060f" }))?;
        let emitters: Map<String, Value> = serde_json::from_str(include_str!("show.json"))?;
        for (id, body) in emitters {
            agent.put(url.api(&format!("/emitters/{id}"))).send_json(body)?;
        }
        let show = Show { agent, url: url.clone() };
        let leader = show.clone();
        // It ends when somebody deletes the swarm.
        std::thread::spawn(move || leader.lead_swarm());
        Ok(show)
    }

    pub fn now(&self) -> Result<Tick> {
        Ok(serde_json::from_value(self.get("")?["tick"].take())?)
    }

    pub fn get(&self, route: &str) -> Result<Value> {
        Ok(self.agent.get(self.url.api(route)).call()?.body_mut().read_json()?)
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
            let mut answer = self.agent.patch(self.url.api(ROUTE)).send_json(body)?;
            left_at = answer.body_mut().read_json::<Value>()?["position"].take();
            sleep(STRIDE);
        }
    }
}
