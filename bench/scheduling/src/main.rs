//! Runs jobs on the real schedulers and made-up executors, and prints what a task cost, as JSON.
//!
//! Fair pools, locality, speculation, exclusion and dynamic allocation are all on, and all have work to do.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Parser;
use fastrand::Rng;
use firesteel_conf::SparkConf;
use firesteel_scheduler::allocation::{Decision, ExecutorAllocationManager};
use firesteel_scheduler::*;

/// The driver's own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CORES: u32 = 4;
const EXECUTORS_PER_NODE: usize = 5;
/// Each is in a pool of its own, and has a map stage and a result stage.
const JOBS: usize = 4;
const REDUCERS: usize = 8;

// One task in so many meets with each.
const FAILURE: u32 = 1000;
const SLOWNESS: u32 = 100;
const EXECUTOR_LOSS: u32 = 5000;

#[derive(Parser)]
#[command(about)]
struct Args {
    #[arg(long, value_parser = clap::value_parser!(u32).range(10..))]
    executors: u32,
    #[arg(long, value_parser = clap::value_parser!(u32).range(100..))]
    tasks: u32,
    /// How many times to run it all, each time with another seed.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
}

#[derive(Default)]
struct Figures {
    /// The time spent in the state machines.
    spent: Duration,
    launched: u64,
    speculative: u64,
    failed: u64,
    executors_lost: u64,
}

struct Cluster<'a> {
    scheduler: Scheduler,
    allocation: ExecutorAllocationManager,
    outputs: MapOutputRegistry,
    commits: OutputCommitCoordinator,
    rng: Rng,
    now: Instant,
    ends: BinaryHeap<Reverse<(Instant, TaskId)>>,
    running: HashMap<TaskId, TaskDescription>,
    /// Executors to remove and replace.
    doomed: Vec<ExecutorId>,
    executors_added: usize,
    jobs_left: usize,
    figures: &'a mut Figures,
}

