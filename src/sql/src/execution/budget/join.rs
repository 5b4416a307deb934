//! A hash join that goes to disk when its build side outgrows the task's memory, which DataFusion's does not.
//!
//! Both sides are then divided into files by their keys, and each pair of files is joined in the same way.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::common::{NullEquality, internal_datafusion_err, resources_err};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation, UnboundedMemoryPool};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr_common::utils::evaluate_expressions_to_arrays;
use datafusion::physical_plan::joins::HashJoinExec;
use firesteel_core::TaskError;
use futures::{StreamExt, TryStreamExt, stream};

use crate::execution::Plan;
use crate::execution::batch::{Batch, batch_rows, value_bytes};
use crate::execution::input::{RunningTask, batch_stream};
use crate::execution::once::{Batches, once};
use crate::execution::partitioner::{divide, hash_rows};

/// The files that each side is divided into.
const FAN_OUT: usize = 16;

/// Four rounds make 65,536 parts. What is still too large then has one key.
const MAX_ROUNDS: u64 = 4;

/// What DataFusion's hash table takes for each row, at its emptiest.
const TABLE_BYTES_PER_ROW: usize = 44;

/// The planner has seen to it that nothing relies on the order of the rows.
pub(super) fn run(operator: Plan, session: Arc<TaskContext>) -> Result<Batches> {
    let operator = operator.downcast_ref::<HashJoinExec>().ok_or_else(|| internal_datafusion_err!("not a join"))?;
    let build = operator.left().execute(0, Arc::clone(&session))?.boxed();
    let probe = operator.right().execute(0, Arc::clone(&session))?.boxed();
    Ok(Join { operator: Arc::new(operator.builder().build()?), session, round: 0 }.run(build, probe, false))
}

/// A join of two whole inputs, or of one part of each.
#[derive(Clone)]
struct Join {
    operator: Arc<HashJoinExec>,
    session: Arc<TaskContext>,
    /// How often the inputs have been divided.
    round: u64,
}

impl Join {
    /// `build` is the operator's left input, or its right one if `is_swapped`.
    fn run(self, mut build: Batches, probe: Batches, is_swapped: bool) -> Batches {
        let start = async move {
            let memory = MemoryConsumer::new("A hash join").with_can_spill(true).register(self.session.memory_pool());
            let (mut held, mut bytes, mut buffers) = (Vec::new(), 0, RecordBatchMemoryCounter::new());
            let mut fits = true;
            while fits && let Some(batch) = build.try_next().await? {
                // The batches are copied into one before the table is built. One batch cannot be made smaller.
                let size = value_bytes(&batch);
                let needed = buffers.count_batch(&batch) + size + TABLE_BYTES_PER_ROW * batch.num_rows();
                fits = memory.try_grow(needed).is_ok() || held.is_empty();
                bytes += size;
                held.push(Ok(batch));
            }
            let build = if fits { stream::iter(held).boxed() } else { stream::iter(held).chain(build).boxed() };
            let (left, right) = if is_swapped { (probe, build) } else { (build, probe) };
            if fits {
                self.in_memory(left, right, is_swapped, memory, bytes)
            } else {
                self.on_disk(left, right, memory).await
            }
        };
        stream::once(start).try_flatten().boxed()
    }

    fn in_memory(
        &self,
        left: Batches,
        right: Batches,
        is_swapped: bool,
        memory: MemoryReservation,
        mut copied_bytes: usize,
    ) -> Result<Batches> {
        let inputs = vec![once(self.operator.left().as_ref(), left), once(self.operator.right().as_ref(), right)];
        let join = self.operator.builder().with_new_children(inputs)?.reset_state().recompute_properties().build()?;
        let mode = *join.partition_mode();
        let join = if is_swapped { join.swap_inputs(mode)? } else { Arc::new(join) };
        // `memory` already covers what the operator would ask for.
        let runtime = RuntimeEnvBuilder::from_runtime_env(&self.session.runtime_env());
        let runtime = runtime.with_memory_pool(Arc::new(UnboundedMemoryPool::default())).build_arc()?;
        let config = self.session.session_config().clone().with_batch_size(batch_rows(&join.schema()));
        let session = TaskContext::default().with_session_config(config);
        let rows = join.execute(0, Arc::new(session.with_runtime(runtime)))?;
        // With the first output, the copy has been made.
        Ok(rows.inspect(move |_| memory.shrink(std::mem::take(&mut copied_bytes).min(memory.size()))).boxed())
    }

