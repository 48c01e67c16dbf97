//! Fetches the colliders that a scene's solids are made of, on a thread of its own.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use sparkcast_protocol::{AssetHash, Collider};

use crate::{Replica, SceneUrl, http};

const RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Colliders {
    /// The level's colliders, each `None` while it is being fetched. They are kept because a snapshot has none.
    known: HashMap<AssetHash, Option<Collider>>,
    sender: Sender<(AssetHash, Option<Collider>)>,
    arrivals: Receiver<(AssetHash, Option<Collider>)>,
}

impl Colliders {
    pub fn new() -> Colliders {
        let (sender, arrivals) = mpsc::channel();
        Colliders { known: HashMap::new(), sender, arrivals }
    }

    /// Hands the replica what it lacks, or asks for that.
    pub fn update(
        &mut self,
        replica: &mut impl Replica,
        url: &SceneUrl,
        token: impl Fn() -> Option<String>,
    ) {
        for (source, fetched) in self.arrivals.try_iter() {
            match fetched {
                Some(collider) => self.known.insert(source, Some(collider)),
                None => self.known.remove(&source),
            };
        }
        let level = replica.timeline().level().clone();
        self.known.retain(|source, _| level.sources().any(|it| it.1 == source));
        for (_, source) in level.lacking() {
            let ask = || {
                let (url, token, source, sender) =
                    (url.clone(), token(), source.clone(), self.sender.clone());
                std::thread::spawn(move || {
                    let fetched =
                        http::collider(&url, token.as_deref(), &source).inspect_err(|cause| {
                            tracing::warn!("cannot fetch the solid {}: {cause}", source.0);
                            std::thread::sleep(RETRY);
                        });
                    sender.send((source, fetched.ok())).is_ok()
                });
                None
            };
            self.known
                .entry(source.clone())
                .or_insert_with(ask)
                .iter()
                .for_each(|it| replica.supply(it.clone()));
        }
    }
}
