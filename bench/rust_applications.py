"""The Rust examples beside their Java forms on Apache Spark, with the same input and answers."""

import os
import random
import re
import shutil
import string
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

from bench.report import Checklist, progress
from e2e.harness.paths import ROOT, binary
from e2e.harness.process import run

MASTER = "local[2]"
CLUSTER_MASTER = "local-cluster[2,1,4096]"
# A shorter run would time the JVM's warm-up.
LEAST_SPARK_SECONDS = 30
SPARK_CONF = {
    "spark.driver.memory": "8g",
    "spark.driver.host": "127.0.0.1",
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.ui.enabled": "false",
    # Two lines for each task would be much of an empty task's cost.
    "spark.log.level": "WARN",
}
POINTS = 16_000_000_000
TASKS = 100_000
# Each file is below the 32 MiB at which Spark cuts a local one, so both engines get the same partitions.
WORD_FILES, WORDS_PER_FILE, VOCABULARY = 110, 4_000_000, 50_000
LINK_FILES, LINKS, LINKS_PER_PAGE, ITERATIONS = 4, 4_000_000, 10, 10


@dataclass
class Case:
    """One program. `arguments` makes its input in a folder, at a scale."""

    label: str
    target: float
    arguments: Callable[[Path, float], list[str]]
    least_spark_seconds: float = LEAST_SPARK_SECONDS


def word_count(folder: Path, scale: float) -> list[str]:
    """Writes lines of twelve words, whose frequencies follow Zipf's law. The files are links to one."""
    dice = random.Random(1)
    vocabulary = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(2, 10))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    words = dice.choices(vocabulary, cum_weights=weights, k=WORDS_PER_FILE)
    (folder / "0").write_text("".join(" ".join(words[at : at + 12]) + "\n" for at in range(0, len(words), 12)))
    for copy in range(1, round(WORD_FILES * scale)):
        (folder / str(copy)).hardlink_to(folder / "0")
    return ["word-count", str(folder)]


def pagerank(folder: Path, scale: float) -> list[str]:
    """Writes random links, more of which lead to the pages with low numbers."""
    dice, links = random.Random(2), max(1000, round(LINKS * scale))
    pages = links // LINKS_PER_PAGE
    for file in range(LINK_FILES):
        lines = (f"{dice.randrange(pages)} {int(pages * dice.random() ** 2)}\n" for _ in range(links // LINK_FILES))
        (folder / str(file)).write_text("".join(lines))
    return ["pagerank", str(folder), str(ITERATIONS)]


CASES = [
    Case(f"{TASKS:,} empty tasks", 10, lambda _, scale: ["empty-tasks", str(max(1, round(TASKS * scale)))], 0),
    Case("Pi", 5, lambda _, scale: ["pi", str(max(1, round(POINTS * scale))), "16"]),
    Case("Word count", 5, word_count),
    Case("PageRank", 5, pagerank),
]


def compile_java(folder: Path) -> Path:
    """Builds the Java forms against the jars that come with PySpark."""
    pyspark = find_spec("pyspark")
    if pyspark is None or pyspark.origin is None:
        raise RuntimeError("PySpark is not installed: run e2e/install python spark")
    jars, classes, jar = Path(pyspark.origin).parent / "jars", folder / "classes", folder / "examples.jar"
    run("javac", "--release", "17", "-proc:none", "-cp", jars / "*", "-d", classes, ROOT / "bench/spark/Examples.java")
    run("jar", "--create", "--file", jar, "-C", classes, ".")
    return jar


def time_spark(jar: Path, arguments: list[str]) -> tuple[float, str]:
    """The seconds that the jobs take, without Spark's start and stop, and the answer."""
    conf = [flag for key, value in SPARK_CONF.items() for flag in ("--conf", f"{key}={value}")]
    done = run("spark-submit", "--master", MASTER, *conf, "--class", "Examples", jar, *arguments)
    [seconds] = re.findall(r"job_seconds=(\S+)", done.stderr)
    return float(seconds), done.stdout


def time_firesteel(profile: str, master: str, arguments: list[str], answer: str) -> float:
    """The seconds that the whole process takes. Its answer must be Spark's."""
    with tempfile.NamedTemporaryFile("w") as properties:
        properties.write(f"spark.master={master}\nspark.driver.memory=8g\nspark.executor.memory=4g\n")
        properties.flush()
        command = ["env", f"SPARK_PROPERTIES_FILE={properties.name}", os.fspath(binary("firesteel-examples", profile))]
        start = time.perf_counter()
        output = run(*command, *arguments).stdout
        seconds = time.perf_counter() - start
    if output != answer:
        raise RuntimeError(f"{arguments[0]} on {master} printed\n{output}but Apache Spark printed\n{answer}")
    return seconds


def measure(profile: str, scale: float) -> Checklist:
    """Times each program on both engines, one after the other. Inputs are `scale` times the full size."""
    report = Checklist("Rust beside Java on Spark")
    with tempfile.TemporaryDirectory() as name:
        jar, inputs = compile_java(Path(name)), Path(name) / "inputs"
        for case in CASES:
            progress(case.label)
            inputs.mkdir()
            arguments = case.arguments(inputs, scale)
            spark, answer = time_spark(jar, arguments)
            local, cluster = (time_firesteel(profile, it, arguments, answer) for it in (MASTER, CLUSTER_MASTER))
            shutil.rmtree(inputs)
            least = f"at least {case.least_spark_seconds} s" if case.least_spark_seconds else ""
            report.add(f"{case.label}: Spark", f"{spark:.2f} s", least, met=spark >= case.least_spark_seconds)
            figure = f"{local:.2f} s, {spark / local:.1f}x"
            report.add(f"{case.label}: Firesteel", figure, f"at least {case.target}x", met=spark / local >= case.target)
            report.add(f"{case.label}: on `{CLUSTER_MASTER}`", f"{cluster:.2f} s, {spark / cluster:.1f}x")
    return report
