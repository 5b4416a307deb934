"""Taking over a run that Apache Spark's own `spark-submit` started, with the settings that Kubeflow gives it."""

import json
import uuid
from pathlib import Path

from e2e.harness import spark
from e2e.harness.application import Application, on_claim
from e2e.harness.cluster import Object, apply, await_object, await_phase, find, in_pod, kubectl, operator_stopped

# It cannot end before the test creates the file that it is given.
PROGRAM = """
import os, sys, time
from pyspark import SparkContext

context = SparkContext()
while not os.path.exists(sys.argv[1]):
    time.sleep(0.2)
print("sum", context.range(101).sum())
"""
PREFIX = "sparkoperator.k8s.io"


def submit_as_kubeflow(application: Application, folder: Path, submission: str) -> None:
    """Runs spark-submit in a pod, and then writes the status of a running application."""
    [stored] = find("sparkapplications", f"--field-selector=metadata.name={application.name}")
    spec, there = stored["spec"], in_pod(folder)
    owner = {key: stored[key] for key in ("apiVersion", "kind")} | {"name": application.name, "controller": True}
    container = {"name": "spark-kubernetes-driver", **on_claim()["driver"]}
    template = {
        "metadata": {"ownerReferences": [owner | {"uid": stored["metadata"]["uid"]}]},
        "spec": {"volumes": spec["volumes"], "containers": [container]},
    }
    (folder / "driver.json").write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", **template}))
    labels = {"app-name": application.name, "launched-by-spark-operator": "true", "submission-id": submission}
    conf = {
        "container.image": spec["image"],
        "authenticate.driver.serviceAccountName": spark.ACCOUNT,
        "driver.pod.name": application.driver,
        "driver.podTemplateFile": f"{there}/driver.json",
        "submission.waitAppCompletion": "false",
    } | {f"{role}.label.{PREFIX}/{key}": value for role in ("driver", "executor") for key, value in labels.items()}
    command = ["/opt/spark/bin/spark-submit", "--master=k8s://https://kubernetes.default.svc", "--deploy-mode=cluster"]
    command += [f"--conf=spark.kubernetes.{key}={value}" for key, value in conf.items()]
    command += ["--conf=spark.executor.instances=1", spec["mainApplicationFile"], *spec["arguments"]]
    submitter: Object = {
        "serviceAccountName": spark.ACCOUNT,
        "restartPolicy": "Never",
        "volumes": spec["volumes"],
        "containers": [container | {"image": spec["image"], "args": command}],
    }
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "spark-submit"}, "spec": submitter})
    try:
        phase = await_phase("spark-submit", "Succeeded", "Failed")["status"]["phase"]
        assert phase == "Succeeded", kubectl("logs", "spark-submit")
    finally:
        kubectl("delete", "pod", "spark-submit")

    driver = await_phase(application.driver, "Running")["metadata"]
    status = {
        "applicationState": {"state": "RUNNING"},
        "driverInfo": {"podName": application.driver},
        "sparkApplicationId": driver["labels"]["spark-app-selector"],
        "submissionID": submission,
        "submissionAttempts": 1,
        "executionAttempts": 1,
        "lastSubmissionAttemptTime": driver["creationTimestamp"],
    }
    patch = json.dumps({"status": status})
    kubectl("patch", "sparkapplication", application.name, "--subresource=status", "--type=merge", f"--patch={patch}")


def test_a_running_application_in_kubeflows_form_is_adopted_without_a_restart(folder: Path) -> None:
    (folder / "program.py").write_text(PROGRAM)
    there, submission = in_pod(folder), str(uuid.uuid4())
    spec = on_claim(
        type="Python",
        mode="cluster",
        image=spark.image(),
        mainApplicationFile=f"local://{there}/program.py",
        arguments=[f"{there}/go"],
        restartPolicy={"type": "Never"},
        executor={"instances": 1},
    )
    with operator_stopped():
        application = Application.submit("inherited", spec)
        submit_as_kubeflow(application, folder, submission)
        [driver] = application.pods("driver")

    await_object("sparkapplication", application.name, lambda found: "observedGeneration" in found["status"])
    application.await_running_executors(1)
    (folder / "go").touch()
    status = application.await_completion()

    assert (status["submissionID"], status["executionAttempts"]) == (submission, 1)
    assert list(status["executorState"].values()) == ["COMPLETED"]
    assert [pod["metadata"]["uid"] for pod in application.pods("driver")] == [driver["metadata"]["uid"]]
    assert "sum 5050" in application.logs()
