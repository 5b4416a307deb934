//! What `+`, `-`, `*` and `/` mean for dates, timestamps and intervals, and what Spark then calls them.

use crate::error::Result;
use crate::functions::call::Call;
use crate::functions::function::{Resolver, fill};
use crate::functions::signature::{ANY_TIMESTAMP, DATE, unexpected_type};
use crate::functions::{TypedExpr, coerce};
use crate::types::IntervalField::Day;
use crate::types::SparkType::{self, *};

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
pub fn add(mut call: Call, otherwise: Resolver) -> Result<TypedExpr> {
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
pub fn subtract(mut call: Call, otherwise: Resolver) -> Result<TypedExpr> {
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
            if start == String {
                call.coerce(0, &Timestamp)?;
            }
            call.conform(0, ANY_TIMESTAMP)?;
            let moved = call.forward("shift_timestamp")?;
            if matches!(start, String | Null) { coerce(moved, &start, conf) } else { Ok(moved) }
        }
    }
}

/// Resolves `*` or `/`. Operands that are not an interval and a number are left to `otherwise`.
pub fn scale(mut call: Call, otherwise: Resolver) -> Result<TypedExpr> {
    let is_product = call.name() == "*";
    if is_product && !is_interval(call.arg_type(0)) && is_interval(call.arg_type(1)) {
        call.args.reverse();
    }
    match is_interval(call.arg_type(0)) {
        true => call.forward(if is_product { "multiply_interval" } else { "divide_interval" }),
        false => otherwise(call),
    }
}

/// The column name of a sum or a difference, which tells what Spark made of the operator.
pub fn sum_name(operator: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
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
pub fn product_name(operator: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
    let template = |interval: &SparkType| match (interval, operator) {
        (CalendarInterval, "*") => "multiply_interval({}, {})".to_owned(),
        (CalendarInterval, _) => "divide_interval({}, {})".to_owned(),
        _ => format!("({{}} {operator} {{}})"),
    };
    match args {
        [left, right] if operator == "*" && is_interval(&right.1) && !is_interval(&left.1) => {
            fill(&template(&right.1), [right, left])
        }
        _ => fill(&template(args.first().map_or(&Null, |left| &left.1)), args),
    }
}
