"""Rows that are kept: caches by name, checkpoints, and the partitions that a table knows of."""

import shutil
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark, folder = SparkSession.builder.getOrCreate(), sys.argv[1]
catalog = spark.catalog

spark.range(3).write.saveAsTable("kept", path=f"{folder}/kept")
catalog.cacheTable("kept")
spark.table("kept").filter("id > 0").createOrReplaceTempView("some")
attempt("cached", lambda: [catalog.isCached(it) for it in ("kept", "default.kept", "some")])
show("first", lambda: spark.table("kept"))
spark.sql("INSERT INTO kept VALUES (7)")
show("after an insert", lambda: spark.sql("SELECT * FROM kept a JOIN kept b USING (id) JOIN some USING (id)"))
shutil.rmtree(f"{folder}/kept")
show("with no files", lambda: spark.table("kept"))
catalog.refreshTable("kept")
show("refreshed", lambda: spark.table("kept"))
spark.sql("UNCACHE TABLE kept")
spark.sql("INSERT INTO kept VALUES (8)")
show("uncached", lambda: spark.table("some"))
attempt(
    "as a frame", lambda: [catalog.isCached("kept"), spark.table("kept").cache().is_cached, catalog.isCached("kept")]
)
for statement in ["UNCACHE TABLE missing", "UNCACHE TABLE IF EXISTS missing", "CACHE TABLE some AS SELECT 1"]:
    show(statement, lambda statement=statement: spark.sql(statement))

spark.sql("CACHE TABLE drawn OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT rand() AS r FROM range(5)")
drawn = spark.sql("SELECT rand() AS r, uuid() AS u FROM range(5)").cache()
attempt("random values stay", lambda: [it.collect() == it.collect() for it in (spark.table("drawn"), drawn)])
drawn.createOrReplaceTempView("of_frame")
attempt("view of a cached frame", lambda: catalog.isCached("of_frame"))
spark.sql("CLEAR CACHE")
attempt("cleared", lambda: [*map(catalog.isCached, ["kept", "drawn", "of_frame"]), drawn.storageLevel.useMemory])

spark.range(2).createOrReplaceTempView("base")
spark.sql("CACHE LAZY TABLE doubled SELECT id * 2 AS n FROM base")
tripled = spark.sql("SELECT id * 3 AS n FROM base").cache()
for end in (2, 4):
    spark.range(end).createOrReplaceTempView("base")
    show("over a view that is replaced", lambda: spark.table("doubled").union(tripled))

ordered = spark.range(0, 9, 1, 3).sort(F.desc("id")).localCheckpoint(eager=False)
attempt("a checkpoint keeps the order", lambda: [row.id for row in ordered.collect()])
grown = spark.range(2)
for _ in range(16):
    grown = grown.union(grown.select(F.col("id") + 1)).distinct().coalesce(1).localCheckpoint()
attempt("and cuts the plan", grown.count)

spark.range(4).withColumn("p", F.col("id") % 2).write.partitionBy("p").parquet(f"{folder}/parts")
for columns in ["(id BIGINT, p INT) USING parquet PARTITIONED BY (p)", "USING parquet"]:
    spark.sql(f"CREATE TABLE parts {columns} LOCATION '{folder}/parts'")
    show("over a folder", lambda: spark.table("parts"))
    spark.sql("INSERT INTO parts VALUES (9, 1)")
    show("written to", lambda: spark.table("parts"))
    show("its partitions", lambda: spark.sql("SHOW PARTITIONS parts"))
    catalog.recoverPartitions("parts")
    show("repaired", lambda: spark.table("parts"))
    spark.sql("DROP TABLE parts")

writer = spark.range(2).withColumn("p", F.lit("x")).writeTo("made").using("json").option("path", f"{folder}/made")
for step in [writer.append, writer.partitionedBy("p").create, writer.create, writer.append, writer.createOrReplace]:
    attempt(f"writeTo {step.__name__}", step)
show("made", lambda: spark.read.json(f"{folder}/made"))
for table in ("made", "kept"):
    spark.sql(f"DROP TABLE {table}")

spark.udf.register("ownOne", lambda: 1)
attempt("exist", lambda: [catalog.functionExists(it) for it in ("ABS", "ownone", "range", "default.abs", "nothing")])
attempt("listed", lambda: sorted((it.name, it.isTemporary) for it in catalog.listFunctions(pattern="own*|sqr*")))
attempt("one", lambda: catalog.getFunction("abs")[:3])
attempt("none", lambda: catalog.getFunction("nothing"))
show("shown", lambda: spark.sql("SHOW USER FUNCTIONS").union(spark.sql("SHOW FUNCTIONS LIKE 'sqr*'")))
attempt("default", lambda: catalog.getDatabase("default").description)
