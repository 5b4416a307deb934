"""Apache Spark and Firesteel read each other's Parquet alike, and find the same files and partitions.

Run it with `pytest e2e/differential/test_parquet.py`. PROFILE=release uses the release build.
"""

import csv
import io
import logging
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from e2e.harness.engine import failure, run_sql

ZONE = {"spark.sql.session.timeZone": "America/Los_Angeles"}

# Each type, with its edge values.
VALUES = {
    "boolean": ["true", "false"],
    "tinyint": ["-128", "127"],
    "smallint": ["-32768", "32767"],
    "int": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "float": ["'NaN'", "'-Infinity'", "'-0.0'", "1.5"],
    "double": ["'NaN'", "'Infinity'", "'-0.0'", "1e308"],
    "decimal(1,0)": ["-9", "9"],
    "decimal(9,2)": ["-9999999.99", "0.01"],
    "decimal(18,18)": ["'-0.999999999999999999'", "0.5"],
    "decimal(19,0)": ["-9999999999999999999", "1"],
    "decimal(38,10)": ["-9999999999999999999999999999.9999999999", "1"],
    "string": ["''", "'é😀 and more than twelve bytes'", "repeat('x', 300)"],
    "binary": ["''", "'bytes'"],
    "date": ["'0001-01-01'", "'1500-03-01'", "'1582-10-04'", "'1582-10-15'", "'9999-12-31'"],
    "timestamp": ["'0001-01-01'", "'1969-12-31 23:59:59.999999'", "'2024-11-03 01:30:00'", "'9999-12-31 23:59:59'"],
    "timestamp_ntz": ["'0001-01-01'", "'2024-03-10 02:30:00.000001'"],
    "interval year to month": ["interval '-1-2' year to month"],
    "interval month": ["interval '14' month"],
    "interval day to second": ["interval '-1 2:3:4.000005' day to second"],
    "interval hour to minute": ["interval '25:01' hour to minute"],
    "array<int>": ["array()", "array(1, NULL)"],
    "array<array<string>>": ["array(array(), NULL, array('a', NULL))"],
    "array<struct<a: timestamp, b: interval day>>": [
        "array(named_struct('a', '2300-01-01', 'b', interval 2 day), NULL)"
    ],
    "map<string, array<decimal(5,1)>>": ["map('a', array(1.5), 'b', NULL)"],
    "map<timestamp, interval year>": ["map('2300-01-01', interval 1 year)"],
    "struct<a: struct<`b c`: date>, D: binary>": ["named_struct('a', named_struct('b c', '1000-01-01'), 'D', NULL)"],
}


def all_types() -> str:
    """A query with a column of each type, whose rows have each value and NULL."""
    columns = []
    for index, (name, values) in enumerate(VALUES.items()):
        cases = " ".join(f"WHEN {row} THEN CAST({value} AS {name})" for row, value in enumerate(values))
        columns.append(f"CASE id % 6 {cases} END AS `C {index}`")
    return f"SELECT id, {', '.join(columns)}, NULL AS nothing FROM range(0, 12, 1, 2)"


