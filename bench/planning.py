"""How the time of a query grows with the size of its text: long lists, wide tables, long unions and deep nesting."""

import functools
import tempfile
import time
from collections.abc import Callable, Iterable
from typing import Any

from bench.peers import Failure, Peer
from bench.report import Checklist, duration

# Each query is timed at its full size and at a quarter of it. Linear growth is 4x, and quadratic 16x.
MAX_GROWTH = 8
# Growth below this many seconds says more about the clock than about the engine.
NEGLIGIBLE_SECONDS = 0.05
LIMIT_SECONDS = 120


def listed(template: str, numbers: Iterable[int], separator: str = ", ") -> str:
    return separator.join(template.format(i=number) for number in numbers)


def wide(columns: int) -> str:
    return f"SELECT {listed('id + {i} AS c{i}', range(columns))} FROM range(100)"


# The label, the full size, and the text for a size. `wide` is a view of Parquet files with that many columns.
SQL: list[tuple[str, int, Callable[[int], str]]] = [
    ("IN list", 10_000, lambda n: f"SELECT count(*) FROM range(1000) WHERE id IN ({listed('{i}', range(n))})"),
    ("IN list, Parquet", 10_000, lambda n: f"SELECT c0 FROM narrow WHERE c0 IN ({listed('{i}', range(n))})"),
    ("Union", 500, lambda n: listed("SELECT id + {i} AS a FROM range(2)", range(n), " UNION ALL ")),
    ("Union of files", 500, lambda n: listed("SELECT c0, {i} FROM narrow WHERE c1 = {i}", range(n), " UNION ")),
    ("Columns, computed", 2000, wide),
    ("Columns, read", 2000, lambda _: "SELECT * FROM wide"),
    ("Columns, filter", 2000, lambda n: f"SELECT {listed('c{i} * 2', range(n))} FROM wide WHERE c1 > 5"),
    ("Columns, aggregate", 2000, lambda n: f"SELECT c0 % 2, {listed('sum(c{i})', range(n))} FROM wide GROUP BY 1"),
    ("Columns, join", 2000, lambda _: "SELECT * FROM wide JOIN wide other USING (c0) ORDER BY c0"),
    ("Depth of an expression", 480, lambda n: f"SELECT {listed('id', range(n), ' + ')} FROM range(9)"),
    ("Depth of subqueries", 480, lambda n: "SELECT id + 1 AS id FROM (" * n + "FROM range(9)" + ")" * n),
    ("Chain of OR", 4000, lambda n: f"SELECT id FROM range(9) WHERE {listed('id + {i} = 7', range(n), ' OR ')}"),
]


def frames(spark: Any, size: int, folder: str) -> dict[str, Callable[[], Any]]:
    """The same through the DataFrame API, and the write."""
    from pyspark.sql import functions as F

    def union() -> Any:
        return functools.reduce(lambda a, b: a.union(b), (spark.range(at, at + 2) for at in range(size))).toArrow()

    return {
        "isin": lambda: spark.range(1000).where(F.col("id").isin(*range(size))).count(),
        "union": union,
        "agg": lambda: spark.table("wide").agg(*(F.max(f"c{at}") for at in range(size))).toArrow(),
        "write": lambda: spark.table("wide").write.mode("overwrite").parquet(f"{folder}/copy"),
    }


FRAMES = {"isin": 10_000, "union": 500, "agg": 2000, "write": 2000}


def time_one(spark: Any, label: str, size: int, folder: str) -> float:
    view, columns = ("wide", size) if label.startswith(("Columns", "agg", "write")) else ("narrow", 2)
    spark.sql(wide(columns)).write.mode("ignore").parquet(f"{folder}/{columns}")
    spark.read.parquet(f"{folder}/{columns}").createOrReplaceTempView(view)
    text = next((query(size) for name, _, query in SQL if name == label), None)
    run = frames(spark, size, folder)[label] if text is None else lambda: spark.sql(text).toArrow()
    times = []
    for _ in range(2):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(profile: str) -> Checklist:
    report = Checklist("Growth with a query's size")
    with tempfile.TemporaryDirectory() as folder, Peer("Firesteel", profile, cluster=True) as peer:
        for label, size in [*((label, size) for label, size, _ in SQL), *FRAMES.items()]:
            small, full = (peer.run(time_one, label, n, folder, limit=LIMIT_SECONDS) for n in (size // 4, size))
            figure, met = f"{duration(small)}, then {duration(full)}", False
            if not isinstance(small, Failure) and not isinstance(full, Failure):
                figure += f": {full / small:.1f}x"
                met = full <= max(MAX_GROWTH * small, NEGLIGIBLE_SECONDS)
            name = f"`{label}`" if label in FRAMES else label
            report.add(f"{name}, {size // 4:,} then {size:,}", figure, f"at most {MAX_GROWTH}x", met=met)
    return report
