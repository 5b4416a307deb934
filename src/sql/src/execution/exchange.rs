//! Moving rows between tasks. Each exchange ends a stage and runs it at once, so that its true size is known when
//! the next one is planned.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{Partitioning, PhysicalExprRef};
use datafusion::physical_plan::projection::ProjectionExec;
use firesteel_core::{Broadcast, Chunk, JobError, MapOutputStatistics, MapShare, ShuffleDependency};
use parking_lot::Mutex;

use super::Plan;
use super::batch::Batch;
use super::dataset::Dataset;
use super::input::{InputExec, Origin, Share, Source};
use super::joins::Keys;
use super::partitioner::{BatchPartitioner, Routing};
use super::planner::Planner;
use super::stage::{Output, StageRdd, StageTask};
use crate::error::Result;

/// A shuffle whose map stage has run. The scheduler runs its tasks again if their output is lost.
pub(super) struct Shuffle {
    pub(super) dependency: ShuffleDependency<Batch>,
    /// Whether running its stage and those before it again gives the same rows.
    pub(super) is_repeatable: bool,
    /// How many tasks wrote it.
    pub(super) maps: usize,
    /// The operator that wrote it, on the web page.
    producer: Option<u64>,
    statistics: MapOutputStatistics,
    schema: SchemaRef,
    partitioning: Partitioning,
    /// What has been made of its rows, so that every join that reads them is given the same.
    broadcast: OnceLock<Broadcast<Batch>>,
    pub(super) key_sets: Mutex<Vec<(PhysicalExprRef, Keys)>>,
}

impl Shuffle {
    pub(super) fn bytes(&self) -> u64 {
        self.sizes().iter().sum()
    }

    /// The bytes of each partition.
    pub(super) fn sizes(&self) -> &[u64] {
        &self.statistics.bytes_by_partition
    }

    /// The rows, with each task reading its own partitions.
    pub(super) fn by_partition(self: &Arc<Self>) -> Dataset {
        let origin = Origin::Shuffle(Arc::clone(self));
        self.dataset(Source::Partitions(self.dependency.handle()), Some(origin), self.partitioning.clone())
    }

    /// The rows, for a join in which several tasks read some partitions: each a part if `is_skewed`, or else all.
    pub(super) fn for_skewed_join(self: &Arc<Self>, is_skewed: bool) -> Dataset {
        let source = if is_skewed { Source::Skewed } else { Source::Partitions };
        let origin = Origin::Shuffle(Arc::clone(self));
        self.dataset(source(self.dependency.handle()), Some(origin), Partitioning::UnknownPartitioning(1))
    }

    /// The rows, with one task for each partition, however small.
    pub(super) fn by_each_partition(self: &Arc<Self>) -> Dataset {
        // The count is the user's, so no join may take this for a shuffle that is divided like its own.
        let origin = Origin::ExactShuffle(Arc::clone(self));
        self.dataset(Source::Partitions(self.dependency.handle()), Some(origin), Partitioning::UnknownPartitioning(1))
    }

    /// The rows, with a task reading all of them.
    fn whole(self: &Arc<Self>) -> Dataset {
        let origin = Origin::Shuffle(Arc::clone(self));
        self.dataset(Source::Whole(self.dependency.handle()), Some(origin), Partitioning::UnknownPartitioning(1))
    }

    fn dataset(&self, source: Source, origin: Option<Origin>, partitioning: Partitioning) -> Dataset {
        let rows = self.statistics.rows_by_partition.iter().sum::<u64>() as f64;
        let input = InputExec::new(source, origin, Arc::clone(&self.schema), partitioning).after(self.producer);
        Dataset { row_bytes: self.bytes() as f64 / rows.max(1.0), ..Dataset::new(Arc::new(input), rows) }
    }
}

impl fmt::Debug for Shuffle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dependency.handle().fmt(f)
    }
}

