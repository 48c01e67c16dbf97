//! What all scenes share.

use std::io;
use std::sync::Arc;

use tokio::sync::watch;

use crate::Limits;
use crate::clock::Clock;
use crate::cluster::Cluster;
use crate::journal::Journal;
use crate::log::Log;
use crate::metrics::Metrics;
use crate::set_aside::SetAside;
use crate::workers::Workers;

pub(crate) enum Logs {
    /// No other server writes to them, so this one runs every scene.
    Own(Arc<dyn Log>),
    /// It follows the scenes that are in use on it.
    Shared(Arc<Cluster>),
}

pub(crate) struct Services {
    pub clock: Arc<Clock>,
    pub logs: Logs,
    pub limits: Limits,
    pub metrics: Arc<Metrics>,
    pub journal: Arc<Journal>,
    pub workers: Workers,
    pub set_aside: Arc<SetAside>,
    /// Tells open streams to check again whether they are allowed.
    pub recheck: watch::Sender<()>,
}

impl Services {
    pub fn new(
        clock: Arc<Clock>,
        logs: Logs,
        limits: Limits,
        metrics: Arc<Metrics>,
        recheck: watch::Sender<()>,
    ) -> io::Result<Services> {
        let journal = Arc::new(Journal::new(limits.event_backlog.as_usize()));
        let set_aside = match &logs {
            Logs::Own(_) => Arc::default(),
            Logs::Shared(cluster) => cluster.set_aside.clone(),
        };
        Ok(Services {
            clock,
            logs,
            set_aside,
            limits,
            metrics,
            journal,
            workers: Workers::new(&limits)?,
            recheck,
        })
    }

    pub fn cluster(&self) -> Option<&Arc<Cluster>> {
        match &self.logs {
            Logs::Own(_) => None,
            Logs::Shared(cluster) => Some(cluster),
        }
    }
}
