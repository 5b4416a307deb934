"""Event logs on a real S3 server, and the history server that reads them there."""

import io
import zipfile
from collections.abc import Iterator

import pytest

from e2e.harness.application import ONE_ENDLESS_TASK
from e2e.harness.engine import failure, rows, run_sql, start_firesteel
from e2e.harness.history import history_server, logging_to
from e2e.harness.s3 import ACCESS_KEY, SECRET_KEY, S3Server, hadoop_conf, s3_server

STORE = {f"spark.hadoop.{key}": value for key, value in hadoop_conf(S3Server.endpoint).items()}
SINGLE = {"spark.eventLog.rolling.enabled": "false", "spark.eventLog.compress": "false"}


@pytest.fixture(scope="module")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3Server]:
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


def test_finished_and_killed_drivers_leave_logs_that_the_history_server_shows(s3: S3Server) -> None:
    folder, often = "s3a://lake/logs", {"spark.firesteel.eventLog.uploadInterval": "100ms"}
    with history_server(folder, STORE) as history:
        assert history.api() == []
        for name, form in [("rolling", {}), ("single", SINGLE)]:
            conf = STORE | form | logging_to(folder, name)
            assert rows(run_sql("-e", "SELECT count(*) FROM range(0, 100, 1, 4) WHERE id > 0", conf=conf)) == [["99"]]
            history.await_api(name, lambda found: found["attempts"][0]["completed"])
            assert {job["status"] for job in history.api(f"{name}/jobs")} == {"SUCCEEDED"}
            assert "set spark.eventLog.overwrite" in failure(run_sql("-e", "SELECT 1", conf=conf))

            conf |= often | logging_to(folder, f"{name}-killed")
            with start_firesteel("sql", "--master=local[1]", "-e", ONE_ENDLESS_TASK, conf=conf):
                history.await_api(f"{name}-killed/jobs", lambda jobs: jobs and jobs[0]["numActiveTasks"] == 1)

        with zipfile.ZipFile(io.BytesIO(history.get("api/v1/applications/single/logs"))) as logs:
            plain = logs.read("single")
        assert plain == s3.get("logs/single")
        assert b"fs.s3a.secret.key" in plain
        assert SECRET_KEY.encode() not in plain
        assert ACCESS_KEY.encode() not in plain

    assert s3.keys("logs") == [
        "eventlog_v2_rolling-killed/appstatus_rolling-killed.inprogress",
        "eventlog_v2_rolling-killed/events_1_rolling-killed.zstd",
        "eventlog_v2_rolling/appstatus_rolling",
        "eventlog_v2_rolling/events_1_rolling.zstd",
        "single",
        "single-killed.inprogress",
    ]
    with history_server(folder, STORE) as history:
        for name in ("rolling-killed", "single-killed"):
            assert not history.api(name)["attempts"][0]["completed"]
            assert history.api(f"{name}/sql")[0]["description"] == ONE_ENDLESS_TASK


@pytest.mark.usefixtures("s3")
def test_a_bucket_that_cannot_be_written_fails_the_start() -> None:
    conf = STORE | logging_to("s3a://lake/logs", "refused") | {"spark.hadoop.fs.s3a.secret.key": "not-the-secret"}
    printed = failure(run_sql("-e", "SELECT 1", conf=conf))
    assert "cannot write an event log in s3a://lake/logs (spark.eventLog.dir)" in printed
    assert "SignatureDoesNotMatch" in printed
    assert "not-the-secret" not in printed
