"""Running programs, with failures that say what the program said."""

import shlex
import subprocess
from pathlib import Path


class CommandError(Exception):
    """A program exited with an error."""

    def __init__(self, done: subprocess.CompletedProcess[str]) -> None:
        super().__init__(f"{shlex.join(map(str, done.args))} exited with {done.returncode}:\n{done.stderr[-4000:]}")
        self.stderr = done.stderr


def run(*command: str | Path, stdin: str = "", timeout: float = 1800) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end, and raises CommandError if it fails."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout, check=False)
    if done.returncode != 0:
        raise CommandError(done)
    return done
