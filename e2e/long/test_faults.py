"""Executors that fall silent or are killed by their node, under the default settings."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import pytest

from e2e.harness.application import ENDLESS_QUERY, Application
from e2e.harness.cluster import CONTROL_PLANE, WORKER, Object, await_phase
from e2e.harness.faults import (
    DEBUG_LOG,
    await_output_on,
    check_recovery,
    cut_off,
    events,
    executor_pod,
    frozen,
    node_stopped,
    repeated_tasks,
    submit_shuffles,
)

SILENCE = "it sent no heartbeat for 20s"


@pytest.mark.parametrize("harm", [frozen, cut_off])
def test_a_silent_executor_is_replaced(harm: Callable[[Object], AbstractContextManager[None]]) -> None:
    application = submit_shuffles()
    await_output_on(application, {"1"})
    with harm(executor_pod(application, "1")):
        application.await_completion()
        application.await_no_executors()
    assert repeated_tasks(check_recovery(application, {"1"}, SILENCE)) > 0


def test_the_executors_of_a_stopped_node_are_replaced_on_another() -> None:
    worker = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [WORKER]}]}
    liking = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 30, "preference": worker}]}
    application = submit_shuffles(
        driver={"nodeSelector": {"kubernetes.io/hostname": CONTROL_PLANE}},
        executor={"affinity": {"nodeAffinity": liking}},
    )
    await_output_on(application, {"1", "2"})
    pods = application.pods("executor")
    victims = {pod["metadata"]["labels"]["spark-exec-id"] for pod in pods if pod["spec"]["nodeName"] == WORKER}
    assert victims
    with node_stopped(WORKER):
        # The operator may have been on that node.
        assert await_phase(application.driver, "Succeeded", "Failed")["status"]["phase"] == "Succeeded"
    assert repeated_tasks(check_recovery(application, victims, SILENCE)) > 0
    application.await_completion()
    application.await_no_executors()


def test_a_task_that_outgrows_its_pod_fails_the_application_as_an_oom_kill() -> None:
    query = "SELECT max(length(repeat('x', 100000000 + CAST(id AS INT)))) FROM range(0, 10, 1, 1)"
    executor = {"memory": "64m", "memoryOverhead": "64m"}
    state = Application.submit("greedy", {"sql": query, "executor": executor}).await_end()["applicationState"]
    assert state["state"] == "FAILED"
    assert "it ran out of memory (OOMKilled" in state["errorMessage"]


def test_an_executor_that_its_kubelet_evicts_is_replaced() -> None:
    overfill = '[ "$SPARK_EXECUTOR_ID" != 1 ] || head -c 2M /dev/zero >/small/file'
    executor = {
        "volumeMounts": [{"name": "small", "mountPath": "/small"}],
        "lifecycle": {"postStart": {"exec": {"command": ["sh", "-c", overfill]}}},
        "coreRequest": "100m",
        "coreLimit": "100m",
    }
    volumes = [{"name": "small", "emptyDir": {"sizeLimit": "1Mi"}}]
    spec = {"sql": ENDLESS_QUERY, "volumes": volumes, "driver": {"env": [DEBUG_LOG]}, "executor": executor}
    with Application.submit("untidy", spec).follow_logs() as log:
        history = events(log)
        loss = next(event for event in history if event.kind == "executor lost")
        assert 'its pod was evicted: Usage of EmptyDir volume "small" exceeds the limit' in loss.line
        assert any(event.kind == "task started" and event.executor == "2" for event in history)
