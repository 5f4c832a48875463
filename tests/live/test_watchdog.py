"""`--watchdog`: what the kernel does with frames while there is no engine."""

import contextlib
import itertools
import os
import random
import signal
import struct
import time
from collections.abc import Callable, Iterator
from ipaddress import ip_address
from pathlib import Path

import pytest

from demo.engine import Json
from demo.packets import ICMP, TCP, UDP, Flag, checksum
from tests.live import traffic
from tests.live.device import AGENT, INLINE, Agent, request
from tests.live.lab import NEIGHBOUR, SERVER, SERVER6, Lab
from tests.live.policies import (
    DENY,
    DROP_MARKER,
    IDS,
    MARKER,
    PATIENT,
    SFW,
    document,
    policy,
    tenant,
    to_port,
)
from tests.live.process import eventually, is_running, thread_statuses
from tests.live.traffic import Tap, tagged

# Without the setting, a busy machine could make the engine lose its lease.
WATCHED = "--watchdog", "--set", "inline.watchdog-timeout=60000", *PATIENT
ETHERNET = bytes.fromhex("020000000002 020000000001")
GRE, ICMPV6, DOT1Q, DOT1AD = 47, 58, 0x8100, 0x88A8


def fails_open(name: str, *chain: Json, priority: int = 100, **members: object) -> Json:
    return policy(name, *chain, priority=priority, onFailure="open", **members)


TWO_TENANTS = document(
    policy("no-9001", DENY, match=to_port("udp", 9001), onFailure="open"),
    tenants=[
        tenant("lax", "10.1.0.0/24", fails_open("all", SFW, IDS))
        | {"scope": ["10.1.0.0/24", "fd00:1::/64"]},
        tenant("strict", "10.2.0.0/24", policy("all", SFW, IDS)),
    ],
    default="deny",
)


def await_watchdog(device: Agent) -> None:
    def is_current() -> bool:
        status = device.status()
        told = status["watchdog"]
        return status["live"] and told["epoch"] == status["epoch"] and not told["engaged"]

    eventually(is_current, "the watchdog to stand by")


def watched(lab: Lab, policies: Json, *options: object) -> Agent:
    device = Agent(lab, policies, *WATCHED, *options, rules=DROP_MARKER)
    await_watchdog(device)
    return device


def freeze(pid: int) -> None:
    os.kill(pid, signal.SIGSTOP)
    eventually(lambda: all(t["State"][0] == "T" for t in thread_statuses(pid)), "it to stop")


def kill_engine(pid: int) -> None:
    """Its sockets close with its last thread. The frozen agent leaves it a zombie."""
    os.kill(pid, signal.SIGKILL)
    eventually(
        lambda: not is_running(pid) and len(list(Path(f"/proc/{pid}/task").iterdir())) == 1,
        "the engine to end",
    )


@contextlib.contextmanager
def outage(device: Agent, while_frozen: Callable[[], object] = lambda: None) -> Iterator[None]:
    """No process runs, until the agent is let go on and starts another engine."""
    engine = device.engine_pid()
    freeze(device.process.pid)
    while_frozen()
    kill_engine(engine)
    yield
    device.process.signal(signal.SIGCONT)
    eventually(lambda: device.status()["engine"]["restarts"], "another engine")
    await_watchdog(device)


@pytest.mark.xdp("always")
def test_without_an_engine_only_what_fails_open_passes_and_all_is_counted(lab: Lab) -> None:
    device = watched(lab, TWO_TENANTS)
    lax, strict = traffic.tcp(lab, 7000), traffic.tcp(lab, 7000, NEIGHBOUR)
    denied, closed = traffic.udp(lab, 9001), traffic.udp(lab, 9000, NEIGHBOUR)

    with outage(device):
        lax.converse()
        denied.client.send(b"hello")
        closed.client.send(b"hello")
        strict.client.sendall(b"held back")
        for host in lab.client, lab.server:
            host.ip(f"neighbour flush to {SERVER}", "neighbour flush to ::/0")
        lax.converse()
        traffic.udp(lab, 9000).deliver(MARKER)
        late = traffic.tcp(lab, 7001, SERVER6)
        late.converse()
        traffic.await_retransmission(strict.client)
        assert [traffic.waiting(e.server) for e in (denied, closed, strict)] == [b""] * 3

    assert strict.server.recv(100) == b"held back"
    for ends in lax, strict, late:
        ends.converse()
    stats = device.stats()
    rows = {(row["tenant"], row["policy"]): row for row in stats["policies"]}
    assert rows[None, "no-9001"]["dropped"] == {"drop.policy": 1}
    for account in rows["lax", "all"], stats["tenants"]["lax"]:
        assert account["not_inspected"]["open.engine_down"] >= 8
        assert "drop.engine_down" not in account["dropped"]
    for account in rows["strict", "all"], stats["tenants"]["strict"]:
        assert account["dropped"]["drop.engine_down"] >= 2
        assert "open.engine_down" not in account["not_inspected"]


