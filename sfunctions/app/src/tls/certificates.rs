//! A certificate chain's buffers.

use std::io::Write;

use sha1::{Digest, Sha1};
use x509_parser::certificate::TbsCertificateParser;
use x509_parser::der_parser::asn1_rs::{Any, FromDer};
use x509_parser::nom::Parser;

use crate::bytes::{Reader, hex_pair};
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Field, Sink};

/// The fields that come from inside the first certificate.
const DECODED: [Field; 3] = [Field::TlsCertSubject, Field::TlsCertIssuer, Field::TlsCertSerial];
const UNDECODED: [Field; 3] = [Field::TlsCerts, Field::TlsCertChainLen, Field::TlsCertFingerprint];

pub(super) fn are_wanted(sink: &impl Sink) -> bool {
    DECODED.into_iter().chain(UNDECODED).any(|field| wants(sink, field))
}

/// Gives the fields of as many certificates as are whole, and returns whether all was well.
pub(super) fn give_fields(message: &[u8], sink: &mut impl Sink) -> bool {
    let mut reader = Reader(message);
    let Some(declared) = reader.number(3) else { return false };
    let mut well_formed = declared == reader.0.len();
    let mut count = 0u32;
    while let Some(der) = reader.vector(3) {
        offer(sink, Field::TlsCerts, der);
        if count == 0 {
            well_formed &= give_leaf_fields(der, sink).is_some();
        }
        count += 1;
    }
    if count > 0 {
        offer(sink, Field::TlsCertChainLen, &count.to_be_bytes());
    }
    well_formed
}

fn give_leaf_fields(der: &[u8], sink: &mut impl Sink) -> Option<()> {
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
    Some(())
}

fn write_with_colons(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        out.extend(hex_pair(byte));
        out.push(b':');
    }
    out.pop();
}
