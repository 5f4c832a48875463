"""What each part of a policy does to live traffic."""

import errno
import socket

import pytest

from demo import engine
from demo.packets import Connection, Endpoint, Flag, Side, udp_frame
from tests.command_line import pcap, write
from tests.live import traffic
from tests.live.device import AGENT, Agent, Engine
from tests.live.lab import NEIGHBOUR, SERVER, SERVER6, Lab
from tests.live.policies import (
    ALERT_MARKER,
    DENY,
    DROP_MARKER,
    IDS,
    INSPECT_ALL,
    MARKER,
    NO_GRACE,
    PATIENT,
    SFW,
    document,
    policy,
    tenant,
    to_port,
)
from tests.live.traffic import PHANTOM_CLIENT, PHANTOM_SERVER, Tap, tagged

pytestmark = pytest.mark.xdp("long")

OUTSIDER = Endpoint.parse(f"{PHANTOM_CLIENT}:4000")
INSIDER = Endpoint.parse(f"{PHANTOM_SERVER}:80")
REJECT_MARKER = DROP_MARKER.replace("drop", "reject")


@pytest.mark.parametrize("address", [SERVER, SERVER6])
@pytest.mark.xdp("always")
def test_reject_resets_both_ends_of_a_connection(lab: Lab, address: str) -> None:
    Agent(lab, INSPECT_ALL, *PATIENT, rules=DROP_MARKER.replace("drop", "rejectboth"))
    ends = traffic.tcp(lab, 7000, address)
    ends.converse()
    ends.client.sendall(MARKER)
    for end in ends:
        with pytest.raises(ConnectionResetError):
            end.recv(100)


@pytest.mark.parametrize("address, error", [(SERVER, errno.EHOSTUNREACH), (SERVER6, errno.EACCES)])
def test_reject_answers_a_datagram_with_icmp(lab: Lab, address: str, error: int) -> None:
    Agent(lab, INSPECT_ALL, *PATIENT, rules=REJECT_MARKER)
    ends = traffic.udp(lab, 7000, address)
    ends.converse()
    ends.client.send(MARKER)
    with pytest.raises(OSError) as refusal:
        ends.client.recv(100)
    assert refusal.value.errno == error
    assert traffic.waiting(ends.server) == b""


@pytest.mark.xdp("always")
def test_both_vlan_tags_survive_and_the_outer_picks_the_tenant(lab: Lab) -> None:
    tenants = [
        tenant("watchful", "10.1.0.0/24", policy("watch", IDS), vlan=10),
        tenant("closed", "10.1.0.0/24", policy("nothing", DENY), vlan=20),
    ]
    device = Agent(lab, document(tenants=tenants), *PATIENT, rules=ALERT_MARKER)
    near, far = Tap(lab.client), Tap(lab.server)
    datagram = udp_frame(OUTSIDER, INSIDER, MARKER)
    watched = tagged(datagram, (0x88A8, 0xA000 | 10), (0x8100, 0x2000 | 20))
    denied = tagged(datagram, (0x88A8, 20), (0x8100, 10))
    near.send([denied, watched])

    far.await_frame(watched)
    alert = device.await_alert(1)
    assert (alert["vlan"], alert["pass"]["tenant"]) == ([10, 20], "watchful")
    device.await_count("tenants", "closed", "dropped", "drop.policy")
    assert denied not in far.frames()

    tables = lab.write("tables.json", lab.device.run(AGENT, "compile", lab.folder / "policy.yaml"))
    capture, written = (
        write(lab.folder / "in.pcap", pcap([denied, watched])),
        lab.folder / "out.pcap",
    )
    files = capture, lab.folder / "local.rules", lab.folder / "replay"
    [replayed] = engine.inspect(*files, "--tables", tables, "-w", written).checked().alerts
    assert all(replayed[key] == alert[key] for key in ("vlan", "pass", "alert"))
    assert written.read_bytes()[40:] == watched


def test_a_source_outside_its_segments_scope_is_spoofed(lab: Lab) -> None:
    tenants = [tenant("one", "10.1.0.0/24", vlan=10), tenant("two", "10.2.0.0/24", vlan=20)]
    device = Agent(lab, document(tenants=tenants))
    near, far = Tap(lab.server), Tap(lab.client)
    datagram = udp_frame(INSIDER, OUTSIDER, b"hello")
    honest, spoofed = tagged(datagram, (0x8100, 10)), tagged(datagram, (0x8100, 20))
    near.send([spoofed, honest])
    far.await_frame(honest)
    device.await_count("dropped", "drop.spoofed")
    assert spoofed not in far.frames()


