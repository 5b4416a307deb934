//! What the status store knows of a running application.

use std::thread;

use firesteel_core::status::{Counts, State};
use firesteel_core::{DriverHandle, SparkContext, StorageLevel, TaskContext, TaskError, TaskMetrics};
use serde::{Deserialize, Serialize};

use crate::cache::Dataset;
use crate::manual::Manual;
use crate::support::*;

fn states(sc: &SparkContext) -> Vec<State> {
    sc.status().stages().iter().map(|stage| stage.state).collect()
}

#[test]
fn stages_are_pending_then_run_or_are_skipped() {
    let (sc, (_dir, gate)) = (start(&conf("local[2]")), gate());
    let shuffle = sc.shuffle(tasks(3, Gated(gate.clone(), Numbers(10))), Modulo(2)).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| rows(&sc, &read(&shuffle)));
        gate.wait_for_arrivals(2);
        assert_eq!(states(&sc), [State::Running, State::Pending]);
        let [active] = &sc.status().active_stages()[..] else { panic!("one stage runs") };
        assert_eq!((active.num_tasks, active.tasks.active, sc.status().jobs()[0].num_tasks), (3, 2, 5));
        gate.open();
    });
    sc.run_job(&read(&shuffle), [1], |_, _| Ok::<_, firesteel_core::JobError>(())).unwrap();
    assert_eq!(states(&sc), [State::Succeeded, State::Succeeded, State::Skipped, State::Succeeded]);
    assert_eq!(sc.status().active_stages(), []);
    let (job, stages) = (sc.status().jobs().remove(1), sc.status().stages());
    assert_eq!((job.num_tasks, job.skipped_tasks, job.completed, job.skipped_stages), (4, 3, 1, 1));
    assert_eq!((&stages[3].info.parents, &stages[3].jobs), (&vec![stages[2].id.stage], &vec![job.id]));
}

#[test]
fn what_a_shuffle_writes_is_what_is_read_and_all_sums_agree() {
    for master in MASTERS {
        let sc = start(&conf(master));
        let shuffle = sc.shuffle(tasks(5, Numbers(1000)), Modulo(3)).unwrap();
        rows(&sc, &read(&shuffle));
        let [map, reduce] = [0, 1].map(|stage| sc.status().stages()[stage].metrics);
        assert_eq!([map.shuffle_write_records, reduce.shuffle_read_records], [5000; 2]);
        assert!(map.shuffle_write_bytes >= 8 * 5000 && reduce.shuffle_read_bytes() == map.shuffle_write_bytes);
        assert_eq!(reduce.shuffle_read_local_blocks + reduce.shuffle_read_remote_blocks, 15);
        assert_eq!(reduce.shuffle_read_remote_bytes > 0, !sc.is_local());
        assert!(reduce.result_bytes >= 5000 && map.result_bytes == 0);

        let sum = |all: Vec<TaskMetrics>| {
            let mut sum = TaskMetrics::default();
            all.iter().for_each(|metrics| sum.add(metrics));
            sum
        };
        let of_tasks = sum(sc.status().tasks().iter().map(|task| task.metrics).collect());
        assert_eq!(of_tasks, sum(vec![map, reduce]));
        assert_eq!(of_tasks, sum(sc.status().executors().iter().map(|executor| executor.task_metrics).collect()));
        assert_eq!(sc.status().overview().tasks, Counts { succeeded: 8, ..Counts::default() });
    }
}

#[test]
fn a_running_task_reports_with_heartbeats_and_is_counted_once() {
    #[derive(Serialize, Deserialize)]
    struct Busy(Gate);
    impl Step for Busy {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            task.update_metrics(|metrics| metrics.input_records += 7);
            task.memory().acquire(1000);
            task.memory().release(600);
            self.0.pass(task);
            one_chunk(Vec::new())
        }
    }
    for master in MASTERS {
        let (sc, (_dir, gate)) = (start(&with_quick_heartbeats(conf(master))), gate());
        let seen = || sc.status().stages().first().map(|it| (it.metrics.input_records, it.metrics.peak_memory));
        thread::scope(|scope| {
            scope.spawn(|| rows(&sc, &tasks(2, Busy(gate.clone()))));
            eventually("both tasks report", || seen() == Some((14, 2000)));
            assert!(sc.status().tasks().iter().map(|task| task.state()).eq([State::Running; 2]));
            gate.open();
        });
        assert_eq!(seen(), Some((14, 2000)));
    }
}

#[test]
fn only_the_latest_tasks_are_kept_and_a_readers_copy_stays_as_it_was() {
    for limit in [0, 1, 255, 256, 257, 600] {
        let sc = start(&conf("local").with("spark.ui.retainedTasks", limit));
        let (mut ran, mut copies) = (0u64, Vec::new());
        for count in [1, 255, 300, 513] {
            rows(&sc, &tasks(count, Numbers(0)));
            ran += count as u64;
            copies.push((sc.status().tasks(), ran));
        }
        for (copy, ran) in copies {
            assert!(copy.iter().map(|data| data.task.id.0).eq(ran.saturating_sub(limit)..ran), "{limit} of {ran}");
            assert!(copy.iter().enumerate().all(|(position, data)| copy[position] == *data));
        }
        assert_eq!(sc.status().overview().tasks.succeeded, ran);
    }
}

