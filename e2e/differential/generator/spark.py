"""Apache Spark's answers, from a cache on disk or from Oracle.java."""

import json
import os
import socket
import sqlite3
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TextIO

import pyspark

from e2e.differential.generator.answer import Answer, Question
from e2e.harness.connect import running
from e2e.harness.paths import CACHE

FOLDER = CACHE / f"spark-answers-{pyspark.__version__}"
SOCKET = FOLDER / "socket"
# A statement reads a few rows once, so one task that interprets it is many times cheaper than generated code.
CONF = {
    "spark.broadcast.compress": "false",
    "spark.buffer.pageSize": "256k",
    "spark.driver.host": "127.0.0.1",
    "spark.executor.killOnFatalError.depth": "0",
    "spark.log.level": "OFF",
    "spark.shuffle.compress": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.ui.enabled": "false",
}
COMPILED = {
    "spark.sql.codegen.factoryMode": "FALLBACK",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation",
    # The radix sort moves a row for each NULL key, so `first` sees another order in an aggregation that sorts.
    "spark.sql.sort.enableRadixSort": "false",
}
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xmn512m -Xss8m"
# Without these checks, element_at(array, -2147483648) reads outside the array and can crash the JVM.
JAVA_OPTIONS += " -ea:org.apache.spark.sql.catalyst.expressions.UnsafeArrayData"


@contextmanager
def oracle() -> Iterator[subprocess.Popen[str]]:
    """Runs the JVM that answers at SOCKET."""
    home = Path(pyspark.__file__).parent
    FOLDER.mkdir(parents=True, exist_ok=True)
    SOCKET.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as classes:
        source = Path(__file__).with_name("Oracle.java")
        subprocess.run(["javac", "-proc:none", "-cp", f"{home}/jars/*", "-d", classes, source], check=True)
        command = [f"{home}/bin/spark-submit", "--master=local[4]", "--driver-memory=2g", "--class=Oracle"]
        command += [f"--driver-class-path={classes}", f"--driver-java-options={JAVA_OPTIONS}"]
        command += [*(f"--conf={key}={value}" for key, value in CONF.items()), "spark-internal", os.fspath(SOCKET)]
        with running(command, {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}, subprocess.PIPE) as process:
            assert process.stdout is not None
            assert "listening\n" in process.stdout, "Spark did not start"
            yield process


class Spark(ExitStack):
    """For an answer that is not in the cache, it uses the oracle that is running, or else starts one."""

    def __init__(self) -> None:
        super().__init__()
        FOLDER.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(FOLDER / "answers.sqlite", timeout=60, isolation_level=None, check_same_thread=False)
        self.cache = self.enter_context(closing(cache))
        self.cache.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer TEXT)"
        )
        self.lock = threading.Lock()
        self.streams: dict[int, TextIO] = {}

    def connect(self) -> TextIO:
        with self.lock, socket.socket(socket.AF_UNIX) as connection:
            if connection.connect_ex(os.fspath(SOCKET)) != 0:
                self.enter_context(oracle())
                connection.connect(os.fspath(SOCKET))
            return self.enter_context(connection.makefile("rw", encoding="utf-8", newline="\n"))

    def answer(self, question: Question) -> Answer:
        line = json.dumps({"sql": question.sql, "conf": question.conf | (COMPILED if question.is_compiled else {})})
        with self.lock:
            found = self.cache.execute("SELECT answer FROM answers WHERE question = ?", [line]).fetchone()
        if found:
            return Answer(**json.loads(found[0]))
        if (thread := threading.get_ident()) not in self.streams:
            self.streams[thread] = self.connect()
        print(line, file=self.streams[thread], flush=True)
        text = self.streams[thread].readline()
        assert text, f"Spark died on {line}"
        with self.lock:
            self.cache.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", [line, text])
        return Answer(**json.loads(text))


if __name__ == "__main__":
    with oracle() as jvm:
        print(f"Spark answers at {SOCKET} until this is interrupted.", flush=True)
        jvm.wait()
