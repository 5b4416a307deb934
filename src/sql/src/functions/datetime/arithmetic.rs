//! Moving dates and timestamps, and the distances between them.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::IntervalMonthDayNano;

use super::zone_of;
use crate::error::{Result, SqlError};
use crate::functions::args::{Args, Integral};
use crate::functions::arithmetic::overflow;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, ANY_TIMESTAMP, BIGINT, BOOLEAN, DATE, INT, STRING, TIMESTAMP, unexpected_type};
use crate::functions::string::build::Last;
use crate::functions::udf::Mode;
use crate::functions::{TypedExpr, try_cast};
use crate::types::IntervalField::Day;
use crate::types::SparkType::{self, *};
use crate::types::TimeZone;
use crate::types::calendar::{self, Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::interval::micros_of;

pub(super) fn functions() -> Vec<Function> {
    let internal =
        |names, resolver, kernel| Function::scalar(names, &[ANY, ANY], resolver).kernel(kernel).can_fail().internal();
    vec![
        Function::scalar(&["date_add", "dateadd"], &[DATE, ANY], by_days)
            .kernel(|args| args.binary(|date: i32, days| Some(date.wrapping_add(days)), |_, _| Ok(None)))
            .named("date_add"),
        Function::scalar(&["date_sub"], &[DATE, ANY], by_days)
            .kernel(|args| args.binary(|date: i32, days| Some(date.wrapping_sub(days)), |_, _| Ok(None))),
        Function::simple(&["datediff", "date_diff"], &[DATE, DATE], Integer, |args| {
            args.binary(|end: i32, start| Some(end.wrapping_sub(start)), |_, _| Ok(None))
        }),
        Function::simple(&["add_months"], &[DATE, INT], Date, shift_date).can_fail(),
        Function::simple(&["months_between"], &[TIMESTAMP, TIMESTAMP, BOOLEAN], Double, |args| {
            args.map(|(end, start, round)| months_between(args.zone, end, start, round))
        })
        .defaults([TypedExpr::boolean(true)]),
        Function::scalar(&["timestampadd"], &[STRING, BIGINT, ANY_TIMESTAMP], |call| {
            let result = call.arg_type(2).clone();
            call.returning(result)
        })
        .kernel(timestamp_add)
        .can_fail(),
        Function::simple(&["timestampdiff"], &[STRING, TIMESTAMP, TIMESTAMP], Long, timestamp_diff).can_fail(),
        internal(&["shift_date"], |call| call.returning(Date), shift_date),
        internal(&["shift_timestamp"], |call| call.returning_same(), shift_timestamp),
        internal(
            &["subtract_dates"],
            |call| call.returning(Day.to(Day)),
            |args| {
                let days = |end: i32, start: i32| calendar::join(i64::from(end) - i64::from(start), 0);
                args.binary(days, |_, _| args.fail_always(|| overflow(args)))
            },
        ),
        internal(
            &["subtract_timestamps"],
            |call| call.returning(SparkType::DAY_TO_SECOND),
            |args| {
                let zone = zone_of(args, 0);
                let difference = |end, start| i64::try_from(on_the_clock(zone, start, end)).ok();
                args.binary(difference, |_, _| args.fail_always(|| overflow(args)))
            },
        ),
    ]
}

fn by_days(mut call: Call) -> Result<TypedExpr> {
    match call.arg_type(1) {
        Null | Byte | Short | Integer => call.coerce(1, &Integer)?,
        String if call.conf.ansi => call.coerce(1, &Integer)?,
        String if call.args[1].value().is_some() => {
            call.map_arg(1, |call, days| try_cast(days, &Integer, call.conf))?;
            if call.constant(1)?.is_null() {
                let message = format!("The second argument of `{}` must be an integer.", call.name());
                return Err(SqlError::new("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", message));
            }
        }
        other => return Err(unexpected_type(call.name(), 1, "int or smallint or tinyint", other)),
    }
    call.returning(Date)
}

/// The microseconds by which the wall clock moves from `start` to `end`.
#[inline]
fn on_the_clock(zone: TimeZone, start: i64, end: i64) -> i128 {
    i128::from(end) - i128::from(start) + i128::from(zone.offset_at(end) - zone.offset_at(start))
}

#[inline]
fn plus_months(days: i64, months: i64) -> i64 {
    if months == 0 { days } else { Civil::of(days).plus_months(months).days() }
}

/// Moves an instant by months and then days on the wall clock, and then by elapsed microseconds.
#[inline]
pub(in crate::functions) fn moved(zone: TimeZone, instant: i64, months: i32, days: i64, micros: i64) -> Option<i64> {
    let by_months = |day, time| (plus_months(day, months.into()), time);
    let instant = if months == 0 { instant } else { zone.adjust(instant, by_months)? };
    let instant = if days == 0 { instant } else { zone.adjust(instant, |day, time| (day + days, time))? };
    instant.checked_add(micros)
}

#[inline]
pub(in crate::functions) fn moved_by_micros(zone: TimeZone, instant: i64, micros: i64) -> Option<i64> {
    match zone {
        TimeZone::Fixed(_) => instant.checked_add(micros),
        TimeZone::Region(_) => moved(zone, instant, 0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY),
    }
}

pub(super) fn out_of_range(args: &Args) -> SqlError {
    SqlError::new("ARITHMETIC_OVERFLOW", format!("The resulting {} is out of range.", args.result.sql()))
}

fn shift_date(args: &Args) -> Result<ArrayRef> {
    if args.types[1] != CalendarInterval {
        let failed = |_, _| args.fail_always(|| out_of_range(args));
        let shifted = |date: i32, months: i32| i32::narrow(plus_months(date.into(), months.into()));
        return args.binary(shifted, failed);
    }
    args.try_map(|(date, by): (i32, IntervalMonthDayNano)| {
        let end = match micros_of(by) {
            0 => Some(plus_months(date.into(), by.months.into()) + i64::from(by.days)),
            micros if args.mode == Mode::Legacy => (args.zone.midnight(date.into()))
                .and_then(|start| moved(args.zone, start, by.months, by.days.into(), micros))
                .map(|end| args.zone.day_at(end)),
            _ => {
                let message = "Cannot add hours, minutes or seconds to a date. Cast it to TIMESTAMP first.";
                return args.fail(|| SqlError::new("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message));
            }
        };
        args.or_fail_always(end.and_then(i32::narrow), || out_of_range(args))
    })
}

fn shift_timestamp(args: &Args) -> Result<ArrayRef> {
    let (zone, failed) = (zone_of(args, 0), || args.fail_always(|| out_of_range(args)));
    match args.types[1] {
        YearMonthInterval(..) => args.binary(|start, months| moved(zone, start, months, 0, 0), |_, _| failed()),
        DayTimeInterval(..) => args.binary(|start, micros| moved_by_micros(zone, start, micros), |_, _| failed()),
        _ => args.binary(
            |start, by: IntervalMonthDayNano| moved(zone, start, by.months, by.days.into(), micros_of(by)),
            |_, _| failed(),
        ),
    }
}

fn months_between(zone: TimeZone, end: i64, start: i64, round: bool) -> f64 {
    // The time of day is what has elapsed since midnight, which differs from the clock on the day that it is moved.
    let split = |instant: i64| {
        let (day, time) = zone.day_and_time(instant);
        (day, zone.midnight(day).map_or(time, |midnight| instant - midnight))
    };
    let ((end_day, end_time), (start_day, start_time)) = (split(end), split(start));
    let (end, start) = (Civil::of(end_day), Civil::of(start_day));
    let months = (end.months() - start.months()) as f64;
    if end.day == start.day || (end == end.month_end() && start == start.month_end()) {
        return months;
    }
    let seconds = (end.day - start.day) * 86_400 + end_time / MICROS_PER_SECOND - start_time / MICROS_PER_SECOND;
    let months = months + seconds as f64 / (31.0 * 86_400.0);
    if round { (months * 1e8 + 0.5).floor() / 1e8 } else { months }
}

/// A unit of `timestampadd` and `timestampdiff`.
#[derive(Clone, Copy)]
enum Unit {
    Micros(i64),
    Days(i64),
    Months(i64),
}

fn unit(name: &str) -> Result<Unit> {
    const UNITS: [(&str, Unit); 10] = [
        ("MICROSECOND", Unit::Micros(1)),
        ("MILLISECOND", Unit::Micros(1000)),
        ("SECOND", Unit::Micros(MICROS_PER_SECOND)),
        ("MINUTE", Unit::Micros(MICROS_PER_MINUTE)),
        ("HOUR", Unit::Micros(MICROS_PER_HOUR)),
        ("DAY", Unit::Days(1)),
        ("WEEK", Unit::Days(7)),
        ("MONTH", Unit::Months(1)),
        ("QUARTER", Unit::Months(3)),
        ("YEAR", Unit::Months(12)),
    ];
    let known = UNITS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let invalid = || SqlError::new("INVALID_PARAMETER_VALUE.DATETIME_UNIT", format!("{name} is not a unit of time."));
    known.map(|(_, unit)| unit).ok_or_else(invalid)
}

fn timestamp_add(args: &Args) -> Result<ArrayRef> {
    let (zone, mut last) = (zone_of(args, 2), Last::default());
    args.try_map(|(name, count, start): (&str, i64, i64)| {
        let times = |size| count.checked_mul(size);
        let end =
            match *last.get(name, |name| unit(if name.eq_ignore_ascii_case("DAYOFYEAR") { "DAY" } else { name }))? {
                Unit::Micros(size) => times(size).and_then(|micros| start.checked_add(micros)),
                Unit::Days(size) => times(size).and_then(|days| moved(zone, start, 0, i32::narrow(days)?.into(), 0)),
                Unit::Months(size) => times(size).and_then(|months| moved(zone, start, i32::narrow(months)?, 0, 0)),
            };
        args.or_fail_always(end, || {
            SqlError::new("DATETIME_OVERFLOW", format!("Adding {count} {name} overflows the timestamp."))
        })
    })
}

fn timestamp_diff(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_map(|(name, start, end): (&str, i64, i64)| {
        let distance = on_the_clock(args.zone, start, end);
        let whole = |size: i64| {
            i64::try_from(distance).map_or_else(|_| (distance / i128::from(size)) as i64, |micros| micros / size)
        };
        Ok(Some(match *last.get(name, unit)? {
            Unit::Micros(1) => i64::try_from(distance).map_err(|_| out_of_range(args))?,
            Unit::Micros(size) => whole(size),
            Unit::Days(size) => whole(size * MICROS_PER_DAY),
            Unit::Months(size) => {
                // A last day counts only once the time of day has come round.
                let start_day = args.zone.day_at(start);
                let packed = |date: Civil| date.months() * 32 + date.day;
                (packed(Civil::of(start_day + whole(MICROS_PER_DAY))) - packed(Civil::of(start_day))) / 32 / size
            }
        }))
    })
}
