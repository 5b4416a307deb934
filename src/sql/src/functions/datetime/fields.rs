//! The fields of dates, timestamps and intervals, and truncation to a field.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::IntervalMonthDayNano;

use super::arithmetic::out_of_range;
use super::zone_of;
use crate::error::{Result, SqlError};
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, ANY_TIMESTAMP, DATE, STRING, TIMESTAMP};
use crate::functions::string::build::Last;
use crate::functions::{TypedExpr, coerce};
use crate::types::SparkType::{self, *};
use crate::types::calendar::{self, Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::types::interval::micros_of;
use crate::types::pattern::{MONTHS, WEEKDAYS};
use crate::types::{Details, IntervalField, TimeZone};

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
                args.total(|micros| (zone.day_and_time(micros).1 / $unit % $count) as i32)
            })
        };
    }
    vec![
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
            args.map(|days: i32| &MONTHS[Civil::of(days).month as usize - 1][..3])
        }),
        time_field!("hour", MICROS_PER_HOUR, 24),
        time_field!("minute", MICROS_PER_MINUTE, 60),
        time_field!("second", MICROS_PER_SECOND, 60),
        Function::simple(&["second_with_fraction"], &[ANY_TIMESTAMP], Decimal(8, 6), |args| {
            let zone = zone_of(args, 0);
            args.total(|micros| i128::from(zone.day_and_time(micros).1 % MICROS_PER_MINUTE))
        })
        .internal(),
        Function::scalar(&["extract"], &[ANY, ANY], extract).written("extract({} FROM {})"),
        Function::scalar(&["date_part"], &[ANY, ANY], extract),
        Function::scalar(&["datepart"], &[ANY, ANY], extract).written("datepart({} FROM {})"),
        Function::simple(&["interval_months"], &[ANY], SparkType::YEAR_TO_MONTH, |args| {
            args.total(|interval: IntervalMonthDayNano| interval.months)
        })
        .internal(),
        Function::simple(&["interval_days"], &[ANY], Integer, |args| {
            let days = |of: IntervalMonthDayNano| of.days.checked_add((micros_of(of) / MICROS_PER_DAY) as i32);
            args.unary(days, |_| Err(out_of_range(args)))
        })
        .can_fail()
        .internal(),
        Function::simple(&["interval_time"], &[ANY], SparkType::DAY_TO_SECOND, |args| {
            args.total(|interval: IntervalMonthDayNano| micros_of(interval))
        })
        .internal(),
        Function::simple(&["last_day"], &[DATE], Date, |args| {
            args.total(|days: i32| Civil::of(days).month_end().days() as i32)
        }),
        Function::simple(&["next_day"], &[DATE, STRING], Date, next_day).can_fail().nullable(),
        Function::simple(&["trunc"], &[DATE, STRING], Date, |args| {
            let mut last = Last::default();
            args.try_map(|(days, unit): (i32, &str)| {
                let period = last.get(unit, |unit| Ok(Period::named(unit)))?;
                Ok(period.and_then(|period| period.first_day(days.into())).map(|start| start as i32))
            })
        })
        .nullable(),
        Function::simple(&["date_trunc"], &[STRING, TIMESTAMP], Timestamp, |args| {
            let mut last = Last::default();
            args.try_map(|(unit, instant)| match last.get(unit, |unit| Ok(Period::named(unit)))? {
                Some(period) => args.or_fail_always(period.start(args.zone, instant), || out_of_range(args)),
                None => Ok(None),
            })
        })
        .nullable(),
    ]
}

fn extract(mut call: Call) -> Result<TypedExpr> {
    let field = call.args[0].constant()?.filter(|_| matches!(call.arg_type(0), String | Null)).ok_or_else(|| {
        SqlError::new("NON_FOLDABLE_ARGUMENT", format!("The field of `{}` must be a constant STRING.", call.name()))
    })?;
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
    let name = function.trim_end_matches("_with_fraction");
    let among = |first: IntervalField, last| {
        first.through(last).find(|field| field.name().eq_ignore_ascii_case(name)).ok_or_else(invalid)
    };
    match source.data_type {
        YearMonthInterval(first, last) | DayTimeInterval(first, last) => {
            interval_field(&call, source, among(first, last)?)
        }
        CalendarInterval => match among(IntervalField::Year, IntervalField::Second)? {
            IntervalField::Day => call.call("interval_days", [source]),
            field => {
                let part = if field < IntervalField::Day { "interval_months" } else { "interval_time" };
                interval_field(&call, call.call(part, [source])?, field)
            }
        },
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
    let details = Details::new(interval.details.not_null);
    let count = coerce(coerce(interval, &field.to(field), call.conf)?, &whole, call.conf)?;
    Ok(coerce(call.call("%", [count, TypedExpr::long(per_larger_field)])?, &result, call.conf)?.with(details))
}

fn next_day(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_map(|(days, name): (i32, &str)| {
        let is_named = |day: &&str| [&day[..2], &day[..3], day].iter().any(|form| form.eq_ignore_ascii_case(name));
        let weekday = last.get(name, |_| Ok(WEEKDAYS.iter().position(is_named)))?;
        let ahead = weekday.map(|day| (day as i64 + 6 - calendar::weekday(days)) % 7 + 1);
        let invalid = || SqlError::new("ILLEGAL_DAY_OF_WEEK", format!("Illegal input for day of week: {name}."));
        args.or_fail(ahead.map(|ahead| days.wrapping_add(ahead as i32)), invalid)
    })
}

/// What `trunc` and `date_trunc` go back to the start of.
#[derive(Clone, Copy)]
enum Period {
    Micros(i64),
    Week,
    Months(i64),
}

impl Period {
    fn named(unit: &str) -> Option<Self> {
        Some(match unit.to_uppercase().as_str() {
            "YEAR" | "YYYY" | "YY" => Self::Months(12),
            "QUARTER" => Self::Months(3),
            "MONTH" | "MM" | "MON" => Self::Months(1),
            "WEEK" => Self::Week,
            "DAY" | "DD" => Self::Micros(MICROS_PER_DAY),
            "HOUR" => Self::Micros(MICROS_PER_HOUR),
            "MINUTE" => Self::Micros(MICROS_PER_MINUTE),
            "SECOND" => Self::Micros(MICROS_PER_SECOND),
            "MILLISECOND" => Self::Micros(1000),
            "MICROSECOND" => Self::Micros(1),
            _ => return None,
        })
    }

    /// A period of a day or less has none.
    #[inline]
    fn first_day(self, days: i64) -> Option<i64> {
        match self {
            Self::Micros(_) => None,
            Self::Week => Some(days - calendar::weekday(days)),
            Self::Months(1) => Some(days - Civil::of(days).day + 1),
            Self::Months(count) => {
                let date = Civil::of(days);
                Some(Civil { month: date.month - (date.month - 1) % count, day: 1, ..date }.days())
            }
        }
    }

    #[inline]
    fn start(self, zone: TimeZone, instant: i64) -> Option<i64> {
        match self {
            Self::Micros(size @ ..=MICROS_PER_SECOND) => Some(instant.wrapping_sub(instant.rem_euclid(size))),
            Self::Micros(size) => zone.adjust(instant, |day, time| (day, time - time % size)),
            _ => zone.midnight(self.first_day(zone.day_at(instant))?),
        }
    }
}
