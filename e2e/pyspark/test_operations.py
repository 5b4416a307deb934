"""Results on their way to the client, and clients that stop listening."""

import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import Observation, Window
from pyspark.sql import functions as F
from pyspark.sql.connect import proto
from pyspark.sql.connect.session import SparkSession

from e2e.harness.connect import Server, serve

Connect = Callable[[str], SparkSession]
ENDLESS = "SELECT sum(id % 7) FROM range(1000000000000000)"


@pytest.fixture(scope="module")
def one_core() -> Iterator[Server]:
    """A server that can answer a query only once the task of an endless one has been freed."""
    with serve("local[1]", conf={"spark.connect.execute.manager.detachedTimeout": "200ms"}) as server:
        yield server


def start(spark: SparkSession, query: str) -> tuple[proto.ExecutePlanRequest, grpc.Call]:
    """Starts a query by hand, so that the test decides what is read and released."""
    request = spark.client._execute_plan_request_with_metadata(str(uuid.uuid4()))
    request.plan.root.sql.query = query
    request.request_options.add().reattach_options.reattachable = True
    responses = spark.client._stub.ExecutePlan(request)
    responses.initial_metadata()
    return request, responses


def reattach(spark: SparkSession, request: proto.ExecutePlanRequest, last: str | None) -> grpc.Call:
    ids = {"session_id": request.session_id, "user_context": request.user_context, "operation_id": request.operation_id}
    return spark.client._stub.ReattachExecute(proto.ReattachExecuteRequest(**ids, last_response_id=last))


def await_busy(other: SparkSession) -> None:
    """Waits until an endless query holds the core, which shows in a query of `other` getting no turn."""
    with ThreadPoolExecutor() as pool:
        while True:
            probe = pool.submit(other.range(1).collect)
            time.sleep(0.5)
            if other.interruptAll() and probe.exception():
                return


def test_an_interrupt_frees_the_tasks_of_its_tag(one_core: Server, connect: Connect) -> None:
    spark, other = connect(one_core.url), connect(one_core.url)

    def run_tagged() -> None:
        spark.addTag("slow")
        spark.sql(ENDLESS).collect()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_tagged)
        await_busy(other)
        assert (spark.interruptTag("other"), other.interruptTag("slow")) == ([], [])
        assert len(spark.interruptTag("slow")) == 1
        with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
            running.result()
    assert spark.range(3).count() == 3


def test_a_client_that_dies_frees_its_tasks(one_core: Server, connect: Connect) -> None:
    script = f"""
from pyspark.sql.connect.session import SparkSession
endless = SparkSession("{one_core.url}").sql("{ENDLESS}")
print(flush=True)
endless.collect()"""
    spark = connect(one_core.url)
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout is not None
            client.stdout.readline()
            await_busy(spark)
        finally:
            client.kill()
    assert spark.range(3).count() == 3


def test_stopping_a_session_frees_its_tasks(one_core: Server, connect: Connect) -> None:
    spark, other = connect(one_core.url), connect(one_core.url)
    _, responses = start(spark, ENDLESS)
    await_busy(other)
    spark.client.release_session()
    assert "OPERATION_CANCELED" in responses.details()
    assert other.range(3).count() == 3


def test_an_abandoned_operation_is_not_run_again(one_core: Server, connect: Connect) -> None:
    spark, other = connect(one_core.url), connect(one_core.url)
    request, responses = start(spark, ENDLESS)
    await_busy(other)
    responses.cancel()
    assert other.range(3).count() == 3
    # The client would answer OPERATION_NOT_FOUND by sending its request again.
    assert "INVALID_HANDLE.OPERATION_ABANDONED" in reattach(spark, request, None).details()


def test_a_client_goes_on_where_its_connection_broke(spark: SparkSession) -> None:
    rows = 4_000_000
    request, responses = start(spark, f"SELECT id FROM range({rows})")
    received = [next(responses)]
    while not received[-1].HasField("result_complete"):
        responses.cancel()
        responses = reattach(spark, request, received[-1].response_id)
        received.append(next(responses))
    assert len(received) > 3
    ids = pa.concat_tables(pa.ipc.open_stream(it.arrow_batch.data).read_all() for it in received[:-1])["id"]
    assert (ids.to_numpy() == range(rows)).all()


def test_a_result_larger_than_memory_streams(connect: Connect) -> None:
    rows, width = 4_000_000, 32
    with serve("local[2]", conf={"spark.driver.memory": "128m", "spark.driver.maxResultSize": "64m"}) as server:
        spark = connect(server.url)
        frame = spark.range(rows).select(*(F.col("id").alias(f"c{index}") for index in range(width)))
        tables = spark.client.to_table_as_iterator(frame._plan.to_proto(spark.client), {})
        assert sum(pc.sum(it["c31"]).as_py() for it in tables if isinstance(it, pa.Table)) == rows * (rows - 1) // 2
        assert server.peak_memory() < rows * width * 8 / 2


