//! Strings that were cast from bytes. Spark's strings hold any bytes, and Arrow's only valid UTF-8.
//!
//! So such a string travels *raw*, with a character from U+0000 to U+00FF for each byte. That keeps its type, and
//! how it compares, sorts, concatenates and contains others. Each function then takes it in the [`Form`] in which
//! Spark's does. One that is not listed here gets the real string, and refuses a row that has none.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray};
use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, Operator, WindowFunctionDefinition};

use super::aggregate::Aggregation;
use super::args::{Args, Kernel};
use super::call::Call;
use super::function::Function;
use super::nested::map_children;
use super::signature::ANY;
use super::string::build::{Buffer, push_utf8};
use super::table::lookup_internal;
use super::udf::{Binding, Mode, binding_of};
use super::window::WindowCall;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::types::SparkType::{self, Binary};

/// Functions that only move, compare, join or search the bytes of their strings.
const OF_RAW: &str = "array array_concat array_contains array_distinct array_insert array_item array_join array_max \
    array_min coalesce collect_list collect_set concat concat_ws contains count count_elements element_at elt \
    endswith field field_of_each first greatest lag last lead least listagg map map_item map_keys map_values max \
    max_by min min_by mode named_struct normalize nth_value repeat slice sort_array startswith try_eval";
/// Functions whose result for a string is that for its bytes.
const OF_BYTES: &str = "bit_length hash hex is_valid_utf8 make_valid_utf8 octet_length validate_utf8 xxhash64";
/// Functions for which Spark first makes a Java string.
const OF_DECODED: &str = "from_csv from_json from_xml get_json_object json_array_length json_object_keys json_tuple \
    parse_json regexp_count regexp_extract regexp_extract_all rlike to_csv to_json to_xml";

/// How a string is held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Raw,
    /// As a binary value.
    Bytes,
    /// As Java decodes it, with U+FFFD for what is not UTF-8.
    Decoded,
    /// As `make_valid_utf8` gives it, which counts faults otherwise.
    Repaired,
    /// As itself, or else refused.
    Valid,
}

/// The columns whose strings are raw, at any depth, and their types.
pub(crate) type RawColumns = HashMap<Column, SparkType>;

pub(super) fn functions() -> Vec<Function> {
    let internal =
        |names, kernel: Kernel| Function::scalar(names, &[ANY], |call| call.returning_same()).kernel(kernel).internal();
    vec![
        internal(&["to_raw"], |args| each_string(args, to_raw)),
        internal(&["raw_bytes"], |args| Ok(Arc::new(bytes_of(&args.arrays[0])?))),
        internal(&["raw_decoded"], |args| each_string(args, |strings| from_raw(strings, true))),
        internal(&["raw_valid"], |args| each_string(args, |strings| from_raw(strings, false))).can_fail(),
    ]
}

/// Whether `expr` makes a string of bytes.
pub(crate) fn is_cast_of_bytes(expr: &Expr) -> bool {
    binding(expr).is_some_and(|it| it.types == [Binary] && it.result == SparkType::String && name(it) == "cast")
}

/// `expr` over an input with the `raw` columns. If the strings of its result are raw too, it comes with its type.
#[recursive::recursive]
pub(crate) fn rewrite(expr: Expr, raw: &RawColumns) -> Result<(Expr, Option<SparkType>)> {
    if let Expr::Column(column) = &expr {
        let data_type = raw.get(column).cloned();
        return Ok((expr, data_type));
    }
    let mut operands = Vec::new();
    let expr = expr.map_children(|operand| {
        let (operand, data_type) = rewrite(operand, raw)?;
        operands.push(data_type);
        Ok(Transformed::yes(operand))
    })?;
    // The keys of a window are only compared, and all functions of one operator must have the same.
    if let Expr::WindowFunction(call) = &expr.data {
        operands.truncate(call.params.args.len());
    }
    let (expr, first) = match (expr.data, operands.iter().flatten().next()) {
        (expr, _) if is_cast_of_bytes(&expr) => {
            let Expr::ScalarFunction(mut call) = expr else { unreachable!("a cast is a call") };
            return Ok((call_of("to_raw", call.args.remove(0), &Binary)?, Some(SparkType::String)));
        }
        (expr, None) => return Ok((expr, None)),
        (expr, Some(first)) => (expr, first),
    };

    let (form, (types, result)) = (form_taken(&expr, &operands), types_of(&expr, first, operands.len()));
    let mut at = 0..;
    let converted = expr.map_children(|operand| {
        let at = at.next().unwrap_or_default();
        Ok(Transformed::yes(match (operands.get(at).and_then(Option::as_ref), types.get(at)) {
            (Some(data_type), _) => from_raw_to(form, operand, data_type)?,
            (None, Some(data_type)) if form == Form::Raw => made_raw(operand, data_type)?,
            (None, _) => operand,
        }))
    })?;
    let mut expr = converted.data;
    if let Some(mut binding) = binding(&expr).cloned()
        && let Expr::ScalarFunction(call) = &mut expr
    {
        if form == Form::Bytes {
            let changed = binding.types.iter_mut().zip(&operands).filter(|(_, raw)| raw.is_some());
            changed.for_each(|(data_type, _)| *data_type = Binary);
        }
        binding.function = raw_variant(&binding).unwrap_or(binding.function);
        call.func = binding.into_udf();
    }
    Ok((expr, Some(result).filter(|result| form == Form::Raw && has_strings(result))))
}

