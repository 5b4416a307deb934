"""A real S3 server (SeaweedFS, from `e2e/install s3`), and a proxy that makes it unreliable."""

import http.client
import json
import random
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote

from e2e.harness.paths import CACHE

ACCESS_KEY, SECRET_KEY = "AKIAFIRESTEELTEST", "a-secret-that-no-log-may-show"
BUCKET = "lake"
PORT, FILER_PORT = 8333, 8888


def require_private_network() -> None:
    """Fails if there is a route out. Servers here have fixed ports, and a client must not find a real cloud."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert all(route.split()[1] != "00000000" for route in routes), "run this under e2e/isolated"


def await_ready(server: subprocess.Popen[bytes], log: Path, attempt: Callable[[], object]) -> None:
    """Repeats `attempt` until it raises no OSError."""
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            attempt()
            return
        time.sleep(0.1)
    raise RuntimeError(f"the server did not start:\n{log.read_text()[-4000:]}")


def hadoop_conf(endpoint: str) -> dict[str, str]:
    """The `fs.s3a.*` keys for the server, or for a proxy before it."""
    keys = {"endpoint": endpoint, "path.style.access": "true", "access.key": ACCESS_KEY, "secret.key": SECRET_KEY}
    return {f"fs.s3a.{key}": value for key, value in keys.items()}


class S3Server:
    """Its methods reach the objects of BUCKET by SeaweedFS's own API, and so do not depend on the engine."""

    endpoint = f"http://127.0.0.1:{PORT}"

    def _request(self, method: str, key: str, body: bytes | None = None, query: str = "") -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", FILER_PORT, timeout=60)) as connection:
            path = quote(f"/buckets/{BUCKET}/{key}") + query
            connection.request(method, path, body, {"Accept": "application/json"})
            reply = connection.getresponse()
            if reply.status >= 300:
                raise (FileNotFoundError if reply.status == 404 else OSError)(f"{method} {key}: {reply.status}")
            return reply.read()

    def put(self, key: str, content: bytes) -> None:
        """Writes an object."""
        self._request("PUT", key, content)

    def get(self, key: str) -> bytes:
        """Reads an object."""
        return self._request("GET", key)

    def keys(self, folder: str) -> list[str]:
        """All keys below `folder`, without that part."""
        found = []
        with suppress(FileNotFoundError):
            for entry in json.loads(self._request("GET", f"{folder}/", query="?limit=100000"))["Entries"] or []:
                name, is_folder = entry["FullPath"].rpartition("/")[2], entry["Mode"] >> 31
                found += [f"{name}/{key}" for key in self.keys(f"{folder}/{name}")] if is_folder else [name]
        return sorted(found)


@contextmanager
def s3_server(folder: Path, address: str = "127.0.0.1") -> Iterator[S3Server]:
    """Serves BUCKET on PORT of `address`, with its data in `folder`. It wants ACCESS_KEY and SECRET_KEY."""
    require_private_network()
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "List", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = {
        "dir": "/tmp",
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.peers": "none",
        "master.telemetry": "false",
        "master.electionTimeout": "100ms",
        "master.heartbeatInterval": "50ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 64,
        "volume.minFreeSpace": 0,
        "filer.port": FILER_PORT,
        "filer.localSocket": "/tmp/filer.sock",
        "s3": "true",
        "s3.config": "/tmp/s3.json",
        "s3.ip.bind": address,
        "s3.port": PORT,
        "s3.port.iceberg": 0,
        "s3.localSocket": "/tmp/s3.sock",
    }
    # Its parts talk over sockets with fixed names in /tmp, where two servers would cross. So `folder` is its /tmp.
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount --bind . /tmp && exec "$@"', "sh"]
    command += [str(CACHE / "tools/s3/bin/weed"), "server", *(f"-{flag}={value}" for flag, value in flags.items())]
    log, client = folder / "weed.log", S3Server()
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output, cwd=folder) as server:
        try:
            await_ready(server, log, lambda: client.put("ready", bytes(4096)))
            await_ready(server, log, lambda: socket.create_connection((address, PORT)).close())
            yield client
        finally:
            server.kill()


class Handler(BaseHTTPRequestHandler):
    """A quiet handler that keeps its connection open."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing."""

    def reply(self, status: int, body: bytes) -> None:
        """Sends a whole reply."""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def ask_server(self, body: bytes, address: str = "127.0.0.1") -> tuple[http.client.HTTPResponse, bytes]:
        """Repeats the request to the S3 server, and gives its answer and the answer's content."""
        with closing(http.client.HTTPConnection(address, PORT)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            answer = upstream.getresponse()
            return answer, answer.read()

    def pass_on(self, answer: http.client.HTTPResponse, content: bytes, length: int) -> None:
        """Sends the server's answer, with the first `length` bytes of its content."""
        headers = {name.lower(): value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
        self.send_response_only(answer.status)
        for name, value in ({"content-length": str(len(content))} | headers).items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the client may have what it wanted
            self.end_headers()
            self.wfile.write(content[:length])


@contextmanager
def serving(server: ThreadingHTTPServer) -> Iterator[int]:
    """Runs `server` in a thread, and gives its port."""
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()


FAULTS = ["throttled", "request dropped", "reply dropped", "reply cut"]


@contextmanager
def faulty_proxy(rate: float, address: str = "127.0.0.1") -> Iterator[tuple[str, Counter[tuple[str, str]]]]:
    """Gives its endpoint, and counts of (kind of request, fault).

    The first requests of each kind meet each of FAULTS in turn, and later ones meet one with the chance `rate`.
    """
    chance, lock = random.Random(5), threading.Lock()
    counts: Counter[tuple[str, str]] = Counter()

    class Proxy(Handler):
        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            marks = [
                mark for mark in ("list-type", "uploads", "uploadId", "delete") if mark in self.path.partition("?")[2]
            ]
            kind = " ".join([self.command, *marks, *(["copy"] if "x-amz-copy-source" in self.headers else [])])
            with lock:
                unmet = [fault for fault in FAULTS if not counts[kind, fault]]
                fault = unmet[0] if unmet else chance.choice(FAULTS) if chance.random() < rate else ""
                counts[kind, fault] += 1
            if fault == "throttled":
                self.reply(503, b"<Error><Code>SlowDown</Code><Message>Reduce your request rate.</Message></Error>")
                return
            self.close_connection = bool(fault)
            if fault == "request dropped":
                return
            answer, content = self.ask_server(body, address)
            if fault != "reply dropped":
                self.pass_on(answer, content, len(content) // 2 if fault else len(content))

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with serving(Server((address, 0), Proxy)) as port:
        yield f"http://{address}:{port}", counts
