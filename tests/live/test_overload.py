"""Floods hurt their senders, and every loss is counted."""

import itertools
import json
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.packets import Endpoint, Flag
from tests.live import traffic
from tests.live.conftest import without_offloads
from tests.live.device import Agent
from tests.live.lab import NEIGHBOUR, Lab
from tests.live.policies import (
    DROP_MARKER,
    IDS,
    INSPECT_ALL,
    MARKER,
    NO_GRACE,
    PATIENT,
    document,
    policy,
    tenant,
)
from tests.live.process import eventually, resident_bytes
from tests.live.traffic import PHANTOM_CLIENT, PHANTOM_SERVER, Tap, tcp_frame

pytestmark = pytest.mark.xdp("long")

# Each searches the whole of a flood's datagram in vain, so that one sender is too much for two
# workers.
COSTLY_RULES = "\n".join(
    f'alert udp any any -> any any (content:"flood"; pcre:"/[a-z]{{4}}[0-9]{{{sid}}}/"; sid:{sid};)'
    for sid in range(1, 201)
)
FLOOD = b"flood" * 280
SHORT_QUEUES = "--set", "inline.memcap=8mb"


def swallowed(lab: Lab) -> int:
    """The frames that have entered the device and not left it, as the kernel counts them."""
    links = json.loads(lab.device.run("ip", "-json", "-statistics", "link"))
    return sum(n["stats64"]["rx"]["packets"] - n["stats64"]["tx"]["packets"] for n in links)


@without_offloads
@pytest.mark.parametrize("on_failure", ["closed", "open"])
def test_a_flooded_tenant_does_not_take_anothers_share(lab: Lab, on_failure: str) -> None:
    for host in lab.client, lab.server:
        host.set("ipv6/conf/eth0/disable_ipv6", 1)
    unforwarded = swallowed(lab)
    lab.start_nginx()
    tenants = [
        tenant("flooded", "10.1.0.0/24", policy("all", IDS, onFailure=on_failure)),
        tenant("quiet", "10.2.0.0/24", policy("all", IDS)),
    ]
    device = Agent(lab, document(tenants=tenants), *PATIENT, *SHORT_QUEUES, rules=COSTLY_RULES)
    flooded = traffic.udp(lab, 9000)
    flooded.converse()
    is_over = threading.Event()

    def flood() -> None:
        for _ in itertools.takewhile(lambda _: not is_over.is_set(), range(10_000_000)):
            flooded.client.send(FLOOD)

    shed = (
        ("dropped", "drop.overload")
        if on_failure == "closed"
        else ("not_inspected", "open.overload")
    )
    separately = "--header", "Connection: close"
    with ThreadPoolExecutor() as pool:
        flooding = pool.submit(flood)
        try:
            device.await_count("tenants", "flooded", *shed)
            answers = lab.curl(f"http://{NEIGHBOUR}/?[1-100]", *separately)
            assert not flooding.done()
        finally:
            is_over.set()

    assert answers.stdout == "hello\n" * 100
    quiet = device.stats()["tenants"]["quiet"]
    assert (quiet["dropped"], quiet["not_inspected"]) == ({}, {})
    eventually(
        lambda: swallowed(lab) - unforwarded == sum(device.stats()["dropped"].values()),
        "the counted drops to add up to the frames that did not come out",
    )
    stats = device.stats()
    # The kernel's losses come before a frame is read, and so before it has a tenant.
    stats["dropped"].pop("drop.ring", None)
    assert stats["tenants"]["flooded"]["dropped"] == stats["dropped"]
    assert stats["tenants"]["flooded"][shed[0]][shed[1]] == stats[shed[0]][shed[1]]


def pour(device: Agent, tap: Tap, frames: Iterable[bytes]) -> None:
    """In portions that the rings can hold, so that the engine sees every frame."""
    frames = iter(frames)
    while portion := list(itertools.islice(frames, 1500)):
        before = device.count("packets")
        tap.send(portion)
        device.await_count("packets", at_least=before + len(portion))


def phantoms(count: int) -> list[tuple[Endpoint, Endpoint]]:
    client, server = Endpoint.parse(PHANTOM_CLIENT), Endpoint.parse(PHANTOM_SERVER)
    return [
        (client._replace(port=1024 + n % 50_000), server._replace(port=80 + n // 50_000))
        for n in range(count)
    ]


@pytest.mark.parametrize("kind", ["syns", "gaps"])
def test_a_flood_under_a_small_memory_cap_spares_established_flows(lab: Lab, kind: str) -> None:
    caps = "--set", "flow.memcap=2mb", "--set", "stream.memcap=8mb"
    device = Agent(lab, INSPECT_ALL, *PATIENT, *NO_GRACE, *caps, rules=DROP_MARKER)
    innocent, guilty = traffic.tcp(lab, 7000), traffic.tcp(lab, 7001)
    for ends in innocent, guilty:
        ends.converse()
    guilty.deliver(MARKER[:5])
    outside, inside = Tap(lab.client), Tap(lab.server)
    before = resident_bytes(device.engine_pid())

    flows = phantoms(150_000 if kind == "syns" else 1500)
    pour(device, outside, (tcp_frame(c, s, 0, 0, Flag.SYN) for c, s in flows))
    if kind == "gaps":
        pour(device, inside, (tcp_frame(s, c, 0, 1, Flag.SYN | Flag.ACK) for c, s in flows))
        pour(device, outside, (tcp_frame(c, s, 1, 1, Flag.ACK) for c, s in flows))
        gaps = ((c, s, at) for at in range(2, 60_000, 1401) for c, s in flows)
        pour(device, outside, (tcp_frame(*gap, 1, Flag.ACK, bytes(1400)) for gap in gaps))

    assert resident_bytes(device.engine_pid()) - before < 48 << 20
    innocent.converse()
    traffic.tcp(lab, 7002).converse()
    guilty.client.sendall(MARKER[5:])
    device.await_count("dropped", "drop.rule")
    assert traffic.waiting(guilty.server) == b""
