"""A worker's life. Its argument is a folder with the session's files."""

import fcntl
import importlib
import json
import os
import signal
import sys
import traceback
from typing import Any

from .channel import Channel


def die_with_executor() -> None:
    """Has the kernel kill this process group when the pipe on standard output closes. Prints go to the log instead.

    Unlike a thread that watches, this also works while a function holds the interpreter's lock.
    """
    lifeline = os.dup(1)
    os.dup2(2, 1)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    sys.stdout = sys.stderr


def prepare(header: dict[str, Any]) -> None:
    """Sets up what a function may look at, before it is unpickled."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if version != header["version"]:
        raise RuntimeError(
            f"[PYTHON_VERSION_MISMATCH] The worker, {sys.executable}, is Python {version}, and the client is Python "
            f"{header['version']}. Set PYSPARK_PYTHON or spark.pyspark.python to the client's version."
        )
    folder = sys.argv[1]
    packages = [os.path.join(folder, name) for name in header["files"] if name.endswith((".zip", ".egg", ".whl"))]
    sys.path[1:1] = [package for package in packages if package not in sys.path]
    importlib.invalidate_caches()

    import pyspark

    if files := getattr(pyspark, "SparkFiles", None):
        files._root_directory, files._is_running_on_worker = folder, True
    if header["task"]:
        task = pyspark.TaskContext._getOrCreate()
        task._partitionId, task._attemptNumber, task._taskAttemptId = header["task"]
        task._localProperties, task._resources, task._cpus = {}, {}, 1
    pyspark.BarrierTaskContext.get = no_barrier


def no_barrier() -> None:
    raise NotImplementedError("The native engine does not support BarrierTaskContext yet.")


def serve(channel: Channel) -> None:
    loaded = {}
    while True:
        kind, payload = channel.receive()
        if kind == b"L":
            header, command, analysis = json.loads(payload), channel.receive()[1], channel.receive()[1]
            prepare(header)
            # It needs PySpark and PyArrow, and the user must hear if they are missing.
            from .functions import load

            loaded[header["id"]] = load(header, command, analysis)
        elif kind == b"R":
            loaded[int.from_bytes(payload, "little")].run(channel)
        else:
            del loaded[int.from_bytes(payload, "little")]


def main() -> None:
    die_with_executor()
    channel = Channel()
    try:
        serve(channel)
    except BaseException:
        channel.send(b"X", traceback.format_exc().encode(errors="replace"))
    # The executor may still be writing, and reads only when it has finished.
    while True:
        channel.receive()
