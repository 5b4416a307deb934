//! Python functions, and the operators that call them.

use std::sync::Arc;

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::plan::{Expr, Function, Plan, PythonTable, TableArgument};
use firesteel_sql::python::{Form, Kind, PythonFunction};

use super::relation::{Input, Link};
use super::{Converter, types};
use crate::error::{invalid_plan, needs_jvm, required};
use crate::proto::common_inline_user_defined_function::Function as Code;
use crate::proto::common_inline_user_defined_table_function::Function as TableCode;
use crate::proto::subquery_expression::TableArgOptions;
use crate::proto::{self, CommonInlineUserDefinedFunction, CommonInlineUserDefinedTableFunction, Expression};
use crate::session::Session;

/// What one of PySpark's `PythonEvalType` numbers means.
fn convention(eval_type: i32) -> Result<(Kind, Form)> {
    Ok(match eval_type {
        100 => (Kind::Scalar, Form::Objects),
        101 => (Kind::Scalar, Form::CastObjects),
        200 => (Kind::Scalar, Form::Pandas),
        201 => (Kind::Group, Form::Pandas),
        202 => (Kind::Aggregate, Form::Pandas),
        204 => (Kind::Iterator, Form::Pandas),
        205 => (Kind::Partition, Form::Pandas),
        206 => (Kind::CoGroup, Form::Pandas),
        207 => (Kind::Partition, Form::Arrow),
        209 => (Kind::Group, Form::Arrow),
        210 => (Kind::CoGroup, Form::Arrow),
        215 => (Kind::GroupIterator, Form::Arrow),
        216 => (Kind::GroupIterator, Form::Pandas),
        250 => (Kind::Scalar, Form::Arrow),
        251 => (Kind::Iterator, Form::Arrow),
        252 => (Kind::Aggregate, Form::Arrow),
        300 => (Kind::Table, Form::Objects),
        301 => (Kind::Table, Form::CastObjects),
        302 => (Kind::Table, Form::Arrow),
        208 | 211..=214 => return Err(needs_jvm("streaming queries")),
        other => return Err(SqlError::unsupported(format!("Python functions of the type {other}"))),
    })
}

/// As in Spark, a function can import the files that its session has now.
fn define(
    session: &Session,
    name: &str,
    is_deterministic: bool,
    code: proto::PythonUdtf,
) -> Result<Arc<PythonFunction>> {
    let (kind, form) = convention(code.eval_type)?;
    let (returns, details) = code.return_type.as_ref().map(types::from_proto).transpose()?.unzip();
    Ok(Arc::new(PythonFunction {
        name: name.to_owned(),
        kind,
        form,
        command: code.command,
        python_version: code.python_ver,
        returns,
        details: details.unwrap_or_default(),
        is_deterministic,
        session: session.server_id.clone(),
        files: session.artifacts.files()?,
    }))
}

pub(crate) fn function(session: &Session, call: &CommonInlineUserDefinedFunction) -> Result<Arc<PythonFunction>> {
    let Some(Code::PythonUdf(code)) = &call.function else {
        return Err(needs_jvm(format!("the function {}", call.function_name)));
    };
    let proto::PythonUdf { output_type, eval_type, command, python_ver, .. } = code.clone();
    let code =
        proto::PythonUdtf { return_type: Some(required(output_type, "a type")?), eval_type, command, python_ver };
    define(session, &call.function_name, call.deterministic, code)
}

pub(crate) fn table_function(
    session: &Session,
    call: &CommonInlineUserDefinedTableFunction,
) -> Result<Arc<PythonFunction>> {
    let TableCode::PythonUdtf(code) = required(call.function.as_ref(), "a function")?;
    define(session, &call.function_name, call.deterministic, code.clone())
}

impl<'a> Converter<'a> {
    pub(super) fn python_call(&mut self, call: &CommonInlineUserDefinedFunction) -> Result<Expr> {
        let (python, distinct) = (Some(function(self.session, call)?), call.is_distinct);
        Ok(Expr::Function(Box::new(Function { python, distinct, ..Function::new("", self.exprs(&call.arguments)?) })))
    }

    pub(super) fn python_table(&mut self, call: &CommonInlineUserDefinedTableFunction) -> Result<Plan> {
        let function = table_function(self.session, call)?;
        Ok(Plan::PythonTable(PythonTable { function, args: self.exprs(&call.arguments)? }))
    }

    /// Passes each partition of the `inputs` through the function, or with keys, each group.
    pub(super) fn python_map(
        &mut self,
        call: Option<&CommonInlineUserDefinedFunction>,
        inputs: &[(&'a Input, Option<&[Expression]>)],
    ) -> Result<Link<'a>> {
        let (function, mut args) = (function(self.session, required(call, "a function")?)?, Vec::new());
        if (function.kind == Kind::CoGroup) != (inputs.len() == 2) {
            return Err(invalid_plan("a function does not fit its operator"));
        }
        for (input, keys) in inputs {
            let keys = keys.map(|keys| self.exprs(keys)).transpose()?;
            args.push(Expr::Table(Box::new(TableArgument { input: self.input(input)?, keys, order: Vec::new() })));
        }
        Ok(Link::Start(Plan::PythonTable(PythonTable { function, args })))
    }

    /// `df.asTable()`
    pub(super) fn table_argument(&mut self, input: Plan, options: Option<&TableArgOptions>) -> Result<Expr> {
        let mut table = TableArgument { input, keys: None, order: Vec::new() };
        if let Some(options) = options {
            let is_grouped = options.with_single_partition() || !options.partition_spec.is_empty();
            table.keys = is_grouped.then(|| self.exprs(&options.partition_spec)).transpose()?;
            table.order = self.sort_orders(&options.order_spec)?;
        }
        Ok(Expr::Table(Box::new(table)))
    }
}
