"""A Spark Connect server of either engine, as a process on this machine."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from e2e.harness.paths import binary


@dataclass
class Server:
    """A server that answers."""

    port: int
    process: subprocess.Popen[str]

    @property
    def url(self) -> str:
        # The client sends a token without TLS to this name only.
        return f"sc://localhost:{self.port}"

    def peak_memory(self) -> int:
        """The most bytes that the driver has had in memory, added to the same for each of its children."""
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        processes = [str(self.process.pid), *(child for file in lists for child in file.read_text().split())]
        statuses = (Path(f"/proc/{process}/status").read_text() for process in processes)
        return sum(int(status.split("VmHWM:")[1].split()[0]) << 10 for status in statuses if "VmHWM:" in status)


def firesteel() -> Path:
    """The binary under test: that of $FIRESTEEL, or of the cargo profile $PROFILE."""
    return Path(os.environ.get("FIRESTEEL") or binary("firesteel", os.environ.get("PROFILE", "dev")))


@contextmanager
def running(command: list[str], env: dict[str, str], stdout: int) -> Iterator[subprocess.Popen[str]]:
    """Runs a server in an empty folder. Neither it nor its process group outlives the `with`."""
    env = os.environ | {"PYSPARK_PYTHON": sys.executable, "TZ": "UTC"} | env
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, env=env, stdout=stdout, text=True, process_group=0) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


@contextmanager
def serve(master: str, *flags: str, conf: dict[str, str] | None = None) -> Iterator[Server]:
    """Runs `firesteel serve` on a free port of loopback."""
    conf = {"spark.ui.enabled": "false", "spark.connect.grpc.binding.address": "127.0.0.1"} | (conf or {})
    command = [str(firesteel()), "serve", "--port=0", f"--master={master}", *flags]
    with running(command + [f"--conf={key}={value}" for key, value in conf.items()], {}, subprocess.PIPE) as process:
        assert process.stdout is not None
        url = process.stdout.readline()
        assert url.startswith("sc://"), "the server did not start"
        yield Server(int(url.rsplit(":", 1)[1]), process)


@contextmanager
def apache_spark(master: str, conf: dict[str, str] | None = None) -> Iterator[Server]:
    """Runs the Connect server of the installed PySpark on a free port of loopback."""
    import pyspark

    port, home = free_port(), Path(pyspark.__file__).parent
    conf = {"spark.ui.enabled": "false", "spark.log.level": "OFF"} | (conf or {})
    conf |= {"spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": str(port)}
    command = [f"{home}/bin/spark-submit", f"--master={master}", *(f"--conf={k}={v}" for k, v in conf.items())]
    command += ["--class=org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with running(command, {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}, subprocess.DEVNULL) as process:
        yield await_port(Server(port, process))


def await_port(server: Server) -> Server:
    """Waits until `server` listens."""
    while True:
        assert server.process.poll() is None, "the server did not start"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", server.port)) == 0:
                return server
        time.sleep(0.005)
