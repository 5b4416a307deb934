//! Turns a task's plan into bytes and back. Both ends run the same binary, so the format has no version.

use std::sync::Arc;

use bytes::Bytes;
use datafusion::arrow::datatypes::Schema;
use datafusion::common::internal_datafusion_err;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SessionStateDefaults, TaskContext};
use datafusion::logical_expr::{AggregateUDF, ScalarUDF, WindowUDF};
use datafusion::physical_expr::{Partitioning, PhysicalExprRef};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_proto::bytes::{
    physical_plan_from_bytes_with_proto_converter, physical_plan_to_bytes_with_extension_codec,
};
use datafusion_proto::physical_plan::{
    DefaultPhysicalProtoConverter, PhysicalExtensionCodec, PhysicalPlanDecodeContext, PhysicalProtoConverterExtension,
};
use datafusion_proto::protobuf;
use prost::Message;

use super::Plan;
use super::input::{InputExec, Task};
use super::steps::StepsExec;
use crate::functions::{self, per_task};
use crate::python::{self, MapExec, PythonUdf};

pub(super) fn encode(plan: Plan) -> Result<Bytes> {
    physical_plan_to_bytes_with_extension_codec(plan, &Codec(Task::default()))
}

pub(super) fn decode(bytes: &[u8], session: &TaskContext) -> Result<Plan> {
    physical_plan_from_bytes_with_proto_converter(bytes, session, &Codec(Task::of(session)), &ToRun)
}

/// Decodes expressions into the form in which they run: see [`functions::recovering`].
struct ToRun;

impl PhysicalProtoConverterExtension for ToRun {
    fn proto_to_execution_plan(
        &self,
        plan: &protobuf::PhysicalPlanNode,
        context: &PhysicalPlanDecodeContext,
    ) -> Result<Plan> {
        self.default_proto_to_execution_plan(plan, context)
    }

    fn proto_to_physical_expr(
        &self,
        expr: &protobuf::PhysicalExprNode,
        schema: &Schema,
        context: &PhysicalPlanDecodeContext,
    ) -> Result<PhysicalExprRef> {
        self.default_proto_to_physical_expr(expr, schema, context).map(functions::recovering)
    }

    fn execution_plan_to_proto(
        &self,
        plan: &Plan,
        codec: &dyn PhysicalExtensionCodec,
    ) -> Result<protobuf::PhysicalPlanNode> {
        DefaultPhysicalProtoConverter {}.execution_plan_to_proto(plan, codec)
    }

    fn physical_expr_to_proto(
        &self,
        expr: &PhysicalExprRef,
        codec: &dyn PhysicalExtensionCodec,
    ) -> Result<protobuf::PhysicalExprNode> {
        DefaultPhysicalProtoConverter {}.physical_expr_to_proto(expr, codec)
    }
}

#[derive(Clone, PartialEq, Message)]
struct InputMessage {
    /// A `Source` and its key filters, in postcard's format.
    #[prost(bytes, tag = "1")]
    source: Vec<u8>,
    #[prost(message, required, tag = "2")]
    schema: protobuf::Schema,
    #[prost(message, optional, tag = "3")]
    predicate: Option<protobuf::PhysicalExprNode>,
}

/// The first byte of one of our operators says which it is.
const INPUT: u8 = 0;
const STEPS: u8 = 1;
const PYTHON: u8 = 9;

/// Adds our operators and our functions to what datafusion-proto knows.
#[derive(Debug)]
struct Codec(Task);

