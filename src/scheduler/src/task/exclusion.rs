//! Keeps tasks away from the executors and nodes where tasks fail.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use firesteel_conf::{ConfError, SparkConf};
use foldhash::{HashMap, HashSet};

use super::executors::Executor;
use crate::{ExecutorId, HostId, TaskLocation, conf};

/// When a task, or an attempt at a stage, avoids an executor or a node.
#[derive(Clone, Copy, Debug)]
pub(super) struct StageLimits {
    attempts_per_executor: usize,
    attempts_per_node: usize,
    tasks_per_executor: usize,
    executors_per_node: usize,
}

impl StageLimits {
    /// `None` if this kind of exclusion is off.
    pub(super) fn new(settings: &SparkConf, max_failures: u32) -> Result<Option<Self>, ConfError> {
        let is_on = settings.get_optional(&conf::EXCLUDE_FOR_TASK_AND_STAGE)?;
        if !is_on.unwrap_or(settings.get(&conf::EXCLUDE_ON_FAILURE)?) {
            return Ok(None);
        }
        let per_node = settings.get(&conf::MAX_TASK_ATTEMPTS_PER_NODE)?;
        if per_node >= max_failures {
            let limit = conf::TASK_MAX_FAILURES.key();
            let reason = format!("must be less than {limit}, which is {max_failures}, or one bad node can fail a job");
            return Err(ConfError::invalid(conf::MAX_TASK_ATTEMPTS_PER_NODE.key(), &per_node.to_string(), reason));
        }
        Ok(Some(Self {
            attempts_per_executor: settings.get(&conf::MAX_TASK_ATTEMPTS_PER_EXECUTOR)? as usize,
            attempts_per_node: per_node as usize,
            tasks_per_executor: settings.get(&conf::STAGE_MAX_FAILED_TASKS_PER_EXECUTOR)? as usize,
            executors_per_node: settings.get(&conf::STAGE_MAX_FAILED_EXECUTORS_PER_NODE)? as usize,
        }))
    }
}

/// An executor with its host, which are remembered after it has gone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    pub(super) executor: ExecutorId,
    pub(super) host: Option<HostId>,
}

impl Site {
    pub(super) fn shares_host_with(&self, executor: &Executor) -> bool {
        self.host.is_some() && self.host == executor.host
    }
}

/// Where the tasks of one set have failed. Only failures that count toward `spark.task.maxFailures` are in it.
#[derive(Debug)]
pub(super) struct FailureHistory {
    limits: Option<StageLimits>,
    by_task: HashMap<usize, Vec<Site>>,
    by_site: BTreeMap<Site, HashSet<usize>>,
    avoided_executors: HashSet<ExecutorId>,
    /// How many of those each host has.
    avoided_on: HashMap<HostId, usize>,
}

impl FailureHistory {
    pub(super) fn new(limits: Option<StageLimits>) -> Self {
        Self {
            limits,
            by_task: HashMap::default(),
            by_site: BTreeMap::new(),
            avoided_executors: HashSet::default(),
            avoided_on: HashMap::default(),
        }
    }

    pub(super) fn record(&mut self, task: usize, site: Site) {
        self.by_task.entry(task).or_default().push(site.clone());
        let failed = self.by_site.entry(site.clone()).or_default();
        failed.insert(task);
        if self.limits.is_some_and(|limits| failed.len() >= limits.tasks_per_executor)
            && self.avoided_executors.insert(site.executor)
            && let Some(host) = site.host
        {
            *self.avoided_on.entry(host).or_default() += 1;
        }
    }

    pub(super) fn sites_of(&self, task: usize) -> &[Site] {
        self.by_task.get(&task).map_or(&[], Vec::as_slice)
    }

    /// How many different tasks failed at each site.
    pub(super) fn totals(&self) -> Vec<(Site, usize)> {
        self.by_site.iter().map(|(site, tasks)| (site.clone(), tasks.len())).collect()
    }

    pub(super) fn stage_avoids(&self, executor: &Executor) -> bool {
        let Some(limits) = self.limits else { return false };
        let on_host = executor.host.as_ref().and_then(|host| self.avoided_on.get(host));
        self.avoided_executors.contains(&executor.id)
            || on_host.is_some_and(|&count| count >= limits.executors_per_node)
    }

