//! The allocator, driven event by event.

use std::time::{Duration, Instant};

use firesteel_conf::SparkConf;
use firesteel_kubernetes::Action::{CreatePod, Decommission, DeletePod, FailApplication, RemoveExecutor, Warn};
use firesteel_kubernetes::conf::Limits;
use firesteel_kubernetes::{Action, Allocator, Blame, CreateError, Event, PodState};

const KEEP_PODS: (&str, &str) = ("spark.kubernetes.executor.deleteOnTermination", "false");
const DYNAMIC: (&str, &str) = ("spark.dynamicAllocation.enabled", "true");
const DECOMMISSION: (&str, &str) = ("spark.decommission.enabled", "true");

struct Run {
    allocator: Allocator,
    now: Instant,
}

impl Run {
    fn new(instances: u32, settings: &[(&str, &str)]) -> Self {
        let conf = SparkConf::from_iter(settings.iter().copied()).with("spark.executor.instances", instances);
        Self { allocator: Allocator::new(Limits::new(&conf).unwrap()), now: Instant::now() }
    }

    /// With its creations on their way.
    fn started(instances: u32, settings: &[(&str, &str)]) -> Self {
        let mut run = Self::new(instances, settings);
        assert_eq!(run.send(Event::Woken), (1..=instances).map(CreatePod).collect::<Vec<_>>());
        run
    }

    /// With all its executors registered.
    fn running(instances: u32, settings: &[(&str, &str)]) -> Self {
        let mut run = Self::started(instances, settings);
        (1..=instances).for_each(|id| run.register(id));
        run
    }

    fn send(&mut self, event: Event) -> Vec<Action> {
        self.allocator.handle(event, self.now)
    }

    fn created(&mut self, id: u32) -> Vec<Action> {
        self.send(Event::CreateAnswered(id, Ok(())))
    }

    fn not_created(&mut self, id: u32, error: fn(String) -> CreateError) -> Vec<Action> {
        self.send(Event::CreateAnswered(id, Err(error("no".to_owned()))))
    }

    fn see(&mut self, id: u32, state: PodState) -> Vec<Action> {
        self.send(Event::PodSeen(id, state))
    }

    fn register(&mut self, id: u32) {
        let actions = [self.created(id), self.see(id, PodState::Running), self.send(Event::Registered(id))];
        assert_eq!(actions.concat(), []);
    }

    /// Moves to the next deadline, and returns how far off that was, in seconds.
    fn wait(&mut self) -> (f64, Vec<Action>) {
        let before = std::mem::replace(&mut self.now, self.allocator.next_deadline().unwrap());
        ((self.now - before).as_secs_f64(), self.send(Event::Woken))
    }
}

fn crashed() -> PodState {
    PodState::Ended { reason: "it crashed".to_owned(), blame: Blame::Tasks }
}

fn deleted() -> PodState {
    PodState::Deleted("its pod was deleted".to_owned())
}

fn removed(id: u32, reason: &str, caused_by_app: bool) -> Action {
    RemoveExecutor { id, reason: reason.to_owned(), caused_by_app }
}

fn dropped(id: u32) -> Action {
    DeletePod { id, graceful: false }
}

fn cleared(id: u32) -> Action {
    DeletePod { id, graceful: true }
}

fn failure(actions: &[Action]) -> Option<&str> {
    actions.iter().find_map(|action| if let FailApplication(why) = action { Some(why.as_str()) } else { None })
}

#[test]
fn each_answer_releases_the_next_creation_and_a_healthy_application_needs_no_timer() {
    let mut run = Run::new(3, &[("spark.kubernetes.allocation.batch.size", "2")]);
    assert_eq!(run.send(Event::Woken), [CreatePod(1), CreatePod(2)]);
    assert_eq!(run.created(2), [CreatePod(3)]);
    (1..=3).for_each(|id| run.register(id));
    assert_eq!(run.allocator.next_deadline(), None);
}

#[test]
fn scenario_25_a_pending_pod_holds_others_back_only_at_the_limit() {
    let mut run = Run::new(4, &[("spark.kubernetes.allocation.maxPendingPods", "2")]);
    assert_eq!(run.send(Event::Woken), [CreatePod(1), CreatePod(2)]);
    assert_eq!([run.see(1, PodState::Starting), run.created(2)].concat(), []);
    assert_eq!(run.see(2, PodState::Running), [CreatePod(3)]);
    assert_eq!(run.send(Event::Registered(3)), [CreatePod(4)]);
}

