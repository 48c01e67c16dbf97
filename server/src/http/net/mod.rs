//! Accepts connections. `axum::serve` has no timeouts, no limits and no TLS, so hyper is used
//! directly.

mod admission;
mod tls;

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

pub(crate) use self::admission::{Admission, ConnectionPermit};
pub(crate) use self::tls::Certificates;

/// The most that a request's line and headers may take up.
const MAX_HEAD_BYTES: usize = 32 << 10;
/// How long a connection that is over a limit has in which to ask and be told.
const REFUSAL_TIME: Duration = Duration::from_secs(2);

/// A connection without TLS.
pub(crate) type Plain = Pin<Box<TimeoutWriter<TcpStream>>>;

pub(crate) struct Acceptor {
    pub router: axum::Router,
    pub admission: Arc<Admission>,
    pub certificates: Option<Certificates>,
    /// How long a peer may keep a handshake, a request's head or a write waiting.
    pub idle: Duration,
    pub stopping: CancellationToken,
}

impl Acceptor {
    /// Accepts until this future is dropped.
    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    let Some(permit) = self.admission.admit(peer.ip()) else { continue };
                    let allowed = permit.refusal.map_or(Duration::MAX, |_| REFUSAL_TIME);
                    tokio::spawn(timeout(allowed, self.clone().greet(stream, permit)));
                }
                Err(error) => {
                    // Out of file handles, most likely. Trying again at once would spin.
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(200)).await;
                }
            }
        }
    }

    async fn greet(self: Arc<Self>, stream: TcpStream, permit: ConnectionPermit) {
        // Frames are small and due within a tick, so none may wait for the next.
        _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(self.idle));
        let stream: Plain = Box::pin(stream);
        let Some(certificates) = &self.certificates else {
            return self.serve(stream, permit).await;
        };
        let handshake = timeout(self.idle, certificates.acceptor().accept(stream));
        if let Some(Ok(Ok(stream))) = self.stopping.run_until_cancelled(handshake).await {
            self.serve(stream, permit).await;
        }
    }

    async fn serve(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        permit: ConnectionPermit,
    ) {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(self.idle).max_buf_size(MAX_HEAD_BYTES);
        http.keep_alive(permit.refusal.is_none());
        let (permit, router) = (Arc::new(permit), TowerToHyperService::new(self.router.clone()));
        let service = service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(permit.clone());
            router.call(request)
        });
        let mut connection =
            pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
        if self.stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }
}
