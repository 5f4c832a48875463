//! Scopes and the classifier agree with a linear scan of the document.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use fastrand::Rng;
use pass_decode::build;
use pass_decode::protocol::{TCP, UDP};
use pass_decode::tcp_flags::SYN;
use pass_protocol::tables::{self as document, Entry, IpNet, Match, Scope, Tenant};
use pass_protocol::{Fid, Port};
use pass_soft::Tables;

use crate::device::{Device, live};

/// The first packet of a flow.
#[derive(Debug)]
struct Opening {
    client: SocketAddr,
    server: SocketAddr,
    protocol: u8,
    vlan: u16,
    port: Port,
}

const ESP: u8 = 50;

fn address(ipv6: bool, bits: u32) -> IpAddr {
    if ipv6 { Ipv6Addr::from(u128::from(bits)).into() } else { Ipv4Addr::from(bits).into() }
}

fn prefix(address: IpAddr, host_bits: u8) -> IpNet {
    IpNet::new(address, if address.is_ipv6() { 128 } else { 32 } - host_bits).unwrap().trunc()
}

/// Tenant N has the Nth /22 of both families, in one of four VLANs.
fn tenant(id: u16) -> Tenant {
    let scope = [false, true].map(|ipv6| Scope {
        prefix: prefix(address(ipv6, u32::from(id) << 10), 10),
        vlan: Some(id % 4).filter(|&vlan| vlan != 0),
        vni: None,
    });
    let (name, variables) = (id.to_string(), Default::default());
    Tenant {
        id,
        generation: 1,
        name,
        weight: 1,
        variables,
        scope: scope.into(),
        ..Tenant::default()
    }
}

fn opening(random: &mut Rng, tenants: u16) -> Opening {
    let ipv6 = random.bool();
    let mut end = || {
        let port = [0, u16::MAX, random.u16(..), random.u16(..)][random.usize(..4)];
        SocketAddr::new(address(ipv6, random.u32(..u32::from(tenants + 2) << 10)), port)
    };
    let (client, server) = (end(), end());
    let port = [Port::Inside, Port::Outside][random.usize(..2)];
    Opening {
        client,
        server,
        protocol: [TCP, UDP, ESP][random.usize(..3)],
        vlan: random.u16(..5),
        port,
    }
}

fn tenant_of(tenants: &[Tenant], it: &Opening) -> u16 {
    let inside = if it.port == Port::Inside { it.client } else { it.server }.ip();
    let is_named = tenants.iter().any(|tenant| tenant.scope[0].vlan == Some(it.vlan));
    let holds = |scope: &Scope| {
        scope.vlan == Some(it.vlan).filter(|_| is_named) && scope.prefix.contains(&inside)
    };
    tenants.iter().find(|tenant| tenant.scope.iter().any(holds)).map_or(0, |tenant| tenant.id)
}

/// Matches `it`. The narrower, the fewer of its members are left out.
fn match_around(random: &mut Rng, it: &Opening, narrowness: u8) -> Match {
    let [vlan, protocol, client, server, client_ports, server_ports, opener] =
        [(); 7].map(|()| random.u8(..narrowness) > 0);
    let [client_prefix, server_prefix] =
        [it.client, it.server].map(|end| prefix(end.ip(), random.u8(..21)));
    let [client_range, server_range] = [it.client.port(), it.server.port()].map(|port| {
        let reach = (1 << random.u8(..16)) - 1;
        [port.saturating_sub(random.u16(..=reach)), port.saturating_add(random.u16(..=reach))]
    });
    Match {
        vlan: vlan.then_some(it.vlan),
        vni: None,
        protocol: protocol.then_some(it.protocol),
        client: client.then_some(client_prefix),
        server: server.then_some(server_prefix),
        client_ports: (client_ports && it.protocol != ESP).then_some(client_range),
        server_ports: (server_ports && it.protocol != ESP).then_some(server_range),
        opener: opener.then_some(it.port),
    }
}

fn scan(entries: &[Entry], tenant: u16, it: &Opening) -> Option<Fid> {
    let has = |range: Option<[u16; 2]>, end: SocketAddr| {
        range.is_none_or(|[first, last]| it.protocol != ESP && (first..=last).contains(&end.port()))
    };
    let matching = entries.iter().filter(|Entry { tenant: owner, pattern, .. }| {
        [0, tenant].contains(owner)
            && pattern.vlan.is_none_or(|vlan| vlan == it.vlan)
            && pattern.protocol.is_none_or(|protocol| protocol == it.protocol)
            && pattern.client.is_none_or(|prefix| prefix.contains(&it.client.ip()))
            && pattern.server.is_none_or(|prefix| prefix.contains(&it.server.ip()))
            && has(pattern.client_ports, it.client)
            && has(pattern.server_ports, it.server)
            && pattern.opener.is_none_or(|port| port == it.port)
    });
    matching.min_by_key(|entry| entry.priority).map(|entry| entry.fid)
}

fn frame(it: &Opening) -> Vec<u8> {
    let packet = match it.protocol {
        TCP => build::tcp(it.client, it.server).flags(SYN),
        UDP => build::udp(it.client, it.server),
        other => build::ip(it.client.ip(), it.server.ip(), other),
    };
    packet.vlan(it.vlan).ethernet()
}

fn compare(seed: u64, entries: u32, tenants: u16, narrowness: u8) -> usize {
    let random = &mut Rng::with_seed(seed);
    let mut document =
        document::Tables { tenants: (1..=tenants).map(tenant).collect(), ..Default::default() };
    let mut priorities: Vec<_> = (1..=entries).collect();
    random.shuffle(&mut priorities);
    let mut openings: Vec<_> = (0..entries + 100).map(|_| opening(random, tenants)).collect();
    for ((fid, priority), it) in (0..).zip(priorities).zip(&openings) {
        let tenant = if random.bool() { tenant_of(&document.tenants, it) } else { 0 };
        let pattern = match_around(random, it, narrowness);
        document.entries.push(Entry { fid, priority, tenant, pattern, ..Entry::default() });
    }
    let mut device = Device::new(live(), Tables::build(&document).unwrap());
    random.shuffle(&mut openings);
    let mut fids = std::collections::BTreeSet::new();
    for it in openings.iter().take(2000) {
        let tenant = tenant_of(&document.tenants, it);
        // Spoofed, or too near the unspecified address for this model.
        if it.port == Port::Inside && tenant == 0 && tenants > 0 {
            continue;
        }
        device.now += 3600 * pass_decode::SECOND;
        let ruling = device.judge(Some(it.port), &frame(it));
        let wanted = (tenant, scan(&document.entries, tenant, it));
        assert_eq!((ruling.owner.tenant, ruling.fid), wanted, "seed {seed}: {it:?}");
        fids.insert(ruling.fid);
    }
    fids.len()
}

#[test]
fn small_tables_classify_like_a_linear_scan() {
    for seed in 0..130 {
        compare(seed, seed as u32, seed as u16 % 7, 2 + seed as u8 % 5);
    }
}

#[test]
fn ten_thousand_entries_classify_like_a_linear_scan() {
    for (tenants, narrowness) in [(0, 200), (1000, 200), (1000, 8)] {
        let fids = compare(1, 10_000, tenants, narrowness);
        assert!(fids > 50, "only {fids} entries were ever the best");
    }
}
