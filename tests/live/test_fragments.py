"""A sender that has some of its own fragments discarded at the receiver."""

import struct

import pytest

from demo.packets import UDP, Endpoint, checksum, udp_frame
from tests.live import traffic
from tests.live.device import Engine
from tests.live.lab import CLIENT, SERVER, Lab
from tests.live.policies import DROP_MARKER, PATIENT

pytestmark = pytest.mark.xdp("long")


def fragment(offset: int, data: bytes, *, more: bool, damaged: bool = False) -> bytes:
    model = udp_frame(Endpoint.parse(CLIENT), Endpoint.parse(SERVER), b"")
    head = struct.pack("!BxHHHBB", 0x45, 20 + len(data), 77, offset // 8 | more << 13, 64, UDP)
    addresses = model[26:34]
    return model[:14] + head + checksum(head + addresses + b"\1" * damaged) + addresses + data


def test_a_discarded_fragment_cannot_be_replaced_once_the_datagram_is_judged(lab: Lab) -> None:
    device = Engine(lab, "-S", lab.write("local.rules", DROP_MARKER), *PATIENT)
    ends = traffic.udp(lab, 9000)
    ends.converse()
    udp = struct.pack("!HHHH", ends.client.getsockname()[1], 9000, 24, 0)

    traffic.Tap(lab.client).send(
        [
            fragment(0, udp + b"harmless", more=True, damaged=True),
            fragment(16, b"marker..", more=False),
            fragment(0, udp + b"....the-", more=True),
        ]
    )

    device.await_count("dropped", "drop.datagram")
    ends.deliver(b"the next datagram")
