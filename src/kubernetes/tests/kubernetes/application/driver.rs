//! The real state machines, joined as the driver's event loop, its backend and the allocator's shell join them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use firesteel_conf::SparkConf;
use firesteel_kubernetes::conf::Limits;
use firesteel_kubernetes::{self as pods, Allocator};
use firesteel_scheduler::allocation::{Decision, ExecutorAllocationManager, ExecutorBounds};
use firesteel_scheduler::*;

use super::bugs::{self, Bug};
use super::checks::Rows;
use super::executors::ToExecutor;
use super::pods::ClusterEvent;
use super::world::{Message, World};

#[derive(Clone, Debug)]
pub enum FromExecutor {
    Register(HostId),
    TaskEnded(TaskId, Result<TaskOutput, TaskFailure>, Rows),
    CanCommit(TaskDescription),
    /// News that the event loop only passes on.
    News(Event),
    /// It has been sent SIGTERM.
    Decommissioning,
    /// Its connection has closed.
    HungUp,
}

pub struct Driver {
    pub scheduler: Scheduler,
    pub outputs: MapOutputRegistry,
    pub allocator: Allocator,
    /// The last dataset of each job that has a result.
    pub lineages: BTreeMap<JobId, Arc<Lineage>>,
    /// Those that have registered, and have not been removed.
    pub executors: BTreeSet<u32>,
    pub target: u32,
    pub has_failed: bool,
    pub decommissions: bool,
    commits: OutputCommitCoordinator,
    allocation: Option<ExecutorAllocationManager>,
    connected: BTreeSet<u32>,
    leaving: BTreeSet<u32>,
    used_ids: BTreeSet<u32>,
    is_stopping: bool,
}

impl Driver {
    pub fn new(conf: &SparkConf, cores: u32) -> Self {
        Self {
            scheduler: Scheduler::new(DagScheduler::new(conf).unwrap(), TaskScheduler::new(conf).unwrap()),
            outputs: MapOutputRegistry::new(),
            allocator: Allocator::new(Limits::new(conf).unwrap()),
            lineages: BTreeMap::new(),
            executors: BTreeSet::new(),
            target: ExecutorBounds::new(conf).unwrap().initial,
            has_failed: false,
            decommissions: conf.get(&firesteel_core::conf::DECOMMISSION_ENABLED).unwrap(),
            commits: OutputCommitCoordinator::new(),
            allocation: ExecutorAllocationManager::new(conf, cores).unwrap(),
            connected: BTreeSet::new(),
            leaving: BTreeSet::new(),
            used_ids: BTreeSet::new(),
            is_stopping: false,
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let allocation = self.allocation.as_ref().and_then(ExecutorAllocationManager::next_deadline);
        self.scheduler.next_deadline().into_iter().chain(allocation).min()
    }
}

pub fn number(executor: &ExecutorId) -> u32 {
    executor.as_str().parse().unwrap()
}

impl World {
    pub fn submit(&mut self, job: JobId) {
        let event = self.graph.job(job, &mut self.rng);
        if let Event::JobSubmitted { lineage, .. } = &event {
            self.driver.lineages.insert(job, lineage.clone());
        }
        self.schedule(event);
    }

    pub fn schedule(&mut self, event: Event) {
        self.note(format_args!("scheduler <- {event:?}"));
        self.checks.event(&event);
        let event = bugs::before_scheduler(self.bug, event);
        let (Driver { scheduler, outputs, commits, allocation, .. }, now) = (&mut self.driver, self.now);
        allocation.iter_mut().for_each(|manager| manager.observe(&event, now));
        let actions = scheduler.handle(event, now, outputs, commits);
        let decisions = allocation.as_mut().map(|manager| manager.decide(&actions, scheduler, outputs, now));
        let actions = bugs::after_scheduler(self.bug, actions);
        for action in &actions {
            self.note(format_args!("    {action:?}"));
            self.checks.action(action);
        }
        self.checks.after_event(&self.driver, now);
        let mut retired = Vec::new();
        for decision in decisions.into_iter().flatten() {
            match decision {
                Decision::RequestExecutors(total) => {
                    self.driver.target = total;
                    self.tell_allocator(pods::Event::TargetSet(total));
                }
                Decision::Retire { executor, .. } => retired.push(number(&executor)),
            }
        }
        let killed: Vec<_> = actions.into_iter().filter_map(|action| self.act(action)).collect();
        for id in retired {
            self.checks.count("executor: let go while idle");
            self.retire(id);
        }
        killed.into_iter().for_each(|id| self.kill(id, false));
    }

    /// Returns an executor that is to be killed, which is an event of its own.
    fn act(&mut self, action: Action) -> Option<u32> {
        match action {
            Action::LaunchTask(task) => {
                self.send(Message::ToExecutor(number(&task.executor), ToExecutor::Launch(task)))
            }
            Action::KillTask { .. } if self.misfortune(10) => self.checks.count("message: lost"),
            Action::KillTask { task, executor, .. } => {
                self.send_at_least_once(Message::ToExecutor(number(&executor), ToExecutor::Kill(task)));
            }
            Action::KillExecutor { executor, .. } => return Some(number(&executor)),
            // The driver's block manager stops naming them at once, and each executor drops them before its next task.
            Action::DropCachedBlocks { rdd } => {
                self.executors.values_mut().for_each(|executor| executor.blocks.retain(|block, _| block.0 != rdd));
            }
            Action::ExclusionChanged { target: TaskLocation::Host(host), excluded } => {
                self.tell_allocator(pods::Event::NodeExcluded(host.to_string(), excluded));
            }
            _ => {}
        }
        None
    }

