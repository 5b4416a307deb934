//! Keeps the wanted number of executor pods: an event and the time in, actions out.
//!
//! An application that has at least one executor makes progress, so trouble with the others is only
//! reported. One that has none is failed when waiting longer is unlikely to help.

mod event;
mod executor;
mod failures;
mod nodes;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

pub use event::{Action, CreateError, Event};

use firesteel_core::DriverHandle;

use self::executor::{Executor, Expiry, Link};
use self::failures::Failures;
use self::nodes::Nodes;
use crate::conf::{ALLOCATION_TIMEOUT, Limits};
use crate::{Blame, PodState};

/// How long the kubelet gets to overcome a failed pull or a missing Secret: three tries, at its pace.
const BLOCKED_TIMEOUT: Duration = Duration::from_secs(60);
const MIN_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(10);

/// Decides which executor pods to create and delete, and what the end of each means.
#[derive(Debug)]
pub struct Allocator {
    limits: Limits,
    /// How many executors to keep.
    target: u32,
    executors: BTreeMap<u32, Executor>,
    /// Creations that may yet make a pod: they have no answer, and their pods have not shown themselves.
    creating: BTreeSet<u32>,
    last_id: u32,
    /// Ids whose pods were certainly not created, so that waiting for a quota does not use ids up.
    unused_ids: BTreeSet<u32>,
    /// Pods that existed before the list in progress began, and that it has not shown yet.
    unlisted: BTreeSet<u32>,
    failures: Failures,
    nodes: Nodes,
    /// Since when an executor has been wanted, and none has been registered.
    starved_since: Option<Instant>,
    /// The latest thing that kept an executor from running.
    last_trouble: Option<String>,
    backoff: Duration,
    retry_at: Option<Instant>,
    failed: bool,
    stopping: bool,
    actions: Vec<Action>,
}

impl Allocator {
    /// An allocator with no pods. It asks for them at its first event.
    pub fn new(limits: Limits) -> Self {
        Self {
            target: limits.bounds.initial,
            limits,
            executors: BTreeMap::new(),
            creating: BTreeSet::new(),
            last_id: 0,
            unused_ids: BTreeSet::new(),
            unlisted: BTreeSet::new(),
            failures: Failures::default(),
            nodes: Nodes::default(),
            starved_since: None,
            last_trouble: None,
            backoff: MIN_BACKOFF,
            retry_at: None,
            failed: false,
            stopping: false,
            actions: Vec::new(),
        }
    }

    /// Handles one event.
    #[must_use]
    pub fn handle(&mut self, event: Event, now: Instant) -> Vec<Action> {
        match event {
            Event::CreateAnswered(id, answer) => self.create_answered(id, answer, now),
            Event::Stopping => self.stopping = true,
            Event::Stopped => self.stop(),
            _ if self.stopping => {}
            Event::Woken => {}
            Event::PodSeen(id, state) => self.pod_seen(id, state, now),
            Event::PodScheduled(id, node) => self.update(id, |executor| executor.node = Some(node)),
            Event::ListStarted => {
                self.unlisted = self.executors.keys().filter(|id| !self.creating.contains(id)).copied().collect();
            }
            Event::ListFinished => {
                for id in std::mem::take(&mut self.unlisted) {
                    self.retire(id, "its pod no longer exists".to_owned(), Blame::Nobody, now);
                }
            }
            Event::Registered(id) => self.set_link(id, Link::Registered),
            Event::Disconnected(id) if self.executors.contains_key(&id) => {
                self.set_link(id, Link::Disconnected { at: now })
            }
            Event::Disconnected(id) => {
                let reason = "its pod was deleted".to_owned();
                self.actions.push(Action::RemoveExecutor { id, reason, caused_by_app: false });
            }
            Event::Abandoned(id, reason) => {
                self.suspect_node_of(id, now);
                self.discard(id, reason, Blame::Nobody, now);
            }
            Event::Misbuilt(id, reason) => self.discard(id, reason, Blame::Nobody, now),
            Event::Leaving(id) => self.update(id, |executor| executor.is_leaving = true),
            Event::TargetSet(target) => self.target = target,
            Event::NodeExcluded(node, is_excluded) => self.nodes.set_excluded(node, is_excluded),
        }
        if !self.stopping {
            self.expire(now);
            self.drop_surplus(now);
            self.check_starvation(now);
            self.create_pods(now);
        }
        std::mem::take(&mut self.actions)
    }

    /// When to send [`Event::Woken`], unless another event comes first. Ask after every event.
    pub fn next_deadline(&self) -> Option<Instant> {
        let expiries = self.executors.values().filter_map(Executor::expiry).map(|expiry| expiry.at);
        let deadlines = expiries.chain(self.surplus().map(|(_, at)| at));
        deadlines.chain(self.retry_at).chain(self.starvation_deadline()).min().filter(|_| !self.stopping)
    }

