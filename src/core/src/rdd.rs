mod size;

use std::sync::Arc;

use bytes::Bytes;
use firesteel_scheduler::{Determinism, Lineage, Partitions, TaskLocation};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::size::estimate_size;
use crate::shuffle::ShuffleLineage;
use crate::{ShuffleWriter, TaskContext, TaskError};

/// Many rows, handled as one: an Arrow batch, or a `Vec` of values.
///
/// Within a process a chunk is only ever cloned. It is encoded for disk and for other processes.
pub trait Chunk: Clone + Send + Sync + 'static {
    /// The bytes of memory that the chunk keeps alive.
    fn memory_size(&self) -> usize;

    /// How many rows it holds.
    fn rows(&self) -> usize;

    /// Writes the chunk to `out`, which is empty.
    fn encode(&self, out: &mut Vec<u8>) -> Result<(), TaskError>;

    /// Reads what [`Self::encode`] wrote. `bytes` begin at the start of their allocation.
    fn decode(bytes: Bytes) -> Result<Self, TaskError>;
}

impl<T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static> Chunk for Vec<T> {
    fn memory_size(&self) -> usize {
        size_of::<T>() * (self.capacity() - self.len()) + self.iter().map(estimate_size).sum::<usize>()
    }

    fn rows(&self) -> usize {
        self.len()
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), TaskError> {
        *out = postcard::to_stdvec(self).map_err(TaskError::not_serializable)?;
        Ok(())
    }

    fn decode(bytes: Bytes) -> Result<Self, TaskError> {
        postcard::from_bytes(&bytes).map_err(TaskError::not_serializable)
    }
}

/// The rows of one partition, computed as they are asked for.
pub type Chunks<C> = Box<dyn Iterator<Item = Result<C, TaskError>> + Send>;

/// A dataset in partitions, with all the narrow steps that one task takes to compute each.
///
/// It is serialized once for each stage, on every master. An executor decodes it once, and its tasks of that stage
/// share the result. Mark the fields that only the driver needs with `#[serde(skip)]`.
pub trait Rdd: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// What it yields.
    type Chunk: Chunk;

    /// Describes one partition. A task is sent only its own.
    type Partition: Serialize + DeserializeOwned;

    /// Names the stage in logs and errors.
    fn name(&self) -> String;

    /// All partitions. It is called on the driver.
    fn partitions(&self) -> Vec<Self::Partition>;

    /// The shuffles that [`Self::compute`] reads. It is called on the driver.
    fn dependencies(&self) -> Vec<Dependency> {
        Vec::new()
    }

    /// Whether computing a partition again gives the same rows in the same order.
    fn determinism(&self) -> Determinism {
        Determinism::Determinate
    }

    /// Where each partition is best computed: nothing, or one list for each. It is called on the driver.
    fn preferred_locations(&self) -> Vec<Vec<TaskLocation>> {
        Vec::new()
    }

    /// All that the scheduler is told. Override it to show the datasets within a task, such as persisted ones.
    fn lineage(&self, num_partitions: usize) -> Arc<Lineage> {
        let shuffles = self.dependencies().iter().map(|shuffle| shuffle.read(Partitions::Unknown)).collect();
        let mut lineage = Lineage::new(self.name(), num_partitions, shuffles);
        (lineage.determinism, lineage.locations) = (self.determinism(), self.preferred_locations());
        Arc::new(lineage)
    }

    /// Computes one partition, on an executor.
    fn compute(&self, partition: Self::Partition, task: &TaskContext) -> Result<Chunks<Self::Chunk>, TaskError>;
}

/// Sends the rows of a map task to the partitions of a shuffle.
pub trait Partitioner<C: Chunk>: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// How many partitions the shuffle has.
    fn num_partitions(&self) -> usize;

    /// Divides `input` among the partitions of `out`.
    fn write(&self, input: Chunks<C>, out: &mut ShuffleWriter<C>, task: &TaskContext) -> Result<(), TaskError>;
}

/// A shuffle that an [`Rdd`] reads. It keeps the shuffle's output and lineage alive.
#[derive(Clone, Debug)]
pub struct Dependency(pub(crate) Arc<ShuffleLineage>);

impl Dependency {
    /// The shuffle, for the [`Lineage`] of a dataset that reads these of its partitions.
    pub fn read(&self, partitions: Partitions) -> firesteel_scheduler::Dependency {
        firesteel_scheduler::Dependency::Shuffle(self.0.shuffle.clone(), partitions)
    }
}
