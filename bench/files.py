"""Reading and writing each format: Apache Spark, Sail and Firesteel, on the same files and with the same cores."""

import os
import resource
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.peers import CORES, ENGINES, Failure, Peer
from bench.report import Race, progress
from e2e.harness.paths import CACHE, binary

MEGABYTES, SMALL_FILES, ROWS_PER_SMALL_FILE = 1000, 10_000, 100
# A peer that takes longer over one case is stopped.
LIMIT_SECONDS = 40

WORDS = "furiously final packages sleep above the quick pending deposits and ironic requests wake along bold accounts"
# Each column's type, its value, and a total that has to read all of its values.
COLUMNS = {
    "id": ("bigint", "id", "sum(id)"),
    "quantity": ("int", "int(a % 50)", "sum(quantity)"),
    "price": ("decimal(12,2)", "CAST(b % 10000000 * 0.01 AS decimal(12,2))", "sum(price)"),
    "ratio": ("double", "a % 1000003 / 64", "sum(CAST(ratio * 64 AS bigint))"),
    "day": ("date", "date_add(date'2020-01-01', int(b % 2000))", "max(day)"),
    "status": ("string", f"trim(substr('{WORDS}', int(a % 7) + 1, 6))", "max(status)"),
    "note": ("string", f"concat(b, substr('{WORDS}', int(b % 60) + 1, int(a % 40)), a)", "sum(length(note))"),
}
LINE = {"value": ("string", f"concat_ws(' ', {', '.join(it[1] for it in COLUMNS.values())})", "sum(length(value))")}
ROW_BYTES = {"parquet": 40, "csv": 87, "json": 149, "text": 87}


def timed_write(spark: Any, source: Path, format: str, path: Path, partitions: list[str]) -> float:
    options = {"parquet": {"compression": "snappy"}, "csv": {"header": "false"}}.get(format, {})
    start = time.perf_counter()
    spark.read.parquet(str(source)).write.save(str(path), format, partitionBy=partitions or None, **options)
    return time.perf_counter() - start


def timed_read(spark: Any, case: "Case", path: Path) -> float:
    # Parquet and text say what their columns are. The others are given them, so that no engine reads twice.
    schema = case.schema if case.format in ("csv", "json") else None
    start = time.perf_counter()
    [row] = spark.read.load(str(path), case.format, schema).selectExpr(*case.totals).collect()
    seconds = time.perf_counter() - start
    case.check(list(map(str, row)), "The reading")
    return seconds


@dataclass
class Run:
    """One process of Firesteel, which shows its peak memory. Its time includes its start."""

    seconds: float
    megabytes: float
    row: list[str]


def firesteel(profile: str, sql: str) -> Run:
    """Runs `sql`, which has at most one query."""
    command = [str(binary("firesteel", profile)), "sql", f"--master=local[{CORES}]", "--format=csv", "-e", sql]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        lines = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"firesteel failed on {sql}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, lines[-1].split(",") if lines else [])


@dataclass
class Outcome:
    """The seconds of each engine through PySpark, Firesteel last, and Firesteel's run as a process."""

    peers: list[float | Failure]
    ours: Run


