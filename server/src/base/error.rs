//! Why a server cannot start, or a backup cannot be made.

use std::io;
use std::path::{Path, PathBuf};

/// Why a server cannot start, or a backup cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is taken or unknown.
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    /// Another server has the data folder.
    #[error("another server is using {}; stop it, or choose another folder with --data", .0.display())]
    InUse(PathBuf),
    /// A later release has written to the data folder.
    #[error(
        "{} has data format {found}, and this version reads up to format {known}; upgrade Sparkcast",
        path.display()
    )]
    NewerFormat {
        /// The database.
        path: PathBuf,
        /// Its format.
        found: u32,
        /// The newest that this version reads.
        known: u32,
    },
    /// A data folder no longer has all that was written to it.
    #[error("{} has lost data: {}. Restore a backup into a new folder, or serve it once with --accept-loss to go on with what is left", .0.display(), .1)]
    Lost(PathBuf, String),
    /// A backup was made, of data that cannot all be read.
    #[error("{} was made, but these are damaged in it as in the original: {}", copy.display(), damage.join(", "))]
    Damaged {
        /// The backup.
        copy: PathBuf,
        /// What a server would set aside.
        damage: Vec<String>,
    },
    /// A file cannot be read or written, or does not hold what it should.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, Box<dyn std::error::Error + Send + Sync>),
    /// NATS cannot be reached, refuses, or does not hold what it should.
    #[error("cannot use NATS: {0}")]
    Nats(String),
    /// An option makes no sense.
    #[error("{0}")]
    Option(String),
    /// The system refused a thread or randomness.
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Error {
    pub(crate) fn lost(folder: &Path, how: impl ToString) -> Error {
        Error::Lost(folder.to_owned(), how.to_string())
    }

    pub(crate) fn nats(cause: impl ToString) -> Error {
        Error::Nats(cause.to_string().trim_start_matches("NATS: ").to_owned())
    }
}

/// Any failure within a data folder.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Says which file a failure is about.
pub(crate) fn in_file<E: Into<Cause>>(path: impl Into<PathBuf>) -> impl FnOnce(E) -> Error {
    |cause| Error::File(path.into(), cause.into())
}
