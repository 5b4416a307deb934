//! The clock, and the messages that are on their way.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Arguments;
use std::time::{Duration, Instant};

use fastrand::Rng;
use firesteel_conf::keys;
use firesteel_kubernetes as pods;
use firesteel_scheduler::*;

use super::bugs::Bug;
use super::checks::{Checks, Rule};
use super::driver::{Driver, FromExecutor};
use super::executors::{Executor, Step, ToExecutor};
use super::pods::{Cluster, ClusterEvent};
use super::workload::{self, Graph};

/// Jobs and faults come in this many milliseconds. Then the application must come to rest by itself.
const STORM: u64 = 12_000;
const MAX_STEPS: usize = 50_000;

#[derive(Clone, Debug)]
pub enum Message {
    Submit(JobId),
    Fault,
    Cluster(ClusterEvent),
    ToAllocator(pods::Event),
    /// An event of the watch with this number. What an earlier watch had not delivered is lost.
    Watched(u32, pods::Event),
    ToExecutor(u32, ToExecutor),
    FromExecutor(u32, FromExecutor),
    Step(u32, TaskId, Step),
    /// The driver has heard nothing from an executor for too long.
    HeartbeatsMissed(u32),
}

#[derive(PartialEq)]
pub enum Trace {
    Off,
    Printed,
    Kept(Vec<String>),
}

pub struct World {
    pub rng: Rng,
    pub now: Instant,
    pub graph: Graph,
    pub driver: Driver,
    pub cluster: Cluster,
    /// Those whose processes run.
    pub executors: BTreeMap<u32, Executor>,
    pub checks: Checks,
    pub bug: Option<Bug>,
    /// Nothing happens but that pods are deleted, which is no application's fault.
    pub only_deletions: bool,
    pub cores: u32,
    pub trace: Trace,
    start: Instant,
    queue: BTreeMap<(Instant, u64), Message>,
    posted: u64,
    /// When the watch's latest event arrives.
    watched_until: Instant,
}

impl World {
    pub fn new(seed: u64, bug: Option<Bug>, trace: Trace) -> Self {
        let (mut rng, start) = (Rng::with_seed(seed), Instant::now());
        let only_deletions = rng.u8(..4) == 0;
        let mut conf = workload::settings(&mut rng);
        if only_deletions {
            conf.set("spark.excludeOnFailure.enabled", false).remove("spark.stage.maxConsecutiveAttempts");
        }
        let cores = conf.get(&keys::EXECUTOR_CORES).unwrap();
        let mut world = Self {
            graph: Graph::new(&mut rng),
            rng,
            now: start,
            driver: Driver::new(&conf, cores),
            cluster: Cluster::default(),
            executors: BTreeMap::new(),
            checks: Checks::new(cores, only_deletions),
            bug,
            only_deletions,
            cores,
            trace,
            start,
            queue: BTreeMap::new(),
            posted: 0,
            watched_until: start,
        };
        world.note(format_args!("{:?}, only deletions: {only_deletions}", conf.iter().collect::<Vec<_>>()));
        for job in 0..world.rng.u32(1..8) {
            world.post_within(0..STORM * 2 / 3, Message::Submit(JobId(job)));
        }
        for _ in 0..world.rng.u32(0..24) {
            world.post_within(500..STORM, Message::Fault);
        }
        world
    }

    pub fn run(mut self) -> Self {
        self.allocate(pods::Event::Woken);
        self.settle();
        self.checks.at_rest(&self.driver);
        let (pods, executors) = (self.cluster.pod_ids(), self.driver.executors.clone());
        let is_enough = self.driver.has_failed || executors.len() >= self.driver.target as usize;
        self.checks.require(Rule::PodsMatchExecutors, pods == executors && is_enough, || {
            format!("pods {pods:?} and executors {executors:?} are left, of {} wanted", self.driver.target)
        });
        for shuffle in 0..self.graph.shuffles.len() as u32 {
            self.schedule(Event::ShuffleReleased { shuffle: ShuffleId(shuffle) });
        }
        self.checks.require(Rule::NoSlotLeaks, self.driver.outputs.num_shuffles() == 0, || "a shuffle is left".into());
        self.stop();
        self.settle();
        let pods = self.cluster.pod_ids();
        self.checks
            .require(Rule::PodsMatchExecutors, pods == BTreeSet::new(), || format!("{pods:?} outlive the driver"));
        self
    }

