//! Who is watching a scene, and what each last said of itself.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Report, Tick};
use sparkcast_scene::NoticeKind;

use super::live::LiveScene;
use crate::storage::ViewerNotice;

const MAX_ADAPTER_BYTES: usize = 200;
const MAX_PROBLEM_BYTES: usize = 500;

pub(crate) struct Roster {
    live: Arc<LiveScene>,
    viewers: Mutex<BTreeMap<String, Presence>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub name: Option<String>,
    pub joined: Tick,
    pub report: Report,
}

/// A viewer is listed until this is dropped.
pub(crate) struct RosterEntry<'a> {
    roster: &'a Roster,
    id: String,
    name: Option<String>,
    subject: Option<String>,
}

impl Roster {
    pub(super) fn new(live: Arc<LiveScene>) -> Roster {
        Roster { live, viewers: Mutex::default() }
    }

    /// Those after an id, in order of id.
    pub fn after(&self, id: &str, most: usize) -> Vec<(String, Presence)> {
        let viewers = self.viewers.lock();
        let later = viewers.range::<str, _>((Bound::Excluded(id), Bound::Unbounded));
        later.take(most).map(|(id, presence)| (id.clone(), presence.clone())).collect()
    }

    pub fn add(
        &self,
        id: String,
        name: Option<String>,
        subject: Option<String>,
    ) -> RosterEntry<'_> {
        let joined = Tick::at_micros(self.live.services.clock.now());
        let presence = Presence { name: name.clone(), joined, report: Report::default() };
        self.viewers.lock().insert(id.clone(), presence);
        self.live.services.metrics.viewers.inc();
        let entry = RosterEntry { roster: self, id, name, subject };
        entry.announce(NoticeKind::Joined, joined);
        entry
    }
}

impl RosterEntry<'_> {
    pub fn note(&self, mut report: Report) {
        for (text, most) in [
            (&mut report.adapter, MAX_ADAPTER_BYTES),
            (&mut report.device_problem, MAX_PROBLEM_BYTES),
        ] {
            *text = text.as_ref().map(|text| text[..text.floor_char_boundary(most)].to_owned());
        }
        if let Some(presence) = self.roster.viewers.lock().get_mut(&self.id) {
            presence.report = report;
        }
    }

    /// Notes that it has failed an audit.
    pub fn count_desync(&self, tick: Tick) {
        let RosterEntry { roster, name, subject, .. } = self;
        tracing::warn!(scene = roster.live.name, ?name, ?subject, %tick, "a viewer's particles were not the server's");
        roster.live.services.metrics.desyncs.inc();
        self.announce(NoticeKind::Desync, tick);
    }

    /// It does not wait for the scene's timers: a viewer may be waiting in a scene that has none.
    fn announce(&self, kind: NoticeKind, tick: Tick) {
        let (live, RosterEntry { id, name, subject, .. }) = (&self.roster.live, self);
        let state = &mut *live.advance();
        let (viewer, name, subject) = (id.clone(), name.clone(), subject.clone());
        // A viewer's clock may be a little ahead, and it still names its audit.
        let tick = if kind == NoticeKind::Desync { tick } else { tick.min(state.scene.now()) };
        let notice = ViewerNotice { kind, tick, viewer, name, subject };
        if let Some(cluster) = live.services.storage.cluster() {
            cluster.tell_of_viewer(&live.name, &notice);
        }
        if state.interest.is_followed {
            state.scene.notify(notice.into());
            live.publish_notices(state);
        }
    }
}

impl Drop for RosterEntry<'_> {
    fn drop(&mut self) {
        self.roster.viewers.lock().remove(&self.id);
        self.roster.live.services.metrics.viewers.dec();
        self.announce(NoticeKind::Left, Tick::NEVER);
    }
}
