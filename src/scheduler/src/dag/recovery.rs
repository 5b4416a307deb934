//! What the DAG scheduler does when shuffle output is lost.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::graph::{FailedAttempt, StageState};
use super::{Context, DagScheduler};
use crate::{Action, ExecutorId, FetchFailure, JobFailure, ShuffleId, StageId, StageKind, TaskDescription};

/// How long a stage rests after a fetch failure. Executors tend to die together, and a stage that
/// found them out one attempt at a time would soon use up its attempts.
const RESUBMIT_DELAY: Duration = Duration::from_millis(200);

/// Whether an executor's going is the application's fault. Only then are its readers charged for their attempts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It has disconnected, and the reason is still to come.
    Unknown,
    Blamed,
    Forgiven,
}

impl Fate {
    pub(super) fn settled(is_blamed: bool) -> Self {
        if is_blamed { Self::Blamed } else { Self::Forgiven }
    }
}

impl DagScheduler {
    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.retries.first().map(|&(until, _)| until)
    }

    /// Lets a stage run again, unless it has failed too often.
    ///
    /// That is judged now and not at the fetch failure, which tends to arrive just before the news of its cause.
    pub(super) fn end_rest(&mut self, id: StageId, cx: &mut Context) {
        self.set_state(id, StageState::Idle);
        self.wake_jobs_of(id);
        let is_charged = |attempt: &&FailedAttempt| {
            attempt.source.as_ref().and_then(|source| self.fates.get(source)).is_none_or(|&fate| fate == Fate::Blamed)
        };
        let charged: Vec<_> = self.graph[id].failed_attempts.iter().filter(is_charged).collect();
        let attempts = charged.len() as u32;
        if let Some(last) = charged.last().filter(|_| attempts >= self.max_consecutive_attempts) {
            self.abort_stage(id, &JobFailure::FetchesFailed { stage: id, attempts, cause: last.cause.clone() }, cx);
        }
    }

    /// Whether `executor` lost its output in `epoch` or later.
    pub(super) fn lost_since(&self, executor: &ExecutorId, epoch: u64) -> bool {
        self.loss_epochs.get(executor).is_some_and(|&lost| lost >= epoch)
    }

    /// A job that waits for other stages can start to repair the loss at once.
    pub(super) fn outputs_lost(&mut self, executor: &ExecutorId, cx: &mut Context) {
        self.loss_epochs.insert(executor.clone(), cx.outputs.epoch());
        cx.outputs.remove_outputs_on(executor);
        self.cache.remove_executor(executor);
        self.stale_jobs.extend(self.jobs.keys());
    }

    pub(super) fn fetch_failed(&mut self, task: &TaskDescription, failure: FetchFailure, cx: &mut Context) {
        let id = task.stage.stage;
        let Some(stage) = self.graph.get(id) else { return };
        // Only the latest attempt speaks of the output that is registered now, and only while it matters.
        if task.stage.attempt + 1 != stage.next_attempt || task.stage.attempt < stage.first_valid_attempt {
            return;
        }
        if let Some(executor) = failure.executor.as_ref().filter(|executor| !self.lost_since(executor, task.epoch)) {
            self.outputs_lost(executor, cx);
        }
        if !self.is_running(task.stage) {
            return;
        }
        let completed = Action::StageCompleted { stage: task.stage, failure: Some(failure.to_string()) };
        cx.effects.actions.push(completed);
        let source = failure.executor.as_ref().or(cx.outputs.lost_with(failure.shuffle)).cloned();
        self.graph[id].failed_attempts.push(FailedAttempt { cause: failure, source });
        // The attempt's other tasks run on: those that have their input already are not wasted.
        self.set_state(id, StageState::Resting { until: cx.now + RESUBMIT_DELAY });
    }

    /// Gives up on a stage, and fails the jobs that cannot finish without it.
    pub(super) fn abort_stage(&mut self, id: StageId, failure: &JobFailure, cx: &mut Context) {
        self.halt_stage(id, Some(&failure.to_string()), cx);
        self.wake_jobs_of(id);
        let mut doomed = self.graph[id].jobs.clone();
        doomed
            .retain(|job| self.graph.outstanding(self.jobs[job].last, &self.cache, cx.outputs, |_| true).contains(&id));
        self.graph[id].failed_attempts.clear();
        for job in doomed {
            self.end_job(job, Some(failure), cx);
        }
    }

    /// Discards an indeterminate shuffle that is about to be computed, and all that was made from it.
    ///
    /// This happens when the new attempt starts, not when the loss is noticed: until then, whatever
    /// readers finish is consistent with what they finished before.
    pub(super) fn roll_back(&mut self, id: StageId, shuffle: ShuffleId, cx: &mut Context) {
        let (mut stages, mut persisted) = (Vec::new(), BTreeSet::new());
        for descendant in self.graph.descendants(shuffle) {
            cx.outputs.remove_outputs_of(descendant);
            stages.extend(self.graph.stage_of(descendant));
            persisted.extend(self.graph.persisted_readers(descendant));
        }
        let jobs: BTreeSet<_> = stages.iter().flat_map(|&stage| &self.graph[stage].jobs).copied().collect();
        let mut doomed = Vec::new();
        for job in &jobs {
            let last = &self.graph[self.jobs[job].last];
            if matches!(last.info.kind, StageKind::Result(_)) {
                let has_delivered = last.undelivered.len() < last.info.num_partitions;
                if has_delivered || cx.commits.has_holder(last.info.id) {
                    doomed.push(*job);
                }
                stages.push(last.info.id);
            }
        }
        let reason = format!("shuffle {shuffle} is indeterminate and is being computed again");
        for stage in stages {
            self.graph[stage].first_valid_attempt = self.graph[stage].next_attempt;
            self.halt_stage(stage, Some(&reason), cx);
        }
        for job in doomed {
            self.end_job(job, Some(&JobFailure::CannotRollBack { shuffle }), cx);
        }
        self.stale_jobs.extend(jobs);
        // A task that has been told to stop may yet cache old rows, so the blocks are dropped again after the last.
        if persisted.iter().any(|&(_, writer)| cx.tasks.has_running_tasks(writer)) && self.graph.get(id).is_some() {
            self.set_state(id, StageState::Resting { until: cx.now + RESUBMIT_DELAY });
        }
        for rdd in persisted.into_iter().map(|(rdd, _)| rdd).collect::<BTreeSet<_>>() {
            self.cache.remove_rdd(rdd);
            cx.effects.actions.push(Action::DropCachedBlocks { rdd });
        }
    }
}
