"""For tests that install Firesteel in other ways than the cluster's own."""

from collections.abc import Iterator
from contextlib import contextmanager

from e2e.harness.application import HELLO_TABLE, Application
from e2e.harness.cluster import await_deletion, find, helm, install_chart, kubectl
from e2e.harness.paths import CRDS, EXAMPLES


@contextmanager
def uninstalled() -> Iterator[None]:
    """Removes the release and the definitions, and installs the chart again afterwards, with its own copy of them."""
    operators = find("pods", "--namespace=firesteel")
    helm("uninstall", "firesteel", "--namespace=firesteel")
    await_deletion(operators)
    kubectl("delete", "--filename", CRDS)
    try:
        yield
    finally:
        install_chart()


def run_hello(namespace: str) -> None:
    hello = Application.apply_file(EXAMPLES / "hello.yaml", namespace)
    assert len(hello.await_completion()["executorState"]) == 2
    assert hello.tables() == [HELLO_TABLE]
    hello.delete()
