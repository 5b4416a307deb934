//! Executors that read shuffles and the cache, ask to commit, and report.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel_kubernetes::PodState;
use firesteel_scheduler::*;

use super::checks::Rows;
use super::driver::{FromExecutor, number};
use super::world::{Message, World};

/// After this many milliseconds of silence the driver gives an executor up.
const HEARTBEAT_TIMEOUT: u64 = 20_000;

#[derive(Clone, Debug)]
pub enum ToExecutor {
    Launch(TaskDescription),
    Kill(TaskId),
    MayCommit(TaskId, bool),
    Decommission,
    Stop,
    /// The driver has closed the connection.
    HangUp,
}

/// A task reads at its launch and then takes these steps, so that anything can happen in between.
#[derive(Clone, Debug)]
pub enum Step {
    Computed,
    Committed,
}

struct Task {
    description: TaskDescription,
    input: Result<Rows, FetchFailure>,
    /// The blocks that it will cache.
    blocks: Vec<((RddId, usize), Rows)>,
    is_killed: bool,
}

#[derive(Default)]
pub struct Executor {
    pub blocks: BTreeMap<(RddId, usize), Rows>,
    /// It is frozen or cut off until then.
    pub silent_until: Option<Instant>,
    /// Most of its tasks fail.
    pub is_broken: bool,
    tasks: BTreeMap<TaskId, Task>,
    outputs: BTreeMap<TaskId, (ShuffleId, Rows)>,
    is_decommissioning: bool,
}

impl World {
    pub fn start_executor(&mut self, id: u32, node: &str) {
        self.executors.insert(id, Executor::default());
        self.send(Message::FromExecutor(id, FromExecutor::Register(HostId::new(node))));
    }

    pub fn command(&mut self, id: u32, command: ToExecutor) {
        let Some(executor) = self.executors.get_mut(&id) else { return self.checks.count("message: lost") };
        match command {
            ToExecutor::Launch(description) => self.launch(id, description),
            ToExecutor::Kill(task) => executor.tasks.get_mut(&task).into_iter().for_each(|task| task.is_killed = true),
            ToExecutor::MayCommit(task, true) => self.post_within(0..300, Message::Step(id, task, Step::Committed)),
            ToExecutor::MayCommit(task, false) => self.finish(id, task, Some(TaskFailure::CommitDenied)),
            ToExecutor::Decommission => {
                executor.is_decommissioning = true;
                self.leave_if_idle(id);
            }
            ToExecutor::Stop => self.exit(id, PodState::Succeeded),
            ToExecutor::HangUp => self.crash(id),
        }
    }

    pub fn step(&mut self, id: u32, task: TaskId, step: Step) {
        let Some(executor) = self.executors.get_mut(&id) else { return };
        let is_broken = executor.is_broken;
        let Some(Task { description, input, blocks, is_killed }) = executor.tasks.get_mut(&task) else { return };
        let (description, is_killed) = (description.clone(), *is_killed);
        if let Err(failure) = input.clone() {
            return self.finish(id, task, Some(TaskFailure::FetchFailed(failure)));
        }
        for ((rdd, partition), rows) in std::mem::take(blocks) {
            self.executors.get_mut(&id).unwrap().blocks.insert((rdd, partition), rows);
            self.tell_driver(id, Event::BlockCached { rdd, partition, executor: ExecutorId::new(id) });
        }
        let commits = matches!(description.kind, StageKind::Result(job) if job.0 % 2 == 0);
        if is_killed && self.rng.u8(..4) > 0 {
            self.finish(id, task, Some(TaskFailure::Killed { reason: "as told".to_owned() }));
        } else if (is_broken && self.rng.u8(..4) > 0) || self.misfortune(30) {
            let retryable = is_broken || self.rng.u8(..20) > 0;
            self.finish(id, task, Some(TaskFailure::Exception { class: None, message: "boom".to_owned(), retryable }));
        } else if commits && matches!(step, Step::Computed) {
            self.send_at_least_once(Message::FromExecutor(id, FromExecutor::CanCommit(description)));
        } else {
            self.finish(id, task, None);
        }
    }

    /// Freezes an executor or cuts it off, for less than the driver's patience or for more.
    pub fn silence(&mut self, id: u32) {
        let millis = self.rng.u64(..2 * HEARTBEAT_TIMEOUT);
        self.note(format_args!("executor {id} falls silent for {millis} ms"));
        self.executors.get_mut(&id).unwrap().silent_until = Some(self.now + Duration::from_millis(millis));
        if millis > HEARTBEAT_TIMEOUT {
            self.post_within(HEARTBEAT_TIMEOUT..HEARTBEAT_TIMEOUT + 1, Message::HeartbeatsMissed(id));
        }
    }

    /// The driver sees the connection close, and the executor works on for a while before it does.
    pub fn break_link(&mut self, id: u32) {
        self.send(Message::FromExecutor(id, FromExecutor::HungUp));
        self.post_within(0..15_000, Message::ToExecutor(id, ToExecutor::HangUp));
    }

