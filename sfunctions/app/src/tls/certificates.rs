//! A certificate chain's buffers.

use std::io::Write;

use pass_decode::Direction;
use sha1::{Digest, Sha1};
use x509_parser::certificate::{TbsCertificateParser, Validity};
use x509_parser::der_parser::asn1_rs::{Any, FromDer};
use x509_parser::nom::Parser;

use crate::bytes::{Reader, hex_pair};
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Field, Sink};

/// The fields that come from inside the first certificate.
const DECODED: [Field; 7] = [
    Field::TlsCertSubject,
    Field::TlsCertIssuer,
    Field::TlsCertSerial,
    Field::TlsCertNotBefore,
    Field::TlsCertNotAfter,
    Field::TlsCertValid,
    Field::TlsCertExpired,
];
const UNDECODED: [Field; 3] = [Field::TlsCerts, Field::TlsCertChainLen, Field::TlsCertFingerprint];

pub(super) fn are_wanted(sink: &impl Sink) -> bool {
    DECODED.into_iter().chain(UNDECODED).any(|field| wants(sink, field))
}

/// Gives the fields of as many certificates as are whole, and returns whether all was well.
pub(super) fn give_fields(direction: Direction, message: &[u8], sink: &mut impl Sink) -> bool {
    let mut reader = Reader(message);
    let Some(declared) = reader.number(3) else { return false };
    let mut well_formed = declared == reader.0.len();
    let mut count = 0u32;
    while let Some(der) = reader.vector(3) {
        offer(sink, Field::TlsCerts, der);
        if count == 0 {
            well_formed &= give_leaf_fields(direction, der, sink).is_some();
        }
        count += 1;
    }
    if count > 0 {
        offer(sink, Field::TlsCertChainLen, &count.to_be_bytes());
    }
    well_formed
}

fn give_leaf_fields(direction: Direction, der: &[u8], sink: &mut impl Sink) -> Option<()> {
    let out = &mut Scratch::new();
    if wants(sink, Field::TlsCertFingerprint) {
        write_with_colons(&Sha1::digest(der), out);
        sink.field(Field::TlsCertFingerprint, out);
    }
    if !DECODED.into_iter().any(|field| wants(sink, field)) {
        return Some(());
    }
    let (_, outer) = Any::from_der(der).ok()?;
    let mut parser = TbsCertificateParser::new().with_deep_parse_extensions(false);
    let (_, certificate) = parser.parse(outer.data).ok()?;
    for (field, name) in
        [(Field::TlsCertSubject, &certificate.subject), (Field::TlsCertIssuer, &certificate.issuer)]
    {
        if wants(sink, field) {
            out.clear();
            write!(out, "{name}").ok()?;
            sink.field(field, out);
        }
    }
    out.clear();
    write_with_colons(certificate.raw_serial(), out);
    out.make_ascii_uppercase();
    offer(sink, Field::TlsCertSerial, out);
    give_validity(direction, &certificate.validity, out, sink)
}

fn give_validity(
    direction: Direction,
    validity: &Validity,
    out: &mut Vec<u8>,
    sink: &mut impl Sink,
) -> Option<()> {
    let (from, to) = (validity.not_before, validity.not_after);
    for (field, time) in [(Field::TlsCertNotBefore, from), (Field::TlsCertNotAfter, to)] {
        if wants(sink, field) {
            let time = time.to_datetime().checked_to_utc()?;
            let (year, month, day) = (time.year(), u8::from(time.month()), time.day());
            let (hour, minute, second) = time.as_hms();
            out.clear();
            write!(out, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}").ok()?;
            sink.field(field, out);
        }
    }
    let now = sink.seconds() as i64;
    if direction == Direction::ToClient && now > to.timestamp() {
        offer(sink, Field::TlsCertExpired, &[]);
    } else if direction == Direction::ToClient && now >= from.timestamp() {
        offer(sink, Field::TlsCertValid, &[]);
    }
    Some(())
}

fn write_with_colons(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        out.extend(hex_pair(byte));
        out.push(b':');
    }
    out.pop();
}
