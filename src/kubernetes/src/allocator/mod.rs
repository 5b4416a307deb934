//! Keeps the wanted number of executor pods: an event and the time in, actions out.
//!
//! An application that has at least one executor makes progress, so trouble with the others is only
//! reported. One that has none is failed when waiting longer is unlikely to help.

mod event;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

pub use event::{Action, CreateError, Event};

use crate::conf::{ALLOCATION_TIMEOUT, Limits};
use crate::{Blame, PodState};

/// How long the kubelet gets to say why an executor has disconnected. Its tasks wait meanwhile.
const REASON_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a created pod may stay out of the watch.
const UNSEEN_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the kubelet gets to overcome a failed pull or a missing Secret: three tries, at its pace.
const BLOCKED_TIMEOUT: Duration = Duration::from_secs(60);
const MIN_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Link {
    Awaited,
    Registered,
    Disconnected { at: Instant },
}

#[derive(Debug)]
struct Executor {
    link: Link,
    /// `None` until the watch shows it.
    pod: Option<PodState>,
    /// When its creation was asked for or, later, when `pod` last changed its kind.
    since: Instant,
}

impl Executor {
    /// When to stop waiting for news of it.
    fn deadline(&self) -> Option<Instant> {
        match self.link {
            Link::Disconnected { at } => Some(at + REASON_TIMEOUT),
            Link::Awaited if self.pod.is_none() => Some(self.since + UNSEEN_TIMEOUT),
            _ => None,
        }
    }
}

/// Decides which executor pods to create and delete, and what the end of each means.
#[derive(Debug)]
pub struct Allocator {
    limits: Limits,
    executors: BTreeMap<u32, Executor>,
    /// Creations that may yet make a pod: they have no answer, and their pods have not shown themselves.
    creating: BTreeSet<u32>,
    last_id: u32,
    /// Ids whose pods were certainly not created, so that waiting for a quota does not use ids up.
    unused_ids: BTreeSet<u32>,
    /// Pods that existed before the list in progress began, and that it has not shown yet.
    unlisted: BTreeSet<u32>,
    /// When each failure that still counts happened.
    failures: VecDeque<Instant>,
    /// Since when no executor has been registered.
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
            limits,
            executors: BTreeMap::new(),
            creating: BTreeSet::new(),
            last_id: 0,
            unused_ids: BTreeSet::new(),
            unlisted: BTreeSet::new(),
            failures: VecDeque::new(),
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
            Event::Abandoned(id, reason) => self.discard(id, reason, Blame::Nobody, now),
        }
        if !self.stopping {
            self.expire(now);
            self.create_pods(now);
        }
        std::mem::take(&mut self.actions)
    }

    /// When to send [`Event::Woken`], unless another event comes first. Ask after every event.
    pub fn next_deadline(&self) -> Option<Instant> {
        let deadlines = self.executors.values().filter_map(Executor::deadline);
        deadlines.chain(self.retry_at).chain(self.starvation_deadline()).min().filter(|_| !self.stopping)
    }

    fn set_link(&mut self, id: u32, link: Link) {
        if let Some(executor) = self.executors.get_mut(&id).filter(|it| !matches!(it.link, Link::Disconnected { .. })) {
            executor.link = link;
            self.creating.remove(&id);
        }
    }

    /// A disconnected executor never comes back, so it is replaced before the reason is known.
    fn live(&self) -> impl Iterator<Item = &Executor> {
        self.executors.values().filter(|executor| !matches!(executor.link, Link::Disconnected { .. }))
    }

    fn create_pods(&mut self, now: Instant) {
        self.retry_at.take_if(|at| *at <= now);
        if self.failed || self.retry_at.is_some() {
            return;
        }
        let pending = self.live().filter(|it| it.link == Link::Awaited && it.pod != Some(PodState::Running)).count();
        let count = (self.limits.instances as usize)
            .saturating_sub(self.live().count())
            .min((self.limits.max_creations as usize).saturating_sub(self.creating.len()))
            .min((self.limits.max_pending as usize).saturating_sub(pending));
        for _ in 0..count {
            let id = self.unused_ids.pop_first().unwrap_or_else(|| {
                self.last_id += 1;
                self.last_id
            });
            self.executors.insert(id, Executor { link: Link::Awaited, pod: None, since: now });
            self.creating.insert(id);
            self.actions.push(Action::CreatePod(id));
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
            (_, PodState::Deleted(reason)) => {
                // There may be room in the quota now.
                self.retry_at = None;
                self.retire(id, reason, Blame::Nobody, now);
            }
            (_, PodState::Ended { reason, blame }) => {
                let deletion = Action::DeletePod { id, graceful: true };
                self.actions.extend(self.limits.delete_on_termination.then_some(deletion));
                self.retire(id, reason, blame, now);
            }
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
        if blame != Blame::Nobody {
            self.failures.push_back(now);
            if let Some(window) = self.limits.failure_window {
                self.failures.retain(|&at| now - at <= window);
            }
            let failures = self.failures.len();
            if failures > self.limits.max_failures as usize {
                self.fail(format!(
                    "{failures} executors failed, which is more than spark.executor.maxNumFailures allows; \
                     the last was {trouble}"
                ));
            }
        }
        self.last_trouble = Some(trouble);
    }

    fn expire(&mut self, now: Instant) {
        let overdue = self.executors.iter().filter(|(_, executor)| executor.deadline().is_some_and(|at| at <= now));
        for (id, link) in overdue.map(|(&id, executor)| (id, executor.link)).collect::<Vec<_>>() {
            let (reason, blame) = match link {
                Link::Awaited => ("its pod never appeared", Blame::Nobody),
                _ => ("it disconnected from the driver, and its pod does not say why", Blame::Tasks),
            };
            self.discard(id, reason.to_owned(), blame, now);
        }
        if self.executors.values().any(|executor| executor.link == Link::Registered) {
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
