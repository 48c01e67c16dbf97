//! A viewer's connection, as its own task and its scene's fan-out share it.
//!
//! Messages are written from the bytes that all viewers share, so a connection has no buffer of its
//! own. Whole messages wait in one queue, tungstenite's too, and so never interleave.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use axum::body::Bytes;
use hyper::body::Buf;
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use socket2::SockRef;
use sparkcast_protocol::Tick;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;
use tokio_util::either::Either;

use crate::http::net::Plain;
use crate::scenes::{Frame, Listener, Subscription};

/// The most messages in one write. A server that is behind catches up by making fewer calls.
const MAX_MERGED: usize = 16;

#[derive(Clone)]
pub(super) struct Outlet(Arc<Mutex<State>>);

struct State {
    socket: Either<Plain, TokioIo<Upgraded>>,
    /// What came right behind the request.
    unread: Bytes,
    /// What follows the snapshot that it has. `None` if it needs another.
    frames: Option<Receiver<Frame>>,
    /// All particles' events up to and including this tick have been queued.
    reported: Option<Tick>,
    queue: VecDeque<Bytes>,
    /// The bytes in that.
    queued: usize,
    /// The bytes of its last snapshot.
    allowance: usize,
    /// Whether it is left to its own task, which is woken when the socket has room.
    is_stalled: bool,
    task: Waker,
    sent_bytes: Counter,
}

impl Outlet {
    pub fn new(upgraded: Upgraded, reported: Option<Tick>, sent_bytes: Counter) -> Outlet {
        let (socket, unread) = match upgraded.downcast::<TokioIo<Plain>>() {
            Ok(parts) => {
                (Either::Left(parts.io.into_inner()), Bytes::copy_from_slice(&parts.read_buf))
            }
            Err(upgraded) => (Either::Right(TokioIo::new(upgraded)), Bytes::new()),
        };
        Outlet(Arc::new(Mutex::new(State {
            socket,
            unread,
            frames: None,
            reported,
            queue: VecDeque::new(),
            queued: 0,
            allowance: 0,
            is_stalled: true,
            task: Waker::noop().clone(),
            sent_bytes,
        })))
    }

    pub fn listener(&self) -> Arc<dyn Listener> {
        self.0.clone()
    }

    pub fn needs_snapshot(&self) -> bool {
        self.0.lock().frames.is_none()
    }

    pub fn reported(&self) -> Option<Tick> {
        self.0.lock().reported
    }

    /// `recalled` tells of the particles' events that it has missed.
    pub fn subscribe(&self, Subscription { snapshot, frames }: Subscription, recalled: Vec<Bytes>) {
        let mut state = self.0.lock();
        state.allowance = snapshot.bytes.len();
        [snapshot.bytes].into_iter().chain(recalled).for_each(|message| state.push(message));
        (state.frames, state.reported) = (Some(frames), Some(snapshot.reported));
    }

    /// Notes that the frames so far have all particles' events up to a tick.
    pub fn note_reported(&self, tick: Tick) {
        let state = &mut *self.0.lock();
        state.reported = state.reported.max(Some(tick).filter(|_| state.frames.is_some()));
    }

    pub fn unsubscribe(&self) {
        self.0.lock().frames = None;
    }

    /// Queues an encoded message, for the next flush.
    pub fn push(&self, message: Bytes) {
        self.0.lock().push(message);
    }

    /// Writes what is queued and the frames that are waiting now, and later ones only within its
    /// allowance, so that it ends on a link that cannot keep up. The connection itself gives up on a
    /// write that makes no progress.
    pub async fn flush(&self) -> io::Result<()> {
        let mut owed = self.0.lock().waiting();
        poll_fn(|context| self.0.lock().poll_flush(context, &mut owed)).await
    }

