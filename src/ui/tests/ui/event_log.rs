//! Writing event logs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use firesteel_conf::SparkConf;
use firesteel_core::ListenerEvent;
use firesteel_core::status::{AppStatusStore, Operator};
use firesteel_scheduler::{ExecutorId, JobId};
use firesteel_ui::api::Applications;
use firesteel_ui::event_log::EventLog;

use crate::logs::*;

const PLAIN: [(&str, &str); 2] = [("compress", "false"), ("rolling.enabled", "false")];

#[test]
fn a_replayed_store_equals_the_live_one_in_every_form() {
    let folder = tempfile::tempdir().unwrap();
    for dir in [format!("file://{}", folder.path().display()), "memory://forms".to_owned()] {
        let mut written = Vec::new();
        for seed in 0..24 {
            let (id, rolling) = (format!("App {seed}"), if seed % 8 < 4 { "true" } else { "false" });
            let form = [("compression.codec", CODECS[seed as usize % 4]), ("rolling.enabled", rolling)];
            let events = application(&id, seed, 3, 12);
            write(&conf(&dir, &id, &form), &events);
            written.push((id, events));
        }
        let history = history(&conf(&dir, "", &[]));
        for (id, events) in &written {
            let store = replayed(&history, id);
            assert_same(&store, events);
            assert!(history.list().contains(&store.overview().application.unwrap()));
        }
        assert_eq!(history.list().len(), written.len());
    }
}

#[test]
fn files_have_sparks_names_and_are_open_to_their_group_alone() {
    let (id, events) = ("My ../App:1", application("", 0, 1, 1));
    for (form, running, finished) in [
        (
            &[][..],
            "eventlog_v2_my-__-app-1/appstatus_my-__-app-1.inprogress",
            "eventlog_v2_my-__-app-1/events_1_my-__-app-1.zstd",
        ),
        (&PLAIN, "my-__-app-1.inprogress", "my-__-app-1"),
        (
            &[("rolling.enabled", "false"), ("compression.codec", "LZ4")],
            "my-__-app-1.lz4.inprogress",
            "my-__-app-1.lz4",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mode = |path| fs::metadata(folder.path().join(path)).ok().map(|found| found.permissions().mode() & 0o777);
        let log = start(&conf(folder.path().display(), id, form)).unwrap();
        assert_eq!(mode(running), Some(0o660));
        feed(&log, &events);
        assert_eq!([mode(running), mode(finished)], [None, Some(0o660)]);
        assert_eq!(mode("eventlog_v2_my-__-app-1"), form.is_empty().then_some(0o770));
    }
}

#[test]
fn a_log_rolls_at_its_size_and_its_files_are_read_in_order() {
    let (bucket, events) = (memory("memory://rolls"), application("a", 1, 2, 1500));
    let conf = conf("memory://rolls", "a", &[("compress", "false"), ("rolling.maxFileSize", "2m")]);
    write(&conf, &events);
    let sizes: Vec<_> = bucket.paths().iter().map(|path| bucket.get(path).len()).collect();
    assert!(sizes.len() > 2 && sizes.iter().all(|&size| size <= 2 << 20), "{sizes:?}");
    // As text, 10 comes before 9.
    for index in (1..sizes.len()).rev() {
        let path = |index| format!("eventlog_v2_a/events_{index}_a");
        let moved = bucket.objects.lock().remove(&path(index)).unwrap();
        bucket.objects.lock().insert(path(index + 8), moved);
    }
    assert_same(&replayed(&history(&conf), "a"), &events);
}

#[test]
fn a_driver_that_never_stops_has_left_all_its_events() {
    let folder = tempfile::tempdir().unwrap();
    for dir in [folder.path().display().to_string(), "memory://running".to_owned()] {
        for (id, form) in [("rolling", &[][..]), ("plain", &PLAIN)] {
            let conf = conf(&dir, id, form).with("spark.firesteel.eventLog.uploadInterval", "1ms");
            let (events, log, history) = (application(id, 2, 2, 4), start(&conf).unwrap(), history(&conf));
            let is_job_end = |(event, _): &_| matches!(event, ListenerEvent::JobEnd { .. });
            let ends = [events.iter().position(is_job_end).unwrap(), events.iter().rposition(is_job_end).unwrap()];
            for (start, end) in [(0, ends[0]), (ends[0] + 1, ends[1])] {
                feed(&log, &events[start..=end]);
                let has_end =
                    |store: Arc<AppStatusStore>| store.jobs().iter().any(|job| job.span.ended == Some(events[end].1));
                eventually(|| history.scan().is_ok() && history.store(id).unwrap().is_some_and(has_end));
                assert_same(&replayed(&history, id), &events[..=end]);
            }
        }
    }
}

#[test]
fn nothing_is_lost_while_the_store_is_down() {
    let (bucket, events) = (memory("memory://down"), application("a", 3, 2, 1500));
    let conf = conf("memory://down", "a", &[("rolling.maxFileSize", "2m")]);
    let conf = conf.with("spark.firesteel.eventLog.uploadInterval", "1ms");
    let (log, (running, end)) = (start(&conf).unwrap(), events.split_at(events.len() - 1));
    bucket.is_down.store(true, Ordering::SeqCst);
    feed(&log, running);
    let refused = bucket.refused.load(Ordering::SeqCst);
    eventually(|| bucket.refused.load(Ordering::SeqCst) > refused + 1);
    bucket.is_down.store(false, Ordering::SeqCst);
    // No new event is needed for another try.
    eventually(|| bucket.paths().len() > 2);
    feed(&log, end);
    assert_same(&replayed(&history(&conf), "a"), &events);
}

#[test]
fn a_log_is_replaced_only_if_that_is_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    for dir in [folder.path().display().to_string(), "memory://replaced".to_owned()] {
        for (id, form, is_finished) in
            [("a", &[][..], true), ("b", &[], false), ("c", &PLAIN, true), ("d", &PLAIN, false)]
        {
            let (conf, old, new) = (conf(&dir, id, form), application(id, 4, 2, 2), application(id, 5, 1, 2));
            feed(&start(&conf).unwrap(), if is_finished { &old } else { &[] });
            let error = start(&conf).err().unwrap().to_string();
            assert!(error.contains("already; set spark.eventLog.overwrite"), "{error}");
            write(&conf.clone().with("spark.eventLog.overwrite", true), &new);
            assert_same(&replayed(&history(&conf), id), &new);
        }
    }
}

