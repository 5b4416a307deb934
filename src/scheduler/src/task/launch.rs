//! The round that ends each event: timers that are due, and then tasks for the free slots.

use std::time::Instant;

use super::TaskScheduler;
use super::exclusion::HealthTracker;
use super::set::Stuck;
use crate::Action;
use crate::scheduler::{Effects, Report};

impl TaskScheduler {
    /// How many slots are open to new tasks.
    pub fn free_slots(&self) -> usize {
        self.executors.free_slots()
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let exclusion = self.health.as_ref().and_then(HealthTracker::next_deadline);
        [self.timers.first().map(|&(at, _)| at), self.locality_deadline, exclusion].into_iter().flatten().min()
    }

    pub(crate) fn run_timers(&mut self, now: Instant, effects: &mut Effects) {
        while let Some(target) = self.health.as_mut().and_then(|health| health.pop_expired(now)) {
            self.exclusion_changed(target, false, effects);
        }
        if self.timers.first().is_none_or(|&(at, _)| at > now) {
            return;
        }
        // This very event may have brought the executor that a task was waiting for.
        self.review_stuck_tasks(now, effects);
        while let Some(&(_, stage)) = self.timers.first().filter(|(at, _)| *at <= now) {
            let failure = self.update(stage, |set, _| {
                set.search_for_slow_tasks(now);
                set.give_up(now)
            });
            effects.reports.extend(failure.flatten().map(|why| Report::TaskSetFailed(stage, why)));
        }
    }

    /// Fills free slots with pending tasks. The order is worked out afresh for each slot.
    pub(crate) fn launch_tasks(&mut self, epoch: u64, now: Instant, effects: &mut Effects) {
        self.announce_changes();
        let mut declined = Vec::new();
        while self.executors.has_free_slot()
            && let Some(stage) = self.pools.first()
        {
            let id = self.next_task_id();
            let task = self.update(stage, |set, executors| {
                let task = set.launch(id, epoch, executors, now);
                set.has_declined = task.is_none();
                task
            });
            let Some(task) = task.flatten() else {
                declined.push(stage);
                continue;
            };
            self.next_task += 1;
            self.running.insert(id, stage);
            self.executors.update(&task.executor, |executor| executor.running.push(id));
            if let Some(entry) = self.sets.get_mut(&stage).filter(|_| !self.executors.has_free_slot()) {
                entry.0.pending.stop_timer();
            }
            effects.actions.push(Action::LaunchTask(task));
        }
        let deadlines = declined.into_iter().filter_map(|stage| {
            self.update(stage, |set, _| {
                set.has_declined = false;
                set.pending.deadline()
            })?
        });
        self.locality_deadline = deadlines.min();
        self.review_stuck_tasks(now, effects);
    }

    /// Tells the task sets that prefer some locations what has become of them.
    fn announce_changes(&mut self) {
        for stage in &self.with_preferences {
            let Some(entry) = self.sets.get_mut(stage) else { continue };
            self.executors.changes.iter().for_each(|change| entry.0.pending.note(change, &self.executors));
        }
        self.executors.changes.clear();
    }

    /// A task that avoids every executor gets a new one, in place of the first that is idle, and a time limit.
    fn review_stuck_tasks(&mut self, now: Instant, effects: &mut Effects) {
        let has_changed = std::mem::take(&mut self.may_be_stuck) || self.demand.unschedulable > 0;
        let excludes = self.settings.exclusion.is_some() || self.health.is_some();
        // With no executor at all, exclusion is not what keeps tasks waiting.
        if !(has_changed && excludes && self.executors.iter().any(|executor| executor.is_staying())) {
            return;
        }
        let abort_at = now.checked_add(self.settings.unschedulable_timeout);
        for stage in self.all_attempts() {
            let victim = self.update(stage, |set, executors| {
                let partition = if set.is_zombie { None } else { set.find_stuck(executors) };
                let before = set.stuck.unwrap_or(Stuck { partition: 0, abort_at, has_killed: false });
                set.stuck = partition.map(|partition| Stuck { partition, ..before });
                let stuck = set.stuck.as_mut().filter(|stuck| !stuck.has_killed)?;
                let idle = executors.iter().filter(|executor| executor.is_staying() && executor.running.is_empty());
                let victim = idle.map(|executor| &executor.id).min()?;
                stuck.has_killed = true;
                Some((victim.clone(), stuck.partition))
            });
            if let Some((victim, partition)) = victim.flatten() {
                let reason = format!("it is excluded for task {partition} in stage {stage}, which can run nowhere");
                self.kill_executor(victim, reason, effects);
            }
        }
    }
}
