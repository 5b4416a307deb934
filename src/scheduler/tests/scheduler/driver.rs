//! A driver with no executors behind it: the test says how each task ends.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_conf::SparkConf;
use firesteel_scheduler::allocation::{Decision, ExecutorAllocationManager};
use firesteel_scheduler::*;

pub type JobResult = Result<Option<MapOutputStatistics>, JobFailure>;

/// Every shuffle here has this many reducers.
const REDUCERS: usize = 2;

pub fn dataset(num_partitions: usize, determinism: Determinism, inputs: &[&Arc<Shuffle>]) -> Arc<Lineage> {
    let dependencies = inputs.iter().map(|&input| Dependency::Shuffle(input.clone(), Partitions::Unknown)).collect();
    let mut lineage = Lineage::new("dataset", num_partitions, dependencies);
    lineage.determinism = determinism;
    Arc::new(lineage)
}

pub fn shuffle_of(id: u32, input: Arc<Lineage>) -> Arc<Shuffle> {
    Arc::new(Shuffle { id: ShuffleId(id), num_reducers: REDUCERS, input })
}

pub fn shuffle(id: u32, num_maps: usize, inputs: &[&Arc<Shuffle>]) -> Arc<Shuffle> {
    shuffle_of(id, dataset(num_maps, Determinism::Determinate, inputs))
}

pub fn map(shuffle: u32) -> StageKind {
    StageKind::ShuffleMap(ShuffleId(shuffle))
}

pub fn exception(retryable: bool) -> TaskFailure {
    TaskFailure::Exception { class: Some("DIVIDE_BY_ZERO".to_owned()), message: "boom".to_owned(), retryable }
}

pub fn partitions(tasks: &[TaskDescription]) -> Vec<usize> {
    let mut partitions: Vec<_> = tasks.iter().map(|task| task.partition).collect();
    partitions.sort_unstable();
    partitions
}

/// Checks, with every event, the promises that [`Action`] makes.
pub struct Driver {
    pub scheduler: Scheduler,
    pub outputs: MapOutputRegistry,
    pub commits: OutputCommitCoordinator,
    pub now: Instant,
    pub running: BTreeMap<TaskId, TaskDescription>,
    pub killed: HashSet<TaskId>,
    pub results: BTreeMap<JobId, JobResult>,
    pub delivered: BTreeMap<JobId, Vec<usize>>,
    pub log: Vec<Action>,
    /// What the next jobs carry.
    pub properties: JobProperties,
    pub allocation: Option<ExecutorAllocationManager>,
    pub decisions: Vec<Decision>,
    open_attempts: BTreeMap<StageId, u32>,
    next_job: u32,
}

impl Driver {
    /// With executors `a`, `b`, and so on.
    pub fn new(slots: &[usize]) -> Self {
        Self::with_conf(&SparkConf::new(), slots)
    }

    pub fn with_conf(settings: &SparkConf, slots: &[usize]) -> Self {
        let tasks = TaskScheduler::new(settings).unwrap();
        let mut driver = Self {
            scheduler: Scheduler::new(DagScheduler::new(settings).unwrap(), tasks),
            outputs: MapOutputRegistry::new(),
            commits: OutputCommitCoordinator::new(),
            now: Instant::now(),
            running: BTreeMap::new(),
            killed: HashSet::new(),
            results: BTreeMap::new(),
            delivered: BTreeMap::new(),
            log: Vec::new(),
            properties: JobProperties::default(),
            allocation: None,
            decisions: Vec::new(),
            open_attempts: BTreeMap::new(),
            next_job: 0,
        };
        // The newest executor is the first to get a task.
        for (name, &slots) in ('a'..='z').zip(slots).collect::<Vec<_>>().into_iter().rev() {
            driver.add_executor(&name.to_string(), slots);
        }
        driver
    }

    pub fn send(&mut self, event: Event) -> Vec<Action> {
        self.allocation.iter_mut().for_each(|allocation| allocation.observe(&event, self.now));
        let actions = self.scheduler.handle(event, self.now, &mut self.outputs, &mut self.commits);
        actions.iter().for_each(|action| self.apply(action));
        assert_eq!(self.scheduler.task_scheduler().demand().running, self.running.len());
        self.log.extend(actions.iter().cloned());
        let decisions =
            self.allocation.as_mut().map(|it| it.decide(&actions, &self.scheduler, &self.outputs, self.now));
        for decision in decisions.unwrap_or_default() {
            self.decisions.push(decision.clone());
            if let Decision::Retire { executor, .. } = decision {
                self.decommission(executor.as_str());
            }
        }
        assert!(self.next_deadline().is_none_or(|at| at > self.now), "the event loop would spin");
        actions
    }

