from dataclasses import replace

from ..case import DENY, SFW, Case, case, entry, tenant
from ..frames import error_about, inbound, outbound

TWO = [tenant(1, "10.1.0.0/24", "10.1.0.0/28", "2001:db8::/48"), tenant(2, "10.2.0.0/24")]
EACH = [entry(1, tenant=1), entry(2, tenant=2), entry(9)]


@case
def a_flow_belongs_to_the_tenant_of_its_inside_end(it: Case) -> None:
    it.tables(*EACH, tenants=TWO)
    it.passes(outbound("10.1.0.200:1")[0].udp(), 1, tenant=1)
    it.passes(inbound(server="10.2.0.5:80")[0].udp(), 2, tenant=2)
    it.passes(inbound("[2001:db8:1::7]:1", "[2001:db8::5]:80")[0].udp(), 1, tenant=1)
    it.passes(inbound("10.1.0.5:1", "10.3.0.5:80")[0].udp(), 9, tenant=0)


@case
def the_operators_entries_match_every_tenant(it: Case) -> None:
    it.tables(entry(3, DENY, serverPorts=[80, 80]), *EACH, tenants=TWO)
    it.drops(outbound()[0].udp(), "policy", 3, tenant=1)


@case
def traffic_between_two_tenants_crosses_once_for_each(it: Case) -> None:
    it.tables(entry(1, SFW, tenant=1), entry(2, DENY, tenant=2), tenants=TWO)
    syn = outbound(server="10.2.0.5:80")[0].tcp("S", 0)
    it.passes(syn, 1, "SYN_SENT", tenant=1)
    it.drops(replace(syn, from_outside=True), "policy", 2, tenant=2)


@case
def segments_let_tenants_have_the_same_addresses(it: Case) -> None:
    tenants = [
        tenant(1, "10.1.0.0/24", vlan=10),
        tenant(2, "10.1.0.0/24", vni=7),
        tenant(3, "10.0.0.0/8"),
    ]
    it.tables(*EACH, entry(3, tenant=3), tenants=tenants)
    it.passes(inbound(vlans=(10,))[0].udp(), 1, tenant=1)
    it.passes(inbound(vlans=(11,))[0].udp(), 9, tenant=3)
    it.passes(inbound(server="10.5.0.5:80", vlans=(10,))[0].udp(), 9, tenant=0)
    tunnel, _ = inbound("203.0.113.1:50000", "192.0.2.1:4789")
    it.passes(tunnel.vxlan(7, inbound()[0].udp()), 2, tenant=2)


@case
def a_tenants_tunnel_cannot_reach_into_another_tenant(it: Case) -> None:
    it.tables(*EACH, tenants=[tenant(1, "10.1.0.0/24"), tenant(2, "10.2.0.0/24", vni=7)])
    inner = outbound("10.2.0.5:1")[0].udp()
    it.passes(outbound(server="203.0.113.1:4789")[0].vxlan(7, inner), 1, tenant=1)
    it.drops(outbound("169.254.0.1:1", "203.0.113.1:4789")[0].vxlan(7, inner), "spoofed")


@case
def a_source_outside_its_segments_scopes_is_spoofed(it: Case) -> None:
    it.tables(
        entry(9), tenants=[tenant(1, "10.1.0.0/24", vlan=10), tenant(2, "10.2.0.0/24", vlan=20)]
    )
    it.drops(outbound("10.2.0.5:1", vlans=(10,))[0].udp(), "spoofed")
    it.drops(outbound("[2001:db8::5]:1", "[2001:db8:1::7]:2", (10,))[0].udp(), "spoofed")
    it.passes(outbound("10.2.0.5:1", vlans=(30,))[0].udp(), 9, tenant=0)
    it.passes(outbound("0.0.0.0:68", "255.255.255.255:67", (10,))[0].udp(), 9, tenant=0)
    it.passes(outbound("169.254.0.1:1", vlans=(10,))[0].udp(), 9, tenant=0)
    it.passes(outbound("[fe80::1]:546", "[ff02::1:2]:547", (10,))[0].udp(), 9, tenant=0)


@case
def a_tenant_that_takes_over_an_id_inherits_no_state(it: Case) -> None:
    it.tables(entry(1, SFW, tenant=1), tenants=[tenant(1, "10.1.0.0/24")])
    client, server = outbound()
    it.connects(client, server, 1)
    it.tables(entry(1, SFW, tenant=1), tenants=[tenant(1, "10.1.0.0/24", generation=2)])
    it.drops(server.tcp("A", 1, 1, b"x"), "state", 1)
    it.connects(client, server, 1)


@case
def a_tenants_icmp_error_cannot_go_with_another_tenants_flow(it: Case) -> None:
    it.tables(entry(1, SFW, tenant=1), entry(2, SFW, tenant=2), tenants=TWO)
    query = inbound()[0].udp()
    it.passes(query, 1)
    it.drops(error_about(query, "10.2.0.1"), "state", 2)
    it.passes(error_about(query, "10.1.0.1"), 1)
