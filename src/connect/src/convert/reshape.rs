//! Pivots and samples, in terms of plainer operators.

use datafusion::common::ScalarValue;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::functions::TypedExpr;
use firesteel_sql::plan::{Expr, Literal, NamedExpr, Pivot, Plan, SortOrder, Transform, Unpivot};
use firesteel_sql::types::{SparkType, StructField};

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
        let values = if values.is_empty() { self.distinct_values(&input, &by)? } else { values };
        Ok(Plan::Pivot(Box::new(Pivot {
            input,
            keys: Some(keys.into_iter().map(Into::into).collect()),
            column: by,
            values: values.into_iter().map(Into::into).collect(),
            aggregates: items,
        })))
    }

    fn distinct_values(&self, input: &Plan, by: &Expr) -> Result<Vec<Expr>> {
        let found = self.analyze(input.clone().then([
            Transform::Select(vec![named("value", by.clone())]),
            Transform::Deduplicate(None),
            Transform::Sort { order: vec![ascending(column("value"))], global: true },
            Transform::Limit(MAX_PIVOT_VALUES as i32 + 1),
        ]))?;
        let (data_type, mut values) = (found.schema()[0].data_type.clone(), Vec::new());
        for batch in found.collect()? {
            for row in 0..batch.num_rows() {
                values.push(constant(ScalarValue::try_from_array(batch.column(0), row)?, data_type.clone()));
            }
        }
        if values.len() > MAX_PIVOT_VALUES {
            let message = format!("The pivot column has more than {MAX_PIVOT_VALUES} distinct values.");
            return Err(SqlError::new("_LEGACY_ERROR_TEMP_1324", message));
        }
        Ok(values)
    }

    pub(super) fn unpivot(&mut self, unpivot: &'a proto::Unpivot) -> Result<Plan> {
        let ids = Some(self.items(&unpivot.ids)?);
        let values = unpivot.values.as_ref().map(|it| self.items(&it.values)).transpose()?;
        Ok(Plan::Unpivot(Box::new(Unpivot {
            input: self.input(&unpivot.input)?,
            ids,
            values: values.map(|values| values.into_iter().map(|value| (vec![value], None)).collect()),
            name_column: unpivot.variable_column_name.clone(),
            value_columns: vec![unpivot.value_column_name.clone()],
            include_nulls: true,
        })))
    }

    pub(super) fn sample(&mut self, sample: &'a proto::Sample) -> Result<Plan> {
        let (low, high) = (sample.lower_bound, sample.upper_bound);
        if sample.with_replacement() {
            let (mean, seed) = (high - low, sample.seed.unwrap_or_else(|| uuid::Uuid::new_v4().as_u64_pair().0 as i64));
            if mean >= MAX_COPIES {
                return Err(SqlError::unsupported(format!("a sample of {MAX_COPIES} or more times the rows")));
            }
            check_fraction(if mean > 1.0 { 1.0 } else { mean })?;
            return Ok(self.input(&sample.input)?.then([Transform::Resample { mean, seed }]));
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

/// From this fraction on, Spark draws its samples in another way.
const MAX_COPIES: f64 = 40.0;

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
    (0.0..=1.0 + 1e-6).contains(&fraction).then_some(()).ok_or_else(|| SqlError::new("INVALID_ARGUMENT", message))
}