    pub(super) fn task_avoids(&self, task: usize, executor: &Executor) -> bool {
        let Some(limits) = self.limits else { return false };
        let sites = self.sites_of(task);
        sites.iter().filter(|site| site.executor == executor.id).count() >= limits.attempts_per_executor
            || sites.iter().filter(|site| site.shares_host_with(executor)).count() >= limits.attempts_per_node
    }
}

/// Excludes executors and nodes from the whole application, for a time.
#[derive(Debug)]
pub(super) struct HealthTracker {
    pub(super) kills_excluded: bool,
    pub(super) excludes_on_fetch_failure: bool,
    timeout: Duration,
    tasks_per_executor: usize,
    executors_per_node: usize,
    /// When each failure that may still count was added.
    failures: HashMap<ExecutorId, VecDeque<Instant>>,
    excluded: HashSet<TaskLocation>,
    /// The excluded executors of each host. One that has been replaced still counts against its host.
    excluded_on: HashMap<HostId, BTreeSet<ExecutorId>>,
    /// When each exclusion began, oldest first, with an executor's host.
    began: VecDeque<(Instant, TaskLocation, Option<HostId>)>,
}

impl HealthTracker {
    /// `None` if this kind of exclusion is off.
    pub(super) fn new(settings: &SparkConf) -> Result<Option<Self>, ConfError> {
        let is_on = settings.get_optional(&conf::EXCLUDE_FOR_APPLICATION)?;
        if !is_on.unwrap_or(settings.get(&conf::EXCLUDE_ON_FAILURE)?) {
            return Ok(None);
        }
        Ok(Some(Self {
            kills_excluded: settings.get(&conf::KILL_EXCLUDED_EXECUTORS)?,
            excludes_on_fetch_failure: settings.get(&conf::EXCLUDE_ON_FETCH_FAILURE)?,
            timeout: settings.get(&conf::EXCLUDE_TIMEOUT)?,
            tasks_per_executor: settings.get(&conf::APP_MAX_FAILED_TASKS_PER_EXECUTOR)? as usize,
            executors_per_node: settings.get(&conf::APP_MAX_FAILED_EXECUTORS_PER_NODE)? as usize,
            failures: HashMap::default(),
            excluded: HashSet::default(),
            excluded_on: HashMap::default(),
            began: VecDeque::new(),
        }))
    }

    pub(super) fn excludes(&self, location: &TaskLocation) -> bool {
        self.excluded.contains(location)
    }

    /// Counts tasks that failed at `site` and then succeeded, which clears their code. Returns what that excludes.
    pub(super) fn add_failures(&mut self, site: Site, tasks: usize, now: Instant) -> Vec<TaskLocation> {
        let failures = self.failures.entry(site.executor.clone()).or_default();
        while failures.pop_front_if(|at| now - *at >= self.timeout).is_some() {}
        failures.extend(std::iter::repeat_n(now, tasks));
        if failures.len() < self.tasks_per_executor { Vec::new() } else { self.exclude(site, now) }
    }

    /// Returns what is newly excluded: nothing, the executor, or it and its host.
    pub(super) fn exclude(&mut self, Site { executor, host }: Site, now: Instant) -> Vec<TaskLocation> {
        self.failures.remove(&executor);
        let mut targets = vec![(TaskLocation::Executor(executor.clone()), host.clone())];
        if let Some(host) = host {
            let on_host = self.excluded_on.entry(host.clone()).or_default();
            if on_host.insert(executor) && on_host.len() >= self.executors_per_node {
                targets.push((TaskLocation::Host(host), None));
            }
        }
        targets.retain(|(target, _)| self.excluded.insert(target.clone()));
        self.began.extend(targets.iter().map(|(target, host)| (now, target.clone(), host.clone())));
        targets.into_iter().map(|(target, _)| target).collect()
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.began.front()?.0.checked_add(self.timeout)
    }

    /// Lifts one exclusion whose time is up.
    pub(super) fn pop_expired(&mut self, now: Instant) -> Option<TaskLocation> {
        let (_, target, host) = self.began.pop_front_if(|(began, ..)| now - *began >= self.timeout)?;
        self.excluded.remove(&target);
        if let (TaskLocation::Executor(executor), Some(host)) = (&target, host) {
            self.excluded_on.entry(host).or_default().remove(executor);
        }
        Some(target)
    }
}
