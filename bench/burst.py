"""One contender's turn at a burst of applications. It runs inside `e2e/apiserver`, and prints its figures as JSON."""

import asyncio
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from bench import replay
from bench.api_server import Drivers, connect, kubeconfig, last_write, send, watch_drivers, writes
from bench.report import progress
from e2e.harness.paths import CHART, ROOT
from e2e.harness.process import run

Figures = dict[str, Any]

APPLICATIONS = "/apis/sparkoperator.k8s.io/v1beta2/namespaces/default/sparkapplications"
# How many applications are being created at any time.
SUBMITTERS = 32
IDLE_RUNS = 50
PEER_IDLE_RUNS = 3
REST_SECONDS = 15
ROLE = {"cores": 1, "memory": "512m"}
SPEC = {
    "type": "Scala",
    "mode": "cluster",
    "image": "apache/spark:4.1.3",
    "sparkVersion": "4.1.3",
    "mainClass": "org.apache.spark.examples.SparkPi",
    "mainApplicationFile": "local:///opt/spark/examples/jars/spark-examples.jar",
    "arguments": ["5000"],
    "restartPolicy": {"type": "Never"},
    "driver": {**ROLE, "serviceAccount": "spark-operator-spark"},
    "executor": {**ROLE, "instances": 1},
}


