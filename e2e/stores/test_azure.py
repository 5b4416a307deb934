"""Reading and writing Azure Storage, on Azurite."""

import base64
import hmac
import os
import subprocess
from collections.abc import Iterator
from email.utils import formatdate
from urllib.request import Request, urlopen

import pytest

from e2e.harness.engine import failure, rows, run_sql
from e2e.harness.paths import CACHE
from e2e.harness.s3 import await_ready, require_private_network

KEY = base64.b64encode(b"a key that no log may show").decode()
ENDPOINT = "http://127.0.0.1:10000/account"
HOST = "account.dfs.core.windows.net"
CONF = {f"spark.hadoop.fs.azure.account.key.{HOST}": KEY, "spark.hadoop.fs.azure.abfs.endpoint": ENDPOINT}


def create_container() -> None:
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
    lines = ["PUT", *[""] * 11, *map(":".join, headers.items()), "/account/account/lake", "restype:container"]
    signature = base64.b64encode(hmac.digest(base64.b64decode(KEY), "\n".join(lines).encode(), "sha256")).decode()
    headers["Authorization"] = f"SharedKey account:{signature}"
    urlopen(Request(f"{ENDPOINT}/lake?restype=container", method="PUT", headers=headers)).close()


@pytest.fixture(scope="module", autouse=True)
def azurite(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    require_private_network()
    folder = tmp_path_factory.mktemp("azurite")
    flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
    command = [str(CACHE / "tools/azure/node_modules/.bin/azurite-blob"), *flags]
    log, env = folder / "log", os.environ | {"AZURITE_ACCOUNTS": f"account:{KEY}"}
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output, env=env) as server:
        try:
            await_ready(server, log, create_container)
            yield
        finally:
            server.kill()


def test_a_partitioned_table_makes_the_round_trip() -> None:
    script = f"""
        CREATE TABLE t USING parquet OPTIONS (compression 'none') PARTITIONED BY (p)
          LOCATION 'abfss://lake@{HOST}/t' AS SELECT 'old' AS line, 'gone' AS p;
        INSERT OVERWRITE t
          SELECT concat(id, repeat(' ', 1000)), if(id < 10, 'a/b %', 'large') FROM range(0, 10000, 1, 1);
        SELECT p, sum(bigint(trim(line))) FROM parquet.`abfss://lake@{HOST}/t` GROUP BY p ORDER BY p"""
    done = run_sql("-e", script, conf=CONF, master="local-cluster[2,1,512]")
    assert rows(done) == [["a/b %", "45"], ["large", str(sum(range(10, 10000)))]]


def test_a_refusal_shows_no_credentials() -> None:
    wrong_key, signature = base64.b64encode(b"another key").decode(), "a-signature-that-no-log-may-show"
    sas = {"account.auth.type": "SAS", "sas.fixed.token": f"sv=2021-08-06&sp=rl&sr=c&se=2999-01-01&sig={signature}"}
    for keys in [{f"account.key.{HOST}": wrong_key}, sas]:
        conf = CONF | {f"spark.hadoop.fs.azure.{key}": value for key, value in keys.items()}
        query = f"SELECT * FROM parquet.`abfss://lake@{HOST}/t`"
        said = failure(run_sql("-v", "-e", query, conf=conf, env={"RUST_LOG": "trace"}))
        assert "403" in said
        assert [secret for secret in (KEY, wrong_key, signature) if secret in said] == []
