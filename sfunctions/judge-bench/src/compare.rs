//! What a ruling is held to.

use pass_counters::Counter;
use pass_protocol::wire::{Action, Metadata};
use pass_protocol::{DropReason, Fid, path};
use serde_json::{Map, Value, json};

use crate::Result;
use crate::layer::{Layer, Role};
use crate::model::{Ruled, Settings};

/// Only what the soft target states too. It leaves the copy of an audited packet to its caller.
pub fn stated(it: &Metadata) -> Metadata {
    let action = if it.audited && it.path == 0 { Action::ToPort } else { it.action };
    Metadata {
        action,
        user: 0,
        flow_hash: 0,
        epoch: 0,
        lane: 0,
        flow: 0,
        from_outside: false,
        ..*it
    }
}

pub fn check_vector(it: &Metadata, fid: Option<Fid>, expect: &Map<String, Value>) -> Result {
    let found = json!({
        "action": it.action, "fid": fid.map(|_| it.fid), "tenant": it.tenant, "path": it.path,
        "to_client": it.to_client, "tcp_state": it.tcp_state, "http_method": it.http_method,
        "drop_reason": DropReason::from_number(it.drop_reason).map(|it| it.description().name),
        "audited": it.audited, "resumed": it.resumed, "wants_verdict": it.wants_verdict,
        "network_at": it.network_at, "transport_at": it.transport_at, "payload_at": it.payload_at,
    });
    match expect.iter().find(|(name, value)| found.get(name) != Some(value)) {
        Some((name, value)) => Err(format!("the vector's {name} is {value}, unlike in {found}")),
        None => Ok(()),
    }
}

/// What only a hardware target says. `fid` is the soft target's.
pub fn check_extras(ruled: &Ruled, layers: &[Layer], fid: Option<Fid>, set: Settings) -> Result {
    let (it, last) = (&ruled.metadata, &layers[layers.len() - 1]);
    let mut entries = layers.iter().flat_map(|layer| layer.entries);
    let entry = entries.find(|entry| entry.exists && Some(entry.fid) == fid).unwrap_or_default();
    let is_for_user = last.role == Role::Segment && entry.path & path::OUTSIDE != 0;
    let holds = if it.unclassified {
        let waits = it.action == Action::ToCpu && it.wants_verdict;
        waits && it.flow == 0 && !ruled.has_entry && ruled.fails_open == set.passes_unjudged
    } else if it.action == Action::Drop {
        it.flow == 0 && ruled.has_entry == fid.is_some()
    } else {
        ruled.has_entry == fid.is_some()
            && ruled.fails_open == (entry.fails_open || entry.audit)
            && (ruled.audit, ruled.unordered) == (entry.audit, last.role == Role::Ruled)
            && (it.action == Action::ToCpu) == (it.audited || it.path != 0)
            && it.user == if is_for_user { (last.payload >> 32) as u32 } else { 0 }
    };
    if holds && (it.epoch, it.from_outside) == (last.epoch, last.from_outside) {
        Ok(())
    } else {
        Err(format!("{ruled:?}\ndoes not go with {layers:?}"))
    }
}
