"""Each family of functions on the same Parquet input, through the same PySpark client."""

import math
import tempfile
import time
from typing import Any

from bench.peers import CORES, ENGINES, Failure, Peer
from bench.report import Breakdown, Checklist, progress, ratio

ROWS = 10_000_000
# Each query first reads an input this much smaller, so that the JVM has compiled its code.
WARM_UP_SHARE = 0.02
LIMIT_SECONDS = 30
# The best of a few runs counts, but a query is repeated only while it has taken little time.
RUNS, REPEAT_SECONDS = 7, 0.6

# `r` is a scrambled row number, so that no column is sorted and few fit in a dictionary.
NUMBERS = "SELECT id, id * 2654435761 % 1000000007 AS r FROM range(0, {rows}, 1, {files})"
COLUMNS = """
    id, int(r % 1000) AS g, if(r % 50 = 0, NULL, int(r % 100000)) AS n, r / 1e6 AS x,
    CAST(r % 10000000 / 100 AS DECIMAL(12,2)) AS price, CAST(r % 11 / 100 AS DECIMAL(4,2)) AS rate,
    string(r) AS digits,
    concat(' Order ', r % 99991, if(r % 9 = 0, ' für', ' for'), ' user', r % 7919, '@example.com') AS text,
    date_add(DATE '2000-01-01', int(r % 10000)) AS day, timestamp_seconds(r + 600000000) AS moment,
    string(timestamp_seconds(r + 600000000)) AS stamp,
    array(int(r % 7), int(r % 11), int(r % 13), int(r % 101), int(r % 1009)) AS items,
    map('a', int(r % 7), 'b', int(r % 101), concat('k', r % 5), int(r % 1009)) AS tags,
    concat('{"id":', r, ',"user":{"name":"u', r % 7919, '"},"tags":[', r % 7, ',2]}') AS json,
    concat(r, ',u', r % 7919, ',', r % 1000, '.5') AS csv,
    concat('https://h', r % 97, '.example.com/p/', r % 9973, '?q=a%20', r % 101, '&n=', r % 7) AS url
"""
ORDER = "PARTITION BY g ORDER BY id"
# Each gives a number, a date or a string for every row, or for every `g`.
FAMILIES = {
    "arithmetic": ["(id + n) * 3 - id % 7", "price * (1 - rate)", "round(price / (rate + 1), 2)", "if(n > g, x, -x)"],
    "mathematics": ["sqrt(x) + ln(x + 1)", "pow(x, 1.5)", "sin(x)", "round(x, 2)"],
    "casts": ["bigint(digits)", "double(digits)", "string(x)", "string(price)", "timestamp(stamp)"],
    "strings": [
        "upper(text)",
        "concat_ws('-', substr(text, 8, 5), lpad(digits, 12, '0'))",
        "replace(trim(text), 'user', 'u')",
        "instr(text, '@') + length(text)",
    ],
    "regexes": [
        r"int(text RLIKE 'user\\d*7@')",
        r"regexp_extract(text, '(\\w+)@', 1)",
        "regexp_replace(text, '[0-9]+', '#')",
        "split(text, ' ')[2]",
    ],
    "dates": [
        "year(day) + dayofweek(day) + datediff(add_months(day, 3), day)",
        "date_trunc('month', from_utc_timestamp(moment, 'Europe/Berlin'))",
        "date_format(moment, 'dd/MM/yyyy HH:mm')",
        "to_timestamp(stamp, 'yyyy-MM-dd HH:mm:ss')",
    ],
    "arrays": [
        "int(array_contains(items, 5)) + array_max(items)",
        "sort_array(items)[2]",
        "size(array_distinct(items))",
        "array_join(slice(items, 2, 3), ',')",
    ],
    "maps": ["tags['b']", "array_max(map_values(tags))", "size(map_concat(tags, map('z', g)))"],
    "lambdas": [
        "array_max(transform(items, v -> v * 2 + g))",
        "size(filter(items, v -> v % 2 = 0))",
        "aggregate(items, 0, (a, v) -> a + v)",
    ],
    "json": [
        "get_json_object(json, '$.user.name')",
        "from_json(json, 'id BIGINT, user STRUCT<name: STRING>, tags ARRAY<INT>').tags[0]",
        "to_json(named_struct('id', id, 'text', text))",
    ],
    "variant": ["variant_get(parse_json(json), '$.user.name', 'string')"],
    "csv": ["from_csv(csv, 'a BIGINT, b STRING, c DOUBLE').c", "to_csv(named_struct('id', id, 'digits', digits))"],
    "hashes": ["hash(id, text)", "xxhash64(id, text) % 1000", "md5(text)", "sha2(text, 256)"],
    "urls": ["parse_url(url, 'HOST')", "url_decode(url)", "url_encode(text)"],
    "aggregates": [
        "sum(price) + avg(price)",
        "stddev(x) + corr(x, n)",
        "max_by(digits, x)",
        "size(collect_set(n))",
        "approx_count_distinct(digits)",
        "percentile(n, 0.9)",
    ],
    "windows": [
        f"row_number() OVER ({ORDER})",
        f"x - lag(x) OVER ({ORDER}) + sum(n) OVER ({ORDER} ROWS BETWEEN 9 PRECEDING AND CURRENT ROW)",
    ],
}

