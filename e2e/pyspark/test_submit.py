"""`firesteel submit job.py`."""

import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from e2e.harness.connect import firesteel
from e2e.pyspark.record import JOBS


def submit(*arguments: str | Path) -> subprocess.Popen[str]:
    command = [firesteel(), "submit", "--conf=spark.master=local[2]", "--conf=spark.ui.enabled=false", *arguments]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"PYSPARK_PYTHON": sys.executable, "TZ": "UTC"}
    )


def test_a_script_finds_its_driver_and_sets_the_exit_code(tmp_path: Path) -> None:
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "plain.py").write_text("ROWS = 3")
    (tmp_path / "beside.py").write_text("CODE = 42")
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.writestr("packed.py", "KEY = 'my.key'")
    (tmp_path / "job.py").write_text("""
import sys, beside, packed, plain
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("yarn").appName("job").config("spark.executor.memory", "9g").getOrCreate()
print(__name__, sys.argv[1:], spark.range(plain.ROWS).count(), spark.conf.get(packed.KEY))
sys.exit(beside.CODE)""")
    files = f"--py-files={tmp_path}/lib/plain.py,local://{tmp_path}/packed.zip"
    with submit(files, "--conf=my.key=value", tmp_path / "job.py", "--flag", "two words") as driver:
        assert driver.communicate(timeout=300)[0] == "__main__ ['--flag', 'two words'] 3 value\n"
    assert driver.returncode == 42


@pytest.mark.parametrize("master", ["local[1]", "local-cluster[1,1,512]"])
def test_py_files_reach_python_functions(tmp_path: Path, master: str) -> None:
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "rates.py").write_text("def gross(net): return net + 19")
    (tmp_path / "job.py").write_text("""
import rates
from pyspark.sql import SparkSession, functions
print(SparkSession.builder.getOrCreate().range(1).select(functions.udf(rates.gross)("id")).first()[0])""")
    with submit(f"--master={master}", f"--py-files={tmp_path}/lib/rates.py", tmp_path / "job.py") as driver:
        assert driver.communicate(timeout=300)[0] == "19\n"


def test_functions_import_a_wheel_and_the_packages_on_the_pythonpath(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "site/installed").mkdir(parents=True)
    (tmp_path / "site/installed/__init__.py").write_text("def rate(): return 19")
    with zipfile.ZipFile(tmp_path / "own-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("own/__init__.py", "import installed\ndef gross(net): return net + installed.rate()")
    (tmp_path / "job.py").write_text("""
import own
from pyspark.sql import SparkSession, functions
print(SparkSession.builder.getOrCreate().range(1).select(functions.udf(own.gross)("id")).first()[0])""")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    with submit("--master=local-cluster[1,1,512]", f"--py-files={wheel.filename}", tmp_path / "job.py") as driver:
        assert driver.communicate(timeout=300)[0] == "19\n"


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.stem)
def test_a_job_prints_what_it_does_on_spark(job: Path, tmp_path: Path) -> None:
    with submit(job, tmp_path) as driver:
        assert driver.communicate(timeout=300)[0].splitlines() == job.with_suffix(".out").read_text().splitlines()
    assert driver.returncode == 0


def test_stopping_the_driver_stops_the_script(tmp_path: Path) -> None:
    (tmp_path / "job.py").write_text("import time; print('started'); time.sleep(1000)")
    with submit(tmp_path / "job.py") as driver:
        assert driver.stdout is not None
        assert driver.stdout.readline() == "started\n"
        driver.send_signal(signal.SIGTERM)
        # The pipe closes only once the script is gone too.
        driver.communicate(timeout=300)
    assert driver.returncode == 143
