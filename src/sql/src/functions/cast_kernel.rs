//! The kernel of `CAST`, for the pairs of types that `cast` allows.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, new_null_array};

use super::args::{Args, Floating, Integral, Output, with_floating, with_integral};
use super::nested::map_children;
use super::udf::{Binding, Mode};
use crate::datasource::textual::Plain;
use crate::error::{Result, SqlError};
use crate::types::SparkType::{self, *};
use crate::types::calendar::MICROS_PER_SECOND;
use crate::types::decimal::{self, DecimalText};
use crate::types::interval::{self, Units};
use crate::types::text::{self, Style};
use crate::types::{IntervalField, TimeZone, parse};

pub fn cast(args: &Args) -> Result<ArrayRef> {
    let (input, source, target) = (&args.arrays[0], &args.types[0], &args.result);
    match source {
        _ if source == target => Ok(Arc::clone(input)),
        _ if *source == Null || args.rows == 0 => Ok(new_null_array(&target.to_arrow(), args.rows)),
        _ if *source == Variant || *target == Variant => super::formats::variant_cast::cast(args),
        _ if *target == String => {
            let style = if args.mode == Mode::Legacy { Style::LegacyCast } else { Style::AnsiCast };
            Ok(Arc::new(text::format(input, source, style, args.zone)?))
        }
        String => from_string(args),
        Boolean if *target == Timestamp => args.map(|value: bool| i64::from(value)),
        Boolean => via(args, args.with_result(Byte, |args| args.map(|value: bool| i8::from(value)))?, Byte),
        Byte | Short | Integer | Long => with_integral!(source, T => from_integral::<T>(args)),
        Float | Double => with_floating!(source, T => from_floating::<T>(args)),
        Decimal(precision, scale) => from_decimal(args, *precision, *scale),
        Date | Timestamp | TimestampNtz => from_datetime(args),
        YearMonthInterval(_, last) => from_interval::<i32>(args, *last),
        DayTimeInterval(_, last) => from_interval::<i64>(args, *last),
        _ => map_children(input, source, target, |child, source, target| {
            args.with_result(target.clone(), |args| via(args, child, source.clone()))
        }),
    }
}

impl Args<'_> {
    /// Runs `kernel` as if the result type were `result`.
    fn with_result(&self, result: SparkType, kernel: impl FnOnce(&Args) -> Result<ArrayRef>) -> Result<ArrayRef> {
        kernel(&Args {
            arrays: self.arrays.clone(),
            rows: self.rows,
            binding: &Binding { result, ..self.binding.clone() },
        })
    }
}

/// Casts `input`, which has the type `source`, in place of the argument.
fn via(args: &Args, input: ArrayRef, source: SparkType) -> Result<ArrayRef> {
    let binding = Binding { types: vec![source], ..args.binding.clone() };
    cast(&Args { rows: input.len(), arrays: vec![input], binding: &binding })
}

fn overflow(args: &Args, value: impl std::fmt::Display) -> SqlError {
    let (source, target) = (args.types[0].sql(), args.result.sql());
    let message = format!(
        "The value {value} of the type \"{source}\" cannot be cast to \"{target}\" due to an overflow. \
         Use `try_cast` to tolerate overflow and return NULL instead."
    );
    SqlError::new("CAST_OVERFLOW", message)
}

fn malformed(args: &Args, value: impl std::fmt::Display) -> SqlError {
    let (source, target) = (args.types[0].sql(), args.result.sql());
    let message = format!(
        "The value '{value}' of the type \"{source}\" cannot be cast to \"{target}\" because it is malformed. \
         Use `try_cast` to tolerate malformed input and return NULL instead."
    );
    SqlError::new("CAST_INVALID_INPUT", message)
}

fn from_string(args: &Args) -> Result<ArrayRef> {
    fn read<O: Output>(args: &Args, parse: impl Fn(&str) -> Option<O>) -> Result<ArrayRef> {
        args.try_map(|text: &str| args.or_fail(parse(text), || malformed(args, text)))
    }
    match args.result {
        Boolean => read(args, parse::boolean),
        Float | Double => with_floating!(args.result, T => read(args, parse::floating::<T>)),
        Decimal(precision, scale) => args.try_map(|text: &str| {
            let (plain, end) = Plain::scan(text.as_bytes(), 0, text.len());
            let value = plain.to_decimal(precision, scale).filter(|_| end == text.len());
            if value.is_some() { Ok(value) } else { any_decimal(args, text, precision, scale) }
        }),
        Binary => Ok(Arc::new(args.arrays[0].as_string_view().clone().to_binary_view())),
        Date => read(args, parse::date),
        Timestamp => read(args, |text| parse::timestamp(text, args.zone)),
        TimestampNtz => read(args, parse::timestamp_ntz),
        YearMonthInterval(first, last) | DayTimeInterval(first, last) => with_integral!(args.result, T => {
            args.try_map(|text: &str| match interval::parse_ansi(text, first, last) {
                Ok(value) => Ok(T::narrow(value)),
                Err(error) => args.fail_always(|| error),
            })
        }),
        CalendarInterval => args.try_map(|text: &str| Ok(Units::parse(text).ok().map(|units| units.to_calendar()))),
        _ => {
            let drop_fraction = args.mode == Mode::Legacy;
            with_integral!(args.result, T => read(args, |text| T::narrow(parse::integer(text, drop_fraction)?)))
        }
    }
}

