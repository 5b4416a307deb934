"""All 22 TPC-H queries at scale factor 1 give the official answers, on a release build."""

import shutil
from pathlib import Path

import pytest

from e2e.harness.application import Application, on_claim
from e2e.harness.cluster import in_pod
from e2e.harness.paths import binary
from e2e.harness.process import run
from e2e.harness.tpch import Tpch, as_csv

TPCH = Tpch("release")


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,2048]"])
def test_on_this_machine(master: str, tmp_path: Path) -> None:
    script = tmp_path / "tpch.sql"
    script.write_text(TPCH.script(TPCH.tables()))
    done = run(binary("firesteel", TPCH.profile), "sql", "--master", master, "--format", "csv", "-f", script)
    TPCH.check(done.stdout)


def test_on_two_executor_pods(folder: Path) -> None:
    shutil.copytree(TPCH.tables(), folder / "tpch")
    application = Application.submit("tpch", on_claim(sql=TPCH.script(in_pod(folder / "tpch"))))
    status = application.await_completion(timeout=1200)
    TPCH.check(as_csv(application.tables()))
    assert len(status["executorState"]) == 2, "an executor was lost and replaced"
