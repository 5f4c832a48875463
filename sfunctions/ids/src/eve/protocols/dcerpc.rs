//! `dcerpc`: a call or a bind, with its answer.

use pass_app::fields::*;
use pass_app::{Protocol, big_endian};
use pass_track::Fields;
use serde_json::Value;

use super::{Cadence, Format};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Dcerpc,
    name: "dcerpc",
    cadence: Cadence::Until(|exchange| !awaits_answer(exchange)),
    alert_fields: &[DcerpcType, DcerpcCallId, DcerpcFragments, DcerpcStubSize, DcerpcActivity],
    record_fields: &[DcerpcOpnum, DcerpcOffer, DcerpcResult],
    alert: members,
    records: |exchange| Some(members(exchange)).into_iter().filter(|all| !all.is_empty()).collect(),
};

const REQUEST: u64 = 0;
const BIND: u64 = 11;
const ALTER_CONTEXT: u64 = 14;
const TYPES: &str = "REQUEST PING RESPONSE FAULT WORKING NOCALL REJECT ACK CL_CANCEL FACK CANCEL_ACK \
    BIND BINDACK BINDNAK ALTER_CONTEXT ALTER_CONTEXT_RESP AUTH3 SHUTDOWN CO_CANCEL ORPHANED RTS";

fn kind(fields: &Fields) -> Option<u64> {
    fields.get(DcerpcType).map(big_endian)
}

pub(super) fn awaits_answer(exchange: &Exchange) -> bool {
    matches!(kind(&exchange.request), Some(REQUEST | BIND | ALTER_CONTEXT))
        && kind(&exchange.response).is_none()
}

fn members(exchange: &Exchange) -> Object {
    if exchange.get(DcerpcType).is_none() {
        return Object::new();
    }
    let (activity, id) = (exchange.get(DcerpcActivity), exchange.number(DcerpcCallId));
    let opnum = exchange.request.get(DcerpcOpnum).map(big_endian);
    let call = types(exchange)
        .with("req", Object::new().with("opnum", opnum).and(stub(&exchange.request)))
        .with("res", stub(&exchange.response))
        .with("interfaces", offers(exchange, false))
        .with("activityuuid", activity.map(uuid))
        .with(if activity.is_some() { "seqnum" } else { "call_id" }, id)
        .with("rpc_version", if activity.is_some() { "4.0" } else { "5.0" });
    Object::new().with("dcerpc", call)
}

/// The object within `smb`, whose members lie a little differently.
pub(super) fn on_pipe(exchange: &Exchange) -> Object {
    if exchange.get(DcerpcType).is_none() {
        return Object::new();
    }
    let bound: Vec<_> =
        exchange.request.values(DcerpcInterface).map(|bytes| interface(bytes).into()).collect();
    types(exchange)
        .with("opnum", exchange.number(DcerpcOpnum))
        .with("req", stub(&exchange.request))
        .with("interfaces", offers(exchange, true).or(Some(bound).filter(|all| !all.is_empty())))
        .with("res", stub(&exchange.response))
        .with("call_id", exchange.number(DcerpcCallId))
}

fn types(exchange: &Exchange) -> Object {
    let name = |fields| kind(fields).and_then(|kind| TYPES.split(' ').nth(kind as usize));
    Object::new()
        .with("request", name(&exchange.request).unwrap_or("REQUEST_LOST"))
        .with("response", name(&exchange.response).unwrap_or("UNREPLIED"))
}

fn stub(fields: &Fields) -> Object {
    Object::new()
        .with("frag_cnt", fields.get(DcerpcFragments).map(big_endian))
        .with("stub_data_size", fields.get(DcerpcStubSize).map(big_endian))
}

fn offers(exchange: &Exchange, with_reasons: bool) -> Option<Vec<Value>> {
    let mut results = exchange.response.values(DcerpcResult).map(big_endian);
    let offers = exchange.request.values(DcerpcOffer).map(|offer| {
        let result = results.next();
        let reason = result.filter(|_| with_reasons).map(|both| both & 0xffff);
        interface(offer)
            .with("ack_result", result.map(|both| both >> 16))
            .with("ack_reason", reason)
            .into()
    });
    Some(offers.collect::<Vec<_>>()).filter(|all| !all.is_empty())
}

fn interface(bytes: &[u8]) -> Object {
    let version = format!("{}.{}", big_endian(&bytes[16..18]), big_endian(&bytes[18..]));
    Object::new().with("uuid", uuid(bytes)).with("version", version)
}

/// Of the first 16 bytes.
pub(super) fn uuid(bytes: &[u8]) -> String {
    let group = |range: std::ops::Range<usize>| {
        format!("{:01$x}", big_endian(&bytes[range.clone()]), 2 * range.len())
    };
    [0..4, 4..6, 6..8, 8..10, 10..16].map(group).join("-")
}
