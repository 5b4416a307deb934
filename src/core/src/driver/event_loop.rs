//! The one thread that owns the schedulers. It feeds them events and carries out their actions, and decides nothing.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use firesteel_scheduler::allocation::{Decision, ExecutorAllocationManager};
use firesteel_scheduler::{
    Action, Event, ExecutorId, ExecutorLossReason, HostId, JobId, JobProperties, Lineage, RddId, Scheduler, Shuffle,
    ShuffleId, StageId, StageKind, TaskDescription, TaskFailure, TaskId, TaskLocation, TaskOutput,
};

use super::job::JobUpdate;
use crate::accumulator::{self, AccumulatorUpdates};
use crate::env::{DriverServices, SparkEnv};
use crate::executor::{Command, StatusUpdate, TaskProgress};
use crate::stage::{ResultChunks, StageCode, TaskResult};
use crate::status::BlockSize;
use crate::storage::{BlockId, BlockManagerId};
use crate::{BoxError, ExecutorCommand, ListenerEvent, SchedulerBackend, TaskReport};

/// Why jobs fail once the loop has ended.
pub(super) const STOPPED: &str = "the SparkContext has been stopped";

/// What a job is to do.
pub(crate) enum JobKind {
    Result { code: StageCode, lineage: Arc<Lineage>, partitions: Vec<usize> },
    MapStage(Arc<Shuffle>),
}

/// What the rest of the driver tells the loop.
pub(crate) enum LoopMessage {
    JobSubmitted { job: JobId, kind: JobKind, properties: JobProperties, updates: mpsc::Sender<JobUpdate> },
    // One that the loop only passes on.
    Scheduler(Event),
    ShuffleCreated(ShuffleId, StageCode),
    ShuffleDropped(ShuffleId),
    BroadcastDropped(u64),
    TellExecutor(ExecutorId, Command),
    TellExecutors(Command),
    MapOutputMoved { shuffle: ShuffleId, task: TaskId, from: ExecutorId, to: ExecutorId },
    ExecutorAdded { executor: BlockManagerId, host: Option<HostId>, cores: u32 },
    ExecutorLeaving(ExecutorId, String),
    ExecutorDisconnected(ExecutorId),
    ExecutorLost(ExecutorId, ExecutorLossReason),
    TaskProgress(TaskProgress),
    TaskEnded(StatusUpdate),
    ShuffleCached(ShuffleId, RddId),
    // An event that must keep its place among those of the loop.
    Post(ListenerEvent),
    ApplicationFailed(String),
    Stop,
}

/// The way to the loop. Posting never blocks.
#[derive(Clone)]
pub(crate) struct SchedulerRef(Arc<mpsc::Sender<LoopMessage>>);

impl SchedulerRef {
    pub(super) fn channel() -> (Self, mpsc::Receiver<LoopMessage>) {
        let (sender, receiver) = mpsc::channel();
        (Self(Arc::new(sender)), receiver)
    }

    /// Once the loop has ended the message is dropped, and a job in it fails for want of a sender.
    pub(crate) fn post(&self, message: LoopMessage) {
        self.0.send(message).ok();
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

struct Code {
    stage: StageCode,
    /// The executors that hold the binary.
    shipped_to: HashSet<ExecutorId>,
}

pub(super) struct EventLoop {
    scheduler: Scheduler,
    allocation: Option<ExecutorAllocationManager>,
    backend: Arc<dyn SchedulerBackend>,
    env: Arc<SparkEnv>,
    services: DriverServices,
    code: HashMap<StageKind, Code>,
    running_stages: HashMap<StageId, StageKind>,
    jobs: HashMap<JobId, mpsc::Sender<JobUpdate>>,
    /// Those that have been added and not lost, and whether each has been told to leave.
    executors: HashMap<ExecutorId, bool>,
    /// The shuffles that hold a cached dataset's partitions.
    cached_shuffles: HashMap<ShuffleId, RddId>,
    /// The result of the task whose end is being handled.
    result: Option<ResultChunks>,
    accumulator_updates: AccumulatorUpdates,
    report: Option<TaskReport>,
}

impl EventLoop {
    pub(super) fn spawn(
        scheduler: Scheduler,
        backend: &Arc<dyn SchedulerBackend>,
        env: &Arc<SparkEnv>,
        services: &DriverServices,
        inbox: mpsc::Receiver<LoopMessage>,
    ) -> Result<JoinHandle<()>, BoxError> {
        let allocation = backend.executor_cores().map(|cores| ExecutorAllocationManager::new(&env.conf, cores));
        let mut event_loop = Self {
            scheduler,
            allocation: allocation.transpose()?.flatten(),
            backend: backend.clone(),
            env: env.clone(),
            services: services.clone(),
            code: HashMap::new(),
            running_stages: HashMap::new(),
            jobs: HashMap::new(),
            executors: HashMap::new(),
            cached_shuffles: HashMap::new(),
            result: None,
            accumulator_updates: Vec::new(),
            report: None,
        };
        Ok(thread::Builder::new().name("scheduler".to_owned()).spawn(move || event_loop.run(&inbox))?)
    }

    fn run(&mut self, inbox: &mpsc::Receiver<LoopMessage>) {
        loop {
            let message = match self.next_deadline() {
                Some(deadline) => inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())),
                None => inbox.recv().map_err(Into::into),
            };
            match message {
                Ok(LoopMessage::Stop) | Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return self.receive(LoopMessage::Stop);
                }
                Ok(message) => self.receive(message),
                Err(mpsc::RecvTimeoutError::Timeout) => self.handle(Event::DeadlineReached),
            }
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let allocation = self.allocation.as_ref().and_then(ExecutorAllocationManager::next_deadline);
        self.scheduler.next_deadline().into_iter().chain(allocation).min()
    }

