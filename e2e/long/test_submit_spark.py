"""`submit` and `ui`, on Apache Spark."""

from pathlib import Path

from e2e.harness import spark
from e2e.harness.command import SUBMIT, application_names, started

# The JVMs live for seconds.
OPTIONS = "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def submit(*arguments: str | Path):
    conf = [f"spark.kubernetes.container.image={spark.image()}"]
    conf += [f"spark.kubernetes.driverEnv.{OPTIONS}", f"spark.executorEnv.{OPTIONS}"]
    return started(*SUBMIT, *(f"--conf={setting}" for setting in conf), *arguments)


def test_an_uploaded_jar_runs_and_shows_its_page(tmp_path: Path) -> None:
    flags = [f"--conf=spark.kubernetes.authenticate.driver.serviceAccountName={spark.ACCOUNT}", "--name=probe"]
    flags += ["--conf=spark.probe=seen", "--class=Probe", f"--jars={spark.build_jar(tmp_path)}"]
    with submit(*flags, "spark-internal", "/dev/stdout", "argument") as probe:
        with started("ui", probe.stderr.readline().partition(":")[0], "--port=0") as ui:
            names = application_names(ui.stdout.readline())
        output, states = probe.communicate()
    assert (probe.returncode, names) == (0, ["probe"]), states
    assert "\0argument\0seen" in output


def test_a_failure_is_explained_from_the_drivers_log(tmp_path: Path) -> None:
    (tmp_path / "job.py").write_text("import pyspark\npyspark.SparkContext()")
    with submit(tmp_path / "job.py") as no_rights, submit("--class=Mian", "spark-internal") as no_class:
        for process, cause, cure, code in [
            (no_class, "Mian", "correct mainClass", 101),
            (no_rights, "is forbidden", "spark-operator-spark", 1),
        ]:
            said, _, advice = process.communicate()[1].partition(" FAILED: ")[2].partition("To fix:")
            assert (cause in said, cure in advice, process.returncode) == (True, True, code), said
