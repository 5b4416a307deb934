//! How jobs begin and end.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::graph::StageGraph;
use super::{Context, DagScheduler};
use crate::{
    Action, JobFailure, JobId, JobLabel, JobProperties, Lineage, MapOutputRegistry, Shuffle, StageId, StageKind,
};

/// An active job.
#[derive(Debug)]
pub(super) struct Job {
    /// Its final stage.
    pub(super) last: StageId,
    pub(super) properties: JobProperties,
    /// The bytes delivered so far.
    pub(super) result_size: u64,
}

/// The latest groups and tags whose future jobs are cancelled, each with the reason.
#[derive(Debug)]
pub(super) struct CancelledLabels {
    capacity: usize,
    reasons: HashMap<JobLabel, String>,
    oldest_first: VecDeque<JobLabel>,
}

impl CancelledLabels {
    pub(super) fn new(capacity: u32) -> Self {
        Self { capacity: capacity as usize, reasons: HashMap::new(), oldest_first: VecDeque::new() }
    }

    fn insert(&mut self, label: JobLabel, reason: String) {
        if self.reasons.insert(label.clone(), reason).is_none() {
            self.oldest_first.push_back(label);
        }
        if self.oldest_first.len() > self.capacity
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.reasons.remove(&oldest);
        }
    }

    fn reason_for(&self, properties: &JobProperties) -> Option<String> {
        properties.labels().find_map(|label| self.reasons.get(&label).cloned())
    }
}

impl DagScheduler {
    pub(crate) fn submit_job(
        &mut self,
        job: JobId,
        lineage: &Arc<Lineage>,
        partitions: &[usize],
        properties: JobProperties,
        cx: &mut Context,
    ) {
        let num_partitions = lineage.num_partitions;
        let mut positions = HashMap::with_capacity(partitions.len());
        for (index, &partition) in partitions.iter().enumerate() {
            if partition >= num_partitions || positions.insert(partition, index).is_some() {
                return refuse(job, properties, JobFailure::InvalidPartition { partition, num_partitions }, cx);
            }
        }
        self.start_job(job, properties, cx, |graph, outputs| graph.add_result_stage(job, lineage, positions, outputs));
    }

    pub(crate) fn submit_map_stage(
        &mut self,
        job: JobId,
        shuffle: &Arc<Shuffle>,
        properties: JobProperties,
        cx: &mut Context,
    ) {
        self.start_job(job, properties, cx, |graph, outputs| graph.add_map_stage(shuffle, outputs));
    }

    fn start_job(
        &mut self,
        job: JobId,
        properties: JobProperties,
        cx: &mut Context,
        add_stages: impl FnOnce(&mut StageGraph, &mut MapOutputRegistry) -> StageId,
    ) {
        if let Some(reason) = self.stop_reason.clone() {
            return refuse(job, properties, JobFailure::Stopped { reason }, cx);
        }
        if let Some(reason) = self.cancelled.reason_for(&properties) {
            return refuse(job, properties, JobFailure::Cancelled { reason }, cx);
        }
        let last = add_stages(&mut self.graph, cx.outputs);
        let mut stages = Vec::new();
        for stage in self.graph.ancestry(last) {
            self.graph[stage].jobs.insert(job);
            stages.push(self.graph[stage].info.clone());
        }
        self.jobs.insert(job, Job { last, properties: properties.clone(), result_size: 0 });
        self.stale_jobs.insert(job);
        cx.effects.actions.push(Action::JobStarted { job, stages, properties });
    }

    pub(crate) fn cancel_jobs(&mut self, label: JobLabel, future_jobs: bool, reason: String, cx: &mut Context) {
        let labelled = self.jobs.iter().filter(|(_, job)| job.properties.labels().any(|other| other == label));
        for job in labelled.map(|(&job, _)| job).collect::<Vec<_>>() {
            self.end_job(job, Some(&JobFailure::Cancelled { reason: reason.clone() }), cx);
        }
        if future_jobs {
            self.cancelled.insert(label, reason);
        }
    }

    pub(crate) fn cancel_stage(&mut self, stage: StageId, failure: &JobFailure, cx: &mut Context) {
        for job in self.graph.get(stage).map(|stage| stage.jobs.clone()).unwrap_or_default() {
            self.end_job(job, Some(failure), cx);
        }
    }

    pub(crate) fn fail_all_jobs(&mut self, failure: &JobFailure, cx: &mut Context) {
        while let Some((&job, _)) = self.jobs.first_key_value() {
            self.end_job(job, Some(failure), cx);
        }
    }

    /// The first reason stays, because later ones tend to be its consequences.
    pub(crate) fn stop(&mut self, reason: String, cx: &mut Context) {
        let reason = self.stop_reason.get_or_insert(reason).clone();
        self.fail_all_jobs(&JobFailure::Stopped { reason }, cx);
    }

    /// Ends a job, and stops and removes the stages that only it included.
    pub(crate) fn end_job(&mut self, job: JobId, failure: Option<&JobFailure>, cx: &mut Context) {
        let Some(Job { last, .. }) = self.jobs.remove(&job) else { return };
        let result = match (failure, self.graph[last].info.kind) {
            (Some(failure), _) => Err(failure.clone()),
            (None, StageKind::ShuffleMap(shuffle)) => Ok(cx.outputs.statistics(shuffle)),
            (None, StageKind::Result(_)) => Ok(None),
        };
        let reason = failure.map_or_else(|| format!("job {job} has finished without it"), ToString::to_string);
        for stage in self.graph.ancestry(last) {
            self.graph[stage].jobs.remove(&job);
            if self.graph[stage].jobs.is_empty() {
                self.halt_stage(stage, Some(&reason), cx);
                self.graph.remove(stage, cx.outputs);
            }
        }
        cx.effects.actions.push(Action::JobEnded { job, result });
    }
}

/// Ends a job that never had a stage.
fn refuse(job: JobId, properties: JobProperties, failure: JobFailure, cx: &mut Context) {
    let started = Action::JobStarted { job, stages: Vec::new(), properties };
    cx.effects.actions.extend([started, Action::JobEnded { job, result: Err(failure) }]);
}
