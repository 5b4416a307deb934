"""Records what the scripts in cases/ and jobs/ print on Apache Spark, or with --check, verifies that.

    python -m e2e.pyspark.record [--check] [--url URL] [NAME...]

A script gets an empty folder as its argument, and finds its session with `SparkSession.builder.getOrCreate()`.
"""

import argparse
import io
import os
import runpy
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from pyspark.sql import SparkSession

from e2e.harness.connect import apache_spark

# Cases try many forms of each method. Jobs are whole programs, such as users write, and import nothing of ours.
CASES, JOBS = (sorted((Path(__file__).parent / folder).glob("*.py")) for folder in ("cases", "jobs"))

# Sessions are kept to the end. The client deadlocks if it collects one while another starts a thread.
SESSIONS: list[SparkSession] = []


def output(script: Path, url: str) -> str:
    """What `script` prints in a new session of the server at `url`."""
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SPARK_REMOTE=url, TZ="UTC"),
        patch.object(sys, "argv", [str(script), folder]),
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(io.StringIO()) as printed,
    ):
        time.tzset()
        spark = SparkSession.builder.getOrCreate()
        SESSIONS.append(spark)
        try:
            runpy.run_path(str(script), run_name="__main__")
        finally:
            spark.stop()
    return printed.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a record is out of date")
    parser.add_argument("--url", help="a server of Apache Spark that is running already, on local[4]")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    args = parser.parse_args()
    with ExitStack() as stack:
        url = args.url or stack.enter_context(apache_spark("local[4]")).url
        outputs = {it: output(it, url) for it in CASES + JOBS if not args.names or it.stem in args.names}
    if not args.check:
        for script, text in outputs.items():
            script.with_suffix(".out").write_text(text)
    if stale := [script.name for script, text in outputs.items() if script.with_suffix(".out").read_text() != text]:
        sys.exit(f"Apache Spark prints something else for {', '.join(stale)}")


if __name__ == "__main__":
    main()
