use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;
use std::{io, mem};

use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{
    ExecutorId, ExecutorLossReason, JobId, JobProperties, StageAttempt, StageInfo, TaskDescription, TaskFailure,
    TaskLocation,
};
use parking_lot::Mutex;

use crate::status::AppStatusStore;
use crate::{MetricsSnapshot, TaskMetrics, conf, threads};

/// Something that has happened in the application. A `failure` of `None` is a success.
#[derive(Clone, Debug)]
pub enum ListenerEvent {
    /// The driver has finished starting.
    ApplicationStart { name: String, id: String },
    /// The last event.
    ApplicationEnd,
    /// An executor is ready for tasks.
    ExecutorAdded { executor: ExecutorId, address: SocketAddr, cores: u32 },
    /// An executor that was added has been lost.
    ExecutorRemoved { executor: ExecutorId, reason: ExecutorLossReason },
    /// An executor has sent a heartbeat.
    ExecutorMetrics { executor: ExecutorId, metrics: MetricsSnapshot },
    /// An executor or a node was excluded from the application, or its time is up.
    Exclusion { target: TaskLocation, excluded: bool },
    /// A job was submitted. `stages` includes those that it will skip.
    JobStart { job: JobId, stages: Vec<StageInfo>, properties: JobProperties },
    /// A job is over.
    JobEnd { job: JobId, failure: Option<String> },
    /// An attempt at a stage began.
    StageSubmitted { stage: StageInfo, attempt: u32, num_tasks: usize },
    /// An attempt at a stage is over.
    StageCompleted { stage: StageAttempt, failure: Option<String> },
    /// A task was sent to its executor.
    TaskStart { task: TaskDescription },
    /// A task has ended. One whose output is lost in mid-stage ends a second time, as `Resubmitted`.
    /// It has `metrics` if its executor reported its end.
    TaskEnd { task: TaskDescription, failure: Option<TaskFailure>, metrics: Option<TaskMetrics> },
}

/// Hears of events in order, on a thread of its own. If it falls too far behind it misses some.
pub trait SparkListener: Send + Sync + 'static {
    /// Handles an event that happened at `time`.
    fn on_event(&self, event: &ListenerEvent, time: SystemTime);
}

type Posted = Arc<(ListenerEvent, SystemTime)>;

struct Queue {
    sender: mpsc::SyncSender<Posted>,
    dropped: u64,
}

#[derive(Default)]
struct State {
    is_started: bool,
    queues: Vec<Queue>,
    /// The listeners that wait for the bus to start.
    waiting: Vec<(Arc<dyn SparkListener>, mpsc::Receiver<Posted>)>,
    threads: Vec<JoinHandle<()>>,
}

/// Passes events to listeners. Posting never waits for one.
pub(crate) struct LiveListenerBus {
    /// It is told on the posting thread, because that takes less time than queueing, and it must miss nothing.
    pub(crate) status: Arc<AppStatusStore>,
    capacity: usize,
    /// `None` once stopped.
    state: Mutex<Option<State>>,
}

impl LiveListenerBus {
    pub(crate) fn new(conf: &SparkConf) -> Result<Arc<Self>, ConfError> {
        let capacity = conf.get(&conf::LISTENER_QUEUE_CAPACITY)?;
        Ok(Arc::new(Self {
            status: Arc::new(AppStatusStore::new(conf)?),
            capacity,
            state: Mutex::new(Some(State::default())),
        }))
    }

    pub(crate) fn add(&self, listener: Arc<dyn SparkListener>) -> io::Result<()> {
        let Some(state) = &mut *self.state.lock() else { return Ok(()) };
        let (sender, receiver) = mpsc::sync_channel(self.capacity);
        state.queues.push(Queue { sender, dropped: 0 });
        state.waiting.push((listener, receiver));
        if state.is_started { state.start_threads() } else { Ok(()) }
    }

    /// Begins delivery, with the events that have queued so far.
    pub(crate) fn start(&self) -> io::Result<()> {
        let Some(state) = &mut *self.state.lock() else { return Ok(()) };
        state.is_started = true;
        state.start_threads()
    }

    pub(crate) fn post(&self, event: ListenerEvent) {
        let time = SystemTime::now();
        let Some(state) = &mut *self.state.lock() else { return };
        self.status.record(&event, time);
        let posted = Arc::new((event, time));
        for queue in &mut state.queues {
            if queue.sender.try_send(posted.clone()).is_err() {
                queue.dropped += 1;
                if queue.dropped == 1 {
                    let setting = conf::LISTENER_QUEUE_CAPACITY.key();
                    tracing::warn!(setting, "a listener is too slow, and is missing events");
                }
            }
        }
    }

    /// Delivers what is queued and then the application's end, and ends the threads.
    pub(crate) fn stop(&self) {
        let Some(State { queues, threads, .. }) = self.state.lock().take() else { return };
        drop(queues);
        threads.into_iter().for_each(threads::join);
    }
}

impl State {
    fn start_threads(&mut self) -> io::Result<()> {
        for (listener, queue) in mem::take(&mut self.waiting) {
            self.threads.push(thread::Builder::new().name("listener".to_owned()).spawn(move || {
                // A listener that panics still gets the next event.
                let deliver = |event: &_, time| drop(threads::catch_panic(|| listener.on_event(event, time)));
                queue.into_iter().for_each(|posted| deliver(&posted.0, posted.1));
                // It does not go through the queue, so that a full one cannot lose it.
                deliver(&ListenerEvent::ApplicationEnd, SystemTime::now());
            })?);
        }
        Ok(())
    }
}
