"""What the scripts in cases/ share."""

from collections.abc import Callable

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame


def show(title: str, make: Callable[[], DataFrame]) -> None:
    """Prints the schema and the sorted rows of a DataFrame, or the class of its error."""

    def describe() -> str:
        frame = make()
        fields = [f"{it.name}: {it.dataType.simpleString()}{'' if it.nullable else '!'}" for it in frame.schema]
        return f"{', '.join(fields)}\n    {' '.join(sorted(str(tuple(row)) for row in frame.collect()))}".rstrip()

    attempt(title, describe)


def attempt(title: str, compute: Callable[[], object]) -> None:
    """Prints a value, or the class of the error that computing it raises."""
    try:
        print(f"{title}: {compute()}")
    except PySparkException as error:
        print(f"{title}: {type(error).__name__} {error.getCondition()}")
