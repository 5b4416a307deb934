//! The statements about a session's variables and SQL functions.

use super::reader::Reader;
use crate::datasource::format::jvm_only;
use crate::error::{Result, SqlError};
use crate::plan::{Definition, Expr, FunctionBody, Literal, NamedExpr, Plan, SqlFunction, Transform};
use crate::types::StructField;

/// What a function may say of itself. None changes its results.
#[rustfmt::skip]
const CHARACTERISTICS: [(&str, ()); 6] = [
    ("LANGUAGE SQL", ()), ("DETERMINISTIC", ()), ("NOT DETERMINISTIC", ()), ("CONTAINS SQL", ()), ("READS SQL DATA", ()),
    ("CALLED ON NULL INPUT", ()),
];

impl Reader<'_> {
    /// The statement that comes next, if it is one of these.
    pub fn definition(&mut self) -> Result<Option<Definition>> {
        let create = [("CREATE TEMPORARY FUNCTION", false), ("CREATE OR REPLACE TEMPORARY FUNCTION", true)];
        let create_short = [("CREATE TEMP FUNCTION", false), ("CREATE OR REPLACE TEMP FUNCTION", true)];
        let is_named = !self.sees_at(2, "=") && !self.sees_at(2, ".") && !self.ends_item(2);
        Ok(Some(if self.eat("DECLARE") {
            self.declare()?
        } else if is_named && (self.eat("SET VAR") || self.eat("SET VARIABLE")) {
            self.assign()?
        } else if let Some(replace) = self.choice(&[create, create_short].concat()) {
            Definition::CreateFunction { function: Box::new(self.function()?), replace }
        } else if self.eat("DROP TEMPORARY") || self.eat("DROP TEMP") {
            match self.choice(&[("FUNCTION", true), ("VARIABLE", false), ("VAR", false)]) {
                Some(true) => Definition::DropFunction {
                    if_exists: self.eat("IF EXISTS"),
                    name: self.identifier()?.to_lowercase(),
                },
                Some(false) => Definition::DropVariable { if_exists: self.eat("IF EXISTS"), name: self.name()? },
                None => return self.expected("FUNCTION or VARIABLE"),
            }
        } else {
            return Ok(None);
        }))
    }

    fn declare(&mut self) -> Result<Definition> {
        let replace = self.eat("OR REPLACE");
        let _ = self.eat("VARIABLE") || self.eat("VAR");
        let names = self.separated(Self::name)?;
        let has_type = !self.sees("DEFAULT") && !self.sees("=") && !self.ends_item(0);
        let data_type = has_type.then(|| self.data_type()).transpose()?;
        let default = match self.eat("DEFAULT") || self.eat("=") {
            true => self.expr()?,
            false if has_type => Expr::Literal(Literal::Null),
            false => {
                let class = "INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED";
                return Err(SqlError::new(class, "A variable needs a type or a default."));
            }
        };
        Ok(Definition::Declare { names, data_type, default, replace })
    }

    fn assign(&mut self) -> Result<Definition> {
        if self.sees("(") {
            let targets = self.list(|this| Ok((this.name()?, false)))?;
            self.expect("=")?;
            return Ok(Definition::Assign { targets, query: self.enclosed(Self::query)? });
        }
        let assignments = self.separated(|this| {
            let name = this.name()?;
            this.expect("=")?;
            if this.ends_item(1) && this.eat("DEFAULT") {
                return Ok(((name, true), Expr::Literal(Literal::Null).into()));
            }
            // Through its alias, a later assignment sees the new value.
            let item = NamedExpr { expr: this.expr()?, alias: name.last().cloned() };
            Ok(((name, false), item))
        })?;
        let (targets, items) = assignments.into_iter().unzip();
        Ok(Definition::Assign { targets, query: Plan::OneRow.then([Transform::Select(items)]) })
    }

    fn function(&mut self) -> Result<SqlFunction> {
        let name = self.identifier()?.to_lowercase();
        if self.sees("AS") {
            return Err(jvm_only("functions that a class defines"));
        }
        let parameters = self.list_or_none(|this| {
            let parameter = (this.field()?, this.after("DEFAULT", Self::expr)?);
            this.after("COMMENT", Self::string).map(|_| parameter)
        })?;
        let is_table = self.eat("RETURNS TABLE");
        let column =
            |this: &mut Self| this.field().and_then(|field| this.after("COMMENT", Self::string).map(|_| field));
        let columns = if is_table && self.sees("(") { self.list(column)? } else { Vec::new() };
        let returns = self.after("RETURNS", Self::data_type)?;
        while self.choice(&CHARACTERISTICS).is_some() || self.after("COMMENT", Self::string)?.is_some() {}
        self.expect("RETURN")?;
        let body = match (is_table, self.starts_query(0)) {
            (true, _) => FunctionBody::Table(self.query()?, columns),
            (false, true) => FunctionBody::Scalar(Expr::ScalarSubquery(Box::new(self.query()?)), returns),
            (false, false) => FunctionBody::Scalar(self.expr()?, returns),
        };
        Ok(SqlFunction { name, parameters, body })
    }

    fn field(&mut self) -> Result<StructField> {
        Ok(StructField { name: self.identifier()?, data_type: self.data_type()? })
    }
}
