"""Build a small warehouse in the catalog, and the month-end reports that are read from it."""

import sys
from datetime import date
from decimal import Decimal

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("sales_mart").getOrCreate()
spark.sql(f"CREATE DATABASE mart LOCATION '{sys.argv[1]}/mart'")
spark.catalog.setCurrentDatabase("mart")

stores = [(0, "Oslo", "north", Decimal("0.25")), (1, "Lyon", "west", Decimal("0.2")), (2, "Bath", "west", None)]
spark.createDataFrame(stores, "store int, city string, region string, vat decimal(3,2)").writeTo("stores").create()
spark.catalog.cacheTable("stores")
sales = spark.range(600).select(
    (F.col("id") % 3).cast("int").alias("store"),
    F.date_add(F.lit(date(2023, 12, 20)), (F.col("id") * 7 % 75).cast("int")).alias("day"),
    F.element_at(F.array(*map(F.lit, ["tea", "jam", "rye", "cod"])), (F.pmod(F.hash("id"), 4) + 1)).alias("item"),
    (F.pmod(F.xxhash64("id"), 5000) / 100).cast("decimal(7,2)").alias("net"),
)
sales.withColumn("month", F.date_format("day", "yyyy-MM")).write.partitionBy("month").saveAsTable("sales")
print([(table.name, table.tableType) for table in spark.catalog.listTables()], spark.catalog.isCached("stores"))
spark.sql("SHOW PARTITIONS sales").show()

spark.sql("INSERT INTO stores VALUES (3, 'Riga', 'north', 0.21)")
spark.sql("INSERT OVERWRITE sales PARTITION (month = '2024-03') VALUES (3, DATE '2024-03-02', 'tea', 10)")
facts = spark.table("sales").join(spark.table("stores"), "store")
facts = facts.withColumn("gross", F.bround(F.col("net") * (1 + F.nvl("vat", F.lit(0))), 2))
facts.rollup("region", "city").agg(
    F.grouping_id().alias("level"), F.sum("gross"), F.round(F.avg("net"), 3), F.median("net"), F.countDistinct("item")
).orderBy("level", "region", "city").show()

by_month = facts.groupBy("item").pivot("month").agg(F.sum("net"))
by_month.orderBy("item").show()
by_month.transpose().show()
monthly = by_month.unpivot("item", None, "month", "net").dropna()
months = Window.partitionBy("item").orderBy("month")
monthly.select(
    "*",
    F.round(F.try_divide(F.col("net") - F.lag("net").over(months), F.lag("net").over(months)) * 100, 1).alias("growth"),
    F.sum("net").over(months).alias("so_far"),
    F.dense_rank().over(Window.partitionBy("month").orderBy(F.desc("net"))).alias("place"),
).where("place <= 2").orderBy("month", "place").show()

spark.sql(
    """
    WITH days AS (SELECT explode(sequence(:first, last_day(:first), INTERVAL 1 WEEK)) AS week),
    weekly AS (SELECT date(date_trunc('week', day)) AS week, sum(net) AS net
               FROM {facts} WHERE city = :city GROUP BY ALL)
    SELECT week, weekofyear(week) AS number, quarter(week), to_char(net, '9,999.00') AS net,
           net > (SELECT avg(net) FROM weekly) AS is_good
    FROM days LEFT JOIN weekly USING (week) ORDER BY week""",
    {"first": date(2024, 1, 1), "city": "Lyon"},
    facts=facts,
).show()
facts.select("net", "item").summary("count", "mean", "min", "25%", "50%", "max").show()
print(
    facts.approxQuantile("net", [0.1, 0.5, 0.99], 0),
    facts.stat.crosstab("region", "item").sort("region_item").collect(),
)
spark.catalog.setCurrentDatabase("default")
spark.sql("DROP DATABASE mart CASCADE")
spark.stop()
