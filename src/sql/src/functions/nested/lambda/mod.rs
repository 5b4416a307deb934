//! The functions that take a lambda.
//!
//! The analyzer leaves a lambda as an argument of its call, where it finds the columns and the aggregates that the body
//! uses. Before the plan is optimized, [`closure`] takes the body out of sight, to be run on whole columns of elements.

mod closure;
mod kernels;
mod sort;

use std::sync::Arc;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::Field;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr::{Lambda, LambdaVariable};

use self::closure::Body;
pub use self::closure::close_lambdas;
pub(crate) use self::closure::{Closure, PREFIX};
use super::array::{Order, sorted};
use super::typing::{array_details, element_details, element_of, have_one_shape, map_details, value_of, with_element};
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::{Function, join_names};
use crate::functions::signature::{ANY, ARRAY, MAP, Param, Takes, mismatch, unexpected_type};
use crate::functions::{TypedExpr, coerce, lookup};
use crate::types::{Details, SparkType, wider_type};

const LAMBDA: Param = &[Takes::Lambda];

/// How a variable is written in a generated column name.
pub const VARIABLE_NAME: &str = "namedlambdavariable()";

/// What a function that takes lambdas declares besides.
#[derive(Clone, Copy)]
pub struct HigherOrder {
    /// The variables of each lambda, from the other arguments.
    variables: fn(&mut Call) -> Result<Vec<Vec<Variable>>>,
    /// Whether a lambda may leave out the last variable, the index.
    has_index: bool,
    kernel: fn(&Args, &[Body]) -> Result<ArrayRef>,
}

type Variable = (SparkType, Details);

impl Function {
    fn lambdas(
        self,
        variables: fn(&mut Call) -> Result<Vec<Vec<Variable>>>,
        kernel: fn(&Args, &[Body]) -> Result<ArrayRef>,
    ) -> Self {
        self.higher_order(HigherOrder { variables, has_index: false, kernel })
    }

    fn indexed(self, kernel: fn(&Args, &[Body]) -> Result<ArrayRef>) -> Self {
        let variables = |call: &mut Call| Ok(vec![vec![element(call, 0), (SparkType::Integer, Details::new(true))]]);
        self.higher_order(HigherOrder { variables, has_index: true, kernel })
    }

    /// How many arguments come before the lambdas, if it takes any.
    pub fn values_before_lambdas(&self) -> Option<usize> {
        self.signature.params.iter().position(|param| *param == LAMBDA)
    }
}

pub(super) fn functions() -> Vec<Function> {
    let of_elements = |call: &mut Call| Ok(vec![vec![element(call, 0)]]);
    let of_entries = |call: &mut Call| Ok(vec![vec![element(call, 0), value(call, 0)]]);
    let quantifier = |call: Call| test(call)?.returning(SparkType::Boolean);
    let of_map = |names, resolver| Function::scalar(names, &[MAP, LAMBDA], resolver);
    vec![
        Function::scalar(&["transform"], &[ARRAY, LAMBDA], array_of_results).indexed(kernels::transform),
        Function::scalar(&["filter"], &[ARRAY, LAMBDA], |call| like_first(test(call)?)).indexed(kernels::filter),
        Function::scalar(&["exists"], &[ARRAY, LAMBDA], quantifier)
            .lambdas(of_elements, |args, bodies| kernels::until(args, &bodies[0], true)),
        Function::scalar(&["forall"], &[ARRAY, LAMBDA], quantifier)
            .lambdas(of_elements, |args, bodies| kernels::until(args, &bodies[0], false)),
        Function::scalar(&["aggregate", "reduce"], &[ARRAY, ANY, LAMBDA, LAMBDA], aggregate)
            .optional(1)
            .lambdas(
                |call| {
                    let total = (call.arg_type(1).clone(), call.args[1].details.derived(false));
                    Ok(vec![vec![total.clone(), element(call, 0)], vec![total]])
                },
                kernels::aggregate,
            )
            .can_fail()
            .written_by(|name, args| with_default_lambda(name, args, 4, "lambdafunction(_, _)")),
        Function::scalar(&["zip_with"], &[ARRAY, ARRAY, LAMBDA], array_of_results)
            .lambdas(|call| Ok(vec![(0..2).map(|index| or_null(element(call, index))).collect()]), kernels::zip_with),
        Function::scalar(&["array_sort"], &[ARRAY, LAMBDA], array_sort)
            .optional(1)
            .kernel(|args| sorted(args, Order::AscendingThenNulls))
            .lambdas(|call| Ok(vec![vec![element(call, 0); 2]]), sort::by_comparator)
            .can_fail()
            .written_by(|name, args| {
                let comparator = "lambdafunction((IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, \
                                  (IF((_ IS NULL), -1, (IF((_ < _), -1, (IF((_ > _), 1, 0)))))))))), _, _)";
                with_default_lambda(name, args, 2, comparator)
            }),
        of_map(&["map_filter"], |call| like_first(test(call)?)).lambdas(of_entries, kernels::filter),
        of_map(&["transform_keys"], |call| {
            let result = call.map_type(call.arg_type(1), value_of(call.arg_type(0)))?;
            let details = map_details(call.args[0].details.not_null, &call.args[1].details, &value(&call, 0).1);
            Ok(call.returning(result)?.with(details))
        })
        .lambdas(of_entries, kernels::transform_keys)
        .can_fail(),
        of_map(&["transform_values"], map_of_results).lambdas(of_entries, kernels::transform_values),
        Function::scalar(&["map_zip_with"], &[MAP, MAP, LAMBDA], |mut call| {
            unify_keys(&mut call)?;
            map_of_results(call)
        })
        .lambdas(
            |call| {
                unify_keys(call)?;
                Ok(vec![vec![element(call, 0), or_null(value(call, 0)), or_null(value(call, 1))]])
            },
            kernels::map_zip_with,
        ),
    ]
}

