//! Named arguments: `name => value`.

use std::borrow::Cow;

use super::Analyzer;
use super::scope::Scope;
use crate::error::{Result, SqlError};
use crate::functions;
use crate::plan::{Expr, Function, Literal};

impl Analyzer<'_> {
    /// The arguments of `call`, which is of a built-in function, in the order of its parameters.
    pub(super) fn positional<'c>(&self, call: &'c Function) -> Result<Cow<'c, [Expr]>> {
        if !call.args.iter().any(|arg| matches!(arg, Expr::Named { .. })) {
            return Ok(Cow::Borrowed(&call.args));
        }
        let parameters = functions::lookup(&call.name)?.parameters();
        let literal = |value: &functions::TypedExpr| Expr::Literal(Literal::Value(Box::new(value.clone())));
        let parameters: Vec<_> = parameters.map(|(name, default)| (name, default.map(literal))).collect();
        if parameters.is_empty() {
            return Err(no_names(&call.name));
        }
        self.arrange_arguments(&call.name, &call.args, &parameters).map(Cow::Owned)
    }

    /// One of `args`, or its default, for each of the `parameters` of `function`.
    pub(super) fn arrange_arguments(
        &self,
        function: &str,
        args: &[Expr],
        parameters: &[(&str, Option<Expr>)],
    ) -> Result<Vec<Expr>> {
        let invalid = |class: &str, problem: String| Err(SqlError::new(class, format!("In `{function}`, {problem}.")));
        let positional = args.iter().take_while(|arg| !matches!(arg, Expr::Named { .. })).count();
        let mut values: Vec<_> = args[..positional].iter().map(Some).collect();
        values.resize(parameters.len().max(positional), None);
        for arg in &args[positional..] {
            let Expr::Named { name, value } = arg else {
                return invalid("UNEXPECTED_POSITIONAL_ARGUMENT", "a positional argument follows a named one".into());
            };
            let Some(at) = parameters.iter().position(|(known, _)| self.conf.same_name(known, name)) else {
                return invalid("UNRECOGNIZED_PARAMETER_NAME", format!("no parameter is called `{name}`"));
            };
            if values[at].replace(value).is_some() {
                let kind =
                    if at < positional { "BOTH_POSITIONAL_AND_NAMED" } else { "DOUBLE_NAMED_ARGUMENT_REFERENCE" };
                return invalid(
                    &format!("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.{kind}"),
                    format!("`{name}` is given twice"),
                );
            }
        }
        if values.len() > parameters.len() {
            return invalid("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", format!("at most {} arguments fit", parameters.len()));
        }
        let mut arranged = Vec::new();
        for (value, (name, default)) in values.into_iter().zip(parameters) {
            let Some(value) = value.or(default.as_ref()) else {
                return invalid("REQUIRED_PARAMETER_NOT_FOUND", format!("`{name}` needs a value"));
            };
            arranged.push(value.clone());
        }
        Ok(arranged)
    }

    /// Resolves `call` with its named arguments put in their places.
    pub(super) fn call_with_names(&mut self, call: &Function, scope: Scope) -> Result<super::Attribute> {
        let call = Function { args: self.positional(call)?.into_owned(), ..call.clone() };
        self.expr(&Expr::Function(Box::new(call)), scope)
    }
}

/// The error for a named argument of `function`, whose parameters have no names.
pub(super) fn no_names(function: &str) -> SqlError {
    SqlError::new("NAMED_PARAMETERS_NOT_SUPPORTED", format!("The function `{function}` takes no named arguments."))
}
