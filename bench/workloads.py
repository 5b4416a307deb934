"""Sets of queries, each with the Parquet files that it reads."""

from dataclasses import dataclass
from pathlib import Path

from e2e.harness import tpcds
from e2e.harness.engine import rows, run_sql
from e2e.harness.paths import CACHE
from e2e.harness.tpch import QUERIES, TABLES, Tpch, with_ties_broken

# Pseudo-random, and the same in every run. Half of all events are of one user.
EVENTS = """
SELECT id, if(id % 2 = 0, 0, pmod(xxhash64(id), {users})) AS user_id,
  timestamp_seconds(1700000000 + pmod(xxhash64(id, 1), 2592000)) AS at,
  CAST(pmod(xxhash64(id, 2), 100000) / 100 AS DECIMAL(10, 2)) AS amount,
  concat('https://shop', id % 50, '.example.com/c/', pmod(hash(id), 997), '/item?id=', id, '&ref=mail') AS url,
  concat_ws(' ', ' Order', hex(pmod(hash(id, 3), 5000)), 'of', hex(pmod(hash(id, 4), 300)), 'was  SHIPPED ') AS note,
  to_json(named_struct('device', named_struct('os', elt(int(id % 3) + 1, 'ios', 'android', 'web'), 'version', id % 17),
    'tags', array(string(id % 7), string(id % 11)), 'millis', pmod(hash(id, 5), 9000))) AS payload
FROM range({rows})"""
USERS = "SELECT id AS user_id, id % 40 AS country, md5(string(id)) AS name FROM range({users})"
EVENTS_PER_USER = 10

ETL = {
    "clean text": """
        SELECT regexp_extract(url, 'shop([0-9]+)', 1) AS shop, count(DISTINCT split_part(url, '/', 5)) AS categories,
          max(lower(regexp_replace(trim(note), ' +', '-'))) AS slug
        FROM events GROUP BY 1 ORDER BY 1""",
    "count words": """
        SELECT word, count(*) AS n FROM events LATERAL VIEW explode(split(lower(trim(note)), ' ')) t AS word
        GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50""",
    "parse JSON": """
        SELECT p.device.os, sum(p.millis) AS millis, sum(size(p.tags)) AS tags, max(version) AS version
        FROM (SELECT from_json(payload, 'device STRUCT<os: STRING>, tags ARRAY<STRING>, millis BIGINT') AS p,
          get_json_object(payload, '$.device.version') AS version FROM events)
        GROUP BY 1 ORDER BY 1""",
    "find sessions": """
        SELECT count_if(gap IS NULL OR gap > 1800) AS sessions, max(spent) AS most
        FROM (SELECT unix_seconds(at) - lag(unix_seconds(at)) OVER w AS gap, sum(amount) OVER w AS spent FROM events
          WINDOW w AS (PARTITION BY user_id ORDER BY at, id))""",
    "keep the latest": """
        SELECT count(*) AS n, sum(amount) AS amount, max(url) AS url
        FROM (SELECT *, row_number() OVER (PARTITION BY user_id ORDER BY at DESC, id) AS n FROM events) WHERE n = 1""",
    "join with skew": """
        SELECT country, count(*) AS n, sum(amount) AS amount, max(name) AS name, min(note) AS note
        FROM events JOIN users USING (user_id) GROUP BY 1 ORDER BY 1""",
    # The offset lets nothing be left unsorted, and keeps the transfer out of the time.
    "sort all": "SELECT id, url, amount FROM events ORDER BY amount, url OFFSET {last}",
}


@dataclass(frozen=True)
class Workload:
    """Queries by name, over a view of each Parquet file or folder in `folder`."""

    name: str
    folder: Path
    queries: dict[str, str]


def tpch(profile: str, scale: int, seed: int | None = None) -> Workload:
    """The 22 queries, with the parameters that `seed` draws, or else those of the official answers."""
    tool = Tpch(profile)
    folder = tool.tables(scale)
    statements = with_ties_broken(tool.script(folder, scale, seed=seed)).split(";\n")[TABLES:-1]
    return Workload(f"TPC-H {scale}", folder, {f"Q{n}": text for n, text in zip(QUERIES, statements, strict=True)})


def tpc_ds(profile: str, scale: float) -> Workload:
    return Workload(f"TPC-DS {scale:g}", Tpch(profile).tables(scale, tpcds=True), tpcds.queries())


def etl(count: int) -> Workload:
    """Work on `count` events, which Firesteel writes once."""
    folder = CACHE / f"events-{count}"
    for name, query in {"events": EVENTS, "users": USERS}.items():
        if not (folder / f"{name}.parquet/_SUCCESS").exists():
            query = query.format(rows=count, users=count // EVENTS_PER_USER)
            write = f"INSERT OVERWRITE DIRECTORY '{folder}/{name}.parquet' USING parquet {query}"
            rows(run_sql("-e", write))
    queries = {name: query.replace("{last}", str(count - 3)) for name, query in ETL.items()}
    return Workload(f"ETL of {count:,} events", folder, queries)
