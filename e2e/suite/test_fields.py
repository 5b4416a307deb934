"""A spec's fields take effect in the driver and executor pods."""

from pathlib import Path

from e2e.harness.application import ENDLESS_QUERY, Application, on_claim, tables_in
from e2e.harness.cluster import in_pod, kubectl, profile
from e2e.harness.paths import binary
from e2e.harness.process import run
from e2e.harness.tpch import QUERIES, Tpch


def test_resources_env_and_volumes_reach_both_roles(folder: Path) -> None:
    greeting = 'it\'s "all" text; `true` \\ é'
    spec = on_claim(sql=ENDLESS_QUERY)
    for role, cores, memory in [("driver", 1, "600m"), ("executor", 2, "700m")]:
        env = [{"name": "GREETING", "value": f"{role}: {greeting}"}]
        spec[role] = spec[role] | {"cores": cores, "memory": memory, "env": env}
    spec["executor"]["instances"] = 1
    application = Application.submit("fields", spec)
    application.await_running_executors(1)

    # Spark adds at least 384 MiB of overhead to the memory.
    for role, cpu, memory in [("driver", "1", "984Mi"), ("executor", "2", "1084Mi")]:
        [pod] = application.pods(role)
        resources = pod["spec"]["containers"][0]["resources"]
        assert resources["requests"] == {"cpu": cpu, "memory": memory}
        assert resources["limits"]["memory"] == memory
        kubectl("exec", pod["metadata"]["name"], "--", "sh", "-c", f"printenv GREETING > {in_pod(folder / role)}")
        assert (folder / role).read_text() == f"{role}: {greeting}\n"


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
