//! What every driver and executor process does, be it the `firesteel` command or a user's application.

use std::io::{self, IsTerminal, Write};

use firesteel_conf::SparkConf;
use firesteel_conf::keys::MASTER;
use firesteel_core::{ExternalClusterManager, SparkContext, SparkContextBuilder, executor_env};
use firesteel_ui::event_log::EventLog;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

#[cfg(feature = "sql")]
pub use crate::bucket::open_bucket;

/// Kubernetes copies this file into the status of a container that has ended.
const TERMINATION_LOG: &str = "/dev/termination-log";
/// The kubelet keeps only the last 4096 bytes, and the cause comes first.
const TERMINATION_LOG_BYTES: usize = 4000;

/// A builder of a context that knows all of Firesteel's masters, `k8s://` included, and serves the web page.
pub fn context_builder(conf: &SparkConf) -> SparkContextBuilder {
    let kubernetes = firesteel_kubernetes::KubernetesClusterManager::new();
    if conf.get(&MASTER).is_ok_and(|master| kubernetes.can_create(&master)) {
        decline_huge_pages();
    }
    let builder = SparkContext::builder(conf).cluster_manager(kubernetes).routes(firesteel_ui::routes);
    EventLog::new(conf, open_bucket).into_iter().fold(builder, SparkContextBuilder::listener)
}

/// Huge pages speed up the large tables of tasks. A driver that runs none has small and scattered objects, and would
/// hold 2 MiB around each.
fn decline_huge_pages() {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "the standard library has no `prctl`")]
    {
        let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
        // SAFETY: this option takes only numbers. If the kernel refuses it, nothing has changed.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused) };
    }
}

/// The clients of object stores are part of the SQL engine.
#[cfg(not(feature = "sql"))]
pub fn open_bucket(
    _: &str,
    _: &SparkConf,
) -> Result<std::sync::Arc<dyn firesteel_ui::event_log::Bucket>, firesteel_core::BoxError> {
    Err("an object store needs the feature `sql` of the crate `firesteel`".into())
}

/// Runs this process as the executor that its environment describes, and returns the status to exit with.
pub fn run_executor() -> u8 {
    // An executor pod has a log of its own. One of local-cluster shares its driver's terminal.
    let in_pod = std::env::var_os(executor_env::EXECUTOR_POD_IP).is_some();
    log_to_stderr(if in_pod { LevelFilter::INFO } else { LevelFilter::WARN });
    let Err(error) = firesteel_core::run_executor() else { return 0 };
    eprintln!("error: {error}");
    write_termination_log(&error.to_string());
    error.exit_code()
}

/// `level` applies to Firesteel's own messages. `RUST_LOG` replaces the whole choice.
pub fn log_to_stderr(level: LevelFilter) {
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(format!("warn,firesteel={level}")));
    let subscriber = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(false);
    // An application that has set up its own logging keeps it.
    subscriber.try_init().ok();
}

/// Leaves the cause of a failure where the operator finds it. Outside a pod there is no such file.
pub fn write_termination_log(cause: &str) {
    let Ok(mut log) = std::fs::OpenOptions::new().write(true).truncate(true).open(TERMINATION_LOG) else { return };
    if let Err(error) = log.write_all(&cause.as_bytes()[..cause.floor_char_boundary(TERMINATION_LOG_BYTES)]) {
        tracing::warn!(%error, "cannot write {TERMINATION_LOG}");
    }
}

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

/// Calls `handle`, on a thread of its own, at the first SIGINT or SIGTERM from now on.
///
/// As a pod's first process, a driver would otherwise ignore them.
pub fn on_signal(handle: impl FnOnce(Interrupted) + Send + 'static) -> io::Result<()> {
    let mut handle = Some(handle);
    on_signals(move |signal| handle.take().into_iter().for_each(|handle| handle(signal)))
}

/// The same, at each of them.
pub fn on_signals(mut handle: impl FnMut(Interrupted) + Send + 'static) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate) = {
        let _inside = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    let listen = move || {
        loop {
            handle(runtime.block_on(async {
                tokio::select! {
                    _ = interrupt.recv() => Interrupted::Interrupt,
                    _ = terminate.recv() => Interrupted::Terminate,
                }
            }));
        }
    };
    std::thread::Builder::new().name("signals".to_owned()).spawn(listen).map(drop)
}
