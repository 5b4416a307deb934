"""`firesteel sql` on this machine."""

import csv
import io
import os
import subprocess
from collections.abc import Mapping

from e2e.harness.paths import binary


def run_sql(
    *arguments: str, conf: Mapping[str, str] = {}, env: Mapping[str, str] = {}, master: str = "local[2]"
) -> subprocess.CompletedProcess[str]:
    """Runs it with no variables but `env`, so that it finds none of the user's credentials."""
    command = [str(binary("firesteel", os.environ.get("PROFILE", "dev"))), "sql", "--format=csv", f"--master={master}"]
    command += [f"--conf={key}={value}" for key, value in conf.items()]
    # A client that finds no keys asks a metadata service, so that is a closed port here.
    env = {"AWS_METADATA_ENDPOINT": "http://127.0.0.1:1", **env}
    return subprocess.run([*command, *arguments], env=env, capture_output=True, text=True, timeout=600)


def rows(done: subprocess.CompletedProcess[str]) -> list[list[str]]:
    """The rows that a successful run printed for its one query."""
    assert done.returncode == 0, done.stderr[-4000:]
    return list(csv.reader(io.StringIO(done.stdout, newline="")))[1:]


def failure(done: subprocess.CompletedProcess[str]) -> str:
    """All that a failed run printed."""
    assert done.returncode != 0, done.stdout
    return done.stdout + done.stderr
