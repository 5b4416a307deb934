//! Rounding, and functions of doubles.
//!
//! Java specifies the algorithms of fdlibm, from which the `libm` crate descends. The system's library differs from them
//! in the last bit.

use std::f64::consts;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::ScalarValue;

use super::TypedExpr;
use super::args::{Args, Floating, Integral, with_floating, with_integral};
use super::arithmetic::overflow;
use super::call::Call;
use super::function::{Function, join_names};
use super::signature::{DOUBLE, INT, NUMERIC, Param, Takes, unexpected_type};
use super::udf::Mode;
use crate::error::{Result, SqlError};
use crate::types::SparkType::*;
use crate::types::decimal::{self, DecimalText, MAX_PRECISION};
use crate::types::text::shortest_digits;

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
    let nearest = |names, kernel| {
        Function::scalar(names, &[NUMERIC, INT], to_scale)
            .defaults([TypedExpr::int(0)])
            .kernel(kernel)
            .can_fail()
            .nullable()
    };
    let directed = |names, kernel| {
        Function::scalar(names, &[&[Takes::Numeric, Takes::String], INT], floor_or_ceiling)
            .optional(1)
            .kernel(kernel)
            .can_fail()
            .nullable()
            .written_by(|name, args| {
                let name = if args.len() == 1 && name != "ceiling" { &name.to_uppercase() } else { name };
                format!("{name}({})", join_names(args))
            })
    };
    const SIGNED: &[Param] = &[&[Takes::Double, Takes::Interval]];
    vec![
        nearest(&["round"], |args| round(args, Rounding::HalfUp)),
        nearest(&["bround"], |args| round(args, Rounding::HalfEven)),
        directed(&["floor"], |args| round(args, Rounding::Floor)),
        directed(&["ceil", "ceiling"], |args| round(args, Rounding::Ceiling)),
        real!("rint", "rint", f64::round_ties_even),
        Function::simple(&["signum", "sign"], SIGNED, Double, |args| match &args.types[0] {
            Double => args.total(|x: f64| if x == 0.0 { x } else { x.signum() }),
            interval => with_integral!(interval, T => args.total(|x: T| x.widen().signum() as f64)),
        })
        .written_by(|name, args| format!("{}({})", if name == "sign" { name } else { "SIGNUM" }, join_names(args)))
        .nullable(),
        Function::scalar(&["pi"], &[], |_| Ok(TypedExpr::folded(consts::PI.into(), Double))).named("PI"),
        Function::scalar(&["e"], &[], |_| Ok(TypedExpr::folded(consts::E.into(), Double))).named("E"),
        real!("sqrt", "SQRT", f64::sqrt),
        real!("cbrt", "CBRT", libm::cbrt),
        real!("exp", "EXP", libm::exp),
        real!("expm1", "EXPM1", libm::expm1),
        // C's pow gives 1 for a base of 1 or -1 with an exponent that is not finite, and Java's NaN.
        binary!(&["pow", "power"], |x, y| Some(if x.abs() == 1.0 && !y.is_finite() {
            f64::NAN
        } else {
            libm::pow(x, y)
        }))
        .written_by(|name, args| format!("{}({})", if name == "pow" { name } else { "POWER" }, join_names(args))),
        logarithm!("ln", "ln", 0.0, libm::log),
        logarithm!("log10", "LOG10", 0.0, log10),
        logarithm!("log2", "LOG2", 0.0, |x: f64| libm::log(x) / consts::LN_2),
        logarithm!("log1p", "LOG1P", -1.0, libm::log1p),
        Function::scalar(&["log"], &[DOUBLE, DOUBLE], |call| {
            if call.args.len() == 1 { call.forward("ln") } else { call.returning(Double) }
        })
        .optional(1)
        .kernel(|args| {
            args.binary(
                |base: f64, x: f64| (!(base <= 0.0 || x <= 0.0)).then(|| libm::log(x) / libm::log(base)),
                |_, _| Ok(None),
            )
        })
        .written_by(|_, args| format!("LOG({}{})", if args.len() == 1 { "E(), " } else { "" }, join_names(args)))
        .nullable(),
        binary!(&["hypot"], |x, y| Some(x.hypot(y))).named("HYPOT"),
        real!("sin", "SIN", f64::sin),
        real!("cos", "COS", f64::cos),
        real!("tan", "TAN", f64::tan),
        real!("asin", "ASIN", libm::asin),
        real!("acos", "ACOS", libm::acos),
        real!("atan", "ATAN", libm::atan),
        binary!(&["atan2"], |y, x| Some(libm::atan2(y + 0.0, x + 0.0))).named("ATAN2"),
        real!("sinh", "SINH", libm::sinh),
        real!("cosh", "COSH", libm::cosh),
        real!("tanh", "TANH", libm::tanh),
        real!("degrees", "DEGREES", f64::to_degrees),
        real!("radians", "RADIANS", f64::to_radians),
        Function::simple(&["factorial"], &[INT], Long, |args| {
            args.unary(|n: i32| (0..=20).contains(&n).then(|| (1..=i64::from(n)).product::<i64>()), |_| Ok(None))
        })
        .nullable(),
    ]
}

/// In fdlibm's steps, from which `libm::log10` departs.
fn log10(x: f64) -> f64 {
    const LOG10_2_HIGH: f64 = f64::from_bits(0x3FD3_4413_509F_6000);
    const LOG10_2_LOW: f64 = f64::from_bits(0x3D59_FEF3_11F1_2B36);
    if !x.is_finite() {
        return x;
    }
    let exponent = libm::ilogb(x) + i32::from(x < 1.0);
    let twos = f64::from(exponent);
    twos * LOG10_2_LOW + consts::LOG10_E * libm::log(libm::scalbn(x, -exponent)) + twos * LOG10_2_HIGH
}

