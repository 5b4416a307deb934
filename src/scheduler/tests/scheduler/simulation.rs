//! Random graphs of shuffles on a cluster that keeps failing.
//!
//! A task's "data" is the set of indeterminate map tasks that went into it. A job whose result holds
//! two attempts at the same such task has mixed rows that do not belong together.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use firesteel_scheduler::*;

use crate::driver::*;

/// Shuffle, map index and the attempt that was read.
type Provenance = BTreeSet<(ShuffleId, usize, TaskId)>;

struct Executor {
    slots: usize,
    /// A dead executor serves nothing, whether or not the scheduler has heard.
    alive: bool,
    connected: bool,
}

struct Simulation {
    rng: Rng,
    driver: Driver,
    shuffles: Vec<Arc<Shuffle>>,
    jobs: HashMap<JobId, (Arc<Lineage>, usize)>,
    executors: BTreeMap<ExecutorId, Executor>,
    /// What each running task got when it fetched its input.
    inputs: HashMap<TaskId, Result<Provenance, FetchFailure>>,
    written: HashMap<TaskId, Provenance>,
    results: HashMap<JobId, Provenance>,
    /// The task that committed each partition of a job, and did not fail afterwards.
    committed: HashMap<(JobId, usize), TaskId>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut simulation = Self {
            rng: Rng::with_seed(seed),
            driver: Driver::new(&[]),
            shuffles: Vec::new(),
            jobs: HashMap::new(),
            executors: BTreeMap::new(),
            inputs: HashMap::new(),
            written: HashMap::new(),
            results: HashMap::new(),
            committed: HashMap::new(),
        };
        for id in 0..simulation.rng.u32(1..8) {
            let input = simulation.random_dataset();
            simulation.shuffles.push(shuffle_of(id, input));
        }
        (0..simulation.rng.usize(1..5)).for_each(|_| simulation.add_executor());
        simulation
    }

    fn random_dataset(&mut self) -> Arc<Lineage> {
        let inputs: Vec<_> = (0..self.rng.usize(0..4)).filter_map(|_| self.rng.choice(&self.shuffles)).collect();
        let determinism = if self.rng.u8(..5) == 0 { Determinism::Indeterminate } else { Determinism::Unordered };
        dataset(self.rng.usize(0..6), determinism, &inputs)
    }

    fn add_executor(&mut self) {
        let (name, slots) = (self.rng.u64(..).to_string(), self.rng.usize(1..4));
        self.executors.insert(ExecutorId::new(&name), Executor { slots, alive: true, connected: true });
        self.driver.add_executor(&name, slots);
    }

    fn submit(&mut self) {
        if self.rng.bool() {
            self.driver.run_map_stage(self.rng.choice(&self.shuffles).unwrap());
        } else {
            let lineage = self.random_dataset();
            let mut partitions: Vec<_> = (0..lineage.num_partitions).filter(|_| self.rng.u8(..5) > 0).collect();
            self.rng.shuffle(&mut partitions);
            let wanted = partitions.len();
            let job = self.driver.submit(lineage.clone(), partitions);
            self.jobs.insert(job, (lineage, wanted));
        }
    }

    fn lineage(&self, task: &TaskDescription) -> &Lineage {
        match task.kind {
            StageKind::ShuffleMap(shuffle) => &self.shuffles[shuffle.0 as usize].input,
            StageKind::Result(job) => &self.jobs[&job].0,
        }
    }

    fn fetch(&self, task: &TaskDescription) -> Result<Provenance, FetchFailure> {
        let mut provenance = Provenance::new();
        for dependency in &self.lineage(task).dependencies {
            let Dependency::Shuffle(input, _) = dependency else { continue };
            for status in self.driver.outputs.statuses(input.id)? {
                let source = self.executors.get(&status.executor).filter(|source| source.connected);
                if !source.expect("output is registered on a lost executor").alive {
                    let executor = Some(status.executor.clone());
                    return Err(FetchFailure { shuffle: input.id, executor, message: "refused".to_owned() });
                }
                provenance.extend(&self.written[&status.task]);
            }
        }
        Ok(provenance)
    }

    /// A task takes two steps, so that anything can happen between its fetch and its end.
    fn step_task(&mut self, faults: bool) {
        let Some(task) = self.rng.choice(self.driver.running.values()).cloned() else { return };
        let Some(input) = self.inputs.remove(&task.id) else {
            self.inputs.insert(task.id, self.fetch(&task));
            return;
        };
        let outcome = match input {
            Err(failure) => Err(TaskFailure::FetchFailed(failure)),
            _ if self.driver.killed.contains(&task.id) && self.rng.bool() => {
                Err(TaskFailure::Killed { reason: String::new() })
            }
            _ if !self.driver.commits.can_commit(task.stage.stage, task.partition, task.id) && self.rng.bool() => {
                Err(TaskFailure::CommitDenied)
            }
            _ if faults && self.rng.u8(..12) == 0 => Err(exception(self.rng.u8(..20) > 0)),
            Ok(provenance) => Ok(provenance),
        };
        match outcome {
            Ok(provenance) => self.succeed(&task, provenance),
            Err(failure) => drop(self.driver.fail(&task, failure)),
        }
    }

    fn succeed(&mut self, task: &TaskDescription, mut provenance: Provenance) {
        match task.kind {
            StageKind::ShuffleMap(shuffle) if self.lineage(task).determinism == Determinism::Indeterminate => {
                provenance.insert((shuffle, task.partition, task.id));
            }
            StageKind::Result(job) if self.driver.commits.can_commit(task.stage.stage, task.partition, task.id) => {
                assert_eq!(self.committed.insert((job, task.partition), task.id), None, "committed twice");
            }
            _ => {}
        }
        for action in self.driver.succeed(task) {
            if let Action::DeliverResult { job, .. } = action {
                self.results.entry(job).or_default().extend(&provenance);
            }
        }
        self.written.insert(task.id, provenance);
    }

    /// An executor dies, then its connection closes, then its pod's fate is known.
    fn decay(&mut self, id: &ExecutorId) {
        let executor = self.executors.get_mut(id).unwrap();
        if executor.alive {
            executor.alive = false;
        } else if executor.connected && self.rng.bool() {
            executor.connected = false;
            self.driver.disconnect(id.as_str());
        } else {
            self.executors.remove(id);
            self.driver.lose(id.as_str(), self.rng.bool());
            self.add_executor();
        }
    }

    fn dead_executor(&self) -> Option<ExecutorId> {
        self.executors.iter().find(|(_, executor)| !executor.alive).map(|(id, _)| id.clone())
    }

    fn step(&mut self) {
        match self.rng.u8(..100) {
            0..8 => self.submit(),
            8..10 => {
                let victim = self.rng.choice(self.executors.keys()).unwrap().clone();
                self.decay(&victim);
            }
            10..20 => self.dead_executor().iter().for_each(|id| self.decay(id)),
            20 => self.driver.cancel(JobId(self.rng.u32(..16))),
            21 => {
                let task = self.rng.choice(self.driver.running.keys()).copied().unwrap_or(TaskId(0));
                self.driver.send(Event::TaskKillRequested { task, reason: String::new() });
            }
            22..30 => {
                self.driver.now += Duration::from_millis(self.rng.u64(..250));
                self.driver.send(Event::DeadlineReached);
            }
            _ => self.step_task(true),
        }
        self.check_slots();
    }

    fn check_slots(&self) {
        let mut free = 0;
        for (id, executor) in &self.executors {
            let used = self.driver.running.values().filter(|task| task.executor == *id).count();
            let left = executor.slots.checked_sub(used).expect("more tasks than slots");
            free += if executor.connected { left } else { 0 };
        }
        assert_eq!(self.driver.scheduler.task_scheduler().free_slots(), free);
    }

    /// With no more faults, all must come to an end.
    fn settle(&mut self) {
        while let Some(id) = self.dead_executor() {
            self.decay(&id);
        }
        for _ in 0..20_000 {
            if self.driver.running.is_empty() && !self.driver.wait() {
                break;
            }
            self.step_task(false);
        }
        self.driver.assert_at_rest();
        self.check_slots();
    }

    fn check_results(&mut self) {
        for (job, (_, wanted)) in self.jobs.iter().filter(|(job, _)| self.driver.results[job].is_ok()) {
            let delivered: BTreeSet<_> = self.driver.delivered[job].iter().copied().collect();
            assert_eq!(delivered, (0..*wanted).collect());
        }
        for provenance in self.results.values() {
            let sources: BTreeSet<_> = provenance.iter().map(|&(shuffle, map, _)| (shuffle, map)).collect();
            assert_eq!(sources.len(), provenance.len(), "a result mixes attempts: {provenance:?}");
        }
        for shuffle in &self.shuffles {
            self.driver.send(Event::ShuffleReleased { shuffle: shuffle.id });
        }
        assert_eq!(self.driver.outputs.num_shuffles(), 0);
    }
}

#[test]
fn every_job_ends_with_each_partition_once_and_no_slot_leaks() {
    let mut endings = BTreeMap::<_, usize>::new();
    for seed in 0..1000 {
        let run = std::panic::catch_unwind(|| {
            let mut simulation = Simulation::new(seed);
            (0..300).for_each(|_| simulation.step());
            simulation.settle();
            simulation.check_results();
            simulation.driver.results
        });
        for result in run.unwrap_or_else(|_| panic!("seed {seed} failed")).into_values() {
            let ending = match result {
                Ok(_) => "succeeded",
                Err(JobFailure::TaskFailed { .. }) => "task failed",
                Err(JobFailure::FetchesFailed { .. }) => "fetches failed",
                Err(JobFailure::CannotRollBack { .. }) => "cannot roll back",
                Err(JobFailure::Cancelled { .. }) => "cancelled",
                Err(other) => panic!("seed {seed}: {other}"),
            };
            *endings.entry(ending).or_default() += 1;
        }
    }
    assert_eq!(endings.len(), 5, "the faults must be harsh enough to reach every ending: {endings:?}");
    assert!(endings["succeeded"] > endings.values().sum::<usize>() * 4 / 5, "{endings:?}");
}
