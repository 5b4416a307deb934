//! The `Executor`, which runs tasks, and the process that hosts one.

mod process;
mod protocol;
mod task_context;
mod task_metrics;

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bytes::Bytes;
use firesteel_scheduler::conf::TASK_CPUS;
use firesteel_scheduler::{StageKind, TaskDescription, TaskFailure, TaskId};
use parking_lot::{Condvar, Mutex, MutexGuard};

pub use self::process::{ExecutorError, run_executor, run_executor_if_launched};
pub use self::protocol::ExecutorCommand;
pub(crate) use self::protocol::{Command, RegisterExecutor, Registration, StatusUpdate, TaskProgress};
pub use self::task_context::TaskContext;
pub use self::task_metrics::{OperatorMetrics, TaskMetrics, TaskReport};
use crate::closure::Closure;
use crate::env::SparkEnv;
use crate::memory::RunningTask;
use crate::plugin::ExecutorPlugins;
use crate::stage::{StageRunner, TaskResult};
use crate::{BoxError, Counter, TaskError, conf, threads};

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

#[derive(Default)]
struct State {
    stages: HashMap<StageKind, Arc<Stage>>,
    queue: VecDeque<Launch>,
    /// The tasks that are queued or running.
    tasks: HashMap<TaskId, TaskContext>,
    /// The threads that have a task and have not yet reported its end.
    busy: usize,
    is_stopped: bool,
}

impl State {
    fn has_work(&mut self) -> bool {
        self.busy > 0 || !self.queue.is_empty()
    }
}

struct Counters {
    succeeded: Counter,
    failed: Counter,
    killed: Counter,
    run_micros: Counter,
}

/// What the slots' threads share.
struct Slots {
    state: Mutex<State>,
    queued: Condvar,
    idle: Condvar,
    plugins: ExecutorPlugins,
    report: Box<dyn Fn(StatusUpdate) + Send + Sync>,
    counters: Counters,
}

