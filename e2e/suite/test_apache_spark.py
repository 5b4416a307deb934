"""Applications on Apache Spark, with real executors. Each run takes a JVM or two, and so checks a lot."""

import json
from pathlib import Path

from e2e.harness import spark
from e2e.harness.application import Application, on_claim
from e2e.harness.cluster import Object, await_object, find, in_pod, kubectl, operator_stopped
from e2e.harness.pod_fields import TEXTS


def test_report_18_every_field_and_exact_text_reach_a_python_driver_and_executor(folder: Path) -> None:
    spark.check_python_application(folder, spark.image())


def place(name: str, node: Object) -> Object:
    """Does for a pod what its scheduler would, once the pod exists, and returns it as it was."""
    pod = await_object("pod", name, lambda _: True)
    target = {"kind": "Node", "name": node["metadata"]["name"]}
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": target}
    kubectl("create", "--filename=-", stdin=json.dumps(binding))
    return pod


def test_report_19_a_java_executor_that_starts_while_the_operator_is_down_is_complete(folder: Path) -> None:
    setting = "<" + "".join(TEXTS) + ">"
    spec = on_claim(
        type="Java",
        image=spark.image(),
        mainClass="Probe",
        mainApplicationFile=f"local://{in_pod(spark.build_jar(folder))}",
        arguments=[f"{in_pod(folder)}/report", *TEXTS],
        proxyUser="alice",
        dynamicAllocation={"enabled": True, "maxExecutors": 1},
        sparkConf={"spark.probe": setting, "spark.kubernetes.executor.podNamePrefix": "java"},
    )
    fields = spec["driver"] | {"memory": "512m", "hostNetwork": True, "schedulerName": "by-hand"}
    application = Application.submit(
        "java", spec | {"driver": fields | {"serviceAccount": spark.ACCOUNT}, "executor": fields}
    )
    await_object("pod", application.driver, lambda _: True)
    # On the nodes' own networks, the two pods need a node each.
    with operator_stopped():
        pods = [
            place(name, node) for name, node in zip([application.driver, "java-exec-1"], find("nodes"), strict=True)
        ]
    application.await_completion()

    # The executor could load the class only from the claim.
    assert (folder / "report").read_bytes().decode().split("\0") == ["alice", *TEXTS, setting]
    for pod in pods:
        expected = {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet", "schedulerName": "by-hand"}
        assert {name: pod["spec"][name] for name in expected} == expected
