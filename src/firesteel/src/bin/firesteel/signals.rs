//! Stopping in good order on SIGINT and SIGTERM, so that no executor or spilled file is left behind.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firesteel::SparkContext;
use tokio::signal::unix::{SignalKind, signal};

/// How long the main thread gets to notice the stopped context. It may be blocked, writing to a full pipe.
const GRACE: Duration = Duration::from_secs(2);

/// The application was told to stop.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Interrupted {
    #[error("the driver was interrupted (SIGINT)")]
    Interrupt = 130,
    #[error("the driver was told to stop (SIGTERM)")]
    Terminate = 143,
}

impl Interrupted {
    /// What a shell reports for a process that the signal ended.
    pub fn exit_code(self) -> u8 {
        self as u8
    }
}

/// Catches the signals from its creation on. As a pod's first process, the driver would otherwise ignore them.
pub struct Signals {
    received: Arc<OnceLock<Interrupted>>,
    context: Arc<OnceLock<Option<SparkContext>>>,
}

impl Signals {
    pub fn catch() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let (mut interrupt, mut terminate) = {
            let _inside = runtime.enter();
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        let signals = Self { received: Arc::default(), context: Arc::default() };
        let (received, context) = (Arc::clone(&signals.received), Arc::clone(&signals.context));
        std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
            let signal = runtime.block_on(async {
                tokio::select! {
                    _ = interrupt.recv() => Interrupted::Interrupt,
                    _ = terminate.recv() => Interrupted::Terminate,
                }
            });
            received.get_or_init(|| signal);
            if let Some(context) = context.wait() {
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
