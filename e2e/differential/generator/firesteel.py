"""Our answers, from `firesteel serve`. PySpark's client would cost more than the queries, so this uses its stubs."""

import os
import re
import threading
import uuid
from contextlib import ExitStack
from typing import Any

import grpc
import pyarrow as pa
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto.base_pb2_grpc import SparkConnectServiceStub
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type

from e2e.differential.generator.answer import Answer, Question
from e2e.harness.connect import serve

SECONDS = 60
# Not one of Spark's classes, so it equals no answer.
CRASH = "CRASH"


def plain(value: Any) -> Any:
    """One of Arrow's scalars, as `Answer` holds it."""
    if not value.is_valid:
        return None
    if isinstance(value, pa.StructScalar):
        return [plain(value[index]) for index in range(len(value))]
    if isinstance(value, pa.ListScalar):
        return [plain(element) for element in value.values]
    if pa.types.is_decimal(value.type):
        return f"{value.as_py():f}"
    if isinstance(value, pa.MonthDayNanoIntervalScalar):
        return [value.value.months, value.value.days, value.value.nanoseconds // 1000]
    if pa.types.is_temporal(value.type):
        return value.value
    python = value.as_py()
    return python.hex() if isinstance(python, bytes) else python


def readable(kind: Any) -> Any:
    """`kind` with integers for its intervals of months, which PyArrow has no arrays for."""
    if kind.id == pa.lib.Type_INTERVAL_MONTHS:
        return pa.int32()
    fields = [pa.field(it.name, readable(it.type)) for it in map(kind.field, range(kind.num_fields))]
    if pa.types.is_map(kind):
        return pa.map_(*(it.type for it in fields[0].type))
    return pa.struct(fields) if pa.types.is_struct(kind) else pa.list_(*fields) if fields else kind


def rows(stream: bytes) -> list[list[Any]]:
    batches = [batch.to_struct_array() for batch in pa.ipc.open_stream(stream)]
    batches = [it.view(readable(it.type)) if "month_interval" in str(it.type) else it for it in batches]
    return [plain(row) for batch in batches for row in batch]


class Firesteel(ExitStack):
    def __init__(self, master: str) -> None:
        super().__init__()
        self.master = master
        self.lock = threading.Lock()
        os.environ.setdefault("RUST_LOG", "off")
        self.start()

    def start(self) -> None:
        self.server = self.enter_context(serve(self.master))
        self.stub = SparkConnectServiceStub(self.enter_context(grpc.insecure_channel(f"127.0.0.1:{self.server.port}")))
        self.sessions: dict[tuple[bool, str], str] = {}

    def session(self, question: Question) -> str:
        with self.lock:
            if self.server.process.poll() is not None:
                self.start()
            if (key := (question.ansi, question.zone)) not in self.sessions:
                request = proto.ConfigRequest(session_id=str(uuid.uuid4()))
                request.operation.set.pairs.extend(proto.KeyValue(key=k, value=v) for k, v in question.conf.items())
                self.stub.Config(request)
                self.sessions[key] = request.session_id
            return self.sessions[key]

    def answer(self, question: Question) -> Answer:
        answer = Answer()
        try:
            request = proto.ExecutePlanRequest(session_id=self.session(question))
            request.plan.root.sql.query = question.sql
            for response in self.stub.ExecutePlan(request, timeout=SECONDS):
                if response.HasField("schema"):
                    answer.schema = proto_schema_to_pyspark_data_type(response.schema).jsonValue()
                if response.HasField("arrow_batch"):
                    answer.rows += rows(response.arrow_batch.data)
        except grpc.RpcError as error:
            message = error.details()
            if error.code() != grpc.StatusCode.INTERNAL or "panic" in message:
                return Answer(error=CRASH, message=f"{error.code()}: {message}")
            named = re.match(r"\[([\w.]+)]", message)
            return Answer(error=named[1] if named else None, message=message)
        return answer
