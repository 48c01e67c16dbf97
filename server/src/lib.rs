//! The server: REST, server-sent events and websockets around the scenes of `sparkcast-scene`.
//!
//! A command is checked, appended to the log, and only then applied, answered and sent on. No
//! particle is computed here unless a checksum is asked for.

mod clock;
mod effects;
mod host;
mod http;
mod log;
mod scenes;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::serve::ListenerExt;
use tokio::net::{TcpListener, ToSocketAddrs};

use crate::clock::Clock;
use crate::log::MemoryLog;
use crate::scenes::Scenes;

/// A server that is listening.
pub struct Server {
    listener: TcpListener,
}

impl Server {
    /// Listens on an address. Port 0 picks a free one.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Server> {
        TcpListener::bind(address).await.map(|listener| Server { listener })
    }

    /// Where it listens.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until this future is dropped.
    pub async fn run(self) -> io::Result<()> {
        let clock = Arc::new(Clock::start());
        let scenes = Scenes::new(clock.clone(), Arc::new(MemoryLog::new(clock)));
        // Frames are small and due within a tick, so none may wait for the next.
        let listener = self.listener.tap_io(|stream| _ = stream.set_nodelay(true));
        axum::serve(listener, http::router(scenes)).await
    }
}
