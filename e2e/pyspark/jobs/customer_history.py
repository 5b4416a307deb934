"""Clean a daily export of customers, and merge it into a table that keeps every version of each."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

work = Path(sys.argv[1])
HEADER = "Customer ID;Full Name;E-Mail;Phone;Born;Credit\n"
EXPORTS = {
    "2024-01-31": """\
1;  maría  de la O ;MARIA@Example.test;+34 (91) 555-0101;29.02.1988;1.200,50
2;"Smith; John";john@example.test;555 0102;1975-12-01;0
3;li wei;not an address;;31.02.1990;n/a
""",
    "2024-02-29": """\
1;María de la O;maria@example.test;+34915550101;29.02.1988;1.200,50
2;"Smith; John";j.smith@work.test;555 0102;1975-12-01;75,5
4;ZOË O'NEIL;zoe@example.test;5550104;07/04/2001;10
4;Zoë O'Neil;zoe@example.test;5550104;07/04/2001;20
""",
}
TRACKED = ["name", "email", "phone", "born", "credit"]

spark = SparkSession.builder.appName("customer_history").getOrCreate()


def cleaned(day):
    (work / f"customers_{day}.csv").write_text(HEADER + EXPORTS[day], encoding="utf-8")
    raw = spark.read.options(header=True, sep=";").csv(str(work / f"customers_{day}.csv"))
    raw = raw.toDF(*(name.lower().replace(" ", "_").replace("-", "") for name in raw.columns))
    dates = (F.try_to_timestamp("born", F.lit(pattern)) for pattern in ("dd.MM.yyyy", "yyyy-MM-dd", "MM/dd/yyyy"))
    rows = raw.select(
        F.col("customer_id").cast("int").alias("id"),
        F.initcap(F.regexp_replace(F.trim("full_name"), r"\s+", " ")).alias("name"),
        F.when(F.col("email").like("_%@_%._%"), F.lower("email")).alias("email"),
        F.lpad(F.regexp_replace("phone", r"\D", ""), 11, "0").alias("phone"),
        F.coalesce(*dates).cast("date").alias("born"),
        F.translate("credit", ",.", ".").try_cast("decimal(9,2)").alias("credit"),
        F.to_date(F.regexp_extract(F.input_file_name(), r"_([\d-]+)\.csv$", 1)).alias("valid_from"),
    )
    best = F.row_number().over(Window.partitionBy("id").orderBy(F.col("credit").desc_nulls_last()))
    digest = F.md5(F.concat_ws("|", *(F.coalesce(F.col(name).cast("string"), F.lit("")) for name in TRACKED)))
    return rows.withColumn("rank", best).where("rank = 1").drop("rank").withColumn("digest", digest)


cleaned("2024-01-31").withColumn("valid_to", F.lit(None).cast("date")).write.parquet(str(work / "history"))
history = spark.read.parquet(str(work / "history")).localCheckpoint()
today = cleaned("2024-02-29")

old, new = history.alias("old"), today.alias("new")
change = (
    F.when(F.col("old.id").isNull(), "added")
    .when(F.col("new.id").isNull(), "gone")
    .when(F.col("old.digest").eqNullSafe(F.col("new.digest")), "same")
    .otherwise("changed")
)
changes = old.join(new, F.col("old.id") == F.col("new.id"), "full").select(
    F.coalesce("old.id", "new.id").alias("id"), change.alias("change")
)
changes.orderBy("id").show()

closed = history.join(F.broadcast(changes), "id").withColumn(
    "valid_to", F.when(F.col("change").isin("gone", "changed"), F.date_sub(F.lit("2024-02-29"), 1))
)
opened = today.join(changes.where("change <> 'same'"), "id", "left_semi")
closed.drop("change").unionByName(opened, allowMissingColumns=True).write.parquet(str(work / "history"), "overwrite")

merged = spark.read.parquet(str(work / "history"))
merged.printSchema()
merged.drop("digest").orderBy("id", "valid_from").show(truncate=False)
merged.where("valid_to IS NULL").select(
    F.xxhash64("id", "valid_from").alias("key"),
    F.split("email", "@").getItem(1).alias("domain"),
    F.mask("phone"),
    F.floor(F.months_between("valid_from", "born") / 12).alias("age"),
    F.soundex(F.element_at(F.split("name", " "), -1)).alias("sound"),
).orderBy("key").show()
merged.select([F.sum(F.col(name).isNull().cast("int")).alias(name) for name in TRACKED]).show()
spark.stop()
