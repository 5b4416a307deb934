"""How many executor pods there are, and what is said of those that cannot be had."""

from collections import Counter
from collections.abc import Iterator

import pytest

from e2e.harness.application import HELLO_QUERY, HELLO_TABLE, ONE_ENDLESS_TASK, Application
from e2e.harness.cluster import apply, await_object, kubectl
from e2e.harness.faults import answer, shuffling_query


def test_executors_follow_the_load_up_and_down() -> None:
    spec = {
        "sql": f"{shuffling_query()}; {ONE_ENDLESS_TASK}",
        "dynamicAllocation": {"enabled": True, "maxExecutors": 3},
        "sparkConf": {"spark.dynamicAllocation.executorIdleTimeout": "1s"},
    }
    application = Application.submit("elastic", spec)

    def has_shrunk(states: dict[str, str]) -> bool:
        counts = Counter(states.values())
        return counts["COMPLETED"] >= 2 and counts["RUNNING"] == 1 and counts.total() == counts["COMPLETED"] + 1

    await_object("sparkapplication", "elastic", lambda it: has_shrunk(it.get("status", {}).get("executorState", {})))
    assert application.tables() == [answer()]
    assert application.logs().count("dynamic allocation let it go") >= 2


@pytest.fixture
def room_for_one_pod() -> Iterator[None]:
    # Finished pods of other tests do not count.
    spec = {"hard": {"pods": "1"}}
    apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "small"}, "spec": spec})
    await_object("resourcequota", "small", lambda found: "used" in found.get("status", {}))
    yield
    kubectl("delete", "resourcequota", "small", "--ignore-not-found")


@pytest.mark.usefixtures("room_for_one_pod")
def test_a_full_quota_is_reported_and_waited_for() -> None:
    application = Application.submit("quota", {"sql": HELLO_QUERY})
    with application.follow_logs() as log:
        assert any("cannot create an executor pod" in line and "exceeded quota: small" in line for line in log)
    kubectl("delete", "resourcequota", "small")
    application.await_completion()
    assert application.tables() == [HELLO_TABLE]


def test_a_pod_that_fits_no_node_fails_the_application_in_the_schedulers_words() -> None:
    conf = {"spark.kubernetes.allocation.executor.timeout": "3s"}
    application = Application.submit("huge", {"sql": HELLO_QUERY, "sparkConf": conf, "executor": {"cores": 1000}})
    state = application.await_end()["applicationState"]
    assert state["state"] == "FAILED"
    assert "no executor has started" in state["errorMessage"]
    assert "Insufficient cpu" in state["errorMessage"]
    application.await_no_executors()
