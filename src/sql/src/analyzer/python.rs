//! Calls of Python functions.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::array::new_null_array;
use datafusion::logical_expr::expr::WindowFunctionParams;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan, SortExpr};

use super::expr::{check_no_clauses, is_aggregate, is_window};
use super::scope::{Attribute, Scope};
use super::select::{sort_exprs, sort_key};
use super::subquery::needs_join;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::execution::{Layout, arrange};
use crate::functions::{self, TypedExpr};
use crate::plan::{Expr, Frame, FrameBound, Function, Plan, PythonTable, TableArgument, Window};
use crate::python::{self, Definition, Kind, PYTHON_EXCEPTION, PythonFunction, PythonUdf};
use crate::types::{Details, SparkType, StructField, json};

/// The starts of the settings that workers are told.
const SETTINGS: [&str; 2] = ["spark.sql.execution.", "spark.sql.legacy.execution."];

/// The rows that go into a function that gives a table.
struct Input {
    relation: Relation,
    /// With no keys, all rows are one group. With `None`, each partition is.
    keys: Option<Vec<Attribute>>,
    order: Vec<SortExpr>,
}

/// An argument, and its keyword if it has one.
fn split_keyword(arg: &Expr) -> (Option<&str>, &Expr) {
    match arg {
        Expr::Named { name, value } => (Some(name), value),
        arg => (None, arg),
    }
}

fn is_whole_partition(window: &Window) -> bool {
    let is_whole = |it: &Frame| (&it.start, &it.end) == (&FrameBound::Preceding(None), &FrameBound::Following(None));
    window.frame.as_ref().map_or(window.order_by.is_empty(), is_whole)
}

/// The definition and the arguments, if `expr` is an aggregate over a whole partition.
fn as_window_call(expr: &DfExpr) -> Option<(&Definition, &[DfExpr])> {
    let DfExpr::ScalarFunction(call) = expr else { return None };
    let definition = call.func.inner().downcast_ref::<PythonUdf>()?.definition();
    (definition.function.kind == Kind::Window).then_some((definition, &call.args))
}

