//! The fields of dates and timestamps, and conversions to and from them.

use datafusion::arrow::array::ArrayRef;
use datafusion::functions::datetime::expr_fn::now;

use super::args::{Args, Floating, Integral, with_floating};
use super::call::Call;
use super::cast::{self, arrow_cast};
use super::datetime_arithmetic::zone_of;
use super::function::Function;
use super::signature::{ANY, ANY_TIMESTAMP, DATE, INT, INTEGRAL, NUMERIC, STRING, TIMESTAMP};
use super::{TypedExpr, coerce};
use crate::error::{Result, SqlError};
use crate::types::Details;
use crate::types::SparkType::{self, *};
use crate::types::calendar::{self, Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::{IntervalField, TimeZone, decimal};

const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub(super) fn functions() -> Vec<Function> {
    macro_rules! date_field {
        ($names:expr, |$days:ident| $value:expr) => {
            Function::simple($names, &[DATE], Integer, |args| args.total(|$days: i32| $value as i32))
        };
    }
    macro_rules! time_field {
        ($name:literal, $unit:expr, $count:literal) => {
            Function::simple(&[$name], &[ANY_TIMESTAMP], Integer, |args| {
                let zone = zone_of(args, 0);
                args.total(|micros| (calendar::split(zone.to_local(micros)).1 / $unit % $count) as i32)
            })
        };
    }
    let since_epoch = |names, kernel| Function::simple(names, &[TIMESTAMP], Long, kernel).exact();
    let from_epoch =
        |names, param, kernel| Function::scalar(names, param, from_count).exact().kernel(kernel).can_fail();
    let conversion =
        |names, resolver| Function::scalar(names, &[ANY, STRING], resolver).optional(1).note("Not with a pattern.");
    vec![
        Function::scalar(&["current_timestamp", "now"], &[], |call| current(call, &Timestamp)).never_null(),
        Function::scalar(&["current_date", "curdate"], &[], |call| current(call, &Date))
            .named("current_date")
            .never_null(),
        Function::scalar(&["localtimestamp"], &[], |call| current(call, &TimestampNtz)).never_null(),
        date_field!(&["year"], |days| Civil::of(days).year),
        date_field!(&["quarter"], |days| (Civil::of(days).month + 2) / 3),
        date_field!(&["month"], |days| Civil::of(days).month),
        date_field!(&["day", "dayofmonth"], |days| Civil::of(days).day),
        date_field!(&["dayofyear"], |days| calendar::day_of_year(days.into())),
        date_field!(&["dayofweek"], |days| (calendar::weekday(days) + 1) % 7 + 1),
        date_field!(&["weekday"], |days| calendar::weekday(days)),
        date_field!(&["weekofyear"], |days| (calendar::day_of_year(calendar::iso_thursday(days)) + 6) / 7),
        date_field!(&["yearofweek"], |days| Civil::of(calendar::iso_thursday(days)).year).internal(),
        date_field!(&["unix_date"], |days| i64::from(days)).exact(),
        Function::simple(&["dayname"], &[DATE], String, |args| {
            args.map(|days: i32| &WEEKDAYS[calendar::weekday(days) as usize][..3])
        }),
        Function::simple(&["monthname"], &[DATE], String, |args| {
            args.map(|days: i32| MONTHS[Civil::of(days).month as usize - 1])
        }),
        time_field!("hour", MICROS_PER_HOUR, 24),
        time_field!("minute", MICROS_PER_MINUTE, 60),
        time_field!("second", MICROS_PER_SECOND, 60),
        Function::simple(&["second_with_fraction"], &[ANY_TIMESTAMP], Decimal(8, 6), |args| {
            let zone = zone_of(args, 0);
            args.total(|micros| i128::from(zone.to_local(micros).rem_euclid(MICROS_PER_MINUTE)))
        })
        .internal(),
        Function::scalar(&["extract"], &[STRING, ANY], extract).written("extract({} FROM {})"),
        Function::scalar(&["date_part"], &[STRING, ANY], extract),
        Function::scalar(&["datepart"], &[STRING, ANY], extract).written("datepart({} FROM {})"),
        Function::simple(&["last_day"], &[DATE], Date, |args| {
            args.total(|days: i32| Civil::of(days).month_end().days() as i32)
        }),
        Function::simple(&["next_day"], &[DATE, STRING], Date, next_day).can_fail().nullable(),
        Function::simple(&["trunc"], &[DATE, STRING], Date, |args| {
            args.try_map(|(days, unit): (i32, &str)| Ok(period_start(days.into(), unit).map(|start| start as i32)))
        })
        .nullable(),
        Function::simple(&["date_trunc"], &[STRING, TIMESTAMP], Timestamp, |args| {
            args.try_map(|(unit, instant)| Ok(truncate(args.zone, instant, unit)))
        })
        .nullable(),
        Function::simple(&["make_date"], &[INT, INT, INT], Date, |args| {
            args.try_map(|(year, month, day): (i32, i32, i32)| {
                let days = Civil::new(year.into(), month.into(), day.into()).and_then(|date| i32::narrow(date.days()));
                let message = || format!("There is no date with year {year}, month {month} and day {day}.");
                args.or_fail(days, || SqlError::new("DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", message()))
            })
        })
        .can_fail()
        .nulls_by(|call| Details::new(call.has_no_null() && call.conf.ansi)),
        conversion(&["to_date"], |call| convert(call, &Date)),
        conversion(&["to_timestamp", "to_timestamp_ltz"], |call| convert(call, &Timestamp)),
        conversion(&["to_timestamp_ntz"], |call| convert(call, &TimestampNtz)),
        conversion(&["try_to_date"], |call| convert(call.trying(), &Date)),
        conversion(&["try_to_timestamp"], |call| convert(call.trying(), &Timestamp)),
        Function::simple(&["date_from_unix_date"], &[INT], Date, |args| args.total(|days: i32| days)),
        since_epoch(&["unix_seconds"], |args| args.total(|micros: i64| micros.div_euclid(MICROS_PER_SECOND))),
        since_epoch(&["unix_millis"], |args| args.total(|micros: i64| micros.div_euclid(1000))),
        since_epoch(&["unix_micros"], |args| args.total(|micros: i64| micros)),
        from_epoch(&["timestamp_seconds"], &[NUMERIC], |args| after_epoch(args, MICROS_PER_SECOND))
            .nulls_by(|call| Details::new(call.has_no_null() && !call.arg_type(0).is_floating())),
        from_epoch(&["timestamp_millis"], &[INTEGRAL], |args| after_epoch(args, 1000)),
        from_epoch(&["timestamp_micros"], &[INTEGRAL], |args| after_epoch(args, 1)),
        Function::simple(&["from_utc_timestamp"], &[TIMESTAMP, STRING], Timestamp, |args| {
            in_zone(args, |zone, instant| Some(zone.to_local(instant)))
        })
        .can_fail(),
        Function::simple(&["to_utc_timestamp"], &[TIMESTAMP, STRING], Timestamp, |args| {
            in_zone(args, TimeZone::to_instant)
        })
        .can_fail(),
    ]
}

/// The start of the query. DataFusion's optimizer, which runs once on the driver, replaces `now()` with that instant.
fn current(call: Call, result: &SparkType) -> Result<TypedExpr> {
    coerce(arrow_cast(now(), Timestamp), result, call.conf)
}

fn convert(mut call: Call, target: &SparkType) -> Result<TypedExpr> {
    if call.args.len() == 2 {
        return Err(SqlError::unsupported(format!("`{}` with a pattern", call.name())));
    }
    if !(call.arg_type(0).is_datetime() || (call.arg_type(0).is_numeric() && *target == Timestamp)) {
        call.conform(0, STRING)?;
    }
    cast::to(call, target)
}

fn extract(mut call: Call) -> Result<TypedExpr> {
    let field = call.constant(0)?;
    let Some(Some(field)) = field.try_as_str() else { return TypedExpr::null_of(Double) };
    let source = call.args.remove(1);
    let message = format!("Cannot extract `{field}` from {}.", source.data_type.sql());
    let invalid = || SqlError::new("INVALID_EXTRACT_FIELD", &message);
    let function = match field.to_ascii_uppercase().as_str() {
        "YEAR" | "Y" | "YEARS" | "YR" | "YRS" => "year",
        "YEAROFWEEK" => "yearofweek",
        "QUARTER" | "QTR" => "quarter",
        "MONTH" | "MON" | "MONS" | "MONTHS" => "month",
        "WEEK" | "W" | "WEEKS" => "weekofyear",
        "DAY" | "D" | "DAYS" => "day",
        "DAYOFWEEK" | "DOW" => "dayofweek",
        "DAYOFWEEK_ISO" | "DOW_ISO" => "weekday",
        "DOY" => "dayofyear",
        "HOUR" | "H" | "HOURS" | "HR" | "HRS" => "hour",
        "MINUTE" | "M" | "MIN" | "MINS" | "MINUTES" => "minute",
        "SECOND" | "S" | "SEC" | "SECONDS" | "SECS" => "second_with_fraction",
        _ => return Err(invalid()),
    };
    match source.data_type {
        YearMonthInterval(first, last) | DayTimeInterval(first, last) => {
            let name = function.trim_end_matches("_with_fraction");
            let field = first.through(last).find(|field| field.name().eq_ignore_ascii_case(name));
            interval_field(&call, source, field.ok_or_else(invalid)?)
        }
        CalendarInterval => Err(SqlError::unsupported("extracting from a calendar interval")),
        _ if function == "weekday" => call.call("+", [call.call(function, [source])?, TypedExpr::int(1)]),
        _ => call.call(function, [source]),
    }
}

fn interval_field(call: &Call, interval: TypedExpr, field: IntervalField) -> Result<TypedExpr> {
    let (whole, per_larger_field, result) = match field {
        IntervalField::Year | IntervalField::Day => (Long, i64::MAX, Integer),
        IntervalField::Month => (Long, 12, Byte),
        IntervalField::Hour => (Long, 24, Byte),
        IntervalField::Minute => (Long, 60, Byte),
        IntervalField::Second => (Decimal(19, 6), 60, Decimal(8, 6)),
    };
    let count = coerce(coerce(interval, &field.to(field), call.conf)?, &whole, call.conf)?;
    coerce(call.call("%", [count, TypedExpr::long(per_larger_field)])?, &result, call.conf)
}

fn next_day(args: &Args) -> Result<ArrayRef> {
    args.try_map(|(days, name): (i32, &str)| {
        let is_named = |day: &&str| [&day[..2], &day[..3], day].iter().any(|form| form.eq_ignore_ascii_case(name));
        let ahead = WEEKDAYS.iter().position(is_named).map(|day| (day as i64 + 6 - calendar::weekday(days)) % 7 + 1);
        let invalid = || SqlError::new("ILLEGAL_DAY_OF_WEEK", format!("Illegal input for day of week: {name}."));
        args.or_fail(ahead.map(|ahead| days.wrapping_add(ahead as i32)), invalid)
    })
}

fn is_one_of(unit: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(unit))
}

