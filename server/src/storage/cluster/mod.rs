//! A server's data in NATS JetStream, shared by any number of nodes of which none leads.
//!
//! It asks little of JetStream: appends without conditions, and reads from a stream's leader. There
//! are no consumers, so a node that comes or goes changes nothing in NATS. Plain NATS messages only
//! say when to read.

mod beats;
mod claim;
mod config;
mod connection;
mod library_copy;
mod library_state;
mod log;
mod news;
mod peers;
mod room;
mod scene_log;
mod stream;
mod sweep;
#[cfg(test)]
mod tests;
mod transfer;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_nats::Client;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::beats::Beats;
pub(crate) use self::beats::{Beat, with_retries};
pub(crate) use self::claim::Claim;
pub(crate) use self::connection::Connection;
pub(crate) use self::library_copy::LibraryCopy;
pub(crate) use self::log::{Cursor, Next, Record, Topic};
use self::news::Publisher;
pub(crate) use self::news::ViewerNotice;
use self::peers::Peers;
pub(crate) use self::peers::ViewerQuery;
pub(crate) use self::scene_log::Outcomes;
use self::stream::Stream;
use super::set_aside::SetAside;
use crate::base::{Clock, Compilations, Error, Metrics};

/// How often the log is trimmed. All nodes must agree on it.
const SWEEP_PERIOD: Duration = Duration::from_secs(60);

pub(crate) struct Cluster {
    client: Client,
    /// What its subjects begin with.
    name: String,
    /// The entries of all scenes and of the library, in one order. Only its start is ever cut off.
    log: Stream,
    /// Checkpoints and assets' files.
    store: Stream,
    pub clock: Arc<Clock>,
    pub sweep_period: Duration,
    metrics: Arc<Metrics>,
    beats: Beats,
    publisher: Publisher,
    pub peers: Peers,
    /// By their recipes, so that a program is read and held once.
    pub compilations: Compilations<String>,
    pub set_aside: Arc<SetAside>,
    /// Whether NATS has refused a write for want of room, and none has been made yet.
    is_full: watch::Sender<bool>,
    left: CancellationToken,
}

impl Cluster {
    /// Returns once this node has the cluster's time.
    pub async fn join(
        connection: Connection,
        metrics: Arc<Metrics>,
    ) -> Result<Arc<Cluster>, Error> {
        Cluster::join_sweeping(connection, metrics, SWEEP_PERIOD).await.map_err(Error::nats)
    }

    async fn join_sweeping(
        Connection { client, name, log, store }: Connection,
        metrics: Arc<Metrics>,
        sweep_period: Duration,
    ) -> io::Result<Arc<Cluster>> {
        let (beats, clock, was_full) = Beats::start(&log, &store).await?;
        let left = CancellationToken::new();
        let cluster = Arc::new(Cluster {
            publisher: Publisher::start(client.clone()),
            client,
            name,
            log,
            store,
            clock: Arc::new(clock),
            sweep_period,
            metrics,
            beats,
            peers: Peers::new(),
            compilations: Compilations::default(),
            set_aside: Arc::default(),
            is_full: watch::Sender::new(was_full),
            left: left.clone(),
        });
        let beating = cluster.clone();
        tokio::spawn(left.run_until_cancelled_owned(async move { beating.keep_beating().await }));
        Ok(cluster)
    }

    pub fn leave(&self) {
        self.left.cancel();
    }
}
