"""Our answers, from `firesteel serve`. PySpark's client would cost more than the queries, so this uses its stubs."""

import os
import re
import threading
import uuid
from contextlib import ExitStack
from dataclasses import replace
from decimal import Decimal
from typing import Any

import grpc
import pyarrow as pa
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto.base_pb2_grpc import SparkConnectServiceStub
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type
from pyspark.sql.types import ArrayType, CalendarIntervalType, DataType, MapType, StructType

from e2e.differential.generator.answer import Answer, Question
from e2e.harness.connect import serve

SECONDS = 60
# Not one of Spark's classes, so it equals no answer.
CRASH = "CRASH"
PAST_ARROW = "Arrow cannot hold an interval"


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


def as_text(kind: DataType) -> str:
    """`kind` in SQL, with strings for its calendar intervals."""
    match kind:
        case StructType():
            return f"STRUCT<{', '.join(f'f{at} {as_text(it.dataType)}' for at, it in enumerate(kind))}>"
        case MapType():
            return f"MAP<{as_text(kind.keyType)}, {as_text(kind.valueType)}>"
        case ArrayType():
            return f"ARRAY<{as_text(kind.elementType)}>"
    return "STRING" if isinstance(kind, CalendarIntervalType) else kind.simpleString()


def from_text(value: Any, kind: DataType) -> Any:
    """The `kind` that `value` was before its cast to `as_text(kind)`."""
    if value is None:
        return None
    match kind:
        case StructType():
            return [from_text(item, it.dataType) for item, it in zip(value, kind, strict=True)]
        case MapType():
            return [[from_text(key, kind.keyType), from_text(item, kind.valueType)] for key, item in value]
        case ArrayType():
            return [from_text(item, kind.elementType) for item in value]
        case CalendarIntervalType():
            given = {unit: Decimal(count) for count, unit in re.findall(r"(\S+) (\w+)", value)}
            years, months, days, hours, minutes, seconds = (
                given.get(unit, 0) for unit in ("years", "months", "days", "hours", "minutes", "seconds")
            )
            return [int(years * 12 + months), int(days), int(((hours * 60 + minutes) * 60 + seconds) * 10**6)]
    return value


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
        answer = self.execute(question)
        if PAST_ARROW not in answer.message:
            return answer
        # Spark Connect fails here too, but Spark's answers come from inside its JVM.
        request = proto.AnalyzePlanRequest(session_id=self.session(question))
        request.schema.plan.root.sql.query = question.sql
        schema = proto_schema_to_pyspark_data_type(self.stub.AnalyzePlan(request, timeout=SECONDS).schema.schema)
        texts = self.execute(replace(question, sql=f"SELECT struct(*)::{as_text(schema)} FROM ({question.sql})"))
        return texts if texts.failed else Answer(schema.jsonValue(), [from_text(row, schema) for (row,) in texts.rows])

    def execute(self, question: Question) -> Answer:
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
