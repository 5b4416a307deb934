"""What a user gets who has no checkout: the command from git, and the chart as a release packages it."""

import subprocess
from pathlib import Path

import pytest

from e2e.harness.application import HELLO_QUERY, HELLO_TABLE, tables_in
from e2e.harness.cluster import find, helm, install_chart, kubectl
from e2e.harness.install import run_hello, uninstalled
from e2e.harness.paths import CACHE, ROOT
from e2e.harness.process import run

# Where the cluster's images, which are the Dockerfile's, are loaded.
REGISTRY = "docker.io/library"


def test_cargo_installs_from_git_a_command_that_runs_a_query(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """It installs the last commit, and keeps what it compiled for the next time."""
    monkeypatch.chdir(tmp_path)
    places = ("--root", tmp_path, "--target-dir", CACHE / "install-target")
    run("cargo", "install", "--git", ROOT.as_uri(), "--locked", "--debug", *places, "firesteel", timeout=3600)
    query = (tmp_path / "bin/firesteel", "sql", "--master=local-cluster[2,1,256]", "-e", HELLO_QUERY)
    assert tables_in(subprocess.check_output(query, env={}, text=True)) == [HELLO_TABLE]


def test_the_packaged_chart_installs_the_definitions_and_runs_hello(tmp_path: Path) -> None:
    version = run(ROOT / ".ci/version").stdout.strip()
    run(ROOT / ".ci/package-chart", REGISTRY, tmp_path)
    chart = tmp_path / f"firesteel-{version}.tgz"
    with uninstalled():
        install_chart(chart=chart)
        [operator] = find("pods", "--namespace=firesteel")
        [container] = operator["spec"]["containers"]
        assert container["image"] == f"{REGISTRY}/firesteel-operator:{version}"
        assert f"--engine-image={REGISTRY}/firesteel:{version}" in container["args"]
        run_hello("default")
        # The manual's way to upgrade them.
        assert len(kubectl("apply", "--filename=-", stdin=helm("show", "crds", chart)).splitlines()) == 3
