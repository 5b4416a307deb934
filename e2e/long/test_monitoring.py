"""A real Prometheus with the chart's monitors, alerts and dashboard."""

import json
import re
from pathlib import Path

import yaml

from e2e.harness.application import ENDLESS_QUERY, Application
from e2e.harness.cluster import Object, await_operator, helm, kubectl, operator_stopped
from e2e.harness.install import run_hello
from e2e.harness.manual import examples
from e2e.harness.paths import CHART, ROOT
from e2e.harness.prometheus import api, eventually, prometheus, query

VALUES, EXPOSED = (example.text for example in examples(ROOT / "docs/monitoring.md")[:2])
HASTE = "prometheus.rules.stuckSeconds=5,prometheus.rules.failedExecutors=1"
HASTE += ",prometheus.applicationPodMonitor.podMetricsEndpoint.interval=2s"
# What Grafana would put in place of the dashboard's variables.
VARIABLES = {"$__rate_interval": "1m", "$application": ".*"}


def alerts(name: str, *states: str) -> list[Object]:
    found = api("alerts")["alerts"]
    return [alert for alert in found if alert["labels"]["alertname"] == name and alert["state"] in states]


def dashboard_queries(objects: list[Object]) -> list[str]:
    [data] = [found["data"] for found in objects if "grafana_dashboard" in found["metadata"]["labels"]]
    [text] = data.values()
    for variable, value in VARIABLES.items():
        text = text.replace(variable, value)
    return [target["expr"] for panel in json.loads(text)["panels"] for target in panel["targets"]]


def test_prometheus_scrapes_the_operator_and_a_driver_and_each_alert_goes_off(folder: Path) -> None:
    (folder / "values.yaml").write_text(VALUES)
    flags = ("--namespace=firesteel", "--values", folder / "values.yaml", f"--set={HASTE}")
    objects = list(yaml.safe_load_all(helm("template", "firesteel", CHART, *flags)))

    with prometheus(folder, objects):
        eventually(lambda: query("spark_operator_leader == 1"))
        eventually(lambda: not alerts("SparkOperatorHasNoLeader", "pending", "firing"))
        assert not alerts("SparkApplicationStuck", "pending", "firing")

        stuck = Application.submit("nowhere", {"sql": "SELECT 1", "nodeSelector": {"no-such": "node"}})
        [alert] = eventually(lambda: alerts("SparkApplicationStuck", "firing"))
        assert alert["annotations"]["summary"] == "default/nowhere is stuck: Unschedulable."

        retried = {"type": "OnFailure", "onSubmissionFailureRetries": 100}
        Application.submit(
            "refused", {"sql": "SELECT 1", "driver": {"serviceAccount": "nobody"}, "restartPolicy": retried}
        )
        Application.submit("wrong", {"sql": "SELECT nothing"})
        run_hello("default")
        watched = Application.submit("watched", {"sql": ENDLESS_QUERY, **yaml.safe_load(EXPOSED)["spec"]})
        watched.await_running_executors(1)
        kubectl("delete", "pod", watched.pods("executor")[0]["metadata"]["name"])
        for name in ("SparkApplicationsNotStarting", "SparkApplicationsFailing", "SparkExecutorsFailing"):
            eventually(lambda name=name: alerts(name, "firing"))

        # An executor's values come through its driver, which is the application's only target.
        eventually(lambda: query('firesteel_tasks_active{pod="watched-driver", executor_id!="driver"} > 0'))
        assert [series["metric"]["pod"] for series in query('up{namespace="default"}')] == [watched.driver]

        panels = dashboard_queries(objects)
        for expression in panels:
            eventually(lambda expression=expression: query(expression))
        rules = [rule for group in api("rules")["groups"] for rule in group["rules"]]
        assert {rule["health"] for rule in rules} == {"ok"}
        named = re.findall(r"\b(?:spark|firesteel|metrics)_\w+", " ".join(panels + [rule["query"] for rule in rules]))
        assert set(named) <= set(api("label/__name__/values"))

        for application in (stuck, watched):
            application.delete()
        eventually(lambda: not alerts("SparkApplicationStuck", "firing"))
        with operator_stopped():
            eventually(lambda: alerts("SparkOperatorHasNoLeader", "pending"))
        await_operator()
