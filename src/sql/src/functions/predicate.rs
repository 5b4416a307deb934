//! Comparisons, logic, `IN` and `LIKE`. They become DataFusion's own expressions, on which it joins and prunes.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{Float32Type, Float64Type};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, Like, Operator, binary_expr};

use super::arithmetic::{match_operands, operand_type};
use super::call::{Call, different_types, require_order};
use super::function::{Function, fill};
use super::nested::{have_one_shape, map_children, sorted_maps};
use super::signature::{ANY, BOOLEAN, DOUBLE, STRING};
use super::{TypedExpr, coerce, try_cast};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::SparkType::{self, *};
use crate::types::decimal::{self, DecimalText};
use crate::types::{Details, common_type};

pub(super) fn functions() -> Vec<Function> {
    let binary = |names, resolver| Function::scalar(names, &[ANY, ANY], resolver);
    let matcher = |names, resolver| {
        Function::scalar(names, &[STRING, STRING, STRING], resolver).optional(1).written_by(|name, args| {
            let escape = args.get(2).filter(|(escape, _)| escape != "\\");
            let escape = escape.map(|(escape, _)| format!(" ESCAPE '{escape}'")).unwrap_or_default();
            if name == "like" { fill("{} LIKE {}", args) + &escape } else { fill("ilike({}, {})", args) }
        })
    };
    vec![
        binary(&["=", "=="], |call| compare(call, Operator::Eq)).written_by(equality_name),
        binary(&["!=", "<>"], |call| compare(call, Operator::NotEq))
            .written_by(|_, args| format!("(NOT {})", equality_name("=", args))),
        binary(&["<"], |call| compare(call, Operator::Lt)).written_by(inequality_name),
        binary(&["<="], |call| compare(call, Operator::LtEq)).written_by(inequality_name),
        binary(&[">"], |call| compare(call, Operator::Gt)).written_by(inequality_name),
        binary(&[">="], |call| compare(call, Operator::GtEq)).written_by(inequality_name),
        binary(&["<=>"], |call| compare(call, Operator::IsNotDistinctFrom)).written_by(equality_name).never_null(),
        binary(&["equal_null"], |call| call.forward("<=>")),
        Function::scalar(&["between"], &[ANY, ANY, ANY], |mut call| {
            let [value, low, high] = call.take()?;
            call.call("and", [call.call(">=", [value.clone(), low])?, call.call("<=", [value, high])?])
        }),
        binary(&["and"], |call| connect(call, Operator::And)).written("({} AND {})"),
        binary(&["or"], |call| connect(call, Operator::Or)).written("({} OR {})"),
        Function::scalar(&["not", "!"], &[BOOLEAN], |call| test(call, Expr::Not)).written("(NOT {})"),
        Function::scalar(&["isnull"], &[ANY], |call| test(call, Expr::IsNull)).written("({} IS NULL)").never_null(),
        Function::scalar(&["isnotnull"], &[ANY], |call| test(call, Expr::IsNotNull))
            .written("({} IS NOT NULL)")
            .never_null(),
        Function::simple(&["isnan"], &[DOUBLE], Boolean, |args| {
            let value = args.nullable::<f64>(0);
            args.collect(|row| Ok(Some(value(row).is_some_and(f64::is_nan))))
        })
        .sees_nulls()
        .never_null(),
        matcher(&["like"], like),
        matcher(&["ilike"], |mut call| {
            (0..2).try_for_each(|index| call.map_arg(index, |call, text| call.call("lower", [text])))?;
            like(call)
        }),
        Function::simple(&["like_pattern"], &[STRING, STRING], String, |args| {
            args.try_map(|(pattern, escape)| like_pattern(pattern, escape).map(Some))
        })
        .can_fail()
        .internal(),
        Function::scalar(&["normalize"], &[ANY], |call| call.returning_same())
            .kernel(|args| normalize_array(Arc::clone(&args.arrays[0]), &args.result))
            .internal(),
    ]
}

/// Spark rewrites a boolean that is compared with the literal 1 or 0, and the column name shows it.
fn equality_name(operator: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
    let is_null_safe = operator == "<=>";
    if let [(flag, Boolean), (number, kind)] | [(number, kind), (flag, Boolean)] = args
        && kind.is_numeric()
        && let Ok(number @ (0.0 | 1.0)) = number.parse::<f64>()
    {
        let test = if number == 0.0 { format!("(NOT {flag})") } else { flag.clone() };
        return if is_null_safe { format!("(({flag} IS NOT NULL) AND {test})") } else { test };
    }
    fill(if is_null_safe { "({} <=> {})" } else { "({} = {})" }, args)
}

