//! Dates and timestamps to and from text, by Java's patterns.

use datafusion::arrow::array::ArrayRef;

use super::arithmetic::out_of_range;
use super::conversion::null_unless_ansi;
use crate::error::{Result, SqlError};
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::{Function, join_names};
use crate::functions::signature::{ANY, BIGINT, Param, STRING, TIMESTAMP, Takes, unexpected_type};
use crate::functions::string::build::Last;
use crate::functions::udf::Mode;
use crate::functions::{TypedExpr, cast};
use crate::types::SparkType::{self, *};
use crate::types::calendar::MICROS_PER_SECOND;
use crate::types::pattern::{Pattern, Purpose};
use crate::types::{Details, TimeZone};

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";

const TEXT_OR_TIME: Param = &[Takes::String, Takes::Date, Takes::Timestamp, Takes::TimestampNtz];

pub(super) fn functions() -> Vec<Function> {
    let conversion = |names, resolver| Function::scalar(names, &[ANY, STRING], resolver).optional(1);
    let to_seconds = |names| {
        Function::scalar(names, &[TEXT_OR_TIME, STRING], unix_timestamp)
            .exact()
            .defaults([TypedExpr::string(DEFAULT_PATTERN)])
    };
    vec![
        Function::scalar(&["date_format"], &[TIMESTAMP, STRING], formatted)
            .kernel(|args| format(args, 1))
            .can_fail()
            .note("No pattern may have `v` or `g`. In parsing, `z` takes ids and the common short names of zones."),
        Function::scalar(&["from_unixtime"], &[BIGINT, STRING], formatted)
            .defaults([TypedExpr::string(DEFAULT_PATTERN)])
            .kernel(|args| format(args, MICROS_PER_SECOND))
            .can_fail()
            .nullable(),
        conversion(&["to_date"], |call| convert(call, &Date)),
        conversion(&["to_timestamp", "to_timestamp_ltz"], |call| convert(call, &Timestamp)),
        conversion(&["to_timestamp_ntz"], |call| convert(call, &TimestampNtz)),
        // These are the plain functions as they are without ANSI mode.
        conversion(&["try_to_date"], |call| convert(Call { mode: Mode::Legacy, ..call }, &Date)),
        conversion(&["try_to_timestamp"], |call| convert(Call { mode: Mode::Legacy, ..call }, &Timestamp)),
        to_seconds(&["to_unix_timestamp"]),
        to_seconds(&["unix_timestamp"]).optional(2).written_by(|name, args| {
            format!("{name}({}{})", if args.len() == 1 { "current_timestamp(), " } else { "" }, join_names(args))
        }),
        Function::scalar(&["parse_timestamp"], &[STRING, STRING], |call| parsed(call, Timestamp))
            .kernel(parse)
            .can_fail()
            .nulls_by(null_unless_ansi)
            .internal(),
        Function::scalar(&["parse_timestamp_ntz"], &[STRING, STRING], |call| parsed(call, TimestampNtz))
            .kernel(parse)
            .can_fail()
            .nulls_by(null_unless_ansi)
            .internal(),
        Function::scalar(&["reinterpret_timestamp"], &[ANY], |call| {
            let result = if *call.arg_type(0) == Timestamp { TimestampNtz } else { Timestamp };
            call.returning(result)
        })
        .kernel(|args| args.total(|micros: i64| micros))
        .internal(),
        Function::simple(&["whole_seconds"], &[ANY], Long, |args| args.total(|micros: i64| micros / MICROS_PER_SECOND))
            .internal(),
    ]
}

