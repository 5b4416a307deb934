//! A call with its lambdas compiled into it.
//!
//! What a body takes from its row becomes further arguments of the call. So the optimizer sees an ordinary function,
//! and can neither move a part of the body to where rows without elements would reach it, nor lose track of a variable.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, DictionaryArray, RecordBatch, RecordBatchOptions, UInt32Array, new_empty_array,
};
use datafusion::arrow::compute::concat;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::error::Result as DataFusionResult;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::expr::Lambda;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, LogicalPlan, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};
use datafusion::physical_expr::{PhysicalExprRef, create_physical_expr};
use datafusion_proto::protobuf;
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::error::{Result, SqlError};
use crate::functions::args::Args;
use crate::functions::guard::can_fail;
use crate::functions::nested::lists::{element_counts, gather};
use crate::functions::udf::{Binding, binding_of};

/// How the names of these functions start.
pub(crate) const PREFIX: &str = "lambda:";

/// The functions that can look into a captured array or map, their first argument, without a copy for each element.
const READ_SHARED: [&str; 6] = ["array_item", "element_at", "map_item", "array_contains", "array_position", "slice"];

/// Any other use needs copies. Those for one run of a body have about this many elements.
const COPIED_ELEMENTS: usize = 1 << 20;

/// A column of the batch on which a body runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Input {
    Variable(usize),
    /// This capture, repeated for each element.
    Copied(usize),
    /// This capture, as a dictionary that the elements refer to.
    Shared(usize),
}

#[derive(Debug)]
struct Compiled {
    inputs: Vec<Input>,
    schema: SchemaRef,
    expr: PhysicalExprRef,
}

impl PartialEq for Compiled {
    fn eq(&self, other: &Self) -> bool {
        (&self.inputs, &self.schema, &*self.expr) == (&other.inputs, &other.schema, &*other.expr)
    }
}

/// A lambda that is ready to run for the elements of one batch of rows.
pub struct Body<'a> {
    compiled: &'a Compiled,
    /// A constant has one value.
    captures: &'a [ArrayRef],
    /// For each row, how many elements a copy of its captures has, if they have any.
    copied: Option<Vec<usize>>,
}

impl<'a> Body<'a> {
    fn new(compiled: &'a Compiled, captures: &'a [ArrayRef], rows: usize) -> Self {
        let mut copied = None;
        for input in &compiled.inputs {
            if let Input::Copied(index) = input
                && let Some(counts) = element_counts(&captures[*index])
            {
                let all: &mut Vec<usize> = copied.get_or_insert_with(|| vec![0; rows]);
                all.iter_mut().enumerate().for_each(|(row, all)| *all += counts[row.min(counts.len() - 1)]);
            }
        }
        Self { compiled, captures, copied }
    }

    pub fn uses(&self, variable: usize) -> bool {
        self.compiled.inputs.contains(&Input::Variable(variable))
    }

