"""Times Firesteel beside Apache Spark, and its operator under load. See docs/performance.md."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bench import (
    connect,
    files,
    functions,
    operator_load,
    planning,
    queries,
    recovery,
    rust_applications,
    scheduling,
    submission,
)
from bench.report import Checklist, Report
from e2e.harness.cluster import CLUSTER


def on_new_cluster(profile: str, measure: Callable[[], Report | Checklist]) -> Report | Checklist:
    try:
        subprocess.run([CLUSTER, "up"], env=os.environ | {"PROFILE": profile}, check=True)
        return measure()
    finally:
        subprocess.run([CLUSTER, "down"], check=True)


def main() -> int:
    parts: dict[str, Callable[[], Report | Checklist | list[Checklist]]] = {
        "tpch": lambda: queries.measure_tpch(args.profile),
        "untuned": lambda: queries.measure_untuned(args.profile, args.untuned_scale),
        "files": lambda: files.measure(args.profile, args.files_scale),
        "connect": lambda: connect.measure(args.profile, args.connect_scale),
        "functions": lambda: functions.measure(args.profile, args.function_rows, args.family or [*functions.FAMILIES]),
        "planning": lambda: planning.measure(args.profile),
        "rust": lambda: rust_applications.measure(args.profile, args.rust_scale),
        "scheduling": lambda: scheduling.measure(args.profile, args.executors),
        "submission": lambda: on_new_cluster(args.profile, submission.measure),
        "recovery": lambda: on_new_cluster(args.profile, lambda: recovery.measure(args.deletions)),
        "operator": lambda: operator_load.measure(args.profile, args.burst, peer),
    }
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one of the parts")
    parser.add_argument("--profile", choices=["release", "dev"], default="release", help="the binaries to time")
    parser.add_argument("--deletions", type=int, default=recovery.ROUNDS, metavar="N", help="for each recovery figure")
    parser.add_argument("--untuned-scale", type=float, default=1, metavar="X", help="scales TPC-DS and the ETL")
    parser.add_argument("--files-scale", type=float, default=1, metavar="X", help="scales the files part's inputs")
    parser.add_argument("--connect-scale", type=float, default=1, metavar="X", help="scales the connect part's inputs")
    parser.add_argument("--function-rows", type=int, default=functions.ROWS, metavar="N", help="of the functions part")
    parser.add_argument("--family", action="append", choices=functions.FAMILIES, help="time only these functions")
    parser.add_argument("--rust-scale", type=float, default=1, metavar="X", help="scales the inputs of the rust part")
    parser.add_argument("--executors", type=int, default=scheduling.EXECUTORS, metavar="N", help="the most to simulate")
    operator = parser.add_argument_group("the operator's part")
    operator.add_argument("--burst", type=int, default=operator_load.BURST, metavar="N", help="applications at once")
    operator.add_argument("--peer-command", metavar="COMMAND", help="runs another operator from KUBECONFIG")
    operator.add_argument("--peer-crds", type=Path, metavar="FOLDER", help="its CustomResourceDefinitions")
    operator.add_argument("--peer-seconds", type=float, default=90, metavar="N", help="how long it gets for the burst")
    args = parser.parse_args()
    if min(args.burst, args.deletions) < 1 or args.peer_seconds <= 0:
        parser.error("--burst, --deletions and --peer-seconds must be above zero")
    if bool(args.peer_command) != bool(args.peer_crds and args.peer_crds.is_dir()):
        parser.error("--peer-command and --peer-crds, which must be a folder, go together")
    peer = operator_load.Peer(args.peer_command, args.peer_crds, args.peer_seconds) if args.peer_command else None

    # An idle cluster uses the processors too.
    subprocess.run([CLUSTER, "down"], check=True)
    met = True
    for part in [args.only] if args.only else parts:
        reports = parts[part]()
        for report in reports if isinstance(reports, list) else [reports]:
            print(report.markdown(), flush=True)
            met &= report.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
