//! Single values that the server keeps for itself.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::Cause;

pub(crate) const CLOCK: &str = "clock";

pub(crate) fn get<T: DeserializeOwned>(db: &Connection, name: &str) -> Result<Option<T>, Cause> {
    let query = "SELECT value FROM settings WHERE name = ?1";
    let text: Option<String> = db.query_row(query, [name], |row| row.get(0)).optional()?;
    Ok(text.as_deref().map(serde_json::from_str).transpose()?)
}

pub(crate) fn put(db: &Connection, name: &str, value: &impl Serialize) -> Result<(), Cause> {
    let mut statement = db.prepare_cached("INSERT OR REPLACE INTO settings VALUES (?1, ?2)")?;
    statement.execute((name, serde_json::to_string(value)?))?;
    Ok(())
}
