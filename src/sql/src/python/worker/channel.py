"""The frames that a worker exchanges with its executor: a letter, a length and that many bytes.

It receives L (a part of a function to load), R (run one), F (forget one), B (a batch) and E (no more batches).
It sends B, N (the next batch, please), D (done) and X (a traceback).
A function that gives a table waits after each batch for N (the next, please) or S (stop). If it has no input at
hand, it sends the batch as W, and gets B or E in place of N.
"""

import os
import socket
from typing import Any


class Channel:
    """The socket that the worker got as its standard input. Nothing that a function reads or prints can reach it."""

    def __init__(self) -> None:
        self._socket = socket.socket(fileno=os.dup(0))
        self._stream = open(self._socket.fileno(), "rb", closefd=False)  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def receive(self) -> tuple[bytes, bytes]:
        header = self._stream.read(9)
        if len(header) < 9:
            os._exit(0)
        return header[:1], self._stream.read(int.from_bytes(header[1:], "little"))

    def send(self, kind: bytes, payload: Any = b"") -> None:
        self._socket.sendall(b"".join([kind, len(payload).to_bytes(8, "little"), payload]))
