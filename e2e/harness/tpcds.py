"""The queries of TPC-DS, which the TPC holds the copyright of. They are read from the installed `pysail` package."""

import re
from importlib.metadata import distribution
from pathlib import Path

from pyspark.sql import Row, SparkSession

from e2e.harness.tpch import digest

ENDS_IN_ORDER = re.compile(r"(?is)(.*\border\s+by\b(?:[^()]|\((?:[^()]|\([^()]*\))*\))*?)(\s+limit\s+\d+)?")


def queries() -> dict[str, str]:
    """The statements by name. Four of the 99 queries have two, such as `q14a` and `q14b`."""
    folder = Path(str(distribution("pysail").locate_file("pysail/data/tpcds/queries")))
    found = {}
    for number in range(1, 100):
        text = re.sub(r"--.*", "", (folder / f"q{number}.sql").read_text())
        statements = [statement.strip() for statement in text.split(";") if statement.strip()]
        for letter, statement in zip("ab" if len(statements) > 1 else [""], statements, strict=True):
            found[f"q{number}{letter}"] = statement
    return found


def make_views(spark: SparkSession, folder: Path) -> None:
    """Makes a view of each Parquet file in `folder`."""
    for table in sorted(folder.glob("*.parquet")):
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)


def with_ties_broken(spark: SparkSession, query: str) -> str:
    """Orders by every column after the query's own keys, for Spark leaves open which of equal rows a limit keeps."""
    ordered = ENDS_IN_ORDER.fullmatch(query)
    if not ordered:
        return query
    positions = "".join(f", {position}" for position, _ in enumerate(spark.sql(query).columns, 1))
    return ordered[1] + positions + (ordered[2] or "")


def rounded(rows: list[Row]) -> list[list[object]]:
    """The last digits of a float depend on the order of summation."""
    return [[f"{cell:.9g}" if isinstance(cell, float) else cell for cell in row] for row in rows]


def answer(spark: SparkSession, query: str) -> str:
    """The digest of a query's rows, names and types."""
    frame = spark.sql(with_ties_broken(spark, query))
    return digest([[field.simpleString() for field in frame.schema], *rounded(frame.collect())])
