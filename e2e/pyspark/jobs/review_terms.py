"""Find the telling words of product reviews, and group the reviews that are near copies of each other."""

import re
import sys

from pyspark.sql import Observation, SparkSession, Window
from pyspark.sql import functions as F

REVIEWS = [
    (1, "kettle", 5, "<b>Great</b> kettle, boils fast. Great price!"),
    (2, "kettle", 5, "great kettle boils fast, great price"),
    (3, "kettle", 1, "Leaks. Wrote to help@maker.test twice; no reply... #fail"),
    (4, "toaster", 4, "Toasts evenly & looks great. #kitchen #gift"),
    (5, "toaster", None, None),
    (6, "kettle", 4, "Kettle boils fast, fair price"),
    (7, "toaster", 2, "Très lent — burns one side"),
]
STOP_WORDS = ["to", "no", "one", "a"]

spark = SparkSession.builder.appName("review_terms").getOrCreate()
reviews = spark.createDataFrame(REVIEWS, ["id", "product", "stars", "text"]).dropna(subset=["text"])
plain = F.regexp_replace(F.regexp_replace("text", "<[^>]+>", ""), r"\S+@(\S+)", "someone at $1")
reviews = reviews.withColumn("tags", F.regexp_extract_all("text", F.lit(r"#(\w+)"))).withColumn(
    "words", F.filter(F.split(F.lower(plain), r"[^\p{L}]+"), lambda word: (word != "") & ~word.isin(STOP_WORDS))
)
reviews.select(
    "id", "tags", F.slice("words", 1, 4), F.array_max(F.transform("words", F.length)).alias("longest")
).orderBy("id").show(truncate=40)

counts = reviews.select("product", F.explode("words").alias("word")).groupBy("product", "word").count()
weight = F.col("count") * F.log(2.5 / F.count("*").over(Window.partitionBy("word")))
ranked = counts.withColumn("weight", F.round(weight, 3)).withColumn(
    "place", F.row_number().over(Window.partitionBy("product").orderBy(F.desc("weight"), "word"))
)
top = F.map_from_entries(F.array_sort(F.collect_list(F.struct("word", "weight"))))
ranked.where("place <= 3").groupBy("product").agg(top.alias("top")).orderBy("product").show(truncate=False)

a, b = reviews.alias("a"), reviews.alias("b")
overlap = F.size(F.array_intersect("a.words", "b.words")) / F.size(F.array_union("a.words", "b.words"))
pairs = a.join(b, (F.col("a.product") == F.col("b.product")) & (F.col("a.id") != F.col("b.id"))).where(overlap > 0.5)
pairs.select("a.id", "b.id", F.round(overlap, 2).alias("overlap"), F.levenshtein("a.text", "b.text")).orderBy(
    "a.id", "b.id"
).show()
edges = pairs.select(F.col("a.id").alias("id"), F.col("b.id").alias("other"))
groups = reviews.select("id", F.col("id").alias("group"))
while True:
    offers = edges.join(groups.withColumnRenamed("id", "other"), "other").select("id", "group")
    merged = groups.union(offers).groupBy("id").agg(F.min("group").alias("group")).localCheckpoint()
    if merged.exceptAll(groups).isEmpty():
        break
    groups = merged
print(dict(groups.orderBy("id").collect()))


@F.udtf(returnType="number int, sentence string")
class Sentences:
    def eval(self, text):
        yield from enumerate(filter(None, re.split(r"[.!;]+\s*", text)), 1)


spark.udtf.register("sentences", Sentences)
reviews.createOrReplaceTempView("reviews")
spark.sql("SELECT id, s.* FROM reviews, LATERAL sentences(text) s WHERE stars < 3 ORDER BY ALL").show(truncate=False)

mood = F.udf(
    lambda stars, words: {"stars": stars, "mood": words.count("great") - words.count("leaks")}, "map<string,int>"
)
written = Observation()
scored = reviews.select("id", "product", mood("stars", "words").alias("score"))
scored.observe(written, F.count("*").alias("rows")).repartition(2, "product").write.parquet(f"{sys.argv[1]}/scored")
print(
    written.get,
    spark.read.parquet(f"{sys.argv[1]}/scored").agg(F.sum("score.mood"), F.mode("score.stars", True)).first(),
)
spark.stop()
