//! The names of a server's scenes and effects, fetched on a thread of their own.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::Value;

use sparkcast_client::{SceneUrl, http};

const INTERVAL: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Directory {
    pub scenes: Vec<String>,
    pub effects: Vec<String>,
    fetching: Option<JoinHandle<[Vec<String>; 2]>>,
    asked: Option<Instant>,
}

impl Directory {
    /// Takes in the last answer, and asks again if that was long ago.
    pub fn refresh(&mut self, url: &SceneUrl) {
        if let Some(fetched) = self.fetching.take_if(|it| it.is_finished()) {
            [self.scenes, self.effects] = fetched.join().unwrap_or_default();
        }
        if self.fetching.is_none() && self.asked.is_none_or(|when| when.elapsed() >= INTERVAL) {
            let url = url.clone();
            // A viewer of a public scene may have no token, and is then offered nothing.
            let fetch =
                move || ["scenes", "effects"].map(|kind| names(&url, kind).unwrap_or_default());
            (self.fetching, self.asked) = (Some(std::thread::spawn(fetch)), Some(Instant::now()));
        }
    }
}

fn names(url: &SceneUrl, kind: &str) -> Option<Vec<String>> {
    let body = http::get(&format!("{}/v1/{kind}", url.server()), url.token(), INTERVAL).ok()?;
    let list: Value = serde_json::from_slice(&body).ok()?;
    list[kind].as_array()?.iter().map(|it| it["name"].as_str().map(str::to_owned)).collect()
}
