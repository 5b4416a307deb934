"""What a PySpark user waits for: a session, small queries, pandas in and out, long plans and each kind of UDF."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

from bench.peers import CORES, ENGINES, Failure, Peer
from bench.report import Race, progress

LIMIT_SECONDS = 20
# A case is run again until it has had this long, and so is its warm-up.
ENOUGH_SECONDS = 1.2
GROUPS = 1000

# A case prepares for a size, and gives the work to time, which checks its own answer. Functions for workers are
# nested, so that they travel whole and not by name.
Work = Callable[[], None]


def numbers(spark: Any, rows: int) -> Any:
    return spark.range(0, rows, 1, CORES)


def table(spark: Any, rows: int) -> Any:
    return numbers(spark, rows).selectExpr("id", "id * 0.5D AS half", f"string(id % {GROUPS}) AS label")


def sum_below(end: int) -> int:
    return end * (end - 1) // 2


def totals(frame: Any, expected: int) -> Work:
    """Sums the column `n`."""

    def work() -> None:
        assert frame.selectExpr("sum(n)").collect() == [(expected,)]

    return work


def small_query(spark: Any, rows: int) -> Work:
    from pyspark.sql import functions as F

    def work() -> None:
        assert sum(count for _, count in spark.range(rows).groupBy(F.col("id") % 10).count().collect()) == rows

    return work


def to_pandas(spark: Any, rows: int) -> Work:
    def work() -> None:
        data = table(spark, rows).toPandas()
        assert data.shape == (rows, 3)
        assert data["id"].sum() == sum_below(rows)

    return work


def upload(spark: Any, data: Any) -> Work:
    def work() -> None:
        # New content each time, because a server keeps what it has been sent.
        data["n"] += 1
        totals(spark.createDataFrame(data), data["n"].sum())()

    return work


def create_from_numbers(spark: Any, rows: int) -> Work:
    """It fits in one request, which is all that Sail takes."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    return upload(spark, pd.DataFrame({"n": np.arange(rows, dtype="int32"), "x": random.random(rows, "float32")}))


def create_with_text(spark: Any, rows: int) -> Work:
    import numpy as np
    import pandas as pd

    ids, labels = np.arange(rows), np.array([str(it) for it in range(GROUPS)], dtype=object)
    return upload(spark, pd.DataFrame({"n": ids, "half": ids / 2, "label": labels[ids % GROUPS]}))


def chain(spark: Any, calls: int) -> Work:
    from pyspark.sql import functions as F

    def work() -> None:
        frame = spark.range(1).toDF("c0")
        for index in range(calls):
            frame = frame.withColumn(f"c{index + 1}", F.col(f"c{index}") + 1)
        assert frame.collect() == [tuple(range(calls + 1))]

    return work


def with_column(spark: Any, rows: int, function: Any) -> Work:
    """`function` must give its number, plus one if its text is not empty."""
    return totals(table(spark, rows).select(function("id", "label").alias("n")), sum_below(rows + 1))


def plain_udf(spark: Any, rows: int) -> Work:
    from pyspark.sql.functions import udf

    return with_column(spark, rows, udf(lambda number, text: number + (text != ""), "long", useArrow=False))


def arrow_optimized_udf(spark: Any, rows: int) -> Work:
    from pyspark.sql.functions import udf

    return with_column(spark, rows, udf(lambda number, text: number + (text != ""), "long", useArrow=True))


def pandas_udf(spark: Any, rows: int) -> Work:
    import pandas as pd
    from pyspark.sql.functions import pandas_udf

    def add(number: pd.Series, text: pd.Series) -> pd.Series:
        return number + (text != "")

    return with_column(spark, rows, pandas_udf(add, "long"))


def arrow_udf(spark: Any, rows: int) -> Work:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyspark.sql.functions import arrow_udf

    def add(number: pa.Array, text: pa.Array) -> pa.Array:
        return pc.add(number, pc.not_equal(text, "").cast(pa.int64()))

    return with_column(spark, rows, arrow_udf(add, "long"))


