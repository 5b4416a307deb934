//! The `Executor`, which runs tasks, and the process that hosts one.

mod process;
mod protocol;
mod task_context;

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem};

use bytes::Bytes;
use firesteel_scheduler::{StageKind, TaskDescription, TaskId};
use parking_lot::Mutex;

pub use self::process::{ExecutorError, run_executor, run_executor_if_launched};
pub use self::protocol::ExecutorCommand;
pub(crate) use self::protocol::{Command, RegisterExecutor, Registration, StatusUpdate};
pub use self::task_context::TaskContext;
use crate::closure::Closure;
use crate::env::SparkEnv;
use crate::memory::RunningTask;
use crate::stage::{StageRunner, TaskResult};
use crate::{Counter, TaskError, threads};

/// Query plans are walked by recursion. Only the pages that are used take memory.
const TASK_STACK_SIZE: usize = 64 << 20;

/// How long a stopping executor waits for tasks that it has killed. A thread cannot be forced to end.
const KILL_GRACE: Duration = Duration::from_secs(2);

/// A stage's binary, which the first of its tasks decodes for all.
struct Stage {
    binary: Closure,
    runner: OnceLock<Result<Arc<dyn StageRunner>, TaskError>>,
}

struct Launch {
    task: TaskContext,
    stage: Option<Arc<Stage>>,
    partition: Bytes,
}

/// What the slots' threads share.
struct Slots {
    queue: Mutex<mpsc::Receiver<Launch>>,
    running: Arc<Mutex<HashMap<TaskId, TaskContext>>>,
    report: Box<dyn Fn(StatusUpdate) + Send + Sync>,
    succeeded: Counter,
    failed: Counter,
    /// Dropped with the last thread.
    _alive: mpsc::Sender<()>,
}

struct Pool {
    queue: mpsc::Sender<Launch>,
    threads: Vec<JoinHandle<()>>,
    ended: mpsc::Receiver<()>,
}

/// Runs tasks, each on a thread that it has to itself.
pub(crate) struct Executor {
    env: Arc<SparkEnv>,
    stages: Mutex<HashMap<StageKind, Arc<Stage>>>,
    running: Arc<Mutex<HashMap<TaskId, TaskContext>>>,
    pool: Mutex<Option<Pool>>,
}

impl Executor {
    /// Starts a thread for each slot. `report` is called once for every task.
    pub(crate) fn start(
        env: &Arc<SparkEnv>,
        slots: u32,
        report: impl Fn(StatusUpdate) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let ((queue, launches), (alive, ended)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new(Slots {
            queue: Mutex::new(launches),
            running: Arc::default(),
            report: Box::new(report),
            succeeded: env.metrics.counter("tasks.succeeded"),
            failed: env.metrics.counter("tasks.failed"),
            _alive: alive,
        });
        let spawn = |slot| {
            let shared = shared.clone();
            thread::Builder::new()
                .name(format!("task-{slot}"))
                .stack_size(TASK_STACK_SIZE)
                .spawn(move || shared.serve())
        };
        let threads = (0..slots).map(spawn).collect::<io::Result<_>>()?;
        let pool = Mutex::new(Some(Pool { queue, threads, ended }));
        Ok(Self { env: env.clone(), stages: Mutex::default(), running: shared.running.clone(), pool })
    }

    pub(crate) fn handle(&self, command: Command) {
        match command {
            Command::LaunchTask { task, partition, binary } => self.launch(task, partition, binary),
            Command::KillTask { task, reason } => {
                if let Some(task) = self.running.lock().get(&task) {
                    task.kill(&reason);
                }
            }
            Command::ForgetStage(stage) => drop(self.stages.lock().remove(&stage)),
            Command::RemoveShuffle(shuffle) => self.env.shuffle_manager.unregister(shuffle),
            Command::RemoveBroadcast(id) => self.env.broadcast_manager.remove(id),
            Command::PeerLost(peer) => self.env.block_manager.executor_lost(&peer),
            Command::Stop => self.stop(),
        }
    }

    fn launch(&self, description: TaskDescription, partition: Bytes, binary: Option<Closure>) {
        let mut stages = self.stages.lock();
        if let Some(binary) = binary {
            stages.insert(description.kind, Arc::new(Stage { binary, runner: OnceLock::new() }));
        }
        let (id, stage) = (description.id, stages.get(&description.kind).cloned());
        if let Some(pool) = &*self.pool.lock() {
            let task = TaskContext::new(description, &self.env);
            self.running.lock().insert(id, task.clone());
            pool.queue.send(Launch { task, stage, partition }).ok();
        }
    }

    /// Kills all tasks and ends the threads.
    pub(crate) fn stop(&self) {
        let Some(Pool { queue, threads, ended }) = self.pool.lock().take() else { return };
        drop(queue);
        self.running.lock().values().for_each(|task| task.kill("the executor is stopping"));
        match ended.recv_timeout(KILL_GRACE) {
            Err(mpsc::RecvTimeoutError::Disconnected) => threads.into_iter().for_each(threads::join),
            _ => tracing::warn!(tasks = self.running.lock().len(), "some tasks have not heeded being killed"),
        }
        drop(mem::take(&mut *self.stages.lock()));
    }
}

impl Slots {
    fn serve(&self) {
        loop {
            let Ok(Launch { task, stage, partition }) = self.queue.lock().recv() else { return };
            let id = TaskId(task.task_attempt_id());
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&task, stage, &partition)));
            let outcome = task.verdict(outcome.unwrap_or_else(|panic| {
                Err(TaskError::failed(format!("the task panicked: {}", threads::panic_message(&*panic))))
            }));
            // Its memory is given back before its slot is.
            self.running.lock().remove(&id);
            drop(task);
            if outcome.is_ok() { &self.succeeded } else { &self.failed }.add(1);
            (self.report)(StatusUpdate { task: id, outcome });
        }
    }
}

fn run(task: &TaskContext, stage: Option<Arc<Stage>>, partition: &[u8]) -> Result<TaskResult, TaskError> {
    if task.is_killed() {
        return Err(TaskError::Killed);
    }
    let stage = stage.ok_or_else(|| TaskError::failed("the task came without its stage"))?;
    let runner = stage.runner.get_or_init(|| task.env().closure_serializer.deserialize(&stage.binary)).clone()?;
    let _running = RunningTask::new(&task.env().memory_manager);
    runner.run(partition, task)
}
