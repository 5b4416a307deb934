//! Executors that come, go, or are excluded.

use std::time::Instant;

use super::TaskScheduler;
use super::exclusion::Site;
use crate::scheduler::{Effects, Report};
use crate::{Action, ExecutorId, ExecutorLossReason, HostId, StageAttempt, TaskFailure, TaskId, TaskLocation, conf};

impl TaskScheduler {
    /// How many tasks an executor is running.
    pub fn running_on(&self, executor: &ExecutorId) -> usize {
        self.executors.get(executor).map_or(0, |executor| executor.running.len())
    }

    pub(crate) fn num_executors(&self) -> usize {
        self.executors.len()
    }

    pub(crate) fn is_connected(&self, executor: &ExecutorId) -> bool {
        self.executors.get(executor).is_some_and(|executor| executor.connected)
    }

    /// Fails if no task would ever fit it.
    pub(crate) fn add_executor(
        &mut self,
        executor: ExecutorId,
        host: Option<HostId>,
        cores: u32,
    ) -> Result<(), String> {
        let cpus = self.settings.task_cpus;
        if cores < cpus {
            return Err(format!("{} is {cpus}, but executor {executor} has only {cores}", conf::TASK_CPUS.key()));
        }
        let excluded = self
            .health
            .as_ref()
            .zip(host.clone())
            .is_some_and(|(health, host)| health.excludes(&TaskLocation::Host(host)));
        self.executors.add(executor, host, (cores / cpus) as usize, excluded);
        self.may_be_stuck = true;
        Ok(())
    }

    pub(crate) fn executor_decommissioned(&mut self, id: &ExecutorId, effects: &mut Effects) {
        if self.executors.update(id, |executor| executor.leaving = true).is_some() {
            effects.reports.push_back(Report::ExecutorDecommissioned(id.clone()));
            self.may_be_stuck = true;
        }
    }

    pub(crate) fn executor_disconnected(&mut self, id: &ExecutorId, effects: &mut Effects) {
        if self.executors.update(id, |executor| executor.connected = false).is_none() {
            return;
        }
        effects.reports.push_back(Report::ExecutorDisconnected(id.clone()));
        for stage in self.all_attempts() {
            for task in self.update(stage, |set, executors| set.outputs_lost(id, executors)).unwrap_or_default() {
                effects.reports.push_back(Report::Resubmitted(task.clone()));
                effects.actions.push(Action::TaskEnded { task, failure: Some(TaskFailure::Resubmitted) });
            }
        }
        self.may_be_stuck = true;
    }

    pub(crate) fn executor_lost(
        &mut self,
        id: &ExecutorId,
        mut reason: ExecutorLossReason,
        now: Instant,
        effects: &mut Effects,
    ) {
        self.executor_disconnected(id, effects);
        let Some(executor) = self.executors.remove(id) else { return };
        reason.caused_by_app &= !executor.leaving;
        effects.reports.push_back(Report::ExecutorLost { executor: id.clone(), caused_by_app: reason.caused_by_app });
        for task in executor.running {
            let failure = TaskFailure::ExecutorLost { executor: id.clone(), reason: reason.clone() };
            self.task_ended(task, Err(failure), now, effects);
        }
    }

    pub(crate) fn output_migrated(&mut self, task: TaskId, from: &ExecutorId, to: &ExecutorId) {
        self.sets.values_mut().for_each(|entry| entry.0.output_migrated(task, from, to));
    }

    /// Only now do a set's `failures` count against executors: until then its own code may have been at fault.
    pub(super) fn task_set_finished(
        &mut self,
        stage: StageAttempt,
        failures: Vec<(Site, usize)>,
        now: Instant,
        effects: &mut Effects,
    ) {
        effects.reports.push_back(Report::TaskSetFinished(stage));
        for (site, tasks) in failures {
            let excluded = self.health.as_mut().map(|health| health.add_failures(site, tasks, now));
            excluded.into_iter().flatten().for_each(|target| self.exclusion_changed(target, true, effects));
        }
    }

    pub(super) fn fetch_failed(&mut self, source: &ExecutorId, now: Instant, effects: &mut Effects) {
        if let Some(health) = self.health.as_mut().filter(|health| health.excludes_on_fetch_failure)
            && let Some(executor) = self.executors.get(source).filter(|executor| executor.is_staying())
        {
            let excluded = health.exclude(Site { executor: source.clone(), host: executor.host.clone() }, now);
            excluded.into_iter().for_each(|target| self.exclusion_changed(target, true, effects));
        }
    }

    pub(super) fn exclusion_changed(&mut self, target: TaskLocation, excluded: bool, effects: &mut Effects) {
        let Some(health) = &self.health else { return };
        let (affected, kills) = (self.executors.at(&target), excluded && health.kills_excluded);
        for id in &affected {
            self.executors
                .update(id, |executor| executor.excluded = executor.locations().any(|it| health.excludes(&it)));
        }
        effects.actions.push(Action::ExclusionChanged { target: target.clone(), excluded });
        for id in affected.into_iter().filter(|_| kills) {
            self.kill_executor(id, format!("{target} is excluded, because tasks have failed on it"), effects);
        }
        self.may_be_stuck = true;
    }

    pub(super) fn kill_executor(&mut self, executor: ExecutorId, reason: String, effects: &mut Effects) {
        if self.executors.get(&executor).is_some_and(|executor| executor.is_staying()) {
            self.executors.update(&executor, |executor| executor.leaving = true);
            effects.actions.push(Action::KillExecutor { executor, reason });
        }
    }
}