    fn next_deadline(&self) -> Option<Instant> {
        let allocation = self.allocation.as_ref().and_then(ExecutorAllocationManager::next_deadline);
        self.scheduler.next_deadline().into_iter().chain(allocation).min()
    }

    fn apply(&mut self, action: &Action) {
        match action {
            Action::LaunchTask(task) => {
                assert_eq!(self.open_attempts.get(&task.stage.stage), Some(&task.stage.attempt), "a zombie launched");
                assert!(self.running.insert(task.id, task.clone()).is_none());
            }
            Action::KillTask { task, executor, .. } => {
                assert_eq!(self.running[task].executor, *executor);
                assert!(self.killed.insert(*task), "killed twice");
            }
            Action::TaskEnded { task, failure } => {
                assert_eq!(self.running.remove(&task.id).is_none(), *failure == Some(TaskFailure::Resubmitted));
            }
            Action::DeliverResult { job, index } => {
                let delivered = self.delivered.get_mut(job).unwrap();
                assert!(!delivered.contains(index) && !self.results.contains_key(job));
                delivered.push(*index);
            }
            Action::JobStarted { job, .. } => assert!(self.delivered.insert(*job, Vec::new()).is_none()),
            Action::JobEnded { job, result } => {
                assert!(self.delivered.contains_key(job) && self.results.insert(*job, result.clone()).is_none());
            }
            Action::StageSubmitted { stage, attempt, num_tasks } => {
                assert!(*num_tasks > 0);
                assert!(self.open_attempts.insert(stage.id, *attempt).is_none(), "two live attempts");
            }
            Action::StageCompleted { stage, .. } => {
                assert_eq!(self.open_attempts.remove(&stage.stage), Some(stage.attempt));
            }
            Action::KillExecutor { .. }
            | Action::DropCachedBlocks { .. }
            | Action::MergeAccumulators { .. }
            | Action::ExclusionChanged { .. } => {}
        }
    }

    pub fn next_job(&mut self) -> JobId {
        self.next_job += 1;
        JobId(self.next_job - 1)
    }

    pub fn submit(&mut self, lineage: Arc<Lineage>, partitions: Vec<usize>) -> JobId {
        let job = self.next_job();
        self.send(Event::JobSubmitted { job, lineage, partitions, properties: self.properties.clone() });
        job
    }

    /// Submits a job of `num_partitions` tasks that read `inputs`.
    pub fn collect(&mut self, num_partitions: usize, inputs: &[&Arc<Shuffle>]) -> JobId {
        self.submit(dataset(num_partitions, Determinism::Determinate, inputs), (0..num_partitions).collect())
    }

    pub fn run_map_stage(&mut self, shuffle: &Arc<Shuffle>) -> JobId {
        let job = self.next_job();
        self.send(Event::MapStageSubmitted { job, shuffle: shuffle.clone(), properties: self.properties.clone() });
        job
    }

    pub fn cancel(&mut self, job: JobId) {
        self.send(Event::JobCancelled { job, reason: "by the test".to_owned() });
    }

    pub fn add_executor(&mut self, name: &str, slots: usize) {
        self.send(Event::ExecutorAdded { executor: ExecutorId::new(name), host: None, cores: slots as u32 });
    }

    pub fn add_executor_on(&mut self, host: &str, name: &str, cores: u32) {
        self.send(Event::ExecutorAdded { executor: ExecutorId::new(name), host: Some(HostId::new(host)), cores });
    }

    pub fn decommission(&mut self, name: &str) {
        self.send(Event::ExecutorDecommissioned { executor: ExecutorId::new(name) });
    }

    pub fn disconnect(&mut self, name: &str) {
        self.send(Event::ExecutorDisconnected { executor: ExecutorId::new(name) });
    }

    pub fn lose(&mut self, name: &str, caused_by_app: bool) {
        let reason = ExecutorLossReason { message: "its pod ended".to_owned(), caused_by_app };
        self.send(Event::ExecutorLost { executor: ExecutorId::new(name), reason });
    }

