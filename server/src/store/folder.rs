//! The data folder: its lock, its database and that database's format.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use crate::error::{Cause, Error, in_file};

const DATABASE: &str = "sparkcast.db";
/// "SPRK".
const APPLICATION_ID: u32 = 0x5350_524b;
/// Each leads from the format that is its index to the next. A released one is never edited.
const MIGRATIONS: &[&str] =
    &[include_str!("format_1.sql"), include_str!("format_2.sql"), include_str!("format_3.sql")];

/// An open database that no other server has.
pub(crate) struct Database {
    pub connection: Connection,
    pub path: PathBuf,
    /// The system releases it however the process ends.
    _lock: Option<File>,
}

impl Database {
    /// Opens or makes a data folder, or without one a database in memory.
    pub fn open(folder: Option<&Path>) -> Result<Database, Error> {
        let lock = folder.map(lock).transpose()?;
        let path = folder.map_or_else(|| ":memory:".into(), |folder| folder.join(DATABASE));
        if folder.is_some() {
            private_file(&path).map_err(in_file(&path))?;
        }
        let mut connection = Connection::open(&path).map_err(in_file(&path))?;
        let format = format_of(&connection, &path)?;
        prepare(&mut connection, format, MIGRATIONS).map_err(in_file(&path))?;
        Ok(Database { connection, path, _lock: lock })
    }
}

/// Copies a data folder into a new one. The copy is of one moment, even while a server is writing.
pub fn backup(data: &Path, to: &Path) -> Result<(), Error> {
    let (source, target) = (data.join(DATABASE), to.join(DATABASE));
    fs::metadata(&source).map_err(in_file(&source))?;
    check_unused(to)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
    let connection = Connection::open_with_flags(&source, flags).map_err(in_file(&source))?;
    format_of(&connection, &source)?;
    // Under another name until it is whole, so that a cut-off backup is never taken for one.
    let partial = target.with_extension("partial");
    let copy = || -> Result<(), Cause> {
        fs::create_dir_all(to)?;
        let file = private_file(&partial)?;
        file.set_len(0)?;
        connection.execute("VACUUM INTO ?1", [partial.to_str().ok_or("its name is not UTF-8")?])?;
        file.sync_all()?;
        fs::rename(&partial, &target)?;
        // So that the new name outlasts a power cut. Windows cannot open a folder.
        #[cfg(unix)]
        File::open(to)?.sync_all()?;
        Ok(())
    };
    copy().inspect_err(|_| _ = fs::remove_file(&partial)).map_err(in_file(to))
}

/// Refuses a folder that a copy would overwrite.
pub(crate) fn check_unused(folder: &Path) -> Result<(), Error> {
    match folder.join(DATABASE).exists() {
        true => Err(in_file(folder)("it already holds Sparkcast's data; name a new folder")),
        false => Ok(()),
    }
}

/// Opens a file, which if it is new only this user can read: the database holds the signing key.
pub(crate) fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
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
    match (number("PRAGMA user_version")?, MIGRATIONS.len() as u32) {
        (found, known) if found > known => {
            Err(Error::NewerFormat { path: path.to_owned(), found, known })
        }
        (found, _) => Ok(found as usize),
    }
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
    if format < migrations.len() {
        let transaction = connection.transaction()?;
        migrations[format..].iter().try_for_each(|step| transaction.execute_batch(step))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
        transaction.commit()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_apply_together_or_not_at_all() {
        let mut connection = Database::open(None).unwrap().connection;
        let mut migrate = |later: &[&str]| {
            _ = prepare(&mut connection, MIGRATIONS.len(), &[MIGRATIONS, later].concat());
            let version: u32 =
                connection.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap();
            (version as usize - MIGRATIONS.len(), connection.table_exists(None, "notes").unwrap())
        };
        assert_eq!(migrate(&["CREATE TABLE notes (name TEXT)", "nonsense"]), (0, false));
        assert_eq!(migrate(&["CREATE TABLE notes (name TEXT)"]), (1, true));
    }
}
