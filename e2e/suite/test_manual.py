"""The manual's examples work. Those of one page share a folder, and run from top to bottom."""

import re
from functools import cache
from pathlib import Path

import pytest
import yaml

from e2e.harness.cluster import CLUSTER, TIMEOUT_SECONDS, helm, kubectl, profile
from e2e.harness.manual import PAGES, Example, examples, page_name
from e2e.harness.paths import CHART, EXAMPLES, ROOT, binary
from e2e.harness.process import run


def shell(script: str, folder: Path) -> str:
    """Runs commands with `firesteel` and the cluster at hand, and gives their stdout."""
    start = 'cd "$1" && PATH=$2:$PATH exec bash -euo pipefail -c "$3"'
    script = f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"
    binaries = binary("firesteel", profile()).parent
    return run(CLUSTER, "exec", "sh", "-c", start, "sh", folder, binaries, script, timeout=TIMEOUT_SECONDS).stdout


@cache
def help_of(command: str) -> str:
    return run(binary("firesteel", profile()), command, "--help").stdout


def check_flags(script: str) -> None:
    """Each command of `firesteel` exists, and has its flags."""
    for command, arguments in re.findall(r"(?m)(?:^|[(|] ?|/)firesteel (\w+)([^|#\n]*)", script.replace("\\\n", "")):
        known = re.findall(r"--?[a-z][\w-]*", help_of(command))
        for flag in re.findall(r" (--?[a-z][\w-]*)", re.sub(r"\"[^\"]*\"|'[^']*'", "", arguments)):
            assert flag in known, f"firesteel {command} has no {flag}"


def check_manifest(text: str) -> None:
    """The API server takes it, with no unknown field. A part of a spec is laid over hello's."""
    if text.startswith("spec:"):
        whole, part = yaml.safe_load((EXAMPLES / "hello.yaml").read_text()), yaml.safe_load(text)["spec"]
        text = yaml.safe_dump(whole | {"spec": part if "type" in part else whole["spec"] | part})
    kubectl("apply", "--dry-run=server", "--validate=strict", "--filename=-", stdin=text)


def check_values(text: str) -> None:
    """The chart takes them, and each has an effect."""
    assert "ignored-values" not in helm("template", "firesteel", CHART, "--values=-", stdin=text)


def script_of(example: Example, folder: Path) -> str | None:
    """The commands that run it, if it is to be run."""
    if example.mark == "run":
        return example.text
    if suffix := not example.mark and {"sql": "sql", "python": "py"}.get(example.language):
        (folder / f"example.{suffix}").write_text(example.text)
        return f"firesteel submit --master 'local[2]' example.{suffix}"
    return None


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=page_name)
def test_page(page: Path, tmp_path: Path) -> None:
    for name in ("charts", "crds", "manifests"):
        (tmp_path / name).symlink_to(ROOT / name)
    printed = ""
    for example in examples(page):
        print(example.text)
        if example.file:
            (tmp_path / example.file).write_text(example.text)
        if script := script_of(example, tmp_path):
            printed = shell(script, tmp_path)
        elif example.mark == "output":
            assert example.text in printed
        elif example.language == "sh":
            check_flags(example.text)
        elif example.language == "yaml":
            (check_values if example.mark == "values" else check_manifest)(example.text)
