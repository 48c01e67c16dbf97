//! Connects to NATS, and finds or makes a cluster's two streams.

use std::io;
use std::time::Duration;

use async_nats::jetstream::context::{CreateStreamErrorKind, GetStreamErrorKind};
use async_nats::jetstream::stream::{Config, DiscardPolicy};
use async_nats::jetstream::{self, Context, ErrorCode};
use async_nats::{Client, ConnectError, ConnectErrorKind, ConnectOptions, ServerAddr};
use backon::Retryable;
use sparkcast_json::check_name;
use tokio::time::{Instant, sleep};

use super::config::{check_stream, check_version, required_max_bytes};
use super::peers::hears_other_simulation;
use super::stream::{Stream, TIMEOUT};
use crate::base::{Error, Nats, in_file};

/// A stream's description. A change to what is stored needs a new one, and a migration.
const FORMAT: &str = "Sparkcast cluster format 2";
/// Its programs are converted as they are read, and all else is read as it is.
const EARLIER_FORMAT: &str = "Sparkcast cluster format 1";
/// Servers that were started together with this node may still be opening their ports,
const CONNECT_PATIENCE: Duration = Duration::from_secs(3);
/// or electing a leader.
pub(super) const ELECTION_PATIENCE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(250);
/// A server that has missed a few of these is left for another.
const PING_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) struct Connection {
    pub(super) client: Client,
    pub(super) name: String,
    pub(super) log: Stream,
    pub(super) store: Stream,
}

impl Connection {
    /// Makes the streams, if they are not there.
    pub async fn open(nats: &Nats) -> Result<Connection, Error> {
        Connection::new(nats, true).await
    }

    pub async fn open_existing(nats: &Nats) -> Result<Connection, Error> {
        Connection::new(nats, false).await
    }

    async fn new(nats: &Nats, may_create: bool) -> Result<Connection, Error> {
        let name = nats.name.clone();
        check_name(&name).map_err(|cause| Error::Option(format!("--nats-name: {cause}")))?;
        let client = connect(nats).await?;
        let server = client.server_info();
        if !server.jetstream && server.cluster.is_none() {
            return Err(Error::nats("JetStream is off; start nats-server with --jetstream"));
        } else if !client.is_server_compatible(2, 9, 0) {
            return Err(Error::nats(format!("version {} is older than 2.9", server.version)));
        } else if server.cluster.is_none() && nats.replicas.is_some_and(|it| it > 1) {
            return Err(Error::nats(
                "it is a single server, and cannot keep more replicas than one",
            ));
        }
        let is_careful = may_create && !nats.accept_loss;

        let mut context = jetstream::new(client.clone());
        context.set_timeout(TIMEOUT);
        let open = async |part: &str| {
            let prefix = format!("{name}.{part}");
            let config = Config {
                name: format!("{name}_{part}"),
                description: Some(FORMAT.to_owned()),
                subjects: vec![format!("{prefix}.>")],
                num_replicas: nats.replicas.unwrap_or(if server.cluster.is_some() { 3 } else { 1 }),
                max_bytes: nats.max_bytes.unwrap_or(-1),
                // A stream that is full must refuse, and not drop what it has.
                discard: DiscardPolicy::New,
                ..Config::default()
            };
            let mut found = find_or_make(&context, config, may_create).await?;
            let mut config = found.cached_info().config.clone();
            let held = config.description.as_deref().unwrap_or("something else");
            if ![FORMAT, EARLIER_FORMAT].contains(&held) {
                return Err(Error::nats(format!(
                    "stream {} holds {held}, and this version reads {FORMAT}; upgrade Sparkcast, or choose another --nats-name",
                    config.name
                )));
            }
            if is_careful {
                check_stream(&context, &config.name).await?;
                check_version(&client)?;
            }
            // Earlier nodes cannot join once the streams are marked, and none may be there by then.
            let is_upgrade = may_create && held != FORMAT;
            if is_upgrade && hears_other_simulation(&client, &name).await.map_err(Error::nats)? {
                return Err(Error::nats(
                    "nodes of an earlier version are running, and would show other particles; stop them all, and then start the new ones",
                ));
            }
            config.num_replicas = nats.replicas.unwrap_or(config.num_replicas);
            if let Some(bytes) = nats.max_bytes {
                (config.max_bytes, config.discard) = (bytes, DiscardPolicy::New);
            }
            if is_upgrade {
                config.description = Some(FORMAT.to_owned());
            }
            if config != found.cached_info().config {
                context.update_stream(&config).await.map_err(Error::nats)?;
                found.info().await.map_err(Error::nats)?;
            }

            Ok(Stream::new(context.clone(), found, prefix))
        };
        Ok(Connection { log: open("log").await?, store: open("store").await?, client, name })
    }
}

