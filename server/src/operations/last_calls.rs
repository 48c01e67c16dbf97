//! Remembers each trigger's last call, so that an admin can see what a service sends.
//!
//! A body may hold a donor's address, so it stays in memory and never reaches a log.

use std::collections::VecDeque;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sparkcast_protocol::Tick;
use sparkcast_scene::time_of;

use crate::base::digest;
use crate::storage::Cluster;

const MAX_TRIGGERS: usize = 256;
const MAX_BODY_BYTES: usize = 64 << 10;
const SUBJECT: &str = "last-call";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LastCall {
    /// When it came, as an RFC 3339 time.
    at: String,
    /// Its JSON or its form, or else its query. It is null if that could not be read, or has over 64 kB.
    body: Value,
    outcome: CallOutcome,
    /// Why it was skipped or refused, or what had to be left out.
    detail: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum CallOutcome {
    Fired,
    Queued,
    Skipped,
    Refused,
}

/// By the digests of their secrets, the latest last. Each has its time in microseconds.
#[derive(Default)]
pub(crate) struct LastCalls(Mutex<VecDeque<(String, (i64, LastCall))>>);

impl LastCalls {
    pub(super) fn note(
        &self,
        secret: &str,
        now: i64,
        body: &Value,
        (outcome, detail): (CallOutcome, String),
    ) {
        let body =
            if body.to_string().len() <= MAX_BODY_BYTES { body.clone() } else { Value::Null };
        let detail = Some(detail).filter(|it| !it.is_empty());
        let call = LastCall { at: time_of(Tick::at_micros(now)), body, outcome, detail };
        let (key, mut all) = (digest(secret), self.0.lock());
        all.retain(|it| it.0 != key);
        if all.len() == MAX_TRIGGERS {
            all.pop_front();
        }
        all.push_back((key, (now, call)));
    }

    /// On whichever node it came to.
    pub async fn latest(&self, secret: &str, cluster: Option<&Cluster>) -> Option<LastCall> {
        let key = digest(secret);
        let mut found = vec![self.get(&key)];
        if let Some(cluster) = cluster {
            found.extend(cluster.ask_briefly(SUBJECT, &key).await);
        }
        found.into_iter().flatten().max_by_key(|it| it.0).map(|it| it.1)
    }

    fn get(&self, key: &str) -> Option<(i64, LastCall)> {
        self.0.lock().iter().find(|it| it.0 == key).map(|it| it.1.clone())
    }

    /// Answers the other nodes' questions about the calls that came here.
    pub async fn share(&self, cluster: &Cluster) -> std::io::Result<()> {
        cluster.answer_peers(SUBJECT, |key: String| std::future::ready(Ok(self.get(&key)))).await
    }
}
