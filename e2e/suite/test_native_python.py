"""PySpark on the native engine, from the default image: as an application, and as the client of a server."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.harness.application import HELLO_QUERY, HELLO_TABLE, Application, on_claim, tables_in
from e2e.harness.cluster import apply, await_object, await_phase, engine_image, in_pod, kubectl

SCRIPT = """
import sys
from pyspark.sql import SparkSession
from helper import QUERY

SparkSession.builder.getOrCreate().sql(QUERY).show()
sys.exit(int(sys.argv[1]))
"""

FUNCTIONS = """
import socket
import pandas as pd
from pyspark.sql import SparkSession, functions as F
from installed import rate

rows = SparkSession.builder.getOrCreate().range(0, 100, 1, 4)

@F.pandas_udf("long")
def gross(net: pd.Series) -> pd.Series:
    return net + rate()

is_elsewhere = F.udf(lambda _, driver=socket.gethostname(): socket.gethostname() != driver, "boolean")
rows.groupBy(is_elsewhere("id").alias("on_executor")).agg(F.sum(gross("id")).alias("gross")).show()
"""

CLIENT = f"""
import os
from pyspark.sql import SparkSession

def connect(token):
    return SparkSession.builder.remote(f"sc://lake-server:15002/;authorization=Bearer%20{{token}}").create()

for token in ["wrong", os.environ["TOKEN"]]:
    try:
        connect(token).sql({HELLO_QUERY!r}).show()
    except Exception as error:
        print("refused:", "UNAUTHENTICATED" in str(error))
"""


@pytest.mark.parametrize(("code", "state"), [(0, "COMPLETED"), (3, "FAILED")])
def test_a_script_runs_unchanged_and_its_exit_code_is_the_applications(folder: Path, code: int, state: str) -> None:
    (folder / "job.py").write_text(SCRIPT)
    (folder / "lib").mkdir()
    (folder / "lib/helper.py").write_text(f"QUERY = {HELLO_QUERY!r}")
    there = in_pod(folder)
    spec = on_claim(
        type="Python",
        engine="Native",
        mainApplicationFile=f"local://{there}/job.py",
        arguments=[str(code)],
        deps={"pyFiles": [f"{there}/lib/helper.py"]},
    )
    application = Application.submit("script", spec)
    assert application.await_end()["applicationState"]["state"] == state
    assert tables_of_show(application.logs()) == [HELLO_TABLE]


def test_python_functions_run_on_executors_with_the_packages_on_a_volume(folder: Path) -> None:
    (folder / "job.py").write_text(FUNCTIONS)
    (folder / "packages/installed").mkdir(parents=True)
    (folder / "packages/installed/__init__.py").write_text("def rate(): return 19")
    spec = on_claim(type="Python", engine="Native", mainApplicationFile=f"local://{in_pod(folder)}/job.py")
    for role in ("driver", "executor"):
        spec[role] = {**spec[role], "env": [{"name": "PYTHONPATH", "value": f"{in_pod(folder)}/packages"}]}
    application = Application.submit("functions", spec)
    application.await_completion()
    assert tables_of_show(application.logs()) == [[["on_executor", "gross"], ["true", "6850"]]]


def tables_of_show(text: str) -> list[list[list[str]]]:
    return [[[cell.strip() for cell in row] for row in table] for table in tables_in(text)]


@pytest.fixture
def server() -> Iterator[None]:
    header = {"apiVersion": "sparkoperator.k8s.io/v1alpha1", "kind": "SparkConnect", "metadata": {"name": "lake"}}
    apply({**header, "spec": {"engine": "Native"}})
    await_object("sparkconnect", "lake", lambda found: found.get("status", {}).get("state") == "Ready")
    yield
    print(kubectl("logs", "lake-server"))
    kubectl("delete", "sparkconnect/lake", "pod/notebook", "--cascade=foreground", "--ignore-not-found")


@pytest.mark.usefixtures("server")
def test_a_server_answers_only_a_client_with_its_token() -> None:
    container = {
        "name": "main",
        "image": engine_image().replace(":", "-python:"),
        "imagePullPolicy": "Never",
        "command": ["python3", "-c", CLIENT],
        "env": [{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "lake-token", "key": "token"}}}],
    }
    spec = {"restartPolicy": "Never", "containers": [container]}
    apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "notebook"}, "spec": spec})
    await_phase("notebook", "Succeeded", "Failed")
    log = kubectl("logs", "notebook")
    assert log.count("refused: True") == 1, log
    assert tables_of_show(log) == [HELLO_TABLE]


@pytest.mark.usefixtures("server")
def test_a_driver_declines_huge_pages() -> None:
    assert "THP_enabled:\t0\n" in kubectl("exec", "lake-server", "--", "cat", "/proc/1/status")
