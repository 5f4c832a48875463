//! Kerberos 5 between a client and a KDC, over UDP and TCP. Each message is a transaction of its own.

use std::sync::LazyLock;

use kerberos_parser::krb5::{
    EncryptionType, ErrorCode, KrbError, MessageType, PrincipalName, Realm,
};
use kerberos_parser::krb5_parser::{parse_as_rep, parse_as_req, parse_tgs_rep, parse_tgs_req};
use pass_decode::Direction;
use x509_parser::asn1_rs::FromDer;

use crate::detect::{Miss, Probe, byte, require};
use crate::outlet::wakers;
use crate::parser::offer;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, FieldSet, Protocol, Sink, Skip};

crate::field::fields! {
    Krb5 {
        Krb5MessageType: Krb5, EITHER;
        /// Once for each part of the name.
        Krb5ClientName: Krb5, EITHER, repeats;
        /// Once for each part of the name.
        Krb5ServerName: Krb5, EITHER, repeats;
        Krb5Realm: Krb5, EITHER;
        /// This and the encryption types are signed, of 32 bits.
        Krb5ErrorCode: Krb5, EITHER;
        /// The type of the request that an error answers.
        Krb5FailedRequest: Krb5, EITHER;
        /// Of the part of a reply that is for the client.
        Krb5Encryption: Krb5, EITHER;
        Krb5TicketEncryption: Krb5, EITHER;
    }
    events of Krb5 {
        Krb5MalformedData: "malformed_data";
        Krb5WeakEncryption: "weak_encryption";
    }
}

/// The bits of an application tag in DER, whose number is the message's type.
const APPLICATION: u8 = 0x60;
const AS_REQ: u8 = 10;
const AS_REP: u8 = 11;
const TGS_REQ: u8 = 12;
const TGS_REP: u8 = 13;
const ERROR: u8 = 30;

/// Kerberos's numbers, as rules and EVE spell them.
pub struct KerberosNames;

impl KerberosNames {
    pub fn message(kind: u32) -> String {
        format!("{:?}", MessageType(kind))
    }

    pub fn error(code: i32) -> String {
        format!("{:?}", ErrorCode(code))
    }

    pub fn encryption(kind: i32) -> String {
        format!("{:?}", EncryptionType(kind))
    }

    /// All but AES and Camellia are.
    pub fn is_weak(encryption: i32) -> bool {
        !matches!(encryption, 17..=20 | 25 | 26)
    }
}

/// Where the contents start of the element whose tag is at `at`.
fn contents(bytes: &[u8], at: usize) -> Result<usize, Miss> {
    match byte(bytes, at + 1)? {
        ..=0x7f => Ok(at + 2),
        long @ 0x81..=0x84 => Ok(at + 2 + usize::from(long & 7)),
        _ => Err(Miss::Never),
    }
}

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    let (home, version_tag) = match byte(bytes, 0)? ^ APPLICATION {
        AS_REQ | TGS_REQ => (Direction::ToServer, 0xa1),
        AS_REP | TGS_REP | ERROR => (Direction::ToClient, 0xa0),
        _ => return Err(Miss::Never),
    };
    let mut at = 0;
    // A sequence, whose first member is the integer 5.
    for tag in [0x30, version_tag, 2, 5] {
        at = contents(bytes, at)?;
        require(byte(bytes, at)? == tag)?;
    }
    Ok(Some(home))
}

pub(crate) fn probe_stream(bytes: &[u8]) -> Probe {
    require(byte(bytes, 0)? == 0 && byte(bytes, 1)? < 0x10)?;
    probe(bytes.get(4..).unwrap_or_default())
}

fn is_wanted(sink: &impl Sink) -> bool {
    use names::*;
    static WAKERS: LazyLock<FieldSet> = LazyLock::new(|| {
        let buffers =
            [Krb5MessageType, Krb5ClientName, Krb5ServerName, Krb5ErrorCode, Krb5TicketEncryption];
        wakers(Protocol::Krb5, &buffers)
    });
    sink.wanted().fields.overlaps(*WAKERS)
}

fn give_names(
    client: Option<&PrincipalName>,
    realm: Option<&Realm>,
    server: Option<&PrincipalName>,
    sink: &mut impl Sink,
) {
    for (field, name) in [(Field::Krb5ClientName, client), (Field::Krb5ServerName, server)] {
        let parts = name.iter().flat_map(|name| &name.name_string);
        parts.for_each(|part| offer(sink, field, part.as_bytes()));
    }
    realm.into_iter().for_each(|realm| offer(sink, Field::Krb5Realm, realm.0.as_bytes()));
}

/// Each message comes after `PREFIX` bytes of length.
#[derive(Default)]
pub(crate) struct Kerberos<const PREFIX: usize> {
    /// The type of the request that is unanswered.
    request: Option<u8>,
}

impl<const PREFIX: usize> Kerberos<PREFIX> {
    fn give_fields(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<()> {
        let message = unit.bytes.get(PREFIX..).filter(|message| probe(message).is_ok())?;
        let (kind, asked) = (message[0] ^ APPLICATION, self.request.take());
        offer(sink, Field::Krb5MessageType, &[kind]);
        match kind {
            AS_REQ | TGS_REQ => {
                self.request = Some(kind);
                let parse = if kind == AS_REQ { parse_as_req } else { parse_tgs_req };
                let body = parse(message).ok()?.1.req_body;
                give_names(body.cname.as_ref(), Some(&body.realm), body.sname.as_ref(), sink);
            }
            AS_REP | TGS_REP => {
                let parse = if kind == AS_REP { parse_as_rep } else { parse_tgs_rep };
                let reply = parse(message).ok()?.1;
                give_names(
                    Some(&reply.cname),
                    Some(&reply.crealm),
                    Some(&reply.ticket.sname),
                    sink,
                );
                let [own, ticket] =
                    [&reply.enc_part, &reply.ticket.enc_part].map(|part| part.etype.0);
                offer(sink, Field::Krb5Encryption, &own.to_be_bytes());
                offer(sink, Field::Krb5TicketEncryption, &ticket.to_be_bytes());
                if KerberosNames::is_weak(own) {
                    sink.event(Field::Krb5WeakEncryption, unit.at);
                }
            }
            _ => {
                let error = KrbError::from_der(message).ok()?.1;
                give_names(error.cname.as_ref(), error.crealm.as_ref(), Some(&error.sname), sink);
                offer(sink, Field::Krb5ErrorCode, &error.error_code.0.to_be_bytes());
                asked.into_iter().for_each(|asked| offer(sink, Field::Krb5FailedRequest, &[asked]));
            }
        }
        Some(())
    }
}

impl<const PREFIX: usize> Read for Kerberos<PREFIX> {
    const MALFORMED: Skip = Skip::Krb5Malformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        if is_wanted(sink) && self.give_fields(unit, sink).is_none() {
            sink.event(Field::Krb5MalformedData, unit.at);
            return None;
        }
        Some(Turn::Opens)
    }
}

impl Measure for Kerberos<4> {
    fn measure(&self, head: Head, _: &mut impl Sink) -> Result<u64, Miss> {
        if head.is_guess {
            probe_stream(head.bytes)?;
        }
        let (length, start) = head.bytes.split_first_chunk().ok_or(Miss::NotYet)?;
        Ok(u64::from(u32::from_be_bytes(*length)).saturating_sub(start.len() as u64))
    }
}
