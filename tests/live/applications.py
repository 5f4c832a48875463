"""What a device with application rules must do, whichever target it has."""

import random
from collections.abc import Callable

from demo.engine import Json
from demo.messages import tls_client_hello
from tests.live import traffic
from tests.live.device import Agent
from tests.live.lab import Lab
from tests.live.policies import IDS, MARKER, SFW, document, policy
from tests.live.process import eventually

RULES: list[Json] = [
    {"host": "*.trusted.example", "action": "bypass"},
    {"application": "youtube", "action": "deny"},
]
POLICY = document(policy("apps", SFW, IDS, match={"protocol": "tcp"}, applications=RULES))


def inspected(device: Agent) -> int:
    return sum(worker["packets"] for worker in device.stats()["workers"])


def check_bypass(lab: Lab, device: Agent) -> None:
    ends = traffic.tcp(lab, 443)
    ends.deliver(tls_client_hello(b"www.trusted.example"))
    ends.converse()
    before, chance = inspected(device), random.Random(1)

    for _ in range(50):
        ends.deliver(MARKER + chance.randbytes(1000))

    assert inspected(device) - before < 10 and not device.events()


def check_deny(lab: Lab, device: Agent) -> None:
    ends, hello = traffic.tcp(lab, 8443), tls_client_hello(b"www.youtube.com")
    cut = hello.index(b"tube")
    ends.deliver(hello[:cut])

    ends.client.sendall(hello[cut:])

    traffic.await_retransmission(ends.client)
    assert traffic.waiting(ends.server) == b""
    [record] = eventually(lambda: device.events("application"), "the record")
    assert (record["application"]["name"], record["pass"]["policy"]) == ("youtube", "apps")


def check_all(lab: Lab, start: Callable[[Json], Agent]) -> None:
    device = start(POLICY)
    check_bypass(lab, device)
    check_deny(lab, device)
