"""A cheap client of the API server that `e2e/apiserver` runs. It shares the processors with what it measures."""

import asyncio
import os
import re
import ssl
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import yaml

JSON = "application/json"
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
REQUEST_COUNT = re.compile(
    rb'^apiserver_request_total\{.*[{,]resource="([^"]+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE\w*)".*\} (\S+)$', re.M
)
# Renewals of Leases never stop, and the API server itself records each Service's address.
UNCOUNTED = {"leases", "ipaddresses"}


def kubeconfig() -> tuple[dict[str, str], str]:
    """The cluster of the administrator's KUBECONFIG, and the token."""
    config = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
    return config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]


def connect(token: str | None = None) -> aiohttp.ClientSession:
    """A session with as many connections as it needs. Without a token it is the administrator's."""
    cluster, own_token = kubeconfig()
    trust = ssl.create_default_context(cafile=cluster["certificate-authority"])
    return aiohttp.ClientSession(
        cluster["server"],
        connector=aiohttp.TCPConnector(ssl=trust, limit=0),
        headers={"Authorization": f"Bearer {token or own_token}", "Accept-Encoding": "identity"},
        timeout=aiohttp.ClientTimeout(),
    )


async def send(session: aiohttp.ClientSession, method: str, path: str, body: bytes = b"", kind: str = JSON) -> bytes:
    """Makes a request that must succeed, and returns the answer undecoded."""
    async with session.request(method, path, data=body, headers={"Content-Type": kind}) as response:
        answer = await response.read()
        if not response.ok:
            raise RuntimeError(f"{method} {path} gave {response.status}: {answer[:1000]!r}")
        return answer


async def writes(session: aiohttp.ClientSession) -> Counter[str]:
    """How many writes the API server has been sent, by resource, even those that changed nothing."""
    counts: Counter[str] = Counter()
    for resource, count in REQUEST_COUNT.findall(await send(session, "GET", "/metrics")):
        if resource.decode() not in UNCOUNTED:
            counts[resource.decode()] += int(float(count))
    return counts


async def last_write(session: aiohttp.ClientSession, quiet_seconds: float = 2) -> float:
    """Waits until the writes have stopped, and returns a time by which they had."""
    counts, changed = await writes(session), time.perf_counter()
    while time.perf_counter() - changed < quiet_seconds:
        await asyncio.sleep(0.5)
        if (latest := await writes(session)) != counts:
            counts, changed = latest, time.perf_counter()
    return changed


@dataclass
class Drivers:
    """When a watch saw each driver pod appear."""

    times: list[float] = field(default_factory=list)
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def await_count(self, count: int, patience: float = 120) -> float:
        """The time at which there were `count`. Fails if none appears for `patience` seconds."""
        while len(self.times) < count:
            self.changed.clear()
            try:
                await asyncio.wait_for(self.changed.wait(), patience)
            except TimeoutError:
                raise RuntimeError(f"no driver pod for {patience} s, after {len(self.times)} of {count}") from None
        return self.times[count - 1]


@asynccontextmanager
async def watch_drivers(session: aiohttp.ClientSession) -> AsyncIterator[Drivers]:
    """Follows the creation of driver pods, without decoding them."""
    drivers = Drivers()
    query = {"watch": "true", "labelSelector": "spark-role=driver", "timeoutSeconds": "7200"}
    async with session.get("/api/v1/pods", params=query, headers={"Accept": METADATA_ONLY}) as response:
        response.raise_for_status()

        async def follow() -> None:
            async for line in response.content:
                if line.startswith(b'{"type":"ADDED"'):
                    drivers.times.append(time.perf_counter())
                    drivers.changed.set()

        following = asyncio.create_task(follow())
        try:
            yield drivers
        finally:
            following.cancel()
