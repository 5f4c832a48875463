//! Random tables that bear on a world's traffic.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{World, one_in, pick};

fn prefix(address: IpAddr, length: u32) -> String {
    let network: IpAddr = match address {
        IpAddr::V4(it) => {
            Ipv4Addr::from(it.to_bits() & u32::MAX.checked_shl(32 - length).unwrap_or(0)).into()
        }
        IpAddr::V6(it) => {
            Ipv6Addr::from(it.to_bits() & u128::MAX.checked_shl(128 - length).unwrap_or(0)).into()
        }
    };
    format!("{network}/{length}")
}

fn any_prefix(rng: &mut Rng, address: IpAddr) -> String {
    prefix(address, pick(rng, if address.is_ipv6() { &[0, 33, 64, 128] } else { &[0, 15, 25, 32] }))
}

/// The networks of each segment are dealt out among three tenants, and a few to nobody.
fn tenants(rng: &mut Rng, world: &World) -> Vec<Value> {
    let length = |address: &IpAddr| if address.is_ipv6() { 32 } else { 16 };
    let mut networks: Vec<_> = world.inside.iter().map(|it| prefix(*it, length(it))).collect();
    networks.sort();
    networks.dedup();
    let mut segments = vec![json!({})];
    segments.extend(world.vlans.first().map(|vlan| json!({"vlan": vlan})));
    segments.extend(world.vnis.get(1).map(|vni| json!({"vni": vni})));
    segments.retain(|_| !one_in(rng, 4));

    let mut scopes = [const { Vec::new() }; 3];
    for (segment, network) in segments.iter().flat_map(|it| networks.iter().map(move |n| (it, n))) {
        let mut scope = segment.clone();
        scope["prefix"] = network.as_str().into();
        if !one_in(rng, 10) {
            scopes[rng.usize(..3)].push(scope);
        }
    }
    let tenant = |(scope, id): (Vec<Value>, u16)| {
        let generation = 1 + u32::from(one_in(rng, 8));
        json!({"id": id, "generation": generation, "name": format!("t{id}"), "scope": scope})
    };
    scopes.into_iter().zip([1, 2, u16::MAX]).filter(|it| !it.0.is_empty()).map(tenant).collect()
}

fn pattern(rng: &mut Rng, world: &World) -> Value {
    let mut pattern = json!({});
    if one_in(rng, 2) {
        pattern["protocol"] = pick(rng, &[1, 6, 6, 6, 17, 17, 58, 132, 50]).into();
    }
    let has_ports = matches!(pattern["protocol"].as_u64(), None | Some(6 | 17 | 132));
    if has_ports && one_in(rng, 2) && !world.ports.is_empty() {
        let [a, b] = [pick(rng, &world.ports), pick(rng, &world.ports)];
        let range = if rng.bool() { [a, a] } else { [a.min(b), a.max(b)] };
        pattern[pick(rng, &["serverPorts", "serverPorts", "clientPorts"])] = json!(range);
    }
    if one_in(rng, 3) && !world.inside.is_empty() {
        let addresses = if rng.bool() { &world.inside } else { &world.outside };
        let address = pick(rng, addresses);
        pattern[pick(rng, &["client", "server"])] = any_prefix(rng, address).into();
    }
    if one_in(rng, 4) {
        pattern["opener"] = pick(rng, &["inside", "outside"]).into();
    }
    if one_in(rng, 10) {
        pattern["vlan"] = pick(rng, &[&world.vlans[..], &[0]].concat()).into();
    } else if one_in(rng, 10) {
        pattern["vni"] = pick(rng, &[&world.vnis[..], &[0]].concat()).into();
    }
    pattern
}

fn chain(rng: &mut Rng, may_deny: bool) -> Vec<Value> {
    let mode = |rng: &mut Rng| pick(rng, &["inline", "inline", "mirror"]);
    let mut chain = Vec::new();
    if one_in(rng, 3) {
        let action = if may_deny && rng.bool() { "deny" } else { "allow" };
        chain.push(json!({"function": "pfw", "action": action}));
    }
    if !one_in(rng, 4) {
        chain.push(json!({"function": "sfw", "loose": one_in(rng, 4)}));
    }
    if one_in(rng, 2) {
        chain.push(json!({"function": "ids", "mode": mode(rng)}));
    }
    if one_in(rng, 10) {
        chain.push(json!({"function": "dlp", "mode": mode(rng)}));
    }
    rng.shuffle(&mut chain);
    chain
}

/// Plain ones leave the outer layer of VXLAN to the header halves.
pub(crate) fn tables(rng: &mut Rng, world: &World, is_plain: bool) -> Value {
    let tenants = if one_in(rng, 3) { Vec::new() } else { tenants(rng, world) };
    let (count, mut entries) = (rng.usize(1..14), Vec::new());
    if is_plain || rng.bool() {
        let chain = [json!({"function": "sfw"})];
        for ports in ["serverPorts", "clientPorts"] {
            entries.push(json!({"match": {"protocol": 17, ports: [4789, 4789]}, "chain": chain}));
        }
    }
    for number in 1..=count {
        let takes_the_rest = number == count && !one_in(rng, 6);
        let mut entry = json!({
            "chain": chain(rng, !takes_the_rest),
            "audit": one_in(rng, 8),
            "onFailure": pick(rng, &["closed", "closed", "closed", "open"]),
        });
        if !takes_the_rest {
            entry["match"] = pattern(rng, world);
            if !tenants.is_empty() && rng.bool() {
                entry["tenant"] = tenants[rng.usize(..tenants.len())]["id"].clone();
            }
        }
        entries.push(entry);
    }
    let mut fids: Vec<_> = (0..entries.len()).collect();
    rng.shuffle(&mut fids);
    for (place, (entry, fid)) in entries.iter_mut().zip(fids).enumerate() {
        (entry["fid"], entry["priority"]) = (fid.into(), (1 + place * 1000).into());
    }
    let mut action = || if one_in(rng, 5) { "deny" } else { "allow" };
    let device = json!({"linkControl": action(), "otherFrames": action()});
    json!({"format": 1, "device": device, "tenants": tenants, "entries": entries})
}
