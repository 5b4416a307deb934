//! The allocator under random faults, with answers, the watch and the driver's news each delayed at random.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use fastrand::Rng;
use firesteel_conf::SparkConf;
use firesteel_kubernetes::conf::Limits;
use firesteel_kubernetes::{Action, Allocator, Blame, CreateError, Event, PodState};

struct Simulation {
    rng: Rng,
    allocator: Allocator,
    now: Instant,
    instances: usize,
    highest_target: usize,
    max_creations: usize,
    faults: bool,
    pods: BTreeMap<u32, PodState>,
    ever_created: BTreeSet<u32>,
    /// Registered, and not yet removed by the allocator.
    known_to_driver: BTreeSet<u32>,
    removed: BTreeSet<u32>,
    /// Told to exit.
    leaving: BTreeSet<u32>,
    requests: Vec<Action>,
    answers: Vec<Event>,
    watch: VecDeque<Event>,
    driver: VecDeque<Event>,
    failed: bool,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (instances, max_creations) = (rng.usize(1..6), rng.usize(1..4));
        let conf = SparkConf::new()
            .with("spark.executor.instances", instances)
            .with("spark.decommission.enabled", rng.bool())
            .with("spark.executor.maxNumFailures", rng.u32(..40))
            .with("spark.kubernetes.allocation.batch.size", max_creations)
            .with("spark.kubernetes.allocation.maxPendingPods", rng.u32(1..8));
        Self {
            rng,
            allocator: Allocator::new(Limits::new(&conf).unwrap()),
            now: Instant::now(),
            instances,
            highest_target: instances,
            max_creations,
            faults: true,
            pods: BTreeMap::new(),
            ever_created: BTreeSet::new(),
            known_to_driver: BTreeSet::new(),
            removed: BTreeSet::new(),
            leaving: BTreeSet::new(),
            requests: Vec::new(),
            answers: Vec::new(),
            watch: VecDeque::new(),
            driver: VecDeque::new(),
            failed: false,
        }
    }

    fn send(&mut self, event: Event) {
        for action in self.allocator.handle(event, self.now) {
            match action {
                Action::CreatePod(id) => {
                    assert!(!self.failed && !self.ever_created.contains(&id) && !self.removed.contains(&id));
                    self.requests.push(action);
                }
                Action::DeletePod { .. } => self.requests.push(action),
                Action::RemoveExecutor { id, .. } => {
                    self.known_to_driver.remove(&id);
                    self.removed.insert(id);
                }
                Action::Decommission { id, .. } => self.driver.push_back(Event::Leaving(id)),
                Action::Warn(_) => {}
                Action::FailApplication(_) => assert!(!std::mem::replace(&mut self.failed, true)),
            }
        }
        assert!(self.allocator.next_deadline().is_none_or(|at| at > self.now), "the shell would spin");
        let creations = self.requests.iter().filter(|request| matches!(request, Action::CreatePod(_)));
        assert!(creations.count() <= self.max_creations);
    }

    fn set(&mut self, id: u32, state: PodState) {
        self.watch.push_back(Event::PodSeen(id, state.clone()));
        let has_ended = matches!(state, PodState::Succeeded | PodState::Ended { .. } | PodState::Deleted(_));
        if has_ended && self.known_to_driver.contains(&id) {
            self.driver.push_back(Event::Disconnected(id));
        }
        match state {
            PodState::Deleted(_) => self.pods.remove(&id),
            state => self.pods.insert(id, state),
        };
    }

    fn serve_request(&mut self) {
        let request = self.requests.swap_remove(self.rng.usize(..self.requests.len()));
        match request {
            Action::CreatePod(id) => {
                let (creates, answer) = match self.rng.u8(..20) {
                    0 if self.faults => (false, Err(CreateError::NameTaken)),
                    1 if self.faults => (false, Err(CreateError::Refused(String::new()))),
                    2..5 if self.faults => (false, Err(CreateError::Deferred(String::new()))),
                    5..7 if self.faults => (self.rng.bool(), Err(CreateError::Unknown(String::new()))),
                    _ => (true, Ok(())),
                };
                if creates {
                    self.ever_created.insert(id);
                    self.set(id, PodState::Starting);
                }
                self.answers.push(Event::CreateAnswered(id, answer));
            }
            Action::DeletePod { id, .. } if self.pods.contains_key(&id) => {
                self.set(id, PodState::Deleted(String::new()))
            }
            _ => {}
        }
    }

    fn advance_pod(&mut self, id: u32) {
        if matches!(self.pods[&id], PodState::Terminating(_)) {
            self.set(id, PodState::Deleted(String::new()));
        } else if self.pods[&id] == PodState::Running && self.leaving.contains(&id) {
            self.set(id, PodState::Succeeded);
        } else if matches!(self.pods[&id], PodState::Starting | PodState::Blocked(_)) {
            self.set(id, PodState::Running);
            // The driver refuses an id that it has been told is lost.
            if !self.removed.contains(&id) {
                self.known_to_driver.insert(id);
                self.driver.push_back(Event::Registered(id));
            }
        }
    }

    fn harm_pod(&mut self, id: u32) {
        match (self.rng.u8(..7), &self.pods[&id]) {
            (_, PodState::Succeeded | PodState::Ended { .. } | PodState::Terminating(_)) => {}
            (0, _) => self.set(id, PodState::Deleted(String::new())),
            (1, _) => self.set(id, PodState::Ended { reason: String::new(), blame: Blame::Tasks }),
            (_, PodState::Starting) => self.set(id, PodState::Blocked(String::new())),
            (2, PodState::Running) => self.driver.push_back(Event::Disconnected(id)),
            (4, PodState::Running) => self.set(id, PodState::Terminating(String::new())),
            (5, PodState::Running) if self.known_to_driver.contains(&id) => {
                self.leaving.insert(id);
                self.driver.push_back(Event::Leaving(id));
            }
            (3, PodState::Running) => self.driver.push_back(Event::Abandoned(id, String::new())),
            _ => {}
        }
    }

    /// The watch loses what it had not delivered, and lists.
    fn relist(&mut self) {
        self.watch.clear();
        self.send(Event::ListStarted);
        self.watch.extend(self.pods.iter().map(|(&id, state)| Event::PodSeen(id, state.clone())));
        self.watch.push_back(Event::ListFinished);
    }

    fn step(&mut self) {
        let pod = self.rng.choice(self.pods.keys()).copied();
        match (self.rng.u8(..40), pod) {
            (0..8, _) if !self.requests.is_empty() => self.serve_request(),
            (8..14, _) if !self.answers.is_empty() => {
                let answer = self.answers.swap_remove(self.rng.usize(..self.answers.len()));
                self.send(answer);
            }
            (14..24, _) => self.watch.pop_front().into_iter().for_each(|event| self.send(event)),
            (24..30, _) => self.driver.pop_front().into_iter().for_each(|event| self.send(event)),
            (30..35, Some(id)) => self.advance_pod(id),
            (35..37, Some(id)) if self.faults => self.harm_pod(id),
            (37, _) if self.faults => self.relist(),
            (39, _) if self.faults && self.rng.u8(..4) == 0 => {
                self.instances = self.rng.usize(..6);
                self.highest_target = self.highest_target.max(self.instances);
                self.driver.push_back(Event::TargetSet(self.instances as u32));
            }
            (38, _) if self.faults => {
                self.now += Duration::from_millis(self.rng.u64(..15_000));
                self.send(Event::Woken);
            }
            _ => {}
        }
    }

    fn is_quiet(&self) -> bool {
        let is_steady = |(id, state): (&u32, &PodState)| match state {
            PodState::Starting | PodState::Blocked(_) | PodState::Terminating(_) => false,
            PodState::Running => !self.leaving.contains(id),
            _ => true,
        };
        let is_idle = self.requests.is_empty() && self.answers.is_empty();
        is_idle && self.watch.is_empty() && self.driver.is_empty() && self.pods.iter().all(is_steady)
    }

    /// With no more faults, all must come to rest.
    fn settle(&mut self) {
        self.faults = false;
        for _ in 0..10_000 {
            match self.allocator.next_deadline() {
                _ if !self.is_quiet() => self.step(),
                Some(deadline) => {
                    self.now = deadline;
                    self.send(Event::Woken);
                }
                None => return,
            }
        }
        panic!("it never comes to rest");
    }
}

