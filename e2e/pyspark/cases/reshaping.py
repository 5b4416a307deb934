"""Missing values, generators, pivots, grouping sets, statistics, samples and caches."""

import sys

from pyspark import StorageLevel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
nan = float("nan")
rows = [("a", 1, 0.5, True), ("a", 3, nan, None), ("b", None, None, False), (None, 8, 2.0, None)]
df = spark.createDataFrame(rows, "k string, n int, d double, b boolean")

for how, arguments in {"any": {}, "all": {"how": "all", "subset": ["n", "d"]}, "3": {"thresh": 3}}.items():
    show(f"dropna {how}", lambda arguments=arguments: df.dropna(**arguments))
for value in [7, 1.9, "x", True, {"k": "x", "d": 0, "n": "4"}]:
    show(f"fillna {value}", lambda value=value: df.fillna(value))
show("fillna subset", lambda: df.fillna(0, ["N", "k"]))
show("replace", lambda: df.replace({1: 10, 2: None}).replace(["a"], ["z"], "k").replace(nan, -1.0))

nested = spark.createDataFrame(
    [(1, [5, None], {"x": 1}), (2, [], {}), (3, None, None)], "id int, a array<int>, m map<string, int>"
)
for generator in [F.explode, F.explode_outer, F.posexplode, F.posexplode_outer]:
    show(generator.__name__, lambda generator=generator: nested.select("id", generator("a"), "a"))
    show("  of a map", lambda generator=generator: nested.select(generator("m"), "id"))
show("aliases", lambda: nested.select(F.posexplode("a").alias("p", "v")).withColumn("e", F.explode(F.array("p", "v"))))
show("inline", lambda: nested.select(F.inline(F.array(F.struct("id", F.lit("s").alias("s"))))))
show("filter after", lambda: nested.withColumn("a", F.explode("a")).filter("a = 5 AND id = 1").select("id"))

show("rollup", lambda: df.rollup("k", df.b).agg(F.sum("n"), F.count("k")))
show("cube", lambda: df.cube(F.upper("k"), "b").count())
show("grouping sets", lambda: df.groupingSets([("k",), ("b",), ()], "k", "b").agg(F.max("n")))
show("pivot", lambda: df.groupBy("b").pivot("k").count())
show("pivot values", lambda: df.groupBy().pivot("n", [3, 1, 4]).agg(F.sum("n").alias("s"), F.max("n") + 1))
show("pivot text", lambda: df.groupBy("b").pivot("n", [1]).agg(F.max("k")))
show("unpivot", lambda: df.select("k", "n", "d").unpivot("k", None, "name", "value"))
show("unpivot types", lambda: df.unpivot("b", ["k", "n"], "name", "value"))

numbers = spark.range(0, 9, 1, 1).select("id", (F.col("id") % 4).alias("r"), F.lit("t").alias("s"))
numbers.describe().show()
numbers.summary("count", "10%", "50%", "max").show()
attempt("quantiles", lambda: df.approxQuantile(["n", "d"], [0.0, 0.5, 1.0], 0.0))
attempt("no quantiles", lambda: df.filter("false").approxQuantile("n", [0.5], 0.0))
attempt("cov", lambda: (round(df.cov("n", "n"), 9), round(numbers.corr("id", "r"), 9)))
df.crosstab("k", "b").sort("k_b").show()

many = spark.range(0, 40_000, 1, 3)
show("rand", lambda: spark.range(0, 3, 1, 2).select(F.rand(7), F.spark_partition_id(), F.monotonically_increasing_id()))
show("sample", lambda: many.sample(0.1, 3).filter("id % 2 = 0").agg(F.count("*"), F.sum("id")))
attempt("split", lambda: [it.filter("id > 9").agg(F.sum("id")).first() for it in many.randomSplit([1.0, 2.0], 5)])
show("strata", lambda: many.sampleBy(F.col("id") % 3, {0: 0.1, 1: 0.5}, 2).groupBy(F.col("id") % 3).count())

texts = spark.createDataFrame([("ab-12",), ("é 7",), (None,)], "s string")
show("regexp", lambda: texts.select(F.col("s").rlike(r"^\w+-"), F.regexp_extract("s", r"(\D+?).(\d+)$", 2)))

attempt("levels", lambda: [repr(it.storageLevel) for it in [df, df.persist(StorageLevel.DISK_ONLY), df.unpersist()]])
kept = many.filter(many.id < 5).withColumn("twice", many.id * 2).cache()
show("cached", lambda: kept.join(kept.select(F.col("twice").alias("id")), "id").filter("id > 0"))
show("own column", lambda: kept.select(many.id))
show("checkpoint", lambda: kept.localCheckpoint().select("twice"))
spark.range(2).write.option("path", f"{sys.argv[1]}/t").saveAsTable("cached")
table = spark.table("cached").cache()
attempt("before", table.count)
spark.range(3).write.insertInto("cached")
attempt("after", table.count)
spark.sql("DROP TABLE cached")
