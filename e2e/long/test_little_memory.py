"""Data many times larger than memory, on executor pods that the kernel kills if they pass their limit."""

import os
import shutil
from pathlib import Path

from e2e.harness.application import Application, on_claim
from e2e.harness.cluster import in_pod
from e2e.harness.tpch import Tpch, digest, with_ties_broken

TPCH = Tpch("release")
ROWS = 20_000_000
# About 3 GB.
WIDE = f"(SELECT id, id DIV 2 AS half, repeat('x', 100) || id AS s FROM range({ROWS}))"


def run_within(memory, name, sql, **conf):
    """The tables that `sql` prints on two executors with that memory, neither of which may be lost."""
    spec = on_claim(sql=sql, sparkConf=conf)
    spec["executor"] |= {"memory": memory}
    application = Application.submit(name, spec)
    status = application.await_completion(timeout=1800)
    assert list(status["executorState"].values()) == ["COMPLETED"] * 2
    return application.tables()


def test_tpch_at_scale_factor_10_gives_sparks_answers_on_two_executors_of_1_gib(folder):
    shutil.copytree(TPCH.tables(10), folder / "tpch", copy_function=os.link)
    tables = run_within("1g", "tpch-10", with_ties_broken(TPCH.script(in_pod(folder / "tpch"), scale=10)))
    assert [digest(table) for table in tables] == Path(__file__).with_name("tpch_sf10.txt").read_text().splitlines()


def test_a_join_a_sort_an_aggregate_and_a_window_spill_on_executors_of_256_mib():
    queries = {
        f"SELECT count(*), sum(l.id) FROM {WIDE} l JOIN {WIDE} r ON l.s = r.s": [ROWS, ROWS * (ROWS - 1) // 2],
        f"SELECT id FROM (SELECT * FROM {WIDE} ORDER BY s OFFSET {ROWS - 1})": [9_999_999],
        f"SELECT count(DISTINCT s), count(DISTINCT half) FROM {WIDE}": [ROWS, ROWS // 2],
        f"SELECT sum(n), count(s) FROM (SELECT s, count(s) OVER (PARTITION BY half) n FROM {WIDE})": [2 * ROWS, ROWS],
    }
    # So few partitions give each task many times its memory.
    tables = run_within("256m", "spills", ";\n".join(queries), **{"spark.sql.shuffle.partitions": "2"})
    assert [table[1] for table in tables] == [list(map(str, row)) for row in queries.values()]