#[test]
fn a_dataset_is_listed_with_its_blocks_until_they_are_lost_or_freed() {
    let sc = start(&conf("local-cluster[2,1,64]"));
    let (shown, hidden) = (Dataset::new(&sc, StorageLevel::DISK_ONLY_2, 3, 5000), sc.cache(StorageLevel::MEMORY_ONLY));
    shown.cache.describe("numbers", 3);
    shown.scan();
    let [dataset] = &sc.status().datasets()[..] else { panic!("{hidden:?} was not described") };
    let sizes = || dataset.blocks.values().flat_map(|blocks| blocks.values());
    assert_eq!((&*dataset.name, sizes().count()), ("numbers", 6));
    assert!(sizes().all(|size| size.disk > 0 && size.memory == 0));

    signal("KILL", pids(&sc)[&1]);
    let holders = || sc.status().datasets()[0].blocks.keys().map(ToString::to_string).collect::<Vec<_>>();
    eventually("its blocks are gone", || holders() == ["2"]);
    assert_eq!(sc.status().overview().executors.failed, 1);
    drop(shown);
    eventually("it is gone", || sc.status().datasets().is_empty());
}

#[test]
fn an_executor_that_never_registered_is_lost_unless_it_was_not_needed() {
    let (sc, manual) = Manual::context(&conf(Manual::URL));
    for (executor, reason) in [("1", "its image was not found"), ("1", "again"), ("2", DriverHandle::NOT_NEEDED)] {
        manual.driver().executor_lost(executor, reason, false);
    }
    sc.stop();
    assert_eq!(sc.status().executors()[0].span.failure.as_deref(), Some("its image was not found"));
    assert_eq!(sc.status().overview().executors, Counts { succeeded: 1, failed: 1, ..Counts::default() });
}

#[test]
fn an_execution_gathers_its_jobs_and_ends_however_its_work_does() {
    #[derive(Serialize, Deserialize)]
    struct Fails;
    impl Step for Fails {
        fn run(&self, _: usize, _: &TaskContext) -> Computed {
            Err(TaskError::user("BAD", "no login at ftp://me:hunter2@host"))
        }
    }
    let sc = start(&conf("local").with("spark.sql.ui.retainedExecutions", 2));
    sc.with_sql_execution("forgotten", || Ok::<_, String>(())).unwrap();
    let outer = sc.with_sql_execution(" outer ", || {
        sc.with_sql_execution("inner", || sc.collect(&tasks(1, Numbers(1))))?;
        sc.collect(&tasks(1, Fails))
    });
    assert!(outer.unwrap_err().to_string().contains("hunter2"), "the caller gets the error as it is");
    let panics = || sc.with_sql_execution("panics", || -> Result<(), String> { panic!("as it should") });
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    rows(&sc, &tasks(1, Numbers(1)));

    let [outer, panics] = &sc.status().sql_executions()[..] else { panic!("two are kept") };
    assert_eq!((&*outer.description, outer.span.state(), panics.span.state()), ("outer", State::Failed, State::Failed));
    assert!(outer.jobs.values().eq(&[State::Succeeded, State::Failed]));
    let jobs = sc.status().jobs();
    assert!(jobs.iter().map(|job| job.description.as_deref()).eq([Some("outer"), Some("outer"), None]));
    let all = format!("{:?}", sc.status());
    assert!(all.contains("ftp://me:") && !all.contains("hunter2"));
}

#[test]
fn the_application_has_its_steps_its_settings_and_its_first_failure() {
    let sc = start(&conf("local").with("spark.hadoop.fs.s3a.secret.key", "wJalrXUtnFEMI"));
    sc.report_failure("the store refused wJalrXUtnFEMI");
    sc.report_failure("and so on");
    assert_eq!(sc.status().overview().application.unwrap().span.state(), State::Running);
    sc.stop();
    let application = sc.status().overview().application.unwrap();
    assert_eq!(application.span.failure.unwrap(), "the store refused *********(redacted)");
    let info = application.info;
    assert_eq!((&*info.id, &*info.name, info.startup.len()), (sc.application_id(), "test", 10));
    assert!(info.startup[..9].iter().any(|step| !step.duration.is_zero()), "they are timed though nothing logs them");
    assert!(info.startup.windows(2).all(|pair| pair[0].started + pair[0].duration <= pair[1].started));
    assert!(info.settings.iter().any(|(key, value)| key.ends_with("secret.key") && value.ends_with("(redacted)")));
}
