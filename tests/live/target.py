"""A hardware target that does only what its test says, on a veth pair in the lab's device."""

import collections
import contextlib
import socket
from typing import NamedTuple

from demo.engine import REPOSITORY
from protocol.generate.contract import Contract
from tests.live.lab import Lab
from tests.live.process import eventually
from tests.live.traffic import enlarge

Fields = dict[str, int]

BEHIND_IT = "--target", "bmv2", "--link", "link"
BEHIND_A_CARD = "--target", "opennic", "--link", "link"

_ETH_P_ALL = 3
CONTRACT = Contract.read(REPOSITORY / "protocol/contract.toml")
_LAYOUTS = {layout.name: layout for layout in CONTRACT.layouts}
_TO_CPU = next(it.number for it in CONTRACT.enums["action"] if it.name == "to_cpu")
_BESIDE = "inject", "expect"
PATH = {it.name: it.number for it in CONTRACT.path}
REASON = {it.name: it.number for it in CONTRACT.drop_reasons}


def encode(name: str, **values: int) -> bytes:
    number = 0
    for field in _LAYOUTS[name].fields:
        number = number << field.bits | (field.value or values.pop(field.name, 0))
    assert not values, f"{name} has no such fields"
    return number.to_bytes(_LAYOUTS[name].size)


def decode(name: str, message: bytes) -> Fields | None:
    layout = _LAYOUTS[name]
    number, bits = int.from_bytes(message[: layout.size]), 8 * layout.size
    read = {it.name: number >> bits - it.at - it.bits & (1 << it.bits) - 1 for it in layout.fields}
    is_one = all(read[it.name] == it.value for it in layout.fixed)
    return {it.name: read[it.name] for it in layout.variable} if is_one else None


class Verdict(NamedTuple):
    kind: str
    reason: str | None = None
    frame: bytes = b""
    to_outside: bool = False


class Target:
    """The engine's end of the link is `link`. Each frame that is sent is named by its `flow`."""

    def __init__(self, lab: Lab, mtu: int = 1572) -> None:
        lab.device.ip(
            f"link add function mtu {mtu} type veth peer name link mtu {mtu}",
            "link set dev function up",
            "link set dev link up",
        )
        self._socket = lab.device.socket(socket.AF_PACKET, socket.SOCK_RAW)
        enlarge(self._socket)
        self._socket.bind(("function", _ETH_P_ALL))
        self._socket.setblocking(False)
        self._sequences: collections.Counter[int] = collections.Counter()
        self._places: list[tuple[int, int]] = []
        self._claims: dict[int, Fields] = {}
        self.heartbeats = 0
        self.batch_sizes: list[int] = []
        # In the order that they came.
        self.verdicts: list[tuple[int, Verdict]] = []

    def send_raw(self, message: bytes) -> None:
        self._socket.send(message)

    def number(self, frame: bytes, lane: int = 1, **metadata: int) -> tuple[int, bytes]:
        """Its name and its message, which is yet to be sent."""
        flow, sequence = len(self._places), self._sequences[lane] % 2**32
        fields = {"epoch": 1, "action": _TO_CPU, "from_outside": 1, "wants_verdict": 1}
        fields |= {"path": PATH["ids"], "network_at": 14, "transport_at": 34}
        fields |= {"lane": lane, "sequence": sequence, "flow": flow}
        self._places.append((lane, sequence))
        self._sequences[lane] += 1
        return flow, encode("metadata", **fields | metadata) + frame

    def send(self, frame: bytes, lane: int = 1, **metadata: int) -> int:
        """By default an IPv4 frame from outside, which waits for the IDS of fid 0 in epoch 1."""
        flow, message = self.number(frame, lane, **metadata)
        self.send_raw(message)
        return flow

    def reset(self) -> None:
        self._sequences.clear()

    def lose(self, count: int, lane: int = 1) -> None:
        self._sequences[lane] += count

    def listen(self) -> None:
        with contextlib.suppress(BlockingIOError):
            while message := self._socket.recv(1 << 16):
                if claim := decode("claim", message):
                    self._claims.setdefault(claim["tag"], claim)
                elif batch := decode("batch", message):
                    self._take(batch, message)

    def _take(self, batch: Fields, message: bytes) -> None:
        self.heartbeats += batch["count"] == 0
        self.batch_sizes.append(batch["count"])
        frame = message[len(message) - batch["frame_length"] :]
        for index in range(batch["count"]):
            it = decode("verdict", message[48 + 16 * index :])
            assert it and self._places[it["flow"]] == (it["lane"], it["sequence"])
            kind = CONTRACT.enums["verdict_kind"][it["verdict_kind"]].name
            reason = next((name for name in REASON if REASON[name] == it["drop_reason"]), None)
            own_frame = frame if index == batch["count"] - 1 else b""
            self.verdicts.append(
                (it["flow"], Verdict(kind, reason, own_frame, it["to_outside"] > 0))
            )

    def verdicts_on(self, flow: int) -> list[Verdict]:
        self.listen()
        return [verdict for named, verdict in self.verdicts if named == flow]

    def await_verdict(self, flow: int) -> Verdict:
        """The one that settles it."""

        def find() -> Verdict | None:
            return next((it for it in self.verdicts_on(flow) if it.kind not in _BESIDE), None)

        return eventually(find, f"a verdict on frame {flow}")

    def judge(self, frame: bytes, **metadata: int) -> Verdict:
        return self.await_verdict(self.send(frame, **metadata))

    def await_claim(self) -> Fields:
        """The oldest that is unanswered."""

        def find() -> Fields | None:
            self.listen()
            return next((it for it in self._claims.values() if not it["answered"]), None)

        return eventually(find, "a claim")

    def answer(self, claim: Fields, **state: int) -> None:
        """With a `state`, of a flow whose ends have both been heard."""
        claim |= {"answered": 1, "has_flow": int(bool(state))}
        ends = 2 * encode("flow_end", heard=1)
        flow = encode("flow_state", incarnation=1, lifetime=600_000, **state) + ends
        self.send_raw(encode("claim", **claim) + (flow if state else b""))

    def await_heartbeats(self, more: int) -> None:
        def count() -> int:
            self.listen()
            return self.heartbeats

        wanted = count() + more
        eventually(lambda: count() >= wanted, "heartbeats")
