//! The right to change a cluster's library, held for as long as an editor needs it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, watch};
use tokio::time::{Instant, sleep, timeout};

use super::library_copy::LibraryCopy;
use super::library_state::{CLAIM_MICROS, LibraryEntry};
use crate::storage::rows::{NewFile, Row};

const RENEWAL: Duration = Duration::from_micros(CLAIM_MICROS as u64 / 4);
/// How long an editor waits for others.
const PATIENCE: Duration = Duration::from_secs(30);

/// It is released when it is dropped.
pub(crate) struct Claim {
    library_copy: Arc<LibraryCopy>,
    editor: u64,
    missed: watch::Sender<MissedEdits>,
}

/// Whose changes running emitters may have missed.
#[derive(Clone, Copy)]
struct MissedEdits {
    earlier_editors: bool,
    own: bool,
}

impl Claim {
    /// The node's own `turn` is kept until the release is in the log.
    pub async fn take(
        library_copy: Arc<LibraryCopy>,
        turn: OwnedMutexGuard<()>,
    ) -> io::Result<Claim> {
        let (editor, started) = (fastrand::u64(..), Instant::now());
        while library_copy
            .look(|library| library.is_claimed(library_copy.cluster.clock.now()))
            .await
            || !library_copy.append(LibraryEntry::Claim { editor }).await?
        {
            library_copy.cluster.check_reachable()?;
            if started.elapsed() >= PATIENCE {
                return Err(io::Error::other("other nodes keep changing the library"));
            }
            sleep(Duration::from_millis(fastrand::u64(1..20))).await;
        }
        let earlier_editors = library_copy.look(|library| library.owes_edits).await;
        let missed = watch::Sender::new(MissedEdits { earlier_editors, own: false });
        tokio::spawn(hold(library_copy.clone(), editor, missed.subscribe(), turn));
        Ok(Claim { library_copy, editor, missed })
    }

    pub async fn write(&self, rows: Vec<Row>, files: Vec<NewFile>) -> io::Result<()> {
        for (hash, bytes) in files {
            self.library_copy.cluster.put_file(&hash, bytes).await?;
        }
        self.missed.send_modify(|missed| missed.own |= rows.iter().any(Row::reaches_emitters));
        match self
            .library_copy
            .append(LibraryEntry::Change { editor: Some(self.editor), rows })
            .await?
        {
            true => Ok(()),
            false => Err(io::Error::other("this node was too slow, and another took its turn")),
        }
    }

    /// Notes that emitters have missed a change.
    pub fn note_missed_edits(&self) {
        self.missed.send_modify(|missed| missed.earlier_editors = true);
    }

    /// Notes that emitters have been given its own changes, or all that there have been.
    pub fn note_edits(&self, are_all: bool) {
        self.missed.send_modify(|missed| {
            *missed =
                MissedEdits { earlier_editors: missed.earlier_editors && !are_all, own: false };
        });
    }
}

async fn hold(
    library_copy: Arc<LibraryCopy>,
    editor: u64,
    mut missed: watch::Receiver<MissedEdits>,
    _turn: OwnedMutexGuard<()>,
) {
    while timeout(RENEWAL, async { while missed.changed().await.is_ok() {} }).await.is_err() {
        _ = library_copy.append(LibraryEntry::Renew { editor }).await;
    }
    let MissedEdits { earlier_editors, own } = *missed.borrow();
    // If it fails, the claim runs out.
    _ = library_copy
        .append(LibraryEntry::Release { editor, owes_edits: earlier_editors || own })
        .await;
}
