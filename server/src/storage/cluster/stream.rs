//! One JetStream stream, as values of any size under subjects.
//!
//! A value that is too large for one message is sent in parts, and then a head that lists them.
//! Nothing is ever sent twice, so nothing is stored twice.

use std::error::Error;
use std::io;
use std::time::Duration;

use async_nats::HeaderMap;
use async_nats::connection::State;
use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::RawMessageErrorKind;
use async_nats::jetstream::{self, Context, ErrorCode};
use bytes::Bytes;
use futures_util::TryStreamExt;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// How long JetStream has to answer.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
const HEADER: &str = "Sparkcast";
const LARGEST_PART: usize = 512 << 10;

pub(super) struct Stream {
    context: Context,
    stream: jetstream::stream::Stream,
    /// What its subjects begin with. Callers leave it out.
    prefix: String,
}

/// What a head says of its value.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Label {
    /// Readers pass over a value that was stamped later than this. A client keeps what it could not
    /// send, and would otherwise deliver it after an outage of any length.
    pub deadline: Option<i64>,
    /// A checkpoint stands for its log up to and including this sequence number.
    pub position: u64,
    /// When to look again at whether a checkpoint's scene has gone.
    pub review: Option<i64>,
    /// The sequence numbers of its parts, and the last token of their subject.
    pub parts: Vec<u64>,
    pub parts_name: Option<String>,
}

/// A stored message.
pub(crate) struct Head {
    pub(super) subject: String,
    pub sequence: u64,
    /// When the stream's leader took it, in Unix microseconds.
    pub stamp: i64,
    pub(super) label: Label,
    payload: Bytes,
}

impl Head {
    pub fn is_empty(&self) -> bool {
        self.payload.is_empty() && self.label.parts.is_empty()
    }

    pub fn is_void(&self) -> bool {
        self.label.deadline.is_some_and(|deadline| self.stamp > deadline)
    }
}

impl Stream {
    pub fn new(context: Context, stream: jetstream::stream::Stream, prefix: String) -> Stream {
        Stream { context, stream, prefix }
    }

