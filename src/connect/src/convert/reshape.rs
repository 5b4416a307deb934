//! Pivots and samples, in terms of plainer operators.

use datafusion::common::ScalarValue;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::functions::{self, TypedExpr};
use firesteel_sql::plan::{Expr, Function, Literal, NamedExpr, Plan, SortOrder, Transform};
use firesteel_sql::types::{SparkType, StructField, common_type};

use super::Converter;
use crate::error::required;
use crate::proto;

/// Spark's default of `spark.sql.pivotMaxValues`.
const MAX_PIVOT_VALUES: usize = 10_000;

pub(super) fn column(name: &str) -> Expr {
    Expr::Column(vec![name.to_owned()])
}

pub(super) fn named(name: impl Into<String>, expr: Expr) -> NamedExpr {
    Expr::Alias { expr: Box::new(expr), name: name.into(), metadata: None }.into()
}

pub(super) fn cast(expr: Expr, to: SparkType) -> Expr {
    Expr::Cast { expr: Box::new(expr), to, is_try: false }
}

fn constant(value: impl Into<ScalarValue>, data_type: SparkType) -> Expr {
    Expr::Literal(Literal::Value(Box::new(TypedExpr::literal(value.into(), data_type))))
}

fn ascending(expr: Expr) -> SortOrder {
    SortOrder { expr, ascending: true, nulls_first: true }
}

/// A row for each list of `rows`, whose values become the columns `names`.
pub(super) fn rows_of(names: &[String], rows: impl Iterator<Item = Vec<Expr>>) -> NamedExpr {
    let row = |values: Vec<Expr>| {
        Expr::call(
            "named_struct",
            names.iter().zip(values).flat_map(|(name, value)| [Expr::string(name), value]).collect::<Vec<_>>(),
        )
    };
    Expr::call("inline", [Expr::call("array", rows.map(row).collect::<Vec<_>>())]).into()
}

/// Makes each aggregate in `expr` see only the rows that meet `condition`.
fn restrict(expr: &mut Expr, condition: &Expr) {
    match expr {
        Expr::Function(call) if functions::is_aggregate(&call.name) => call.filter = Some(condition.clone()),
        Expr::Function(call) => call.args.iter_mut().for_each(|arg| restrict(arg, condition)),
        Expr::Alias { expr, .. } | Expr::Cast { expr, .. } | Expr::Extract { parent: expr, .. } => {
            restrict(expr, condition)
        }
        Expr::Case { branches, otherwise, .. } => {
            let parts = branches.iter_mut().flat_map(|(when, then)| [when, then]);
            parts.chain(otherwise.as_deref_mut()).for_each(|part| restrict(part, condition));
        }
        _ => {}
    }
}

impl<'a> Converter<'a> {
    /// The columns of `plan`.
    pub(super) fn schema(&self, plan: Plan) -> Result<Vec<StructField>> {
        Ok(self.analyze(plan)?.schema().to_vec())
    }

    pub(super) fn pivot(&mut self, aggregate: &'a proto::Aggregate) -> Result<Plan> {
        let pivot = required(aggregate.pivot.as_ref(), "a pivot")?;
        let (keys, items) =
            (self.exprs(&aggregate.grouping_expressions)?, self.items(&aggregate.aggregate_expressions)?);
        let by = self.expr(required(pivot.col.as_ref(), "the column to pivot by")?)?;
        let values = pivot.values.iter().map(|value| self.literal(value)).collect::<Result<_>>()?;
        let input = self.input(&aggregate.input)?;
        self.pivot_by(input, keys, by, values, items)
    }

