"""A SparkApplication, as its user sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from e2e.harness.cluster import (
    TIMEOUT_SECONDS,
    Object,
    apply,
    await_deletion,
    await_object,
    await_phase,
    find,
    follow,
    kubectl,
)

FINAL_STATES = {"COMPLETED", "FAILED"}
# What manifests/examples/hello.yaml runs, and what it prints.
HELLO_QUERY = "SELECT id % 3 AS k, count(*) AS n FROM range(1000000) GROUP BY 1 ORDER BY 1"
HELLO_TABLE = [["k", "n"], ["0", "333334"], ["1", "333333"], ["2", "333333"]]
# Keeps an application's pods running until a test deletes it.
ENDLESS_QUERY = "SELECT max(id % 7) FROM range(1000000000000000)"
ONE_ENDLESS_TASK = "SELECT max(id % 7) FROM range(0, 1000000000000000, 1, 1)"


def state_of(application: Object) -> str:
    """An application's state, which is empty until the operator has seen it."""
    return str(application.get("status", {}).get("applicationState", {}).get("state", ""))


def on_claim(**spec: object) -> Object:
    """The spec of an application with two executors, whose pods all have the claim `data` at /data."""
    mounts = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    return {"volumes": [volume], "driver": mounts, "executor": {"instances": 2, **mounts}, **spec}


@dataclass(frozen=True)
class Application:
    """An application that has been applied."""

    name: str
    namespace: str = "default"

    @classmethod
    def submit(cls, name: str, spec: Object, namespace: str = "default") -> Self:
        """Applies an application of type SQL."""
        header = {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication"}
        apply({**header, "metadata": {"name": name, "namespace": namespace}, "spec": {"type": "SQL", **spec}})
        return cls(name, namespace)

    @classmethod
    def apply_file(cls, path: Path, namespace: str = "default") -> Self:
        """Applies a manifest file that holds one application."""
        kubectl("apply", "--filename", path, f"--namespace={namespace}")
        [found] = [item for item in yaml.safe_load_all(path.read_text()) if item["kind"] == "SparkApplication"]
        return cls(found["metadata"]["name"], namespace)

    @property
    def driver(self) -> str:
        """The name of the driver pod."""
        return f"{self.name}-driver"

    def await_end(self, timeout: int = TIMEOUT_SECONDS) -> Object:
        """Waits for a final state, and returns the status."""
        ended = await_object(
            "sparkapplication", self.name, lambda found: state_of(found) in FINAL_STATES, self.namespace, timeout
        )
        status: Object = ended["status"]
        return status

    def await_completion(self, timeout: int = TIMEOUT_SECONDS) -> Object:
        """Waits for a final state, which must be COMPLETED, and returns the status."""
        status = self.await_end(timeout)
        if status["applicationState"]["state"] != "COMPLETED":
            raise RuntimeError(f"{self.name} ended as {status['applicationState']}")
        return status

    def await_running_executors(self, count: int) -> None:
        """Waits until the status shows `count` running executors."""

        def running(found: Object) -> bool:
            if state_of(found) in FINAL_STATES:
                raise RuntimeError(f"{self.name} ended as {found['status']['applicationState']}")
            return list(found.get("status", {}).get("executorState", {}).values()).count("RUNNING") == count

        await_object("sparkapplication", self.name, running, self.namespace)

    def logs(self) -> str:
        """The driver's log, which holds both its results and its log lines."""
        return kubectl("logs", self.driver, f"--namespace={self.namespace}")

    @contextmanager
    def follow_logs(self) -> Iterator[Iterator[str]]:
        """The lines of the driver's log as they are written, once the driver has started."""
        await_phase(self.driver, "Running", "Succeeded", "Failed", namespace=self.namespace)
        with follow("logs", "--follow", self.driver, f"--namespace={self.namespace}") as lines:
            yield lines

    def tables(self) -> list[list[list[str]]]:
        """The tables in the driver's log, each with its header as the first row."""
        return tables_in(self.logs())

    def pods(self, role: str) -> list[Object]:
        """The pods that exist now in a role, `driver` or `executor`."""
        selector = f"--selector=sparkoperator.k8s.io/app-name={self.name},spark-role={role}"
        return find("pods", selector, f"--namespace={self.namespace}")

    def await_no_executors(self) -> None:
        """Waits until every executor pod is gone."""
        await_deletion(self.pods("executor"))

    def delete(self) -> None:
        """Deletes the application, and waits until all that it owns is gone."""
        flags = (f"--namespace={self.namespace}", "--cascade=foreground", "--ignore-not-found")
        kubectl("delete", "sparkapplication", self.name, *flags)


def tables_in(text: str) -> list[list[list[str]]]:
    """The tables in `text` that are drawn as Spark's `show` draws them, with three borders each."""
    tables: list[list[list[str]]] = []
    borders = 0
    for line in text.splitlines():
        if line.startswith("+-"):
            if borders % 3 == 0:
                tables.append([])
            borders += 1
        elif line.startswith("|"):
            tables[-1].append([cell.rstrip() for cell in line[1:-1].split("|")])
    return tables
