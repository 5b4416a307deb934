"""A SparkConnect on Apache Spark, and Spark's own client in a pod beside it."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.harness import spark
from e2e.harness.application import HELLO_TABLE, tables_in
from e2e.harness.cluster import Object, apply, await_deletion, await_object, await_phase, find, in_pod, kubectl
from e2e.harness.paths import ROOT
from e2e.harness.process import run

QUERY = "SELECT id % 3 AS k, count(*) AS n FROM range(1000000) GROUP BY k ORDER BY k"
OWNED = ("pods,secrets,services", "--selector=sparkoperator.k8s.io/connect-name=lake")


@pytest.fixture(autouse=True)
def no_server_left() -> Iterator[None]:
    yield
    print(kubectl("get", "sparkconnects,pods", "--output=yaml"))
    kubectl("delete", "sparkconnect/lake", "pod/client", "--ignore-not-found")


def client_pod(folder: Path, image: str) -> Object:
    """Compiles the client, and returns a pod that runs it."""
    run(ROOT / "e2e/install", "spark")
    home = run(sys.executable, "-m", "pyspark.find_spark_home").stdout.strip()
    source = spark.PROGRAMS / "ConnectClient.java"
    jars = "{0}/jars/connect-repl/*:{0}/jars/*"
    run("javac", "--release", "17", "-proc:none", "-cp", jars.format(home), "-d", folder, source)
    java = [
        "java",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "-cp",
        f"{in_pod(folder)}:{jars.format('/opt/spark')}",
    ]
    container = {
        "name": "client",
        "image": image,
        "command": [*java, "ConnectClient", "sc://lake-server:15002", QUERY],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    spec = {"restartPolicy": "Never", "containers": [container], "volumes": [volume]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "client"}, "spec": spec}


def is_serving(connect: Object) -> bool:
    status = connect.get("status", {})
    return bool(status.get("state") == "Ready" and status.get("executors") == {"running": 1})


def test_a_client_gets_an_answer_an_edit_replaces_the_server_and_nothing_outlives_it(folder: Path) -> None:
    image = spark.image()
    spec = {
        "sparkVersion": image.rpartition(":")[2],
        "image": image,
        "sparkConf": {"spark.sql.shuffle.partitions": "2", "spark.kubernetes.executor.request.cores": "100m"},
        "server": {"template": {"spec": {"serviceAccountName": spark.ACCOUNT, "containers": []}}},
        "executor": {"instances": 1, "memory": "512m"},
    }
    header = {"apiVersion": "sparkoperator.k8s.io/v1alpha1", "kind": "SparkConnect"}
    apply({**header, "metadata": {"name": "lake"}, "spec": spec})
    client = client_pod(folder, image)
    await_object("sparkconnect", "lake", is_serving)

    apply(client)
    await_phase("client", "Succeeded", "Failed")
    log = kubectl("logs", "client")
    assert [[[cell.strip() for cell in row] for row in table] for table in tables_in(log)] == [HELLO_TABLE], log

    # Only the Service that clients call survives an edit.
    first = find(*OWNED)
    kubectl("patch", "sparkconnect", "lake", "--type=merge", '--patch={"spec": {"server": {"memory": "900m"}}}')
    await_deletion([item for item in first if item["kind"] == "Secret"])
    await_object("sparkconnect", "lake", is_serving)
    owned = find(*OWNED)
    uids = {item["metadata"]["uid"] for item in first}
    assert [(item["kind"], item["metadata"]["name"]) for item in owned if item["metadata"]["uid"] in uids] == [
        ("Service", "lake-server")
    ]
    assert sorted(item["kind"] for item in owned) == ["Pod", "Pod", "Secret", "Service", "Service"]
    kubectl("delete", "sparkconnect", "lake")
    await_deletion(owned)
