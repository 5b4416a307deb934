"""Records Apache Spark's answers to TPC-H at scale factor 10, for which the TPC publishes none.

python -m e2e.long.record_tpch
"""

import tempfile
from pathlib import Path

from bench.queries import run_on_spark
from e2e.harness.tpch import Tpch, digest, with_ties_broken


def main() -> None:
    tpch = Tpch("release")
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "tpch.sql"
        script.write_text(with_ties_broken(tpch.script(tpch.tables(10), scale=10)))
        digests = [digest(outcome["table"]) for outcome in run_on_spark(script)]
    Path(__file__).with_name("tpch_sf10.txt").write_text("".join(f"{line}\n" for line in digests))


if __name__ == "__main__":
    main()
