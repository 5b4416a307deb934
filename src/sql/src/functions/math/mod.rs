//! Functions of doubles, and numbers in other bases.

mod quick;
mod rounding;
mod sine;
pub(super) mod strict;

use std::f64::consts;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::DataType;

use super::TypedExpr;
use super::args::{Args, Integral, Row, natives, primitive_array, with_integral};
use super::call::{Call, different_types};
use super::function::{Function, join_names};
use super::signature::{BIGINT, DOUBLE, INT, Param, STRING, Takes};
use super::simd;
use crate::error::{Result, SqlError};
use crate::types::SparkType::{Double, Long, String};

const DOUBLE_OR_INTERVAL: Param = &[Takes::Double, Takes::Interval];

pub(super) fn functions() -> Vec<Function> {
    // Spark writes most of these in capitals in a column name.
    macro_rules! real {
        ($name:literal, $written:literal, $f:expr) => {
            Function::simple(&[$name], &[DOUBLE], Double, |args| args.total::<f64, f64>($f)).named($written).nullable()
        };
    }
    macro_rules! logarithm {
        ($name:literal, $written:literal, $above:literal, $f:expr) => {
            Function::simple(&[$name], &[DOUBLE], Double, |args| {
                args.unary(|x: f64| (x > $above || x.is_nan()).then(|| $f(x)), |_| Ok(None))
            })
            .named($written)
            .nullable()
        };
    }
    macro_rules! binary {
        ($names:expr, $f:expr) => {
            Function::simple($names, &[DOUBLE, DOUBLE], Double, |args| {
                args.binary::<f64, f64, f64>($f, |_, _| Ok(None))
            })
        };
    }
    let others = [
        real!("rint", "rint", f64::round_ties_even),
        Function::simple(&["signum", "sign"], &[DOUBLE_OR_INTERVAL], Double, |args| match &args.types[0] {
            Double => args.total(|x: f64| if x == 0.0 { x } else { x.signum() }),
            interval => with_integral!(interval, T => args.total(|x: T| x.widen().signum() as f64)),
        })
        .written_by(|name, args| format!("{}({})", if name == "sign" { name } else { "SIGNUM" }, join_names(args)))
        .nullable(),
        Function::scalar(&["pi"], &[], |_| Ok(TypedExpr::folded(consts::PI.into(), Double))).named("PI"),
        Function::scalar(&["e"], &[], |_| Ok(TypedExpr::folded(consts::E.into(), Double))).named("E"),
        Function::simple(&["sqrt"], &[DOUBLE], Double, |args| mostly(args, f64::sqrt, |x| Some(x.sqrt())))
            .named("SQRT")
            .nullable(),
        real!("cbrt", "CBRT", strict::cbrt),
        real!("exp", "EXP", libm::exp),
        real!("expm1", "EXPM1", libm::expm1),
        Function::simple(&["pow", "power"], &[DOUBLE, DOUBLE], Double, power)
            .written_by(|name, args| format!("{}({})", if name == "pow" { name } else { "POWER" }, join_names(args))),
        Function::simple(&["ln"], &[DOUBLE], Double, |args| {
            mostly(args, quick::log, |x| (x > 0.0 || x.is_nan()).then(|| strict::log(x)))
        })
        .named("ln")
        .nullable(),
        logarithm!("log10", "LOG10", 0.0, strict::log10),
        logarithm!("log2", "LOG2", 0.0, |x: f64| strict::log(x) / consts::LN_2),
        logarithm!("log1p", "LOG1P", -1.0, strict::log1p),
        Function::scalar(&["log"], &[DOUBLE, DOUBLE], |call| {
            if call.args.len() == 1 { call.forward("ln") } else { call.returning(Double) }
        })
        .optional(1)
        .kernel(|args| {
            args.binary(
                |base: f64, x: f64| (!(base <= 0.0 || x <= 0.0)).then(|| strict::log(x) / strict::log(base)),
                |_, _| Ok(None),
            )
        })
        .written_by(|_, args| format!("LOG({}{})", if args.len() == 1 { "E(), " } else { "" }, join_names(args)))
        .nullable(),
        binary!(&["hypot"], |x, y| Some(strict::hypot(x, y))).named("HYPOT"),
        Function::simple(&["sin"], &[DOUBLE], Double, |args| sine(args, 0, f64::sin)).named("SIN").nullable(),
        Function::simple(&["cos"], &[DOUBLE], Double, |args| sine(args, 1, f64::cos)).named("COS").nullable(),
        real!("tan", "TAN", f64::tan),
        real!("cot", "COT", |x| 1.0 / x.tan()),
        real!("sec", "SEC", |x| 1.0 / x.cos()),
        real!("csc", "CSC", |x| 1.0 / x.sin()),
        real!("asin", "ASIN", libm::asin),
        real!("acos", "ACOS", libm::acos),
        real!("atan", "ATAN", libm::atan),
        binary!(&["atan2"], |y, x| Some(libm::atan2(y + 0.0, x + 0.0))).named("ATAN2"),
        real!("sinh", "SINH", strict::sinh),
        real!("cosh", "COSH", strict::cosh),
        real!("tanh", "TANH", strict::tanh),
        real!("asinh", "ASINH", |x| match x.abs() >= f64::MAX.sqrt() {
            true => (strict::log(x.abs()) + consts::LN_2).copysign(x),
            false => strict::log(x + (x * x + 1.0).sqrt()),
        }),
        real!("acosh", "ACOSH", |x| match x {
            _ if x >= f64::MAX.sqrt() => strict::log(x) + consts::LN_2,
            ..1.0 => f64::NAN,
            _ => strict::log(x + (x * x - 1.0).sqrt()),
        }),
        real!("atanh", "ATANH", |x| 0.5 * (strict::log1p(x) - strict::log1p(-x))),
        real!("degrees", "DEGREES", f64::to_degrees),
        real!("radians", "RADIANS", f64::to_radians),
        Function::simple(&["factorial"], &[INT], Long, |args| {
            args.unary(|n: i32| (0..=20).contains(&n).then(|| (1..=i64::from(n)).product::<i64>()), |_| Ok(None))
        })
        .nullable(),
        Function::scalar(
            &["width_bucket"],
            &[DOUBLE_OR_INTERVAL, DOUBLE_OR_INTERVAL, DOUBLE_OR_INTERVAL, BIGINT],
            of_one_kind,
        )
        .kernel(|args| match &args.types[0] {
            Double => width_bucket(args, args.reader(0)),
            interval => with_integral!(interval, T => {
                let read = args.reader::<(T, T, T)>(0);
                width_bucket(args, |row| <[T; 3]>::from(read(row)).map(|value| value.widen() as f64).into())
            }),
        })
        .nullable(),
        Function::simple(&["bin"], &[BIGINT], String, |args| {
            args.write(|value: i64, out| write_digits(out, value as u64, 2))
        }),
        Function::simple(&["conv"], &[STRING, INT, INT], String, convert_base).can_fail().nullable(),
    ];
    rounding::functions().into_iter().chain(others).collect()
}