/// The first day of the week, month, quarter or year.
fn period_start(days: i64, unit: &str) -> Option<i64> {
    let date = Civil::of(days);
    let month = match unit {
        _ if is_one_of(unit, &["MONTH", "MM", "MON"]) => date.month,
        _ if is_one_of(unit, &["YEAR", "YYYY", "YY"]) => 1,
        _ if is_one_of(unit, &["QUARTER"]) => date.month - (date.month - 1) % 3,
        _ => return is_one_of(unit, &["WEEK"]).then(|| days - calendar::weekday(days)),
    };
    Some(Civil { month, day: 1, ..date }.days())
}

fn truncate(zone: TimeZone, instant: i64, unit: &str) -> Option<i64> {
    const SIZES: [(&[&str], i64); 6] = [
        (&["DAY", "DD"], MICROS_PER_DAY),
        (&["HOUR"], MICROS_PER_HOUR),
        (&["MINUTE"], MICROS_PER_MINUTE),
        (&["SECOND"], MICROS_PER_SECOND),
        (&["MILLISECOND"], 1000),
        (&["MICROSECOND"], 1),
    ];
    match SIZES.iter().find(|(names, _)| is_one_of(unit, names)) {
        Some((_, size)) => zone.adjust(instant, |local| local.checked_sub(local.rem_euclid(*size))),
        None => zone.to_instant(calendar::join(period_start(calendar::split(zone.to_local(instant)).0, unit)?, 0)?),
    }
}

