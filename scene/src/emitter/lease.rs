//! Stops an emitter that nobody renews.

use sparkcast_protocol::Tick;

use super::Emitter;
use crate::stream::Stream;
use crate::{NoticeKind, Refusal};

impl Emitter {
    /// Starts its lease again, or another in its place. Only its connection can renew a tied one.
    pub fn renew(
        &mut self,
        tick: Tick,
        lease: Option<u32>,
        is_connection: bool,
    ) -> Result<(), Refusal> {
        let refuse = |why| Refusal::Field {
            field: "lease",
            message: format!("emitter \"{}\" {why}", self.id),
        };
        if !self.can_change(tick) {
            return Err(Refusal::Expired(self.id.clone()));
        } else if self.custody.tie.is_some() && !is_connection {
            return Err(refuse("is tied to a connection, and needs no lease"));
        }
        let lease = lease.or(self.custody.lease).ok_or_else(|| refuse("has no lease; give one"))?;
        (self.custody.lease, self.renewed, self.changed) = (Some(lease), tick, tick);
        Ok(())
    }

    pub(super) fn lease_end(&self) -> Tick {
        let lease = self.custody.lease.filter(|_| self.ending.is_none());
        lease.map_or(Tick::NEVER, |ticks| self.renewed + i64::from(ticks))
    }

    /// Removes it as of its lease's end, if that has come. Returns when it still will.
    pub(super) fn lapse_if_due(&mut self, open: Tick, stream: &mut Stream) -> Tick {
        let end = self.lease_end();
        if end <= open {
            self.notify(NoticeKind::Lapsed, end, stream);
            self.remove(end, false, stream);
        }
        self.lease_end()
    }
}