/// Runs tasks, each on a thread that it has to itself.
pub(crate) struct Executor {
    env: Arc<SparkEnv>,
    slots: Arc<Slots>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Executor {
    /// Starts the plugins, and a thread for each slot. `report` is called once for every task.
    pub(crate) fn start(
        env: &Arc<SparkEnv>,
        cores: u32,
        report: impl Fn(StatusUpdate) + Send + Sync + 'static,
    ) -> Result<Self, BoxError> {
        let count = (cores as usize / env.conf.get(&TASK_CPUS)? as usize).max(1);
        env.memory_manager.set_slots(count);
        let slots = Arc::new(Slots {
            state: Mutex::default(),
            queued: Condvar::new(),
            idle: Condvar::new(),
            plugins: ExecutorPlugins::start(env)?,
            report: Box::new(report),
            counters: Counters {
                succeeded: env.metrics.counter("tasks.succeeded"),
                failed: env.metrics.counter("tasks.failed"),
                killed: env.metrics.counter("tasks.killed"),
                run_micros: env.metrics.counter("tasks.runMicros"),
            },
        });
        let weak = Arc::downgrade(&slots);
        env.metrics.gauge("tasks.active", move || weak.upgrade().map_or(0, |it| it.state.lock().tasks.len() as u64));
        env.metrics.gauge("executor.cores", move || cores.into());
        env.metrics.gauge("executor.slots", move || count as u64);
        let executor = Self { env: env.clone(), slots, threads: Mutex::default() };
        for slot in 0..count {
            let (slots, builder) = (executor.slots.clone(), thread::Builder::new().name(format!("task-{slot}")));
            let thread =
                builder.stack_size(TASK_STACK_SIZE).spawn(move || slots.serve()).inspect_err(|_| executor.stop())?;
            executor.threads.lock().push(thread);
        }
        Ok(executor)
    }

    pub(crate) fn handle(&self, command: Command) {
        match command {
            Command::LaunchTask { task, partition, binary } => self.launch(task, partition, binary),
            Command::KillTask { task, reason } => {
                if let Some(task) = self.slots.state.lock().tasks.get(&task) {
                    task.kill(&reason);
                }
            }
            Command::ForgetStage(stage) => {
                let removed = self.slots.state.lock().stages.remove(&stage);
                drop(removed);
            }
            Command::RemoveShuffle(shuffle) => self.env.shuffle_manager.unregister(shuffle),
            Command::RemoveBroadcast(id) => self.env.broadcast_manager.remove(id),
            Command::RemoveBlocks(blocks) => self.env.block_manager.remove(blocks),
            Command::PeerLost(peer) => self.env.block_manager.executor_lost(&peer),
            // Only a process can leave, and it sees to that itself.
            Command::Decommission => {}
            Command::Stop => self.stop(),
        }
    }

    fn launch(&self, description: TaskDescription, partition: Bytes, binary: Option<Closure>) {
        let mut state = self.slots.state.lock();
        if state.is_stopped {
            return;
        }
        if let Some(binary) = binary {
            state.stages.insert(description.kind, Arc::new(Stage { binary, runner: OnceLock::new() }));
        }
        let (id, stage) = (description.id, state.stages.get(&description.kind).cloned());
        let task = TaskContext::new(description, &self.env);
        state.tasks.insert(id, task.clone());
        state.queue.push_back(Launch { task, stage, partition });
        drop(state);
        self.slots.queued.notify_one();
    }

    /// `None` if no task is running.
    pub(crate) fn progress(&self) -> Option<TaskProgress> {
        let state = self.slots.state.lock();
        (!state.tasks.is_empty()).then(|| TaskProgress(state.tasks.values().map(TaskContext::report).collect()))
    }

    /// Waits until all tasks have been reported, and then hands the blocks to other executors.
    fn drain(&self) {
        self.slots.idle.wait_while(&mut self.slots.state.lock(), State::has_work);
        let is_on = |switch| self.env.conf.get(switch).unwrap_or(true);
        if is_on(&conf::MIGRATE_BLOCKS) {
            self.env.block_manager.migrate(is_on(&conf::MIGRATE_SHUFFLE_BLOCKS), is_on(&conf::MIGRATE_RDD_BLOCKS));
        }
    }

    /// Kills all tasks, ends the threads and stops the plugins.
    pub(crate) fn stop(&self) {
        let mut state = self.slots.state.lock();
        if mem::replace(&mut state.is_stopped, true) {
            return;
        }
        state.tasks.values().for_each(|task| task.kill("the executor is stopping"));
        self.slots.queued.notify_all();
        self.slots.idle.wait_while_for(&mut state, State::has_work, KILL_GRACE);
        let (stubborn, stages) = (state.busy, mem::take(&mut state.stages));
        drop((state, stages));
        match stubborn {
            0 => mem::take(&mut *self.threads.lock()).into_iter().for_each(threads::join),
            tasks => tracing::warn!(tasks, "some tasks have not heeded being killed"),
        }
        self.slots.plugins.stop();
    }
}

impl Slots {
    fn serve(&self) {
        let mut state = self.state.lock();
        loop {
            if let Some(launch) = state.queue.pop_front() {
                state.busy += 1;
                MutexGuard::unlocked(&mut state, || self.run(launch));
                state.busy -= 1;
                if !state.has_work() {
                    self.idle.notify_all();
                }
            } else if state.is_stopped {
                return;
            } else {
                self.queued.wait(&mut state);
            }
        }
    }

    fn run(&self, Launch { task, stage, partition }: Launch) {
        task.begin();
        let running = RunningTask::new(&task.env().memory_manager);
        self.plugins.task_started(&task);
        let outcome =
            threads::catch_panic(|| Ok((compute(&task, stage, &partition)?, task.take_accumulator_updates()?)));
        let outcome = task
            .verdict(outcome.unwrap_or_else(|message| Err(TaskError::failed(format!("the task panicked: {message}")))));
        self.plugins.task_ended(&task, outcome.as_ref().err());
        let report = task.report();
        // Its memory is given back first, or a task that waits for it would find nobody to wait for and give up.
        self.state.lock().tasks.remove(&report.task);
        drop((task, running));
        self.counters.run_micros.add(report.metrics.run_time.as_micros() as u64);
        let counter = match outcome {
            Ok(_) => &self.counters.succeeded,
            Err(TaskFailure::Killed { .. } | TaskFailure::CommitDenied) => &self.counters.killed,
            Err(_) => &self.counters.failed,
        };
        counter.add(1);
        (self.report)(StatusUpdate { outcome, report });
    }
}

fn compute(task: &TaskContext, stage: Option<Arc<Stage>>, partition: &[u8]) -> Result<TaskResult, TaskError> {
    if task.is_killed() {
        return Err(TaskError::Killed);
    }
    let stage = stage.ok_or_else(|| TaskError::failed("the task came without its stage"))?;
    let runner = stage.runner.get_or_init(|| task.env().closure_serializer.deserialize(&stage.binary)).clone()?;
    runner.run(partition, task)
}