impl Analyzer<'_> {
    fn define(&mut self, function: &Arc<PythonFunction>, inputs: Vec<String>, outputs: Vec<StructField>) -> Definition {
        let settings = self.spark_conf.iter().filter(|(key, _)| SETTINGS.iter().any(|start| key.starts_with(start)));
        let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        self.resolved.push(BuildHasherDefault::<DefaultHasher>::new().hash_one(function));
        let (function, zone) = (Arc::clone(function), self.conf.time_zone);
        Definition {
            function,
            inputs,
            keys: 0,
            is_lateral: false,
            mark: None,
            outputs,
            analysis: Bytes::new(),
            zone,
            settings,
        }
    }

    /// The keywords of `args`, which are empty for positional ones, and their values.
    fn python_arguments(
        &mut self,
        args: &[Expr],
        scope: Scope,
        table: Option<&Attribute>,
    ) -> Result<(Vec<String>, Vec<Attribute>)> {
        let (mut keywords, mut values) = (Vec::<String>::new(), Vec::new());
        for (keyword, arg) in args.iter().map(split_keyword) {
            if let Some(keyword) = keyword.filter(|keyword| keywords.iter().any(|known| known == keyword)) {
                let class = "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE";
                return Err(SqlError::new(class, format!("The argument `{keyword}` is given twice.")));
            } else if keyword.is_none() && keywords.last().is_some_and(|last| !last.is_empty()) {
                let message = "A positional argument cannot follow a named one.";
                return Err(SqlError::new("UNEXPECTED_POSITIONAL_ARGUMENT", message));
            }
            match (arg, table) {
                (Expr::Table(_), Some(row)) => values.push(row.clone()),
                _ => values.extend(self.exprs(std::slice::from_ref(arg), scope)?),
            }
            keywords.resize(values.len(), keyword.unwrap_or_default().to_owned());
        }
        Ok((keywords, values))
    }

    /// A function in an expression.
    pub(super) fn python_call(
        &mut self,
        function: &Arc<PythonFunction>,
        call: &Function,
        scope: Scope,
    ) -> Result<Attribute> {
        let (Kind::Scalar | Kind::Iterator | Kind::Aggregate, Some(returns)) = (function.kind, &function.returns)
        else {
            return Err(SqlError::other(format!("{} gives a table, and is no column.", function.name)));
        };
        let (keywords, args) = self.python_arguments(&call.args, scope, None)?;
        let shown = keywords.iter().zip(&args).map(|(keyword, arg)| match keyword.as_str() {
            "" => arg.name.clone(),
            keyword => format!("{keyword} => {}", arg.name),
        });
        let mut name = format!("{}({})", function.name, shown.collect::<Vec<_>>().join(", "));
        let is_whole = call.over.as_ref().is_some_and(is_whole_partition);
        let args = match (function.kind, &call.over) {
            (Kind::Aggregate, _) => {
                let rows = self.collect_arguments(call, scope)?;
                name += rows.name.rfind(" OVER (").filter(|_| call.over.is_some()).map_or("", |at| &rows.name[at..]);
                // Each row would get a list of its whole partition. There the window only carries the keys.
                let values = args.iter().map(Attribute::expr).filter(|_| is_whole);
                values.chain([rows.value.expr]).collect()
            }
            (_, Some(_)) => {
                let message = format!("\"{name}\" is no aggregate, and cannot be taken over a window.");
                return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_WINDOW", message));
            }
            (_, None) => check_no_clauses(call).map(|()| args.iter().map(Attribute::expr).collect())?,
        };
        let outputs = vec![StructField { name: function.name.clone(), data_type: returns.clone() }];
        let over_whole =
            is_whole.then(|| Arc::new(PythonFunction { kind: Kind::Window, ..PythonFunction::clone(function) }));
        let expr = PythonUdf::call(self.define(over_whole.as_ref().unwrap_or(function), keywords, outputs), args);
        self.volatile_calls += usize::from(!function.is_deterministic);
        Ok(Attribute::new(name, TypedExpr::new(expr, returns.clone()).with(function.details.derived(false))))
    }

    /// An aggregate is a function of the list of its group's, or its frame's, arguments.
    fn collect_arguments(&mut self, call: &Function, scope: Scope) -> Result<Attribute> {
        let is_bounded =
            |bound: &FrameBound| !matches!(bound, FrameBound::Preceding(None) | FrameBound::Following(None));
        let is_short = |frame: &Frame| frame.rows && is_bounded(&frame.start) && is_bounded(&frame.end);
        if call.over.as_ref().is_some_and(|it| !is_whole_partition(it) && !it.frame.as_ref().is_some_and(is_short)) {
            let what = "a Python aggregate over any frame but a whole partition or a bounded number of rows";
            return Err(SqlError::unsupported(what));
        } else if call.args.is_empty() {
            return Err(SqlError::unsupported("a Python aggregate with no arguments"));
        }
        check_no_clauses(&Function { over: None, ..call.clone() })?;
        let field = |(at, arg)| Expr::Alias {
            expr: Box::new(split_keyword(arg).1.clone()),
            name: format!("_{at}"),
            metadata: None,
        };
        let is_star = |arg: &Expr| matches!(arg, Expr::Star { .. } | Expr::FrameStar(_) | Expr::ColumnsMatching(_));
        let fields = call.args.iter().enumerate().map(|it| if is_star(it.1) { it.1.clone() } else { field(it) });
        let list = Function::new("collect_list", vec![Expr::call("struct", fields.collect::<Vec<_>>())]);
        self.expr(&Expr::Function(Box::new(Function { over: call.over.clone(), ..list })), scope)
    }

    /// Adds a column to `plan` for each aggregate over a whole partition in `exprs`, which then use that.
    pub(super) fn python_windows(&self, mut plan: LogicalPlan, exprs: &mut [&mut DfExpr]) -> Result<LogicalPlan> {
        for call in build::find(exprs.iter().map(|expr| &**expr), |expr| as_window_call(expr).is_some())? {
            let Some((definition, [values @ .., carrier])) = as_window_call(&call) else { continue };
            let Some(DfExpr::WindowFunction(window)) = build::find([carrier], is_window)?.pop() else { continue };
            let WindowFunctionParams { partition_by: keys, order_by: mut order, .. } = window.params;
            let mut definition = Definition { keys: keys.len(), ..definition.clone() };
            definition.inputs.splice(..0, vec![String::new(); keys.len()]);
            let mut inputs = [&keys[..], values].concat();
            let mut inner: Vec<_> = inputs.iter_mut().chain(order.iter_mut().map(|key| &mut key.expr)).collect();
            plan = self.compute_windows(plan, &mut inner)?;

            let inputs: Vec<_> = inputs.into_iter().map(|expr| build::named(expr, &self.fresh("input"))).collect();
            let keys = inputs[..keys.len()].iter().map(|key| DfExpr::Column(column_of(key))).collect();
            let (kept, output) = (build::columns(&plan), self.fresh("window"));
            plan = grouped(build::project(plan, inputs.into_iter().chain(kept))?, Some(keys), order);
            let field = StructField { name: output.name.clone(), ..definition.outputs[0].clone() };
            plan = python::map(plan, definition, vec![field])?;
            let pair = [(call, DfExpr::Column(output))];
            for expr in exprs.iter_mut() {
                **expr = build::substitute(std::mem::take(*expr), &pair)?;
            }
        }
        Ok(plan)
    }

    /// A function that gives a table.
    pub(super) fn python_table(&mut self, PythonTable { function, args }: &PythonTable) -> Result<Relation> {
        let mut tables = args.iter().filter_map(|arg| match split_keyword(arg).1 {
            Expr::Table(table) => Some(&**table),
            _ => None,
        });
        let table = tables.next();
        let (input, mut mark) = match (table, tables.next()) {
            (Some(left), Some(right)) if function.kind == Kind::CoGroup => self.cogroup(left, right)?,
            (_, Some(_)) => {
                let message = format!("The function `{}` can take only one table.", function.name);
                return Err(SqlError::new("TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS", message));
            }
            (_, None) => (self.python_input(table)?, None),
        };
        let columns: Vec<_> = input.relation.columns.iter().filter(|column| !column.hidden).cloned().collect();
        let (names, values) = match function.kind {
            Kind::Table => {
                let fields = columns.iter().flat_map(|column| [TypedExpr::string(&column.name), column.value.clone()]);
                let row = table.map(|_| functions::call("named_struct", fields.collect(), &self.conf)).transpose()?;
                let row = row.map(|row| Attribute::new("TABLE", row));
                mark = args.iter().position(|arg| matches!(split_keyword(arg).1, Expr::Table(_)));
                self.python_arguments(args, Scope::of(&[]), row.as_ref())?
            }
            _ => (columns.iter().map(|column| column.name.clone()).collect(), columns),
        };
        let mut definition = Definition { mark, ..self.define(function, names, Vec::new()) };
        let (returns, details) = match &function.returns {
            Some(returns) => (returns.clone(), function.details.clone()),
            None => self.python_schema(&mut definition, &values)?,
        };
        let SparkType::Struct(fields) = returns else {
            return Err(SqlError::other(format!("The schema of {} must be a struct.", function.name)));
        };
        definition.outputs = fields.to_vec();
        self.volatile_calls += usize::from(!function.is_deterministic);
        let mut relation = self.python_map(input, values, definition)?;
        relation.columns.iter_mut().enumerate().for_each(|(at, column)| column.value.details = details.part(at));
        Ok(relation)
    }

    fn python_input(&mut self, table: Option<&TableArgument>) -> Result<Input> {
        let Some(TableArgument { input, keys, order }) = table else {
            return Ok(Input { relation: self.relation(&Plan::OneRow)?, keys: None, order: Vec::new() });
        };
        let relation = self.relation(input)?;
        let scope = Scope::of(&relation.columns);
        let keys = keys.as_ref().map(|keys| self.exprs(keys, scope)).transpose()?;
        let mut sorted = Vec::new();
        for key in order {
            sorted.extend(sort_exprs(self.expr(&key.expr, scope)?, key.ascending, key.nulls_first)?);
        }
        Ok(Input { relation, keys, order: sorted })
    }

    /// The rows of both tables, with NULL for the other's columns. Gives the position of the column between the two
    /// sides too, which is true in the right table's rows.
    fn cogroup(&mut self, left: &TableArgument, right: &TableArgument) -> Result<(Input, Option<usize>)> {
        let sides = [self.python_input(Some(left))?, self.python_input(Some(right))?];
        let [left_keys, right_keys] = sides.each_ref().map(|side| side.keys.clone().unwrap_or_default());
        if left_keys.len() != right_keys.len() {
            let message = format!("The sides of `cogroup` have {} and {} keys.", left_keys.len(), right_keys.len());
            return Err(SqlError::new("INVALID_ARGUMENT", message));
        }
        // For each column, its name and its value on each side.
        let mut columns = Vec::new();
        for (left, right) in left_keys.into_iter().zip(right_keys) {
            let types = [&left, &right].map(|key| key.value.data_type.clone());
            let common = functions::common_type(&types, &self.conf).ok_or_else(|| {
                let message = format!("The keys {} and {} have no common type.", left.quoted(), right.quoted());
                SqlError::new("DATATYPE_MISMATCH.DATA_DIFF_TYPES", message)
            })?;
            let cast = |key: &Attribute| functions::coerce(key.value.clone(), &common, &self.conf);
            columns.push((left.name.clone(), [cast(&left)?, cast(&right)?]));
        }
        let (key_count, mut mark) = (columns.len(), 0);
        for (at, side) in sides.iter().enumerate() {
            if at == 1 {
                mark = columns.len() - key_count;
                columns.push((
                    "side".to_owned(),
                    [false, true].map(|it| TypedExpr::literal(it.into(), SparkType::Boolean)),
                ));
            }
            for column in side.relation.columns.iter().filter(|column| !column.hidden) {
                let null = functions::cast(TypedExpr::null(), &column.value.data_type, &self.conf)?;
                let mut values = [null.clone(), null];
                values[at] = column.value.clone();
                columns.push((column.name.clone(), values));
            }
        }
        let outputs: Vec<_> = columns.iter().map(|(name, _)| self.fresh(name)).collect();
        let project = |(at, side): (usize, Input)| {
            let values =
                columns.iter().zip(&outputs).map(|((_, values), name)| build::named(values[at].expr.clone(), name));
            build::project(side.relation.plan, values)
        };
        let plan = build::union(sides.into_iter().enumerate().map(project).collect::<Result<_>>()?)?;
        let columns =
            columns.into_iter().zip(outputs).map(|((name, [value, _]), output)| Attribute::new(name, value).at(output));
        let mut keys: Vec<_> = columns.collect();
        let columns = keys.split_off(key_count);
        let order = vec![columns[mark].expr().sort(true, true)];
        Ok((Input { relation: Relation { plan, columns }, keys: Some(keys), order }, Some(mark)))
    }

    /// Asks a table function for its schema, and keeps its whole answer in `definition`.
    fn python_schema(&self, definition: &mut Definition, args: &[Attribute]) -> Result<(SparkType, Details)> {
        let (mut values, mut roles) = (Vec::new(), Vec::new());
        for Attribute { value, .. } in args {
            let is_table = value.expr.any_column_refs();
            let (role, value) = match value.constant()? {
                Some(constant) => ("constant", constant.to_array()?),
                None => (if is_table { "table" } else { "variable" }, new_null_array(&value.data_type.to_arrow(), 1)),
            };
            values.push(value);
            roles.push(role);
        }
        let failed = |error: SqlError| match error {
            SqlError::Spark { class, message } if class == PYTHON_EXCEPTION => {
                SqlError::new("TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON", message)
            }
            error => error,
        };
        // A session may change its settings, but not which program the driver starts.
        let conf = self.catalog.context().map_or(self.spark_conf, |context| context.conf());
        let (schema, analysis) = python::analyze(definition.clone(), &values, &roles, conf).map_err(failed)?;
        definition.analysis = analysis;
        let details = Details::from_json(&serde_json::from_str(&schema).map_err(SqlError::other)?);
        Ok((json::parse_type(&schema)?, details))
    }

    /// Passes `values`, for each row of `input`, through the function.
    fn python_map(&mut self, input: Input, values: Vec<Attribute>, mut definition: Definition) -> Result<Relation> {
        let Input { relation, keys, order } = input;
        let key_exprs = keys.iter().flatten().map(|key| sort_key(key.clone())).collect::<Result<Vec<_>>>()?;
        definition.keys = key_exprs.len();
        definition.inputs.splice(..0, keys.iter().flatten().map(|key| key.name.clone()));
        let exprs = key_exprs.iter().cloned().chain(values.iter().map(Attribute::expr));
        let exprs: Vec<_> = exprs.map(|expr| build::named(expr, &self.fresh("input"))).collect();
        let is_misplaced = |expr: &DfExpr| {
            is_aggregate(expr)
                || is_window(expr)
                || needs_join(expr)
                || (keys.is_some() && matches!(expr, DfExpr::OuterReferenceColumn(..)))
        };
        if exprs.iter().chain(order.iter().map(|key| &key.expr)).any(|expr| build::contains(expr, is_misplaced)) {
            let what = "an aggregate, a window or a correlated value among the keys or arguments of a Python function";
            return Err(SqlError::unsupported(what));
        }
        // Keys are computed once, so that the rows of a group agree on them even if they are random.
        let computed = exprs[..key_exprs.len()].to_vec();
        let key_columns: Vec<_> = computed.iter().map(|key| DfExpr::Column(column_of(key))).collect();
        let plan = grouped(build::extend(relation.plan, computed)?, keys.map(|_| key_columns.clone()), order);
        let plan = build::project(plan, key_columns.into_iter().chain(exprs.into_iter().skip(key_exprs.len())))?;
        let fields = definition.outputs.clone();
        let output = |field: &StructField| StructField { name: self.fresh(&field.name).name, ..field.clone() };
        let plan = python::map(plan, definition, fields.iter().map(output).collect())?;
        let column =
            |(field, expr): (StructField, _)| Attribute::new(field.name, TypedExpr::new(expr, field.data_type));
        Ok(Relation { columns: fields.into_iter().zip(build::columns(&plan)).map(column).collect(), plan })
    }
}

/// Brings the rows of each group together, in their `order`. With no `keys`, each partition is a group.
fn grouped(mut plan: LogicalPlan, keys: Option<Vec<DfExpr>>, order: Vec<SortExpr>) -> LogicalPlan {
    let order: Vec<_> = keys.iter().flatten().map(|key| key.clone().sort(true, true)).chain(order).collect();
    if let Some(keys) = keys {
        plan = arrange(plan, if keys.is_empty() { Layout::Coalesce(1) } else { Layout::Hash(None, keys) });
    }
    if order.is_empty() { plan } else { arrange(plan, Layout::SortWithin(order)) }
}

/// The column that `named`, an alias, makes.
fn column_of(named: &DfExpr) -> datafusion::common::Column {
    datafusion::common::Column::new_unqualified(named.qualified_name().1)
}
