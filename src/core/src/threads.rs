//! Helpers for the threads that the services own.

use std::any::Any;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};

/// Waits for a thread to end, unless it is the calling one: the last clone of a context may be dropped anywhere.
pub(crate) fn join(handle: JoinHandle<()>) {
    if handle.thread().id() != thread::current().id() {
        // The panic hook has already reported a panic.
        handle.join().ok();
    }
}

/// Runs the user's code. The error is the text that it gave to `panic!`.
pub(crate) fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(code)).map_err(|payload| panic_message(&*payload).to_owned())
}

/// The text that was given to `panic!`.
pub(crate) fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or_else(|| payload.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}

/// An async runtime on a thread of its own.
pub(crate) struct RuntimeThread {
    handle: Handle,
    running: Mutex<Option<(DropGuard, JoinHandle<()>)>>,
}

impl RuntimeThread {
    pub(crate) fn spawn(name: &str, builder: &mut Builder) -> io::Result<Self> {
        let runtime = builder.enable_all().build()?;
        let (handle, stop) = (runtime.handle().clone(), CancellationToken::new());
        let stopped = stop.clone().cancelled_owned();
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || runtime.block_on(stopped))?;
        Ok(Self { handle, running: Mutex::new(Some((stop.drop_guard(), thread))) })
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Hands a socket over to the runtime.
    pub(crate) fn adopt(&self, listener: std::net::TcpListener) -> io::Result<TcpListener> {
        let _entered = self.handle.enter();
        listener.set_nonblocking(true)?;
        TcpListener::from_std(listener)
    }

    /// Drops the runtime's tasks, and with them their sockets, and ends the thread.
    pub(crate) fn stop(&self) {
        let running = self.running.lock().take();
        if let Some((stop, thread)) = running {
            drop(stop);
            join(thread);
        }
    }
}