/// Applies `quick` to the first argument, and `exact` where that gives NaN.
fn mostly(args: &Args, quick: impl Fn(f64) -> f64, exact: impl Fn(f64) -> Option<f64>) -> Result<ArrayRef> {
    Ok(completed(args, simd::map(&natives(&args.expanded(0)?), quick), exact))
}

fn sine(args: &Args, quarters: usize, exact: fn(f64) -> f64) -> Result<ArrayRef> {
    let angles = natives(&args.expanded(0)?);
    Ok(completed(
        args,
        simd::widest(
            #[inline(always)]
            || sine::sines(&angles, quarters),
        ),
        |x| Some(exact(x)),
    ))
}

/// The array of `values`, with what `exact` gives for its row in the place of each NaN.
fn completed<'a, I: Row<'a>>(args: &'a Args, mut values: Vec<f64>, exact: impl Fn(I) -> Option<f64>) -> ArrayRef {
    const BLOCK: usize = 32;
    let (read, mut is_valid) = (args.complete_rows(), None);
    // A whole block is tested at once.
    let blocks = values.chunks_mut(BLOCK).enumerate();
    let blocks = blocks.filter(|(_, block)| block.iter().fold(false, |any, value| any | value.is_nan()));
    let rows = blocks.flat_map(|(number, block)| (number * BLOCK..).zip(block));
    for (row, value) in rows.filter(|(_, value)| value.is_nan()) {
        match read(row).map(&exact) {
            Some(Some(found)) => *value = found,
            Some(None) => is_valid.get_or_insert_with(|| vec![true; args.rows])[row] = false,
            None => {}
        }
    }
    let nulls = NullBuffer::union(args.nulls().as_ref(), is_valid.map(NullBuffer::from).as_ref());
    primitive_array(values, nulls, DataType::Float64)
}

