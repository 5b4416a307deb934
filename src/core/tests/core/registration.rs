//! Executors joining and leaving a driver, as a cluster manager sees it.

use std::io::{Read as _, Write as _};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use firesteel_conf::SparkConf;
use firesteel_core::{BoxError, DriverPlugin, MetricsSystem, SparkContext, TaskContext, executor_env};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::manual::{Manual, Process};
use crate::support::*;

#[track_caller]
fn assert_refused(mut executor: Process, reason: &str) {
    let (code, stderr) = executor.exit();
    assert!(code == 1 && stderr.contains(reason), "{code}: {stderr}");
}

#[test]
fn a_job_starts_on_the_first_executor_which_exits_cleanly_when_stopped() {
    #[derive(Serialize, Deserialize)]
    struct Setting;
    impl Step for Setting {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            one_chunk(vec![task.conf().get_raw("spark.answer").unwrap().parse().unwrap()])
        }
    }
    let (sc, manual) = Manual::context(&conf(Manual::URL).with("spark.answer", 42));
    let mut executor = manual.launch("1");
    assert_eq!(rows(&sc, &tasks(2, Setting)), [42, 42]);
    sc.stop();
    assert_eq!(executor.exit(), (0, String::new()));
    assert_eq!(executor.dir.path().read_dir().unwrap().count(), 0);
    assert!(manual.calls.made().ends_with(&["admit 1", "about to stop", "stop backend"].map(String::from)));
}

#[test]
fn an_early_executor_is_answered_only_when_the_driver_has_started() {
    /// Holds up the last step until an executor has had time to register.
    struct Slow(Manual, Mutex<Option<Process>>);
    impl DriverPlugin for Slow {
        fn name(&self) -> &str {
            "slow"
        }
        fn init(&self, _: &mut SparkConf) -> Result<(), BoxError> {
            Ok(())
        }
        fn register_metrics(&self, _: &str, _: &MetricsSystem) {
            *self.1.lock() = Some(self.0.launch("1"));
            thread::sleep(std::time::Duration::from_millis(300));
            assert!(!self.0.calls.made().contains(&"admit 1".to_owned()));
        }
    }
    let manual = Manual::default();
    let builder = SparkContext::builder(&conf(Manual::URL)).cluster_manager(manual.clone());
    let sc = builder.plugin(Slow(manual, Mutex::default())).create().unwrap();
    assert_eq!(rows(&sc, &tasks(1, Numbers(2))), [0, 1]);
}

#[test]
fn executors_that_do_not_belong_are_refused() {
    let (sc, manual) = Manual::context(&conf(Manual::URL));
    let program = std::env::current_exe().unwrap();
    let with = |name, value| manual.launch_with(&program, "9", &[(name, value)]);
    assert_refused(with(executor_env::AUTH_SECRET, "guess"), "authentication failed");
    assert_refused(with(executor_env::AUTH_SECRET, ""), "_SPARK_AUTH_SECRET must be set");
    assert_refused(with(executor_env::APPLICATION_ID, "other"), "it belongs to other, not to manual-1");
    assert_refused(with(executor_env::EXECUTOR_CORES, "0"), "SPARK_EXECUTOR_CORES has the invalid value");
    assert_refused(manual.launch("stranger"), "nobody asked for it");
    assert_refused(manual.launch("driver"), "its id is the driver's");

    manual.driver().executor_lost("2", "its pod was deleted", false);
    assert_refused(manual.launch("2"), "its id has been used");
    let _first = manual.launch("1");
    assert_eq!(rows(&sc, &tasks(1, Numbers(1))), [0]);
    assert_refused(manual.launch("1"), "its id has been used");
    assert_eq!(rows(&sc, &tasks(1, Numbers(1))), [0]);
    sc.stop();
    let losses: Vec<_> = sc.status().executors().into_iter().map(|executor| executor.span.failure).collect();
    assert_eq!(losses, [None, Some("its pod was deleted".to_owned())]);
}

#[test]
fn an_executors_own_folders_replace_the_drivers() {
    #[derive(Serialize, Deserialize)]
    struct Spill;
    impl Step for Spill {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            std::fs::write(task.local_dirs()[0].join("spill"), "")?;
            one_chunk(Vec::new())
        }
    }
    let drivers = tempfile::tempdir().unwrap();
    let (sc, manual) = Manual::context(&conf(Manual::URL).with("spark.local.dir", drivers.path().display()));
    let executor = manual.launch("1");
    rows(&sc, &tasks(1, Spill));
    assert_eq!((files(executor.dir.path()).len(), files(drivers.path()).len()), (1, 0));
    let unusable = [(executor_env::LOCAL_DIRS, "/dev/null/spill")];
    let failed = manual.launch_with(&std::env::current_exe().unwrap(), "2", &unusable);
    assert_refused(failed, "cannot create a folder in /dev/null/spill (SPARK_LOCAL_DIRS)");
}

