"""Applications on Apache Spark."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

from e2e.harness.application import Application, on_claim
from e2e.harness.cluster import Object, find, in_pod
from e2e.harness.paths import ROOT
from e2e.harness.pod_fields import TEXTS, check_pod, create_what_fields_name, expected_env, role_fields
from e2e.harness.process import run

PROGRAMS = ROOT / "e2e" / "spark"
ACCOUNT = "spark-operator-spark"


def image(*version: str) -> str:
    """Loads an image of Apache Spark into the cluster, unless it is there, and returns its name."""
    return run(PROGRAMS / "load-image", *version).stdout.strip()


def build_jar(folder: Path) -> Path:
    """Compiles Probe.java."""
    run(ROOT / "e2e/install", "spark")
    home = run(sys.executable, "-m", "pyspark.find_spark_home").stdout.strip()
    classes, jar = folder / "classes", folder / "probe.jar"
    run("javac", "--release", "17", "-proc:none", "-cp", f"{home}/jars/*", "-d", classes, PROGRAMS / "Probe.java")
    run("jar", "--create", "--file", jar, "-C", classes, ".")
    return jar


def dependencies(folder: Path) -> Object:
    """Writes a module, a file, and a Maven repository with one package. Ivy's settings name no other repository."""
    (folder / "helper.py").write_text("NAME = 'module'\n")
    (folder / "notes.txt").write_text("file")
    package = folder / "repository/example/lib/1"
    package.mkdir(parents=True)
    with zipfile.ZipFile(package / "lib-1.jar", "w") as jar:
        jar.writestr("resource", "")
    there = in_pod(folder)
    (folder / "ivy.xml").write_text(
        '<ivysettings><settings defaultResolver="claim"/><resolvers>'
        f'<ibiblio name="claim" m2compatible="true" root="file://{there}/repository"/></resolvers></ivysettings>'
    )
    return {"pyFiles": [f"{there}/helper.py"], "files": [f"file://{there}/notes.txt"], "packages": ["example:lib:1"]}


def check_python_application(folder: Path, spark_image: str) -> None:
    """Runs a program with the longest name and every field, and checks what its driver and an executor were given."""
    create_what_fields_name()
    shutil.copy(PROGRAMS / "probe.py", folder)
    there, name = in_pod(folder), "a-name-of-the-greatest-length-".ljust(63, "x")
    fields = role_fields(spark_image) | {"javaOptions": '-Dprobe="c d"'}
    # Both need Spark's own variables, which an executor's template comes before.
    fields["env"] += [{"name": "WHO", "value": "$(SPARK_APPLICATION_ID)"}, {"name": "SPARK_USER", "value": "someone"}]
    conf = {f"spark.text.{index}": f"<{text}>" for index, text in enumerate(TEXTS)} | {
        "spark.empty": "",
        "spark.b": "b",
    }
    arguments = [*TEXTS, "$(OLD_0)"]
    spec = on_claim(
        type="Python",
        sparkVersion=spark_image.rpartition(":")[2],
        image=spark_image,
        imagePullSecrets=["fields.v1"],
        mainApplicationFile=f"local://{there}/probe.py",
        arguments=[f"{there}/report.json", *arguments],
        sparkConf=conf | {"spark.jars.ivySettings": f"{there}/ivy.xml", "spark.ui.enabled": "false"},
        hadoopConf={"probe.key": "a=b c"},
        sparkConfigMap="fields.v1",
        hadoopConfigMap="fields.v1",
        deps=dependencies(folder),
        driver=fields | {"serviceAccount": ACCOUNT},
        executor=fields | {"instances": 1, "deleteOnTermination": False},
    )
    spec["executor"]["env"] = [*fields["env"], {"name": "WHICH", "value": "$(SPARK_EXECUTOR_ID)"}]
    spec["volumes"].append({"name": "scratch", "emptyDir": {}})
    application = Application.submit(name, spec)
    status = application.await_completion()

    report = json.loads((folder / "report.json").read_text())
    assert report["arguments"] == arguments
    assert {key: report["conf"][key] for key in [*conf, "spark.a"]} == conf | {"spark.a": "file"}
    assert report["hadoop"] == "a=b c"
    assert report["executor"]["is_task"]
    assert report["executor"]["env"]["WHICH"] == "1"
    assert "example_lib-1.jar" in report["executor"]["jars"]
    assert "hunter" not in json.dumps(find("configmaps"))
    # Spark keeps an executor's request equal to its limit.
    for role, memory_request in [("driver", "1000Mi"), ("executor", "2Gi")]:
        [pod], seen = application.pods(role), report[role]
        check_pod(pod, fields, memory_request)
        assert pod["spec"]["imagePullSecrets"] == [{"name": "fields.v1"}]
        assert pod["spec"]["serviceAccountName"] == ACCOUNT
        assert pod["metadata"]["name"].startswith(seen["host"])
        env = expected_env() | {"WHO": status["sparkApplicationId"], "SPARK_USER": "someone"}
        env |= {"SPARK_CONF_DIR": "/etc/spark/conf", "HADOOP_CONF_DIR": "/etc/hadoop/conf"}
        assert {key: seen["env"].get(key) for key in env} == env
        assert "alias.invalid" in seen["files"].pop("/etc/hosts")
        assert "attempts:4" in seen["files"].pop("/etc/resolv.conf")
        assert list(seen["files"].values()) == ["config", "secret", "init", "hook", "config", "config"]
        assert seen["fetched"] == ["module", "file"]
        assert 4321 in seen["groups"]
        assert ["sleep", "3600", ""] in seen["commands"], "the sidecar's process is in sight"
        assert any({"-Dprobe=c d", "-Xmx600m"} <= set(command) for command in seen["commands"])
