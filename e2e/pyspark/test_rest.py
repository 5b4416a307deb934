"""What the REST API of the real command shows of a client's work."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest
from pyspark.errors import ArithmeticException
from pyspark.sql.connect.session import SparkSession

from e2e.harness.connect import free_port, serve
from e2e.harness.engine import start_firesteel
from e2e.harness.rest import Api


def test_a_clients_queries_plans_caches_and_failures(connect: Callable[[str], SparkSession], tmp_path: Path) -> None:
    port = free_port()
    conf = {"spark.ui.enabled": "true", "spark.ui.port": str(port), "spark.my.password": "hunter2"}
    with serve("local-cluster[2,1,512]", conf=conf) as server:
        spark, api = connect(server.url), Api(port)
        query = "SELECT id % 3, count(*) FROM range(0, 1000, 1, 4) GROUP BY 1"
        spark.sql("SET spark.hadoop.fs.s3a.secret.key=hunter2")
        spark.sql(query).collect()
        cached = spark.range(0, 100, 1, 4).filter("id < 50").cache()
        cached.write.parquet(f"{tmp_path}/out")
        with pytest.raises(ArithmeticException):
            spark.sql("SELECT 1 / id FROM range(3)").show()

        executions = api.get("sql")
        assert [(it["description"], it["status"]) for it in executions] == [
            ("SET spark.hadoop.fs.s3a.secret.key=*********(redacted)", "COMPLETED"),
            (query, "COMPLETED"),
            ("range(0, 100).filter().write()", "COMPLETED"),
            ("SELECT 1 / id FROM range(3)\n-- .show()", "FAILED"),
        ]
        rows = {node["nodeName"]: node["rows"] for node in executions[1]["nodes"]}
        assert (rows["Scan"], rows["Exchange"], rows["Collect"]) == (1000, 12, 3)
        assert "DIVIDE_BY_ZERO" in executions[3]["errorMessage"]
        assert [job["jobId"] for job in api.get("jobs?status=failed")] == executions[3]["failedJobIds"]
        [dataset] = api.get("storage/rdd")
        assert (dataset["name"], dataset["numCachedPartitions"]) == ("DataFrame[id]", 4)
        assert sum(stage["outputRecords"] for stage in api.get("stages")) == 50
        everything = json.dumps([api.get(path) for path in ("environment", "jobs", "stages?details=true", "sql")])
        assert "spark.my.password" in everything
        assert "hunter2" not in everything


def test_a_script_shows_the_rows_of_a_task_that_is_still_running() -> None:
    port, endless = free_port(), "SELECT max(hash(id)) FROM range(0, 1000000000000000, 1, 1)"
    conf = {"spark.ui.port": str(port), "spark.executor.heartbeatInterval": "50ms"}
    with start_firesteel("sql", "--master=local", "-e", f"SELECT 1; {endless}", conf=conf) as process:
        assert process.stdout is not None
        process.stdout.readline()
        api = Api(port)
        while not any(node.get("rows") for it in api.get("sql?offset=1") for node in it["nodes"]):
            assert process.poll() is None
        assert [(it["description"], it["status"]) for it in api.get("sql")] == [
            ("SELECT 1", "COMPLETED"),
            (endless, "RUNNING"),
        ]
        assert [step["name"] for step in api.get("startup")][-2:] == ["the first executor", "the first task"]
