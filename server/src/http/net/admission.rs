//! Counts connections against their limits.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::base::{Limit, Limits, Metrics};

/// How many connections at once are told which limit they met. More are just closed.
const MAX_REFUSED: u64 = 256;

pub(crate) struct Admission {
    limits: Limits,
    metrics: Arc<Metrics>,
    counts: Mutex<Counts>,
    /// Empty once every connection has ended.
    pub open: TaskTracker,
}

#[derive(Default)]
struct Counts {
    admitted: u64,
    refused: u64,
    by_address: HashMap<IpAddr, u64>,
}

/// A connection's place. A websocket keeps it after its upgrade.
pub(crate) struct ConnectionPermit {
    admission: Arc<Admission>,
    address: IpAddr,
    /// The limit to answer with, in place of serving it.
    pub refusal: Option<Limit>,
    _open: TaskTrackerToken,
}

impl Admission {
    pub fn new(limits: Limits, metrics: Arc<Metrics>) -> Arc<Admission> {
        Arc::new(Admission { limits, metrics, counts: Mutex::default(), open: TaskTracker::new() })
    }

    pub fn admit(self: &Arc<Self>, peer: IpAddr) -> Option<ConnectionPermit> {
        let (address, limits, counts) =
            (counted_address(peer), &self.limits, &mut *self.counts.lock());
        // A proxy on this machine brings everyone's connections.
        let own = counts.by_address.get(&address).filter(|_| !address.is_loopback());
        let room = limits.connections.allows(counts.admitted + 1);
        let refusal = room.and(limits.connections_per_address.allows(own.unwrap_or(&0) + 1)).err();
        match refusal {
            Some(_) if counts.refused >= MAX_REFUSED => return None,
            Some(_) => counts.refused += 1,
            None => {
                counts.admitted += 1;
                *counts.by_address.entry(address).or_default() += 1;
            }
        }
        self.metrics.connections.inc();
        Some(ConnectionPermit {
            admission: self.clone(),
            address,
            refusal,
            _open: self.open.token(),
        })
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.admission.metrics.connections.dec();
        let counts = &mut *self.admission.counts.lock();
        if self.refusal.is_some() {
            counts.refused -= 1;
            return;
        }
        counts.admitted -= 1;
        if let Some(left @ 1..) = counts.by_address.remove(&self.address).map(|own| own - 1) {
            counts.by_address.insert(self.address, left);
        }
    }
}

/// An IPv6 host usually has a whole /64 to choose from.
fn counted_address(peer: IpAddr) -> IpAddr {
    match peer.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => {
            Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into()
        }
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_host_cannot_take_every_seat() {
        let mut limits = Limits::default();
        limits.set("connections_per_address=1").unwrap();
        let admission = Admission::new(limits, Metrics::new().into());
        let admit = |address: &str| admission.admit(address.parse().unwrap()).unwrap();
        let peers = [
            "192.0.2.1",
            "::ffff:192.0.2.1",
            "2001:db8::1",
            "2001:db8::2",
            "2001:db8:0:1::1",
            "::1",
            "::1",
        ];
        let seats = peers.map(admit);
        assert_eq!(
            seats.each_ref().map(|it| it.refusal.is_some()),
            [false, true, false, true, false, false, false]
        );
        drop(seats);
        assert!(
            admit("192.0.2.1").refusal.is_none() && admission.counts.lock().by_address.is_empty()
        );
    }
}
