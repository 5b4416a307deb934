use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::SystemTime;
use std::{fs, thread};

use firesteel_conf::SparkConf;
use firesteel_core::{
    BoxError, DriverPlugin, ListenerEvent, MetricsSystem, SparkContext, SparkListener, StartError, conf as settings,
};

use crate::manual::{Calls, Manual};
use crate::support::{MASTERS, Numbers, conf, eventually, metric, rows, tasks};

struct Plugin(&'static str, Calls);

impl DriverPlugin for Plugin {
    fn name(&self) -> &str {
        self.0
    }

    fn init(&self, conf: &mut SparkConf) -> Result<(), BoxError> {
        conf.set_if_missing("spark.driver.memory", "7m");
        self.1.note(&format!("init {}", self.0))
    }

    fn register_metrics(&self, application_id: &str, metrics: &MetricsSystem) {
        metrics.counter(self.0).add(3);
        self.1.note(&format!("metrics {} {application_id}", self.0)).unwrap();
    }

    fn shutdown(&self) {
        self.1.note(&format!("shutdown {}", self.0)).unwrap();
    }
}

impl SparkListener for Calls {
    fn on_event(&self, event: &ListenerEvent, _: SystemTime) {
        match event {
            ListenerEvent::ApplicationStart(info) => self.note(&format!("ApplicationStart {} {}", info.name, info.id)),
            other => self.note(&format!("{other:?}")),
        }
        .unwrap();
    }
}

fn start_with(conf: &SparkConf, calls: &Calls) -> Result<SparkContext, StartError> {
    SparkContext::builder(conf)
        .plugin(Plugin("a", calls.clone()))
        .plugin(Plugin("b", calls.clone()))
        .cluster_manager(Manual::with_calls(calls))
        .listener(calls.clone())
        .create()
}

#[test]
fn parts_start_in_order_and_stop_in_reverse() {
    let calls = Calls::default();
    let sc = start_with(&conf(Manual::URL).with("spark.submit.deployMode", "cluster"), &calls).unwrap();
    let application_start = "ApplicationStart test manual-1";
    calls.wait_for(application_start);
    sc.stop();
    sc.stop();
    let expected = [
        "init a",
        "init b",
        "create backend for Cluster",
        "initialize",
        "start backend",
        "metrics a manual-1",
        "metrics b manual-1",
        application_start,
        "about to stop",
        "stop backend",
        "shutdown b",
        "shutdown a",
        "ApplicationEnd { failure: None }",
    ];
    assert_eq!(calls.made(), expected);
}

/// What this process holds: its threads, children and open files, which include sockets.
fn resources() -> (usize, String, usize) {
    let list = |path| fs::read_dir(path).unwrap().flatten();
    let children = list("/proc/self/task").filter_map(|task| fs::read_to_string(task.path().join("children")).ok());
    (list("/proc/self/task").count(), children.collect(), list("/proc/self/fd").count())
}

#[test]
fn a_failure_at_each_step_names_it_stops_what_had_started_and_leaves_nothing() {
    // Threads and sockets can be counted only in a process that runs no other test.
    if std::env::var_os("ALONE").is_none() {
        let name = thread::current().name().unwrap().to_owned();
        let child = Command::new(std::env::current_exe().unwrap()).args([&name, "--exact"]).env("ALONE", "").output();
        let output = String::from_utf8(child.unwrap().stdout).unwrap();
        return assert!(output.contains("ok. 1 passed"), "{output}");
    }
    // The first child process installs a signal handler, whose pipe stays.
    drop(SparkContext::new(&conf("local-cluster[1,1,64]")).unwrap());
    let dir = tempfile::tempdir().unwrap();
    let conf = |master| {
        let conf = conf(master).with("spark.local.dir", dir.path().display()).with("spark.port.maxRetries", 0);
        conf.with("spark.firesteel.memory.limit", "1t")
    };
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken_port = taken.local_addr().unwrap().port().to_string();
    let file = tempfile::NamedTempFile::new().unwrap();
    let (plugins, all) = (["shutdown b", "shutdown a"], ["stop backend", "shutdown b", "shutdown a"]);
    // The step, a bad setting or a failing call, what the error says, and what must be stopped.
    let cases: [(u8, &str, &str, &str, &[&str]); 15] = [
        (1, "spark.executor.memory", "1.5g", "spark.executor.memory", &[]),
        (1, "spark.network.timeout", "2s", "spark.executor.heartbeatInterval", &[]),
        (2, "spark.ui.retainedJobs", "many", "spark.ui.retainedJobs", &[]),
        (3, "spark.driver.port", &taken_port, "cannot listen on 127.0.0.1:", &[]),
        (3, "spark.driver.bindAddress", "0.0.0.0", "spark.driver.bindAddress", &[]),
        (4, "spark.storage.blockManagerHeartbeatTimeoutMs", "1", "must be more than spark.executor.heartbeat", &[]),
        (5, "init b", "", "plugin b failed: init b went wrong", &["shutdown a"]),
        (6, "spark.driver.memory", "0", "spark.driver.memory", &plugins),
        (6, "spark.memory.fraction", "1.5", "spark.memory.fraction", &plugins),
        (7, "initialize", "", "initialize went wrong", &plugins),
        (8, "spark.stage.maxAttempts", "0", "spark.stage.maxAttempts", &plugins),
        (9, "start backend", "", "start backend went wrong", &all),
        (10, "spark.local.dir", file.path().to_str().unwrap(), "spark.local.dir", &all),
        (10, "metrics b manual-1", "", "plugin b failed: it panicked", &all),
        (10, "spark.ui.port", &taken_port, "(spark.ui.port): Address already in use", &all),
    ];
    let before = resources();
    // A thread is listed for a moment after it has been joined.
    let nothing_is_left =
        |why: &str| eventually(why, || resources() == before && dir.path().read_dir().unwrap().count() == 0);
    for (step, culprit, value, message, stopped) in cases {
        let calls = Calls::failing(culprit);
        let error = start_with(&conf(Manual::URL).with(culprit, value), &calls).unwrap_err();
        let text = error.to_string();
        assert!(text.contains(&format!("step {step} ({})", error.name)) && text.contains(message), "{text}");
        let mut made = calls.made();
        made.retain(|call| ["stop", "shutdown", "Application"].iter().any(|word| call.starts_with(word)));
        assert_eq!(made, stopped, "{text}");
        nothing_is_left(&text);
    }
    // These have started threads or processes for tasks by the last step.
    for master in MASTERS {
        assert_eq!(SparkContext::new(&conf(master).with("spark.ui.port", &taken_port)).unwrap_err().step, 10);
        nothing_is_left(master);
        assert_eq!(rows(&SparkContext::new(&conf(master)).unwrap(), &tasks(1, Numbers(1))), [0]);
        nothing_is_left(master);
    }
}

#[test]
fn a_failed_start_leaves_no_open_port() {
    let manual = Manual::with_calls(&Calls::failing("start backend"));
    // No other test listens on this loopback address, so none can take over the port.
    let conf = conf(Manual::URL).with(settings::DRIVER_BIND_ADDRESS.key(), "127.0.0.77");
    SparkContext::builder(&conf).cluster_manager(manual.clone()).create().unwrap_err();
    let url = manual.driver().url();
    assert_eq!(url.ip().to_string(), "127.0.0.77");
    // A child that another test is starting shares the socket until it has called exec.
    eventually("the port is closed", || TcpStream::connect(url).is_err());
}

#[test]
fn master_and_name_are_required() {
    for key in ["spark.master", "spark.app.name"] {
        let mut conf = conf("local");
        conf.remove(key);
        assert_eq!(SparkContext::new(&conf).unwrap_err().cause.to_string(), format!("{key} must be set"));
    }
}

#[test]
fn a_plugin_sets_the_memory_budget_and_adds_metrics() {
    let sc = start_with(&conf("local"), &Calls::default()).unwrap();
    assert_eq!((metric(&sc, "memory.budget"), metric(&sc, "a")), (7 << 20, 3));
}

#[test]
fn the_application_id_is_the_configured_one_or_the_backends() {
    let dir = tempfile::tempdir().unwrap();
    let with_id = conf("local").with("spark.app.id", "../my app").with("spark.local.dir", dir.path().display());
    let sc = SparkContext::new(&with_id).unwrap();
    assert_eq!(sc.application_id(), "../my app");
    assert_eq!(dir.path().read_dir().unwrap().count(), 1);
    let (sc, _) = Manual::context(&conf(Manual::URL));
    assert_eq!((sc.application_id(), sc.conf().get_raw("spark.app.id")), ("manual-1", Some("manual-1")));
}

#[test]
fn get_or_create_returns_the_active_context_until_it_stops() {
    let first = SparkContext::get_or_create(&conf("local[3]")).unwrap();
    let second = SparkContext::get_or_create(&conf("local[5]")).unwrap();
    assert_eq!(second.default_parallelism(), 3);
    second.stop();
    assert!(first.is_stopped());
    let third = SparkContext::get_or_create(&conf("local[5]")).unwrap();
    assert_eq!((third.default_parallelism(), rows(&third, &tasks(2, Numbers(1)))), (5, vec![0, 1]));
}
