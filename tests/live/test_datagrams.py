"""Datagrams that their sender has left for an interface to cut apart."""

import socket

import pytest

from tests.live import traffic
from tests.live.device import Engine
from tests.live.lab import SERVER, SERVER6, Lab
from tests.live.policies import PATIENT

pytestmark = pytest.mark.xdp("long")

UDP_SEGMENT = 103
RULE = 'drop udp any any -> any any (content:"evil"; startswith; sid:1;)\n'


@pytest.mark.parametrize("address", [SERVER, SERVER6])
def test_each_datagram_of_a_large_frame_is_judged_by_itself(lab: Lab, address: str) -> None:
    device = Engine(lab, "-S", lab.write("local.rules", RULE), *PATIENT)
    ends = traffic.udp(lab, 9000, address)
    ends.converse()
    ends.client.setsockopt(socket.SOL_UDP, UDP_SEGMENT, 8)

    ends.client.send(b"harmless" + b"not evil" + b"evil one")

    device.await_count("dropped", "drop.rule")
    assert [ends.server.recv(100) for _ in range(2)] == [b"harmless", b"not evil"]
    assert traffic.waiting(ends.server) == b""
