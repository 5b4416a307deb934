"""Bad applications are refused or fail, and say why."""

import pytest

from e2e.harness.application import Application
from e2e.harness.cluster import Object
from e2e.harness.process import CommandError


@pytest.mark.parametrize(
    ("spec", "causes"),
    [
        pytest.param({"sql": "SELECT 1;\nSELEC 2"}, ["PARSE_SYNTAX_ERROR", "SELEC"], id="syntax error"),
        pytest.param({"sql": "SELECT * FROM nowhere"}, ["TABLE_OR_VIEW_NOT_FOUND", "nowhere"], id="unknown table"),
        pytest.param({"sql": "SELECT * FROM parquet.`/no/data`"}, ["PATH_NOT_FOUND", "/no/data"], id="missing data"),
        pytest.param({"mainApplicationFile": "local:///no/job.sql"}, ["/no/job.sql"], id="missing script"),
        pytest.param({"sql": "SELECT sum(1 / (id - 500)) FROM range(1000)"}, ["DIVIDE_BY_ZERO"], id="failing task"),
    ],
)
def test_a_bad_script_fails_with_its_cause(spec: Object, causes: list[str]) -> None:
    application = Application.submit("bad-script", spec)
    state = application.await_end()["applicationState"]
    assert state["state"] == "FAILED"
    for cause in causes:
        assert cause in state["errorMessage"]
    assert "panicked" not in application.logs()
    assert application.tables() == []
    application.await_no_executors()


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        pytest.param({"driver": {"memory": "lots"}}, "spec.driver.memory", id="driver"),
        pytest.param({"executor": {"memory": "2Gi"}}, "spec.executor.memory", id="executor"),
        pytest.param({"sparkConf": {"spark.executor.memory": "lots"}}, "spark.executor.memory", id="sparkConf"),
    ],
)
def test_a_bad_memory_string_is_refused_or_fails_with_its_cause(spec: Object, field: str) -> None:
    try:
        application = Application.submit("bad-memory", {"sql": "SELECT 1", **spec})
    except CommandError as refusal:
        message = refusal.stderr
    else:
        state = application.await_end()["applicationState"]
        assert state["state"] == "FAILED"
        message = state["errorMessage"]
    assert field in message