def table_udf(spark: Any, rows: int) -> Work:
    from pyspark.sql.functions import lit, udtf

    class Count:
        def eval(self, end: int) -> Iterator[tuple[int, str]]:
            for number in range(end):
                yield number, "label"

    return totals(udtf(Count, returnType="n long, label string")(lit(rows)), sum_below(rows))


def map_in_pandas(spark: Any, rows: int) -> Work:
    def add(frames: Iterator[Any]) -> Iterator[Any]:
        return (frame.assign(n=frame["id"] + 1)[["n", "label"]] for frame in frames)

    return totals(table(spark, rows).mapInPandas(add, "n long, label string"), sum_below(rows + 1))


def map_in_arrow(spark: Any, rows: int) -> Work:
    import pyarrow as pa
    import pyarrow.compute as pc

    def add(batches: Iterator[Any]) -> Iterator[Any]:
        return (pa.record_batch({"n": pc.add(batch["id"], 1), "label": batch["label"]}) for batch in batches)

    return totals(table(spark, rows).mapInArrow(add, "n long, label string"), sum_below(rows + 1))


def apply_in_pandas(spark: Any, rows: int) -> Work:
    def centre(frame):  # type: ignore[no-untyped-def]  # PySpark reads type hints, and `Any` misleads it.
        return frame.assign(n=frame["id"] - frame["id"].min())[["n", "label"]]

    expected = sum(GROUPS * sum_below(len(range(first, rows, GROUPS))) for first in range(GROUPS))
    return totals(table(spark, rows).groupBy("label").applyInPandas(centre, "n long, label string"), expected)


CASES: list[tuple[str, Callable[[Any, int], Work], int]] = [
    ("Small query, {:,} rows", small_query, 1000),
    ("toPandas, {:,} rows", to_pandas, 10_000_000),
    ("udf, {:,} rows", plain_udf, 2_000_000),
    ("udf with useArrow, {:,} rows", arrow_optimized_udf, 2_000_000),
    ("pandas_udf, {:,} rows", pandas_udf, 10_000_000),
    ("arrow_udf, {:,} rows", arrow_udf, 10_000_000),
    ("udtf, {:,} rows", table_udf, 1_000_000),
    ("mapInPandas, {:,} rows", map_in_pandas, 10_000_000),
    ("mapInArrow, {:,} rows", map_in_arrow, 10_000_000),
    ("applyInPandas, {:,} rows", apply_in_pandas, 2_000_000),
    # These may leave a peer short of memory or busy, and so they come last.
    ("createDataFrame of numbers, {:,} rows", create_from_numbers, 10_000_000),
    ("createDataFrame with text, {:,} rows", create_with_text, 10_000_000),
    ("{:,} withColumn calls", chain, 100),
    ("{:,} withColumn calls", chain, 1000),
]


def seconds(spark: Any, case: Callable[[Any, int], Work], size: int) -> float:
    """The median of some runs, after some of a tenth of the size have started the workers and warmed the code."""
    median(case(spark, max(size // 10, 1)))
    return median(case(spark, size))


def median(work: Work) -> float:
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def figures(engine: str, profile: str, scale: float) -> Iterator[tuple[str, float | Failure]]:
    # The first start only brings the server's files into memory.
    with Peer(engine, profile):
        pass
    with Peer(engine, profile) as peer:
        yield "Start to first result", peer.seconds_to_first_result
        for label, case, full_size in CASES:
            size = max(int(full_size * scale), 1)
            progress(f"{engine}, {label.format(size)}")
            yield label.format(size), peer.run(seconds, case, size, limit=LIMIT_SECONDS)


def measure(profile: str, scale: float) -> Race:
    """Times one engine after another, with `scale` times as many rows and calls."""
    report = Race("Calls of the client")
    for row in zip(*(list(figures(engine, profile, scale)) for engine in ENGINES), strict=True):
        report.add_times(row[0][0], [figure for _, figure in row])
    return report
