use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use firesteel_scheduler::{TaskDescription, TaskFailure};
use parking_lot::Mutex;

use crate::accumulator::AccumulatorUpdates;
use crate::env::SparkEnv;
use crate::{
    Chunk, Chunks, MapShare, OperatorMetrics, ShuffleHandle, TaskError, TaskMemory, TaskMetrics, TaskReport, commit,
};

/// A running task's identity, and its way to the executor's services.
///
/// Its methods may block, and may be called from within an async runtime.
#[derive(Clone)]
pub struct TaskContext(Arc<Inner>);

type AccumulatorReport = Box<dyn FnOnce() -> Result<Bytes, TaskError> + Send>;
type OperatorReport = Box<dyn Fn() -> Vec<OperatorMetrics> + Send + Sync>;

struct Inner {
    description: TaskDescription,
    env: Arc<SparkEnv>,
    memory: TaskMemory,
    began: OnceLock<Instant>,
    metrics: Mutex<TaskMetrics>,
    operators: OnceLock<OperatorReport>,
    accumulators: Mutex<Vec<(u64, AccumulatorReport)>>,
    kill_reason: OnceLock<String>,
    /// A failure that the scheduler must hear of as such, whatever the task's code makes of the error.
    noted: OnceLock<TaskFailure>,
}

impl TaskContext {
    pub(super) fn new(description: TaskDescription, env: &Arc<SparkEnv>) -> Self {
        let memory = TaskMemory::new(&env.memory_manager);
        Self(Arc::new(Inner {
            description,
            env: env.clone(),
            memory,
            began: OnceLock::new(),
            metrics: Mutex::default(),
            operators: OnceLock::new(),
            accumulators: Mutex::default(),
            kill_reason: OnceLock::new(),
            noted: OnceLock::new(),
        }))
    }

    /// The index of the partition that the task computes.
    pub fn partition_id(&self) -> usize {
        self.0.description.partition
    }

    /// How many attempts at this partition came before, in this attempt at the stage.
    pub fn attempt_number(&self) -> u32 {
        self.0.description.attempt
    }

    /// A number that no other attempt at any task of the application has.
    pub fn task_attempt_id(&self) -> u64 {
        self.0.description.id.0
    }

    /// The executor that runs the task: `driver` on `local` masters.
    pub fn executor_id(&self) -> &str {
        self.0.env.executor_id.as_str()
    }

    /// The application's settings.
    pub fn conf(&self) -> &SparkConf {
        &self.0.env.conf
    }

    /// Whether the task should stop. This is checked between its chunks; check it too in any long loop.
    pub fn is_killed(&self) -> bool {
        self.0.kill_reason.get().is_some()
    }

    /// Folders for spill files. They exist, and are removed when the executor stops.
    pub fn local_dirs(&self) -> Vec<PathBuf> {
        self.0.env.block_manager.local_dirs()
    }

    /// The task's part of its process's memory budget.
    pub fn memory(&self) -> &TaskMemory {
        &self.0.memory
    }

    /// Counts what the task has read from a source, written or spilled. Speculation spares a slow task that has read
    /// many rows.
    pub fn update_metrics<T>(&self, update: impl FnOnce(&mut TaskMetrics) -> T) -> T {
        update(&mut self.0.metrics.lock())
    }

    /// Has `read` say what the task's operators have done, at each heartbeat and at its end.
    ///
    /// The task owns `read`, which therefore must not hold a `TaskContext`. Only the first call counts.
    pub fn report_operators(&self, read: impl Fn() -> Vec<OperatorMetrics> + Send + Sync + 'static) {
        self.0.operators.get_or_init(|| Box::new(read));
    }

    /// Reads some partitions of a shuffle: all that the first map task wrote to them, then the second, and so on.
    pub fn read_shuffle<C: Chunk>(
        &self,
        shuffle: &ShuffleHandle<C>,
        partitions: Range<usize>,
    ) -> Result<Chunks<C>, TaskError> {
        self.read_shuffle_of(MapShare::ALL, shuffle, partitions)
    }

    /// Like [`Self::read_shuffle`], but only what some of the map tasks wrote.
    pub fn read_shuffle_of<C: Chunk>(
        &self,
        maps: MapShare,
        shuffle: &ShuffleHandle<C>,
        partitions: Range<usize>,
    ) -> Result<Chunks<C>, TaskError> {
        self.0.env.shuffle_manager.reader(shuffle, maps, partitions, self)
    }

    /// Asks for the right to commit this partition's output, which one attempt has at a time.
    ///
    /// If it is refused the task fails, and is not charged for that.
    pub fn request_commit(&self) -> Result<(), TaskError> {
        if commit::can_commit(&self.0.env.commit_coordinator, &self.0.description, self)? {
            return Ok(());
        }
        self.0.noted.get_or_init(|| TaskFailure::CommitDenied);
        Err(TaskError::failed(TaskFailure::CommitDenied))
    }

    /// If the task succeeds, sends what `update` then gives to the [`crate::AccumulatorRegistration`] with this id.
    pub fn report_accumulator(&self, id: u64, update: impl FnOnce() -> Result<Bytes, TaskError> + Send + 'static) {
        self.0.accumulators.lock().push((id, Box::new(update)));
    }

    pub(super) fn take_accumulator_updates(&self) -> Result<AccumulatorUpdates, TaskError> {
        let reports = std::mem::take(&mut *self.0.accumulators.lock());
        reports.into_iter().map(|(id, update)| Ok((id, update()?))).collect()
    }

    pub(crate) fn env(&self) -> &SparkEnv {
        &self.0.env
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.0.description.epoch
    }

    pub(super) fn begin(&self) {
        self.0.began.get_or_init(Instant::now);
    }

    pub(super) fn report(&self) -> TaskReport {
        let Inner { description, began, metrics, memory, operators, .. } = &*self.0;
        let run_time = began.get().map(Instant::elapsed).unwrap_or_default();
        let metrics = TaskMetrics { run_time, peak_memory: memory.peak() as u64, ..*metrics.lock() };
        TaskReport { task: description.id, metrics, operators: operators.get().map(|read| read()).unwrap_or_default() }
    }

    /// Whether the task will fail, whatever its code does from now on.
    pub(crate) fn is_doomed(&self) -> bool {
        self.verdict(Ok(())).is_err()
    }

    /// Remembers `error` if it is a fetch failure, and returns it.
    pub(crate) fn note(&self, error: TaskError) -> TaskError {
        if let TaskError::FetchFailed(failure) = &error {
            self.0.noted.get_or_init(|| TaskFailure::FetchFailed(failure.clone()));
        }
        error
    }

    pub(super) fn kill(&self, reason: &str) {
        self.0.kill_reason.get_or_init(|| reason.to_owned());
        self.0.memory.interrupt();
    }

    /// What to report of a task whose code ended with `outcome`.
    ///
    /// A task that was killed or missed some input never succeeds, because it may have taken that for the end.
    pub(super) fn verdict<T>(&self, outcome: Result<T, TaskError>) -> Result<T, TaskFailure> {
        match (self.0.kill_reason.get(), self.0.noted.get()) {
            (Some(reason), _) => Err(TaskFailure::Killed { reason: reason.clone() }),
            (None, Some(failure)) => Err(failure.clone()),
            (None, None) => Ok(outcome?),
        }
    }
}

impl fmt::Debug for TaskContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.description.fmt(f)
    }
}
