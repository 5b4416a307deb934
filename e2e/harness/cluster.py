"""The cluster that `e2e/cluster up` started, as kubectl shows it. Waits are watches, never sleeps."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from e2e.harness.paths import CHART, ROOT
from e2e.harness.process import run

Object = dict[str, Any]

CLUSTER = ROOT / "e2e" / "cluster"
CONTROL_PLANE, WORKER = "firesteel-control-plane", "firesteel-worker"
# Only a hang reaches this, even on a busy machine.
TIMEOUT_SECONDS = 300


def kubectl(*args: str | Path, stdin: str = "") -> str:
    """Runs kubectl and returns its output."""
    return run(CLUSTER, "exec", "kubectl", *args, stdin=stdin, timeout=TIMEOUT_SECONDS).stdout


def helm(*args: str | Path, stdin: str = "") -> str:
    """Runs helm and returns its output."""
    return run(CLUSTER, "exec", "helm", *args, stdin=stdin, timeout=TIMEOUT_SECONDS).stdout


def apply(*objects: Object) -> None:
    """Applies objects with a plain `kubectl apply`."""
    kubectl("apply", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))


def find(kinds: str, *args: str) -> list[Object]:
    """Lists the objects of some kinds, narrowed by kubectl's flags."""
    items: list[Object] = json.loads(kubectl("get", kinds, "--output=json", *args))["items"]
    return items


@contextmanager
def follow(*args: str, timeout: int = TIMEOUT_SECONDS) -> Iterator[Iterator[str]]:
    """The lines of a kubectl command that streams, as they come. They end after `timeout` seconds."""
    command = [str(CLUSTER), "exec", "timeout", str(timeout), "kubectl", *args]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        try:
            yield process.stdout
        finally:
            process.terminate()


def await_object(
    kind: str, name: str, ready: Callable[[Object], bool], namespace: str = "default", timeout: int = TIMEOUT_SECONDS
) -> Object:
    """Watches an object, which need not exist yet, and returns its first version that is `ready`."""
    latest: Object = {}
    selection = (kind, f"--namespace={namespace}", f"--field-selector=metadata.name={name}")
    with follow("get", *selection, "--watch", '--output=jsonpath={@}{"\\n"}', timeout=timeout) as lines:
        for line in lines:
            latest = json.loads(line)
            if ready(latest):
                return latest
    raise TimeoutError(f"gave up on {kind}/{name}, whose last status was {latest.get('status')}")


def await_phase(pod: str, *phases: str, namespace: str = "default") -> Object:
    """Waits until a pod is in one of `phases`."""
    return await_object("pod", pod, lambda found: found["status"].get("phase") in phases, namespace)


def await_deletion(objects: list[Object]) -> None:
    """Waits until none of `objects` exists."""
    for found in objects:
        name, namespace = found["metadata"]["name"], found["metadata"]["namespace"]
        limit = f"--timeout={TIMEOUT_SECONDS - 10}s"
        kubectl("wait", "--for=delete", f"{found['kind']}/{name}", f"--namespace={namespace}", limit)


def await_operator() -> None:
    """Waits until the operator's latest pod is ready."""
    kubectl("rollout", "status", "deployment/firesteel-controller", "--namespace=firesteel")


def install_chart(*flags: str, chart: Path = CHART) -> None:
    """Installs the chart, or upgrades it, with no values but those of Helm's `flags`."""
    release = ("firesteel", chart, "--namespace=firesteel", "--create-namespace", "--reset-values")
    helm("upgrade", "--install", *release, *flags)
    await_operator()


@contextmanager
def operator_stopped() -> Iterator[None]:
    """Keeps the operator from running."""
    scale = ("scale", "deployment/firesteel-controller", "--namespace=firesteel")
    pods = find("pods", "--namespace=firesteel")
    kubectl(*scale, "--replicas=0")
    try:
        await_deletion(pods)
        yield
    finally:
        kubectl(*scale, "--replicas=1")


def container_engine(*args: str) -> str:
    """Runs Docker or Podman, whichever runs the nodes, and returns its output."""
    return run(CLUSTER, "exec", "sh", "-c", 'exec "$KIND_EXPERIMENTAL_PROVIDER" "$@"', "sh", *args).stdout


def on_node(node: str, *command: str) -> str:
    """Runs a command on a node, and returns its output."""
    return container_engine("exec", node, *command)


@cache
def gateway() -> str:
    """The address at which pods reach a server that was started with `e2e/cluster exec`."""
    return on_node(CONTROL_PLANE, "ip", "-4", "route", "show", "default").split()[2]


def engine_image() -> str:
    """The native engine's image, as it is loaded in the nodes."""
    return f"firesteel:{yaml.safe_load((CHART / 'Chart.yaml').read_text())['appVersion']}"


@cache
def data_folder() -> Path:
    """The folder of this machine that holds the files of the claim `data`."""
    return Path(run(CLUSTER, "exec", "printenv", "FIRESTEEL_DATA").stdout.rstrip("\n"))


def profile() -> str:
    """The cargo profile of the cluster's images, `dev` or `release`."""
    return (data_folder().parent / "profile").read_text().strip()


def in_pod(path: Path) -> Path:
    """Where a pod that has the claim `data` at /data sees a file of `data_folder()`."""
    return "/data" / path.relative_to(data_folder())


def inventory(namespace: str = "default") -> dict[str, Object]:
    """Every object in a namespace, by its UID. Events are left out, because they outlive what they describe."""
    kinds = kubectl("api-resources", "--namespaced", "--verbs=list", "--output=name").split()
    kept = ",".join(kind for kind in kinds if not kind.startswith("events"))
    return {found["metadata"]["uid"]: found for found in find(kept, f"--namespace={namespace}")}
