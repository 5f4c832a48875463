from dataclasses import replace

from ..case import ALLOW, DENY, IDS, MIRROR, SFW, TO_IDS, Case, Json, case, entry
from ..frames import GRE, TCP, UDP, Packet, Raw, inbound, link, outbound

ARP, LLDP, LACP, APPLETALK = link(0x0806), link(0x88CC), link(0x8809), link(0x809B)
STP = link(38, b"\x42\x42\x03" + bytes(35))
DNS: Json = {"protocol": UDP, "serverPorts": [53, 53]}
VXLAN: Json = {"protocol": UDP, "serverPorts": [4789, 4789]}


def solicitation(hop_limit: int = 255) -> Packet:
    host, _ = outbound("[fe80::1]:0", "[ff02::1:ff00:2]:0")
    return replace(host.icmp(135, data=bytes(16)), ttl=hop_limit)


def tcp_with_a_short_header() -> Packet:
    packet = outbound()[0].tcp("S", 0)
    return replace(packet, data=packet.data[:12] + b"\x40" + packet.data[13:])


@case
def link_control_passes_whatever_the_entries_say(it: Case) -> None:
    it.tables(entry(1, DENY), otherFrames="deny")
    for frame in (ARP, LLDP, LACP, STP):
        it.passes(frame, None)
    it.passes(solicitation(), None)
    it.drops(solicitation(hop_limit=254), "policy", 1)
    it.drops(APPLETALK, "not_ip")


@case
def link_control_can_be_denied(it: Case) -> None:
    it.tables(entry(1), linkControl="deny")
    for frame in (ARP, LLDP, LACP, STP):
        it.drops(frame, "not_ip")
    it.drops(solicitation(), "not_ip")
    it.passes(APPLETALK, None)


@case
def neighbour_discovery_is_still_inspected(it: Case) -> None:
    it.tables(entry(1, SFW, IDS))
    it.passes(solicitation(), 1, path=TO_IDS)


@case
def a_malformed_frame_is_dropped_unless_no_entry_can_drop(it: Case) -> None:
    it.tables(entry(1, IDS))
    it.drops(tcp_with_a_short_header(), "malformed", 1)
    it.drops(link(0x0800, bytes(40)), "malformed")
    it.tables(entry(1, IDS, audit=True))
    it.passes(tcp_with_a_short_header(), 1, path=TO_IDS, drop_reason="drop.malformed", audited=True)
    it.tables(entry(1, MIRROR))
    it.passes(tcp_with_a_short_header(), 1, path=TO_IDS)


@case
def options_tags_and_extension_headers_hide_no_port(it: Case) -> None:
    it.tables(entry(1, DENY, serverPorts=[80, 80]), entry(2))
    plain = outbound()[0].tcp("S", 0)
    ipv6 = outbound("[2001:db8::5]:40000", "[2001:db8:1::7]:80")[0].tcp("S", 0)
    it.drops(replace(plain, options=b"\x01" * 40), "policy", 1)
    it.drops(replace(plain, vlans=(10, 20)), "policy", 1)
    it.drops(replace(plain, vlans=(10, 20, 30)), "policy", 1)
    it.drops(ipv6, "policy", 1)
    it.drops(replace(ipv6, options=bytes(6)), "policy", 1)


@case
def a_frame_that_bears_metadata_is_ordinary_traffic(it: Case) -> None:
    it.tables(entry(1, ALLOW, protocol=TCP), entry(2, DENY), otherFrames="deny")
    start = "025041535300 0200 00000000 0800 45000032 0000000000 fd 0000 00000000 00000000 01 01"
    claims_fid_1 = bytes.fromhex(start + "0000 0000 00000000 0000 000001").ljust(64, b"\0")
    it.drops(Raw(claims_fid_1 + inbound()[0].tcp("S", 0).raw().data, True), "policy", 2)
    batch = bytes.fromhex("025041535301 025041535300 88b5 01 02 01")
    it.drops(Raw(batch.ljust(64, b"\0"), True), "not_ip")


