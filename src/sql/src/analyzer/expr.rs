//! Expressions, and the names that Spark generates for them.

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::utils::{conjunction, disjunction};
use datafusion::logical_expr::{Expr as DfExpr, lit};

use super::scope::{Attribute, LATERAL_ALIAS, Precedence, Scope};
use super::subquery::{compared_with_constant, note_negation};
use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, Kind, Modifiers, TypedExpr, literal};
use crate::limits::{self, MAX_DEPTH, MAX_TERMS};
use crate::plan::{Expr, Function, Literal};
use crate::types::{Details, SparkType};

/// A clause that takes a condition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clause {
    Where,
    Having,
    Join,
    /// The `FILTER` of an aggregate.
    Filter,
}

pub(super) fn is_aggregate(expr: &DfExpr) -> bool {
    matches!(expr, DfExpr::AggregateFunction(_))
}

pub(super) fn is_window(expr: &DfExpr) -> bool {
    matches!(expr, DfExpr::WindowFunction(_))
}

/// Whether `expr` is nothing but logic on `TRUE` and `FALSE`.
fn is_of_truth_values(expr: &Expr) -> bool {
    match expr {
        Expr::Function(call) => {
            ["not", "and", "or", "=", "<=>"].contains(&call.name.as_str()) && call.args.iter().all(is_of_truth_values)
        }
        _ => matches!(expr, Expr::Literal(Literal::Boolean(_))),
    }
}

/// Whether Spark's parser can tell that `expr` is a constant string.
fn is_string_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Cast { expr, to: SparkType::String, .. } => {
            matches!(**expr, Expr::Literal(_)) || is_string_constant(expr)
        }
        _ => matches!(expr, Expr::Literal(Literal::String(_))),
    }
}

/// The generated name of a call.
fn call_name(function: &str, args: &[Attribute], distinct: bool) -> Result<String> {
    let args: Vec<_> = args.iter().map(|arg| (arg.name.clone(), arg.value.data_type.clone())).collect();
    Ok(functions::lookup(function)?.column_name(function, &args, distinct))
}

