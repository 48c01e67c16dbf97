//! The other nodes, and who is watching on them.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use async_nats::Client;
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sparkcast_protocol::SIMULATION;
use tokio::time::{Instant, interval, timeout};

use super::Cluster;
use super::beats::RESTING;
use super::news::{listen, news_subject};
use super::stream::{TIMEOUT, failure};

const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// A node that has been silent for this long has gone.
const SILENCE: Duration = Duration::from_secs(3);
/// How long a list waits for a node.
const PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Peers {
    own_id: u64,
    heard: Mutex<HashMap<u64, (Instant, Census)>>,
}

#[derive(Serialize, Deserialize)]
struct Census {
    node: u64,
    /// Nodes with version 1 of the simulation leave it out.
    simulation: Option<u32>,
    /// By scene.
    viewers: HashMap<String, usize>,
}

/// Asks for a page of a scene's viewers.
#[derive(Serialize, Deserialize)]
pub(crate) struct ViewerQuery {
    pub scene: String,
    pub after: String,
    pub most: usize,
}

impl Peers {
    pub(super) fn new() -> Peers {
        Peers { own_id: fastrand::u64(..), heard: Mutex::default() }
    }

    pub fn count(&self) -> usize {
        self.heard.lock().len()
    }

    /// How many viewers a scene had on them, a second ago at most.
    pub fn viewers(&self, scene: &str) -> usize {
        self.heard.lock().values().filter_map(|(_, census)| census.viewers.get(scene)).sum()
    }
}

/// Whether a node with another version of the simulation is serving a cluster.
pub(super) async fn hears_other_simulation(client: &Client, cluster: &str) -> io::Result<bool> {
    let censuses = listen::<Census>(client, news_subject(cluster, "census")).await?;
    let is_other = censuses.any(async |(_, census)| census.simulation != Some(SIMULATION));
    Ok(timeout(SILENCE, is_other).await.unwrap_or(false))
}

impl Cluster {
    /// Tells the other nodes of this one's viewers, and hears of theirs. `count` gives how many each
    /// scene has, and `list` a page of one scene's.
    pub async fn share_viewers<Viewer: Serialize>(
        &self,
        count: impl Fn() -> HashMap<String, usize>,
        list: impl Fn(&ViewerQuery) -> Vec<Viewer>,
    ) -> io::Result<()> {
        let mut censuses = self.listen::<Census>("census".to_owned()).await?;
        let mut queries = self.listen::<ViewerQuery>("roll-call".to_owned()).await?;
        let mut reports = interval(REPORT_INTERVAL);
        reports.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = reports.tick() => {
                    self.peers.heard.lock().retain(|_, (when, _)| when.elapsed() < SILENCE);
                    let (node, simulation) = (self.peers.own_id, Some(SIMULATION));
                    self.tell("census", &Census { node, simulation, viewers: count() });
                }
                Some((_, census)) = censuses.next() => {
                    if self.peers.heard.lock().insert(census.node, (Instant::now(), census)).is_none() {
                        reports.reset_immediately();
                    }
                }
                Some((message, query)) = queries.next() => if let Some(asker) = message.reply {
                    self.publisher.send(asker.to_string(), &list(&query));
                }
            }
        }
    }

    /// The pages of the other nodes that answer.
    pub async fn viewers_elsewhere<Viewer: DeserializeOwned>(
        &self,
        query: &ViewerQuery,
    ) -> Vec<Viewer> {
        let pages = self.ask_briefly::<Vec<_>>("roll-call", query).await;
        pages.into_iter().flatten().collect()
    }

    /// The answers of the other nodes that are quick to give one.
    pub async fn ask_briefly<T: DeserializeOwned>(
        &self,
        subject: &str,
        question: &impl Serialize,
    ) -> Vec<T> {
        self.ask_peers(subject, question, PATIENCE).await
    }

    /// Waits until each other node has read the library, and has no command on its way that it read
    /// before. That of a node which does not answer is void by then.
    pub async fn drain_peers(&self) {
        self.ask_peers::<()>("drain", &(), TIMEOUT + RESTING).await;
    }

    pub async fn answer_drains<Drain: Future<Output = io::Result<()>>>(
        &self,
        drain: impl Fn() -> Drain,
    ) -> io::Result<()> {
        self.answer_peers("drain", |()| drain()).await
    }

    /// A question that fails gets no answer.
    pub async fn answer_peers<Question, Answer, Answering>(
        &self,
        subject: &str,
        answer: impl Fn(Question) -> Answering,
    ) -> io::Result<()>
    where
        Question: DeserializeOwned + Send + 'static,
        Answer: Serialize,
        Answering: Future<Output = io::Result<Answer>>,
    {
        let mut questions = self.listen::<Question>(subject.to_owned()).await?;
        while let Some((message, question)) = questions.next().await {
            if let (Ok(answer), Some(asker)) = (answer(question).await, message.reply) {
                self.publisher.send(asker.to_string(), &answer);
            }
        }
        Ok(())
    }

    /// The answers that come in time.
    async fn ask_peers<T: DeserializeOwned>(
        &self,
        subject: &str,
        question: &impl Serialize,
        patience: Duration,
    ) -> Vec<T> {
        let mut found = Vec::new();
        let ask = async {
            let (inbox, subject) = (self.client.new_inbox(), news_subject(&self.name, subject));
            let answers = self.client.subscribe(inbox.clone()).await.map_err(failure)?;
            let payload = serde_json::to_vec(question)?.into();
            self.client.publish_with_reply(subject, inbox, payload).await.map_err(failure)?;
            let mut answers = answers.take(self.peers.count());
            while let Some(answer) = answers.next().await {
                found.push(serde_json::from_slice(&answer.payload)?);
            }
            io::Result::Ok(())
        };
        _ = timeout(patience, ask).await;
        found
    }
}