    pub fn allocate(&mut self, event: pods::Event) {
        self.note(format_args!("allocator <- {event:?}"));
        for action in bugs::after_allocator(self.bug, self.driver.allocator.handle(event, self.now)) {
            self.note(format_args!("    {action:?}"));
            match action {
                pods::Action::CreatePod(id) => self.send(Message::Cluster(ClusterEvent::Create(id))),
                pods::Action::DeletePod { id, graceful } => {
                    self.send_at_least_once(Message::Cluster(ClusterEvent::Delete { id, graceful }));
                }
                pods::Action::RemoveExecutor { id, caused_by_app, .. } => self.remove(id, caused_by_app),
                pods::Action::Decommission { id, .. } => self.retire(id),
                pods::Action::Warn(_) => {}
                pods::Action::FailApplication(reason) => {
                    self.driver.has_failed = true;
                    self.schedule(Event::Stopped { reason });
                }
            }
        }
    }

    /// Reports are taken even from executors that have been removed: they may have been read before that.
    pub fn report(&mut self, id: u32, report: FromExecutor) {
        let executor = ExecutorId::new(id);
        match report {
            FromExecutor::Register(_) if self.driver.is_stopping => {
                self.send(Message::ToExecutor(id, ToExecutor::Stop))
            }
            FromExecutor::Register(host) => {
                self.tell_allocator(pods::Event::Registered(id));
                if !self.driver.used_ids.insert(id) {
                    return self.send(Message::ToExecutor(id, ToExecutor::HangUp));
                }
                self.driver.executors.insert(id);
                self.driver.connected.insert(id);
                self.schedule(Event::ExecutorAdded { executor, host: Some(host), cores: self.cores });
                // A connection's end is never heard of before its beginning.
                if !self.executors.contains_key(&id) {
                    self.send(Message::FromExecutor(id, FromExecutor::HungUp));
                }
            }
            FromExecutor::TaskEnded(task, outcome, rows) => {
                self.checks.reported = Some((task, rows));
                self.schedule(Event::TaskEnded { task, outcome });
            }
            FromExecutor::CanCommit(task) => {
                let is_granted = self.driver.commits.can_commit(task.stage.stage, task.partition, task.id)
                    || self.bug == Some(Bug::GrantsEveryCommit);
                self.note(format_args!("may task {} commit? {is_granted}", task.id));
                if is_granted {
                    self.checks.commit_granted(&task);
                }
                self.send(Message::ToExecutor(id, ToExecutor::MayCommit(task.id, is_granted)));
            }
            FromExecutor::News(event) => self.schedule(event),
            FromExecutor::Decommissioning => self.retire(id),
            FromExecutor::HungUp if self.driver.connected.remove(&id) && !self.driver.is_stopping => {
                self.schedule(Event::ExecutorDisconnected { executor });
                if self.driver.leaving.contains(&id) {
                    self.remove(id, false);
                }
                self.tell_allocator(pods::Event::Disconnected(id));
            }
            FromExecutor::HungUp => {}
        }
    }

    pub fn expire(&mut self, id: u32) {
        if self.driver.executors.contains(&id) && !self.driver.is_stopping {
            self.checks.count("executor: expired");
            self.kill(id, true);
        }
    }

    pub fn stop(&mut self) {
        self.driver.is_stopping = true;
        self.driver.allocation = None;
        self.tell_allocator(pods::Event::Stopping);
        for id in self.driver.connected.clone() {
            self.send(Message::ToExecutor(id, ToExecutor::Stop));
        }
        self.tell_allocator(pods::Event::Stopped);
    }

    fn retire(&mut self, id: u32) {
        if self.driver.connected.contains(&id) && self.driver.leaving.insert(id) {
            self.schedule(Event::ExecutorDecommissioned { executor: ExecutorId::new(id) });
            self.tell_allocator(pods::Event::Leaving(id));
            let command = if self.driver.decommissions { ToExecutor::Decommission } else { ToExecutor::Stop };
            self.send(Message::ToExecutor(id, command));
        }
    }

    fn kill(&mut self, id: u32, caused_by_app: bool) {
        self.remove(id, caused_by_app);
        self.tell_allocator(pods::Event::Abandoned(id, "the driver gave it up".to_owned()));
    }

    fn remove(&mut self, id: u32, caused_by_app: bool) {
        self.driver.used_ids.insert(id);
        if self.driver.connected.remove(&id) {
            self.send(Message::ToExecutor(id, ToExecutor::HangUp));
        }
        self.driver.executors.remove(&id);
        let reason = ExecutorLossReason { message: "it is gone".to_owned(), caused_by_app };
        self.schedule(Event::ExecutorLost { executor: ExecutorId::new(id), reason });
    }

    /// They share a process.
    fn tell_allocator(&mut self, event: pods::Event) {
        self.post_within(0..1, Message::ToAllocator(event));
    }
}