    /// The result for each value of `variables`, which have one length. `owners` gives the row that each belongs to.
    pub fn run(&self, variables: &[ArrayRef], owners: impl FnOnce() -> Vec<u32>) -> Result<ArrayRef> {
        let Compiled { inputs, schema, expr } = self.compiled;
        let (count, has_captures) = (variables[0].len(), inputs.iter().any(|it| !matches!(it, Input::Variable(_))));
        if count == 0 {
            return Ok(new_empty_array(&expr.data_type(schema)?));
        }
        let owners = if has_captures { owners() } else { Vec::new() };
        let (mut start, mut results) = (0, Vec::new());
        while start < count {
            let mut total = 0;
            let last = self.copied.as_ref().and_then(|copied| {
                owners[start..].iter().position(|&row| {
                    total += copied[row as usize];
                    total > COPIED_ELEMENTS
                })
            });
            let length = last.map_or(count - start, |last| last + 1);
            let rows = |capture: &ArrayRef| -> Vec<u32> {
                owners[start..start + length].iter().map(|row| (capture.len() as u32 - 1).min(*row)).collect()
            };
            let column = |input: &Input| match *input {
                Input::Variable(index) => Ok(variables[index].slice(start, length)),
                Input::Copied(index) => gather(&self.captures[index], &rows(&self.captures[index])),
                Input::Shared(index) => {
                    let rows = UInt32Array::from(rows(&self.captures[index]));
                    Ok(Arc::new(DictionaryArray::try_new(rows, Arc::clone(&self.captures[index]))?) as _)
                }
            };
            let columns = inputs.iter().map(column).collect::<Result<_>>()?;
            let options = RecordBatchOptions::new().with_row_count(Some(length));
            let batch = RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?;
            results.push(expr.evaluate(&batch)?.into_array(length)?);
            start += length;
        }
        Ok(concat(&results.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    }
}

/// Its arguments are the values that the function takes, and then the captures of all its lambdas.
#[derive(Debug)]
pub(crate) struct Closure {
    name: String,
    signature: Signature,
    binding: Binding,
    bodies: Vec<Compiled>,
    pub(in crate::functions) can_fail: bool,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        (&self.binding, &self.bodies) == (&other.binding, &other.bodies)
    }
}

impl Eq for Closure {}

impl Hash for Closure {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for Closure {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.binding.result.to_arrow())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let rows = call.number_rows;
        if rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(call.return_type())));
        }
        let mut arrays = call.args.iter().map(|arg| match arg {
            ColumnarValue::Array(array) => Ok(Arc::clone(array)),
            ColumnarValue::Scalar(scalar) => scalar.to_array(),
        });
        let values = arrays.by_ref().take(self.binding.types.len()).collect::<DataFusionResult<_>>()?;
        let captures = arrays.collect::<DataFusionResult<Vec<_>>>()?;
        let bodies: Vec<_> = self.bodies.iter().map(|body| Body::new(body, &captures, rows)).collect();
        let kernel = self.binding.function.higher_order.expect("only such a function has lambdas").kernel;
        Ok(ColumnarValue::Array(kernel(&Args { arrays: values, rows, binding: &self.binding }, &bodies)?))
    }
}

