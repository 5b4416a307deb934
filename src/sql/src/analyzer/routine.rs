//! Uses of a session's variables and SQL functions. A function's body is written out in place of its call.

use datafusion::logical_expr::Expr as DfExpr;

use super::expr::{check_no_clauses, is_aggregate, is_window};
use super::scope::{Attribute, Scope};
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr, literal};
use crate::limits::{self, MAX_CALL_DEPTH};
use crate::plan::{Expr, Function, FunctionBody, SqlFunction};
use crate::types::SparkType;

impl Analyzer<'_> {
    /// `[[system.]session.]variable[.field...]`
    pub(super) fn variable(&self, name: &[String]) -> Result<Option<Attribute>> {
        let variables =
            name.iter().take(3).filter_map(|part| Some((part, self.catalog.variable(&self.conf.name_key(part))?)));
        let column = |(name, variable): (&String, crate::catalog::Variable)| Attribute {
            qualifier: vec!["system".to_owned(), "session".to_owned()],
            ..Attribute::new(name, TypedExpr::new(variable.value.expr, variable.value.data_type))
        };
        let Some(mut found) = self.find(name, &variables.map(column).collect::<Vec<_>>())? else { return Ok(None) };
        if self.views.last().is_some_and(|view| !view.id.is_temporary()) {
            return Err(SqlError::new(
                "INVALID_TEMP_OBJ_REFERENCE",
                "A permanent view cannot use a session's variable.",
            ));
        } else if !found.qualifier.is_empty() {
            let value = literal::name(&found.value, &self.conf);
            let quote = if found.value.data_type == SparkType::String && value != "NULL" { "'" } else { "" };
            found = Attribute::new(
                format!("variablereference(system.session.{}={quote}{value}{quote})", found.name),
                found.value,
            );
        }
        Ok(Some(found))
    }

    pub(super) fn sql_call(&mut self, function: &SqlFunction, call: &Function, scope: Scope) -> Result<Attribute> {
        let FunctionBody::Scalar(body, returns) = &function.body else {
            return Err(SqlError::new("UNRESOLVED_ROUTINE", format!("`{}` gives a table.", function.name)));
        };
        check_no_clauses(call)?;
        let (names, parameters) = self.parameters(function, &call.args, scope)?;
        let operators = self.operators;
        let value = self.inside(function, Vec::new(), |this| this.expr(body, Scope::of(&parameters)))?.value;
        // A subquery can read a column of the caller or a constant, and nothing that must first be computed.
        let is_computed = |it: &Attribute| !matches!(it.value.expr, DfExpr::Column(_) | DfExpr::Literal(..));
        let reads_caller =
            |expr: &DfExpr| matches!(expr, DfExpr::ScalarSubquery(_) | DfExpr::Exists(_) | DfExpr::InSubquery(_));
        if self.operators > operators
            && parameters.iter().any(is_computed)
            && build::contains(&value.expr, reads_caller)
        {
            return Err(SqlError::unsupported("a computed or cast argument of a SQL function that has a subquery"));
        }
        let value = match returns {
            Some(returns) => functions::cast(value, returns, &self.conf)?,
            None => value,
        };
        Ok(Attribute::new(format!("{}({names})", function.name), TypedExpr::new(value.expr, value.data_type)))
    }

    pub(super) fn sql_table(&mut self, function: &SqlFunction, args: &[Expr]) -> Result<Relation> {
        let FunctionBody::Table(query, declared) = &function.body else {
            return Err(SqlError::new(
                "UNRESOLVABLE_TABLE_VALUED_FUNCTION",
                format!("`{}` gives no table.", function.name),
            ));
        };
        let (_, parameters) = self.parameters(function, args, Scope::of(&[]))?;
        let mut relation = self.inside(function, parameters, |this| this.relation(query))?.visible();
        if !declared.is_empty() && declared.len() != relation.columns.len() {
            let message =
                format!("`{}` declares {} columns, and its query has another number.", function.name, declared.len());
            return Err(SqlError::new("USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH", message));
        }
        for (column, field) in relation.columns.iter_mut().zip(declared) {
            *column = Attribute::new(&field.name, functions::cast(column.value.clone(), &field.data_type, &self.conf)?);
        }
        Ok(super::table::qualified(self.with_fresh_columns(relation)?, Some(&function.name)))
    }

    /// The names of `args` with commas between them, and the parameters of `function` with those values.
    fn parameters(&mut self, function: &SqlFunction, args: &[Expr], scope: Scope) -> Result<(String, Vec<Attribute>)> {
        let declared: Vec<_> =
            function.parameters.iter().map(|(field, default)| (&*field.name, default.clone())).collect();
        let (mut names, mut parameters, given) = (Vec::new(), Vec::new(), args.len());
        let args = self.arrange_arguments(&function.name, args, &declared).map_err(|error| match error {
            SqlError::Spark { class, message }
                if class == "REQUIRED_PARAMETER_NOT_FOUND"
                    && !args.iter().any(|it| matches!(it, Expr::Named { .. })) =>
            {
                SqlError::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
            }
            error => error,
        })?;
        for (arg, (field, _)) in args.iter().zip(&function.parameters) {
            let Attribute { name, value, .. } = self.expr(arg, scope)?;
            // The body would draw it again at each use.
            if value.expr.is_volatile() {
                return Err(SqlError::unsupported("a random argument of a SQL function"));
            }
            let TypedExpr { expr, data_type, .. } = functions::cast(value, &field.data_type, &self.conf)?;
            let qualifier = vec![function.name.clone()];
            parameters.push(Attribute { qualifier, ..Attribute::new(&field.name, TypedExpr::new(expr, data_type)) });
            names.push(name);
        }
        Ok((names[..given].join(", "), parameters))
    }

    /// Resolves a part of `function`, which sees no name of its caller's, and has `outer` around it.
    fn inside<T>(
        &mut self,
        function: &SqlFunction,
        outer: Vec<Attribute>,
        resolve: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.call_depth == MAX_CALL_DEPTH {
            return Err(limits::exceeded(format!(
                "`{}` calls itself, or more than {MAX_CALL_DEPTH} SQL functions call each other.",
                function.name
            )));
        } else if self.views.last().is_some_and(|view| !view.id.is_temporary()) {
            return Err(SqlError::new(
                "INVALID_TEMP_OBJ_REFERENCE",
                "A permanent view cannot use a temporary function.",
            ));
        }
        self.count_operators(1, 0)?;
        self.call_depth += 1;
        let caller = (
            std::mem::replace(&mut self.outer, outer),
            std::mem::take(&mut self.common_tables),
            std::mem::take(&mut self.lambdas),
        );
        let resolved = resolve(self);
        (self.outer, self.common_tables, self.lambdas) = caller;
        self.call_depth -= 1;
        resolved
    }

    /// Fails unless `function` can be called.
    pub(super) fn check_function(&mut self, function: &SqlFunction) -> Result<()> {
        let args = vec![Expr::Literal(crate::plan::Literal::Null); function.parameters.len()];
        if let FunctionBody::Table(..) = function.body {
            return self.sql_table(function, &args).map(drop);
        }
        let value = self.sql_call(function, &Function::new(&function.name, args), Scope::of(&[]))?.value;
        if build::contains(&value.expr, |expr| is_aggregate(expr) || is_window(expr)) {
            let message = "The body of a function can aggregate only in a subquery.";
            return Err(SqlError::new("USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS", message));
        }
        Ok(())
    }
}
