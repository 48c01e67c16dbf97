//! Which scenes a node counts against the `scenes` limit.

use std::collections::BTreeSet;

/// The cluster's scenes when they were last listed, and those that this node has made lately.
#[derive(Default)]
pub(crate) struct Listing {
    names: BTreeSet<String>,
    /// The next list may have been read before these were written, so they outlast it.
    added: BTreeSet<String>,
}

impl Listing {
    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn add(&mut self, name: &str) {
        self.names.insert(name.to_owned());
        self.added.insert(name.to_owned());
    }

    pub fn renew(&mut self, listed: BTreeSet<String>) {
        self.names = listed;
        self.names.append(&mut self.added);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_scene_outlasts_one_list_that_lacks_it() {
        let (mut listing, listed) = (Listing::default(), BTreeSet::from(["old".to_owned()]));
        listing.add("new");
        listing.renew(listed.clone());
        assert!(listing.contains("new") && listing.count() == 2);
        listing.renew(listed);
        assert!(listing.contains("old") && listing.count() == 1);
    }
}
