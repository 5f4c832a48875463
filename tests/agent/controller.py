"""A controller that a test plays by hand, message by message, as protocol/southbound.md has it."""

import base64
import hashlib
import json
import socket
import ssl
import struct
import time
import zlib
from collections import defaultdict, deque
from collections.abc import Callable

from demo.engine import Json
from tests.agent.authority import Authority
from tests.live.process import PATIENCE

MESSAGES = {
    name: (protocol, number)
    for protocol, names in enumerate(
        (
            "enrol enrolled hello welcome ping renew renewed error",
            "policy-part applied",
            "rule-part fetch missing",
            "function-part states",
            "deltas counted",
            "alerts stored",
        ),
        1,
    )
    for number, name in enumerate(names.split(), 1)
}
NAMES = {numbers: name for name, numbers in MESSAGES.items()}
TYPES = {"settings": 1, "tenant": 2, "policy": 3, "ruleSet": 4, "function": 5, "text": 6}
CARRIERS = {"ruleSet": "rule-part", "text": "rule-part", "function": "function-part"}
PUT, DELETE, CLEAR, KEEP = range(1, 5)
DEVICE = 7

Part = tuple[str, int, Json]
Files = dict[str, str]
EVERYTHING: Part = "settings", CLEAR, {}
NOTHING: Part = "settings", KEEP, {}


def put(kind: str, **body: object) -> Part:
    return kind, PUT, body


def delete(kind: str, **key: object) -> Part:
    return kind, DELETE, key


def digest_of(files: Files) -> str:
    listed = sorted((name.encode(), text.encode()) for name, text in files.items())
    whole = b"".join(b"%s\0%d\0%s" % (name, len(text), text) for name, text in listed)
    return hashlib.sha256(whole).hexdigest()


def frame(name: str, body: Json, group: bytes = b"") -> bytes:
    rest = group + json.dumps(body).encode()
    return struct.pack(">BBBBI", 1, *MESSAGES[name], 0, len(rest)) + rest


def frames(revision: int, parts: list[Part], device: int = DEVICE) -> list[bytes]:
    return [
        frame(
            CARRIERS.get(kind, "policy-part"),
            body,
            struct.pack(">IBBHQII", device, TYPES[kind], operation, 0, revision, len(parts), i),
        )
        for i, (kind, operation, body) in enumerate(parts, 1)
    ]


class Peer:
    """One connection of an agent. Messages that are not asked for wait their turn."""

    def __init__(self, tls: ssl.SSLSocket) -> None:
        self.tls = tls
        self.hello: Json = {}
        self.waiting: dict[str, deque[Json]] = defaultdict(deque)
        self.texts: dict[str, Files] = {}

    def close(self) -> None:
        self.tls.close()

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.tls.recv(size - len(data))):
                raise ConnectionResetError
            data += more
        return data

    def receive(self) -> tuple[str, Json]:
        version, protocol, message, flags, length = struct.unpack(">BBBBI", self._read(8))
        assert version == 1 and length <= 4 << 20
        body = self._read(length)
        return NAMES[protocol, message], json.loads(zlib.decompress(body) if flags else body)

    def expect(self, name: str, wanted: Callable[[Json], object] = lambda _: True) -> Json:
        """Meanwhile it answers each `fetch` of one of `texts`."""
        end = time.monotonic() + PATIENCE
        while time.monotonic() < end:
            while self.waiting[name]:
                if wanted(body := self.waiting[name].popleft()):
                    return body
            other, body = self.receive()
            if other == "fetch" and body["digest"] in self.texts:
                self.supply(self.texts[body["digest"]])
            else:
                self.waiting[other].append(body)
        raise TimeoutError(f"no such {name} came")

    def send(self, message: str, /, **body: object) -> None:
        self.tls.sendall(frame(message, body))

    def welcome(self, **members: object) -> None:
        usual = {"version": 1, "device": DEVICE, "name": "edge", "history": "h", "heartbeat": 600}
        self.send("welcome", **(usual | {"stored": 0, "counted": 0} | members))

    def push(self, revision: int, *parts: Part) -> None:
        self.tls.sendall(b"".join(frames(revision, list(parts))))

    def applied(self, revision: int) -> Json:
        return self.expect("applied", lambda body: body["revision"] == revision)

    def change(self, revision: int, *parts: Part) -> dict[str | None, str]:
        """Returns the errors by tenant."""
        self.push(revision, *parts)
        return {error.get("tenant"): error["message"] for error in self.applied(revision)["errors"]}

    def rule_set(self, name: str, files: Files) -> Part:
        self.texts[digest_of(files)] = files
        return put("ruleSet", name=name, digest=digest_of(files))

    def supply(self, files: Files, digest: str | None = None) -> None:
        """Each file in two parts."""
        halves = [
            (name, base64.b64encode(half.encode()).decode())
            for name, text in files.items()
            for half in (text[: len(text) // 2], text[len(text) // 2 :])
        ]
        digest = digest or digest_of(files)
        self.push(1, *(put("text", digest=digest, file=name, data=data) for name, data in halves))


class Controller:
    def __init__(self, authority: Authority, context: ssl.SSLContext | None = None) -> None:
        self.authority = authority
        self.context = context or authority.server()
        self.token = f"pass1.the-secret.{authority.fingerprint}"
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE)
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.peers: list[Peer] = []

    def close(self) -> None:
        self.listener.close()
        for peer in self.peers:
            peer.close()

    def handshake(self) -> Peer:
        connection, _ = self.listener.accept()
        connection.settimeout(PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.peers.append(Peer(self.context.wrap_socket(connection, server_side=True)))
        return self.peers[-1]

    def accept(self, first: str) -> Peer:
        """Skips the connections that a killed agent has left."""
        while True:
            try:
                peer = self.handshake()
                name, peer.hello = peer.receive()
            except (ConnectionError, ssl.SSLError):
                continue
            assert name == first and peer.hello["versions"] == [1]
            assert bool(peer.tls.getpeercert()) == (first == "hello")
            return peer

    def enrol(self, **life: int) -> Json:
        peer = self.accept("enrol")
        signed = self.authority.sign(peer.hello["csr"], "clientAuth", **life)
        trust = {"certificate": signed, "authority": self.authority.pem}
        peer.send("enrolled", device=DEVICE, name="edge", **trust)
        peer.close()
        return peer.hello

    def greet(self, **welcome: object) -> Peer:
        peer = self.accept("hello")
        peer.welcome(**welcome)
        return peer
