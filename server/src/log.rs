//! The log puts a scene's commands in order and stamps them. A scene is a pure function of it.

use std::io;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use sparkcast_scene::{Command, Entry};

use crate::clock::Clock;

pub(crate) trait Log: Send + Sync {
    /// Adds a command to a scene's log, with a stamp no earlier than the server's clock at this
    /// call. Only the entry that it gives back may be applied. A scene appends one at a time.
    fn append<'a>(&'a self, scene: &'a str, command: Command) -> BoxFuture<'a, io::Result<Entry>>;
}

/// A log that is never read again, so it keeps nothing. Scenes last as long as the process.
pub(crate) struct MemoryLog {
    clock: Arc<Clock>,
}

impl MemoryLog {
    pub fn new(clock: Arc<Clock>) -> MemoryLog {
        MemoryLog { clock }
    }
}

impl Log for MemoryLog {
    fn append<'a>(&'a self, _: &'a str, command: Command) -> BoxFuture<'a, io::Result<Entry>> {
        Box::pin(async { Ok(Entry { stamp: self.clock.now(), command }) })
    }
}
