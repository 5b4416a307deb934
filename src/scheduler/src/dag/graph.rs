//! The stages of the active jobs, and how they depend on each other.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Instant;

use crate::lineage::Pipeline;
use crate::{
    Determinism, JobId, Lineage, MapOutputRegistry, Shuffle, ShuffleId, StageAttempt, StageId, StageInfo, StageKind,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StageState {
    /// Not needed, finished, or waiting for its parents; the registered output tells which.
    Idle,
    Running(StageAttempt),
    /// It met a fetch failure, and is left alone until then.
    Failed {
        retry_at: Instant,
    },
}

#[derive(Debug)]
pub(super) struct Stage {
    pub(super) info: StageInfo,
    pub(super) state: StageState,
    pub(super) indeterminate: bool,
    /// The jobs whose lineage includes it. It is removed with the last of them.
    pub(super) jobs: BTreeSet<JobId>,
    pub(super) next_attempt: u32,
    /// Attempts before this one were rolled back, so what they make is refused.
    pub(super) first_valid_attempt: u32,
    /// Attempts that ended in a fetch failure since it last succeeded.
    pub(super) failed_attempts: u32,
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
        lineage: &Lineage,
        partitions: HashMap<usize, usize>,
        outputs: &mut MapOutputRegistry,
    ) -> StageId {
        let pipeline = lineage.cut();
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
                let pipeline = shuffle.input.cut();
                let parents: Vec<_> = pipeline.inputs.values().rev().map(|parent| (parent.clone(), None)).collect();
                stack.push((shuffle, Some(pipeline)));
                stack.extend(parents);
                continue;
            };
            let num_maps = shuffle.input.num_partitions;
            outputs.register_shuffle(shuffle.id, num_maps, shuffle.num_reducers);
            let stage = self.insert(StageKind::ShuffleMap(shuffle.id), &shuffle.input, num_maps, &pipeline);
            for &input in pipeline.inputs.keys() {
                self.shuffles.entry(input).or_default().readers.insert(shuffle.id);
            }
            let node = self.shuffles.entry(shuffle.id).or_default();
            node.stage = Some(stage);
            node.inputs = pipeline.inputs.into_keys().collect();
        }
        self.stage_of(shuffle.id).expect("the stage was just added")
    }

    fn insert(&mut self, kind: StageKind, lineage: &Lineage, num_partitions: usize, pipeline: &Pipeline) -> StageId {
        let id = StageId(self.next_stage);
        self.next_stage += 1;
        let parents = pipeline.inputs.keys().filter_map(|&shuffle| self.stage_of(shuffle)).collect();
        let stage = Stage {
            info: StageInfo { id, kind, name: lineage.name.clone(), num_partitions, parents },
            state: StageState::Idle,
            indeterminate: pipeline.determinism == Determinism::Indeterminate,
            jobs: BTreeSet::new(),
            next_attempt: 0,
            first_valid_attempt: 0,
            failed_attempts: 0,
            undelivered: HashMap::new(),
        };
        self.stages.insert(id, stage);
        id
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

    /// `last` and its ancestors, going only through stages that `include` accepts.
    pub(super) fn ancestry(&self, last: StageId, include: impl Fn(StageId) -> bool) -> BTreeSet<StageId> {
        let mut found = BTreeSet::new();
        let mut stack = vec![last];
        while let Some(stage) = stack.pop() {
            if include(stage) && found.insert(stage) {
                stack.extend(&self[stage].info.parents);
            }
        }
        found
    }

    /// `shuffle` and every shuffle made from it, whether or not a job uses it now.
    pub(super) fn descendants(&self, shuffle: ShuffleId) -> Vec<ShuffleId> {
        let mut found = vec![shuffle];
        let mut seen = HashSet::from([shuffle]);
        let mut next = 0;
        while let Some(node) = found.get(next).map(|shuffle| self.shuffles.get(shuffle)) {
            found.extend(node.into_iter().flat_map(|node| &node.readers).filter(|&&reader| seen.insert(reader)));
            next += 1;
        }
        found
    }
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
