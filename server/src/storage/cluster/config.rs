//! How a cluster's streams are set up, and which of NATS's settings would lose data.

use async_nats::Client;
use async_nats::jetstream::Context;
use serde_json::{Value, json};

use crate::base::Error;

/// What each stream gets where NATS asks for a limit: this part of the account's storage, up to so
/// many bytes.
const SHARE: f64 = 0.4;
const MOST_BYTES: i64 = 8 << 30;

/// For the hosted services that take no stream without one.
pub(super) async fn required_max_bytes(context: &Context, replicas: usize) -> Result<i64, Error> {
    // As JSON, since the client's own type needs fields that earlier versions lack.
    let account: Value = context.request("INFO", &json!({})).await.map_err(Error::nats)?;
    let limits = &account["tiers"].get(format!("R{replicas}")).unwrap_or(&account)["limits"];
    let share = limits["max_storage"].as_f64().map(|all| (all * SHARE) as i64 / replicas as i64);
    let bounds = [share, limits["storage_max_stream_bytes"].as_i64()].into_iter().flatten();
    Ok(bounds.filter(|&bytes| bytes > 0).fold(MOST_BYTES, i64::min))
}

pub(super) fn check_version(client: &Client) -> Result<(), Error> {
    let version = client.server_info().version;
    match client.is_server_compatible(2, 12, 3) {
        true => Ok(()),
        false => Err(risky(
            format!("version {version}"),
            "use 2.12.3 or later with sync_interval: always",
        )),
    }
}

pub(super) async fn check_stream(context: &Context, name: &str) -> Result<(), Error> {
    // As JSON, since the client's own types lack the later settings.
    let info: Value =
        context.request(format!("STREAM.INFO.{name}"), &json!({})).await.map_err(Error::nats)?;
    let config = &info["config"];
    let is_limited = |key: &str| config[key].as_i64().is_some_and(|limit| limit > 0);
    let drops_old =
        config["discard"] == "old" && (is_limited("max_bytes") || is_limited("max_msgs"));
    let settings = [
        ("storage", config["storage"] == "memory", "file"),
        ("retention", config["retention"].as_str().is_some_and(|it| it != "limits"), "limits"),
        ("persist_mode", config["persist_mode"] == "async", "default"),
        ("max_age", is_limited("max_age"), "0"),
        ("max_msgs_per_subject", is_limited("max_msgs_per_subject"), "-1"),
        ("discard", drops_old, "new"),
    ];
    match settings.into_iter().find(|(_, is_risky, _)| *is_risky) {
        Some((key, _, safe)) => Err(risky(
            format!("stream {name} with {key}: {}", config[key]),
            &format!("set it to {safe}"),
        )),
        None => Ok(()),
    }
}

fn risky(what: String, remedy: &str) -> Error {
    Error::nats(format!(
        "{what} can lose commands that it has acknowledged; {remedy}, or take the risk with --nats-accept-loss"
    ))
}
