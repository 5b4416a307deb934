"""Runs on Apache Spark: prints the result of the query that is its argument."""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    spark = SparkSession.builder.getOrCreate()
    spark.sql(sys.argv[1]).show(truncate=False)
    spark.stop()
