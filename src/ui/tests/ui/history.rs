//! Listing and replaying event logs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use firesteel_core::status::State;
use firesteel_ui::api::Applications;
use firesteel_ui::history::History;
use serde_json::{Value, json};

use crate::logs::*;

/// A log of one file, in pieces of 1 KiB.
fn small_log(codec: &str) -> (String, Vec<u8>) {
    let url = format!("memory://small-{:?}", std::thread::current().id());
    let form = [("compression.codec", codec), ("rolling.enabled", "false"), ("buffer.kb", "1")];
    write(&conf(&url, "a", &form), &application("a", 1, 2, 3));
    let (path, (log, _)) = memory(&url).objects.lock().pop_first().unwrap();
    (path, log)
}

#[test]
fn a_log_that_is_cut_at_any_byte_opens_with_what_came_before() {
    let (mut rng, bucket, conf) = (Rng::with_seed(1), memory("memory://cut"), conf("memory://cut", "", &[]));
    for codec in CODECS {
        let (path, log) = small_log(codec);
        let mut cuts: Vec<_> = (0..120).map(|_| rng.usize(..log.len())).chain(0..30).collect();
        cuts.extend(log.len() - 10..=log.len());
        cuts.sort_unstable();
        let (mut revision, mut ended) = (0, Vec::new());
        for cut in cuts {
            bucket.objects.lock().clear();
            bucket.put(&format!("{path}{}", if rng.bool() { ".inprogress" } else { "" }), &log[..cut]);
            let Some(store) = history(&conf).store("a").unwrap() else {
                assert!(revision == 0 && cut < 2000, "{codec} at {cut}");
                continue;
            };
            let now_ended: Vec<_> = store.tasks().iter().filter(|task| task.ended.is_some()).cloned().collect();
            assert!(store.overview().revision >= revision && now_ended.starts_with(&ended), "{codec} at {cut}");
            assert!(store.overview().revision - revision < 20, "{codec} at {cut} makes up for earlier losses");
            (revision, ended) = (store.overview().revision, now_ended);
        }
        assert_same(&replayed(&history(&conf), "a"), &application("a", 1, 2, 3));
    }
}

