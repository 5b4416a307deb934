//! Applications as a whole.

use std::cmp::Reverse;
use std::time::SystemTime;

use axum::response::Response;
use chrono::{DateTime, NaiveDate, NaiveDateTime};
use firesteel_core::status::{ApplicationData, Counts, Overview};
use serde_json::{Value, json};

use super::jobs::job_status;
use super::json::{
    DATE_FORMAT, date, date_of_millis, each, epoch_millis, exact_millis, merged, millis, reply, since_epoch,
};
use super::request::{Error, Params, Result};
use super::{Applications, View, now};

/// Those that ended last come first, and before them those that have not.
pub(super) fn list(applications: &dyn Applications, params: &Params) -> Result<Response> {
    let statuses = params.statuses("status", &["COMPLETED", "RUNNING"])?;
    let bound = |name| params.first(name, "a date such as 2026-01-31 or 2026-01-31T12:00:00.000GMT", parse_date);
    let range = |min, max| Ok::<_, Error>(bound(min)?.unwrap_or(i64::MIN)..=bound(max)?.unwrap_or(i64::MAX));
    let (starts, ends) = (range("minDate", "maxDate")?, range("minEndDate", "maxEndDate")?);
    let mut all = applications.list();
    all.retain(|ApplicationData { span, .. }| {
        starts.contains(&epoch_millis(span.started))
            && match span.ended {
                Some(ended) => statuses.contains(&"COMPLETED") && ends.contains(&epoch_millis(ended)),
                None => statuses.contains(&"RUNNING") && *ends.end() > epoch_millis(SystemTime::now()),
            }
    });
    all.sort_by_key(|ApplicationData { span, .. }| Reverse((span.ended.is_none(), span.ended, span.started)));
    all.truncate(params.number("limit")?.unwrap_or(usize::MAX));
    reply(Vec::from_iter(all.iter().map(|application| describe(applications, application))))
}

pub(super) fn one(applications: &dyn Applications, id: &str) -> Result<Response> {
    let found = applications.list().into_iter().find(|application| application.info.id == id);
    reply(describe(applications, &found.ok_or_else(|| Error::unknown("app", id))?))
}

fn parse_date(text: &str) -> Option<i64> {
    let in_gmt = NaiveDateTime::parse_from_str(&text.replace("UTC", "GMT"), DATE_FORMAT).ok();
    let day = || text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0);
    let with_offset = || text.parse::<DateTime<chrono::FixedOffset>>().ok().map(|time| time.naive_utc());
    Some(in_gmt.or_else(day).or_else(with_offset)?.and_utc().timestamp_millis())
}

fn describe(applications: &dyn Applications, application: &ApplicationData) -> Value {
    let ApplicationData { info, span, updated } = application;
    let ended = span.ended.map_or(-1, epoch_millis);
    json!({
        "id": info.id,
        "name": info.name,
        "attempts": [{
            "startTime": date(span.started),
            "endTime": date_of_millis(ended),
            "lastUpdated": date(*updated),
            "duration": millis(span.duration(now(applications, application))),
            "sparkUser": info.user,
            "completed": span.ended.is_some(),
            "appSparkVersion": info.spark_version,
            "startTimeEpoch": epoch_millis(span.started),
            "endTimeEpoch": ended,
            "lastUpdatedEpoch": epoch_millis(*updated),
        }],
        "state": job_status(span.state()),
        "failure": span.failure,
    })
}

/// Its size does not grow with the application, so the page can ask for it every second.
pub(super) fn summary(view: &View) -> Result<Response> {
    let (ApplicationData { info, span, .. }, overview) = (&view.application, &view.overview);
    let counts = |it: Counts| json!({ "running": it.active, "succeeded": it.succeeded, "failed": it.failed });
    let Counts { active, succeeded: removed, failed: lost, .. } = overview.executors;
    reply(json!({
        "id": info.id,
        "name": info.name,
        "user": info.user,
        "state": job_status(span.state()),
        "failure": span.failure,
        "start": epoch_millis(span.started),
        "end": span.ended.map(epoch_millis),
        "now": epoch_millis(view.now),
        "revision": overview.revision,
        "jobs": counts(overview.jobs),
        "sql": counts(overview.sql_executions),
        "stages": counts(overview.stages),
        "tasks": merged([counts(overview.tasks), json!({ "killed": overview.tasks.killed })]),
        "executors": { "active": active, "removed": removed, "lost": lost, "cores": overview.cores },
    }))
}

/// The driver's steps, and then how long it waited for its first executor, and for its first task after that.
pub(super) fn startup(view: &View) -> Result<Response> {
    let Overview { first_executor, first_task, .. } = view.overview;
    let steps =
        view.application.info.startup.iter().map(|step| (&*step.name, since_epoch(step.started), step.duration));
    let mut steps = Vec::from_iter(steps);
    for (name, time) in [("the first executor", first_executor), ("the first task", first_task)] {
        let last = steps.last().map(|&(_, start, duration)| start.saturating_add(duration));
        let start = last.unwrap_or(since_epoch(view.application.span.started));
        steps.extend(time.map(|time| (name, start, since_epoch(time).saturating_sub(start))));
    }
    let describe =
        |(name, start, took)| json!({ "name": name, "start": exact_millis(start), "duration": exact_millis(took) });
    reply(Vec::from_iter(steps.into_iter().map(describe)))
}

pub(super) fn environment(view: &View) -> Result<Response> {
    let settings = &view.application.info.settings;
    let hadoop = settings.iter().filter_map(|(key, value)| Some((key.strip_prefix("spark.hadoop.")?, value)));
    reply(merged([
        json!({
            "runtime": each("javaVersion javaHome scalaVersion", ""),
            "sparkProperties": settings,
            "hadoopProperties": Vec::from_iter(hadoop),
        }),
        each("systemProperties metricsProperties classpathEntries resourceProfiles", json!([])),
    ]))
}
