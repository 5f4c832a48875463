"""Runs of TCP segments leave as one large frame, and reach the wire as they came."""

import random
import signal

import pytest

from demo.packets import Endpoint, Flag, checksum
from tests.live.conftest import without_offloads
from tests.live.device import Engine
from tests.live.lab import Lab
from tests.live.traffic import PHANTOM_CLIENT, PHANTOM_SERVER, Tap, tcp_frame

pytestmark = pytest.mark.xdp("long")

ENDS = Endpoint.parse(f"{PHANTOM_CLIENT}:40000"), Endpoint.parse(f"{PHANTOM_SERVER}:80")


def with_ip(frame: bytes, number: int, ttl: int) -> bytes:
    head = frame[14:18] + (number % 2**16).to_bytes(2) + frame[20:22] + bytes([ttl, frame[23]])
    return frame[:14] + head + checksum(head + frame[26:34]) + frame[26:]


def nearly_regular(count: int) -> list[bytes]:
    """About every tenth has one thing that segmentation would not give back."""
    dice, frames, seq, number = random.Random(1), [], 2**32 - 50_000, 65_500
    for _ in range(count):
        odd = dice.randrange(70)
        data = dice.randbytes({0: 999, 1: 1001}.get(odd, 1000))
        seq, number = seq + (odd == 2), number + 1 - (odd == 3)
        flags = Flag.ACK | {4: Flag.PSH, 5: Flag.URG}.get(odd, Flag.ACK)
        frame = with_ip(tcp_frame(*ENDS, seq, 1, flags, data), number, 64 - (odd == 6))
        frames.append(frame[:-1] + bytes([frame[-1] ^ (odd == 7)]))
        seq += len(data)
    return frames


def forward_at_once(lab: Lab, frames: list[bytes]) -> list[bytes]:
    tables = lab.write("tables.json", '{"format": 1, "entries": [{"fid": 0, "priority": 1}]}')
    device, receiver = Engine(lab, "--tables", tables), Tap(lab.server)
    last = tcp_frame(*ENDS, 0, 1, Flag.ACK | Flag.FIN, b"the end")
    device.process.signal(signal.SIGSTOP)
    Tap(lab.client).send([*frames, last])
    device.process.signal(signal.SIGCONT)
    receiver.await_frame(last)
    return [frame for frame in receiver.frames() if frame[26:30] == last[26:30]][:-1]


@without_offloads
def test_the_wire_sees_every_frame_as_it_was_sent(lab: Lab) -> None:
    frames = nearly_regular(1000)
    assert forward_at_once(lab, frames) == frames


def test_a_peer_that_takes_large_frames_gets_them(lab: Lab) -> None:
    frames = nearly_regular(1000)
    received = forward_at_once(lab, frames)
    assert len(received) < len(frames) / 2
    assert b"".join(frame[54:] for frame in received) == b"".join(frame[54:] for frame in frames)
