//! Fetches and decodes a scene's stored textures and meshes, on a thread of its own.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use sparkcast_client::http::{self, Failure};
use sparkcast_protocol::{AssetHash, AssetKind};

use crate::{Asset, Client, SceneUrl, Viewer};

const RETRY: Duration = Duration::from_secs(5);

pub(super) struct Fetcher {
    /// Each with the token to ask with.
    requests: Sender<(AssetKind, AssetHash, Option<String>)>,
    answers: Receiver<(AssetKind, AssetHash, Result<Asset, Failure>)>,
    /// What has been asked for, and when it failed if it did.
    asked: HashMap<AssetHash, Option<Instant>>,
}

impl Fetcher {
    pub fn start(url: SceneUrl) -> Fetcher {
        let ((requests, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            inbox.iter().try_for_each(|(kind, hash, token): (_, _, Option<String>)| {
                let fetched = http::asset(&url, token.as_deref(), (kind, &hash))
                    .and_then(|file| Ok(Asset::decode(&file)?));
                outbox.send((kind, hash, fetched)).ok()
            })
        });
        Fetcher { requests, answers, asked: HashMap::new() }
    }

    /// Hands the viewer what has arrived, and asks for what it still lacks.
    pub fn update(&mut self, viewer: &mut Viewer, client: &Client) {
        for (kind, hash, fetched) in self.answers.try_iter() {
            match fetched {
                Ok(asset) => {
                    self.asked.remove(&hash);
                    viewer.add_asset(asset);
                }
                Err(cause) => {
                    tracing::warn!("cannot fetch {} {}: {cause}", kind.noun(), hash.0);
                    self.asked.insert(hash, Some(Instant::now()));
                }
            }
        }
        self.asked.retain(|_, failed| failed.is_none_or(|when| when.elapsed() < RETRY));
        for (kind, hash) in viewer.missing_assets() {
            if !self.asked.contains_key(hash)
                && self.requests.send((kind, hash.clone(), client.token())).is_ok()
            {
                self.asked.insert(hash.clone(), None);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.asked.values().any(Option::is_none)
    }
}