fn power(args: &Args) -> Result<ArrayRef> {
    // C's pow gives 1 for a base of 1 or -1 with an exponent that is not finite, and Java's NaN.
    let exact = |x: f64, y: f64| Some(if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { libm::pow(x, y) });
    if matches!(natives::<f64>(&args.arrays[1])[..], [y] if !quick::is_general_exponent(y)) {
        return args.binary(exact, |_, _| Ok(None));
    }
    let column = |index: usize| match natives::<f64>(&args.arrays[index]) {
        constant if constant.len() == 1 => vec![constant[0]; args.rows].into(),
        values => values,
    };
    let (bases, exponents) = (column(0), column(1));
    let powers = simd::widest(
        #[inline(always)]
        || quick::pow(&bases, &exponents),
    );
    Ok(completed(args, powers, |(x, y): (f64, f64)| exact(x, y)))
}

fn of_one_kind(call: Call) -> Result<TypedExpr> {
    let types: Vec<_> = call.args[..3].iter().map(|arg| arg.data_type.clone()).collect();
    if types.iter().any(|other| other.to_arrow() != types[0].to_arrow()) {
        return Err(different_types(call.name(), &types));
    }
    call.returning(Long)
}

fn width_bucket(args: &Args, read: impl Fn(usize) -> (f64, f64, f64)) -> Result<ArrayRef> {
    let count = args.reader::<i64>(3);
    args.try_rows(|row| {
        let ((value, first, last), count) = (read(row), count(row));
        if !(1..i64::MAX).contains(&count) || value.is_nan() || first == last || !first.is_finite() || !last.is_finite()
        {
            return Ok(None);
        }
        // Buckets that count downward are those of the negated values.
        let [value, first, last] = [value, first, last].map(|bound| if first < last { bound } else { -bound });
        Ok(Some(match value {
            _ if value < first => 0,
            _ if value >= last => count + 1,
            _ => ((count as f64 * (value - first) / (last - first)) as i64).wrapping_add(1),
        }))
    })
}

#[inline]
fn write_digits(out: &mut std::string::String, mut value: u64, base: u32) {
    let (mut digits, mut start) = ([0; 64], 64);
    while value != 0 || start == digits.len() {
        start -= 1;
        digits[start] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(value % u64::from(base)) as usize];
        value /= u64::from(base);
    }
    out.push_str(str::from_utf8(&digits[start..]).unwrap_or_default());
}

/// The number is unsigned and of 64 bits, unless the second base is negative. It ends at the first other character.
fn convert_base(args: &Args) -> Result<ArrayRef> {
    args.try_write(|(text, from, to): (&str, i32, i32), out: &mut std::string::String| {
        let text = text.trim_matches(' ');
        if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&to.unsigned_abs()) {
            return Ok(None);
        }
        let (is_negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
        let mut digits = digits.bytes().map_while(|digit| char::from(digit).to_digit(from as u32));
        let value = digits.try_fold(0, |value: u64, digit| value.checked_mul(from as u64)?.checked_add(digit.into()));
        let overflow = || SqlError::new("ARITHMETIC_OVERFLOW", format!("{text} has more than 64 bits, in `conv`."));
        let value = args.or_fail(value, overflow)?.unwrap_or(u64::MAX) as i64;
        let magnitude = match (to < 0, is_negative) {
            (true, _) => value.unsigned_abs(),
            (false, true) if value < 0 => u64::MAX,
            (false, true) => -value as u64,
            (false, false) => value as u64,
        };
        out.extend((to < 0 && (is_negative || value < 0)).then_some('-'));
        write_digits(out, magnitude, to.unsigned_abs());
        Ok(Some(()))
    })
}