#[test]
fn the_application_gets_its_executors_or_fails_and_leaves_no_pod() {
    let mut recovered = 0;
    for seed in 0..1000 {
        let run = std::panic::catch_unwind(|| {
            let mut simulation = Simulation::new(seed);
            simulation.send(Event::Woken);
            (0..simulation.rng.usize(..500)).for_each(|_| simulation.step());
            let stops_in_mid_flight = simulation.rng.bool();
            if !stops_in_mid_flight {
                simulation.settle();
                assert!(simulation.known_to_driver.iter().eq(simulation.pods.keys()), "a pod or an executor is left");
                // A target that falls ends no executor, and none is created beyond it.
                let counts = simulation.instances..=simulation.highest_target;
                assert!(simulation.failed || counts.contains(&simulation.pods.len()));
            }
            simulation.send(Event::Stopping);
            (0..simulation.rng.usize(..10)).for_each(|_| simulation.step());
            simulation.send(Event::Stopped);
            simulation.settle();
            assert_eq!(simulation.pods, BTreeMap::new());
            !stops_in_mid_flight && !simulation.failed
        });
        recovered += usize::from(run.unwrap_or_else(|_| panic!("seed {seed} failed")));
    }
    assert!(recovered > 250, "only {recovered} runs recovered");
}