/// Resolves rounding to the number of digits after the point that the second argument gives.
fn to_scale(mut call: Call) -> Result<TypedExpr> {
    let digits = call.constant(1)?;
    call.args[1] = TypedExpr::folded(digits.clone(), Integer);
    let digits = if let ScalarValue::Int32(Some(digits)) = digits { digits.clamp(-100, 100) } else { 0 };
    let result = match *call.arg_type(0) {
        // Rounding up may add a digit.
        Decimal(precision, scale) if digits < 0 => decimal::bounded_type((precision - scale).max(-digits as u8) + 1, 0),
        Decimal(precision, scale) => {
            decimal::bounded_type(precision - scale + 1 + scale.min(digits as u8), scale.min(digits as u8))
        }
        ref other => other.clone(),
    };
    call.returning(result)
}

fn floor_or_ceiling(mut call: Call) -> Result<TypedExpr> {
    match (call.arg_type(0).clone(), call.args.len()) {
        (Long | Decimal(_, 0), 1) => Ok(call.args.remove(0)),
        (Decimal(..), 1) => {
            call.args.push(TypedExpr::int(0));
            to_scale(call)
        }
        (_, 1) => {
            call.coerce(0, &Double)?;
            call.returning(Long)
        }
        _ if call.args[1].constant()?.is_none_or(|digits| digits.is_null()) => Err(SqlError::new(
            "NON_FOLDABLE_ARGUMENT",
            format!("The scale of `{}` must be a constant INT.", call.name()),
        )),
        (number, _) => {
            let digits = match number {
                Float => Some((14, 7)),
                Double => Some((30, 15)),
                String => Some((38, 18)),
                _ => number.as_decimal(),
            };
            let (precision, scale) = digits.ok_or_else(|| unexpected_type(call.name(), 0, "decimal", &number))?;
            call.coerce(0, &Decimal(precision, scale))?;
            to_scale(call)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    HalfUp,
    HalfEven,
    Floor,
    Ceiling,
}

impl Rounding {
    /// `value` without its last `count` digits.
    fn drop_digits(self, value: i128, count: i64) -> i128 {
        // A divisor past all values acts like any other such.
        let divisor = if count > MAX_PRECISION.into() { i128::MAX } else { decimal::pow10(count as u8) };
        let value = if count > MAX_PRECISION.into() { value.signum() } else { value };
        match self {
            Self::Floor => value.div_euclid(divisor),
            Self::Ceiling => value.wrapping_neg().div_euclid(divisor).wrapping_neg(),
            Self::HalfEven if count > 0 && (value % divisor).abs() == divisor / 2 => {
                value / divisor + value / divisor % 2
            }
            Self::HalfUp | Self::HalfEven => decimal::divide_half_up(value, divisor),
        }
    }

    /// Rounds `value`, which has `scale`, to `digits` after the point. The result has that scale, but at least 0.
    fn apply(self, value: i128, scale: u8, digits: i32) -> Option<i128> {
        let kept = self.drop_digits(value, (i64::from(scale) - i64::from(digits)).max(0));
        if digits >= 0 || kept == 0 { Some(kept) } else { kept.checked_mul(10i128.checked_pow(digits.unsigned_abs())?) }
    }

    /// Rounds the decimal that `value` prints as, to the nearest.
    fn apply_to_double(self, value: f64, digits: i32) -> f64 {
        if let Ok(digits @ 0..=15) = u8::try_from(digits) {
            // Away from a tie, the error of one multiplication cannot change the outcome.
            let factor = decimal::pow10(digits) as i64 as f64;
            let scaled = value * factor;
            if scaled.abs() < 1e12 && (scaled - scaled.round()).abs() < 0.499 {
                return scaled.round() / factor + 0.0;
            }
        }
        let text = shortest_digits(value);
        let rounded = || {
            let number = DecimalText::parse(&text)?;
            let dropped = Some(number.scale() - i64::from(digits)).filter(|dropped| *dropped > 0)?;
            let unscaled = text.split_once('e')?.0.replace('.', "").parse().ok()?;
            format!("{}e{}", self.drop_digits(unscaled, dropped), -i64::from(digits)).parse().ok()
        };
        rounded().unwrap_or(value)
    }
}

fn round(args: &Args, rounding: Rounding) -> Result<ArrayRef> {
    if args.arrays.len() == 1 {
        return args.total(|x: f64| if rounding == Rounding::Floor { x.floor() } else { x.ceil() } as i64);
    }
    let digits = args.nullable::<i32>(1)(0).unwrap_or_default();
    match (&args.types[0], &args.result) {
        (Decimal(_, scale), Decimal(precision, _)) => args.unary(
            |value| decimal::fit(rounding.apply(value, *scale, digits)?, *precision),
            |value| {
                let message =
                    format!("{} cannot be rounded within {}.", decimal::display(value, *scale), args.result.sql());
                Err(SqlError::new("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", message))
            },
        ),
        (Float | Double, _) => {
            with_floating!(args.result, T => args.map(|x: T| T::narrow(rounding.apply_to_double(x.widen(), digits))))
        }
        (integral, _) => with_integral!(integral, T => args.try_map(|value: T| {
            let rounded = rounding.apply(value.widen().into(), 0, digits).unwrap_or_default();
            match T::narrow(rounded as i64).filter(|_| decimal::is_narrow(rounded)) {
                None if args.mode == Mode::Legacy => Ok(Some(T::wrap(rounded as i64))),
                exact => args.or_fail(exact, || overflow(args)),
            }
        })),
    }
}
