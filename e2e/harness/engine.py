"""The `firesteel` command on this machine."""

import csv
import io
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from e2e.harness.paths import binary


def invocation(arguments: Sequence[str], conf: Mapping[str, str], env: Mapping[str, str] = {}) -> dict[str, Any]:
    """How to run it with no variables but `env`, so that it finds none of the user's credentials."""
    command = [str(binary("firesteel", os.environ.get("PROFILE", "dev"))), arguments[0]]
    command += [f"--conf={key}={value}" for key, value in conf.items()]
    # A client that finds no keys asks a metadata service, so that is a closed port here.
    env = {"AWS_METADATA_ENDPOINT": "http://127.0.0.1:1", **env}
    return {"args": [*command, *arguments[1:]], "env": env, "text": True}


def run_sql(
    *arguments: str, conf: Mapping[str, str] = {}, env: Mapping[str, str] = {}, master: str = "local[2]"
) -> subprocess.CompletedProcess[str]:
    """Runs `firesteel sql` to its end."""
    command = ["sql", "--format=csv", f"--master={master}", *arguments]
    return subprocess.run(**invocation(command, conf, env), capture_output=True, timeout=600)


@contextmanager
def start_firesteel(*arguments: str, conf: Mapping[str, str] = {}) -> Iterator[subprocess.Popen[str]]:
    """Runs a command, with its output in a pipe, and kills it afterwards."""
    with subprocess.Popen(**invocation(arguments, conf), stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def rows(done: subprocess.CompletedProcess[str]) -> list[list[str]]:
    """The rows that a successful run printed for its one query."""
    assert done.returncode == 0, done.stderr[-4000:]
    return list(csv.reader(io.StringIO(done.stdout, newline="")))[1:]


def failure(done: subprocess.CompletedProcess[str]) -> str:
    """All that a failed run printed."""
    assert done.returncode != 0, done.stdout
    return done.stdout + done.stderr
