"""An S3 server that pods can reach. It runs in the cluster's network, as a process that this module also is."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from e2e.harness.cluster import CLUSTER, gateway
from e2e.harness.paths import ROOT
from e2e.harness.s3 import s3_server


@contextmanager
def lake_for_pods(objects: Path, state: Path) -> Iterator[Callable[[str], None]]:
    """Serves the files in `objects`. Gives a function that copies a folder of the bucket back there."""
    command = [str(CLUSTER), "exec", sys.executable, "-m", __name__, str(objects), str(state), gateway()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT) as server:

        def download(folder: str) -> None:
            assert server.stdin is not None
            assert server.stdout is not None
            print(folder, file=server.stdin, flush=True)
            assert server.stdout.readline() == "done\n"

        download("nothing")
        yield download


def _serve(objects: Path, state: Path, address: str) -> None:
    with s3_server(state, address) as s3:
        for path in filter(Path.is_file, objects.rglob("*")):
            s3.put(str(path.relative_to(objects)), path.read_bytes())
        for folder in map(str.strip, sys.stdin):
            for key in s3.keys(folder):
                path = objects / folder / key
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(s3.get(f"{folder}/{key}"))
            print("done", flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
