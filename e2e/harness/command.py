"""The `firesteel` command, against the cluster that `e2e/cluster up` started."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from e2e.harness.cluster import CLUSTER, TIMEOUT_SECONDS, profile
from e2e.harness.paths import binary

SUBMIT = ["submit", "--master=k8s://", "--deploy-mode=cluster"]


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