impl Cluster<'_> {
    fn send(&mut self, event: Event) -> Result<()> {
        let began = Instant::now();
        self.allocation.observe(&event, self.now);
        let actions = self.scheduler.handle(event, self.now, &mut self.outputs, &mut self.commits);
        let decisions = self.allocation.decide(&actions, &self.scheduler, &self.outputs, self.now);
        self.figures.spent += began.elapsed();
        for action in actions {
            match action {
                Action::LaunchTask(task) => {
                    let millis = self.rng.u64(500..1500) * if self.rng.u32(..SLOWNESS) == 0 { 20 } else { 1 };
                    self.ends.push(Reverse((self.now + Duration::from_millis(millis), task.id)));
                    self.figures.launched += 1;
                    self.figures.speculative += u64::from(task.speculative);
                    self.running.insert(task.id, task);
                }
                Action::KillTask { task, .. } => self.ends.push(Reverse((self.now, task))),
                Action::KillExecutor { executor, .. } => self.doomed.push(executor),
                Action::TaskEnded { task, .. } => drop(self.running.remove(&task.id)),
                Action::JobEnded { result, .. } => {
                    result?;
                    self.jobs_left -= 1;
                }
                _ => {}
            }
        }
        for decision in decisions {
            if let Decision::Retire { executor, .. } = decision {
                self.send(Event::ExecutorDecommissioned { executor })?;
            }
        }
        Ok(())
    }

    fn add_executor(&mut self) -> Result<()> {
        let index = self.executors_added;
        self.executors_added += 1;
        let host = Some(HostId::new(index / EXECUTORS_PER_NODE));
        self.send(Event::ExecutorAdded { executor: ExecutorId::new(index), host, cores: CORES })
    }

    /// Half of the jobs' map tasks prefer an executor each, as if their input were cached, and half a node.
    fn submit(&mut self, index: usize, num_tasks: usize) -> Result<()> {
        let mut source = Lineage::new("source", num_tasks / 2, Vec::new());
        let location = |executor: usize| match index % 2 {
            0 => TaskLocation::Executor(ExecutorId::new(executor)),
            _ => TaskLocation::Host(HostId::new(executor / EXECUTORS_PER_NODE)),
        };
        let locations: Vec<_> = (0..self.executors_added).map(location).collect();
        source.locations = (0..num_tasks / 2).map(|_| Vec::from_iter(self.rng.choice(&locations).cloned())).collect();
        let shuffle = Shuffle { id: ShuffleId(index as u32), num_reducers: REDUCERS, input: Arc::new(source) };
        let input = Dependency::Shuffle(Arc::new(shuffle), Partitions::Unknown);
        let lineage = Arc::new(Lineage::new("result", num_tasks - num_tasks / 2, vec![input]));
        let mut properties = JobProperties::default();
        properties.set(JobProperties::POOL, Some(&index.to_string()));
        let partitions = (0..lineage.num_partitions).collect();
        self.send(Event::JobSubmitted { job: JobId(index as u32), lineage, partitions, properties })
    }

    fn step(&mut self) -> Result<()> {
        if let Some(executor) = self.doomed.pop() {
            self.figures.executors_lost += 1;
            let reason = ExecutorLossReason { message: "its pod was deleted".to_owned(), caused_by_app: false };
            self.send(Event::ExecutorLost { executor, reason })?;
            return self.add_executor();
        }
        let timer = self.scheduler.next_deadline().into_iter().chain(self.allocation.next_deadline()).min();
        match (self.ends.peek().map(|&Reverse(end)| end), timer) {
            (Some((at, task)), _) if timer.is_none_or(|timer| at <= timer) => {
                self.ends.pop();
                self.now = self.now.max(at);
                self.end(task)
            }
            (_, Some(timer)) => {
                self.now = self.now.max(timer);
                self.send(Event::DeadlineReached)
            }
            _ => bail!("the jobs hang"),
        }
    }

    fn end(&mut self, id: TaskId) -> Result<()> {
        let Some(task) = self.running.get(&id) else { return Ok(()) };
        if self.rng.u32(..EXECUTOR_LOSS) == 0 {
            self.doomed.push(task.executor.clone());
        }
        let outcome = match task.kind {
            _ if self.rng.u32(..FAILURE) == 0 => {
                self.figures.failed += 1;
                Err(TaskFailure::Exception { class: None, message: "bad luck".to_owned(), retryable: true })
            }
            StageKind::ShuffleMap(_) => {
                Ok(TaskOutput::Map(MapSizes { bytes: vec![1; REDUCERS], rows: vec![1; REDUCERS] }))
            }
            StageKind::Result(_) => Ok(TaskOutput::Result { size: 1 }),
        };
        self.send(Event::TaskEnded { task: id, outcome })
    }
}

fn run(args: &Args, seed: u64, figures: &mut Figures) -> Result<()> {
    let conf = SparkConf::new()
        .with("spark.scheduler.mode", "FAIR")
        .with("spark.speculation", true)
        .with("spark.excludeOnFailure.enabled", true)
        .with("spark.excludeOnFailure.killExcludedExecutors", true)
        .with("spark.dynamicAllocation.enabled", true)
        .with("spark.dynamicAllocation.maxExecutors", args.executors);
    let Some(allocation) = ExecutorAllocationManager::new(&conf, CORES)? else { bail!("dynamic allocation is off") };
    let mut cluster = Cluster {
        scheduler: Scheduler::new(DagScheduler::new(&conf)?, TaskScheduler::new(&conf)?),
        allocation,
        outputs: MapOutputRegistry::new(),
        commits: OutputCommitCoordinator::new(),
        rng: Rng::with_seed(seed),
        now: Instant::now(),
        ends: BinaryHeap::new(),
        running: HashMap::new(),
        doomed: Vec::new(),
        executors_added: 0,
        jobs_left: JOBS,
        figures,
    };
    (0..args.executors).try_for_each(|_| cluster.add_executor())?;
    (0..JOBS).try_for_each(|index| cluster.submit(index, args.tasks as usize / JOBS))?;
    while cluster.jobs_left > 0 {
        cluster.step()?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let (args, mut figures) = (Args::parse(), Figures::default());
    (0..args.rounds).try_for_each(|seed| run(&args, seed, &mut figures))?;
    let Figures { spent, launched, speculative, failed, executors_lost } = figures;
    let seconds = spent.as_secs_f64();
    println!(
        r#"{{"seconds": {seconds}, "launched": {launched}, "speculative": {speculative}, "failed": {failed}, "executors_lost": {executors_lost}}}"#
    );
    Ok(())
}
