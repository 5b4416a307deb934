"""The REST API of a driver of either engine, on this machine."""

import json
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener


class Api:
    """The resources of the one application at a port of loopback."""

    def __init__(self, port: int) -> None:
        self.root = f"http://127.0.0.1:{port}/api/v1"
        self.id = self.get("/applications")[0]["id"]

    def ask(self, path: str) -> tuple[int, str]:
        """The status and the body. A path with no leading slash is within the application."""
        url = self.root + (path if path.startswith("/") else f"/applications/{self.id}/{path}")
        try:
            with build_opener(ProxyHandler({})).open(url) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def get(self, path: str) -> Any:
        status, body = self.ask(path)
        assert status == 200, f"{path}: {body}"
        return json.loads(body)
