"""The three engines that are compared, each as a Spark Connect server behind the same PySpark client."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from e2e.harness.connect import Server, apache_spark, await_port, free_port, running, serve

T = TypeVar("T")

ENGINES = ["Spark", "Sail", "Firesteel"]
CORES = len(os.sched_getaffinity(0))
MEMORY = {"spark.driver.memory": "8g", "spark.driver.maxResultSize": "0"}
# Deep plans need deep stacks.
STACK_MEGABYTES = 256
SPARK_CONF = MEMORY | {
    "spark.driver.extraJavaOptions": f"-Xss{STACK_MEGABYTES}m -XX:+UseParallelGC",
    "spark.connect.grpc.marshallerRecursionLimit": "100000",
    "spark.ui.showConsoleProgress": "false",
    # Each of these saves it time: no more tasks than cores, no checksum files, one rename for each file, and no job
    # just to list files.
    "spark.sql.shuffle.partitions": str(CORES),
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000000",
}
# How long a client may take to start, and an engine to give up work that has been interrupted.
START_SECONDS, STOP_SECONDS = 120, 3


@contextmanager
def sail(cluster: bool) -> Iterator[Server]:
    port = free_port()
    command = [str(Path(sys.executable).with_name("sail")), "spark", "server", f"--port={port}"]
    env = {"RUST_LOG": "off", "SAIL_RUNTIME__STACK_SIZE": str(STACK_MEGABYTES << 20)}
    env["SAIL_OPTIMIZER__ENABLE_JOIN_REORDER"] = "true"
    if cluster:
        env |= {"SAIL_MODE": "local-cluster", "SAIL_CLUSTER__WORKER_INITIAL_COUNT": str(CORES)}
    with running(command, env, subprocess.DEVNULL) as process:
        yield await_port(Server(port, process))


def server(engine: str, cluster: bool = False) -> AbstractContextManager[Server]:
    """The server of one of `ENGINES`, with all cores. Firesteel's is that of the cargo profile $PROFILE."""
    master = f"local-cluster[{CORES},1,6144]" if cluster else f"local[{CORES}]"
    return {"Spark": apache_spark(master, SPARK_CONF), "Sail": sail(cluster), "Firesteel": serve(master, conf=MEMORY)}[
        engine
    ]


@dataclass
class Failure:
    """Why an engine has no figure, in a few words."""

    reason: str

    def __str__(self) -> str:
        return self.reason


class Peer:
    """A server, and a client in a process of its own. Both are replaced if they break, and end with the `with`."""

    def __init__(self, engine: str, profile: str, cluster: bool = False) -> None:
        os.environ.update(SPARK_CONNECT_MODE_ENABLED="1", PROFILE=profile)
        self.engine, self.cluster, self._running = engine, cluster, ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._client = stack.enter_context(multiprocessing.get_context("spawn").Pool(1))
            self._client.apply(_import_client)
            start = time.perf_counter()
            self.server = stack.enter_context(server(self.engine, self.cluster))
            self._client.apply_async(_connect, [self.server.url]).get(START_SECONDS)
            self.seconds_to_first_result = time.perf_counter() - start
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def run(self, work: Callable[..., T], *args: object, limit: float) -> T | Failure:
        """Calls `work(spark, *args)` in the client, for at most `limit` seconds. It must be a module's function."""
        try:
            result: T | Failure = self._client.apply_async(_call, [work, args, limit]).get(limit + STOP_SECONDS)
        except multiprocessing.TimeoutError:
            result = Failure(f"> {limit:g} s")
        if isinstance(result, Failure) and not self._answers():
            self.__exit__()
            self.__enter__()
        return result

    def _answers(self) -> bool:
        probe = self._client.apply_async(_call, [_select_one, (), STOP_SECONDS])
        probe.wait(STOP_SECONDS)
        return probe.ready() and not isinstance(probe.get(), Failure)


# The rest runs in the client's process.


def _import_client() -> None:
    import pyspark.sql.connect.session  # noqa: F401

    # The client walks plans by recursion.
    sys.setrecursionlimit(100_000)


def _session() -> Any:
    from pyspark.sql.connect.session import SparkSession

    return SparkSession.active()


def _connect(url: str) -> None:
    from pyspark.sql.connect.session import SparkSession

    spark = SparkSession(url)
    spark.client.set_retry_policies([])
    SparkSession._set_default_and_active_session(spark)
    _select_one(spark)


def _select_one(spark: Any) -> None:
    assert spark.sql("SELECT 1").collect() == [(1,)]


def _call(work: Callable[..., T], args: tuple[object, ...], limit: float) -> T | Failure:
    """It raises nothing, because PySpark's errors cannot be unpickled."""
    timer = threading.Timer(limit, _session().interruptAll)
    timer.start()
    start = time.perf_counter()
    try:
        return work(_session(), *args)
    except Exception as error:
        if time.perf_counter() - start >= limit:
            return Failure(f"> {limit:g} s")
        print(f"bench: {type(error).__name__}: {error}"[:500], file=sys.stderr, flush=True)
        return Failure("wrong answer" if isinstance(error, AssertionError) else "fails")
    finally:
        timer.cancel()
