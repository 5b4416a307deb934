//! Aggregates that list, join or count a group's values.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BinaryViewBuilder, Int64Array};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::ScalarValue;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::gather::{Gather, Grouped, gathering};
use super::udaf::Aggregation;
use super::{one_ordering, within_group_error};
use crate::error::{Result, SqlError};
use crate::functions::args::{Value, natives};
use crate::functions::call::{Call, different_types};
use crate::functions::function::{Function, fill};
use crate::functions::nested::{GAP, Keys, Shape, gather};
use crate::functions::signature::{ANY, STRING_OR_BINARY, mismatch};
use crate::functions::{TypedExpr, normalize};
use crate::types::{Details, SparkType};

pub(super) fn functions() -> Vec<Function> {
    let without_nulls = |call: &Call| Details::new(true).with_parts([call.args[0].details.derived(true)]);
    vec![
        Function::aggregate(&["collect_list", "array_agg"], &[ANY], collect)
            .aggregator(|it| gathering(it, Collect { is_set: false }))
            .named("collect_list")
            .nulls_by(without_nulls),
        Function::aggregate(&["collect_set"], &[ANY], collect_set)
            .aggregator(|it| gathering(it, Collect { is_set: true }))
            .nulls_by(without_nulls),
        Function::aggregate(&["listagg", "string_agg"], &[STRING_OR_BINARY, ANY], listagg)
            .defaults([TypedExpr::null()])
            .aggregator(|it| gathering(it, it.options::<Join>()?)),
        Function::aggregate(&["mode"], &[ANY, ANY], mode)
            .optional(2)
            .aggregator(|it| gathering(it, it.options::<Mode>()?))
            .written_by(|_, args| match args {
                [_, (flag, _)] if flag == "true" => fill("mode() WITHIN GROUP (ORDER BY {} DESC)", args),
                _ => fill("mode({})", args),
            }),
    ]
}

fn collect(call: Call) -> Result<TypedExpr> {
    let result = SparkType::Array(call.arg_type(0).clone().into());
    call.returning(result)
}

fn collect_set(call: Call) -> Result<TypedExpr> {
    if call.arg_type(0).contains(|part| matches!(part, SparkType::Map(..))) {
        return Err(mismatch(call.name(), "UNSUPPORTED_INPUT_TYPE", "a set cannot hold maps"));
    }
    collect(call)
}

/// Keys that tell values apart as Spark's hash tables do: by their bytes, if they are nested.
fn identities(values: &ArrayRef, data_type: &SparkType, with_signed_zeros: bool) -> Result<Keys> {
    let data_type = if data_type.is_nested() { &SparkType::Null } else { data_type };
    if with_signed_zeros { Keys::with_signed_zeros(values, data_type) } else { Keys::new(values, data_type) }
}

struct Collect {
    is_set: bool,
}

impl Gather for Collect {
    fn reduces(&self) -> bool {
        self.is_set
    }

    fn reduce(&self, rows: Grouped, call: &Aggregation) -> Result<Grouped> {
        if !self.is_set {
            return Ok(rows);
        }
        let (values, mut seen) = (&rows.columns[0], HashSet::default());
        let keys = identities(values, &call.types[0], false)?;
        // Spark's set compares with `==`, to which each NaN is a new value.
        let doubles = (call.types[0] == SparkType::Double).then(|| natives::<f64>(values));
        let floats = (call.types[0] == SparkType::Float).then(|| natives::<f32>(values));
        let is_nan = |row: usize| {
            doubles.as_ref().is_some_and(|it| it[row].is_nan()) || floats.as_ref().is_some_and(|it| it[row].is_nan())
        };
        rows.retain(|row| is_nan(row) || seen.insert((rows.groups[row], keys.get(row))))
    }

    fn finish(&self, shape: Shape, mut columns: Vec<ArrayRef>, _: &Arc<Aggregation>) -> Result<ArrayRef> {
        shape.arrays(columns.swap_remove(0))
    }
}

fn listagg(mut call: Call) -> Result<TypedExpr> {
    let result = call.arg_type(0).clone();
    if *call.arg_type(1) != SparkType::Null {
        call.conform(1, STRING_OR_BINARY)?;
    }
    let delimiter = match call.constant(1)? {
        _ if ![&result, &SparkType::Null].contains(&call.arg_type(1)) => {
            return Err(different_types(call.name(), &[result, call.arg_type(1).clone()]));
        }
        ScalarValue::Utf8View(Some(text)) => text.into_bytes(),
        ScalarValue::BinaryView(Some(bytes)) => bytes,
        _ => Vec::new(),
    };
    call.args.truncate(1);
    let mut order = Vec::new();
    for (key, options) in std::mem::take(&mut call.modifiers.within_group) {
        call.require_order(&key.data_type)?;
        if call.modifiers.distinct && (key.expr != call.args[0].expr || !order.is_empty()) {
            let problem = "with DISTINCT, it can be ordered only by its own argument";
            return Err(within_group_error(&call, "MISMATCH_WITH_DISTINCT_INPUT", problem));
        }
        // Inside a value NULL is always the smallest, whereas Arrow puts it where it puts a key that is NULL.
        let is_apart = key.data_type.is_nested() && options.descending == options.nulls_first;
        if is_apart {
            order.push((options.nulls_first, true));
            call.args.push(TypedExpr::new(key.expr.clone().is_null(), SparkType::Boolean));
        }
        order.push((options.descending, options.nulls_first != is_apart));
        call.args.push(normalize(key));
    }
    call.aggregated(result, &Join { delimiter, order })
}