@pytest.mark.xdp("always")
@pytest.mark.parametrize(
    # Without grace, the lease has to last through the handshake however busy the machine is.
    "timeout, grace",
    [(300, 600), pytest.param(15000, 0, marks=pytest.mark.long)],
)
def test_a_hung_engine_is_stood_in_for_and_no_frame_passes_twice(
    lab: Lab, timeout: int, grace: int
) -> None:
    settings = "--set", f"inline.watchdog-timeout={timeout}", "--set", f"inline.grace={grace}"
    device = watched(lab, TWO_TENANTS, *settings)
    stream, datagrams = traffic.tcp(lab, 7000), traffic.udp(lab, 9000)
    stream.converse()
    sent, received = itertools.count(), list[bytes]()

    def exchange() -> bool:
        """Whether this very datagram has arrived."""
        datagram = b"%d" % next(sent)
        datagrams.client.send(datagram)
        received.extend(iter(lambda: traffic.waiting(datagrams.server), b""))
        return datagram in received

    engine = device.engine_pid()
    freeze(device.process.pid)
    freeze(engine)
    eventually(lambda: exchange() or received, "the kernel to take over")
    # Far beyond the window that the engine remembers.
    for _ in range(500):
        stream.deliver(bytes(30000))
    os.kill(engine, signal.SIGCONT)
    device.process.signal(signal.SIGCONT)
    await_watchdog(device)

    def is_inspecting() -> int:
        exchange()
        datagrams.client.send(b"%s %d" % (MARKER, next(sent)))
        return device.count("dropped", "drop.rule")

    eventually(is_inspecting, "the engine to inspect again")
    stream.converse()
    assert not device.count("dropped", "drop.state")
    assert device.process.stop() == 0
    exchange()
    assert len(received) == len(set(received))


def test_nothing_passes_by_the_tables_of_an_earlier_epoch(lab: Lab) -> None:
    device = watched(lab, TWO_TENANTS)
    ends, control = traffic.udp(lab, 9000), lab.folder / "state/engine.sock"
    ends.converse()

    def flip() -> None:
        assert (
            request(control, "prepare", epoch=2)["ok"] and request(control, "flip", epoch=2)["ok"]
        )

    with outage(device, flip):
        ends.client.send(b"in between")

    ends.converse()
    assert device.count("dropped", "drop.unjudged")
    assert not device.count("not_inspected", "open.engine_down")


def test_it_follows_changes_and_outlives_the_agent_until_it_is_detached(lab: Lab) -> None:
    def detach() -> int:
        return lab.device.attempt(AGENT, "detach", "--state", lab.folder / "state").returncode

    def filters() -> str:
        ports = "inside", "outside"
        return "".join(lab.device.run("tc", "filter", "show", "dev", p, "ingress") for p in ports)

    first = watched(lab, document(fails_open("a", IDS, match=to_port("udp", 9000))))
    changed = document(fails_open("a", IDS, match=to_port("udp", 9002)))
    first.apply(changed)
    await_watchdog(first)
    engine = first.engine_pid()
    first.process.signal(signal.SIGKILL)
    first.process.wait()
    second = watched(lab, changed)
    assert second.engine_pid() == engine and detach() == 1
    assert second.process.stop() == 0

    was_open, is_open = traffic.udp(lab, 9000), traffic.udp(lab, 9002)
    was_open.client.send(b"hello")
    is_open.converse()
    assert traffic.waiting(was_open.server) == b""
    assert filters().count("pass_stand_in") >= 2
    assert lab.device.run("ip", "link").count("PROMISC") == 2
    assert (detach(), filters(), detach()) == (0, "", 0)
    assert "PROMISC" not in lab.device.run("ip", "link")

    watched(lab, changed).process.stop()
    Agent(lab, changed, rules=DROP_MARKER)
    assert filters() == ""


