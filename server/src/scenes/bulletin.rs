//! A message of which some viewers get only a part. It is encoded once for all who get the same.

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use sparkcast_protocol::{Audience, Clearance, ServerMessage, Tick};

use super::encoding::encode;

/// One thing for each choice among some audiences.
pub(super) struct Versions<T> {
    audiences: BTreeSet<Audience>,
    made: HashMap<Vec<bool>, T>,
}

impl<T> Versions<T> {
    pub fn among(mut audiences: BTreeSet<Audience>) -> Versions<T> {
        audiences.remove(&Audience::default());
        Versions { audiences, made: HashMap::new() }
    }

    pub fn get(&mut self, clearance: &Clearance, make: impl FnOnce() -> T) -> &mut T {
        let choice = self.audiences.iter().map(|it| clearance.admits(it)).collect();
        self.made.entry(choice).or_insert_with(make)
    }
}

type Writer = Box<dyn Fn(&Clearance) -> Option<Bytes> + Send>;

pub(super) struct Bulletin {
    versions: Versions<Option<Bytes>>,
    write: Writer,
    /// See [`Frame::reported`](super::Frame::reported).
    pub reported: Tick,
}

impl Bulletin {
    /// Whoever may see none of the parts gets nothing.
    pub fn of<T: Clone + Send + 'static>(
        parts: Vec<(Audience, T)>,
        reported: Tick,
        join: impl Fn(Vec<T>) -> ServerMessage + Send + 'static,
    ) -> Bulletin {
        let versions = Versions::among(parts.iter().map(|it| it.0.clone()).collect());
        let join = move |seen: Vec<T>| (!seen.is_empty()).then(|| encode(&join(seen)));
        let write: Writer = if versions.audiences.is_empty() {
            // At once, since the caller may not hold the scene's lock.
            let bytes = join(parts.into_iter().map(|it| it.1).collect());
            Box::new(move |_| bytes.clone())
        } else {
            Box::new(move |clearance| {
                join(
                    parts
                        .iter()
                        .filter(|it| clearance.admits(&it.0))
                        .map(|it| it.1.clone())
                        .collect(),
                )
            })
        };
        Bulletin { versions, write, reported }
    }

    /// One that is the same for all.
    pub fn open(bytes: Bytes, reported: Tick) -> Bulletin {
        let versions = Versions::among(BTreeSet::new());
        Bulletin { versions, write: Box::new(move |_| Some(bytes.clone())), reported }
    }

    pub fn bytes_for(&mut self, clearance: &Clearance) -> Option<Bytes> {
        self.versions.get(clearance, || (self.write)(clearance)).clone()
    }
}

#[cfg(test)]
mod tests {
    use sparkcast_protocol::Event;

    use super::*;

    #[test]
    fn those_who_may_see_the_same_share_its_bytes() {
        let part = |group: &str| (Audience::from_iter([group.to_owned()]), Event::Unknown);
        let parts = vec![part("red"), part("blue"), part("red")];
        let mut bulletin = Bulletin::of(parts, Tick(0), |events| ServerMessage::Frame { events });
        let [ann, bob, both, eve] =
            [["red", "ann"], ["red", "bob"], ["red", "blue"], ["green", "eve"]].map(|groups| {
                bulletin.bytes_for(&Clearance::Groups(groups.map(String::from).into()))
            });
        let [ann, bob, both, admin] =
            [ann, bob, both, bulletin.bytes_for(&Clearance::All)].map(Option::unwrap);
        assert!(ann.as_ptr() == bob.as_ptr() && both.as_ptr() == admin.as_ptr());
        assert!(ann.len() < both.len() && eve.is_none());
    }
}
