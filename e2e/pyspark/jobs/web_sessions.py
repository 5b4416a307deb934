"""Parse a web server's log, cut each visitor's hits into sessions, and report a funnel."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

work = Path(sys.argv[1])
(work / "access.log").write_text("""\
10.0.0.1 - ann [30/Mar/2024:23:50:01 +0000] "GET /?utm_source=news&q=red%20shoes HTTP/1.1" 200 512 "Mozilla/5.0 (X11)"
10.0.0.1 - ann [30/Mar/2024:23:58:40 +0000] "GET /item/17 HTTP/1.1" 200 2048 "Mozilla/5.0 (X11)"
10.0.0.1 - ann [31/Mar/2024:01:10:00 +0000] "POST /cart HTTP/1.1" 302 - "Mozilla/5.0 (X11)"
10.0.0.1 - ann [31/Mar/2024:01:12:30 +0000] "POST /checkout HTTP/1.1" 200 90 "Mozilla/5.0 (X11)"
10.0.0.2 - - [31/Mar/2024:09:00:00 +0200] "GET /item/4?utm_source=ads HTTP/2" 404 0 "Mozilla/5.0 (iPhone)"
10.0.0.2 - - [31/Mar/2024:09:29:59 +0200] "GET /item/17 HTTP/2" 200 2048 "Mozilla/5.0 (iPhone)"
10.0.0.9 - - [31/Mar/2024:03:00:00 -0500] "GET /robots.txt HTTP/1.0" 200 12 "FriendlyBot/2.1"
this line was cut sho
""")
LINE = r'^(\S+) \S+ (\S+) \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\S+) "([^"]*)"$'
NAMES = ["ip", "login", "time", "method", "url", "status", "bytes", "agent"]

spark = SparkSession.builder.appName("web_sessions").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "Europe/Berlin")
lines = spark.read.text(str(work / "access.log"))
print("unreadable:", [row.value for row in lines.where(~F.col("value").rlike(LINE)).collect()])

address = F.concat(F.lit("https://shop.test"), "url")
hits = (
    lines.where(F.col("value").rlike(LINE))
    .select(*(F.regexp_extract("value", LINE, at).alias(name) for at, name in enumerate(NAMES, 1)))
    .withColumns(
        {
            "time": F.to_timestamp("time", "dd/MMM/yyyy:HH:mm:ss Z"),
            "login": F.nullif("login", F.lit("-")),
            "status": F.col("status").cast("short"),
            "bytes": F.coalesce(F.col("bytes").try_cast("long"), F.lit(0)),
            "page": F.regexp_replace(F.parse_url(address, F.lit("PATH")), r"/\d+$", "/:id"),
            "source": F.parse_url(address, F.lit("QUERY"), F.lit("utm_source")),
            "search": F.url_decode(F.parse_url(address, F.lit("QUERY"), F.lit("q"))),
        }
    )
    .where(~F.lower("agent").contains("bot"))
    .drop("url", "agent")
    .cache()
)
hits.printSchema()
hits.orderBy("time").show(truncate=False)

visitor = Window.partitionBy("ip").orderBy("time")
pause = F.unix_timestamp("time") - F.unix_timestamp(F.lag("time").over(visitor))
sessions = (
    hits.withColumn("starts", F.when(pause.isNull() | (pause > 1800), 1).otherwise(0))
    .withColumn("session", F.sum("starts").over(visitor))
    .withColumn("source", F.last("source", ignorenulls=True).over(visitor))
    .groupBy("ip", "session")
    .agg(
        F.date_format(F.min("time"), "EEE d MMM HH:mm xxx").alias("began"),
        (F.max("time").cast("long") - F.min("time").cast("long")).alias("seconds"),
        F.min_by("source", "time").alias("source"),
        F.concat_ws(" > ", F.sort_array(F.collect_list(F.struct("time", "page"))).getField("page")).alias("path"),
        F.count_if(F.col("status") >= 400).alias("errors"),
        F.format_number(F.sum("bytes") / 1024, 2).alias("kb"),
    )
)
sessions.orderBy("ip", "session").show(truncate=False)

hits.groupBy(F.session_window("time", "30 minutes"), "ip").count().orderBy("session_window.start").show(truncate=False)
hourly = hits.groupBy(F.window("time", "1 hour").alias("hour")).agg(F.countDistinct("ip"), F.count("*"))
hourly.select("hour.start", *hourly.columns[1:]).orderBy("start").show()
hits.groupBy(F.to_date("time").alias("day")).pivot("page").count().na.fill(0).orderBy("day").show()
spark.stop()
