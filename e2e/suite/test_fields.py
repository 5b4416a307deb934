"""A spec's fields take effect in the driver and executor pods."""

from pathlib import Path

from e2e.harness import spark
from e2e.harness.application import ENDLESS_QUERY, Application, on_claim, tables_in
from e2e.harness.cluster import in_pod, kubectl, profile
from e2e.harness.paths import binary
from e2e.harness.pod_fields import check_pod, create_what_fields_name, expected_env, role_fields
from e2e.harness.process import run
from e2e.harness.tpch import QUERIES, Tpch


def test_every_field_and_exact_text_reach_both_roles() -> None:
    create_what_fields_name()
    fields = role_fields(spark.image())
    spec = on_claim(sql=ENDLESS_QUERY, driver=fields, executor=fields | {"cores": 1})
    spec["volumes"].append({"name": "scratch", "emptyDir": {}})
    application = Application.submit("fields", spec)
    application.await_running_executors(1)

    for role in ["driver", "executor"]:
        [pod] = application.pods(role)
        check_pod(pod, fields, "1000Mi")
        printed = kubectl("exec", pod["metadata"]["name"], f"--container=spark-kubernetes-{role}", "--", "env", "-0")
        env = dict(entry.split("=", 1) for entry in printed.split("\0") if entry)
        assert {name: env.get(name) for name in expected_env()} == expected_env()


def test_spark_conf_reaches_the_tasks() -> None:
    # Both depend on a column, so only an executor can work them out.
    sql = "SELECT CAST(CAST(id AS TIMESTAMP) AS STRING) AS epoch, 1 / id AS inverse FROM range(1)"
    conf = {"spark.sql.session.timeZone": "Asia/Tokyo", "spark.sql.ansi.enabled": "false"}
    application = Application.submit("conf", {"sql": sql, "sparkConf": conf})
    application.await_completion()
    assert application.tables() == [[["epoch", "inverse"], ["1970-01-01 09:00:00", "NULL"]]]


def test_a_script_on_the_claim_reads_parquet_on_the_claim(folder: Path) -> None:
    """Runs a small TPC-H. e2e/long checks the official answers; here the pods must agree with one process."""
    tpch, scale = Tpch(profile()), 0.01
    tpch.generate(folder, scale)
    script = folder / "tpch.sql"
    script.write_text(tpch.script(in_pod(folder), scale))
    application = Application.submit("small-tpch", on_claim(mainApplicationFile=f"local://{in_pod(script)}"))
    local = run(binary("firesteel", tpch.profile), "sql", "--master=local[1]", "-e", tpch.script(folder, scale))
    application.await_completion()
    tables = application.tables()
    assert len(tables) == len(QUERIES)
    assert tables == tables_in(local.stdout)
