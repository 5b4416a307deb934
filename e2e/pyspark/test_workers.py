"""The processes that run Python functions: how they are reused, and how they fail and end."""

import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pyarrow.compute as pc
import pytest
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.connect.session import SparkSession

from e2e.harness.connect import Server, serve

Connect = Callable[[str], SparkSession]


@pytest.fixture(scope="module")
def one_core() -> Iterator[Server]:
    with serve("local[1]") as server:
        yield server


def value(spark: SparkSession, function: Callable[[], object], kind: str = "long") -> object:
    return spark.range(0, 1, 1, 1).select(F.udf(function, kind)()).collect()[0][0]


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stuck(folder: Path) -> Callable[[], None]:
    """A function that starts a child, names both processes in `folder`, and never lets go of the interpreter."""

    def function() -> None:
        for pid in (subprocess.Popen(["sleep", "600"]).pid, os.getpid()):
            (folder / str(pid)).touch()
        re.match(r"(a+)+$", "a" * 100 + "b")

    return function


def await_stuck(folder: Path) -> list[int]:
    wait_until(lambda: len(list(folder.iterdir())) == 2)
    return [int(file.name) for file in folder.iterdir()]


def test_a_worker_serves_its_session_again_and_no_other(one_core: Server, connect: Connect) -> None:
    spark = connect(one_core.url)
    first = value(spark, lambda: os.getpid())
    assert len(spark.range(100_000).mapInArrow(lambda batches: batches, "id long").take(1)) == 1
    assert value(spark, lambda: os.getpid()) == first
    assert value(connect(one_core.url), lambda: os.getpid()) != first


def test_an_exception_comes_with_its_traceback(spark: SparkSession) -> None:
    def deep_inside() -> None:
        raise KeyError("x" * 5000 + " is missing")

    with pytest.raises(PythonException, match=r"(?s)Traceback.*deep_inside.*KeyError.* is missing"):
        value(spark, lambda: deep_inside())