#[test]
fn a_deleted_pod_is_replaced_at_once_without_blame_however_often() {
    let mut run = Run::running(1, &[]);
    for id in 1..10 {
        assert_eq!(run.see(id, deleted()), [removed(id, "its pod was deleted", false), CreatePod(id + 1)]);
        assert_eq!(run.see(id, deleted()), []);
        run.register(id + 1);
    }
}

#[test]
fn a_disconnected_executor_is_replaced_first_and_judged_by_its_pod() {
    let mut run = Run::running(2, &[]);
    assert_eq!([run.send(Event::Disconnected(1)), run.send(Event::Disconnected(2))].concat(), [3, 4].map(CreatePod));
    assert_eq!(run.see(1, crashed()), [cleared(1), removed(1, "it crashed", true)]);
    assert_eq!(run.see(2, deleted()), [removed(2, "its pod was deleted", false)]);
}

#[test]
fn a_disconnection_that_no_pod_explains_is_not_waited_on_for_ever() {
    let mut run = Run::running(1, &[KEEP_PODS]);
    run.send(Event::Disconnected(1));
    let reason = "it disconnected from the driver, and its pod does not say why";
    assert_eq!(run.wait(), (10.0, vec![dropped(1), removed(1, reason, true)]));
}

#[test]
fn an_expired_executor_is_deleted_even_if_pods_are_kept() {
    let mut run = Run::running(1, &[KEEP_PODS]);
    let expired = Event::Abandoned(1, "silent".to_owned());
    assert_eq!(run.send(expired.clone()), [dropped(1), removed(1, "silent", false), CreatePod(2)]);
    assert_eq!(run.send(expired), []);
    assert_eq!(run.see(2, crashed()), [removed(2, "it crashed", true), CreatePod(3)]);
}

#[test]
fn scenario_29_with_two_instances_the_fifth_failure_fails_the_application_and_each_counts_once() {
    let mut run = Run::started(2, &[]);
    for id in 1..=4 {
        assert_eq!(failure(&[run.see(id, crashed()), run.see(id, crashed()), run.created(id)].concat()), None);
    }
    let expected = "5 executors failed, which is more than spark.executor.maxNumFailures allows; \
                    the last was executor 5: it crashed";
    assert_eq!(run.see(5, crashed())[2..], [FailApplication(expected.to_owned())]);
    assert_eq!(run.see(6, crashed()), [cleared(6), removed(6, "it crashed", true)]);
}

#[test]
fn old_failures_stop_counting() {
    let settings = [("spark.executor.maxNumFailures", "1"), ("spark.executor.failuresValidityInterval", "1m")];
    let mut run = Run::running(1, &settings);
    for id in 1..5 {
        run.now += Duration::from_secs(61);
        assert_eq!(failure(&run.see(id, crashed())), None);
        run.register(id + 1);
    }
    assert!(failure(&run.see(5, crashed())).is_some());
}

#[test]
fn scenario_27_a_list_finds_a_missed_deletion_but_spares_a_pod_newer_than_itself() {
    let mut run = Run::started(3, &[]);
    (1..=2).for_each(|id| run.register(id));
    run.send(Event::ListStarted);
    run.created(3);
    run.see(2, PodState::Running);
    assert_eq!(run.send(Event::ListFinished), [removed(1, "its pod no longer exists", false), CreatePod(4)]);
}

#[test]
fn scenario_24_a_pod_that_never_appears_is_replaced_and_deleted_if_it_does_after_all() {
    let mut run = Run::started(1, &[]);
    run.created(1);
    assert_eq!(run.wait(), (60.0, vec![dropped(1), removed(1, "its pod never appeared", false), CreatePod(2)]));
    assert_eq!(run.see(1, PodState::Running), [dropped(1)]);
    assert_eq!(run.send(Event::Disconnected(1)), [removed(1, "its pod was deleted", false)]);
}

#[test]
fn a_refusal_fails_an_application_with_no_pod_and_only_warns_one_that_runs() {
    let mut run = Run::started(2, &[]);
    assert_eq!(failure(&run.not_created(1, CreateError::Refused)), None);
    assert_eq!(failure(&run.not_created(2, CreateError::Refused)), Some("cannot create an executor pod: no"));

    let mut run = Run::started(2, &[]);
    run.register(1);
    assert_eq!(run.not_created(2, CreateError::Refused), [Warn("cannot create an executor pod: no".to_owned())]);
    assert_eq!(run.wait().1, [CreatePod(2)]);
}