/// The lambda that a call may leave out shows in its name. `_` stands for a variable.
fn with_default_lambda(name: &str, args: &[(String, SparkType)], count: usize, lambda: &str) -> String {
    let default = if args.len() < count { format!(", {}", lambda.replace('_', VARIABLE_NAME)) } else { String::new() };
    format!("{name}({}{default})", join_names(args))
}

/// The variables that each lambda of a call of `name` is given. `values` are the arguments before the lambdas, and
/// `counts` says how many variables each lambda names, if it is written as one. `depth` lambdas are around the call.
pub fn lambda_variables(
    name: &str,
    values: Vec<TypedExpr>,
    counts: &[Option<usize>],
    depth: usize,
    conf: &SqlConf,
) -> Result<Vec<Vec<TypedExpr>>> {
    let function = lookup(name)?;
    let HigherOrder { variables, has_index, .. } = function.higher_order.expect("the caller has found its lambdas");
    let is_untyped = |(value, param): (&TypedExpr, &Param)| value.data_type == SparkType::Null && *param != ANY;
    let untyped = values.iter().zip(function.signature.params).position(is_untyped);
    let args = values.into_iter().chain(counts.iter().map(|_| TypedExpr::null())).collect();
    let mut call = Call::of(function.names[0], function.signature.apply(name, args, conf)?, conf)?;
    if let Some(index) = untyped {
        return Err(unexpected_type(name, index, "array or map", &SparkType::Null));
    }
    let variable = |(position, (data_type, details)): (usize, Variable)| {
        let name = format!("{depth}.{position}");
        let field = Arc::new(Field::new(&name, data_type.to_arrow(), true));
        TypedExpr::new(Expr::LambdaVariable(LambdaVariable::new(name, Some(field))), data_type).with(details)
    };
    let of_lambda = |(mut variables, &count): (Vec<Variable>, &Option<usize>)| {
        if has_index && count != Some(2) {
            variables.pop();
        }
        match count {
            Some(count) if count != variables.len() => {
                let message = format!("`{name}` gives its lambda {} arguments, but it takes {count}.", variables.len());
                Err(SqlError::new("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message))
            }
            _ => Ok(variables.into_iter().enumerate().map(variable).collect()),
        }
    };
    variables(&mut call)?.into_iter().zip(counts).map(of_lambda).collect()
}

/// The lambda of `variables` with `body`, as an argument. It has the type of its body.
pub fn lambda(variables: &[TypedExpr], body: TypedExpr) -> TypedExpr {
    let params = variables.iter().map(|variable| variable.expr.to_string()).collect();
    TypedExpr::new(Expr::Lambda(Lambda::new(params, body.expr)), body.data_type).with(body.details)
}

/// Stands for each element of an array, or for each key (part 0) or value (part 1) of a map. See [`with_part`].
pub fn part_variable(collection: &TypedExpr, part: usize, conf: &SqlConf) -> Result<TypedExpr> {
    Ok(part_variables(collection, part, conf)?.1.swap_remove(part))
}

/// `collection`, with `new` in the place of each of a part. That is made from its [`part_variable`] and no other.
pub fn with_part(collection: TypedExpr, part: usize, new: TypedExpr, conf: &SqlConf) -> Result<TypedExpr> {
    let (name, variables) = part_variables(&collection, part, conf)?;
    if new == variables[part] {
        return Ok(collection);
    }
    Call::of(name, [collection, lambda(&variables, new)], conf)?.resolve()
}

/// An array or a map, with its parts converted. `convert` is given the number of the part, and the type of that part in
/// `target`, which is of the same kind.
pub fn convert_parts(
    collection: TypedExpr,
    target: &SparkType,
    conf: &SqlConf,
    convert: impl Fn(usize, TypedExpr, &SparkType) -> Result<TypedExpr>,
) -> Result<TypedExpr> {
    let count = if let SparkType::Map(..) = target { 2 } else { 1 };
    [element_of(target), value_of(target)].into_iter().take(count).enumerate().try_fold(
        collection,
        |whole, (part, to)| {
            let new = convert(part, part_variable(&whole, part, conf)?, to)?;
            with_part(whole, part, new, conf)
        },
    )
}

fn part_variables(collection: &TypedExpr, part: usize, conf: &SqlConf) -> Result<(&'static str, Vec<TypedExpr>)> {
    let name = if let SparkType::Map(..) = collection.data_type {
        ["transform_keys", "transform_values"][part]
    } else {
        "transform"
    };
    Ok((name, lambda_variables(name, vec![collection.clone()], &[None], 0, conf)?.swap_remove(0)))
}

/// An element of the array, or a key of the map, that is the argument at `index`.
fn element(call: &Call, index: usize) -> Variable {
    (element_of(call.arg_type(index)).clone(), element_details(&call.args[index]))
}

fn value(call: &Call, index: usize) -> Variable {
    (value_of(call.arg_type(index)).clone(), call.args[index].details.part(1))
}

fn or_null((data_type, details): Variable) -> Variable {
    (data_type, details.derived(false))
}

/// Whether none of the arguments before the last, which is the lambda, may be NULL; and that lambda.
fn last_lambda<'a>(call: &'a Call) -> (bool, &'a TypedExpr) {
    let (lambda, values) = call.args.split_last().expect("the signature requires a lambda");
    (values.iter().all(|value| value.details.not_null), lambda)
}

fn array_of_results(call: Call) -> Result<TypedExpr> {
    let (not_null, lambda) = last_lambda(&call);
    let result = SparkType::Array(lambda.data_type.clone().into());
    let details = array_details(not_null, lambda.details.clone());
    Ok(call.returning(result)?.with(details))
}

fn map_of_results(call: Call) -> Result<TypedExpr> {
    let ((not_null, lambda), (key, key_details)) = (last_lambda(&call), element(&call, 0));
    let result = SparkType::Map(key.into(), lambda.data_type.clone().into());
    let details = map_details(not_null, &key_details, &lambda.details);
    Ok(call.returning(result)?.with(details))
}

fn like_first(call: Call) -> Result<TypedExpr> {
    let details = call.args[0].details.clone();
    Ok(call.returning_same()?.with(details))
}

/// Checks that the lambda is a condition.
fn test(mut call: Call) -> Result<Call> {
    require_result(&mut call, 1, &SparkType::Boolean)?;
    Ok(call)
}

/// Makes the lambda at `index` give `wanted`. It may differ only as a bare NULL does, or in the names of fields.
fn require_result(call: &mut Call, index: usize, wanted: &SparkType) -> Result<()> {
    let given = std::mem::replace(&mut call.args[index].data_type, wanted.clone());
    if given != SparkType::Null && !have_one_shape(&given, wanted) {
        return Err(unexpected_type(call.name(), index, &wanted.to_string(), &given));
    }
    if let Expr::Lambda(lambda) = &mut call.args[index].expr {
        *lambda.body = coerce(TypedExpr::new(std::mem::take(&mut lambda.body), given), wanted, call.conf)?.expr;
    }
    Ok(())
}

fn aggregate(mut call: Call) -> Result<TypedExpr> {
    let total = call.arg_type(1).clone();
    require_result(&mut call, 2, &total)?;
    let (result, details) = match call.args.get(3) {
        Some(finish) => (finish.data_type.clone(), finish.details.clone()),
        None => (total, call.args[1].details.derived(false)),
    };
    let details = details.derived(details.not_null && call.args[0].details.not_null);
    Ok(call.returning(result)?.with(details))
}

fn array_sort(call: Call) -> Result<TypedExpr> {
    match call.args.get(1).map(|comparator| &comparator.data_type) {
        None => call.require_order(call.arg_type(0))?,
        Some(SparkType::Integer) => {}
        Some(other) => {
            let problem = format!("the comparator must give an INT, not {}", other.sql());
            return Err(mismatch(call.name(), "UNEXPECTED_RETURN_TYPE", problem));
        }
    }
    like_first(call)
}

/// Casts the keys of two maps to one type, in which none can become NULL.
fn unify_keys(call: &mut Call) -> Result<()> {
    let keys = |index| SparkType::Map(element_of(call.arg_type(index)).clone().into(), SparkType::Null.into());
    let common = wider_type(&keys(0), &keys(1), call.conf).ok_or_else(|| call.differ("MAP_ZIP_WITH_DIFF_TYPES", 1))?;
    let key = element_of(&common);
    (0..2).try_for_each(|index| call.coerce(index, &with_element(call.arg_type(index), key.clone())))?;
    call.require_order(key)
}
