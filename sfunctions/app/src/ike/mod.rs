//! IKE, versions 1 and 2, as far as it is in the clear. Each message is a transaction of its own.

mod message;

use pass_decode::Direction;

pub use self::message::*;
use crate::bytes::hex_pair;
use crate::detect::{Miss, Probe, require};
use crate::field::fields;
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::units::{Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Ike {
        IkeMessage: Ike, EITHER;
        /// In hex, as are the next two.
        IkeInitSpi: Ike, REQUEST;
        IkeRespSpi: Ike, RESPONSE;
        IkeVendor: Ike, REQUEST, repeats;
        /// One byte.
        IkeExchangeType: Ike, EITHER;
        IkeKeyExchange: Ike, EITHER, repeats;
        IkeNonce: Ike, EITHER, repeats;
        /// Once for each that a responder chose: two bytes of version 1's type, then four of value.
        IkeChosenAttribute: Ike, EITHER, repeats;
    }
    events of Ike {
        IkeMalformedData: "malformed_data";
        IkeNoEncryption: "no_encryption";
        IkeWeakCryptoEnc: "weak_crypto_enc";
        IkeWeakCryptoPrf: "weak_crypto_prf";
        IkeWeakCryptoAuth: "weak_crypto_auth";
        IkeWeakCryptoDh: "weak_crypto_dh";
        IkeWeakCryptoNoDh: "weak_crypto_no_dh";
        IkeWeakCryptoNoAuth: "weak_crypto_no_auth";
        IkeInvalidProposal: "invalid_proposal";
        IkeUnknownProposal: "unknown_proposal";
        IkeMultipleServerProposal: "multiple_server_proposal";
    }
}

const PORTS: [u16; 2] = [500, 4500];
/// Tells IKE from ESP, where they share a port to cross a NAT.
const MARKER: [u8; 4] = [0; 4];
const AUTHENTICATION_HEADER: u8 = 2;

/// The message's bytes. An SPI may start as the marker does, but then the length fits without one.
fn unmark(datagram: &[u8]) -> &[u8] {
    let is_bare = || Message::parse(datagram).is_some_and(Message::is_exact);
    datagram.strip_prefix(&MARKER).filter(|_| !is_bare()).unwrap_or(datagram)
}

pub(crate) fn probe(ports: [u16; 2], datagram: &[u8]) -> Probe {
    let message = Message::parse(unmark(datagram)).ok_or(Miss::Never)?;
    let is_known = matches!(
        (message.version(), message.exchange()),
        ((1, 0), 1..=6 | 32 | 33) | ((2, 0), 34..=44)
    );
    let is_at_home = PORTS.iter().any(|port| ports.contains(port));
    require(if is_at_home {
        is_known || message.is_exact()
    } else {
        is_known && message.is_exact()
    })?;
    Ok(None)
}

fn offer_hex(sink: &mut impl Sink, field: Field, value: &[u8]) {
    if wants(sink, field) {
        let mut hex = Scratch::new();
        hex.extend(value.iter().copied().flat_map(hex_pair));
        sink.field(field, &hex);
    }
}

fn offer_chosen(sink: &mut impl Sink, kind: u16, value: u64) {
    let attribute = u64::from(kind) << 32 | value.min(u32::MAX.into());
    offer(sink, Field::IkeChosenAttribute, &attribute.to_be_bytes()[2..]);
}

fn give_choice(message: Message, sink: &mut impl Sink) {
    if message.is_v1() {
        let attributes = message.transforms().take(1).flatten();
        return attributes.for_each(|(kind, value)| offer_chosen(sink, kind, value));
    }
    for (kind, id) in message.proposals().take(1).flat_map(Proposal::algorithms) {
        let as_in_v1 = [(CIPHER, 1), (INTEGRITY, 3), (GROUP, 4), (PRF, 13)];
        if let Some(&(_, attribute)) = as_in_v1.iter().find(|(known, _)| *known == kind) {
            offer_chosen(sink, attribute, id.into());
        }
    }
}

/// What is amiss with a version 2 proposal.
fn weaknesses(proposal: Proposal, mut raise: impl FnMut(Field)) {
    let (mut has_group, mut has_integrity) = (false, false);
    for algorithm in proposal.algorithms() {
        match algorithm {
            (CIPHER, 11) => raise(Field::IkeNoEncryption),
            // DES, 3DES, RC5, IDEA, CAST and Blowfish.
            (CIPHER, 1..=9) => raise(Field::IkeWeakCryptoEnc),
            (PRF, 1 | 2) => raise(Field::IkeWeakCryptoPrf),
            (INTEGRITY, 1..=7) => raise(Field::IkeWeakCryptoAuth),
            // Those of under 2,048 bits.
            (GROUP, 1 | 2 | 5 | 22) => raise(Field::IkeWeakCryptoDh),
            (PRF | GROUP, 0) => raise(Field::IkeInvalidProposal),
            (0 | 6.., _) => raise(Field::IkeUnknownProposal),
            _ => {}
        }
        has_group |= algorithm.0 == GROUP;
        // CCM, GCM and Poly1305 bring their own.
        has_integrity |=
            matches!(algorithm, (INTEGRITY, 1..) | (CIPHER, 14..=16 | 18..=21 | 25..=28));
    }
    if proposal.protocol == AUTHENTICATION_HEADER {
        raise(Field::IkeNoEncryption);
    }
    if !has_group {
        raise(Field::IkeWeakCryptoNoDh);
    }
    if !has_integrity {
        raise(Field::IkeWeakCryptoNoAuth);
    }
}

fn give(message: Message, unit: Unit, sink: &mut impl Sink) {
    let side = unit.direction as usize;
    offer_hex(sink, [Field::IkeInitSpi, Field::IkeRespSpi][side], message.spis()[side]);
    offer(sink, Field::IkeExchangeType, &[message.exchange()]);
    if unit.direction == Direction::ToServer {
        message.all(VENDOR).for_each(|id| offer_hex(sink, Field::IkeVendor, id));
    }
    message.all(NONCE).for_each(|nonce| offer(sink, Field::IkeNonce, nonce));
    message.key_exchanges().for_each(|key| offer(sink, Field::IkeKeyExchange, key));
    if message.may_choose() {
        give_choice(message, sink);
        let choices = if message.is_v1() {
            message.transforms().count()
        } else {
            message.proposals().count()
        };
        if choices > 1 {
            sink.event(Field::IkeMultipleServerProposal, unit.at);
        }
    }
    for proposal in message.proposals().filter(|_| !message.is_v1()) {
        weaknesses(proposal, |event| sink.event(event, unit.at));
    }
}

#[derive(Default)]
pub(crate) struct Ike {
    shares_port_with_esp: bool,
}

impl Read for Ike {
    const MALFORMED: Skip = Skip::IkeMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let bytes = unmark(unit.bytes);
        let (message, is_marked) = (Message::parse(bytes), bytes.len() < unit.bytes.len());
        self.shares_port_with_esp |= is_marked;
        if self.shares_port_with_esp && !is_marked && !message.is_some_and(Message::is_exact) {
            return Some(Turn::Idles);
        }
        if let Some(message) = message {
            offer(sink, Field::IkeMessage, bytes);
            give(message, unit, sink);
            if message.payloads().is_well_formed() {
                return Some(Turn::Opens);
            }
        }
        sink.event(Field::IkeMalformedData, unit.at);
        None
    }
}