    /// Waits until the fan-out has left something for a flush.
    pub async fn stalled(&self) {
        poll_fn(|context| {
            let mut state = self.0.lock();
            state.task.clone_from(context.waker());
            if state.is_stalled { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}

impl State {
    fn push(&mut self, message: Bytes) {
        self.queued += message.len();
        self.queue.push_back(message);
    }

    fn waiting(&self) -> usize {
        self.frames.as_ref().map_or(0, Receiver::len)
    }

    /// Writes the queue and `owed` frames.
    fn poll_flush(&mut self, context: &mut Context, owed: &mut usize) -> Poll<io::Result<()>> {
        self.is_stalled = true;
        loop {
            self.take_frames(owed, |it| it.queue.len() < MAX_MERGED);
            if !self.queue.is_empty() {
                ready!(self.poll_write(context))?;
            }
            if *owed == 0 && self.queue.is_empty() {
                ready!(Pin::new(&mut self.socket).poll_flush(context))?;
                self.is_stalled = self.frames.is_none() || self.waiting() > 0;
                return Poll::Ready(Ok(()));
            }
        }
    }

    /// Hands a lone frame straight to the kernel, and says whether that was all there was to do. Each
    /// layer that this passes by would be a cache miss for each viewer.
    fn send_directly(&mut self) -> bool {
        let (Either::Left(socket), Some(frames)) = (&self.socket, &mut self.frames) else {
            return false;
        };
        if frames.len() != 1 || !self.queue.is_empty() {
            return false;
        }
        let Some(Frame { bytes: mut frame, reported }) =
            frames.try_recv().ok().filter(|it| !it.bytes.is_empty())
        else {
            self.frames = None;
            return false;
        };
        self.reported = self.reported.max(Some(reported));
        let written = SockRef::from(socket.get_ref()).send(&frame).unwrap_or(0);
        self.sent_bytes.inc_by(written as u64);
        frame.advance(written);
        if !frame.is_empty() {
            self.push(frame);
        }
        self.queue.is_empty()
    }

    fn take_frames(&mut self, owed: &mut usize, has_room: fn(&State) -> bool) {
        while *owed > 0 && has_room(self) {
            *owed -= 1;
            match self.frames.as_mut().map(Receiver::try_recv) {
                Some(Ok(Frame { bytes, reported })) if !bytes.is_empty() => {
                    self.reported = self.reported.max(Some(reported));
                    self.push(bytes);
                }
                Some(Err(TryRecvError::Empty)) => *owed = 0,
                _ => (self.frames, *owed) = (None, 0),
            }
        }
    }

    fn poll_write(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        let socket = Pin::new(&mut self.socket);
        let mut written = ready!(if self.queue.len() == 1 {
            socket.poll_write(context, &self.queue[0])
        } else {
            let slices: Vec<_> =
                self.queue.iter().take(MAX_MERGED).map(|message| IoSlice::new(message)).collect();
            socket.poll_write_vectored(context, &slices)
        })?;
        if written == 0 {
            return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
        }
        self.sent_bytes.inc_by(written as u64);
        self.queued -= written;
        while let Some(message) = self.queue.pop_front_if(|message| message.len() <= written) {
            written -= message.len();
        }
        self.queue.iter_mut().take(1).for_each(|message| message.advance(written));
        Poll::Ready(Ok(()))
    }
}

impl Listener for Mutex<State> {
    fn take_frames(&self) {
        let mut state = self.lock();
        if state.is_stalled {
            // Up to a snapshot's bytes, catching up is cheaper than another. Without this, a link on
            // which one outlasts the backlog would get nothing but snapshots.
            let mut waiting = state.waiting();
            state.take_frames(&mut waiting, |it| it.queued < it.allowance);
        } else if !state.send_directly() {
            // The task meets an error again when it tries.
            let mut owed = state.waiting();
            _ = state.poll_flush(&mut Context::from_waker(Waker::noop()), &mut owed);
            if state.is_stalled {
                state.task.wake_by_ref();
            }
        }
    }
}

impl AsyncRead for Outlet {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let State { socket, unread, .. } = &mut *self.0.lock();
        if unread.is_empty() {
            return Pin::new(socket).poll_read(context, buffer);
        }
        buffer.put_slice(&unread.split_to(unread.len().min(buffer.remaining())));
        Poll::Ready(Ok(()))
    }
}

/// For tungstenite's pings, pongs and closes.
impl AsyncWrite for Outlet {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.push(Bytes::copy_from_slice(bytes));
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.0.lock().poll_flush(context, &mut 0)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0.lock().socket).poll_shutdown(context)
    }
}