@dataclass
class Load:
    """Creates applications as the administrator, and sees their drivers appear."""

    session: aiohttp.ClientSession
    drivers: Drivers
    created: int = 0

    async def create(self) -> bytes:
        """Creates the next application, and returns it. Every name has the same length."""
        self.created += 1
        header = {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication"}
        manifest = {**header, "metadata": {"name": f"job-{self.created:06}"}, "spec": SPEC}
        return await send(self.session, "POST", APPLICATIONS, json.dumps(manifest).encode())

    async def burst(self, count: int, then: Callable[[bytes], None] = lambda _: None) -> None:
        """Creates `count` applications as fast as the API server takes them."""
        end = self.created + count

        async def submitter() -> None:
            while self.created < end:
                then(await self.create())

        await asyncio.gather(*(submitter() for _ in range(SUBMITTERS)))

    async def idle_median(self, runs: int) -> float:
        """Seconds from sending an application until its driver pod is seen. One more run comes first, to warm up."""
        times = []
        for _ in range(runs + 1):
            start = time.perf_counter()
            await self.create()
            times.append(await self.drivers.await_count(self.created) - start)
            await asyncio.sleep(0.1)
        return statistics.median(times[1:])


@dataclass
class Release:
    """The chart with its default values: the operator's arguments, and its service account's token."""

    args: list[str]
    token: str

    @classmethod
    def install(cls, crds: Path) -> "Release":
        """Applies the definitions and the chart. There is no node, so its Deployment runs nothing."""
        run("kubectl", "create", "--filename", crds)
        run("kubectl", "wait", "--for=condition=Established", "--timeout=120s", "crd", "--all")
        run("kubectl", "create", "namespace", "firesteel")
        chart = run("helm", "template", "firesteel", CHART, "--namespace=firesteel").stdout
        objects = json.loads(run("kubectl", "apply", "--filename=-", "--output=json", stdin=chart).stdout)["items"]
        [pod] = [found["spec"]["template"]["spec"] for found in objects if found["kind"] == "Deployment"]
        token = run("kubectl", "create", "token", pod["serviceAccountName"], "--namespace=firesteel", "--duration=4h")
        return cls(pod["containers"][0]["args"], token.stdout.strip())

    @property
    def workers(self) -> int:
        """How many applications the operator works on at once."""
        [workers] = [arg.removeprefix("--workers=") for arg in self.args if arg.startswith("--workers=")]
        return int(workers)

    def kubeconfig(self, cluster: dict[str, str]) -> dict[str, str]:
        """The environment in which the operator reaches `cluster` as its service account."""
        path = Path(os.environ["KUBECONFIG"]).with_name("operator.json")
        config = {
            "clusters": [{"name": "bench", "cluster": cluster}],
            "users": [{"name": "bench", "user": {"token": self.token}}],
            "contexts": [{"name": "bench", "context": {"cluster": "bench", "user": "bench"}}],
            "current-context": "bench",
        }
        path.write_text(json.dumps(config))
        return {"KUBECONFIG": str(path)}


@asynccontextmanager
async def running(command: list[str], env: dict[str, str]) -> AsyncIterator[int]:
    """Runs an operator, and gives its process id. After a failure, the end of its log is shown."""
    log = Path(os.environ["KUBECONFIG"]).with_name("operator.log")
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            *command, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        yield process.pid
        if process.returncode is not None:
            raise RuntimeError(f"the operator exited with {process.returncode}")
    except Exception:
        print(log.read_text(errors="replace")[-4000:], file=sys.stderr)
        raise
    finally:
        with suppress(ProcessLookupError, TimeoutError):
            process.terminate()
            await asyncio.wait_for(process.wait(), 15)


def peak_memory(pid: int) -> int:
    """The most bytes that a process has had resident."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024


def cpu_seconds(pid: int) -> float:
    """The processor time of a process, and of its children that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


async def timed(load: Load, pid: int, work: Callable[[], Awaitable[float]]) -> Figures:
    """The figures of a burst. `work` makes it, and returns the time of its last write."""
    before, cpu, start = await writes(load.session), cpu_seconds(pid), time.perf_counter()
    end = await work()
    return {
        "last_pod": await load.drivers.await_count(load.created) - start,
        "last_write": end - start,
        "cpu": cpu_seconds(pid) - cpu,
        "writes": await writes(load.session) - before,
    }


async def await_known(count: int) -> None:
    """Waits until the operator's own gauge shows `count` submitted applications."""
    async with aiohttp.ClientSession() as session, asyncio.timeout(300):
        while True:
            with suppress(aiohttp.ClientConnectionError):  # it has only just started
                metrics = await send(session, "GET", "http://127.0.0.1:8080/metrics")
                if re.search(rb'^spark_application_state\{.*state="SUBMITTED".*\} %d$' % count, metrics, re.M):
                    return
            await asyncio.sleep(0.5)


async def firesteel(load: Load, release: Release, binary: str, size: int) -> Figures:
    """The idle latency, the burst, and then the memory and the writes with twice as many applications."""
    command, env = [binary, *release.args], release.kubeconfig(kubeconfig()[0])

    async def burst() -> float:
        await load.burst(size)
        await load.drivers.await_count(load.created)
        return await last_write(load.session)

    async with running(command, env) as pid:
        idle = await load.idle_median(IDLE_RUNS)
        progress(f"a burst of {size} applications on Firesteel")
        figures = await timed(load, pid, burst)
        progress(f"{size} more, then rest and a restart")
        await burst()
        await await_known(load.created)
        before = await writes(load.session)
        await asyncio.sleep(REST_SECONDS)
        memory = peak_memory(pid)
    async with running(command, env) as pid:
        await await_known(load.created)
        await asyncio.sleep(REST_SECONDS)
        memory = max(memory, peak_memory(pid))
    if len(load.drivers.times) != load.created:
        raise RuntimeError(f"{load.created} applications had {len(load.drivers.times)} driver pods")
    at_rest = (await writes(load.session) - before).total()
    return figures | {"idle": idle, "applications": load.created, "memory": memory, "writes_at_rest": at_rest}


async def plain(load: Load, release: Release, binary: str, size: int) -> Figures:
    """The burst, with a client that only repeats the operator's writes, as its account and with as many workers."""
    async with connect(release.token) as session:
        proxy = release.kubeconfig({"server": f"http://127.0.0.1:{replay.PROXY_PORT}"})
        async with replay.record(session) as recording, running([binary, *release.args], proxy):
            recorded = await load.create()
            await load.drivers.await_count(1)
            await last_write(load.session)
        for _ in range(IDLE_RUNS):  # the operator's server is warmed up as much
            await recording.replay(session, recorded, await load.create())

        async def burst() -> float:
            queue: asyncio.Queue[bytes] = asyncio.Queue()
            turns = iter(range(size))

            async def worker() -> None:
                for _ in turns:
                    await recording.replay(session, recorded, await queue.get())

            await asyncio.gather(load.burst(size, queue.put_nowait), *(worker() for _ in range(release.workers)))
            return time.perf_counter()

        progress(f"a burst of {size} applications on a plain client")
        return await timed(load, os.getpid(), burst)


async def peer(load: Load, command: str, size: int, seconds: float) -> Figures:
    """The idle latency, and as much of the burst as another operator does in `seconds`."""
    server = urlsplit(kubeconfig()[0]["server"])
    env = {"KUBERNETES_SERVICE_HOST": str(server.hostname), "KUBERNETES_SERVICE_PORT": str(server.port)}
    async with running(shlex.split(command), env):
        idle = await load.idle_median(PEER_IDLE_RUNS)
        progress(f"a burst of {size} applications on the peer, for at most {seconds:g} s")
        before, start = load.created, time.perf_counter()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await load.burst(size)
                await load.drivers.await_count(load.created, patience=seconds)
        return {"idle": idle, "pods": len(load.drivers.times) - before, "seconds": time.perf_counter() - start}


async def main(contender: str, crds: str = str(ROOT / "crds"), **settings: Any) -> Figures:
    release = Release.install(Path(crds))
    async with connect() as session, watch_drivers(session) as drivers:
        load = Load(session, drivers)
        if contender == "peer":
            return await peer(load, **settings)
        return await {"firesteel": firesteel, "plain": plain}[contender](load, release, **settings)


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(**json.loads(sys.argv[1])))))
