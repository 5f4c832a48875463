//! The `http`, `dns`, `tls` and `ssh` objects of an alert: its transaction as far as it is known.

use pass_app::{Field, FieldSet, Protocol, big_endian};
use pass_track::{Fields, Transaction};
use serde::Serialize;
use serde_json::{Map, Value, json};

const HTTP: &[(&str, Field)] = &[
    ("hostname", Field::HttpHost),
    ("url", Field::HttpUriRaw),
    ("http_user_agent", Field::HttpUserAgent),
    ("http_refer", Field::HttpReferer),
    ("http_method", Field::HttpMethod),
    ("protocol", Field::HttpProtocol),
    ("redirect", Field::HttpLocation),
];
const TLS: &[(&str, Field)] = &[
    ("subject", Field::TlsCertSubject),
    ("issuerdn", Field::TlsCertIssuer),
    ("serial", Field::TlsCertSerial),
    ("fingerprint", Field::TlsCertFingerprint),
    ("sni", Field::TlsSni),
];
const OTHERS: &[Field] = &[
    Field::HttpStatCode,
    Field::HttpContentType,
    Field::TlsVersion,
    Field::DnsQuery,
    Field::DnsQueryType,
    Field::DnsId,
    Field::DnsOpcode,
    Field::SshProto,
    Field::SshSoftware,
];

/// The fields that alerts show, whether or not a rule reads them. JA3 is shown only if one does.
pub fn described_fields() -> FieldSet {
    HTTP.iter().chain(TLS).map(|&(_, field)| field).chain(OTHERS.iter().copied()).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Description {
    Http(Object),
    Dns(Value),
    Tls(Object),
    Ssh(Object),
}

type Object = Map<String, Value>;

fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

fn either(transaction: &Transaction, field: Field) -> Option<&[u8]> {
    transaction.request.get(field).or_else(|| transaction.fields.get(field))
}

fn object<'a>(members: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Object {
    members.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

fn texts<'a>(
    table: &'a [(&'a str, Field)],
    transaction: &'a Transaction,
) -> impl Iterator<Item = (&'a str, Option<Value>)> {
    table.iter().map(|&(name, field)| (name, either(transaction, field).map(text)))
}

pub(super) fn describe(protocol: Protocol, transaction: &Transaction) -> Option<Description> {
    let (id, fields) = (transaction.id?, &transaction.fields);
    Some(match protocol {
        Protocol::Http => Description::Http(http(transaction)),
        Protocol::Tls => Description::Tls(tls(transaction)),
        Protocol::Dns => Description::Dns(dns(fields, id)?),
        Protocol::Ssh => Description::Ssh(ssh(transaction)),
        _ => return None,
    })
}

fn http(transaction: &Transaction) -> Object {
    let status = transaction.fields.get(Field::HttpStatCode);
    let content_type = status.and(transaction.fields.get(Field::HttpContentType));
    let media_type = content_type.and_then(|value| value.split(|&byte| byte == b';').next());
    let status = status.and_then(|code| str::from_utf8(code).ok()?.parse::<u16>().ok());
    let response =
        [("http_content_type", media_type.map(text)), ("status", status.map(Value::from))];
    object(texts(HTTP, transaction).chain(response))
}

fn tls(transaction: &Transaction) -> Object {
    let version =
        transaction.fields.get(Field::TlsVersion).map(|version| match big_endian(version) {
            0x0002 | 0x0200 => "SSLv2".into(),
            0x0300 => "SSLv3".into(),
            0x0301 => "TLSv1".into(),
            known @ 0x0302..=0x0304 => format!("TLS 1.{}", known - 0x0301).into(),
            other => format!("0x{other:04x}").into(),
        });
    let ja3 = |hash, string| {
        let members = object(texts(&[("hash", hash), ("string", string)], transaction));
        (!members.is_empty()).then(|| members.into())
    };
    object(texts(TLS, transaction).chain([
        ("version", version),
        ("ja3", ja3(Field::Ja3Hash, Field::Ja3String)),
        ("ja3s", ja3(Field::Ja3sHash, Field::Ja3sString)),
    ]))
}

fn dns(fields: &Fields, tx_id: u64) -> Option<Value> {
    let (id, opcode) =
        (big_endian(fields.get(Field::DnsId)?), big_endian(fields.get(Field::DnsOpcode)?));
    let questions = fields.values(Field::DnsQuery).zip(fields.values(Field::DnsQueryType));
    let queries: Vec<Value> = questions
        .map(|(name, kind)| {
            let (name, kind) = (text(name), record_type(big_endian(kind)));
            json!({"type": "query", "id": id, "rrname": name, "rrtype": kind, "tx_id": tx_id, "opcode": opcode})
        })
        .collect();
    (!queries.is_empty()).then(|| json!({"version": 2, "query": queries}))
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

fn ssh(transaction: &Transaction) -> Object {
    let banner = |fields: &Fields| {
        let (version, software) = (fields.get(Field::SshProto)?, fields.get(Field::SshSoftware)?);
        Some(json!({"proto_version": text(version), "software_version": text(software)}))
    };
    let (own, request) = (banner(&transaction.fields), banner(&transaction.request));
    match transaction.direction {
        pass_decode::Direction::ToServer => object([("client", own)]),
        pass_decode::Direction::ToClient => object([("client", request), ("server", own)]),
    }
}
