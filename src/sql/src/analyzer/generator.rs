//! `explode` and its kin, which make several rows from one: in a select list, in `LATERAL VIEW` and in `FROM`.

use datafusion::common::NullHandling;
use datafusion::logical_expr::expr::Unnest;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, LogicalPlanBuilder};

use super::expr::{check_no_clauses, is_aggregate, is_window};
use super::scope::{Attribute, LATERAL_ALIAS, Precedence, Scope};
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Kind, TypedExpr};
use crate::plan::{Expr, Function, LateralView, NamedExpr};
use crate::types::SparkType;

/// Whether `expr` stands for the row that a generator makes. It does until [`Analyzer::compute_generators`].
pub(super) fn is_generator(expr: &DfExpr) -> bool {
    matches!(expr, DfExpr::Unnest(_))
}

/// Whether `expr` is a random value that later items of its select list use.
pub(super) fn is_shared(expr: &DfExpr) -> bool {
    matches!(expr, DfExpr::Alias(_))
}

/// Fails with `class` for the generators that Spark has only in `FROM`.
fn check_not_table(name: &str, class: &str) -> Result<()> {
    match name.starts_with("variant_explode") {
        true => {
            Err(SqlError::new(class, format!("`{name}` gives a table. Call it in FROM, after LATERAL if need be.")))
        }
        false => Ok(()),
    }
}

/// The error for a call of the generator `name` that is not a whole item of a select list.
pub(super) fn misplaced(name: &str, scope: Scope) -> SqlError {
    let (class, place) = match scope.precedence {
        Precedence::Lateral => ("NESTED_IN_EXPRESSIONS", "inside another expression"),
        _ => ("OUTSIDE_SELECT", "outside a select list"),
    };
    SqlError::new(format!("UNSUPPORTED_GENERATOR.{class}"), format!("The generator `{name}` cannot be {place}."))
}