async fn connect(nats: &Nats) -> Result<Client, Error> {
    // The cause is left out, since it may repeat a password.
    let unreadable = |_| Error::Option("--nats takes URLs such as nats://host:4222".to_owned());
    let servers = nats.servers.iter().map(|url| url.trim().parse::<ServerAddr>());
    let servers = servers.collect::<io::Result<Vec<_>>>().map_err(unreadable)?;
    let mut options = ConnectOptions::new()
        .name("sparkcast")
        .no_echo()
        .ping_interval(PING_INTERVAL)
        .reconnect_delay_callback(|attempts| RETRY * attempts.saturating_sub(3).min(2) as u32);
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into();
    if let Some(server) = servers.iter().find(|it| it.has_user_pass()) {
        let user = decoded(server.username().unwrap_or_default());
        options = match server.password() {
            Some(password) => options.user_and_password(user, decoded(password)),
            None => options.token(user),
        };
    }
    if let Some(file) = &nats.credentials {
        options = options.credentials_file(file).await.map_err(in_file(file))?;
    }
    let client_files = nats.client_tls.iter().flat_map(|it| [&it.certificate, &it.key]);
    for file in nats.authority.iter().chain(client_files) {
        std::fs::File::open(file).map_err(in_file(file))?;
        options = options.require_tls(true);
    }
    if let Some(file) = &nats.authority {
        options = options.add_root_certificates(file.clone());
    }
    if let Some(tls) = &nats.client_tls {
        options = options.add_client_certificate(tls.certificate.clone(), tls.key.clone());
    }
    let attempt = || options.clone().connect(&servers[..]);
    let attempts = attempt.retry(pauses(CONNECT_PATIENCE));
    let may_pass =
        |it: &ConnectError| matches!(it.kind(), ConnectErrorKind::Io | ConnectErrorKind::Dns);
    attempts.when(may_pass).await.map_err(|error| {
        let names = Vec::from_iter(servers.iter().map(|it| format!("{}:{}", it.host(), it.port())));
        Error::nats(format!("no connection to {}: {error}", names.join(", ")))
    })
}

/// The pauses between attempts, until `patience` has passed.
pub(super) fn pauses(patience: Duration) -> impl Iterator<Item = Duration> {
    let end = Instant::now() + patience;
    std::iter::repeat(RETRY).take_while(move |_| Instant::now() < end)
}

async fn find_or_make(
    context: &Context,
    mut config: Config,
    may_create: bool,
) -> Result<jetstream::stream::Stream, Error> {
    let (started, mut has_said) = (Instant::now(), false);
    loop {
        let (refusal, cause) = match context.get_stream(&config.name).await {
            Ok(stream) => return Ok(stream),
            Err(error) => match error.kind() {
                GetStreamErrorKind::JetStream(it) if it.code() == 404 && !may_create => {
                    return Err(Error::nats(format!("it has no stream {}", config.name)));
                }
                GetStreamErrorKind::JetStream(it) if it.code() == 404 => {
                    match context.create_stream(&config).await {
                        Ok(stream) => return Ok(stream),
                        Err(error) => match error.kind() {
                            CreateStreamErrorKind::JetStream(it) => (Some(it), error.to_string()),
                            _ => (None, error.to_string()),
                        },
                    }
                }
                GetStreamErrorKind::JetStream(it) => (Some(it), error.to_string()),
                _ => (None, error.to_string()),
            },
        };
        let code = refusal.as_ref().map(|it| it.error_code());
        if code == Some(ErrorCode::STREAM_MAX_BYTES_REQUIRED) && config.max_bytes < 0 {
            config.max_bytes = required_max_bytes(context, config.num_replicas).await?;
            continue;
        }
        let may_pass = refusal.is_none_or(|it| {
            [
                ErrorCode::CLUSTER_NOT_AVAILABLE,
                ErrorCode::CLUSTER_NO_PEERS,
                ErrorCode::INSUFFICIENT_RESOURCES,
                ErrorCode::STREAM_NAME_EXIST,
                ErrorCode::STREAM_OFFLINE,
            ]
            .contains(&it.error_code())
        });
        if !may_pass || started.elapsed() >= ELECTION_PATIENCE {
            return Err(Error::nats(format!("stream {}: {cause}", config.name)));
        } else if !std::mem::replace(&mut has_said, true) {
            tracing::info!(cause, "waiting for JetStream");
        }
        sleep(RETRY).await;
    }
}