    fn receive(&mut self, message: LoopMessage) {
        match message {
            LoopMessage::JobSubmitted { job, kind, properties, updates } => {
                self.jobs.insert(job, updates);
                match kind {
                    JobKind::Result { code, lineage, partitions } => {
                        self.add_code(StageKind::Result(job), code);
                        self.handle(Event::JobSubmitted { job, lineage, partitions, properties });
                    }
                    JobKind::MapStage(shuffle) => self.handle(Event::MapStageSubmitted { job, shuffle, properties }),
                }
            }
            LoopMessage::Scheduler(event) => self.handle(event),
            LoopMessage::ShuffleCreated(shuffle, code) => self.add_code(StageKind::ShuffleMap(shuffle), code),
            LoopMessage::ShuffleDropped(shuffle) => {
                // A job holds its shuffles until it has ended or has asked to be cancelled, so none needs this code.
                self.code.remove(&StageKind::ShuffleMap(shuffle));
                self.handle(Event::ShuffleReleased { shuffle });
                self.env.shuffle_manager.unregister(shuffle);
                self.send_to_all(&Command::RemoveShuffle(shuffle));
                if let Some(rdd) = self.cached_shuffles.remove(&shuffle) {
                    self.post(ListenerEvent::DatasetUnpersisted { rdd });
                }
            }
            LoopMessage::ShuffleCached(shuffle, rdd) => {
                self.cached_shuffles.insert(shuffle, rdd);
                self.post_blocks(shuffle);
            }
            LoopMessage::Post(event) => self.post(event),
            LoopMessage::TellExecutor(executor, command) => self.send(&executor, command),
            LoopMessage::TellExecutors(command) => self.send_to_all(&command),
            LoopMessage::MapOutputMoved { shuffle, task, from, to } => {
                // The copy may have arrived after its shuffle was removed.
                if !self.code.contains_key(&StageKind::ShuffleMap(shuffle)) {
                    self.send(&to, Command::RemoveShuffle(shuffle));
                }
                self.handle(Event::MapOutputMigrated { shuffle, task, from, to });
            }
            LoopMessage::BroadcastDropped(id) => {
                self.env.broadcast_manager.remove(id);
                self.send_to_all(&Command::RemoveBroadcast(id));
            }
            LoopMessage::ExecutorAdded { executor: BlockManagerId { executor_id: executor, address }, host, cores } => {
                tracing::info!(%executor, %address, cores, "executor added");
                self.executors.insert(executor.clone(), false);
                self.services.blocks.lock().add_executor(&executor, address);
                let address = address.to_string();
                self.post(ListenerEvent::ExecutorAdded {
                    executor: executor.clone(),
                    address,
                    host: host.clone(),
                    cores,
                });
                self.handle(Event::ExecutorAdded { executor, host, cores });
            }
            LoopMessage::ExecutorLeaving(executor, reason) => {
                self.executors.entry(executor.clone()).and_modify(|is_leaving| *is_leaving = true);
                self.services.blocks.lock().decommission(&executor);
                self.handle(Event::ExecutorDecommissioned { executor: executor.clone() });
                self.backend.retire_executor(&executor, reason);
            }
            LoopMessage::ExecutorDisconnected(executor) => {
                self.handle(Event::ExecutorDisconnected { executor: executor.clone() });
                self.withdraw_blocks(executor);
            }
            LoopMessage::ExecutorLost(executor, reason) => {
                if let Some(was_retired) = self.executors.remove(&executor) {
                    tracing::warn!(%executor, %reason, "executor lost");
                    self.handle(Event::ExecutorLost { executor: executor.clone(), reason: reason.clone() });
                    self.post(ListenerEvent::ExecutorRemoved { executor: executor.clone(), reason, was_retired });
                    self.withdraw_blocks(executor);
                    // It may have handed its blocks to others.
                    self.cached_shuffles.keys().for_each(|&shuffle| self.post_blocks(shuffle));
                }
            }
            LoopMessage::TaskProgress(TaskProgress(reports)) => {
                reports.iter().for_each(|report| self.note_progress(report));
                self.post(ListenerEvent::TaskProgress(reports));
            }
            LoopMessage::TaskEnded(StatusUpdate { outcome, report }) => {
                self.note_progress(&report);
                let task = self.report.insert(report).task;
                let outcome = outcome.map(|(result, accumulator_updates)| {
                    self.accumulator_updates = accumulator_updates;
                    result
                });
                let outcome = outcome.map(|result| match result {
                    TaskResult::Map(sizes) => TaskOutput::Map(sizes),
                    TaskResult::Chunks(chunks) => {
                        let size = chunks.size();
                        self.result = Some(chunks);
                        TaskOutput::Result { size }
                    }
                });
                self.handle(Event::TaskEnded { task, outcome });
                (self.result, self.report) = (None, None);
                self.accumulator_updates.clear();
            }
            LoopMessage::ApplicationFailed(reason) => {
                tracing::error!(reason, "the application has failed");
                self.services.listener_bus.failure.get_or_init(|| reason.clone());
                self.handle(Event::Stopped { reason });
            }
            LoopMessage::Stop => self.handle(Event::Stopped { reason: STOPPED.to_owned() }),
        }
    }

