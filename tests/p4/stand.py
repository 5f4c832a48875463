"""A test stand round the switch: it plays both ports, the agent, and the host's function."""

import contextlib
import json
import socket
import subprocess
from dataclasses import dataclass
from typing import Any

from demo.engine import REPOSITORY, Json, RunError
from protocol.generate.frames import outbound
from tests.live.process import eventually
from tests.live.target import CONTRACT, decode, encode
from tests.live.traffic import enlarge
from tests.p4.switch import PIPELINE, Switch

WRITER = REPOSITORY / "build/agent/release/switch-tables"
_KINDS = {kind.name.upper(): kind.number for kind in CONTRACT.enums["verdict_kind"]}
_ALL_PROTOCOLS, _SOL_PACKET, _IGNORE_OUTGOING = 3, 263, 23
_BEAT = 64
VXLAN_PORT = 4789

OPEN: Json = {"chain": [{"function": "ids"}], "onFailure": "open"}
CLOSED: Json = OPEN | {"onFailure": "closed"}
NO_HOST: Json = {"chain": []}


def numbered(flow: int, number: int) -> bytes:
    """A datagram that says which it is."""
    client, _ = outbound(client=f"10.1.0.5:{1000 + flow}")
    return client.udp(flow.to_bytes(4) + number.to_bytes(4)).raw().data


def name_of(frame: bytes) -> tuple[int, int]:
    return int.from_bytes(frame[-8:-4]), int.from_bytes(frame[-4:])


@dataclass(frozen=True)
class Parcel:
    """A packet that the host has got."""

    metadata: dict[str, int]
    frame: bytes

    def verdict(self, kind: str, **more: int) -> bytes:
        names = {name: self.metadata[name] for name in ("lane", "sequence", "flow")}
        return encode("verdict", verdict_kind=_KINDS[kind], **names | more)

    def reply(self, kind: str) -> bytes:
        return batch([self.verdict(kind)], self.frame if kind in ("PASS", "BYPASS_FLOW") else b"")


def batch(verdicts: list[bytes], frame: bytes = b"") -> bytes:
    head = encode("batch", count=len(verdicts), frame_length=len(frame)) + b"".join(verdicts)
    return head + bytes(-len(head) % _BEAT if frame else 0) + frame


class Stand(contextlib.AbstractContextManager["Stand"]):
    def __init__(self, switch: Switch) -> None:
        self.inside, self.outside, self.link = (
            self._open(switch, name) for name in ("to-inside", "to-outside", "link")
        )
        command = switch.host.command(WRITER, switch.address, PIPELINE)
        pipe = subprocess.PIPE
        self._writer = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        self._epoch = 0
        self._entries: tuple[Json, ...] = ()

    def __exit__(self, *_: object) -> None:
        self._writer.kill()
        self._writer.communicate()

    @staticmethod
    def _open(switch: Switch, interface: str) -> socket.socket:
        port = switch.host.socket(socket.AF_PACKET, socket.SOCK_RAW)
        port.setsockopt(_SOL_PACKET, _IGNORE_OUTGOING, 1)
        enlarge(port)
        port.bind((interface, _ALL_PROTOCOLS))
        return port

    def _ask(self, **request: Any) -> Json:
        assert self._writer.stdin and self._writer.stdout
        print(json.dumps(request), file=self._writer.stdin, flush=True)
        reply: Json = json.loads(self._writer.stdout.readline())
        if not reply["ok"]:
            raise RunError(reply["error"])
        return reply

    def reset(self, deadline_ms: int) -> None:
        long = {"new": 3_600_000, "established": 3_600_000}
        target = {"name": "bmv2", "deadline": deadline_ms, "grace": 0, "flows": 65536}
        target |= {"tcpTimeouts": long | {"closed": 0}, "otherTimeouts": long}
        target |= {"verifyChecksums": True, "vxlanPorts": [VXLAN_PORT]}
        target |= {"genevePorts": [], "teredoPorts": []}
        self._ask(op="reset", target=target, trace=False)
        self._entries = ()

    def enforce(self, *entries: Json) -> None:
        """Makes these the entries, best first. One without a `match` matches everything."""
        if entries != self._entries:
            self._epoch, self._entries = self._epoch + 1, entries
            ranked = [{"fid": fid, "priority": fid + 1} | it for fid, it in enumerate(entries)]
            self._ask(op="tables", epoch=self._epoch, tables={"format": 1, "entries": ranked})

    def outcomes(self) -> dict[str, int]:
        """Those that are not zero."""
        return {name: it for name, it in self._ask(op="outcomes")["outcomes"].items() if it}

    def await_outcome(self, name: str, count: int) -> None:
        eventually(lambda: self.outcomes().get(name, 0) >= count, f"{count} of {name}")

    def barrier(self) -> None:
        """Returns once the switch has handled all that was sent on the link."""
        self.link.send(encode("claim"))
        answer = decode("claim", self.link.recv(2048))
        if not answer or answer["answered"] != 1:
            raise RunError("the host got a packet that it was not waiting for")

    def beat(self) -> None:
        self.link.send(batch([]))
        self.barrier()

    def to_host(self, flow: int, number: int) -> Parcel:
        return self.parcel_of(numbered(flow, number))

    def parcel_of(self, frame: bytes) -> Parcel:
        self.inside.send(frame)
        message = self.link.recv(2048)
        metadata = decode("metadata", message)
        if not metadata:
            raise RunError("the host got a message without metadata")
        return Parcel(metadata, message[_BEAT:])

    def answer(self, *messages: bytes) -> None:
        """One by one, because BMv2 queues only 64 packets for a port."""
        for message in messages:
            self.link.send(message)
            self.barrier()

    def take(self, count: int) -> list[tuple[int, int]]:
        """The flow and number of the next that leave."""
        frames = [self.outside.recv(2048) for _ in range(count)]
        if any(frame != numbered(*name_of(frame)) for frame in frames):
            raise RunError("a frame has left changed")
        return list(map(name_of, frames))

    def take_all(self) -> list[tuple[int, int]]:
        """All that leave ahead of a frame that is injected now."""
        last = numbered(0, 0xFFFFFFFF)
        self.link.send(
            batch([encode("verdict", verdict_kind=_KINDS["INJECT"], to_outside=1)], last)
        )
        return [name_of(frame) for frame in iter(lambda: self.outside.recv(2048), last)]
