use std::sync::Arc;
use std::time::SystemTime;

use firesteel_core::{ListenerEvent, SparkContext, SparkListener};
use parking_lot::Mutex;

use crate::support::*;

/// Notes the name of each event. Holding its lock stalls it.
#[derive(Clone, Default)]
struct Names(Arc<Mutex<Vec<String>>>);

impl SparkListener for Names {
    fn on_event(&self, event: &ListenerEvent, _: SystemTime) {
        self.0.lock().push(format!("{event:?}").split([' ', '(']).next().unwrap().to_owned());
    }
}

#[test]
fn a_listener_hears_everything_in_order_though_it_panics() {
    struct Panicky(Names);
    impl SparkListener for Panicky {
        fn on_event(&self, event: &ListenerEvent, time: SystemTime) {
            self.0.on_event(event, time);
            panic!("as it should not");
        }
    }
    let names = Names::default();
    let sc = SparkContext::builder(&conf("local").with("spark.executor.heartbeatInterval", "100s"))
        .listener(Panicky(names.clone()))
        .create()
        .unwrap();
    rows(&sc, &tasks(1, Numbers(1)));
    drop(sc);
    let expected = "ApplicationStart ExecutorAdded JobStart StageSubmitted TaskStart TaskEnd StageCompleted JobEnd";
    assert_eq!(names.0.lock().join(" "), format!("{expected} ApplicationEnd"));
}

#[test]
fn a_stalled_listener_misses_events_and_holds_up_no_job() {
    let sc = SparkContext::new(&conf("local[2]").with("spark.scheduler.listenerbus.eventqueue.capacity", 5)).unwrap();
    let names = Names::default();
    let stall = names.0.lock();
    sc.add_listener(names.clone()).unwrap();
    assert_eq!(rows(&sc, &tasks(100, Numbers(1))).len(), 100);
    drop(stall);
    sc.stop();
    let names = names.0.lock();
    assert!(names.len() <= 7 && names.last().unwrap() == "ApplicationEnd", "{names:?}");
}

#[test]
fn the_status_store_keeps_only_the_latest() {
    let sc = start(&conf("local[2]").with("spark.ui.retainedJobs", 3).with("spark.ui.retainedStages", 2));
    for count in 1..=10 {
        rows(&sc, &tasks(count, Numbers(1)));
    }
    sc.stop();
    let (jobs, stages) = (sc.status().jobs(), sc.status().stages());
    assert_eq!(jobs.iter().map(|job| job.id.0).collect::<Vec<_>>(), [7, 8, 9]);
    assert!(jobs.iter().all(|job| job.span.ended.is_some() && job.span.failure.is_none()));
    assert_eq!(
        stages.iter().map(|stage| (stage.num_tasks, stage.tasks.succeeded)).collect::<Vec<_>>(),
        [(9, 9), (10, 10)]
    );
    assert_eq!(sc.status().executors()[0].tasks.succeeded, 55);
}

#[test]
fn the_status_store_misses_nothing_of_a_flood_of_tasks() {
    for master in MASTERS {
        let sc = start(&conf(master).with("spark.scheduler.listenerbus.eventqueue.capacity", 1));
        assert!(rows(&sc, &tasks(5000, Numbers(1))).into_iter().eq(0..5000));
        assert_eq!(sc.status().stages()[0].tasks.succeeded, 5000);
        assert!(sc.status().jobs()[0].span.ended.is_some());
    }
}
