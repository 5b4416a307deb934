//! `explode` and its kin in the select list of a DataFrame, which make a row for each element.

use datafusion::common::{NullHandling, UnnestOptions};
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlanBuilder};

use super::Analyzer;
use super::pipeline::Pipeline;
use super::scope::Attribute;
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Expr, Function, NamedExpr};
use crate::types::SparkType;

/// The call and the aliases of `item`, if it is a generator.
fn generator(item: &NamedExpr) -> Option<(&Function, &[String])> {
    let (expr, names) = match &item.expr {
        Expr::Alias { expr, name, .. } => (&**expr, std::slice::from_ref(name)),
        Expr::Aliases { expr, names } => (&**expr, &names[..]),
        expr => (expr, &[][..]),
    };
    let Expr::Function(call) = expr else { return None };
    let is_generator = matches!(call.name.trim_end_matches("_outer"), "explode" | "posexplode" | "inline");
    (is_generator && call.is_plain() && call.args.len() == 1).then_some((call, names))
}

impl Analyzer<'_> {
    /// Resolves `items`. The rows of `pipeline` are multiplied by any generators among them.
    pub(super) fn generate(&mut self, pipeline: &mut Pipeline, items: &[NamedExpr]) -> Result<Vec<Attribute>> {
        let mut resolved = Vec::new();
        let mut generators = Vec::new();
        for run in items.split_inclusive(|item| generator(item).is_some()) {
            let found = run.last().and_then(generator);
            resolved.extend(self.select_list(&run[..run.len() - usize::from(found.is_some())], pipeline.scope())?);
            generators.extend(found.map(|found| (resolved.len(), found)));
        }
        if !generators.is_empty() && items.iter().any(|item| item.expr.has_aggregate()) {
            return Err(SqlError::unsupported("a generator beside an aggregate"));
        }
        let (width, mut added) = (pipeline.columns.len(), 0);
        for (position, (call, names)) in generators {
            let mut columns = self.unnest(pipeline, call)?;
            if !names.is_empty() && names.len() != columns.len() {
                let message =
                    format!("`{}` gives {} columns, and has {} aliases.", call.name, columns.len(), names.len());
                return Err(SqlError::new("UDTF_ALIAS_NUMBER_MISMATCH", message));
            }
            columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
            let at = position + added;
            added += columns.len();
            resolved.splice(at..at, columns);
        }
        if added > 0 {
            self.compute(pipeline, &mut resolved)?;
            pipeline.remove(&(width..pipeline.columns.len()).collect::<Vec<_>>());
        }
        Ok(resolved)
    }

    /// It leaves the element as a hidden column at the end of `pipeline`.
    fn unnest(&mut self, pipeline: &mut Pipeline, call: &Function) -> Result<Vec<Attribute>> {
        let (kind, is_outer) = (call.name.trim_end_matches("_outer"), call.name.ends_with("_outer"));
        let input = self.expr(&call.args[0], pipeline.scope())?.value;
        let is_inline = kind == "inline";
        let list = match &input.data_type {
            SparkType::Array(element) if is_inline && matches!(**element, SparkType::Struct(_)) => input,
            SparkType::Array(_) | SparkType::Map(..) if !is_inline => functions::entries(input, kind == "posexplode")?,
            other => {
                let message = format!("`{}` cannot take a value of the type {}.", call.name, other.sql());
                return Err(SqlError::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message));
            }
        };
        let SparkType::Array(element) = list.data_type.clone() else { unreachable!("entries are an array") };
        let mut details = list.details.part(0);
        details.not_null &= !is_outer;
        let mut list = [Attribute::new("element", list)];
        self.compute(pipeline, &mut list)?;
        // The operator replaces its column, which must not be one of the DataFrame's.
        let column = self.fresh("element");
        pipeline.compute(column.clone(), &list[0]);
        let value = TypedExpr::new(DfExpr::Column(column.clone()), (*element).clone()).with(details);
        let element = Attribute { hidden: true, ..Attribute::new(&column.name, value) };
        pipeline.push(element.clone());
        let nulls = if is_outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
        let options = UnnestOptions::new().with_null_handling(nulls);
        pipeline
            .wrap(|plan| Ok(LogicalPlanBuilder::new(plan).unnest_column_with_options(column, options)?.build()?))?;
        self.fields(&element)
    }
}