/// `listagg`. The arguments after the first are sort keys.
#[derive(Serialize, Deserialize)]
struct Join {
    delimiter: Vec<u8>,
    /// For each key, whether it is descending and whether NULLs come first.
    order: Vec<(bool, bool)>,
}

impl Gather for Join {
    fn finish(&self, shape: Shape, columns: Vec<ArrayRef>, call: &Arc<Aggregation>) -> Result<ArrayRef> {
        let field = |(key, &(descending, nulls_first)): (&ArrayRef, _)| {
            SortField::new_with_options(key.data_type().clone(), SortOptions { descending, nulls_first })
        };
        let converter = RowConverter::new(columns[1..].iter().zip(&self.order).map(field).collect())?;
        let keys = (!self.order.is_empty()).then(|| converter.convert_columns(&columns[1..])).transpose()?;
        let read = <&[u8]>::reader(&columns[0]);
        let (mut joined, mut rows, mut bytes) = (BinaryViewBuilder::new(), Vec::new(), Vec::new());
        for group in 0..shape.rows() {
            rows.splice(.., shape.range(group));
            if let Some(keys) = &keys {
                rows.sort_by_key(|&row| keys.row(row));
            }
            bytes.clear();
            for &row in &rows {
                bytes.extend_from_slice(&self.delimiter);
                bytes.extend_from_slice(read(row));
                if bytes.len() > i32::MAX as usize {
                    return Err(SqlError::other("The result of `listagg` may have at most 2 GiB."));
                }
            }
            joined.append_option((!rows.is_empty()).then(|| &bytes[self.delimiter.len()..]));
        }
        Ok(match call.result {
            SparkType::String => Arc::new(joined.finish().to_string_view()?),
            _ => Arc::new(joined.finish()),
        })
    }
}

fn mode(mut call: Call) -> Result<TypedExpr> {
    let (value, ties) = match &call.args[..] {
        [] => one_ordering(&mut call).map(|(value, descending)| (value, Mode::Extreme { is_max: descending }))?,
        _ if call.modifiers.distinct => {
            return Err(within_group_error(&call, "DISTINCT_UNSUPPORTED", "it does not take DISTINCT"));
        }
        _ if !call.modifiers.within_group.is_empty() => {
            return Err(within_group_error(&call, "WRONG_NUM_ORDERINGS", "with an argument, it takes no order"));
        }
        [value] => (value.clone(), Mode::Any),
        [value, flag, ..] => match flag.constant()? {
            None => {
                return Err(SqlError::new("NON_FOLDABLE_ARGUMENT", "The second argument of `mode` must be constant."));
            }
            Some(flag) if flag.is_null() => return Err(mismatch("mode", "UNEXPECTED_NULL", "argument 2 is NULL")),
            Some(ScalarValue::Boolean(Some(true))) => (value.clone(), Mode::Extreme { is_max: false }),
            Some(ScalarValue::Boolean(_)) => (value.clone(), Mode::Any),
            Some(_) => {
                return Err(SqlError::new("UNEXPECTED_INPUT_TYPE", "The second argument of `mode` must be BOOLEAN."));
            }
        },
    };
    if matches!(ties, Mode::Extreme { .. }) {
        call.require_order(&value.data_type)?;
    }
    let result = value.data_type.clone();
    call.with_args([value, TypedExpr::long(1)]).aggregated(result, &ties)
}

/// Which of the most frequent values to give. The second argument says how often a row counts.
#[derive(Serialize, Deserialize)]
enum Mode {
    Any,
    Extreme { is_max: bool },
}

impl Gather for Mode {
    fn reduces(&self) -> bool {
        true
    }

    fn reduce(&self, rows: Grouped, call: &Aggregation) -> Result<Grouped> {
        let (keys, counts) = (identities(&rows.columns[0], &call.types[0], true)?, natives::<i64>(&rows.columns[1]));
        let (mut places, mut totals) = (HashMap::default(), Vec::new());
        let mut firsts = rows.retain(|row| {
            let place = *places.entry((rows.groups[row], keys.get(row))).or_insert(totals.len());
            let is_first = place == totals.len();
            totals.extend(is_first.then_some(0));
            totals[place] += counts[row];
            is_first
        })?;
        firsts.columns[1] = Arc::new(Int64Array::from(totals));
        Ok(firsts)
    }

    fn finish(&self, shape: Shape, columns: Vec<ArrayRef>, call: &Arc<Aggregation>) -> Result<ArrayRef> {
        let counts = &natives::<i64>(&columns[1])[..];
        let keys = if let Self::Any = self { None } else { Some(Keys::new(&columns[0], &call.types[0])?) };
        let key = |row: &usize| keys.as_ref().map(|keys| keys.get(*row));
        let mode = |group| {
            let most = counts[shape.range(group)].iter().max()?;
            let modes = shape.range(group).filter(|&row| counts[row] == *most);
            if let Self::Extreme { is_max: true } = self { modes.max_by_key(key) } else { modes.min_by_key(key) }
        };
        gather(&columns[0], &(0..shape.rows()).map(|it| mode(it).map_or(GAP, |row| row as u32)).collect::<Vec<_>>())
    }
}
