//! Who may see an emitter.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The groups that something is for, in order. With none it is for everyone.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Audience(Arc<[String]>);

impl Audience {
    /// The most groups in one, and in a token.
    pub const MAX_GROUPS: usize = 16;

    /// Whether it is for everyone.
    pub fn is_open(&self) -> bool {
        self.0.is_empty()
    }

    /// Its groups.
    pub fn groups(&self) -> &[String] {
        &self.0
    }

    /// As the API shows it.
    pub fn listed(&self) -> Option<Vec<String>> {
        (!self.is_open()).then(|| self.0.to_vec())
    }
}

impl FromIterator<String> for Audience {
    fn from_iter<Names: IntoIterator<Item = String>>(names: Names) -> Audience {
        Audience(BTreeSet::from_iter(names).into_iter().collect())
    }
}

/// What someone may see.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clearance {
    /// An admin's.
    All,
    /// What is for everyone, and what is for any of these groups.
    Groups(Vec<String>),
}

impl Clearance {
    /// Whether that includes what is for an audience.
    pub fn admits(&self, audience: &Audience) -> bool {
        self.admits_groups(audience.groups())
    }

    /// Likewise, for its groups.
    pub fn admits_groups(&self, groups: &[String]) -> bool {
        match self {
            Clearance::All => true,
            Clearance::Groups(own) => groups.is_empty() || groups.iter().any(|it| own.contains(it)),
        }
    }
}
