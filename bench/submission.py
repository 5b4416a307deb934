"""From submission to the end of a trivial job with two executor pods, on the kind cluster."""

import shutil
import statistics
import time

import yaml

from bench.report import Report, progress
from e2e.harness.application import HELLO_TABLE, Application, tables_in
from e2e.harness.cluster import CLUSTER, await_deletion, await_phase, data_folder, find, kubectl
from e2e.harness.paths import EXAMPLES, ROOT
from e2e.harness.process import run

TARGET = 4
RUNS = 5
HELLO = EXAMPLES / "hello.yaml"
SPARK_DRIVER = "apache-spark-driver"
CLAIM = "spark.kubernetes.driver.volumes.persistentVolumeClaim.data"
SPARK_CONF = {
    "spark.executor.instances": "2",
    "spark.kubernetes.authenticate.driver.serviceAccountName": "apache-spark",
    "spark.kubernetes.driver.pod.name": SPARK_DRIVER,
    # spark-submit exits once it has made the pod, and so takes no processor time from it.
    "spark.kubernetes.submission.waitAppCompletion": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
    f"{CLAIM}.mount.path": "/data",
    f"{CLAIM}.options.claimName": "data",
}


def prepare_spark() -> list[str]:
    """Gives the cluster what Apache Spark needs, and returns the command that submits hello's query to it."""
    image = run(ROOT / "e2e/spark/load-image").stdout.strip()
    kubectl("apply", "--filename", ROOT / "bench/spark/account.yaml")
    shutil.copy(ROOT / "bench/spark/show.py", data_folder())
    server = kubectl("config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}")
    conf = SPARK_CONF | {"spark.kubernetes.container.image": image}
    return [
        *("spark-submit", "--master", f"k8s://{server}", "--deploy-mode", "cluster", "--name", "hello"),
        *(flag for key, value in conf.items() for flag in ("--conf", f"{key}={value}")),
        *("local:///data/show.py", yaml.safe_load(HELLO.read_text())["spec"]["sql"]),
    ]


def time_spark(submit: list[str]) -> float:
    """Seconds from the start of spark-submit until the driver pod has ended."""
    start = time.perf_counter()
    run(CLUSTER, "exec", *submit)
    await_phase(SPARK_DRIVER, "Succeeded", "Failed")
    seconds = time.perf_counter() - start
    check_answer(kubectl("logs", SPARK_DRIVER))
    await_deletion(find("pods", "--selector=spark-role=executor"))
    kubectl("delete", "pod", SPARK_DRIVER, "--cascade=foreground")
    return seconds


def time_firesteel() -> float:
    """Seconds from the start of `kubectl apply` until the application is COMPLETED."""
    start = time.perf_counter()
    hello = Application.apply_file(HELLO)
    hello.await_completion()
    seconds = time.perf_counter() - start
    check_answer(hello.logs())
    hello.await_no_executors()
    hello.delete()
    return seconds


def check_answer(log: str) -> None:
    if tables_in(log) != [HELLO_TABLE]:
        raise RuntimeError(f"the driver did not print the right answer:\n{log[-4000:]}")


def measure() -> Report:
    """Times both engines in turn, on the running cluster."""
    submit = prepare_spark()
    runs = []
    for number in range(RUNS + 1):
        progress(f"hello on both engines, run {number} of {RUNS}" if number else "hello on both engines, to warm up")
        runs.append([time_spark(submit), time_firesteel()])
    runs = runs[1:]

    report = Report("Submission to the end of hello", ["Spark", "Firesteel"], TARGET)
    for number, times in enumerate(runs, start=1):
        report.add(f"Run {number}", times)
    report.add("Median", [statistics.median(times) for times in zip(*runs, strict=True)], headline=True)
    return report
