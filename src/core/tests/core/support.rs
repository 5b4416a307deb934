//! Small datasets and helpers that the tests share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use firesteel_conf::SparkConf;
use firesteel_core::status::StageData;
use firesteel_core::{
    Chunks, Dependency, Partitioner, Rdd, ShuffleDependency, ShuffleHandle, ShuffleWriter, SparkContext, TaskContext,
    TaskError,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Makes this test binary run as an executor.
pub const EXECUTOR_ARGS: &str = "executor_process --exact --nocapture";

/// One master that runs tasks in the driver, and one that runs them in other processes.
pub const MASTERS: [&str; 2] = ["local[2,4]", "local-cluster[2,1,64]"];

pub type Rows = Vec<u64>;
pub type Computed = Result<Chunks<Rows>, TaskError>;

pub fn conf(master: &str) -> SparkConf {
    SparkConf::new()
        .with("spark.master", master)
        .with("spark.app.name", "test")
        .with("spark.memory.fraction", 1)
        .with("spark.firesteel.executorArgs", EXECUTOR_ARGS)
}

/// A context all of whose executors have registered.
pub fn start(conf: &SparkConf) -> SparkContext {
    let sc = SparkContext::new(conf).unwrap();
    let cores = || sc.status().executors().iter().map(|executor| executor.cores as usize).sum::<usize>();
    // The default parallelism of one executor with one core is two.
    let is_single = conf.get_raw("spark.master").unwrap().starts_with("local-cluster[1,1,");
    eventually("the executors register", || cores() == if is_single { 1 } else { sc.default_parallelism() });
    sc
}

/// The attempts at stages, without the stages that are pending or were skipped.
pub fn attempts(sc: &SparkContext) -> Vec<Arc<StageData>> {
    sc.status().stages().into_iter().filter(|stage| stage.span.is_some()).collect()
}

/// Waits for `condition`. The limit is there only to turn a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "still waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Signals a process that this test started.
pub fn signal(name: &str, pid: u64) {
    let status = Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).status().unwrap();
    assert!(status.success());
}

pub fn is_running(pid: u64) -> bool {
    Command::new("sh").args(["-c", &format!("kill -s 0 {pid}")]).output().unwrap().status.success()
}

/// The files under `dir`, at any depth.
pub fn files(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// What one task of a [`Tasks`] does.
pub trait Step: Serialize + DeserializeOwned + Send + Sync + 'static {
    fn run(&self, partition: usize, task: &TaskContext) -> Computed;
}

/// A dataset whose partitions are just their indices.
#[derive(Serialize, Deserialize)]
pub struct Tasks<S> {
    step: S,
    #[serde(skip)]
    count: usize,
    #[serde(skip)]
    dependencies: Vec<Dependency>,
}

pub fn tasks<S: Step>(count: usize, step: S) -> Tasks<S> {
    Tasks { step, count, dependencies: Vec::new() }
}

impl<S> Tasks<S> {
    pub fn reading(mut self, shuffle: &ShuffleDependency<Rows>) -> Self {
        self.dependencies.push(shuffle.dependency());
        self
    }
}

impl<S: Step> Rdd for Tasks<S> {
    type Chunk = Rows;
    type Partition = usize;

    fn name(&self) -> String {
        std::any::type_name::<S>().to_owned()
    }

    fn partitions(&self) -> Vec<usize> {
        (0..self.count).collect()
    }

    fn dependencies(&self) -> Vec<Dependency> {
        self.dependencies.clone()
    }

    fn compute(&self, partition: usize, task: &TaskContext) -> Computed {
        self.step.run(partition, task)
    }
}

pub fn one_chunk(rows: Rows) -> Computed {
    Ok(Box::new([Ok(rows)].into_iter()))
}

/// Each partition has the next so many numbers, in chunks of up to 4096.
#[derive(Serialize, Deserialize)]
pub struct Numbers(pub u64);

impl Step for Numbers {
    fn run(&self, partition: usize, _: &TaskContext) -> Computed {
        let (start, end) = (partition as u64 * self.0, (partition as u64 + 1) * self.0);
        Ok(Box::new((start..end).step_by(4096).map(move |from| Ok((from..end.min(from + 4096)).collect()))))
    }
}

/// Adds up the rows of another step.
#[derive(Serialize, Deserialize)]
pub struct Sum<S>(pub S);

