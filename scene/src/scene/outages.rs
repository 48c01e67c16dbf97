//! Keeps leases from running out while nobody could renew them.
//!
//! The first entry after an outage tells of it, and is heeded before the time up to it passes. A
//! running scene cannot wait for that, so its host has it expect the outage meanwhile.

use std::sync::Arc;

use sparkcast_protocol::Tick;

use super::Scene;
use crate::emitter::Emitter;
use crate::{Command, Entry, Outage, Settings};

impl Scene {
    /// Keeps its leases from running out in these outages. Those that ended before its last entry
    /// are in the log already, and are ignored.
    pub fn expect_outages(&mut self, outages: &[Outage]) {
        self.set_outages(outages.iter().filter(|it| it.until > self.logged).copied().collect());
    }

    /// What has to come first in its next entry, if it expects outages.
    pub fn outages_to_log(&self) -> Option<Command> {
        (!self.outages.is_empty()).then(|| Command::Outages(self.outages.clone()))
    }

    /// Whether an outage that is not in the log yet has extended a lease.
    pub fn is_excusing(&self) -> bool {
        self.is_excusing
    }

    /// Whether a lease has run out since its last entry. Until another, an outage can undo that.
    pub fn has_unlogged_lapses(&self) -> bool {
        self.stream.has_lapses
    }

    /// Whether an entry would find other emitters here than in a scene that is read afresh.
    pub fn disagrees_with(&self, entry: &Entry) -> bool {
        let is_in_doubt = self.is_excusing || matches!(entry.command, Command::Outages(_));
        let is_overdue = || {
            self.leased().any(|it| it.is_overdue(self.open))
                || self.props.all().any(|it| it.2.lease_end(&[]) <= self.open)
        };
        is_in_doubt && (self.stream.has_lapses || is_overdue())
    }

    /// Lets time pass up to an entry, with the outages that it tells of and no others.
    pub(super) fn advance_to(&mut self, entry: &Entry) {
        let now = Tick::at_micros(entry.stamp);
        let told = if let Command::Outages(told) = &entry.command { &told[..] } else { &[] };
        self.set_outages(
            told.iter().map(|it| Outage { until: it.until.min(now), ..*it }).collect(),
        );
        self.advance(entry.stamp);
        if self.is_excusing {
            self.emitters.values_mut().for_each(|(emitter, _)| emitter.keep_excuse());
            let outages = Scene::with_lead(&self.outages, &self.settings);
            Arc::make_mut(&mut self.props)
                .all_mut()
                .for_each(|prop| prop.renewed = prop.excused(&outages));
        }
        (self.outages, self.is_excusing, self.stream.has_lapses) = Default::default();
        self.logged = self.logged.max(now);
    }

    fn set_outages(&mut self, outages: Vec<Outage>) {
        if outages != self.outages {
            self.outages = outages;
            let leased: Vec<_> = self.leased().map(|emitter| emitter.serial).collect();
            leased.into_iter().for_each(|serial| self.update_emitter(serial));
            self.props_due = Tick::DAWN;
            self.update_level();
        }
    }

    fn leased(&self) -> impl Iterator<Item = &Emitter> {
        self.emitters.values().map(|it| &it.0).filter(|it| it.custody.lease.is_some())
    }

    /// The outages in the ticks that commands land on, which are a lead ahead of the clock.
    pub(super) fn with_lead(outages: &[Outage], settings: &Settings) -> Vec<Outage> {
        let lead = Tick::at_micros(settings.lead).0 + 1;
        outages
            .iter()
            .map(|it| Outage { from: it.from + lead, until: (it.until + lead).min(Tick::NEVER) })
            .collect()
    }
}
