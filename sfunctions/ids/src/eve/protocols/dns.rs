//! `dns`: a record for each question of a query, and one for each response.

use pass_app::{DnsData, DnsRecord, DnsResponse, Field, Protocol, big_endian};
use serde_json::{Map, Value};

use super::spelling::hex;
use super::{Cadence, Format};
use crate::eve::record::address;
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Dns,
    name: "dns",
    cadence: Cadence::Message,
    alert_fields: &[Field::DnsQuery, Field::DnsQueryType, Field::DnsId, Field::DnsOpcode],
    record_fields: &[Field::DnsResponse],
    alert,
    records,
};

const VERSION: u8 = 2;
const FLAGS: [(&str, u16); 6] =
    [("qr", 0x8000), ("aa", 0x400), ("tc", 0x200), ("rd", 0x100), ("ra", 0x80), ("z", 0x40)];
const CODES: [&str; 11] = [
    "NOERROR", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED", "YXDOMAIN", "YXRRSET",
    "NXRRSET", "NOTAUTH", "NOTZONE",
];
#[rustfmt::skip]
const TYPES: &[(u16, &str)] = &[
    (1, "A"), (2, "NS"), (5, "CNAME"), (6, "SOA"), (10, "NULL"), (11, "WKS"), (12, "PTR"),
    (13, "HINFO"), (14, "MINFO"), (15, "MX"), (16, "TXT"), (17, "RP"), (18, "AFSDB"), (24, "SIG"),
    (25, "KEY"), (28, "AAAA"), (29, "LOC"), (33, "SRV"), (35, "NAPTR"), (36, "KX"), (37, "CERT"),
    (38, "A6"), (39, "DNAME"), (41, "OPT"), (42, "APL"), (43, "DS"), (44, "SSHFP"),
    (45, "IPSECKEY"), (46, "RRSIG"), (47, "NSEC"), (48, "DNSKEY"), (49, "DHCID"), (50, "NSEC3"),
    (51, "NSEC3PARAM"), (52, "TLSA"), (55, "HIP"), (59, "CDS"), (65, "HTTPS"), (99, "SPF"),
    (249, "TKEY"), (250, "TSIG"), (255, "ANY"), (256, "URI"),
];

fn alert(exchange: &Exchange) -> Object {
    let queries: Vec<_> = queries(exchange).collect();
    let dns = Object::new()
        .with("query", Some(queries).filter(|queries| !queries.is_empty()))
        .with("answer", answer(exchange));
    Object::new().with("dns", (!dns.is_empty()).then(|| versioned(dns)))
}

fn records(exchange: &Exchange) -> Vec<Object> {
    let all = queries(exchange).map(versioned).chain(answer(exchange));
    all.map(|dns| Object::new().with("dns", dns)).collect()
}

fn versioned(members: Object) -> Object {
    Object::new().with("version", VERSION).and(members)
}

fn queries(exchange: &Exchange) -> impl Iterator<Item = Object> {
    let fields = exchange.latest();
    fields.values(Field::DnsQuery).zip(fields.values(Field::DnsQueryType)).map(|(name, kind)| {
        Object::new()
            .with("type", "query")
            .with("id", exchange.number(Field::DnsId))
            .with("rrname", text(name))
            .with("rrtype", type_name(big_endian(kind) as u16))
            .with("tx_id", exchange.id)
            .with("opcode", exchange.number(Field::DnsOpcode))
    })
}

fn answer(exchange: &Exchange) -> Option<Object> {
    let response = DnsResponse::read(exchange.response.get(Field::DnsResponse)?)?;
    let DnsResponse { id, flags, question, answers, authorities, is_partial } = &response;
    let head =
        Object::new().with("type", "answer").with("id", *id).with("flags", format!("{flags:x}"));
    let set = FLAGS.iter().filter(|(_, flag)| flags & flag != 0);
    let code = usize::from(flags & 0xf);
    let list = |records: &[DnsRecord]| {
        (!records.is_empty()).then(|| records.iter().map(detailed).collect::<Value>())
    };
    let members = set
        .fold(head, |members, (name, _)| members.with(name, true))
        .with("opcode", flags >> 11 & 0xf)
        .with("rrname", question.as_ref().map(|(name, _)| text(name)))
        .with("rrtype", question.as_ref().map(|&(_, kind)| type_name(kind)))
        .with("rcode", CODES.get(code).map_or_else(|| code.to_string(), |&name| name.into()))
        .with("answers", list(answers))
        .with("grouped", (!answers.is_empty()).then(|| grouped(answers)))
        .with("authorities", list(authorities))
        .with("partial", is_partial.then_some(true));
    Some(versioned(members))
}

fn detailed(record: &DnsRecord) -> Object {
    let (name, value) = data(&record.data);
    Object::new()
        .with("rrname", text(&record.name))
        .with("rrtype", type_name(record.kind))
        .with("ttl", record.ttl)
        .with(name, value)
}

fn grouped(answers: &[DnsRecord]) -> Map<String, Value> {
    let mut groups = Map::new();
    for (kind, value) in answers.iter().map(|answer| (answer.kind, data(&answer.data).1)) {
        if !value.is_null()
            && let Value::Array(group) =
                groups.entry(type_name(kind)).or_insert(Value::Array(Vec::new()))
        {
            group.push(value);
        }
    }
    groups
}

/// With the name of its member.
fn data(data: &DnsData) -> (&'static str, Value) {
    match data {
        DnsData::Address(ip) => ("rdata", address(*ip).into()),
        DnsData::Name(name) => ("rdata", text(name)),
        DnsData::Text(bytes) => ("rdata", text(bytes)),
        DnsData::Soa { server, mailbox, numbers } => {
            let names = Object::new().with("mname", text(server)).with("rname", text(mailbox));
            let numbers = ["serial", "refresh", "retry", "expire", "minimum"].iter().zip(numbers);
            ("soa", numbers.fold(names, |soa, (name, &number)| soa.with(name, number)).into())
        }
        DnsData::Srv { priority, weight, port, target } => {
            let order = Object::new().with("priority", *priority).with("weight", *weight);
            ("srv", order.with("port", *port).with("name", text(target)).into())
        }
        DnsData::Sshfp { algorithm, kind, fingerprint } => {
            let sshfp = Object::new().with("fingerprint", hex(fingerprint, ":"));
            ("sshfp", sshfp.with("algo", *algorithm).with("type", *kind).into())
        }
        DnsData::Other => ("rdata", Value::Null),
    }
}

fn type_name(number: u16) -> String {
    let known = TYPES.iter().find(|(known, _)| *known == number);
    known.map_or_else(|| number.to_string(), |(_, name)| (*name).into())
}