def test_the_agent_ends_when_a_port_is_made_anew(lab: Lab) -> None:
    device = watched(lab, TWO_TENANTS)
    freeze(device.process.pid)
    lab.device.ip("link del inside", "link add inside up type veth peer name loose")
    device.process.signal(signal.SIGCONT)
    assert device.process.wait() == 1
    assert "a port has been made anew" in device.process.output


def test_a_missing_capability_is_named(lab: Lab) -> None:
    files = "--policy", lab.write("policy.yaml", "default: deny"), "--state", lab.folder / "state"
    confined = "setpriv", "--bounding-set", "-sys_admin", AGENT
    done = lab.device.attempt(*confined, *INLINE, *files, "--watchdog")
    assert done.returncode == 1 and "needs root with CAP_SYS_ADMIN" in done.stderr


def ip_frame(source: str, destination: str, protocol: int, data: bytes, bits: int = 0) -> bytes:
    """`bits` are the flags and the offset of an IPv4 fragment."""
    addresses = ip_address(source).packed + ip_address(destination).packed
    if ":" in source:
        head = struct.pack("!HIHBB", 0x86DD, 6 << 28, len(data), protocol, 64)
        return ETHERNET + head + addresses + data
    head = struct.pack("!BxHHHBB", 0x45, 20 + len(data), 77, bits, 64, protocol)
    return ETHERNET + b"\x08\x00" + head + checksum(head + addresses) + addresses + data


def udp(source_port: int, port: int, size: int = 8) -> bytes:
    return struct.pack("!HHHH", source_port, port, size, 0)


def tcp(source_port: int, port: int, flags: Flag) -> bytes:
    return struct.pack("!HHIIBBHI", source_port, port, 1, 1, 5 << 4, flags, 0xFFFF, 0)


class Wire:
    """Raw frames through the device. Those of one core keep their order, so it uses only one."""

    def __init__(self, lab: Lab) -> None:
        self._taps = {"outside": Tap(lab.client), "inside": Tap(lab.server)}

    def passed(self, port: str, frames: list[bytes], last: bytes) -> list[bytes]:
        """`last` is one that is sure to pass."""
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        try:
            self._taps[port].send([*frames, last])
        finally:
            os.sched_setaffinity(0, cores)
        self._far(port).await_frame(last)
        return self.arrived(port, frames)

    def arrived(self, port: str, frames: list[bytes]) -> list[bytes]:
        wanted = set(frames)
        return [frame for frame in self._far(port).frames() if frame in wanted]

    def _far(self, port: str) -> Tap:
        return self._taps["inside" if port == "outside" else "outside"]


def arp(number: int) -> bytes:
    return ETHERNET + b"\x08\x06" + number.to_bytes(28)


