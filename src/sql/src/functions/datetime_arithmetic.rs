//! Arithmetic on dates, timestamps and intervals, by operator and by function.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::IntervalMonthDayNano;

use super::TypedExpr;
use super::args::{Args, Floating, Integral, with_floating, with_integral};
use super::arithmetic::overflow;
use super::call::Call;
use super::function::{Function, Resolver, fill};
use super::signature::{ANY, ANY_TIMESTAMP, BIGINT, BOOLEAN, DATE, INT, NUMERIC, STRING, TIMESTAMP, unexpected_type};
use super::udf::{Binding, Mode};
use crate::error::{Result, SqlError};
use crate::types::IntervalField::Day;
use crate::types::SparkType::{self, *};
use crate::types::calendar::{self, Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::{TimeZone, decimal};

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
                let difference = |end, start| zone.to_local(end).checked_sub(zone.to_local(start));
                args.binary(difference, |_, _| args.fail_always(|| overflow(args)))
            },
        ),
        internal(&["multiply_interval"], scaled_interval, |args| scale_interval(args, false)),
        internal(&["divide_interval"], scaled_interval, |args| scale_interval(args, true)),
    ]
}

fn is_interval(data_type: &SparkType) -> bool {
    data_type.is_ansi_interval() || *data_type == CalendarInterval
}

/// Whether `+` takes `right` as an amount by which to move `left`.
fn moves(left: &SparkType, right: &SparkType) -> bool {
    match (left, right) {
        (Date, _) => true,
        (Timestamp | TimestampNtz, right) => is_interval(right) || *right == Null,
        (Null, right) => *right == CalendarInterval,
        (CalendarInterval, CalendarInterval) | (DayTimeInterval(..), DayTimeInterval(..)) => false,
        (_, right) => matches!(right, CalendarInterval | DayTimeInterval(..)),
    }
}

/// Resolves `+`. Operands that are not a point in time and an amount are left to `otherwise`.
pub(super) fn add(mut call: Call, otherwise: Resolver) -> Result<TypedExpr> {
    if is_reversed(call.arg_type(0), call.arg_type(1)) {
        call.args.reverse();
    }
    if call.arg_type(0).is_datetime() && *call.arg_type(1) == Null {
        call.coerce(1, &SparkType::DAY_TO_SECOND)?;
    }
    if moves(call.arg_type(0), call.arg_type(1)) { shift(call) } else { otherwise(call) }
}

fn is_reversed(left: &SparkType, right: &SparkType) -> bool {
    moves(right, left) && (!moves(left, right) || (right.is_datetime() && !left.is_datetime()))
}

/// Resolves `-`, as [`add`] does `+`.
pub(super) fn subtract(mut call: Call, otherwise: Resolver) -> Result<TypedExpr> {
    match (call.arg_type(0).clone(), call.arg_type(1).clone()) {
        (left, right) if is_interval(&right) && moves(&left, &right) => {
            call.map_arg(1, |call, amount| call.call("negative", [amount]))?;
            shift(call)
        }
        (left, right) if left.is_timestamp() || right.is_timestamp() => {
            let common = if left == TimestampNtz || right == TimestampNtz { TimestampNtz } else { Timestamp };
            for index in 0..2 {
                let operand = call.arg_type(index);
                if !(operand.is_datetime() || *operand == Null || (*operand == String && call.conf.ansi)) {
                    return Err(unexpected_type("-", index, "timestamp", operand));
                }
                call.coerce(index, &common)?;
            }
            call.forward("subtract_timestamps")
        }
        (left, right) if right == Date || (left == Date && (right == Null || (right == String && call.conf.ansi))) => {
            (0..2).try_for_each(|index| call.conform(index, DATE))?;
            call.forward("subtract_dates")
        }
        (Date, String) => Err(unexpected_type("-", 1, "int or date or interval", &String)),
        (Date, _) => call.forward("date_sub"),
        _ => otherwise(call),
    }
}

fn shift(mut call: Call) -> Result<TypedExpr> {
    match (call.arg_type(0).clone(), call.arg_type(1)) {
        (Date, YearMonthInterval(..) | CalendarInterval) => call.forward("shift_date"),
        (Date, DayTimeInterval(Day, Day)) => {
            call.coerce(1, &Integer)?;
            call.forward("date_add")
        }
        (Date, String) => Err(unexpected_type("+", 1, "int or interval", &String)),
        (Date, amount) if !is_interval(amount) => call.forward("date_add"),
        (start, _) => {
            let conf = call.conf;
            call.conform(0, ANY_TIMESTAMP)?;
            let moved = call.forward("shift_timestamp")?;
            if start == String { super::coerce(moved, &String, conf) } else { Ok(moved) }
        }
    }
}