@pytest.fixture(scope="module")
def spark() -> Iterator[Any]:
    conf = ZONE | {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2"}
    session = SparkSession.builder.master("local[2]").config(map=conf).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    logging.disable()
    yield session
    logging.disable(logging.NOTSET)
    session.stop()


def shown(source: str, names: list[str]) -> str:
    """A query for the type and the text of each value of `source`."""
    columns = [f"typeof(`{name}`), coalesce(CAST(`{name}` AS STRING), '(null)')" for name in names]
    return f"SELECT {', '.join(columns)} FROM ({source})"


def on_spark(spark: Any, query: str) -> list[list[str]]:
    """The names of the columns, and then the rows in order."""
    names = spark.sql(query).columns
    return [names, *sorted(map(list, spark.sql(shown(query, names)).collect()))]


def attempt(spark: Any, view: str, query: str) -> list[list[str]] | str:
    """The result of `query`, or the class of its error."""
    try:
        spark.sql(view)
        return on_spark(spark, query)
    except Exception as error:
        classes = [error.getCondition()] if isinstance(error, PySparkException) else []
        return str(next(filter(None, [*classes, *re.findall(r"\[([A-Z_.]{8,})\]", str(error))])))


def agree(spark: Any, path: Path, options: str = "", columns: str = "", query: str = "SELECT * FROM t") -> Any:
    """Checks that both engines give the same for the files at `path`, or fail with one class, and returns that."""
    view = f"CREATE OR REPLACE TEMPORARY VIEW t {columns} USING parquet OPTIONS (path '{path}' {options})"
    expected = attempt(spark, view, query)
    if isinstance(expected, str):
        assert f"[{expected}]" in failure(run_sql("-e", f"{view}; {query}", conf=ZONE))
        return expected
    done = run_sql("-e", f"{view}; SELECT * FROM ({query}) LIMIT 0; {shown(query, expected[0])}", conf=ZONE)
    assert done.returncode == 0, f"{done.stderr}\nSpark gives {expected}"
    names, _, _, *found = csv.reader(io.StringIO(done.stdout, newline=""))
    assert [names, *sorted(found)] == expected
    return expected


def write(path: Path, query: str, clauses: str = "") -> None:
    done = run_sql("-e", f"CREATE TABLE w USING parquet {clauses} LOCATION '{path}' AS {query}", conf=ZONE)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def source(spark: Any, tmp_path_factory: pytest.TempPathFactory) -> str:
    """A query that gives either engine the rows of `all_types`."""
    path = tmp_path_factory.mktemp("source") / "t"
    spark.sql(all_types()).write.parquet(str(path))
    return f"SELECT * FROM parquet.`{path}`"


@pytest.mark.parametrize("codec", ["snappy", "none", "gzip", "zstd", "lz4", "lz4_raw"])
def test_spark_reads_all_types_that_we_write(spark: Any, source: str, tmp_path: Path, codec: str) -> None:
    write(tmp_path / "t", source, f"OPTIONS (compression '{codec}')")
    assert agree(spark, tmp_path / "t") == on_spark(spark, source)


def test_spark_reads_an_empty_table_and_skips_by_our_statistics(spark: Any, source: str, tmp_path: Path) -> None:
    write(tmp_path / "empty", f"{source} WHERE id < 0")
    assert len(agree(spark, tmp_path / "empty")) == 1
    write(tmp_path / "t", source)
    for index, (name, values) in enumerate(VALUES.items()):
        if "<" not in name:
            query = f"SELECT id FROM t WHERE `C {index}` = CAST({values[0]} AS {name})"
            assert len(agree(spark, tmp_path / "t", query=query)) == 3, name


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"writeLegacyFormat": "true", "compression.codec": "gzip"},
        {"outputTimestampType": "TIMESTAMP_MICROS", "compression.codec": "zstd"},
        {"outputTimestampType": "TIMESTAMP_MILLIS", "compression.codec": "lz4"},
        {"datetimeRebaseModeInWrite": "LEGACY", "compression.codec": "lz4_raw"},
    ],
    ids=str,
)
def test_we_read_all_types_that_spark_writes(spark: Any, tmp_path: Path, settings: dict[str, str]) -> None:
    for key, value in settings.items():
        spark.conf.set(f"spark.sql.parquet.{key}", value)
    version = "v2" if "outputTimestampType" in settings else "v1"
    spark.sql(all_types()).write.option("parquet.writer.version", version).parquet(str(tmp_path / "t"))
    for key in settings:
        spark.conf.unset(f"spark.sql.parquet.{key}")
    assert len(agree(spark, tmp_path / "t")) == 13
    for condition in ["`C 14` = date'0001-01-01'", "`C 15` > timestamp'9000-01-01'", "`C 11` < 0", "`C 12` > 'x'"]:
        assert len(agree(spark, tmp_path / "t", query=f"SELECT id FROM t WHERE {condition}")) > 1


