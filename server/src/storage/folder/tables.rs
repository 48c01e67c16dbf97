//! The library, the secrets and the tokens' records, in SQLite.

use rusqlite::{Connection, OptionalExtension, ToSql};

use crate::base::Cause;
use crate::storage::rows::{Minting, NewFile, Row, Rows, Table, file_hash};

const TABLES: [Table; 8] = [
    Table::Settings,
    Table::Assets,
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
        Table::Assets => "SELECT name AS key, description AS value FROM textures",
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
        let mut query = db.prepare(view(table))?;
        let mut found = query.query([])?;
        while let Some(row) = found.next()? {
            // What is not text is left for its reader to set aside.
            let text = |column: usize| {
                let bytes = row.get_ref(column).map(|it| it.as_bytes().unwrap_or_default());
                bytes.map(String::from_utf8_lossy)
            };
            rows.apply(&Row::put(table, text(0)?, text(1)?));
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

/// The files of the fonts among some rows. One that is missing has its row set aside.
pub(crate) fn fonts(db: &Connection, rows: &[Row]) -> Vec<NewFile> {
    rows.iter().filter_map(|row| Some((row.font_hash()?, file_named(db, &row.key).ok()?))).collect()
}

/// The file with a hash, even if it is retired.
pub(crate) fn file(db: &Connection, hash: &str) -> Result<Option<Vec<u8>>, Cause> {
    let query =
        "SELECT bytes FROM textures WHERE json_valid(description) AND description ->> 'hash' = ?1";
    Ok(db.query_row(query, [hash], |row| row.get(0)).optional()?)
}

pub(crate) fn write_all(db: &Connection, rows: &[Row], files: &[NewFile]) -> Result<(), Cause> {
    rows.iter().try_for_each(|row| {
        let has_file = row.table == Table::Assets;
        let hash = row.value.as_deref().filter(|_| has_file).map(file_hash).transpose()?;
        let file = files.iter().find(|it| Some(&it.0) == hash.as_ref());
        write(db, row, file.map(|(_, bytes)| &bytes[..]))
    })
}

/// An asset's row comes with its `file`, unless it retires the one that its description names.
pub(crate) fn write(db: &Connection, row: &Row, file: Option<&[u8]>) -> Result<(), Cause> {
    let Row { table, key, value } = row;
    let run = |sql: &str, values: &[&dyn ToSql]| db.execute(sql, values);
    let put = |table: &str| {
        run(&format!("INSERT OR REPLACE INTO {table} VALUES (?1, ?2)"), &[key, value])
    };
    let delete = |table: &str| run(&format!("DELETE FROM {table} WHERE name = ?1"), &[key]);
    let (scene, name) = &key.split_once('/').unwrap_or_default();
    match (table, value.is_some()) {
        (Table::Settings, _) => run("INSERT INTO settings VALUES (?1, ?2)", &[key, value]),
        (Table::Assets, true) if file.is_some() => {
            run("INSERT OR REPLACE INTO textures VALUES (?1, ?2, ?3)", &[key, value, &file])
        }
        (Table::Assets, true) => run(
            "UPDATE OR REPLACE textures SET name = ?1 WHERE name = ?2 ->> 'name'",
            &[key, value],
        ),
        (Table::Assets, false) => delete("textures"),
        (Table::Effects, true) => put("effects"),
        (Table::Effects, false) => delete("effects"),
        (Table::Shows, true) => put("shows"),
        (Table::Shows, false) => delete("shows"),
        (Table::Triggers, true) => {
            run("INSERT OR REPLACE INTO triggers VALUES (?1, ?2, ?3)", &[scene, name, value])
        }
        (Table::Triggers, false) => {
            run("DELETE FROM triggers WHERE scene = ?1 AND name = ?2", &[scene, name])
        }
        (Table::Revocations, _) => run("INSERT OR IGNORE INTO revocations VALUES (?1)", &[key]),
        (Table::Tokens, true) => put("tokens"),
        (Table::Tokens, false) => run("DELETE FROM tokens WHERE id = ?1", &[key]),
        (Table::Mintings, _) => {
            let minting = value.as_deref().unwrap_or_default();
            let Minting { digest, claims, made } = &serde_json::from_str(minting)?;
            run("DELETE FROM mintings WHERE made <= ?1", &[&(made - Minting::KEPT_MICROS)])?;
            let sql = "INSERT OR REPLACE INTO mintings VALUES (?1, ?2, ?3, ?4)";
            run(sql, &[key, digest, claims, made])
        }
    }?;
    Ok(())
}