    fn handle(&mut self, event: Event) {
        let now = Instant::now();
        if let Some(allocation) = &mut self.allocation {
            allocation.observe(&event, now);
        }
        let (actions, decisions) = {
            let (mut outputs, mut commits) = (self.services.map_outputs.lock(), self.services.commits.lock());
            let actions = self.scheduler.handle(event, now, &mut outputs.registry, &mut commits);
            let decisions =
                self.allocation.as_mut().map(|it| it.decide(&actions, &self.scheduler, &outputs.registry, now));
            (actions, decisions.unwrap_or_default())
        };
        actions.into_iter().for_each(|action| self.act(action));
        for decision in decisions {
            match decision {
                Decision::RequestExecutors(total) => self.backend.request_total_executors(total),
                Decision::Retire { executor, reason } => self.receive(LoopMessage::ExecutorLeaving(executor, reason)),
            }
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::LaunchTask(task) => self.launch(task),
            Action::KillTask { task, executor, reason } => self.send(&executor, Command::KillTask { task, reason }),
            Action::KillExecutor { executor, reason } => {
                self.backend.kill_executor(&executor, ExecutorLossReason { message: reason, caused_by_app: false });
            }
            Action::DropCachedBlocks { rdd } => {
                let epoch = self.services.map_outputs.lock().registry.epoch();
                self.services.blocks.lock().drop_blocks(rdd, epoch);
                self.send_to_all(&Command::RemoveBlocks(BlockId::of_rdd(rdd)));
            }
            Action::MergeAccumulators { .. } => accumulator::merge(mem::take(&mut self.accumulator_updates)),
            Action::DeliverResult { job, index } => {
                if let Some((updates, chunks)) = self.jobs.get(&job).zip(self.result.take()) {
                    updates.send(JobUpdate::Result { index, chunks }).ok();
                }
            }
            Action::JobStarted { job, stages, properties } => {
                self.post(ListenerEvent::JobStart { job, stages, properties })
            }
            Action::JobEnded { job, result } => {
                self.code.remove(&StageKind::Result(job));
                self.post(ListenerEvent::JobEnd { job, failure: result.as_ref().err().map(ToString::to_string) });
                if let Some(updates) = self.jobs.remove(&job) {
                    updates.send(JobUpdate::Ended(result.map_err(Into::into))).ok();
                }
            }
            Action::StageSubmitted { stage, attempt, num_tasks } => {
                tracing::debug!(stage = %stage.id, attempt, name = stage.name, num_tasks, "stage submitted");
                self.running_stages.insert(stage.id, stage.kind);
                self.post(ListenerEvent::StageSubmitted { stage, attempt, num_tasks });
            }
            Action::StageCompleted { stage, failure } => {
                tracing::debug!(%stage, failure, "stage completed");
                if let Some(&StageKind::ShuffleMap(shuffle)) = self.running_stages.get(&stage.stage) {
                    self.post_blocks(shuffle);
                }
                self.recall_binary(stage.stage);
                self.post(ListenerEvent::StageCompleted { stage, failure });
            }
            Action::TaskEnded { task, failure } => self.task_ended(task, failure),
            Action::ExclusionChanged { target, excluded } => {
                tracing::warn!("{target} is {}", if excluded { "excluded" } else { "no longer excluded" });
                if let TaskLocation::Host(node) = &target {
                    self.backend.set_node_excluded(node.as_str(), excluded);
                }
                self.post(ListenerEvent::Exclusion { target, excluded });
            }
        }
    }

