"""Records what Apache Spark reads and writes in the cases for CSV, JSON and text. The test `formats::` replays it.

Run it from the project's root, as `python -m src.sql.tests.formats.record`. Spark is asked only the new cases.
"""

import argparse
import base64
import json
import re
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import SparkSession

from src.sql.tests.cases.record import Json, answer, start_spark
from src.sql.tests.formats import chosen, fuzz
from src.sql.tests.formats.case import Case

ANSWERS = Path(__file__).parent / "answers.jsonl"


def stored(files: dict[str, bytes]) -> Json:
    """Files as JSON: text where it is UTF-8, and otherwise Base64."""

    def content(data: bytes) -> str | Json:
        try:
            return data.decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(data).decode()}

    return {name: content(data) for name, data in files.items()}


def run(spark: SparkSession, statements: list[str], folder: Path) -> Json:
    """The first error, or the last statement's rows."""
    result: Json = {}
    for statement in statements:
        result = answer(spark, statement.replace("$TMP", str(folder)), ordered=True)
        if "error" in result:
            break
    return result


def prepare(case: Case, folder: Path) -> None:
    """Makes `folder`, and the files that the case starts with."""
    folder.mkdir()
    for name, data in case.files.items():
        (folder / name).write_bytes(data)
    if case.source:
        folder.with_suffix(".json").write_text(case.source[1], encoding="utf-8")


def question(case: Case) -> Json:
    source = {"source": case.source[1]} if case.source else {}
    return {"write": case.writing(), "read": case.read, "files": stored(case.files)} | source


def record(spark: SparkSession, case: Case) -> Json:
    with tempfile.TemporaryDirectory() as parent:
        prepare(case, folder := Path(parent) / "data")
        result = run(spark, case.writing() + case.read, folder)
        written = {re.sub(r"^[^.]*", "part", path.name): path.read_bytes() for path in folder.glob("part-*")}
        return question(case) | {"answer": result} | ({"written": stored(written)} if written else {})


def record_all(spark: SparkSession, cases: Iterable[Case], known: list[Json]) -> str:
    """The text of a file of answers. Spark is not asked what is `known`."""

    def line(case: Case) -> str:
        asked = question(case).items()
        found = next((old for old in known if asked <= old.items()), None)
        if found is None:
            session = spark.newSession()
            # Compiling a query takes longer than it saves on so few rows.
            session.conf.set("spark.sql.codegen.wholeStage", "false")
            session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
            found = record(session, case)
        return json.dumps(found, ensure_ascii=False, separators=(",", ":")) + "\n"

    with ThreadPoolExecutor(2) as pool:
        return "".join(pool.map(line, cases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing; fail unless Spark still answers the same")
    parser.add_argument("--fuzz", type=int, metavar="SEED", help="record only random cases, many more of them")
    parser.add_argument(
        "--output", type=Path, default=ANSWERS, help="the file of answers (default: the one beside this)"
    )
    args = parser.parse_args()

    cases = [*chosen.cases(), *fuzz.cases(0, 12, 24)] if args.fuzz is None else fuzz.cases(args.fuzz, 40, 200)
    recorded = args.output.read_text(encoding="utf-8").split("\n") if args.output.exists() else []
    with tempfile.TemporaryDirectory() as folder:
        spark = start_spark(folder)
        text = record_all(spark, cases, [] if args.check else [json.loads(line) for line in recorded if line])
        spark.stop()
    if not args.check:
        args.output.write_text(text, encoding="utf-8")
    elif changed := set(text.split("\n")) ^ set(recorded):
        sys.exit("\n".join([*sorted(changed), f"Spark's answers differ from those in {args.output}, as above."]))


if __name__ == "__main__":
    main()