impl PhysicalExtensionCodec for Codec {
    fn try_encode(&self, node: Plan, out: &mut Vec<u8>, converter: &dyn PhysicalProtoConverterExtension) -> Result<()> {
        if let Some(steps) = node.downcast_ref::<StepsExec>() {
            out.push(STEPS);
            return steps.encode(out, |expr| converter.physical_expr_to_proto(expr, self));
        }
        if let Some(map) = node.downcast_ref::<MapExec>() {
            out.push(PYTHON);
            return map.encode(out);
        }
        out.push(INPUT);
        let input = node.downcast_ref::<InputExec>();
        let input = input.ok_or_else(|| internal_datafusion_err!("{} cannot be sent to an executor", node.name()))?;
        let message = InputMessage {
            source: postcard::to_stdvec(&(&input.source, &input.key_filters)).map_err(external)?,
            schema: input.schema().as_ref().try_into().map_err(external)?,
            predicate: input.predicate.as_ref().map(|expr| converter.physical_expr_to_proto(expr, self)).transpose()?,
        };
        message.encode(out).map_err(external)
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Plan],
        session: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let context = PhysicalPlanDecodeContext::new(session, self);
        let (kind, bytes) = (bytes[0], &bytes[1..]);
        if kind == PYTHON {
            return Ok(Arc::new(MapExec::decode(bytes, Arc::clone(&inputs[0]))?));
        }
        if kind == STEPS {
            let decode = |expr: &_, schema: &_| converter.proto_to_physical_expr(expr, schema, &context);
            return Ok(Arc::new(StepsExec::decode(bytes, Arc::clone(&inputs[0]), decode)?));
        }
        let message = InputMessage::decode(bytes).map_err(external)?;
        let (source, key_filters) = postcard::from_bytes(&message.source).map_err(external)?;
        let schema = Arc::new(Schema::try_from(&message.schema).map_err(external)?);
        let predicate = message.predicate.map(|expr| converter.proto_to_physical_expr(&expr, &schema, &context));
        let mut input = InputExec::new(source, None, schema, Partitioning::UnknownPartitioning(1));
        (input.predicate, input.key_filters) = (predicate.transpose()?, key_filters);
        Ok(Arc::new(input))
    }

    fn try_encode_udf(&self, function: &ScalarUDF, out: &mut Vec<u8>) -> Result<()> {
        if let Some(function) = function.inner().downcast_ref::<per_task::PerTask>() {
            return Ok(function.encode(out)?);
        }
        if let Some(call) = function.inner().downcast_ref::<PythonUdf>() {
            return Ok(call.encode(out)?);
        }
        if let Some(closure) = function.inner().downcast_ref::<functions::Closure>() {
            return Ok(closure.encode(out, |expr| DefaultPhysicalProtoConverter {}.physical_expr_to_proto(expr, self))?);
        }
        functions::encode_udf(function, out)
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        if bytes.is_empty() {
            return built_in(SessionStateDefaults::default_scalar_functions(), |it| it.name() == name);
        }
        if name.starts_with(per_task::PREFIX) {
            return Ok(Arc::new(per_task::PerTask::decode(bytes, self.0.clone())?));
        }
        if name.starts_with(python::PREFIX) {
            return Ok(Arc::new(PythonUdf::decode(bytes, self.0.clone())?));
        }
        if name.starts_with(functions::CLOSURE_PREFIX) {
            let session = super::optimizer::SESSION.task_ctx();
            let context = PhysicalPlanDecodeContext::new(&session, self);
            let decode = |expr: &_, schema: &_| ToRun.proto_to_physical_expr(expr, schema, &context);
            return Ok(Arc::new(functions::Closure::decode(name, bytes, decode)?));
        }
        functions::decode_udf(name, bytes)
    }

    fn try_encode_udaf(&self, function: &AggregateUDF, out: &mut Vec<u8>) -> Result<()> {
        functions::encode_udaf(function, out)
    }

    fn try_decode_udaf(&self, name: &str, bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
        if bytes.is_empty() {
            return built_in(SessionStateDefaults::default_aggregate_functions(), |it| it.name() == name);
        }
        functions::decode_udaf(name, bytes)
    }

    fn try_encode_udwf(&self, function: &WindowUDF, out: &mut Vec<u8>) -> Result<()> {
        functions::encode_udwf(function, out)
    }

    fn try_decode_udwf(&self, name: &str, bytes: &[u8]) -> Result<Arc<WindowUDF>> {
        functions::decode_udwf(name, bytes)
    }
}

/// One of DataFusion's own functions, which travel by their names alone.
fn built_in<F>(all: Vec<F>, is_named: impl Fn(&F) -> bool) -> Result<F> {
    all.into_iter().find(is_named).ok_or_else(|| internal_datafusion_err!("a plan calls an unknown function"))
}

pub(super) fn external(error: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}
