//! Intervals from their fields, and their products and quotients.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::IntervalMonthDayNano;
use datafusion::common::ScalarValue;

use super::arithmetic::out_of_range;
use super::conversion::null_unless_ansi;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::{Args, Floating, Integral, with_floating, with_integral};
use crate::functions::arithmetic::overflow;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, DOUBLE, INT, NUMERIC, Param, Takes};
use crate::functions::udf::Mode;
use crate::types::SparkType::{self, *};
use crate::types::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE};
use crate::types::interval::{Units, micros_of};
use crate::types::{Details, decimal};

/// Years, months, weeks, days, hours, minutes and seconds.
const FIELDS: &[Param] = &[INT, INT, INT, INT, INT, INT, &[Takes::Decimal(18, 6)]];

pub(super) fn functions() -> Vec<Function> {
    let zeros = |count| {
        let seconds = TypedExpr::literal(ScalarValue::Decimal128(Some(0), 18, 6), Decimal(18, 6));
        [vec![TypedExpr::int(0); count], vec![seconds]].concat()
    };
    let scaler = |names, kernel| {
        Function::scalar(names, &[ANY, ANY], scaled).kernel(kernel).can_fail().internal().nulls_by(|call| {
            Details::new(call.has_no_null() && call.mode != Mode::Try && *call.arg_type(0) != CalendarInterval)
        })
    };
    vec![
        Function::simple(&["make_interval"], FIELDS, CalendarInterval, make_interval)
            .defaults(zeros(6))
            .can_fail()
            .nulls_by(null_unless_ansi),
        Function::scalar(&["try_make_interval"], FIELDS, |call| call.trying().forward("make_interval"))
            .defaults(zeros(5)),
        Function::simple(&["make_dt_interval"], &FIELDS[3..], SparkType::DAY_TO_SECOND, |args| {
            let (days, time) = (args.reader::<i32>(0), args.reader(1));
            args.try_rows(|row| {
                let micros =
                    i64::from(days(row)).checked_mul(MICROS_PER_DAY).and_then(|days| plus_time(days, time(row)));
                args.or_fail_always(micros, too_long)
            })
        })
        .defaults(zeros(3))
        .can_fail(),
        Function::simple(&["make_ym_interval"], &[INT, INT], SparkType::YEAR_TO_MONTH, |args| {
            args.binary(
                |years: i32, months| years.checked_mul(12)?.checked_add(months),
                |_, _| args.fail_always(too_long),
            )
        })
        .defaults([TypedExpr::int(0), TypedExpr::int(0)])
        .can_fail(),
        scaler(&["multiply_interval"], |args| scale(args, false)),
        scaler(&["divide_interval"], |args| scale(args, true)),
    ]
}

fn too_long() -> SqlError {
    SqlError::new("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The interval is too long.")
}

fn plus_time(start: i64, (hours, minutes, micros): (i32, i32, i128)) -> Option<i64> {
    let (hours, minutes) = (i64::from(hours) * MICROS_PER_HOUR, i64::from(minutes) * MICROS_PER_MINUTE);
    start.checked_add(micros as i64)?.checked_add(hours)?.checked_add(minutes)
}

fn make_interval(args: &Args) -> Result<ArrayRef> {
    let (months, days, time) = (args.reader::<(i32, i32)>(0), args.reader::<(i32, i32)>(2), args.reader(4));
    let total = |(large, small): (i32, i32), size| large.checked_mul(size)?.checked_add(small);
    args.try_rows(|row| match (total(months(row), 12), total(days(row), 7), plus_time(0, time(row))) {
        (Some(months), Some(days), Some(micros)) => {
            Ok(Some(Units { months, days, micros, fields: None }.to_calendar()))
        }
        _ => args.fail(|| out_of_range(args)),
    })
}

fn scaled(mut call: Call) -> Result<TypedExpr> {
    let result = match call.arg_type(0) {
        YearMonthInterval(..) => SparkType::YEAR_TO_MONTH,
        DayTimeInterval(..) => SparkType::DAY_TO_SECOND,
        _ => CalendarInterval,
    };
    call.conform(1, if result == CalendarInterval { DOUBLE } else { NUMERIC })?;
    if call.arg_type(1).is_integral() {
        call.coerce(1, &Long)?;
    }
    call.returning(result)
}

fn by_zero() -> SqlError {
    SqlError::new("INTERVAL_DIVIDED_BY_ZERO", "Division by zero. Use `try_divide` to tolerate it.")
}

/// A fraction of a month is dropped, and a fraction of a day becomes time.
fn scale_calendar(args: &Args, divide: bool) -> Result<ArrayRef> {
    args.try_map(|(interval, factor): (IntervalMonthDayNano, f64)| {
        let parts = [interval.months.into(), interval.days.into(), micros_of(interval) as f64];
        let [months, days, micros] = parts.map(|part: f64| if divide { part / factor } else { part * factor });
        if divide && factor == 0.0 {
            return args.fail(by_zero);
        } else if args.mode != Mode::Legacy && [months, days].iter().any(|part| i32::narrow(*part as i64).is_none()) {
            return args.fail(|| out_of_range(args));
        }
        let micros = (micros + MICROS_PER_DAY as f64 * (days - f64::from(days as i32)) + 0.5).floor() as i64;
        Ok(Some(Units { months: months as i32, days: days as i32, micros, fields: None }.to_calendar()))
    })
}

fn scale(args: &Args, divide: bool) -> Result<ArrayRef> {
    if args.result == CalendarInterval {
        return scale_calendar(args, divide);
    }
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
