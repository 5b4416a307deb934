"""What an engine is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Question:
    sql: str
    ansi: bool
    zone: str
    # Whether Spark optimizes the statement and generates code for it, as it does over a file.
    is_compiled: bool = False

    @property
    def conf(self) -> dict[str, str]:
        return {"spark.sql.ansi.enabled": str(self.ansi).lower(), "spark.sql.session.timeZone": self.zone}


@dataclass
class Answer:
    """A schema in Spark's JSON and rows, or a message and an error class, if the error has one.

    Dates, times and intervals are their stored integers, decimals are text, and binary values are hexadecimal.
    Arrays and structs are lists, and a map is a list of pairs.
    """

    schema: Any = None
    rows: list[list[Any]] = field(default_factory=list)
    error: str | None = None
    message: str = ""

    @property
    def failed(self) -> bool:
        return self.schema is None
