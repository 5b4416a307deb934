//! Rounding to a number of digits, to the nearest or in one direction.

use datafusion::arrow::array::ArrayRef;
use datafusion::common::ScalarValue;

use super::{mostly, quick};
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::{Args, Floating, Integral, natives, with_floating, with_integral};
use crate::functions::arithmetic::overflow;
use crate::functions::call::Call;
use crate::functions::function::{Function, join_names};
use crate::functions::signature::{ANY, INT, NUMERIC, unexpected_type};
use crate::functions::udf::Mode;
use crate::types::SparkType::*;
use crate::types::decimal::{self, MAX_PRECISION};
use crate::types::floating::Digits;

pub(super) fn functions() -> Vec<Function> {
    let nearest = |names, kernel| {
        Function::scalar(names, &[NUMERIC, INT], to_scale)
            .defaults([TypedExpr::int(0)])
            .kernel(kernel)
            .can_fail()
            .nullable()
    };
    let directed = |names, kernel| {
        Function::scalar(names, &[ANY, ANY], floor_or_ceiling)
            .optional(1)
            .kernel(kernel)
            .can_fail()
            .nullable()
            .written_by(|name, args| {
                let name = if args.len() == 1 && name != "ceiling" { &name.to_uppercase() } else { name };
                format!("{name}({})", join_names(args))
            })
    };
    vec![
        nearest(&["round"], |args| round(args, Rounding::HalfUp)),
        nearest(&["bround"], |args| round(args, Rounding::HalfEven)),
        directed(&["floor"], |args| round(args, Rounding::Floor)),
        directed(&["ceil", "ceiling"], |args| round(args, Rounding::Ceiling)),
    ]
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
    if let Some(digits) = call.args.get(1)
        && (digits.data_type != Integer || digits.constant()?.is_none_or(|digits| digits.is_null()))
    {
        let message = format!("The scale of `{}` must be a constant INT.", call.name());
        return Err(SqlError::new("NON_FOLDABLE_ARGUMENT", message));
    } else if *call.arg_type(0) != String && (*call.arg_type(0) != Null || call.args.len() == 1) {
        call.conform(0, NUMERIC)?;
    }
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
        (number, _) => {
            let digits = match number {
                Float => Some((14, 7)),
                Double => Some((30, 15)),
                String | Null => Some((38, 18)),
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
    #[inline]
    fn drop_digits(self, value: i128, count: i64) -> i128 {
        // A divisor past all values acts like any other such.
        let divisor = if count > MAX_PRECISION.into() { i128::MAX } else { decimal::pow10(count as u8) };
        let value = if count > MAX_PRECISION.into() { value.signum() } else { value };
        let floor = |value: i128| match (i64::try_from(value), i64::try_from(divisor)) {
            (Ok(value), Ok(divisor)) => value.div_euclid(divisor).into(),
            _ => value.div_euclid(divisor),
        };
        match self {
            Self::Floor => floor(value),
            Self::Ceiling => floor(value.wrapping_neg()).wrapping_neg(),
            Self::HalfEven => decimal::divide_half_even(value, divisor),
            Self::HalfUp => decimal::divide_half_up(value, divisor),
        }
    }

    /// Rounds `value`, which has `scale`, to `digits` after the point. The result has that scale, but at least 0.
    #[inline]
    fn apply(self, value: i128, scale: u8, digits: i32) -> Option<i128> {
        let kept = self.drop_digits(value, (i64::from(scale) - i64::from(digits)).max(0));
        if digits >= 0 || kept == 0 { Some(kept) } else { kept.checked_mul(10i128.checked_pow(digits.unsigned_abs())?) }
    }

    /// Rounds the decimal that `value` prints as, to the nearest.
    #[inline]
    fn apply_to_double(self, value: f64, digits: i32) -> f64 {
        if let Ok(scale) = u8::try_from(digits)
            && let Some(rounded) = decimal::clearly_rounded(value, scale)
        {
            return decimal::to_f64(rounded.into(), scale);
        } else if value == 0.0 || !value.is_finite() {
            return value + 0.0;
        }
        let printed = Digits::of(value);
        match -i64::from(printed.exponent) - i64::from(digits) {
            ..=0 => value,
            dropped => decimal::nearest(self.drop_digits(printed.signed_like(value), dropped), -i64::from(digits)),
        }
    }
}

fn round(args: &Args, rounding: Rounding) -> Result<ArrayRef> {
    if args.arrays.len() == 1 {
        return args.total(|x: f64| if rounding == Rounding::Floor { x.floor() } else { x.ceil() } as i64);
    }
    let digits = args.nullable::<i32>(1)(0).unwrap_or_default();
    match (&args.types[0], &args.result) {
        // The commonest case. A value of 64 bits always fits afterwards, since the result has a digit to spare.
        (Decimal(_, scale), _)
            if rounding == Rounding::HalfUp
                && digits >= 0
                && let dropped @ 1..=18 = i32::from(*scale) - digits
                && natives::<i128>(&args.arrays[0]).iter().fold(true, |all, it| all & decimal::is_narrow(*it)) =>
        {
            let divisor = decimal::pow10(dropped as u8) as i64;
            args.total(|value: i128| decimal::narrow_divide_half_up(value as i64, divisor))
        }
        (Decimal(_, scale), Decimal(precision, _)) => args.unary(
            |value| decimal::fit(rounding.apply(value, *scale, digits)?, *precision),
            |value| {
                let message =
                    format!("{} cannot be rounded within {}.", decimal::display(value, *scale), args.result.sql());
                Err(SqlError::new("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", message))
            },
        ),
        (Double, _) if (0..=18).contains(&digits) => {
            let scale = decimal::pow10(digits as u8) as f64;
            mostly(args, |x| quick::round(x, scale), |x| Some(rounding.apply_to_double(x, digits)))
        }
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
