//! What the operations on lists of named things share.

use sparkcast_scene::requests::answers::Kind;

use super::problem::{Problem, Result};
use crate::base::Limit;

/// A part of a list that is in order of name.
pub(crate) struct Page {
    pub after: String,
    pub size: usize,
}

impl Page {
    /// Its items, and the name after which the next page begins if there is one.
    pub fn of<Name: AsRef<str>, T>(
        &self,
        named: impl IntoIterator<Item = (Name, T)>,
    ) -> (Vec<T>, Option<String>) {
        let mut later = named.into_iter().filter(|(name, _)| name.as_ref() > self.after.as_str());
        let (names, items): (Vec<_>, _) = later.by_ref().take(self.size).unzip();
        (items, later.next().and(names.last()).map(|name| name.as_ref().to_owned()))
    }
}

/// What a caller expects to be stored before its change.
pub(crate) trait Precondition: Sync {
    /// Checks a change to what now has this hash, or does not exist.
    fn check(&self, hash: Option<&str>) -> Result<()>;
}

/// What was stored under a name.
pub(crate) struct Saved<T> {
    pub summary: T,
    pub hash: String,
    pub is_new: bool,
}

/// Refuses a count that is over its limit, which is named after what it counts.
pub(super) fn check_count(limit: Limit, count: usize) -> Result<()> {
    let too_many = format_args!("there are too many {}", limit.name);
    limit.allows(count as u64).map_err(|limit| Problem::limited(Kind::OverBudget, too_many, limit))
}
