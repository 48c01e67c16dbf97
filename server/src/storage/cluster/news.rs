//! Plain NATS messages between nodes. Any may be lost, so nothing that is stored depends on them.

use std::io;

use async_nats::connection::State;
use async_nats::{Client, Message};
use futures_util::{Stream, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sparkcast_protocol::Tick;
use sparkcast_scene::{About, Notice, NoticeKind};
use tokio::sync::mpsc;

use super::Cluster;
use super::log::Topic;
use super::stream::failure;

const MAX_UNSENT: usize = 1 << 16;

/// Sends in order, for callers that cannot wait.
pub(super) struct Publisher(mpsc::Sender<(String, Vec<u8>)>);

/// A viewer came, went or failed an audit.
#[derive(Serialize, Deserialize)]
pub(crate) struct ViewerNotice {
    pub kind: NoticeKind,
    pub tick: Tick,
    pub viewer: String,
    pub name: Option<String>,
    pub subject: Option<String>,
}

impl From<ViewerNotice> for Notice {
    fn from(ViewerNotice { kind, tick, viewer, name, subject }: ViewerNotice) -> Notice {
        Notice::open(kind, tick, About::Viewer { viewer, name, subject })
    }
}

impl Publisher {
    pub fn start(client: Client) -> Publisher {
        let (sender, mut unsent) = mpsc::channel::<(String, Vec<u8>)>(MAX_UNSENT);
        tokio::spawn(async move {
            while let Some((subject, payload)) = unsent.recv().await {
                if client.connection_state() == State::Connected {
                    _ = client.publish(subject, payload.into()).await;
                }
            }
        });
        Publisher(sender)
    }

    pub fn send(&self, subject: String, news: &impl Serialize) {
        _ = serde_json::to_vec(news).map(|payload| self.0.try_send((subject, payload)));
    }
}

impl Cluster {
    pub(super) fn announce(&self, topic: Topic, sequence: u64) {
        self.tell(&format!("entry.{}", topic.subject()), &sequence);
    }

    /// The sequence numbers of the entries that other nodes append, each with its scene's name.
    /// The scene `*` stands for all.
    pub async fn announcements(
        &self,
        topic: Topic<'_>,
    ) -> io::Result<impl Stream<Item = (String, u64)> + Unpin + use<>> {
        Ok(self.listen(format!("entry.{}", topic.subject())).await?.map(with_last_token))
    }

    pub fn tell_of_viewer(&self, scene: &str, notice: &ViewerNotice) {
        self.tell(&format!("visit.{scene}"), notice);
    }

    /// Those of all scenes, each with its scene's name.
    pub async fn viewer_notices(
        &self,
    ) -> io::Result<impl Stream<Item = (String, ViewerNotice)> + Unpin + use<>> {
        Ok(self.listen("visit.*".to_owned()).await?.map(with_last_token))
    }

    pub(super) fn tell(&self, subject: &str, news: &impl Serialize) {
        self.publisher.send(news_subject(&self.name, subject), news);
    }

    pub(super) async fn listen<T: DeserializeOwned>(
        &self,
        subject: String,
    ) -> io::Result<impl Stream<Item = (Message, T)> + Unpin + use<T>> {
        listen(&self.client, news_subject(&self.name, &subject)).await
    }
}

/// It passes over what it cannot read.
pub(super) async fn listen<T: DeserializeOwned>(
    client: &Client,
    subject: String,
) -> io::Result<impl Stream<Item = (Message, T)> + Unpin + use<T>> {
    let messages = client.subscribe(subject).await.map_err(failure)?;
    let read = |it: Message| serde_json::from_slice(&it.payload).ok().map(|news| (it, news));
    Ok(messages.filter_map(move |message| std::future::ready(read(message))))
}

pub(super) fn news_subject(cluster: &str, subject: &str) -> String {
    format!("{cluster}.news.{subject}")
}

fn with_last_token<T>((message, news): (Message, T)) -> (String, T) {
    (message.subject.rsplit('.').next().unwrap_or_default().to_owned(), news)
}