    pub fn evict_block(&mut self, id: u32) {
        if let Some(((rdd, partition), _)) = self.executors.get_mut(&id).unwrap().blocks.pop_first() {
            self.tell_driver(id, Event::BlockDropped { rdd, partition, executor: ExecutorId::new(id) });
        }
    }

    /// The driver can do without any of this news.
    fn tell_driver(&mut self, id: u32, event: Event) {
        if self.misfortune(20) {
            return self.checks.count("message: lost");
        }
        self.send_at_least_once(Message::FromExecutor(id, FromExecutor::News(event)));
    }

    fn launch(&mut self, id: u32, description: TaskDescription) {
        let lineage = match description.kind {
            StageKind::ShuffleMap(shuffle) => self.graph.shuffles[shuffle.0 as usize].input.clone(),
            StageKind::Result(job) => self.driver.lineages[&job].clone(),
        };
        let (task, mut blocks) = (description.id, Vec::new());
        let mut input = self.compute(id, &lineage, description.partition, &mut blocks);
        if let (Ok(rows), StageKind::ShuffleMap(shuffle)) = (&mut input, description.kind)
            && lineage.determinism == Determinism::Indeterminate
        {
            rows.insert((shuffle, description.partition, task));
        }
        let longest = if self.rng.u8(..10) == 0 { 4000 } else { 400 };
        self.post_within(1..longest, Message::Step(id, task, Step::Computed));
        self.executors.get_mut(&id).unwrap().tasks.insert(task, Task { description, input, blocks, is_killed: false });
    }

    fn compute(
        &mut self,
        reader: u32,
        dataset: &Arc<Lineage>,
        partition: usize,
        blocks: &mut Vec<((RddId, usize), Rows)>,
    ) -> Result<Rows, FetchFailure> {
        let block = dataset.cache.map(|rdd| (rdd, partition));
        let cached =
            block.and_then(|block| self.executors.keys().find_map(|&id| self.reach(reader, id)?.blocks.get(&block)));
        if let Some(rows) = cached.cloned() {
            self.checks.count("task: read the cache");
            return Ok(rows);
        }
        let mut rows = Rows::new();
        for dependency in &dataset.dependencies {
            match dependency {
                Dependency::Narrow(parent, _) => rows.extend(self.compute(reader, parent, partition, blocks)?),
                Dependency::Shuffle(shuffle, _) => self.fetch(reader, shuffle.id, &mut rows)?,
            }
        }
        blocks.extend(block.map(|block| (block, rows.clone())));
        Ok(rows)
    }

    fn fetch(&self, reader: u32, shuffle: ShuffleId, rows: &mut Rows) -> Result<(), FetchFailure> {
        for status in self.driver.outputs.statuses(shuffle)? {
            let refused =
                || FetchFailure { shuffle, executor: Some(status.executor.clone()), message: "refused".into() };
            let source = self.reach(reader, number(&status.executor)).ok_or_else(refused)?;
            rows.extend(&source.outputs.get(&status.task).expect("the output is where it is registered").1);
        }
        Ok(())
    }

    fn reach(&self, from: u32, to: u32) -> Option<&Executor> {
        self.executors.get(&to).filter(|executor| from == to || executor.silent_until.is_none_or(|at| at <= self.now))
    }

    fn finish(&mut self, id: u32, task: TaskId, failure: Option<TaskFailure>) {
        let executor = self.executors.get_mut(&id).unwrap();
        let Some(Task { description, input, .. }) = executor.tasks.remove(&task) else { return };
        let rows = input.unwrap_or_default();
        let outcome = match (failure, description.kind) {
            (Some(failure), _) => Err(failure),
            (None, StageKind::Result(_)) => Ok(TaskOutput::Result { size: 1 }),
            (None, StageKind::ShuffleMap(shuffle)) => {
                executor.outputs.insert(task, (shuffle, rows.clone()));
                let reducers = self.graph.shuffles[shuffle.0 as usize].num_reducers;
                let bytes = (0..reducers).map(|_| self.rng.u64(..100)).collect();
                Ok(TaskOutput::Map(MapSizes { bytes, rows: vec![1; reducers] }))
            }
        };
        self.send_at_least_once(Message::FromExecutor(id, FromExecutor::TaskEnded(task, outcome, rows)));
        self.leave_if_idle(id);
    }

    /// An executor that is being decommissioned hands its map output to a peer, and exits.
    fn leave_if_idle(&mut self, id: u32) {
        let executor = self.executors.get_mut(&id).unwrap();
        if !executor.is_decommissioning || !executor.tasks.is_empty() {
            return;
        }
        let outputs = executor.outputs.clone();
        if let Some(peer) = self.rng.choice(self.executors.keys()).copied().filter(|&peer| peer != id) {
            for (&task, &(shuffle, _)) in &outputs {
                self.checks.count("output: migrated");
                let (from, to) = (ExecutorId::new(id), ExecutorId::new(peer));
                self.tell_driver(id, Event::MapOutputMigrated { shuffle, task, from, to });
            }
            self.executors.get_mut(&peer).unwrap().outputs.extend(outputs);
        }
        self.post_within(0..100, Message::ToExecutor(id, ToExecutor::Stop));
    }
}
