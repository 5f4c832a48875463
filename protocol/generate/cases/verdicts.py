from dataclasses import replace

from ..case import DENY, IDS, SFW, TO_IDS, Case, case, entry
from ..frames import TCP, End, inbound, outbound
from .parse import solicitation

OPEN = "ESTABLISHED"
FAR = 5_000_000
FTP = entry(1, SFW, IDS, protocol=TCP, opener="inside", serverPorts=[21, 21])


def again(client: End, server: End) -> tuple[End, End]:
    """The same ports, with other sequence numbers."""
    isns = (client.isns[0] + FAR, client.isns[1] + FAR)
    return replace(client, isns=isns), replace(server, isns=isns[::-1])


@case
def a_dropped_flow_stays_dropped_until_its_ports_are_used_again(it: Case) -> None:
    it.tables(entry(1, IDS))
    client, server = outbound()
    it.verdict("DROP_FLOW", it.connects(client, server, 1, TO_IDS))
    for packet in (server.tcp("A", 1, 1), client.tcp("R", 1), client.tcp("S", 0)):
        it.drops(packet, "flow", 1)
        it.wait(400)
    it.passes(client.tcp("S", 2 * FAR), 1, "SYN_SENT", TO_IDS)
    it.drops(client.tcp("A", 1, 1, b"again"), "flow", 1)
    it.connects(*outbound("10.1.0.5:40001"), 1, TO_IDS)
    it.connects(*again(client, server), 1, TO_IDS)


@case
def a_verdict_on_neighbour_discovery_reaches_no_flow(it: Case) -> None:
    it.tables(entry(1, IDS))
    it.passes(solicitation(hop_limit=64), 1, path=TO_IDS)
    it.verdict("DROP_FLOW", it.passes(solicitation(), 1, path=TO_IDS))
    it.passes(solicitation(hop_limit=64), 1, path=TO_IDS)


@case
def a_dropped_udp_flow_ends_when_it_falls_silent(it: Case) -> None:
    it.tables(entry(1, IDS))
    client, server = outbound()
    it.verdict("DROP_FLOW", it.passes(client.udp(), 1, path=TO_IDS))
    it.drops(server.udp(), "flow", 1)
    it.wait(31)
    it.passes(client.udp(), 1, path=TO_IDS)


@case
def audit_ignores_drop_flow(it: Case) -> None:
    it.tables(entry(1, IDS, audit=True))
    client, _ = outbound()
    it.verdict("DROP_FLOW", it.passes(client.udp(), 1, path=TO_IDS))
    it.passes(client.udp(), 1, path=TO_IDS)
    it.tables(entry(1, IDS))
    it.passes(client.udp(), 1, path=TO_IDS)


@case
def a_bypassed_flow_still_meets_the_header_halves(it: Case) -> None:
    it.tables(entry(1, SFW, IDS))
    client, server = outbound()
    it.verdict("BYPASS_FLOW", it.connects(client, server, 1, TO_IDS))
    it.passes(server.tcp("A", 1, 1, b"data"), 1, OPEN)
    it.drops(server.tcp("A", FAR, 1, b"data"), "state", 1)
    it.tables(entry(2, DENY))
    it.drops(client.tcp("A", 1, 5), "policy", 2)
    it.tables(entry(1, SFW, IDS))
    it.connects(*again(client, server), 1, TO_IDS, resumed=False)


@case
def a_bypass_does_not_undo_a_drop(it: Case) -> None:
    it.tables(entry(1, IDS))
    client, _ = outbound()
    first, second = (it.passes(client.udp(), 1, path=TO_IDS) for _ in range(2))
    it.verdict("DROP_FLOW", first)
    it.verdict("BYPASS_FLOW", second)
    it.drops(client.udp(), "flow", 1)


@case
def a_late_verdict_does_not_reach_the_next_connection_on_its_ports(it: Case) -> None:
    it.tables(entry(1, SFW, IDS))
    client, server = outbound()
    old = it.connects(client, server, 1, TO_IDS)
    it.passes(client.tcp("R", 1), 1, "RESET", TO_IDS)
    client, server = again(client, server)
    it.connects(client, server, 1, TO_IDS)
    for kind in ("BYPASS_FLOW", "DROP_FLOW"):
        it.verdict(kind, old)
        it.passes(client.tcp("A", 1, 1, b"data"), 1, OPEN, TO_IDS)


