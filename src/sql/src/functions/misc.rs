//! Functions that raise errors or describe the query.

use datafusion::arrow::array::{ArrayRef, AsArray, new_null_array};
use firesteel_core::status::{SPARK_VERSION, current_user};

use super::TypedExpr;
use super::args::Args;
use super::call::Call;
use super::function::{Function, fill};
use super::signature::{ANY, BOOLEAN, STRING, unexpected_type};
use crate::conf::SqlConf;
use crate::datasource::input_file_name::Fact;
use crate::error::{Result, SqlError};
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar(&["typeof"], &[ANY], |call| Ok(TypedExpr::string(&call.arg_type(0).to_string()))),
        Function::scalar(&["version"], &[], |_| {
            Ok(TypedExpr::string(&format!("{SPARK_VERSION} firesteel-{}", env!("CARGO_PKG_VERSION"))))
        })
        .note("The release of Spark that is matched, and this engine's version in place of a revision."),
        Function::scalar(&["current_user", "user", "session_user"], &[], |_| Ok(TypedExpr::string(&current_user())))
            .note("`SPARK_USER`, or else the owner of the driver's process."),
        Function::scalar(&["input_file_name"], &[], |_| Ok(Fact::Name.call())).never_null(),
        Function::scalar(&["input_file_block_start"], &[], |_| Ok(Fact::BlockStart.call())).never_null(),
        Function::scalar(&["input_file_block_length"], &[], |_| Ok(Fact::BlockLength.call())).never_null(),
        Function::scalar(&["raise_error"], &[STRING], |mut call| {
            let [message] = call.take()?;
            raise(&call, TypedExpr::boolean(true), message)
        })
        .written("raise_error({})"),
        Function::scalar(&["assert_true"], &[ANY, STRING], |mut call| {
            if !matches!(call.arg_type(0), SparkType::Boolean | SparkType::Null) {
                return Err(unexpected_type(call.name(), 0, "boolean", call.arg_type(0)));
            }
            call.conform(0, BOOLEAN)?;
            let message = if call.args.len() == 2 {
                call.args.remove(1)
            } else {
                TypedExpr::string("The condition is not true.")
            };
            let [condition] = call.take()?;
            raise(&call, TypedExpr::new(condition.expr.is_not_true(), SparkType::Boolean), message)
        })
        .optional(1)
        .written_by(|_, args| match args {
            [condition] => fill("assert_true({}, '{}' is not true!)", [condition, condition]),
            _ => fill("assert_true({}, {})", args),
        }),
        Function::scalar(&["fail_if"], &[ANY, BOOLEAN, STRING, STRING], |call| call.returning_same())
            .kernel(value_unless_failed)
            .sees_nulls()
            .can_fail()
            .internal(),
    ]
}

fn raise(call: &Call, condition: TypedExpr, message: TypedExpr) -> Result<TypedExpr> {
    call.call("fail_if", [TypedExpr::null(), condition, TypedExpr::string("USER_RAISED_EXCEPTION"), message])
}

/// `value`, unless `condition` is true for some row, which raises `error`.
pub fn fail_if(condition: TypedExpr, value: TypedExpr, error: SqlError, conf: &SqlConf) -> Result<TypedExpr> {
    let (class, message) = match &error {
        SqlError::Spark { class, message } => (TypedExpr::string(class), TypedExpr::string(message)),
        other => (TypedExpr::null(), TypedExpr::string(&other.to_string())),
    };
    Call::of("fail_if", [value, condition, class, message], conf)?.resolve()
}

fn value_unless_failed(args: &Args) -> Result<ArrayRef> {
    match args.arrays[1].as_boolean().iter().position(|failed| failed == Some(true)) {
        None if args.result == SparkType::Null => Ok(new_null_array(&args.result.to_arrow(), args.rows)),
        None => args.expanded(0),
        Some(row) => {
            let message = args.nullable::<&str>(3)(row).unwrap_or("null");
            Err(args.nullable::<&str>(2)(row)
                .map_or_else(|| SqlError::other(message), |class| SqlError::new(class, message)))
        }
    }
}
