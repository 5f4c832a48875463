from dataclasses import replace

from ..case import ALLOW, DENY, DLP, IDS, MIRROR, SFW, TO_IDS, TO_OUTSIDE, Case, case, entry
from ..frames import GRE, TCP, UDP, as_client, error_about, inbound, outbound


@case
def the_best_priority_wins_whatever_the_fid(it: Case) -> None:
    it.tables(entry(1048575, DENY, serverPorts=[80, 80]), entry(0, protocol=UDP), entry(5, DENY))
    it.drops(outbound()[0].udp(), "policy", 1048575)
    it.passes(outbound(server="198.51.100.7:81")[0].udp(), 0)


@case
def a_packet_without_an_entry_is_dropped(it: Case) -> None:
    it.tables()
    it.drops(outbound()[0].udp(), "no_entry")
    it.tables(entry(1, protocol=TCP))
    it.drops(outbound()[0].udp(), "no_entry")


@case
def prefixes_and_ranges_include_both_their_ends(it: Case) -> None:
    it.tables(entry(1, client="10.1.0.0/24", clientPorts=[1000, 2000], serverPorts=[80, 99]))
    for client, port in (("10.1.0.0:1000", 80), ("10.1.0.255:2000", 99)):
        it.passes(outbound(client, f"198.51.100.7:{port}")[0].udp(), 1)
    for client, port in (
        ("10.0.255.255:1000", 80),
        ("10.1.1.0:1000", 80),
        ("10.1.0.1:999", 80),
        ("10.1.0.1:2001", 80),
        ("10.1.0.1:1000", 79),
        ("10.1.0.1:1000", 100),
    ):
        it.drops(outbound(client, f"198.51.100.7:{port}")[0].udp(), "no_entry")


@case
def a_prefix_matches_only_its_family_and_ports_only_what_has_them(it: Case) -> None:
    it.tables(
        entry(1, server="::/0"), entry(2, serverPorts=[0, 65535]), entry(3, client="0.0.0.0/0")
    )
    it.passes(outbound("[::10.1.0.5]:1", "[::198.51.100.7]:2")[0].udp(), 1)
    it.passes(outbound()[0].udp(), 2)
    it.passes(outbound()[0].icmp(8), 3)


@case
def vlan_is_the_outer_tag_and_zero_matches_untagged(it: Case) -> None:
    it.tables(entry(1, vlan=10), entry(2, vlan=0), entry(3))
    for vlans, fid in (((10,), 1), ((10, 20), 1), ((20, 10), 3), ((), 2), ((0,), 2)):
        it.passes(outbound(vlans=vlans)[0].udp(), fid)


@case
def the_path_holds_the_payload_halves(it: Case) -> None:
    chains = [(ALLOW, SFW), (IDS, SFW, ALLOW), (MIRROR,), (DLP,), (MIRROR, DLP), (IDS, DENY)]
    it.tables(*(entry(fid, *chain, vlan=fid) for fid, chain in enumerate(chains, 1)))
    on = {vlan: outbound(vlans=(vlan,))[0].udp() for vlan in range(1, 7)}
    it.passes(on[1], 1, wants_verdict=False)
    it.passes(on[2], 2, path=TO_IDS, wants_verdict=True)
    it.passes(on[3], 3, path=TO_IDS, wants_verdict=False)
    it.passes(on[4], 4, path=TO_OUTSIDE, wants_verdict=True)
    it.passes(on[5], 5, path=TO_IDS | TO_OUTSIDE, wants_verdict=True)
    it.drops(on[6], "policy", 6)


@case
def a_reply_passes_because_the_flow_remembers_its_opener(it: Case) -> None:
    it.tables(entry(1, opener="inside"), entry(2, DENY))
    client, server = outbound()
    it.drops(server.udp(), "policy", 2)
    it.passes(client.udp(), 1)
    it.passes(server.udp(), 1)
    it.drops(server.ip(50), "policy", 2)
    it.passes(client.ip(50), 1)
    it.passes(server.ip(50), 1)
    it.drops(server.ip(GRE), "policy", 2)
    it.connects(client, server, 1)


@case
def a_denied_packet_creates_no_state(it: Case) -> None:
    it.tables(entry(1, DENY, opener="outside"), entry(2))
    client, server = inbound()
    it.drops(client.udp(), "policy", 1)
    it.passes(as_client(server.udp()), 2)


@case
def the_same_tuple_in_another_segment_or_by_the_other_port_is_another_flow(it: Case) -> None:
    it.tables(entry(1, serverPorts=[80, 80]), entry(2, DENY))
    client, server = outbound(vlans=(10, 20))
    it.passes(client.udp(), 1)
    for vlans in ((), (10,), (10, 21), (11, 20)):
        it.drops(replace(server.udp(), vlans=vlans), "policy", 2)
    it.drops(replace(server.udp(), from_outside=False), "policy", 2)
    it.passes(server.udp(), 1)


