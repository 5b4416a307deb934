use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;
use std::{io, mem};

use firesteel_conf::{ConfError, SparkConf};
use parking_lot::Mutex;

use crate::status::{self, AppStatusStore, Redactor};
use crate::{BoxError, ListenerEvent, conf, threads};

/// Hears of events in order, on a thread of its own. If it falls too far behind it misses some.
pub trait SparkListener: Send + Sync + 'static {
    /// Prepares a listener that was given to the builder, once `conf` has `spark.app.id`. An error fails the start.
    fn start(&self, _conf: &SparkConf) -> Result<(), BoxError> {
        Ok(())
    }

    /// Whether it must hear of every event, however many then wait in memory.
    fn is_lossless(&self) -> bool {
        false
    }

    /// Handles an event that happened at `time`.
    fn on_event(&self, event: &ListenerEvent, time: SystemTime);
}

type Posted = Arc<(ListenerEvent, SystemTime)>;

struct Queue {
    sender: mpsc::Sender<Posted>,
    /// How many more events it takes.
    room: Arc<AtomicUsize>,
    has_dropped: bool,
}

#[derive(Default)]
struct State {
    is_started: bool,
    queues: Vec<Queue>,
    /// What runs each listener that waits for the bus to start.
    waiting: Vec<Box<dyn FnOnce() + Send>>,
    threads: Vec<JoinHandle<()>>,
}

/// Passes events to listeners. Posting never waits for one.
pub(crate) struct LiveListenerBus {
    /// It is told on the posting thread, because that takes less time than queueing, and it must miss nothing.
    pub(crate) status: Arc<AppStatusStore>,
    /// Why the application has failed. The first cause counts.
    pub(crate) failure: OnceLock<String>,
    redactor: Redactor,
    capacity: usize,
    /// `None` once stopped.
    state: Mutex<Option<State>>,
}

impl LiveListenerBus {
    pub(crate) fn new(conf: &SparkConf) -> Result<Arc<Self>, ConfError> {
        Ok(Arc::new(Self {
            status: Arc::new(AppStatusStore::new(conf)?),
            failure: OnceLock::new(),
            redactor: Redactor::new(conf)?,
            capacity: conf.get(&conf::LISTENER_QUEUE_CAPACITY)?,
            state: Mutex::new(Some(State::default())),
        }))
    }

    pub(crate) fn add(&self, listener: Arc<dyn SparkListener>) -> io::Result<()> {
        let room = Arc::new(AtomicUsize::new(if listener.is_lossless() { usize::MAX / 2 } else { self.capacity }));
        let Some(state) = &mut *self.state.lock() else { return Ok(()) };
        let (sender, receiver) = mpsc::channel::<Posted>();
        state.queues.push(Queue { sender, room: room.clone(), has_dropped: false });
        state.waiting.push(Box::new(move || {
            for posted in receiver {
                room.fetch_add(1, Ordering::Relaxed);
                // A listener that panics still gets the next event.
                drop(threads::catch_panic(|| listener.on_event(&posted.0, posted.1)));
            }
        }));
        if state.is_started { state.start_threads() } else { Ok(()) }
    }

    /// Begins delivery, with the events that have queued so far.
    pub(crate) fn start(&self) -> io::Result<()> {
        let Some(state) = &mut *self.state.lock() else { return Ok(()) };
        state.is_started = true;
        state.start_threads()
    }

    pub(crate) fn post(&self, mut event: ListenerEvent) {
        event.redact(&self.redactor);
        let Some(state) = &mut *self.state.lock() else { return };
        let time = status::now();
        self.status.record(&event, time);
        if state.queues.is_empty() {
            return;
        }
        let posted = Arc::new((event, time));
        for queue in &mut state.queues {
            if queue.room.load(Ordering::Relaxed) > 0 {
                queue.room.fetch_sub(1, Ordering::Relaxed);
                queue.sender.send(posted.clone()).ok();
            } else if !mem::replace(&mut queue.has_dropped, true) {
                let setting = conf::LISTENER_QUEUE_CAPACITY.key();
                tracing::warn!(setting, "a listener is too slow, and is missing events");
            }
        }
    }

    /// Delivers what is queued and then the application's end, even to a full queue, and ends the threads.
    pub(crate) fn stop(&self) {
        let Some(State { queues, threads, .. }) = self.state.lock().take() else { return };
        let panic = || thread::panicking().then(|| "the driver panicked".to_owned());
        let mut end = ListenerEvent::ApplicationEnd { failure: self.failure.get().cloned().or_else(panic) };
        end.redact(&self.redactor);
        let posted = Arc::new((end, status::now()));
        self.status.record(&posted.0, posted.1);
        queues.into_iter().for_each(|queue| drop(queue.sender.send(posted.clone())));
        threads.into_iter().for_each(threads::join);
    }
}

impl State {
    fn start_threads(&mut self) -> io::Result<()> {
        for listen in mem::take(&mut self.waiting) {
            self.threads.push(thread::Builder::new().name("listener".to_owned()).spawn(listen)?);
        }
        Ok(())
    }
}
