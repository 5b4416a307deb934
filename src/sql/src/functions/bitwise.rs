//! Operators and functions on the bits of integers.

use datafusion::arrow::array::ArrayRef;
use datafusion::logical_expr::{Operator, binary_expr};

use super::TypedExpr;
use super::args::{Args, Integral, with_integral};
use super::arithmetic::operand_type;
use super::call::Call;
use super::function::{Function, fill, join_names};
use super::signature::{ANY, BIGINT, INT, INTEGRAL, Param, Takes, unexpected_type};
use crate::error::{Result, SqlError};
use crate::types::SparkType;

const INT_OR_BIGINT: Param = &[Takes::Int, Takes::Bigint];

/// How many numbers share a bitmap.
const BITMAP_BITS: i64 = 32_768;

pub(super) fn functions() -> Vec<Function> {
    let shifter = |names, kernel| {
        Function::scalar(names, &[INT_OR_BIGINT, INT], |call| call.returning_same()).kernel(kernel).written_by(
            |name, args| {
                if name.starts_with("shift") {
                    format!("{name}({})", join_names(args))
                } else {
                    fill(&format!("({{}} {name} {{}})"), args)
                }
            },
        )
    };
    vec![
        Function::scalar(&["&"], &[ANY, ANY], |call| combine(call, Operator::BitwiseAnd)).written("({} & {})"),
        Function::scalar(&["|"], &[ANY, ANY], |call| combine(call, Operator::BitwiseOr)).written("({} | {})"),
        Function::scalar(&["^"], &[ANY, ANY], |call| combine(call, Operator::BitwiseXor)).written("({} ^ {})"),
        Function::scalar(&["~"], &[INTEGRAL], |call| call.returning_same())
            .kernel(|args| with_integral!(args.result, T => args.total(|a: T| !a)))
            .written("~{}"),
        shifter(&["shiftleft", "<<"], |args| shift(args, i32::wrapping_shl, i64::wrapping_shl)),
        shifter(&["shiftright", ">>"], |args| shift(args, i32::wrapping_shr, i64::wrapping_shr)),
        shifter(&["shiftrightunsigned", ">>>"], |args| {
            shift(args, |a, by| (a as u32).wrapping_shr(by) as i32, |a, by| (a as u64).wrapping_shr(by) as i64)
        }),
        Function::simple(&["bit_count"], &[&[Takes::Integral, Takes::Boolean]], SparkType::Integer, |args| match &args
            .types[0]
        {
            SparkType::Boolean => args.map(|a: bool| i32::from(a)),
            integral => with_integral!(integral, T => args.total(|a: T| a.widen().count_ones() as i32)),
        }),
        Function::simple(&["bit_get", "getbit"], &[INTEGRAL, INT], SparkType::Byte, |args| {
            with_integral!(args.types[0], T => args.binary(
                |value: T, at: i32| (0..T::BITS as i32).contains(&at).then(|| (value.widen() >> at) as i8 & 1),
                |_, at| {
                    let message = format!("A {} has no bit at the position {at}.", args.types[0].sql());
                    Err(SqlError::new("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", message))
                },
            ))
        })
        .can_fail(),
        Function::simple(&["bitmap_bucket_number"], &[BIGINT], SparkType::Long, |args| {
            args.total(|value: i64| if value > 0 { (value - 1) / BITMAP_BITS + 1 } else { value / BITMAP_BITS })
        }),
        Function::simple(&["bitmap_bit_position"], &[BIGINT], SparkType::Long, |args| {
            args.total(|value: i64| if value > 0 { value - 1 } else { value.wrapping_neg() } % BITMAP_BITS)
        }),
        Function::scalar(&["bitmap_count"], &[ANY], |call| match call.arg_type(0) {
            SparkType::Binary => call.returning(SparkType::Long),
            other => Err(unexpected_type(call.name(), 0, "binary", other)),
        })
        .kernel(|args| {
            args.map(|bitmap: &[u8]| {
                let (words, rest) = bitmap.as_chunks();
                let words = words.iter().map(|word| u64::from_ne_bytes(*word));
                words
                    .chain(rest.iter().map(|byte| (*byte).into()))
                    .map(|word| i64::from(word.count_ones()))
                    .sum::<i64>()
            })
        }),
    ]
}

fn combine(mut call: Call, operator: Operator) -> Result<TypedExpr> {
    let result = operand_type(&mut call, SparkType::is_integral, SparkType::Integer)?;
    let details = call.like_args(&result, call.has_no_null());
    let [left, right] = call.take()?;
    Ok(TypedExpr::new(binary_expr(left.expr, operator, right.expr), result).with(details))
}

/// As in Java, only the low bits of the distance count.
fn shift(args: &Args, int: impl Fn(i32, u32) -> i32, long: impl Fn(i64, u32) -> i64) -> Result<ArrayRef> {
    match args.result {
        SparkType::Integer => args.binary(|a, by: i32| Some(int(a, by as u32)), |_, _| Ok(None)),
        _ => args.binary(|a, by: i32| Some(long(a, by as u32)), |_, _| Ok(None)),
    }
}
