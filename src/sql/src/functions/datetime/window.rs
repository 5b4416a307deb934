//! `window` and `session_window`, which stand in a query until the analyzer puts operators in their place, and the
//! expressions for those.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, ListArray, StructArray};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;

use super::arithmetic::out_of_range;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::args::{Args, natives, primitive_array};
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, ANY_TIMESTAMP, mismatch, unexpected_type};
use crate::functions::{TypedExpr, field, udf};
use crate::limits::{self, MAX_OVERLAPPING_WINDOWS};
use crate::types::SparkType::{self, *};
use crate::types::interval::Units;
use crate::types::{Details, StructField, arrow_fields, calendar};

pub(super) fn functions() -> Vec<Function> {
    let marker = |names, params, resolver| {
        Function::scalar(names, params, resolver)
            .kernel(|_| Err(SqlError::unsupported("a time window in this clause")))
            .sees_nulls()
            .written_by(|name, _| name.to_owned())
            .note("In the select list and in `GROUP BY`.")
    };
    vec![
        marker(&["window"], &[ANY, ANY, ANY, ANY], window).optional(2),
        marker(&["session_window"], &[ANY, ANY], session_window).never_null(),
        Function::scalar(&["window_time"], &[ANY], |mut call| {
            let [window] = call.take()?;
            window_time(&call, window)
        }),
        Function::scalar(&["window_start"], &[ANY, ANY, ANY], |call| call.returning_same())
            .kernel(|args| {
                args.try_map(|(time, slide, offset)| {
                    args.or_fail_always(last_start(time, slide, offset), || out_of_range(args))
                })
            })
            .can_fail()
            .internal(),
        Function::scalar(&["window_starts"], &[ANY, ANY, ANY, ANY], |call| {
            let result = Array(call.arg_type(0).clone().into());
            call.returning(result)
        })
        .kernel(starts)
        .can_fail()
        .internal(),
        Function::scalar(&["window_end"], &[ANY, ANY], |call| call.returning_same())
            .kernel(|args| args.binary(i64::checked_add, |_, _| args.fail_always(|| out_of_range(args))))
            .can_fail()
            .internal(),
        Function::scalar(&["window_between"], &[ANY, ANY], |call| {
            let result = Struct(fields(call.arg_type(0)));
            call.returning(result)
        })
        .kernel(|args| {
            let fields = arrow_fields(&fields(&args.types[0]));
            Ok(Arc::new(StructArray::try_new(fields, args.all_expanded()?, args.nulls())?))
        })
        .internal(),
    ]
}

fn fields(time: &SparkType) -> Arc<[StructField]> {
    ["start", "end"].map(|name| StructField { name: name.to_owned(), data_type: time.clone() }).into()
}

/// The last microsecond of a window.
fn window_time(call: &Call, window: TypedExpr) -> Result<TypedExpr> {
    if !matches!(window.data_type, Struct(_)) {
        return Err(unexpected_type(call.name(), 0, "struct", &window.data_type));
    }
    let is_marked = |metadata: &&str| metadata.contains("spark.timeWindow") || metadata.contains("spark.sessionWindow");
    let is_window = [Timestamp, TimestampNtz].iter().any(|time| window.data_type == Struct(fields(time)));
    if !is_window || window.details.metadata.as_deref().filter(is_marked).is_none() {
        let message = format!("The struct in `{}` does not come from `window` or `session_window`.", call.name());
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_3101", message));
    }
    call.call("window_end", [field(window, 1)?, TypedExpr::long(-1)])
}

/// Makes the first argument a timestamp. It may be a window itself.
fn conform_time(call: &mut Call) -> Result<SparkType> {
    if matches!(call.arg_type(0), Struct(_)) {
        call.map_arg(0, window_time)?;
    }
    call.conform(0, ANY_TIMESTAMP)?;
    Ok(Struct(fields(call.arg_type(0))))
}

fn micros(duration: &TypedExpr) -> Result<i64> {
    match duration.value().filter(|_| duration.is_literal) {
        Some(ScalarValue::Int32(Some(micros))) => Ok((*micros).into()),
        Some(ScalarValue::Int64(Some(micros))) => Ok(*micros),
        Some(ScalarValue::Utf8View(Some(text))) => {
            let units =
                Units::parse(text).map_err(|cause| SqlError::new("CANNOT_PARSE_INTERVAL", cause.to_string()))?;
            calendar::join(units.days.into(), units.micros).filter(|_| units.months == 0).ok_or_else(|| {
                SqlError::new("_LEGACY_ERROR_TEMP_3231", format!("A window cannot last '{text}'. Count in days."))
            })
        }
        _ => Err(SqlError::new("_LEGACY_ERROR_TEMP_1064", "The durations of a window must be literal strings.")),
    }
}

