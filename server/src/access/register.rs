//! What is held in memory of the stored secrets, lasting tokens and revocations.

use std::collections::{BTreeMap, HashMap, HashSet};

use parking_lot::RwLock;
use tokio::sync::watch;

use super::grant::Grant;
use crate::storage::{Row, Table};

#[derive(Default)]
pub(crate) struct Register {
    secrets: RwLock<HashMap<String, String>>,
    /// By id.
    lasting: RwLock<BTreeMap<String, Grant>>,
    revoked: RwLock<HashSet<String>>,
    /// Tells open streams to check their tokens again.
    pub recheck: watch::Sender<()>,
}

/// A short token is not recorded, so whose it is can be checked only when it is shown.
pub(super) fn revocation_by(minter: &str, id: &str) -> String {
    format!("{id}-{minter}")
}

impl Register {
    pub fn apply(&self, rows: &[Row]) {
        for Row { table, key, value } in rows {
            let text = value.as_deref().unwrap_or_default();
            match table {
                Table::Settings => match serde_json::from_str(text) {
                    Ok(secret) => drop(self.secrets.write().insert(key.clone(), secret)),
                    Err(_) => drop(self.secrets.write().remove(key)),
                },
                Table::Tokens => match serde_json::from_str(text) {
                    Ok(grant) => drop(self.lasting.write().insert(key.clone(), grant)),
                    Err(_) => drop(self.lasting.write().remove(key)),
                },
                // Even if the row is deleted, which happens only when NATS has lost it.
                Table::Revocations => _ = self.revoked.write().insert(key.clone()),
                _ => {}
            }
        }
        if rows.iter().any(|row| row.table == Table::Revocations) {
            self.recheck.send_replace(());
        }
    }

    pub(super) fn secret(&self, name: &str) -> Option<String> {
        self.secrets.read().get(name).cloned()
    }

    pub(super) fn is_revoked(&self, grant: &Grant) -> bool {
        let revoked = self.revoked.read();
        !revoked.is_empty()
            && grant.id_chain().enumerate().any(|(place, id)| {
                let mut minters = grant.id_chain().skip(place);
                revoked.contains(id) || minters.any(|it| revoked.contains(&revocation_by(it, id)))
            })
    }

    /// The first lasting tokens after an id that pass a test.
    pub(super) fn find(
        &self,
        after: &str,
        most: usize,
        passes: impl Fn(&Grant) -> bool,
    ) -> Vec<Grant> {
        let lasting = self.lasting.read();
        let later = lasting.range(after.to_owned()..).filter(|(id, _)| *id != after);
        later.map(|(_, grant)| grant).filter(|grant| passes(grant)).take(most).cloned().collect()
    }
}
