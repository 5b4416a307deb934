"""Fixtures of the tests that run on the kind cluster."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from e2e.harness.application import Application
from e2e.harness.cluster import data_folder, find, kubectl
from e2e.harness.process import CommandError

pytest.register_assert_rewrite(
    "e2e.harness.faults", "e2e.harness.install", "e2e.harness.pod_fields", "e2e.harness.spark"
)


@pytest.fixture(autouse=True)
def no_application_left(request: pytest.FixtureRequest) -> Iterator[None]:
    """Deletes every application after a test on kind. What it prints first is shown only if the test failed."""
    yield
    if request.path.parent.name not in ("suite", "long"):
        return
    found = find("sparkapplications", "--all-namespaces")
    for application in (Application(item["metadata"]["name"], item["metadata"]["namespace"]) for item in found):
        print(kubectl("describe", "sparkapplication", application.name, f"--namespace={application.namespace}"))
        print(kubectl("get", "pods", "--output=wide", f"--namespace={application.namespace}"))
        with suppress(CommandError):  # there may be no driver
            print(application.logs()[-20_000:])
        application.delete()


@pytest.fixture
def folder() -> Iterator[Path]:
    """A new folder on the claim `data` that any pod can write to, by its path on this machine."""
    path = Path(tempfile.mkdtemp(dir=data_folder()))
    path.chmod(0o777)
    yield path
    shutil.rmtree(path)
