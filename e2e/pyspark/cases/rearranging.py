"""Samples, partitions, transposing, as-of joins, and the names that stay within reach."""

from datetime import date
from decimal import Decimal

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
numbers = spark.range(0, 12, 1, 3)
for fraction, seed in [(0.0, 1), (0.3, 7), (1.0, -5), (2.5, 1 << 40)]:
    show(f"resampled by {fraction}", lambda fraction=fraction, seed=seed: numbers.sample(True, fraction, seed))
show("many", lambda: spark.range(0, 30_000, 1, 2).sample(True, 1.5, 3).agg(F.count("*"), F.sum("id")))

rows = [
    (1, "a", -0.0, Decimal("1.5"), date(2024, 1, 1), [1]),
    (2, "bb", 0.0, None, None, []),
    (None, "", None, None, None, None),
]
mixed = spark.createDataFrame(rows, "i int, s string, d double, m decimal(4,1), day date, a array<int>")
for keys in [*([name] for name in mixed.columns), ["s", "i"], [F.col("i") * 2]]:
    show("placed", lambda keys=keys: mixed.repartition(7, *keys).select("s", F.spark_partition_id()))

wide = spark.createDataFrame(
    [(10, 1, 2.5, "x"), (9, None, 4.0, "y"), (None, 5, 6.0, "z")], "k int, a int, b double, s string"
)
show("transposed", lambda: wide.drop("s").transpose())
show("by another", lambda: wide.transpose("s"))
show("of no rows", lambda: wide.drop("s").limit(0).transpose())
show("of one column", lambda: wide.select("k").transpose())
show("of mixed types", lambda: wide.transpose())
show("by an expression", lambda: wide.transpose(wide.k + 1))
show("by an array", lambda: mixed.select("a", "i").transpose())
show("too long", lambda: spark.range(501).transpose())
frequent = wide.union(wide).freqItems(["a", "s"], 0.1)
attempt("frequent", lambda: (frequent.schema.simpleString(), [sorted(map(str, it)) for it in frequent.first()]))
show("of nothing", lambda: wide.limit(0).freqItems(["a"]))

trades = spark.createDataFrame([(1, "x"), (5, "x"), (5, "x"), (9, "y"), (None, "y")], "t int, g string")
quotes = spark.createDataFrame([(1, "x", 10), (4, "y", 40), (7, "x", 70), (10, "y", 100)], "u int, h string, price int")
for direction in ("backward", "forward", "nearest"):
    for options in (
        {},
        {"allowExactMatches": False, "how": "left"},
        {"tolerance": F.lit(1), "on": trades.g == quotes.h},
    ):
        show(direction, lambda d=direction, options=options: trades._joinAsOf(quotes, "t", "u", direction=d, **options))
show("using", lambda: trades._joinAsOf(quotes.withColumnRenamed("h", "g"), "t", "u", on="g"))

show("dropped before distinct", lambda: wide.select("s").distinct().filter(wide.b > 3))
show("and sorted by", lambda: wide.drop("b").dropDuplicates(["s"]).sort("b").limit(1))
show("equal aliases", lambda: wide.select(wide.k.alias("x"), wide.k.alias("x")).select("x"))
show("an alias beside its column", lambda: wide.select("k", wide.k.alias("k")).select("k"))
show("a column twice", lambda: wide.select("k", "k").select("k"))
show("renamed alike", lambda: wide.select("k", "k").toDF("x", "x").select("x"))

least = wide.groupBy("k").agg(F.min("b").alias("least"))
show("all of one side", lambda: wide.join(least, wide.k == least.k).select(wide["*"], least.least))
show("all of both", lambda: wide.join(wide.filter("a > 1"), "k").select(wide["*"]))
spread = spark.range(0, 5000, 1, 1).select((F.col("id") * 37 % 1009).alias("n"))
attempt("rough quantiles", lambda: [spread.approxQuantile("n", [0.1, 0.5, 0.9], error) for error in (0, 0.03, 0.3)])
show("statistics", lambda: spread.summary("approx_count_distinct", "33%"))
