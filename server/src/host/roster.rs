//! Who is watching a scene, and what each last said of itself.

use std::collections::BTreeMap;
use std::ops::Bound;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sparkcast_protocol::{Report, Tick};
use sparkcast_scene::NoticeKind;

use super::Host;
use crate::cluster::Visit;

const MAX_ADAPTER_BYTES: usize = 200;
const MAX_PROBLEM_BYTES: usize = 500;

#[derive(Default)]
pub(crate) struct Roster(Mutex<BTreeMap<String, Presence>>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub name: Option<String>,
    pub joined: Tick,
    pub report: Report,
}

/// A viewer is listed until this is dropped.
pub(crate) struct Attendance<'a> {
    host: &'a Host,
    id: String,
    name: Option<String>,
    subject: Option<String>,
}

impl Roster {
    /// Those after an id, in order of id.
    pub fn after(&self, id: &str, most: usize) -> Vec<(String, Presence)> {
        let viewers = self.0.lock();
        let later = viewers.range::<str, _>((Bound::Excluded(id), Bound::Unbounded));
        later.take(most).map(|(id, presence)| (id.clone(), presence.clone())).collect()
    }
}

impl Host {
    pub fn attend(
        &self,
        id: String,
        name: Option<String>,
        subject: Option<String>,
    ) -> Attendance<'_> {
        let joined = Tick::at_micros(self.services.clock.now());
        let presence = Presence { name: name.clone(), joined, report: Report::default() };
        self.roster.0.lock().insert(id.clone(), presence);
        self.services.metrics.viewers.inc();
        let attendance = Attendance { host: self, id, name, subject };
        attendance.announce(NoticeKind::Joined, joined);
        attendance
    }
}

impl Attendance<'_> {
    pub fn note(&self, mut report: Report) {
        for (text, most) in [
            (&mut report.adapter, MAX_ADAPTER_BYTES),
            (&mut report.device_problem, MAX_PROBLEM_BYTES),
        ] {
            *text = text.as_ref().map(|text| text[..text.floor_char_boundary(most)].to_owned());
        }
        if let Some(presence) = self.host.roster.0.lock().get_mut(&self.id) {
            presence.report = report;
        }
    }

    /// Notes that it has failed an audit.
    pub fn count_desync(&self, tick: Tick) {
        let Attendance { host, name, subject, .. } = self;
        tracing::warn!(scene = host.name, ?name, ?subject, %tick, "a viewer's particles were not the server's");
        host.services.metrics.desyncs.inc();
        self.announce(NoticeKind::Desync, tick);
    }

    /// It does not wait for the scene's timers: a viewer may be waiting in a scene that has none.
    fn announce(&self, kind: NoticeKind, tick: Tick) {
        let Attendance { host, id, name, subject } = self;
        let state = &mut *host.present();
        let visit = || Visit {
            kind,
            tick: tick.min(state.scene.now()),
            viewer: id.clone(),
            name: name.clone(),
            subject: subject.clone(),
        };
        if let Some(cluster) = host.services.cluster() {
            cluster.tell_of_visit(&host.name, &visit());
        }
        if state.is_followed {
            let notice = visit().into();
            state.scene.notify(notice);
            host.publish_notices(state);
        }
    }
}

impl Drop for Attendance<'_> {
    fn drop(&mut self) {
        self.host.roster.0.lock().remove(&self.id);
        self.host.services.metrics.viewers.dec();
        self.announce(NoticeKind::Left, Tick::NEVER);
    }
}
