//! A data folder's lock, its database and that database's format.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::commit_count::{self, CommitCount};
use super::private::private_file;
use crate::base::{Cause, Error, in_file};

pub(crate) const DATABASE: &str = "sparkcast.db";
/// SQLite's write-ahead log and its index.
const SIDE_FILES: [&str; 2] = ["sparkcast.db-wal", "sparkcast.db-shm"];
const SMALLEST_PAGE: u64 = 512;
/// "SPRK".
const APPLICATION_ID: u32 = 0x5350_524b;
/// The oldest that was released.
const FIRST_FORMAT: usize = 2;
/// The first makes that format, and each other leads to the next. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("format_2.sql"), include_str!("format_3.sql")];
const FORMAT: usize = FIRST_FORMAT + MIGRATIONS.len() - 1;

/// An open database that no other server has.
pub(crate) struct Database {
    pub connection: Connection,
    pub path: PathBuf,
    pub(super) commit_count: Option<CommitCount>,
    /// The system releases it however the process ends.
    _lock: Option<File>,
}

impl Database {
    /// Opens or makes a data folder, or without one a database in memory. One that has lost writes is
    /// refused, unless that is accepted.
    pub fn open(folder: Option<&Path>, accept_loss: bool) -> Result<Database, Error> {
        let Some(folder) = folder else {
            let path = PathBuf::from(":memory:");
            let connection = connect(&path, 0).map_err(in_file(&path))?;
            return Ok(Database { connection, path, commit_count: None, _lock: None });
        };
        let (lock, path) = (lock(folder)?, folder.join(DATABASE));
        let is_there = check_file(folder).or_else(|loss| match accept_loss {
            true => set_remains_aside(folder).map(|()| false).map_err(in_file(folder)),
            false => Err(loss),
        })?;
        if !is_there {
            create(&path).map_err(in_file(&path))?;
        }
        for name in [DATABASE].iter().chain(&SIDE_FILES) {
            private_file(&folder.join(name)).map_err(in_file(folder))?;
        }
        let (reader, format) = read_only(&path)?;
        if format == 0 && !accept_loss {
            return Err(Error::lost(folder, "its database is empty"));
        } else if !accept_loss {
            commit_count::check(&reader, commit_count::read(folder), folder)?;
        }
        drop(reader);
        let connection = connect(&path, format).map_err(in_file(&path))?;
        let commit_count = CommitCount::open(folder, &connection).map_err(in_file(folder))?;
        Ok(Database { connection, path, commit_count: Some(commit_count), _lock: Some(lock) })
    }
}

/// Whether it has a database. SQLite would take one that was cut to nothing for a new one, and
/// delete its log.
pub(crate) fn check_file(folder: &Path) -> Result<bool, Error> {
    match fs::metadata(folder.join(DATABASE)).map(|file| file.len()) {
        Ok(bytes @ ..SMALLEST_PAGE) => {
            Err(Error::lost(folder, format_args!("its database has {bytes} bytes")))
        }
        Err(_) if commit_count::read(folder) > 0 => {
            Err(Error::lost(folder, "its database is missing"))
        }
        found => Ok(found.is_ok()),
    }
}

fn set_remains_aside(folder: &Path) -> std::io::Result<()> {
    let found = [DATABASE].into_iter().chain(SIDE_FILES).filter(|name| folder.join(name).exists());
    found
        .into_iter()
        .try_for_each(|name| fs::rename(folder.join(name), folder.join(format!("{name}.lost"))))
}

/// Under another name until it is whole, so that a database which is there has once had tables.
fn create(path: &Path) -> Result<(), Cause> {
    let new = path.with_extension("new");
    private_file(&new)?.set_len(0)?;
    connect(&new, 0)?.close().map_err(|(_, error)| error)?;
    Ok(fs::rename(new, path)?)
}

/// With its format. Nothing is changed, whatever it turns out to be.
pub(crate) fn read_only(path: &Path) -> Result<(Connection, usize), Error> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .map_err(in_file(path))?;
    let format = format_of(&connection, path)?;
    Ok((connection, format))
}

fn connect(path: &Path, format: usize) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open(path)?;
    prepare(&mut connection, format, migrations_from(format)).map(|()| connection)
}

fn lock(folder: &Path) -> Result<File, Error> {
    let opened = fs::create_dir_all(folder).and_then(|()| private_file(&folder.join("lock")));
    let file = opened.map_err(in_file(folder))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::InUse(folder.to_owned())),
        Err(TryLockError::Error(error)) => Err(in_file(folder)(error)),
    }
}

/// The format of a database that this version can use. A new one has format 0.
fn format_of(connection: &Connection, path: &Path) -> Result<usize, Error> {
    let number =
        |query| connection.query_row(query, [], |row| row.get::<_, u32>(0)).map_err(in_file(path));
    let is_empty = number("SELECT count(*) FROM sqlite_schema")? == 0;
    if !is_empty && number("PRAGMA application_id")? != APPLICATION_ID {
        return Err(in_file(path)("it is not Sparkcast's database"));
    }
    match (number("PRAGMA user_version")?, FORMAT as u32) {
        (1, _) => Err(in_file(path)("it has data format 1, which no release has written")),
        (found, known) if found > known => {
            Err(Error::NewerFormat { path: path.to_owned(), found, known })
        }
        (found, _) => Ok(found as usize),
    }
}

/// What brings a database from a format to the newest.
pub(crate) fn migrations_from(format: usize) -> &'static [&'static str] {
    &MIGRATIONS[(format + 1).saturating_sub(FIRST_FORMAT)..]
}

fn prepare(
    connection: &mut Connection,
    format: usize,
    migrations: &[&str],
) -> rusqlite::Result<()> {
    if format == 0 {
        // The file then shrinks when the log is trimmed. It can only be chosen at the start.
        connection.pragma_update(None, "auto_vacuum", "FULL")?;
    }
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 4194304;",
    )?;
    if !migrations.is_empty() {
        let transaction = connection.transaction()?;
        migrations.iter().try_for_each(|step| transaction.execute_batch(step))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        let reached = format.max(FIRST_FORMAT - 1) + migrations.len();
        transaction.pragma_update(None, "user_version", reached as u32)?;
        transaction.commit()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_apply_together_or_not_at_all() {
        let mut connection = Database::open(None, false).unwrap().connection;
        let mut migrate = |later: &[&str]| {
            _ = prepare(&mut connection, FORMAT, later);
            let version: u32 =
                connection.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap();
            (version as usize - FORMAT, connection.table_exists(None, "notes").unwrap())
        };
        assert_eq!(migrate(&["CREATE TABLE notes (name TEXT)", "nonsense"]), (0, false));
        assert_eq!(migrate(&["CREATE TABLE notes (name TEXT)"]), (1, true));
    }
}
