"""Two replicas of the operator, of which one leads."""

from collections.abc import Iterator

import pytest

from e2e.harness.application import ENDLESS_QUERY, HELLO_TABLE, Application
from e2e.harness.cluster import Object, apply, await_object, await_phase, find, kubectl
from e2e.harness.paths import EXAMPLES

DEPLOYMENT = ("deployment/firesteel-controller", "--namespace=firesteel")


def leader_of(lease: Object) -> str:
    """The name of the pod that holds a Lease."""
    return str(lease["spec"].get("holderIdentity", "")).partition("_")[0]


def await_leader(candidates: set[str]) -> str:
    lease = await_object("lease", "firesteel-controller-lock", lambda it: leader_of(it) in candidates, "firesteel")
    return leader_of(lease)


@pytest.fixture
def replicas() -> Iterator[set[str]]:
    kubectl("scale", *DEPLOYMENT, "--replicas=2")
    # This ends only if the standby is Ready too.
    kubectl("rollout", "status", *DEPLOYMENT)
    pods = find("pods", "--namespace=firesteel")
    yield {pod["metadata"]["name"] for pod in pods if "deletionTimestamp" not in pod["metadata"]}
    kubectl("scale", *DEPLOYMENT, "--replicas=1")
    kubectl("rollout", "status", *DEPLOYMENT)


def kill(pod: str) -> None:
    """Sends SIGKILL to the operator in a pod. Even a forced deletion would let it release its Lease first."""
    [found] = find("pods", "--namespace=firesteel", f"--field-selector=metadata.name={pod}")
    [engine] = [arg for arg in found["spec"]["containers"][0]["args"] if arg.startswith("--engine-image=")]
    # Both images run as the same user, and the node's processes include the pod's.
    script = f'kill -KILL "$(grep -lszx HOSTNAME={pod} /proc/[0-9]*/environ | cut -d/ -f3)"'
    container = {"name": "kill", "image": engine.partition("=")[2], "command": ["sh", "-c", script]}
    spec = {"nodeName": found["spec"]["nodeName"], "hostPID": True, "restartPolicy": "Never", "containers": [container]}
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "kill-leader"}, "spec": spec})
    try:
        assert await_phase("kill-leader", "Succeeded", "Failed")["status"]["phase"] == "Succeeded"
    finally:
        kubectl("delete", "pod", "kill-leader")


def test_a_standby_takes_over_from_a_killed_leader(replicas: set[str]) -> None:
    leader = await_leader(replicas)
    [standby] = replicas - {leader}
    endless = Application.submit("outlives", {"sql": ENDLESS_QUERY})
    endless.await_running_executors(1)
    [driver] = endless.pods("driver")

    kill(leader)
    hello = Application.apply_file(EXAMPLES / "hello.yaml")
    await_leader({standby})
    hello.await_completion()
    assert hello.tables() == [HELLO_TABLE]
    assert "released the Lease" not in kubectl("logs", leader, "--previous", "--namespace=firesteel")

    # The new leader follows the run that the old one started.
    assert [pod["metadata"]["uid"] for pod in endless.pods("driver")] == [driver["metadata"]["uid"]]
    kubectl("delete", "pod", endless.driver)
    assert endless.await_end()["submissionAttempts"] == 1
