"""The same PySpark client against three Spark Connect servers: Apache Spark's, Sail's and ours.

`python -m bench.connect ENGINE PROFILE SCALE` times one server.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from bench.report import Checklist, progress
from e2e.harness.connect import Server, apache_spark, await_port, running, serve
from e2e.harness.paths import ROOT

ENGINES = ["Firesteel", "Spark", "Sail"]
ROWS, CALLS = 10_000_000, 1000
MASTER, MEMORY = "local[*]", {"spark.driver.memory": "4g", "spark.driver.maxResultSize": "0"}


@contextmanager
def sail() -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with running(["sail", "spark", "server", f"--port={port}"], {"RUST_LOG": "error"}, subprocess.DEVNULL) as process:
        yield await_port(Server(port, process))


def seconds(work: Callable[[], object], runs: int) -> float:
    """The median of `runs`, after one that warms up."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def time_server(server: AbstractContextManager[Server], scale: float) -> None:
    """Prints a line of JSON for each figure, so that those before a failure are kept."""
    from pyspark.sql import functions as F
    from pyspark.sql.connect.session import SparkSession

    def note(label: str, value: float) -> None:
        print(json.dumps([label, value]), flush=True)

    rows, calls, start = int(ROWS * scale), max(int(CALLS * scale), 1), time.perf_counter()
    with server as started:
        spark = SparkSession(started.url)
        spark.client.set_retry_policies([])
        SparkSession._set_default_and_active_session(spark)
        assert spark.sql("SELECT 1").collect() == [(1,)]
        note("Start to first result", time.perf_counter() - start)
        note("Small query", seconds(lambda: spark.range(1000).groupBy(F.col("id") % 10).count().collect(), 100))

        table = spark.range(rows).selectExpr("id", "id * 0.5D AS half", "string(id % 1000) AS label")
        note(f"toPandas, {rows:,} rows", seconds(table.toPandas, 3))
        data = table.toPandas()

        def upload() -> None:
            # New content each time, because a server keeps what it has been sent.
            data["id"] += 1
            assert spark.createDataFrame(data).agg(F.max("id")).collect() == [(data["id"].iloc[-1],)]

        note(f"createDataFrame, {rows:,} rows", seconds(upload, 3))

        def chain() -> None:
            frame = spark.range(1).toDF("c0")
            for index in range(calls):
                frame = frame.withColumn(f"c{index + 1}", F.col(f"c{index}") + 1)
            assert frame.collect()[0][-1] == calls

        sys.setrecursionlimit(100_000)
        note(f"{calls:,} withColumn calls", seconds(chain, 1))
        spark.stop()


def figures(engine: str, profile: str, scale: float) -> dict[str, float]:
    """Each engine gets a new client. One that fails, or takes over two minutes, lacks its later figures."""
    progress(f"Spark Connect, {engine}")
    command = ["timeout", "-sKILL", "120", sys.executable, "-m", "bench.connect", engine, profile, str(scale)]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=engine == "Firesteel")
    return dict(map(json.loads, done.stdout.splitlines()))


def measure(profile: str, scale: float) -> Checklist:
    ours, *peers = (figures(engine, profile, scale) for engine in ENGINES)
    report = Checklist("PySpark through Spark Connect")
    for label, time_taken in ours.items():
        times = [peer.get(label) for peer in peers]
        shown = ["no result" if it is None else f"{it * 1e3:,.1f} ms" for it in times]
        target = " and ".join(f"{engine} ({it})" for engine, it in zip(ENGINES[1:], shown, strict=True))
        is_ahead = all(it is None or time_taken < it for it in times)
        report.add(label, f"{time_taken * 1e3:,.1f} ms", f"ahead of {target}", met=is_ahead)
    return report


if __name__ == "__main__":
    os.environ.update(SPARK_CONNECT_MODE_ENABLED="1", PROFILE=sys.argv[2])
    servers = [serve(MASTER, conf=MEMORY), apache_spark(MASTER, MEMORY), sail()]
    time_server(servers[ENGINES.index(sys.argv[1])], float(sys.argv[3]))
