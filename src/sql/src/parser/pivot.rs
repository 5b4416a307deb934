//! `PIVOT` and `UNPIVOT`.

use super::reader::Reader;
use crate::error::Result;
use crate::plan::{Expr, NamedExpr, Pivot, Plan, Unpivot};

impl Reader<'_> {
    /// What follows `PIVOT`.
    pub fn pivot(&mut self, input: Plan) -> Result<Plan> {
        self.expect("(")?;
        let aggregates = self.separated(Self::named_expr)?;
        self.expect("FOR")?;
        let mut columns = self.one_or_list(|this| Ok(Expr::Column(vec![this.plain_identifier()?])))?;
        let column = if columns.len() == 1 { columns.remove(0) } else { Expr::call("struct", columns) };
        self.expect("IN")?;
        let values = self.list(Self::named_expr)?;
        self.expect(")").map(|()| Plan::Pivot(Box::new(Pivot { input, keys: None, column, values, aggregates })))
    }

    /// What follows `UNPIVOT`.
    pub fn unpivot(&mut self, input: Plan) -> Result<Plan> {
        let include_nulls = self.choice(&[("INCLUDE NULLS", true), ("EXCLUDE NULLS", false)]).unwrap_or_default();
        self.expect("(")?;
        let value_columns = self.one_or_list(Self::identifier)?;
        self.expect("FOR")?;
        let name_column = self.identifier()?;
        self.expect("IN")?;
        let values = Some(self.list(|this| {
            let columns = this.one_or_list(|this| Ok(NamedExpr::from(Expr::Column(this.name()?))))?;
            Ok((columns, (this.eat("AS") || this.sees_alias()).then(|| this.plain_identifier()).transpose()?))
        })?);
        self.expect(")")?;
        let plan =
            Plan::Unpivot(Box::new(Unpivot { input, ids: None, values, name_column, value_columns, include_nulls }));
        self.aliased(plan, false)
    }

    /// `item` or `(item, ...)`
    fn one_or_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.sees("(") { self.list(item) } else { Ok(vec![item(self)?]) }
    }
}
