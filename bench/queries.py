"""TPC-H at scale factor 1: Apache Spark and Firesteel, on the same files and query text."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from bench.report import Report, progress
from e2e.harness.paths import ROOT, binary
from e2e.harness.process import run
from e2e.harness.tpch import QUERIES, TABLES, Tpch, as_csv

TARGET = 5
MASTER = "local[2]"
CLUSTER_MASTER = "local-cluster[2,1,2048]"
# Every query twice in one session, because a JVM is faster once it has compiled its hot code.
PASSES = [*QUERIES, *QUERIES]
SPARK_CONF = {
    "spark.driver.memory": "8g",
    "spark.driver.host": "127.0.0.1",
    # The default of 200 suits a cluster, and costs two cores dearly.
    "spark.sql.shuffle.partitions": "4",
    "spark.ui.enabled": "false",
}


def run_on_spark(script: Path) -> list[dict[str, Any]]:
    """The `seconds` and the `table` of each query of `script`."""
    progress(f"TPC-H on Apache Spark, {MASTER}")
    output = script.with_suffix(".json")
    conf = [flag for key, value in SPARK_CONF.items() for flag in ("--conf", f"{key}={value}")]
    run("spark-submit", "--master", MASTER, *conf, ROOT / "bench/spark/timed_script.py", script, output)
    return list(json.loads(output.read_text())[TABLES:])


def time_spark(tpch: Tpch, script: Path) -> list[float]:
    """The seconds that each query of `script` takes on Apache Spark, whose answers must be right."""
    outcomes = run_on_spark(script)
    tpch.check(as_csv(outcome["table"] for outcome in outcomes), PASSES)
    return [outcome["seconds"] for outcome in outcomes]


def time_firesteel(tpch: Tpch, script: Path, master: str) -> list[float]:
    """The seconds that each query of `script` takes on Firesteel, whose answers must be right."""
    progress(f"TPC-H on Firesteel, {master}")
    done = run(binary("firesteel", tpch.profile), "sql", "-v", "--master", master, "--format", "csv", "-f", script)
    tpch.check(done.stdout, PASSES)
    times = re.findall(r"statement finished.*\belapsed_ms=([\d.]+)", done.stderr)
    if len(times) != TABLES + len(PASSES):
        raise RuntimeError(f"the log times {len(times)} statements, not {TABLES + len(PASSES)}")
    return [float(milliseconds) / 1000 for milliseconds in times[TABLES:]]


def measure(profile: str) -> Report:
    """Times both engines, one after the other."""
    tpch = Tpch(profile)
    data = tpch.tables()
    for table in data.iterdir():
        table.read_bytes()  # so that neither engine waits for the disk
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "tpch.sql"
        script.write_text(tpch.script(data, queries=PASSES))
        columns = [time_spark(tpch, script), *(time_firesteel(tpch, script, m) for m in (MASTER, CLUSTER_MASTER))]

    report = Report("TPC-H at scale factor 1", [f"Spark {MASTER}", f"Firesteel {MASTER}", CLUSTER_MASTER], TARGET)
    for index, number in enumerate(QUERIES):
        report.add(f"Q{number}", [times[index] for times in columns])
    report.add("All 22", [sum(times[: len(QUERIES)]) for times in columns], headline=True)
    report.add("All 22 again", [sum(times[len(QUERIES) :]) for times in columns])
    return report
