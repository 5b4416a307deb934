"""These tests need no cluster. Run them as `e2e/isolated pytest e2e/browser`."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser
from pyspark.sql.types import LongType

from e2e.browser.support import (
    FAILURE,
    JOIN,
    PATIENCE_MS,
    SECRET,
    SETTINGS,
    Driver,
    Site,
    Tab,
    start_chromium,
    start_driver,
)
from e2e.harness.engine import failure, rows, run_sql
from e2e.harness.history import HistoryServer, history_server, logging_to

os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with start_chromium() as chromium:
        yield chromium


@pytest.fixture
def tab(browser: Browser) -> Iterator[Tab]:
    """Whatever the test does, the page must log no error, ask no other origin and show no secret."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = Tab(context.new_page())
        yield tab
        assert SECRET not in tab.page.content()
    assert not [error for error in tab.errors if not any(text in error for text in tab.expected)]
    assert len({urlsplit(url)[:2] for url in tab.requests}) == 1


@pytest.fixture(scope="session")
def logs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("logs")


@pytest.fixture(scope="session")
def history(logs: Path) -> Iterator[HistoryServer]:
    """A history server that has the applications `succeeded` and `failed`."""
    rows(run_sql("-e", JOIN, conf=SETTINGS | logging_to(logs, "succeeded")))
    failure(run_sql("-e", f"{JOIN}; {FAILURE}", conf=SETTINGS | logging_to(logs, "failed")))
    with history_server(logs) as server:
        server.await_api("failed")
        yield server


@pytest.fixture(scope="session")
def busy(logs: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Driver]:
    """A driver that has met every kind of trouble. Each query is known by the name of a column."""

    def dawdle(number: int) -> int:
        time.sleep(5 if number == 7 else 0)
        return number

    conf = SETTINGS | logging_to(logs, "busy") | {"spark.memory.fraction": "0.05"}
    with start_driver("local-cluster[3,1,512]", conf) as driver:
        spark = driver.spark
        spark.sql(JOIN).collect()
        spark.sql("CACHE TABLE kept AS SELECT id FROM range(0, 1000, 1, 3)")
        parts = "SELECT id FROM range(0, 40, 1, 4) UNION ALL SELECT id FROM range(0, 2000000, 1, 1)"
        spark.sql(f"SELECT sum(id) AS skew FROM ({parts})").collect()
        groups = "SELECT count(*) AS n FROM range(0, 1000000, 1, 1) GROUP BY id, id * 2"
        spark.sql(f"SELECT max(n) AS spill FROM ({groups})").collect()
        spark.udf.register("dawdle", dawdle, LongType())
        spark.sql("SELECT sum(dawdle(id)) AS straggler FROM range(0, 12, 1, 12)").collect()
        driver.lose_an_executor()
        driver.fail()
        with driver.held_query(tmp_path_factory.mktemp("gate") / "open"):
            yield driver


@pytest.fixture(scope="session", params=["driver", "history"])
def site(request: pytest.FixtureRequest, busy: Driver, history: HistoryServer) -> Site:
    """The busy application, on its driver and then from its event log."""
    if request.param == "driver":
        return busy.site
    tasks = busy.site.api("summary")["tasks"]
    history.await_api("busy/summary", lambda summary: summary["tasks"] == tasks)
    return Site(history.url, "busy")
