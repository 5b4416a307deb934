//! The REST API, over stores whose every event and time a test chooses.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_conf::SparkConf;
use firesteel_core::status::{AppStatusStore, ApplicationData, ApplicationInfo, Operator, StartupStep};
use firesteel_core::{BoxError, ListenerEvent, OperatorMetrics, TaskMetrics};
use firesteel_scheduler::*;
use firesteel_ui::api::{self, Applications};
use serde_json::{Value, json};

/// When every application starts: 2026-01-31T12:00:00Z.
const EPOCH_MILLIS: u64 = 1_769_860_800_000;

fn at(millis: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(EPOCH_MILLIS + millis)
}

/// An application in the making. Each of its jobs has one stage, with the job's number.
struct App {
    store: Arc<AppStatusStore>,
    next_task: u64,
}

impl App {
    fn new(id: &str) -> Self {
        let app = Self { store: Arc::new(AppStatusStore::new(&SparkConf::new()).unwrap()), next_task: 0 };
        let step = StartupStep { name: "SparkConf".into(), started: at(0), duration: Duration::from_micros(1500) };
        let info = ApplicationInfo {
            id: id.into(),
            name: "<b>".into(),
            user: "me".into(),
            spark_version: "4.1.3".into(),
            started: at(0),
            driver: "10.0.0.9:7078".into(),
            settings: vec![("spark.hadoop.a".into(), "b".into())],
            startup: vec![step],
        };
        app.post(2, ListenerEvent::ApplicationStart(Arc::new(info)));
        for number in [10, 2] {
            let (executor, address) = (ExecutorId::new(number), format!("10.0.0.{number}:1"));
            app.post(5, ListenerEvent::ExecutorAdded { executor, address, host: None, cores: 4 });
        }
        app
    }

    fn post(&self, millis: u64, event: ListenerEvent) {
        self.store.record(&event, at(millis));
    }

    /// Starts a job, which belongs to the SQL execution with its number.
    fn job(&self, id: u32, num_tasks: usize) {
        let (kind, mut properties) = (StageKind::Result(JobId(id)), JobProperties::default());
        let stage =
            StageInfo { id: StageId(id), kind, name: "Scan".into(), num_partitions: num_tasks, parents: vec![] };
        properties.set("spark.sql.execution.id", Some(&id.to_string()));
        self.post(10, ListenerEvent::SqlStart { execution: id.into(), description: "é".repeat(300) });
        self.post(10, ListenerEvent::JobStart { job: JobId(id), stages: vec![stage.clone()], properties });
        self.post(10, ListenerEvent::StageSubmitted { stage, attempt: 0, num_tasks });
    }

    fn end_job(&self, id: u32, failure: Option<&str>) {
        let (stage, failure) = (StageAttempt { stage: StageId(id), attempt: 0 }, failure.map(str::to_owned));
        self.post(9000, ListenerEvent::StageCompleted { stage, failure: failure.clone() });
        self.post(9000, ListenerEvent::JobEnd { job: JobId(id), failure });
    }

    fn start_task(&mut self, job: u32, executor: u32, millis: u64) -> TaskDescription {
        let task = TaskDescription {
            id: TaskId(self.next_task),
            executor: ExecutorId::new(executor),
            stage: StageAttempt { stage: StageId(job), attempt: 0 },
            kind: StageKind::Result(JobId(job)),
            partition: self.next_task as usize,
            attempt: 0,
            epoch: 0,
            locality: TaskLocality::Any,
            speculative: false,
        };
        self.next_task += 1;
        self.post(millis, ListenerEvent::TaskStart { task: task.clone() });
        task
    }

    fn end_task(&self, task: TaskDescription, millis: u64, failure: Option<TaskFailure>, metrics: TaskMetrics) {
        let operators = vec![OperatorMetrics { id: 1, rows: 1000, time: metrics.run_time, spilled_bytes: 0 }];
        self.post(millis, ListenerEvent::TaskEnd { task, failure, metrics: Some(metrics), operators });
    }

    /// Runs a task that takes so many milliseconds and reads so many rows of a shuffle.
    fn task(&mut self, job: u32, (millis, rows): (u64, u64)) {
        let (task, run_time) = (self.start_task(job, 2, 20), Duration::from_millis(millis));
        self.end_task(
            task,
            20 + millis,
            None,
            TaskMetrics { run_time, shuffle_read_records: rows, ..Default::default() },
        );
    }
}