@case
def a_new_deny_cuts_an_open_connection(it: Case) -> None:
    it.tables(entry(1, SFW))
    client, server = outbound()
    it.connects(client, server, 1)
    it.tables(entry(1, DENY, serverPorts=[80, 80]), entry(2, SFW))
    it.drops(client.tcp("A", 1, 1, b"x"), "policy", 1)
    it.drops(server.tcp("A", 1, 1, b"x"), "policy", 1)
    it.tables(entry(3, SFW))
    it.passes(client.tcp("A", 1, 1, b"x"), 3, "ESTABLISHED")


@case
def without_a_handshake_the_better_entry_of_both_orientations_wins(it: Case) -> None:
    it.tables(
        entry(1, DENY, serverPorts=[50000, 50000]), entry(2, serverPorts=[60000, 60000]), entry(3)
    )
    client, server = outbound(server="198.51.100.7:50000")
    it.drops(client.tcp("A", 1, 1), "policy", 1)
    it.drops(server.tcp("A", 1, 1), "policy", 1)
    it.drops(client.tcp("SA", 0, 1), "policy", 1)
    client, server = outbound(server="198.51.100.7:60000")
    it.passes(server.tcp("A", 1, 1), 2, "ESTABLISHED")
    it.passes(client.tcp("A", 1, 1), 2, "ESTABLISHED")
    # With one entry for both, the lower port is the server's.
    it.passes(outbound()[1].tcp("A", 1, 1), 3, "ESTABLISHED")


@case
def a_bare_syn_is_always_its_senders_own(it: Case) -> None:
    it.tables(entry(1, opener="inside"), entry(2, DENY))
    client, server = outbound("10.1.0.5:22")
    it.passes(server.tcp("A", 1, 1), 1, "ESTABLISHED")
    for flags in ("S", "SF", "SP", "SR"):
        it.drops(server.tcp(flags, 0), "policy", 2)
    it.connects(client, server, 1)
    it.drops(server.tcp("S", 0), "policy", 2)
    it.passes(client.tcp("R", 1), 1, "RESET")
    it.drops(server.tcp("S", 0), "policy", 2)


@case
def a_ping_does_not_let_its_target_ping_back(it: Case) -> None:
    it.tables(entry(1, SFW, opener="inside"), entry(2, DENY))
    for (client, server), request, reply in (
        (outbound(), 8, 0),
        (outbound("[2001:db8::5]:0", "[2001:db8:1::7]:0"), 128, 129),
    ):
        it.drops(server.icmp(reply), "state", 1)
        it.passes(client.icmp(request), 1)
        it.drops(server.icmp(request), "policy", 2)
        it.passes(server.icmp(reply), 1)


@case
def an_icmp_error_goes_with_the_flow_that_it_quotes(it: Case) -> None:
    it.tables(entry(1, SFW, IDS, opener="inside"), entry(2, DENY))
    for (client, server), router, ping in (
        (outbound(), "192.0.2.1", 8),
        (outbound("[2001:db8::5]:40000", "[2001:db8:1::7]:80"), "2001:db8:2::1", 128),
    ):
        data = client.tcp("A", 1, 1, bytes(20))
        it.drops(error_about(data, router), "policy", 2)
        it.connects(client, server, 1, TO_IDS)
        it.passes(error_about(data, router), 1, "ESTABLISHED", TO_IDS)
        it.drops(replace(error_about(data, router), destination=router), "policy", 2)
        it.passes(client.icmp(ping), 1, path=TO_IDS)
        it.passes(error_about(client.icmp(ping), router), 1, path=TO_IDS)


@case
def an_icmp_error_about_no_flow_fits_no_state(it: Case) -> None:
    it.tables(entry(1, SFW))
    it.drops(error_about(outbound()[0].udp(), "192.0.2.1"), "state", 1)


@case
def audit_reports_a_drop_and_forwards_the_packet(it: Case) -> None:
    it.tables(
        entry(1, DENY, IDS, audit=True, protocol=UDP, opener="inside"),
        entry(2, SFW, audit=True, protocol=TCP),
        entry(3, DENY),
    )
    client, server = outbound()
    for packet in (client.udp(), server.udp()):
        it.passes(packet, 1, path=TO_IDS, drop_reason="drop.policy", audited=True)
    for packet in (client.tcp("A", 1, 1), server.tcp("A", 1, 1)):
        it.passes(packet, 2, drop_reason="drop.state", audited=True)
    it.connects(client, server, 2, audited=False)