impl Planner<'_> {
    /// Divides `input` by the hash of `keys`.
    pub(super) fn hash_shuffle(&self, input: Dataset, keys: &[PhysicalExprRef]) -> Result<Arc<Shuffle>> {
        self.shuffle(input, keys, Routing::Hash { partitions: self.shuffle_partitions })
    }

    /// Runs the stage that ends in `input`, and divides its rows by `routing` on `keys`.
    pub(super) fn shuffle(&self, input: Dataset, keys: &[PhysicalExprRef], routing: Routing) -> Result<Arc<Shuffle>> {
        let schema = Arc::clone(&input.schema);
        let mut columns = columns_of(&schema);
        let width = columns.len();
        let key_columns = keys.iter().map(|key| {
            key.downcast_ref().map(Column::index).unwrap_or_else(|| {
                columns.push((Arc::clone(key), format!("shuffle_key_{}", columns.len())));
                columns.len() - 1
            })
        });
        let key_columns = key_columns.collect();
        let mut fragments = input.fragments;
        if columns.len() > width {
            fragments = fragments.into_iter().map(|plan| project(plan, columns.clone())).collect::<Result<_>>()?;
        }

        let (output, partitioning) = match routing {
            Routing::Single | Routing::ByTask { .. } => (Output::Kept, Partitioning::UnknownPartitioning(1)),
            Routing::Hash { .. } => (Output::Consumed, Partitioning::Hash(keys.to_vec(), 1)),
            _ => (Output::Consumed, Partitioning::UnknownPartitioning(1)),
        };
        let stage = StageRdd::new(&fragments, self.tasks(&fragments), output)?;
        self.reuse.shuffle(stage, BatchPartitioner { routing, key_columns, width }, |stage, partitioner| {
            let stage = stage.shown_as(self.sc, "Exchange", partitioner.routing.describe(keys));
            let (is_repeatable, maps, producer) = (stage.is_repeatable(), stage.tasks.len(), stage.last_operator());
            let dependency = self.sc.shuffle(stage, partitioner)?;
            let statistics = self.sc.run_map_stage(&dependency)?;
            let (broadcast, key_sets) = Default::default();
            let shuffle = Shuffle {
                dependency,
                is_repeatable,
                maps,
                producer,
                statistics,
                schema,
                partitioning,
                broadcast,
                key_sets,
            };
            tracing::debug!(id = %shuffle.dependency.handle().id(), bytes = shuffle.bytes(), "shuffle written");
            Ok(Arc::new(shuffle))
        })
    }

    /// Brings rows that agree on `keys` into the same task. With no keys, that is all rows.
    pub(super) fn cluster(&self, input: Dataset, keys: &[PhysicalExprRef]) -> Result<Dataset> {
        if self.is_single(&input) || input.is_clustered_by(keys) {
            Ok(input)
        } else if keys.is_empty() {
            Ok(self.shuffle(input, &[], Routing::Single)?.whole())
        } else {
            Ok(self.hash_shuffle(input, keys)?.by_partition())
        }
    }

    /// Brings all rows into one task, in their order.
    pub(super) fn gather(&self, input: Dataset) -> Result<Dataset> {
        self.cluster(input, &[])
    }

    pub(super) fn fits_broadcast(&self, bytes: f64) -> bool {
        self.broadcast_threshold.is_some_and(|threshold| bytes <= threshold as f64)
    }

    /// A leaf that gives all of `shuffle` to every task.
    pub(super) fn replicate(&self, shuffle: &Arc<Shuffle>) -> Result<Plan> {
        let mut whole = shuffle.whole();
        // A large one would not fit in the driver, so each task fetches it from the executors.
        if self.fits_broadcast(shuffle.bytes() as f64) {
            let broadcast = match shuffle.broadcast.get() {
                Some(known) => known.clone(),
                None => self.sc.broadcast(self.sc.collect(&self.result_stage(&whole)?)?)?,
            };
            shuffle.broadcast.get_or_init(|| broadcast.clone());
            whole = shuffle.dataset(Source::Broadcast(broadcast), None, Partitioning::UnknownPartitioning(1));
        }
        Ok(whole.fragments.remove(0))
    }

    /// At least the first `rows` rows of `input`, from as few of its tasks as give them, for one task to read.
    pub(super) fn take(&self, input: &Dataset, rows: usize) -> Result<Dataset> {
        let tasks = self.tasks(&input.fragments);
        let count = tasks.len();
        let stage = StageRdd::new(&input.fragments, tasks, Output::Kept)?;
        let stage = stage.shown_as(self.sc, "Take", format_args!("{rows} rows, to the driver"));
        let (mut results, mut found) = (BTreeMap::new(), 0);
        while results.len() < count && found < rows {
            // Like Spark, each round scans four times as far as the one before.
            let end = (4 * results.len()).max(self.splitting.parallelism).min(count);
            self.sc.run_job(&stage, results.len()..end, |partition, batches: Vec<Batch>| {
                found += batches.iter().map(Chunk::rows).sum::<usize>();
                results.insert(partition, batches);
                Ok::<_, JobError>(())
            })?;
        }
        let mut kept = 0;
        let is_needed = |batch: &Batch| {
            let before = kept;
            kept += batch.rows();
            before < rows
        };
        let taken =
            Source::Broadcast(self.sc.broadcast(results.into_values().flatten().take_while(is_needed).collect())?);
        let leaf = InputExec::new(taken, None, Arc::clone(&input.schema), Partitioning::UnknownPartitioning(1));
        Ok(Dataset::new(Arc::new(leaf.after(stage.last_operator())), found.min(rows) as f64))
    }

    fn result_stage(&self, result: &Dataset) -> Result<StageRdd> {
        StageRdd::new(&result.fragments, self.tasks(&result.fragments), Output::Kept)
    }

    /// Whether one task has all the rows. A shuffle read never counts: a join may yet spread it over more tasks.
    pub(super) fn is_single(&self, input: &Dataset) -> bool {
        let [plan] = input.fragments.as_slice() else { return false };
        matches!(self.shares(plan).as_slice(), [Share::Everything | Share::Split(_)])
    }

    pub(super) fn tasks(&self, fragments: &[Plan]) -> Vec<StageTask> {
        let tasks_of = |(fragment, plan)| self.shares(plan).into_iter().map(move |share| StageTask { fragment, share });
        fragments.iter().enumerate().flat_map(tasks_of).collect()
    }

    /// Divides a plan's input among tasks. Apart from what every task reads whole, a plan reads either one table
    /// or shuffles that are divided alike.
    fn shares(&self, plan: &Plan) -> Vec<Share> {
        let (mut bytes, mut skewed) = (Vec::new(), None);
        let whole = |range| Share::Partitions(range, MapShare::ALL);
        for input in InputExec::all_in(plan) {
            match (&input.source, &input.origin) {
                (Source::Split, Some(Origin::Table(table))) => {
                    return table.splits(&self.splitting).into_iter().map(Share::Split).collect();
                }
                (Source::Partitions(shuffle), Some(Origin::ExactShuffle(_))) => {
                    return (0..shuffle.num_partitions()).map(|index| whole(index..index + 1)).collect();
                }
                (source @ (Source::Partitions(_) | Source::Skewed(_)), Some(Origin::Shuffle(shuffle))) => {
                    bytes.resize(shuffle.sizes().len(), 0);
                    bytes.iter_mut().zip(shuffle.sizes()).for_each(|(total, size)| *total += size);
                    skewed = skewed.or(matches!(source, Source::Skewed(_)).then_some(shuffle));
                }
                _ => {}
            }
        }
        if bytes.is_empty() {
            return vec![Share::Everything];
        }
        let ranges = self.merge_partitions(&bytes);
        match skewed {
            Some(shuffle) => self.skew.divide(shuffle, &bytes, ranges, self.advisory_partition_size),
            None => ranges.into_iter().map(whole).collect(),
        }
    }

    /// Merges neighbouring partitions into tasks of about equal size, in a number that keeps all cores busy.
    fn merge_partitions(&self, bytes: &[u64]) -> Vec<Range<usize>> {
        let total: u64 = bytes.iter().sum();
        let cores = self.splitting.parallelism as u64;
        let tasks = total.div_ceil(self.advisory_partition_size).max(1).next_multiple_of(cores);
        let target = (total / tasks).max(self.min_partition_size.min(self.advisory_partition_size));
        let mut ranges = Vec::new();
        let (mut start, mut size) = (0, 0);
        for (partition, &next) in bytes.iter().enumerate() {
            // The cut falls on whichever side of this partition is nearer the target.
            if size > 0 && size + next / 2 > target {
                ranges.push(start..partition);
                (start, size) = (partition, 0);
            }
            size += next;
        }
        ranges.push(start..bytes.len());
        ranges
    }
}

/// A projection that keeps each column of `schema`, by position, under the name that it has there.
pub(super) fn columns_of(schema: &SchemaRef) -> Vec<(PhysicalExprRef, String)> {
    let names = schema.fields().iter().map(|field| field.name()).enumerate();
    names.map(|(index, name)| (Arc::new(Column::new(name, index)) as _, name.clone())).collect()
}

pub(super) fn project(plan: Plan, columns: Vec<(PhysicalExprRef, String)>) -> Result<Plan> {
    Ok(Arc::new(ProjectionExec::try_new(columns, plan)?))
}
