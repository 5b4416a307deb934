"""Apache Airflow's SparkKubernetesOperator, in the DAG that the manual gives."""

import json
import subprocess
from collections.abc import Callable

import pytest

from e2e.harness.application import HELLO_QUERY
from e2e.harness.cluster import CLUSTER, TIMEOUT_SECONDS, await_deletion, find
from e2e.harness.manual import example_file
from e2e.harness.paths import CACHE, EXAMPLES, ROOT
from e2e.harness.process import run

RunDag = Callable[[str], subprocess.CompletedProcess[str]]


@pytest.fixture(scope="module")
def run_dag(tmp_path_factory: pytest.TempPathFactory) -> RunDag:
    """Runs the DAG with a query in place of hello's. All that Airflow printed is in stdout."""
    run(ROOT / "e2e/install", "airflow")
    home = tmp_path_factory.mktemp("airflow")
    (home / "dags").mkdir()
    (home / "dags/hello_dag.py").write_text(example_file("integrations.md", "hello_dag.py"))
    variables = {
        "AIRFLOW_HOME": home,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": TIMEOUT_SECONDS,
        "AIRFLOW_CONN_KUBERNETES_DEFAULT": json.dumps({"conn_type": "kubernetes"}),
    }
    airflow = [CLUSTER, "exec", "env", *(f"{name}={value}" for name, value in variables.items())]
    airflow.append(CACHE / "tools/airflow/bin/airflow")
    run(*airflow, "db", "migrate")

    def with_query(query: str) -> subprocess.CompletedProcess[str]:
        (home / "dags/hello.yaml").write_text((EXAMPLES / "hello.yaml").read_text().replace(HELLO_QUERY, query))
        command = [*airflow, "dags", "test", "hello"]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=TIMEOUT_SECONDS
        )
        print(done.stdout)
        return done

    return with_query


def test_a_task_succeeds_with_the_result_in_its_log_and_leaves_nothing(run_dag: RunDag) -> None:
    done = run_dag(HELLO_QUERY)
    assert done.returncode == 0
    assert "|0  |333334|" in done.stdout
    assert find("sparkapplications") == []
    await_deletion(find("pods", "--selector=dag_id=hello"))


def test_a_task_fails_with_the_cause_in_its_log(run_dag: RunDag) -> None:
    done = run_dag("SELECT 1 / (id - 5) FROM range(10)")
    assert done.returncode == 1
    assert "[DIVIDE_BY_ZERO]" in done.stdout
