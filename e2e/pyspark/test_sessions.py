"""Who may connect, and what sessions see of each other."""

import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import grpc
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession

from e2e.harness.connect import Server, firesteel, serve
from e2e.harness.process import run

Connect = Callable[[str], SparkSession]
TOKEN = {"spark.connect.authenticate.token": "open-sesame"}


def test_twenty_sessions_see_none_of_each_other(cluster: Server, connect: Connect) -> None:
    sessions = [connect(cluster.url) for _ in range(20)]
    all_have_written = Barrier(len(sessions), timeout=300)

    def work(number: int) -> None:
        spark = sessions[number]
        spark.conf.set("spark.sql.session.timeZone", f"+00:{number:02}")
        spark.conf.set(f"only.{number}", "yes")
        spark.range(number).createTempView("same")
        spark.sql(f"CREATE TEMP VIEW only_{number} AS SELECT 1")
        all_have_written.wait()
        seen = spark.sql("SELECT count(*), minute(timestamp_seconds(0)) FROM same").collect()
        assert seen == [(number, number)]
        assert [key for key in spark.conf.getAll if key.startswith("only.")] == [f"only.{number}"]
        assert [it.name for it in spark.catalog.listTables(pattern="only*")] == [f"only_{number}"]
        with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
            spark.table(f"only_{(number + 1) % len(sessions)}").collect()

    with ThreadPoolExecutor(len(sessions)) as pool:
        list(pool.map(work, range(len(sessions))))


def test_an_idle_session_expires(connect: Connect) -> None:
    with serve("local", conf={"spark.connect.session.manager.defaultSessionTimeout": "300ms"}) as server:
        spark = connect(server.url)
        spark.conf.set("k", "v")

        def use_ever_more_rarely() -> None:
            for seconds in [0.5, 1, 2, 4, 8, 16]:
                time.sleep(seconds)
                assert spark.conf.get("k") == "v"

        with pytest.raises(PySparkException, match=r"INVALID_HANDLE\.SESSION_CHANGED"):
            use_ever_more_rarely()


def test_only_the_right_token_is_let_in(connect: Connect) -> None:
    with serve("local", conf=TOKEN) as server:
        for parameter in ["", ";token=wrong", ";token=open-sesam", ";token=open-sesame2", ";authorization=open-sesame"]:
            with pytest.raises(PySparkException, match="UNAUTHENTICATED"):
                connect(f"{server.url}/{parameter}").range(1).collect()
        for parameter in [";token=open-sesame", ";authorization=Bearer%20open-sesame"]:
            spark = connect(f"{server.url}/{parameter}")
            assert spark.range(3).count() == 3
            assert "open-sesame" not in str(spark.conf.getAll)


def test_a_token_travels_over_tls(tmp_path: Path, connect: Connect) -> None:
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    subject = ["-subj", "/CN=server", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", certificate)

    class Trusting(DefaultChannelBuilder):
        def toChannel(self) -> grpc.Channel:
            trust = grpc.ssl_channel_credentials(certificate.read_bytes())
            token = grpc.access_token_call_credentials(self.token)
            return self._secure_channel(self.endpoint, grpc.composite_channel_credentials(trust, token))

    with serve("local", f"--tls-cert={certificate}", f"--tls-key={key}", conf=TOKEN) as server:
        assert connect(Trusting(f"sc://127.0.0.1:{server.port}/;token=open-sesame")).range(3).count() == 3


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("spark.connect.grpc.binding.address=0.0.0.0", "needs a token"),
        ("spark.connect.authenticate.token=", "must not be empty"),
    ],
)
def test_it_will_not_listen_unprotected(setting: str, complaint: str) -> None:
    done = subprocess.run([firesteel(), "serve", "--port=0", "-c", setting], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    assert complaint in done.stderr
