"""What the host is spared when a switch runs the header halves.

Two devices get the same frames at the same pace: one on the soft target, and one behind BMv2. The
switch's own CPU is left out, since a simulator's says nothing of hardware.
"""

import contextlib
import itertools
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from demo.engine import Json, RunError
from demo.packets import Endpoint, Message, Side, tcp_flow
from tests.bench import workloads
from tests.bench.table import Row
from tests.live.device import INLINE, Agent
from tests.live.lab import Lab
from tests.live.policies import DENY, IDS, NO_GRACE, PATIENT, SFW, document, policy, to_port
from tests.live.process import eventually
from tests.live.traffic import PHANTOM_CLIENT, PHANTOM_SERVER, Tap
from tests.p4.switch import Switch

_DENIED_PORT = 8080
_DENIAL = policy("denied", DENY, priority=1, match=to_port("tcp", _DENIED_PORT))
CHAINS: dict[str, Json] = {
    "PFW": document(_DENIAL),
    "SFW": document(policy("all", SFW)),
    "IDS": document(policy("all", IDS)),
    "PFW→IDS": document(_DENIAL, policy("all", IDS)),
    "SFW→IDS": document(policy("all", SFW, IDS)),
}
# Of the connections that run side by side. Each sends one frame in a round.
_KINDS = ["ordinary"] * 24 + ["denied"] * 8 + ["stray"] * 8
_WAVES, _BODY = 4, 20_000
# Seconds between frames. BMv2 spaces a burst out, which would give only the other device batches.
_GAP = 0.001
_IDLE_SECONDS = 5
_CLIENT = Endpoint.parse(PHANTOM_CLIENT).address.packed


class _Frame(NamedTuple):
    data: bytes
    always_passes: bool


class _Result(NamedTuple):
    microseconds: float
    share: float
    passed: frozenset[bytes]


def _rounds(seed: int, ports: Iterator[int], text: bytes) -> list[list[_Frame]]:
    """A stray connection lacks its handshake, and is otherwise like the others."""
    chance, rounds = random.Random(seed), []

    def connection(kind: str) -> list[_Frame]:
        body = text[chance.randrange(len(text) - _BODY) :][:_BODY]
        request = b"GET /page-%d HTTP/1.1\r\nHost: example.com\r\n\r\n" % chance.randrange(1000)
        reply = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % _BODY + body
        frames = tcp_flow(
            Endpoint.parse(f"{PHANTOM_CLIENT}:{next(ports)}"),
            Endpoint.parse(f"{PHANTOM_SERVER}:{_DENIED_PORT if kind == 'denied' else 80}"),
            [Message(Side.CLIENT, request), Message(Side.SERVER, reply)],
        )
        return [_Frame(it, kind == "ordinary") for it in list(frames)[3 * (kind == "stray") :]]

    for _ in range(_WAVES):
        side_by_side = itertools.zip_longest(*map(connection, _KINDS))
        rounds += [[frame for frame in frames if frame] for frames in side_by_side]
    return rounds


class _Device:
    def __init__(self, lab: Lab, rules: Path, switch: Switch | None) -> None:
        options = *PATIENT, *NO_GRACE, "-S", rules.absolute()
        self.agent = Agent(lab, document(), *options, ports=switch.flags() if switch else INLINE)
        self._taps = Tap(lab.client), Tap(lab.server)
        self._engine = self.agent.engine_pid()

    def _nanoseconds(self) -> int:
        """The agent's too, which reads the switch's counters."""
        pids = self._engine, self.agent.process.pid
        threads = (it for pid in pids for it in Path(f"/proc/{pid}/task").glob("*/schedstat"))
        return sum(int(thread.read_text().split()[0]) for thread in threads)

    def _counts(self) -> tuple[int, int]:
        """Of all frames, and of those that the engine got."""
        stats = self.agent.stats()
        return stats["packets"], stats["target"]["to_host"] if "target" in stats else stats[
            "packets"
        ]

    def _arrived(self) -> set[bytes]:
        return {frame for tap in self._taps for frame in tap.take()}

    def idle(self) -> float:
        """Microseconds of CPU in the time between two frames, when none comes."""
        nanoseconds = self._nanoseconds()
        time.sleep(_IDLE_SECONDS)
        return (self._nanoseconds() - nanoseconds) / 1000 / _IDLE_SECONDS * _GAP

    def replay(self, rounds: list[list[_Frame]]) -> _Result:
        offered, passed = sum(map(len, rounds)), set()
        counts, nanoseconds = self._counts(), self._nanoseconds()
        for frames in rounds:
            start = time.monotonic()
            for number, frame in enumerate(frames, 1):
                self._taps[frame.data[26:30] != _CLIENT].send([frame.data])
                time.sleep(max(0, start + number * _GAP - time.monotonic()))
            due = {frame.data for frame in frames if frame.always_passes}

            def have_arrived(due: set[bytes] = due) -> bool:
                passed.update(self._arrived())
                return due <= passed

            eventually(have_arrived, "the ordinary frames of a round")
        spent = self._nanoseconds() - nanoseconds
        eventually(lambda: self._counts()[0] >= counts[0] + offered, "all frames to be counted")
        share = (self._counts()[1] - counts[1]) / offered
        return _Result(spent / 1000 / offered, share, frozenset(passed | self._arrived()))


def measure(rules: Path, runs: int) -> Iterator[Row]:
    ports, text = itertools.count(10_000), workloads.response_body(4 << 20)
    with contextlib.ExitStack() as cleanup:
        plain, switched = (cleanup.enter_context(Lab(offloads=False)) for _ in range(2))
        for host in (plain.client, plain.server, switched.client, switched.server):
            # Their own chatter would be counted.
            host.set("ipv6/conf/eth0/disable_ipv6", 1)
        devices = _Device(plain, rules, None), _Device(switched, rules, Switch.between(switched))
        for name, chain in CHAINS.items():
            for device in devices:
                device.agent.apply(chain)
            turns = []
            for seed in range(runs):
                rounds = _rounds(seed, ports, text)
                turns.append([device.replay(rounds) for device in devices])
                if differing := turns[-1][0].passed ^ turns[-1][1].passed:
                    raise RunError(f"{name}: the targets differ on {len(differing)} frames")
            (soft, soft_share), (offloaded, share) = (
                (statistics.median(it.microseconds for it in own), own[0].share)
                for own in zip(*turns, strict=True)
            )
            yield Row(
                f"{name}: host CPU for a packet, µs",
                f"no offload {soft:.1f}",
                f"{offloaded:.1f}",
                soft / offloaded,
                f"{share:.0%} reach the host, against {soft_share:.0%}",
            )
        soft, offloaded = (device.idle() for device in devices)
        note = "it is part of each row above"
        yield Row(
            "the same time idle, µs", f"no offload {soft:.1f}", f"{offloaded:.1f}", None, note
        )