fn failure() -> Option<TaskFailure> {
    Some(TaskFailure::Exception { class: None, message: "it broke".into(), retryable: true })
}

struct Stores(Vec<Arc<AppStatusStore>>);

impl Applications for Stores {
    fn list(&self) -> Vec<ApplicationData> {
        self.0.iter().filter_map(|store| store.overview().application).collect()
    }

    fn store(&self, id: &str) -> Result<Option<Arc<AppStatusStore>>, BoxError> {
        Ok(self.list().iter().position(|application| application.info.id == id).map(|at| self.0[at].clone()))
    }

    fn is_history(&self) -> bool {
        true
    }
}

struct Server {
    address: SocketAddr,
    _runtime: tokio::runtime::Runtime,
}

impl Server {
    fn new(apps: &[&App]) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let router = api::router(Arc::new(Stores(apps.iter().map(|app| app.store.clone()).collect())));
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { address, _runtime: runtime }
    }

    /// The head and the body of the response. A `path` with no leading slash is within the application `a`.
    fn ask(&self, method: &str, path: &str) -> (String, String) {
        let (mut stream, mut response) = (TcpStream::connect(self.address).unwrap(), String::new());
        let within = if path.starts_with('/') { "" } else { "/applications/a/" };
        write!(stream, "{method} /api/v1{within}{path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response.split_once("\r\n\r\n").map(|(head, body)| (head.to_owned(), body.to_owned())).unwrap()
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        let (head, body) = self.ask("GET", path);
        assert!(head.starts_with("HTTP/1.0 200") && head.contains("application/json"), "{path}: {head} {body}");
        serde_json::from_str(&body).unwrap()
    }

    /// One field of each item of a list.
    #[track_caller]
    fn column(&self, path: &str, field: &str) -> Value {
        self.get(path).as_array().unwrap().iter().map(|item| item[field].clone()).collect()
    }
}

/// Asserts that `found` has the fields of `expected`. A null stands for a field that is left out.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(name), Some(value).filter(|value| !value.is_null()), "{name} of {found}");
    }
}

/// Job 0 has succeeded, job 1 has failed, and job 2 has a task running.
fn three_jobs() -> App {
    let mut app = App::new("a");
    app.job(0, 4);
    [(30, 1), (10, 2), (40, 3), (20, 4)].into_iter().for_each(|task| app.task(0, task));
    app.end_job(0, None);
    app.job(1, 2);
    for failure in [failure(), Some(TaskFailure::Killed { reason: "its stage failed".into() })] {
        let task = app.start_task(1, 10, 100);
        app.end_task(task, 200, failure, TaskMetrics::default());
    }
    app.end_job(1, Some("it broke"));
    app.job(2, 1);
    app.start_task(2, 2, 8000);
    app
}

#[test]
fn applications_are_filtered_by_status_and_date() {
    let apps = ["early", "late", "running"].map(App::new);
    apps[0].post(1000, ListenerEvent::ApplicationEnd { failure: Some("why".into()) });
    apps[1].post(86_400_000, ListenerEvent::ApplicationEnd { failure: None });
    let server = Server::new(&apps.each_ref());
    for (query, ids) in [
        ("", json!(["running", "late", "early"])),
        ("status=completed&limit=1", json!(["late"])),
        ("status=RUNNING", json!(["running"])),
        ("minDate=2026-01-31T12:00:00.001GMT", json!([])),
        ("maxDate=2026-01-31T13:00:00.000%2B0100&minEndDate=2026-02-01", json!(["running", "late"])),
        ("maxEndDate=2026-02-01", json!(["early"])),
    ] {
        assert_eq!(server.column(&format!("/applications?{query}"), "id"), ids, "{query}");
    }
    let early = server.get("/applications/early");
    assert_has(&early, json!({ "name": "<b>", "state": "FAILED", "failure": "why" }));
    assert_has(&early["attempts"][0], json!({ "endTime": "2026-01-31T12:00:01.000GMT", "duration": 1000 }));
    let running = json!({ "endTime": "1969-12-31T23:59:59.999GMT", "endTimeEpoch": -1, "completed": false });
    assert_has(&server.get("/applications/running/")["attempts"][0], running);
}

