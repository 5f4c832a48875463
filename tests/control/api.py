"""A client of the REST API, on one kept connection from inside a namespace of the lab."""

import http.client
import json
import select
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from demo.engine import Json, RunError
from tests.live.device import COMPILING
from tests.live.lab import Host

# The longest that the controller allows.
WAIT = "?wait=300"


class Refused(RunError):
    def __init__(self, request: str, status: int, problem: Json) -> None:
        super().__init__(f"{request} gave {status}: {problem}")
        self.status, self.problem = status, problem


class Api:
    """For one thread. `base` goes before each path."""

    def __init__(self, host: Host, port: int, token: str, base: str = "") -> None:
        self._host, self._port, self._token, self._base = host, port, token, base
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=COMPILING)

    def under(self, base: str, token: str | None = None) -> "Api":
        return Api(self._host, self._port, token or self._token, base)

    def get(self, path: str) -> Any:
        return self.call("GET", path)

    def put(self, path: str, body: Json | str | bytes) -> Any:
        return self.call("PUT", path, body)

    def post(self, path: str, body: Json | None = None) -> Any:
        return self.call("POST", path, body)

    def delete(self, path: str) -> Any:
        return self.call("DELETE", path)

    def items(self, path: str) -> list[Json]:
        """Of all pages."""
        page = self.get(f"{path}?limit=1000")
        items = list(page["items"])
        while after := page.get("next"):
            page = self.get(f"{path}?limit=1000&after={quote(after)}")
            items += page["items"]
        return items

    def call(self, method: str, path: str, body: Json | str | bytes | None = None) -> Any:
        self.send(method, path, body)
        return self.receive()

    def send(self, method: str, path: str, body: Json | str | bytes | None = None) -> None:
        """The first half of a call. `select` then tells when the reply begins."""
        self._request = f"{method} {self._base}{path}"
        kind = "application/json" if isinstance(body, dict) else "application/octet-stream"
        text = json.dumps(body) if isinstance(body, dict) else body
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        with self._closing_on_failure():
            self._connect()
            content = text.encode() if isinstance(text, str) else text
            self._connection.request(method, f"/api/v1{self._base}{path}", content, headers)

    def receive(self) -> Any:
        with self._closing_on_failure():
            reply = self._connection.getresponse()
            answer = json.loads(reply.read() or "{}")
        if reply.status >= 300:
            raise Refused(self._request, reply.status, answer)
        return answer

    def fileno(self) -> int:
        return int(self._connection.sock.fileno())

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, http.client.HTTPException) as error:
            self._connection.close()
            raise ConnectionError(f"{self._request}: {error!r}") from error

    def _connect(self) -> None:
        # Between requests there is something to read only if the server has closed it.
        if self._connection.sock and select.select([self._connection.sock], [], [], 0)[0]:
            self._connection.close()
        if not self._connection.sock:
            with self._host.entered():
                self._connection.connect()