/// Spark rounds a decimal literal that bounds an integer, and the column name shows it: `i < 1.5` is `(i < 2)`.
fn inequality_name(operator: &str, args: &[(std::string::String, SparkType)]) -> std::string::String {
    let mut args = args.to_vec();
    if let [left, right] = &mut args[..] {
        let rounds_up = matches!(operator, "<" | ">=");
        round_bound(right, &left.1, rounds_up);
        round_bound(left, &right.1, !rounds_up);
    }
    fill(&format!("({{}} {operator} {{}})"), &args)
}

fn round_bound((name, data_type): &mut (std::string::String, SparkType), other: &SparkType, up: bool) {
    if let Decimal(precision, scale) = *data_type
        && other.is_integral()
        && let Some(value) = DecimalText::parse(name).and_then(|number| number.to_unscaled(precision, scale))
    {
        let one = decimal::pow10(scale);
        *name = (value.div_euclid(one) + i128::from(up && value % one != 0)).to_string();
    }
}

fn condition(expr: Expr, not_null: bool) -> TypedExpr {
    TypedExpr::new(expr, Boolean).with(Details::new(not_null))
}

fn test(mut call: Call, make: fn(Box<Expr>) -> Expr) -> Result<TypedExpr> {
    let [operand] = call.take()?;
    Ok(condition(make(Box::new(operand.expr)), operand.details.not_null))
}

fn connect(mut call: Call, operator: Operator) -> Result<TypedExpr> {
    operand_type(&mut call, |operand| *operand == Boolean, Boolean)?;
    let [left, right] = call.take()?;
    Ok(condition(binary_expr(left.expr, operator, right.expr), left.details.not_null && right.details.not_null))
}

fn compare(call: Call, operator: Operator) -> Result<TypedExpr> {
    let is_equality = matches!(operator, Operator::Eq | Operator::NotEq | Operator::IsNotDistinctFrom);
    let (left, right) = comparison_operands(call, is_equality)?;
    Ok(condition(binary_expr(left.expr, operator, right.expr), left.details.not_null && right.details.not_null))
}

/// The two sides of `left = right`, with one type and in the form in which Arrow compares them as Spark does.
pub fn comparable(left: TypedExpr, right: TypedExpr, conf: &SqlConf) -> Result<(TypedExpr, TypedExpr)> {
    comparison_operands(Call::of("=", [left, right], conf)?, true)
}

fn comparison_operands(mut call: Call, is_equality: bool) -> Result<(TypedExpr, TypedExpr)> {
    let types = [call.arg_type(0).clone(), call.arg_type(1).clone()];
    let special = match &types {
        [Null, Null] => Some(Boolean),
        [Struct(_), Struct(_)] if have_one_shape(&types[0], &types[1]) => Some(types[0].clone()),
        _ if call.conf.ansi => None,
        [String, Decimal(_, 1..)] | [Decimal(_, 1..), String] => Some(Double),
        [String, other] | [other, String] if other.is_atomic() && !other.is_ansi_interval() => Some(other.clone()),
        [Boolean, number] | [number, Boolean] if is_equality && number.is_numeric() => Some(number.clone()),
        _ => None,
    };
    if let Some(common) = special {
        (0..2).try_for_each(|index| call.coerce(index, &common))?;
    }
    for (column, constant) in [(0, 1), (1, 0)] {
        if let Some(exact) = exactly_as(&call.args[constant], call.arg_type(column), call.conf) {
            call.args[constant] = exact;
        }
    }
    match_operands(&mut call)?;
    if let (Decimal(p1, s1), Decimal(p2, s2)) = (call.arg_type(0), call.arg_type(1)) {
        let common = decimal::wider_type((*p1, *s1), (*p2, *s2));
        (0..2).try_for_each(|index| call.coerce(index, &common))?;
    }
    call.require_order(call.arg_type(0))?;
    let [left, right] = call.take()?;
    Ok((normalize(left), normalize(right)))
}

/// An integer or decimal `constant` as a `target`, if that loses nothing. A column that it is compared with then
/// needs no cast.
fn exactly_as(constant: &TypedExpr, target: &SparkType, conf: &SqlConf) -> Option<TypedExpr> {
    let (original, ours, theirs) = (constant.value()?, constant.data_type.as_decimal()?, target.as_decimal()?);
    // Past 38 digits Spark rounds the operands, and the comparison is not the exact one.
    if decimal::wider_type(ours, theirs).as_decimal()?.1 < ours.1.max(theirs.1) {
        return None;
    }
    let converted = try_cast(constant.clone(), target, conf).ok()?;
    let is_exact = try_cast(converted.clone(), &constant.data_type, conf).ok()?.value()? == original;
    is_exact.then(|| converted.with(constant.details.clone()))
}

