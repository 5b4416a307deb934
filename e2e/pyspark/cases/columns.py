"""Projections, and the rules by which a name finds its column."""

import datetime
from decimal import Decimal

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
df = spark.createDataFrame([(1, "a", 1.5), (2, "b", None), (3, None, 3.5)], "id int, name string, score double")
nested = spark.createDataFrame(
    [Row(s=Row(x=1, t=Row(y="p")), a=[1, 2], m={"k": 5}, rows=[Row(v=1), Row(v=2)])],
    "s struct<x: int, t: struct<y: string>>, a array<int>, m map<string, int>, rows array<struct<v: int>>",
)

show("select", lambda: df.select("ID", df.name, F.col("score") * 2, F.lit(1), F.lit(None), -df.id, ~(df.id > 1)))
show("operators", lambda: df.select(df.id != 1, df.id == 1, df.id % 2, df.id**2, 1 / df.id, df.id.eqNullSafe(1)))
show("predicates", lambda: df.select(df.id.between(1, 2), df.id.isin(1, 3), df.name.isNull(), df.score.isNaN()))
show("text", lambda: df.select(df.name.startswith("a"), df.name.like("a%"), df.name.substr(1, 1)))
show("bits", lambda: df.select(df.id.bitwiseAND(1), df.id.bitwiseOR(1), (df.id > 1) & (df.id < 3) | (df.id == 1)))
show("casts", lambda: df.select(df.id.cast("string"), (df.id + 1).cast("long"), df.name.try_cast("int")))
show("two casts", lambda: df.select(df.id.cast("long").cast("string"), df.id.alias("x").cast("long")))
show("inner alias", lambda: df.select(df.id.alias("x") + 1, df.id.alias("x").alias("y")))
show("when", lambda: df.select(F.when(df.id == 1, "one").when(df.id == 2, "two"), F.when(df.id > 1, 1).otherwise(0)))
show("no columns", lambda: df.select())
show("star", lambda: df.select("*", "id"))
show("own star", lambda: df.withColumn("n", F.lit(0)).select(df["*"]))
show("qualified", lambda: df.alias("t").select("t.id", "t.*"))
show("regex", lambda: df.select(df.colRegex("`(ID|sc.*)`")))
show("lateral", lambda: df.select((df.id + 1).alias("n"), F.col("n") * 2))
show("expr", lambda: df.selectExpr("id + 1 AS n", "upper(name) u", "*").filter("n > 2"))
show("expr alias", lambda: df.select(F.expr("id + 1 AS n"), F.expr("id")).withColumn("m", F.expr("n AS k")))
show("backticks", lambda: df.toDF("a.b", "c d", "e`f").select("`a.b`", "c d", "`e``f`"))
show("dotted", lambda: df.toDF("a.b", "c", "d").select("a.b"))
show("dotted drop", lambda: df.toDF("a.b", "c", "d").withColumn("a.b", F.lit(0)).drop("a.b"))
attempt("duplicates", lambda: df.select("id", "id", df.name.alias("id")).columns)
show("ambiguous", lambda: df.select("id", df.name.alias("id")).select("id"))
show("same twice", lambda: df.select("id", "id").select("id"))

day, moment = datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 1, 2, 3, 400, datetime.UTC)
show("literals", lambda: df.limit(1).select(*map(F.lit, [True, 1 << 40, 0.1, "é", b"\x01", day, Decimal("1.50")])))
show("times", lambda: df.limit(1).select(F.lit(moment).cast("string"), F.lit(datetime.timedelta(1, 2))))
show("list", lambda: df.limit(1).select(F.lit([1, 2]), F.lit(float("nan")), F.lit(Decimal("12.5")) * 2))

show("withColumn", lambda: df.withColumn("n", df.id + 1).withColumn("NAME", F.col("n") * 2))
show("withColumns", lambda: df.withColumns({"id": df.score, "n": F.col("id"), "m": F.col("n") + 1}))
show("withColumns twice", lambda: df.withColumns({"n": df.id, "N": df.id}))
show("withColumn aggregate", lambda: df.withColumn("n", F.max("id")))
show("rename", lambda: df.withColumnRenamed("ID", "key").withColumnRenamed("none", "x"))
show("renames", lambda: df.withColumnsRenamed({"id": "a", "a": "b", "name": "id"}))
show("toDF", lambda: df.toDF("a", "b"))
show("drop", lambda: df.drop("NAME", "none", df.score, F.col("other")))
show("drop expression", lambda: df.select("*").drop(F.col("id") + 1))
attempt("metadata", lambda: df.withMetadata("id", {"k": 1}).select("id", F.col("id").alias("x")).schema.json())
attempt("alias metadata", lambda: df.select(df.id.alias("x", metadata={"k": 2})).schema.json())

show("filter dropped", lambda: df.select("name").filter(F.col("id") > 1))
show("filter dropped own", lambda: df.select("name").filter(df.id > 1))
show("filter renamed", lambda: df.withColumnRenamed("id", "key").filter("id > 2"))
show("filter replaced", lambda: df.withColumn("id", df.id * 10).filter(df.id > 2))
show("select replaced", lambda: df.withColumn("id", df.id * 10).select(df.id))
show("select dropped", lambda: df.drop("id").select(df.id))
show("filter far", lambda: df.withColumn("id", df.id * 10).drop("id").limit(9).select("name").filter("id > 20"))
show("filter past alias", lambda: df.select("name").alias("t").filter("id > 1"))
show("filter text", lambda: df.filter(df.name))
show("stranger", lambda: df.select(spark.range(1).id))
show("missing own", lambda: df.select(df["none"]))
show("missing", lambda: df.select("none"))
attempt("sort dropped", lambda: df.select("name").orderBy(F.desc("id")).collect())

show("fields", lambda: nested.select("s.x", "s.t.y", F.col("s.x") + 1, nested.s.x, nested.s["t"]["y"], "rows.v"))
show("items", lambda: nested.select(nested.a[1], nested.m["k"], nested.m.none, "m.k", nested.rows[0].v))
show("beyond", lambda: nested.select(nested.a[2]))
show("struct star", lambda: nested.select("s.*"))
show("struct", lambda: df.select(F.struct("id", df.name.alias("n"), F.lit(1), df.id.cast("long"))))
show("struct of fields", lambda: nested.select(F.struct("s.x", nested.s.t)))
show("withField", lambda: nested.select(nested.s.withField("z", F.lit(2)).withField("t.y", F.lit(3)).alias("s")))
show("dropFields", lambda: nested.select(nested.s.dropFields("x", "none"), nested.s.withField("X", F.lit(0))))
show("drop all fields", lambda: nested.select(nested.s.dropFields("x", "t")))
show("in SQL", lambda: nested.selectExpr("a[0]", "m['k']", "rows[1].v", "s.t.y || 'q'", "s['x']"))