/// Replaces each call in `plan` that has lambdas by a [`Closure`].
pub fn close_lambdas(plan: LogicalPlan) -> Result<LogicalPlan> {
    let closed = plan.transform_up_with_subqueries(|node| {
        let has_lambda = |expr: &Expr| expr.exists(|part| Ok(matches!(part, Expr::Lambda(_))));
        let stop_at_lambda =
            |expr: &Expr| Ok(if has_lambda(expr)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
        if node.apply_expressions(stop_at_lambda)? != TreeNodeRecursion::Stop {
            return Ok(Transformed::no(node));
        }
        let (schema, names) = (merge_schema(&node.inputs()), NamePreserver::new(&node));
        node.map_expressions(|expr| {
            let name = names.save(&expr);
            Ok(expr.transform_up(|part| Ok(close(part, &schema)?))?.update_data(|expr| name.restore(expr)))
        })
    })?;
    Ok(closed.data)
}

fn close(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let (binding, args) = match expr {
        Expr::ScalarFunction(call)
            if matches!(call.args.last(), Some(Expr::Lambda(_)))
                && let Some(binding) = binding_of(&call.func).cloned() =>
        {
            (binding, call.args)
        }
        other => return Ok(Transformed::no(other)),
    };
    let (mut values, mut captures, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    let mut name = format!("{PREFIX}{:?}<{}>", binding.function, binding.result);
    let (mut fails, mut is_volatile) = (binding.function.can_fail, false);
    for arg in args {
        let Expr::Lambda(lambda) = arg else {
            values.push(arg);
            continue;
        };
        (fails, is_volatile) = (fails || can_fail(&lambda.body), is_volatile || lambda.body.is_volatile());
        // DataFusion takes expressions that print alike to be the same.
        name += &format!("[{}]", lambda.body);
        bodies.push(compile(lambda, schema, &mut captures)?);
    }
    let binding = Binding { types: binding.types[..values.len()].to_vec(), ..binding };
    let signature = Signature::variadic_any(if is_volatile { Volatility::Volatile } else { Volatility::Immutable });
    values.extend(captures);
    Ok(Transformed::yes(ScalarUDF::from(Closure { name, signature, binding, bodies, can_fail: fails }).call(values)))
}

/// Compiles the body of `lambda`, and adds to `captures` what it takes from its row, which has `schema`.
fn compile(Lambda { params, body }: Lambda, schema: &DFSchema, captures: &mut Vec<Expr>) -> Result<Compiled> {
    let variable = |expr: &Expr| match expr {
        Expr::LambdaVariable(variable) => params.iter().position(|param| *param == variable.name),
        _ => None,
    };
    // A part that is the same for all elements is computed once for the row, unless it might fail for one with none.
    let is_capture = |expr: &Expr| {
        let varies = expr.is_volatile() || expr.exists(|part| Ok(variable(part).is_some())).unwrap_or(true);
        !varies && !can_fail(expr) && expr.as_literal().is_none()
    };
    let (mut inputs, mut fields) = (Vec::new(), Vec::new());
    let mut column = |expr: Expr, is_shared: bool| -> DataFusionResult<Expr> {
        let (data_type, known) = (expr.get_type(schema)?, captures.iter().position(|known| *known == expr));
        let capture = known.unwrap_or(captures.len());
        let (input, data_type) = match variable(&expr) {
            Some(index) => (Input::Variable(index), data_type),
            None if is_shared => {
                (Input::Shared(capture), DataType::Dictionary(DataType::UInt32.into(), data_type.into()))
            }
            None => (Input::Copied(capture), data_type),
        };
        captures.extend((known.is_none() && variable(&expr).is_none()).then_some(expr));
        let name = format!("{input:?}");
        if !inputs.contains(&input) {
            inputs.push(input);
            fields.push(Field::new(&name, data_type, true));
        }
        Ok(Expr::Column(Column::new_unqualified(name)))
    };
    fn rewrite(
        expr: Expr,
        is_input: &impl Fn(&Expr) -> bool,
        column: &mut impl FnMut(Expr, bool) -> DataFusionResult<Expr>,
    ) -> DataFusionResult<Expr> {
        let reads_shared =
            |func: &ScalarUDF| binding_of(func).is_some_and(|it| READ_SHARED.contains(&it.function.names[0]));
        let mut is_shared = matches!(&expr, Expr::ScalarFunction(call) if reads_shared(&call.func));
        let rewritten = expr.map_children(|child| {
            let is_shared = std::mem::take(&mut is_shared);
            if is_input(&child) { column(child, is_shared) } else { rewrite(child, is_input, column) }
                .map(Transformed::yes)
        });
        Ok(rewritten?.data)
    }
    let is_input = |expr: &Expr| variable(expr).is_some() || is_capture(expr);
    let body = if is_input(&body) { column(*body, false) } else { rewrite(*body, &is_input, &mut column) }?;
    let schema = Arc::new(Schema::new(fields));
    let (props, context) = (ExecutionProps::new(), PhysicalPlanningContext::default());
    let expr = create_physical_expr(&body, &DFSchema::try_from(Arc::clone(&schema))?, &props, &context)?;
    Ok(Compiled { inputs, schema, expr })
}

/// The binding, and for each body its inputs, its schema and its expression.
type Parts = (Vec<u8>, Vec<(Vec<Input>, Vec<u8>, Vec<u8>)>);

impl Closure {
    pub(crate) fn encode(
        &self,
        out: &mut Vec<u8>,
        encode: impl Fn(&PhysicalExprRef) -> DataFusionResult<protobuf::PhysicalExprNode>,
    ) -> Result<()> {
        let mut parts = Parts::default();
        self.binding.encode(&mut parts.0)?;
        for Compiled { inputs, schema, expr } in &self.bodies {
            let schema = protobuf::Schema::try_from(&**schema).map_err(SqlError::other)?;
            parts.1.push((inputs.clone(), schema.encode_to_vec(), encode(expr)?.encode_to_vec()));
        }
        postcard::to_io(&parts, out).map(drop).map_err(SqlError::other)
    }

    /// The result is fit to run, and makes no promise to an optimizer.
    pub(crate) fn decode(
        name: &str,
        bytes: &[u8],
        decode: impl Fn(&protobuf::PhysicalExprNode, &Schema) -> DataFusionResult<PhysicalExprRef>,
    ) -> Result<ScalarUDF> {
        let (binding, encoded): Parts = postcard::from_bytes(bytes).map_err(SqlError::other)?;
        let mut bodies = Vec::new();
        for (inputs, schema, expr) in encoded {
            let schema = protobuf::Schema::decode(&*schema).map_err(SqlError::other)?;
            let schema = Arc::new(Schema::try_from(&schema).map_err(SqlError::other)?);
            let expr = decode(&Message::decode(&*expr).map_err(SqlError::other)?, &schema)?;
            bodies.push(Compiled { inputs, schema, expr });
        }
        let (binding, signature) = (Binding::decode(name, &binding)?, Signature::variadic_any(Volatility::Volatile));
        Ok(Self { name: name.to_owned(), signature, binding, bodies, can_fail: true }.into())
    }
}
