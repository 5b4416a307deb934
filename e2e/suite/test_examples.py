"""Every manifest under manifests/examples runs as it is written."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from e2e.harness.application import HELLO_TABLE, Application
from e2e.harness.cluster import data_folder, kubectl, profile
from e2e.harness.paths import EXAMPLES
from e2e.harness.tpch import Tpch

TABLES = {
    "hello": HELLO_TABLE,
    "script-file": [["region", "total"], ["north", "165"], ["south", "80"]],
    # What Apache Spark 4.1.3 gives at scale factor 0.01.
    "parquet-on-claim": [
        ["l_returnflag", "items", "revenue"],
        ["A", "14876", "532348211.65"],
        ["N", "30397", "1085247103.47"],
        ["R", "14902", "534594445.35"],
    ],
}
# What bench/spark/Examples.java prints on Apache Spark 4.1.3.
LINES = {
    "rust-pi": ["78537 of 100000 points are inside, so pi is roughly 3.14148"],
    "rust-word-count": ["be 2", "to 2", "not 1", "or 1"],
    "rust-pagerank": ["3 1.2077", "1 1.1789", "2 0.6521"],
}


@pytest.fixture(scope="module", autouse=True)
def lineitem_on_claim(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    tables = tmp_path_factory.mktemp("tpch")
    Tpch(profile()).generate(tables, 0.01)
    folder = data_folder() / "tpch" / "lineitem"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(tables / "lineitem.parquet", folder)
    yield
    shutil.rmtree(folder.parent)


@pytest.mark.parametrize("manifest", sorted(EXAMPLES.iterdir()), ids=lambda path: path.stem)
def test_example(manifest: Path) -> None:
    application = Application.apply_file(manifest)
    application.await_completion()
    if lines := LINES.get(manifest.stem):
        assert [line for line in application.logs().splitlines() if line in lines] == lines
    else:
        assert application.tables() == [TABLES[manifest.stem]]
    kubectl("delete", "--filename", manifest, "--cascade=foreground")