def test_what_the_kernel_cannot_be_sure_of_stays_closed(lab: Lab) -> None:
    far, near, far6, near6 = "198.51.100.77", "10.1.0.77", "2001:db8::77", "fd00:1::77"
    soon = int(time.time()) + 3600
    policies = document(
        policy("ssh", IDS, priority=1, match=to_port("tcp", 22)),
        fails_open("dns", priority=2, match=to_port("udp", 53, 4789), expires=soon),
        fails_open("out", priority=3, match={"direction": "outbound"}),
        policy("watch", DENY, priority=4, match=to_port("udp", 69), audit=True),
        default="deny",
    )
    device, wire, numbers = watched(lab, policies), Wire(lab), itertools.count()

    def passes(port: str, protocol: int, data: bytes, bits: int = 0, v6: bool = False) -> bool:
        ends = (far6, near6) if v6 else (far, near)
        source, destination = ends if port == "outside" else ends[::-1]
        frame = ip_frame(source, destination, protocol, data, bits)
        return bool(wire.passed(port, [frame], arp(next(numbers))))

    def error_about(protocol: int, data: bytes) -> bytes:
        return bytes([3, 4, 0, 0, 0, 0, 5, 0]) + ip_frame(near, far, protocol, data)[14:42]

    def in_ipv6_fragment(bits: int, data: bytes) -> bytes:
        return struct.pack("!BxHI", UDP, bits, 9) + data

    passes("outside", TCP, tcp(4000, 22, Flag.SYN))
    passes("inside", UDP, udp(4001, 123))
    assert device.process.stop() == 0
    more = 0x2000

    assert not passes("inside", TCP, tcp(22, 4000, Flag.ACK)), "a reply of a closed flow"
    assert not passes("inside", TCP, tcp(22, 4999, Flag.ACK)), "what might be one"
    assert passes("outside", UDP, udp(123, 4001)), "a reply of an open flow"
    assert not passes("outside", UDP, udp(123, 4002)), "a reply to nothing"
    assert not passes("outside", TCP, tcp(80, 4003, Flag.ACK)), "the same"
    assert passes("inside", TCP, tcp(4003, 80, Flag.SYN))
    assert passes("outside", TCP, tcp(80, 4003, Flag.SYN | Flag.ACK))
    assert not passes("outside", TCP, tcp(80, 4003, Flag.SYN)), "a SYN is no reply"
    assert passes("outside", ICMP, error_about(TCP, tcp(4003, 80, Flag.ACK)))
    assert not passes("outside", ICMP, error_about(TCP, tcp(22, 4000, Flag.ACK)))
    assert not passes("outside", ICMP, error_about(TCP, tcp(4998, 80, Flag.ACK)))
    assert passes("inside", ICMP, bytes([8, *bytes(7)])) and passes("outside", ICMP, bytes(8))
    assert not passes("outside", ICMP, bytes([8, *bytes(7)])), "a ping is no reply"
    assert passes("outside", UDP, udp(4004, 69)), "audit drops nothing"

    assert not passes("outside", UDP, udp(4005, 4789, 16) + bytes(8)), "VXLAN"
    assert not passes("inside", GRE, bytes(24)), "GRE"
    assert not passes("outside", UDP, udp(4006, 53)[:4]), "half a header"
    assert not passes("outside", UDP, b"orphaned", 2)
    assert passes("outside", UDP, udp(4007, 53, 24) + b"first...", more)
    assert not passes("outside", UDP, b"overlaps", 1)
    assert passes("outside", UDP, b"second..", 2)
    third = ip_frame(far, near, UDP, b"third...", 3)
    header_past_its_end = third[:14] + b"\x4f" + third[15:]
    assert wire.passed("outside", [header_past_its_end, third], arp(next(numbers))) == [third]
    assert not passes("outside", UDP, udp(4007, 54, 24) + b"first...", more)
    assert not passes("outside", UDP, b"denied..", 2)

    options = bytes([UDP, 0, 1, 4, 0, 0, 0, 0])
    assert passes("outside", 60, options + udp(4008, 53), v6=True)
    assert not passes("outside", 60, options + udp(4008, 54), v6=True)
    assert not passes("outside", 44, in_ipv6_fragment(8, b"orphaned"), v6=True)
    assert passes("outside", 44, in_ipv6_fragment(1, udp(4009, 53, 16)), v6=True)
    assert passes("outside", 44, in_ipv6_fragment(8, b"second.."), v6=True)
    assert not passes("outside", ICMPV6, bytes([135, *bytes(23)]), v6=True), "routed discovery"
    mpls = ETHERNET + b"\x88\x47\0\0\1\x40" + ip_frame(far, near, UDP, udp(4010, 53))[14:]
    assert not wire.passed("outside", [mpls], arp(next(numbers)))


