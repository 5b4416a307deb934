//! Local properties, and cancelling jobs and tasks from another thread.

use std::sync::Arc;
use std::thread;
use std::time::SystemTime;

use firesteel_core::{JobId, JobProperties, ListenerEvent, SparkContext, SparkListener, StageId, TaskId};
use parking_lot::Mutex;

use crate::support::*;

#[test]
fn cancelling_fails_only_the_jobs_meant_and_frees_their_slots() {
    type Cancel = fn(&SparkContext, JobId, StageId, &str);
    // How to cancel the jobs that are labelled with a name, and whether that thread's next job fails too.
    let ways: [(Cancel, bool); 6] = [
        (|sc, _, _, name| sc.cancel_job_group(name, "enough"), false),
        (|sc, _, _, name| sc.cancel_job_group_and_future_jobs(name, "enough"), true),
        (|sc, _, _, name| sc.cancel_jobs_with_tag(name, "enough"), false),
        (|sc, _, _, name| sc.cancel_current_and_future_jobs_with_tag(name, "enough"), true),
        (|sc, job, _, _| sc.cancel_job(job, "enough"), false),
        (|sc, _, stage, _| sc.cancel_stage(stage, "enough"), false),
    ];
    for master in MASTERS {
        let sc = start(&conf(master));
        let (_dir, held) = gate();
        thread::scope(|scope| {
            let bystander = scope.spawn(|| rows(&sc, &tasks(1, Gated(held.clone(), Numbers(2)))));
            held.wait_for_arrivals(1);
            for (index, (cancel, fails_later_jobs)) in ways.into_iter().enumerate() {
                let ((_dir, gate), name) = (gate(), format!("request {index}"));
                let (sc, label, closed) = (&sc, name.clone(), gate.clone());
                let victim = scope.spawn(move || {
                    sc.set_job_group(&label, "a request");
                    sc.add_job_tag(&label).unwrap();
                    let error = sc.collect(&tasks(3, Gated(closed, Numbers(1)))).unwrap_err();
                    let shuffle = sc.shuffle(tasks(1, Numbers(1)), Modulo(1)).unwrap();
                    (error, sc.run_map_stage(&shuffle).is_err())
                });
                gate.wait_for_arrivals(1);
                eventually("the job is listed", || sc.status().jobs().len() == 2 * index + 2);
                let job = sc.status().jobs().pop().unwrap();
                cancel(sc, job.id, job.stages[0], &name);
                let (error, next_job_failed) = victim.join().unwrap();
                assert_eq!(
                    (error.class.as_deref(), &*error.message),
                    (Some("SPARK_JOB_CANCELLED"), "job cancelled: enough")
                );
                assert_eq!(next_job_failed, fails_later_jobs);
                eventually("its task has ended", || {
                    sc.status().executors().iter().map(|it| it.tasks.active).sum::<u64>() == 1
                });
            }
            held.open();
            assert_eq!(bystander.join().unwrap(), [0, 1]);
        });
    }
}

#[test]
fn a_killed_attempt_is_tried_again_even_where_a_failed_one_is_not() {
    for master in ["local[1]", "local-cluster[1,1,64]"] {
        let sc = start(&conf(master).with("spark.task.maxFailures", 1));
        let (_dir, gate) = gate();
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(rows(&sc, &tasks(1, Gated(gate.clone(), Numbers(2)))), [0, 1]));
            gate.wait_for_arrivals(1);
            sc.kill_task_attempt(TaskId(0), "it is stuck");
            gate.wait_for_arrivals(2);
            gate.open();
        });
    }
}

#[test]
fn properties_belong_to_one_thread_and_one_context_and_reach_listeners() {
    #[derive(Clone, Default)]
    struct Jobs(Arc<Mutex<Vec<JobProperties>>>);
    impl SparkListener for Jobs {
        fn on_event(&self, event: &ListenerEvent, _: SystemTime) {
            if let ListenerEvent::JobStart { properties, .. } = event {
                self.0.lock().push(properties.clone());
            }
        }
    }
    let jobs = Jobs::default();
    let sc = SparkContext::builder(&conf("local")).listener(jobs.clone()).create().unwrap();
    let run = || assert_eq!(rows(&sc, &tasks(1, Numbers(1))), [0]);
    sc.set_job_group("g", "the nightly load");
    sc.set_local_property("owner", Some("Zoë"));
    ["b", "a", "b", "c"].into_iter().for_each(|tag| sc.add_job_tag(tag).unwrap());
    sc.remove_job_tag("c");
    assert!(sc.add_job_tag("").is_err() && sc.add_job_tag("x,y").unwrap_err().message.contains("\"x,y\""));
    assert_eq!((sc.job_tags(), sc.local_property("owner")), (vec!["b".into(), "a".into()], Some("Zoë".into())));
    assert_eq!(SparkContext::new(&conf("local")).unwrap().local_properties(), JobProperties::default());
    run();

    let mine = sc.local_properties();
    thread::scope(|scope| {
        scope.spawn(|| {
            run();
            sc.set_local_properties(mine.clone());
            run();
        });
    });
    sc.clear_job_group();
    sc.clear_job_tags();
    sc.set_local_property("owner", None);
    run();
    sc.stop();

    let expected = [
        ("owner", "Zoë"),
        ("spark.job.description", "the nightly load"),
        ("spark.job.tags", "b,a"),
        ("spark.jobGroup.id", "g"),
    ];
    assert!(mine.iter().eq(expected));
    assert_eq!(*jobs.0.lock(), [mine.clone(), JobProperties::default(), mine, JobProperties::default()]);
}
