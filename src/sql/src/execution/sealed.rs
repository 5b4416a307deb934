//! Keeps large expressions from DataFusion's optimizer, whose time grows with up to the fourth power of their depth.
//!
//! Each is sealed in one call while it runs, with the columns that it reads as arguments. A stack of projections that
//! it would merge into such an expression is cut by [`steps`].

use std::collections::HashMap;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, ScalarValue, not_impl_err};
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, LogicalPlan, Operator, Projection, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility, lit,
};

use super::steps::{self, Step};
use crate::functions::is_pure_kernel;

/// The optimizer sees expressions up to this deep, and with up to so many terms besides the constants in lists.
const MAX_OPEN_DEPTH: usize = 32;
const MAX_OPEN_TERMS: usize = 1000;

/// `plan` with its large expressions sealed.
pub(super) fn seal(plan: LogicalPlan) -> Result<LogicalPlan> {
    // How deep each computed column's expression would be, with those of the columns that it reads written out.
    let mut depths = HashMap::new();
    let sealed = plan.transform_up(|node| match &node {
        LogicalPlan::Projection(_) | LogicalPlan::Filter(_) => {
            let input = std::sync::Arc::clone(node.inputs()[0].schema());
            let sealed = node.map_expressions(|expr| seal_expr(expr, &input))?;
            sealed.transform_data(|node| match node {
                LogicalPlan::Projection(projection) => cut(projection, &mut depths),
                node => Ok(Transformed::no(node)),
            })
        }
        LogicalPlan::SubqueryAlias(alias) if !depths.is_empty() => {
            for (inner, outer) in alias.input.schema().columns().into_iter().zip(alias.schema.columns()) {
                depths.extend(depths.get(&inner).map(|depth| (outer, *depth)));
            }
            Ok(Transformed::no(node))
        }
        _ => Ok(Transformed::no(node)),
    })?;
    Ok(sealed.data)
}

/// The inverse of [`seal`], but for its cuts.
pub(super) fn unseal(plan: LogicalPlan) -> Result<LogicalPlan> {
    let is_sealed = |expr: &Expr| Sealed::of(expr).is_some();
    let open = |expr: Expr| match (Sealed::of(&expr).map(|sealed| sealed.body.clone()), expr) {
        (Some(body), Expr::ScalarFunction(call)) => {
            let mut args = call.args.into_iter();
            map_operands(body, |operand| Ok(args.next().unwrap_or(operand))).map(Transformed::yes)
        }
        (_, expr) => Ok(Transformed::no(expr)),
    };
    let opened = plan.transform_up(|node| {
        let found = node.apply_expressions(|expr| {
            Ok(match expr.exists(|it| Ok(is_sealed(it)))? {
                true => TreeNodeRecursion::Stop,
                false => TreeNodeRecursion::Continue,
            })
        })?;
        if found == TreeNodeRecursion::Stop {
            node.map_expressions(|expr| expr.transform_up(open))
        } else {
            Ok(Transformed::no(node))
        }
    })?;
    Ok(opened.data)
}

/// An expression of the same type that is not deep. DataFusion takes cubic time to find the type of one that is.
pub(crate) fn outline(expr: Expr) -> Result<Expr> {
    let outlined = expr.transform_down(|expr| match &expr {
        Expr::ScalarFunction(call) if is_pure_kernel(&call.func) && is_large(&expr) => {
            Ok(Transformed::yes(lit(ScalarValue::try_new_null(&call.func.return_type(&[])?)?)))
        }
        Expr::ScalarFunction(call) if is_pure_kernel(&call.func) => {
            Ok(Transformed::new(expr, false, TreeNodeRecursion::Jump))
        }
        _ => Ok(Transformed::no(expr)),
    })?;
    Ok(outlined.data)
}

pub(crate) fn is_large(expr: &Expr) -> bool {
    let (mut terms, mut pending) = (0, vec![(expr, 0)]);
    while let Some((term, depth)) = pending.pop() {
        terms += 1;
        if depth > MAX_OPEN_DEPTH || terms > MAX_OPEN_TERMS {
            return true;
        }
        let _ = term.apply_children(|child| {
            pending
                .extend((!matches!((term, child), (Expr::InList(_), Expr::Literal(..)))).then_some((child, depth + 1)));
            Ok(TreeNodeRecursion::Continue)
        });
    }
    false
}

