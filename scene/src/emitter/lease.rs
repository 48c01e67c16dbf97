//! Stops an emitter that nobody renews.

use sparkcast_json::FieldError;
use sparkcast_protocol::Tick;

use super::Emitter;
use crate::stream::Stream;
use crate::{NoticeKind, Outage, Refusal};

impl Emitter {
    /// Starts its lease again, or another in its place. Only its connection can renew a tied one.
    pub fn renew(
        &mut self,
        tick: Tick,
        lease: Option<u32>,
        is_connection: bool,
    ) -> Result<(), Refusal> {
        let refuse = |why| {
            Refusal::Invalid(FieldError::new("/lease", format!("emitter \"{}\" {why}", self.id)))
        };
        if !self.can_change(tick) {
            return Err(Refusal::Expired(self.id.clone()));
        }
        let lease = self.custody.renewal(lease, is_connection).map_err(refuse)?;
        (self.custody.lease, self.renewed, self.changed) = (Some(lease), tick, tick);
        Ok(())
    }

    pub(super) fn lease_end(&self) -> Tick {
        let lease = self.custody.lease.filter(|_| self.ending.is_none());
        let began = self.renewed.max(self.excused);
        lease.map_or(Tick::NEVER, |ticks| (began + i64::from(ticks)).min(Tick::NEVER))
    }

    /// Has its lease begin again after each outage that it was running at the start of.
    pub fn excuse(&mut self, outages: &[Outage]) {
        self.excused = Outage::outlast(outages, self.renewed, self.custody.lease);
    }

    /// Turns the restart from [`excuse`](Self::excuse) into a renewal, once the log has the
    /// outages.
    pub fn keep_excuse(&mut self) {
        self.renewed = self.renewed.max(self.excused);
    }

    pub fn is_excused(&self) -> bool {
        self.ending.is_none() && self.excused > self.renewed
    }

    /// Whether its lease would have run out but for an outage that is not in the log yet.
    pub fn is_overdue(&self, open: Tick) -> bool {
        self.is_excused() && self.renewed + self.custody.lease.map_or(0, i64::from) <= open
    }

    /// Removes it as of its lease's end, if that has come. Otherwise returns that end.
    pub(super) fn lapse_if_due(&mut self, open: Tick, stream: &mut Stream) -> Tick {
        let end = self.lease_end();
        if end <= open {
            self.notify(NoticeKind::Lapsed, end, stream);
            self.remove(end, false, stream);
            stream.has_lapses = true;
        }
        self.lease_end()
    }
}
