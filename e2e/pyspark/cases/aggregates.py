"""Aggregates, windows, orders and the layout of partitions."""

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
df = spark.createDataFrame([("a", 1), ("a", 3), ("b", 2), (None, 5), ("b", None)], "k string, v int")

show("count", lambda: df.groupBy("k").count())
show("shorthands", lambda: df.groupBy(df.k).sum().join(df.groupBy("k").avg("v"), "k"))
show("agg", lambda: df.groupBy().agg(F.count("*"), F.count_distinct("k"), F.sum_distinct("v"), F.mean("v") + 1))
show("dictionary", lambda: df.agg({"v": "max", "*": "count"}))
show("key expression", lambda: df.groupBy(df.v % 2, F.upper("k").alias("u")).agg(F.min("v").alias("m")))
show("key cast", lambda: df.groupBy(df.v.cast("string")).agg(F.max("v").cast("long")))
show("key literal", lambda: df.groupBy(F.lit(7)).count())
show("key star", lambda: df.groupBy("*").count())
show("select aggregates", lambda: df.select(F.max("v"), F.count(F.lit(1))))
show("not grouped", lambda: df.select("k", F.max("v")))
show("not a key", lambda: df.groupBy("k").agg(df.v))
show("filter aggregate", lambda: df.groupBy("k").agg(F.sum("v").alias("s")).filter(F.col("s") > 3))
show("filter by aggregate", lambda: df.groupBy("k").agg(F.sum("v")).filter(F.count("v") > 1))
show("own key", lambda: df.groupBy(df.k).count().select(df.k))
attempt("sort by aggregate", lambda: df.groupBy("k").agg(F.sum("v")).orderBy(F.sum("v").desc()).collect())
attempt("sort by name", lambda: df.groupBy("k").agg(F.sum("v")).orderBy("sum(v)").collect())
attempt("first", lambda: df.coalesce(1).agg(F.first("k"), F.last("v", ignorenulls=True)).collect())

by_key, ordered = Window.partitionBy("k"), Window.partitionBy("k").orderBy("v")
show("ranks", lambda: df.select("v", F.row_number().over(ordered), F.rank().over(ordered), F.count("v").over(by_key)))
show("offsets", lambda: df.select("v", F.lag("v").over(ordered), F.lead("v", 1, 0).over(ordered)))
show("rows", lambda: df.select("v", F.sum("v").over(ordered.rowsBetween(-1, 1))))
show("running", lambda: df.select("v", F.sum("v").over(ordered.rowsBetween(Window.unboundedPreceding, -1))))
show("range", lambda: df.select("v", F.sum("v").over(ordered.rangeBetween(-2, 0))))
show("chain", lambda: df.withColumn("n", F.row_number().over(ordered)).filter("n = 1").drop("n"))
show("in a filter", lambda: df.filter(F.row_number().over(ordered) == 1))
attempt("in a sort", lambda: df.orderBy(F.sum("v").over(by_key), "v").collect())

attempt("sort", lambda: df.sort(df.k.desc_nulls_first(), F.asc_nulls_last("v")).collect())
attempt("positions", lambda: df.orderBy(-2).limit(3).offset(1).collect())
attempt("limit", lambda: df.limit(-1).collect())
attempt("tail", lambda: (df.sort("v").tail(2), df.tail(0), len(df.tail(9))))
attempt("empty", lambda: (df.isEmpty(), df.filter("false").isEmpty(), df.limit(0).collect(), df.count()))
attempt("within", lambda: df.coalesce(1).sortWithinPartitions(F.desc("v")).collect())
attempt("iterator", lambda: sorted(row.id for row in spark.range(5).toLocalIterator()))
show("repartition", lambda: df.repartition(3).repartition("k").repartition(2, "v").repartitionByRange(2, df.v.desc()))
show("hints", lambda: df.hint("repartition", 2, "k").hint("coalesce", 1).hint("rebalance"))
show("no partitions", lambda: df.repartition(3).coalesce(1).select("v").repartition("k"))
