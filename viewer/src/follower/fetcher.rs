//! Fetches and decodes a scene's stored textures, on a thread of its own.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use sparkcast_client::http::{self, Failure};
use sparkcast_protocol::AssetHash;

use crate::{Bitmap, Client, SceneUrl, Viewer};

const RETRY: Duration = Duration::from_secs(5);

pub(super) struct Fetcher {
    /// Each with the token to ask with.
    requests: Sender<(AssetHash, Option<String>)>,
    answers: Receiver<(AssetHash, Result<Bitmap, Failure>)>,
    /// What has been asked for, and when it failed if it did.
    asked: HashMap<AssetHash, Option<Instant>>,
}

impl Fetcher {
    pub fn start(url: SceneUrl) -> Fetcher {
        let ((requests, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            inbox.iter().try_for_each(|(hash, token): (_, Option<String>)| {
                let fetched = http::texture(&url, token.as_deref(), &hash)
                    .and_then(|file| Ok(Bitmap::decode(&file)?));
                outbox.send((hash, fetched)).ok()
            })
        });
        Fetcher { requests, answers, asked: HashMap::new() }
    }

    /// Hands the viewer what has arrived, and asks for what it still lacks.
    pub fn update(&mut self, viewer: &mut Viewer, client: &Client) {
        for (hash, fetched) in self.answers.try_iter() {
            match fetched {
                Ok(bitmap) => {
                    self.asked.remove(&hash);
                    viewer.add_texture(bitmap);
                }
                Err(cause) => {
                    tracing::warn!("cannot fetch texture {}: {cause}", hash.0);
                    self.asked.insert(hash, Some(Instant::now()));
                }
            }
        }
        self.asked.retain(|_, failed| failed.is_none_or(|when| when.elapsed() < RETRY));
        for hash in viewer.missing_textures() {
            if !self.asked.contains_key(hash)
                && self.requests.send((hash.clone(), client.token())).is_ok()
            {
                self.asked.insert(hash.clone(), None);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.asked.values().any(Option::is_none)
    }
}
