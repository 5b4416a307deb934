"""The plain client: it records the operator's writes for one application, and repeats them for others."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web

from bench.api_server import JSON, send

PROXY_PORT = 8001


@dataclass(frozen=True)
class Write:
    """One request, as the operator sent it."""

    method: str
    path: str
    body: bytes
    kind: str


@dataclass
class Recording:
    """Writes in the order in which they began. Those of one step were in flight together."""

    steps: list[list[Write]] = field(default_factory=list)
    in_flight: int = 0

    async def replay(self, session: aiohttp.ClientSession, recorded: bytes, created: bytes) -> None:
        """Makes the writes again. The last two are the recorded application and a new one, as they were created."""
        old, new = (json.loads(application)["metadata"] for application in (recorded, created))
        version = new["resourceVersion"]

        async def repeat(write: Write) -> None:
            nonlocal version
            body = write.body.replace(old["uid"].encode(), new["uid"].encode())
            body = body.replace(old["name"].encode(), new["name"].encode())
            path = write.path.replace(old["name"], new["name"])
            if "/sparkapplications/" not in path:
                await send(session, write.method, path, body, write.kind)
                return
            # A write to the application is conditional on its version.
            update = json.loads(body)
            update.setdefault("metadata", {})["resourceVersion"] = version
            answer = await send(session, write.method, path, json.dumps(update).encode(), write.kind)
            version = json.loads(answer)["metadata"]["resourceVersion"]

        for step in self.steps:
            await (repeat(step[0]) if len(step) == 1 else asyncio.gather(*map(repeat, step)))


@asynccontextmanager
async def record(session: aiohttp.ClientSession) -> AsyncIterator[Recording]:
    """Serves a proxy to the API server on PROXY_PORT, which notes every write but those to Leases."""
    recording = Recording()

    async def forward(request: web.BaseRequest) -> web.StreamResponse:
        body, kind = await request.read(), request.headers.get("Content-Type", JSON)
        is_write = request.method != "GET" and "/leases" not in request.path
        if is_write:
            if recording.in_flight == 0:
                recording.steps.append([])
            recording.steps[-1].append(Write(request.method, request.path_qs, body, kind))
        recording.in_flight += is_write
        headers = {"Content-Type": kind, "Accept": request.headers.get("Accept", JSON)}
        async with session.request(request.method, request.path_qs, data=body, headers=headers) as answer:
            recording.in_flight -= is_write
            response = web.StreamResponse(status=answer.status, headers={"Content-Type": answer.content_type})
            await response.prepare(request)
            with suppress(ConnectionError):  # the operator has ended a watch
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
        return response

    runner = web.ServerRunner(web.Server(forward, handler_cancellation=True), shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", PROXY_PORT).start()
    try:
        yield recording
    finally:
        await runner.cleanup()
