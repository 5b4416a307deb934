"""Other ways to install than the cluster's own. Each test puts that one back."""

from collections.abc import Iterator

import pytest

from e2e.harness.cluster import Object, await_object, await_operator, find, install_chart, kubectl
from e2e.harness.install import run_hello, uninstalled
from e2e.harness.paths import CRDS, ROOT
from e2e.harness.process import CommandError

ENFORCE = "pod-security.kubernetes.io/enforce"
INSTALL = ROOT / "manifests" / "install.yaml"


def is_established(definition: Object) -> bool:
    conditions = definition["status"].get("conditions") or []
    return any(condition["type"] == "Established" and condition["status"] == "True" for condition in conditions)


@pytest.fixture
def restricted_namespace() -> Iterator[str]:
    kubectl("create", "namespace", "locked")
    kubectl("label", "namespace", "locked", f"{ENFORCE}=restricted")
    yield "locked"
    install_chart()
    kubectl("delete", "namespace", "locked")


@pytest.fixture
def empty_cluster() -> Iterator[None]:
    with uninstalled():
        yield
        kubectl("delete", "--filename", INSTALL, "--ignore-not-found")


def test_applications_run_in_a_restricted_namespace(restricted_namespace: str) -> None:
    install_chart(f"--set=spark.jobNamespaces={{{restricted_namespace}}}")
    run_hello(restricted_namespace)
    # The level is enforced, so the pods above did pass it.
    plain_pod = ("run", "plain", "--image=plain", "--dry-run=server", f"--namespace={restricted_namespace}")
    with pytest.raises(CommandError, match='violates PodSecurity "restricted'):
        kubectl(*plain_pod)


@pytest.mark.usefixtures("empty_cluster")
def test_plain_kubectl_apply_installs_the_operator() -> None:
    # Applied on the client's side, an object must fit in an annotation of 256 KiB.
    kubectl("apply", "--filename", CRDS)
    await_object("customresourcedefinition", "sparkapplications.sparkoperator.k8s.io", is_established)
    kubectl("apply", "--filename", ROOT / "manifests")
    await_operator()
    [namespace] = find("namespaces", "--field-selector=metadata.name=firesteel")
    assert namespace["metadata"]["labels"][ENFORCE] == "restricted"
    run_hello("default")
