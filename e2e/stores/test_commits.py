"""A driver is killed in mid-commit on a real S3 server, and the next run puts the folder right."""

import os
import subprocess
import threading
from collections.abc import Iterator
from http.server import ThreadingHTTPServer

import pytest

from e2e.harness.engine import rows, run_sql
from e2e.harness.paths import binary
from e2e.harness.s3 import Handler, S3Server, hadoop_conf, s3_server, serving

LEASE = {"spark.firesteel.commit.leaseTimeout": "1s"}
VERSIONS = "SELECT version, count(*) FROM t GROUP BY 1 ORDER BY 1"


@pytest.fixture(scope="module")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3Server]:
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


def conf(endpoint: str) -> dict[str, str]:
    return {f"spark.hadoop.{key}": value for key, value in hadoop_conf(endpoint).items()} | LEASE


def run_until(last_request: str, script: str) -> None:
    """Runs `script`, and kills it once a PUT whose path holds `last_request` has reached the server."""
    reached, killed = threading.Event(), threading.Event()

    class Proxy(Handler):
        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not reached.is_set():
                answer, content = self.ask_server(body)
                if self.command != "PUT" or last_request not in self.path:
                    self.pass_on(answer, content, len(content))
                    return
            reached.set()
            self.close_connection = killed.wait()

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Proxy)) as port:
        settings = [f"--conf={key}={value}" for key, value in conf(f"http://127.0.0.1:{port}").items()]
        command = [str(binary("firesteel", os.environ.get("PROFILE", "dev"))), "sql", *settings, "-e", script]
        with subprocess.Popen(command, env={}) as driver:
            has_reached = reached.wait(300)
            driver.kill()
        killed.set()
    assert has_reached


@pytest.mark.parametrize(("last_request", "version"), [("journal", 1), ("part-", 1), ("outcome", 2), ("_SUCCESS", 2)])
def test_the_next_run_puts_an_interrupted_commit_right(s3: S3Server, last_request: str, version: int) -> None:
    folder = f"killed-{version}-{len(last_request)}"
    table = f"CREATE TABLE t (version INT) PARTITIONED BY (p INT) LOCATION 's3a://lake/{folder}'; REPAIR TABLE t;"
    overwrite = table + "INSERT OVERWRITE t SELECT {}, id FROM range(0, 3, 1, 1);"
    direct = conf(s3.endpoint)
    rows(run_sql("-e", overwrite.format(1), conf=direct))
    run_until(last_request, overwrite.format(2))

    whole = [str(version), "3"]
    assert rows(run_sql("-e", table + VERSIONS, conf=direct)) == [whole]
    assert rows(run_sql("-e", f"{table} INSERT INTO t VALUES (3, 3); {VERSIONS}", conf=direct)) == [whole, ["3", "1"]]
    assert [key.partition("/")[0] for key in s3.keys(folder)] == ["_SUCCESS", "p=0", "p=1", "p=2", "p=3"]
