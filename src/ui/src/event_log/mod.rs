//! Event logs, in Spark's format: one JSON object for each line, in a file or a folder of them.
//!
//! ```text
//! LiveListenerBus --> EventLog --protocol--> Writer --> volume or Bucket --> reader --protocol--> AppStatusStore
//! ```

mod codec;
pub mod conf;
mod folder;
mod layout;
pub(crate) mod protocol;
pub(crate) mod reader;
mod writer;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use firesteel_conf::SparkConf;
use firesteel_core::{BoxError, ListenerEvent, SparkListener};
use parking_lot::Mutex;

pub use self::codec::Codec;
pub(crate) use self::folder::Folder;
pub use self::folder::{Bucket, LogFile, OpenBucket};
pub(crate) use self::layout::Log;
use self::protocol::Encoder;
use self::writer::Writer;

/// How long an event waits for others to be written with.
const GATHERING: Duration = Duration::from_millis(100);

/// The listener that writes the log which `spark.eventLog.*` describes.
pub struct EventLog {
    open_bucket: OpenBucket,
    running: Mutex<Option<Running>>,
}

struct Running {
    encoder: Encoder,
    writer: Arc<Writer>,
    changed: SyncSender<()>,
    /// Dropping it ends the thread's wait.
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl EventLog {
    /// The listener, unless `conf` wants no log. A bad setting is left for the driver's start to report.
    pub fn new(conf: &SparkConf, open_bucket: OpenBucket) -> Option<Self> {
        conf.get(&conf::ENABLED).unwrap_or(true).then(|| Self { open_bucket, running: Mutex::default() })
    }
}

impl SparkListener for EventLog {
    fn start(&self, conf: &SparkConf) -> Result<(), BoxError> {
        conf.get(&conf::ENABLED)?;
        conf::refuse_unsupported(conf)?;
        let folder = Folder::open(conf, &conf::DIR, self.open_bucket)?;
        let pause = if matches!(folder, Folder::Bucket(_)) { conf.get(&conf::UPLOAD_INTERVAL)? } else { GATHERING };
        let encoder = Encoder::new(&conf.get(&conf::EXCLUDED)?);
        let writer = Arc::new(Writer::create(folder, conf)?);
        let ((changed, changes), (stop, stopped), synced) = (mpsc::sync_channel(1), mpsc::channel(), writer.clone());
        let thread = thread::Builder::new()
            .name("event-log".to_owned())
            .spawn(move || keep_synced(&synced, &changes, &stopped, pause))?;
        *self.running.lock() = Some(Running { encoder, writer, changed, stop, thread });
        Ok(())
    }

    fn is_lossless(&self) -> bool {
        true
    }

    fn on_event(&self, event: &ListenerEvent, time: SystemTime) {
        let mut running = self.running.lock();
        let Some(Running { encoder, writer, changed, .. }) = &mut *running else { return };
        encoder.encode(event, time, |line| {
            writer.append(line);
            _ = changed.try_send(());
        });
        let is_over = matches!(event, ListenerEvent::ApplicationEnd { .. });
        if let Some(Running { writer, changed, stop, thread, .. }) = running.take_if(|_| is_over) {
            drop((changed, stop));
            _ = thread.join();
            if let Err(error) = writer.finish() {
                tracing::error!("cannot finish the event log in {}: {error}", writer.folder);
            }
        }
    }
}

/// Syncs soon after each change, but with `pause` between one time and the next.
fn keep_synced(writer: &Writer, changes: &Receiver<()>, stopped: &Receiver<()>, pause: Duration) {
    let runs_after = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    let mut is_behind = false;
    while (is_behind || changes.recv().is_ok()) && runs_after(GATHERING) {
        _ = changes.try_recv();
        let warn = |error: &_| tracing::warn!("cannot upload the event log, and will try again: {error}");
        is_behind = writer.sync().inspect_err(warn).is_err();
        if !runs_after(pause.saturating_sub(GATHERING)) {
            return;
        }
    }
}