    async fn on_disk(self, left: Batches, right: Batches, memory: MemoryReservation) -> Result<Batches> {
        if self.round == MAX_ROUNDS {
            return resources_err!(
                "Both sides of a join have more rows with one key than fit in a task's memory. \
                 Raise spark.executor.memory (spark.driver.memory on a local master)"
            );
        }
        let (left_keys, right_keys): (Vec<_>, Vec<_>) = self.operator.on().iter().cloned().unzip();
        let left = self.spill(left, self.operator.left().schema(), &left_keys).await?;
        drop(memory);
        let right = self.spill(right, self.operator.right().schema(), &right_keys).await?;
        let next = Self { round: self.round + 1, ..self };
        let parts = stream::iter(left.into_iter().zip(right)).map(move |(left, right)| -> Result<_> {
            // So a key with many rows on one side only is streamed, and never held.
            let is_swapped = right.bytes < left.bytes;
            let (build, probe) = if is_swapped { (right, left) } else { (left, right) };
            Ok(next.clone().run(build.read()?, probe.read()?, is_swapped))
        });
        Ok(parts.try_flatten().boxed())
    }

    async fn spill(&self, mut rows: Batches, schema: SchemaRef, keys: &[PhysicalExprRef]) -> Result<Vec<Part>> {
        let task = RunningTask::of(&self.session)?;
        let dirs = task.context.local_dirs();
        let create = |dir| Part::new(tempfile::tempfile_in(dir)?, Arc::clone(&schema));
        let mut parts: Vec<_> = dirs.iter().cycle().take(FAN_OUT).map(create).collect::<Result<_>>()?;
        while let Some(batch) = rows.try_next().await? {
            let mut keys = evaluate_expressions_to_arrays(keys, &batch)?;
            if self.operator.null_equality() == NullEquality::NullEqualsNothing {
                keys.push(null_salt(&keys));
            }
            let mut rows = vec![Vec::new(); FAN_OUT];
            // Each round has its own seed, and none has the shuffle's.
            hash_rows(&keys, self.round + 1, FAN_OUT, |row, part| rows[part].push((0, row)))?;
            divide(&[&batch], &rows)
                .try_for_each(|piece| piece.and_then(|(part, batch)| parts[part].write(&batch.0)))?;
        }
        let written =
            parts.iter_mut().map(|part| part.writer.get_mut().stream_position()).sum::<std::io::Result<u64>>()?;
        task.context.update_metrics(|metrics| metrics.spilled_bytes += written);
        Ok(parts)
    }
}

/// A further key that scatters the rows with a null key, which match nothing and may be most of a side.
fn null_salt(keys: &[ArrayRef]) -> ArrayRef {
    let nulls = keys.iter().fold(None, |nulls, key| NullBuffer::union(nulls.as_ref(), key.logical_nulls().as_ref()));
    let salt = |row| if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { row as u32 } else { 0 };
    Arc::new(UInt32Array::from_iter_values((0..keys[0].len()).map(salt)))
}

/// Some rows of one side, in a file that has no name and so cannot be left behind.
struct Part {
    writer: StreamWriter<BufWriter<File>>,
    schema: SchemaRef,
    bytes: usize,
}

impl Part {
    fn new(file: File, schema: SchemaRef) -> Result<Self> {
        Ok(Self { writer: StreamWriter::try_new_buffered(file, &schema)?, schema, bytes: 0 })
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.bytes += value_bytes(batch) + TABLE_BYTES_PER_ROW * batch.num_rows();
        Ok(self.writer.write(batch)?)
    }

    fn read(self) -> Result<Batches> {
        let mut file = self.writer.into_inner()?.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        let batches = StreamReader::try_new_buffered(file, None)?;
        Ok(batch_stream(self.schema, Box::new(batches.map(|batch| batch.map(Batch).map_err(TaskError::failed))))
            .boxed())
    }
}