    /// The running tasks of a stage that have not been told to stop, oldest first.
    pub fn tasks(&self, kind: StageKind) -> Vec<TaskDescription> {
        self.running.values().filter(|task| task.kind == kind && !self.killed.contains(&task.id)).cloned().collect()
    }

    pub fn result_tasks(&self, job: JobId) -> Vec<TaskDescription> {
        self.tasks(StageKind::Result(job))
    }

    /// The executors of a job's running result tasks, oldest first.
    pub fn placement(&self, job: JobId) -> String {
        self.result_tasks(job).iter().map(|task| task.executor.as_str()).collect()
    }

    /// Every task so far.
    pub fn launched(&self) -> Vec<&TaskDescription> {
        self.log
            .iter()
            .filter_map(|action| if let Action::LaunchTask(task) = action { Some(task) } else { None })
            .collect()
    }

    /// A map task writes 10 and 20 bytes, in 1 and 2 rows.
    pub fn succeed(&mut self, task: &TaskDescription) -> Vec<Action> {
        let output = match task.kind {
            StageKind::ShuffleMap(_) => TaskOutput::Map(MapSizes { bytes: vec![10, 20], rows: vec![1, 2] }),
            StageKind::Result(_) => TaskOutput::Result { size: 1 },
        };
        self.send(Event::TaskEnded { task: task.id, outcome: Ok(output) })
    }

    pub fn fail(&mut self, task: &TaskDescription, failure: TaskFailure) -> Vec<Action> {
        self.send(Event::TaskEnded { task: task.id, outcome: Err(failure) })
    }

    pub fn fail_fetch(&mut self, task: &TaskDescription, shuffle: u32, source: &ExecutorId) {
        let executor = Some(source.clone());
        let failure = FetchFailure { shuffle: ShuffleId(shuffle), executor, message: "refused".to_owned() };
        self.fail(task, TaskFailure::FetchFailed(failure));
    }

    /// Who holds the output of a shuffle's first map task.
    pub fn first_holder(&self, shuffle: u32) -> ExecutorId {
        self.outputs.statuses(ShuffleId(shuffle)).unwrap()[0].executor.clone()
    }

    /// Lets tasks of a stage succeed for as long as it has any.
    pub fn finish(&mut self, kind: StageKind) {
        while let Some(task) = self.tasks(kind).first() {
            self.succeed(task);
        }
    }

    /// Moves the clock to the next deadline. Returns false if there is none.
    pub fn wait(&mut self) -> bool {
        let Some(deadline) = self.next_deadline() else { return false };
        self.now = self.now.max(deadline);
        self.send(Event::DeadlineReached);
        true
    }

    /// Lets some time pass, and meets each deadline in it.
    pub fn pass(&mut self, millis: u64) {
        let end = self.now + Duration::from_millis(millis);
        while self.next_deadline().is_some_and(|at| at <= end) {
            self.wait();
        }
        self.now = end;
    }

    /// Lets everything succeed, and checks that nothing is left.
    pub fn drain(&mut self) {
        while !self.running.is_empty() || self.wait() {
            if let Some(task) = self.running.values().next().cloned() {
                self.succeed(&task);
            }
        }
        self.assert_at_rest();
    }

    pub fn assert_at_rest(&self) {
        assert_eq!(self.results.len(), self.next_job as usize, "a job hangs");
        assert_eq!(self.open_attempts, BTreeMap::new());
        assert_eq!(self.scheduler.dag_scheduler().num_stages(), 0);
        assert_eq!(self.scheduler.task_scheduler().num_task_sets(), 0);
        assert_eq!(self.scheduler.task_scheduler().demand(), Demand::default());
        assert_eq!(self.scheduler.next_deadline(), None);
    }

    /// The number of tasks in each attempt so far at stages of this kind.
    pub fn attempts(&self, kind: StageKind) -> Vec<usize> {
        let size = |action: &Action| match action {
            Action::StageSubmitted { stage, num_tasks, .. } if stage.kind == kind => Some(*num_tasks),
            _ => None,
        };
        self.log.iter().filter_map(size).collect()
    }

    pub fn resubmitted(&self) -> usize {
        let is_resubmitted =
            |action: &&Action| matches!(action, Action::TaskEnded { failure: Some(TaskFailure::Resubmitted), .. });
        self.log.iter().filter(is_resubmitted).count()
    }

    pub fn failure(&self, job: JobId) -> JobFailure {
        self.results[&job].clone().unwrap_err()
    }
}
