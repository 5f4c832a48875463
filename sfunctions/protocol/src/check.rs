//! The limits and rules of `protocol/tables.md` that the types do not express.

use std::collections::{BTreeMap, BTreeSet};

use crate::applications::{ApplicationRule, MOST_RULES};
use crate::contract::{MAX_CHAIN, MAX_FID, MAX_NAME, MAX_PRIORITY, MAX_WEIGHT};
use crate::overrides::Override;
use crate::pattern::{FIELDS, Span, has_ports, span_of};
use crate::tables::{Entry, FORMAT, IpNet, Match, Scope, Step, Tables, Tenant};

const MAX_VLAN: u32 = 4094;
const MAX_VNI: u32 = (1 << 24) - 1;
const MAX_OVERRIDES: usize = 100_000;

type Checked = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($complaint:tt)+) => {
        if !$holds {
            return Err(format!($($complaint)+));
        }
    };
}

impl Tables {
    /// The first fault, with the fid or the tenant that has it.
    pub fn check(&self) -> Checked {
        let format = self.format;
        require!(format == FORMAT, "the tables have format {format}, and only {FORMAT} is known");
        let (mut ids, mut names, mut fids) = (BTreeSet::new(), BTreeMap::new(), BTreeSet::new());
        for tenant in &self.tenants {
            let Tenant { id, name, .. } = tenant;
            require!(ids.insert(*id), "tenant {id} is listed twice");
            if let Some(other) = names.insert(name, id) {
                return Err(format!("tenants {other} and {id} are both named {name:?}"));
            }
            check_tenant(tenant).map_err(|why| format!("tenant {id} ({name:?}): {why}"))?;
        }
        for entry in &self.entries {
            let Entry { fid, tenant, .. } = *entry;
            require!(fids.insert(fid), "fid {fid} is listed twice");
            require!(
                tenant == 0 || ids.contains(&tenant),
                "fid {fid}: there is no tenant {tenant}"
            );
            check_entry(entry).map_err(|why| format!("fid {fid}: {why}"))?;
        }
        check_overrides(&self.device.overrides).map_err(|why| format!("device: {why}"))?;
        check_scopes_are_apart(&self.tenants)?;
        check_priorities(&self.entries)
    }
}

fn check_range(what: &str, value: u32, first: u32, last: u32) -> Checked {
    require!((first..=last).contains(&value), "{what} {value} is not within {first} to {last}");
    Ok(())
}

fn check_segment(vlan: Option<u16>, vni: Option<u32>, first: u32) -> Checked {
    vlan.map_or(Ok(()), |vlan| check_range("vlan", vlan.into(), first, MAX_VLAN))?;
    vni.map_or(Ok(()), |vni| check_range("vni", vni, first, MAX_VNI))
}

fn check_prefix(prefix: IpNet) -> Checked {
    require!(prefix == prefix.trunc(), "{prefix} has host bits; write {}", prefix.trunc());
    Ok(())
}

fn check_name(what: &str, name: &str) -> Checked {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    require!(
        (1..=MAX_NAME as usize).contains(&name.len()) && name.bytes().all(allowed),
        "the {what} name {name:?} is not 1 to {MAX_NAME} characters of a-z A-Z 0-9 _ . -"
    );
    Ok(())
}

fn check_tenant(tenant: &Tenant) -> Checked {
    require!(tenant.id != 0, "id 0 stands for the operator");
    check_range("weight", tenant.weight, 1, MAX_WEIGHT)?;
    for &Scope { prefix, vlan, vni } in &tenant.scope {
        require!(vlan.is_none() || vni.is_none(), "{prefix} has both a vlan and a vni");
        check_prefix(prefix)?;
        check_segment(vlan, vni, 1)?;
    }
    tenant.rule_set.iter().try_for_each(|name| check_name("rule set", name))?;
    check_overrides(&tenant.overrides)
}

fn check_overrides(overrides: &[Override]) -> Checked {
    let len = overrides.len();
    require!(len <= MAX_OVERRIDES, "it has {len} overrides, and may have {MAX_OVERRIDES}");
    let mut rules = BTreeSet::new();
    for change @ Override { sid, suppress, .. } in overrides {
        require!(rules.insert(change.rule()), "sid {sid} has two overrides");
        let is_whole = suppress.iter().all(|it| it.track.is_none() || it.ip.is_some());
        require!(is_whole, "a suppression of sid {sid} has a track, and needs an ip");
    }
    Ok(())
}

fn check_entry(entry: &Entry) -> Checked {
    check_range("fid", entry.fid, 0, MAX_FID)?;
    check_range("priority", entry.priority, 1, MAX_PRIORITY)?;
    check_match(&entry.pattern)?;
    let len = entry.chain.len();
    require!(len <= MAX_CHAIN as usize, "the chain has {len} functions, and may have {MAX_CHAIN}");
    for (at, step) in entry.chain.iter().enumerate() {
        check_step(step)?;
        let repeated = entry.chain[..at].iter().any(|other| other.function == step.function);
        require!(!repeated, "the chain has {} twice", step.function);
    }
    let len = entry.applications.len();
    require!(len <= MOST_RULES, "it has {len} application rules, and may have {MOST_RULES}");
    entry.applications.iter().try_for_each(ApplicationRule::check)
}