    /// The nodes that a pod created now should keep off, if it can.
    pub fn avoided_nodes(&self, now: Instant) -> BTreeSet<&str> {
        self.nodes.avoided(now)
    }

    fn update(&mut self, id: u32, change: impl FnOnce(&mut Executor)) {
        if let Some(executor) = self.executors.get_mut(&id) {
            change(executor);
        }
    }

    fn suspect_node_of(&mut self, id: u32, now: Instant) {
        if let Some(node) = self.executors.get(&id).and_then(|executor| executor.node.clone()) {
            self.nodes.suspect(node, now);
        }
    }

    fn set_link(&mut self, id: u32, link: Link) {
        if let Some(executor) = self.executors.get_mut(&id).filter(|it| !matches!(it.link, Link::Disconnected { .. })) {
            executor.link = link;
            self.creating.remove(&id);
        }
    }

    fn live(&self) -> impl Iterator<Item = &Executor> {
        self.executors.values().filter(|executor| executor.is_live())
    }

    fn create_pods(&mut self, now: Instant) {
        self.retry_at.take_if(|at| *at <= now);
        if self.failed || self.retry_at.is_some() {
            return;
        }
        let pending = self.live().filter(|executor| executor.is_pending()).count();
        let count = (self.target as usize)
            .saturating_sub(self.live().count())
            .min((self.limits.max_creations as usize).saturating_sub(self.creating.len()))
            .min((self.limits.max_pending as usize).saturating_sub(pending));
        for _ in 0..count {
            let id = self.unused_ids.pop_first().unwrap_or_else(|| {
                self.last_id += 1;
                self.last_id
            });
            self.executors.insert(id, Executor::new(now));
            self.creating.insert(id);
            self.actions.push(Action::CreatePod(id));
        }
    }

    /// While there are too many, the pods that have not started, and when each may go. A young one is kept, because
    /// the next stage is likely to want it.
    fn surplus(&self) -> impl Iterator<Item = (u32, Instant)> {
        let has_surplus = self.live().count() > self.target as usize;
        let pending = self.executors.iter().filter(move |(_, executor)| has_surplus && executor.is_pending());
        pending.filter_map(|(&id, executor)| Some((id, executor.requested_at.checked_add(self.limits.idle_timeout)?)))
    }

    fn drop_surplus(&mut self, now: Instant) {
        let due: Vec<_> = self.surplus().filter(|&(_, at)| at <= now).collect();
        for (id, _) in due.into_iter().rev().take(self.live().count().saturating_sub(self.target as usize)) {
            self.discard(id, DriverHandle::NOT_NEEDED.to_owned(), Blame::Nobody, now);
        }
    }

    fn create_answered(&mut self, id: u32, answer: Result<(), CreateError>, now: Instant) {
        if answer.is_ok() {
            self.backoff = MIN_BACKOFF;
        }
        if !self.creating.remove(&id) {
            return;
        }
        let may_exist = matches!(answer, Ok(()) | Err(CreateError::Unknown(_)));
        if !self.executors.contains_key(&id) {
            // It was given up, or the application stopped, while the request was on its way.
            return self.actions.extend(may_exist.then_some(Action::DeletePod { id, graceful: false }));
        }
        let Err(error) = answer else { return };
        self.executors.remove(&id);
        let (CreateError::Refused(message) | CreateError::Deferred(message) | CreateError::Unknown(message)) = &error
        else {
            return;
        };
        if may_exist {
            self.actions.push(Action::DeletePod { id, graceful: false });
        } else {
            self.unused_ids.insert(id);
        }
        let trouble = format!("cannot create an executor pod: {message}");
        if matches!(error, CreateError::Refused(_)) && self.live().next().is_none() {
            return self.fail(trouble);
        }
        if self.retry_at.is_none() {
            self.retry_at = Some(now + self.backoff);
            self.backoff = MAX_BACKOFF.min(self.backoff * 2);
            self.actions.push(Action::Warn(trouble.clone()));
        }
        self.last_trouble = Some(trouble);
    }

    fn pod_seen(&mut self, id: u32, state: PodState, now: Instant) {
        self.creating.remove(&id);
        self.unlisted.remove(&id);
        match (self.executors.get_mut(&id), state) {
            (Some(executor), PodState::Terminating(reason))
                if self.limits.decommissions && executor.link == Link::Registered =>
            {
                if !std::mem::replace(&mut executor.is_leaving, true) {
                    self.actions.push(Action::Decommission { id, reason });
                }
            }
            (_, PodState::Terminating(reason) | PodState::Deleted(reason)) => {
                // There may be room in the quota now.
                self.retry_at = None;
                self.retire(id, reason, Blame::Nobody, now);
            }
            (executor, PodState::Succeeded) => {
                let blame = if executor.is_some_and(|it| it.is_leaving) { Blame::Nobody } else { Blame::Tasks };
                self.pod_ended(id, "it exited with code 0".to_owned(), blame, now);
            }
            (_, PodState::Ended { reason, blame }) => self.pod_ended(id, reason, blame, now),
            // A creation that seemed to fail has worked after all, or a deletion has failed.
            (None, _) => self.actions.push(Action::DeletePod { id, graceful: false }),
            (Some(executor), state) => {
                if executor.pod.as_ref().map(std::mem::discriminant) != Some(std::mem::discriminant(&state)) {
                    executor.since = now;
                }
                if let PodState::Unschedulable(why) | PodState::Blocked(why) = &state
                    && executor.pod.as_ref() != Some(&state)
                {
                    self.actions.push(Action::Warn(format!("executor {id} is waiting: {why}")));
                }
                executor.pod = Some(state);
            }
        }
    }

