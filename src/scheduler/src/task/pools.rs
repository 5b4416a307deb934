//! The order in which task sets get slots.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use firesteel_conf::{ConfError, SparkConf};
use foldhash::HashMap;

use super::pool_file;
use crate::{JobId, StageAttempt, conf};

const DEFAULT_POOL: &str = "default";

/// How slots are shared: `spark.scheduler.mode`, and a pool's `schedulingMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SchedulingMode {
    /// The earliest job gets all that it can use.
    #[default]
    Fifo,
    /// Whoever runs the fewest tasks for its weight gets the next slot.
    Fair,
}

impl FromStr for SchedulingMode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_uppercase().as_str() {
            "FIFO" => Ok(Self::Fifo),
            "FAIR" => Ok(Self::Fair),
            _ => Err("must be FIFO or FAIR"),
        }
    }
}

/// A pool, as `fairscheduler.xml` defines it.
#[derive(Clone, Copy, Debug)]
pub(super) struct PoolSettings {
    pub(super) mode: SchedulingMode,
    pub(super) min_share: u32,
    pub(super) weight: u32,
}

impl Default for PoolSettings {
    fn default() -> Self {
        Self { mode: SchedulingMode::Fifo, min_share: 0, weight: 1 }
    }
}

/// What decides a task set's place in its pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Standing {
    pub(super) wants_slot: bool,
    pub(super) running: usize,
}

/// Whether a pool has its minimum share, and then the bits of a ratio, which sort as the ratio does.
type PoolRank = (bool, u64);

#[derive(Debug, Default)]
struct Pool {
    settings: PoolSettings,
    running: usize,
    /// The ranks of the task sets that want a slot. The first is served.
    queue: BTreeSet<(usize, StageAttempt)>,
}

impl Pool {
    /// `None` if it wants no slot.
    fn rank(&self) -> Option<PoolRank> {
        let PoolSettings { min_share, weight, .. } = self.settings;
        let is_served = self.running >= min_share as usize;
        let ratio = self.running as f64 / f64::from(if is_served { weight } else { min_share });
        (!self.queue.is_empty()).then_some((is_served, ratio.to_bits()))
    }
}

/// The pools and their task sets. `FIFO` mode is one pool.
#[derive(Debug)]
pub(super) struct Pools {
    mode: SchedulingMode,
    defined: HashMap<String, PoolSettings>,
    /// Those that run a task or want to.
    busy: HashMap<Arc<str>, Pool>,
    queue: BTreeSet<(PoolRank, Arc<str>)>,
}

impl Pools {
    pub(super) fn new(settings: &SparkConf) -> Result<Self, ConfError> {
        let mode = settings.get(&conf::SCHEDULER_MODE)?;
        let defined = match settings.get_optional(&conf::SCHEDULER_ALLOCATION_FILE)? {
            Some(path) if mode == SchedulingMode::Fair => pool_file::read(&path)
                .map_err(|reason| ConfError::invalid(conf::SCHEDULER_ALLOCATION_FILE.key(), &path, reason))?,
            _ => HashMap::from_iter([(DEFAULT_POOL.to_owned(), PoolSettings { mode, ..PoolSettings::default() })]),
        };
        Ok(Self { mode, defined, busy: HashMap::default(), queue: BTreeSet::new() })
    }

    /// The pool of a job that asks for `name`.
    pub(super) fn resolve(&self, name: Option<&str>) -> Arc<str> {
        name.filter(|_| self.mode == SchedulingMode::Fair).unwrap_or(DEFAULT_POOL).into()
    }

    /// The task set that gets the next slot.
    pub(super) fn first(&self) -> Option<StageAttempt> {
        let (_, name) = self.queue.first()?;
        self.busy[name].queue.first().map(|&(_, stage)| stage)
    }

    /// Moves a task set of `job` from one standing to another. It joins from the default, and leaves to it.
    pub(super) fn update(
        &mut self,
        name: &Arc<str>,
        job: JobId,
        stage: StageAttempt,
        before: Standing,
        after: Standing,
    ) {
        if before == after {
            return;
        }
        let pool = self.busy.entry(name.clone()).or_insert_with(|| Pool {
            settings: self.defined.get(&**name).copied().unwrap_or_default(),
            ..Pool::default()
        });
        let (mode, old_rank) = (pool.settings.mode, pool.rank());
        let rank = |Standing { wants_slot, running }| {
            wants_slot.then_some((if mode == SchedulingMode::Fair { running } else { job.0 as usize }, stage))
        };
        replace(&mut pool.queue, rank(before), rank(after));
        pool.running = pool.running + after.running - before.running;
        let named = |rank: Option<PoolRank>| rank.map(|rank| (rank, name.clone()));
        replace(&mut self.queue, named(old_rank), named(pool.rank()));
        if pool.running == 0 && pool.queue.is_empty() {
            self.busy.remove(name);
        }
    }
}

/// Swaps an entry of a queue for another. Either may be absent.
pub(super) fn replace<T: Ord>(queue: &mut BTreeSet<T>, old: Option<T>, new: Option<T>) {
    if old != new {
        queue.extend(new);
        old.map(|old| queue.remove(&old));
    }
}
