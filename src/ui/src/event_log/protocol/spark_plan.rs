//! Query plans as Spark's SQL events have them: a tree, whose nodes' metrics are accumulators.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use firesteel_core::OperatorMetrics;
use firesteel_core::status::Operator;
use firesteel_scheduler::StageId;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::objects::{PlanMetric, PlanNode};

/// The most operators that Spark is shown of one execution.
pub(super) const MAX_OPERATORS: usize = 2000;
/// Spark gives up on a log whose JSON is nested 1,000 deep, and each node is two levels.
const MAX_DEPTH: usize = 450;

const ROWS: &str = "number of output rows";
const SPILL: &str = "spill size";
/// The names and types of an operator's rows, nanoseconds and spilled bytes.
const METRICS: [(&str, &str); 3] = [(ROWS, "sum"), ("time", "nsTiming"), (SPILL, "size")];

fn accumulator(operator: u64, metric: usize) -> u64 {
    operator.wrapping_mul(METRICS.len() as u64).wrapping_add(metric as u64)
}

/// The accumulators of an operator that has `totals`. One that was never added to is left out.
pub(super) fn accumulators(operator: u64, totals: [u64; 3]) -> impl Iterator<Item = (u64, i64)> {
    let has_run = totals != [0; 3];
    let shown = totals.into_iter().enumerate().filter(move |&(metric, total)| total > 0 || (metric == 0 && has_run));
    shown.map(move |(metric, total)| (accumulator(operator, metric), total.try_into().unwrap_or(i64::MAX)))
}

/// All of `operators` under one root. An execution may have several plans, such as those of its subqueries.
pub(super) fn tree(operators: &[Operator]) -> PlanNode {
    let inputs: HashSet<_> = operators.iter().flat_map(|operator| &operator.inputs).collect();
    let (by_id, mut seen) = (operators.iter().map(|operator| (operator.id, operator)).collect(), HashSet::new());
    let roots = operators.iter().filter(|operator| !inputs.contains(&operator.id));
    PlanNode { children: roots.map(|root| node(root, &by_id, &mut seen, 1)).collect(), ..leaf("Query") }
}

fn leaf(name: &str) -> PlanNode {
    PlanNode { name: name.to_owned(), text: name.to_owned(), ..PlanNode::default() }
}

fn node(operator: &Operator, by_id: &HashMap<u64, &Operator>, seen: &mut HashSet<u64>, depth: usize) -> PlanNode {
    if depth == MAX_DEPTH {
        return leaf("More operators");
    }
    if !seen.insert(operator.id) {
        return leaf(&format!("Reused {}", operator.name));
    }
    let inputs = operator.inputs.iter().filter_map(|input| by_id.get(input));
    let metric = |(metric, &(name, kind)): (usize, &(&str, &str))| PlanMetric {
        name: name.to_owned(),
        accumulator: accumulator(operator.id, metric),
        kind: kind.to_owned(),
    };
    PlanNode {
        text: format!("{} {}", operator.name, operator.detail),
        children: inputs.map(|input| node(input, by_id, seen, depth + 1)).collect(),
        metrics: METRICS.iter().enumerate().map(metric).collect(),
        ..leaf(&operator.name)
    }
}

/// The tree with a line for each node.
pub(super) fn text(root: &PlanNode) -> String {
    let (mut text, mut pending) = (String::new(), vec![(root, 0)]);
    while let Some((node, depth)) = pending.pop() {
        text.extend([&"  ".repeat(depth), node.text.trim_end(), "\n"]);
        pending.extend(node.children.iter().rev().map(|child| (child, depth + 1)));
    }
    text
}

/// A plan of Apache Spark's: its operators, inputs first, each with its metrics.
#[derive(Default)]
pub(super) struct SparkPlan(pub(super) Vec<(Operator, Vec<PlanMetric>)>);

impl SparkPlan {
    /// Reads the plan in an event. It walks the tree itself, because serde_json stops at 63 nodes deep.
    pub(super) fn parse(mut line: &[u8]) -> Option<Self> {
        let mut plan = Self::default();
        plan.read_node(&mut line, 0).map(|_| plan)
    }

    /// Gives the operators that stand for the node: itself, or its inputs if it only wraps them.
    fn read_node(&mut self, json: &mut &[u8], depth: usize) -> Option<Vec<u64>> {
        let (mut operator, mut metrics, first) = (Operator::default(), Vec::new(), self.0.len());
        skip(json, b'{').filter(|()| depth <= MAX_DEPTH)?;
        while skip(json, b'}').is_none() {
            let key: String = value(json)?;
            skip(json, b':')?;
            match key.as_str() {
                "nodeName" => operator.name = value(json)?,
                "simpleString" => operator.detail = value(json)?,
                "metrics" => metrics = value(json)?,
                "sparkPlanInfo" => operator.inputs = self.read_node(json, depth + 1)?,
                "children" => {
                    skip(json, b'[')?;
                    while skip(json, b']').is_none() {
                        operator.inputs.extend(self.read_node(json, depth + 1)?);
                        skip(json, b',');
                    }
                }
                _ => drop(value::<IgnoredAny>(json)?),
            }
            skip(json, b',');
        }
        let name = operator.name.as_str();
        if matches!(name, "" | "InputAdapter" | "AdaptiveSparkPlan")
            || name.starts_with("WholeStageCodegen")
            || name.ends_with("QueryStage")
        {
            return Some(operator.inputs);
        }
        // What is below is a copy of another part of the plan.
        if name.starts_with("Reused") {
            self.0.truncate(first);
            operator.inputs.clear();
        }
        operator.detail = operator.detail.strip_prefix(name).unwrap_or(&operator.detail).trim().to_owned();
        operator.id = self.0.len() as u64;
        self.0.push((operator, metrics));
        Some(vec![self.0.len() as u64 - 1])
    }

    /// Takes from `totals` what the operators that count their rows have done. The time is that of the longest timer.
    pub(super) fn take_metrics(&self, totals: &mut Totals) -> Vec<(Option<StageId>, OperatorMetrics)> {
        let of_operator = |(operator, metrics): &(Operator, Vec<PlanMetric>)| {
            let (mut found, mut counted_in) = (OperatorMetrics { id: operator.id, ..Default::default() }, None);
            for metric in metrics {
                let Some((stage, total)) = totals.remove(&metric.accumulator) else { continue };
                match (metric.name.as_str(), metric.kind.as_str()) {
                    (ROWS | "shuffle records written", _) => (found.rows, counted_in) = (total, Some(stage)),
                    (SPILL, _) => found.spilled_bytes = total,
                    (_, "timing") => found.time = found.time.max(Duration::from_millis(total)),
                    (_, "nsTiming") => found.time = found.time.max(Duration::from_nanos(total)),
                    _ => {}
                }
            }
            counted_in.map(|stage| (stage, found))
        };
        self.0.iter().filter_map(of_operator).collect()
    }
}

/// Each accumulator's total, and the stage that last added to it unless the driver did.
pub(super) type Totals = HashMap<u64, (Option<StageId>, u64)>;

fn skip(json: &mut &[u8], byte: u8) -> Option<()> {
    json.trim_ascii_start().strip_prefix(&[byte]).map(|rest| *json = rest)
}

fn value<T: DeserializeOwned>(json: &mut &[u8]) -> Option<T> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter();
    let value = values.next()?.ok()?;
    *json = &json[values.byte_offset()..];
    Some(value)
}