    fn launch(&mut self, task: TaskDescription) {
        tracing::debug!(stage = %task.stage, partition = task.partition, executor = %task.executor, task.speculative, "task started");
        self.post(ListenerEvent::TaskStart { task: task.clone() });
        let code = self.code.get_mut(&task.kind).expect("a stage's code is kept while a job includes it");
        let executor = task.executor.clone();
        let binary = code.shipped_to.insert(executor.clone()).then(|| code.stage.binary.clone());
        let partition = code.stage.partitions[task.partition].clone();
        self.send(&executor, Command::LaunchTask { task, partition, binary });
    }

    fn task_ended(&mut self, task: TaskDescription, failure: Option<TaskFailure>) {
        let TaskDescription { stage, partition, attempt, executor, .. } = &task;
        match &failure {
            None => tracing::debug!(%stage, partition, attempt, %executor, "task finished"),
            Some(TaskFailure::Killed { .. } | TaskFailure::Resubmitted) => {}
            // The job fails with this very message.
            Some(TaskFailure::Exception { retryable: false, .. }) => {}
            Some(failure) => {
                tracing::warn!(%stage, partition, attempt, %executor, %failure, "task failed");
            }
        }
        // A killed task may have finished its output after its shuffle was removed.
        if let StageKind::ShuffleMap(shuffle) = task.kind
            && !self.code.contains_key(&task.kind)
        {
            self.send(&task.executor, Command::RemoveShuffle(shuffle));
        }
        let (metrics, operators) =
            self.report.take_if(|it| it.task == task.id).map(|it| (it.metrics, it.operators)).unzip();
        self.post(ListenerEvent::TaskEnd { task, failure, metrics, operators: operators.unwrap_or_default() });
    }

    fn note_progress(&mut self, report: &TaskReport) {
        if let records @ 1.. = report.metrics.records_read() {
            self.handle(Event::TaskProgress { task: report.task, records });
        }
    }

    /// Tells listeners where the output of a shuffle is, if that is a cached dataset.
    fn post_blocks(&self, shuffle: ShuffleId) {
        let Some(&rdd) = self.cached_shuffles.get(&shuffle) else { return };
        let outputs = self.services.map_outputs.lock().registry.statuses(shuffle).unwrap_or_default();
        for (partition, output) in outputs.iter().enumerate() {
            let size = Some(BlockSize { memory: output.sizes.bytes.iter().sum(), disk: 0 });
            self.post(ListenerEvent::BlockUpdated { rdd, partition, executor: output.executor.clone(), size });
        }
    }

    fn add_code(&mut self, kind: StageKind, stage: StageCode) {
        self.code.insert(kind, Code { stage, shipped_to: HashSet::new() });
    }

    /// Has executors drop a stage's binary, with whatever its tasks have cached in it.
    fn recall_binary(&mut self, stage: StageId) {
        let Some(kind) = self.running_stages.remove(&stage) else { return };
        let holders = self.code.get_mut(&kind).map(|code| mem::take(&mut code.shipped_to)).unwrap_or_default();
        holders.iter().for_each(|executor| self.send(executor, Command::ForgetStage(kind)));
    }

    /// Stops other executors from waiting for the blocks of one that is gone.
    fn withdraw_blocks(&self, executor_id: ExecutorId) {
        let lost = self.services.blocks.lock().remove_executor(&executor_id);
        if let Some(lost) = lost {
            self.env.block_manager.executor_lost(&lost);
            self.send_to_all(&Command::PeerLost(lost));
        }
    }

    fn send(&self, executor: &ExecutorId, command: Command) {
        self.backend.send(executor, ExecutorCommand(command));
    }

    fn send_to_all(&self, command: &Command) {
        self.executors.keys().for_each(|executor| self.send(executor, command.clone()));
    }

    fn post(&self, event: ListenerEvent) {
        self.services.listener_bus.post(event);
    }
}
