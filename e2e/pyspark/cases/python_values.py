"""Python functions in expressions: what they are given, and what becomes of their results."""

import datetime
from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import Row, SparkSession, Window
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")

VALUES = [None, True, 7, 300, 2**40 + 1, 2**70, 1.5, 1e10, "12", "é", b"ab", Decimal("1.255"), [1, "a"], {"a": 1}]
rows = spark.range(0, len(VALUES), 1, 1)
KINDS = ["boolean", "tinyint", "int", "bigint", "float", "double", "binary", "decimal(5,2)", "array<int>"]
for kind in [*KINDS, "map<string,bigint>"]:
    attempt(kind, lambda kind=kind: [row[0] for row in rows.select(F.udf(lambda i: VALUES[i], kind)("id")).collect()])
attempt("string", lambda: [row[0] for row in rows.where("id != 10").select(F.udf(lambda i: VALUES[i])("id")).collect()])

one = spark.range(0, 1, 1, 1)
RESULTS = [
    ((1, "a"), "a int, b string"),
    ({"b": 2}, "a int, b string"),
    (Row(x=1, y=None), "a int, b array<int>"),
    (datetime.date(1999, 12, 31), "date"),
    (datetime.datetime(2020, 2, 29, 1, 2, 3, 4), "timestamp"),
    (datetime.datetime(2020, 2, 29, 1, 2, 3, 4), "timestamp_ntz"),
    (datetime.timedelta(days=1, microseconds=2), "interval day to second"),
    ([{"k": (1.5,)}, None], "array<map<string,struct<v:double>>>"),
]
for arrow in (False, True):
    for value, kind in RESULTS:
        show(f"{kind}, {arrow}", lambda v=value, k=kind, a=arrow: one.select(F.udf(lambda: v, k, useArrow=a)()))
for value, kind in [("12", "int"), (7, "double"), (7, "string"), (True, "string"), ("x", "int"), (300, "tinyint")]:
    show(f"{value!r} as {kind}", lambda v=value, k=kind: one.select(F.udf(lambda: v, k, useArrow=True)()))
for value, kind in [(np.float64(1), "double"), ((1, 2, 3), "a int, b int"), (Decimal(1000), "decimal(3,1)")]:
    try:
        print(one.select(F.udf(lambda v=value: v, kind)()).collect())
    except Exception:
        print(f"{value!r} as {kind} fails")

spark.udf.register("a_map", lambda: {"k": 1}, "map<string,int>")
typed = spark.sql(
    """SELECT IF(id = 0, 1, NULL) i, 1.5F f, 1.50 d, IF(id = 0, 'a long string, é', NULL) s, X'00ff' b, true t,
              DATE'2020-01-02' day, TIMESTAMP'2020-01-02 03:04:05' at, TIMESTAMP_NTZ'2020-01-02 03:04:05' clock,
              INTERVAL 1 DAY span, array(1, 2) a, a_map() m, named_struct('x', 1, 'y', 'z') r
       FROM range(0, 2, 1, 1)"""
)
for arrow in (False, True):
    attempt("objects", lambda a=arrow: typed.select(F.udf(lambda *it: repr(it), useArrow=a)(*typed.columns)).collect())


@F.pandas_udf("string")
def pandas_seen(*columns: pd.Series) -> pd.Series:
    seen = [(type(it).__name__, str(getattr(it, "dtype", "")), it.to_numpy().tolist()) for it in columns]
    return pd.Series([repr(seen)] * len(columns[0]))


attempt("pandas", lambda: typed.select(pandas_seen(*typed.columns)).first()[0])
for field in typed.schema:
    attempt(field.name, lambda f=field: typed.select(F.pandas_udf(lambda it: it, f.dataType)(f.name)).collect())
    attempt(field.name, lambda f=field: typed.select(F.arrow_udf(lambda it: it, f.dataType)(f.name)).collect())

people = spark.createDataFrame(
    [(1, "ann", 2.0), (1, None, 3.0), (2, "bo", None), (None, "cy", 1.0)], "k int, s string, v double"
)
show("fraction as int", lambda: people.select(F.pandas_udf(lambda v: v / 4, "int")("v")))
show("int as double", lambda: people.select(F.pandas_udf(lambda k: k.fillna(0).astype("int64"), "double")("k")))
show("too short", lambda: people.select(F.pandas_udf(lambda v: v[:0], "double")("v")))
show("no series", lambda: people.select(F.pandas_udf(lambda v: 1, "double")("v")))

size, twice = F.udf(lambda s: len(s), "int"), F.udf(lambda a, b=0: None if a is None else 2 * a + b, "int")
show("raises", lambda: people.select(size("s")))
show("after a filter", lambda: people.where("s IS NOT NULL").where(size("s") > 2))
show("before a filter", lambda: people.where((size("s") > 2) & F.col("s").isNotNull()))
show("nested", lambda: people.select(twice(twice("k")), twice(b=F.lit(1), a="k")))
show("as a key", lambda: people.groupBy(twice("k")).agg(F.sum(twice("k"))))
show("in a join", lambda: people.alias("a").join(people.alias("b"), twice("a.k") == F.col("b.k")).select("a.s", "b.s"))
show("unused", lambda: people.withColumn("n", size("s")).select("k"))
show("partition", lambda: spark.range(0, 4, 1, 2).select(F.udf(lambda: TaskContext.get().partitionId(), "int")()))
spark.udf.register("Twice", twice)
show("in SQL", lambda: spark.sql("SELECT twice(id), TWICE(1, b => id) FROM range(2) WHERE twice(id) < 9"))
attempt("exists", lambda: spark.catalog.functionExists("twice"))


@F.pandas_udf("long")
def running_total(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    total = 0
    for batch in batches:
        yield batch.cumsum() + total
        total += batch.sum()


@F.pandas_udf("long")
def all_at_once(batches: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
    yield pd.concat([a + b for a, b in batches])


@F.pandas_udf("double")
def share_of_first(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    values = pd.concat(list(batches))
    yield values / values.max()


many = spark.range(0, 50_000, 1, 2)
show("iterator", lambda: many.select(F.sum(running_total("id")), F.sum(all_at_once("id", "id"))))
show("whole partition", lambda: many.select(F.round(F.sum(share_of_first("id")), 3)))


@F.pandas_udf("double")
def mean(values: pd.Series) -> float:
    return values.mean()


@F.arrow_udf("long")
def longest(values: pa.Array) -> int:
    return pc.max(pc.utf8_length(values)).as_py()


show("aggregates", lambda: people.groupBy("k").agg(mean("v"), mean(F.col("v") + 1) * 2))
show("one group", lambda: people.agg(longest("s")))
show("window", lambda: people.select(mean("v").over(Window.orderBy("s").rowsBetween(-1, 0))))