@pytest.mark.long
def test_entries_beyond_its_limit_stay_closed_and_those_that_expire_close(lab: Lab) -> None:
    ports = range(10000, 10000 + 2 * 4096, 2)
    policies = document(
        fails_open("brief", priority=1, match=to_port("udp", 53), expires=int(time.time()) + 30),
        fails_open("many", priority=2, match=to_port("udp", *ports)),
        tenants=[tenant("lax", "10.1.0.0/24", fails_open("all", match=to_port("udp", 54)))],
        default="deny",
    )
    device, wire, numbers = watched(lab, policies), Wire(lab), itertools.count(1)
    device.process.await_output("keeps the flows of 2 later ones closed")
    assert device.process.stop() == 0

    def passes(port: int) -> bool:
        frame = ip_frame("198.51.100.77", "10.1.0.77", UDP, udp(next(numbers), port))
        return bool(wire.passed("outside", [frame], arp(next(numbers))))

    assert passes(53) and not passes(54)
    assert sum(map(passes, ports[:2])) + sum(map(passes, ports[-2:])) == 3
    eventually(lambda: not passes(53), "the policy to expire")


def random_policies(dice: random.Random) -> list[Json]:
    choices: Json = {
        "protocol": ["udp", "tcp"],
        "source": ["10.1.0.0/25", "198.51.100.0/24", "fd00:1::/64", "2001:db8::64/126"],
        "destination": [["10.0.0.0/8", "fd00::/16"], ["198.51.100.96/28", "2001:db8::/65"]],
        "sourcePorts": ["1000-1200"],
        "destinationPorts": [80, "80-443"],
        "vlan": [0, 20, 30],
        "direction": ["inbound", "outbound"],
    }
    return [
        policy(
            f"p{number}",
            *dice.choice([[], [], [DENY]]),
            priority=number,
            onFailure=dice.choice(["open", "open", "closed"]),
            match={k: dice.choice(choices[k]) for k in dice.sample(sorted(choices), 2)},
        )
        for number in range(5)
    ]


def random_openings(dice: random.Random, port: str) -> list[bytes]:
    near = ["10.1.0.100", "10.1.0.200", "10.2.0.100", "10.3.0.100", "fd00:1::64", "fd00:2::64"]
    tags = [[], [(DOT1Q, 20)], [(DOT1Q, 30)], [(DOT1AD, 20), (DOT1Q, 30)], [(DOT1Q, 0xA000)]]
    frames = []
    for source_port in range(1000, 1400):
        inner, host = dice.choice(near), dice.choice([100, 120])
        outer = f"2001:db8::{host:x}" if ":" in inner else f"198.51.100.{host}"
        source, destination = (inner, outer) if port == "inside" else (outer, inner)
        ports = source_port, dice.choice([80, 443, 444])
        protocol, data = dice.choice([(UDP, udp(*ports)), (TCP, tcp(*ports, Flag.SYN))])
        frames.append(tagged(ip_frame(source, destination, protocol, data), *dice.choice(tags)))
    return frames


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in (1, 2, 3))])
def test_it_passes_what_the_engine_would_if_all_that_fails_closed_were_denied(
    lab: Lab, seed: int
) -> None:
    dice = random.Random(seed)
    scopes = [
        ["10.1.0.0/24", "10.1.0.64/26", "fd00:1::/64"],
        ["10.2.0.0/24", "fd00:2::/64", {"prefix": "10.1.0.0/25", "vlan": 20}],
    ]
    lists = [random_policies(dice)[:2], random_policies(dice), random_policies(dice)]
    frames = {port: random_openings(dice, port) for port in ("inside", "outside")}

    def policies() -> Json:
        tenants = [{"name": f"t{n}", "scope": scopes[n], "policies": lists[n + 1]} for n in (0, 1)]
        return document(*lists[0], tenants=tenants, default="deny")

    assert watched(lab, policies()).process.stop() == 0
    wire = Wire(lab)
    by_kernel = {port: sorted(wire.passed(port, frames[port], arp(0))) for port in frames}

    for each in itertools.chain(*lists):
        each["chain"] = each["chain"] if each["onFailure"] == "open" else [DENY]
    device, wire = Agent(lab, policies(), *PATIENT), Wire(lab)
    for port in frames:
        wire.passed(port, frames[port], arp(1))
    assert device.process.stop() == 0

    assert all(0 < len(by_kernel[port]) < len(frames[port]) for port in frames)
    eventually(
        lambda: all(len(wire.arrived(p, frames[p])) >= len(by_kernel[p]) for p in frames),
        "the engine's frames",
    )
    assert {port: sorted(wire.arrived(port, frames[port])) for port in frames} == by_kernel
