"""The chart's history server, with every application logging to its claim."""

import json
from collections.abc import Iterator
from typing import Any

import pytest

from e2e.harness.application import Application
from e2e.harness.cluster import CLUSTER, await_deletion, data_folder, find, install_chart, kubectl
from e2e.harness.history import await_answer
from e2e.harness.paths import EXAMPLES
from e2e.harness.process import run

VALUES = {"enable": True, "namespace": "default", "claimName": "data", "applications": {"enable": True}}
VALUES |= {"sparkConf": {"spark.history.fs.update.interval": "1s"}}


@pytest.fixture
def history_pod() -> Iterator[dict[str, Any]]:
    install_chart(f"--set-json=history={json.dumps(VALUES)}")
    try:
        kubectl("rollout", "status", "deployment/firesteel-history")
        [pod] = find("pods", "--selector=app.kubernetes.io/name=firesteel-history")
        yield pod
    finally:
        install_chart()
    await_deletion([pod])


def test_an_application_that_asks_for_nothing_is_in_the_history_after_its_deletion(history_pod: dict[str, Any]) -> None:
    hello = Application.apply_file(EXAMPLES / "hello.yaml")
    application_id = hello.await_completion()["sparkApplicationId"]
    hello.delete()
    assert (data_folder() / f"eventlog_v2_{application_id}").is_dir()

    def api(path: str) -> Any:
        service = "/api/v1/namespaces/default/services/firesteel-history:18080/proxy"
        return json.loads(kubectl("get", "--raw", f"{service}/api/v1/applications{path}"))

    await_answer(lambda: api("?status=completed"), lambda found: application_id in [item["id"] for item in found])
    assert {job["status"] for job in api(f"/{application_id}/jobs")} == {"SUCCEEDED"}
    assert api(f"/{application_id}/sql")[0]["status"] == "COMPLETED"

    # The API server warns of each pod that the level would refuse.
    label = ("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted", "--dry-run=server")
    assert history_pod["metadata"]["name"] not in run(CLUSTER, "exec", "kubectl", *label).stderr
