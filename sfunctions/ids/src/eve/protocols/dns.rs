//! `dns`: a record for each question of a query.

use pass_app::{Field, Protocol, big_endian};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Dns,
    name: "dns",
    cadence: Cadence::Message,
    alert_fields: &[Field::DnsQuery, Field::DnsQueryType, Field::DnsId, Field::DnsOpcode],
    record_fields: &[],
    alert,
    records: |exchange| queries(exchange).map(|query| Object::new().with("dns", query)).collect(),
};

fn alert(exchange: &Exchange) -> Object {
    let queries: Vec<_> = queries(exchange).collect();
    let dns =
        (!queries.is_empty()).then(|| Object::new().with("version", 2).with("query", queries));
    Object::new().with("dns", dns)
}

fn queries(exchange: &Exchange) -> impl Iterator<Item = Object> {
    let fields = exchange.latest();
    fields.values(Field::DnsQuery).zip(fields.values(Field::DnsQueryType)).map(|(name, kind)| {
        Object::new()
            .with("type", "query")
            .with("id", exchange.number(Field::DnsId))
            .with("rrname", text(name))
            .with("rrtype", record_type(big_endian(kind)))
            .with("tx_id", exchange.id)
            .with("opcode", exchange.number(Field::DnsOpcode))
    })
}

fn record_type(number: u64) -> String {
    const NAMES: &[(u64, &str)] = &[
        (1, "A"),
        (2, "NS"),
        (5, "CNAME"),
        (6, "SOA"),
        (10, "NULL"),
        (12, "PTR"),
        (13, "HINFO"),
        (15, "MX"),
        (16, "TXT"),
        (28, "AAAA"),
        (33, "SRV"),
        (35, "NAPTR"),
        (43, "DS"),
        (46, "RRSIG"),
        (48, "DNSKEY"),
        (65, "HTTPS"),
        (249, "TKEY"),
        (255, "ANY"),
    ];
    NAMES
        .iter()
        .find(|(known, _)| *known == number)
        .map_or_else(|| number.to_string(), |(_, name)| (*name).into())
}
