//! Kerberos 5 between a client and a KDC, over UDP and TCP. Each message is a transaction of its own.

use std::sync::LazyLock;

use kerberos_parser::krb5::{
    EncryptionType, ErrorCode, KrbError, MessageType, PrincipalName, Realm,
};
use kerberos_parser::krb5_parser::{parse_as_rep, parse_as_req, parse_tgs_rep, parse_tgs_req};
use pass_decode::Direction;
use x509_parser::asn1_rs::FromDer;

use crate::bytes::{Fixed, append_up_to, share};
use crate::detect::{Miss, Probe, byte, require};
use crate::outlet::{Messages, Outlet, wakers};
use crate::parser::Parse;
use crate::{Field, FieldSet, Protocol, Sink, Skip, Status};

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
/// Four times the largest token that Windows allows.
const MOST_MESSAGE: usize = 256 << 10;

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
    out: &mut Outlet<impl Sink>,
) {
    for (field, name) in [(Field::Krb5ClientName, client), (Field::Krb5ServerName, server)] {
        name.iter()
            .flat_map(|name| &name.name_string)
            .for_each(|part| out.give(field, part.as_bytes()));
    }
    realm.into_iter().for_each(|realm| out.give(Field::Krb5Realm, realm.0.as_bytes()));
}

/// `request` is the type of the one that is unanswered.
fn give_fields(
    message: &[u8],
    request: &mut Option<u8>,
    out: &mut Outlet<impl Sink>,
) -> Option<()> {
    probe(message).ok()?;
    let kind = message[0] ^ APPLICATION;
    out.number(Field::Krb5MessageType, kind.into());
    let asked = request.take();
    match kind {
        AS_REQ | TGS_REQ => {
            *request = Some(kind);
            let parse = if kind == AS_REQ { parse_as_req } else { parse_tgs_req };
            let body = parse(message).ok()?.1.req_body;
            give_names(body.cname.as_ref(), Some(&body.realm), body.sname.as_ref(), out);
        }
        AS_REP | TGS_REP => {
            let parse = if kind == AS_REP { parse_as_rep } else { parse_tgs_rep };
            let reply = parse(message).ok()?.1;
            give_names(Some(&reply.cname), Some(&reply.crealm), Some(&reply.ticket.sname), out);
            out.give(Field::Krb5Encryption, &reply.enc_part.etype.0.to_be_bytes());
            out.give(Field::Krb5TicketEncryption, &reply.ticket.enc_part.etype.0.to_be_bytes());
            if KerberosNames::is_weak(reply.enc_part.etype.0) {
                out.event(Field::Krb5WeakEncryption);
            }
        }
        _ => {
            let error = KrbError::from_der(message).ok()?.1;
            give_names(error.cname.as_ref(), error.crealm.as_ref(), Some(&error.sname), out);
            out.give(Field::Krb5ErrorCode, &error.error_code.0.to_be_bytes());
            asked.into_iter().for_each(|asked| out.number(Field::Krb5FailedRequest, asked.into()));
        }
    }
    Some(())
}

fn finish(message: &[u8], request: &mut Option<u8>, out: &mut Outlet<impl Sink>) {
    if give_fields(message, request, out).is_none() {
        out.sink.skipped(Skip::Krb5Malformed, 1);
        out.event(Field::Krb5MalformedData);
    }
    out.end();
}

#[derive(Default)]
pub(crate) struct Datagrams {
    messages: Messages,
    request: Option<u8>,
}

impl Parse for Datagrams {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        if is_wanted(sink) {
            let out = &mut Outlet::new(&mut self.messages, direction, sink);
            out.begin();
            out.at = bytes.len();
            finish(bytes, &mut self.request, out);
        }
        Status::Parsing
    }
}

#[derive(Default)]
pub(crate) struct Stream {
    messages: Messages,
    request: Option<u8>,
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    length: Fixed<4>,
    left: u64,
    /// `None` while a message is passed over.
    held: Option<Vec<u8>>,
}

impl Parse for Stream {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let (side, out) = (
            &mut self.sides[direction as usize],
            &mut Outlet::new(&mut self.messages, direction, sink),
        );
        while out.at < bytes.len() {
            if side.left == 0 {
                if side.length.is_empty() {
                    out.sink.frame(out.at);
                    side.held = is_wanted(out.sink).then(Vec::new);
                    side.held.iter().for_each(|_| out.begin());
                }
                let Some(length) = side.length.fill(bytes, &mut out.at) else { break };
                side.left = u32::from_be_bytes(length).into();
            }
            let piece = &bytes[out.at..][..share(side.left, bytes.len() - out.at)];
            side.left -= piece.len() as u64;
            out.at += piece.len();
            if let Some(held) = &mut side.held {
                append_up_to(held, piece, MOST_MESSAGE);
            }
            if let Some(message) = side.held.take_if(|_| side.left == 0) {
                finish(&message, &mut self.request, out);
            }
        }
        Status::Parsing
    }

    /// Nothing marks the start of a message, so past the end of one the best guess is the next byte.
    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let side = &mut self.sides[direction as usize];
        if side.held.is_some() {
            sink.skipped(Skip::Krb5Malformed, 1);
            Outlet::new(&mut self.messages, direction, sink).end();
        }
        *side = Side { left: side.left.saturating_sub(missing), ..Side::default() };
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        self.gap(direction, u64::MAX, sink);
    }

    fn held(&self) -> usize {
        self.sides.iter().flat_map(|side| &side.held).map(|held| 2 * held.len()).sum()
    }
}
