"""Python functions that give tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Row, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from pyspark.sql.udtf import AnalyzeArgument, AnalyzeResult, SkipRestOfInputTableException

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
rows = [(1, "ann", 2.0), (1, None, 3.0), (2, "bo", float("nan")), (None, "cy", -0.0), (None, "di", 0.0)]
people = spark.createDataFrame(rows, "k int, s string, v double")
many = spark.range(0, 50_000, 1, 3)

show("same", lambda: people.mapInPandas(lambda frames: frames, people.schema))
show("by name", lambda: people.mapInPandas(lambda frames: (it[["v", "k"]] for it in frames), "k long, v double"))
show("missing", lambda: people.mapInPandas(lambda frames: frames, "k int, other string, v double"))
show("nothing", lambda: people.mapInPandas(lambda frames: iter([]), "k int"))
show("sizes", lambda: many.mapInPandas(lambda frames: iter([pd.DataFrame({"n": [sum(map(len, frames))]})]), "n int"))
show("arrow", lambda: many.mapInArrow(lambda batches: batches, many.schema).agg(F.sum("id")))
attempt("limit", lambda: many.mapInArrow(lambda batches: batches, many.schema).take(2))


def summary(key: tuple[Any, ...], group: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"n": [len(group)], "key": [str([str(it) for it in key])], "types": [str(list(group.dtypes))]})


SUMMARY = "key string, n int, types string"
for keys in (["k"], ["k", "s"], [F.length("s") > 2], []):
    show("groups", lambda keys=keys: people.groupBy(*keys).applyInPandas(summary, SUMMARY))
show("long groups", lambda: many.groupBy(F.col("id") % 3).applyInPandas(summary, SUMMARY))
show(
    "many groups", lambda: many.groupBy(F.col("id") % 500).applyInPandas(lambda it: it[:1], "id long").groupBy().count()
)
show(
    "by position",
    lambda: people.groupBy("k").applyInPandas(lambda it: pd.DataFrame([[len(it), "x"]]), "n int, s string"),
)
show("empty", lambda: people.groupBy("k").applyInPandas(lambda it: pd.DataFrame(), "n int"))
show("too many", lambda: people.groupBy("k").applyInPandas(lambda it: it, "k int"))
count = lambda key, table: pa.table({"n": [table.num_rows], "k": pa.array([key[0].as_py()], pa.int32())})  # noqa: E731
show("arrow groups", lambda: people.groupBy("k").applyInArrow(count, "k int, n long"))
show("another type", lambda: people.groupBy("k").applyInArrow(count, "k int, n string"))


class Words:
    def eval(self, text: str, times: int = 1) -> Iterator[tuple[str, Any]]:
        for word in text.split():
            yield word * times, len(word)

    def terminate(self) -> Iterator[tuple[str, Any]]:
        yield "end", None


words = F.udtf(Words, returnType="word string, size int")
show("table function", lambda: words(F.lit("a bc"), times=F.lit(2)))
show("wrong type", lambda: F.udtf(Words, returnType="word string, size double")(F.lit("a")))
show("cast", lambda: F.udtf(Words, returnType="word string, size double", useArrow=True)(F.lit("a")))
show("wrong width", lambda: F.udtf(Words, returnType="word string")(F.lit("a")))
spark.udtf.register("words", words)
show("in SQL", lambda: spark.sql("SELECT upper(w.word) FROM words('a bc', times => 3) w WHERE size > 1"))
texts = many.select("id", F.repeat(F.lit("ab "), F.col("id").cast("int") % 4).alias("text"))
lateral = texts.lateralJoin(words(F.col("text").outer()))
show("lateral", lambda: lateral.groupBy("word", F.col("id") % 4).agg(F.count("*"), F.sum("id")))


@F.udtf(returnType="names string")
class FirstTwo:
    def __init__(self) -> None:
        self.names: list[str] = []

    def eval(self, row: Row, separator: str) -> None:
        self.names.append(f"{row.s}{separator}")
        if len(self.names) == 2:
            raise SkipRestOfInputTableException()

    def terminate(self) -> Iterator[tuple[str]]:
        yield ("".join(self.names),)


show("partitioned", lambda: FirstTwo(people.asTable().partitionBy("k").orderBy(F.desc("s")), F.lit(";")))
show("one partition", lambda: FirstTwo(people.asTable().withSinglePartition().orderBy("s"), F.lit(";")))


@F.udtf
class Echo:
    def __init__(self, analysis: AnalyzeResult) -> None:
        self.name = analysis.schema.names[0]

    @staticmethod
    def analyze(value: AnalyzeArgument, name: AnalyzeArgument) -> AnalyzeResult:
        return AnalyzeResult(StructType().add(name.value, value.dataType).add("name", "string", False))

    def eval(self, value: Any, name: str) -> Iterator[tuple[Any, str]]:
        yield value, self.name


show("analyzed", lambda: Echo(F.array(F.lit(1.5)), F.lit("x")))
show("analysis fails", lambda: Echo(F.lit(1), F.lit(2)))


def both(key, left, right):
    return pd.DataFrame({"key": [str(key[0])], "sides": [f"{sorted(left.s.fillna(''))} {list(right)} {len(right)}"]})


def arrow_both(left, right):
    return pa.table({"left": [left.num_rows], "right": [right.num_rows]})


others = spark.range(2, 20_000).select((F.col("id") % 2 + 2).cast("int").alias("k"), "id")
pairs = people.groupBy("k").cogroup(others.groupBy("k"))
show("cogroup", lambda: pairs.applyInPandas(both, "key string, sides string"))
show("arrow cogroup", lambda: pairs.applyInArrow(arrow_both, "left long, right long"))
show(
    "with itself", lambda: people.groupBy().cogroup(people.groupBy()).applyInArrow(arrow_both, "left long, right long")
)


def running(key: tuple[Any, ...], frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame({"k": [key[0]], "n": [sum(map(len, frames))]})
    yield pd.DataFrame({"k": [key[0]], "n": [-1]})


def first_only(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield next(batches).select(["k"]).slice(0, 1)


show("group iterator", lambda: others.groupBy("k").applyInPandas(running, "k int, n int"))
show("left unread", lambda: others.groupBy("k").applyInArrow(first_only, "k int"))


@F.arrow_udtf(returnType="n long")
class Scaled:
    def __init__(self):
        self.rows = 0

    def eval(self, rows, factor):
        self.rows += rows.num_rows
        yield pa.table({"n": [it * factor[0].as_py() for it in rows["id"].to_pylist() if it < 5]})

    def terminate(self):
        yield pa.record_batch({"n": pa.array([self.rows], pa.int32())})


show("arrow table function", lambda: Scaled(others.asTable().partitionBy("k"), F.lit(10)))


@F.pandas_udf("string")
def span(values: pd.Series) -> str:
    return f"{values.iloc[0]}..{values.iloc[-1]} of {len(values)}"


@F.arrow_udf("long")
def size(values: pa.Array) -> int:
    return len(values) - values.null_count


whole = Window.partitionBy("k").orderBy(F.desc("id")).rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
show("whole partitions", lambda: others.withColumn("w", span("id").over(whole)).filter("id < 6"))
show(
    "of all rows",
    lambda: people.select("s", size("s").over(Window.partitionBy()), size("v").over(Window.partitionBy("k"))),
)
show("of groups", lambda: people.groupBy("k").agg(size(F.max("v")).over(Window.partitionBy(F.col("k") > 0)).alias("n")))
