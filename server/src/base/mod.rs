//! What every layer uses: the options, limits, errors, clock and metrics.

mod clock;
mod error;
mod limits;
mod metrics;
mod options;
mod outages;

use std::collections::HashMap;
use std::hash::Hash;
use std::io;
use std::sync::{Arc, Weak};

use data_encoding::HEXLOWER;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use sparkcast_effect::Compiled;

pub(crate) use self::clock::{Clock, MARK_INTERVAL, Mark, Reading, wall};
pub use self::error::Error;
pub(crate) use self::error::{Cause, in_file};
pub(crate) use self::limits::Limit;
pub use self::limits::Limits;
pub(crate) use self::metrics::Metrics;
pub use self::options::{Nats, Options, Tls};

/// A name for some content: 128 bits of its SHA-256, in hex.
pub(crate) fn digest(content: impl AsRef<[u8]>) -> String {
    HEXLOWER.encode(&Sha256::digest(content)[..16])
}

pub(crate) fn random_hex<const BYTES: usize>() -> io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(HEXLOWER.encode(&bytes))
}

/// Whether a name, or a prefix that ends in `*`, stands for a scene.
pub(crate) fn pattern_covers(pattern: &str, scene: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == scene, |start| scene.starts_with(start))
}

/// Shares a compiled effect among the emitters that run it. It keeps none alive, so it is never much
/// larger than what scenes hold.
#[derive(Default)]
pub(crate) struct Compilations<Key>(Mutex<HashMap<Key, Weak<Compiled>>>);

impl<Key: Eq + Hash> Compilations<Key> {
    pub fn get_or_make<E>(
        &self,
        key: Key,
        compile: impl FnOnce() -> Result<Arc<Compiled>, E>,
    ) -> Result<Arc<Compiled>, E> {
        if let Some(compiled) = self.0.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(compiled);
        }
        compile().inspect(|compiled| _ = self.0.lock().insert(key, Arc::downgrade(compiled)))
    }

    /// Drops those that nothing runs any more, and those that will not be asked for.
    pub fn sweep(&self, is_current: impl Fn(&Key) -> bool) {
        let mut all = self.0.lock();
        all.retain(|key, compiled| is_current(key) && compiled.strong_count() > 0);
        all.shrink_to_fit();
    }
}
