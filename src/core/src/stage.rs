//! A stage's code: packed on the driver from a generic `Rdd`, and run on executors with its types forgotten.

use std::any::Any;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_scheduler::{JobFailure, Lineage, MapSizes, ShuffleId};
use serde::{Deserialize, Serialize};

use crate::closure::{Closure, Trampoline};
use crate::env::SparkEnv;
use crate::serializer::Serializer;
use crate::{Chunk, Chunks, Dependency, Partitioner, Rdd, TaskContext, TaskError};

/// What the driver keeps in order to launch a stage's tasks.
pub(crate) struct StageCode {
    pub(crate) binary: Closure,
    pub(crate) partitions: Vec<Bytes>,
}

/// An `Rdd`, ready to be scheduled.
pub(crate) struct PackedStage {
    pub(crate) code: StageCode,
    pub(crate) lineage: Arc<Lineage>,
    /// They must be held for as long as the stage may run.
    pub(crate) dependencies: Vec<Dependency>,
}

impl PackedStage {
    /// A stage whose tasks return their chunks.
    pub(crate) fn result<R: Rdd>(env: &SparkEnv, rdd: &R) -> Result<Self, TaskError> {
        Self::new(env, rdd, load::<ResultStage<R>>, &ResultStage(rdd))
    }

    /// A stage whose tasks write the map output of `shuffle`.
    pub(crate) fn shuffle_map<R: Rdd, P: Partitioner<R::Chunk>>(
        env: &SparkEnv,
        shuffle: ShuffleId,
        rdd: &R,
        partitioner: &P,
    ) -> Result<Self, TaskError> {
        Self::new(env, rdd, load::<ShuffleMapStage<R, P>>, &ShuffleMapStage { shuffle, rdd, partitioner })
    }

    fn new(env: &SparkEnv, rdd: &impl Rdd, load: Trampoline, stage: &impl Serialize) -> Result<Self, TaskError> {
        let binary = env.closure_serializer.serialize(load, stage)?;
        let partitions =
            rdd.partitions().iter().map(|it| env.serializer.serialize(it)).collect::<Result<Vec<_>, _>>()?;
        let (lineage, dependencies) = (rdd.lineage(partitions.len()), rdd.dependencies());
        Ok(Self { code: StageCode { binary, partitions }, lineage, dependencies })
    }
}

/// What a task that succeeded sends to the driver.
#[derive(Serialize, Deserialize)]
pub(crate) enum TaskResult {
    Map(MapSizes),
    Chunks(ResultChunks),
}

/// One partition of a job's result.
#[derive(Serialize, Deserialize)]
pub(crate) enum ResultChunks {
    Encoded(Vec<Bytes>),
    /// The `Vec` of chunks itself, from a task that ran in the driver.
    #[serde(skip)]
    InProcess {
        chunks: Box<dyn Any + Send>,
        size: u64,
    },
}

impl ResultChunks {
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Encoded(chunks) => chunks.iter().map(|chunk| chunk.len() as u64).sum(),
            Self::InProcess { size, .. } => *size,
        }
    }

    pub(crate) fn decode<C: Chunk>(self) -> Result<Vec<C>, TaskError> {
        match self {
            Self::Encoded(chunks) => chunks.into_iter().map(C::decode).collect(),
            Self::InProcess { chunks, .. } => Ok(*chunks.downcast().expect("a job gets only its own tasks' results")),
        }
    }
}

/// Fails if `size` bytes of results are more than `limit`, which is `spark.driver.maxResultSize`.
fn check_result_size(size: u64, limit: u64) -> Result<(), TaskError> {
    if limit == 0 || size <= limit {
        return Ok(());
    }
    let message = JobFailure::ResultTooLarge { limit }.to_string();
    Err(TaskError::Failed { class: None, message, retry: false })
}

/// Runs the tasks of one stage.
pub(crate) trait StageRunner: Send + Sync {
    fn run(&self, partition: &[u8], task: &TaskContext) -> Result<TaskResult, TaskError>;
}

fn load<S: StageRunner + serde::de::DeserializeOwned + 'static>(
    serializer: &Serializer,
    data: &[u8],
) -> Result<Arc<dyn StageRunner>, TaskError> {
    Ok(Arc::new(serializer.deserialize::<S>(data)?))
}

/// Computes a partition, and stops between two chunks if the task is killed.
fn compute<R: Rdd>(rdd: &R, partition: &[u8], task: &TaskContext) -> Result<Chunks<R::Chunk>, TaskError> {
    let chunks = rdd.compute(task.env().serializer.deserialize(partition)?, task)?;
    let task = task.clone();
    Ok(Box::new(chunks.map(move |chunk| if task.is_killed() { Err(TaskError::Killed) } else { chunk })))
}

#[derive(Serialize, Deserialize)]
struct ResultStage<R>(R);

impl<R: Rdd> StageRunner for ResultStage<R> {
    fn run(&self, partition: &[u8], task: &TaskContext) -> Result<TaskResult, TaskError> {
        let (in_process, limit) = (task.env().is_driver(), task.env().max_result_size);
        let (mut kept, mut encoded, mut size) = (Vec::new(), Vec::new(), 0);
        for chunk in compute(&self.0, partition, task)? {
            let chunk = chunk?;
            if in_process {
                size += chunk.memory_size() as u64;
                kept.push(chunk);
            } else {
                let mut bytes = Vec::new();
                chunk.encode(&mut bytes)?;
                size += bytes.len() as u64;
                encoded.push(bytes.into());
            }
            check_result_size(size, limit)?;
        }
        task.update_metrics(|metrics| metrics.result_bytes = size);
        Ok(TaskResult::Chunks(if in_process {
            ResultChunks::InProcess { chunks: Box::new(kept), size }
        } else {
            ResultChunks::Encoded(encoded)
        }))
    }
}

#[derive(Serialize, Deserialize)]
struct ShuffleMapStage<R, P> {
    shuffle: ShuffleId,
    rdd: R,
    partitioner: P,
}

impl<R: Rdd, P: Partitioner<R::Chunk>> StageRunner for ShuffleMapStage<R, P> {
    fn run(&self, partition: &[u8], task: &TaskContext) -> Result<TaskResult, TaskError> {
        let mut writer = task.env().shuffle_manager.writer(self.shuffle, self.partitioner.num_partitions(), task)?;
        self.partitioner.write(compute(&self.rdd, partition, task)?, &mut writer, task)?;
        let sizes = writer.commit()?;
        task.update_metrics(|metrics| {
            metrics.shuffle_write_records = sizes.rows.iter().sum();
            metrics.shuffle_write_bytes = sizes.bytes.iter().sum();
        });
        Ok(TaskResult::Map(sizes))
    }
}
