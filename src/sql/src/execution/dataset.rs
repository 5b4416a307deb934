//! Rows that have been planned and not yet computed.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::physical_expr::{Partitioning, PhysicalExprRef};
use datafusion::physical_plan::ExecutionPlanProperties;

use super::Plan;
use crate::error::Result;

/// The open end of a stage. Operators are added to it until one needs rows from other tasks.
#[derive(Clone, Debug)]
pub(super) struct Dataset {
    pub(super) schema: SchemaRef,
    /// The plan of a task, or one for each branch of a union. Tasks are in the order of their rows.
    pub(super) fragments: Vec<Plan>,
    /// Exact just after a shuffle, and a guess otherwise. It steers choices and never an answer.
    pub(super) rows: f64,
    /// Like `rows`.
    pub(super) row_bytes: f64,
}

impl Dataset {
    /// The output of `plan`, which has about `rows` rows.
    pub(super) fn new(plan: Plan, rows: f64) -> Self {
        Self { schema: plan.schema(), row_bytes: row_bytes(&plan.schema()), fragments: vec![plan], rows }
    }

    pub(super) fn bytes(&self) -> f64 {
        self.rows * self.row_bytes
    }

    #[must_use]
    pub(super) fn with_rows(self, rows: f64) -> Self {
        Self { rows, ..self }
    }

    /// Adds an operator, whose output has `schema`, to every task.
    pub(super) fn map(self, schema: SchemaRef, add: impl Fn(Plan) -> Result<Plan>) -> Result<Self> {
        let fragments = self.fragments.into_iter().map(add).collect::<Result<_>>()?;
        // What is known of the true width of strings carries over in proportion.
        let row_bytes = self.row_bytes * row_bytes(&schema) / row_bytes(&self.schema);
        Ok(Self { schema, fragments, rows: self.rows, row_bytes })
    }

    /// Whether the rows are divided as a hash shuffle on `keys` would divide them.
    pub(super) fn is_partitioned_by(&self, keys: &[PhysicalExprRef]) -> bool {
        self.hash_keys_and(keys).is_some_and(|(ours, keys)| ours == keys)
    }

    /// Whether rows that agree on `keys` are in the same task.
    pub(super) fn is_clustered_by(&self, keys: &[PhysicalExprRef]) -> bool {
        self.hash_keys_and(keys).is_some_and(|(ours, keys)| ours.iter().all(|key| keys.contains(key)))
    }

    /// The keys of the hash shuffle that divided the rows, and `keys`, with equal columns given one name.
    fn hash_keys_and(&self, keys: &[PhysicalExprRef]) -> Option<(Vec<PhysicalExprRef>, Vec<PhysicalExprRef>)> {
        let [plan] = self.fragments.as_slice() else { return None };
        let Partitioning::Hash(ours, _) = plan.output_partitioning() else { return None };
        let equal = plan.equivalence_properties().eq_group();
        let normalize = |keys: &[_]| keys.iter().map(|key| equal.normalize_expr(Arc::clone(key))).collect();
        Some((normalize(ours), normalize(keys)))
    }
}

/// A guess at the memory that a row takes.
pub(super) fn row_bytes(schema: &Schema) -> f64 {
    const VIEW_AND_SHORT_TEXT: usize = 32;
    let width = |data_type: &DataType| match data_type {
        DataType::Boolean | DataType::Null => 1,
        other => other.primitive_width().unwrap_or(VIEW_AND_SHORT_TEXT),
    };
    schema.fields().iter().map(|field| width(field.data_type())).sum::<usize>().max(1) as f64
}
