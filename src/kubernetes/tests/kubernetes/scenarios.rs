//! What the end of a pod means for a job: the real allocator beside the real schedulers.

use std::sync::Arc;
use std::time::Instant;

use firesteel_conf::SparkConf;
use firesteel_kubernetes::conf::Limits;
use firesteel_kubernetes::{self as pods, Allocator, PodState};
use firesteel_scheduler::*;
use serde_json::{Value, json};

use crate::pods::executor_status;

/// A job of one task, on one executor. Every pod that is asked for runs and registers at once.
struct Run {
    allocator: Allocator,
    scheduler: Scheduler,
    outputs: MapOutputRegistry,
    commits: OutputCommitCoordinator,
    now: Instant,
    launched: Vec<TaskDescription>,
    deleted: Vec<u32>,
    result: Option<Result<(), JobFailure>>,
}

impl Run {
    fn start() -> Self {
        let conf = SparkConf::new().with("spark.executor.instances", 1).with("spark.executor.maxNumFailures", 10);
        let mut run = Self {
            allocator: Allocator::new(Limits::new(&conf).unwrap()),
            scheduler: Scheduler::new(DagScheduler::new(&conf).unwrap(), TaskScheduler::new(&conf).unwrap()),
            outputs: MapOutputRegistry::new(),
            commits: OutputCommitCoordinator::new(),
            now: Instant::now(),
            launched: Vec::new(),
            deleted: Vec::new(),
            result: None,
        };
        run.allocate(pods::Event::Woken);
        let (lineage, properties) = (Arc::new(Lineage::new("rows", 1, Vec::new())), JobProperties::default());
        run.schedule(Event::JobSubmitted { job: JobId(0), lineage, partitions: vec![0], properties });
        run
    }

    fn allocate(&mut self, event: pods::Event) {
        for action in self.allocator.handle(event, self.now) {
            match action {
                pods::Action::CreatePod(id) => {
                    self.allocate(pods::Event::PodScheduled(id, format!("node-{id}")));
                    self.allocate(pods::Event::Registered(id));
                    self.schedule(Event::ExecutorAdded { executor: ExecutorId::new(id), host: None, cores: 1 });
                }
                pods::Action::DeletePod { id, .. } => self.deleted.push(id),
                pods::Action::RemoveExecutor { id, reason, caused_by_app } => self.lose(id, &reason, caused_by_app),
                other => panic!("{other:?}"),
            }
        }
    }

    fn schedule(&mut self, event: Event) {
        for action in self.scheduler.handle(event, self.now, &mut self.outputs, &mut self.commits) {
            match action {
                Action::LaunchTask(task) => self.launched.push(task),
                Action::JobEnded { result, .. } => self.result = Some(result.map(drop)),
                _ => {}
            }
        }
    }

    fn lose(&mut self, id: u32, message: &str, caused_by_app: bool) {
        let reason = ExecutorLossReason { message: message.to_owned(), caused_by_app };
        self.schedule(Event::ExecutorLost { executor: ExecutorId::new(id), reason });
    }

    /// The connection closes first, and then the watch shows the pod.
    fn end_pod(&mut self, id: u32, pod: &Value) {
        assert_eq!(self.launched.last().unwrap().executor, ExecutorId::new(id));
        self.schedule(Event::ExecutorDisconnected { executor: ExecutorId::new(id) });
        self.allocate(pods::Event::Disconnected(id));
        self.allocate(pods::Event::PodSeen(id, PodState::of(&serde_json::from_value(pod.clone()).unwrap())));
    }

    fn finish_task(&mut self, attempt: usize) {
        let task = self.launched[attempt].id;
        self.schedule(Event::TaskEnded { task, outcome: Ok(TaskOutput::Result { size: 0 }) });
    }
}

#[test]
fn scenario_23_a_frozen_executor_is_replaced_and_its_task_runs_again() {
    let mut run = Run::start();
    // No disconnection comes, and its pod goes on running. This is what the expiry of its heartbeats sends.
    run.lose(1, "it sent no heartbeat", true);
    run.allocate(pods::Event::Abandoned(1, "the driver gave it up".to_owned()));
    assert_eq!((&run.deleted[..], run.launched[1].executor.as_str()), (&[1][..], "2"));
    assert!(run.allocator.avoided_nodes(run.now).into_iter().eq(["node-1"]));

    run.finish_task(0);
    assert_eq!(run.result, None, "what it says after it has thawed does not count");
    run.finish_task(1);
    assert_eq!(run.result, Some(Ok(())));
}

#[test]
fn scenario_28_four_oom_kills_fail_a_job_and_four_deletions_do_not() {
    let killed = |reason: &str| executor_status("Failed", json!({"terminated": {"exitCode": 137, "reason": reason}}));
    let mut run = Run::start();
    for id in 1..=4 {
        assert_eq!(run.result, None);
        run.end_pod(id, &json!({"status": killed("OOMKilled")}));
    }
    let failure = run.result.unwrap().unwrap_err().to_string();
    assert!(failure.contains("failed 4 times") && failure.contains("it ran out of memory (OOMKilled"), "{failure}");

    let mut run = Run::start();
    let deleted = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}, "status": killed("Error")});
    (1..=4).for_each(|id| run.end_pod(id, &deleted));
    run.finish_task(4);
    assert_eq!(run.result, Some(Ok(())));
}
