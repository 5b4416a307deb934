"""Apache Spark's History Server shows Firesteel's event logs, and Firesteel's shows Apache Spark's."""

import io
import socket
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyspark
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from e2e.harness.application import ONE_ENDLESS_TASK
from e2e.harness.engine import failure, rows, run_sql, start_firesteel
from e2e.harness.history import HistoryServer, history_server, logging_to
from e2e.harness.s3 import await_ready

QUERY = "SELECT id % 3 AS k, count(*) AS n FROM range(0, 3000, 1, 4) GROUP BY 1 ORDER BY 1"
FAILING = "SELECT sum(10 div (id - 5)) FROM range(0, 10, 1, 2)"
SINGLE = {"spark.eventLog.rolling.enabled": "false"}
FORMS = {
    "default": {},
    "plain": SINGLE | {"spark.eventLog.compress": "false"},
    "lz4": {"spark.eventLog.compression.codec": "lz4"},
    "snappy": SINGLE | {"spark.eventLog.compression.codec": "snappy"},
}
NATIVE = [*(f"native-{form}" for form in FORMS), "native-failed", "native-killed", "native-rolled"]
APACHE = [f"apache-{form}" for form in FORMS]
ROLLED_TASKS = 2000

# The fields on which the two servers must agree.
JOB = ["jobId", "status", "submissionTime", "completionTime", "numCompletedTasks", "numFailedTasks", "numActiveTasks"]
STAGE = ["stageId", "attemptId", "name", "status", "numTasks", "numCompleteTasks", "numFailedTasks", "submissionTime"]
STAGE += ["completionTime", "inputRecords", "shuffleReadRecords", "shuffleWriteRecords", "shuffleWriteBytes"]
TASK = ["taskId", "attempt", "partitionId", "status", "executorId", "launchTime", "taskLocality", "speculative"]
EXECUTION = ["id", "status", "submissionTime", "successJobIds", "failedJobIds"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("logs")
    for form, conf in FORMS.items():
        conf = conf | logging_to(folder, f"native-{form}")
        assert len(rows(run_sql("-e", QUERY, conf=conf, master="local-cluster[2,1,256]"))) == 3
    assert "DIVIDE_BY_ZERO" in failure(run_sql("-e", FAILING, conf=logging_to(folder, "native-failed")))
    conf = logging_to(folder, "native-rolled") | {"spark.eventLog.rolling.maxFileSize": "2m"}
    rows(run_sql("-e", f"SELECT max(id % 7) FROM range(0, {ROLLED_TASKS}, 1, {ROLLED_TASKS})", conf=conf))
    assert len(list(folder.glob("eventlog_v2_native-rolled/events_*"))) > 1
    conf = logging_to(folder, "native-killed")
    with history_server(folder) as history, start_firesteel("sql", "-e", ONE_ENDLESS_TASK, conf=conf):
        history.await_api("native-killed/jobs", lambda jobs: jobs and jobs[0]["numActiveTasks"] == 1)
    return folder


@pytest.fixture(scope="module")
def apache_ids(logs: Path) -> dict[str, str]:
    """Runs Apache Spark with each form of log. It chooses the ids itself."""
    ids = {}
    for name, form in zip(APACHE, FORMS.values(), strict=True):
        conf = {"spark.eventLog.compress": "true", "spark.eventLog.compression.codec": "zstd"}
        conf |= {"spark.eventLog.rolling.enabled": "true", "spark.ui.enabled": "false"}
        conf |= {"spark.driver.host": "127.0.0.1"} | form | logging_to(logs, name)
        with SparkSession.builder.master("local[1]").appName(name).config(map=conf).getOrCreate() as spark:
            ids[name] = spark.sparkContext.applicationId
            assert len(spark.sql(QUERY).collect()) == 3
            with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
                spark.sql(FAILING).collect()
    return ids


@pytest.fixture(scope="module")
def theirs(logs: Path, apache_ids: dict[str, str], tmp_path_factory: pytest.TempPathFactory) -> Iterator[HistoryServer]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"spark.history.fs.logDirectory": logs.as_uri(), "spark.history.ui.port": port}
    command = ["env", "SPARK_LOCAL_IP=127.0.0.1", "java", "-cp", f"{Path(pyspark.__file__).parent}/jars/*"]
    command += [
        *(f"-D{key}={value}" for key, value in settings.items()),
        "org.apache.spark.deploy.history.HistoryServer",
    ]
    log, server = tmp_path_factory.mktemp("spark") / "log", HistoryServer(f"http://127.0.0.1:{port}")
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            await_ready(process, log, server.api)
            server.await_api("", lambda found: len(found) == len(NATIVE) + len(apache_ids))
            yield server
        finally:
            process.kill()
    # A line that it cannot read, or that one of its listeners fails on, is told of only here.
    complaints = ("Malformed line", "threw an exception", "Drop unrecognized property")
    assert not [line for line in log.read_text().splitlines() if any(words in line for words in complaints)]