    /// With no `values`, it runs a query for those of `by`.
    pub(super) fn pivot_by(
        &self,
        input: Plan,
        keys: Vec<Expr>,
        by: Expr,
        values: Vec<Expr>,
        items: Vec<NamedExpr>,
    ) -> Result<Plan> {
        let cells = Plan::grouped(input.clone(), [&keys[..], std::slice::from_ref(&by)].concat(), items.clone());
        let fields = self.schema(cells.clone())?;
        let (key_fields, by_type, results) =
            (&fields[..keys.len()], &fields[keys.len()].data_type, &fields[keys.len() + 1..]);
        let found = match values.is_empty() {
            true => input.clone().then([
                Transform::Select(vec![named("value", by.clone())]),
                Transform::Deduplicate(None),
                Transform::Sort { order: vec![ascending(column("value"))], global: true },
                Transform::Limit(MAX_PIVOT_VALUES as i32 + 1),
            ]),
            false => {
                let rows = Plan::Values(values.into_iter().map(|value| vec![value]).collect());
                rows.then([Transform::RenameAll(vec!["value".to_owned()])])
            }
        };
        let text = Expr::call("coalesce", [cast(column("value"), SparkType::String), Expr::string("null")]);
        let found =
            found.then([Transform::Select(vec![named("value", cast(column("value"), by_type.clone())), text.into()])]);
        let mut values = Vec::new();
        for batch in self.analyze(found)?.collect()? {
            for row in 0..batch.num_rows() {
                let [value, name] = [0, 1].map(|at| ScalarValue::try_from_array(batch.column(at), row));
                values.push((constant(value?, by_type.clone()), name?.to_string()));
            }
        }
        if values.len() > MAX_PIVOT_VALUES {
            let message = format!("The pivot column has more than {MAX_PIVOT_VALUES} distinct values.");
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1324", message));
        }
        let cells_of_row = values.iter().flat_map(|value| (0..items.len()).map(move |item| (value, item)));
        let name = |value: &str, item: usize| {
            if items.len() == 1 { value.to_owned() } else { format!("{value}_{}", results[item].name) }
        };
        // For numbers Spark aggregates twice, so that a cell with no rows is NULL even for `count`.
        if results.iter().all(|field| field.data_type.is_numeric() || field.data_type == SparkType::Boolean) {
            let at = |position: usize| column(&position.to_string());
            let cell = |((value, text), item): (&(Expr, String), usize)| {
                let filter = Some(Expr::call("<=>", [at(keys.len()), value.clone()]));
                named(
                    name(text, item),
                    Expr::Function(Box::new(Function {
                        filter,
                        ..Function::new("max", vec![at(keys.len() + 1 + item)])
                    })),
                )
            };
            let cells =
                cells.then([Transform::RenameAll((0..fields.len()).map(|position| position.to_string()).collect())]);
            let keys = key_fields.iter().enumerate().map(|(position, field)| named(&field.name, at(position)).expr);
            return Ok(Plan::grouped(cells, keys.collect(), cells_of_row.map(cell).collect()));
        }
        let cell = |((value, text), item): (&(Expr, String), usize)| {
            let mut expr = items[item].expr.clone();
            restrict(&mut expr, &Expr::call("<=>", [by.clone(), value.clone()]));
            named(name(text, item), expr)
        };
        Ok(Plan::grouped(input, keys, cells_of_row.map(cell).collect()))
    }

