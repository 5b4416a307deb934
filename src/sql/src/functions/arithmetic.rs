//! Arithmetic operators: the types of their operands, and their kernels for integers and floats.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::IntervalMonthDayNano;
use datafusion::common::ScalarValue;

use super::args::{Args, Integral, with_floating, with_integral};
use super::call::Call;
use super::datetime::operators as datetime;
use super::function::Function;
use super::recovery::TRY_EVAL;
use super::signature::{ANY, NUMERIC_OR_INTERVAL, mismatch};
use super::udf::{self, Binding, Mode};
use super::{TypedExpr, decimal_arithmetic as decimals, guard};
use crate::error::{Result, SqlError};
use crate::python;
use crate::types::Details;
use crate::types::SparkType::{self, *};
use crate::types::{decimal, tightest_type, wider_type};

pub(super) fn functions() -> Vec<Function> {
    let binary = |names, resolver, kernel| {
        Function::scalar(names, &[ANY, ANY], resolver).kernel(kernel).can_fail().nulls_by(nulls)
    };
    let attempt = |names, resolver| Function::scalar(names, &[ANY, ANY], resolver);
    vec![
        binary(&["+"], |call| datetime::add(call, sum), add).written_by(datetime::sum_name),
        binary(&["-"], |call| datetime::subtract(call, sum), subtract).written_by(datetime::sum_name),
        binary(&["*"], |call| datetime::scale(call, product), multiply).written_by(datetime::product_name),
        binary(&["/"], |call| datetime::scale(call, quotient), divide).written_by(datetime::product_name),
        binary(&["div"], integral_quotient, integral_divide).written("({} div {})").nullable(),
        binary(&["%"], rest, |args| remainder(args, false)).written("({} % {})").nullable(),
        binary(&["pmod"], rest, |args| remainder(args, true)).nullable(),
        attempt(&["mod"], |call| call.forward("%")),
        attempt(&["try_add"], |call| tried(call, "+")),
        attempt(&["try_subtract"], |call| tried(call, "-")),
        attempt(&["try_multiply"], |call| tried(call, "*")),
        attempt(&["try_divide"], |call| tried(call, "/")),
        attempt(&["try_mod"], |call| tried(call, "%")),
        Function::scalar(&[TRY_EVAL], &[ANY], |call| call.returning_same())
            .kernel(|args| args.expanded(0))
            .nullable()
            .internal(),
        Function::scalar(&["unary-"], &[ANY], |call| signed(call)?.returning_same())
            .kernel(|args| change_sign(args, false))
            .can_fail()
            .written("(- {})"),
        Function::scalar(&["negative"], &[ANY], |call| call.forward("unary-")),
        Function::scalar(&["positive"], &[ANY], |call| Ok(signed(call)?.args.remove(0))).written("(+ {})"),
        Function::scalar(&["abs"], &[NUMERIC_OR_INTERVAL], |call| call.returning_same())
            .kernel(|args| change_sign(args, true))
            .can_fail(),
    ]
}

/// Unless both operands are numbers, Spark catches their errors too.
fn tried(mut call: Call, operator: &str) -> Result<TypedExpr> {
    if !call.args.iter().all(|operand| operand.data_type.is_numeric()) {
        for index in 0..2 {
            call.map_arg(index, |call, mut operand| {
                // Spark runs Python functions beforehand, so it does not catch their errors.
                let is_caught = guard::can_fail(&operand.expr) && !python::is_called_in(&operand.expr);
                // Catching is slow where many rows fail, so most errors are not raised in the first place.
                operand.expr = udf::without_errors(operand.expr)?;
                if is_caught { call.call(TRY_EVAL, [operand]) } else { Ok(operand) }
            })?;
        }
    }
    call.trying().forward(operator)
}

/// A number may be divided by zero, and without ANSI mode a decimal may overflow.
fn nulls(call: &Call) -> Details {
    let may_overflow = call.mode == Mode::Legacy && call.arg_type(0).is_decimal();
    Details::new(call.has_no_null() && call.mode != Mode::Try && call.name() != "/" && !may_overflow)
}

fn signed(mut call: Call) -> Result<Call> {
    if *call.arg_type(0) != CalendarInterval {
        call.conform(0, NUMERIC_OR_INTERVAL)?;
    }
    Ok(call)
}

/// Casts both operands to one type, except that two decimals each keep their own.
pub(super) fn match_operands(call: &mut Call) -> Result<()> {
    let (left, right) = (call.arg_type(0).clone(), call.arg_type(1).clone());
    if (left.is_decimal() || right.is_decimal()) && left.as_decimal().is_some() && right.as_decimal().is_some() {
        return (0..2).try_for_each(|index| call.coerce(index, &as_decimal(&call.args[index])));
    }
    let common = match (&left, &right) {
        (Decimal(..), Float | Double) | (Float | Double, Decimal(..)) => Some(Double),
        (String, _) | (_, String) if call.conf.ansi => wider_type(&left, &right, call.conf),
        _ => tightest_type(&left, &right, call.conf),
    };
    let common = common.ok_or_else(|| incompatible(call, &left, &right))?;
    (0..2).try_for_each(|index| call.coerce(index, &common))
}