@case
def a_verdict_on_a_rival_syn_or_its_reset_leaves_the_live_connection_alone(it: Case) -> None:
    it.tables(entry(1, SFW, IDS))
    client, server = outbound()
    it.connects(client, server, 1, TO_IDS)
    it.passes(client.tcp("A", 1, 1, b"data"), 1, OPEN, TO_IDS)
    it.wait(1)
    syn = it.passes(client.tcp("S", 3), 1, "SYN_SENT", TO_IDS)
    reset = it.passes(server.tcp("RA", 0, 4), 1, "RESET", TO_IDS)
    for step in (syn, reset):
        it.verdict("DROP_FLOW", step)
        it.passes(client.tcp("A", 5, 1), 1, OPEN, TO_IDS)


@case
def two_ends_with_the_same_address_and_port_have_one_flow(it: Case) -> None:
    it.tables(entry(1, IDS))
    client, server = outbound("10.1.0.5:53", "10.1.0.5:53")
    it.passes(client.udp(), 1, path=TO_IDS)
    it.verdict("DROP_FLOW", it.passes(server.udp(), 1, path=TO_IDS))
    it.drops(client.udp(), "flow", 1)


def expect(it: Case, port: int, server_listens: bool = True) -> None:
    control = it.connects(*outbound(server="198.51.100.7:21"), 1, TO_IDS)
    it.verdict("EXPECT", control, protocol=TCP, server_port=port, server_listens=server_listens)


@case
def a_pinhole_admits_one_flow_between_the_same_addresses(it: Case) -> None:
    it.tables(FTP, entry(2, DENY))
    expect(it, 5000)
    client, server = outbound("10.1.0.5:40001", "198.51.100.7:5000")
    it.drops(client.udp(), "policy", 2)
    it.drops(outbound("10.1.0.6:40001", "198.51.100.7:5000")[0].tcp("S", 0), "policy", 2)
    it.drops(outbound("10.1.0.5:40001", "198.51.100.7:5001")[0].tcp("S", 0), "policy", 2)
    it.drops(inbound("198.51.100.7:20", "10.1.0.5:5000")[0].tcp("S", 0), "policy", 2)
    it.connects(client, server, 1, TO_IDS)
    it.drops(outbound("10.1.0.5:40002", "198.51.100.7:5000")[0].tcp("S", 0), "policy", 2)


@case
def a_flow_through_a_pinhole_follows_the_entry_of_its_parent(it: Case) -> None:
    it.tables(FTP, entry(2, DENY))
    expect(it, 5000, server_listens=False)
    client, server = inbound("198.51.100.7:20", "10.1.0.5:5000")
    it.connects(client, server, 1, TO_IDS)
    it.tables(FTP | {"fid": 3}, entry(2, DENY))
    it.passes(server.tcp("A", 1, 1, b"data"), 3, OPEN, TO_IDS)
    it.tables(entry(4, DENY, serverPorts=[5000, 5000]), FTP)
    it.drops(client.tcp("A", 1, 5), "policy", 4)
    it.tables(entry(2, DENY))
    it.drops(client.tcp("A", 1, 5), "policy", 2)


@case
def a_pinhole_closes_with_time_or_with_its_parent(it: Case) -> None:
    it.tables(FTP, entry(2, DENY))
    syn = outbound("10.1.0.5:40001", "198.51.100.7:5000")[0].tcp("S", 0)
    expect(it, 5000)
    it.wait(61)
    it.drops(syn, "policy", 2)
    client, _ = outbound(server="198.51.100.7:21")
    control = it.passes(client.tcp("A", 1, 1, b"PASV"), 1, OPEN, TO_IDS)
    it.verdict("EXPECT", control, protocol=TCP, server_port=5000, server_listens=True)
    it.verdict("DROP_FLOW", control)
    it.drops(syn, "policy", 2)