#[test]
fn damaged_and_foreign_files_leave_the_others_listed() {
    let (mut rng, bucket) = (Rng::with_seed(2), memory("memory://damaged"));
    let conf = conf("memory://damaged", "good", &[]);
    write(&conf, &application("good", 0, 1, 1));
    let (_, plain) = small_log("none");
    let later = String::from_utf8(plain.clone()).unwrap().replace(r#""format":1"#, r#""format":2"#);
    bucket.put("later", later.as_bytes());
    for name in ["x.lzf", ".hidden", "folder/a", "eventlog_v2_b/other", "plain.zstd", "plain.lz4", "plain.snappy"] {
        bucket.put(name, &plain);
    }
    bucket.put("notes.txt", b"Event\n");
    bucket.put("empty", b"");
    bucket.put("one line", &vec![b'['; 17 << 20]);
    let history = history(&conf);
    assert_eq!(ids(&history), ["good"]);

    for codec in CODECS {
        let (path, log) = small_log(codec);
        for _ in 0..40 {
            let mut log = log.clone();
            for _ in 0..rng.usize(1..20) {
                let at = rng.usize(..log.len());
                log[at] = if rng.bool() { rng.u8(..) } else { rng.u8(b'0'..=b'9') };
            }
            bucket.put(&path, &log);
            history.scan().unwrap();
            assert!(ids(&history).contains(&"good".to_owned()));
            ids(&history).iter().for_each(|id| drop(replayed(&history, id)));
        }
    }
}

#[test]
fn a_log_that_an_editor_saved_or_that_has_a_bad_line_loses_nothing_else() {
    let text = String::from_utf8(small_log("none").1).unwrap();
    let strange = "\n \n{\"Event\":\"a.Later\",\"x\":1}\nnoise\n{\"Event\":\"SparkListenerJobEnd\",\"Job ID\":[]}\n\
        {\"Event\":\"SparkListenerEnvironmentUpdate\"\n";
    let edited = format!("\u{feff}\n{}", text.trim_end().replace('\n', strange).replace('\n', " \r\n"));
    memory("memory://edited").put("copy.json", edited.replace(r#"{"Event":"S"#, r#"{ "Event": "S"#).as_bytes());
    assert_same(&replayed(&history(&conf("memory://edited", "", &[])), "a"), &application("a", 1, 2, 3));
}

#[test]
fn listing_reads_only_the_ends_of_a_log_and_only_once() {
    let events = application("a", 3, 2, 2500);
    for codec in ["none", "zstd", "lz4"] {
        let url = format!("memory://ends-{codec}");
        let (bucket, conf) =
            (memory(&url), conf(&url, "a", &[("compression.codec", codec), ("rolling.enabled", "false")]));
        write(&conf, &events);
        let (history, size) = (history(&conf), bucket.get(&bucket.paths()[0]).len());
        assert_eq!(history.list()[0].span.ended, Some(events.last().unwrap().1));
        let read = bucket.bytes_read.swap(0, Ordering::SeqCst);
        assert!(read < 400 << 10 && size > 600 << 10, "{codec}: {read} of {size}");
        history.scan().unwrap();
        assert_eq!(bucket.bytes_read.load(Ordering::SeqCst), 0);
    }
}

#[test]
fn the_list_follows_the_folder_and_outlasts_a_store_that_is_down() {
    let (bucket, log) = (memory("memory://follows"), small_log("none").1);
    let history = history(&conf("memory://follows", "", &[]));
    let states = || history.scan().map(|()| Vec::from_iter(history.list().iter().map(|it| it.span.ended.is_some())));
    bucket.put("a.inprogress", &log[..log.len() / 2]);
    bucket.is_down.store(true, Ordering::SeqCst);
    assert!(states().unwrap().is_empty());
    bucket.is_down.store(false, Ordering::SeqCst);
    assert_eq!(states().unwrap(), [false]);
    bucket.is_down.store(true, Ordering::SeqCst);
    assert!(history.store("a").unwrap_err().to_string().contains("the store is down"));
    bucket.is_down.store(false, Ordering::SeqCst);

    // The driver finishes between a scan and a request.
    bucket.objects.lock().clear();
    bucket.put("a", &log);
    assert_same(&replayed(&history, "a"), &application("a", 1, 2, 3));
    bucket.put("a.inprogress", &log[..log.len() / 2]);
    assert_eq!(states().unwrap(), [true]);
    bucket.objects.lock().clear();
    assert!(states().unwrap().is_empty() && history.store("a").unwrap().is_none());
}

#[test]
fn the_cache_keeps_the_latest_within_its_count_and_size() {
    for id in ["a", "b", "c"] {
        write(&conf("memory://cache", id, &[]), &application(id, 1, 2, 3));
    }
    let two_logs = format!("{}b", small_log("none").1.len() * 5 / 2);
    for (key, limit) in
        [("spark.history.retainedApplications", "2"), ("spark.firesteel.history.retainedSize", &two_logs)]
    {
        let history = history(&conf("memory://cache", "", &[]).with(key, limit));
        let stores = ["a", "b", "a", "c"].map(|id| Arc::downgrade(&replayed(&history, id)));
        assert_eq!(stores.map(|store| store.upgrade().is_some()), [true, false, true, true]);
    }
}

#[test]
fn a_missing_folder_and_access_control_are_refused() {
    let open = |conf| History::open(&conf, open_bucket).err().unwrap().to_string();
    let folder = tempfile::tempdir().unwrap();
    let error = open(conf(folder.path().join("missing").display(), "", &[]));
    assert!(error.contains("missing (spark.history.fs.logDirectory): there is no such folder"), "{error}");
    let error = open(conf("memory://acls", "", &[]).with("spark.history.ui.acls.enable", true));
    assert!(error.contains("spark.history.ui.acls.enable"), "{error}");
}

/// These files stay as each release wrote them.
#[test]
fn the_log_of_the_first_release_opens_whole() {
    let store = replayed(&history(&conf("tests/released/0.1.0", "", &[])), "first");
    let overview = store.overview();
    assert_eq!(
        (overview.revision, overview.jobs.succeeded, overview.tasks.succeeded, overview.tasks.failed),
        (68, 4, 8, 2)
    );
    let application = overview.application.unwrap();
    assert_eq!((&*application.info.name, application.info.settings.len()), ("fixture", 9));
    assert_eq!(application.info.startup[2].duration, Duration::from_micros(31_490));
    assert!(application.span.failure.unwrap().starts_with("statement 3 of 3: [DIVIDE_BY_ZERO]"));
    let [kept, lost, _] = &store.executors()[..] else { panic!() };
    assert_eq!(kept.metrics["memory.resident"], 33_210_368);
    assert_eq!(lost.span.failure.as_deref(), Some("its process ended with signal: 9 (SIGKILL)"));
    let first_stage = store.stages()[0].metrics;
    assert_eq!((first_stage.input_records, first_stage.shuffle_write_records), (3000, 6));
    let operators = store.sql_executions()[0].operators.clone();
    assert_eq!(Vec::from_iter(operators.values().map(|it| it.metrics.unwrap().rows)), [3000, 3000, 6, 6, 6, 3, 3, 3]);
}

#[test]
fn a_long_history_is_listed_in_batches_with_the_newest_first() {
    let bucket = memory("memory://long");
    for id in 0..1200 {
        let log = format!(r#"{{"Event":"SparkListenerApplicationStart","App ID":"{id}","Timestamp":1}}"#);
        let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(id);
        bucket.objects.lock().insert(format!("{id}.inprogress"), (log.into(), modified));
    }
    let history = history(&conf("memory://long", "", &[]));
    assert_eq!(ids(&history).iter().map(|id| id.parse().unwrap()).min(), Some(200));
    history.scan().unwrap();
    assert_eq!(history.list().len(), 1200);
}

/// `e2e/differential/test_history.py` reads the logs of Apache Spark itself.
#[test]
fn sparks_last_plan_is_shown_however_deep_and_its_sql_is_redacted() {
    let sql = |name: &str| format!("org.apache.spark.sql.execution.ui.SparkListenerSQL{name}");
    let node = |name, below: Vec<Value>, sums: Value| json!({ "nodeName": name, "children": below, "metrics": sums });
    let rows = json!([{ "name": "number of output rows", "accumulatorId": 7, "metricType": "sum" }]);
    let wrap = |below, _| node("Project", vec![node("InputAdapter", vec![below], json!([]))], json!([]));
    let last_plan = (0..60).fold(node("Range", vec![], rows), wrap);
    let stage = json!({ "Stage ID": 4, "Completion Time": 5, "Accumulables": [{ "ID": 7, "Value": "42" }] });
    let task = json!({ "Task ID": 1, "Index": 3, "Partition ID": -1, "Locality": "RACK_LOCAL", "Finish Time": 4 });
    let reason = json!({ "Reason": "ExceptionFailure", "Class Name": "a.Fault", "Description": null });
    let lines = [
        json!({ "Event": "SparkListenerLogStart", "Spark Version": "3.5.0" }),
        json!({ "Event": "SparkListenerApplicationStart", "App Name": "job", "App ID": "a", "Timestamp": 1 }),
        json!({ "Event": sql("ExecutionStart"), "executionId": 0, "sparkPlanInfo": node("First", vec![], json!([])),
                "description": "CREATE TABLE t USING jdbc OPTIONS (password 'hunter2')" }),
        json!({ "Event": sql("AdaptiveExecutionUpdate"), "executionId": 0, "sparkPlanInfo": last_plan }),
        json!({ "Event": "SparkListenerTaskStart", "Stage ID": 4, "Task Info": task }),
        json!({ "Event": "SparkListenerTaskEnd", "Stage ID": 4, "Task Info": task, "Task End Reason": reason }),
        json!({ "Event": "SparkListenerStageCompleted", "Stage Info": stage }),
        json!({ "Event": "SparkListenerApplicationEnd", "Timestamp": 9, "ExitCode": 13 }),
    ];
    memory("memory://spark").put("a", lines.map(|line| format!("{line}\n")).concat().as_bytes());
    let store = replayed(&history(&conf("memory://spark", "", &[])), "a");
    let application = store.overview().application.unwrap();
    assert_eq!((&*application.info.spark_version, application.span.state()), ("3.5.0", State::Failed));
    assert_eq!(application.span.duration(application.updated), Duration::from_millis(8));
    let task = store.tasks().iter().next().unwrap().clone();
    assert_eq!((task.task.partition, task.failure.unwrap().to_string()), (3, "a.Fault".to_owned()));
    let [execution] = &store.sql_executions()[..] else { panic!() };
    assert!(execution.description.starts_with("CREATE TABLE") && !execution.description.contains("hunter2"));
    let [range, project, ..] = Vec::from_iter(execution.operators.values())[..] else { panic!() };
    assert_eq!((&*range.operator.name, range.metrics.unwrap().rows, range.stage.unwrap().0), ("Range", 42, 4));
    assert_eq!((&project.operator.inputs[..], project.metrics), (&[range.operator.id][..], None));
    assert_eq!(execution.operators.len(), 61);
}
