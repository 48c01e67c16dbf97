//! Keeps count of the commands that have been read from the library and have yet to reach a scene.

use std::io;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Tickets {
    /// Each ticket is one of its receivers.
    issuer: Mutex<watch::Sender<()>>,
    /// Held while waiting, since a second drain has to wait for the first one's tickets too.
    draining: tokio::sync::Mutex<()>,
}

pub(crate) struct Ticket {
    /// The library's, when it was issued.
    pub revision: u64,
    _counted: watch::Receiver<()>,
}

impl Tickets {
    pub fn issue(&self, revision: u64) -> Ticket {
        Ticket { revision, _counted: self.issuer.lock().subscribe() }
    }

    pub async fn drain(&self) -> io::Result<()> {
        let _turn = self.draining.lock().await;
        let earlier = std::mem::take(&mut *self.issuer.lock());
        timeout(PATIENCE, earlier.closed())
            .await
            .map_err(|_| io::Error::other("a scene is stalled"))
    }
}
