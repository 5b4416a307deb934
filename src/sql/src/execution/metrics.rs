//! A stage's operators as the web page shows them, and the rows, time and spills of each in a task.
//!
//! DataFusion's own metrics do not serve: several operators are run as copies of themselves, or by code of ours. So a
//! meter stands above each operator, and an operator's share is its meter's reading less those of its inputs.
//!
//! The driver numbers a plan's operators, inputs first, and a task numbers the plan that it decodes in the same way.

use std::fmt::{self, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{RecordBatchStream, SendableRecordBatchStream};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, displayable};
use firesteel_core::status::Operator;
use firesteel_core::{OperatorMetrics, SparkContext, TaskContext};
use futures::{Stream, StreamExt};
use serde::{Deserialize, Serialize};

use super::Plan;
use super::input::InputExec;

/// An operator's text is not written beyond this. It is more than listeners keep, so that they make the cut.
const MAX_TEXT_BYTES: usize = 2 << 10;

/// The numbers of a stage's operators.
#[derive(Serialize, Deserialize)]
pub(super) struct OperatorIds {
    /// That of the first operator of each of the stage's plans.
    firsts: Vec<u64>,
    /// That of what takes the rows of them all, such as a shuffle.
    pub(super) end: u64,
}

impl OperatorIds {
    /// Adds `plans`, which end in `name`, to the plan of this thread's SQL execution.
    pub(super) fn announce(sc: &SparkContext, plans: &[Plan], name: &str, detail: impl fmt::Display) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let first = NEXT_ID.fetch_add(1 + plans.iter().map(count).sum::<u64>(), Relaxed);
        let (mut operators, mut firsts, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for plan in plans {
            firsts.push(first + operators.len() as u64);
            inputs.push(describe(plan, first, &mut operators));
        }
        let end = first + operators.len() as u64;
        operators.push(Operator { id: end, name: name.to_owned(), detail: capped(detail), inputs });
        sc.add_to_sql_plan(operators);
        Self { firsts, end }
    }

    /// Puts meters into the stage's plan number `fragment`, and has the task report them.
    pub(super) fn measure(&self, fragment: usize, plan: Plan, task: &TaskContext) -> Result<Plan> {
        let (began, first, end, mut meters) = (Instant::now(), self.firsts[fragment], self.end, Vec::new());
        let (plan, top) = insert_meters(plan, task, &mut meters)?;
        task.report_operators(move || {
            let rest = whole_micros((began.elapsed().as_nanos() as u64).saturating_sub(top.nanos.load(Relaxed)));
            let end = OperatorMetrics { id: end, rows: top.rows.load(Relaxed), time: rest, spilled_bytes: 0 };
            (first..).zip(&meters).map(|(id, meter)| meter.read(id)).chain([end]).collect()
        });
        Ok(plan)
    }
}

/// What `text` begins with.
pub(super) fn capped(text: impl fmt::Display) -> String {
    struct Capped(String);
    impl Write for Capped {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let room = MAX_TEXT_BYTES - self.0.len();
            self.0.push_str(&text[..text.floor_char_boundary(room)]);
            if text.len() <= room { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let mut written = Capped(String::new());
    write!(written, "{text}").ok();
    written.0
}

/// An event log holds these exactly.
fn whole_micros(nanos: u64) -> Duration {
    Duration::from_micros(nanos / 1000)
}

#[recursive::recursive]
fn count(node: &Plan) -> u64 {
    1 + node.children().into_iter().map(count).sum::<u64>()
}

/// Appends the operators of `node`, numbered from `first` on, and gives its own number.
#[recursive::recursive]
fn describe(node: &Plan, first: u64, operators: &mut Vec<Operator>) -> u64 {
    let mut inputs: Vec<_> = node.children().into_iter().map(|input| describe(input, first, operators)).collect();
    inputs.extend(node.downcast_ref::<InputExec>().and_then(|input| input.producer));
    let text = capped(displayable(node.as_ref()).one_line());
    let (name, detail) = text.trim().split_once([':', ' ']).unwrap_or((text.trim(), ""));
    let (id, name) = (first + operators.len() as u64, name.strip_suffix("Exec").unwrap_or(name));
    operators.push(Operator { id, name: name.to_owned(), detail: detail.trim().to_owned(), inputs });
    id
}

#[recursive::recursive]
fn insert_meters(node: Plan, task: &TaskContext, meters: &mut Vec<Arc<Meter>>) -> Result<(Plan, Arc<Meter>)> {
    let inputs = node.children().into_iter().map(|input| insert_meters(Arc::clone(input), task, meters));
    let (children, inputs) = inputs.collect::<Result<(Vec<_>, Vec<_>)>>()?;
    let meter = Arc::new(Meter { inputs, ..Meter::default() });
    meters.push(Arc::clone(&meter));
    let operator = replace_children_if_necessary(node, children)?;
    Ok((Arc::new(MeteredExec { operator, meter: Arc::clone(&meter), task: task.clone() }), meter))
}

/// The rows of an operator, and what it and all below it have cost.
#[derive(Debug, Default)]
struct Meter {
    rows: AtomicU64,
    nanos: AtomicU64,
    spilled_bytes: AtomicU64,
    inputs: Vec<Arc<Meter>>,
}

impl Meter {
    fn run<T>(&self, task: &TaskContext, work: impl FnOnce() -> T) -> T {
        let spilled = || task.update_metrics(|metrics| metrics.spilled_bytes);
        let (before, began) = (spilled(), Instant::now());
        let outcome = work();
        self.nanos.fetch_add(began.elapsed().as_nanos() as u64, Relaxed);
        self.spilled_bytes.fetch_add(spilled() - before, Relaxed);
        outcome
    }

    fn read(&self, id: u64) -> OperatorMetrics {
        let own = |of: fn(&Self) -> &AtomicU64| {
            of(self).load(Relaxed).saturating_sub(self.inputs.iter().map(|input| of(input).load(Relaxed)).sum())
        };
        let time = whole_micros(own(|meter| &meter.nanos));
        OperatorMetrics { id, rows: self.rows.load(Relaxed), time, spilled_bytes: own(|meter| &meter.spilled_bytes) }
    }
}

/// It hides its inputs, so that nothing that rewrites or resets the plan above it goes further down.
#[derive(Debug)]
struct MeteredExec {
    operator: Plan,
    meter: Arc<Meter>,
    task: TaskContext,
}

impl ExecutionPlan for MeteredExec {
    fn name(&self) -> &str {
        self.operator.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.operator.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    fn execute(
        &self,
        partition: usize,
        session: Arc<datafusion::execution::TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let rows = self.meter.run(&self.task, || self.operator.execute(partition, session))?;
        Ok(Box::pin(MeteredStream { rows, meter: Arc::clone(&self.meter), task: self.task.clone() }))
    }
}

impl DisplayAs for MeteredExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operator.fmt_as(format, f)
    }
}

struct MeteredStream {
    rows: SendableRecordBatchStream,
    meter: Arc<Meter>,
    task: TaskContext,
}

impl Stream for MeteredStream {
    type Item = Result<RecordBatch>;

    fn poll_next(self: Pin<&mut Self>, waker: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { rows, meter, task } = self.get_mut();
        let polled = meter.run(task, || rows.poll_next_unpin(waker));
        if let Poll::Ready(Some(Ok(batch))) = &polled {
            meter.rows.fetch_add(batch.num_rows() as u64, Relaxed);
        }
        polled
    }
}

impl RecordBatchStream for MeteredStream {
    fn schema(&self) -> SchemaRef {
        self.rows.schema()
    }
}
