"""Executor pods that are taken away in mid-query are replaced, and the answer is still right."""

import pytest

from e2e.harness.cluster import kubectl
from e2e.harness.faults import (
    await_output_on,
    check_recovery,
    evict,
    executor_pod,
    repeated_tasks,
    submit_shuffles,
)


@pytest.mark.parametrize(
    ("victims", "flags"), [({"1"}, ["--force"]), ({"1", "2"}, [])], ids=["one of two by force", "both"]
)
def test_deleted_executors_are_replaced(victims: set[str], flags: list[str]) -> None:
    application = submit_shuffles()
    await_output_on(application, victims)
    kubectl("delete", "pods", f"--selector=spark-exec-id in ({','.join(victims)})", "--wait=false", *flags)

    status = application.await_completion()
    history = check_recovery(application, victims, "its pod was deleted")
    assert len(status["executorState"]) == 2 + len(victims)
    assert any(event.kind == "task finished" and event.executor not in {"1", "2"} for event in history)
    assert repeated_tasks(history) >= len(victims), "the lost output was computed again"
    application.await_no_executors()


def test_a_drained_executor_hands_its_output_over_and_no_task_runs_twice() -> None:
    application = submit_shuffles({"spark.decommission.enabled": "true"})
    await_output_on(application, {"1", "2"})
    evict(executor_pod(application, "1"))

    application.await_completion()
    history = check_recovery(application, {"1"}, "")
    assert "an executor is leaving" in application.logs()
    assert repeated_tasks(history) == 0