#[test]
fn a_bad_folder_or_setting_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().display();
    fs::write(folder.path().join("file"), "").unwrap();
    memory("memory://closed").is_down.store(true, Ordering::SeqCst);
    for (key, value, cause) in [
        ("dir", format!("{dir}/missing"), "missing (spark.eventLog.dir): there is no such folder"),
        ("dir", format!("file:{dir}/file"), "file (spark.eventLog.dir): it is not a folder"),
        ("dir", "memory://closed".into(), "(spark.eventLog.dir): the store is down"),
        ("dir", " ".into(), "spark.eventLog.dir: must be a folder"),
        ("enabled", "yes".into(), "spark.eventLog.enabled: must be true or false"),
        ("compression.codec", "lzf".into(), "must be zstd, lz4, snappy or none"),
        ("rolling.maxFileSize", "1m".into(), "spark.eventLog.rolling.maxFileSize: must be at least 2m"),
        ("logStageExecutorMetrics", "true".into(), "spark.eventLog.logStageExecutorMetrics: the native engine"),
    ] {
        let error = start(&conf(&dir, "a", &[]).with(format!("spark.eventLog.{key}"), value)).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(EventLog::new(&SparkConf::new(), open_bucket).is_none());
}

#[test]
fn each_line_begins_with_its_event_and_excluded_ones_are_left_out() {
    let form = [PLAIN[0], PLAIN[1], ("excludedPatterns", "SparkListenerTaskStart, SparkListenerTaskEnd")];
    write(&conf("memory://excluded", "a", &form), &application("a", 6, 1, 3));
    let text = String::from_utf8(memory("memory://excluded").get("a")).unwrap();
    let name = |line: &'_ str| line.strip_prefix(r#"{"Event":""#).unwrap().split('"').next().unwrap().to_owned();
    let names: Vec<_> = text.lines().map(name).collect();
    assert_eq!([&names[0], names.last().unwrap()], ["SparkListenerLogStart", "SparkListenerApplicationEnd"]);
    assert!(names.iter().any(|name| name == "SparkListenerStageSubmitted") && !text.contains("SparkListenerTask"));
}

#[test]
fn heartbeats_are_logged_each_minute_of_a_job_and_not_while_the_driver_is_idle() {
    let (mut events, job) = (application("a", 8, 0, 0), JobId(0));
    let (end, _) = events.pop().unwrap();
    let heartbeat = ListenerEvent::ExecutorMetrics { executor: ExecutorId::new(0), metrics: Default::default() };
    let hour = vec![heartbeat; 360];
    let start = ListenerEvent::JobStart { job, stages: Vec::new(), properties: Default::default() };
    let later = [&hour[..], &[start], &hour, &[ListenerEvent::JobEnd { job, failure: None }], &hour, &[end]].concat();
    events.extend(later.into_iter().zip((1..).map(|step| SystemTime::UNIX_EPOCH + Duration::from_secs(10 * step))));
    write(&conf("memory://heartbeats", "a", &PLAIN), &events);
    let text = String::from_utf8(memory("memory://heartbeats").get("a")).unwrap();
    // The job's end and the application's each add the last.
    assert_eq!(text.matches("firesteel.ExecutorMetrics").count(), 60 + 2);
}

#[test]
fn a_deep_plan_of_shared_operators_stays_within_what_spark_reads() {
    let operator = |id: u64| Operator { id, name: "Join".into(), inputs: vec![id - 1; 2], ..Default::default() };
    let mut events = application("a", 7, 0, 0);
    let plans = (1..3000).map(|id| ListenerEvent::SqlPlan { execution: 0, operators: vec![operator(id)] });
    let sql = [ListenerEvent::SqlStart { execution: 0, description: String::new() }].into_iter().chain(plans);
    let sql = sql.chain([ListenerEvent::SqlEnd { execution: 0, failure: None }]);
    events.splice(2..2, sql.map(|event| (event, SystemTime::UNIX_EPOCH)));
    write(&conf("memory://deep", "a", &PLAIN), &events);
    let log = memory("memory://deep").get("a");
    let depths = log.iter().scan(0, |depth, byte| {
        *depth += i32::from(b"[{".contains(byte)) - i32::from(b"]}".contains(byte));
        Some(*depth)
    });
    assert!((500..1000).contains(&depths.max().unwrap()) && log.len() < 2 << 20, "{}", log.len());
}