impl Analyzer<'_> {
    /// Whether `name` is that of a built-in generator.
    pub(super) fn generates(&self, name: &str) -> bool {
        functions::find(name).is_some_and(|function| function.kind() == Kind::Generator)
    }

    /// The columns of `item`, if it is a generator.
    pub(super) fn generator_item(&mut self, item: &NamedExpr, scope: Scope) -> Result<Option<Vec<Attribute>>> {
        let (expr, names) = match &item.expr {
            Expr::Aliases { expr, names } => (&**expr, &names[..]),
            Expr::Alias { expr, .. } => (&**expr, item.alias.as_slice()),
            expr => (expr, item.alias.as_slice()),
        };
        match expr {
            Expr::Function(call)
                if call.python.is_none()
                    && self.generates(&call.name)
                    && self.catalog.function(&call.name, false).is_none() =>
            {
                check_not_table(&call.name, "UNRESOLVED_ROUTINE")?;
                self.generator(call, false, names, scope).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The columns that `call` makes, under `names` if there are any.
    fn generator(&mut self, call: &Function, outer: bool, names: &[String], scope: Scope) -> Result<Vec<Attribute>> {
        if call.over.is_some() {
            let message = format!("The generator `{}` cannot be taken over a window.", call.name);
            return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_WINDOW", message));
        }
        check_no_clauses(call)?;
        let args = self.exprs(&self.positional(call)?, Scope { precedence: Precedence::Lateral, ..scope })?;
        if args.iter().any(|arg| arg.name.contains(LATERAL_ALIAS)) {
            let message = format!("The generator `{}` cannot take an alias from the same select list.", call.name);
            return Err(SqlError::new("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GENERATOR", message));
        }
        let list = functions::call(&call.name, args.into_iter().map(|arg| arg.value).collect(), &self.conf)?;
        let SparkType::Array(row) = &list.data_type else { unreachable!("a generator gives an array") };
        let outer = outer || call.name.ends_with("_outer");
        let mut details = list.details.part(0);
        details.not_null &= !outer;
        // The name keeps it apart from the same call elsewhere in the list, which multiplies the rows again.
        let expr = DfExpr::Unnest(Unnest { expr: Box::new(build::named(list.expr, &self.fresh("row"))), outer });
        let mut columns = self.fields(&Attribute::new("", TypedExpr::new(expr, (**row).clone()).with(details)))?;
        rename_outputs(&call.name, &mut columns, names)?;
        Ok(columns)
    }

    /// Multiplies the rows of `plan` by each generator in `exprs`, and puts its row in its place.
    pub(super) fn compute_generators(&self, mut plan: LogicalPlan, exprs: &mut [&mut DfExpr]) -> Result<LogicalPlan> {
        let mut pairs = Vec::new();
        let mut found = Vec::new();
        exprs.iter().try_for_each(|expr| innermost_first(expr, &mut found))?;
        for generator in found {
            let DfExpr::Unnest(Unnest { expr, outer }) = &generator else { continue };
            let (list, column) = (build::substitute(expr.clone().unalias(), &pairs)?, self.fresh("row"));
            let nulls = if *outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
            plan = build::unnest(build::extend(plan, vec![build::named(list, &column)])?, column.clone(), nulls)?;
            pairs.push((generator, DfExpr::Column(column)));
        }
        for expr in exprs.iter_mut().filter(|_| !pairs.is_empty()) {
            **expr = build::substitute(std::mem::take(*expr), &pairs)?;
        }
        Ok(plan)
    }

    /// Computes the subqueries, generators, window functions and shared values in `exprs`, which hold no aggregate.
    pub(super) fn compute_operators(
        &self,
        plan: LogicalPlan,
        exprs: &mut [&mut DfExpr],
        follows_aggregate: bool,
    ) -> Result<LogicalPlan> {
        let plan = self.join_subqueries(plan, exprs)?;
        let mut plan = self.compute_time_windows(plan, &mut [], exprs)?;
        if !follows_aggregate {
            let holds_window = |expr: &DfExpr| is_generator(expr) && build::contains(expr, is_window);
            if exprs.iter().any(|expr| build::contains(expr, holds_window)) {
                return Err(SqlError::new(
                    "UNSUPPORTED_EXPR_FOR_OPERATOR",
                    "A generator cannot take a window function.",
                ));
            }
            plan = self.compute_generators(plan, exprs)?;
        }
        let plan = self.compute_windows(plan, exprs)?;
        let mut plan = self.compute_generators(plan, exprs)?;
        let is_ready = |expr: &DfExpr| matches!(expr, DfExpr::Alias(mark) if !build::contains(&mark.expr, is_shared));
        while let shared @ [_, ..] = &build::find(exprs.iter().map(|expr| &**expr), is_ready)?[..] {
            plan = build::extend(plan, shared.to_vec())?;
            let columns = build::columns(&plan).into_iter().rev();
            let pairs: Vec<_> = shared.iter().rev().cloned().zip(columns).collect();
            for expr in exprs.iter_mut() {
                **expr = build::substitute(std::mem::take(*expr), &pairs)?;
            }
        }
        Ok(plan)
    }

    pub(super) fn lateral_view(&mut self, view: &LateralView) -> Result<Relation> {
        let LateralView { input, call, outer, alias, columns: names } = view;
        let Relation { plan, mut columns } = self.relation(input)?;
        if functions::lookup(&call.name)?.kind() != Kind::Generator {
            let message = format!("LATERAL VIEW takes a generator, and `{}` is not one.", call.name);
            return Err(SqlError::new("UNSUPPORTED_GENERATOR.NOT_GENERATOR", message));
        }
        check_not_table(&call.name, "ROUTINE_NOT_FOUND")?;
        let mut added = self.generator(call, *outer, names, Scope::of(&columns))?;
        added.iter_mut().for_each(|column| column.qualifier = vec![alias.clone()]);
        let mut added = self.generated(plan, added)?;
        columns.append(&mut added.columns);
        Ok(Relation { plan: added.plan, columns })
    }

    /// A generator as a table. Its arguments can use only the columns of an outer query.
    pub(super) fn generator_table(&mut self, name: &str, args: &[Expr]) -> Result<Relation> {
        let columns = self.generator(&Function::new(name, args.to_vec()), false, &[], Scope::of(&[]))?;
        self.generated(LogicalPlanBuilder::empty(true).build()?, columns)
    }

    /// Adds `columns`, which are those of one generator, to `plan`.
    fn generated(&self, plan: LogicalPlan, mut columns: Vec<Attribute>) -> Result<Relation> {
        if columns.iter().any(|column| build::contains(&column.value.expr, is_aggregate)) {
            return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_OPERATOR", "This generator cannot take an aggregate."));
        }
        let mut exprs: Vec<_> = columns.iter_mut().map(|column| &mut column.value.expr).collect();
        let plan = self.compute_operators(plan, &mut exprs, false)?;
        let mut outputs = Vec::new();
        for column in &mut columns {
            let output = self.fresh(&column.name);
            outputs.push(build::named(column.expr(), &output));
            *column = column.clone().at(output);
        }
        Ok(Relation { plan: build::extend(plan, outputs)?, columns })
    }
}

/// Adds the generators in `expr` to `found`, each after those whose rows it uses.
fn innermost_first(expr: &DfExpr, found: &mut Vec<DfExpr>) -> Result<()> {
    for generator in build::find([expr], is_generator)? {
        if let DfExpr::Unnest(Unnest { expr, .. }) = &generator
            && !found.contains(&generator)
        {
            innermost_first(expr, found)?;
            found.push(generator);
        }
    }
    Ok(())
}

/// Gives `names`, if there are any, to the `columns` of the generator `function`.
fn rename_outputs(function: &str, columns: &mut [Attribute], names: &[String]) -> Result<()> {
    if !names.is_empty() && names.len() != columns.len() {
        let message = format!("`{function}` gives {} columns, and has {} aliases.", columns.len(), names.len());
        return Err(SqlError::new("UDTF_ALIAS_NUMBER_MISMATCH", message));
    }
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name.clone_from(name));
    Ok(())
}