impl Analyzer<'_> {
    /// Resolves `expr`. Aggregates, windows and subqueries stay inside it, for the operator to take out.
    pub(super) fn expr(&mut self, expr: &Expr, scope: Scope) -> Result<Attribute> {
        let resolved = match expr {
            Expr::Literal(constant) => return self.literal(constant),
            Expr::Position(position) => {
                let column = scope.input.iter().filter(|column| !column.hidden).nth(position.wrapping_sub(1));
                let message = format!("The input has no column at position {position}.");
                return column.cloned().ok_or_else(|| SqlError::new("GROUP_BY_POS_OUT_OF_RANGE", message));
            }
            Expr::Column(name) | Expr::LambdaVariable(name) => {
                let variable = self.lambda_variable(name, matches!(expr, Expr::Column(_)))?;
                return variable.map_or_else(|| self.column(name, scope), Ok);
            }
            Expr::Lambda { .. } => return Err(super::lambda::misplaced()),
            Expr::FrameColumn { frame, name } => return self.frame_column(*frame, name, scope),
            Expr::Star { .. } | Expr::FrameStar(_) | Expr::ColumnsMatching(_) => {
                return Err(SqlError::new("INVALID_USAGE_OF_STAR_OR_REGEX", "Invalid usage of '*'."));
            }
            Expr::Aliases { .. } => {
                return Err(SqlError::new(
                    "MULTI_ALIAS_WITHOUT_GENERATOR",
                    "Only a generator can have several aliases.",
                ));
            }
            Expr::Alias { expr, name, metadata } => {
                let Attribute { name: inner, mut value, .. } = self.expr(expr, scope)?;
                value.details.metadata = metadata.clone().or(value.details.metadata);
                return Ok(Attribute::new(format!("{inner} AS {name}"), value));
            }
            _ if let Some(key) = self.shadowed_key(expr, scope) => key,
            Expr::Function(call) => self.function(call, scope)?,
            Expr::Extract { parent, key } => {
                let (parent, key) = (self.expr(parent, scope)?, self.expr(key, scope)?);
                self.extract(parent, key)?
            }
            Expr::UpdateField { parent: inner, path, value } => {
                let parent = self.expr(inner, scope)?;
                let value = value.as_ref().map(|value| self.expr(value, scope)).transpose()?;
                let change = value.as_ref().map_or("dropfield()".to_owned(), |it| format!("WithField({})", it.name));
                let name = match (&**inner, parent.name.strip_suffix(')')) {
                    (Expr::UpdateField { .. }, Some(earlier)) => format!("{earlier}, {change})"),
                    _ => format!("update_fields({}, {change})", parent.name),
                };
                Attribute::new(name, self.update_field(&parent, path, value.as_ref())?)
            }
            Expr::Cast { expr, to, is_try } => {
                let Attribute { name, value, .. } = self.expr(expr, scope)?;
                let (keyword, value) = match is_try {
                    true => ("TRY_CAST", functions::try_cast(value, to, &self.conf)?),
                    false => ("CAST", functions::cast(value, to, &self.conf)?),
                };
                // The type that is named allows NULL in each part, even if the value has that type already.
                let details = Details::new(value.details.not_null);
                let value = value.with(details);
                Attribute::new(if to.is_nested() { name } else { format!("{keyword}({name} AS {})", to.sql()) }, value)
            }
            Expr::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref(), scope)?
            }
            Expr::MultiLike { value, patterns, all, negated, ignore_case } => {
                let value = self.expr(value, scope)?;
                let (mut tests, mut names, mut not_null) = (Vec::new(), Vec::new(), true);
                for pattern in self.exprs(patterns, scope)? {
                    let test = self.call(if *ignore_case { "ilike" } else { "like" }, vec![value.clone(), pattern])?;
                    not_null &= test.value.details.not_null;
                    names.push(if *negated { format!("(NOT {})", test.name) } else { test.name });
                    tests.push(if *negated { !test.value.expr } else { test.value.expr });
                }
                let (quantifier, test) = if *all { ("all", conjunction(tests)) } else { ("any", disjunction(tests)) };
                let mut test = TypedExpr::new(test.unwrap_or(lit(*all)), SparkType::Boolean);
                // Spark has one operator for a list of literals, and spells out any other.
                let name = if patterns.iter().all(is_string_constant) {
                    let value = if *ignore_case { format!("lower({})", value.name) } else { value.name };
                    format!("{}like{quantifier}({value})", if *negated { "not" } else { "" })
                } else {
                    test.details.not_null = not_null;
                    let next = |name| format!(" {} {name})", if *all { "AND" } else { "OR" });
                    let rest: String = names.iter().skip(1).map(next).collect();
                    "(".repeat(names.len().saturating_sub(1)) + names.first().map_or("", String::as_str) + &rest
                };
                Attribute::new(name, test)
            }
            Expr::Named { name, .. } => return Err(super::arguments::no_names(name)),
            Expr::Table(_) => return Err(SqlError::unsupported("a table as the argument of this function")),
            Expr::ScalarSubquery(query) => self.scalar_subquery(query, scope)?,
            Expr::Exists(query) => self.exists(query, scope)?,
            Expr::InSubquery { values, query } => self.in_subquery(values, query, scope)?,
        };
        check_size(&resolved)?;
        Ok(resolved)
    }

    /// In `HAVING`, a grouping key keeps its meaning even if a select item is named like one of its columns.
    fn shadowed_key(&mut self, expr: &Expr, scope: Scope) -> Option<Attribute> {
        let Precedence::Keys(keys) = scope.precedence else { return None };
        let is_shadowed = |column: &Attribute| {
            scope.items.iter().any(|item| item.value != column.value && self.conf.same_name(&item.name, &column.name))
        };
        if keys.iter().all(|key| key.expr.try_as_col().is_some()) || !scope.input.iter().any(is_shadowed) {
            return None;
        }
        self.expr(expr, Scope::of(scope.input)).ok().filter(|found| keys.contains(&found.value))
    }

    /// Resolves `exprs`, with stars written out.
    pub(super) fn exprs(&mut self, exprs: &[Expr], scope: Scope) -> Result<Vec<Attribute>> {
        let mut resolved = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match expr {
                Expr::Star { qualifier, except } => resolved.extend(self.star(qualifier, except, scope.input)?),
                Expr::FrameStar(frame) => resolved.extend(self.frame_star(*frame, scope.input)?),
                Expr::ColumnsMatching(pattern) => resolved.extend(self.columns_matching(pattern, scope.input)?),
                expr => resolved.push(self.expr(expr, scope)?),
            }
        }
        Ok(resolved)
    }

    /// Resolves the condition of `clause`.
    pub(super) fn condition(&mut self, expr: &Expr, scope: Scope, clause: Clause) -> Result<DfExpr> {
        let condition = self.expr(expr, scope)?;
        self.check_condition(condition, clause)
    }

    fn check_condition(&self, Attribute { name, value, .. }: Attribute, clause: Clause) -> Result<DfExpr> {
        let (keyword, aggregate, window, not_boolean) = match clause {
            Clause::Where | Clause::Having => (
                if clause == Clause::Where { "WHERE" } else { "HAVING" },
                "INVALID_WHERE_CONDITION",
                "_LEGACY_ERROR_TEMP_1034",
                "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
            ),
            Clause::Join => (
                "ON",
                "UNSUPPORTED_EXPR_FOR_OPERATOR",
                "UNSUPPORTED_EXPR_FOR_OPERATOR",
                "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
            ),
            Clause::Filter => (
                "FILTER",
                "INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE",
                "INVALID_AGGREGATE_FILTER.CONTAINS_WINDOW_FUNCTION",
                "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN",
            ),
        };
        let invalid =
            |class, why: &str| Err(SqlError::new(class, format!("The {keyword} condition \"{name}\" {why}.")));
        if build::contains(&value.expr, is_window) {
            invalid(window, "cannot hold a window function")
        } else if clause != Clause::Having && build::contains(&value.expr, functions::TimeWindow::is) {
            Err(SqlError::unsupported(format!("a time window in {keyword}")))
        } else if clause == Clause::Having {
            Ok(functions::cast(value, &SparkType::Boolean, &self.conf)?.expr)
        } else if build::contains(&value.expr, is_aggregate) {
            invalid(aggregate, "cannot hold an aggregate function")
        } else if value.data_type != SparkType::Boolean {
            invalid(not_boolean, &format!("must be a BOOLEAN, not {}", value.data_type.sql()))
        } else {
            Ok(value.expr)
        }
    }

    fn literal(&self, constant: &Literal) -> Result<Attribute> {
        let value = match constant {
            Literal::Null => TypedExpr::null(),
            Literal::Value(value) => (**value).clone(),
            Literal::Boolean(value) => TypedExpr::boolean(*value),
            Literal::Number(text) => literal::number(text)?,
            Literal::String(text) => TypedExpr::string(text),
            Literal::Binary(bytes) => TypedExpr::binary(bytes.clone()),
            Literal::Date(text) => literal::date(text, &self.conf)?,
            Literal::Timestamp(text) => literal::timestamp(text, &self.conf)?,
            Literal::TimestampNtz(text) => literal::timestamp_ntz(text, &self.conf)?,
            Literal::Time(_) => return Err(SqlError::unsupported("a TIME literal outside `make_timestamp`")),
            Literal::Interval(parts) => literal::interval(parts)?,
            Literal::IntervalText(text) => literal::interval_text(text)?,
            Literal::IntervalRange { text, from, to } => literal::interval_range(text, *from, *to)?,
        };
        Ok(Attribute::new(literal::name(&value, &self.conf), value))
    }

    /// Calls a scalar function or an operator.
    pub(super) fn call(&self, name: &str, args: Vec<Attribute>) -> Result<Attribute> {
        let column_name = call_name(name, &args, false)?;
        Ok(Attribute::new(
            column_name,
            functions::call(name, self.pad_compared(name, args.into_iter().map(|it| it.value).collect())?, &self.conf)?,
        ))
    }

    fn case(
        &mut self,
        operand: Option<&Expr>,
        branches: &[(Expr, Expr)],
        otherwise: Option<&Expr>,
        scope: Scope,
    ) -> Result<Attribute> {
        let operand = operand.map(|operand| self.expr(operand, scope)).transpose()?;
        let mut name = String::from("CASE");
        let mut resolved = Vec::new();
        for (when, then) in branches {
            let (mut when, then) = (self.expr(when, scope)?, self.expr(then, scope)?);
            if let Some(operand) = &operand {
                when = self.call("=", vec![operand.clone(), when])?;
            }
            name += &format!(" WHEN {} THEN {}", when.name, then.name);
            resolved.push((when.value, then.value));
        }
        let otherwise = otherwise.map(|otherwise| self.expr(otherwise, scope)).transpose()?;
        if let Some(otherwise) = &otherwise {
            name += &format!(" ELSE {}", otherwise.name);
        }
        Ok(Attribute::new(name + " END", functions::case(resolved, otherwise.map(|it| it.value), &self.conf)?))
    }

    fn function(&mut self, call: &Function, scope: Scope) -> Result<Attribute> {
        if let Some(function) = call.python.clone().or_else(|| self.catalog.function(&call.name, false)) {
            return self.python_call(&function, call, scope);
        } else if let Some(function) = self.catalog.sql_function(&call.name) {
            return self.sql_call(&function, call, scope);
        } else if call.args.iter().any(|arg| matches!(arg, Expr::Named { .. })) {
            return self.call_with_names(call, scope);
        }
        if let Some(resolved) = self.time_function(call, scope)? {
            return Ok(resolved);
        }
        match call.name.as_str() {
            "in" => return self.in_list(&call.args, scope),
            "struct" if call.is_plain() => return self.create_struct(&call.args, scope),
            "arrays_zip" if call.is_plain() => return self.arrays_zip(&call.args, scope),
            "current_database" | "current_schema" | "current_catalog" if call.args.is_empty() && call.is_plain() => {
                return Ok(self.current_name(call.name == "current_catalog"));
            }
            "isunknown" | "isnotunknown" => {
                let args = self.exprs(&call.args, scope)?;
                // NOT takes the types that IS UNKNOWN takes, and keeps NULL.
                let name = args.iter().map(|arg| arg.name.as_str()).collect::<String>();
                let test = Attribute::new(name, self.call("not", args)?.value);
                let mut test = self.call(&call.name.replace("unknown", "null"), vec![test])?;
                // Spark's test turns into a plain IS NULL when its operand is resolved or renamed.
                if call.args.iter().all(is_of_truth_values) {
                    test.name = format!("{}UNKNOWN)", test.name.trim_end_matches("NULL)"));
                }
                return Ok(test);
            }
            // `COLLATE UTF8_BINARY` changes nothing, and takes the types that `collation` takes.
            "collate:" if let [text, Expr::Literal(Literal::String(collation))] = &call.args[..] => {
                let text = self.expr(text, scope)?;
                self.call("collation", vec![text.clone()])?;
                return Ok(Attribute::new(format!("collate({}, {collation})", text.name), text.value));
            }
            _ => {}
        }
        let kind = functions::lookup(&call.name)?.kind();
        if let Some(window) = &call.over {
            return self.window_function(call, window, scope);
        }
        match kind {
            Kind::Scalar => {
                check_no_clauses(call)?;
                let args = match functions::lookup(&call.name)?.values_before_lambdas() {
                    Some(count) => self.with_lambdas(call, count, scope)?,
                    None => self.exprs(&call.args, scope)?,
                };
                let mut result = self.call(&call.name, args)?;
                let expr = &mut result.value.expr;
                if call.name == "not" || (call.name == "=" && matches!(compared_with_constant(expr), Some((_, false))))
                {
                    note_negation(expr);
                }
                self.volatile_calls += usize::from(result.value.expr.is_volatile());
                Ok(result)
            }
            Kind::Generator => Err(super::generator::misplaced(&call.name, scope)),
            Kind::Aggregate | Kind::Window => self.aggregate_function(call, scope),
        }
    }

    fn in_list(&mut self, args: &[Expr], scope: Scope) -> Result<Attribute> {
        let mut args = self.exprs(args, scope)?.into_iter();
        let value =
            args.next().ok_or_else(|| SqlError::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`in` needs a value."))?;
        let (names, list): (Vec<_>, _) = args.map(|item| (item.name, item.value)).unzip();
        let name = format!("({} IN ({}))", value.name, names.join(", "));
        let mut list = self.pad_compared("in", [vec![value.value], list].concat())?;
        Ok(Attribute::new(name, functions::in_list(list.remove(0), list, &self.conf)?))
    }

    fn aggregate_function(&mut self, call: &Function, scope: Scope) -> Result<Attribute> {
        let is_lateral = matches!(scope.precedence, Precedence::Lateral);
        let scope = if is_lateral { scope } else { Scope { precedence: Precedence::Input, ..scope } };
        let (name, args, modifiers) = self.arguments(call, scope)?;
        let holds = |test: fn(&DfExpr) -> bool| {
            args.iter()
                .chain(modifiers.within_group.iter().map(|it| &it.0))
                .map(|arg| &arg.expr)
                .chain(&modifiers.filter)
                .any(|expr| build::contains(expr, test))
        };
        let invalid = |class, what| Err(SqlError::new(class, format!("The aggregate \"{name}\" cannot hold {what}.")));
        if is_lateral && name.contains(LATERAL_ALIAS) {
            invalid("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC", "an alias from the same select list")
        } else if holds(is_aggregate) {
            invalid("NESTED_AGGREGATE_FUNCTION", "another aggregate function")
        } else if holds(is_window) {
            invalid("_LEGACY_ERROR_TEMP_1031", "a window function")
        } else if holds(|expr| matches!(expr, DfExpr::OuterReferenceColumn(..))) {
            let value = functions::aggregate(&call.name, args, modifiers, &self.conf)?;
            Ok(Attribute::new(name, self.outer_aggregate(value)?))
        } else {
            Ok(Attribute::new(name, functions::aggregate(&call.name, args, modifiers, &self.conf)?))
        }
    }

    /// The generated name, the arguments and the clauses of a call of an aggregate or a window function.
    pub(super) fn arguments(&mut self, call: &Function, scope: Scope) -> Result<(String, Vec<TypedExpr>, Modifiers)> {
        let args = match call.args.as_slice() {
            [Expr::Star { qualifier, except }] if call.name == "count" && except.is_empty() && !call.distinct => {
                if !qualifier.is_empty() {
                    let message = "count(table.*) is not allowed. Use count(*), or list the columns.";
                    return Err(SqlError::new("_LEGACY_ERROR_TEMP_1021", message));
                }
                vec![Attribute::new("1", TypedExpr::int(1))]
            }
            args => self.exprs(args, scope)?,
        };
        super::aggregate::check_clauses(call)?;
        let mut name = call_name(&call.name, &args, call.distinct)?;
        let within_group = self.within_group(call, &mut name, scope)?;
        let mut filter = None;
        if let Some(condition) = &call.filter {
            let condition = self.expr(condition, scope)?;
            name += &format!(" FILTER (WHERE {})", condition.name);
            filter = Some(self.check_condition(condition, Clause::Filter)?);
        }
        let modifiers = Modifiers { distinct: call.distinct, filter, ignore_nulls: call.ignore_nulls, within_group };
        Ok((name, args.into_iter().map(|arg| arg.value).collect(), modifiers))
    }
}

pub(super) fn check_no_clauses(call: &Function) -> Result<()> {
    if call.is_plain() {
        return Ok(());
    }
    let message = format!("The function `{}` does not take DISTINCT, FILTER or IGNORE NULLS.", call.name);
    Err(SqlError::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message))
}

/// Shorthands repeat their operands and aliases are written out, so an expression can outgrow its text.
fn check_size(expr: &Attribute) -> Result<()> {
    let (mut terms, mut pending) = (0, vec![(&expr.value.expr, 0)]);
    while let Some((term, depth)) = pending.pop() {
        terms += 1;
        // Implicit casts add levels.
        if depth > 3 * MAX_DEPTH {
            return Err(limits::too_deep());
        }
        term.apply_children(|child| {
            pending.push((child, depth + 1));
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    if terms > MAX_TERMS || expr.name.len() > 64 * MAX_TERMS {
        return Err(limits::exceeded(format!("An expression may have at most {MAX_TERMS} terms when written out.")));
    }
    Ok(())
}
