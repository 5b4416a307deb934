"""Harm to executors and nodes, and a query whose answer must survive it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from e2e.harness.application import Application
from e2e.harness.cluster import Object, await_object, container_engine, kubectl, on_node, profile

# Enough for each of the two first stages to last many times longer than it takes to harm a pod.
ROWS = {"dev": 40_000_000, "release": 3_000_000_000}
TASKS = 100
DEBUG_LOG = {"name": "RUST_LOG", "value": "warn,firesteel=info,firesteel_core=debug"}


class Event(NamedTuple):
    """Something that the driver's log says has happened to an executor."""

    kind: str
    executor: str
    line: str


def events(log: Iterable[str]) -> Iterator[Event]:
    """The events in a log that was written with DEBUG_LOG."""
    kinds = "created an executor pod|executor added|executor lost|task started|task finished|task failed"
    pattern = re.compile(rf'({kinds}) .*?executor="?(\d+)')
    return (Event(match[1], match[2], line) for line in log if (match := pattern.search(line)))


def shuffling_query() -> str:
    """Two long stages, whose shuffles are joined and shuffled again."""
    rows = f"range(0, {ROWS[profile()]}, 1, {TASKS})"
    return f"""
        SELECT counts.k % 5 AS k, sum(n) AS n, sum(s) AS s
        FROM (SELECT id % 1000 AS k, count(*) AS n FROM {rows} GROUP BY 1) counts
        JOIN (SELECT id % 1000 AS k, sum(id) AS s FROM {rows} GROUP BY 1) sums ON counts.k = sums.k
        GROUP BY 1 ORDER BY 1
    """


def answer() -> list[list[str]]:
    """The table that shuffling_query must print."""
    groups = [range(key, ROWS[profile()], 5) for key in range(5)]
    rows = [[ids[0], len(ids), (ids[0] + ids[-1]) * len(ids) // 2] for ids in groups]
    return [["k", "n", "s"], *([str(cell) for cell in row] for row in rows)]


def submit_shuffles(
    conf: Object | None = None, driver: Object | None = None, executor: Object | None = None
) -> Application:
    """Runs shuffling_query on two executors, with more settings and fields."""
    spec = {
        "sql": shuffling_query(),
        "sparkConf": {"spark.sql.autoBroadcastJoinThreshold": "-1", **(conf or {})},
        "driver": {"env": [DEBUG_LOG], **(driver or {})},
        "executor": {"instances": 2, **(executor or {})},
    }
    return Application.submit("harmed", spec)


def await_output_on(application: Application, victims: set[str]) -> None:
    """Waits until one stage's worth of tasks has finished, some on each victim, which so holds shuffle output."""
    finished: list[str] = []
    with application.follow_logs() as log:
        for event in events(log):
            finished += [event.executor] * (event.kind == "task finished")
            if len(finished) > TASKS and victims <= set(finished):
                return
    raise RuntimeError(f"the query ended before executors {victims} had run a part of it")


def executor_pod(application: Application, executor: str) -> Object:
    """The pod of the executor with that id."""
    [pod] = [pod for pod in application.pods("executor") if pod["metadata"]["labels"]["spark-exec-id"] == executor]
    return pod


def evict(pod: Object) -> None:
    """Evicts a pod through the API, as `kubectl drain` does."""
    name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/{namespace}/pods/{name}/eviction"
    kubectl("create", f"--raw={path}", "--filename=-", stdin=json.dumps(eviction))


@contextmanager
def frozen(pod: Object) -> Iterator[None]:
    """Stops the pod's process, whose sockets stay open. It ends with its pod."""
    container = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
    on_node(pod["spec"]["nodeName"], "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGSTOP", container)
    yield


@contextmanager
def cut_off(pod: Object) -> Iterator[None]:
    """Drops every packet to and from the pod."""

    def change_rules(action: str) -> None:
        for direction in ["--source", "--destination"]:
            on_node(
                pod["spec"]["nodeName"],
                "iptables",
                action,
                "FORWARD",
                direction,
                pod["status"]["podIP"],
                "--jump",
                "DROP",
            )

    change_rules("--insert")
    try:
        yield
    finally:
        change_rules("--delete")


@contextmanager
def node_stopped(node: str) -> Iterator[None]:
    """Stops a node as a power cut would: its network goes first, so that nobody hears of it."""
    on_node(node, "ip", "link", "set", "eth0", "down")
    container_engine("kill", node)
    try:
        yield
    finally:
        # The node may not have been missed yet, so only a new lease shows that its kubelet is back.
        lease = await_object("lease", node, bool, "kube-node-lease")
        container_engine("start", node)
        await_object("lease", node, lambda found: found["spec"] != lease["spec"], "kube-node-lease")
        kubectl("wait", "--for=condition=Ready", f"node/{node}", "--timeout=200s")


def check_recovery(application: Application, victims: set[str], reason: str) -> list[Event]:
    """Checks that the victims were lost in mid-query, for `reason`, and that it cost no row. Returns the history."""
    assert application.tables() == [answer()]
    history = list(events(application.logs().splitlines()))
    losses = [event for event in history if event.kind == "executor lost"]
    assert {loss.executor for loss in losses} == victims
    for loss in losses:
        assert reason in loss.line
        assert any(event.kind == "task finished" for event in history[history.index(loss) :])
    assert sum(event.kind == "created an executor pod" for event in history) == 2 + len(victims)
    return history


def repeated_tasks(history: list[Event]) -> int:
    """How many tasks finished a partition of a stage that had been finished before."""
    pattern = re.compile(r"stage=(\d+)\.\d+ partition=(\d+)")
    finished = [pattern.findall(event.line)[0] for event in history if event.kind == "task finished"]
    return len(finished) - len(set(finished))
