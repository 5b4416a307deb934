//! `sequence`: the integers, dates or timestamps from one to another.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::IntervalMonthDayNano;

use super::array::check_length;
use super::lists::{Shape, check_count};
use super::typing::array_details;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::{Args, Integral, primitive_array, with_integral};
use crate::functions::call::Call;
use crate::functions::datetime::{moved, zone_of};
use crate::functions::function::Function;
use crate::functions::signature::{ANY, mismatch};
use crate::types::SparkType::{self, *};
use crate::types::calendar::MICROS_PER_DAY;
use crate::types::interval::micros_of;
use crate::types::{Details, common_type};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["sequence"], &[ANY, ANY, ANY], sequence)
            .optional(1)
            .kernel(|args| {
                let layout = if args.types[0] == Date { &Integer } else { &args.types[0] };
                with_integral!(layout, T => sequences::<T>(args))
            })
            .can_fail()
            .nulls_by(|call| array_details(call.has_no_null(), Details::new(true))),
    ]
}

fn sequence(mut call: Call) -> Result<TypedExpr> {
    let is_interval = |given: &SparkType| given.is_ansi_interval() || *given == CalendarInterval;
    let has_interval = call.args.get(2).is_some_and(|step| is_interval(&step.data_type));
    let alike = if has_interval { 2 } else { call.args.len() };
    let types: Vec<_> = call.args[..alike].iter().map(|arg| arg.data_type.clone()).collect();
    let fits = |it: &SparkType| {
        if it.is_integral() { !has_interval } else { (*it == Date || it.is_timestamp()) && alike == 2 }
    };
    let element = common_type(&types, call.conf).filter(fits).ok_or_else(|| {
        let problem = "it takes integers, or dates or timestamps with an interval as the step";
        mismatch(call.name(), "SEQUENCE_WRONG_INPUT_TYPES", problem)
    })?;
    (0..alike).try_for_each(|index| call.coerce(index, &element))?;
    call.returning(Array(element.into()))
}

/// The months and the days of a step, and the rest of it: microseconds, or the step between integers.
type Step = (i32, i32, i64);

/// Reads the step of a row, if the call has one.
fn steps<'a, T: Integral>(args: &'a Args) -> Box<dyn Fn(usize) -> Option<Step> + 'a> {
    fn reader<'a, S: 'a>(
        read: impl Fn(usize) -> Option<S> + 'a,
        split: fn(S) -> Step,
    ) -> Box<dyn Fn(usize) -> Option<Step> + 'a> {
        Box::new(move |row| read(row).map(split))
    }
    match args.types.get(2) {
        None => Box::new(|_| None),
        Some(YearMonthInterval(..)) => reader(args.nullable(2), |months| (months, 0, 0)),
        Some(DayTimeInterval(..)) => {
            reader(args.nullable(2), |micros: i64| (0, (micros / MICROS_PER_DAY) as i32, micros % MICROS_PER_DAY))
        }
        Some(CalendarInterval) => {
            reader(args.nullable(2), |step: IntervalMonthDayNano| (step.months, step.days, micros_of(step)))
        }
        Some(_) => reader(args.nullable(2), |step: T| (0, 0, step.widen())),
    }
}

fn sequences<T: Integral>(args: &Args) -> Result<ArrayRef> {
    let (start, stop, step, nulls) = (args.nullable::<T>(0), args.nullable::<T>(1), steps::<T>(args), args.nulls());
    let (is_date, is_number) = (args.types[0] == Date, args.types[0].is_integral());
    let (mut values, mut offsets) = (Vec::<T>::new(), vec![0]);
    for row in 0..args.rows {
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            let (start, stop) = (start(row).unwrap_or_default().widen(), stop(row).unwrap_or_default().widen());
            let one = if start <= stop { 1 } else { -1 };
            match step(row).unwrap_or(if is_number { (0, 0, one.into()) } else { (0, one, 0) }) {
                (0, 0, _) if is_date => {
                    return Err(SqlError::new(
                        "_LEGACY_ERROR_TEMP_3242",
                        "A step between dates must be a day or more.",
                    ));
                }
                (0, 0, step) => evenly(start, stop, step, &mut values)?,
                (0, days, 0) if is_date => evenly(start, stop, days.into(), &mut values)?,
                step => by_calendar(args, start, stop, step, &mut values)?,
            }
        }
        offsets.push(values.len() as i32);
    }
    Shape { offsets: OffsetBuffer::new(offsets.into()), nulls }.arrays(primitive_array(
        values,
        None,
        args.types[0].to_arrow(),
    ))
}

fn length(start: i64, stop: i64, step: i64) -> Result<usize> {
    if start == stop {
        return Ok(1);
    } else if step == 0 || (step > 0) != (start < stop) {
        let message = format!("A sequence from {start} never gets to {stop} by steps of {step}.");
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_3243", message));
    }
    check_length((stop.abs_diff(start) / step.unsigned_abs()).saturating_add(1) as usize, "PARAMETER")
}

fn evenly<T: Integral>(start: i64, stop: i64, step: i64, values: &mut Vec<T>) -> Result<()> {
    let length = length(start, stop, step)?;
    check_count(values.len() + length)?;
    values.extend((0..length as i64).map(|index| T::wrap(start.wrapping_add(step.wrapping_mul(index)))));
    Ok(())
}

/// Each element is a whole number of steps from the start, so the 31st comes back after a short month.
fn by_calendar<T: Integral>(args: &Args, start: i64, stop: i64, step: Step, values: &mut Vec<T>) -> Result<()> {
    let ((months, days, micros), is_date) = (step, args.types[0] == Date);
    let zone = if is_date { args.zone } else { zone_of(args, 0) };
    let overflow = || SqlError::other("A sequence of dates or timestamps has left their range.");
    let instant = |value| if is_date { zone.midnight(value) } else { Some(value) };
    let (start, stop) = instant(start).zip(instant(stop)).ok_or_else(overflow)?;
    // Spark takes the direction, and checks the length, as if each month had 28 days.
    let rough = (i64::from(months) * 28 + i64::from(days)).wrapping_mul(MICROS_PER_DAY).wrapping_add(micros);
    check_count(values.len() + length(start, stop, rough)?)?;
    let (mut next, mut steps) = (start, 0);
    while if rough > 0 { next <= stop } else { next >= stop } {
        values.push(T::wrap(if is_date { zone.day_at(next) } else { next }));
        check_count(values.len())?;
        steps += 1;
        let (months, days) = (months.wrapping_mul(steps), days.wrapping_mul(steps).into());
        next = moved(zone, start, months, days, micros.wrapping_mul(steps.into())).ok_or_else(overflow)?;
    }
    Ok(())
}