#[test]
fn another_build_is_refused() {
    let (_sc, manual) = Manual::context(&conf(Manual::URL));
    let program = std::env::current_exe().unwrap();
    let dir = tempfile::tempdir_in(program.parent().unwrap()).unwrap();
    let other = dir.path().join("other");
    // A shell writes it, because a file that this process had open could be inherited by a child and be busy.
    let copy = Command::new("sh").args(["-c", r#"cp "$0" "$1" && echo >> "$1""#]).args([&program, &other]).status();
    assert!(copy.unwrap().success());
    assert_refused(manual.launch_with(&other, "1", &[]), "not the same build as the driver");
}

#[test]
fn a_loss_is_charged_to_running_tasks_only_if_the_application_caused_it() {
    for caused_by_app in [false, true] {
        let (sc, manual) = Manual::context(&conf(Manual::URL).with("spark.task.maxFailures", 1));
        let (_dir, gate) = gate();
        let mut first = manual.launch("1");
        let outcome = thread::scope(|scope| {
            let job = scope.spawn(|| sc.collect(&tasks(1, Gated(gate.clone(), Numbers(1)))));
            gate.wait_for_arrivals(1);
            signal("TERM", first.pid());
            assert_eq!(first.exit().0, 143);
            manual.calls.wait_for("disconnected 1");
            gate.open();
            let _second = manual.launch("2");
            manual.driver().executor_lost("1", "its pod is gone", caused_by_app);
            job.join().unwrap()
        });
        match outcome {
            Ok(chunks) => assert!(!caused_by_app && chunks == [[0]]),
            Err(error) => assert!(caused_by_app && error.message.ends_with("its pod is gone"), "{error}"),
        }
        assert_eq!(first.dir.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_disconnect_that_is_never_explained_ends_with_the_heartbeats() {
    let (sc, manual) = Manual::context(&with_quick_heartbeats(conf(Manual::URL)).with("spark.network.timeout", "1s"));
    let executor = manual.launch("1");
    eventually("it registers", || !sc.status().executors().is_empty());
    drop(executor);
    manual.calls.wait_for("kill 1");
}

#[test]
fn a_fetch_from_an_executor_reported_lost_fails_without_waiting_for_a_timeout() {
    let patient =
        conf(Manual::URL).with("spark.network.timeout", "1d").with("spark.shuffle.io.connectionTimeout", "1d");
    let (sc, manual) = Manual::context(&patient);
    let executors = [manual.launch("1"), manual.launch("2")];
    eventually("both register", || sc.status().executors().len() == 2);
    let shuffle = sc.shuffle(tasks(2, Numbers(10)), Modulo(2)).unwrap();
    // This opens the connections between them, and fills their caches of map statuses.
    assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(20, 2));
    signal("STOP", executors[0].pid());
    let (_dir, gate) = gate();
    thread::scope(|scope| {
        let job = tasks(2, Gated(gate.clone(), Read(shuffle.handle()))).reading(&shuffle);
        let sc = &sc;
        scope.spawn(move || assert_eq!(rows(sc, &job), by_remainder(20, 2)));
        gate.wait_for_arrivals(1);
        gate.open();
        manual.driver().executor_lost("1", "its node is gone", false);
    });
}

#[test]
fn an_executor_exits_when_its_driver_hangs_up() {
    let (sc, manual) = Manual::context(&conf(Manual::URL));
    let mut executor = manual.launch("1");
    rows(&sc, &tasks(1, Numbers(1)));
    manual.driver().executor_lost("1", "by mistake", false);
    let (code, stderr) = executor.exit();
    assert!(code == 1 && stderr.starts_with("lost the driver"), "{code}: {stderr}");
    assert_eq!(executor.dir.path().read_dir().unwrap().count(), 0);
}

#[test]
fn an_executor_exits_when_it_is_cut_off_from_its_driver() {
    let (sc, manual) = Manual::context(&with_quick_heartbeats(conf(Manual::URL)).with("spark.network.timeout", "2s"));
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = relay.local_addr().unwrap().to_string();
    let mut executor = manual.launch_with(&std::env::current_exe().unwrap(), "1", &[(executor_env::DRIVER_URL, &url)]);
    let (near, far) = (relay.accept().unwrap().0, TcpStream::connect(manual.driver().url()).unwrap());
    let is_cut = AtomicBool::new(false);
    let forward = |mut from: &TcpStream, mut to: &TcpStream| {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && !is_cut.load(Ordering::Relaxed)
            && to.write_all(&buffer[..length]).is_ok()
        {}
    };
    thread::scope(|scope| {
        scope.spawn(|| forward(&near, &far));
        scope.spawn(|| forward(&far, &near));
        eventually("it registers", || !sc.status().executors().is_empty());
        rows(&sc, &tasks(1, Numbers(1)));
        is_cut.store(true, Ordering::Relaxed);
    });
    assert_eq!(executor.exit().0, 56);
}

#[test]
fn an_executor_that_is_removed_before_it_joins_has_not_failed() {
    let (_sc, manual) = Manual::context(&conf(Manual::URL));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = silent.local_addr().unwrap().to_string();
    let mut executor = manual.launch_with(&std::env::current_exe().unwrap(), "1", &[(executor_env::DRIVER_URL, &url)]);
    let _connection = silent.accept().unwrap();
    signal("TERM", executor.pid());
    assert_eq!(executor.exit(), (0, String::new()));
}

#[test]
fn a_backend_can_fail_a_job_that_waits_for_executors() {
    let (sc, manual) = Manual::context(&conf(Manual::URL));
    thread::scope(|scope| {
        let job = scope.spawn(|| sc.collect(&tasks(1, Numbers(1))));
        eventually("the job starts", || !sc.status().jobs().is_empty());
        manual.driver().fail_application("the image cannot be pulled");
        assert_eq!(job.join().unwrap().unwrap_err().message, "the image cannot be pulled");
    });
}
