//! When a schedule ticks, and what a tick does.

use std::collections::BTreeSet;

use firesteel_api::{ScheduledSparkApplicationStatus as Status, State};
use firesteel_operator::scheduled::cron::Schedule;
use firesteel_operator::scheduled::decision::{Outlook, Precision, Run, Step, look_ahead, run_name};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::fixtures::assert_contains;

/// A time in UTC, from its month to its minute, in 2027.
fn at(text: &str) -> Timestamp {
    format!("2027-{text}:00Z").parse().unwrap()
}

fn ticks<const N: usize>(schedule: &str, zone: &str, start: &str, expected: [&str; N]) {
    let (parsed, mut time) = (Schedule::parse(schedule, zone).unwrap(), at(start));
    let found = [(); N].map(|()| {
        time = parsed.next_after(time, at(start)).unwrap();
        time
    });
    assert_eq!(found, expected.map(at), "{schedule} in {zone}");
}

#[test]
fn fields_and_descriptors_mean_what_they_do_in_cron() {
    ticks(" 5/20  9 ? jan Mon-Fri\r\n", "UTC", "01-01T09:30", ["01-01T09:45", "01-04T09:05"]);
    ticks("0 0 13 * 5", "UTC", "01-07T00:00", ["01-08T00:00", "01-13T00:00", "01-15T00:00"]);
    ticks("@hourly", "UTC", "01-01T09:30", ["01-01T10:00"]);
    ticks("@midnight", "UTC", "01-01T09:30", ["01-02T00:00"]);
    ticks("@weekly", "UTC", "01-01T09:30", ["01-03T00:00"]);
    ticks("@monthly", "UTC", "01-01T09:30", ["02-01T00:00"]);
    ticks("@every 1h30m", "", "01-01T09:31", ["01-01T11:01", "01-01T12:31"]);
    ticks("TZ=Asia/Tokyo @every 1.5h", "", "01-01T09:31", ["01-01T11:01"]);
}

#[test]
fn report_34_the_zone_comes_from_the_field_or_either_prefix_and_survives_both_clock_changes() {
    ticks("0 9 * * *", "Asia/Kolkata", "01-01T00:00", ["01-01T03:30"]);
    ticks("CRON_TZ=Asia/Tokyo 0 9 * * *", "Asia/Kolkata", "01-01T01:00", ["01-02T00:00"]);
    ticks("TZ=America/Lima @daily", "Asia/Kolkata", "01-01T00:00", ["01-01T05:00"]);
    // New York has no 02:30 on 14 March, and 01:30 twice on 7 November.
    let zone = "America/New_York";
    ticks("30 2 * * *", zone, "03-13T00:00", ["03-13T07:30", "03-14T07:00", "03-15T06:30"]);
    ticks("30 2,14 * * *", zone, "03-14T00:00", ["03-14T07:00", "03-14T18:30"]);
    ticks("30 1 * * *", zone, "11-06T00:00", ["11-06T05:30", "11-07T05:30", "11-08T06:30"]);
    ticks("30 * * * *", zone, "03-14T06:00", ["03-14T06:30", "03-14T07:30"]);
    ticks("30 * * * *", zone, "11-07T05:00", ["11-07T05:30", "11-07T06:30", "11-07T07:30"]);
}

#[test]
fn no_text_makes_the_parser_panic_or_time_run_backwards() {
    let mut rng = fastrand::Rng::with_seed(7);
    let parts =
        ["*", "*", "*", "1", "2-5", "*/0", "*/7", "5-1", "L", "?", "#", "é", "99", "-", "@every", "TZ=", "9999999999h"];
    for _ in 0..2000 {
        let text = Vec::from_iter((0..rng.usize(2..7)).map(|_| parts[rng.usize(..parts.len())])).join(" ");
        let now = at("01-01T00:00") + SignedDuration::from_millis(rng.i64(0..1 << 35));
        if let Ok(schedule) = Schedule::parse(&text, "Europe/Oslo") {
            assert!(schedule.next_after(now, now).is_none_or(|next| next > now), "{text}");
        }
    }
}

