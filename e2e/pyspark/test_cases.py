"""The scripts in cases/ and jobs/ print what they print on Apache Spark."""

from pathlib import Path

import pytest

from e2e.harness.connect import Server
from e2e.pyspark.record import CASES, JOBS, output


@pytest.mark.parametrize("script", CASES + JOBS, ids=lambda script: script.stem)
def test_a_script_prints_what_it_does_on_spark(cluster: Server, script: Path) -> None:
    assert output(script, cluster.url).splitlines() == script.with_suffix(".out").read_text().splitlines()
