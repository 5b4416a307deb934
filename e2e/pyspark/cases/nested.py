"""Lambdas that are written in Python, and what a schema says of the parts of arrays, maps and structs."""

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()


def report(frame: DataFrame) -> None:
    frame.printSchema()
    print(frame.collect())


# The client names its variables x_1, x_2 and so on. They must not hide columns with those names.
numbered = [F.lit(number).alias(f"x_{number}") for number in range(500)]
total = F.array(*[F.col(f"x_{number}") for number in range(500)])
report(
    spark.range(1).select(numbered).select(F.transform(F.array(F.lit(-1)), lambda x: F.array_min(total) - x).alias("a"))
)

points = spark.sql("SELECT array(named_struct('x', 1, 'y', 'p'), NULL) AS a, map('k', 2) AS m, 10 AS n")
report(
    points.withColumn("a", F.transform("a", lambda point: point.withField("z", point.x + points.n)))
    .filter(F.exists("a", lambda point: point.z > 10))
    .select(
        "a",
        F.aggregate("a", F.lit(0), lambda done, point: done + F.coalesce(point.z, F.col("n")), F.hex).alias("sum"),
        F.transform_values("m", lambda key, value: F.transform("a", lambda point: point.x * value)).alias("m"),
        F.arrays_zip(F.col("a").y, F.map_keys("m").alias("key")).alias("pairs"),
    )
)

# Fields are matched by name inside arrays and maps too.
reordered = spark.sql("SELECT array(named_struct('y', 'q', 'x', 2)) AS a")
report(points.select("a").unionByName(reordered))
report(
    spark.sql("SELECT array(array(struct(1 AS x))) AS a").unionByName(reordered.select(F.array("a").alias("a")), True)
)
wanted = spark.sql("SELECT CAST(NULL AS MAP<BIGINT, ARRAY<STRUCT<x: BIGINT>>>) AS m").schema
report(reordered.select(F.create_map(F.lit(1), "a").alias("m")).to(wanted))

for wrong in (
    lambda: points.dropDuplicates(["m"]),
    lambda: points.select(F.transform("a", lambda point: F.udf(str)(point))),
):
    try:
        wrong().collect()
    except PySparkException as error:
        print(error.getCondition())
