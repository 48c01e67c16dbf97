//! Shares one compilation among the emitters that start a stored effect with the same overrides.
//! Compiling would otherwise be most of the time and the memory that a one-shot effect takes.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use sparkcast_effect::Compiled;

/// The library's revision, the effect's name, and the overrides.
type Key = (u64, String, Arc<str>);

/// It keeps none alive, so it is never much larger than what scenes hold.
#[derive(Default)]
pub(crate) struct Compilations(Mutex<HashMap<Key, Weak<Compiled>>>);

impl Compilations {
    pub fn get_or_make<Error>(
        &self,
        key: Key,
        compile: impl FnOnce() -> Result<Arc<Compiled>, Error>,
    ) -> Result<Arc<Compiled>, Error> {
        if let Some(compiled) = self.0.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(compiled);
        }
        let compiled = compile()?;
        self.0.lock().insert(key, Arc::downgrade(&compiled));
        Ok(compiled)
    }

    /// Drops those that nothing runs any more, and those of earlier revisions.
    pub fn sweep(&self, revision: u64) {
        let mut all = self.0.lock();
        all.retain(|key, compiled| key.0 == revision && compiled.strong_count() > 0);
        all.shrink_to_fit();
    }
}
