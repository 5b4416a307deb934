"""A real Prometheus in a pod, configured from the chart's objects as the Prometheus Operator would configure it."""

import json
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

from e2e.harness.cluster import TIMEOUT_SECONDS, Object, apply, await_phase, engine_image, in_pod, kubectl
from e2e.harness.paths import CACHE, ROOT
from e2e.harness.process import CommandError, run

T = TypeVar("T")
NAME = "prometheus"
META = "__meta_kubernetes_"


def scrape_config(monitor: Object) -> Object:
    """What the Prometheus Operator makes of a PodMonitor. A field that is not translated here is an error."""
    metadata, spec = monitor["metadata"], monitor["spec"]
    [endpoint] = spec["podMetricsEndpoints"]
    assert set(spec) <= {"jobLabel", "namespaceSelector", "selector", "podMetricsEndpoints"}
    assert set(endpoint) <= {"port", "path", "scheme", "interval", "relabelings"}
    selector = spec.get("namespaceSelector", {"matchNames": [metadata["namespace"]]})
    wanted = {
        f"pod_label_{re.sub(r'[^a-zA-Z0-9]', '_', key)}": value
        for key, value in spec["selector"]["matchLabels"].items()
    }
    if "port" in endpoint:
        wanted["pod_container_port_name"] = endpoint["port"]
    copied = {"namespace": "namespace", "container": "pod_container_name", "pod": "pod_name"}
    return {
        "job_name": f"{metadata['namespace']}/{metadata['name']}",
        "scrape_interval": endpoint["interval"],
        "metrics_path": endpoint.get("path", "/metrics"),
        "scheme": endpoint.get("scheme", "http"),
        "kubernetes_sd_configs": [{"role": "pod", "namespaces": {"names": selector.get("matchNames", [])}}],
        "relabel_configs": [
            {"action": "drop", "source_labels": [f"{META}pod_phase"], "regex": "Failed|Succeeded"},
            *({"action": "keep", "source_labels": [META + label], "regex": value} for label, value in wanted.items()),
            *({"source_labels": [META + source], "target_label": label} for label, source in copied.items()),
            *(
                {re.sub("([A-Z])", r"_\1", field).lower(): value for field, value in relabeling.items()}
                for relabeling in endpoint.get("relabelings", [])
            ),
        ],
    }


def api(path: str, **parameters: str) -> Any:
    """The data of an answer of Prometheus' HTTP API."""
    url = f"/api/v1/namespaces/default/pods/{NAME}:9090/proxy/api/v1/{path}?{urlencode(parameters)}"
    return json.loads(kubectl("get", "--raw", url))["data"]


def query(expression: str) -> list[Object]:
    """The series that an expression gives now."""
    series: list[Object] = api("query", query=expression)["result"]
    return series


def eventually(probe: Callable[[], T]) -> T:
    """The first result of `probe` that is true. Prometheus has nothing to watch."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := probe()):
        assert time.monotonic() < deadline, f"gave up, with the targets {api('targets', state='active')}"
        time.sleep(1)
    return result


def is_ready() -> bool:
    with suppress(CommandError):
        return bool(query("vector(1)"))
    return False


@contextmanager
def prometheus(folder: Path, objects: list[Object]) -> Iterator[None]:
    """Runs it with the PodMonitors and the PrometheusRule among `objects`. `folder` must be on the claim."""
    run(ROOT / "e2e/install", "prometheus")
    shutil.copy(CACHE / "tools/prometheus/bin/prometheus", folder)
    [rules] = [found["spec"] for found in objects if found["kind"] == "PrometheusRule"]
    scrapes = [scrape_config(found) for found in objects if found["kind"] == "PodMonitor"]
    config = {"global": {"evaluation_interval": "1s"}, "rule_files": ["rules.yaml"], "scrape_configs": scrapes}
    (folder / "rules.yaml").write_text(json.dumps(rules))
    (folder / "prometheus.yaml").write_text(json.dumps(config))

    there = in_pod(folder)
    container = {
        "name": NAME,
        "image": engine_image(),
        "command": [f"{there}/prometheus", f"--config.file={there}/prometheus.yaml", "--storage.tsdb.path=/tmp/series"],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    spec = {"serviceAccountName": NAME, "restartPolicy": "Never", "containers": [container], "volumes": [volume]}
    try:
        kubectl("create", "serviceaccount", NAME)
        kubectl("create", "clusterrole", NAME, "--verb=list,watch", "--resource=pods")
        kubectl("create", "clusterrolebinding", NAME, f"--clusterrole={NAME}", f"--serviceaccount=default:{NAME}")
        apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": NAME}, "spec": spec})
        assert await_phase(NAME, "Running", "Failed")["status"]["phase"] == "Running", kubectl("logs", NAME)
        eventually(is_ready)
        yield
    finally:
        kubectl("delete", "pod,serviceaccount,clusterrole,clusterrolebinding", NAME, "--ignore-not-found")
