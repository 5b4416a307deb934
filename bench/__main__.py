"""Runs Apache Spark beside Firesteel, checks both engines' answers and prints their times. See docs/performance.md."""

import argparse
import os
import subprocess
import sys

from bench import queries, submission
from bench.report import Report
from e2e.harness.cluster import CLUSTER


def on_new_cluster(profile: str) -> Report:
    try:
        subprocess.run([CLUSTER, "up"], env=os.environ | {"PROFILE": profile}, check=True)
        return submission.measure()
    finally:
        subprocess.run([CLUSTER, "down"], check=True)


def main() -> int:
    parts = {"tpch": queries.measure, "submission": on_new_cluster}
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one of the two parts")
    parser.add_argument("--profile", choices=["release", "dev"], default="release", help="the binaries to time")
    args = parser.parse_args()

    # An idle cluster uses the processors too.
    subprocess.run([CLUSTER, "down"], check=True)
    met = True
    for part in [args.only] if args.only else parts:
        report = parts[part](args.profile)
        print(report.markdown(), flush=True)
        met &= report.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
