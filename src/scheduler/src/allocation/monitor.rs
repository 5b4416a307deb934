//! Which executors have been idle for too long.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use super::conf::IdleTimeouts;
use crate::{ExecutorId, MapOutputRegistry, Scheduler};

#[derive(Clone, Copy, Debug)]
struct Idle {
    since: Instant,
    /// When to look at it next. `None` while it waits for its data to be dropped.
    due: Option<Instant>,
}

/// What an executor holds is looked up only once it has been idle for the shortest of the timeouts, so the cost
/// of a task does not depend on it.
#[derive(Debug)]
pub(super) struct ExecutorMonitor {
    timeouts: IdleTimeouts,
    /// Those that take tasks. A busy one has `None`.
    executors: HashMap<ExecutorId, Option<Idle>>,
    due: BTreeSet<(Instant, ExecutorId)>,
    /// Those that are past the shortest timeout, and were kept for their data.
    kept: BTreeSet<ExecutorId>,
}

impl ExecutorMonitor {
    pub(super) fn new(timeouts: IdleTimeouts) -> Self {
        Self { timeouts, executors: HashMap::new(), due: BTreeSet::new(), kept: BTreeSet::new() }
    }

    pub(super) fn count(&self) -> u32 {
        self.executors.len() as u32
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.due.first().map(|(at, _)| *at)
    }

    pub(super) fn add(&mut self, executor: &ExecutorId, now: Instant) {
        self.executors.entry(executor.clone()).or_default();
        self.set_idle(executor, now);
    }

    pub(super) fn remove(&mut self, executor: &ExecutorId) {
        self.set_busy(executor);
        self.executors.remove(executor);
    }

    pub(super) fn set_busy(&mut self, executor: &ExecutorId) {
        self.set_due(executor, None);
        self.kept.remove(executor);
        self.executors.get_mut(executor).map(Option::take);
    }

    pub(super) fn set_idle(&mut self, executor: &ExecutorId, now: Instant) {
        if let Some(state @ None) = self.executors.get_mut(executor) {
            *state = Some(Idle { since: now, due: None });
            self.set_due(executor, now.checked_add(self.timeouts.empty));
        }
    }

    /// Data has been dropped, or a job no longer needs it.
    pub(super) fn review_kept(&mut self, now: Instant) {
        for executor in std::mem::take(&mut self.kept) {
            self.set_due(&executor, Some(now));
        }
    }

    /// Forgets and returns an executor whose time is up, with the time since which it has been idle.
    pub(super) fn pop_timed_out(
        &mut self,
        scheduler: &Scheduler,
        outputs: &MapOutputRegistry,
        now: Instant,
    ) -> Option<(ExecutorId, Instant)> {
        loop {
            let (_, executor) = self.due.first().filter(|(at, _)| *at <= now)?.clone();
            let since = self.executors[&executor].expect("only idle executors are due").since;
            match self.deadline(&executor, since, scheduler, outputs) {
                Some(deadline) if deadline <= now => {
                    self.remove(&executor);
                    return Some((executor, since));
                }
                deadline => {
                    self.set_due(&executor, deadline);
                    self.kept.insert(executor);
                }
            }
        }
    }

    /// The longest of the timeouts that apply.
    fn deadline(
        &self,
        executor: &ExecutorId,
        since: Instant,
        scheduler: &Scheduler,
        outputs: &MapOutputRegistry,
    ) -> Option<Instant> {
        let (dag, mut timeout) = (scheduler.dag_scheduler(), self.timeouts.empty);
        if dag.has_cached_blocks(executor) {
            timeout = timeout.max(self.timeouts.cached);
        }
        if let Some(shuffle_timeout) = self.timeouts.shuffle {
            for shuffle in outputs.shuffles_on(executor) {
                if dag.is_active(shuffle) {
                    return None;
                }
                timeout = timeout.max(shuffle_timeout);
            }
        }
        since.checked_add(timeout)
    }

    fn set_due(&mut self, executor: &ExecutorId, due: Option<Instant>) {
        let Some(Some(idle)) = self.executors.get_mut(executor) else { return };
        if let Some(old) = std::mem::replace(&mut idle.due, due) {
            self.due.remove(&(old, executor.clone()));
        }
        self.due.extend(due.map(|at| (at, executor.clone())));
    }
}
