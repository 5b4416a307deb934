"""Drivers that no operator started: in a pod of the user's, and outside the cluster."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.harness.application import ENDLESS_QUERY, HELLO_QUERY, HELLO_TABLE, tables_in
from e2e.harness.cluster import (
    CLUSTER,
    CONTROL_PLANE,
    Object,
    apply,
    await_deletion,
    await_phase,
    engine_image,
    find,
    follow,
    in_pod,
    kubectl,
)
from e2e.harness.process import run

EXECUTORS = "--selector=spark-role=executor"
SECRETS = "--selector=spark-app-selector"


@pytest.fixture(autouse=True)
def account() -> Iterator[None]:
    """An account with only the rights that the manual lists."""
    rules = [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch", "create", "delete"]},
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "delete"]},
    ]
    rbac: Object = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "client"}}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "client"}
    apply(
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "client"}},
        {**rbac, "kind": "Role", "rules": rules},
        {**rbac, "kind": "RoleBinding", "roleRef": role, "subjects": [{"kind": "ServiceAccount", "name": "client"}]},
    )
    yield
    kubectl("delete", "pod,serviceaccount,role,rolebinding", "client", "--ignore-not-found")


def start_pod(*command: str) -> None:
    mounts = [{"name": "data", "mountPath": "/data"}]
    container = {"name": "main", "image": engine_image(), "imagePullPolicy": "Never", "command": command}
    spec = {
        "serviceAccountName": "client",
        "restartPolicy": "Never",
        "containers": [{**container, "volumeMounts": mounts}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
    }
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "client"}, "spec": spec})


def test_a_driver_in_a_pod_needs_only_its_name_and_takes_its_executors_with_it() -> None:
    master, name = "--master=k8s://https://kubernetes.default.svc", "--conf=spark.kubernetes.driver.pod.name=client"
    start_pod("firesteel", "sql", "--verbose", master, name, "-e", f"{HELLO_QUERY}; {ENDLESS_QUERY}")
    await_phase("client", "Running", "Failed")
    with follow("logs", "--follow", "client") as log:
        assert any("statement finished" in line for line in log), kubectl("logs", "client")
    assert tables_in(kubectl("logs", "client")) == [HELLO_TABLE]

    made = find("pods", EXECUTORS) + find("secrets", SECRETS)
    assert [found["kind"] for found in made] == ["Pod", "Pod", "Secret"]
    kubectl("delete", "pod", "client", "--force")
    await_deletion(made)


def test_a_driver_outside_the_cluster_needs_only_an_image_and_leaves_nothing(folder: Path) -> None:
    # A driver and its executors must be one build.
    start_pod("cp", "/usr/local/bin/firesteel", str(in_pod(folder)))
    await_phase("client", "Succeeded")
    address = kubectl("get", "node", CONTROL_PLANE, "--output=jsonpath={.status.addresses[0].address}")
    conf = [f"spark.kubernetes.container.image={engine_image()}", "spark.kubernetes.container.image.pullPolicy=Never"]
    flags = [f"--master=k8s://https://{address}:6443", *(f"--conf={setting}" for setting in conf)]
    done = run(CLUSTER, "exec", folder / "firesteel", "sql", *flags, "-e", HELLO_QUERY, timeout=300)
    assert tables_in(done.stdout) == [HELLO_TABLE]
    assert find("secrets", SECRETS) == []
    await_deletion(find("pods", EXECUTORS))