    /// Gives the head's sequence number. A value of over `inline` bytes is left out of the head.
    pub async fn put(
        &self,
        subject: &str,
        mut label: Label,
        value: Bytes,
        inline: usize,
    ) -> io::Result<u64> {
        let size = (self.context.client().max_payload() / 2).clamp(1, LARGEST_PART);
        if value.len() <= inline.min(size) {
            return self.publish(subject, &label, value).await;
        }
        let name = label.parts_name.insert(format!("{:016x}", fastrand::u64(..)));
        let part_subject = format!("part.{name}");
        let send = async {
            for part in value.chunks(size).map(|part| value.slice_ref(part)) {
                label.parts.push(self.publish(&part_subject, &Label::default(), part).await?);
            }
            self.publish(subject, &label, Bytes::new()).await
        };
        let sent = send.await;
        // No head names them, and room is short.
        if sent.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::StorageFull) {
            self.delete_all(&label.parts).await?;
        }
        sent
    }

    pub async fn publish(&self, subject: &str, label: &Label, payload: Bytes) -> io::Result<u64> {
        if self.context.client().connection_state() != State::Connected {
            return Err(failure("no server can be reached"));
        }
        let mut headers = HeaderMap::new();
        if *label != Label::default() {
            headers.insert(HEADER, serde_json::to_string(label)?);
        }
        let sent = self.context.publish_with_headers(self.full(subject), headers, payload).await;
        Ok(sent.map_err(failure)?.await.map_err(refusal)?.sequence)
    }

    pub async fn at(&self, sequence: u64) -> io::Result<Option<Head>> {
        self.head(self.stream.get_raw_message(sequence).await)
    }

    /// The first on a subject, which may have wildcards, after a sequence number.
    pub async fn next(&self, subject: &str, after: u64) -> io::Result<Option<Head>> {
        self.head(self.stream.get_first_raw_message_by_subject(self.full(subject), after + 1).await)
    }

    pub async fn last(&self, subject: &str) -> io::Result<Option<Head>> {
        self.head(self.stream.get_last_raw_message_by_subject(&self.full(subject)).await)
    }

    pub async fn all(&self, subject: &str) -> io::Result<Vec<Head>> {
        let mut heads: Vec<Head> = Vec::new();
        while let Some(head) = self.next(subject, heads.last().map_or(0, |it| it.sequence)).await? {
            heads.push(head);
        }
        Ok(heads)
    }

    /// It fails with `NotFound` if the value has been deleted since its head was read.
    pub async fn value(&self, head: &Head) -> io::Result<Vec<u8>> {
        let mut value = head.payload.to_vec();
        for &part in &head.label.parts {
            let gone =
                || io::Error::new(io::ErrorKind::NotFound, "NATS: a part of a value is gone");
            value.extend_from_slice(&self.at(part).await?.ok_or_else(gone)?.payload);
        }
        Ok(value)
    }

    /// The last tokens of the subjects that have messages, below `parent`.
    pub async fn names(&self, parent: &str) -> io::Result<Vec<String>> {
        let parent = self.full(parent);
        let subjects = self.stream.info_with_subjects(format!("{parent}.*")).await;
        let name = |(subject, _): (String, _)| subject[parent.len() + 1..].to_owned();
        subjects.map_err(failure)?.map_ok(name).try_collect().await.map_err(failure)
    }

    /// The sequence number of its latest message.
    pub async fn end(&self) -> io::Result<u64> {
        Ok(self.stream.get_info().await.map_err(failure)?.state.last_sequence)
    }

    pub async fn bytes(&self) -> io::Result<u64> {
        Ok(self.stream.get_info().await.map_err(failure)?.state.bytes)
    }

    pub fn max_bytes(&self) -> u64 {
        self.stream.cached_info().config.max_bytes.try_into().unwrap_or(u64::MAX)
    }

    /// Deletes all but the last of a subject's messages.
    pub async fn keep_last(&self, subject: &str) -> io::Result<()> {
        self.stream.purge().filter(self.full(subject)).keep(1).await.map(drop).map_err(failure)
    }

    /// Deletes a head, and then its parts. Another node may have done so first.
    pub async fn delete(&self, head: &Head) -> io::Result<()> {
        self.delete_all(&[&[head.sequence], &head.label.parts[..]].concat()).await
    }

    async fn delete_all(&self, sequences: &[u64]) -> io::Result<()> {
        let subject = format!("STREAM.MSG.DELETE.{}", self.stream.cached_info().config.name);
        for sequence in sequences {
            let request = json!({ "seq": sequence, "no_erase": true });
            let answer = self.context.request(subject.clone(), &request).await.map_err(failure)?;
            if let Response::<IgnoredAny>::Err { error } = answer
                && error.error_code() == ErrorCode::CLUSTER_NOT_AVAILABLE
            {
                return Err(failure(error));
            }
        }
        Ok(())
    }

    /// Deletes all messages before a sequence number.
    pub async fn cut_before(&self, sequence: u64) -> io::Result<()> {
        // JetStream takes 0 and 1 to mean everything.
        if sequence > 1 {
            self.stream.purge().sequence(sequence).await.map_err(failure)?;
        }
        Ok(())
    }

    fn full(&self, subject: &str) -> String {
        format!("{}.{subject}", self.prefix)
    }

    fn head(
        &self,
        answer: Result<jetstream::message::StreamMessage, jetstream::stream::RawMessageError>,
    ) -> io::Result<Option<Head>> {
        let message = match answer {
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => return Ok(None),
            answer => answer.map_err(failure)?,
        };
        let label = message.headers.get(HEADER).map(|it| serde_json::from_str(it.as_str()));
        Ok(Some(Head {
            subject: message.subject.get(self.prefix.len() + 1..).unwrap_or_default().to_owned(),
            sequence: message.sequence,
            stamp: (message.time.unix_timestamp_nanos() / 1000) as i64,
            label: label.transpose()?.unwrap_or_default(),
            payload: message.payload,
        }))
    }
}

pub(super) fn failure(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("NATS: {cause}"))
}

fn refusal(error: PublishError) -> io::Error {
    let cause = error.source().and_then(|it| it.downcast_ref::<jetstream::Error>());
    let full = [
        ErrorCode::ACCOUNT_RESOURCES_EXCEEDED,
        ErrorCode::INSUFFICIENT_RESOURCES,
        ErrorCode::STORAGE_RESOURCES_EXCEEDED,
    ];
    let is_full = cause.is_some_and(|it| {
        full.contains(&it.error_code()) || it.to_string().contains("maximum bytes exceeded")
    });
    let kind = if is_full { io::ErrorKind::StorageFull } else { io::ErrorKind::Other };
    io::Error::new(kind, format!("NATS: {error}"))
}
