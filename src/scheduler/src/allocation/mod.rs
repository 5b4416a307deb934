//! Dynamic allocation: how many executors to ask for, and which idle ones to let go.
//!
//! For each event, call [`ExecutorAllocationManager::observe`], then [`Scheduler::handle`], then
//! [`ExecutorAllocationManager::decide`].

pub mod conf;
mod monitor;

use std::time::{Duration, Instant};

use firesteel_conf::{ConfError, SparkConf};

pub use self::conf::ExecutorBounds;
use self::conf::IdleTimeouts;
use self::monitor::ExecutorMonitor;
use crate::conf::TASK_CPUS;
use crate::{Action, Demand, Event, ExecutorId, MapOutputRegistry, Scheduler};

/// Something for the backend to do, in the order given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Keep this many executors. A lower number ends none that runs.
    RequestExecutors(u32),
    /// Let an idle executor go. The scheduler's next event must be its [`Event::ExecutorDecommissioned`].
    Retire { executor: ExecutorId, reason: String },
}

/// Makes the number of executors follow the number of tasks.
#[derive(Debug)]
pub struct ExecutorAllocationManager {
    bounds: ExecutorBounds,
    /// The share of an executor that one task calls for.
    executors_per_task: f64,
    has_several_slots: bool,
    backlog_timeout: Duration,
    sustained_backlog_timeout: Duration,
    monitor: ExecutorMonitor,
    target: u32,
    /// The initial target stands until there is a job, or an executor has waited in vain for one.
    is_initial: bool,
    /// When to ask for more, if tasks are still waiting then.
    raise_at: Option<Instant>,
    /// How many more. It doubles while the backlog lasts, so that a burst of short tasks asks for few.
    step: u32,
}

impl ExecutorAllocationManager {
    /// A manager of executors that have `executor_cores` each, or `None` if dynamic allocation is off.
    pub fn new(conf: &SparkConf, executor_cores: u32) -> Result<Option<Self>, ConfError> {
        if !conf.get(&conf::ENABLED)? {
            return Ok(None);
        }
        let bounds = ExecutorBounds::new(conf)?;
        let slots = (f64::from(executor_cores) / conf.get(&TASK_CPUS)? as f64).floor().max(1.0);
        let backlog_timeout = conf.get(&conf::BACKLOG_TIMEOUT)?;
        Ok(Some(Self {
            bounds,
            executors_per_task: conf.get(&conf::ALLOCATION_RATIO)? / slots,
            has_several_slots: slots > 1.0,
            backlog_timeout,
            sustained_backlog_timeout: conf.get_optional(&conf::SUSTAINED_BACKLOG_TIMEOUT)?.unwrap_or(backlog_timeout),
            monitor: ExecutorMonitor::new(IdleTimeouts::new(conf)?),
            target: bounds.initial,
            is_initial: true,
            raise_at: None,
            step: 1,
        }))
    }

    /// How many executors are asked for.
    pub fn target(&self) -> u32 {
        self.target
    }

    /// When to send [`Event::DeadlineReached`], unless another event comes first. Ask after every event.
    pub fn next_deadline(&self) -> Option<Instant> {
        let idle = self.monitor.next_deadline().filter(|_| self.is_initial || self.has_spare_executor());
        idle.into_iter().chain(self.raise_at).min()
    }

    /// Notes an event that the scheduler is about to handle.
    pub fn observe(&mut self, event: &Event, now: Instant) {
        match event {
            Event::ExecutorAdded { executor, .. } => self.monitor.add(executor, now),
            Event::ExecutorDecommissioned { executor }
            | Event::ExecutorDisconnected { executor }
            | Event::ExecutorLost { executor, .. } => self.monitor.remove(executor),
            Event::ShuffleReleased { .. } | Event::BlockDropped { .. } | Event::RddUnpersisted { .. } => {
                self.monitor.review_kept(now);
            }
            _ => {}
        }
    }

    /// What follows from that event, which the scheduler has answered with `actions`.
    #[must_use]
    pub fn decide(
        &mut self,
        actions: &[Action],
        scheduler: &Scheduler,
        outputs: &MapOutputRegistry,
        now: Instant,
    ) -> Vec<Decision> {
        let tasks = scheduler.task_scheduler();
        for action in actions {
            match action {
                Action::LaunchTask(task) => self.monitor.set_busy(&task.executor),
                Action::TaskEnded { task, .. } if tasks.running_on(&task.executor) == 0 => {
                    self.monitor.set_idle(&task.executor, now);
                }
                Action::JobStarted { .. } => self.is_initial = false,
                Action::JobEnded { .. } | Action::DropCachedBlocks { .. } => self.monitor.review_kept(now),
                _ => {}
            }
        }
        self.is_initial &= self.monitor.next_deadline().is_none_or(|at| at > now);
        if self.is_initial {
            return Vec::new();
        }
        let before = self.target;
        self.follow(tasks.demand(), now);
        let mut decisions = Vec::from_iter((self.target != before).then_some(Decision::RequestExecutors(self.target)));
        while self.has_spare_executor()
            && let Some((executor, since)) = self.monitor.pop_timed_out(scheduler, outputs, now)
        {
            let reason = format!("dynamic allocation let it go after {} s with no task", (now - since).as_secs());
            decisions.push(Decision::Retire { executor, reason });
        }
        decisions
    }

    fn has_spare_executor(&self) -> bool {
        self.monitor.count() > self.target
    }

    fn follow(&mut self, demand: Demand, now: Instant) {
        let need = self.need(demand).clamp(self.bounds.min, self.bounds.max);
        // Nothing is gained by waiting for executors that are there already, or for the very first.
        self.target = self.target.max(self.monitor.count()).max(1).min(need);
        if self.target == need || demand.pending == 0 {
            (self.raise_at, self.step) = (None, 1);
        } else if self.raise_at.is_some_and(|at| at <= now) {
            self.target = self.target.saturating_add(self.step).min(need);
            let is_short = self.target < need;
            self.step = if is_short { self.step.saturating_mul(2) } else { 1 };
            self.raise_at = now.checked_add(self.sustained_backlog_timeout).filter(|_| is_short);
        } else if self.raise_at.is_none() {
            self.raise_at = now.checked_add(self.backlog_timeout);
        }
    }

    /// The executors that would run every task at once.
    fn need(&self, demand: Demand) -> u32 {
        // The margin keeps a rounding error from asking for one more.
        let executors_for = |tasks: usize| (tasks as f64 * self.executors_per_task * (1.0 - 1e-12)).ceil() as u32;
        let mut need = executors_for(demand.pending + demand.running);
        // A speculative copy does not run beside its original, however many slots are free there.
        if need == 1 && self.has_several_slots && demand.speculative > 0 {
            need = 2;
        }
        // Tasks that every executor is excluded for need one that is new.
        if demand.unschedulable > 0 {
            need = need.max(self.monitor.count().saturating_add(executors_for(demand.unschedulable)));
        }
        need
    }
}
