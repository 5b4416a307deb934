"""Whole workloads through the same PySpark client: TPC-H, and work that the engine was not tuned to."""

import os
import time
from dataclasses import dataclass, replace
from typing import Any

from bench import workloads
from bench.peers import ENGINES, Failure, Peer
from bench.report import Breakdown, Checklist, progress, ratio
from bench.workloads import Workload
from e2e.harness import tpcds
from e2e.harness.tpch import digest

LIMIT_SECONDS = 120
OVER_SAIL, OVER_SAIL_CLUSTER, OVER_SPARK, OVER_SPARK_ON_TPCH = 1.4, 2, 4, 5
# Ten times the rows may take this many times as long, which allows for sorting.
GROWTH = 12


@dataclass
class Run:
    """One pass of one engine over a workload, in a new server."""

    seconds: dict[str, float | Failure]
    answers: dict[str, str]
    peak_memory: int

    def total(self, *others: "Run") -> float:
        """The seconds of the queries that this run and `others` all answered."""
        shared = [name for name in self.answers if all(name in other.answers for other in others)]
        return sum(seconds for name in shared if isinstance(seconds := self.seconds[name], float))


def timed(spark: Any, query: str) -> tuple[float, str]:
    start = time.perf_counter()
    frame = spark.sql(query)
    rows = frame.collect()
    return time.perf_counter() - start, digest([frame.columns, *tpcds.rounded(rows)])


def run(workload: Workload, engine: str, profile: str, cluster: bool = False) -> Run:
    progress(f"{workload.name} on {engine}" + ", as a local cluster" * cluster)
    for file in workload.folder.rglob("*.parquet"):
        if file.is_file():
            file.read_bytes()  # so that no engine waits for the disk
    result = Run({}, {}, 0)
    with Peer(engine, profile, cluster) as peer:
        for name, query in workload.queries.items():
            # A failure replaces the server.
            if len(result.answers) < len(result.seconds) or not result.seconds:
                peer.run(tpcds.make_views, workload.folder, limit=LIMIT_SECONDS)
            outcome = peer.run(timed, query, limit=LIMIT_SECONDS)
            if isinstance(outcome, Failure):
                result.seconds[name] = outcome
            else:
                result.seconds[name], result.answers[name] = outcome
            result.peak_memory = max(result.peak_memory, peer.server.peak_memory())
    return result


def check(ours: Run, answers: dict[str, str]) -> None:
    """Firesteel must answer every query, and as Spark did."""
    expected = dict.fromkeys(ours.seconds, "any answer") | ours.answers | answers
    if wrong := [name for name, answer in expected.items() if ours.answers.get(name) != answer]:
        raise RuntimeError(f"Firesteel does not give Spark's answer to {', '.join(wrong)}")


def by_query(title: str, runs: list[Run]) -> Breakdown:
    report = Breakdown(title)
    for name in runs[-1].seconds:
        report.add_times(name, [run.seconds[name] for run in runs])
    return report


def add_ratio(report: Checklist, label: str, peer: Run, ours: Run, target: float) -> None:
    theirs, own, lacking = peer.total(), ours.total(peer), len(ours.answers) - len(peer.answers)
    figure = f"{theirs:.1f} s against {own:.1f} s, {ratio(theirs / own)}"
    if lacking:
        figure += f" (without {lacking} it fails)"
    report.add(label, figure, f"at least {target}x", met=theirs >= target * own)


def measure_tpch(profile: str, seed: int) -> list[Checklist]:
    """Scale factors 1 and 10 on all three engines, and 10 beside Sail as a local cluster too."""
    report = Checklist(f"All 22 queries, with the parameters of seed {seed}")
    small = workloads.tpch(profile, 1, seed)
    spark, sail, ours = (run(small, engine, profile) for engine in ENGINES)
    check(ours, spark.answers)
    add_ratio(report, "Scale factor 1: Spark", spark, ours, OVER_SPARK_ON_TPCH)
    add_ratio(report, "Scale factor 1: Sail", sail, ours, 1)

    workload, tables = workloads.tpch(profile, 10, seed), []
    spark = run(workload, "Spark", profile)
    for label, cluster, target in ("one process", False, OVER_SAIL), ("local cluster", True, OVER_SAIL_CLUSTER):
        sail, ours = runs = [run(workload, engine, profile, cluster) for engine in ENGINES[1:]]
        check(ours, spark.answers)
        if not cluster:
            add_ratio(report, "Scale factor 10: Spark", spark, ours, OVER_SPARK_ON_TPCH)
        tables.append(by_query(f"Scale factor 10 by query, {label}", runs))
        add_ratio(report, f"Scale factor 10, {label}: Sail", sail, ours, target)
        memory = f"{sail.peak_memory >> 20:,} MiB against {ours.peak_memory >> 20:,} MiB"
        report.add(f"Peak memory, {label}", memory, "no more", met=ours.peak_memory <= sail.peak_memory)
    return [report, *tables]


def without_ties(workload: Workload, profile: str) -> Workload:
    with Peer("Firesteel", profile) as peer:
        peer.run(tpcds.make_views, workload.folder, limit=LIMIT_SECONDS)
        texts = [peer.run(tpcds.with_ties_broken, query, limit=LIMIT_SECONDS) for query in workload.queries.values()]
    return replace(workload, queries=dict(zip(workload.queries, map(str, texts), strict=True)))


def measure_untuned(profile: str, scale: float) -> list[Checklist]:
    """TPC-DS and ETL on all three engines, each at two sizes."""
    os.environ["PROFILE"] = profile
    report = Checklist("Whole workloads")
    tables: list[Checklist] = []
    for sizes in (
        [without_ties(workloads.tpc_ds(profile, size * scale), profile) for size in (0.1, 1)],
        [workloads.etl(int(size * scale)) for size in (1e6, 1e7)],
    ):
        totals = []
        for workload in sizes:
            spark, sail, ours = runs = [run(workload, engine, profile) for engine in ENGINES]
            check(ours, spark.answers)
            add_ratio(report, f"{workload.name}: Spark", spark, ours, OVER_SPARK)
            add_ratio(report, f"{workload.name}: Sail", sail, ours, 1)
            totals.append(ours.total())
        tables.append(by_query(f"{workload.name}, by query", runs))
        growth = totals[1] / totals[0]
        label = f"{workload.name}, beside a tenth of it"
        report.add(label, f"{growth:.1f}x the time", f"at most {GROWTH}x", met=growth <= GROWTH)
    return [report, *tables]