fn from_count(mut call: Call) -> Result<TypedExpr> {
    if call.arg_type(0).is_integral() {
        call.coerce(0, &Long)?;
    }
    call.returning(Timestamp)
}

/// The instant that is a count of `unit` microseconds after 1970.
fn after_epoch(args: &Args, unit: i64) -> Result<ArrayRef> {
    let inexact =
        || args.fail_always(|| SqlError::other("The timestamp is out of range, or finer than a microsecond."));
    match args.types[0] {
        Long => args.unary(|count: i64| count.checked_mul(unit), |_| inexact()),
        Decimal(_, scale) => {
            let one = decimal::pow10(scale);
            let micros = |count: i128| {
                i64::try_from(count.checked_mul(unit.into()).filter(|micros| micros % one == 0)? / one).ok()
            };
            args.unary(micros, |_| inexact())
        }
        _ => with_floating!(args.types[0], T => {
            args.unary(|count: T| count.is_finite().then_some((count.widen() * unit as f64) as i64), |_| Ok(None))
        }),
    }
}

/// Converts each timestamp with the zone that the second argument names.
fn in_zone(args: &Args, convert: fn(TimeZone, i64) -> Option<i64>) -> Result<ArrayRef> {
    let mut last = ("UTC", TimeZone::UTC);
    args.try_map(|(micros, name): (i64, &str)| {
        if name != last.0 {
            last = (name, name.parse()?);
        }
        Ok(convert(last.1, micros))
    })
}
