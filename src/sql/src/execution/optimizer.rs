//! The parts of DataFusion's planning that we use, and the session that it plans and executes in.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::DataFusionError;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan};
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion::optimizer::{AnalyzerRule, OptimizerConfig, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use datafusion::prelude::SessionConfig;

use super::Plan;
use super::columns::{WidePlanner, set_wide_apart};
use super::dependencies::{ForgetDependencies, RULES_THAT_USE_DEPENDENCIES};
use super::distinct::group_distinct_values;
use super::join_keys::ExtractJoinKeys;
use super::joins::group_tested_sides;
use super::layout::ArrangePlanner;
use super::sealed::{seal, unseal};
use super::steps::{PruneSteps, StepsPlanner};
use crate::error::{Result, SqlError};
use crate::functions;
use crate::python::{KeepFilters, MapPlanner, extract_iterators};

/// DataFusion's rules for what the analyzer never gives it. Each would still walk every expression of every plan.
#[rustfmt::skip]
const NEEDLESS_RULES: [&str; 7] = [
    "rewrite_set_comparison", "replace_distinct_aggregate", "decorrelate_predicate_subquery", "scalar_subquery_to_join",
    "decorrelate_lateral_join", "extract_leaf_expressions", "push_down_leaf_projections",
];

/// DataFusion's settings and functions. It holds no tables, so all queries and tasks of a process share it.
pub(super) static SESSION: LazyLock<SessionState> = LazyLock::new(|| {
    let mut config = SessionConfig::new().with_target_partitions(1).with_create_default_catalog_and_schema(false);
    let options = config.options_mut();
    // These two coordinate the partitions of a plan, and ours have one.
    options.execution.enable_file_stream_work_stealing = false;
    options.execution.enable_nlj_coordinated_fallback = false;
    // An inlined subquery is a literal that may be less nullable than the logical schema says.
    options.execution.skip_physical_aggregate_schema_check = true;
    // The default of 10 MiB for each sort is too much of a small executor.
    options.execution.sort_spill_reservation_bytes = 2 << 20;
    let mut rules = datafusion::optimizer::Optimizer::new().rules;
    rules.retain(|rule| !NEEDLESS_RULES.contains(&rule.name()));
    let join_keys: Arc<dyn OptimizerRule + Send + Sync> = Arc::new(ExtractJoinKeys::default());
    rules.iter_mut().filter(|rule| rule.name() == join_keys.name()).for_each(|rule| *rule = Arc::clone(&join_keys));
    for rule in rules.iter_mut().filter(|rule| rule.name() == "push_down_filter") {
        *rule = Arc::new(KeepFilters(Arc::clone(rule)));
    }
    for rule in &mut rules {
        let has_work = match rule.name() {
            "eliminate_cross_join" => has_keyless_join,
            "eliminate_join" => may_have_needless_join,
            _ => continue,
        };
        *rule = Arc::new(OnlyIf { rule: Arc::clone(rule), has_work });
    }
    for at in (0..rules.len()).rev() {
        if RULES_THAT_USE_DEPENDENCIES.contains(&rules[at].name()) {
            rules.insert(at, Arc::new(ForgetDependencies));
        }
    }
    rules.push(Arc::new(PruneSteps));
    let builder = SessionStateBuilder::new().with_config(config).with_optimizer_rules(rules);
    // Each query and each task copies the functions, so these are only the ones that the optimizer asks for.
    let builder = builder.with_aggregate_functions(vec![count_udaf(), sum_udaf()]);
    // The analyzer has made every cast, so DataFusion's coercion would only compute each schema again.
    let builder = builder.with_analyzer_rules(Vec::new());
    // It replaces DataFusion's physical rules, which add repartitioning and dynamic filters.
    builder.with_physical_optimizer_rules(vec![Arc::new(Intercept)]).build()
});

/// Optimizes one query and its subqueries, which all see the same `current_timestamp`.
pub(super) struct Optimizer {
    session: SessionState,
}

impl Optimizer {
    pub(super) fn for_new_query() -> Self {
        let mut session = SESSION.clone();
        session.mark_start_execution();
        Self { session }
    }

    pub(super) fn optimize(&self, plan: &LogicalPlan) -> Result<LogicalPlan> {
        let plan = functions::close_lambdas(crate::datasource::input_file_name::bind(plan.clone())?)?;
        let plan = seal(plan)?;
        debug_assert_eq!(first_to_coerce(&plan), None, "the analyzer left out a cast");
        let plan = unseal(self.session.optimize(&plan)?)?;
        let plan = group_tested_sides(group_distinct_values(plan)?)?;
        Ok(functions::guard_failures(extract_iterators(plan)?)?)
    }

    /// The operators of an optimized plan, with no regard yet to where rows are or how they are ordered.
    pub(super) fn physical_plan(&self, plan: &LogicalPlan) -> Result<Plan> {
        // Planning does no I/O, so it needs no runtime.
        let planner = DefaultPhysicalPlanner::with_extension_planners(vec![
            Arc::new(WidePlanner),
            Arc::new(ArrangePlanner),
            Arc::new(StepsPlanner),
            Arc::new(MapPlanner),
        ]);
        futures::executor::block_on(planner.create_physical_plan(&set_wide_apart(plan.clone())?, &self.session))?;
        INTERCEPTED.take().ok_or_else(|| SqlError::other("DataFusion gave no physical plan"))
    }
}

/// An operator of `plan` as DataFusion's coercion would have it, if that adds a cast.
fn first_to_coerce(plan: &LogicalPlan) -> Option<String> {
    let coerced = match TypeCoercion::new().analyze(plan.clone(), SESSION.config_options()) {
        Ok(coerced) => coerced.display_indent().to_string(),
        Err(error) => return Some(error.to_string()),
    };
    let given = plan.display_indent().to_string();
    let casts = |operator: &str| operator.matches("CAST(").count();
    let first = coerced.lines().zip(given.lines()).find(|(coerced, given)| casts(coerced) != casts(given));
    first.map(|(coerced, _)| coerced.to_owned())
}

/// A rule over whole plans that searches for each column of each operator, even if it then has nothing to do.
#[derive(Debug)]
struct OnlyIf {
    rule: Arc<dyn OptimizerRule + Send + Sync>,
    has_work: fn(&LogicalPlan) -> bool,
}

impl OptimizerRule for OnlyIf {
    fn name(&self) -> &str {
        self.rule.name()
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        config: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>, DataFusionError> {
        if (self.has_work)(&plan) { self.rule.rewrite(plan, config) } else { Ok(Transformed::no(plan)) }
    }
}

fn has(plan: &LogicalPlan, test: impl Fn(&LogicalPlan) -> bool) -> bool {
    plan.exists(|node| Ok(test(node))).unwrap_or(true)
}

fn has_keyless_join(plan: &LogicalPlan) -> bool {
    has(plan, |node| matches!(node, LogicalPlan::Join(join) if join.on.is_empty()))
}

/// A join can go if its condition is false, or if an operator above it takes no notice of repeated rows.
fn may_have_needless_join(plan: &LogicalPlan) -> bool {
    let ignores_repeats = |node: &LogicalPlan| match node {
        LogicalPlan::Join(join) => join.join_type != JoinType::Inner && !join.join_type.is_outer(),
        node => matches!(node, LogicalPlan::Aggregate(_)),
    };
    let is_constant =
        |node: &LogicalPlan| matches!(node, LogicalPlan::Join(join) if matches!(join.filter, Some(Expr::Literal(..))));
    has(plan, |node| matches!(node, LogicalPlan::Join(_)))
        && has(plan, |node| ignores_repeats(node) || is_constant(node))
}

/// Takes the plan away from DataFusion's planner, which would refuse it for lacking the exchanges that ours adds.
#[derive(Debug)]
struct Intercept;

thread_local! {
    /// Giving each query a rule of its own would mean building a session for it, which is slow.
    static INTERCEPTED: Cell<Option<Plan>> = const { Cell::new(None) };
}

impl PhysicalOptimizerRule for Intercept {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan, DataFusionError> {
        let stand_in = EmptyExec::new(plan.schema());
        INTERCEPTED.set(Some(plan));
        Ok(Arc::new(stand_in))
    }

    fn name(&self) -> &str {
        "Intercept"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// The last pass over the plan of a task: joins and filters stop copying columns that nothing reads.
pub(super) fn finish_task_plan(plan: Plan) -> Result<Plan> {
    Ok(ProjectionPushdown::new().optimize(plan, SESSION.config_options())?)
}
