//! Feeds the state machine one application's pod events and the time, and applies the steps that it returns.

use std::collections::BTreeMap;
use std::time::Duration;

use firesteel_api::{SparkApplicationStatus, State};
use firesteel_operator::cure::cause_in;
use firesteel_operator::lifecycle::{self, Action, Limits, Rejection, Step};
use firesteel_operator::pods::{PodView, Pods};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::fixtures::{build_attempt, decode, merge, stored};

pub const DRIVER: &str = "job-driver";

pub struct World {
    pub app: Value,
    pub pods: BTreeMap<String, Value>,
    pub now: Timestamp,
    pub limits: Limits,
    /// The submission id of each driver that was ever created.
    pub drivers: Vec<String>,
    /// Each state that was entered.
    pub states: Vec<State>,
    /// The reason of each event.
    pub events: Vec<&'static str>,
    /// The name of each companion that was removed.
    pub removed: Vec<String>,
    pub is_expired: bool,
    /// Whether the API server turns pods down.
    pub refuses_pods: bool,
    /// Whether a deleted pod stays until `remove` is called.
    pub pods_linger: bool,
    /// Whether the next status write is lost, as in a crash or a conflict.
    pub loses_write: bool,
    memory: Pods,
    pods_created: usize,
}

impl World {
    pub fn new(spec: Value) -> Self {
        Self {
            app: stored(spec),
            pods: BTreeMap::new(),
            now: "2026-01-01T00:00:00Z".parse().unwrap(),
            limits: Limits::default(),
            drivers: Vec::new(),
            states: Vec::new(),
            events: Vec::new(),
            removed: Vec::new(),
            is_expired: false,
            refuses_pods: false,
            pods_linger: false,
            loses_write: false,
            memory: Pods::default(),
            pods_created: 0,
        }
    }

    /// An application whose driver is running.
    pub fn running(spec: Value) -> Self {
        let mut world = Self::new(spec);
        world.settle();
        world.set_status(DRIVER, crate::fixtures::running("driver"));
        world.settle();
        assert_eq!(world.state(), State::Running);
        world.states.clear();
        world
    }

    pub fn status(&self) -> SparkApplicationStatus {
        decode(&self.app).status
    }

    pub fn state(&self) -> State {
        self.status().application_state.state
    }

    /// The cause in the error message, without its cure.
    pub fn error(&self) -> String {
        cause_in(&self.status().application_state.error_message).to_owned()
    }

    /// The types of the conditions that are true.
    pub fn conditions(&self) -> Vec<String> {
        let holding = self.status().conditions.into_iter().filter(|condition| condition.status == "True");
        holding.map(|condition| condition.type_).collect()
    }

    pub fn edit(&mut self, spec: Value) {
        merge(&mut self.app["spec"], spec);
        self.app["metadata"]["generation"] = json!(self.app["metadata"]["generation"].as_i64().unwrap() + 1);
    }

    pub fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
    }

    pub fn create(&mut self, mut pod: Value) -> PodView {
        self.pods_created += 1;
        merge(
            &mut pod["metadata"],
            json!({ "uid": format!("pod-{}", self.pods_created), "creationTimestamp": self.now }),
        );
        let name = pod["metadata"]["name"].as_str().unwrap().to_owned();
        assert!(self.pods.insert(name.clone(), pod).is_none(), "{name} exists");
        self.observe(&name)
    }

    /// Creates `exec-<id>`, as the current driver would.
    pub fn create_executor(&mut self, id: usize) {
        let mut pod = json!({ "metadata": self.pods[DRIVER]["metadata"] });
        let changes =
            json!({ "name": format!("exec-{id}"), "labels": { "spark-role": "executor" }, "deletionTimestamp": null });
        merge(&mut pod["metadata"], changes);
        self.create(pod);
    }

    pub fn set_status(&mut self, name: &str, status: Value) {
        self.pods.get_mut(name).unwrap()["status"] = status;
        self.observe(name);
    }

    /// Begins a graceful deletion.
    pub fn terminate(&mut self, name: &str) {
        let deletion =
            json!({ "deletionTimestamp": self.now + Duration::from_secs(30), "deletionGracePeriodSeconds": 30 });
        merge(&mut self.pods.get_mut(name).unwrap()["metadata"], deletion);
        self.observe(name);
    }

    pub fn remove(&mut self, name: &str) {
        let uid = self.observe(name).uid;
        self.pods.remove(name);
        self.memory.mark_gone(|pod| pod.uid == uid);
    }

    fn observe(&mut self, name: &str) -> PodView {
        let view = PodView::of(&serde_json::from_value(self.pods[name].clone()).unwrap()).unwrap();
        self.memory.observe(view.clone());
        view
    }

    /// Forgets all but what a list of the pods tells.
    pub fn restart_operator(&mut self) {
        self.memory = Pods::default();
        for name in self.pods.keys().cloned().collect::<Vec<_>>() {
            self.observe(&name);
        }
    }

    pub fn remembered_pods(&self) -> usize {
        self.memory.iter().count()
    }

    /// One reconcile.
    pub fn step(&mut self) -> Step {
        let app = decode(&self.app);
        let step = lifecycle::next_step(&app, &self.memory, &self.limits, self.now);
        self.removed.extend(step.remove_objects.iter().map(|object| object.name.clone()));
        match &step.action {
            Some(Action::Update(status)) => self.write(status),
            Some(Action::Submit(id)) => {
                let reject = |rejection| lifecycle::rejected(&app, id, rejection, self.now);
                let status = match build_attempt(&app, id) {
                    Err(error) => reject(Rejection::InvalidSpec(error.to_string())),
                    Ok(_) if self.refuses_pods => reject(Rejection::Refused("exceeded quota".to_owned())),
                    Ok(submission) => {
                        self.drivers.push(id.clone());
                        lifecycle::submitted(&app, &self.create(json!(submission.driver)))
                    }
                };
                self.write(&status);
            }
            Some(Action::Expire) => self.is_expired = true,
            None => self.memory.forget(|pod| lifecycle::is_accounted_for(&app, pod)),
        }
        for pod in &step.delete_pods {
            self.terminate(&pod.name);
            if !self.pods_linger {
                self.remove(&pod.name);
            }
        }
        if let Some(pod) = &step.force_out {
            self.remove(&pod.name);
        }
        step
    }

    fn write(&mut self, status: &SparkApplicationStatus) {
        if std::mem::take(&mut self.loses_write) {
            return;
        }
        let old = self.status();
        self.events.extend(lifecycle::events_between("job", &old, status).iter().map(|event| event.reason));
        if old.application_state.state != status.application_state.state {
            self.states.push(status.application_state.state);
        }
        self.app["status"] = json!(status);
    }

    /// Reconciles until there is nothing to do. Returns the seconds after which the last step asked to look again.
    pub fn settle(&mut self) -> Option<u64> {
        for _ in 0..20 {
            let step = self.step();
            if self.is_expired || step.action.is_none() && step.delete_pods.is_empty() && step.force_out.is_none() {
                return step.recheck_after.map(|delay| delay.as_secs());
            }
        }
        panic!("never comes to rest: {:?}", self.states);
    }

    /// Ends the driver's container and settles.
    pub fn exit(&mut self, code: i32) -> Option<u64> {
        self.set_status(DRIVER, crate::fixtures::exited("driver", code, ""));
        self.settle()
    }
}