/// Whether `expr` computes from its operands alone, and so may be inside a seal.
fn is_plain(expr: &Expr) -> bool {
    match expr {
        Expr::ScalarFunction(call) => is_pure_kernel(&call.func),
        Expr::Literal(..) | Expr::BinaryExpr(_) | Expr::Not(_) | Expr::IsNull(_) | Expr::IsNotNull(_) => true,
        expr => matches!(expr, Expr::Case(_) | Expr::Cast(_) | Expr::InList(_) | Expr::Like(_)),
    }
}

/// Maps the outermost parts of `expr` that are not plain, from left to right.
fn map_operands(expr: Expr, mut map: impl FnMut(Expr) -> Result<Expr>) -> Result<Expr> {
    let mapped = expr.transform_down(|expr| match is_plain(&expr) {
        true => Ok(Transformed::no(expr)),
        false => Ok(Transformed::new(map(expr)?, true, TreeNodeRecursion::Jump)),
    })?;
    Ok(mapped.data)
}

fn seal_expr(expr: Expr, input: &DFSchema) -> Result<Transformed<Expr>> {
    // The operands of AND stay apart, so that each can move to a join or a scan.
    if matches!(&expr, Expr::BinaryExpr(binary) if binary.op == Operator::And) {
        return expr.map_children(|operand| seal_expr(operand, input));
    } else if !is_large(&expr) || matches!(expr, Expr::Lambda(_)) {
        return Ok(Transformed::no(expr));
    } else if !is_plain(&expr) {
        return expr.map_children(|operand| seal_expr(operand, input));
    }
    let (data_type, mut args) = (outline(expr.clone())?.get_type(input)?, Vec::new());
    let body = map_operands(expr, |operand| {
        args.push(seal_expr(operand, input)?.data);
        Ok(Expr::Column(Column::new_unqualified("")))
    })?;
    // With no argument there would be no signature that fits.
    args.push(lit(true));
    let signature = Signature::any(args.len(), Volatility::Immutable);
    Ok(Transformed::yes(ScalarUDF::new_from_impl(Sealed { body, data_type, signature }).call(args)))
}

/// `projection` as steps, into which no other is merged, if its columns would otherwise get too deep.
fn cut(projection: Projection, depths: &mut HashMap<Column, usize>) -> Result<Transformed<LogicalPlan>> {
    let computed = || projection.expr.iter().enumerate().filter(|(_, expr)| !matches!(expr, Expr::Column(_)));
    let column = |at| Column::from(projection.schema.qualified_field(at));
    let found: Vec<_> = computed().map(|(at, expr)| (column(at), depth(expr, depths))).collect();
    if found.iter().any(|(_, depth)| *depth > MAX_OPEN_DEPTH) {
        let step = |(at, expr): (usize, &Expr)| {
            let data_type = projection.schema.field(at).data_type().clone();
            Step::Compute { column: column(at), expr: expr.clone().unalias(), data_type }
        };
        let steps: Vec<_> = computed().map(step).collect();
        let is_new = |step: &Step| step.column().is_some_and(|column| !projection.input.schema().has_column(column));
        if steps.iter().all(|step| step.is_plain() && is_new(step)) {
            return steps::plan((*projection.input).clone(), steps, projection.schema.columns()).map(Transformed::yes);
        }
    }
    depths.extend(found);
    Ok(Transformed::no(LogicalPlan::Projection(projection)))
}

/// That of `expr`, where `columns` have theirs.
fn depth(expr: &Expr, columns: &HashMap<Column, usize>) -> usize {
    let mut deepest = expr.try_as_col().and_then(|column| columns.get(column)).copied().unwrap_or_default();
    let _ = expr.apply_children(|child| {
        deepest = deepest.max(depth(child, columns) + usize::from(!matches!(expr, Expr::Alias(_))));
        Ok(TreeNodeRecursion::Continue)
    });
    deepest
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Sealed {
    /// It has a nameless column in the place of each argument.
    body: Expr,
    data_type: DataType,
    signature: Signature,
}

impl Sealed {
    fn of(expr: &Expr) -> Option<&Self> {
        if let Expr::ScalarFunction(call) = expr { call.func.inner().downcast_ref() } else { None }
    }
}

impl ScalarUDFImpl for Sealed {
    fn name(&self) -> &str {
        "sealed"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.data_type.clone())
    }

    /// Its body may not reach every argument, so none may be computed ahead of it.
    fn short_circuits(&self) -> bool {
        true
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        not_impl_err!("a sealed expression is opened before it runs")
    }
}
