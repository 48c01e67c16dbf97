//! The library as a pure function of its log.
//!
//! What an editor has checked must still hold when its change lands, so one editor at a time has a
//! claim. Claims are entries too, and end by themselves if their node dies.

use serde::{Deserialize, Serialize};

use crate::storage::rows::{Minting, Row, Rows, Table};

/// How long a claim lasts unless it is renewed, in microseconds.
pub(super) const CLAIM_MICROS: i64 = 10_000_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LibraryEntry {
    Claim {
        editor: u64,
    },
    Renew {
        editor: u64,
    },
    /// Without an editor for the tables that need no claim.
    Change {
        editor: Option<u64>,
        rows: Vec<Row>,
    },
    Release {
        editor: u64,
        owes_edits: bool,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct LibraryState {
    pub rows: Rows,
    /// The editor, and when its claim ends.
    claim: Option<(u64, i64)>,
    /// Whether running emitters may have missed a change.
    pub owes_edits: bool,
}

impl LibraryState {
    /// One whose emitters may run what another version compiled.
    pub fn restored(rows: Rows) -> LibraryState {
        LibraryState { rows, claim: None, owes_edits: true }
    }

    pub fn is_claimed(&self, time: i64) -> bool {
        self.claim.is_some_and(|(_, end)| time < end)
    }

    /// Gives the rows that it changed, or nothing if it is refused.
    pub fn apply(&mut self, stamp: i64, entry: LibraryEntry) -> Option<Vec<Row>> {
        // A claim that has run out is still good until another editor takes over.
        let holder = self.claim.map(|(editor, _)| editor);
        match entry {
            LibraryEntry::Claim { .. } if self.is_claimed(stamp) => None,
            LibraryEntry::Renew { editor } if holder != Some(editor) => None,
            LibraryEntry::Claim { editor } | LibraryEntry::Renew { editor } => {
                self.claim = Some((editor, stamp + CLAIM_MICROS));
                Some(Vec::new())
            }
            LibraryEntry::Release { editor, owes_edits } if holder == Some(editor) => {
                (self.claim, self.owes_edits) = (None, owes_edits);
                Some(Vec::new())
            }
            LibraryEntry::Change { editor, mut rows } if editor.is_none() || editor == holder => {
                rows.retain(|row| !self.is_taken(row, stamp));
                self.owes_edits |= rows.iter().any(Row::reaches_emitters);
                rows.iter().for_each(|row| self.rows.apply(row));
                Some(rows)
            }
            _ => None,
        }
    }

    /// Drops what no later entry can depend on.
    pub fn tidy(&mut self, time: i64) {
        self.rows.retain(Table::Mintings, |minting| Minting::is_kept(minting, time));
    }

    /// Of two nodes that race to make a secret or a token, the first wins.
    fn is_taken(&self, row: &Row, stamp: i64) -> bool {
        self.rows.get(row.table, &row.key).is_some_and(|held| match row.table {
            Table::Settings => true,
            Table::Mintings => Minting::is_kept(held, stamp),
            _ => false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(editor: u64) -> LibraryEntry {
        LibraryEntry::Change {
            editor: Some(editor),
            rows: vec![Row::put(Table::Effects, "e", editor)],
        }
    }

    #[test]
    fn an_editor_that_was_taken_over_from_changes_nothing_and_its_edits_stay_owed() {
        let mut library = LibraryState::default();
        let mut accepts = |stamp, entry| library.apply(stamp, entry).is_some();
        assert!(!accepts(0, change(1)) && accepts(0, LibraryEntry::Claim { editor: 1 }));
        assert!(!accepts(CLAIM_MICROS - 1, LibraryEntry::Claim { editor: 2 }));
        assert!(accepts(CLAIM_MICROS, change(1)));
        assert!(accepts(CLAIM_MICROS, LibraryEntry::Claim { editor: 2 }));
        assert!(!accepts(CLAIM_MICROS, change(1)));
        assert!(!accepts(CLAIM_MICROS, LibraryEntry::Release { editor: 1, owes_edits: false }));
        assert!(accepts(CLAIM_MICROS, LibraryEntry::Release { editor: 2, owes_edits: true }));
        assert!(!accepts(CLAIM_MICROS, LibraryEntry::Renew { editor: 1 }));
        assert!(library.owes_edits && library.rows.get(Table::Effects, "e") == Some("1"));
    }

    #[test]
    fn the_first_secret_stays() {
        let mut library = LibraryState::default();
        for secret in ["first", "second"] {
            let rows = vec![Row::put(Table::Settings, "secret", secret)];
            library.apply(0, LibraryEntry::Change { editor: None, rows });
        }
        assert_eq!(library.rows.get(Table::Settings, "secret"), Some("first"));
    }
}