fn any_decimal(args: &Args, text: &str, precision: u8, scale: u8) -> Result<Option<i128>> {
    match DecimalText::parse(&parse::with_ascii_digits(parse::java_trim(text))) {
        None => args.fail(|| malformed(args, text)),
        Some(number) if number.integral_digits() > decimal::MAX_PRECISION.into() => args.fail(|| {
            SqlError::new("NUMERIC_OUT_OF_SUPPORTED_RANGE", format!("The value {text} has more than 38 digits."))
        }),
        Some(number) => {
            args.or_fail(number.to_unscaled(precision, scale), || decimal::out_of_range(text, &args.result))
        }
    }
}

fn from_integral<S: Integral>(args: &Args) -> Result<ArrayRef> {
    let too_large = |value: S| overflow(args, value.widen());
    match args.result {
        Boolean => args.map(|value: S| value.widen() != 0),
        Float => args.total(|value: S| value.widen() as f32),
        Double => args.total(|value: S| value.widen() as f64),
        Decimal(precision, scale) => args.unary(
            |value: S| decimal::rescale(value.widen().into(), 0, precision, scale),
            |value| args.fail(|| decimal::out_of_range(value.widen(), &args.result)),
        ),
        Binary => args.map(|value: S| value.widen().to_be_bytes()[8 - size_of::<S>()..].to_vec()),
        Timestamp => args.total(|value: S| value.widen().saturating_mul(MICROS_PER_SECOND)),
        YearMonthInterval(_, last) | DayTimeInterval(_, last) => with_integral!(args.result, T => args.unary(
            |value: S| T::narrow(value.widen().checked_mul(last.unit())?),
            |value| args.fail_always(|| too_large(value)),
        )),
        _ if args.mode == Mode::Legacy => {
            with_integral!(args.result, T => args.total(|value: S| T::wrap(value.widen())))
        }
        _ => with_integral!(args.result, T => {
            args.unary(|value: S| T::narrow(value.widen()), |value| args.fail(|| too_large(value)))
        }),
    }
}

/// Drops the fraction, unless the result is out of range. Spark compares as doubles, so 2^63 counts as in range.
fn truncate(value: f64) -> Option<i64> {
    (value >= i64::MIN as f64 && value <= i64::MAX as f64).then_some(value as i64)
}

fn from_floating<S: Floating>(args: &Args) -> Result<ArrayRef> {
    match args.result {
        Boolean => args.map(|value: S| value.widen() != 0.0),
        Float | Double => with_floating!(args.result, T => args.total(|value: S| T::narrow(value.widen()))),
        Decimal(precision, scale) => args.try_map(|value: S| match value.widen() {
            value if !value.is_finite() => Ok(None),
            value => {
                args.or_fail(decimal::from_f64(value, precision, scale), || decimal::out_of_range(value, &args.result))
            }
        }),
        Timestamp => args.try_map(|value: S| match value.widen() {
            value if !value.is_finite() => args.fail(|| malformed(args, value)),
            value if args.mode == Mode::Legacy => Ok(Some((value * 1e6) as i64)),
            value => args.or_fail(truncate(value * 1e6), || overflow(args, value)),
        }),
        Long if args.mode == Mode::Legacy => args.total(|value: S| value.widen() as i64),
        _ if args.mode == Mode::Legacy => {
            with_integral!(args.result, T => args.total(|value: S| T::wrap((value.widen() as i32).into())))
        }
        _ => with_integral!(args.result, T => args.unary(
            |value: S| T::narrow(truncate(value.widen())?),
            |value| args.fail(|| overflow(args, format_args!("{:?}", value.widen()))),
        )),
    }
}