fn window(mut call: Call) -> Result<TypedExpr> {
    let durations = call.args.drain(1..).map(|arg| micros(&arg)).collect::<Result<Vec<_>>>()?;
    let (length, offset) = (durations[0], durations.get(2).copied().unwrap_or(0));
    let slide = durations.get(1).copied().unwrap_or(length);
    let result = conform_time(&mut call)?;
    if length <= 0 || slide <= 0 {
        return Err(mismatch("window", "VALUE_OUT_OF_RANGE", "its length and its slide must be positive"));
    } else if slide > length || offset.saturating_abs() >= slide {
        let rule = "its slide must be at most its length, and longer than its offset";
        return Err(mismatch("window", "PARAMETER_CONSTRAINT_VIOLATION", rule));
    } else if (length - 1) / slide >= MAX_OVERLAPPING_WINDOWS {
        return Err(limits::exceeded(format!("A row may lie in at most {MAX_OVERLAPPING_WINDOWS} time windows.")));
    }
    call.args.extend([length, slide, offset].map(TypedExpr::long));
    Ok(call.returning(result)?.with(Details::new(length == slide)))
}

fn session_window(mut call: Call) -> Result<TypedExpr> {
    let result = conform_time(&mut call)?;
    if !matches!(call.arg_type(1), CalendarInterval | String | Null) {
        let message = format!("The gap of a session must be a STRING or an INTERVAL, not {}.", call.arg_type(1).sql());
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_1040", message));
    }
    call.coerce(1, &CalendarInterval)?;
    call.returning(result)
}

#[inline]
fn last_start(time: i64, slide: i64, offset: i64) -> Option<i64> {
    time.checked_sub(time.checked_sub(offset)?.rem_euclid(slide))
}

/// The starts of all windows that hold each time, latest first.
fn starts(args: &Args) -> Result<ArrayRef> {
    let (times, nulls) = (natives::<i64>(&args.arrays[0]), args.arrays[0].nulls());
    let (length, slide, offset) = args.reader::<(i64, i64, i64)>(1)(0);
    let (mut starts, mut counts) = (Vec::new(), vec![0; times.len()]);
    for (row, &time) in times.iter().enumerate().filter(|(row, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row))) {
        let last = last_start(time, slide, offset).filter(|last| last.checked_sub(length).is_some());
        let last = last.ok_or_else(|| out_of_range(args))?;
        let count = (length - (time - last) - 1) / slide + 1;
        starts.extend((0..count).map(|back| last - back * slide));
        counts[row] = count as usize;
    }
    let (element, starts) = (args.types[0].element_field(), primitive_array(starts, None, args.types[0].to_arrow()));
    Ok(Arc::new(ListArray::try_new(element, OffsetBuffer::from_lengths(counts), starts, None)?))
}

/// A call of `window` or `session_window`.
pub(crate) struct TimeWindow<'a> {
    call: Call<'a>,
}

impl<'a> TimeWindow<'a> {
    pub fn is(expr: &Expr) -> bool {
        matches!(expr, Expr::ScalarFunction(call) if udf::binding_of(&call.func)
            .is_some_and(|binding| matches!(binding.function.names[0], "window" | "session_window")))
    }

    /// The call that `expr` is, of which [`Self::is`] holds.
    pub fn of(expr: &Expr, conf: &'a SqlConf) -> Result<Self> {
        let found = if let Expr::ScalarFunction(call) = expr {
            udf::binding_of(&call.func).zip(Some(&call.args))
        } else {
            None
        };
        let (binding, args) = found.ok_or_else(|| SqlError::other(format!("{expr} is not a time window")))?;
        let args =
            args.iter().zip(&binding.types).map(|(arg, data_type)| TypedExpr::new(arg.clone(), data_type.clone()));
        Ok(Self { call: Call::of(binding.function.names[0], args.collect::<Vec<_>>(), conf)? })
    }

    pub fn is_session(&self) -> bool {
        self.call.args.len() == 2
    }

    pub fn time(&self) -> TypedExpr {
        self.call.args[0].clone()
    }

    /// The start of a row's window, or an array of them if windows overlap.
    pub fn starts(&self) -> Result<TypedExpr> {
        match &self.call.args[..] {
            [time, length, slide, offset] if length == slide => {
                self.call.call("window_start", [time, slide, offset].map(Clone::clone))
            }
            [time, _gap] => Ok(time.clone()),
            args => self.call.call("window_starts", args),
        }
    }

    /// The end of the window, or of a session of one row, that starts at `start`.
    pub fn end(&self, start: TypedExpr) -> Result<TypedExpr> {
        self.call.call(if self.is_session() { "+" } else { "window_end" }, [start, self.call.args[1].clone()])
    }

    /// The struct that the query sees.
    pub fn between(&self, start: TypedExpr, end: TypedExpr) -> Result<TypedExpr> {
        self.call.call("window_between", [start, end])
    }
}