fn by_days(mut call: Call) -> Result<TypedExpr> {
    match call.arg_type(1) {
        Null | Byte | Short | Integer => call.coerce(1, &Integer)?,
        String if call.conf.ansi => call.coerce(1, &Integer)?,
        String if call.args[1].value().is_some() => {
            call.map_arg(1, |call, days| super::try_cast(days, &Integer, call.conf))?;
            if call.constant(1)?.is_null() {
                let message = format!("The second argument of `{}` must be an integer.", call.name());
                return Err(SqlError::new("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", message));
            }
        }
        other => return Err(unexpected_type(call.name(), 1, "int or smallint or tinyint", other)),
    }
    call.returning(Date)
}

/// Resolves `*` or `/`. Operands that are not an interval and a number are left to `otherwise`.
pub(super) fn scale(mut call: Call, otherwise: Resolver) -> Result<TypedExpr> {
    let is_product = call.name() == "*";
    if is_product && !is_interval(call.arg_type(0)) && is_interval(call.arg_type(1)) {
        call.args.reverse();
    }
    match call.arg_type(0) {
        CalendarInterval => Err(SqlError::unsupported("multiplying or dividing a calendar interval")),
        left if left.is_ansi_interval() => {
            call.forward(if is_product { "multiply_interval" } else { "divide_interval" })
        }
        _ => otherwise(call),
    }
}

fn scaled_interval(mut call: Call) -> Result<TypedExpr> {
    call.conform(1, NUMERIC)?;
    if call.arg_type(1).is_integral() {
        call.coerce(1, &Long)?;
    }
    let is_months = matches!(call.arg_type(0), YearMonthInterval(..));
    call.returning(if is_months { SparkType::YEAR_TO_MONTH } else { SparkType::DAY_TO_SECOND })
}

/// The column name of a sum or a difference, which tells what Spark made of the operator.
pub(super) fn sum_name(operator: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
    let is_sum = operator == "+";
    let (left, right) = match args {
        [left, right] if is_sum && is_reversed(&left.1, &right.1) => (right, left),
        [left, right] => (left, right),
        _ => return operator.to_owned(),
    };
    let template = match (&left.1, &right.1) {
        (Date, DayTimeInterval(Day, Day)) if is_sum => "date_add({}, extractansiintervaldays({}))",
        (Date, DayTimeInterval(Day, Day)) => "date_add({}, (- extractansiintervaldays({})))",
        (start, amount) if (is_interval(amount) || (is_sum && *amount == Null)) && moves(start, amount) => "{} ? {}",
        (Date, days) if days.is_integral() => {
            if is_sum {
                "date_add({}, {})"
            } else {
                "date_sub({}, {})"
            }
        }
        _ => "({} ? {})",
    };
    fill(&template.replace('?', operator), [left, right])
}

/// The column name of a product or a quotient. An interval comes first.
pub(super) fn product_name(operator: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
    let template = format!("({{}} {operator} {{}})");
    match args {
        [left, right] if operator == "*" && is_interval(&right.1) && !is_interval(&left.1) => {
            fill(&template, [right, left])
        }
        _ => fill(&template, args),
    }
}

/// The zone in which the fields of the timestamp argument at `index` are read.
pub(super) fn zone_of(binding: &Binding, index: usize) -> TimeZone {
    if binding.types[index] == Timestamp { binding.zone } else { TimeZone::UTC }
}

fn plus_months(days: i64, months: i64) -> i64 {
    if months == 0 { days } else { Civil::of(days).plus_months(months).days() }
}

/// Moves an instant by months and then days on the wall clock, and then by elapsed microseconds.
fn moved(zone: TimeZone, instant: i64, months: i32, days: i64, micros: i64) -> Option<i64> {
    let by_days = |instant, change: &dyn Fn(i64) -> i64| {
        zone.adjust(instant, |local| {
            let (day, time) = calendar::split(local);
            calendar::join(change(day), time)
        })
    };
    let instant = if months == 0 { instant } else { by_days(instant, &|day| plus_months(day, months.into()))? };
    let instant = if days == 0 { instant } else { by_days(instant, &|day| day + days)? };
    instant.checked_add(micros)
}

fn moved_by_micros(zone: TimeZone, instant: i64, micros: i64) -> Option<i64> {
    match zone {
        TimeZone::Fixed(_) => instant.checked_add(micros),
        TimeZone::Region(_) => moved(zone, instant, 0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY),
    }
}

fn out_of_range<T>(args: &Args) -> Result<Option<T>> {
    args.fail_always(|| {
        SqlError::new("ARITHMETIC_OVERFLOW", format!("The resulting {} is out of range.", args.result.sql()))
    })
}

