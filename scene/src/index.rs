//! Finds emitters by label, tie or owner without going through all of them.

use std::collections::{BTreeSet, HashMap};

use sparkcast_protocol::EmitterSerial;

use crate::emitter::Emitter;

static NONE: BTreeSet<EmitterSerial> = BTreeSet::new();

#[derive(Debug, PartialEq, Eq, Hash)]
enum Mark {
    Label(String, String),
    Tie(String),
    Owner(String),
}

/// It follows from the emitters, so no checkpoint holds it.
#[derive(Debug, Default)]
pub(crate) struct Index(HashMap<Mark, BTreeSet<EmitterSerial>>);

impl Index {
    pub fn of<'a>(emitters: impl IntoIterator<Item = &'a Emitter>) -> Index {
        let mut index = Index::default();
        emitters.into_iter().for_each(|emitter| index.add(emitter));
        index
    }

    pub fn add(&mut self, emitter: &Emitter) {
        for mark in marks_of(emitter) {
            self.0.entry(mark).or_default().insert(emitter.serial);
        }
    }

    pub fn remove(&mut self, emitter: &Emitter) {
        for mark in marks_of(emitter) {
            let is_last = |it: &mut BTreeSet<_>| it.remove(&emitter.serial) && it.is_empty();
            if self.0.get_mut(&mark).is_some_and(is_last) {
                self.0.remove(&mark);
            }
        }
    }

    /// The fewest that it knows to include all with these, or nothing if none is given.
    pub fn among(
        &self,
        labels: &[(String, String)],
        tie: Option<&str>,
        owner: Option<&str>,
    ) -> Option<&BTreeSet<EmitterSerial>> {
        let marks = marks(labels.iter().map(|(key, value)| (key, value)), tie, owner);
        marks.map(|mark| self.0.get(&mark).unwrap_or(&NONE)).min_by_key(|serials| serials.len())
    }
}

fn marks_of(Emitter { labels, custody, .. }: &Emitter) -> impl Iterator<Item = Mark> {
    marks(labels.iter(), custody.tie.as_deref(), custody.owner.as_deref())
}

fn marks<'a>(
    labels: impl Iterator<Item = (&'a String, &'a String)>,
    tie: Option<&str>,
    owner: Option<&str>,
) -> impl Iterator<Item = Mark> {
    let labels = labels.map(|(key, value)| Mark::Label(key.clone(), value.clone()));
    labels
        .chain(tie.map(|it| Mark::Tie(it.to_owned())))
        .chain(owner.map(|it| Mark::Owner(it.to_owned())))
}