fn from_decimal(args: &Args, from_precision: u8, from: u8) -> Result<ArrayRef> {
    let too_large = |value| overflow(args, decimal::display(value, from));
    let one = decimal::pow10(from);
    match args.result {
        Boolean => args.map(|value: i128| value != 0),
        Float => args.total(|value| decimal::to_f32(value, from)),
        Double => args.total(|value| decimal::to_f64(value, from)),
        Decimal(precision, scale) if scale >= from && precision - scale >= from_precision - from => {
            let factor = decimal::pow10(scale - from);
            args.total(|value: i128| value.wrapping_mul(factor))
        }
        Decimal(precision, scale) => args.unary(
            |value| decimal::rescale(value, from, precision, scale),
            |value| args.fail(|| decimal::out_of_range(decimal::display(value, from), &args.result)),
        ),
        Timestamp => args.map(|value: i128| {
            // Spark multiplies with 34 digits, and keeps the low bits of the product.
            let dropped = decimal::digits(value).saturating_sub(34);
            let value = decimal::divide_half_even(value, decimal::pow10(dropped)) * decimal::pow10(dropped);
            match from.checked_sub(6) {
                Some(excess) => (value / decimal::pow10(excess)) as i64,
                None => value.wrapping_mul(decimal::pow10(6 - from)) as i64,
            }
        }),
        YearMonthInterval(_, last) | DayTimeInterval(_, last) => with_integral!(args.result, T => {
            args.try_map(|value: i128| {
                let amount = decimal::scaled_product(value, last.unit().into(), from);
                args.or_fail_always(amount.and_then(|amount| T::narrow(amount.try_into().ok()?)), || too_large(value))
            })
        }),
        _ if args.mode == Mode::Legacy => {
            with_integral!(args.result, T => args.map(|value: i128| T::wrap((value / one) as i64)))
        }
        // Spark narrows a decimal of more than 18 digits by way of a double, which may round it up.
        Byte | Short | Integer if from_precision > 18 => with_integral!(args.result, T => args.try_map(|value| {
            args.or_fail(truncate(decimal::to_f64(value, from)).and_then(T::narrow), || too_large(value))
        })),
        _ => with_integral!(args.result, T => args.try_map(|value: i128| {
            args.or_fail((value / one).try_into().ok().and_then(T::narrow), || too_large(value))
        })),
    }
}

fn from_datetime(args: &Args) -> Result<ArrayRef> {
    let zone_of = |data_type: &SparkType| if *data_type == Timestamp { args.zone } else { TimeZone::UTC };
    let (source_zone, target_zone) = (zone_of(&args.types[0]), zone_of(&args.result));
    let out_of_range = || SqlError::other("The timestamp is out of range.");
    match (&args.types[0], &args.result) {
        (Date, Timestamp | TimestampNtz) => {
            args.unary(|days: i32| target_zone.midnight(days.into()), |_| args.fail_always(out_of_range))
        }
        (Date, _) => Ok(new_null_array(&args.result.to_arrow(), args.rows)),
        (_, Date) => args.total(|micros| source_zone.day_at(micros) as i32),
        (_, Timestamp | TimestampNtz) => args.unary(
            |micros| target_zone.to_instant(source_zone.checked_to_local(micros)?),
            |_| args.fail_always(out_of_range),
        ),
        (_, Boolean) => args.map(|micros: i64| micros != 0),
        (_, Float | Double | Decimal(..)) => {
            via(args, args.with_result(Double, |args| args.total(|micros: i64| micros as f64 / 1e6))?, Double)
        }
        (_, target) => with_integral!(target, T => args.unary(
            |micros: i64| T::narrow(micros.div_euclid(MICROS_PER_SECOND)),
            |micros| args.fail(|| overflow(args, micros.div_euclid(MICROS_PER_SECOND))),
        )),
    }
}

fn from_interval<S: Integral>(args: &Args, source_last: IntervalField) -> Result<ArrayRef> {
    let count = |value: S| value.widen() / source_last.unit();
    match args.result {
        YearMonthInterval(_, last) | DayTimeInterval(_, last) => {
            let unit = if last == IntervalField::Second { 1 } else { last.unit() };
            args.total(|value: S| S::wrap(value.widen() - value.widen() % unit))
        }
        Decimal(precision, scale) => args.try_map(|value: S| {
            let (value, from) =
                if source_last == IntervalField::Second { (value.widen(), 6) } else { (count(value), 0) };
            let error = || decimal::out_of_range(decimal::display(value.into(), from), &args.result);
            args.or_fail_always(decimal::rescale(value.into(), from, precision, scale), error)
        }),
        _ => with_integral!(args.result, T => {
            args.unary(|value| T::narrow(count(value)), |value| args.fail_always(|| overflow(args, count(value))))
        }),
    }
}
