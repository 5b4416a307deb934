"""Times Firesteel beside Apache Spark, and its operator under load. See docs/performance.md."""

import argparse
import os
import random
import re
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from bench import (
    connect,
    files,
    functions,
    operator_load,
    page,
    planning,
    queries,
    recovery,
    rust_applications,
    scheduling,
    submission,
)
from bench.peers import CORES
from bench.report import Checklist, progress
from e2e.harness.cluster import CLUSTER


def on_cluster(args: argparse.Namespace, measure: Callable[[], Checklist]) -> Checklist:
    if args.running_cluster:
        return measure()
    try:
        subprocess.run([CLUSTER, "up"], env=os.environ | {"PROFILE": args.profile}, check=True)
        return measure()
    finally:
        subprocess.run([CLUSTER, "down"], check=True)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{CORES} {model[1] if model else os.uname().machine} cores and {memory:.0f} GiB"


def main() -> int:
    parts: dict[str, Callable[[], Checklist | list[Checklist]]] = {
        "tpch": lambda: queries.measure_tpch(args.profile, args.seed),
        "untuned": lambda: queries.measure_untuned(args.profile, args.untuned_scale),
        "files": lambda: files.measure(args.profile, args.files_scale),
        "connect": lambda: connect.measure(args.profile, args.connect_scale),
        "functions": lambda: functions.measure(args.profile, args.function_rows, args.family or [*functions.FAMILIES]),
        "planning": lambda: planning.measure(args.profile),
        "rust": lambda: rust_applications.measure(args.profile, args.rust_scale),
        "scheduling": lambda: scheduling.measure(args.profile, args.executors),
        "submission": lambda: on_cluster(args, lambda: submission.measure(args.submissions)),
        "recovery": lambda: on_cluster(args, lambda: recovery.measure(args.deletions)),
        "operator": lambda: operator_load.measure(args.profile, args.burst),
        "peer": lambda: operator_load.measure_peer(args.burst, peer),
    }
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, metavar="PART", help=f"run some of: {', '.join(parts)}")
    parser.add_argument("--running-cluster", action="store_true", help="use the kind cluster that is up, and leave it")
    parser.add_argument("--page", type=Path, metavar="FILE", help="a copy of the performance page to write instead")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000), help="draws the parameters of TPC-H")
    trial = parser.add_argument_group("for a trial, whose figures stay off the performance page")
    trial_options = [
        trial.add_argument("--profile", choices=["release", "dev"], default="release", help="the binaries to time"),
        trial.add_argument("--submissions", type=int, default=submission.RUNS, metavar="N", help="of each engine"),
        trial.add_argument("--deletions", type=int, default=recovery.ROUNDS, metavar="N", help="for a recovery figure"),
        trial.add_argument("--untuned-scale", type=float, default=1, metavar="X", help="scales TPC-DS and the ETL"),
        trial.add_argument("--files-scale", type=float, default=1, metavar="X", help="scales the files"),
        trial.add_argument("--connect-scale", type=float, default=1, metavar="X", help="scales the client's calls"),
        trial.add_argument("--function-rows", type=int, default=functions.ROWS, metavar="N", help="for each function"),
        trial.add_argument("--family", action="append", choices=functions.FAMILIES, help="time only these functions"),
        trial.add_argument("--rust-scale", type=float, default=1, metavar="X", help="scales the Rust programs' inputs"),
        trial.add_argument("--executors", type=int, default=scheduling.EXECUTORS, metavar="N", help="to simulate"),
        trial.add_argument("--burst", type=int, default=operator_load.BURST, metavar="N", help="applications at once"),
    ]
    operator = parser.add_argument_group("the peer's part")
    operator.add_argument("--peer-command", metavar="COMMAND", help="runs another operator from KUBECONFIG")
    operator.add_argument("--peer-crds", type=Path, metavar="FOLDER", help="its CustomResourceDefinitions")
    operator.add_argument("--peer-seconds", type=float, default=90, metavar="N", help="how long it gets for the burst")
    args = parser.parse_args()
    if min(args.burst, args.deletions, args.submissions) < 1 or args.peer_seconds <= 0:
        parser.error("--burst, --deletions, --submissions and --peer-seconds must be above zero")
    if bool(args.peer_command) != bool(args.peer_crds and args.peer_crds.is_dir()):
        parser.error("--peer-command and --peer-crds, which must be a folder, go together")
    peer = operator_load.Peer(args.peer_command, args.peer_crds, args.peer_seconds) if args.peer_command else None

    is_trial = any(getattr(args, option.dest) != option.default for option in trial_options)
    path = args.page or (None if is_trial else page.PAGE)

    if not args.running_cluster:
        # An idle cluster uses the processors too.
        subprocess.run([CLUSTER, "down"], check=True)
    met = True
    for part in args.only or [part for part in parts if part != "peer" or peer]:
        start = time.monotonic()
        try:
            found = parts[part]()
        except Exception:
            # The other parts take too long to lose.
            traceback.print_exc()
            progress(f"{part} FAILED, so the page keeps its last figures")
            met = False
            continue
        reports = found if isinstance(found, list) else [found]
        text = "\n".join([*(report.markdown() for report in reports), f"From `--only {part}`, on {machine()}.\n"])
        print(text, flush=True)
        if path:
            page.update(path, {part: text})
        is_met = all(report.met for report in reports)
        progress(f"{part} took {time.monotonic() - start:.0f} s, and {'meets its' if is_met else 'MISSES'} targets")
        met &= is_met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
