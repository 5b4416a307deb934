//! Runs steps on batches. Each step reads a batch of just its own columns, so that its cost is not that of all.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::compute::FilterBuilder;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::tree_node::{TreeNodeIterator, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, Partitioning, PhysicalExprRef};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use datafusion_proto::protobuf;
use futures::StreamExt;
use prost::Message;

use crate::execution::Plan;
use crate::execution::batch::with_columns;
use crate::execution::codec::external;

/// A step that is ready to run.
#[derive(Debug)]
pub(super) struct Instruction {
    /// The slots of the columns that `expr` reads, which have `schema`.
    pub(super) inputs: Vec<usize>,
    pub(super) schema: SchemaRef,
    pub(super) expr: PhysicalExprRef,
    pub(super) is_filter: bool,
}

#[derive(Debug)]
pub(super) struct Program {
    instructions: Vec<Instruction>,
    outputs: Vec<usize>,
    schema: SchemaRef,
    /// For each slot that is not an output, the last instruction to read it.
    last_use: HashMap<usize, usize>,
}

impl Program {
    pub(super) fn new(instructions: Vec<Instruction>, outputs: Vec<usize>, schema: SchemaRef) -> Self {
        let uses = instructions.iter().enumerate().flat_map(|(at, it)| it.inputs.iter().map(move |slot| (*slot, at)));
        let mut last_use: HashMap<_, _> = uses.collect();
        outputs.iter().for_each(|slot| _ = last_use.remove(slot));
        Self { instructions, outputs, schema, last_use }
    }

    fn run(&self, input: &RecordBatch) -> Result<RecordBatch> {
        let mut live: HashMap<usize, ArrayRef> = input.columns().iter().cloned().enumerate().collect();
        let (mut rows, mut next_slot) = (input.num_rows(), input.num_columns());
        let batch = |live: &HashMap<_, ArrayRef>, slots: &[usize], schema: &SchemaRef, rows| {
            with_columns(Arc::clone(schema), slots.iter().map(|slot| Arc::clone(&live[slot])).collect(), rows)
        };
        for (at, Instruction { inputs, schema, expr, is_filter }) in self.instructions.iter().enumerate() {
            let value = expr.evaluate(&batch(&live, inputs, schema, rows)?)?.into_array(rows)?;
            inputs.iter().filter(|slot| self.last_use.get(slot) == Some(&at)).for_each(|slot| _ = live.remove(slot));
            if !is_filter {
                live.insert(next_slot, value);
                next_slot += 1;
            } else if value.as_boolean().true_count() < rows {
                let kept = FilterBuilder::new(value.as_boolean()).optimize().build();
                for column in live.values_mut() {
                    *column = kept.filter(column)?;
                }
                rows = kept.count();
            }
        }
        Ok(batch(&live, &self.outputs, &self.schema, rows)?)
    }
}

#[derive(Debug)]
pub(in crate::execution) struct StepsExec {
    input: Plan,
    program: Arc<Program>,
    properties: Arc<PlanProperties>,
}

impl StepsExec {
    pub(super) fn new(input: Plan, program: Arc<Program>) -> Self {
        let schema = Arc::clone(&program.schema);
        let properties = PlanProperties::clone(input.properties())
            .with_eq_properties(EquivalenceProperties::new(schema))
            .with_partitioning(Partitioning::UnknownPartitioning(1));
        Self { input, program, properties: Arc::new(properties) }
    }

    pub(in crate::execution) fn encode(
        &self,
        out: &mut Vec<u8>,
        encode: impl Fn(&PhysicalExprRef) -> Result<protobuf::PhysicalExprNode>,
    ) -> Result<()> {
        let slots = |slots: &[usize]| slots.iter().map(|slot| *slot as u64).collect();
        let schema = |schema: &SchemaRef| protobuf::Schema::try_from(&**schema).map_err(external);
        let step = |it: &Instruction| {
            let (slots, schema, expr) = (slots(&it.inputs), schema(&it.schema)?, Some(encode(&it.expr)?));
            Ok(StepMessage { slots, schema, expr, is_filter: it.is_filter })
        };
        let Program { instructions, outputs, schema: output, .. } = &*self.program;
        let output = StepMessage { slots: slots(outputs), schema: schema(output)?, expr: None, is_filter: false };
        ProgramMessage { steps: instructions.iter().map(step).collect::<Result<_>>()?, output }
            .encode(out)
            .map_err(external)
    }

    pub(in crate::execution) fn decode(
        bytes: &[u8],
        input: Plan,
        decode: impl Fn(&protobuf::PhysicalExprNode, &Schema) -> Result<PhysicalExprRef>,
    ) -> Result<Self> {
        let ProgramMessage { steps, output } = ProgramMessage::decode(bytes).map_err(external)?;
        let slots = |step: &StepMessage| step.slots.iter().map(|slot| *slot as usize).collect();
        let schema = |step: &StepMessage| Schema::try_from(&step.schema).map(Arc::new).map_err(external);
        let instruction = |step: StepMessage| {
            let (inputs, schema) = (slots(&step), schema(&step)?);
            let expr = decode(&step.expr.unwrap_or_default(), &schema)?;
            Ok(Instruction { inputs, schema, expr, is_filter: step.is_filter })
        };
        let instructions = steps.into_iter().map(instruction).collect::<Result<_>>()?;
        Ok(Self::new(input, Arc::new(Program::new(instructions, slots(&output), schema(&output)?))))
    }
}

impl ExecutionPlan for StepsExec {
    fn name(&self) -> &str {
        "StepsExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&PhysicalExprRef) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.program.instructions.iter().map(|step| &step.expr).apply_until_stop(visit)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self::new(children.swap_remove(0), Arc::clone(&self.program))))
    }

    fn execute(&self, partition: usize, session: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let program = Arc::clone(&self.program);
        let batches = self.input.execute(partition, session)?.map(move |batch| program.run(&batch?));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

impl DisplayAs for StepsExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Steps: {} computed columns and filters", self.program.instructions.len())
    }
}

#[derive(Clone, PartialEq, Message)]
struct ProgramMessage {
    #[prost(message, repeated, tag = "1")]
    steps: Vec<StepMessage>,
    /// It has no expression.
    #[prost(message, required, tag = "2")]
    output: StepMessage,
}

#[derive(Clone, PartialEq, Message)]
struct StepMessage {
    #[prost(uint64, repeated, tag = "1")]
    slots: Vec<u64>,
    #[prost(message, required, tag = "2")]
    schema: protobuf::Schema,
    #[prost(message, optional, tag = "3")]
    expr: Option<protobuf::PhysicalExprNode>,
    #[prost(bool, tag = "4")]
    is_filter: bool,
}