@dataclass
class Case:
    """Some rows, which are written from Parquet in a format and then read from it."""

    profile: str
    format: str
    rows: int
    is_small_files: bool
    folder: Path

    def __post_init__(self) -> None:
        self.columns = LINE if self.format == "text" else COLUMNS
        self.schema = ", ".join(f"{name} {data_type}" for name, (data_type, _, _) in self.columns.items())
        self.totals = ["count(*)", *(total for _, _, total in self.columns.values())]
        self.source = self.folder / "source"
        values = [f"{value} AS {name}" for name, (_, value, _) in self.columns.items()]
        values += [f"int(id DIV {ROWS_PER_SMALL_FILE}) AS part"] if self.is_small_files else []
        scattered = (
            "id * 48271 % 2147483647 * (id + 7) % 2147483629 AS a, id * id % 2147483647 * 69621 % 999999937 AS b"
        )
        rows = f"SELECT {', '.join(values)} FROM (SELECT id, {scattered} FROM range({self.rows}))"
        create = f"CREATE TABLE t USING parquet LOCATION '{self.source}' AS {rows}"
        self.expected = firesteel(self.profile, f"{create}; SELECT {', '.join(self.totals)} FROM ({rows})").row

    def check(self, row: list[str], what: str) -> None:
        """Fails unless `row` has the totals of the rows that were generated."""
        if row != self.expected:
            raise AssertionError(f"{what} of {self.format} has the totals {row}, not {self.expected}")

    def read_back(self, path: Path, options: str = "") -> Run:
        """Firesteel's reading of `path`, checked."""
        view = f"CREATE TEMPORARY VIEW t ({self.schema}) USING {self.format} OPTIONS (path '{path}' {options})"
        run = firesteel(self.profile, f"{view}; SELECT {', '.join(self.totals)} FROM t")
        self.check(run.row, f"Firesteel's reading of {path.name}")
        return run

    def write(self, peers: list[Peer]) -> Outcome:
        """Each engine writes the rows, and Firesteel's files are kept."""
        times = []
        for peer in peers:
            os.sync()
            path, partitions = self.folder / peer.engine, ["part"] * self.is_small_files
            times.append(peer.run(timed_write, self.source, self.format, path, partitions, limit=LIMIT_SECONDS))
            if not isinstance(times[-1], Failure):
                self.read_back(path, ", recursiveFileLookup 'true'")
            shutil.rmtree(path, ignore_errors=True)
        os.sync()
        layout = f"{'PARTITIONED BY (part)' if self.is_small_files else ''} LOCATION '{self.folder / 'table'}'"
        create = f"CREATE TABLE t USING {self.format} {layout} AS SELECT * FROM parquet.`{self.source}`"
        return Outcome(times, firesteel(self.profile, create))

    def read(self, peers: list[Peer]) -> Outcome:
        """Each engine reads all columns of the files that Firesteel wrote, from one folder and from the page cache."""
        path = self.folder / "input"
        path.mkdir()
        for number, file in enumerate(sorted((self.folder / "table").rglob("part-*"))):
            file.rename(path / f"{number:05}{''.join(file.suffixes)}")
        os.sync()
        return Outcome([peer.run(timed_read, self, path, limit=LIMIT_SECONDS) for peer in peers], self.read_back(path))


class FilesReport(Race):
    """To meet it, Firesteel's memory must also not follow the size of the input."""

    more_columns = ("As a process", "Its peak memory")

    def add_outcome(self, label: str, outcome: Outcome, smaller: Outcome | None) -> None:
        """Adds a row. `smaller` is the same case with a tenth of the data."""
        is_flat = not smaller or outcome.ours.megabytes < 2 * smaller.ours.megabytes
        memory = f"{outcome.ours.megabytes:.0f} MB" + " GROWS" * (not is_flat)
        self.add_times(label, outcome.peers, f"{outcome.ours.seconds:.2f} s", memory)
        self.met &= is_flat


def measure(profile: str, scale: float = 1) -> FilesReport:
    """Times all cases, with `scale` times as much data and as many files."""
    # Sail keeps a file open for each partition.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    report = FilesReport("Reading and writing")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=CACHE)))
        peers = [stack.enter_context(Peer(engine, profile)) for engine in ENGINES]

        def run(format: str, label: str, rows: float, *, is_small_files: bool = False) -> dict[str, Outcome]:
            progress(f"{format}, {label}")
            with tempfile.TemporaryDirectory(dir=folder) as own:
                case = Case(profile, format, int(rows), is_small_files, Path(own))
                return {"write": case.write(peers), "read": case.read(peers)}

        megabytes, files = MEGABYTES * scale, max(int(SMALL_FILES * scale), 1)
        labels = [f"{megabytes / 10:g} MB", f"{megabytes:g} MB", f"{files:,} files"]
        for format, row_bytes in ROW_BYTES.items():
            rows = megabytes * 1e6 / row_bytes
            # A JVM is faster once it has compiled its hot code.
            run(format, "warming up", rows / 20)
            small, large = run(format, labels[0], rows / 10), run(format, labels[1], rows)
            many = run(format, labels[2], files * ROWS_PER_SMALL_FILE, is_small_files=True)
            for action in ("read", "write"):
                for label, outcomes in zip(labels, (small, large, many), strict=True):
                    smaller = small[action] if outcomes is large else None
                    report.add_outcome(f"{action} {format}, {label}", outcomes[action], smaller)
    return report