fn incompatible(call: &Call, left: &SparkType, right: &SparkType) -> SqlError {
    mismatch(call.name(), "BINARY_OP_DIFF_TYPES", format!("it does not take {} with {}", left.sql(), right.sql()))
}

/// The decimal type of an operand beside a decimal. A literal has only the digits that it needs.
fn as_decimal(operand: &TypedExpr) -> SparkType {
    let literal = match operand.value().filter(|_| operand.is_literal) {
        Some(ScalarValue::Int16(value)) => value.map(i128::from),
        Some(ScalarValue::Int32(value)) => value.map(i128::from),
        Some(ScalarValue::Int64(value)) => value.map(i128::from),
        _ => None,
    };
    let digits = literal.map(|value| (decimal::digits(value), 0)).or(operand.data_type.as_decimal());
    digits.map_or(Null, |(precision, scale)| Decimal(precision, scale))
}

/// Matches the operands of an operator that takes what `accepts` does, and gives their type.
/// Two NULLs become `default`.
pub(super) fn operand_type(call: &mut Call, accepts: fn(&SparkType) -> bool, default: SparkType) -> Result<SparkType> {
    for index in 0..2 {
        if *call.arg_type(index) == String && !call.conf.ansi {
            call.coerce(index, &Double)?;
        }
    }
    if call.args.iter().all(|operand| operand.data_type == Null) {
        call.coerce(0, &default)?;
    }
    let (left, right) = (call.arg_type(0).clone(), call.arg_type(1).clone());
    match_operands(call)?;
    // Spark converts strings and decimals before it checks the operator, and other types only for one that takes them.
    let is_converted = |operand: &SparkType| matches!(operand, String | Decimal(..));
    let differ =
        if is_converted(&left) || is_converted(&right) { call.arg_type(0) != call.arg_type(1) } else { left != right };
    match call.arg_type(0) {
        accepted if accepts(accepted) => Ok(accepted.clone()),
        _ if differ => Err(incompatible(call, &left, &right)),
        other => Err(mismatch(call.name(), "BINARY_OP_WRONG_TYPE", format!("it does not take {}", other.sql()))),
    }
}

/// Applies the kernel. The result has the type of the operands, or for decimals what `decimal_type` says.
fn finish(call: Call, decimal_type: fn((u8, u8), (u8, u8)) -> SparkType) -> Result<TypedExpr> {
    let result = match (call.arg_type(0), call.arg_type(1)) {
        (Decimal(p1, s1), Decimal(p2, s2)) => decimal_type((*p1, *s1), (*p2, *s2)),
        (other, _) => other.clone(),
    };
    call.returning(result)
}

fn sum(mut call: Call) -> Result<TypedExpr> {
    let accepts =
        |operand: &SparkType| operand.is_numeric() || operand.is_ansi_interval() || *operand == CalendarInterval;
    operand_type(&mut call, accepts, Double)?;
    finish(call, decimals::sum_type)
}

fn product(mut call: Call) -> Result<TypedExpr> {
    operand_type(&mut call, SparkType::is_numeric, Double)?;
    finish(call, decimals::product_type)
}

fn quotient(mut call: Call) -> Result<TypedExpr> {
    let is_plain = |operand: &TypedExpr| operand.data_type.is_numeric() && !operand.data_type.is_decimal();
    // Straight to DOUBLE: by way of a common FLOAT, an integer would lose digits.
    let is_double = call.args.iter().all(is_plain) || (*call.arg_type(0) == Null && call.arg_type(1).is_numeric());
    if is_double || !operand_type(&mut call, SparkType::is_numeric, Double)?.is_decimal() {
        (0..2).try_for_each(|index| call.coerce(index, &Double))?;
    }
    finish(call, decimals::quotient_type)
}

fn integral_quotient(mut call: Call) -> Result<TypedExpr> {
    for index in 0..2 {
        if call.arg_type(index).is_integral() {
            call.coerce(index, &Long)?;
        }
    }
    operand_type(&mut call, |operand| operand.as_decimal().is_some() || operand.is_ansi_interval(), Long)?;
    call.returning(Long)
}

fn rest(mut call: Call) -> Result<TypedExpr> {
    operand_type(&mut call, SparkType::is_numeric, Double)?;
    finish(call, decimals::remainder_type)
}

pub(super) fn divide_by_zero() -> SqlError {
    SqlError::new(
        "DIVIDE_BY_ZERO",
        "Division by zero. Use `try_divide` to tolerate a divisor of 0 and return NULL instead.",
    )
}

pub(super) fn remainder_by_zero() -> SqlError {
    SqlError::new(
        "REMAINDER_BY_ZERO",
        "Remainder by zero. Use `try_mod` to tolerate a divisor of 0 and return NULL instead.",
    )
}

