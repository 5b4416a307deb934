"""The `firesteel` command, against the cluster that `e2e/cluster up` started."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from e2e.harness.cluster import CLUSTER, TIMEOUT_SECONDS, profile
from e2e.harness.paths import binary
from e2e.harness.process import run

SUBMIT = ["submit", "--master=k8s://", "--deploy-mode=cluster"]
# A driver's server comes up after its container, and Spark's lists no application at first.
FETCH = """
import contextlib, sys, time, urllib.request
while True:
    with contextlib.suppress(OSError):
        if b'"name"' in (answer := urllib.request.urlopen(sys.argv[1]).read()):
            break
    time.sleep(0.5)
print(answer.decode())
"""


@contextmanager
def started(*arguments: str | Path) -> Iterator[subprocess.Popen[str]]:
    """Runs it with its output in pipes, for a limited time, and stops it afterwards."""
    command = [CLUSTER, "exec", "timeout", str(TIMEOUT_SECONDS), binary("firesteel", profile()), *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def firesteel(*arguments: str | Path) -> str:
    """Runs it to its end, which must be a success, and returns its stdout."""
    with started(*arguments) as process:
        output, errors = process.communicate()
    if process.returncode != 0:
        raise RuntimeError(f"firesteel {arguments} exited with {process.returncode}:\n{errors}")
    return output


def application_names(url: str) -> list[str]:
    """What the REST API lists, at a URL that `firesteel ui` has printed."""
    command = (sys.executable, "-c", FETCH, f"{url.strip()}api/v1/applications")
    return [it["name"] for it in json.loads(run(CLUSTER, "exec", *command, timeout=TIMEOUT_SECONDS).stdout)]