fn check_match(it: &Match) -> Checked {
    check_segment(it.vlan, it.vni, 0)?;
    it.client.into_iter().chain(it.server).try_for_each(check_prefix)?;
    if let Some((client, server)) = it.client.zip(it.server) {
        let alike = client.addr().is_ipv6() == server.addr().is_ipv6();
        require!(alike, "client {client} and server {server} are of different families");
    }
    for [first, last] in it.client_ports.into_iter().chain(it.server_ports) {
        require!(first <= last, "the ports [{first}, {last}] run backwards");
        if let Some(protocol) = it.protocol {
            require!(has_ports(protocol), "protocol {protocol} has no ports");
        }
    }
    Ok(())
}

fn check_step(step: &Step) -> Checked {
    let function = &*step.function;
    check_name("function", function)?;
    let members = [
        ("action", step.action.is_some(), function == "pfw"),
        ("loose", step.loose.is_some(), function == "sfw"),
        ("mode", step.mode.is_some(), step.has_payload_half()),
        ("ruleSet", step.rule_set.is_some(), function == "ids"),
        ("categories", step.categories.is_some(), function == "ids"),
        ("dropFrom", step.drop_from.is_some(), function == "ids"),
        ("config", step.config.is_some(), step.is_outside()),
    ];
    for (member, present, allowed) in members {
        require!(allowed || !present, "{function} takes no {member}");
    }
    require!(function != "pfw" || step.action.is_some(), "pfw needs an action: allow or deny");
    step.rule_set.as_deref().map_or(Ok(()), |name| check_name("rule set", name))
}

fn check_scopes_are_apart(tenants: &[Tenant]) -> Checked {
    let mut scopes = Vec::new();
    for tenant in tenants {
        for &Scope { prefix, vlan, vni } in &tenant.scope {
            let space = (vlan, vni, prefix.addr().is_ipv6());
            scopes.push((space, prefix.trunc(), tenant.id));
        }
    }
    // Prefixes nest or lie apart, and each sorts before those within it.
    scopes.sort_unstable();
    let mut widest = None;
    for (space, prefix, tenant) in scopes {
        match widest {
            Some((in_space, outer, owner))
                if in_space == space && span_of(prefix)[0] <= span_of(outer)[1] =>
            {
                require!(
                    owner == tenant,
                    "{prefix} of tenant {tenant} overlaps {outer} of tenant {owner}"
                );
            }
            _ => widest = Some((space, prefix, tenant)),
        }
    }
    Ok(())
}

fn check_priorities(entries: &[Entry]) -> Checked {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|entry| entry.priority);
    entries
        .chunk_by(|a, b| a.priority == b.priority)
        .filter(|peers| peers.iter().any(|entry| !are_of_one_policy(entry, peers[0])))
        .try_for_each(check_peers)
}

fn are_of_one_policy(a: &Entry, b: &Entry) -> bool {
    a.tenant == b.tenant && a.policy == b.policy
}

/// Sweeps along the field in which fewest pairs meet, so that thousands of peers stay cheap.
fn check_peers(peers: &[&Entry]) -> Checked {
    let mut peers: Vec<_> = peers.iter().map(|&entry| (entry, entry.spans())).collect();
    let meetings = |field: &usize| -> usize {
        let mut firsts: Vec<_> = peers.iter().map(|(_, spans)| spans[*field][0]).collect();
        firsts.sort_unstable();
        let starts_by = |last| firsts.partition_point(|&first| first <= last);
        peers.iter().map(|(_, spans)| starts_by(spans[*field][1])).sum()
    };
    let field = (0..FIELDS).min_by_key(meetings).unwrap_or(0);
    peers.sort_by_key(|(_, spans)| spans[field]);
    for (at, (a, spans)) in peers.iter().enumerate() {
        let met =
            peers[at + 1..].iter().take_while(|(_, other)| other[field][0] <= spans[field][1]);
        for (b, other) in met {
            let meet = |(x, y): (&Span, &Span)| x[0] <= y[1] && y[0] <= x[1];
            let portless = a.pattern.protocol.or(b.pattern.protocol).is_some_and(|p| !has_ports(p));
            let apart = !spans.iter().zip(other).all(meet)
                || portless && (a.names_ports() || b.names_ports());
            require!(
                apart || are_of_one_policy(a, b),
                "fids {} and {} are of different policies, can match one packet, and both have priority {}",
                a.fid.min(b.fid),
                a.fid.max(b.fid),
                a.priority
            );
        }
    }
    Ok(())
}
