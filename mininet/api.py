"""The controller's REST API, and the way to it from the machine."""

import contextlib
import http.client
import json
import socket
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

PORT = 8080
# Seconds. Nothing is meant to take this long.
PATIENCE = 120

T = TypeVar("T")


class Failure(Exception):
    """Something is not as it should be, and the message says what."""


def eventually(condition: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(0.1)
    return result


class Api:
    def __init__(self, token: str) -> None:
        self.token = token

    def __call__(self, method: str, path: str, body: dict[str, Any] | str | None = None) -> Any:
        kind = "application/json" if isinstance(body, dict) else "application/octet-stream"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        text = json.dumps(body) if isinstance(body, dict) else body
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", PORT, PATIENCE)) as server:
            server.request(method, f"/api/v1{path}", text, headers)
            reply = server.getresponse()
            answer = json.loads(reply.read() or "{}")
        if reply.status >= 300:
            raise Failure(f"{method} {path} gave {reply.status}: {answer}")
        return answer


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _relay(visitor: socket.socket) -> None:
    with (
        contextlib.suppress(OSError),
        visitor,
        socket.create_connection(("127.0.0.1", PORT)) as api,
    ):
        request = threading.Thread(target=_copy, args=(visitor, api), daemon=True)
        request.start()
        _copy(api, visitor)
        request.join()


def open_door(door: socket.socket) -> str:
    """`door` listens on the machine's loopback. Returns its URL."""

    def serve() -> None:
        while True:
            threading.Thread(target=_relay, args=door.accept()[:1], daemon=True).start()

    threading.Thread(target=serve, daemon=True).start()
    return f"http://127.0.0.1:{door.getsockname()[1]}"