    /// Goes on until nothing is on its way and no timer is set.
    fn settle(&mut self) {
        for _ in 0..MAX_STEPS {
            let message = self.queue.first_key_value().map(|(&(at, _), _)| at);
            let scheduler = self.driver.next_deadline().filter(|_| self.bug != Some(Bug::SetsNoTimers));
            let allocator = self.driver.allocator.next_deadline();
            let next = [message, scheduler, allocator].into_iter().flatten().min();
            let Some(next) = next.filter(|_| self.checks.violation.is_none()) else { return };
            self.now = self.now.max(next);
            if message == Some(next) {
                let (_, message) = self.queue.pop_first().unwrap();
                self.receive(message);
            } else if scheduler == Some(next) {
                self.schedule(Event::DeadlineReached);
            } else {
                self.allocate(pods::Event::Woken);
            }
        }
        self.checks.require(Rule::EveryJobEnds, false, || format!("it is still busy after {MAX_STEPS} steps"));
    }

    fn receive(&mut self, message: Message) {
        // Nothing reaches or leaves an executor that is frozen or cut off, until that is over.
        if let Message::ToExecutor(id, _) | Message::FromExecutor(id, _) = message
            && let Some(until) = self.executors.get(&id).and_then(|it| it.silent_until).filter(|&at| at > self.now)
        {
            return self.post_at(until, message);
        }
        match message {
            Message::Submit(job) => self.submit(job),
            Message::Fault => self.strike(),
            Message::Cluster(event) => self.cluster_event(event),
            Message::ToAllocator(event) => self.allocate(event),
            Message::Watched(watch, event) if watch == self.cluster.watch => self.allocate(event),
            Message::Watched(..) => self.checks.count("message: lost"),
            Message::ToExecutor(id, command) => self.command(id, command),
            Message::FromExecutor(id, report) => self.report(id, report),
            Message::Step(id, task, step) => self.step(id, task, step),
            Message::HeartbeatsMissed(id) => self.expire(id),
        }
    }

    fn strike(&mut self) {
        let victim = self.rng.choice(self.executors.keys()).copied();
        let (coin, number) = (self.rng.bool(), self.rng.u32(..8));
        let (label, reason) = (self.rng.choice(workload::LABELS).unwrap().to_owned(), "a fault".to_owned());
        match (self.rng.u8(..if self.only_deletions { 12 } else { 40 }), victim) {
            (0..12, Some(id)) => self.delete_pod(id, coin),
            (12..16, Some(id)) => self.crash(id),
            (16..19, Some(id)) => self.silence(id),
            (19..21, Some(id)) => self.break_link(id),
            (21..26, Some(id)) => self.evict_block(id),
            (26..29, Some(id)) => self.executors.get_mut(&id).unwrap().is_broken = true,
            (29..34, _) => self.restart_watch(),
            (34, _) => self.schedule(Event::JobCancelled { job: JobId(number), reason }),
            (35, _) => self.schedule(Event::StageCancelled { stage: StageId(number), reason }),
            (36, _) => {
                let label = if self.rng.bool() { JobLabel::Group(label) } else { JobLabel::Tag(label) };
                self.schedule(Event::JobsCancelled { label, future_jobs: coin, reason });
            }
            (37.., _) => {
                let task = self.rng.choice(self.checks.running.keys()).copied().unwrap_or(TaskId(0));
                self.schedule(Event::TaskKillRequested { task, reason });
            }
            _ => {}
        }
    }

    /// True once in so many times, while things may still go wrong for other reasons than deletions.
    pub fn misfortune(&mut self, one_in: u32) -> bool {
        !self.only_deletions && self.now < self.start + Duration::from_millis(STORM) && self.rng.u32(..one_in) == 0
    }

    /// Most messages take a moment, and some take long enough for many others to overtake them.
    pub fn send(&mut self, message: Message) {
        let at = self.arrival();
        self.post_at(at, message);
    }

    /// The same, and now and then twice.
    pub fn send_at_least_once(&mut self, message: Message) {
        if self.rng.u8(..20) == 0 {
            self.checks.count("message: repeated");
            self.send(message.clone());
        }
        self.send(message);
    }

    /// The watch keeps its events in order.
    pub fn watch(&mut self, event: pods::Event) {
        self.watched_until = self.arrival().max(self.watched_until);
        self.post_at(self.watched_until, Message::Watched(self.cluster.watch, event));
    }

    pub fn post_within(&mut self, millis: std::ops::Range<u64>, message: Message) {
        let at = self.now + Duration::from_millis(self.rng.u64(millis));
        self.post_at(at, message);
    }

    pub fn note(&mut self, what: Arguments) {
        match &mut self.trace {
            Trace::Off => {}
            Trace::Printed => println!("{:8.3} {what}", (self.now - self.start).as_secs_f64()),
            Trace::Kept(lines) => lines.push(format!("{:?} {what}", self.now - self.start)),
        }
    }

    fn arrival(&mut self) -> Instant {
        let longest = match self.rng.u8(..16) {
            _ if self.misfortune(300) => 15_000,
            0 => 1000,
            _ => 20,
        };
        self.now + Duration::from_millis(self.rng.u64(..longest))
    }

    fn post_at(&mut self, at: Instant, message: Message) {
        self.posted += 1;
        self.queue.insert((at, self.posted), message);
    }
}
