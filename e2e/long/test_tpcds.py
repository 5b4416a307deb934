"""All 99 TPC-DS queries at scale factor 1 give Apache Spark's rows, names and types."""

from pyspark.sql import SparkSession

from e2e.harness import tpcds
from e2e.harness.connect import serve
from e2e.harness.tpch import Tpch
from e2e.long.record_tpcds import ANSWERS


def test_on_executor_processes():
    with serve("local-cluster[2,1,2048]") as server:
        spark = SparkSession.builder.remote(server.url).create()
        tpcds.make_views(spark, Tpch("release").tables(tpcds=True))
        ours = [f"{name}: {tpcds.answer(spark, query)}" for name, query in tpcds.queries().items()]
        spark.stop()
    assert ours == ANSWERS.read_text().splitlines()