@pytest.mark.parametrize("crash", [lambda: os._exit(3), lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_a_crash_fails_only_the_query(one_core: Server, connect: Connect, crash: Callable[[], None]) -> None:
    spark = connect(one_core.url)
    with pytest.raises(PySparkException, match=r"exited unexpectedly \(crashed\)"):
        value(spark, crash)
    assert value(spark, lambda: 1) == 1


def test_a_task_whose_worker_crashed_is_tried_again(spark: SparkSession) -> None:
    from pyspark import TaskContext

    assert value(spark, lambda: TaskContext.get().attemptNumber() or os._exit(1)) == 1


def test_standard_streams_do_not_reach_the_executor(spark: SparkSession) -> None:
    def noisy() -> int:
        print("B" * 100)
        os.write(1, b"X\xff\xff")
        return len(sys.stdin.read())

    assert value(spark, noisy) == 0


def test_an_interrupt_ends_the_worker(spark: SparkSession, tmp_path: Path) -> None:
    with ThreadPoolExecutor() as pool:
        running = pool.submit(value, spark, stuck(tmp_path))
        pids = await_stuck(tmp_path)
        spark.interruptAll()
        assert "OPERATION_CANCELED" in str(running.exception())
    wait_until(lambda: not any(map(is_running, pids)))


def test_workers_do_not_outlive_a_killed_executor(connect: Connect, tmp_path: Path) -> None:
    with serve("local[1]") as server, ThreadPoolExecutor() as pool:
        spark = connect(server.url)
        pool.submit(value, spark, stuck(tmp_path))
        pids = await_stuck(tmp_path)
        server.process.kill()
        wait_until(lambda: not any(map(is_running, pids)))


def test_another_version_of_python_is_named(spark: SparkSession) -> None:
    column = F.udf(lambda: 1)()
    with patch.object(column._expr._function, "_python_ver", "2.7"), pytest.raises(PythonException) as raised:
        spark.range(1).select(column).collect()
    assert "PYTHON_VERSION_MISMATCH" in str(raised.value)
    assert "the client is Python 2.7" in str(raised.value)


def test_a_missing_python_is_named(connect: Connect) -> None:
    with (
        serve("local[1]", conf={"spark.pyspark.python": "/no/python"}) as server,
        pytest.raises(PySparkException, match="Cannot start the Python worker /no/python"),
    ):
        value(connect(server.url), lambda: 1)


def test_a_session_s_files_reach_its_workers_alone(cluster: Server, connect: Connect, tmp_path: Path) -> None:
    (tmp_path / "rates.py").write_text("VAT = 19")
    (tmp_path / "note.txt").write_text("hello")
    with zipfile.ZipFile(tmp_path / "shop.zip", "w") as archive:
        archive.writestr("shop/__init__.py", "NAME = 'corner'")

    def read() -> str:
        from pyspark import SparkFiles

        return f"{__import__('rates').VAT} {__import__('shop').NAME} {Path(SparkFiles.get('note.txt')).read_text()}"

    spark = connect(cluster.url)
    spark.addArtifacts(str(tmp_path / "rates.py"), str(tmp_path / "shop.zip"), pyfile=True)
    spark.addArtifacts(str(tmp_path / "note.txt"), file=True)
    assert value(spark, read, "string") == "19 corner hello"
    with pytest.raises(PythonException, match="No module named 'rates'"):
        value(connect(cluster.url), read, "string")


def test_a_filter_with_no_column_stays_after_the_function(spark: SparkSession) -> None:
    sizes = spark.range(0, 1000, 1, 1).mapInPandas(lambda frames: (it * 0 + len(it) for it in frames), "id long")
    assert sizes.where(F.udf(lambda: os.urandom(1)[0] < 128, "boolean")()).distinct().collect() == [(1000,)]


def test_equal_floats_are_one_group(spark: SparkSession) -> None:
    rows = spark.createDataFrame([(-0.0,), (float("nan"),), (0.0,), (-float("nan"),), (None,)], "v double")
    sizes = rows.groupBy("v").applyInPandas(lambda group: pd.DataFrame([len(group)]), "n int")
    assert sorted(sizes.collect()) == [(1,), (2,), (2,)]


def test_arrow_has_instants_in_the_session_s_zone(spark: SparkSession) -> None:
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    hour = F.arrow_udf(lambda instants: pc.hour(instants), "long")
    assert spark.sql("SELECT TIMESTAMP'2020-01-01 00:00:00Z' at").select(hour("at")).collect() == [(9,)]


def test_further_columns_of_a_batch_are_passed_over(spark: SparkSession) -> None:
    wider = spark.range(2).mapInArrow(lambda batches: (it.append_column("x", it[0]) for it in batches), "id long")
    assert wider.collect() == [(0,), (1,)]


def test_a_function_filters_files(spark: SparkSession, tmp_path: Path) -> None:
    spark.range(20).withColumn("part", F.col("id") % 4).write.partitionBy("part").parquet(str(tmp_path / "t"))
    is_odd, is_small = F.udf(lambda it: it % 2 == 1, "boolean"), F.udf(lambda it: it < 6, "boolean")
    rows = spark.read.parquet(str(tmp_path / "t")).where(is_odd("part")).where(is_small("id")).collect()
    assert sorted(row.id for row in rows) == [1, 3, 5]


def test_what_is_missing_is_refused_by_name(spark: SparkSession) -> None:
    @F.pandas_udf("double")
    def mean(values: pd.Series) -> float:
        return values.mean()

    rows = spark.range(3)
    refused: dict[str, DataFrame] = {
        "bounded number of rows": rows.select(mean("id").over(Window.orderBy("id"))),
    }
    for name, frame in refused.items():
        with pytest.raises(PySparkException, match=f"does not support .*{name}"):
            frame.collect()
