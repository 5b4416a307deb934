"""The example in docs/tables.md turns CSV on a real S3 server into partitioned Parquet, whatever befalls a task."""

import gzip
from pathlib import Path

import pyarrow.dataset as ds
import pytest
import yaml

from e2e.harness.application import Application
from e2e.harness.cluster import apply, gateway, kubectl, profile
from e2e.harness.faults import DEBUG_LOG, events
from e2e.harness.lake import lake_for_pods
from e2e.harness.manual import example_file
from e2e.harness.s3 import ACCESS_KEY, PORT, SECRET_KEY

SMALL_FILES, SMALL_ROWS, DAYS = 40, 500, 3
# One task lasts many times longer than the others, so that it is run twice.
LARGE_ROWS = {"dev": 600_000, "release": 6_000_000}
SPECULATION = {"": "true", ".quantile": "0.5", ".multiplier": "1", ".minTaskRuntime": "0", ".interval": "20ms"}


def put_input(objects: Path) -> int:
    """Writes the script and the CSV files, and returns the number of rows."""
    (objects / "jobs").mkdir()
    (objects / "jobs/orders.sql").write_text(example_file("tables.md", "orders.sql"))
    (objects / "raw/orders").mkdir(parents=True)
    start = 0
    for number, count in enumerate([SMALL_ROWS] * SMALL_FILES + [LARGE_ROWS[profile()]]):
        lines = "".join(f"{row},2026-01-0{1 + row % DAYS},0.50\n" for row in range(start, start + count))
        (objects / f"raw/orders/{number:02}.csv.gz").write_bytes(gzip.compress(f"id,day,amount\n{lines}".encode(), 1))
        start += count
    return start


def test_every_row_is_there_once_with_an_executor_killed_and_speculation_on(
    tmp_path: Path, tmp_path_factory: pytest.TempPathFactory
) -> None:
    count = put_input(tmp_path)
    spec = yaml.safe_load(example_file("tables.md", "orders.yaml"))["spec"]
    spec["hadoopConf"]["fs.s3a.endpoint"] = f"http://{gateway()}:{PORT}"
    spec["sparkConf"] = {f"spark.speculation{key}": value for key, value in SPECULATION.items()}
    spec["sparkConf"]["spark.sql.files.maxPartitionBytes"] = "1m"
    spec["driver"]["env"] = [DEBUG_LOG]
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "lake"}, "stringData": keys})

    with lake_for_pods(tmp_path, tmp_path_factory.mktemp("s3")) as download:
        application = Application.submit("orders", spec)
        with application.follow_logs() as log:
            victim = next(event.executor for event in events(log) if event.kind == "task finished")
        kubectl("delete", "pods", f"--selector=spark-exec-id={victim}", "--wait=false", "--force")
        application.await_completion()
        download("orders")
    kubectl("delete", "secret", "lake")

    logs = application.logs()
    write = logs.partition("committed a write")[0]
    assert [event.executor for event in events(write.splitlines()) if event.kind == "executor lost"] == [victim]
    assert "speculative=true" in write
    assert SECRET_KEY not in logs + kubectl("get", "sparkapplications,pods,configmaps,events", "--output=yaml")
    assert application.tables() == [[["orders", "total"], [str(count), f"{count / 2:.2f}"]]]

    written = ds.dataset(tmp_path / "orders", partitioning="hive").to_table().sort_by("id").to_pydict()
    assert written["id"] == list(range(count))
    assert written["day"] == [f"2026-01-0{1 + row % DAYS}" for row in range(count)]
    assert (tmp_path / "orders/_SUCCESS").exists()