/// The error for an integer or an interval that is out of its type's range.
pub(super) fn overflow(binding: &Binding) -> SqlError {
    let name = binding.function.names[0];
    let class = match (&binding.result, name) {
        (Byte | Short, "+" | "-" | "*") => "BINARY_ARITHMETIC_OVERFLOW",
        (_, "abs") => "ARITHMETIC_OVERFLOW",
        (YearMonthInterval(..) | DayTimeInterval(..), "unary-") => "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION",
        (YearMonthInterval(..) | DayTimeInterval(..), _) => "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
        _ => "ARITHMETIC_OVERFLOW",
    };
    SqlError::new(class, format!("{} overflow in `{name}`.", binding.result.sql()))
}

/// Each part of a calendar interval wraps around without ANSI mode.
fn calendar_overflow(args: &Args, wrapped: IntervalMonthDayNano) -> Result<Option<IntervalMonthDayNano>> {
    if args.mode == Mode::Legacy { Ok(Some(wrapped)) } else { args.fail(|| overflow(args)) }
}

/// Defines the kernel of an operator that wraps around or fails when an integer overflows.
macro_rules! overflowing_kernel {
    ($name:ident, $operator:tt, $checked:ident, $wrapping:ident, $decimal:expr) => {
        fn $name(args: &Args) -> Result<ArrayRef> {
            match &args.result {
                Decimal(..) => $decimal(args),
                Float | Double => {
                    with_floating!(args.result, T => args.binary(|a: T, b: T| Some(a $operator b), |_, _| Ok(None)))
                }
                CalendarInterval => args.binary(
                    |a: IntervalMonthDayNano, b| a.$checked(b),
                    |a, b| calendar_overflow(args, a.$wrapping(b)),
                ),
                integral if integral.is_integral() && args.mode == Mode::Legacy => {
                    with_integral!(integral, T => args.binary(|a: T, b: T| Some(a.$wrapping(b)), |_, _| Ok(None)))
                }
                other => with_integral!(other, T => {
                    args.binary(|a: T, b: T| a.$checked(b), |_, _| args.fail_always(|| overflow(args)))
                }),
            }
        }
    };
}

overflowing_kernel!(add, +, checked_add, wrapping_add, decimals::add::<false>);
overflowing_kernel!(subtract, -, checked_sub, wrapping_sub, decimals::add::<true>);
overflowing_kernel!(multiply, *, checked_mul, wrapping_mul, decimals::multiply);

fn divide(args: &Args) -> Result<ArrayRef> {
    match args.result {
        Decimal(..) => decimals::divide(args),
        _ => args.binary(|a: f64, b: f64| (b != 0.0).then_some(a / b), |_, _| args.fail(divide_by_zero)),
    }
}

fn integral_divide(args: &Args) -> Result<ArrayRef> {
    if args.types[0].is_decimal() {
        return decimals::integral_divide(args);
    }
    with_integral!(args.types[0], T => args.binary(
        |a: T, b: T| a.checked_div(b).map(T::widen),
        |a, b| match args.mode {
            _ if b == 0 => args.fail(divide_by_zero),
            Mode::Ansi | Mode::Try if args.types[0] == Long => args.fail(|| overflow(args)),
            _ => Ok(Some(a.widen())),
        },
    ))
}

/// The remainder has the sign of the dividend. With `positive`, the divisor is added to a negative one, as `pmod` does.
fn remainder(args: &Args, positive: bool) -> Result<ArrayRef> {
    match &args.result {
        Decimal(..) => decimals::remainder(args, positive),
        Float | Double => with_floating!(args.result, T => args.binary(
            |a: T, b: T| (b != 0.0).then(|| if positive && a % b < 0.0 { (a % b + b) % b } else { a % b }),
            |_, _| args.fail(remainder_by_zero),
        )),
        // A loop of its own has no branch on the sign, which is hard to predict.
        integral if !positive => with_integral!(integral, T => args.binary(
            |a: T, b: T| (b != 0).then(|| a.wrapping_rem(b)),
            |_, _| args.fail(remainder_by_zero),
        )),
        integral => with_integral!(integral, T => args.binary(
            |a: T, b: T| {
                let rest = (b != 0).then(|| a.wrapping_rem(b))?;
                // Java adds bytes and shorts as ints, so those do not wrap here.
                let sum = if size_of::<T>() < 4 { rest.widen() + b.widen() } else { rest.wrapping_add(b).widen() };
                Some(if rest < 0 { T::wrap(sum.wrapping_rem(b.widen())) } else { rest })
            },
            |_, _| args.fail(remainder_by_zero),
        )),
    }
}

/// Negates every value, or with `absolute` only the negative ones.
fn change_sign(args: &Args, absolute: bool) -> Result<ArrayRef> {
    match &args.result {
        Decimal(..) => decimals::change_sign(args, absolute),
        Float | Double => with_floating!(args.result, T => args.total(|a: T| if absolute { a.abs() } else { -a })),
        CalendarInterval => {
            args.unary(IntervalMonthDayNano::checked_neg, |a| calendar_overflow(args, a.wrapping_neg()))
        }
        other => with_integral!(other, T => args.unary(
            |a: T| if absolute { a.checked_abs() } else { a.checked_neg() },
            |a| match args.mode {
                Mode::Legacy if other.is_integral() => Ok(Some(a)),
                _ => args.fail_always(|| overflow(args)),
            },
        )),
    }
}
