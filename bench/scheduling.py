"""What it costs to schedule a task as the cluster and the jobs grow, on the real schedulers and made-up executors."""

import json
import subprocess
import tempfile
from pathlib import Path

from bench.report import Checklist, progress
from e2e.harness.paths import binary

EXECUTORS = 5000
TASKS_PER_EXECUTOR = 200
TARGET_INSTRUCTIONS_RATIO = 1.5
# Time grows faster than instructions do, once the schedulers' tables no longer fit the processor's caches.
TARGET_TIME_RATIO = 3


def run(*command: str | Path) -> dict[str, float]:
    figures: dict[str, float] = json.loads(subprocess.check_output(command))
    return figures


def instructions_per_task(*command: str | Path) -> float:
    """Counted for the whole process, and so with the made-up executors' share."""
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder, "counts")
        options = ["--cache-sim=no", f"--cachegrind-out-file={counts}", f"--log-file={folder}/log"]
        figures = run("valgrind", "--tool=cachegrind", *options, *command)
        return int(counts.read_text().rsplit("summary:", 1)[1]) / figures["launched"]


def measure(profile: str, largest: int) -> Checklist:
    """Runs clusters of three sizes, each ten times the last. The smaller are timed over as many tasks in all."""
    report = Checklist("The cost of scheduling a task")
    times, counts = [], []
    for executors in (max(largest // divisor, 10) for divisor in (100, 10, 1)):
        tasks = executors * TASKS_PER_EXECUTOR
        label = f"{executors:,} executors, {tasks:,} tasks"
        progress(label)
        command = [str(binary("firesteel-scheduling-bench", profile)), f"--executors={executors}", f"--tasks={tasks}"]
        figures = run(*command, f"--rounds={max(largest // executors, 1)}")
        times.append(figures["seconds"] / figures["launched"] * 1e6)
        counts.append(instructions_per_task(*command))
        report.add(label, f"{times[-1]:.2f} us, {counts[-1]:,.0f} instructions")
    events = [("speculative copies", "speculative"), ("failed tasks", "failed"), ("lost executors", "executors_lost")]
    for label, key in events:
        report.add(f"In the largest run: {label}", f"{figures[key]:,}")
    for label, costs, target in [
        ("instructions", counts, TARGET_INSTRUCTIONS_RATIO),
        ("time", times, TARGET_TIME_RATIO),
    ]:
        ratio = costs[-1] / costs[0]
        report.add(f"Largest beside smallest: {label}", f"{ratio:.2f}x", f"at most {target}x", met=ratio <= target)
    return report