/// `value IN (list)`.
pub fn in_list(value: TypedExpr, list: Vec<TypedExpr>, conf: &SqlConf) -> Result<TypedExpr> {
    let mut types: Vec<_> = std::iter::once(&value).chain(&list).map(|item| item.data_type.clone()).collect();
    types.dedup();
    let (common, list) = match list.iter().map(|item| exactly_as(item, &value.data_type, conf)).collect() {
        Some(exact) => (value.data_type.clone(), exact),
        None if types.iter().all(|other| have_one_shape(&types[0], other)) => (value.data_type.clone(), list),
        None => (common_type(&types, conf).ok_or_else(|| different_types("in", &types))?, list),
    };
    require_order("in", &common)?;
    if common == Null {
        return TypedExpr::null_of(Boolean);
    }
    let key = |item| Ok(normalize(coerce(item, &common, conf)?));
    let (value, list) = (key(value)?, list.into_iter().map(key).collect::<Result<Vec<_>>>()?);
    let not_null = list.iter().chain([&value]).all(|item| item.details.not_null);
    Ok(condition(value.expr.in_list(list.into_iter().map(|item| item.expr).collect(), false), not_null))
}

/// Makes `key` fit for comparing, grouping, joining and sorting. To Spark, -0.0 is 0.0 and every NaN is the same,
/// largest value; Arrow goes by their bits. And the order of a map's entries does not count.
pub fn normalize(key: TypedExpr) -> TypedExpr {
    if !key.data_type.contains(has_several_forms) {
        return key;
    }
    let conf = SqlConf::default();
    Call::of("normalize", [key], &conf).and_then(Call::resolve).expect("`normalize` takes any one value")
}

fn has_several_forms(data_type: &SparkType) -> bool {
    matches!(data_type, Float | Double | Map(..))
}

pub(super) fn normalize_array(array: ArrayRef, data_type: &SparkType) -> Result<ArrayRef> {
    // Adding zero turns -0.0 into 0.0 and changes nothing else.
    Ok(match data_type {
        Float => Arc::new(
            array
                .as_primitive::<Float32Type>()
                .unary::<_, Float32Type>(|a| if a.is_nan() { f32::NAN } else { a + 0.0 }),
        ),
        Double => Arc::new(
            array
                .as_primitive::<Float64Type>()
                .unary::<_, Float64Type>(|a| if a.is_nan() { f64::NAN } else { a + 0.0 }),
        ),
        nested if nested.contains(has_several_forms) => {
            let array = if let Map(key, _) = nested { sorted_maps(&array, key)? } else { array };
            map_children(&array, nested, nested, |child, child_type, _| normalize_array(child, child_type))?
        }
        _ => array,
    })
}

fn like(mut call: Call) -> Result<TypedExpr> {
    let not_null = call.has_no_null();
    let escape = if call.args.len() == 3 { call.constant(2)? } else { ScalarValue::from("\\") };
    let escape = escape.try_as_str().flatten().filter(|escape| escape.chars().count() == 1);
    let escape = escape.ok_or_else(|| SqlError::new("INVALID_ESCAPE_CHAR", "The escape must be one character."))?;
    call.args.truncate(2);
    let [text, pattern] = call.take()?;
    let pattern = call.call("like_pattern", [pattern, TypedExpr::string(escape)])?;
    Ok(condition(Expr::Like(Like::new(false, Box::new(text.expr), Box::new(pattern.expr), None, false)), not_null))
}

/// Checks `pattern` as Spark does, and rewrites it to escape with a backslash, as Arrow does.
fn like_pattern(pattern: &str, escape: &str) -> Result<std::string::String> {
    let invalid = |subclass: &str, problem: &str| {
        let message = format!("The format is invalid: '{pattern}'. The escape character is not allowed {problem}.");
        SqlError::new(format!("INVALID_FORMAT.{subclass}"), message)
    };
    let mut rewritten = std::string::String::with_capacity(pattern.len());
    let mut chars = pattern.chars();
    while let Some(next) = chars.next() {
        let is_escaped = escape.starts_with(next);
        let next = match is_escaped.then(|| chars.next()) {
            None => next,
            Some(Some(escaped)) if matches!(escaped, '%' | '_') || escape.starts_with(escaped) => escaped,
            Some(Some(other)) => return Err(invalid("ESC_IN_THE_MIDDLE", &format!("to precede '{other}'"))),
            Some(None) => return Err(invalid("ESC_AT_THE_END", "at the end")),
        };
        if next == '\\' || (is_escaped && matches!(next, '%' | '_')) {
            rewritten.push('\\');
        }
        rewritten.push(next);
    }
    Ok(rewritten)
}
