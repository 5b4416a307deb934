"""TPC-H data, queries and answers, from the `firesteel-tpch` tool."""

import csv
import hashlib
import io
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from e2e.harness.paths import CACHE, binary
from e2e.harness.process import run

QUERIES = range(1, 23)
TABLES = 8


@dataclass(frozen=True)
class Tpch:
    """The tool, as built in a cargo profile."""

    profile: str

    def generate(self, folder: Path, scale: float) -> None:
        """Writes the tables into `folder`."""
        self._run("generate", folder, f"--scale={scale}")

    def tables(self, scale: float = 1, tpcds: bool = False) -> Path:
        """The folder of the tables at a scale factor, or of those of TPC-DS. They are written once and kept."""
        folder = CACHE / f"{'tpcds' if tpcds else 'tpch'}-sf{scale:g}"
        if not folder.exists():
            partial = folder.with_suffix(".part")
            shutil.rmtree(partial, ignore_errors=True)
            self._run("generate-tpcds" if tpcds else "generate", partial, f"--scale={scale}")
            partial.rename(folder)
        return folder

    def script(self, folder: Path, scale: float = 1, queries: Iterable[int] = QUERIES, seed: int | None = None) -> str:
        """A script that makes a view of each table in `folder`, then runs `queries`. A `seed` draws parameters."""
        drawn = [] if seed is None else [f"--seed={seed}"]
        return self._run("script", folder, f"--scale={scale}", _numbers(queries), *drawn)

    def check(self, results: str, queries: Iterable[int] = QUERIES) -> None:
        """Raises CommandError unless `results`, CSV with empty lines between them, are the official answers."""
        self._run("check", _numbers(queries), stdin=results)

    def _run(self, *args: str | Path, stdin: str = "") -> str:
        return run(binary("firesteel-tpch", self.profile), *args, stdin=stdin).stdout


def as_csv(tables: Iterable[Iterable[Sequence[str]]]) -> str:
    """Tables in the form that `Tpch.check` takes."""
    text = io.StringIO()
    for table in tables:
        csv.writer(text, lineterminator="\n").writerows(table)
        text.write("\n")
    return text.getvalue()


def with_ties_broken(script: str) -> str:
    """Query 11 orders by a value that some rows share at scale factor 10, which leaves their order open."""
    return script.replace("value desc", "value desc, ps_partkey")


def digest(table: Sequence[Sequence[object]]) -> str:
    """A table's size and hash. Spaces at the end of a cell do not count, as a printed table does not show them."""
    text = as_csv([[[str(cell).rstrip() for cell in row] for row in table]])
    return f"{len(table) - 1} rows, {hashlib.sha256(text.encode()).hexdigest()[:32]}"


def _numbers(queries: Iterable[int]) -> str:
    return "--queries=" + ",".join(map(str, queries))
