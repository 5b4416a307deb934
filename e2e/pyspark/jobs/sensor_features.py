"""Fill the gaps in sensors' readings, calibrate them with pandas, and derive features for a model."""

import sys
from collections.abc import Iterator

import pandas as pd
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("sensor_features").getOrCreate()
start = pd.Timestamp("2024-06-01 10:00")
measured = pd.DataFrame(
    {
        "sensor": ["a"] * 5 + ["b"] * 3,
        "time": [start + pd.Timedelta(minutes=it) for it in (0, 11, 19, 42, 50, 3, 31, 38)],
        "celsius": [20.5, 21.0, float("nan"), 95.0, 22.25, -3.0, -2.5, None],
    }
)
readings = spark.createDataFrame(measured)
offsets = spark.createDataFrame(
    [
        ("a", start.to_pydatetime(), 0.5),
        ("a", (start + pd.Timedelta("30min")).to_pydatetime(), -0.25),
        ("c", None, 9.0),
    ],
    "sensor string, time timestamp, offset double",
)


def calibrate(left, right):
    merged = pd.merge_asof(left.sort_values("time"), right.dropna().sort_values("time"), on="time", by="sensor")
    return merged.assign(celsius=merged.celsius + merged.offset.fillna(0))[["sensor", "time", "celsius"]]


calibrated = readings.groupBy("sensor").cogroup(offsets.groupBy("sensor")).applyInPandas(calibrate, readings.schema)
slot = F.timestamp_seconds(F.floor(F.unix_seconds("time") / 600) * 600)
slots = (
    calibrated.where(F.col("celsius").between(-40, 60))
    .groupBy("sensor", slot.alias("time"))
    .agg(F.avg("celsius").alias("celsius"))
)
grid = slots.groupBy("sensor").agg(
    F.sequence(F.min("time"), F.max("time"), F.expr("INTERVAL 10 MINUTES")).alias("times")
)
series = Window.partitionBy("sensor").orderBy("time")
half_hour = Window.partitionBy("sensor").orderBy(F.col("time").cast("long")).rangeBetween(-1800, 0)
filled = (
    grid.select("sensor", F.explode("times").alias("time"))
    .join(slots, ["sensor", "time"], "left")
    .withColumn("is_filled", F.isnull("celsius"))
    .withColumn("celsius", F.last("celsius", True).over(series.rowsBetween(Window.unboundedPreceding, 0)))
    .withColumn("spread", F.round(F.stddev("celsius").over(half_hour), 4))
    .persist()
)
filled.orderBy("sensor", "time").show()


@F.pandas_udf("double")
def fahrenheit(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    return (batch * 1.8 + 32 for batch in batches)


@F.pandas_udf("double")
def swing(values: pd.Series) -> float:
    return values.max() - values.min()


def smooth(group):
    group = group.sort_values("time")
    return group.assign(smooth=group.celsius.ewm(alpha=0.5).mean().round(3))[["sensor", "time", "smooth"]]


filled.groupBy("sensor").agg(swing("celsius")).orderBy("sensor").show()
features = (
    filled.join(
        filled.groupBy("sensor").applyInPandas(smooth, "sensor string, time timestamp, smooth double"),
        ["sensor", "time"],
    )
    .withColumn("fahrenheit", F.round(fahrenheit("celsius"), 1))
    .withColumn("share", F.round(F.col("celsius") / swing("celsius").over(Window.partitionBy("sensor")), 2))
    .withColumn("local_hour", F.hour(F.from_utc_timestamp("time", "Asia/Kolkata")))
    .withColumn("band", F.ntile(2).over(Window.orderBy("smooth", "time")))
    .drop("spread", "is_filled")
)
features.coalesce(1).sortWithinPartitions("time", "sensor").write.csv(
    f"{sys.argv[1]}/out", header=True, timestampFormat="HH:mm"
)
print(*(row.value for row in spark.read.text(f"{sys.argv[1]}/out").collect()), sep="\n")
table = features.orderBy("sensor", "time").toPandas()
print(table.dtypes.astype(str).to_dict(), table.iloc[-1].to_dict(), sep="\n")
spark.stop()
