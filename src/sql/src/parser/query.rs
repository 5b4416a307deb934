//! Queries, set operations and `SELECT`.

use datafusion::sql::sqlparser::ast::{self, Spanned};
use datafusion::sql::sqlparser::tokenizer::Span;

use super::{Converter, foreign, identifier, multipart_name, refuse, reject_foreign};
use crate::error::{Result, SqlError};
use crate::plan::{Expr, GroupBy, NamedExpr, Plan, Select, SetOperator, SortOrder};

impl Converter {
    pub(super) fn query(&mut self, query: ast::Query) -> Result<Plan> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        reject_foreign(&[
            (fetch.is_some(), "FETCH"),
            (!locks.is_empty() || for_clause.is_some(), "FOR"),
            (settings.is_some(), "SETTINGS"),
            (format_clause.is_some(), "FORMAT"),
        ])?;
        refuse(&[(!pipe_operators.is_empty(), "the pipe operator |>")])?;
        self.nested(1, |this| {
            let outer_windows = std::mem::take(&mut this.windows);
            let tables = with.map(|with| this.common_tables(with)).transpose()?;
            let mut plan = this.query_body(*body)?;
            if let Some(ast::OrderBy { kind, interpolate }) = order_by {
                reject_foreign(&[(interpolate.is_some(), "INTERPOLATE")])?;
                let ast::OrderByKind::Expressions(keys) = kind else { return Err(foreign("ORDER BY ALL")) };
                plan = Plan::Sort { input: Box::new(plan), order: this.sort_orders(keys)? };
            }
            if let Some(clause) = limit_clause {
                plan = this.limit(plan, clause)?;
            }
            this.windows = outer_windows;
            Ok(match tables {
                Some(tables) => Plan::With { tables, body: Box::new(plan) },
                None => plan,
            })
        })
    }

    fn common_tables(&mut self, with: ast::With) -> Result<Vec<(String, Plan)>> {
        let ast::With { with_token: _, recursive, cte_tables } = with;
        refuse(&[(recursive, "WITH RECURSIVE")])?;
        let table = |ast::Cte { alias, query, from, materialized, closing_paren_token: _ }| {
            reject_foreign(&[(from.is_some(), "FROM after WITH"), (materialized.is_some(), "MATERIALIZED")])?;
            let name = identifier(alias.name.clone())?;
            Ok((name, super::relation::aliased(self.query(*query)?, Some(alias))?))
        };
        cte_tables.into_iter().map(table).collect()
    }

    fn limit(&mut self, input: Plan, clause: ast::LimitClause) -> Result<Plan> {
        let ast::LimitClause::LimitOffset { limit, offset, limit_by } = clause else {
            return Err(foreign("LIMIT with a comma"));
        };
        let has_rows = offset.as_ref().is_some_and(|offset| offset.rows != ast::OffsetRows::None);
        let is_swapped = limit.as_ref().zip(offset.as_ref()).is_some_and(|(limit, offset)| {
            offset.value.span() != Span::empty() && offset.value.span().start < limit.span().start
        });
        reject_foreign(&[
            (!limit_by.is_empty(), "LIMIT BY"),
            (has_rows, "OFFSET ... ROWS"),
            (is_swapped, "OFFSET before LIMIT"),
        ])?;
        let limit = limit.map(|limit| self.expr(limit)).transpose()?;
        let offset = offset.map(|offset| self.expr(offset.value)).transpose()?;
        Ok(Plan::Limit { input: Box::new(input), limit, offset })
    }

    pub(super) fn sort_orders(&mut self, keys: Vec<ast::OrderByExpr>) -> Result<Vec<SortOrder>> {
        let order = |ast::OrderByExpr { expr, options: ast::OrderByOptions { sort, nulls_first }, with_fill }| {
            reject_foreign(&[(with_fill.is_some(), "WITH FILL")])?;
            let ascending = match sort {
                None | Some(ast::OrderBySort::Asc) => true,
                Some(ast::OrderBySort::Desc) => false,
                Some(ast::OrderBySort::Using(_)) => return Err(foreign("ORDER BY ... USING")),
            };
            Ok(SortOrder { expr: self.expr(expr)?, ascending, nulls_first: nulls_first.unwrap_or(ascending) })
        };
        keys.into_iter().map(order).collect()
    }

    fn query_body(&mut self, body: ast::SetExpr) -> Result<Plan> {
        match body {
            ast::SetExpr::Select(select) => self.select(*select),
            ast::SetExpr::Query(query) => self.query(*query),
            ast::SetExpr::SetOperation { left, op, set_quantifier, right } => {
                // A run of one operator becomes one node, so that its length is not limited.
                let (mut first, mut rest) = (*left, vec![*right]);
                let first = loop {
                    match first {
                        ast::SetExpr::SetOperation { left, op: next, set_quantifier: quantifier, right }
                            if (next, quantifier) == (op, set_quantifier) && op == ast::SetOperator::Union =>
                        {
                            rest.push(*right);
                            first = *left;
                        }
                        other => break other,
                    }
                };
                let all = match set_quantifier {
                    ast::SetQuantifier::All => true,
                    ast::SetQuantifier::None | ast::SetQuantifier::Distinct => false,
                    other => return Err(foreign(other)),
                };
                let operator = match op {
                    ast::SetOperator::Union => SetOperator::Union,
                    ast::SetOperator::Intersect => SetOperator::Intersect,
                    ast::SetOperator::Except | ast::SetOperator::Minus => SetOperator::Except,
                };
                let inputs = std::iter::once(first).chain(rest.into_iter().rev());
                let inputs = self.nested(1, |this| inputs.map(|input| this.query_body(input)).collect())?;
                Ok(Plan::SetOperation { operator, all, inputs })
            }
            ast::SetExpr::Values(ast::Values { explicit_row, value_keyword, rows }) => {
                reject_foreign(&[(explicit_row, "VALUES ROW"), (value_keyword, "VALUE")])?;
                rows.into_iter().map(|row| self.exprs(row.content)).collect::<Result<_>>().map(Plan::Values)
            }
            ast::SetExpr::Insert(_)
            | ast::SetExpr::Update(_)
            | ast::SetExpr::Delete(_)
            | ast::SetExpr::Merge(_)
            | ast::SetExpr::Table(_) => Err(foreign("this statement inside a query")),
        }
    }

    fn select(&mut self, select: ast::Select) -> Result<Plan> {
        let ast::Select {
            select_token: _,
            // Hints never change a query's rows. They are comments to the tokenizer.
            optimizer_hints: _,
            distinct,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window,
            qualify,
            window_before_qualify: _,
            value_table_mode,
            flavor,
        } = select;
        reject_foreign(&[
            (matches!(distinct, Some(ast::Distinct::On(_))), "DISTINCT ON"),
            (select_modifiers.is_some() || value_table_mode.is_some(), "this modifier of SELECT"),
            (top.is_some(), "TOP"),
            (exclude.is_some(), "EXCLUDE"),
            (into.is_some(), "SELECT INTO"),
            (prewhere.is_some(), "PREWHERE"),
            (!connect_by.is_empty(), "CONNECT BY"),
            (qualify.is_some(), "QUALIFY"),
        ])?;
        refuse(&[
            (!lateral_views.is_empty(), "LATERAL VIEW"),
            (!cluster_by.is_empty(), "CLUSTER BY"),
            (!distribute_by.is_empty(), "DISTRIBUTE BY"),
            (!sort_by.is_empty(), "SORT BY"),
        ])?;
        let mut input = self.relations(from)?;
        if flavor == ast::SelectFlavor::FromFirstNoSelect {
            return Ok(input);
        }
        self.define_windows(named_window)?;
        if let Some(condition) = selection {
            input = Plan::Filter { input: Box::new(input), condition: self.expr(condition)? };
        }
        Ok(Plan::Select(Box::new(Select {
            input,
            items: projection.into_iter().map(|item| self.select_item(item)).collect::<Result<_>>()?,
            group_by: self.group_by(group_by)?,
            having: having.map(|condition| self.expr(condition)).transpose()?,
            distinct: distinct == Some(ast::Distinct::Distinct),
        })))
    }

    pub(super) fn select_item(&mut self, item: ast::SelectItem) -> Result<NamedExpr> {
        let (expr, alias) = match item {
            ast::SelectItem::UnnamedExpr(expr) => (self.expr(expr)?, None),
            ast::SelectItem::ExprWithAlias { expr, alias } => (self.expr(expr)?, Some(identifier(alias)?)),
            ast::SelectItem::ExprWithAliases { .. } => {
                return Err(SqlError::unsupported("several aliases for one select item"));
            }
            ast::SelectItem::Wildcard(options) => (star(Vec::new(), options)?, None),
            ast::SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                (star(multipart_name(name)?, options)?, None)
            }
            ast::SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::Expr(_), _) => {
                return Err(foreign("* after an expression"));
            }
        };
        Ok(NamedExpr { expr, alias })
    }

    fn group_by(&mut self, clause: ast::GroupByExpr) -> Result<Option<GroupBy>> {
        let (ast::GroupByExpr::All(modifiers) | ast::GroupByExpr::Expressions(_, modifiers)) = &clause;
        if let Some(modifier) = modifiers.first() {
            return Err(SqlError::unsupported(modifier.to_string()));
        }
        let ast::GroupByExpr::Expressions(keys, _) = clause else { return Ok(Some(GroupBy::All)) };
        let keys = self.exprs(keys)?;
        let calls = |name: &str| keys.iter().any(|key| matches!(key, Expr::Function(call) if call.name == name));
        refuse(&[(calls("rollup"), "ROLLUP"), (calls("cube"), "CUBE")])?;
        Ok((!keys.is_empty()).then_some(GroupBy::Keys(keys)))
    }
}

pub(super) fn star(qualifier: Vec<String>, options: ast::WildcardAdditionalOptions) -> Result<Expr> {
    let ast::WildcardAdditionalOptions {
        wildcard_token: _,
        opt_ilike,
        opt_exclude,
        opt_except,
        opt_replace,
        opt_rename,
        opt_alias,
    } = options;
    reject_foreign(&[
        (opt_ilike.is_some(), "* ILIKE"),
        (opt_exclude.is_some(), "* EXCLUDE"),
        (opt_replace.is_some(), "* REPLACE"),
        (opt_rename.is_some(), "* RENAME"),
        (opt_alias.is_some(), "an alias for *"),
    ])?;
    let except =
        opt_except.into_iter().flat_map(|list| std::iter::once(list.first_element).chain(list.additional_elements));
    Ok(Expr::Star { qualifier, except: except.map(identifier).collect::<Result<_>>()? })
}
