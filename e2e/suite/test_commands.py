"""`submit`, `logs`, `ui` and `kill`, with real drivers."""

import json
from pathlib import Path

from e2e.harness.application import ENDLESS_QUERY, HELLO_QUERY, HELLO_TABLE, Application, tables_in
from e2e.harness.cluster import find
from e2e.harness.command import SUBMIT, application_names, firesteel, started


def test_submit_prints_the_drivers_output_and_exits_with_its_result(tmp_path: Path) -> None:
    (tmp_path / "hello.sql").write_text(HELLO_QUERY)
    (tmp_path / "helper.py").write_text("CODE = 7")
    (tmp_path / "exits.py").write_text("import helper, sys\nprint(sys.argv[1:])\nsys.exit(helper.CODE)")
    (tmp_path / "raises.py").write_text("import helper")
    with (
        started(*SUBMIT, "--conf=spark.firesteel.sql.format=csv", tmp_path / "hello.sql") as hello,
        started(*SUBMIT, f"--py-files={tmp_path}/helper.py", tmp_path / "exits.py", "a b", "-n") as exits,
        started(*SUBMIT, tmp_path / "raises.py") as raises,
    ):
        output, states = hello.communicate()
        assert (hello.returncode, [row.split(",") for row in output.splitlines()]) == (0, HELLO_TABLE), states
        assert states.endswith(": COMPLETED\n")
        assert (exits.communicate()[0].splitlines()[0], exits.returncode) == ("['a b', '-n']", 7)
        cause, _, cure = raises.communicate()[1].partition("To fix:")
        assert ("No module named 'helper'" in cause, "deps.pyFiles" in cure, raises.returncode) == (True, True, 1), (
            cause
        )


def test_logs_waits_for_the_pod_and_follows_restarts() -> None:
    policy = {"type": "OnFailure", "onFailureRetries": 1, "onFailureRetryInterval": 1}
    spec = {"sql": f"{HELLO_QUERY}; SELECT * FROM nowhere", "restartPolicy": policy}
    Application.submit("twice", spec | {"suspend": True})
    with started("logs", "--follow", "twice") as logs:
        assert any("patch sparkapp twice" in line for line in logs.stderr)
        Application.submit("twice", spec)
        output = logs.communicate()[0]
    assert (logs.returncode, tables_in(output)) == (0, [HELLO_TABLE, HELLO_TABLE])
    assert output.endswith(firesteel("logs", "twice"))
    [last] = map(json.loads, firesteel("logs", "twice", "--tail=1", "--output=json").splitlines())
    assert (last["pod"], last["line"]) == ("twice-driver", output.splitlines()[-1])


def test_a_running_application_shows_its_page_and_an_executors_log_until_it_is_killed() -> None:
    Application.submit("endless", {"sql": ENDLESS_QUERY, "sparkConf": {"spark.ui.port": "4050"}})
    with started("ui", "endless") as ui, started("logs", "-f", "--executor=1", "endless") as logs:
        assert application_names(ui.stdout.readline()) == ["endless"]
        assert logs.stdout.readline() == firesteel("logs", "--executor=1", "endless").splitlines(keepends=True)[0]
        assert firesteel("kill", "endless") == "endless deleted\n"
        assert find("pods", "--field-selector=metadata.name=endless-driver") == []
        assert all("endless was deleted" in process.communicate()[1] for process in (ui, logs))
