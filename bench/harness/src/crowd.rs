//! The load generator: thousands of websocket viewers on one thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tokio_tungstenite::client_async_with_config;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

const PATIENCE: Duration = Duration::from_secs(60);

/// Its sockets close when it is dropped.
pub struct Crowd {
    runtime: Runtime,
    heard: Arc<Heard>,
    /// Each change has every viewer send a clock probe.
    probes: watch::Sender<()>,
    address: String,
    pub size: usize,
}

/// What its viewers have got, all together.
#[derive(Default)]
pub struct Heard {
    pub snapshots: AtomicUsize,
    /// All other text messages.
    pub messages: AtomicUsize,
    pub first_snapshot: OnceLock<String>,
    pub first_message: OnceLock<String>,
    failure: OnceLock<String>,
}

impl Crowd {
    pub fn new(address: &str) -> Result<Crowd> {
        Ok(Crowd {
            runtime: Builder::new_multi_thread().worker_threads(1).enable_all().build()?,
            heard: Arc::default(),
            probes: watch::Sender::new(()),
            address: address.to_owned(),
            size: 0,
        })
    }

    pub fn heard(&self) -> &Heard {
        &self.heard
    }

    /// Connects more viewers at once, and gives the time until the last has its snapshot.
    pub fn join(&mut self, viewers: usize) -> Result<Duration> {
        let started = Instant::now();
        for _ in 0..viewers {
            let (address, heard) = (self.address.clone(), self.heard.clone());
            let probes = self.probes.subscribe();
            self.runtime.spawn(async move {
                let Err(error) = view(&address, &heard, probes).await;
                _ = heard.failure.set(format!("{error:#}"));
            });
        }
        self.size += viewers;
        self.wait_for(&self.heard.snapshots, self.size)?;
        Ok(started.elapsed())
    }

    /// Waits until every viewer has the one message that `cause` brings about. A server therefore
    /// never has two to merge.
    pub fn deliver(&self, cause: impl FnOnce() -> Result<()>) -> Result<()> {
        let before = self.heard.messages.load(Ordering::Relaxed);
        cause()?;
        self.wait_for(&self.heard.messages, before + self.size)
    }

    /// Has every viewer ask for the clock, and waits for the answers.
    pub fn probe(&self) -> Result<()> {
        self.deliver(|| Ok(self.probes.send(())?))
    }

    fn wait_for(&self, counter: &AtomicUsize, wanted: usize) -> Result<()> {
        let started = Instant::now();
        loop {
            let count = counter.load(Ordering::Relaxed);
            if let Some(failure) = self.heard.failure.get() {
                bail!("a viewer failed: {failure}");
            }
            ensure!(count <= wanted && started.elapsed() < PATIENCE, "{count} of {wanted} came");
            if count == wanted {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

async fn view(
    address: &str,
    heard: &Heard,
    mut probes: watch::Receiver<()>,
) -> Result<std::convert::Infallible> {
    let url = format!("ws://{address}/v1/scenes/s/stream?simulation=none");
    let config = WebSocketConfig::default().read_buffer_size(16 << 10);
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let (mut socket, _) = client_async_with_config(url, stream, Some(config)).await?;
    let mut next = (&heard.snapshots, &heard.first_snapshot);
    loop {
        tokio::select! {
            message = socket.next() => {
                let Message::Text(text) = message.context("the server hung up")?? else { continue };
                let (counter, first) = next;
                first.get_or_init(|| text.to_string());
                counter.fetch_add(1, Ordering::Relaxed);
                next = (&heard.messages, &heard.first_message);
            }
            Ok(()) = probes.changed() => {
                socket.send(Message::text(r#"{"type":"probe","sent":1}"#)).await?;
            }
        }
    }
}