    fn pod_ended(&mut self, id: u32, reason: String, blame: Blame, now: Instant) {
        self.actions.extend(self.limits.delete_on_termination.then_some(Action::DeletePod { id, graceful: true }));
        self.retire(id, reason, blame, now);
    }

    /// Gives up an executor whose pod has not ended.
    fn discard(&mut self, id: u32, reason: String, blame: Blame, now: Instant) {
        if self.executors.contains_key(&id) {
            self.actions.push(Action::DeletePod { id, graceful: false });
            self.retire(id, reason, blame, now);
        }
    }

    /// Forgets an executor, which makes room for its replacement. Each is retired once at most.
    fn retire(&mut self, id: u32, reason: String, blame: Blame, now: Instant) {
        if self.executors.remove(&id).is_none() {
            return;
        }
        let trouble = format!("executor {id}: {reason}");
        self.actions.push(Action::RemoveExecutor { id, reason, caused_by_app: blame == Blame::Tasks });
        if blame != Blame::Nobody
            && let Err(limit) = self.failures.add(&self.limits, self.target, now)
        {
            self.fail(format!("{limit}; the last was {trouble}"));
        }
        self.last_trouble = Some(trouble);
    }

    fn expire(&mut self, now: Instant) {
        let expiries = self.executors.iter().filter_map(|(&id, executor)| Some((id, executor.expiry()?)));
        for (id, Expiry { reason, blame, .. }) in expiries.filter(|(_, it)| it.at <= now).collect::<Vec<_>>() {
            self.suspect_node_of(id, now);
            self.discard(id, reason.to_owned(), blame, now);
        }
    }

    fn check_starvation(&mut self, now: Instant) {
        let has_executor = self.live().any(|executor| executor.link == Link::Registered);
        if has_executor {
            self.failures.executor_runs();
        }
        if has_executor || self.target == 0 {
            (self.starved_since, self.last_trouble) = (None, None);
            return;
        }
        let since = *self.starved_since.get_or_insert(now);
        if self.starvation_deadline().is_some_and(|at| at <= now) {
            let (seconds, cause) = ((now - since).as_secs(), self.cause_of_starvation());
            let hint = if now - since < self.limits.timeout {
                String::new()
            } else {
                format!(" ({})", ALLOCATION_TIMEOUT.key())
            };
            self.fail(format!("no executor has started in {seconds} s{hint}; {cause}"));
        }
    }

    fn starvation_deadline(&self) -> Option<Instant> {
        let since = self.starved_since.filter(|_| !self.failed)?;
        let blocked_since = |it: &Executor| matches!(it.pod, Some(PodState::Blocked(_))).then_some(it.since);
        let all_blocked_since =
            self.live().map(blocked_since).collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max());
        let sooner = all_blocked_since.map(|at| at.max(since) + BLOCKED_TIMEOUT);
        // A timeout too long for the clock never comes.
        since.checked_add(self.limits.timeout).into_iter().chain(sooner).min()
    }

    fn cause_of_starvation(&self) -> String {
        let stated = self.executors.iter().find_map(|(id, executor)| match &executor.pod {
            Some(PodState::Unschedulable(why) | PodState::Blocked(why)) => Some(format!("executor {id}: {why}")),
            _ => None,
        });
        let unstated =
            || "their pods show no error: see the pods' events for a volume that cannot be mounted".to_owned();
        stated.or_else(|| self.last_trouble.clone()).unwrap_or_else(unstated)
    }

    fn fail(&mut self, message: String) {
        if !std::mem::replace(&mut self.failed, true) && !self.stopping {
            self.actions.push(Action::FailApplication(message));
        }
    }

    /// A pod that has not registered is deleted whatever the settings say: it would find no driver, and fail.
    fn stop(&mut self) {
        self.stopping = true;
        for (id, executor) in std::mem::take(&mut self.executors) {
            let graceful = executor.link != Link::Awaited;
            let is_kept = graceful && !self.limits.delete_on_termination;
            if !is_kept && !self.creating.contains(&id) {
                self.actions.push(Action::DeletePod { id, graceful });
            }
        }
    }
}
