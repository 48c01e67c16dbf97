//! The log puts a scene's commands in order and stamps them. A scene is a pure function of it.

use std::io;

use futures_util::future::BoxFuture;
use sparkcast_scene::{Checkpoint, Command, Entry};

/// Each scene makes one call at a time.
pub(crate) trait Log: Send + Sync {
    /// Adds all of the commands to a scene's log, or none, with a stamp no earlier than the
    /// server's clock at this call. It returns once they would survive a crash.
    fn append(&self, scene: &str, commands: Vec<Command>) -> BoxFuture<'_, io::Result<Vec<Entry>>>;

    /// Replaces all of a scene's log with a checkpoint, or with nothing. Gives its size in bytes.
    fn compact(
        &self,
        scene: &str,
        checkpoint: Option<Checkpoint>,
    ) -> BoxFuture<'_, io::Result<usize>>;
}
