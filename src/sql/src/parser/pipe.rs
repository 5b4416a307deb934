//! The pipe operator, `|>`, which applies one more clause to a query.

use super::clauses::not_allowed;
use super::reader::Reader;
use super::window::NamedWindows;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, GroupBy, Literal, NamedExpr, Plan, Select, Transform};

impl Reader<'_> {
    pub fn pipes(&mut self, mut plan: Plan) -> Result<Plan> {
        while self.eat("|>") {
            self.windows = NamedWindows::default();
            plan = self.nested(0, |this| this.pipe(plan))?;
            self.deepen(1)?;
        }
        Ok(plan)
    }

    fn pipe(&mut self, input: Plan) -> Result<Plan> {
        let start = self.at;
        Ok(if self.sees("SELECT") {
            let plan = self.select(Some(input), true)?;
            if let Plan::Select(select) = &plan {
                check_no_aggregate("SELECT", &select.items)?;
            }
            plan
        } else if self.eat("EXTEND") {
            let added = self.separated(Self::named_expr)?;
            check_no_aggregate("EXTEND", &added)?;
            project(input, std::iter::once(all_but(Vec::new())).chain(added).collect(), None)
        } else if self.eat("SET") {
            let assignment = |this: &mut Self| {
                let alias = Some(this.plain_identifier()?);
                this.expect("=")?;
                let item = NamedExpr { expr: this.expr()?, alias };
                check_no_aggregate("SET", std::slice::from_ref(&item)).map(|()| Transform::Set(item))
            };
            input.then(self.separated(assignment)?)
        } else if self.eat("DROP") {
            project(input, vec![all_but(self.separated(|this| Ok(vec![this.plain_identifier()?]))?)], None)
        } else if self.eat("AS") {
            Plan::Alias { input: Box::new(input), name: Some(self.plain_identifier()?), columns: Vec::new() }
        } else if self.eat("WHERE") {
            Plan::Filter { input: Box::new(input), condition: self.expr()? }
        } else if self.eat("AGGREGATE") {
            self.pipe_aggregate(input)?
        } else if self.sees("TABLESAMPLE") {
            self.sample(input)?
        } else if let Some((operator, all)) = self.set_operator() {
            Plan::SetOperation { operator, all, inputs: vec![input, self.query_primary()?] }
        } else {
            // An empty chain keeps a sort from seeing what a SELECT before it has dropped.
            let plan = self.extension(if matches!(input, Plan::Select(_)) { input.then([]) } else { input })?;
            if self.at == start { self.organization(plan)? } else { plan }
        })
    }

    /// What follows `AGGREGATE`. The keys come first in the result, and a number is a position in the input.
    fn pipe_aggregate(&mut self, input: Plan) -> Result<Plan> {
        let has_items = !self.sees("GROUP BY") && !self.ends_item(0);
        let items = if has_items { self.separated(Self::named_expr)? } else { Vec::new() };
        if items.iter().any(|item| !item.expr.has_aggregate()) {
            let class = "PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION";
            return Err(SqlError::new(class, "Each item of AGGREGATE must aggregate. Put the others in GROUP BY."));
        }
        let key = |this: &mut Self| {
            if ["ALL", "ROLLUP (", "CUBE (", "GROUPING SETS"].iter().any(|start| this.sees(start)) {
                let class = "UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE";
                return Err(SqlError::new(class, "AGGREGATE groups by nothing but expressions."));
            }
            match this.named_expr()? {
                NamedExpr { expr: Expr::Literal(Literal::Number(digits)), alias: None }
                    if let Ok(position) = digits.parse() =>
                {
                    Ok(Expr::Position(position).into())
                }
                key => Ok(key),
            }
        };
        let keys = self.after("GROUP BY", |this| this.separated(key))?.unwrap_or_default();
        if items.is_empty() && keys.is_empty() {
            return Err(not_allowed("AGGREGATE with neither aggregates nor GROUP BY"));
        }
        let positions = (1..=keys.len()).map(|position| Expr::Literal(Literal::Number(position.to_string())));
        Ok(project(input, [keys, items].concat(), Some(GroupBy::Keys(positions.collect()))))
    }
}

fn project(input: Plan, items: Vec<NamedExpr>, group_by: Option<GroupBy>) -> Plan {
    Plan::Select(Box::new(Select { input, items, group_by, having: None, distinct: false }))
}

fn all_but(except: Vec<Vec<String>>) -> NamedExpr {
    Expr::Star { qualifier: Vec::new(), except }.into()
}

fn check_no_aggregate(clause: &str, items: &[NamedExpr]) -> Result<()> {
    if items.iter().any(|item| item.expr.has_aggregate()) {
        let message = format!("|> {clause} cannot aggregate. Use |> AGGREGATE.");
        return Err(SqlError::new("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", message));
    }
    Ok(())
}
