"""What e2e/cluster promises."""

import subprocess
from pathlib import Path

import pytest
import yaml

from e2e.harness.cluster import CLUSTER, apply, await_phase, data_folder, find, in_pod, kubectl
from e2e.harness.paths import CHART


@pytest.mark.parametrize("code", [0, 1, 42, 255])
def test_exec_passes_its_streams_and_exit_code_through(code: int) -> None:
    data = bytes(range(256)) * 1000
    command = [CLUSTER, "exec", "sh", "-c", f"cat; printf warning >&2; exit {code}"]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    assert (done.stdout, done.stderr, done.returncode) == (data, b"warning", code)


def test_exec_keeps_its_arguments_and_working_directory(tmp_path: Path) -> None:
    arguments = ["two words", "", "$HOME", "*", "--help", "a=b"]
    command = [CLUSTER, "exec", "sh", "-c", 'pwd; printf "%s\\n" "$@"', "sh", *arguments]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).splitlines() == [str(tmp_path), *arguments]


def test_killing_exec_ends_its_command() -> None:
    with subprocess.Popen([CLUSTER, "exec", "sh", "-c", "echo; exec sleep 600"], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        process.terminate()
        # The pipe closes only when the command has ended too.
        assert process.communicate(timeout=60) == (b"", None)


def test_any_user_on_either_node_can_write_to_the_claim() -> None:
    nodes = [node["metadata"]["name"] for node in find("nodes")]
    assert len(nodes) == 2
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    engine_image = f"firesteel:{chart['appVersion']}"
    files = [data_folder() / node for node in nodes]
    for user, (node, file) in enumerate(zip(nodes, files, strict=True), start=1000):
        container = {
            "name": "writer",
            "image": engine_image,
            "command": ["sh", "-c", f"id -u > {in_pod(file)}"],
            "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        }
        spec = {
            "nodeSelector": {"kubernetes.io/hostname": node},
            "restartPolicy": "Never",
            "securityContext": {"runAsUser": user},
            "containers": [container],
            "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
        }
        apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "writer"}, "spec": spec})
        await_phase("writer", "Succeeded", "Failed")
        kubectl("delete", "pod", "writer")
        assert file.read_text() == f"{user}\n"
        file.unlink()
