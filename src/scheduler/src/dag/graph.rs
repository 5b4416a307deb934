//! The stages of the active jobs, and how they depend on each other.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};

use crate::cache::CacheLocations;
use crate::lineage::Pipeline;
use crate::{
    Determinism, ExecutorId, FetchFailure, JobId, Lineage, MapOutputRegistry, RddId, Shuffle, ShuffleId, StageAttempt,
    StageId, StageInfo, StageKind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StageState {
    /// Not needed, finished, or waiting for its parents; the registered output tells which.
    Idle,
    Running(StageAttempt),
    /// It met a fetch failure, or waits for tasks that were rolled back. It is left alone until then.
    Resting {
        until: Instant,
    },
}

/// An attempt at a stage that ended in a fetch failure.
#[derive(Debug)]
pub(super) struct FailedAttempt {
    pub(super) cause: FetchFailure,
    /// Who held the output that was missed. What became of it decides whether the attempt is charged.
    pub(super) source: Option<ExecutorId>,
}

#[derive(Debug)]
pub(super) struct Stage {
    pub(super) info: StageInfo,
    pub(super) state: StageState,
    /// Its last dataset.
    pub(super) lineage: Arc<Lineage>,
    pub(super) indeterminate: bool,
    has_persisted: bool,
    /// The jobs whose lineage includes it. It is removed with the last of them.
    pub(super) jobs: BTreeSet<JobId>,
    pub(super) next_attempt: u32,
    /// Attempts before this one were rolled back, so what they make is refused.
    pub(super) first_valid_attempt: u32,
    /// Those since it last succeeded.
    pub(super) failed_attempts: Vec<FailedAttempt>,
    /// For a result stage: the partitions not yet delivered, each with its position in the job.
    pub(super) undelivered: HashMap<usize, usize>,
}

/// What is kept of a shuffle between the jobs that use it.
#[derive(Debug, Default)]
struct ShuffleNode {
    stage: Option<StageId>,
    inputs: Vec<ShuffleId>,
    readers: BTreeSet<ShuffleId>,
    released: bool,
    /// Whether it, or a shuffle that it is made from, is indeterminate.
    may_roll_back: bool,
    /// If so: the persisted datasets that are made from it, and the stages that have computed them.
    persisted_readers: BTreeSet<(RddId, StageId)>,
}

#[derive(Debug, Default)]
pub(super) struct StageGraph {
    stages: BTreeMap<StageId, Stage>,
    shuffles: HashMap<ShuffleId, ShuffleNode>,
    next_stage: u32,
}

impl StageGraph {
    pub(super) fn get(&self, stage: StageId) -> Option<&Stage> {
        self.stages.get(&stage)
    }

    pub(super) fn len(&self) -> usize {
        self.stages.len()
    }

    pub(super) fn stage_of(&self, shuffle: ShuffleId) -> Option<StageId> {
        self.shuffles.get(&shuffle)?.stage
    }

    /// Adds the stage that computes `partitions` of `lineage`, and the ancestors that it lacks.
    pub(super) fn add_result_stage(
        &mut self,
        job: JobId,
        lineage: &Arc<Lineage>,
        partitions: HashMap<usize, usize>,
        outputs: &mut MapOutputRegistry,
    ) -> StageId {
        let pipeline = lineage.cut(|_| false);
        for shuffle in pipeline.inputs.values() {
            self.add_map_stage(shuffle, outputs);
        }
        let id = self.insert(StageKind::Result(job), lineage, partitions.len(), &pipeline);
        self[id].undelivered = partitions;
        id
    }

    /// Finds or adds the stage that writes `shuffle`, and its ancestors. Parents get lower ids.
    pub(super) fn add_map_stage(&mut self, shuffle: &Arc<Shuffle>, outputs: &mut MapOutputRegistry) -> StageId {
        let mut stack = vec![(shuffle.clone(), None)];
        while let Some((shuffle, pipeline)) = stack.pop() {
            if self.stage_of(shuffle.id).is_some() {
                continue;
            }
            let Some(pipeline) = pipeline else {
                let pipeline = shuffle.input.cut(|_| false);
                let parents: Vec<_> = pipeline.inputs.values().rev().map(|parent| (parent.clone(), None)).collect();
                stack.push((shuffle, Some(pipeline)));
                stack.extend(parents);
                continue;
            };
            let num_maps = shuffle.input.num_partitions;
            outputs.register_shuffle(shuffle.id, num_maps, shuffle.num_reducers);
            let stage = self.insert(StageKind::ShuffleMap(shuffle.id), &shuffle.input, num_maps, &pipeline);
            // Nothing passes through a shuffle with no map tasks, and its readers do not wait for its parents.
            let is_empty = num_maps == 0;
            for &input in pipeline.inputs.keys().filter(|_| !is_empty) {
                self.shuffles.entry(input).or_default().readers.insert(shuffle.id);
            }
            let may_roll_back = !is_empty && (self[stage].indeterminate || self.reads_unstable_input(&pipeline));
            let node = self.shuffles.entry(shuffle.id).or_default();
            node.may_roll_back = may_roll_back;
            node.stage = Some(stage);
            node.inputs = pipeline.inputs.into_keys().collect();
        }
        self.stage_of(shuffle.id).expect("the stage was just added")
    }

    fn insert(
        &mut self,
        kind: StageKind,
        lineage: &Arc<Lineage>,
        num_partitions: usize,
        pipeline: &Pipeline,
    ) -> StageId {
        let id = StageId(self.next_stage);
        self.next_stage += 1;
        let parents = pipeline.inputs.keys().filter_map(|&shuffle| self.stage_of(shuffle)).collect();
        let stage = Stage {
            info: StageInfo { id, kind, name: lineage.name.clone(), num_partitions, parents },
            state: StageState::Idle,
            lineage: lineage.clone(),
            has_persisted: !pipeline.persisted.is_empty(),
            indeterminate: pipeline.determinism == Determinism::Indeterminate,
            jobs: BTreeSet::new(),
            next_attempt: 0,
            first_valid_attempt: 0,
            failed_attempts: Vec::new(),
            undelivered: HashMap::default(),
        };
        self.stages.insert(id, stage);
        if self.reads_unstable_input(pipeline) {
            for dataset in &pipeline.persisted {
                for input in dataset.cut(|_| false).inputs.keys() {
                    if let Some(node) = self.shuffles.get_mut(input).filter(|node| node.may_roll_back) {
                        node.persisted_readers.extend(dataset.cache.map(|rdd| (rdd, id)));
                    }
                }
            }
        }
        id
    }

    fn reads_unstable_input(&self, pipeline: &Pipeline) -> bool {
        pipeline.inputs.keys().any(|input| self.shuffles.get(input).is_some_and(|node| node.may_roll_back))
    }

    /// The persisted datasets that are made from a shuffle that may be rolled back, each with a stage that computes it.
    pub(super) fn persisted_readers(&self, shuffle: ShuffleId) -> impl Iterator<Item = (RddId, StageId)> {
        self.shuffles.get(&shuffle).into_iter().flat_map(|node| &node.persisted_readers).copied()
    }

    /// Removes a stage that no job includes. Its output stays, for later jobs.
    pub(super) fn remove(&mut self, stage: StageId, outputs: &mut MapOutputRegistry) {
        if let Some(StageKind::ShuffleMap(shuffle)) = self.stages.remove(&stage).map(|stage| stage.info.kind)
            && let Some(node) = self.shuffles.get_mut(&shuffle)
        {
            node.stage = None;
            if node.released {
                self.release(shuffle, outputs);
            }
        }
    }

    /// Forgets a shuffle and its output, as soon as it has no stage.
    pub(super) fn release(&mut self, shuffle: ShuffleId, outputs: &mut MapOutputRegistry) {
        let Some(node) = self.shuffles.get_mut(&shuffle) else { return };
        node.released = true;
        if node.stage.is_some() {
            return;
        }
        for input in self.shuffles.remove(&shuffle).into_iter().flat_map(|node| node.inputs) {
            if let Some(input) = self.shuffles.get_mut(&input) {
                input.readers.remove(&shuffle);
            }
        }
        outputs.unregister_shuffle(shuffle);
    }

    /// Whether all that a stage makes exists.
    pub(super) fn is_complete(&self, stage: StageId, outputs: &MapOutputRegistry) -> bool {
        match self[stage].info.kind {
            StageKind::ShuffleMap(shuffle) => outputs.is_available(shuffle),
            StageKind::Result(_) => self[stage].undelivered.is_empty(),
        }
    }

    /// The partitions that a stage has yet to make, in the order in which they are wanted.
    pub(super) fn missing_partitions(&self, stage: StageId, outputs: &MapOutputRegistry) -> Vec<usize> {
        match self[stage].info.kind {
            StageKind::ShuffleMap(shuffle) => outputs.missing_maps(shuffle),
            StageKind::Result(_) => {
                let mut missing: Vec<_> = self[stage].undelivered.iter().collect();
                missing.sort_unstable_by_key(|&(_, index)| index);
                missing.into_iter().map(|(&partition, _)| partition).collect()
            }
        }
    }

    /// The parents whose output a stage reads: all but those behind a dataset that is wholly cached.
    pub(super) fn needed_parents(&self, stage: StageId, cache: &CacheLocations) -> Vec<StageId> {
        let stage = &self[stage];
        if !stage.has_persisted {
            return stage.info.parents.clone();
        }
        // A task that has missed a shuffle knows better than the record of the cache.
        let missed = stage.failed_attempts.iter().map(|attempt| attempt.cause.shuffle);
        let missed = missed.filter_map(|shuffle| self.stage_of(shuffle)).filter(|it| stage.info.parents.contains(it));
        let inputs = stage.lineage.cut(|dataset| cache.has_all_of(dataset)).inputs;
        inputs.into_keys().filter_map(|shuffle| self.stage_of(shuffle)).chain(missed).collect()
    }

    /// `last` and all its ancestors.
    pub(super) fn ancestry(&self, last: StageId) -> BTreeSet<StageId> {
        reachable(last, |stage| Some(self[stage].info.parents.clone()))
    }

    /// The stages that have to run for `last` to be complete, going only through those that `include` accepts.
    pub(super) fn outstanding(
        &self,
        last: StageId,
        cache: &CacheLocations,
        outputs: &MapOutputRegistry,
        include: impl Fn(&Stage) -> bool,
    ) -> BTreeSet<StageId> {
        reachable(last, |stage| {
            (include(&self[stage]) && !self.is_complete(stage, outputs)).then(|| self.needed_parents(stage, cache))
        })
    }

    /// `shuffle` and every shuffle made from it, whether or not a job uses it now.
    pub(super) fn descendants(&self, shuffle: ShuffleId) -> Vec<ShuffleId> {
        let mut found = vec![shuffle];
        let mut seen = HashSet::from_iter([shuffle]);
        let mut next = 0;
        while let Some(node) = found.get(next).map(|shuffle| self.shuffles.get(shuffle)) {
            found.extend(node.into_iter().flat_map(|node| &node.readers).filter(|&&reader| seen.insert(reader)));
            next += 1;
        }
        found
    }
}

/// Walks up from `last`. A stage for which `parents` gives `None` is left out.
fn reachable(last: StageId, parents: impl Fn(StageId) -> Option<Vec<StageId>>) -> BTreeSet<StageId> {
    let mut found = BTreeSet::new();
    let mut stack = vec![last];
    while let Some(stage) = stack.pop() {
        if !found.contains(&stage)
            && let Some(parents) = parents(stage)
        {
            found.insert(stage);
            stack.extend(parents);
        }
    }
    found
}

impl Index<StageId> for StageGraph {
    type Output = Stage;

    fn index(&self, stage: StageId) -> &Stage {
        self.stages.get(&stage).expect("a stage lives as long as the jobs that include it")
    }
}

impl IndexMut<StageId> for StageGraph {
    fn index_mut(&mut self, stage: StageId) -> &mut Stage {
        self.stages.get_mut(&stage).expect("a stage lives as long as the jobs that include it")
    }
}
