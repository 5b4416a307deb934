"""Spark 3.5 runs from the same pods as Spark 4."""

from pathlib import Path

from e2e.harness import spark


def test_every_field_and_exact_text_reach_a_driver_and_an_executor_of_spark_3_5(folder: Path) -> None:
    spark.check_python_application(folder, spark.image("3.5.10"))