fn shift_date(args: &Args) -> Result<ArrayRef> {
    if args.types[1] != CalendarInterval {
        let shifted = |date: i32, months: i32| i32::narrow(plus_months(date.into(), months.into()));
        return args.binary(shifted, |_, _| out_of_range(args));
    }
    args.try_map(|(date, by): (i32, IntervalMonthDayNano)| {
        if by.nanoseconds != 0 && args.mode != Mode::Legacy {
            let message = "Cannot add hours, minutes or seconds to a date. Cast it to TIMESTAMP first.";
            return args.fail(|| SqlError::new("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message));
        }
        let midnight = calendar::join(date.into(), 0).and_then(|local| args.zone.to_instant(local));
        match midnight.and_then(|instant| moved(args.zone, instant, by.months, by.days.into(), by.nanoseconds / 1000)) {
            Some(instant) => Ok(Some(calendar::split(args.zone.to_local(instant)).0 as i32)),
            None => out_of_range(args),
        }
    })
}

fn shift_timestamp(args: &Args) -> Result<ArrayRef> {
    let zone = zone_of(args, 0);
    match args.types[1] {
        YearMonthInterval(..) => {
            args.binary(|start, months| moved(zone, start, months, 0, 0), |_, _| out_of_range(args))
        }
        DayTimeInterval(..) => {
            args.binary(|start, micros| moved_by_micros(zone, start, micros), |_, _| out_of_range(args))
        }
        _ => args.binary(
            |start, by: IntervalMonthDayNano| moved(zone, start, by.months, by.days.into(), by.nanoseconds / 1000),
            |_, _| out_of_range(args),
        ),
    }
}

fn scale_interval(args: &Args, divide: bool) -> Result<ArrayRef> {
    let by_zero = || SqlError::new("INTERVAL_DIVIDED_BY_ZERO", "Division by zero. Use `try_divide` to tolerate it.");
    let failed = |is_zero: bool| if divide && is_zero { by_zero() } else { overflow(args) };
    with_integral!(args.result, T => {
        let exact = |interval: T, factor: i128, scale: u8| {
            let interval = i128::from(interval.widen());
            let result = match divide {
                true => decimal::shifted_quotient(interval, scale, factor),
                false => decimal::scaled_product(interval, factor, scale),
            };
            args.or_fail_always(result.and_then(|result| T::narrow(result.try_into().ok()?)), || failed(factor == 0))
        };
        match args.types[1] {
            Long => args.try_map(|(interval, factor): (T, i64)| exact(interval, factor.into(), 0)),
            Decimal(_, scale) => args.try_map(|(interval, factor)| exact(interval, factor, scale)),
            _ => with_floating!(args.types[1], F => args.try_map(|(interval, factor): (T, F)| {
                let (interval, factor) = (interval.widen() as f64, factor.widen());
                let result = if divide { interval / factor } else { interval * factor }.round();
                let in_range = result >= i64::MIN as f64 && result < i64::MAX as f64;
                args.or_fail_always(T::narrow(result as i64).filter(|_| in_range), || failed(factor == 0.0))
            })),
        }
    })
}

fn months_between(zone: TimeZone, end: i64, start: i64, round: bool) -> f64 {
    // The time of day is what has elapsed since midnight, which differs from the clock on the day that it is moved.
    let split = |instant: i64| {
        let (day, time) = calendar::split(zone.to_local(instant));
        let midnight = calendar::join(day, 0).and_then(|local| zone.to_instant(local));
        (day, midnight.map_or(time, |midnight| instant - midnight))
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
enum Unit {
    Micros(i64),
    Days(i64),
    Months(i64),
}

fn unit(name: &str) -> Result<Unit> {
    const UNITS: [(&str, Unit); 11] = [
        ("MICROSECOND", Unit::Micros(1)),
        ("MILLISECOND", Unit::Micros(1000)),
        ("SECOND", Unit::Micros(MICROS_PER_SECOND)),
        ("MINUTE", Unit::Micros(MICROS_PER_MINUTE)),
        ("HOUR", Unit::Micros(MICROS_PER_HOUR)),
        ("DAY", Unit::Days(1)),
        ("DAYOFYEAR", Unit::Days(1)),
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
    let zone = zone_of(args, 2);
    args.try_map(|(name, count, start): (&str, i64, i64)| {
        let times = |size| count.checked_mul(size);
        let end = match unit(name)? {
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
    args.try_map(|(name, start, end): (&str, i64, i64)| {
        let (start, end) = (args.zone.to_local(start), args.zone.to_local(end));
        let whole = |size: i64| ((i128::from(end) - i128::from(start)) / i128::from(size)) as i64;
        Ok(Some(match unit(name)? {
            Unit::Micros(size) => whole(size),
            Unit::Days(size) => whole(size * MICROS_PER_DAY),
            Unit::Months(size) => {
                // A last day counts only once the time of day has come round.
                let (start_day, end_day) = (calendar::split(start).0, calendar::split(start).0 + whole(MICROS_PER_DAY));
                let packed = |day| Civil::of(day).months() * 32 + Civil::of(day).day;
                (packed(end_day) - packed(start_day)) / 32 / size
            }
        }))
    })
}
