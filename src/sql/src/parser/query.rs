//! Queries, set operations and `SELECT`.

use datafusion::sql::sqlparser::tokenizer::Token;

use super::clauses::not_allowed;
use super::hint::with_hints;
use super::reader::Reader;
use super::window::NamedWindows;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Literal, Plan, Recursive, Select, SetOperator, SortOrder};
use crate::types::SparkType;

/// What can follow a query in parentheses, and cannot follow an expression or a table.
#[rustfmt::skip]
const CONTINUATIONS: [&str; 12] = [
    ")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY", "LIMIT",
    "OFFSET", "|>",
];

impl Reader<'_> {
    /// Whether the word that is so far ahead starts a query, and is not the name of a column.
    pub fn starts_query(&self, ahead: usize) -> bool {
        let has_operand = match self.peek(ahead + 1) {
            Token::Word(_) => !["IS", "IN", "AND", "OR", "AS"].iter().any(|word| self.sees_at(ahead + 1, word)),
            Token::Minus => matches!(self.peek(ahead + 2), Token::Number(..)),
            next => matches!(
                next,
                Token::LParen | Token::Number(..) | Token::SingleQuotedString(_) | Token::HexStringLiteral(_)
            ),
        };
        self.sees_at(ahead, "SELECT")
            || (has_operand && ["WITH", "FROM", "VALUES", "TABLE"].iter().any(|word| self.sees_at(ahead, word)))
    }

    pub fn sees_query(&self) -> bool {
        self.sees_query_at(0)
    }

    /// Whether a query in parentheses is so far ahead, as opposed to an expression or a join that starts with one.
    pub fn sees_query_at(&self, ahead: usize) -> bool {
        let mut leading = (ahead..).take_while(|at| *self.peek(*at) == Token::LParen).count();
        let (mut at, mut open) = (ahead + leading, leading);
        if leading == 0 || !self.starts_query(at) {
            return false;
        }
        while leading > 1 && *self.peek(at) != Token::EOF {
            open = open + usize::from(*self.peek(at) == Token::LParen) - usize::from(*self.peek(at) == Token::RParen);
            at += 1;
            if open < leading {
                leading = open;
                if !CONTINUATIONS.iter().any(|next| self.sees_at(at, next)) {
                    return false;
                }
            }
        }
        true
    }

    pub fn query(&mut self) -> Result<Plan> {
        let outer_windows = std::mem::take(&mut self.windows);
        let plan = self.nested(1, |this| {
            let tables = this.after("WITH", Self::common_tables)?;
            let body = this.nested(0, |this| {
                let plan = this.set_operations(false)?;
                let plan = this.pipes(plan)?;
                this.organization(plan)
            })?;
            Ok(match tables {
                Some(tables) => Plan::With { tables, body: Box::new(body) },
                None => body,
            })
        });
        self.windows = outer_windows;
        plan
    }

    /// What follows `WITH`.
    pub fn common_tables(&mut self) -> Result<Vec<(String, Plan)>> {
        let is_recursive = matches!(self.peek(1), Token::Word(_)) && !self.sees_at(1, "AS") && self.eat("RECURSIVE");
        self.separated(|this| {
            let name = this.plain_identifier()?;
            let columns = if this.sees("(") && !this.sees_query() { this.list(Self::identifier)? } else { Vec::new() };
            let max_level = this.after("MAX RECURSION LEVEL", Self::number)?;
            this.eat("AS");
            let query = this.enclosed(Self::query)?;
            let plan = match is_recursive {
                true => Plan::Recursive(Box::new(Recursive { name: name.clone(), columns, query, max_level })),
                false if max_level.is_some() => return Err(not_allowed("MAX RECURSION LEVEL without RECURSIVE")),
                false => Plan::Alias { input: Box::new(query), name: Some(name.clone()), columns },
            };
            Ok((name, plan))
        })
    }

    /// `INTERSECT` binds more tightly than the others.
    fn set_operations(&mut self, only_intersect: bool) -> Result<Plan> {
        let operand = |this: &mut Self| if only_intersect { this.query_primary() } else { this.set_operations(true) };
        self.nested(0, |this| {
            let (mut plan, mut previous) = (operand(this)?, None);
            while (!only_intersect || this.sees("INTERSECT"))
                && let Some(kind @ (operator, all)) = this.set_operator()
            {
                let right = this.nested(1, operand)?;
                match &mut plan {
                    // A run of unions is one operator, so that its length is not limited.
                    Plan::SetOperation { inputs, .. } if previous == Some(kind) && operator == SetOperator::Union => {
                        inputs.push(right);
                    }
                    _ => {
                        plan = Plan::SetOperation { operator, all, inputs: vec![plan, right] };
                        this.deepen(1)?;
                    }
                }
                previous = Some(kind);
            }
            Ok(plan)
        })
    }

    /// The operator that comes next, and whether it has `ALL`.
    pub fn set_operator(&mut self) -> Option<(SetOperator, bool)> {
        use SetOperator::{Except, Intersect, Union};
        let operator =
            self.choice(&[("UNION", Union), ("INTERSECT", Intersect), ("EXCEPT", Except), ("MINUS", Except)])?;
        Some((operator, self.choice(&[("ALL", true), ("DISTINCT", false)]).unwrap_or_default()))
    }

    pub fn query_primary(&mut self) -> Result<Plan> {
        if self.sees("(") {
            self.enclosed(Self::query)
        } else if self.sees("VALUES") {
            self.inline_table()
        } else if self.eat("TABLE") {
            Ok(Plan::Table(self.name()?))
        } else if let Some(input) = self.after("FROM", Self::relations)? {
            if self.sees("SELECT") { self.select(Some(input), false) } else { Ok(input) }
        } else if self.sees("SELECT") {
            self.select(None, false)
        } else {
            self.expected("a query")
        }
    }

    /// A `SELECT` of `input`, if that came before it. In a pipe it has no clause but `WINDOW`.
    pub fn select(&mut self, input: Option<Plan>, in_pipe: bool) -> Result<Plan> {
        self.expect("SELECT")?;
        self.windows = NamedWindows::after(self.at);
        let hints = self.hints()?;
        let distinct = !self.ends_item(1) && self.choice(&[("DISTINCT", true), ("ALL", false)]).unwrap_or_default();
        let is_transform = self.sees("TRANSFORM (");
        let items = self.separated(Self::named_expr)?;
        if is_transform && (matches!(self.peek(0), Token::SingleQuotedString(_)) || self.sees("FORMAT")) {
            return Err(SqlError::unsupported("SELECT TRANSFORM"));
        }
        let input = match input {
            Some(input) => self.lateral_views(input)?,
            None if self.eat("FROM") => self.relations()?,
            None => self.nested(0, |this| this.lateral_views(Plan::OneRow))?,
        };
        let mut select = Box::new(Select { input, items, group_by: None, having: None, distinct });
        if !in_pipe {
            if let Some(condition) = self.after("WHERE", Self::expr)? {
                select.input = Plan::Filter { input: Box::new(select.input), condition };
            }
            select.group_by = self.after("GROUP BY", Self::group_by)?;
            select.having = self.after("HAVING", Self::expr)?;
        }
        self.window_clause()?;
        let is_shuffled = ["ORDER BY", "DISTRIBUTE BY", "CLUSTER BY"].iter().any(|clause| self.sees(clause));
        with_hints(select, hints, is_shuffled)
    }

    /// The clauses that order, distribute and limit the rows of `plan`.
    pub fn organization(&mut self, mut plan: Plan) -> Result<Plan> {
        let sort_orders = |this: &mut Self| this.separated(Self::sort_order);
        let (order, cluster) = (self.after("ORDER BY", sort_orders)?, self.after("CLUSTER BY", Self::partition_keys)?);
        let (keys, within) = (self.after("DISTRIBUTE BY", Self::partition_keys)?, self.after("SORT BY", sort_orders)?);
        plan = match (order, cluster, keys, within) {
            (None, None, None, None) => plan,
            (Some(order), None, None, None) => Plan::Sort { input: Box::new(plan), order },
            (None, Some(keys), None, None) => {
                let order = keys.iter().cloned().map(SortOrder::ascending).collect();
                Plan::Distribute { input: Box::new(plan), keys, order }
            }
            (None, None, keys, order) => Plan::Distribute {
                input: Box::new(plan),
                keys: keys.unwrap_or_default(),
                order: order.unwrap_or_default(),
            },
            _ => {
                let message = "Of ORDER BY, CLUSTER BY, DISTRIBUTE BY and SORT BY, only the last two go together.";
                return Err(SqlError::new("UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", message));
            }
        };
        self.window_clause()?;
        let limit = if self.eat("LIMIT ALL") { Some(None) } else { self.after("LIMIT", Self::expr)?.map(Some) };
        Ok(match (limit, self.after("OFFSET", Self::expr)?) {
            (None, None) => plan,
            (limit, offset) => Plan::Limit { input: Box::new(plan), limit: limit.flatten(), offset },
        })
    }

    /// Unlike in a sort, a number here is not a position.
    fn partition_keys(&mut self) -> Result<Vec<Expr>> {
        self.separated(|this| {
            Ok(match this.expr()? {
                Expr::Literal(Literal::Number(digits)) if digits.parse::<i32>().is_ok() => {
                    let expr = Box::new(Expr::Literal(Literal::Number(digits)));
                    Expr::Cast { expr, to: SparkType::Integer, is_try: false }
                }
                key => key,
            })
        })
    }

    pub fn sort_order(&mut self) -> Result<SortOrder> {
        let expr = self.expr()?;
        let ascending = self.choice(&[("ASC", true), ("DESC", false)]).unwrap_or(true);
        let nulls_first = self.choice(&[("NULLS FIRST", true), ("NULLS LAST", false)]).unwrap_or(ascending);
        Ok(SortOrder { expr, ascending, nulls_first })
    }
}
