#!/usr/bin/env python3
"""Records what Apache Spark answers to the cases in NAME.sql, in NAME.jsonl beside it.

A case is a statement that ends with a semicolon at the end of a line. The cases of a file run in order in one
session, so a later one may use a view that an earlier one made. The file runs twice, with ANSI mode on and off.
Lines that start with two dashes are comments, but for these:

    --set KEY=VALUE   a setting for the whole file; one of spark.sql.ansi.enabled makes it run once
    --refused         the native engine must refuse the next case, whatever Spark answers

`$TMP` stands for an empty folder, in which `$TMP/warehouse` holds the managed tables.

The test `recorded::` replays the answers. A case without ORDER BY may give its rows in any order.
"""

import argparse
import json
import logging
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as f

SPARK_VERSION = "4.1.3"
ANSI = "spark.sql.ansi.enabled"

Json = dict[str, Any]


def read_cases(path: Path) -> tuple[dict[str, str], list[Json]]:
    """The settings of a case file, and its cases."""
    settings: dict[str, str] = {}
    cases: list[Json] = []
    lines: list[str] = []
    refused = False
    for line in path.read_text(encoding="utf-8").split("\n"):
        if line.startswith("--set "):
            key, value = line.removeprefix("--set ").split("=", 1)
            settings[key] = value
        elif line == "--refused":
            refused = True
        elif line and not line.startswith("--"):
            lines.append(line)
            if line.endswith(";"):
                cases.append({"sql": "\n".join(lines)[:-1]} | ({"refused": True} if refused else {}))
                lines, refused = [], False
    if lines:
        sys.exit(f"{path}: the last case does not end with a semicolon")
    return settings, cases


def is_ordered(sql: str) -> bool:
    """Whether there is an ORDER BY outside all parentheses."""
    count = 1
    while count:
        sql, count = re.subn(r"\([^()]*\)", " ", sql)
    return re.search(r"\border\s+by\b", sql, re.IGNORECASE) is not None


def shown(spark: SparkSession, name: str) -> Column:
    """The text that show() gives for a column, with NULL kept apart from the text NULL."""
    jvm: Any = spark._jvm
    sql = jvm.org.apache.spark.sql
    column = sql.catalyst.analysis.UnresolvedAttribute.quoted(name)
    text = sql.catalyst.expressions.ToPrettyString(column, jvm.scala.Option.empty())
    return f.when(f.col(name).isNotNull(), Column(sql.classic.ExpressionUtils.column(text)))


def answer(spark: SparkSession, sql: str, ordered: bool = False) -> Json:
    """The columns and rows of a statement, or its error class, which is null if it has none."""
    try:
        frame = spark.sql(sql)
        columns = [[field.name, field.dataType.simpleString()] for field in frame.schema]
        names = [f"c{index}" for index in range(len(columns))]
        rows = [list(row) for row in frame.toDF(*names).select([shown(spark, name) for name in names]).collect()]
    except PySparkException as error:
        return {"error": error.getCondition()}
    except Py4JJavaError:
        return {"error": None}
    if ordered or is_ordered(sql):
        return {"columns": columns, "rows": rows, "ordered": True}
    return {"columns": columns, "rows": sorted(rows, key=json.dumps)}


def record(spark: SparkSession, path: Path, folder: str) -> str:
    """The text of the answers file: the settings, and then a line for each case."""
    settings, cases = read_cases(path)
    for key, ansi in [("answer", "true")] + ([] if ANSI in settings else [("without_ansi", "false")]):
        session = spark.newSession()
        for setting, value in ({ANSI: ansi} | settings).items():
            session.conf.set(setting, value)
        for case in cases:
            result = answer(session, case["sql"].replace("$TMP", folder))
            result = json.loads(json.dumps(result).replace(folder, "$TMP"))
            if result != case.get("answer"):
                case[key] = result
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in [settings, *cases])


def start_spark(folder: str) -> SparkSession:
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.log.level": "OFF",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[2]").config(map=dict(settings)).getOrCreate()
    if spark.version != SPARK_VERSION:
        sys.exit(f"The answers are those of Spark {SPARK_VERSION}, but this is {spark.version}.")
    # PySpark logs each failed query at length.
    logging.disable()
    return spark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing; fail unless Spark still answers the same")
    parser.add_argument("files", nargs="*", type=Path, help="case files (default: all beside this script)")
    args = parser.parse_args()

    stale = []
    with tempfile.TemporaryDirectory() as folder:
        spark = start_spark(folder)
        for path in args.files or sorted(Path(__file__).parent.glob("*.sql")):
            text, answers = record(spark, path, folder), path.with_suffix(".jsonl")
            if not args.check:
                answers.write_text(text, encoding="utf-8")
                continue
            recorded = answers.read_text(encoding="utf-8").split("\n")
            if recorded != text.split("\n"):
                stale.append(answers.name)
                print(*(line for line in text.split("\n") if line not in recorded), sep="\n")
        spark.stop()
    if stale:
        sys.exit(f"Spark's answers, printed above, differ from those in {', '.join(stale)}.")


if __name__ == "__main__":
    main()
