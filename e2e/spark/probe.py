"""A PySpark program that saves what its driver and one executor were given: `probe.py OUTPUT ARG...`."""

import json
import os
import socket
import sys
from pathlib import Path

from pyspark import SparkContext, SparkFiles, TaskContext

FILES = [
    "/config/key",
    "/secret/key",
    "/scratch/from-init",
    "/scratch/from-hook",
    "/etc/hadoop/conf/key",
    "/etc/spark/conf/key",
    "/etc/hosts",
    "/etc/resolv.conf",
]


def surroundings() -> dict[str, object]:
    """What this process sees."""
    helper = __import__("helper")  # from deps.pyFiles
    commands = [path.read_bytes().decode().split("\0") for path in Path("/proc").glob("[0-9]*/cmdline")]
    return {
        "host": socket.gethostname(),
        "env": dict(os.environ),
        "groups": os.getgroups(),
        "files": {path: Path(path).read_text() for path in FILES},
        "fetched": [helper.NAME, Path(SparkFiles.get("notes.txt")).read_text()],
        "commands": commands,
        "is_task": TaskContext.get() is not None,
    }


def main() -> None:
    """Runs one job."""
    context = SparkContext()
    [executor] = context.parallelize([0], 1).map(lambda _: surroundings() | {"jars": os.listdir()}).collect()
    report = {"arguments": sys.argv[2:], "conf": dict(context.getConf().getAll())}
    report["hadoop"] = context._jsc.hadoopConfiguration().get("probe.key")
    Path(sys.argv[1]).write_text(json.dumps(report | {"driver": surroundings(), "executor": executor}))
    context.stop()


if __name__ == "__main__":
    main()
