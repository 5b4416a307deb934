//! Random settings, and random graphs of shuffles and persisted datasets.

use std::sync::Arc;

use fastrand::Rng;
use firesteel_conf::SparkConf;
use firesteel_scheduler::*;

pub const NODES: [&str; 3] = ["north", "south", "west"];
pub const LABELS: [&str; 2] = ["red", "blue"];

pub fn settings(rng: &mut Rng) -> SparkConf {
    let mut conf = SparkConf::new()
        .with("spark.executor.instances", rng.u32(1..5))
        .with("spark.executor.cores", rng.u32(1..4))
        .with("spark.executor.maxNumFailures", if rng.u8(..20) == 0 { 1 } else { 1000 })
        .with("spark.kubernetes.allocation.batch.size", rng.u32(1..4))
        .with("spark.decommission.enabled", rng.bool())
        .with("spark.stage.maxConsecutiveAttempts", rng.u32(2..5))
        .with("spark.scheduler.mode", if rng.bool() { "FIFO" } else { "FAIR" })
        .with("spark.locality.wait", rng.u32(..3) * 400)
        .with("spark.speculation", rng.bool())
        .with("spark.speculation.quantile", 0.4)
        .with("spark.excludeOnFailure.enabled", rng.u8(..3) == 0)
        .with("spark.excludeOnFailure.timeout", "30s")
        .with("spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", if rng.bool() { 1 } else { 120 })
        .with("spark.excludeOnFailure.killExcludedExecutors", rng.bool())
        .with("spark.excludeOnFailure.application.fetchFailure.enabled", rng.u8(..4) == 0);
    if rng.u8(..3) == 0 {
        conf.set("spark.dynamicAllocation.enabled", true)
            .set("spark.dynamicAllocation.minExecutors", rng.u32(..2))
            .set("spark.dynamicAllocation.maxExecutors", 5)
            .set("spark.dynamicAllocation.executorIdleTimeout", rng.u32(1..4))
            .set("spark.dynamicAllocation.shuffleTracking.timeout", "5s");
    }
    conf
}

/// What an application's jobs are built from. They share it, as the jobs of a real one do.
#[derive(Default)]
pub struct Graph {
    /// In the order of their ids.
    pub shuffles: Vec<Arc<Shuffle>>,
    persisted: Vec<Arc<Lineage>>,
}

impl Graph {
    pub fn new(rng: &mut Rng) -> Self {
        let mut graph = Self::default();
        for id in 0..rng.u32(1..5) {
            let input = Arc::new(graph.dataset(rng));
            graph.shuffles.push(Arc::new(Shuffle { id: ShuffleId(id), num_reducers: rng.usize(1..6), input }));
            if rng.u8(..3) == 0 {
                let mut dataset = graph.dataset(rng);
                (dataset.cache, dataset.determinism) = (Some(RddId(id)), Determinism::Unordered);
                graph.persisted.push(Arc::new(dataset));
            }
        }
        graph
    }

    /// The event that submits a job.
    pub fn job(&self, job: JobId, rng: &mut Rng) -> Event {
        let mut properties = JobProperties::default();
        for key in [JobProperties::POOL, JobProperties::GROUP, JobProperties::TAGS] {
            properties.set(key, rng.choice(LABELS).filter(|_| rng.bool()));
        }
        if rng.u8(..4) == 0 {
            return Event::MapStageSubmitted { job, shuffle: rng.choice(&self.shuffles).unwrap().clone(), properties };
        }
        let lineage = Arc::new(self.dataset(rng));
        let mut partitions: Vec<_> = (0..lineage.num_partitions).filter(|_| rng.u8(..6) > 0).collect();
        rng.shuffle(&mut partitions);
        Event::JobSubmitted { job, lineage, partitions, properties }
    }

    fn dataset(&self, rng: &mut Rng) -> Lineage {
        let narrow = rng.choice(&self.persisted).filter(|_| rng.u8(..3) > 0);
        let num_partitions = narrow.map_or_else(|| rng.usize(0..7), |parent| parent.num_partitions);
        let shuffles = (0..rng.usize(usize::from(narrow.is_none())..3)).filter_map(|_| rng.choice(&self.shuffles));
        let parents = narrow.map(|parent| Dependency::Narrow(parent.clone(), Partitions::Same));
        let parents = parents.into_iter().chain(shuffles.map(|it| Dependency::Shuffle(it.clone(), Partitions::Same)));
        let mut lineage = Lineage::new("dataset", num_partitions, parents.collect());
        lineage.determinism = if rng.u8(..4) == 0 { Determinism::Indeterminate } else { Determinism::Unordered };
        if rng.u8(..4) == 0 {
            let location = |rng: &mut Rng| match rng.bool() {
                true => TaskLocation::Executor(ExecutorId::new(rng.u32(1..8))),
                false => TaskLocation::Host(HostId::new(rng.choice(NODES).unwrap())),
            };
            lineage.locations =
                (0..num_partitions).map(|_| (0..rng.u8(..3)).map(|_| location(rng)).collect()).collect();
        }
        lineage
    }
}