/// `expr`, which is not raw, as raw.
pub(crate) fn made_raw(expr: Expr, data_type: &SparkType) -> Result<Expr> {
    if has_strings(data_type) { call_of("to_raw", expr, data_type) } else { Ok(expr) }
}

/// `expr`, which is raw, in `form`.
pub(crate) fn from_raw_to(form: Form, expr: Expr, data_type: &SparkType) -> Result<Expr> {
    let is_of_bytes = binding(&expr).is_some_and(|it| name(it) == "to_raw" && it.types == [Binary]);
    let (expr, data_type) = match expr {
        Expr::ScalarFunction(mut call) if is_of_bytes && form != Form::Raw => (call.args.remove(0), &Binary),
        expr => (expr, data_type),
    };
    match form {
        Form::Raw => Ok(expr),
        Form::Bytes => call_of("raw_bytes", expr, data_type),
        Form::Decoded => call_of("raw_decoded", expr, data_type),
        Form::Repaired => call_of("make_valid_utf8", call_of("raw_bytes", expr, data_type)?, &Binary),
        Form::Valid => call_of("raw_valid", expr, data_type),
    }
}

/// The form in which `expr` takes its raw `operands`.
fn form_taken(expr: &Expr, operands: &[Option<SparkType>]) -> Form {
    use Operator::{Eq, Gt, GtEq, IsNotDistinctFrom, Lt, LtEq, NotEq};
    let is_in = |names: &str, name: &str| names.split(' ').any(|other| other == name);
    let raw_if = |condition| if condition { Form::Raw } else { Form::Valid };
    match expr {
        Expr::Alias(_) | Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::InList(_) => Form::Raw,
        Expr::Case(case) => raw_if(case.expr.is_none()),
        Expr::BinaryExpr(it) => raw_if(matches!(it.op, Eq | NotEq | Lt | LtEq | Gt | GtEq | IsNotDistinctFrom)),
        Expr::Like(_) => Form::Decoded,
        // The delimiter of `listagg` is among its options, and only ASCII is its own raw form.
        _ if let Some(call) = aggregation(expr) => raw_if(match name(call) {
            "listagg" => call.has_ascii_options(),
            name => is_in(OF_RAW, name),
        }),
        Expr::AggregateFunction(call) => raw_if(is_in(OF_RAW, call.func.name())),
        Expr::ScalarFunction(call) if let Some(binding) = binding_of(&call.func) => {
            let are_flat = operands.iter().flatten().all(|it| *it == SparkType::String);
            let constant = |at: usize| call.args[at].as_literal().map(ToString::to_string);
            match name(binding) {
                name if is_in(OF_RAW, name) || raw_variant(binding).is_some() => Form::Raw,
                name if is_in(OF_BYTES, name) && are_flat => Form::Bytes,
                name if is_in(OF_DECODED, name) => Form::Decoded,
                "trim" | "ltrim" | "rtrim" => raw_if(operands.len() == 1),
                "upper" | "lower" => Form::Repaired,
                "cast" if binding.result == Binary => Form::Bytes,
                "cast" if are_flat && binding.result != SparkType::Variant => Form::Decoded,
                // With an empty pattern, or from a later position, Spark may keep the bytes.
                "split" if constant(1).is_some_and(|pattern| !pattern.is_empty()) => Form::Decoded,
                "regexp_replace" if constant(3).is_some_and(|position| position == "1") => Form::Decoded,
                _ => Form::Valid,
            }
        }
        _ => Form::Valid,
    }
}

