"""Records Apache Spark's answers to TPC-DS at scale factor 1.

python -m e2e.long.record_tpcds
"""

from pathlib import Path

from pyspark.sql import SparkSession

from bench import peers
from e2e.harness import tpcds
from e2e.harness.tpch import Tpch

ANSWERS = Path(__file__).with_name("tpcds_sf1.txt")


def main() -> None:
    with peers.server("Spark") as server, ANSWERS.open("w", buffering=1) as answers:
        spark = SparkSession.builder.remote(server.url).create()
        tpcds.make_views(spark, Tpch("release").tables(tpcds=True))
        for name, query in tpcds.queries().items():
            answers.write(f"{name}: {tpcds.answer(spark, query)}\n")
        spark.stop()


if __name__ == "__main__":
    main()