@pytest.fixture(scope="module")
def ours(logs: Path, apache_ids: dict[str, str]) -> Iterator[HistoryServer]:
    with history_server(logs) as server:
        yield server


def only(fields: list[str], found: list[dict[str, Any]]) -> list[list[Any]]:
    return sorted([item.get(field) for field in fields] for item in found)


def test_both_servers_list_every_application_alike(ours: HistoryServer, theirs: HistoryServer) -> None:
    def listed(server: HistoryServer) -> list[list[Any]]:
        found = [application | application["attempts"][0] for application in server.api()]
        return only(["id", "name", "sparkUser", "completed", "startTimeEpoch", "endTimeEpoch"], found)

    assert listed(ours) == listed(theirs)
    assert [found["id"] for found in theirs.api() if not found["attempts"][0]["completed"]] == ["native-killed"]


@pytest.mark.parametrize("name", NATIVE + APACHE)
def test_both_servers_show_the_same_jobs_stages_and_tasks(
    name: str, apache_ids: dict[str, str], ours: HistoryServer, theirs: HistoryServer
) -> None:
    def agreed(fields: list[str], path: str) -> list[list[Any]]:
        path = f"{apache_ids.get(name, name)}/{path}"
        expected = only(fields, theirs.api(path))
        assert only(fields, ours.api(path)) == expected
        return expected

    assert agreed(JOB, "jobs")
    assert agreed(EXECUTION, "sql")
    tasks = [agreed(TASK, f"stages/{stage[0]}/{stage[1]}/taskList?length=10000") for stage in agreed(STAGE, "stages")]
    assert max(map(len, tasks)) >= (ROLLED_TASKS if name == "native-rolled" else 1)


@pytest.mark.parametrize("name", ["native-default", "native-plain"])
def test_sparks_pages_show_a_native_run(name: str, theirs: HistoryServer) -> None:
    first = min(theirs.api(f"{name}/stages?status=complete"), key=lambda stage: stage["stageId"])
    assert (first["numCompleteTasks"], first["shuffleWriteRecords"]) == (4, 12)
    for page, text in [
        ("jobs/", "Completed Jobs"),
        ("jobs/job/?id=0", "SUCCEEDED"),
        ("stages/", "Completed Stages"),
        (f"stages/stage/?id={first['stageId']}&attempt=0", "Shuffle Write Size / Records"),
        ("environment/", "spark.eventLog.dir"),
        ("executors/", "Executors"),
        ("storage/", "Storage"),
        ("SQL/", "Completed Queries"),
        ("SQL/execution/?id=0", "number of output rows: 3,000"),
    ]:
        assert text in theirs.get(f"history/{name}/{page}").decode(), page
    assert theirs.api(f"{name}/stages/{first['stageId']}/0/taskSummary")["shuffleWriteMetrics"]["writeRecords"][0] == 3
    assert sum(executor["totalCores"] for executor in theirs.api(f"{name}/allexecutors")) >= 1
    assert theirs.api(f"{name}/sql/0")["description"] == QUERY


def test_sparks_pages_show_why_a_native_run_failed(theirs: HistoryServer) -> None:
    [stage] = theirs.api("native-failed/stages?status=failed")
    [task] = theirs.api(f"native-failed/stages/{stage['stageId']}/0/taskList?status=failed")
    assert "DIVIDE_BY_ZERO" in task["errorMessage"]
    assert "Failed Jobs" in theirs.get("history/native-failed/jobs/").decode()
    for page in ("stages/", "SQL/"):
        assert "Division by zero" in theirs.get(f"history/native-failed/{page}").decode()


def test_the_operators_of_sparks_query_have_their_rows(apache_ids: dict[str, str], ours: HistoryServer) -> None:
    nodes = ours.api(f"{apache_ids['apache-default']}/sql/0")["nodes"]
    counts = [(node["nodeName"], node["rows"]) for node in nodes if node["nodeName"] in ("Range", "HashAggregate")]
    assert counts[:2] == [("Range", 3000), ("HashAggregate", 12)]


@pytest.mark.parametrize("name", ["native-rolled", "native-plain"])
def test_both_servers_zip_the_same_files(name: str, ours: HistoryServer, theirs: HistoryServer) -> None:
    def files(server: HistoryServer) -> dict[str, bytes]:
        with zipfile.ZipFile(io.BytesIO(server.get(f"api/v1/applications/{name}/logs"))) as logs:
            return {entry.filename: logs.read(entry) for entry in logs.infolist() if not entry.is_dir()}

    assert files(ours) == files(theirs)
