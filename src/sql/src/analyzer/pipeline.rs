//! A relation with work on its rows that is not yet in its plan.
//!
//! Each DataFusion operator lists all its columns, and finds each by searching those of its input. One for each
//! `withColumn` would make planning cubic. So a call only notes a step, and the steps become as few operators as can be.

use std::collections::{HashMap, HashSet};

use datafusion::common::Column;
use datafusion::logical_expr::{Expr as DfExpr, LogicalPlan};
use indexmap::{IndexMap, IndexSet};

use super::scope::{Attribute, Scope};
use super::subquery::used_columns;
use super::{Relation, build};
use crate::error::Result;
use crate::execution::steps::{self, Step};

/// How many layers of steps are left to DataFusion's own operators, which its optimizer sees through.
const MAX_LAYERS: usize = 16;

/// Finds columns without a search. Keys are in lower case.
#[derive(Default)]
pub(super) struct Names {
    positions: HashMap<String, Vec<usize>>,
    /// Columns that are no longer in the result, oldest first. A filter or a sort may still use them.
    dropped: IndexMap<String, Vec<Attribute>>,
}

impl Names {
    pub fn of(columns: &[Attribute]) -> Self {
        let mut names = Self::default();
        for (position, column) in columns.iter().enumerate() {
            names.positions.entry(column.name.to_lowercase()).or_default().push(position);
        }
        names
    }

    /// The positions of the columns that are called `name`, in any letter case.
    pub fn positions(&self, name: &str) -> &[usize] {
        self.positions.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    pub fn dropped(&self, name: &str) -> &[Attribute] {
        self.dropped.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }
}

#[derive(Default)]
pub(super) struct Pipeline {
    plan: LogicalPlan,
    steps: Vec<Step>,
    /// What `steps` compute.
    computed: HashSet<Column>,
    /// Whether a step drops rows, or depends on which rows there are.
    is_fenced: bool,
    /// How many filters went into `plan` ahead of the steps.
    early_filters: usize,
    /// Each is a column of `plan` or of `computed`. Names change only through the methods here.
    pub columns: Vec<Attribute>,
    pub names: Names,
    /// Whether anything is still to come that may use a dropped column.
    pub keeps_dropped: bool,
    /// About how many operators have been put on top of the first plan.
    pub height: usize,
}

impl Pipeline {
    pub fn new(Relation { plan, columns }: Relation) -> Self {
        let mut pipeline = Self { plan, ..Self::default() };
        columns.into_iter().for_each(|column| pipeline.push(column));
        pipeline
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { names: Some(&self.names), ..Scope::of(&self.columns) }
    }

    pub fn visible(&self) -> impl Iterator<Item = &Attribute> {
        self.columns.iter().filter(|column| !column.hidden)
    }

    /// The columns, and then those that have been dropped. Their names must stay as they are.
    pub fn reachable(&mut self) -> impl Iterator<Item = &mut Attribute> {
        self.columns.iter_mut().chain(self.names.dropped.values_mut().flatten())
    }

    pub fn push(&mut self, column: Attribute) {
        self.names.positions.entry(column.name.to_lowercase()).or_default().push(self.columns.len());
        self.columns.push(column);
    }

    pub fn replace(&mut self, position: usize, column: Attribute) {
        let key = column.name.to_lowercase();
        let old = std::mem::replace(&mut self.columns[position], column);
        self.names.positions.entry(old.name.to_lowercase()).or_default().retain(|at| *at != position);
        let positions = self.names.positions.entry(key).or_default();
        positions.insert(positions.partition_point(|at| *at < position), position);
        self.note_dropped(old);
    }

    /// Drops the columns at `positions`, which are in ascending order.
    pub fn remove(&mut self, positions: &[usize]) {
        for &position in positions.iter().rev() {
            let old = self.columns.remove(position);
            self.note_dropped(old);
        }
        self.names.positions.retain(|_, kept| {
            kept.retain_mut(|at| positions.binary_search(at).map_err(|before| *at -= before).is_err());
            !kept.is_empty()
        });
    }

    /// Makes `columns` the visible ones.
    pub fn select(&mut self, columns: Vec<Attribute>) {
        self.names.positions.clear();
        let old = std::mem::take(&mut self.columns);
        columns.into_iter().for_each(|column| self.push(column));
        for column in old {
            let mut namesakes = self.names.positions(&column.name).iter().map(|&at| &self.columns[at]);
            match namesakes.any(|new| new.value == column.value && new.origins.is_empty() == column.origins.is_empty())
            {
                true => {}
                false if column.hidden => self.push(column),
                false => self.note_dropped(column),
            }
        }
    }

    /// Says that the rows are now groups, so that no column but the visible ones is left.
    pub fn forget_unseen(&mut self) {
        let hidden: Vec<_> = (0..self.columns.len()).filter(|&at| self.columns[at].hidden).collect();
        self.remove(&hidden);
        self.names.dropped.clear();
    }

    fn note_dropped(&mut self, column: Attribute) {
        if self.keeps_dropped {
            let namesakes = self.names.dropped.entry(column.name.to_lowercase()).or_default();
            // Its name now finds this one, so only a DataFrame can still name the one before.
            namesakes.pop_if(|earlier| earlier.origins.is_empty());
            namesakes.push(column);
        }
    }