#[test]
fn a_full_quota_is_retried_under_the_same_id_until_the_timeout() {
    let mut run = Run::started(1, &[("spark.kubernetes.allocation.executor.timeout", "30s")]);
    for pause in [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 10.0] {
        assert!(matches!(run.not_created(1, CreateError::Deferred)[..], [Warn(_)]));
        assert_eq!(run.wait(), (pause, vec![CreatePod(1)]));
    }
    run.not_created(1, CreateError::Deferred);
    let expected = "no executor has started in 30 s (spark.kubernetes.allocation.executor.timeout); \
                    cannot create an executor pod: no";
    assert_eq!(failure(&run.wait().1), Some(expected));
}

#[test]
fn a_pod_that_leaves_the_quota_ends_the_wait_for_it() {
    let mut run = Run::running(1, &[]);
    run.see(1, deleted());
    run.not_created(2, CreateError::Deferred);
    assert_eq!(run.see(1, deleted()), [CreatePod(2)]);
}

#[test]
fn a_name_that_is_or_may_be_taken_is_not_used_again() {
    let mut run = Run::started(1, &[]);
    assert_eq!(run.not_created(1, |_| CreateError::NameTaken), [CreatePod(2)]);
    assert_eq!(run.not_created(2, CreateError::Unknown)[0], dropped(2));
    assert_eq!(run.wait().1, [CreatePod(3)]);
    run.see(3, PodState::Starting);
    assert_eq!(run.not_created(3, CreateError::Unknown), [], "the watch has shown it");
}

#[test]
fn pods_that_cannot_start_are_reported_at_once_and_fail_an_application_that_has_no_other() {
    for (stuck, seconds) in [(PodState::Blocked as fn(_) -> _, 60.0), (PodState::Unschedulable, 600.0)] {
        let mut run = Run::started(1, &[]);
        assert_eq!(run.see(1, stuck("first".to_owned())), [Warn("executor 1 is waiting: first".to_owned())]);
        assert_eq!(run.see(1, stuck("first".to_owned())), []);
        run.now += Duration::from_secs(20);
        run.see(1, stuck("second".to_owned()));
        let (waited, actions) = run.wait();
        assert_eq!(waited, seconds - 20.0);
        assert!(failure(&actions).unwrap().ends_with("; executor 1: second"), "{actions:?}");

        let mut run = Run::started(2, &[]);
        run.register(1);
        run.see(2, stuck("why".to_owned()));
        assert_eq!(run.allocator.next_deadline(), None);
    }
}

#[test]
fn a_huge_timeout_never_comes() {
    let mut run = Run::started(1, &[("spark.kubernetes.allocation.executor.timeout", "100000000d")]);
    run.see(1, PodState::Starting);
    run.now += Duration::from_secs(1 << 30);
    assert_eq!(run.send(Event::Woken), []);
}

#[test]
fn stopping_replaces_nobody_and_deletes_pods_still_being_created() {
    for keep in [false, true] {
        let mut run = Run::started(4, if keep { &[KEEP_PODS] } else { &[] });
        run.register(1);
        run.created(2);
        assert_eq!([run.send(Event::Stopping), run.see(1, crashed())].concat(), []);
        assert_eq!(run.send(Event::Stopped), [cleared(1), dropped(2)][usize::from(keep)..]);
        assert_eq!([run.created(3), run.not_created(4, CreateError::Refused)].concat(), [dropped(3)]);
        assert_eq!(run.allocator.next_deadline(), None);
    }
}

#[test]
fn scenario_26_a_falling_target_spares_young_pods_and_those_that_have_started() {
    let mut run = Run::started(5, &[DYNAMIC]);
    run.register(1);
    run.see(2, PodState::Running);
    (3..=5).for_each(|id| drop(run.see(id, PodState::Starting)));
    assert_eq!(run.send(Event::TargetSet(3)), []);
    let unneeded = |id| [dropped(id), removed(id, "it is no longer needed", false)];
    assert_eq!(run.wait(), (60.0, [unneeded(5), unneeded(4)].concat()));
    // The driver has heard from this one before the watch has.
    run.send(Event::Registered(3));
    run.send(Event::Registered(2));
    assert_eq!(run.send(Event::TargetSet(0)), []);
    assert_eq!(run.allocator.next_deadline(), None);
    assert_eq!(run.see(1, deleted()), [removed(1, "its pod was deleted", false)], "none replaces it");
    assert_eq!(run.send(Event::TargetSet(4)), [CreatePod(6), CreatePod(7)]);
}

