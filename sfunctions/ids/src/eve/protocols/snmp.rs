//! `snmp`: each message.

use pass_app::Protocol;
use pass_app::fields::*;

use super::spelling::{ipv4, list, name};
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Snmp,
    name: "snmp",
    cadence: Cadence::Message,
    alert_fields: &[SnmpVersion, SnmpCommunity, SnmpUsm, SnmpPduType],
    record_fields: &[SnmpError, SnmpTrapType, SnmpTrapOid, SnmpTrapAddress, SnmpVariable],
    alert: members,
    records: |exchange| unless_empty(members(exchange)),
};

#[rustfmt::skip]
const PDUS: &[&str] = &[
    "get_request", "get_next_request", "response", "set_request", "trap_v1", "get_bulk_request",
    "inform_request", "trap_v2", "report",
];
#[rustfmt::skip]
const TRAPS: &[&str] = &[
    "coldStart", "warmStart", "linkDown", "linkUp", "authenticationFailure", "egpNeighborLoss",
    "enterpriseSpecific",
];
const ERRORS: &[&str] = &["NoError", "TooBig", "NoSuchName", "BadValue", "ReadOnly", "GenErr"];

fn members(exchange: &Exchange) -> Object {
    let version = exchange.number(SnmpVersion);
    let pdu = exchange.number(SnmpPduType).and_then(|kind| name(kind, 0, PDUS));
    let spell = |number: u64, names, kind| {
        name(number, 0, names).map_or_else(|| format!("{kind}({number})"), String::from)
    };
    let error = exchange.number(SnmpError).filter(|&error| error != 0);
    let snmp = exchange
        .texts(&[("community", SnmpCommunity), ("usm", SnmpUsm)])
        .with("version", version)
        .with("pdu_type", pdu.or((version == Some(3)).then_some("encrypted")))
        .with("error", error.map(|error| spell(error, ERRORS, "ErrorStatus")))
        .with("trap_type", exchange.number(SnmpTrapType).map(|it| spell(it, TRAPS, "TrapType")))
        .with("trap_oid", exchange.get(SnmpTrapOid).map(dotted))
        .with("trap_address", exchange.get(SnmpTrapAddress).and_then(ipv4))
        .with("vars", list(exchange.latest().values(SnmpVariable).map(dotted)));
    Object::new().with("snmp", snmp)
}

fn dotted(oid: &[u8]) -> String {
    let number = |bytes: &[u8]| bytes.iter().fold(0, |all, byte| all << 7 | u64::from(byte & 0x7f));
    let mut arcs = oid.split_inclusive(|&byte| byte < 0x80).map(number);
    // The first number holds two arcs.
    let roots = arcs.next().map(|both| [(both / 40).min(2), both - 40 * (both / 40).min(2)]);
    roots.into_iter().flatten().chain(arcs).map(|arc| arc.to_string()).collect::<Vec<_>>().join(".")
}
