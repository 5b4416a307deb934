"""Rows that are kept: caches by name, checkpoints, and the partitions that a table knows of."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from e2e.pyspark.support import attempt, show

spark, folder = SparkSession.builder.getOrCreate(), sys.argv[1]
catalog = spark.catalog

spark.range(3).write.saveAsTable("retained", path=f"{folder}/retained")
catalog.cacheTable("retained")
spark.table("retained").filter("id > 0").createOrReplaceTempView("positive")
attempt("cached", lambda: [catalog.isCached(it) for it in ("retained", "default.retained", "positive")])
show("first", lambda: spark.table("retained"))
spark.sql("INSERT INTO retained VALUES (7)")
show(
    "after an insert", lambda: spark.sql("SELECT * FROM retained a JOIN retained b USING (id) JOIN positive USING (id)")
)
for file in Path(folder).glob("retained/part-*"):
    file.unlink()
show("with no files", lambda: spark.table("retained"))
catalog.refreshTable("retained")
spark.sql("UNCACHE TABLE retained")
spark.sql("INSERT INTO retained VALUES (8)")
show("uncached", lambda: spark.table("retained"))
attempt(
    "as a frame",
    lambda: [catalog.isCached("retained"), spark.table("retained").cache().is_cached, catalog.isCached("retained")],
)
for statement in ["UNCACHE TABLE missing", "UNCACHE TABLE IF EXISTS missing", "CACHE TABLE positive AS SELECT 1"]:
    show(statement, lambda statement=statement: spark.sql(statement))

spark.sql("CACHE TABLE drawn OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT rand(1) AS r FROM range(0, 3, 1, 1)")
show("of a query", lambda: spark.table("drawn"))
drawn = spark.range(5).select(F.rand()).cache()
drawn.createOrReplaceTempView("of_frame")
attempt("view of a cached frame", lambda: catalog.isCached("of_frame"))
spark.sql("CLEAR CACHE")
attempt("cleared", lambda: [*map(catalog.isCached, ["retained", "drawn", "of_frame"]), drawn.storageLevel.useMemory])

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
    catalog.recoverPartitions("parts") if "(" in columns else spark.sql("ALTER TABLE parts RECOVER PARTITIONS")
    show("repaired", lambda: spark.table("parts"))
    spark.sql("DROP TABLE parts")

writer = spark.range(2).withColumn("p", F.lit("x")).writeTo("made").using("json").option("path", f"{folder}/made")
for step in [writer.append, writer.partitionedBy("p").create, writer.create, writer.append, writer.createOrReplace]:
    attempt(f"writeTo {step.__name__}", step)
show("made", lambda: spark.read.json(f"{folder}/made"))
for table in ("made", "retained"):
    spark.sql(f"DROP TABLE {table}")

spark.udf.register("ownOne", lambda: 1)
attempt("exist", lambda: [catalog.functionExists(it) for it in ("ABS", "ownone", "range", "default.abs", "nothing")])
attempt("listed", lambda: sorted((it.name, it.isTemporary) for it in catalog.listFunctions(pattern="own*|sqr*")))
attempt("one", lambda: catalog.getFunction("abs")[:3])
attempt("none", lambda: catalog.getFunction("nothing"))
show("shown", lambda: spark.sql("SHOW USER FUNCTIONS").union(spark.sql("SHOW FUNCTIONS LIKE 'sqr*'")))
attempt("default", lambda: catalog.getDatabase("default").description)

writer = spark.range(12).withColumn("s", F.col("id").cast("string")).coalesce(1).write.bucketBy(3, "id").sortBy("s")
writer.saveAsTable("bucketed", path=f"{folder}/bucketed")
spark.sql("INSERT INTO bucketed VALUES (20, 'a')")
for name, ids in sorted(
    (it.name.rsplit("_")[-1], [row.id for row in spark.read.parquet(str(it)).collect()])
    for it in Path(folder).glob("bucketed/part-*")
):
    print(name, ids)
attempt("bucket columns", lambda: [it.isBucket for it in catalog.listColumns("bucketed")])
attempt("buckets with no table", lambda: spark.range(1).write.bucketBy(2, "id").parquet(f"{folder}/loose"))
spark.sql("DROP TABLE bucketed")
