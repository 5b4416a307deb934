"""Reads and writes files through PySpark, on Apache Spark or on a Spark Connect server.

timed_files.py CONF

CONF is a JSON object of settings, with `spark.master` or `spark.remote`. Each line of stdin is a request, in JSON, and
is answered with a line: the seconds, or null if it was stopped at its limit, and the row that it computed.
"""

import json
import sys
import threading
import time
from typing import Any

from pyspark.sql import SparkSession


def carry_out(spark: Any, request: dict[str, Any]) -> list[str]:
    if "source" in request:
        writer = spark.read.parquet(request["source"]).write.format(request["format"]).options(**request["options"])
        (writer.partitionBy("part") if request["partitioned"] else writer).save(request["path"])
        return []
    reader = spark.read.format(request["format"])
    frame = (reader.schema(request["schema"]) if request["schema"] else reader).load(request["path"])
    return list(map(str, frame.selectExpr(*request["totals"]).collect()[0]))


def main(conf: dict[str, str]) -> None:
    spark = SparkSession.builder.config(map=conf).getOrCreate()
    for request in map(json.loads, sys.stdin):
        limit = threading.Timer(request["limit"], spark.interruptAll)
        limit.start()
        start = time.perf_counter()
        try:
            row = carry_out(spark, request)
            print(json.dumps([time.perf_counter() - start, row]), flush=True)
        except Exception:
            if time.perf_counter() - start < request["limit"]:
                raise
            print(json.dumps([None, []]), flush=True)
        finally:
            limit.cancel()
    spark.stop()


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
