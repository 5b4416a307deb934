"""From the deletion of an executor's pod until its task runs again, on the kind cluster."""

import re
import shutil
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from bench.report import Checklist, progress
from e2e.harness import spark
from e2e.harness.application import ONE_ENDLESS_TASK, Application, on_claim
from e2e.harness.cluster import Object, await_phase, data_folder, follow, kubectl
from e2e.harness.faults import DEBUG_LOG, executor_pod
from e2e.harness.paths import ROOT

TARGET_SECONDS = 1
ROUNDS = 5


@dataclass(frozen=True)
class Engine:
    """An application, and how its driver logs that an executor has joined and that a task has been launched on one."""

    name: str
    spec: Object
    joined: str
    launched: str


def engines() -> list[Engine]:
    shutil.copy(ROOT / "bench/spark/show.py", data_folder())
    jvm = on_claim(
        type="Python",
        image=spark.image(),
        mainApplicationFile="local:///data/show.py",
        arguments=[ONE_ENDLESS_TASK],
        sparkConf={"spark.ui.enabled": "false"},
    )
    jvm["driver"] = jvm["driver"] | {"serviceAccount": spark.ACCOUNT}
    native = {"sql": ONE_ENDLESS_TASK, "driver": {"env": [DEBUG_LOG]}, "executor": {}}
    return [
        Engine("Spark", jvm, r"Registered executor .* with ID (\d+)", r"Starting task .*executor (\d+)"),
        Engine("Firesteel", native, r"executor added .*?executor=(\d+)", r"task started .*?executor=(\d+)"),
    ]


class Log:
    """What a driver's log, with the kubelet's timestamps, has said so far."""

    def __init__(self, engine: Engine, lines: Iterator[str]) -> None:
        self.engine, self.lines = engine, lines
        self.joined = 0
        self.launches: list[tuple[str, float]] = []

    def read_until(self, joined: int, launches: int) -> None:
        while self.joined < joined or len(self.launches) < launches:
            line = next(self.lines)
            self.joined += bool(re.search(self.engine.joined, line))
            if match := re.search(self.engine.launched, line):
                self.launches.append((match[1], datetime.fromisoformat(line.split()[0]).timestamp()))


def time_deletions(engine: Engine, executors: int, rounds: int) -> float:
    """The median of the seconds from the start of `kubectl delete` until the driver launches the task again."""
    progress(f"deleting executors of {engine.name}, which has {executors}")
    spec = engine.spec | {"executor": engine.spec["executor"] | {"instances": executors}}
    application = Application.submit("recovery", spec)
    await_phase(application.driver, "Running")
    seconds = []
    with follow("logs", "--follow", "--timestamps", application.driver) as lines:
        log = Log(engine, lines)
        for done in range(rounds):
            log.read_until(executors + done, done + 1)
            victim = executor_pod(application, log.launches[-1][0])["metadata"]["name"]
            await_phase(victim, "Running")
            start = time.time()
            kubectl("delete", "pod", victim, "--wait=false")
            log.read_until(0, done + 2)
            seconds.append(log.launches[-1][1] - start)
    application.delete()
    return statistics.median(seconds)


def measure(rounds: int = ROUNDS) -> Checklist:
    """Times both engines, on the running cluster."""
    report = Checklist("From an executor pod's deletion until its task runs again")
    jvm, native = engines()
    for executors, where in [(2, "on another executor"), (1, "on the pod that replaces the only executor")]:
        report.add(f"Spark, {where}", f"{time_deletions(jvm, executors, rounds):.2f} s")
        seconds = time_deletions(native, executors, rounds)
        # With no other executor, most of the time is the kubelet's.
        target = f"under {TARGET_SECONDS} s" if executors > 1 else ""
        report.add(f"Firesteel, {where}", f"{seconds:.2f} s", target, met=not target or seconds < TARGET_SECONDS)
    return report
