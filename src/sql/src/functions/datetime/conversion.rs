//! Dates and timestamps from the clock, from their fields, from counts since 1970, and in other zones.

use datafusion::arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use datafusion::functions::datetime::expr_fn::now;

use super::arithmetic::out_of_range;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::args::{Args, Floating, Integral, with_floating};
use crate::functions::call::Call;
use crate::functions::cast::arrow_cast;
use crate::functions::function::{Function, join_names};
use crate::functions::signature::{ANY, INT, INTEGRAL, NUMERIC, Param, STRING, TIMESTAMP, Takes, unexpected_type};
use crate::functions::string::build::Last;
use crate::functions::udf::Mode;
use crate::functions::{TypedExpr, coerce};
use crate::types::SparkType::{self, *};
use crate::types::calendar::{self, Civil, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::{Details, TimeZone, decimal};

const FIELDS: &[Param] = &[INT, INT, INT, INT, INT, &[Takes::Decimal(16, 6)], STRING];

pub(super) fn functions() -> Vec<Function> {
    let since_epoch = |names, kernel| Function::simple(names, &[TIMESTAMP], Long, kernel).exact();
    let from_epoch =
        |names, param, kernel| Function::scalar(names, param, from_count).exact().kernel(kernel).can_fail();
    let maker = |names| {
        Function::scalar(names, &[ANY], make_timestamp)
            .variadic()
            .written_by(maker_name)
            .note("Of six fields and perhaps a zone, or of a date and perhaps a `TIME` literal and a zone.")
    };
    vec![
        Function::scalar(&["current_timestamp", "now"], &[], |call| current(call, &Timestamp)).never_null(),
        Function::scalar(&["current_date", "curdate"], &[], |call| current(call, &Date))
            .named("current_date")
            .never_null(),
        Function::scalar(&["localtimestamp"], &[], |call| current(call, &TimestampNtz)).never_null(),
        Function::scalar(&["current_timezone"], &[], |call| Ok(TypedExpr::string(&call.conf.time_zone_name))),
        Function::simple(&["make_date"], &[INT, INT, INT], Date, |args| {
            args.try_map(|(year, month, day)| match days_of(year, month, day) {
                Some(days) => i32::narrow(days).map(Some).ok_or_else(|| out_of_range(args)),
                None => args.fail(|| no_such(format!("date with year {year}, month {month} and day {day}"))),
            })
        })
        .can_fail()
        .nulls_by(null_unless_ansi),
        maker(&["make_timestamp"]),
        maker(&["make_timestamp_ltz"]),
        maker(&["make_timestamp_ntz"]),
        maker(&["try_make_timestamp"]),
        maker(&["try_make_timestamp_ltz"]),
        maker(&["try_make_timestamp_ntz"]),
        Function::simple(&["timestamp_of_fields"], FIELDS, Timestamp, from_fields)
            .optional(1)
            .can_fail()
            .nulls_by(null_unless_ansi)
            .internal(),
        Function::simple(&["timestamp_ntz_of_fields"], &FIELDS[..6], TimestampNtz, from_fields)
            .can_fail()
            .nulls_by(null_unless_ansi)
            .internal(),
        Function::simple(&["date_from_unix_date"], &[INT], Date, |args| args.total(|days: i32| days)),
        since_epoch(&["unix_seconds"], |args| args.total(|micros: i64| micros.div_euclid(MICROS_PER_SECOND))),
        since_epoch(&["unix_millis"], |args| args.total(|micros: i64| micros.div_euclid(1000))),
        since_epoch(&["unix_micros"], |args| args.total(|micros: i64| micros)),
        from_epoch(&["timestamp_seconds"], &[NUMERIC], |args| after_epoch(args, MICROS_PER_SECOND))
            .nulls_by(|call| Details::new(call.has_no_null() && !call.arg_type(0).is_floating())),
        from_epoch(&["timestamp_millis"], &[INTEGRAL], |args| after_epoch(args, 1000)),
        from_epoch(&["timestamp_micros"], &[INTEGRAL], |args| after_epoch(args, 1)),
        Function::simple(&["from_utc_timestamp"], &[TIMESTAMP, STRING], Timestamp, |args| {
            in_zone(args, TimeZone::checked_to_local)
        })
        .can_fail(),
        Function::simple(&["to_utc_timestamp"], &[TIMESTAMP, STRING], Timestamp, |args| {
            in_zone(args, TimeZone::to_instant)
        })
        .can_fail(),
        Function::simple(&["timestamp_in_zone"], &[ANY, STRING], Timestamp, |args| in_zone(args, TimeZone::to_instant))
            .can_fail()
            .internal(),
        Function::scalar(&["convert_timezone"], &[STRING, ANY, ANY], |mut call| {
            if call.args.len() == 2 {
                call.args.insert(0, TypedExpr::string(&call.conf.time_zone_name));
            }
            call.conform(1, STRING)?;
            call.conform(2, &[Takes::TimestampNtz])?;
            call.returning(TimestampNtz)
        })
        .optional(1)
        .kernel(convert_timezone)
        .can_fail()
        .written_by(|name, args| {
            format!("{name}({}{})", if args.len() == 2 { "current_timezone(), " } else { "" }, join_names(args))
        }),
    ]
}

/// The start of the query. DataFusion's optimizer, which runs once on the driver, replaces `now()` with that instant.
fn current(call: Call, result: &SparkType) -> Result<TypedExpr> {
    coerce(arrow_cast(now(), Timestamp), result, call.conf)
}

/// For a function that gives NULL where in ANSI mode it raises an error.
pub(super) fn null_unless_ansi(call: &Call) -> Details {
    Details::new(call.has_no_null() && call.mode == Mode::Ansi)
}

fn days_of(year: i32, month: i32, day: i32) -> Option<i64> {
    Civil::new(year.into(), month.into(), day.into())
        .filter(|date| date.year.abs() <= calendar::MAX_YEAR)
        .map(Civil::days)
}

fn no_such(what: std::string::String) -> SqlError {
    SqlError::new("DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", format!("There is no {what}."))
}

fn make_timestamp(mut call: Call) -> Result<TypedExpr> {
    let name = call.name();
    if call.args.len() <= 3 {
        return timestamp_on(name, call.args, None, call.conf);
    }
    // An unknown zone or an overflow is an error in the `try_` forms too, as without ANSI mode.
    if name.starts_with("try_") {
        call.mode = Mode::Legacy;
    }
    call.forward(if name.ends_with("_ntz") { "timestamp_ntz_of_fields" } else { "timestamp_of_fields" })
}

/// Resolves `make_timestamp(date, time, zone)` and its kin. The engine has no type `TIME`, so a literal of that type
/// comes as `time`, in microseconds since midnight.
pub(crate) fn timestamp_on(name: &str, args: Vec<TypedExpr>, time: Option<i64>, conf: &SqlConf) -> Result<TypedExpr> {
    let (call, is_local) = (Call::of(name, [], conf)?, name.ends_with("_ntz"));
    if (args.len() == 1 && !name.ends_with("timestamp")) || (args.len() == 3 && is_local) {
        return Err(call.function.signature.wrong_count(name, args.len()));
    }
    for (index, (arg, wanted)) in args.iter().zip(["date", "time", "string"]).enumerate() {
        if arg.data_type != Null && arg.data_type.to_string() != wanted && (index != 1 || time.is_none()) {
            return Err(unexpected_type(name, index, wanted, &arg.data_type));
        }
    }
    let time = ScalarValue::DurationMicrosecond(time.or((args.len() == 1).then_some(0)));
    let zone = args.get(2).cloned().unwrap_or_else(|| TypedExpr::string(&conf.time_zone_name));
    let midnight = coerce(coerce(args[0].clone(), &Date, conf)?, &TimestampNtz, conf)?;
    let is_tried = is_local && name.starts_with("try_");
    let not_null = args.iter().all(|arg| arg.details.not_null) && !is_local;
    let call = if is_tried { call.trying() } else { call };
    let local = call.call("+", [midnight, TypedExpr::literal(time, SparkType::DAY_TO_SECOND)])?;
    Ok(if is_local { local } else { call.call("timestamp_in_zone", [local, zone])? }.with(Details::new(not_null)))
}

fn maker_name(name: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
    match (name, args.len()) {
        ("try_make_timestamp", 7) => format!("{name}({})", join_names(&args[..6])),
        ("try_make_timestamp_ntz", 2) => format!("{name}(make_timestamp_ntz({}))", join_names(args)),
        ("make_timestamp_ltz" | "try_make_timestamp_ltz", ..=3) => format!("make_timestamp({})", join_names(args)),
        _ => format!("{name}({})", join_names(args)),
    }
}

fn from_fields(args: &Args) -> Result<ArrayRef> {
    let (mut last, named) = (Last::default(), (args.arrays.len() == 7).then(|| args.reader::<&str>(6)));
    let (date, time) = (args.reader::<(i32, i32, i32)>(0), args.reader::<(i32, i32, i128)>(3));
    args.try_rows(|row| {
        let zone = match &named {
            Some(name) => *last.get(name(row), str::parse)?,
            None if args.result == Timestamp => args.zone,
            None => TimeZone::UTC,
        };
        let ((year, month, day), (hour, minute, micros)) = (date(row), time(row));
        // Spark keeps the low 32 bits of the microseconds, and takes the 60th second for the next minute.
        let micros = i64::from(micros as i32);
        if micros > MICROS_PER_MINUTE && micros / MICROS_PER_SECOND == 60 {
            return args.fail(|| SqlError::new("INVALID_FRACTION_OF_SECOND", "The 60th second has no fraction."));
        }
        let is_time = (0..24).contains(&hour) && (0..60).contains(&minute) && (0..=MICROS_PER_MINUTE).contains(&micros);
        let Some(days) = days_of(year, month, day).filter(|_| is_time) else {
            let seconds = || decimal::display(micros.into(), 6);
            return args.fail(|| no_such(format!("time {year}-{month}-{day} {hour}:{minute}:{}", seconds())));
        };
        let time = i64::from(hour) * MICROS_PER_HOUR + i64::from(minute) * MICROS_PER_MINUTE + micros;
        args.or_fail_always(zone.instant_on(days, time), || out_of_range(args))
    })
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
fn in_zone(args: &Args, convert: impl Fn(TimeZone, i64) -> Option<i64>) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_map(|(micros, name)| {
        args.or_fail_always(convert(*last.get(name, str::parse)?, micros), || out_of_range(args))
    })
}

fn convert_timezone(args: &Args) -> Result<ArrayRef> {
    let (mut sources, mut targets) = (Last::<_, TimeZone>::default(), Last::<_, TimeZone>::default());
    args.try_map(|(source, target, local)| {
        let (source, target) = (sources.get(source, str::parse)?, targets.get(target, str::parse)?);
        let converted = source.to_instant(local).and_then(|instant| target.checked_to_local(instant));
        args.or_fail_always(converted, || out_of_range(args))
    })
}
