//! Counts the commits, in the database and in a file beside it. SQLite takes a write-ahead log that
//! was cut short for one that was never longer, and only the file can tell.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::Path;

use rusqlite::Connection;

use super::private::private_file;
use super::settings;
use crate::base::{Cause, Error, in_file};

/// The name of the file, and of the setting in the database.
const COMMITS: &str = "commits";

pub(super) struct CommitCount {
    file: File,
    commits: u64,
}

impl CommitCount {
    /// Goes on from the database's count.
    pub fn open(folder: &Path, db: &Connection) -> Result<CommitCount, Cause> {
        let (file, counted) = (private_file(&folder.join(COMMITS))?, count_in(db)?);
        if counted.is_none() {
            // Into the database itself, so that a log which is lost whole is noticed too.
            settings::put(db, COMMITS, &0)?;
            db.execute_batch("PRAGMA wal_checkpoint(FULL)")?;
        }
        let mut commit_count = CommitCount { file, commits: counted.unwrap_or(0) };
        commit_count.write();
        Ok(commit_count)
    }

    /// Counts the commit that is being made.
    pub fn count(&self, transaction: &Connection) -> Result<(), Cause> {
        settings::put(transaction, COMMITS, &(self.commits + 1))
    }

    /// Once that is on the disk.
    pub fn confirm(&mut self) {
        self.commits += 1;
        self.write();
    }

    /// It needs no sync, and may fail: a count that is too low never reports a false loss.
    fn write(&mut self) {
        let line = format!("{:020}\n", self.commits);
        _ = self.file.rewind().and_then(|()| self.file.write_all(line.as_bytes()));
    }
}

/// A folder has had at least so many commits.
pub(crate) fn read(folder: &Path) -> u64 {
    fs::read_to_string(folder.join(COMMITS)).ok().and_then(|it| it.trim().parse().ok()).unwrap_or(0)
}

/// Refuses a database with fewer commits than the file has counted. A backup has no count, and may
/// take the place of any.
pub(crate) fn check(db: &Connection, in_count_file: u64, folder: &Path) -> Result<(), Error> {
    let counted = count_in(db).map_err(in_file(folder))?;
    match counted.map_or(0, |counted| in_count_file.saturating_sub(counted)) {
        0 => Ok(()),
        lost => Err(Error::lost(folder, format!("its database lacks the last {lost} commits"))),
    }
}

/// For a backup.
pub(crate) fn forget(db: &Connection) -> rusqlite::Result<()> {
    db.execute("DELETE FROM settings WHERE name = ?1", [COMMITS]).map(drop)
}

fn count_in(db: &Connection) -> Result<Option<u64>, Cause> {
    settings::get(db, COMMITS)
}