@pytest.mark.parametrize(
    "values",
    [
        pa.array([255], pa.uint8()),
        pa.array([2**32 - 1], pa.uint32()),
        pa.array([2**64 - 1], pa.uint64()),
        pa.array([b"ab"], pa.binary(2)),
        pa.array([None], pa.null()),
        pa.array([1], pa.duration("s")),
        pa.array([1500], pa.timestamp("ms")),
        pa.array([1500], pa.timestamp("us", "Asia/Tokyo")),
        pa.array([1500], pa.timestamp("ns")),
        pa.array([Decimal(1)], pa.decimal256(20, 2)),
        pa.array([[1, None]], pa.list_(pa.int8(), 2)),
        pa.array(["a"]).dictionary_encode(),
    ],
    ids=lambda values: str(values.type),
)
def test_other_writers_types(spark: Any, tmp_path: Path, values: Any) -> None:
    pq.write_table(pa.table({"c": values}), tmp_path / "part")
    agree(spark, tmp_path)


@pytest.mark.parametrize(
    "columns",
    [
        "i bigint, f double, d decimal(12,4), day timestamp_ntz, l decimal(22,2), s binary",
        "I double, absent map<int, int>, n struct<B: bigint, c: string>, t timestamp",
        "i decimal(10,0), n struct<c: string>",
        "i smallint",
        "l int",
        "l double",
        "i string",
        "d decimal(3,1)",
        "day timestamp",
    ],
)
def test_a_users_schema(spark: Any, tmp_path: Path, columns: str) -> None:
    row = {"i": pa.array([1], pa.int32()), "f": pa.array([1.5], pa.float32()), "d": [Decimal("1.25")], "l": [1]}
    row |= {"day": [date(2024, 1, 31)], "s": ["a"], "n": [{"a": "x", "b": 2}], "t": [datetime(2024, 1, 31)]}
    pq.write_table(pa.table(row), tmp_path / "part")
    agree(spark, tmp_path, columns=f"({columns})")


@pytest.mark.parametrize(
    "second",
    [{"b": [2], "A": [3]}, {"n": [{"y": "a"}], "d": [Decimal("100.5")]}, {"a": ["text"]}, {"d": [Decimal("1.25")]}],
    ids=str,
)
def test_merged_schemas(spark: Any, tmp_path: Path, second: dict[str, Any]) -> None:
    pq.write_table(pa.table({"a": [1], "n": [{"x": 1}], "d": [Decimal("1.5")]}), tmp_path / "1")
    pq.write_table(pa.table(second), tmp_path / "2")
    agree(spark, tmp_path, ", mergeSchema 'true'")


def lay_out(folder: Path, paths: list[str]) -> None:
    for index, path in enumerate(paths):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"id": [index], "n": [0]}), folder / path)


NULL = "__HIVE_DEFAULT_PARTITION__"
PARTITION_VALUES = [
    *[[value] for value in [NULL, "007", "+1", "-0", "1e3", "1.0", "1.", ".5", "5d", "NaN", "nan", "inf", "-Infinity"]],
    *[
        [value]
        for value in ["0x10", "true", " 1", "9" * 38, "9" * 39, "2024-1-31", "2024-02-30", "2024-01", "%31", "é%"]
    ],
    *[[f"2024-01-31{time}"] for time in ["", " 01%3A02%3A03", " 01:02:03.4", " 01%3A02%3A03.456", "T01%3A02%3A03"]],
    ["1", "3000000000"],
    ["1", "1.5"],
    ["3000000000", "1.5"],
    ["1", "9" * 20],
    ["1.5", "9" * 20],
    ["1", NULL],
    ["01", "a"],
    ["1", "2024-01-31"],
    ["2024-01-31", "2024-01-31 01%3A02%3A03"],
]


def test_types_of_partition_values(spark: Any, tmp_path: Path) -> None:
    for start in range(0, len(PARTITION_VALUES), 10):
        columns = list(enumerate(PARTITION_VALUES))[start : start + 10]
        folders = ["/".join(f"p{index}={values[end]}" for index, values in columns) for end in (0, -1)]
        lay_out(tmp_path / str(start), [f"{folder}/{index}" for index, folder in enumerate(folders)])
        assert len(agree(spark, tmp_path / str(start))) == 3


