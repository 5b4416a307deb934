//! Lambdas, and the scope of their variables.

use datafusion::logical_expr::Expr as DfExpr;

use super::expr::{is_aggregate, is_window};
use super::scope::{Attribute, Scope};
use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr, VARIABLE_NAME};
use crate::plan::{Expr, Function};

/// A lambda whose body is being resolved.
pub(super) struct OpenLambda {
    variables: Vec<(String, TypedExpr)>,
    hides_columns: bool,
}

fn invalid_call(subclass: &str, message: &str) -> SqlError {
    SqlError::new(format!("INVALID_LAMBDA_FUNCTION_CALL.{subclass}"), message)
}

/// The error for a lambda anywhere but in a call that takes one.
pub(super) fn misplaced() -> SqlError {
    invalid_call("NON_HIGHER_ORDER_FUNCTION", "A lambda can only be an argument of a function such as `transform`.")
}

impl Analyzer<'_> {
    /// The arguments of a call of a function that takes `count` values and then lambdas.
    pub(super) fn with_lambdas(&mut self, call: &Function, count: usize, scope: Scope) -> Result<Vec<Attribute>> {
        let (values, lambdas) = call.args.split_at(count.min(call.args.len()));
        if values.iter().any(|value| matches!(value, Expr::Lambda { .. })) {
            let message = format!("The first {count} arguments of `{}` are values, not lambdas.", call.name);
            return Err(invalid_call("PARAMETER_DOES_NOT_ACCEPT_LAMBDA_FUNCTION", &message));
        }
        let operators = self.operators;
        let mut args = values.iter().map(|value| self.expr(value, scope)).collect::<Result<Vec<_>>>()?;
        let named = |lambda: &Expr| if let Expr::Lambda { params, .. } = lambda { Some(params.len()) } else { None };
        let counts: Vec<_> = lambdas.iter().map(named).collect();
        let values = args.iter().map(|arg| arg.value.clone()).collect();
        let variables = functions::lambda_variables(&call.name, values, &counts, self.lambdas.len(), &self.conf)?;
        for (lambda, variables) in lambdas.iter().zip(variables) {
            args.push(self.lambda(lambda, variables, scope)?);
        }
        if self.operators > operators {
            let message = format!("The arguments of `{}` cannot hold a subquery.", call.name);
            return Err(SqlError::new("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION", message));
        }
        Ok(args)
    }

    /// Any other expression than a lambda stands for one that ignores its variables.
    fn lambda(&mut self, lambda: &Expr, variables: Vec<TypedExpr>, scope: Scope) -> Result<Attribute> {
        let (names, body, hides_columns) = match lambda {
            Expr::Lambda { params, body, hides_columns } => (&params[..], &**body, *hides_columns),
            other => (&[][..], other, false),
        };
        if self.conf.check_distinct(names).is_err() {
            return Err(invalid_call("DUPLICATE_ARG_NAMES", "Each variable of a lambda needs a name of its own."));
        }
        self.lambdas
            .push(OpenLambda { variables: names.iter().cloned().zip(variables.clone()).collect(), hides_columns });
        let body = self.expr(body, scope);
        self.lambdas.pop();
        let Attribute { name, value, .. } = body?;
        let is_variable = |expr: &DfExpr| variables.iter().any(|variable| variable.expr == *expr);
        if crate::python::is_called_in(&value.expr) {
            let message = format!("The lambda \"{name}\" cannot call a Python function.");
            return Err(SqlError::new("UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF", message));
        } else if build::contains(&value.expr, |it| {
            (is_aggregate(it) || is_window(it)) && build::contains(it, is_variable)
        }) {
            return Err(SqlError::other(format!(
                "In \"{name}\", an aggregate or a window uses the variable of a lambda."
            )));
        }
        let name = format!("lambdafunction({name}{})", format!(", {VARIABLE_NAME}").repeat(variables.len()));
        Ok(Attribute::new(name, functions::lambda(&variables, value)))
    }

    /// The innermost variable that `name` starts with, or its field. If the name `may_be_column`, only SQL's count.
    pub(super) fn lambda_variable(&self, name: &[String], may_be_column: bool) -> Result<Option<Attribute>> {
        let Some((first, fields)) = name.split_first() else { return Ok(None) };
        let lambdas = self.lambdas.iter().rev().filter(|lambda| lambda.hides_columns || !may_be_column);
        let found = lambdas.flat_map(|lambda| &lambda.variables).find(|(known, _)| self.conf.same_name(known, first));
        let variable = found.map(|(_, value)| Attribute::new(VARIABLE_NAME, value.clone()));
        variable.map(|it| fields.iter().try_fold(it, |parent, field| self.extract_named(parent, field))).transpose()
    }
}