#[test]
fn jobs_stages_and_the_summary_agree() {
    let server = Server::new(&[&three_jobs()]);
    assert_eq!(server.column("jobs", "status"), json!(["RUNNING", "FAILED", "SUCCEEDED"]));
    assert_eq!(server.column("jobs?status=failed&status=running", "jobId"), json!([2, 1]));
    assert_eq!(server.column("stages?status=complete", "shuffleReadRecords"), json!([10]));
    assert_eq!(server.column("stages?details=true&taskStatus=killed", "stageId"), json!([1]));
    let failed =
        json!({ "failureReason": "it broke", "numFailedTasks": 1, "killedTasksSummary": { "its stage failed": 1 } });
    assert_has(&server.get("jobs/1"), failed.clone());
    assert_has(&server.get("stages/1")[0], failed);
    assert_has(&server.get("jobs/2"), json!({ "completionTime": null, "numActiveTasks": 1, "sqlExecutionId": 2 }));

    let stage = server.get("stages/0/0?withSummaries=true&quantiles=1,0");
    assert_has(&stage["tasks"]["2"], json!({ "duration": 40, "host": "10.0.0.2", "status": "SUCCESS" }));
    assert_has(&stage["executorSummary"]["2"], json!({ "taskTime": 100, "succeededTasks": 4 }));
    assert_eq!(stage["taskMetricsDistributions"]["executorRunTime"], json!([10.0, 40.0]));
    assert_has(&server.get("stages/0/0?details=false"), json!({ "tasks": null, "executorRunTime": 100 }));
    assert_eq!(server.get("stages/0/0/taskSummary")["duration"], json!([10.0, 20.0, 30.0, 40.0, 40.0]));

    let tasks = json!({ "running": 1, "succeeded": 4, "failed": 1, "killed": 1 });
    assert_has(&server.get("summary"), json!({ "state": "RUNNING", "now": EPOCH_MILLIS + 9000, "tasks": tasks }));
    assert_eq!(server.column("startup", "duration"), json!([1.5, 3.5, 15.0]));
    assert_eq!(server.get("environment")["hadoopProperties"], json!([["a", "b"]]));
}

#[test]
fn tasks_are_sorted_filtered_and_paged() {
    let server = Server::new(&[&three_jobs()]);
    for (query, ids) in [
        ("0/0/taskList", json!([0, 1, 2, 3])),
        ("0/0/taskList?sortBy=runtime", json!([1, 3, 0, 2])),
        ("0/0/taskList?sortBy=DECREASING_RUNTIME&offset=1&length=2", json!([0, 3])),
        ("0/0/taskList?sortBy=-launchTime&offset=3", json!([0])),
        ("0/0/taskList?offset=9", json!([])),
        ("1/0/taskList?status=failed", json!([4])),
    ] {
        assert_eq!(server.column(&format!("stages/{query}"), "taskId"), ids, "{query}");
    }
    assert!(server.ask("GET", "stages/0/0/taskList?length=1").0.contains("x-total-count: 4\r"));
    assert_has(&server.get("stages/1/0/taskList")[0], json!({ "errorMessage": "it broke", "schedulerDelay": 0 }));
    assert_has(&server.get("stages/2/0/taskList")[0], json!({ "status": "RUNNING", "duration": 1000 }));
}

#[test]
fn executors_that_are_gone_say_why() {
    let app = App::new("a");
    for (number, was_retired) in [(10, false), (2, true), (3, false)] {
        let reason = ExecutorLossReason { message: format!("because of {number}"), caused_by_app: false };
        app.post(50, ListenerEvent::ExecutorRemoved { executor: ExecutorId::new(number), reason, was_retired });
    }
    let server = Server::new(&[&app]);
    assert_eq!(server.column("executors", "hostPort"), json!(["10.0.0.9:7078"]));
    assert_eq!(server.column("allexecutors", "id"), json!(["driver", "2", "3", "10"]));
    assert_eq!(server.column("allexecutors", "isLost"), json!([false, false, true, true]));
    assert_has(&server.get("allexecutors")[3], json!({ "removeReason": "because of 10", "isActive": false }));
    assert_eq!(server.get("summary")["executors"], json!({ "active": 0, "removed": 1, "lost": 2, "cores": 0 }));
}

