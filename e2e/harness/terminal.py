"""The `firesteel` command on a terminal."""

import fcntl
import os
import select
import struct
import subprocess
import termios
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from e2e.harness.engine import invocation

# Only a hang reaches this, even on a busy machine.
TIMEOUT_SECONDS = 120


@dataclass
class Terminal:
    """The user's side of a pseudo-terminal."""

    process: subprocess.Popen[str]
    descriptor: int
    unread: bytes = b""

    def type(self, keys: str) -> None:
        """Presses keys."""
        os.write(self.descriptor, keys.encode())

    def until(self, text: str) -> str:
        """Waits for `text` to be shown, and returns all up to it that no earlier call returned."""
        while text.encode() not in self.unread:
            try:
                if not select.select([self.descriptor], [], [], TIMEOUT_SECONDS)[0]:
                    raise TimeoutError
                self.unread += os.read(self.descriptor, 1 << 16)
            except OSError as error:
                raise RuntimeError(f"{text!r} is not in {self.unread[-2000:]!r}") from error
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode(errors="replace")


@contextmanager
def on_terminal(*arguments: str, env: Mapping[str, str] = {}, stdout: int | None = None) -> Iterator[Terminal]:
    """Runs a command with a terminal of its own, where Ctrl-C is a signal, and kills it afterwards."""
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    command = invocation(arguments, {}, {"TERM": "xterm", **env})
    command["args"] = ["/usr/bin/setsid", "--ctty", *command["args"]]
    with subprocess.Popen(**command, stdin=theirs, stdout=stdout or theirs, stderr=theirs) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
