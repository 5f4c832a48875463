//! `quic`: a datagram of a handshake, with the hello that it completes.

use pass_app::{Field, Protocol, big_endian};
use serde_json::Value;

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Quic,
    name: "quic",
    cadence: Cadence::Message,
    // Any field takes decryption, so an alert shows only those that some rule reads.
    alert_fields: &[],
    record_fields: &[
        Field::QuicSni,
        Field::QuicUserAgent,
        Field::QuicExtensions,
        Field::QuicCyuHash,
        Field::QuicCyuString,
        Field::Ja3Hash,
        Field::Ja3String,
        Field::Ja3sHash,
        Field::Ja3sString,
        Field::Ja4Hash,
    ],
    alert: members,
    records: |exchange| match exchange.get(Field::QuicVersion) {
        Some(_) => vec![members(exchange)],
        None => Vec::new(),
    },
};

const NAMES: &[(u64, &str)] = &[
    (0, "server_name"),
    (1, "max_fragment_length"),
    (5, "status_request"),
    (10, "supported_groups"),
    (11, "ec_point_formats"),
    (13, "signature_algorithms"),
    (16, "alpn"),
    (18, "signed_certificate_timestamp"),
    (21, "padding"),
    (22, "encrypt_then_mac"),
    (23, "extended_master_secret"),
    (27, "compress_certificate"),
    (28, "record_size_limit"),
    (34, "delegated_credentials"),
    (35, "session_ticket"),
    (41, "pre_shared_key"),
    (42, "early_data"),
    (43, "supported_versions"),
    (44, "cookie"),
    (45, "psk_key_exchange_modes"),
    (51, "key_share"),
    (57, "quic_transport_parameters"),
    (65281, "renegotiation_info"),
];

fn members(exchange: &Exchange) -> Object {
    let pair = |hash, string| exchange.texts(&[("hash", hash), ("string", string)]);
    let cyu = pair(Field::QuicCyuHash, Field::QuicCyuString);
    let version = exchange.number(Field::QuicVersion).map(|version| match version {
        0x6b33_43cf => "v2".into(),
        _ => format!("{version:x}"),
    });
    let quic = Object::new()
        .with("version", version)
        .and(exchange.texts(&[("sni", Field::QuicSni), ("ua", Field::QuicUserAgent)]))
        .with("cyu", (!cyu.is_empty()).then(|| vec![cyu]))
        .with("ja3", pair(Field::Ja3Hash, Field::Ja3String))
        .with("ja3s", pair(Field::Ja3sHash, Field::Ja3sString))
        .with("ja4", exchange.text(Field::Ja4Hash))
        .with("extensions", exchange.get(Field::QuicExtensions).map(extensions));
    Object::new().with("quic", quic)
}

/// Takes the bytes that follow a length of `width` bytes.
fn vector<'a>(bytes: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
    let len = big_endian(bytes.split_off(..width)?);
    bytes.split_off(..len as usize)
}

fn extensions(mut bytes: &[u8]) -> Vec<Object> {
    let each = std::iter::from_fn(|| {
        let (kind, body) = (big_endian(bytes.split_off(..2)?), vector(&mut bytes, 2)?);
        let name = NAMES.iter().find(|row| row.0 == kind).map(|row| row.1);
        Some(Object::new().with("name", name).with("type", kind).with("values", values(kind, body)))
    });
    each.collect()
}

fn values(kind: u64, body: &[u8]) -> Option<Vec<Value>> {
    let mut list = body.get(2..)?;
    let version = |bytes: &[u8]| match big_endian(bytes) {
        known @ 0x301..=0x304 => format!("Tls1{}", known - 0x301),
        other => format!("TlsVersion({other} / {other:#x})"),
    };
    Some(match kind {
        0 => vec![text(vector(&mut list.get(1..)?, 2)?)],
        13 => list.chunks(2).map(|pair| big_endian(pair).to_string().into()).collect(),
        16 => std::iter::from_fn(|| vector(&mut list, 1).map(text)).collect(),
        // Only a client's list has a length in front.
        43 => body[body.len() % 2..].chunks(2).map(|pair| version(pair).into()).collect(),
        _ => return None,
    })
}