def test_awkward_partition_values_both_ways(spark: Any, tmp_path: Path) -> None:
    texts = ["''", "NULL", "'a/b=c'", "'50% #1?'", "'é😀'", r"'\\ \' \" \t*[x]{y}^'", "'..'", "' '", "'_a'", "'%41'"]
    query = f"""SELECT 1 AS id, s AS `s:=`, date'2024-01-31' AS d, timestamp'2024-11-03 03:00:00.5' AS t, -1.50 AS n,
        true AS b, 1e20 AS f, interval '1-2' year to month AS i
        FROM VALUES {", ".join(f"({it})" for it in texts)} v(s)"""
    names = ["s:=", "d", "t", "n", "b", "f", "i"]
    write(tmp_path / "ours", query, f"PARTITIONED BY ({', '.join(f'`{name}`' for name in names)})")
    spark.sql(query).write.partitionBy(*names).parquet(str(tmp_path / "theirs"))
    given = "(id int, `s:=` string, d date, t timestamp, n decimal(3,2), b boolean, f double, i interval year to month)"
    for columns in ["", given]:
        ours, theirs = (agree(spark, tmp_path / side, columns=columns) for side in ("ours", "theirs"))
        assert ours == theirs
        assert len(ours) == 1 + len(texts)


@pytest.mark.parametrize("count", [0, 6])
def test_we_name_folders_and_files_as_spark_does(spark: Any, source: str, tmp_path: Path, count: int) -> None:
    def names(folder: Path) -> list[str]:
        paths = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.suffix != ".crc")
        return sorted({re.sub(r"\d{5}-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "TASK-JOB", path) for path in paths})

    atomic = [f"C {index}" for index, name in enumerate(VALUES) if "<" not in name and name != "string"]
    columns = ", ".join(f"`{name}`" for name in atomic)
    query = f"SELECT id, {columns}, char(id * 11 + 32) || char(id + 200) AS s FROM ({source}) WHERE id < {count}"
    for name, partition_by in [("flat", []), ("nested", [*atomic, "s"])]:
        write(tmp_path / name, query, f"PARTITIONED BY ({columns}, s)" if partition_by else "")
        spark.sql(query).write.partitionBy(*partition_by).parquet(str(tmp_path / f"spark-{name}"))
        assert names(tmp_path / name) == names(tmp_path / f"spark-{name}")


@pytest.mark.parametrize(
    ("paths", "read", "options"),
    [
        ("a=1/f root", "", ""),
        ("a=1/x/f a=2/f", "", ""),
        ("f sub/f", "", ""),
        ("sub/f", "", ""),
        ("f a=1/f _h/f x/.f x/f", "", ", recursiveFileLookup 'true'"),
        ("ID=7/f", "", ""),
        ("_a=1/f _a=2/f _b/f", "", ""),
        ("a=1/a=2/f", "", ""),
        ("a=1/f b=1/f", "", ""),
        ("a=1/f x/f", "", ""),
        ("x/a=1/f y/a=2/f", "*", ""),
        ("a=1/b=1/f a=2/b=2/f", "a=1", ""),
        ("a=1/b=1/f a=2/b=2/f", "*/*", ""),
        ("a=1/b=1/f a=2/b=2/f", "a={1,3}/b=[0-5]/?", ", basePath 'ROOT'"),
        ("a=1/f.parquet a=x/f.other", "", ", pathGlobFilter '*.parquet'"),
        ("x/f y/z/f y/f", "{x,y/z}", ""),
        ("_f", "_f", ""),
        ("f", "g*", ""),
    ],
)
def test_layouts(spark: Any, tmp_path: Path, paths: str, read: str, options: str) -> None:
    lay_out(tmp_path, paths.split())
    agree(spark, tmp_path / read, options.replace("ROOT", str(tmp_path)))


def test_folders_that_differ_in_letter_case_are_one_column(spark: Any, tmp_path: Path) -> None:
    lay_out(tmp_path, ["a=1/f", "A=2/f"])
    # Spark spells the column as the folder that it meets first, which changes from run to run.
    assert len(agree(spark, tmp_path, query=f"SELECT id, n, a AS a FROM parquet.`{tmp_path}`")) == 3


def test_rows_know_their_file(spark: Any, tmp_path: Path) -> None:
    lay_out(tmp_path, ["p=a b%3Aé/f #1+[x]", "p=c/f"])
    query = f"SELECT input_file_name() AS name, _metadata AS m, * FROM parquet.`{tmp_path}`"
    assert len(agree(spark, tmp_path, query=query)) == 3
