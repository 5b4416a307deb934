//! `UNION`, `INTERSECT` and `EXCEPT`.

use datafusion::common::Column;
use datafusion::logical_expr::{Expr as DfExpr, JoinType, LogicalPlan};
use indexmap::IndexMap;

use super::scope::Attribute;
use super::select::check_distinct;
use super::{Analyzer, Relation, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::plan::{Plan, SetOperator};
use crate::types::SparkType;

impl Analyzer<'_> {
    pub(super) fn set_operation(&mut self, operator: SetOperator, all: bool, inputs: &[Plan]) -> Result<Relation> {
        if let [only] = inputs {
            return Ok(self.relation(only)?.visible());
        }
        let inputs =
            if operator == SetOperator::Union { self.apart(|it| it.inputs(inputs)) } else { self.inputs(inputs) };
        self.combine(operator, all, inputs?)
    }

    fn inputs(&mut self, inputs: &[Plan]) -> Result<Vec<Relation>> {
        inputs.iter().map(|input| Ok(self.relation(input)?.visible())).collect()
    }

    pub(super) fn union_by_name(&mut self, inputs: &[Plan], allow_missing: bool) -> Result<Relation> {
        let mut inputs = self.apart(|this| this.inputs(inputs))?;
        self.align(&mut inputs.iter_mut().map(|input| &mut input.columns).collect::<Vec<_>>(), allow_missing)?;
        self.combine(SetOperator::Union, true, inputs)
    }

    /// Puts the columns of all `inputs` in the order of the first's, and so the fields of their structs.
    fn align(&self, inputs: &mut [&mut Vec<Attribute>], allow_missing: bool) -> Result<()> {
        let key = |name: &str| if self.conf.case_sensitive { name.to_owned() } else { name.to_lowercase() };
        let mut names = IndexMap::new();
        for (index, input) in inputs.iter().enumerate() {
            if index == 0 || allow_missing {
                input
                    .iter()
                    .for_each(|column| _ = names.entry(key(&column.name)).or_insert_with(|| column.name.clone()));
            }
        }
        for input in inputs.iter_mut() {
            let mut by_name = IndexMap::new();
            for column in input.drain(..) {
                if let Some(twin) = by_name.insert(key(&column.name), column) {
                    let message = format!("`unionByName` cannot match {}, which is there twice.", twin.quoted());
                    return Err(SqlError::new("COLUMN_ALREADY_EXISTS", message));
                }
            }
            for (key, name) in &names {
                let value = match by_name.swap_remove(key) {
                    Some(column) => column.value,
                    None if allow_missing => TypedExpr::null(),
                    None => {
                        let message = format!("Cannot resolve the column name \"{name}\" in each input of the union.");
                        return Err(SqlError::new("_LEGACY_ERROR_TEMP_1201", message));
                    }
                };
                input.push(Attribute::new(name, value));
            }
            input.extend(by_name.into_values());
        }
        for position in 0..names.len() {
            let columns = inputs.iter_mut().map(|input| &mut input[position]);
            self.align_structs(columns.collect(), allow_missing)?;
        }
        Ok(())
    }

    /// Does the same for the fields of `columns`, if they are structs or arrays of structs.
    fn align_structs(&self, mut columns: Vec<&mut Attribute>, allow_missing: bool) -> Result<()> {
        columns.retain(|column| column.value.data_type.contains(|it| matches!(it, SparkType::Struct(_))));
        if columns.windows(2).all(|pair| pair[0].value.data_type == pair[1].value.data_type) {
            return Ok(());
        }
        if columns.iter().all(|column| matches!(column.value.data_type, SparkType::Struct(_))) {
            let mut fields = columns.iter().map(|column| self.fields(column)).collect::<Result<Vec<_>>>()?;
            self.align(&mut fields.iter_mut().collect::<Vec<_>>(), allow_missing)?;
            for (column, fields) in columns.iter_mut().zip(fields) {
                let rebuilt = self.rebuild_struct(&column.value, fields)?;
                if rebuilt.data_type != column.value.data_type {
                    column.value = rebuilt;
                }
            }
        } else if columns.iter().all(|column| matches!(column.value.data_type, SparkType::Array(_))) {
            let element =
                |it: &&mut Attribute| Ok(Attribute::new(&it.name, functions::part_variable(&it.value, 0, &self.conf)?));
            let mut elements = columns.iter().map(element).collect::<Result<Vec<_>>>()?;
            self.align_structs(elements.iter_mut().collect(), allow_missing)?;
            for (column, element) in columns.iter_mut().zip(elements) {
                column.value = functions::with_part(column.value.clone(), 0, element.value, &self.conf)?;
            }
        }
        Ok(())
    }

    pub(super) fn combine(&self, operator: SetOperator, all: bool, mut inputs: Vec<Relation>) -> Result<Relation> {
        let types = self.column_types(operator, &inputs)?;
        if types.is_empty() && operator != SetOperator::Union {
            return Err(SqlError::unsupported("INTERSECT and EXCEPT of tables with no columns"));
        }
        let compares = !all || operator != SetOperator::Union;
        if compares {
            types.iter().try_for_each(check_distinct)?;
        }
        for (column, data_type) in inputs.iter_mut().flat_map(|input| input.columns.iter_mut().zip(&types)) {
            if data_type.is_nested() {
                column.value = functions::coerce(column.value.clone(), data_type, &self.conf)?;
            }
        }
        let mut columns = inputs[0].columns.clone();
        for (column, other) in inputs[1..].iter().flat_map(|input| input.columns.iter().enumerate()) {
            let (details, other) = (&mut columns[column].value.details, &other.value.details);
            match operator {
                SetOperator::Union => *details = details.or(other),
                SetOperator::Intersect => details.not_null |= other.not_null,
                SetOperator::Except => {}
            }
        }
        let fresh = || columns.iter().map(|column| self.fresh(&column.name)).collect::<Vec<_>>();
        let conform = |input: Relation, outputs: &[Column]| {
            let mut exprs = Vec::new();
            for ((column, data_type), output) in input.columns.into_iter().zip(&types).zip(outputs) {
                let value = functions::coerce(column.value, data_type, &self.conf)?;
                exprs.push(build::named(if compares { functions::normalize(value) } else { value }.expr, output));
            }
            build::project(input.plan, exprs)
        };
        let outputs = fresh();
        let plan = if operator == SetOperator::Union {
            build::union(inputs.into_iter().map(|input| conform(input, &outputs)).collect::<Result<_>>()?)?
        } else {
            let kind = if operator == SetOperator::Intersect { JoinType::LeftSemi } else { JoinType::LeftAnti };
            let mut inputs = inputs.into_iter();
            let first = inputs.next().map(|first| conform(first, &outputs)).transpose()?.unwrap_or_default();
            inputs.try_fold(first, |left, right| self.match_rows(left, conform(right, &fresh())?, kind, all))?
        };
        let column = |((first, data_type), output): ((Attribute, _), _)| {
            let value = TypedExpr::new(DfExpr::Column(output), data_type).with(first.value.details);
            let origins = if operator == SetOperator::Union { Default::default() } else { first.origins };
            Attribute { origins, ..Attribute::new(first.name, value) }
        };
        Ok(Relation {
            plan: if all { plan } else { build::distinct(plan)? },
            columns: columns.into_iter().zip(types).zip(outputs).map(column).collect(),
        })
    }

    /// Joins on all columns, with NULL equal to NULL. With `all`, each copy of a row matches only one other.
    fn match_rows(&self, left: LogicalPlan, right: LogicalPlan, kind: JoinType, all: bool) -> Result<LogicalPlan> {
        let outputs = build::columns(&left);
        let side = |plan: LogicalPlan| -> Result<_> {
            let mut keys = build::columns(&plan);
            if !all {
                return Ok((plan, keys));
            }
            let (plan, copy) = self.number_rows(plan, keys.clone(), Vec::new())?;
            keys.push(copy);
            Ok((plan, keys))
        };
        let ((left, left_keys), (right, right_keys)) = (side(left)?, side(right)?);
        let conditions = left_keys.into_iter().zip(right_keys).map(|(left, right)| build::null_safe_eq(left, right));
        build::project(build::join(left, right, kind, conditions)?, outputs)
    }

    /// The type that each column is widened to.
    fn column_types(&self, operator: SetOperator, inputs: &[Relation]) -> Result<Vec<SparkType>> {
        let operator = format!("{operator:?}").to_uppercase();
        let mut types: Vec<_> = inputs[0].columns.iter().map(|column| column.value.data_type.clone()).collect();
        for (index, input) in inputs.iter().enumerate().skip(1) {
            if input.columns.len() != types.len() {
                let message = format!(
                    "{operator} needs inputs with the same number of columns, but the first has {} and input {} has {}.",
                    types.len(),
                    index + 1,
                    input.columns.len()
                );
                return Err(SqlError::new("NUM_COLUMNS_MISMATCH", message));
            }
            for (position, (widest, column)) in types.iter_mut().zip(&input.columns).enumerate() {
                let pair = [widest.clone(), column.value.data_type.clone()];
                *widest = functions::common_type(&pair, &self.conf).ok_or_else(|| {
                    let [before, found] = pair.each_ref().map(SparkType::sql);
                    let message = format!(
                        "{operator} needs compatible column types, but column {} of input {} is {found}, after {before}.",
                        position + 1,
                        index + 1
                    );
                    SqlError::new("INCOMPATIBLE_COLUMN_TYPE", message)
                })?;
            }
        }
        Ok(types)
    }
}