#[test]
fn a_plan_has_nodes_edges_and_text_and_is_capped() {
    let mut app = App::new("a");
    app.job(0, 2);
    let operator =
        |id, name: &str, inputs: &[u64]| Operator { id, name: name.into(), detail: "d".into(), inputs: inputs.into() };
    let operators = vec![operator(1, "Scan", &[999]), operator(2, "Join", &[1, 1]), operator(3, "Collect", &[2])];
    app.post(10, ListenerEvent::SqlPlan { execution: 0, operators });
    [(700, 0), (800, 0)].into_iter().for_each(|task| app.task(0, task));
    let task = app.start_task(0, 2, 20);
    app.end_task(task, 30, failure(), TaskMetrics::default());
    app.job(1, 1);
    let operators = (1..=2500).map(|id| operator(id + 10, "Filter", &[id + 9])).collect();
    app.post(10, ListenerEvent::SqlPlan { execution: 1, operators });

    let server = Server::new(&[&app]);
    let execution = server.get("sql/0");
    let text = "== Physical Plan ==\nCollect d\n  Join d\n    Scan d\n    Scan (as above)\n";
    assert_has(&execution, json!({ "status": "RUNNING", "runningJobIds": [0], "planDescription": text }));
    let metrics =
        json!([{ "name": "number of output rows", "value": "2,000" }, { "name": "duration", "value": "1.5 s" }]);
    assert_has(&execution["nodes"][0], json!({ "rows": 2000, "timeMs": 1500.0, "stageId": 0, "metrics": metrics }));
    assert_has(&execution["nodes"][1], json!({ "nodeName": "Join", "rows": null }));
    assert_eq!(execution["edges"][0], json!({ "fromId": 1, "toId": 2 }));
    assert_eq!(server.get("sql/1")["omittedNodes"], 500);
    let listed = server.get("sql?details=false&planDescription=false&offset=1");
    assert_has(&listed[0], json!({ "id": 1, "description": "é".repeat(100), "nodes": [], "planDescription": "" }));
}

#[test]
fn a_timeline_is_bounded_and_has_every_task_once_with_no_overlap() {
    let mut random = fastrand::Rng::with_seed(9);
    for count in [0, 1, 300, 20_000] {
        let (mut app, mut free_at) = (App::new("a"), [20; 8]);
        app.job(0, count);
        for _ in 0..count {
            let (slot, is_long) = (random.usize(..8), random.u32(..500) == 0);
            let task = app.start_task(0, [2, 10][slot % 2], free_at[slot]);
            free_at[slot] += random.u64(..if is_long { 2000 } else { 4 });
            let failure = failure().filter(|_| task.id.0 == 200);
            app.end_task(task, free_at[slot], failure, TaskMetrics::default());
            free_at[slot] += 1;
        }
        let server = Server::new(&[&app]);
        let timeline = server.get("timeline?job=0");
        let mut bars = Vec::new();
        for executor in timeline["executors"].as_array().unwrap() {
            let own = executor["bars"].as_array().unwrap();
            let are_apart = |pair: &[Value]| {
                pair[0]["slot"] != pair[1]["slot"] || pair[0]["end"].as_f64() <= pair[1]["start"].as_f64()
            };
            assert!(executor["slots"].as_u64() <= Some(4) && own.windows(2).all(are_apart));
            bars.extend(own);
        }
        assert_eq!(bars.iter().map(|bar| bar["count"].as_u64().unwrap()).sum::<u64>(), count as u64);
        assert!(bars.len() <= 5016 && (count > 5000 || bars.len() == count), "{}", bars.len());
        let failed = Vec::from_iter(bars.iter().filter(|bar| bar["status"] == "FAILED").map(|bar| &bar["task"]));
        assert_eq!(failed, Vec::from_iter((count > 200).then_some(&json!(200))));

        let (from, to) = (EPOCH_MILLIS + 50, EPOCH_MILLIS + 60);
        let tasks = app.store.tasks();
        let within = tasks.iter().filter(|task| task.started <= at(60) && task.ended >= Some(at(50))).count();
        assert_eq!(server.get(&format!("timeline?from={from}&to={to}"))["tasks"], within);
    }
}

