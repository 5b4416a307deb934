"""History servers on this machine, and their REST API."""

import json
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from e2e.harness.engine import start_firesteel


def logging_to(folder: Path | str, application: str) -> dict[str, str]:
    """The settings of a driver that logs to `folder`, with `application` as its id."""
    return {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(folder), "spark.app.id": application}


def await_answer(ask: Callable[[], Any], ready: Callable[[Any], object]) -> Any:
    """The first answer that is `ready`. A history server looks for new logs only from time to time."""
    deadline, latest = time.monotonic() + 300, None
    while time.monotonic() < deadline:
        with suppress(HTTPError):
            if ready(latest := ask()):
                return latest
        time.sleep(0.05)
    raise TimeoutError(f"gave up, and the last answer was {latest}")


@dataclass(frozen=True)
class HistoryServer:
    """Firesteel's or Apache Spark's."""

    url: str

    def get(self, path: str) -> bytes:
        """What it serves at `path`."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.url}/{path}", timeout=300) as reply:
            content: bytes = reply.read()
            return content

    def api(self, path: str = "") -> Any:
        """The JSON at `path`, below the list of applications."""
        return json.loads(self.get(f"api/v1/applications/{path}".removesuffix("/")))

    def await_api(self, path: str, ready: Callable[[Any], object] = bool) -> Any:
        """The first JSON at `path` that is `ready`."""
        return await_answer(lambda: self.api(path), ready)


@contextmanager
def history_server(folder: Path | str, conf: Mapping[str, str] = {}) -> Iterator[HistoryServer]:
    """Runs `firesteel history` on a free port."""
    often = {"spark.history.fs.update.interval": "1s"}
    with start_firesteel("history", f"--dir={folder}", "--port=0", conf=often | dict(conf)) as process:
        assert process.stdout is not None
        url = process.stdout.readline().strip()
        assert url, "the server did not start"
        yield HistoryServer(url)