/// The types of those leading operands of `expr` that may meet, and of its result. `raw` is that of one operand.
fn types_of(expr: &Expr, raw: &SparkType, count: usize) -> (Vec<SparkType>, SparkType) {
    if let Some(binding) = binding(expr).or(aggregation(expr).map(|call| &**call)) {
        return (binding.types.clone(), binding.result.clone());
    }
    match expr {
        Expr::Case(case) => {
            let is_condition = |at: usize| at.is_multiple_of(2) && at < 2 * case.when_then_expr.len();
            (
                (0..count).map(|at| if is_condition(at) { SparkType::Boolean } else { raw.clone() }).collect(),
                raw.clone(),
            )
        }
        Expr::AggregateFunction(call) if call.func.name() == "count" => (Vec::new(), SparkType::Long),
        Expr::AggregateFunction(_) | Expr::Alias(_) => (Vec::new(), raw.clone()),
        _ => (vec![raw.clone(); count], SparkType::Boolean),
    }
}

fn binding(expr: &Expr) -> Option<&Binding> {
    if let Expr::ScalarFunction(call) = expr { binding_of(&call.func) } else { None }
}

fn aggregation(expr: &Expr) -> Option<&Aggregation> {
    match expr {
        Expr::AggregateFunction(call) => Aggregation::of(&call.func),
        Expr::WindowFunction(call) if let WindowFunctionDefinition::WindowUDF(udwf) = &call.fun => {
            WindowCall::of(udwf).ok().map(|window| &*window.call)
        }
        _ => None,
    }
}

fn name(binding: &Binding) -> &'static str {
    binding.function.names[0]
}

/// A function that counts characters has another kernel for raw strings.
fn raw_variant(binding: &Binding) -> Option<&'static Function> {
    lookup_internal(&format!("raw_{}", name(binding))).ok()
}

fn has_strings(data_type: &SparkType) -> bool {
    data_type.contains(|part| *part == SparkType::String)
}

/// A call of a function that changes the form of strings.
fn call_of(function: &str, arg: Expr, data_type: &SparkType) -> Result<Expr> {
    let result = match data_type {
        _ if function == "raw_bytes" => Binary,
        Binary => SparkType::String,
        other => other.clone(),
    };
    let conf = SqlConf::default();
    let binding = Call::of(function, [], &conf)?.binding(result);
    Ok(Binding { types: vec![data_type.clone()], mode: Mode::Ansi, ..binding }.into_udf().call(vec![arg]))
}

/// Converts the argument if it is a binary value, and otherwise the strings in it.
fn each_string(args: &Args, convert: fn(&ArrayRef) -> Result<ArrayRef>) -> Result<ArrayRef> {
    fn within(array: ArrayRef, data_type: &SparkType, convert: fn(&ArrayRef) -> Result<ArrayRef>) -> Result<ArrayRef> {
        match data_type {
            SparkType::String => convert(&array),
            _ if !has_strings(data_type) => Ok(array),
            _ => map_children(&array, data_type, data_type, |part, data_type, _| within(part, data_type, convert)),
        }
    }
    if args.types[0] == Binary { convert(&args.arrays[0]) } else { within(args.expanded(0)?, &args.types[0], convert) }
}

fn to_raw(array: &ArrayRef) -> Result<ArrayRef> {
    let bytes =
        array.as_string_view_opt().map_or_else(|| array.as_binary_view().clone(), |it| it.clone().to_binary_view());
    if bytes.iter().flatten().all(<[u8]>::is_ascii)
        && let Ok(same) = bytes.clone().to_string_view()
    {
        return Ok(Arc::new(same));
    }
    String::build(bytes.len(), |row, out| {
        Ok(bytes.is_valid(row).then(|| out.push_str(&encoding_rs::mem::decode_latin1(bytes.value(row)))))
    })
}

/// The bytes of raw strings, or of binary values.
fn bytes_of(array: &ArrayRef) -> Result<BinaryViewArray> {
    let Some(strings) = array.as_string_view_opt() else { return Ok(array.as_binary_view().clone()) };
    if strings.is_ascii() {
        return Ok(strings.clone().to_binary_view());
    }
    let bytes = Vec::<u8>::build(strings.len(), |row, out| {
        Ok(strings
            .is_valid(row)
            .then(|| out.extend_from_slice(&encoding_rs::mem::encode_latin1_lossy(strings.value(row)))))
    })?;
    Ok(bytes.as_binary_view().clone())
}

fn from_raw(array: &ArrayRef, may_replace: bool) -> Result<ArrayRef> {
    let bytes = bytes_of(array)?;
    if let Ok(strings) = bytes.clone().to_string_view() {
        return Ok(Arc::new(strings));
    }
    String::build(bytes.len(), |row, out| match bytes.is_valid(row).then(|| bytes.value(row)) {
        Some(bytes) if !may_replace && str::from_utf8(bytes).is_err() => Err(SqlError::invalid_utf8()),
        bytes => Ok(bytes.map(|bytes| push_utf8(out, bytes))),
    })
}
