//! Helpers for the threads that the services own.

use std::any::Any;
use std::thread::{self, JoinHandle};

/// Waits for a thread to end, unless it is the calling one: the last clone of a context may be dropped anywhere.
pub(crate) fn join(handle: JoinHandle<()>) {
    if handle.thread().id() != thread::current().id() {
        // The panic hook has already reported a panic.
        handle.join().ok();
    }
}

/// The text that was given to `panic!`.
pub(crate) fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<&str>().copied();
    text.or_else(|| payload.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}
