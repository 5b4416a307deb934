//! What to do about a scheduled application now. It makes no API call and reads no clock.
//!
//! A run is named after its tick, and the status moves past a tick only once that run exists. So wherever the
//! operator is stopped, the next one either finds the run or creates it.

use firesteel_api::{ConcurrencyPolicy, ScheduledSparkApplicationStatus, State, Timing, names};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::cron::Schedule;

/// The unit of the Unix time in a run's name.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Precision {
    Nanos,
    Micros,
    Millis,
    Seconds,
    Minutes,
}

/// The name of the run of `parent` for `tick`.
pub fn run_name(parent: &str, tick: Timestamp, precision: Precision) -> String {
    let unit = match precision {
        Precision::Nanos => 1,
        Precision::Micros => 1_000,
        Precision::Millis => 1_000_000,
        Precision::Seconds => 1_000_000_000,
        Precision::Minutes => 60_000_000_000,
    };
    names::shortened(parent, &(tick.as_nanosecond() / unit).to_string(), names::MAX_LABEL_LENGTH)
}

/// A `SparkApplication` that a schedule has created.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub name: String,
    pub uid: String,
    pub created: Timestamp,
    pub state: State,
}

/// What comes of looking at the clock.
#[derive(Debug)]
pub enum Outlook {
    /// No run is due. This is the status to have.
    Wait(ScheduledSparkApplicationStatus),
    /// A tick has come.
    Due(Tick),
}

/// A tick that has come, and stands for any others that have passed since.
#[derive(Debug)]
pub struct Tick {
    pub time: Timestamp,
    timing: Timing,
    schedule: Schedule,
    status: ScheduledSparkApplicationStatus,
}

/// What to do about a tick, in this order.
#[derive(Debug)]
pub struct Step {
    pub delete: Vec<Run>,
    /// Whether to create the tick's run.
    pub starts_run: bool,
    pub status: ScheduledSparkApplicationStatus,
}

/// Checks the spec, brings `nextRun` in line with it, and tells whether that time has come.
pub fn look_ahead(timing: Result<Timing, String>, old: &ScheduledSparkApplicationStatus, now: Timestamp) -> Outlook {
    let checked = timing.and_then(|timing| {
        let schedule = Schedule::parse(&timing.schedule, timing.time_zone.as_deref().unwrap_or_default())?;
        let never = || format!("invalid schedule {:?}: there is no such date", timing.schedule);
        Ok((schedule.next_after(now, now).ok_or_else(never)?, schedule, timing))
    });
    let mut status = old.clone();
    let (upcoming, schedule, timing) = match checked {
        Ok(checked) => checked,
        Err(reason) => {
            status.schedule_state = "FailedValidation".to_owned();
            return Outlook::Wait(ScheduledSparkApplicationStatus { reason, next_run: None, ..status });
        }
    };
    status.schedule_state = "Scheduled".to_owned();
    let zone = timing.time_zone.as_deref().unwrap_or_default();
    status.observed_schedule = format!("{} {}", timing.schedule.trim(), zone.trim()).trim_end().to_owned();
    let is_suspended = timing.suspend == Some(true);
    let holds = |Time(next): &Time| match old.observed_schedule.as_str() {
        _ if old.schedule_state != status.schedule_state => false,
        // Kubeflow's operator wrote it, and may have missed an edit. A tick that it left unserved still counts.
        "" => *next <= now || *next <= upcoming && matches!(schedule, Schedule::Every(_)),
        observed => observed == status.observed_schedule,
    };
    if !old.next_run.as_ref().is_some_and(holds) {
        status.next_run = (!is_suspended).then_some(Time(upcoming));
        status.reason.clear();
    }
    match status.next_run {
        Some(Time(time)) if time <= now && !is_suspended => Outlook::Due(Tick { time, timing, schedule, status }),
        _ => Outlook::Wait(status),
    }
}

impl Tick {
    /// Decides about the run `name` for this tick, given all the runs that exist.
    pub fn decide(&self, name: &str, mut runs: Vec<Run>, now: Timestamp) -> Step {
        let own = runs.iter().position(|run| run.name == name).map(|index| runs.remove(index));
        runs.sort_by(|one, other| (other.created, &other.name).cmp(&(one.created, &one.name)));
        let mut status = self.status.clone();
        // Ticks that passed after an earlier operator created the run are still owed one, unless they share its name.
        let served = own.as_ref().filter(|_| status.last_run_name != name).map_or(now, |run| run.created.min(now));
        status.next_run = self.schedule.next_after(served.max(self.time), self.time).map(Time);
        status.reason.clear();

        let mut delete = Vec::new();
        if let Some(newest) = runs.first().filter(|run| own.is_none() && !run.state.is_terminal()) {
            match self.timing.concurrency_policy {
                None | Some(ConcurrencyPolicy::Allow) => {}
                Some(ConcurrencyPolicy::Replace) => delete.push(newest.clone()),
                Some(ConcurrencyPolicy::Forbid) => {
                    status.reason = format!("skipped the tick at {}, because {} had not ended", self.time, newest.name);
                    return Step { delete, starts_run: false, status };
                }
            }
        }
        for (state, limit, kept) in [
            (State::Completed, self.timing.successful_run_history_limit, &mut status.past_successful_run_names),
            (State::Failed, self.timing.failed_run_history_limit, &mut status.past_failed_run_names),
        ] {
            let mut ended = runs.iter().filter(|run| run.state == state);
            *kept = ended.by_ref().take(limit.unwrap_or(1) as usize).map(|run| run.name.clone()).collect();
            delete.extend(ended.cloned());
        }
        status.last_run = Some(Time(own.as_ref().map_or(now, |run| run.created)));
        name.clone_into(&mut status.last_run_name);
        Step { delete, starts_run: own.is_none(), status }
    }

    /// The status while the cluster refuses this tick's run. The tick stays due.
    pub fn refused(self, reason: String) -> ScheduledSparkApplicationStatus {
        ScheduledSparkApplicationStatus { reason, ..self.status }
    }
}