impl<S: Step> Step for Sum<S> {
    fn run(&self, partition: usize, task: &TaskContext) -> Computed {
        let sums = self.0.run(partition, task)?.map(|chunk| Ok(chunk?.iter().sum::<u64>()));
        one_chunk(vec![sums.sum::<Result<_, TaskError>>()?])
    }
}

/// Sends each number to its remainder.
#[derive(Serialize, Deserialize)]
pub struct Modulo(pub usize);

impl Partitioner<Rows> for Modulo {
    fn num_partitions(&self) -> usize {
        self.0
    }

    fn write(&self, input: Chunks<Rows>, out: &mut ShuffleWriter<Rows>, _: &TaskContext) -> Result<(), TaskError> {
        for chunk in input {
            let mut parts = vec![Vec::new(); self.0];
            chunk?.into_iter().for_each(|row| parts[row as usize % self.0].push(row));
            parts.into_iter().enumerate().try_for_each(|(partition, rows)| out.push(partition, rows))?;
        }
        Ok(())
    }
}

/// Each task reads its own partition of a shuffle.
#[derive(Serialize, Deserialize)]
pub struct Read(pub ShuffleHandle<Rows>);

impl Step for Read {
    fn run(&self, partition: usize, task: &TaskContext) -> Computed {
        task.read_shuffle(&self.0, partition..partition + 1)
    }
}

pub fn read(shuffle: &ShuffleDependency<Rows>) -> Tasks<Read> {
    tasks(shuffle.num_partitions(), Read(shuffle.handle())).reading(shuffle)
}

/// What reading the numbers below `end` gives after [`Modulo`]: by partition, and within one in map order.
pub fn by_remainder(end: u64, partitions: usize) -> Rows {
    (0..partitions as u64).flat_map(|first| (first..end).step_by(partitions)).collect()
}

pub fn rows(sc: &SparkContext, rdd: &impl Rdd<Chunk = Rows>) -> Rows {
    sc.collect(rdd).unwrap().concat()
}

/// The process of each executor, by id. All must be idle, so that each is given a task.
pub fn pids(sc: &SparkContext) -> BTreeMap<u64, u64> {
    #[derive(Serialize, Deserialize)]
    struct WhoAmI;
    impl Step for WhoAmI {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            one_chunk(vec![task.executor_id().parse().unwrap(), std::process::id().into()])
        }
    }
    sc.collect(&tasks(sc.default_parallelism(), WhoAmI)).unwrap().into_iter().map(|row| (row[0], row[1])).collect()
}

/// Holds tasks, in any process, until the test opens it. It is a folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Gate(pub PathBuf);

impl Gate {
    pub fn pass(&self, task: &TaskContext) {
        fs::write(self.0.join(task.task_attempt_id().to_string()), "").unwrap();
        eventually("the gate opens", || self.0.join("open").exists() || task.is_killed());
    }

    pub fn wait_for_arrivals(&self, count: usize) {
        eventually("tasks reach the gate", || files(&self.0).len() >= count);
    }

    pub fn open(&self) {
        fs::write(self.0.join("open"), "").unwrap();
    }
}

/// Passes a gate and then takes a step.
#[derive(Serialize, Deserialize)]
pub struct Gated<S>(pub Gate, pub S);

impl<S: Step> Step for Gated<S> {
    fn run(&self, partition: usize, task: &TaskContext) -> Computed {
        self.0.pass(task);
        self.1.run(partition, task)
    }
}

pub fn gate() -> (tempfile::TempDir, Gate) {
    let dir = tempfile::tempdir().unwrap();
    let gate = Gate(dir.path().to_owned());
    (dir, gate)
}

/// Makes executors report their metrics often.
pub fn with_quick_heartbeats(conf: SparkConf) -> SparkConf {
    conf.with("spark.executor.heartbeatInterval", "20ms")
}

/// A metric, summed over the driver and what its executors last reported.
pub fn metric(sc: &SparkContext, name: &str) -> u64 {
    // The executor of a local master is the driver.
    let snapshots = sc.status().executors().into_iter().filter(|_| !sc.is_local()).map(|executor| executor.metrics);
    snapshots.chain([sc.metrics().snapshot()]).filter_map(|snapshot| snapshot.get(name).copied()).sum()
}
