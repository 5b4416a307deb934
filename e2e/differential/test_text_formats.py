"""CSV, JSON and text against a live Apache Spark. The crate's own tests replay only what Spark wrote and read."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

from e2e.harness.paths import binary
from e2e.harness.process import run
from src.sql.tests.cases.record import start_spark
from src.sql.tests.formats import chosen, record

FIRESTEEL = binary("firesteel", os.environ.get("PROFILE", "dev"))


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    session = start_spark(str(tmp_path_factory.mktemp("spark")))
    yield session
    session.stop()


def test_spark_reads_our_files_as_it_reads_its_own(spark: SparkSession, tmp_path: Path) -> None:
    """Every type, in every codec and encoding."""
    compared = 0
    for number, case in enumerate(chosen.types()):
        if case.write is not None and "error" not in (expected := record.record(spark, case)["answer"]):
            record.prepare(case, folder := tmp_path / str(number))
            run(FIRESTEEL, "sql", "-e", ";".join(case.writing()).replace("$TMP", str(folder)))
            assert record.run(spark, case.read, folder) == expected, case.write
            compared += 1
    assert compared > 30


@pytest.mark.parametrize("codec", ["gzip", "bzip2", "deflate", "snappy", "lz4"])
def test_files_of_many_blocks_go_both_ways(spark: SparkSession, tmp_path: Path, codec: str) -> None:
    rows = "SELECT id, repeat('é', CAST(CASE id WHEN 7 THEN 400000 ELSE id % 50 + 1 END AS INT)) AS s FROM range(30000)"
    write = f"INSERT OVERWRITE DIRECTORY '{tmp_path}/%s' USING json OPTIONS (compression '{codec}') "
    totals = "SELECT count(*), sum(id * length(s)) FROM "
    expected = list(spark.sql(f"{totals} ({rows})").collect()[0])

    run(FIRESTEEL, "sql", "-e", write % "ours" + rows)
    assert list(spark.sql(f"{totals} json.`{tmp_path}/ours`").collect()[0]) == expected
    spark.sql(write % "theirs" + rows)
    ours = run(FIRESTEEL, "sql", "--format", "csv", "-e", f"{totals} json.`{tmp_path}/theirs`").stdout
    assert ours.splitlines()[-1] == ",".join(map(str, expected))