fn outlook(spec: &Value, status: &Status, now: Timestamp) -> Outlook {
    look_ahead(Ok(serde_json::from_value(spec.clone()).unwrap()), status, now)
}

fn waiting(spec: &Value, status: &Status, now: &str) -> Status {
    match outlook(spec, status, at(now)) {
        Outlook::Wait(status) => status,
        due => panic!("{due:?}"),
    }
}

fn step(spec: &Value, status: &Status, runs: &[Run], now: Timestamp) -> Option<(String, Step)> {
    let Outlook::Due(tick) = outlook(spec, status, now) else { return None };
    let name = run_name("job", tick.time, Precision::Seconds);
    Some((name.clone(), tick.decide(&name, runs.to_vec(), now)))
}

fn next_run(status: &Status) -> Option<Timestamp> {
    status.next_run.as_ref().map(|time| time.0)
}

fn hourly(mut more: Value) -> (Value, Status) {
    crate::fixtures::merge(&mut more, json!({ "schedule": "0 * * * *", "timeZone": "UTC" }));
    let status = waiting(&more, &Status::default(), "01-01T09:30");
    (more, status)
}

#[test]
fn report_32_an_edit_of_the_schedule_or_the_zone_moves_the_next_run() {
    let (_, status) = hourly(json!({}));
    assert_eq!(next_run(&status), Some(at("01-01T10:00")));
    for (schedule, zone, next) in [
        ("45 * * * *", "UTC", "01-01T09:45"),
        ("0 12 * * *", "UTC", "01-01T12:00"),
        ("0 * * * *", "Asia/Kathmandu", "01-01T10:15"),
    ] {
        let edited = waiting(&json!({ "schedule": schedule, "timeZone": zone }), &status, "01-01T09:40");
        assert_eq!(next_run(&edited), Some(at(next)));
    }
    let every = json!({ "schedule": "@every 1h" });
    let status = waiting(&every, &Status::default(), "01-01T09:30");
    assert_eq!(waiting(&every, &status, "01-01T10:00"), status, "only an edit moves it");
}

#[test]
fn report_33_a_corrected_schedule_or_zone_is_scheduled_again() {
    let (good, mut status) = hourly(json!({}));
    for (schedule, zone, fault) in [
        ("61 * * * *", "UTC", "invalid schedule \"61 * * * *\""),
        ("0 0 * * * *", "UTC", "5 fields"),
        ("0 0 30 2 *", "UTC", "no such date"),
        ("@every 1d", "UTC", "such as 1h30m"),
        ("@every 0s", "UTC", "from 1s"),
        ("0 * * * *", "Mars/Olympus", "invalid timeZone: \"Mars/Olympus\""),
        ("TZ=Nowhere 0 * * * *", "UTC", "\"Nowhere\" is not an IANA time zone"),
    ] {
        let failed = waiting(&json!({ "schedule": schedule, "timeZone": zone }), &status, "01-01T11:30");
        assert_eq!((failed.schedule_state.as_str(), next_run(&failed)), ("FailedValidation", None));
        assert_contains(&failed.reason, fault);
        status = waiting(&good, &failed, "01-01T11:40");
        assert_eq!((status.schedule_state.as_str(), status.reason.as_str()), ("Scheduled", ""));
        assert_eq!(next_run(&status), Some(at("01-01T12:00")));
    }
}

fn runs(states: &[State]) -> Vec<Run> {
    let run = |(index, &state): (usize, &State)| {
        let created = at("01-01T00:00") + SignedDuration::from_mins(index as i64);
        Run { name: format!("run-{index}"), uid: index.to_string(), created, state }
    };
    states.iter().enumerate().map(run).collect()
}

fn deleted(step: &Step) -> Vec<&str> {
    step.delete.iter().map(|run| run.name.as_str()).collect()
}

