"""Runs on Apache Spark: executes a script's statements, and writes each one's time and result as JSON.

spark-submit timed_script.py SCRIPT OUTPUT
"""

import json
import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession


def main(script: Path, output: Path) -> None:
    spark = SparkSession.builder.getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    # A session loads much of itself on first use, and that is start-up too.
    spark.sql("SELECT id % 2, count(*) FROM range(100) GROUP BY 1").collect()
    outcomes = []
    for statement in script.read_text().split(";\n")[:-1]:
        start = time.perf_counter()
        frame = spark.sql(statement)
        rows = frame.collect()
        seconds = time.perf_counter() - start
        outcomes.append({"seconds": seconds, "table": [frame.columns, *rows]})
    output.write_text(json.dumps(outcomes, default=str))
    spark.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
