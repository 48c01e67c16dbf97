//! Fetches and decodes a scene's stored textures and meshes, on a thread of its own.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use sparkcast_protocol::{AssetHash, AssetKind};

use crate::http::{self, Failure};
use crate::{Client, SceneUrl};

const RETRY: Duration = Duration::from_secs(5);

pub struct Fetcher<T> {
    /// Each with the token to ask with.
    requests: Sender<(AssetKind, AssetHash, Option<String>)>,
    answers: Receiver<(AssetKind, AssetHash, Result<T, Failure>)>,
    /// What has been asked for, and when it failed if it did.
    asked: HashMap<AssetHash, Option<Instant>>,
}

impl<T: Send + 'static> Fetcher<T> {
    pub fn start(url: SceneUrl, decode: fn(&[u8]) -> Result<T, Failure>) -> Fetcher<T> {
        let ((requests, inbox), (outbox, answers)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            inbox.iter().try_for_each(|(kind, hash, token): (_, _, Option<String>)| {
                let fetched = http::asset(&url, token.as_deref(), (kind, &hash));
                outbox.send((kind, hash, fetched.and_then(|file| decode(&file)))).ok()
            })
        });
        Fetcher { requests, answers, asked: HashMap::new() }
    }

    /// Hands over what has arrived.
    pub fn receive(&mut self, mut keep: impl FnMut(AssetHash, T)) {
        for (kind, hash, fetched) in self.answers.try_iter() {
            match fetched {
                Ok(asset) => {
                    self.asked.remove(&hash);
                    keep(hash, asset);
                }
                Err(cause) => {
                    tracing::warn!("cannot fetch {} {}: {cause}", kind.noun(), hash.0);
                    self.asked.insert(hash, Some(Instant::now()));
                }
            }
        }
    }

    /// Asks for those that it has not lately asked for.
    pub fn ask<'a>(
        &mut self,
        missing: impl Iterator<Item = (AssetKind, &'a AssetHash)>,
        client: &Client,
    ) {
        self.asked.retain(|_, failed| failed.is_none_or(|when| when.elapsed() < RETRY));
        for (kind, hash) in missing {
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