@case
def every_layer_of_a_tunnel_is_judged(it: Case) -> None:
    it.tables(
        entry(1, DENY, serverPorts=[23, 23]),
        entry(2, DENY, server="203.0.113.66/32"),
        entry(3, **VXLAN),
        entry(4, protocol=GRE),
        entry(5, SFW, vni=7),
        entry(6, protocol=TCP),
    )
    near, _ = outbound("192.0.2.1:50000", "203.0.113.1:4789")
    far, _ = inbound("203.0.113.1:50001", "192.0.2.1:4789")
    denied, _ = outbound("192.0.2.1:50000", "203.0.113.66:4789")
    client, server = outbound()
    telnet = outbound(server="198.51.100.7:23")[0].tcp("S", 0)
    it.drops(near.vxlan(7, telnet), "policy", 1)
    it.drops(near.gre(telnet), "policy", 1)
    it.drops(denied.vxlan(7, client.tcp("S", 0)), "policy", 2)
    it.drops(far.vxlan(7, server.tcp("SA", 0, 1)), "state", 5)
    it.passes(near.vxlan(7, client.tcp("S", 0)), 5, "SYN_SENT", network_at=64, payload_at=104)
    it.passes(far.vxlan(7, server.tcp("SA", 0, 1)), 5, "SYN_RECEIVED")
    it.passes(near.gre(client.tcp("S", 0)), 6, "SYN_SENT")


@case
def a_first_fragment_is_judged_by_its_ports(it: Case) -> None:
    it.tables(entry(1, DENY, **DNS), entry(2))
    for client, _ in (
        outbound(server="198.51.100.7:53"),
        outbound("[2001:db8::5]:40000", "[2001:db8:1::7]:53"),
    ):
        it.drops(client.udp(bytes(40)).fragments(16)[0], "policy", 1)


@case
def later_fragments_cannot_carry_a_datagram_round_a_deny(it: Case) -> None:
    it.tables(
        entry(1, DENY, serverPorts=[80, 80]), entry(2, DENY, server="203.0.113.0/24"), entry(3)
    )
    client, _ = outbound()
    first, second, third = client.udp(bytes(40)).fragments(16)
    it.passes(third, 3)
    it.passes(second, 3)
    it.drops(first, "policy", 1)
    # No piece of this one shows a whole TCP header.
    first, second, third = client.tcp("S", 0).fragments(8)
    it.passes(first, 3)
    it.passes(second, 3)
    it.drops(third, "policy", 1)


@case
def a_later_fragment_is_dropped_if_no_entry_could_allow_it(it: Case) -> None:
    it.tables(entry(1, **DNS), entry(2, DENY))
    client, _ = inbound()
    it.drops(client.tcp("A", 1, 1, bytes(40)).fragments(24)[1], "policy", 2)
    it.passes(client.udp(bytes(40)).fragments(16)[1], 1)


@case
def a_fragmented_reply_passes_a_default_deny(it: Case) -> None:
    it.tables(entry(1, SFW, IDS, opener="inside", **DNS), entry(2, DENY))
    client, server = outbound(server="198.51.100.7:53")
    it.drops(server.udp(bytes(40)).fragments(16, name=6)[0], "policy", 2)
    it.passes(client.udp(), 1, path=TO_IDS)
    first, second, third = server.udp(bytes(40)).fragments(16)
    it.passes(first, 1, path=TO_IDS)
    it.passes(replace(second, to_client=False), 1, path=TO_IDS)
    it.passes(third, 1, path=TO_IDS)


@case
def a_fragment_that_contradicts_another_is_dropped(it: Case) -> None:
    it.tables(entry(1, SFW))
    client, _ = outbound()
    it.passes(client.udp(b"a" * 40).fragments(16)[1], 1)
    it.drops(client.udp(b"b" * 40).fragments(16)[1], "conflict", 1)


@case
def the_hint_gives_the_payload_offset_and_the_method(it: Case) -> None:
    it.tables(entry(1, IDS))
    client, server = outbound(vlans=(10,))
    it.connects(client, server, 1, TO_IDS, http_method="NONE")
    offsets = {"network_at": 18, "transport_at": 38, "payload_at": 58}
    methods = ["GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"]
    starts = {f"{name} /": name for name in methods} | {"GETS /": "NONE", "get /": "NONE"}
    for start, method in starts.items():
        request = client.tcp("A", 1, 1, start.encode())
        it.passes(request, 1, "ESTABLISHED", TO_IDS, http_method=method, **offsets)
    it.passes(client.udp(b"GET /"), 1, path=TO_IDS, http_method="NONE", payload_at=46)
