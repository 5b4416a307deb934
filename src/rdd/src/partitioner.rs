//! Which partition a key belongs to.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use firesteel_core::{TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use crate::closure::Closure;
use crate::node::check_partitions;
use crate::{Data, Error, Rdd, Result};

/// Sends each key to a partition.
///
/// Two partitioners are the same if they are of one type and serialize alike. Datasets that have the same one are
/// grouped and joined with no shuffle.
pub trait Partitioner<K>: Data {
    /// How many partitions there are.
    fn num_partitions(&self) -> usize;

    /// The partition of `key`, which must be the same for equal keys, in every process.
    fn partition(&self, key: &K) -> usize;
}

/// A hash that is the same in every process of one executable.
pub(crate) fn stable_hash(value: &impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// Spreads keys evenly, by their hash. It is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashPartitioner(usize);

impl HashPartitioner {
    /// One with so many partitions.
    pub fn new(partitions: usize) -> Self {
        Self(partitions)
    }
}

impl<K: Hash> Partitioner<K> for HashPartitioner {
    fn num_partitions(&self) -> usize {
        self.0
    }

    fn partition(&self, key: &K) -> usize {
        // Multiplying scales the hash down much faster than dividing does.
        ((u128::from(stable_hash(key)) * self.0 as u128) >> 64) as usize
    }
}

/// Gives each partition a range of keys, in ascending order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RangePartitioner<K> {
    /// The largest key of each partition but the last.
    bounds: Vec<K>,
}

impl<K: Data + Ord> RangePartitioner<K> {
    /// Runs a job that samples the keys of `rdd`, and finds ranges of about one size. Few keys give fewer ranges.
    pub fn new<V: Data>(partitions: usize, rdd: &Rdd<(K, V)>) -> Result<Self> {
        if check_partitions(partitions).map_err(Error::InvalidArgument)? == 1 {
            return Ok(Self { bounds: Vec::new() });
        }
        // Enough for one partition to hold all rows, unless there are too many partitions to afford that.
        let size = (60 * partitions).min((60 * partitions).max(20_000).div_ceil(rdd.num_partitions().max(1)));
        let samples = rdd.with(size).partitions("sample_keys", |size, partition, rows| {
            let (mut random, mut sample) = (fastrand::Rng::with_seed(stable_hash(&partition)), Vec::new());
            let count = rows.fold(0, |seen, (key, _)| {
                if seen < size {
                    sample.push(key);
                } else if let Some(slot) = sample.get_mut(random.usize(..=seen)) {
                    *slot = key;
                }
                seen + 1
            });
            let weight = count as f64 / sample.len() as f64;
            sample.into_iter().map(move |key| (key, weight))
        });
        let mut samples = samples.collect()?;
        samples.sort_by(|a, b| a.0.cmp(&b.0));
        let step = samples.iter().map(|sample| sample.1).sum::<f64>() / partitions as f64;
        let (mut bounds, mut passed) = (Vec::new(), 0.0);
        for (key, weight) in samples {
            passed += weight;
            let next = bounds.len() + 1;
            if next < partitions && passed >= step * next as f64 && bounds.last() != Some(&key) {
                bounds.push(key);
            }
        }
        Ok(Self { bounds })
    }
}

impl<K: Data + Ord> Partitioner<K> for RangePartitioner<K> {
    fn num_partitions(&self) -> usize {
        self.bounds.len() + 1
    }

    fn partition(&self, key: &K) -> usize {
        self.bounds.partition_point(|bound| bound < key)
    }
}

/// For keys that are the index of their partition.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ByIndex(pub(crate) usize);

impl Partitioner<u32> for ByIndex {
    fn num_partitions(&self) -> usize {
        self.0
    }

    fn partition(&self, key: &u32) -> usize {
        *key as usize
    }
}

/// A partitioner, as a function.
pub(crate) type Route<K> = Box<dyn Fn(&K) -> usize + Send + Sync>;

/// A partitioner of any type.
#[derive(Clone)]
pub(crate) struct Partitioning {
    pub(crate) partitions: usize,
    /// Gives a task the [`Route`], or says why the partitioner cannot be used.
    pub(crate) load: Result<Closure<()>, String>,
    kind: TypeId,
    /// The [`Route`], for the driver.
    route: Arc<dyn Any + Send + Sync>,
}

impl Partitioning {
    pub(crate) fn new<K: Data, P: Partitioner<K>>(partitioner: P) -> Self {
        let route = |partitioner: P| Box::new(move |key: &K| partitioner.partition(key)) as Route<K>;
        let partitions = partitioner.num_partitions();
        let load = Closure::new(partitioner.clone(), move |partitioner, ()| Ok(route(partitioner)));
        let load = check_partitions(partitions).and(load);
        Self { partitions, load, kind: TypeId::of::<P>(), route: Arc::new(route(partitioner)) }
    }

    pub(crate) fn load<K: Data>(load: &Closure<()>, task: &TaskContext) -> Result<Route<K>, TaskError> {
        load.call(task, ())
    }

    pub(crate) fn partition<K: Data>(&self, key: &K) -> usize {
        self.route.downcast_ref::<Route<K>>().expect("a partitioner is kept only while the keys are")(key)
    }
}

impl PartialEq for Partitioning {
    fn eq(&self, other: &Self) -> bool {
        matches!((&self.load, &other.load), (Ok(a), Ok(b)) if self.kind == other.kind && a.value() == b.value())
    }
}
