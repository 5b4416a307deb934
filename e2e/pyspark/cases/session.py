"""SQL, views, settings, the catalog and the kinds of errors."""

import datetime

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
df = spark.range(4)

show("named", lambda: spark.sql("SELECT :a + 1 AS a, :b, ':b' AS c, 1 - :n", {"a": 1, "b": "it's \\ ${x}", "n": -2}))
show("positional", lambda: spark.sql("SELECT ?, ? AS d, ? AS l", [1.5, datetime.date(2024, 1, 2), F.array(F.lit(1))]))
show("null", lambda: spark.sql("SELECT :a AS a, :b AS b, :c AS c", {"a": None, "b": b"\x01", "c": 1 << 40}))
show("unbound", lambda: spark.sql("SELECT :a", {"b": 1}))
show("not a literal", lambda: spark.sql("SELECT :a", {"a": F.col("id")}))
show("frames", lambda: spark.sql("SELECT {id} FROM {df} WHERE id > {low}", id=df.id, df=df, low=1))

df.createTempView("v")
attempt("again", lambda: df.createTempView("v"))
spark.table("v").withColumn("n", F.col("id") * 2).createOrReplaceTempView("v")
show("replaced", lambda: spark.sql("SELECT v.n FROM v JOIN v w USING (id)"))
df.createGlobalTempView("shared")
show("global", lambda: spark.table("global_temp.shared"))
attempt("tables", lambda: spark.catalog.listTables(pattern="v"))
attempt("columns", lambda: spark.catalog.listColumns("v"))
attempt("exists", lambda: [spark.catalog.tableExists(name) for name in ["v", "w", "global_temp.shared"]])
attempt("table", lambda: spark.catalog.getTable("global_temp.shared"))
attempt("no table", lambda: spark.catalog.getTable("w"))
attempt("drop", lambda: [spark.catalog.dropTempView("v"), spark.catalog.dropTempView("v")])
attempt("drop global", lambda: spark.catalog.dropGlobalTempView("shared"))
attempt("current", lambda: (spark.catalog.currentCatalog(), spark.catalog.currentDatabase()))
attempt("catalogs", lambda: spark.catalog.listCatalogs())
attempt("databases", lambda: [spark.catalog.databaseExists(name) for name in ["default", "none"]])
attempt("no database", lambda: spark.catalog.setCurrentDatabase("none"))
attempt("functions", lambda: [spark.catalog.functionExists(name) for name in ["upper", "none"]])

spark.conf.set("my.key", 1)
attempt("get", lambda: (spark.conf.get("my.key"), spark.conf.get("none", "x"), spark.conf.getAll["my.key"]))
spark.conf.unset("my.key")
attempt("unset", lambda: spark.conf.get("my.key"))
attempt("default", lambda: spark.conf.get("spark.sql.ansi.enabled"))
attempt("static", lambda: spark.conf.set("spark.executor.memory", "1g"))
attempt("modifiable", lambda: [spark.conf.isModifiable(it) for it in ["spark.sql.ansi.enabled", "spark.master", "x"]])
show("SET", lambda: spark.sql("SET my.key = 2"))
attempt("after SET", lambda: spark.conf.get("my.key"))

attempt("syntax", lambda: spark.sql("SELECT FROM FROM ("))
attempt("expression syntax", lambda: df.filter("id >").collect())
attempt("table", lambda: spark.sql("SELECT * FROM none"))
attempt("function", lambda: df.selectExpr("none(id)").collect())
attempt("type", lambda: df.select(df.id & df.id).collect())
attempt("division", lambda: df.select(df.id / 0).collect())
attempt("overflow", lambda: df.select(df.id * (1 << 62)).collect())
attempt("number", lambda: df.select(F.concat(df.id, F.lit("x")).cast("int")).collect())
attempt("date", lambda: df.select(F.concat(df.id, F.lit("x")).cast("date")).collect())
attempt("raised", lambda: df.select(F.raise_error("no")).collect())
attempt("path", lambda: spark.read.parquet("/no/such/folder").collect())
spark.conf.set("spark.sql.ansi.enabled", False)
show("not ANSI", lambda: df.select(df.id / 0))

attempt("facts", lambda: (df.isStreaming, df.isLocal(), df.inputFiles(), spark.version[:2]))
same, other = spark.range(4).withColumn("a", F.col("id") * 2), df.withColumn("b", df.id * 2)
attempt("semantics", lambda: (same.sameSemantics(other), same.sameSemantics(df.withColumn("a", df.id + 2))))
attempt("hash", lambda: same.semanticHash() == other.semanticHash())
