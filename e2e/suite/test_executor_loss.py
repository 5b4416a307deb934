"""Executor pods that are deleted in mid-query are replaced, and the answer is still right."""

import re
from collections.abc import Iterable

import pytest

from e2e.harness.application import Application
from e2e.harness.cluster import kubectl, profile

# Enough for the first stage to last many times longer than it takes to replace a pod.
ROWS = {"dev": 80_000_000, "release": 6_000_000_000}
TASKS = 200


def query_and_answer(rows: int) -> tuple[str, list[list[str]]]:
    query = f"SELECT id % 5 AS k, count(*) AS n, sum(id) AS s FROM range(0, {rows}, 1, {TASKS}) GROUP BY 1 ORDER BY 1"
    groups = [range(key, rows, 5) for key in range(5)]
    answer = [[ids[0], len(ids), (ids[0] + ids[-1]) * len(ids) // 2] for ids in groups]
    return query, [["k", "n", "s"], *([str(cell) for cell in row] for row in answer)]


def events(log: Iterable[str]) -> Iterable[tuple[str, str]]:
    """What the driver's log says has happened to executors, and to which."""
    pattern = re.compile(r'(created an executor pod|task finished|executor lost) .*?executor="?(\d+)')
    return ((match[1], match[2]) for match in map(pattern.search, log) if match)


@pytest.mark.parametrize("victims", [{"1"}, {"1", "2"}], ids=["one of two", "both"])
def test_deleted_executors_are_replaced(victims: set[str]) -> None:
    query, answer = query_and_answer(ROWS[profile()])
    driver = {"env": [{"name": "RUST_LOG", "value": "warn,firesteel=info,firesteel_core=debug"}]}
    application = Application.submit("loss", {"sql": query, "driver": driver, "executor": {"instances": 2}})

    # An executor that has finished a task holds shuffle output, which goes with it.
    with application.follow_logs() as log:
        idle = set(victims)
        for event, executor in events(log):
            if event == "task finished":
                idle.discard(executor)
            if not idle:
                break
    kubectl("delete", "pods", f"--selector=spark-exec-id in ({','.join(victims)})", "--wait=false")

    status = application.await_completion()
    assert application.tables() == [answer]

    history = list(events(application.logs().splitlines()))
    replacements = {executor for event, executor in history if event == "created an executor pod"} - {"1", "2"}
    assert len(replacements) == len(victims)
    assert len(status["executorState"]) == 2 + len(victims)
    # The script is a single query, so a loss with finished tasks on both sides of it came in the middle.
    for victim in victims:
        loss = history.index(("executor lost", victim))
        assert ("task finished", victim) in history[:loss]
        assert any(("task finished", replacement) in history[loss:] for replacement in replacements)
    # The lost output was computed again.
    assert sum(event == "task finished" for event, _ in history) >= TASKS + len(victims)
    application.await_no_executors()
