"""From submission to the end of a trivial job with two executor pods, and what a start costs, on the kind cluster."""

import re
import shutil
import statistics
import time
from datetime import datetime

import yaml

from bench.report import Checklist, duration, progress, ratio
from e2e.harness.application import HELLO_TABLE, Application, tables_in
from e2e.harness.cluster import (
    CLUSTER,
    apply,
    await_deletion,
    await_object,
    await_phase,
    data_folder,
    engine_image,
    find,
    follow,
    kubectl,
)
from e2e.harness.paths import EXAMPLES, ROOT
from e2e.harness.process import run

OVER_SPARK, BESIDE_BARE_POD, START_MS, IDLE_MIB = 4, 2, 100, 50
RUNS = 5
HELLO = EXAMPLES / "hello.yaml"
# The dynamic loader then prints before it does anything else, which marks the start of the process in the log.
TRACING = [{"name": "LD_SHOW_AUXV", "value": "1"}, {"name": "RUST_LOG", "value": "warn,firesteel=debug"}]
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


def time_bare_pod() -> float:
    """Seconds from the start of `kubectl apply` until a pod that runs `true` on the engine's image has succeeded."""
    spec = {"restartPolicy": "Never", "containers": [{"name": "main", "image": engine_image(), "command": ["true"]}]}
    start = time.perf_counter()
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "bare"}, "spec": spec})
    pod = await_phase("bare", "Succeeded", "Failed")
    seconds = time.perf_counter() - start
    kubectl("delete", "pod", "bare")
    if pod["status"]["phase"] != "Succeeded":
        raise RuntimeError(f"the bare pod ended as {pod['status']}")
    return seconds


def time_start() -> float:
    """Seconds from the start of hello's driver until it asks for an executor. Its log also shows where tasks ran."""
    hello = Application.submit("hello", yaml.safe_load(HELLO.read_text())["spec"] | {"driver": {"env": TRACING}})
    hello.await_completion()
    log = kubectl("logs", "--timestamps", hello.driver)
    hello.await_no_executors()
    hello.delete()
    executors = re.findall(r"task finished .*executor=(\S+)", log)
    if not executors or not all(map(str.isdigit, executors)):
        raise RuntimeError(f"hello's tasks ran on {executors}, and not on executor pods")

    def first(words: str) -> datetime:
        return datetime.fromisoformat(next(line for line in log.splitlines() if words in line).split()[0])

    return (first("asking for an executor pod") - first(" AT_")).total_seconds()


def idle_mebibytes() -> list[float]:
    """The resident memory of a Connect server that has had no query, and of its executor."""
    header = {"apiVersion": "sparkoperator.k8s.io/v1alpha1", "kind": "SparkConnect", "metadata": {"name": "idle"}}
    apply({**header, "spec": {"engine": "Native", "executor": {"instances": 1}}})
    try:
        await_object("sparkconnect", "idle", lambda found: found.get("status", {}).get("state") == "Ready")
        with follow("logs", "--follow", "idle-server") as lines:
            next(line for line in lines if "executor added" in line)
        [executor] = (pod["metadata"]["name"] for pod in find("pods", "--selector=spark-role=executor"))
        await_phase(executor, "Running")
        statuses = [kubectl("exec", pod, "--", "cat", "/proc/1/status") for pod in ("idle-server", executor)]
    finally:
        kubectl("delete", "sparkconnect", "idle", "--cascade=foreground")
    if not all(status.startswith("Name:\tfiresteel\n") for status in statuses):
        raise RuntimeError("a pod's first process is not the engine")
    return [int(status.split("VmRSS:")[1].split()[0]) / 1024 for status in statuses]


def measure(runs: int) -> Checklist:
    """Times both engines and a bare pod in turn, on the running cluster."""
    submit = prepare_spark()
    turns = []
    for number in range(runs + 1):
        progress(f"hello, run {number} of {runs}" if number else "hello, to warm up")
        turns.append([time_spark(submit), time_bare_pod(), time_firesteel(), time_start()])
    spark, bare, ours, start = (statistics.median(times) for times in zip(*turns[1:], strict=True))

    report = Checklist("A trivial job on kind")
    figure = f"{spark:.1f} s against {ours:.2f} s, {ratio(spark / ours)}"
    report.add("From submission to the end: Spark", figure, f"at least {OVER_SPARK}x", met=spark >= OVER_SPARK * ours)
    figure = f"{bare:.2f} s; the job takes {ours / bare:.1f}x the time"
    report.add("A bare pod", figure, f"at most {BESIDE_BARE_POD}x", met=ours <= BESIDE_BARE_POD * bare)
    label = "From the driver's start to its request for an executor"
    report.add(label, duration(start), f"under {START_MS} ms", met=start * 1000 < START_MS)
    for role, size in zip(["driver", "executor"], idle_mebibytes(), strict=True):
        report.add(f"Memory of an idle {role}", f"{size:.0f} MiB", f"under {IDLE_MIB} MiB", met=size < IDLE_MIB)
    return report