#[test]
fn the_policy_decides_what_a_tick_does_beside_an_unfinished_run() {
    for (policy, starts, deletes) in
        [(json!(null), true, 0), (json!("Allow"), true, 0), (json!("Forbid"), false, 0), (json!("Replace"), true, 1)]
    {
        let (spec, status) = hourly(json!({ "concurrencyPolicy": policy }));
        let decide = |state| step(&spec, &status, &runs(&[State::Failed, state]), at("01-01T10:00")).unwrap().1;
        for state in [State::New, State::Running, State::PendingRerun] {
            let step = decide(state);
            assert_eq!((step.starts_run, deleted(&step)), (starts, ["run-1"][..deletes].to_vec()), "{policy}");
            assert_eq!(step.status.reason.contains("run-1 had not ended"), !starts);
            assert_eq!(next_run(&step.status), Some(at("01-01T11:00")));
        }
        let step = decide(State::Completed);
        assert!(step.starts_run && step.delete.is_empty(), "{policy}");
    }
}

#[test]
fn history_keeps_the_newest_of_each_outcome() {
    use State::{Completed, Failed, Running};
    let past = runs(&[Completed, Failed, Running, Completed, Failed, Completed]);
    let decide = |limits| {
        let (spec, status) = hourly(limits);
        step(&spec, &status, &past, at("01-01T10:00")).unwrap().1
    };
    assert_eq!(deleted(&decide(json!({}))), ["run-3", "run-0", "run-1"]);
    let step = decide(json!({ "successfulRunHistoryLimit": 2, "failedRunHistoryLimit": 0 }));
    assert_eq!(deleted(&step), ["run-0", "run-4", "run-1"]);
    assert_eq!(step.status.past_successful_run_names, ["run-5", "run-3"]);
    assert!(step.status.past_failed_run_names.is_empty());
}

#[test]
fn ticks_missed_in_suspension_or_under_kubeflow_become_one_run() {
    let (spec, status) = hourly(json!({}));
    let suspended = waiting(&hourly(json!({ "suspend": true })).0, &status, "01-01T15:30");
    let kubeflows = Status { observed_schedule: String::new(), ..status };
    for status in [suspended, kubeflows] {
        let (_, step) = step(&spec, &status, &[], at("01-01T15:40")).unwrap();
        assert!(step.starts_run);
        assert_eq!(next_run(&waiting(&spec, &step.status, "01-01T15:40")), Some(at("01-01T16:00")));
    }
    assert_eq!(next_run(&hourly(json!({ "suspend": true })).1), None, "one that has never run owes nothing");
}

#[test]
fn a_run_is_named_after_its_tick_in_a_legal_name() {
    let tick = at("01-01T00:00");
    assert_eq!(run_name("job", tick, Precision::Nanos), "job-1798761600000000000");
    assert_eq!(run_name("job", tick, Precision::Minutes), "job-29979360");
    let [one, other] = ["a", "b"].map(|end| run_name(&("x".repeat(62) + end), tick, Precision::Nanos));
    assert!(one.len() == 63 && one != other && one.ends_with("-1798761600000000000"));
}

#[test]
fn each_tick_starts_one_run_wherever_the_operator_is_stopped() {
    for (seed, policy) in (0..60).zip(["Allow", "Replace", "Forbid"].into_iter().cycle()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (spec, mut status) = hourly(json!({ "concurrencyPolicy": policy, "successfulRunHistoryLimit": 0 }));
        let (mut existing, mut started) = (Vec::<Run>::new(), Vec::new());
        for hour in 0..10 {
            let mut now = at("01-01T10:00") + SignedDuration::from_hours(hour);
            existing
                .iter_mut()
                .filter(|_| policy == "Forbid" || rng.bool())
                .for_each(|run| run.state = State::Completed);
            while let Some((name, step)) = step(&spec, &status, &existing, now) {
                // Each pass is cut off after one of its writes, or is not.
                let writes = rng.usize(0..4);
                existing.retain(|run| writes < 1 || !step.delete.contains(run));
                if writes >= 2 && step.starts_run {
                    started.push(name.clone());
                    let state = if rng.bool() { State::Running } else { State::Completed };
                    existing.push(Run { uid: name.clone(), name, created: now, state });
                }
                if writes >= 3 {
                    status = step.status;
                }
                now += SignedDuration::from_secs(1);
            }
            assert!(existing.iter().any(|run| run.name == status.last_run_name), "seed {seed}");
        }
        assert_eq!((started.len(), BTreeSet::from_iter(&started).len()), (10, 10), "seed {seed}");
    }
}
