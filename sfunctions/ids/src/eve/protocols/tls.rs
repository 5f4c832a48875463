//! `tls`: a connection's handshake.

use pass_app::{Field, Protocol, big_endian};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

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
    record_fields: &[
        Field::TlsResumed,
        Field::TlsCertNotBefore,
        Field::TlsCertNotAfter,
        Field::Ja4Hash,
        Field::Ja3Hash,
        Field::Ja3String,
        Field::Ja3sHash,
        Field::Ja3sString,
    ],
    alert: |exchange| Object::new().with("tls", summary(exchange)),
    records: |exchange| vec![Object::new().with("tls", record(exchange))],
};

/// The certificate is the server's. An alert shows the client's in its place, if there is one.
fn record(exchange: &Exchange) -> Object {
    let [client, server] = [&exchange.request, &exchange.response];
    let agreed = server.get(Field::TlsVersion).map_or("UNDETERMINED".into(), version);
    certificate(|field| server.get(field))
        .with("session_resumed", server.get(Field::TlsResumed).map(|_| true))
        .with("sni", exchange.text(Field::TlsSni))
        .with("version", agreed)
        .and(fingerprints(exchange))
        .with("client", certificate(|field| client.get(field)))
}

fn summary(exchange: &Exchange) -> Object {
    certificate(|field| exchange.get(field))
        .with("sni", exchange.text(Field::TlsSni))
        .with("version", exchange.latest().get(Field::TlsVersion).map(version))
        .and(fingerprints(exchange))
}

fn certificate<'a>(get: impl Fn(Field) -> Option<&'a [u8]>) -> Object {
    Object::new()
        .with("subject", get(Field::TlsCertSubject).map(text))
        .with("issuerdn", get(Field::TlsCertIssuer).map(text))
        .with("serial", get(Field::TlsCertSerial).map(text))
        .with("fingerprint", get(Field::TlsCertFingerprint).map(text))
        .with("notbefore", get(Field::TlsCertNotBefore).map(text))
        .with("notafter", get(Field::TlsCertNotAfter).map(text))
}

fn fingerprints(exchange: &Exchange) -> Object {
    Object::new()
        .with("ja3", exchange.texts(&[("hash", Field::Ja3Hash), ("string", Field::Ja3String)]))
        .with("ja3s", exchange.texts(&[("hash", Field::Ja3sHash), ("string", Field::Ja3sString)]))
        .with("ja4", exchange.text(Field::Ja4Hash))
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