def test_local_data_beyond_its_share_of_memory_is_read_back_from_disk(connect: Connect) -> None:
    with serve("local[2]", conf={"spark.driver.memory": "128m"}) as server:
        spark = connect(server.url)
        for letters in "abcde", "fghij", "klmno", "pqrst":
            table = pa.table({"text": [letter * 3_000_000 for letter in letters]})
            ends = spark.createDataFrame(table).selectExpr("left(text, 1) || right(text, 1)").collect()
            assert ends == [(letter * 2,) for letter in letters]


def test_a_row_larger_than_a_message_arrives(spark: SparkSession) -> None:
    size = 130 << 20
    text = F.repeat(F.repeat(F.lit("x"), 1 << 10), F.col("id") + (size >> 10))
    assert pc.binary_length(spark.range(1).select(text).toArrow()[0]).to_pylist() == [size]


def test_cached_rows_are_read_and_not_computed_again(spark: SparkSession, tmp_path: Path) -> None:
    spark.range(1000).write.parquet(str(tmp_path / "numbers"))
    numbers = spark.read.parquet(str(tmp_path / "numbers")).cache()
    assert numbers.count() == 1000
    shutil.rmtree(tmp_path / "numbers")
    assert numbers.filter("id < 10").agg(F.sum("id")).collect() == [(45,)]
    with pytest.raises(PySparkException, match="FAILED_READ_FILE"):
        numbers.unpersist().agg(F.sum("id")).collect()


def test_metrics_are_observed_while_rows_are_written(spark: SparkSession, tmp_path: Path) -> None:
    observation = Observation()
    numbers = spark.range(100).observe(observation, F.count("*").alias("rows"), F.max("id"))
    numbers.filter("id < 10").write.parquet(str(tmp_path / "few"))
    assert observation.get == {"rows": 100, "max(id)": 99}
    assert spark.read.parquet(str(tmp_path / "few")).count() == 10


def test_any_operator_can_be_cached(spark: SparkSession) -> None:
    numbers = spark.range(6).withColumn("k", F.col("id") % 2)
    frames = [
        numbers.groupBy("k").count(),
        numbers.withColumn("n", F.col("k") + 1).filter("n > 1").sort(F.desc("id")).limit(2),
        numbers.withColumn("n", F.sum("id").over(Window.partitionBy("k"))),
        numbers.join(numbers.select("k").distinct(), "k", "outer").union(numbers).repartition(3, "k"),
        numbers.select(F.explode(F.array("id", "k")), F.rand(1), numbers.select(F.max("id")).scalar()),
        spark.sql("SELECT * FROM VALUES (1), (2)"),
    ]
    for frame in frames:
        expected = sorted(frame.collect())
        assert [sorted(frame.cache().collect()) for _ in range(2)] == [expected, expected]
        assert sum(frame.sameSemantics(other) for other in frames) == 1


def test_the_same_files_read_with_other_options_are_another_frame(spark: SparkSession, tmp_path: Path) -> None:
    (tmp_path / "rows.csv").write_text("a;b\nc;d\n")
    frames = [
        spark.read.schema("x string").options(**options).csv(str(tmp_path)).cache()
        for options in ({}, {"sep": ";"}, {"header": "true"})
    ]
    assert [[row.x for row in frame.collect()] for frame in frames] == [["a;b", "c;d"], ["a", "c"], ["c;d"]]
    assert [frames[0].sameSemantics(other) for other in frames] == [True, False, False]


def test_a_cache_keeps_random_values_until_the_rows_under_it_change(spark: SparkSession, tmp_path: Path) -> None:
    spark.range(2).write.parquet(str(tmp_path / "rows"))
    spark.sql(f"CREATE TEMPORARY VIEW rows USING parquet OPTIONS (path '{tmp_path}/rows')")
    drawn = spark.sql("SELECT id, rand(), uuid() FROM rows").cache()
    drawn.createTempView("drawn")
    first = sorted(drawn.collect())
    assert sorted(drawn.collect()) == sorted(spark.table("drawn").collect()) == first
    spark.sql("INSERT INTO rows VALUES (2)")
    assert [spark.table("drawn").count(), drawn.count()] == [3, 3]


def test_a_cached_table_sees_the_changes_of_others_once_it_is_refreshed(spark: SparkSession, tmp_path: Path) -> None:
    spark.range(2).write.saveAsTable("changing", path=str(tmp_path / "rows"))
    spark.sql("CACHE TABLE changing")
    shutil.rmtree(tmp_path / "rows")
    assert spark.table("changing").count() == 2
    spark.catalog.refreshTable("changing")
    assert spark.table("changing").count() == 0
    spark.sql("DROP TABLE changing")