#[test]
fn findings_tell_skew_from_stragglers_and_pass_over_trifles() {
    let typical = (1000, 5000);
    let mut app = App::new("a");
    let stages = [
        vec![typical, typical, (2500, 14_000)],
        vec![(1, 5), (1, 5), (90, 5000)],
        vec![typical, typical, (4000, 1_234_567)],
        vec![typical, (8000, 5000)],
        vec![(1, 0), (1, 0), (3, 2_000_000), (5000, 0)],
    ];
    for (job, tasks) in (0..).zip(stages) {
        app.job(job, tasks.len());
        tasks.into_iter().for_each(|task| app.task(job, task));
    }
    // Too few of its tasks have ended to say what is typical.
    app.job(5, 9);
    [(1, 5), (5000, 5)].into_iter().for_each(|task| app.task(5, task));
    app.job(6, 2);
    let task = app.start_task(6, 10, 20);
    app.end_task(task, 30, None, TaskMetrics { spilled_bytes: 3 << 19, ..Default::default() });
    app.start_task(6, 10, 20);

    let server = Server::new(&[&app]);
    assert_eq!(
        server.column("findings", "kind"),
        json!(["straggler", "spill", "skew", "straggler", "straggler", "skew"])
    );
    assert_eq!(server.column("findings", "stageId"), json!([6, 6, 4, 4, 3, 2]));
    let message = "Task 8 read 1,234,567 rows in 4.0 s. The median task read 5,000 in 1.0 s.";
    assert_has(&server.get("findings?sql=2")[0], json!({ "value": 1_234_567, "median": 5000, "message": message }));
    let message = "Tasks wrote 1.5 MiB to disk for want of memory. 1 of 2 spilled, and task 17 the most, 1.5 MiB.";
    assert_has(&server.get("findings?stage=6&attempt=0")[1], json!({ "executorId": "10", "message": message }));
}

#[test]
fn errors_name_their_cause_and_only_get_is_answered() {
    let server = Server::new(&[&three_jobs()]);
    for (path, status, message) in [
        ("/applications/b", 404, "unknown app: b"),
        ("/applications/b/jobs", 404, "no such app: b"),
        ("jobs/9", 404, "unknown job: 9"),
        ("jobs/%3Cb%3E", 404, "unknown job: <b>"),
        ("stages/9", 404, "unknown stage: 9"),
        ("stages/0/1/taskList", 404, "unknown attempt for stage 0.  Found attempts: [0]"),
        ("stages/1/0/taskSummary", 404, "No tasks reported metrics for 1 / 0 yet."),
        ("storage/rdd/9", 404, "no rdd found w/ id 9"),
        ("sql/9", 404, "unknown query execution id: 9"),
        ("timeline?job=9", 404, "unknown job: 9"),
        ("job", 404, "no such resource: /api/v1/applications/a/job"),
        ("jobs?status=done", 400, "\"status\". Expected one of RUNNING, SUCCEEDED, FAILED, UNKNOWN, got \"done\""),
        ("stages/0/0/taskList?offset=-1", 400, "\"offset\""),
        ("stages/0/0/taskList?sortBy=size", 400, "\"sortBy\". Expected one of id, index"),
        ("stages/0/0/taskSummary?quantiles=0.5,NaN", 400, "\"quantiles\""),
        ("timeline?from=1e400", 400, "\"from\""),
        ("/applications?minDate=yesterday", 400, "\"minDate\""),
    ] {
        let (head, body) = server.ask("GET", path);
        assert!(head.starts_with(&format!("HTTP/1.0 {status}")) && body.contains(message), "{path}: {head} {body}");
        assert!(head.contains("text/plain") && head.contains("nosniff"), "{head}");
    }
    for method in ["POST", "PUT", "DELETE"] {
        assert!(server.ask(method, "jobs/2").0.starts_with("HTTP/1.0 405"));
    }
}

#[test]
fn absurd_numbers_from_a_damaged_log_fail_no_request() {
    let mut app = App::new("a");
    app.job(0, usize::MAX);
    for (start, end) in [(u64::MAX / 2, 0), (0, u64::MAX / 2), (0, u64::MAX / 2)] {
        let (task, most) = (app.start_task(0, 7, start), u64::MAX);
        let metrics =
            TaskMetrics { run_time: Duration::MAX, input_records: most, spilled_bytes: most, ..Default::default() };
        app.end_task(
            task,
            end,
            None,
            TaskMetrics { shuffle_read_local_bytes: most, shuffle_read_remote_bytes: most, ..metrics },
        );
    }
    let server = Server::new(&[&app]);
    let paths =
        "summary startup jobs stages/0?withSummaries=true allexecutors sql timeline timeline?from=1e19&to=0 findings";
    for path in paths.split(' ') {
        server.get(path);
    }
}