/// Refuses a constant pattern that the engine cannot apply. Spark's own errors wait for a row, as they do there.
fn check_support(call: &Call, purpose: Purpose) -> Result<()> {
    let text = call.args[1].value().and_then(|text| text.try_as_str().flatten());
    let (zone, name) = (call.conf.time_zone, &call.conf.time_zone_name);
    let checked = text.map_or(Ok(()), |text| match Pattern::new(text, purpose)? {
        _ if purpose != Purpose::Format => Ok(()),
        // `GMT`, `Z` and `+00:00` are one zone to the engine.
        pattern if pattern.has_any("zV") && matches!(zone, TimeZone::Fixed(_)) && zone.to_string() != *name => {
            Err(SqlError::unsupported(format!("writing the name of the time zone {name}")))
        }
        pattern => pattern.format_timestamp(&mut Default::default(), 0, zone),
    });
    if matches!(checked, Err(SqlError::Unsupported(_))) { checked } else { Ok(()) }
}

fn formatted(call: Call) -> Result<TypedExpr> {
    check_support(&call, Purpose::Format)?;
    call.returning(String)
}

/// Writes the first argument, which counts `unit` microseconds from 1970.
fn format(args: &Args, unit: i64) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_write(|(count, text): (i64, &str), out| {
        let pattern = last.get(text, |text| Pattern::new(text, Purpose::Format))?;
        pattern.format_timestamp(out, count.wrapping_mul(unit), args.zone).map(Some)
    })
}

fn convert(mut call: Call, target: &SparkType) -> Result<TypedExpr> {
    if !call.arg_type(0).is_numeric() || *target != Timestamp {
        call.conform(0, TEXT_OR_TIME)?;
    }
    if call.args.len() == 1 {
        return cast::to(call, target);
    } else if call.arg_type(0).is_numeric() {
        return Err(unexpected_type(call.name(), 0, "string or date or timestamp", call.arg_type(0)));
    }
    let (conf, mode) = (call.conf, call.mode);
    let timestamp = by_pattern(call, if *target == Date { &Timestamp } else { target })?;
    cast::to(Call { mode, ..Call::of("cast", [timestamp], conf)? }, target)
}

/// The pattern matters only to text. The microseconds of any other value are taken as they are, whatever its zone.
fn by_pattern(mut call: Call, target: &SparkType) -> Result<TypedExpr> {
    if *call.arg_type(0) == String {
        return call.forward(if *target == Timestamp { "parse_timestamp" } else { "parse_timestamp_ntz" });
    }
    let details = Details::new(call.has_no_null() && call.mode == Mode::Ansi);
    if *call.arg_type(0) == Date {
        call.coerce(0, &Timestamp)?;
    }
    let [value, _] = call.take()?;
    Ok(if value.data_type == *target { value } else { call.call("reinterpret_timestamp", [value])? }.with(details))
}

fn unix_timestamp(mut call: Call) -> Result<TypedExpr> {
    if call.args.len() == 1 {
        call.args.insert(0, call.call("now", [])?);
    }
    let conf = call.conf;
    Call::of("whole_seconds", [by_pattern(call, &Timestamp)?], conf)?.resolve()
}

fn purpose_of(result: &SparkType) -> Purpose {
    if *result == Timestamp { Purpose::Parse } else { Purpose::ParseLocal }
}

fn parsed(call: Call, result: SparkType) -> Result<TypedExpr> {
    check_support(&call, purpose_of(&result))?;
    call.returning(result)
}

fn parse(args: &Args) -> Result<ArrayRef> {
    let (mut last, is_instant) = (Last::default(), args.result == Timestamp);
    args.try_map(|(text, source): (&str, &str)| {
        let pattern = last.get(source, |source| Pattern::new(source, purpose_of(&args.result)))?;
        let Some((days, time, named)) = pattern.parse(text) else {
            if pattern.meets_unknown_zone(text) {
                return Err(SqlError::unsupported(format!("the name of the time zone in '{text}'")));
            }
            let message = || format!("The text '{text}' does not fit the pattern '{source}'.");
            return args.fail(|| SqlError::new("CANNOT_PARSE_TIMESTAMP", message()));
        };
        let zone = if is_instant { named.unwrap_or(args.zone) } else { TimeZone::UTC };
        args.or_fail_always(zone.instant_on(days, time), || out_of_range(args))
    })
}