#[test]
fn an_application_that_wants_no_executor_is_not_starved() {
    let mut run = Run::started(0, &[DYNAMIC]);
    assert_eq!(run.allocator.next_deadline(), None);
    run.now += Duration::from_secs(3600);
    assert_eq!(run.send(Event::TargetSet(1)), [CreatePod(1)]);
    run.see(1, PodState::Unschedulable("full".to_owned()));
    assert_eq!(run.wait().0, 600.0);
}

#[test]
fn with_no_limit_on_failures_executors_that_never_start_still_fail_the_application() {
    let mut run = Run::running(1, &[DYNAMIC]);
    for id in 1..20 {
        assert_eq!(failure(&run.see(id, crashed())), None);
        run.register(id + 1);
    }
    let failures: Vec<_> = (20..24).map(|id| failure(&run.see(id, crashed())).map(str::to_owned)).collect();
    let expected = "4 executors failed in a row, and none runs; the last was executor 23: it crashed";
    assert_eq!(failures, [None, None, None, Some(expected.to_owned())]);
}

#[test]
fn an_executor_that_leaves_is_replaced_at_once_and_fails_only_if_its_pod_does() {
    let mut run = Run::running(1, &[("spark.executor.maxNumFailures", "0")]);
    assert_eq!([run.send(Event::Leaving(1)), run.send(Event::Disconnected(1))].concat(), [CreatePod(2)]);
    assert_eq!(run.see(1, PodState::Succeeded), [cleared(1), removed(1, "it exited with code 0", false)]);
    run.register(2);
    run.send(Event::Leaving(2));
    assert!(failure(&run.see(2, crashed())).is_some());

    let mut run = Run::running(1, &[]);
    assert_eq!(run.see(1, PodState::Succeeded)[1], removed(1, "it exited with code 0", true), "nobody asked it to");
}

#[test]
fn a_grace_period_is_used_only_to_decommission_an_executor_that_has_registered() {
    let terminating = || PodState::Terminating("drained".to_owned());
    let mut run = Run::running(1, &[]);
    assert_eq!(run.see(1, terminating()), [removed(1, "drained", false), CreatePod(2)]);

    let mut run = Run::running(1, &[DECOMMISSION]);
    assert_eq!(run.see(1, terminating()), [Decommission { id: 1, reason: "drained".to_owned() }, CreatePod(2)]);
    assert_eq!([run.send(Event::Leaving(1)), run.see(1, terminating())].concat(), []);
    assert_eq!(run.see(2, terminating()), [removed(2, "drained", false), CreatePod(3)]);
    assert_eq!(run.see(1, deleted()), [removed(1, "its pod was deleted", false)]);
}

#[test]
fn a_pod_that_makes_no_progress_is_replaced_and_its_node_is_avoided_for_a_while() {
    for (state, seconds, reason) in [
        (PodState::Assigned, 60.0, "its node has not taken its pod up, and may be down"),
        (PodState::Running, 120.0, "it runs, but has not registered with the driver"),
    ] {
        let mut run = Run::started(1, &[]);
        run.send(Event::PodScheduled(1, "a".to_owned()));
        run.see(1, state);
        assert_eq!(run.wait(), (seconds, vec![dropped(1), removed(1, reason, false), CreatePod(2)]));
        assert!(run.allocator.avoided_nodes(run.now).into_iter().eq(["a"]));
        assert!(run.allocator.avoided_nodes(run.now + Duration::from_secs(300)).is_empty());
    }
}

#[test]
fn a_node_is_avoided_while_it_is_excluded_and_not_for_a_pod_that_was_built_wrong() {
    let mut run = Run::running(1, &[]);
    run.send(Event::PodScheduled(1, "a".to_owned()));
    run.send(Event::Misbuilt(1, "no such digest".to_owned()));
    run.send(Event::NodeExcluded("b".to_owned(), true));
    assert!(run.allocator.avoided_nodes(run.now + Duration::from_secs(3000)).into_iter().eq(["b"]));
    run.send(Event::NodeExcluded("b".to_owned(), false));
    assert!(run.allocator.avoided_nodes(run.now).is_empty());
}
