"""Flatten orders that arrive as JSON inside messages, set the bad ones aside, and publish them again."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

work = Path(sys.argv[1])
ORDERS = [
    {
        "id": 1,
        "at": "2024-05-01T08:15:00Z",
        "buyer": {"name": "Ana", "tags": ["vip", "eu"]},
        "lines": [{"sku": "A-1", "qty": 2, "price": 9.99}, {"sku": "B-7", "qty": 1, "price": 120}],
        "labels": {"channel": "app", "coupon": "MAY"},
    },
    {"id": 2, "at": "2024-05-01T23:59:59.5+02:00", "buyer": {"name": "Bo"}, "lines": [], "labels": {"channel": "web"}},
    {"id": 3, "at": "2024-05-02T00:00:00Z", "lines": [{"sku": "A-1", "qty": 0, "price": 9.99}], "gift": True},
]
SCHEMA = """id BIGINT, at TIMESTAMP, buyer STRUCT<name: STRING, tags: ARRAY<STRING>>,
    lines ARRAY<STRUCT<sku: STRING, qty: INT, price: DECIMAL(8, 2)>>, labels MAP<STRING, STRING>"""

spark = SparkSession.builder.appName("nested_events").getOrCreate()
bodies = [*map(json.dumps, ORDERS), '{"id": 4, "lines": [', None]
messages = spark.createDataFrame(enumerate(bodies), "offset int, body string")
parsed = messages.withColumn("order", F.from_json("body", SCHEMA))
parsed.where(F.col("order.at").isNull()).select("offset", F.length("body")).orderBy("offset").show()

orders = parsed.where(F.col("order.at").isNotNull()).select("order.*")
orders.printSchema()
cost = F.aggregate(
    "lines", F.lit(0).cast("decimal(12,2)"), lambda total, it: (total + it.qty * it.price).cast("decimal(12,2)")
)
orders.select(
    "id",
    cost.alias("total"),
    F.transform(F.filter("lines", lambda it: it.qty > 0), lambda it, at: F.format_string("%d:%s", at, it.sku)).alias(
        "skus"
    ),
    F.exists("lines", lambda it: it.price > 100).alias("has_dear"),
    F.array_contains("buyer.tags", "vip"),
    F.size("lines"),
    F.col("labels")["channel"],
    F.map_keys(F.map_filter("labels", lambda key, _: key != "channel")).alias("others"),
).orderBy("id").show(truncate=False)

lines = orders.select("id", F.to_date("at").alias("day"), F.posexplode_outer("lines")).select(
    "id", "day", "pos", "col.*"
)
lines.write.partitionBy("day").json(str(work / "lines"))
again = spark.read.json(str(work / "lines"))
print(again.dtypes)
again.orderBy("id", "pos").show()
orders.select("id", F.explode("labels")).groupBy("key").agg(F.array_sort(F.collect_set("value"))).orderBy("key").show()

messages.select(
    F.get_json_object("body", "$.lines[*].sku").alias("skus"), F.json_tuple("body", "id", "gift").alias("id", "gift")
).where("id IS NOT NULL").orderBy("id").show()
loose = messages.select(F.try_parse_json("body").alias("v")).where("v IS NOT NULL")
loose.select(F.variant_get("v", "$.id", "int").alias("id"), F.expr("v:buyer.name::string")).orderBy("id").show()

masked = orders.withColumn("buyer", F.col("buyer").withField("name", F.substring(F.sha2("buyer.name", 256), 1, 8)))
for row in masked.orderBy("id").select(F.to_json(F.struct("*")).alias("body")).collect():
    print(row.body)
spark.stop()
