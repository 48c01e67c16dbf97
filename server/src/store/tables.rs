//! The library, the secrets and the tokens' records, in SQLite.

use rusqlite::{Connection, OptionalExtension};

use crate::error::Cause;
use crate::library::with_image;
use crate::rows::{Minting, RETIRED, Row, Rows, Table};

const TABLES: [Table; 8] = [
    Table::Settings,
    Table::Textures,
    Table::Effects,
    Table::Shows,
    Table::Triggers,
    Table::Revocations,
    Table::Mintings,
    Table::Tokens,
];

/// A query for a table's rows as `key` and `value`.
fn view(table: Table) -> &'static str {
    match table {
        Table::Settings => {
            "SELECT name AS key, value FROM settings WHERE name IN ('signing_secret', 'admin_token')"
        }
        Table::Textures => "SELECT name AS key, description AS value FROM textures",
        Table::Effects => "SELECT name AS key, definition AS value FROM effects",
        Table::Shows => "SELECT name AS key, definition AS value FROM shows",
        Table::Triggers => "SELECT scene || '/' || name AS key, description AS value FROM triggers",
        Table::Revocations => "SELECT token_id AS key, '' AS value FROM revocations",
        Table::Tokens => "SELECT id AS key, claims AS value FROM tokens",
        Table::Mintings => {
            "SELECT key, json_object('digest', digest, 'claims', claims, 'made', made) AS value FROM mintings"
        }
    }
}

pub(crate) fn read_all(db: &Connection) -> Result<Rows, Cause> {
    let mut rows = Rows::default();
    for table in TABLES {
        // What is not text is left for its reader to set aside.
        let text = |row: &rusqlite::Row, column: usize| {
            Ok::<_, rusqlite::Error>(
                String::from_utf8_lossy(row.get_ref(column)?.as_bytes().unwrap_or_default())
                    .into_owned(),
            )
        };
        for row in
            db.prepare(view(table))?.query_map([], |row| Ok((text(row, 0)?, text(row, 1)?)))?
        {
            let (key, mut value) = row?;
            if table == Table::Textures && !key.starts_with(RETIRED) {
                value = with_image(&value, || file_named(db, &key).ok()).unwrap_or(value);
            }
            rows.apply(&Row::put(table, key, value));
        }
    }
    Ok(rows)
}

pub(crate) fn get(db: &Connection, table: Table, key: &str) -> Result<Option<String>, Cause> {
    let mut query =
        db.prepare_cached(&format!("SELECT value FROM ({}) WHERE key = ?1", view(table)))?;
    Ok(query.query_row([key], |row| row.get(0)).optional()?)
}

pub(crate) fn file_named(db: &Connection, key: &str) -> Result<Vec<u8>, Cause> {
    Ok(db.query_row("SELECT bytes FROM textures WHERE name = ?1", [key], |row| row.get(0))?)
}

/// The file with a hash, which is under `name` or retired.
pub(crate) fn file(db: &Connection, name: &str, hash: &str) -> Result<Option<Vec<u8>>, Cause> {
    let query = "SELECT bytes FROM textures WHERE name IN (?1, ?2) AND json_valid(description) AND description ->> 'hash' = ?3";
    Ok(db
        .query_row(query, (name, format!("{RETIRED}{hash}"), hash), |row| row.get(0))
        .optional()?)
}

/// A texture's row comes with its `file`, unless it retires the one that its description names.
pub(crate) fn write(db: &Connection, row: &Row, file: Option<&[u8]>) -> Result<(), Cause> {
    let (key, trigger) = (&row.key, row.key.split_once('/').unwrap_or_default());
    match (row.table, &row.value) {
        (Table::Settings, value) => {
            db.execute("INSERT INTO settings VALUES (?1, ?2)", (key, value))
        }
        (Table::Textures, Some(value)) if file.is_some() => {
            db.execute("INSERT OR REPLACE INTO textures VALUES (?1, ?2, ?3)", (key, value, file))
        }
        (Table::Textures, Some(value)) => db.execute(
            "UPDATE OR REPLACE textures SET name = ?1 WHERE name = ?2 ->> 'name'",
            (key, value),
        ),
        (Table::Textures, None) => db.execute("DELETE FROM textures WHERE name = ?1", [key]),
        (Table::Effects, Some(value)) => {
            db.execute("INSERT OR REPLACE INTO effects VALUES (?1, ?2)", (key, value))
        }
        (Table::Effects, None) => db.execute("DELETE FROM effects WHERE name = ?1", [key]),
        (Table::Shows, Some(value)) => {
            db.execute("INSERT OR REPLACE INTO shows VALUES (?1, ?2)", (key, value))
        }
        (Table::Shows, None) => db.execute("DELETE FROM shows WHERE name = ?1", [key]),
        (Table::Triggers, Some(value)) => db.execute(
            "INSERT OR REPLACE INTO triggers VALUES (?1, ?2, ?3)",
            (trigger.0, trigger.1, value),
        ),
        (Table::Triggers, None) => {
            db.execute("DELETE FROM triggers WHERE scene = ?1 AND name = ?2", trigger)
        }
        (Table::Revocations, _) => {
            db.execute("INSERT OR IGNORE INTO revocations VALUES (?1)", [key])
        }
        (Table::Tokens, Some(value)) => {
            db.execute("INSERT OR REPLACE INTO tokens VALUES (?1, ?2)", (key, value))
        }
        (Table::Tokens, None) => db.execute("DELETE FROM tokens WHERE id = ?1", [key]),
        (Table::Mintings, value) => {
            let Minting { digest, claims, made } =
                serde_json::from_str(value.as_deref().unwrap_or_default())?;
            db.execute("DELETE FROM mintings WHERE made <= ?1", [made - Minting::KEPT_MICROS])?;
            db.execute(
                "INSERT OR REPLACE INTO mintings VALUES (?1, ?2, ?3, ?4)",
                (key, digest, claims, made),
            )
        }
    }?;
    Ok(())
}
