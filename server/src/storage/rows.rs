//! What a server keeps, in the one form that a data folder and a cluster share.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparkcast_effect::Compiled;
use sparkcast_protocol::AssetKind;
use sparkcast_scene::{Command, Programs, Recipe};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Table {
    /// Secrets, as JSON strings. Each is written once.
    Settings,
    /// A row for each file, by its asset's [key](AssetKind::key).
    #[serde(rename = "textures")]
    Assets,
    Effects,
    Shows,
    /// By `scene/name`.
    Triggers,
    Revocations,
    Mintings,
    /// The claims of those that last, by id.
    Tokens,
}

impl Table {
    /// What one of its rows is, and what that is called.
    pub fn describe(self, key: &str) -> (&'static str, &str) {
        let noun = match self {
            Table::Settings => "secret",
            Table::Assets => {
                let (kind, name) = AssetKind::of_key(key);
                return (kind.noun(), name.trim_end_matches(SOURCE));
            }
            Table::Effects => "effect",
            Table::Shows => "show",
            Table::Triggers => "trigger",
            Table::Revocations | Table::Mintings | Table::Tokens => "token",
        };
        (noun, key)
    }
}

/// A value under a key, or its deletion.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub table: Table,
    pub key: String,
    pub value: Option<String>,
}

impl Row {
    pub fn put(table: Table, key: impl Into<String>, value: impl ToString) -> Row {
        Row { table, key: key.into(), value: Some(value.to_string()) }
    }

    pub fn delete(table: Table, key: impl Into<String>) -> Row {
        Row { table, key: key.into(), value: None }
    }

    /// The hash of its file, if that is a font's. The compiler reads those, so they are kept in memory.
    pub fn font_hash(&self) -> Option<String> {
        let is_font =
            self.table == Table::Assets && AssetKind::of_key(&self.key).0 == AssetKind::Font;
        file_hash(self.value.as_deref().filter(|_| is_font)?).ok()
    }

    /// Whether running emitters may have to be edited after it.
    pub fn reaches_emitters(&self) -> bool {
        match self.table {
            Table::Effects => self.value.is_some(),
            Table::Assets => !self.key.starts_with(RETIRED),
            _ => false,
        }
    }
}

/// A texture or a mesh that was replaced or deleted is stored under this and its hash, for the particles
/// that still show it. So is an atlas of fetched pictures.
pub(crate) const RETIRED: char = '#';
/// A mesh's own row has its baked file. The file that it was read from is under its key and this.
pub(crate) const SOURCE: &str = ".source";

/// A file's hash and its bytes.
pub(crate) type NewFile = (String, Vec<u8>);
/// Brings what is held in memory up to date. It is given the files of the rows' fonts.
pub(crate) type OnChange = Arc<dyn Fn(&[Row], &[NewFile]) + Send + Sync>;

/// What is known of an asset's file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    /// That of its row, until it is retired.
    #[serde(rename = "name")]
    pub key: String,
    /// Names its content.
    pub hash: String,
    /// That of the file which was sent.
    pub media_type: String,
    #[serde(default)]
    pub width: u32,
    #[serde(default)]
    pub height: u32,
    #[serde(default)]
    pub triangles: u32,
}

pub(crate) fn file_hash(row: &str) -> io::Result<String> {
    Ok(serde_json::from_str::<StoredFile>(row)?.hash)
}

/// Commands as a log holds them, and the programs that they name.
pub(super) fn to_recipes(commands: Vec<Command>) -> (Vec<Command<Recipe>>, Programs) {
    let mut programs = Programs::new();
    let mut name = |it: Arc<Compiled>| Ok::<_, Infallible>(Recipe::of(&it, &mut programs));
    let Ok(commands) = commands.into_iter().map(|it| it.map_effect(&mut name)).collect();
    (commands, programs)
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rows(BTreeMap<Table, BTreeMap<String, String>>);

impl Rows {
    pub fn get(&self, table: Table, key: &str) -> Option<&str> {
        self.0.get(&table)?.get(key).map(String::as_str)
    }

    pub fn of(&self, table: Table) -> impl Iterator<Item = (&String, &String)> {
        self.0.get(&table).into_iter().flatten()
    }

    pub fn all(&self) -> impl Iterator<Item = Row> {
        self.0.iter().flat_map(|(&table, rows)| {
            rows.iter().map(move |(key, value)| Row::put(table, key, value))
        })
    }

    pub fn apply(&mut self, Row { table, key, value }: &Row) {
        let rows = self.0.entry(*table).or_default();
        match value {
            Some(value) => rows.insert(key.clone(), value.clone()),
            None => rows.remove(key),
        };
    }

    pub fn retain(&mut self, table: Table, is_kept: impl Fn(&str) -> bool) {
        self.0.entry(table).or_default().retain(|_, value| is_kept(value));
    }

    /// What turns `old` into these.
    pub fn changes_since(&self, old: &Rows) -> Vec<Row> {
        let gone = old.all().filter(|row| self.get(row.table, &row.key).is_none());
        let new = self.all().filter(|row| old.get(row.table, &row.key) != row.value.as_deref());
        gone.map(|row| Row { value: None, ..row }).chain(new).collect()
    }
}

/// The claims that were minted under an `Idempotency-Key`. Tokens themselves are never stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Minting {
    pub digest: String,
    pub claims: String,
    /// In Unix microseconds.
    pub made: i64,
}

impl Minting {
    /// How long one is remembered.
    pub const KEPT_MICROS: i64 = 3_600_000_000;

    pub fn is_kept(row: &str, time: i64) -> bool {
        serde_json::from_str(row).is_ok_and(|it: Minting| it.made > time - Minting::KEPT_MICROS)
    }
}
