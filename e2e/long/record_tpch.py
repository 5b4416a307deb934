"""Records Apache Spark's answers to TPC-H at scale factor 10, for which the TPC publishes none.

python -m e2e.long.record_tpch
"""

from pathlib import Path

from bench import queries, workloads


def main() -> None:
    answers = queries.run(workloads.tpch("release", 10), "Spark", "release").answers
    Path(__file__).with_name("tpch_sf10.txt").write_text("".join(f"{line}\n" for line in answers.values()))


if __name__ == "__main__":
    main()
