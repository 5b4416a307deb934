//! Stopping in good order on SIGINT and SIGTERM, so that no executor or spilled file is left behind.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firesteel::process::{Interrupted, on_signal};
use firesteel_core::SparkContext;

/// How long the main thread gets to notice the stopped context. It may be blocked, writing to a full pipe.
const GRACE: Duration = Duration::from_secs(2);

/// Catches the signals from its creation on.
pub struct Signals {
    received: Arc<OnceLock<Interrupted>>,
    context: Arc<OnceLock<Option<SparkContext>>>,
}

impl Signals {
    pub fn catch() -> std::io::Result<Self> {
        let signals = Self { received: Arc::default(), context: Arc::default() };
        let (received, context) = (Arc::clone(&signals.received), Arc::clone(&signals.context));
        on_signal(move |signal| {
            received.get_or_init(|| signal);
            if let Some(context) = context.wait() {
                context.report_failure(&signal.to_string());
                context.stop();
            }
            std::thread::sleep(GRACE);
            std::process::exit(signal.exit_code().into());
        })?;
        Ok(signals)
    }

    /// Says what a signal stops: the context, or nothing if it failed to start.
    pub fn stop_on_signal(&self, context: Option<SparkContext>) {
        self.context.get_or_init(|| context);
    }

    /// The signal, if one has come.
    pub fn check(&self) -> Result<(), Interrupted> {
        self.received.get().map_or(Ok(()), |&signal| Err(signal))
    }
}
