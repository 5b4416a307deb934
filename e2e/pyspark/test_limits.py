"""Plans that are long, deep, large or malformed, and what needs a JVM."""

import random
from collections.abc import Callable
from functools import reduce
from pathlib import Path

import grpc
import pandas as pd
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.connect import proto
from pyspark.sql.connect.session import SparkSession


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, content: bytes) -> bytes:
    """A field of a protobuf message that holds a message, or text."""
    return varint(number << 3 | 2) + varint(len(content)) + content


def analyze(spark: SparkSession, relation: bytes) -> list[str]:
    """The columns of an encoded relation. Python's protobuf could not hold one this deep."""
    request = field(1, spark.session_id.encode()) + field(4, field(1, field(1, relation)))
    response = spark.client._channel.unary_unary("/spark.connect.SparkConnectService/AnalyzePlan")(request)
    return [it.name for it in proto.AnalyzePlanResponse.FromString(response).schema.schema.struct.fields]


def nested(depth: int, operator: int, rest: bytes) -> bytes:
    """`range(1)` under `depth` times the same operator, whose input comes last so that this takes linear time."""
    parts = [proto.Relation(range=proto.Range(end=1, step=1)).SerializeToString()]
    length = len(parts[0])
    for _ in range(depth):
        for number, before in [(1, rest), (operator, b"")]:
            parts.append(before + varint(number << 3 | 2) + varint(length))
            length += len(parts[-1])
    return b"".join(reversed(parts))


RENAME = 19, b""
ALIAS = 16, field(2, b"t")


def test_a_long_chain_is_taken(spark: SparkSession) -> None:
    assert analyze(spark, nested(5000, *RENAME)) == ["id"]
    assert analyze(spark, nested(400, *ALIAS)) == ["id"]


@pytest.mark.parametrize(("depth", "operator"), [(600, ALIAS), (21_000, RENAME), (1_000_000, RENAME)])
def test_a_deeper_plan_is_refused(spark: SparkSession, depth: int, operator: tuple[int, bytes]) -> None:
    with pytest.raises(grpc.RpcError, match="STATEMENT_TOO_COMPLEX"):
        analyze(spark, nested(depth, *operator))
    assert spark.range(3).count() == 3


def test_a_damaged_plan_is_refused_or_answered(spark: SparkSession) -> None:
    frame = spark.createDataFrame([(1, "a", [1.5])], "i int, s string, a array<double>")
    frame = frame.join(spark.range(2), frame.i == F.col("id")).groupBy("s").agg(F.max(frame.a[0]).cast("decimal(5,1)"))
    intact, rng = frame.sort("s").limit(1)._plan.plan(spark.client).SerializeToString(), random.Random(1)
    outcomes = set()
    for _ in range(400):
        damaged = bytearray(intact)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        try:
            outcomes.add(len(analyze(spark, bytes(damaged))))
        except grpc.RpcError as error:
            outcomes.add("failed" if "INTERNAL_ERROR" in error.details() else "refused")
    assert {2, "refused"} <= outcomes
    assert "failed" not in outcomes


@pytest.mark.parametrize("seed", range(4))
def test_a_long_chain_computes_what_a_loop_does(spark: SparkSession, seed: int) -> None:
    rng, frame = random.Random(seed), spark.range(40)
    rows = [{"id": number} for number in range(40)]
    for step in range(120):
        names = list(rows[0])
        a, b, target = rng.choice(names), rng.choice(names), rng.choice([*names[1:], f"c{step}", f"c{step}"])
        kind, kept = rng.random(), [row for row in rows if row[a] != rows[0][b]]
        if kind < 0.8:
            frame = frame.withColumn(target, (frame[a] * 3 + F.col(b)) % 1009)
            rows = [row | {target: (row[a] * 3 + row[b]) % 1009} for row in rows]
        elif kind < 0.9 and kept:
            frame, rows = frame.filter(F.col(a) != rows[0][b]), kept
        elif kind < 0.98:
            frame = frame.drop(target)
            rows = [{name: value for name, value in row.items() if name != target} for row in rows]
        else:
            frame = frame.sort("id")
    assert [list(row.asDict().items()) for row in frame.collect()] == [list(row.items()) for row in rows]
    # What nothing reads is not computed, so it cannot fail.
    assert frame.withColumn("bad", F.col(list(rows[0])[-1]) / 0).count() == len(rows)


def test_many_unions_and_conditions_are_flat(spark: SparkSession) -> None:
    assert reduce(DataFrame.unionByName, [spark.range(0, 1, 1, 1)] * 60).count() == 60
    assert spark.range(500).filter(reduce(lambda a, b: a | b, (F.col("id") == 2 * n for n in range(40)))).count() == 40


def test_large_local_data_and_compressed_plans_arrive(spark: SparkSession) -> None:
    data = pd.DataFrame({"n": range(300_000), "text": [f"row number {n}" for n in range(300_000)]})
    spark.conf.set("spark.sql.session.localRelationChunkSizeBytes", 1 << 20)
    pd.testing.assert_frame_equal(spark.createDataFrame(data).toPandas(), data)

    spark.conf.set("spark.sql.session.localRelationSizeLimit", "2m")
    with pytest.raises(PySparkException, match="LOCAL_RELATION_SIZE_LIMIT_EXCEEDED"):
        spark.createDataFrame(data).count()

    spark.conf.set("spark.sql.session.localRelationCacheThreshold", 1 << 30)
    spark.client._plan_compression_threshold = 100
    frame = spark.createDataFrame(data)
    assert frame._plan.to_proto(spark.client).HasField("compressed_operation")
    pd.testing.assert_frame_equal(frame.toPandas(), data)


def test_a_long_message_arrives_whole(spark: SparkSession) -> None:
    with pytest.raises(AnalysisException, match=r"é{20000}"):
        spark.range(1).select("é" * 20_000).collect()


def test_what_needs_a_jvm_is_refused_by_name(spark: SparkSession, tmp_path: Path) -> None:
    (tmp_path / "code.jar").touch()
    attempts: dict[str, Callable[[], object]] = {
        "streaming queries": lambda: spark.readStream.format("rate").load().schema,
        "the code in code.jar": lambda: spark.addArtifact(str(tmp_path / "code.jar")),
        "the function f": lambda: spark.udf.registerJavaFunction("f", "org.example.F"),
    }
    for name, attempt in attempts.items():
        with pytest.raises((PySparkException, grpc.RpcError), match=f"no JVM, so it cannot run {name}.*Apache Spark"):
            attempt()


def test_a_pattern_for_columns_means_what_it_does_in_java(spark: SparkSession) -> None:
    frame = spark.range(1).selectExpr("1 a", "2 ab", "3 b", "4 c", "5 aa")
    matches = {"(a|b)?+.+": ["ab", "c", "aa"], "a*+a": [], "(?!a).*": ["b", "c"], r"(a)\1": ["aa"]}
    assert {pattern: frame.select(frame.colRegex(f"`{pattern}`")).columns for pattern in matches} == matches
