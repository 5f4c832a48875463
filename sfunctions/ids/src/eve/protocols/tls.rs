//! `tls`: a connection's handshake.

use pass_app::{Field, Protocol, big_endian};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Tls,
    name: "tls",
    cadence: Cadence::Transaction,
    alert_fields: &[
        Field::TlsCertSubject,
        Field::TlsCertIssuer,
        Field::TlsCertSerial,
        Field::TlsCertFingerprint,
        Field::TlsSni,
        Field::TlsVersion,
    ],
    record_fields: &[],
    alert: |exchange| Object::new().with("tls", summary(exchange)),
    records: |exchange| vec![Object::new().with("tls", summary(exchange))],
};

fn summary(exchange: &Exchange) -> Object {
    exchange
        .texts(&[
            ("subject", Field::TlsCertSubject),
            ("issuerdn", Field::TlsCertIssuer),
            ("serial", Field::TlsCertSerial),
            ("fingerprint", Field::TlsCertFingerprint),
            ("sni", Field::TlsSni),
        ])
        .with("version", exchange.latest().get(Field::TlsVersion).map(version))
        .with("ja3", exchange.texts(&[("hash", Field::Ja3Hash), ("string", Field::Ja3String)]))
        .with("ja3s", exchange.texts(&[("hash", Field::Ja3sHash), ("string", Field::Ja3sString)]))
}

fn version(bytes: &[u8]) -> String {
    match big_endian(bytes) {
        0x0002 | 0x0200 => "SSLv2".into(),
        0x0300 => "SSLv3".into(),
        0x0301 => "TLSv1".into(),
        known @ 0x0302..=0x0304 => format!("TLS 1.{}", known - 0x0301),
        other => format!("0x{other:04x}"),
    }
}
