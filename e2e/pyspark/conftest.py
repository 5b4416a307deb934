"""These tests need no cluster. Run them as `e2e/isolated pytest e2e/pyspark`."""

import os
from collections.abc import Callable, Iterator

import pytest
from pyspark.sql.connect.session import SparkSession

from e2e.harness.connect import Server, serve
from e2e.pyspark.record import SESSIONS

os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"


@pytest.fixture(scope="session")
def cluster() -> Iterator[Server]:
    """A server with two executor processes, and as many cores as the recorded answers had."""
    with serve("local-cluster[2,2,512]") as server:
        yield server


@pytest.fixture
def connect() -> Iterator[Callable[[str], SparkSession]]:
    """Opens a new session at a URL."""
    sessions: list[SparkSession] = []

    def open_session(url: str) -> SparkSession:
        sessions.append(SparkSession(url))
        # A test's own server may be gone by the time that the client releases its results.
        sessions[-1].client.set_retry_policies([])
        SparkSession._set_default_and_active_session(sessions[-1])
        return sessions[-1]

    yield open_session
    SESSIONS.extend(sessions)
    for session in sessions:
        session.stop()


@pytest.fixture
def spark(cluster: Server, connect: Callable[[str], SparkSession]) -> SparkSession:
    """A new session of `cluster`."""
    return connect(cluster.url)
