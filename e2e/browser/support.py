"""The applications that the browser looks at, and a tab that notes whatever the page must never do."""

import os
import shutil
import signal
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, Response, expect, sync_playwright
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.types import LongType

from e2e.harness.connect import Server, free_port, serve
from e2e.harness.history import HistoryServer, await_answer

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)

HTML = "<img src=x onerror=alert(1)><script>alert(2)</script>"
SECRET = "hunter2-opensesame"
SETTINGS = {"spark.app.name": HTML, "spark.motto": HTML, "spark.hadoop.fs.s3a.secret.key": SECRET}

JOIN = f"""SELECT a.id % 7 AS finished, count(*), '{HTML}' FROM range(0, 100000, 1, 4) a
JOIN range(0, 1000, 1, 2) b ON a.id % 1000 = b.id WHERE cast(a.id AS string) != '{SECRET}' GROUP BY 1"""
FAILURE = f"SELECT raise_error('{HTML} cannot log in with {SECRET}, row ' || id) AS failed FROM range(0, 1, 1, 1)"
HELD = "SELECT id % 2 AS running, sum(hold(id)) FROM range(0, 4, 1, 4) GROUP BY 1"


@dataclass
class Site:
    """An application, on a driver or a history server."""

    url: str
    id: str

    def api(self, path: str) -> Any:
        return HistoryServer(self.url).api(f"{self.id}/{path}")

    def query(self, word: str) -> int:
        """The id of the last query that has `word` in its text."""
        return max(int(query["id"]) for query in self.api("sql?length=1000") if word in query["description"])

    def stages(self, word: str) -> list[Any]:
        """The stages that ran for that query, in their order."""
        query = self.query(word)
        return [it for it in self.api("stages")[::-1] if it.get("sqlExecutionId") == query and "submissionTime" in it]


@dataclass
class Driver:
    """A running application, and a session of it."""

    site: Site
    server: Server
    spark: SparkSession

    def fail(self) -> None:
        try:
            self.spark.sql(FAILURE).collect()
        except PySparkException:
            return
        raise AssertionError("the query did not fail")

    def lose_an_executor(self) -> None:
        """Kills the process of one, and waits for the driver to notice."""
        lists = Path(f"/proc/{self.server.process.pid}/task").glob("*/children")
        os.kill(next(int(child) for file in lists for child in file.read_text().split()), signal.SIGKILL)
        await_answer(lambda: self.site.api("summary"), lambda summary: summary["executors"]["lost"])

    @contextmanager
    def held_query(self, gate: Path) -> Iterator[None]:
        """Within it, a query's first stage has three tasks done and one running."""

        def hold(number: int) -> int:
            while number == 3 and not gate.exists():
                time.sleep(0.05)
            return number

        def is_held(stages: list[Any]) -> bool:
            return [(it["numCompleteTasks"], it["numActiveTasks"]) for it in stages] == [(3, 1)]

        self.spark.udf.register("hold", hold, LongType())
        with ThreadPoolExecutor() as pool:
            result = pool.submit(lambda: self.spark.sql(HELD).collect())
            try:
                await_answer(lambda: self.site.api("stages?status=active"), is_held)
                yield
            finally:
                gate.touch()
            result.result()


@contextmanager
def start_driver(master: str, conf: Mapping[str, str] = {}) -> Iterator[Driver]:
    port = free_port()
    with serve(master, conf={"spark.ui.enabled": "true", "spark.ui.port": str(port), **conf}) as server:
        url, spark = f"http://127.0.0.1:{port}", SparkSession(server.url)
        spark.client.set_retry_policies([])
        try:
            yield Driver(Site(url, HistoryServer(url).api()[0]["id"]), server, spark)
        finally:
            spark.stop()


@contextmanager
def start_chromium() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH: run e2e/install browser"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


class Tab:
    """A page, with the errors that it logs and the requests that it makes."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.errors: list[str] = []
        # The texts of errors that the test brings about.
        self.expected: list[str] = []
        self.requests: list[str] = []
        self.responses: list[Response] = []
        page.on("console", lambda it: self.errors.append(it.text) if it.type in ("error", "warning") else None)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: self.errors.append(f"a script ran: {dialog.message}"))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("response", lambda response: self.responses.append(response))

    def open(self, site: Site, view: str = "") -> Locator:
        """Loads a view by its URL, as a link from elsewhere would, and gives its content."""
        self.page.goto("about:blank")
        self.page.goto(f"{site.url}/#/{site.id}/{view}")
        expect(self.page.locator("main")).to_have_attribute("aria-busy", "false")
        return self.page.locator("main")

    def card(self, heading: str) -> Locator:
        return self.page.get_by_role("region", name=heading, exact=True)

    def rows(self, heading: str) -> Locator:
        return self.card(heading).locator("tbody tr")

    def notice(self, heading: str) -> Locator:
        return self.page.get_by_role("status").filter(has=self.page.get_by_role("heading", name=heading))

    def link_to(self, view: str) -> Locator:
        return self.page.get_by_role("navigation", name="Views").get_by_role("link", name=view)