    /// Computes `value` as `column`.
    pub fn compute(&mut self, column: Column, value: &Attribute) {
        self.is_fenced |= value.value.expr.is_volatile();
        self.computed.insert(column.clone());
        self.steps.push(Step::Compute { column, expr: value.expr(), data_type: value.value.data_type.to_arrow() });
    }

    pub fn filter(&mut self, condition: DfExpr) -> Result<()> {
        let uses_step = condition.column_refs().iter().any(|column| self.computed.contains(column));
        if self.is_fenced || uses_step || condition.is_volatile() || self.early_filters == MAX_LAYERS {
            self.is_fenced = true;
            self.steps.push(Step::Filter(condition));
        } else {
            // Below the steps it can reach the scan.
            self.early_filters += 1;
            self.plan = build::filter(std::mem::take(&mut self.plan), [condition])?;
        }
        Ok(())
    }

    /// Puts the steps into the plan, and then lets `add` put an operator on top that keeps the columns.
    pub fn wrap(&mut self, add: impl FnOnce(LogicalPlan) -> Result<LogicalPlan>) -> Result<()> {
        self.height += 1 + self.early_filters + self.steps.len().min(MAX_LAYERS);
        let dropped = self.names.dropped.values().flatten();
        let outputs = self.columns.iter().chain(dropped).flat_map(|column| used_columns(&column.value.expr)).collect();
        self.plan = add(lower(std::mem::take(&mut self.plan), std::mem::take(&mut self.steps), outputs)?)?;
        (self.computed, self.is_fenced, self.early_filters) = Default::default();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Relation> {
        self.names.dropped.clear();
        self.wrap(Ok)?;
        Ok(Relation { plan: self.plan, columns: self.columns })
    }
}

/// `plan` followed by the steps that are needed for `outputs`.
fn lower(mut plan: LogicalPlan, steps: Vec<Step>, outputs: IndexSet<Column>) -> Result<LogicalPlan> {
    let layers = layers(steps::needed(steps, &mut outputs.iter().cloned().collect()));
    let mut last_use = HashMap::new();
    for (index, layer) in layers.iter().enumerate() {
        last_use.extend(layer.iter().flat_map(|step| used_columns(step.expr())).map(|column| (column, index)));
    }
    let count = layers.len();
    let mut layers = layers.into_iter().enumerate().peekable();
    while let Some(first) = layers.next() {
        let is_plain = |(_, layer): &(usize, Vec<Step>)| layer.iter().all(Step::is_plain);
        let mut run = vec![first];
        if is_plain(&run[0]) {
            run.extend(std::iter::from_fn(|| layers.next_if(is_plain)));
        }
        let is_volatile = |(_, layer): &(usize, Vec<Step>)| layer.iter().any(|step| step.expr().is_volatile());
        let is_long = run.len() > MAX_LAYERS || (is_plain(&run[0]) && run.iter().any(is_volatile));
        if is_long {
            run = vec![(run[run.len() - 1].0, run.into_iter().flat_map(|(_, layer)| layer).collect())];
        }
        for (index, steps) in run {
            let is_live =
                |column: &Column| outputs.contains(column) || last_use.get(column).is_some_and(|at| *at > index);
            let made = steps.iter().filter_map(Step::column).cloned();
            let live: Vec<_> = match index + 1 == count {
                true => outputs.iter().cloned().collect(),
                false => plan.schema().columns().into_iter().chain(made).filter(is_live).collect(),
            };
            plan = if is_long { steps::plan(plan, steps, live)? } else { operator(plan, steps, live)? };
        }
    }
    Ok(plan)
}

/// Groups `steps` so that each uses only the columns of earlier groups. A filter or a random value is alone in its group.
fn layers(steps: Vec<Step>) -> Vec<Vec<Step>> {
    let (mut layers, mut layer_of, mut floor) = (Vec::<Vec<Step>>::new(), HashMap::new(), 0);
    for step in steps {
        let index = match step.column().filter(|_| !step.expr().is_volatile()) {
            Some(column) => {
                let inputs = used_columns(step.expr()).into_iter().filter_map(|input| layer_of.get(&input));
                let index = inputs.map(|index| index + 1).fold(floor, usize::max);
                layer_of.insert(column.clone(), index);
                index
            }
            None => {
                floor = layers.len() + 1;
                layers.len()
            }
        };
        layers.resize_with(layers.len().max(index + 1), Vec::new);
        layers[index].push(step);
    }
    layers
}

/// One layer as a filter, or as a projection of `outputs`.
fn operator(input: LogicalPlan, layer: Vec<Step>, outputs: Vec<Column>) -> Result<LogicalPlan> {
    let mut computed = HashMap::new();
    for step in layer {
        match step {
            Step::Filter(condition) => return build::filter(input, [condition]),
            Step::Compute { column, expr, .. } => computed.insert(column, expr),
        };
    }
    let output = |column: Column| match computed.remove(&column) {
        Some(expr) => build::named(expr, &column),
        None => DfExpr::Column(column),
    };
    build::project(input, outputs.into_iter().map(output))
}
