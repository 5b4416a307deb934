"""The REST API beside Apache Spark's own, after the same work on each."""

import re
import time
from collections.abc import Iterator
from typing import Any

import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession

from e2e.harness.connect import apache_spark, free_port, serve
from e2e.harness.rest import Api

DATE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}GMT")
# The objects whose keys are data and not the names of fields.
MAPS = {"tasks", "executorSummary", "killedTasksSummary"}
# What only a JVM, its code generator, its accumulators or its resource profiles have.
ABSENT = re.compile(
    r"peak(Memory|Executor)Metrics|wholeStageCodegenId|"
    r"(accumulatorUpdates|rddIds|resourceProfiles|classpathEntries|(system|metrics|hadoop)Properties)\.\[\]"
)
RESOURCES = [
    "/version",
    "/applications",
    "",
    "jobs",
    "jobs/0",
    "stages",
    "stages?details=true&withSummaries=true",
    "stages/0",
    "stages/0/0",
    "stages/0/0/taskList?sortBy=-runtime&status=success&offset=1&length=2",
    "stages/0/0/taskSummary",
    "executors",
    "allexecutors",
    "environment",
    "storage/rdd",
    "sql",
    "sql/0",
    "sql?details=false&planDescription=false",
]
UNKNOWN = ["/applications/x", "/applications/x/jobs", "jobs/99", "stages/99", "stages/0/9", "storage/rdd/99", "sql/99"]


@pytest.fixture(scope="module")
def apis() -> Iterator[list[Api]]:
    """Ours, and Spark's."""
    ports = [free_port(), free_port()]
    ours, theirs = ({"spark.ui.enabled": "true", "spark.ui.port": str(port)} for port in ports)
    with serve("local[2]", conf=ours) as native, apache_spark("local[2]", theirs) as jvm:
        sessions = [SparkSession(server.url) for server in (native, jvm)]
        for spark in sessions:
            spark.addTag("tag")
            spark.sql("SELECT id % 3, count(*) FROM range(0, 1000, 1, 4) GROUP BY 1").collect()
            spark.range(0, 100, 1, 4).cache().count()
            with pytest.raises(PySparkException):
                spark.sql("SELECT 1 / id FROM range(0, 3, 1, 1)").collect()
        apis = [Api(port) for port in ports]
        # Spark's store hears of events a moment late.
        while not apis[1].get("stages?status=failed") or apis[1].get("sql")[-1]["status"] != "FAILED":
            time.sleep(0.1)
        yield apis
        for spark in sessions:
            spark.stop()


def shape(value: Any, path: str = "") -> set[tuple[str, str]]:
    """The path and the type of everything in `value`."""
    inner: list[tuple[str, Any]] = []
    if isinstance(value, dict):
        inner = [("*" if path.rpartition(".")[2] in MAPS else key, item) for key, item in value.items()]
    elif isinstance(value, list):
        inner = [("[]", item) for item in value]
    kind = "date" if isinstance(value, str) and DATE.fullmatch(value) else type(value).__name__
    return {(path, kind)}.union(*(shape(item, f"{path}.{key}") for key, item in inner))


@pytest.mark.parametrize("path", RESOURCES)
def test_all_of_sparks_fields_are_there_with_its_types(apis: list[Api], path: str) -> None:
    ours, theirs = (shape(api.get(path)) for api in apis)
    assert len(theirs) > 1
    assert sorted(field for field in theirs - ours if not ABSENT.search(field[0])) == []


def test_the_same_work_has_the_same_states_and_counts(apis: list[Api]) -> None:
    def facts(api: Api) -> object:
        counts = (
            "status",
            "numTasks",
            "numCompleteTasks",
            "numCompletedIndices",
            "inputRecords",
            "shuffleWriteRecords",
        )
        job = ("status", "numTasks", "numSkippedTasks", "numCompletedStages", "numSkippedStages", "stageIds")
        return {
            "stage": [api.get("stages/0/0")[field] for field in counts],
            "job after a shuffle": [
                sorted(it) if isinstance(it, list) else it for it in map(api.get("jobs/1").get, job)
            ],
            "first stages, as listed": [(it["stageId"], it["status"]) for it in api.get("stages")][-3:],
            "tasks": [(it["taskId"], it["index"], it["status"]) for it in api.get("stages/0/0/taskList?offset=1")],
            "newest job": api.get("jobs")[0]["status"],
            "executions": [it["status"] for it in api.get("sql")],
            "executors": [(it["id"], it["totalCores"], it["rddBlocks"]) for it in api.get("executors")],
            "cached": [(it["numCachedPartitions"], it["storageLevel"]) for it in api.get("storage/rdd")],
            "end": api.get("")["attempts"][0]["endTime"],
        }

    assert facts(apis[0]) == facts(apis[1])


@pytest.mark.parametrize("path", UNKNOWN)
def test_what_is_unknown_gets_sparks_error(apis: list[Api], path: str) -> None:
    assert apis[0].ask(path) == apis[1].ask(path)