    pub(super) fn unpivot(&mut self, unpivot: &'a proto::Unpivot) -> Result<Plan> {
        let mut ids = self.items(&unpivot.ids)?;
        let values = unpivot.values.as_ref().map(|it| self.items(&it.values)).transpose()?;
        let input = self.input(&unpivot.input)?;
        let select = |items: Vec<NamedExpr>| self.schema(input.clone().then([Transform::Select(items)]));
        let values = match values {
            Some(values) => values,
            None => {
                let (ids, conf) = (select(ids.clone())?, self.analyze(Plan::OneRow)?.conf().clone());
                let others = self.schema(input.clone())?.into_iter();
                let others = others.filter(|field| !ids.iter().any(|id| conf.same_name(&id.name, &field.name)));
                others.map(|field| column(&field.name).into()).collect()
            }
        };
        let fields = select(values.clone())?;
        if fields.is_empty() {
            return Err(SqlError::new(
                "UNPIVOT_REQUIRES_VALUE_COLUMNS",
                "`unpivot` needs at least one column of values.",
            ));
        }
        let types: Vec<_> = fields.iter().map(|field| field.data_type.clone()).collect();
        let mixes_strings = types.contains(&SparkType::String)
            && types.iter().any(|it| !matches!(it, SparkType::String | SparkType::Null));
        let Some(common) = common_type(&types, &Default::default()).filter(|_| !mixes_strings) else {
            let message = "The columns of values of `unpivot` must have a common type.";
            return Err(SqlError::new("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", message));
        };
        let rows = fields
            .iter()
            .zip(values)
            .map(|(field, value)| vec![Expr::string(&field.name), cast(value.expr, common.clone())]);
        ids.push(rows_of(&[unpivot.variable_column_name.clone(), unpivot.value_column_name.clone()], rows));
        Ok(input.then([Transform::Select(ids)]))
    }

    pub(super) fn sample(&mut self, sample: &'a proto::Sample) -> Result<Plan> {
        let (low, high) = (sample.lower_bound, sample.upper_bound);
        if sample.with_replacement() {
            return Err(SqlError::unsupported("sampling with replacement"));
        }
        check_fraction(high - low)?;
        let mut input = self.input(&sample.input)?;
        // Each part of `randomSplit` must see the rows in the same order.
        if sample.deterministic_order {
            let fields =
                self.schema(input.clone())?.into_iter().enumerate().filter(|(_, it)| it.data_type.is_orderable());
            let position = |(at, _): (usize, _)| ascending(Expr::Literal(Literal::Number((at + 1).to_string())));
            input = input.then([Transform::Sort { order: fields.map(position).collect(), global: false }]);
        }
        let [low, high] = [low, high].map(|bound| constant(bound, SparkType::Double));
        let is_in = Expr::call("and", [Expr::call(">=", [column(DRAW), low]), Expr::call("<", [column(DRAW), high])]);
        Ok(drawn(input, sample.seed, is_in))
    }

    pub(super) fn sample_by(&mut self, sample: &'a proto::StatSampleBy) -> Result<Plan> {
        let key = self.expr(required(sample.col.as_ref(), "the column of strata")?)?;
        let mut branches = vec![(Expr::Literal(Literal::Boolean(false)), constant(0.0, SparkType::Double))];
        for it in &sample.fractions {
            check_fraction(it.fraction)?;
            let stratum = self.literal(required(it.stratum.as_ref(), "a stratum")?)?;
            branches.push((Expr::call("<=>", [key.clone(), stratum]), constant(it.fraction, SparkType::Double)));
        }
        let fraction = Expr::Case { operand: None, branches, otherwise: None };
        Ok(drawn(self.input(&sample.input)?, sample.seed, Expr::call("<", [column(DRAW), fraction])))
    }
}

/// The column that holds each row's random number, for as long as a sample needs it.
const DRAW: &str = "\0draw";

fn drawn(input: Plan, seed: Option<i64>, condition: Expr) -> Plan {
    let draw = Expr::call("rand", Vec::from_iter(seed.map(|seed| constant(seed, SparkType::Long))));
    input.then([
        Transform::WithColumns(vec![named(DRAW, draw)]),
        Transform::Filter(condition),
        Transform::Drop { columns: Vec::new(), names: vec![DRAW.to_owned()] },
    ])
}

fn check_fraction(fraction: f64) -> Result<()> {
    let message = format!("A sampling fraction must be between 0 and 1, and is {fraction}.");
    (0.0..=1.0 + 1e-6)
        .contains(&fraction)
        .then_some(())
        .ok_or_else(|| SqlError::new("INVALID_PARAMETER_VALUE.FRACTION", message))
}
