//! The API server, the kubelets, and the watch that tells the allocator of them.

use std::collections::{BTreeMap, BTreeSet};

use firesteel_kubernetes::{Blame, CreateError, Event, PodState};

use super::driver::FromExecutor;
use super::workload::NODES;
use super::world::{Message, World};

#[derive(Clone, Debug)]
pub enum ClusterEvent {
    Create(u32),
    Start(u32),
    Delete { id: u32, graceful: bool },
}

#[derive(Default)]
pub struct Cluster {
    /// Counts the watches so far.
    pub watch: u32,
    pods: BTreeMap<u32, PodState>,
}

impl Cluster {
    pub fn pod_ids(&self) -> BTreeSet<u32> {
        self.pods.keys().copied().collect()
    }
}

impl World {
    pub fn cluster_event(&mut self, event: ClusterEvent) {
        match event {
            ClusterEvent::Create(id) => {
                let (is_created, answer) = if self.misfortune(15) {
                    (false, Err(CreateError::Deferred("the quota is full".to_owned())))
                } else if self.misfortune(15) {
                    self.checks.count("message: lost");
                    (self.rng.bool(), Err(CreateError::Unknown("the answer was lost".to_owned())))
                } else {
                    (true, Ok(()))
                };
                if is_created {
                    self.set_pod(id, PodState::Starting);
                    self.post_within(50..800, Message::Cluster(ClusterEvent::Start(id)));
                }
                self.send(Message::ToAllocator(Event::CreateAnswered(id, answer)));
            }
            ClusterEvent::Start(id) if self.cluster.pods.get(&id) == Some(&PodState::Starting) => {
                let avoided = self.driver.allocator.avoided_nodes(self.now);
                let nodes: Vec<_> = NODES.into_iter().filter(|node| !avoided.contains(node)).collect();
                let node = self.rng.choice(nodes).unwrap_or(NODES[0]);
                self.watch(Event::PodScheduled(id, node.to_owned()));
                self.set_pod(id, PodState::Running);
                self.start_executor(id, node);
            }
            ClusterEvent::Start(_) => {}
            ClusterEvent::Delete { id, graceful } => self.delete_pod(id, graceful),
        }
    }

    pub fn delete_pod(&mut self, id: u32, graceful: bool) {
        self.note(format_args!("pod {id} is deleted, gracefully: {graceful}"));
        match self.cluster.pods.get(&id) {
            None => {}
            Some(PodState::Terminating(_)) if graceful => {}
            Some(PodState::Running) if graceful => {
                self.set_pod(id, PodState::Terminating("its pod was deleted".to_owned()));
                self.post_within(0..3000, Message::Cluster(ClusterEvent::Delete { id, graceful: false }));
                if self.driver.decommissions {
                    self.send(Message::FromExecutor(id, FromExecutor::Decommissioning));
                } else {
                    self.exit(id, PodState::Succeeded);
                }
            }
            Some(_) => {
                self.set_pod(id, PodState::Deleted("its pod was deleted".to_owned()));
                self.exit(id, PodState::Succeeded);
            }
        }
    }

    pub fn crash(&mut self, id: u32) {
        self.exit(id, PodState::Ended { reason: "it crashed".to_owned(), blame: Blame::Tasks });
    }

    /// An executor's process ends, and with it all that it held.
    pub fn exit(&mut self, id: u32, state: PodState) {
        if self.executors.remove(&id).is_none() {
            return;
        }
        self.note(format_args!("executor {id} exits"));
        if self.misfortune(10) {
            self.checks.count("message: lost");
            self.post_within(20_000..20_001, Message::HeartbeatsMissed(id));
        } else {
            self.send(Message::FromExecutor(id, FromExecutor::HungUp));
        }
        match self.cluster.pods.get(&id) {
            Some(PodState::Terminating(reason)) => self.set_pod(id, PodState::Deleted(reason.clone())),
            Some(_) => self.set_pod(id, state),
            None => {}
        }
    }

    /// The watch loses what it had not delivered, and lists.
    pub fn restart_watch(&mut self) {
        self.cluster.watch += 1;
        self.allocate(Event::ListStarted);
        for (id, state) in self.cluster.pods.clone() {
            self.watch(Event::PodSeen(id, state));
        }
        self.watch(Event::ListFinished);
    }

    fn set_pod(&mut self, id: u32, state: PodState) {
        match state {
            PodState::Deleted(_) => self.cluster.pods.remove(&id),
            _ => self.cluster.pods.insert(id, state.clone()),
        };
        if self.misfortune(10) {
            self.checks.count("message: repeated");
            self.watch(Event::PodSeen(id, state.clone()));
        }
        self.watch(Event::PodSeen(id, state));
    }
}