def test_sfw_drops_what_fits_no_state(lab: Lab) -> None:
    device = Agent(lab, document(policy("stateful", SFW)), *NO_GRACE)
    near, far = Tap(lab.client), Tap(lab.server)
    strays = [
        Connection(OUTSIDER._replace(port=port), INSIDER).segment(Side.CLIENT, flags)
        for port, flags in enumerate([Flag.ACK, Flag.SYN | Flag.ACK, Flag.FIN, Flag.RST], 4000)
    ]
    near.send(strays)
    traffic.tcp(lab, 7000).converse()
    device.await_count("dropped", "drop.state", at_least=len(strays))
    assert not set(strays) & set(far.frames())


def test_audit_logs_and_counts_what_it_lets_pass(lab: Lab) -> None:
    audited = document(
        policy("no-9000", DENY, priority=1, match=to_port("udp", 9000), audit=True),
        policy("rest", SFW, IDS, audit=True),
    )
    device = Agent(lab, audited, *PATIENT, rules=REJECT_MARKER)
    traffic.udp(lab, 9000).deliver()
    ends = traffic.tcp(lab, 7000)
    ends.deliver(MARKER)
    ends.converse()

    assert device.await_alert(1)["alert"]["action"] == "allowed"
    device.await_count("audited", "drop.policy")
    device.await_count("audited", "drop.rule")
    assert device.stats()["dropped"] == {}


def test_a_mirror_alerts_where_an_inline_tenant_drops(lab: Lab) -> None:
    tenants = [
        tenant("inline", "10.1.0.0/24", policy("ips", IDS)),
        tenant("mirror", "10.2.0.0/24", policy("ids", IDS | {"mode": "mirror"})),
    ]
    device = Agent(lab, document(tenants=tenants), *PATIENT, rules=DROP_MARKER)
    guarded = traffic.udp(lab, 9000)
    guarded.client.send(MARKER)
    traffic.udp(lab, 9000, NEIGHBOUR).deliver(MARKER)
    device.await_count("alerts", at_least=2)
    assert device.process.stop() == 0
    actions = {event["pass"]["tenant"]: event["alert"]["action"] for event in device.events()}
    assert actions == {"inline": "blocked", "mirror": "allowed"}
    assert traffic.waiting(guarded.server) == b""


def connection_from_before(lab: Lab) -> traffic.Ends:
    earlier = Engine(lab, "-S", lab.write("earlier.rules", ALERT_MARKER))
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    traffic.await_acknowledgement(ends.server)
    assert earlier.process.stop() == 0
    return ends


@pytest.mark.parametrize("loose", [False, True], ids=["grace", "loose"])
def test_a_connection_from_before_the_start_goes_on_and_is_inspected(lab: Lab, loose: bool) -> None:
    ends = connection_from_before(lab)
    stateful = document(policy("all", SFW | {"loose": loose}, IDS))
    device = Agent(lab, stateful, *PATIENT, *(NO_GRACE if loose else ()), rules=DROP_MARKER)
    ends.converse()
    ends.client.sendall(MARKER)
    device.await_count("dropped", "drop.rule")
    assert traffic.waiting(ends.server) == b""


def test_without_grace_a_connection_from_before_the_start_is_dropped(lab: Lab) -> None:
    ends = connection_from_before(lab)
    device = Agent(lab, INSPECT_ALL, *NO_GRACE, rules=DROP_MARKER)
    ends.client.sendall(b"hello")
    device.await_count("dropped", "drop.state")
    assert traffic.waiting(ends.server) == b""


@pytest.mark.xdp("never")
def test_a_listener_alerts_on_what_its_host_sends_and_receives(lab: Lab) -> None:
    lab.device.ip(
        "link add bridge0 up type bridge",
        "link set inside master bridge0",
        "link set outside master bridge0",
    )
    device = Agent(lab, INSPECT_ALL, rules=DROP_MARKER, ports=("-i", "inside"))
    ends = traffic.tcp(lab, 7000)
    ends.deliver(MARKER[:4])
    ends.deliver(MARKER[4:])
    ends.converse()
    assert device.await_alert(1)["alert"]["action"] == "allowed"


@pytest.mark.xdp("never")
def test_a_listener_on_loopback_alerts_once(lab: Lab) -> None:
    lab.device.ip("link set lo up")
    device = Engine(lab, "-S", lab.write("local.rules", ALERT_MARKER), ports=("-i", "lo"))
    both = lab.device.socket(kind=socket.SOCK_DGRAM)
    both.bind(("127.0.0.1", 9000))
    both.sendto(MARKER, ("127.0.0.1", 9000))
    device.await_alert(1)
    assert device.process.stop() == 0
    assert (len(device.events()), device.summary()["packets"]) == (1, 1)
