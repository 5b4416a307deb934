//! The `FROM` clause.

use datafusion::sql::sqlparser::tokenizer::Token;

use super::reader::Reader;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Function, JoinCriteria, JoinKind, LateralView, Literal, Plan, Transform};

#[rustfmt::skip]
const JOINS: [(&str, JoinKind); 13] = [
    ("JOIN", JoinKind::Inner), ("INNER JOIN", JoinKind::Inner), ("CROSS JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left), ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right), ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full), ("FULL OUTER JOIN", JoinKind::Full),
    ("SEMI JOIN", JoinKind::Semi), ("LEFT SEMI JOIN", JoinKind::Semi),
    ("ANTI JOIN", JoinKind::Anti), ("LEFT ANTI JOIN", JoinKind::Anti),
];

impl Reader<'_> {
    /// What follows `FROM`. The relations are joined from left to right: in Spark a comma binds as tightly as `JOIN`.
    pub fn relations(&mut self) -> Result<Plan> {
        self.nested(0, |this| {
            let mut plan = this.relation()?;
            while this.eat(",") {
                let (is_lateral, right) = this.join_side()?;
                this.deepen(1)?;
                plan = this.extensions(joined(plan, right, is_lateral, JoinKind::Inner, JoinCriteria::None))?;
            }
            let plan = this.lateral_views(plan)?;
            match [("PIVOT (", "PIVOT"), ("UNPIVOT", "UNPIVOT")].into_iter().find(|(start, _)| this.sees(start)) {
                Some((_, clause)) => Err(SqlError::new(
                    format!("NOT_ALLOWED_IN_FROM.LATERAL_WITH_{clause}"),
                    format!("{clause} cannot follow LATERAL VIEW."),
                )),
                None => Ok(plan),
            }
        })
    }

    fn relation(&mut self) -> Result<Plan> {
        let (_, plan) = self.join_side()?;
        self.extensions(plan)
    }

    /// `plan` with the joins and the pivots that follow it.
    fn extensions(&mut self, mut plan: Plan) -> Result<Plan> {
        loop {
            let start = self.at;
            plan = self.extension(plan)?;
            if self.at == start {
                return Ok(plan);
            }
            self.deepen(1)?;
        }
    }

    /// `left` with the join or the pivot that comes next, if one does.
    pub fn extension(&mut self, left: Plan) -> Result<Plan> {
        if self.eat("PIVOT") {
            return self.pivot(left);
        } else if self.eat("UNPIVOT") {
            return self.unpivot(left);
        }
        let (is_natural, is_cross) = (self.eat("NATURAL"), self.sees("CROSS"));
        let Some(kind) = self.choice(&JOINS) else { return if is_natural { self.expected("JOIN") } else { Ok(left) } };
        let (is_lateral, right) = self.join_side()?;
        let criteria = if is_natural {
            if is_lateral || is_cross || matches!(kind, JoinKind::Semi | JoinKind::Anti) {
                let message = "A NATURAL join cannot be a lateral, a cross, a semi or an anti join.";
                return Err(SqlError::new("INCOMPATIBLE_JOIN_TYPES", message));
            }
            JoinCriteria::Natural
        } else if self.eat("USING") {
            if is_lateral {
                return Err(SqlError::new(
                    "UNSUPPORTED_FEATURE.LATERAL_JOIN_USING",
                    "A lateral join cannot have USING.",
                ));
            }
            JoinCriteria::Using(self.list(Self::plain_identifier)?)
        } else {
            self.after("ON", Self::expr)?.map_or(JoinCriteria::None, JoinCriteria::On)
        };
        Ok(joined(left, right, is_lateral, kind, criteria))
    }

    /// A table, and whether `LATERAL` came before it.
    fn join_side(&mut self) -> Result<(bool, Plan)> {
        let is_lateral = self.eat("LATERAL");
        let is_call = matches!(self.peek(0), Token::Word(_)) && self.sees_at(1, "(") && !self.sees("VALUES");
        if is_lateral && !is_call && !self.sees_query() {
            let class = "INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC";
            return Err(SqlError::new(class, "LATERAL takes a subquery or a table-valued function."));
        }
        Ok((is_lateral, self.nested(0, Self::table)?))
    }

    fn table(&mut self) -> Result<Plan> {
        if self.sees("VALUES") && self.starts_query(0) {
            return self.inline_table();
        }
        let is_query = self.sees_query();
        let plan = if is_query {
            self.enclosed(Self::query)?
        } else if self.sees("(") {
            self.nested(1, |this| this.enclosed(Self::relation))?
        } else {
            match self.name()? {
                name if self.sees("(") => {
                    Plan::TableFunction { name: name.join(".").to_lowercase(), args: self.table_arguments()? }
                }
                name => Plan::Table(name),
            }
        };
        let ahead = usize::from(self.sees("FOR"));
        let versions = ["VERSION AS OF", "TIMESTAMP AS OF", "SYSTEM_VERSION AS OF", "SYSTEM_TIME AS OF"];
        if versions.iter().any(|start| self.sees_at(ahead, start)) {
            return Err(SqlError::unsupported("time travel (AS OF)"));
        } else if self.sees("WITH (") {
            return Err(SqlError::unsupported("options after a table (WITH)"));
        }
        let plan = self.sample(plan)?;
        self.aliased(plan, is_query)
    }

    /// `input` under the alias that comes next, if one does. A subquery hides its qualifiers even with none.
    pub fn aliased(&mut self, input: Plan, is_query: bool) -> Result<Plan> {
        let name = self.table_alias()?;
        let columns = if name.is_some() && self.sees("(") { self.list(Self::plain_identifier)? } else { Vec::new() };
        Ok(if is_query || name.is_some() { Plan::Alias { input: Box::new(input), name, columns } } else { input })
    }

    pub fn inline_table(&mut self) -> Result<Plan> {
        self.expect("VALUES")?;
        let rows = self.separated(|this| this.expr().map(|row| this.fields_of(row, this.at)))?;
        self.aliased(Plan::Values(rows), false)
    }

    /// `input` with the `TABLESAMPLE` that comes next, if one does.
    pub fn sample(&mut self, input: Plan) -> Result<Plan> {
        if !self.eat("TABLESAMPLE (") {
            return Ok(input);
        } else if self.sees(")") {
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_0014", "TABLESAMPLE needs a size."));
        }
        let no_such_method = || SqlError::new("_LEGACY_ERROR_TEMP_0015", "TABLESAMPLE takes PERCENT, ROWS or BUCKET.");
        let size = if self.eat("BUCKET") {
            let part: f64 = self.number()?;
            self.expect("OUT OF")?;
            Ok(part / self.number::<f64>()?)
        } else if self.sees_at(1 + usize::from(self.sees("-")), "PERCENT") {
            let percent = if self.eat("-") { -1.0 } else { 1.0 } * self.number::<f64>()?;
            self.expect("PERCENT").map(|()| Ok(percent / 100.0))?
        } else {
            let rows = self.expr()?;
            self.expect("ROWS").map_err(|_| no_such_method()).map(|()| Err(rows))?
        };
        if self.sees("ON") {
            return Err(no_such_method());
        }
        self.expect(")")?;
        let seed = self.after("REPEATABLE", |this| this.enclosed(Self::number::<i64>))?;
        self.deepen(1)?;
        let number = |text: String| Expr::Literal(Literal::Number(text));
        match size {
            Err(rows) => Ok(Plan::Limit { input: Box::new(input), limit: Some(rows), offset: None }),
            Ok(fraction) if (-1e-6..=1.0 + 1e-6).contains(&fraction) => {
                let draw = Expr::call("rand", Vec::from_iter(seed.map(|seed| number(format!("{seed}L")))));
                Ok(input.then([Transform::Filter(Expr::call("<", [draw, number(format!("{fraction}D"))]))]))
            }
            Ok(_) => Err(SqlError::new("_LEGACY_ERROR_TEMP_0064", "A sample must be from 0 to 100 percent.")),
        }
    }

    pub fn lateral_views(&mut self, mut input: Plan) -> Result<Plan> {
        while self.eat("LATERAL VIEW") {
            let outer = !self.sees_at(1, "(") && self.eat("OUTER");
            let call = Function::new(&self.name()?.join("."), self.list_or_none(Self::expr)?);
            let alias = self.identifier()?.to_lowercase();
            let has_columns = self.eat("AS") || self.sees_alias();
            let columns = if has_columns { self.separated(Self::identifier)? } else { Vec::new() };
            input = Plan::LateralView(Box::new(LateralView { input, call, outer, alias, columns }));
            self.deepen(1)?;
        }
        Ok(input)
    }
}

fn joined(left: Plan, right: Plan, is_lateral: bool, kind: JoinKind, criteria: JoinCriteria) -> Plan {
    let (left, right) = (Box::new(left), Box::new(right));
    match criteria {
        criteria if !is_lateral => Plan::Join { left, right, kind, criteria },
        JoinCriteria::On(condition) => Plan::LateralJoin { left, right, kind, condition: Some(condition) },
        _ => Plan::LateralJoin { left, right, kind, condition: None },
    }
}