Result = tuple[float, list[Any]] | Failure


def write_inputs(spark: Any, folder: str, rows: int) -> None:
    for name, count in [("warm_up", int(rows * WARM_UP_SHARE) + 1), ("timed", rows)]:
        numbers = NUMBERS.format(rows=count, files=4 * CORES)
        spark.sql(f"SELECT {COLUMNS} FROM ({numbers})").write.parquet(f"{folder}/{name}")


def reduced(spark: Any, path: str, family: str, expression: str) -> Any:
    """One row that depends on every value of `expression`."""
    spark.read.parquet(path).createOrReplaceTempView("input")
    values = spark.sql(f"SELECT {expression} AS v FROM input" + " GROUP BY g" * (family == "aggregates"))
    match values.schema[0].dataType.typeName():
        case "string":
            return values.selectExpr("max(v)", "sum(octet_length(v))")
        case "timestamp":
            return values.selectExpr("sum(unix_seconds(v))")
    return values.selectExpr("sum(v)")


def time_one(spark: Any, folder: str, family: str, expression: str) -> Result:
    reduced(spark, f"{folder}/warm_up", family, expression).collect()
    times: list[float] = []
    while len(times) < RUNS and sum(times) < REPEAT_SECONDS:
        query = reduced(spark, f"{folder}/timed", family, expression)
        start = time.perf_counter()
        [row] = query.collect()
        times.append(time.perf_counter() - start)
    return min(times), list(row)


def seconds(result: Result, all_results: list[Result]) -> float | Failure:
    """The time of a right answer, which is Spark's if it has one. A sum of doubles depends on its order."""
    if isinstance(result, Failure):
        return result
    pairs = zip(result[1], next(it[1] for it in all_results if not isinstance(it, Failure)), strict=True)
    is_right = all(a == b or (isinstance(a, float) and isinstance(b, float) and math.isclose(a, b)) for a, b in pairs)
    return result[0] if is_right else Failure("wrong answer")


class Families(Checklist):
    """A family is held against each peer by the total of the expressions that this peer answers."""

    def add_family(self, family: str, times: list[list[float | Failure]]) -> None:
        answers_all, cells = not any(isinstance(row[-1], Failure) for row in times), []
        for peer in range(len(ENGINES) - 1):
            both = [(a, b) for row in times if isinstance(a := row[peer], float) and isinstance(b := row[-1], float)]
            theirs, ours = sum(a for a, _ in both), sum(b for _, b in both)
            is_ahead = answers_all and ours <= theirs
            cells.append(((ratio(theirs / ours) if both else "") + " MISSES" * (not is_ahead)).strip())
            self.met &= is_ahead
        self.rows.append([family, *cells])

    def columns(self) -> list[str]:
        return [f"Beside {peer}" for peer in ENGINES[:-1]]


def measure(profile: str, rows: int, families: list[str]) -> list[Checklist]:
    cases = [(family, expression) for family in families for expression in FAMILIES[family]]
    results: dict[tuple[str, str], list[Result]] = {case: [] for case in cases}
    with tempfile.TemporaryDirectory() as folder:
        with Peer("Firesteel", profile) as peer:
            failure = peer.run(write_inputs, folder, rows, limit=600)
            assert failure is None, f"writing the input {failure}"
        for engine in ENGINES:
            progress(f"functions, {engine}")
            with Peer(engine, profile) as peer:
                for case in cases:
                    results[case].append(peer.run(time_one, folder, *case, limit=LIMIT_SECONDS))

    totals, expressions = Families(f"Families, on {rows:,} rows"), Breakdown("Each expression")
    times = {case: [seconds(it, row) for it in row] for case, row in results.items()}
    for family in families:
        totals.add_family(family, [times[family, expression] for expression in FAMILIES[family]])
    for (_, expression), row in times.items():
        expressions.add_times(f"`{expression}`", row)
    return [totals, expressions]
