"""How each kind of function is called."""

import inspect
import itertools
import json
import operator
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.udtf import AnalyzeArgument, SkipRestOfInputTableException

from .channel import Channel
from .columns import ArrowForm, PandasForm, Settings, check_type
from .objects import from_objects, to_objects

# How many rows of a table are gathered before they are sent.
BATCH_ROWS = 8192


def decode(payload: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(payload).read_next_batch()


def encode(batch: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


class Function:
    """A user's function, as one task uses it."""

    def __init__(self, header: dict[str, Any], command: bytes, analysis: bytes) -> None:
        self.header, self.analysis = header, analysis
        self.call: Any = pickle.loads(command) if header["kind"] == "Table" else pickle.loads(command)[0]
        self.keys: int = header["keys"]
        self.names: list[str] = header["inputs"][self.keys :]
        self.outputs = T.StructType.fromJson(json.loads(header["outputs"]))
        self.settings = Settings(header["zone"], header["settings"])
        # The lengths of the batches that were received, less any that an iterator function has answered.
        self.unanswered: deque[int] = deque()

    @cached_property
    def form(self) -> PandasForm | ArrowForm:
        kind = self.header["kind"]
        if self.header["form"] == "Pandas":
            return PandasForm(self.settings, self.outputs, structs_are_frames=kind in ("Scalar", "Iterator"))
        return ArrowForm(self.settings, self.outputs, as_batches=kind in ("Partition", "GroupIterator"))

    @cached_property
    def makers(self) -> list[Callable[[Any], pa.Array]]:
        return [from_objects(field.dataType, self.header["form"] == "CastObjects") for field in self.outputs]

    def objects(self, columns: list[pa.Array]) -> list[list[Any]]:
        return [to_objects(column, self.settings.binary_as_bytes) for column in columns]

    def arguments(self, columns: list[pa.Array]) -> list[Any]:
        return [self.form.column(column, f"_{at}") for at, column in enumerate(columns)]

    def positional(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, taking its named arguments by their positions too."""
        keywords, count = [name for name in self.names if name], self.names.count("")
        if not keywords:
            return function
        return lambda *args: function(*args[:count], **dict(zip(keywords, args[count:], strict=True)))

    def pieces(self, batch: pa.RecordBatch) -> list[pa.RecordBatch]:
        size = self.settings.batch_rows if self.settings.batch_rows > 0 else batch.num_rows
        return [batch] if 0 < batch.num_rows <= size else [batch.slice(at, size) for at in range(0, len(batch), size)]

    def run(self, channel: Channel) -> None:
        raise NotImplementedError


class Value(Function):
    """A function in an expression. Each run takes a batch, and gives a column of the same length."""

    def run(self, channel: Channel) -> None:
        results = []
        for batch in self.pieces(decode(channel.receive()[1])):
            results.append(self.compute(batch))
            if len(results[-1]) != batch.num_rows:
                raise RuntimeError(
                    f"`{self.header['name']}` must give {batch.num_rows} rows, and gave {len(results[-1])}. It "
                    "returned a column of another length, or raised StopIteration."
                )
        result = results[0] if len(results) == 1 else pa.concat_arrays(results)
        channel.send(b"B", encode(pa.record_batch([result], ["result"])))

    def compute(self, batch: pa.RecordBatch) -> pa.Array:
        raise NotImplementedError


class Scalar(Value):
    def compute(self, batch: pa.RecordBatch) -> pa.Array:
        call = self.positional(self.call)
        if self.header["form"] in ("Pandas", "Arrow"):
            return self.form.from_column(call(*self.arguments(batch.columns)))
        columns = self.objects(batch.columns)
        return self.makers[0](list(map(call, *columns)) if columns else [call() for _ in range(batch.num_rows)])


class Aggregate(Value):
    """Each row holds a group: a list of structs of the arguments."""

    def compute(self, batch: pa.RecordBatch) -> pa.Array:
        call, groups = self.positional(self.call), batch.column(0)
        columns, ranges = groups.values.flatten(), itertools.pairwise(groups.offsets.to_pylist())
        return self.form.from_values(
            [call(*self.arguments([it[start:end] for it in columns])) for start, end in ranges]
        )


class Mapping(Function):
    """A function that gives a table. One run takes all the rows of a task."""

    def run(self, channel: Channel) -> None:
        # The frame of input that came with the last go-ahead.
        ahead: list[tuple[bytes, bytes]] = []

        def batches() -> Iterator[pa.RecordBatch]:
            while True:
                if not ahead:
                    channel.send(b"N")
                    ahead.append(channel.receive())
                if ahead[0][0] == b"E":
                    return
                batch = decode(ahead.pop()[1])
                self.unanswered.append(batch.num_rows)
                yield from self.pieces(batch)

        for batch in self.compute(batches()):
            if batch.num_rows:
                channel.send(b"B" if ahead else b"W", encode(batch))
                if (frame := channel.receive())[0] == b"S":
                    return
                if not ahead:
                    ahead.append(frame)
        channel.send(b"D")

    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
        raise NotImplementedError

    def groups(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Iterator[pa.RecordBatch]]:
        """The batches of each group. If there are keys, the last column marks each group's first row."""

        def numbered() -> Iterator[tuple[int, pa.RecordBatch]]:
            group = 0
            for batch in batches:
                starts = batch.columns[-1].to_numpy(zero_copy_only=False).nonzero()[0].tolist() if self.keys else []
                for at, (start, end) in enumerate(itertools.pairwise([0, *starts, batch.num_rows])):
                    group += at > 0
                    if end > start:
                        yield group, batch.slice(start, end - start)

        for _, pieces in itertools.groupby(numbered(), operator.itemgetter(0)):
            yield map(operator.itemgetter(1), pieces)

    def values(self, batch: pa.RecordBatch) -> list[pa.Array]:
        return list(batch.columns[self.keys : self.keys + len(self.names)])

    def whole(self, group: Iterator[pa.RecordBatch]) -> list[pa.Array]:
        pieces = list(group)
        return self.values(pieces[0] if len(pieces) == 1 else pa.concat_batches(pieces))


class Generator(Mapping):
    """A function from an iterator of columns to another. Its results are cut to match the batches that it was sent."""

    def results(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Array]:
        def inputs() -> Iterator[Any]:
            for batch in batches:
                columns = self.arguments(batch.columns)
                yield columns[0] if len(columns) == 1 else tuple(columns)

        return map(self.form.from_column, self.call(inputs()))

    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        ready, count = [], 0
        for result in self.results(batches):
            ready.append(result)
            count += len(result)
            while self.unanswered and count >= self.unanswered[0]:
                values, rows = ready[0] if len(ready) == 1 else pa.concat_arrays(ready), self.unanswered.popleft()
                ready, count = [values[rows:]] if count > rows else [], count - rows
                yield pa.record_batch([values[:rows]], ["result"])
            if not self.unanswered and count:
                raise RuntimeError(f"`{self.header['name']}` has given more rows than it has read.")
        if self.unanswered or next(batches, None) is not None:
            raise RuntimeError(f"`{self.header['name']}` must read all of its input, and give a value for each row.")


class Window(Generator):
    """An aggregate, whose value goes to each row of its group."""

    def results(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Array]:
        call = self.positional(self.call)
        for columns in map(self.whole, self.groups(batches)):
            [value] = self.form.from_values([call(*self.arguments(columns))])
            yield pa.repeat(value, len(columns[0]))


class Partition(Mapping):
    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in self.call(self.form.table(batch.columns, self.names) for batch in batches):
            yield from self.form.from_table(table, is_group=False)


class Group(Mapping):
    """A function of a group's table. It may take the group's key first."""

    tables = 1

    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        takes_key = len(inspect.getfullargspec(self.call).args) > self.tables
        results, rows = [], 0
        for group in self.groups(batches):
            first = next(group)
            key = [tuple(map(self.form.key, first.columns[: self.keys]))] if takes_key else []
            for result in self.results(key, itertools.chain([first], group)):
                results += self.form.from_table(result, is_group=True)
                rows += len(result)
                if results and rows >= BATCH_ROWS:
                    yield pa.concat_batches(results)
                    results, rows = [], 0
        if results:
            yield pa.concat_batches(results)

    def results(self, key: list[Any], group: Iterator[pa.RecordBatch]) -> Iterable[Any]:
        return [self.call(*key, self.form.table(self.whole(group), self.names))]


class GroupIterator(Group):
    def results(self, key: list[Any], group: Iterator[pa.RecordBatch]) -> Iterable[Any]:
        results: Iterable[Any] = self.call(*key, (self.form.table(self.values(it), self.names) for it in group))
        return results


class CoGroup(Group):
    """Its input has the left columns, one that marks the rows of the right side, and the right columns."""

    tables = 2

    def results(self, key: list[Any], group: Iterator[pa.RecordBatch]) -> Iterable[Any]:
        columns, mark = self.whole(group), self.header["mark"]
        # The left rows come first.
        count = columns[mark].false_count
        left = self.form.table([column[:count] for column in columns[:mark]], self.names[:mark])
        right = self.form.table([column[count:] for column in columns[mark + 1 :]], self.names[mark + 1 :])
        return [self.call(*key, left, right)]


class Table(Mapping):
    """A class with `eval`, and perhaps `analyze`, `terminate` and `cleanup`. Each group gets an instance."""

    def run(self, channel: Channel) -> None:
        if self.header["task"]:
            return super().run(channel)
        roles, row = channel.receive()[1].decode().split(), decode(channel.receive()[1])
        types = (from_arrow_type(kind, prefer_timestamp_ntz=True) for kind in row.schema.types)
        described = zip(types, self.objects(row.columns), roles, strict=True)
        args = (AnalyzeArgument(kind, value, role == "table", role == "constant") for kind, [value], role in described)
        result = self.positional(self.call.analyze)(*args)
        for field in ("withSinglePartition", "partitionBy", "orderBy", "select"):
            if getattr(result, field):
                raise NotImplementedError(f"The native engine does not support `{field}` in an AnalyzeResult yet.")
        channel.send(b"D", result.schema.json().encode() + b"\n" + cloudpickle.dumps(result))

    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        results = itertools.chain.from_iterable(itertools.chain.from_iterable(map(self.results, self.groups(batches))))
        while rows := list(itertools.islice(results, BATCH_ROWS)):
            yield self.batch_of(rows)

    def batch_of(self, rows: list[Any]) -> pa.RecordBatch:
        if set(map(type, rows)) != {tuple}:
            rows = list(map(self.row, rows))
        if (widths := set(map(len, rows))) != {len(self.outputs)}:
            raise ValueError(f"`{self.header['name']}` has {len(self.outputs)} columns, and gave rows of {widths}.")
        columns = [make(list(map(operator.itemgetter(at), rows))) for at, make in enumerate(self.makers)]
        return pa.record_batch(columns, self.outputs.names)

    def row(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return value
        if value is None or isinstance(value, dict):
            return [(value or {}).get(name) for name in self.outputs.names]
        raise TypeError(f"`{self.header['name']}` must yield tuples, lists or dicts, and not {type(value).__name__}.")

    def results(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Iterable[Any]]:
        """The rows for one group, in runs."""
        takes_analysis = self.analysis and len(inspect.getfullargspec(self.call.__init__).args) > 1
        handler = self.call(pickle.loads(self.analysis)) if takes_analysis else self.call()
        try:
            yield self.evaluate(self.positional(handler.eval), batches)
            yield getattr(handler, "terminate", tuple)() or ()
        finally:
            getattr(handler, "cleanup", tuple)()

    def calls(self, batch: pa.RecordBatch) -> Iterable[Sequence[Any]]:
        """The arguments of each call."""
        columns = self.objects(self.values(batch))
        return zip(*columns, strict=True) if columns else [()] * batch.num_rows

    def evaluate(self, call: Callable[..., Any], batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
        try:
            for batch in batches:
                for args in self.calls(batch):
                    if (rows := call(*args)) is not None:
                        yield from rows
        except SkipRestOfInputTableException:
            return


class LateralTable(Table):
    """The same, with a last column that says which input row each result is for."""

    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        self.position = -1
        results = ((row, self.position) for run in self.results(batches) for row in run)
        for is_end, run in itertools.groupby(results, lambda result: result[0] is self):
            while not is_end and (pairs := list(itertools.islice(run, BATCH_ROWS))):
                positions = pa.array([position for _, position in pairs], pa.uint64())
                yield self.batch_of([row for row, _ in pairs]).append_column("", positions)

    def evaluate(self, call: Callable[..., Any], batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
        """It yields itself after each batch, whose results must be sent before the next is asked for."""
        for batch in batches:
            for args in self.calls(batch):
                self.position += 1
                yield from call(*args) or ()
            yield self


class ArrowTable(Table):
    """The same, with an `eval` that takes whole columns and yields tables."""

    def compute(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        schema = to_arrow_schema(self.outputs)
        for table in itertools.chain.from_iterable(
            itertools.chain.from_iterable(map(self.results, self.groups(batches)))
        ):
            check_type(table, (pa.Table, pa.RecordBatch), "pyarrow.Table or pyarrow.RecordBatch")
            if table.schema.names != schema.names:
                raise ValueError(f"The function must return the columns {schema.names}, and not {table.schema.names}.")
            yield from pa.table(table).cast(schema).to_batches()

    def calls(self, batch: pa.RecordBatch) -> Iterable[Sequence[Any]]:
        columns = enumerate(self.arguments(self.values(batch)))
        return [[pa.RecordBatch.from_struct_array(it) if at == self.header["mark"] else it for at, it in columns]]


KINDS = {"Iterator": Generator} | {
    kind.__name__: kind for kind in (Scalar, Aggregate, Window, Partition, Group, GroupIterator, CoGroup, Table)
}


def load(header: dict[str, Any], command: bytes, analysis: bytes) -> Function:
    kind = ArrowTable if (header["kind"], header["form"]) == ("Table", "Arrow") else KINDS[header["kind"]]
    if header["lateral"]:
        if kind is ArrowTable:
            raise NotImplementedError("The native engine does not support an `arrow_udtf` in a lateral join yet.")
        kind = LateralTable
    return kind(header, command, analysis)
