//! The sending half of a connection.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::Notify;

#[derive(Default)]
struct Queue {
    /// Present from the end of the handshake until the connection closes.
    socket: Option<Arc<OwnedWriteHalf>>,
    frames: VecDeque<Bytes>,
    is_closed: bool,
}

impl Queue {
    /// Writes what the socket takes without blocking, and returns whether that was all.
    fn flush(&mut self) -> io::Result<bool> {
        while let Some(frame) = self.frames.front_mut() {
            match self.socket.as_ref().map(|socket| socket.try_write(frame)) {
                Some(Ok(written)) if written == frame.len() => drop(self.frames.pop_front()),
                Some(Ok(written)) => frame.advance(written),
                Some(Err(error)) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                Some(Err(_)) | None => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// Frames on their way out, in order.
///
/// A sender writes to the socket itself when it can. Waking another thread for that would cost as much as an empty task.
#[derive(Default)]
pub(super) struct Outbox {
    queue: Mutex<Queue>,
    has_backlog: Notify,
}

impl Outbox {
    /// Never blocks. After [`Self::close`] the frame is dropped.
    pub(super) fn send(&self, frame: Bytes) {
        let mut queue = self.queue.lock();
        if queue.is_closed {
            return;
        }
        queue.frames.push_back(frame);
        // An error is met again, and reported, by `write_backlog`.
        if queue.frames.len() == 1 && !queue.flush().unwrap_or(false) {
            self.has_backlog.notify_one();
        }
    }

    /// Writes what senders could not, until the socket fails.
    pub(super) async fn write_backlog(&self, socket: OwnedWriteHalf) -> io::Result<()> {
        let socket = Arc::new(socket);
        match &mut *self.queue.lock() {
            Queue { is_closed: true, .. } => return Ok(()),
            queue => queue.socket = Some(socket.clone()),
        }
        loop {
            socket.writable().await?;
            let is_empty = self.queue.lock().flush()?;
            if is_empty {
                self.has_backlog.notified().await;
            }
        }
    }

    /// Lets go of the socket, and of what is still queued.
    pub(super) fn close(&self) {
        *self.queue.lock() = Queue { is_closed: true, ..Queue::default() };
    }
}
