//! Bakes the colliders that scenes' solids need: once for all scenes, and on none of their threads.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sparkcast_effect::{bake_collider, built_in_collider};
use sparkcast_protocol::{AssetHash, Collider};
use tokio::sync::{OnceCell, Semaphore};
use tokio::task::spawn_blocking;
use tokio::time::Instant;

use crate::storage::Storage;

/// How long a collider is kept once no scene uses it. The next match is often in the same level.
const KEPT: Duration = Duration::from_secs(600);

type Baked = Arc<OnceCell<Collider>>;

pub(crate) struct Colliders {
    storage: Storage,
    /// Each with when it was last in use.
    made: Mutex<HashMap<AssetHash, (Baked, Instant)>>,
    /// One at a time, which bounds the memory that decoding takes.
    turn: Semaphore,
}

impl Colliders {
    pub(super) fn new(storage: Storage) -> Colliders {
        Colliders { storage, made: Mutex::default(), turn: Semaphore::new(1) }
    }

    pub async fn get(&self, source: &AssetHash) -> io::Result<Collider> {
        let cell = self
            .made
            .lock()
            .entry(source.clone())
            .or_insert((Arc::default(), Instant::now()))
            .0
            .clone();
        cell.get_or_try_init(|| self.bake(source)).await.cloned()
    }

    async fn bake(&self, source: &AssetHash) -> io::Result<Collider> {
        if let Some(built_in) = built_in_collider(source) {
            return Ok(built_in);
        }
        let _turn = self.turn.acquire().await;
        let file = self.storage.file(source.0.clone()).await?;
        let file = file.ok_or_else(|| {
            io::Error::other(format!("the file {} of a solid is missing", source.0))
        })?;
        spawn_blocking(move || bake_collider(&file)).await?.map_err(io::Error::other)
    }

    pub(super) fn tidy(&self) {
        self.made.lock().retain(|_, (cell, used)| {
            if cell.get().is_some_and(|it| Arc::strong_count(&it.rows) > 1) {
                *used = Instant::now();
            }
            used.elapsed() < KEPT
        });
    }
}
