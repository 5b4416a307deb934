"""What `show` prints, what a schema says of NULLs, and values on their way in and out."""

import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from e2e.pyspark.support import attempt, show

spark = SparkSession.builder.getOrCreate()
texts = spark.createDataFrame([(1, "x" * 30), (2, "日本語"), (3, "a\tb\nc"), (None, None)], "id int, `te\txt` string")
texts.show()
texts.show(1, truncate=False)
texts.show(2, truncate=3)
texts.show(0)
texts.show(2, vertical=True)
texts.show(1, truncate=False, vertical=True)
texts.limit(0).show()
texts.limit(0).show(vertical=True)
texts.select().show(2)
spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
spark.conf.set("spark.sql.repl.eagerEval.maxNumRows", 2)
print(texts.select("id", F.lit("<a & 'b'>"))._repr_html_())

spark.conf.set("spark.sql.session.timeZone", "Asia/Kolkata")
moment = datetime.datetime(2024, 2, 29, 1, 2, 3, 400, datetime.UTC)
row = (True, 1, 2, 0.1, Decimal("1.50"), b"\x01\xff", moment.date(), moment, moment.replace(tzinfo=None))
values = spark.createDataFrame(
    [(*row, datetime.timedelta(1, 2), [1, None], {"k": [2.5]}, (1, "s")), (None,) * 13],
    "b boolean, y byte, s short, f float, d decimal(5, 2), x binary, day date, t timestamp, n timestamp_ntz, "
    "i interval day to second, a array<int>, m map<string, array<double>>, r struct<a: int, b: string>",
)
values.show(truncate=False)
print(values.drop("t").collect())
print(values.toPandas().to_dict("list"))
print(values.toArrow().schema)
print(values.limit(0).toPandas().dtypes.to_dict())

show("pandas", lambda: spark.createDataFrame(pd.DataFrame({"a": [1, 2], "b": ["x", None], "c": [0.5, float("nan")]})))
show("arrow", lambda: spark.createDataFrame(pa.table({"a": pa.array([1], pa.int16()), "b": [["x"]]})))
show("inferred", lambda: spark.createDataFrame([{"a": 1, "b": Decimal("1.5")}]))
show("no rows", lambda: spark.createDataFrame([], "a int not null, b array<string>"))
show("atomic", lambda: spark.createDataFrame([1, 2], "int"))
show("same names", lambda: spark.createDataFrame([(1, 2)], ["a", "a"]))
show("large", lambda: spark.createDataFrame(pd.DataFrame({"a": range(400_000), "b": "text"})).agg(F.sum("a")))
attempt("bad schema", lambda: spark.createDataFrame([(1,)], "a integral"))
attempt("comment", lambda: spark.createDataFrame([(1, (2,))], "a int comment 'c', s struct<x: int not null>").schema)

strict = T.StructType().add("a", "integer", False).add("l", T.ArrayType(T.IntegerType(), False), False, {"k": "v"})
df = spark.createDataFrame([(1, [2])], strict).withColumn("n", F.when(F.col("a") > 1, 1))
df.printSchema()
df.select(F.array("a"), F.array("n"), F.struct("a", "n"), df.l[0], df.l.cast("array<string>")).printSchema()
df.groupBy("a").agg(F.collect_list("n"), F.count("n"), F.max("a"), F.first("l")).printSchema()
df.select(F.rank().over(Window.orderBy("a")), F.lag("a").over(Window.orderBy("a"))).printSchema()
spark.sql("SELECT 1 AS a, * FROM VALUES (1, NULL), (2, 3)").printSchema()
print(df.select(df.l.alias("x"), (df.a + 1).alias("y")).schema.json())

target = T.StructType().add("l", T.ArrayType(T.LongType())).add("A", "string").add("z", "date")
show("to", lambda: df.to(target))
show("to not null", lambda: df.to(T.StructType().add("n", "integer", False)))
show("to number", lambda: texts.toDF("a", "b").to(T.StructType().add("b", "integer")))
