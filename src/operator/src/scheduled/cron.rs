//! When a schedule ticks.

use chrono::{DateTime, Local, TimeZone};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::{SignedDuration, Timestamp};

const MAX_LENGTH: usize = 1024;
/// Keeps every tick far inside the years that a status can hold.
const MAX_PERIOD: SignedDuration = SignedDuration::from_hours(100 * 366 * 24);

/// A schedule that has been understood.
#[derive(Clone, Debug)]
pub enum Schedule {
    /// Every so many seconds.
    Every(i64),
    /// At times on the clocks of a zone, or else on the operator's.
    Calendar(Box<Cron>, Option<Tz>),
}

impl Schedule {
    /// Reads the fields `schedule` and `timeZone`. An error names the one at fault.
    pub fn parse(schedule: &str, time_zone: &str) -> Result<Self, String> {
        if schedule.len().max(time_zone.len()) > MAX_LENGTH {
            return Err(format!("schedule and timeZone must each be at most {MAX_LENGTH} characters"));
        }
        let invalid = |why: String| format!("invalid schedule {schedule:?}: {why}");
        let text = schedule.trim();
        let (zone, text) = match text.strip_prefix("CRON_TZ=").or_else(|| text.strip_prefix("TZ=")) {
            Some(rest) => {
                let (name, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                (zone(name).map_err(invalid)?, rest.trim())
            }
            None => (zone(time_zone.trim()).map_err(|why| format!("invalid timeZone: {why}"))?, text),
        };
        if let Some(period) = text.strip_prefix("@every") {
            let period = period
                .trim()
                .parse()
                .ok()
                .filter(|period| (SignedDuration::from_secs(1)..=MAX_PERIOD).contains(period));
            let rule = "@every takes a time from 1s to 100 years, in the units h, m and s, such as 1h30m";
            return period.map(|period| Self::Every(period.as_secs())).ok_or_else(|| invalid(rule.to_owned()));
        }
        // Go's cron library takes `5/10` for `5-59/10`. A job at listed hours must neither be lost nor doubled when
        // the clocks change, any more than one at a single hour.
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .sloppy_ranges(true)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        let cron = parser.build().parse(text).map_err(|error| invalid(error.to_string()))?;
        Ok(Self::Calendar(Box::new(cron), zone))
    }

    /// The first tick after `time`, if there ever is one. `@every` counts from `origin`, so that it does not drift.
    pub fn next_after(&self, time: Timestamp, origin: Timestamp) -> Option<Timestamp> {
        let second = time.as_second();
        let next = match self {
            Self::Every(period) => second + period - (second - origin.as_second()).rem_euclid(*period),
            Self::Calendar(cron, Some(zone)) => next_in(cron, zone, second)?,
            Self::Calendar(cron, None) => next_in(cron, &Local, second)?,
        };
        Timestamp::from_second(next).ok()
    }
}

fn next_in(cron: &Cron, zone: &impl TimeZone, second: i64) -> Option<i64> {
    let start = DateTime::from_timestamp(second, 0)?.with_timezone(zone);
    Some(cron.find_next_occurrence(&start, false).ok()?.timestamp())
}

fn zone(name: &str) -> Result<Option<Tz>, String> {
    match name {
        "" | "Local" => Ok(None),
        _ => name.parse().map(Some).map_err(|_| format!("{name:?} is not an IANA time zone, such as Europe/Oslo")),
    }
}
