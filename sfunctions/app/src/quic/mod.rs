//! QUIC, as far as an observer can read it: the two hellos in the Initial packets.
//!
//! Each datagram with a version is a message, until its direction's hello is whole.

mod crypto;
mod google;
mod keys;
mod packet;

use pass_decode::Direction;

use crate::bytes::Reader;
use crate::detect::{Miss, Probe, require};
use crate::parser::{Parse, offer, wants};
use crate::scratch::Scratch;
use crate::tls::Hello;
use crate::{Field, Protocol, Sink, Skip, Status};
use crypto::{Crypto, Fault};
use keys::Keys;
use packet::{Initial, LONG_HEADER};

crate::field::fields! {
    Quic {
        /// Four bytes, as on the wire. Every message has it, wanted or not.
        QuicVersion: Quic, EITHER;
        QuicSni: Quic, REQUEST;
        QuicUserAgent: Quic, REQUEST;
        /// As on the wire. Every whole hello has it, wanted or not, after its server name.
        QuicExtensions: Quic, EITHER;
        QuicCyuHash: Quic, REQUEST;
        QuicCyuString: Quic, REQUEST;
    }
    events of Quic {
        QuicFailedDecrypt: "failed_decrypt";
        QuicErrorOnData: "error_on_data";
        QuicCryptoTooLong: "crypto_frag_too_long";
    }
}

/// The extensions that hold transport parameters, in the standard and in its drafts.
const TRANSPORT_PARAMETERS: [u16; 2] = [57, 0xffa5];
const GOOGLE_USER_AGENT: usize = 0x3129;

pub(crate) fn probe(datagram: &[u8]) -> Probe {
    if google::version(datagram).is_some() {
        return Ok(None);
    }
    let initial = packet::take(&mut &*datagram).flatten().ok_or(Miss::Never)?;
    // Too short for a number and a tag.
    require(initial.bytes.len() >= initial.number_at + 20).map(|()| None)
}

#[derive(Default)]
pub(crate) struct Quic {
    /// The destination id of the client's first packet, from which both directions' keys come.
    connection: Option<Vec<u8>>,
    sides: [Side; 2],
    messages: u64,
}

#[derive(Default)]
struct Side {
    crypto: Crypto,
    next_number: u64,
    /// The hello is given, and has not changed since.
    has_hello: bool,
    /// One was given. A server may have ignored it, so other bytes in its place are read too.
    may_change: bool,
}

fn is_wanted(sink: &impl Sink) -> bool {
    let is_ours = |field: &&Field| field.protocols().contains(Protocol::Quic);
    static OURS: std::sync::OnceLock<crate::FieldSet> = std::sync::OnceLock::new();
    let ours = OURS.get_or_init(|| Field::ALL.iter().filter(is_ours).copied().collect());
    sink.wanted().fields.overlaps(*ours)
}

impl Quic {
    /// Adds a packet's CRYPTO frames to its direction's stream. An error is the event to raise.
    fn read(&mut self, direction: Direction, packet: &Initial) -> Result<(), Field> {
        let (room, side) = (&mut Scratch::new(), &mut self.sides[direction as usize]);
        let keys = |connection| Keys::new(packet.version, connection, direction);
        let known = self.connection.as_deref();
        if let Some((number, frames)) =
            known.and_then(|id| keys(id).open(packet, side.next_number, room))
        {
            return side.take(number, frames);
        }
        // Other keys follow a Retry, or start another connection between the same ports.
        let fresh = (direction == Direction::ToServer).then(|| keys(packet.destination));
        let opened = fresh.and_then(|keys| keys.open(packet, 0, room));
        let (number, frames) = opened.ok_or(Field::QuicFailedDecrypt)?;
        let is_settled = side.has_hello || side.crypto.is_empty();
        let earlier = is_settled.then_some(()).ok_or(Field::QuicErrorOnData);
        (self.connection, self.sides) = (Some(packet.destination.into()), Default::default());
        self.sides[direction as usize].take(number, frames).and(earlier)
    }

    fn read_all(&mut self, direction: Direction, mut datagram: &[u8]) -> Result<(), Field> {
        let mut result = Ok(());
        while let Some(packet) = packet::take(&mut datagram) {
            result = result.and(packet.map_or(Ok(()), |packet| self.read(direction, &packet)));
        }
        result
    }
}

impl Side {
    fn take(&mut self, number: u64, frames: &[u8]) -> Result<(), Field> {
        self.next_number = self.next_number.max(number + 1);
        let mut result = Ok(());
        let is_well_formed = packet::crypto_frames(frames, |offset, bytes| {
            if self.has_hello && !self.may_change {
                return;
            }
            let added = self.crypto.add(offset, bytes, self.may_change);
            self.has_hello &= !matches!(added, Err(Fault::Differs));
            result = result.and(added.map_err(|fault| match fault {
                Fault::TooLong => Field::QuicCryptoTooLong,
                Fault::Differs => Field::QuicErrorOnData,
            }));
        });
        result.and(is_well_formed.ok_or(Field::QuicErrorOnData))
    }

    fn give_hello(&mut self, direction: Direction, sink: &mut impl Sink) -> Result<(), Field> {
        let Some(message) = self.crypto.message() else { return Ok(()) };
        let hello = Hello::parse(direction, message);
        if let Some(hello) = &hello {
            hello.give_fingerprints(direction, b'q', sink);
            hello.server_name().into_iter().for_each(|name| offer(sink, Field::QuicSni, name));
            sink.field(Field::QuicExtensions, hello.extensions);
            if direction == Direction::ToServer && wants(sink, Field::QuicUserAgent) {
                user_agent(hello)
                    .into_iter()
                    .for_each(|name| sink.field(Field::QuicUserAgent, name));
            }
        }
        let is_whole = hello.is_some_and(|hello| hello.is_whole);
        (self.has_hello, self.may_change) = (true, true);
        is_whole.then_some(()).ok_or(Field::QuicErrorOnData)
    }
}

fn user_agent<'a>(hello: &Hello<'a>) -> Option<&'a [u8]> {
    let mut parameters: Reader =
        TRANSPORT_PARAMETERS.into_iter().find_map(|kind| hello.extension(kind))?;
    loop {
        let (id, len) = (packet::varint(&mut parameters)?, packet::varint(&mut parameters)?);
        let value = parameters.take(len)?;
        if id == GOOGLE_USER_AGENT {
            return Some(value);
        }
    }
}

impl Parse for Quic {
    fn held(&self) -> usize {
        self.sides.iter().map(|side| side.crypto.held()).sum()
    }

    fn feed(&mut self, direction: Direction, datagram: &[u8], sink: &mut impl Sink) -> Status {
        let google = google::version(datagram);
        let long = datagram.first_chunk().filter(|[first, ..]: &&[u8; 5]| first & LONG_HEADER != 0);
        let version = google.or(long.map(|&[_, version @ ..]| version));
        let Some(version) = version.filter(|_| is_wanted(sink)) else { return Status::Parsing };
        let mut result = if google.is_some() { Ok(()) } else { self.read_all(direction, datagram) };
        let side = &mut self.sides[direction as usize];
        if !side.has_hello || google.is_some() {
            sink.begin(self.messages, 0);
            self.messages += 1;
            sink.field(Field::QuicVersion, &version);
            match google.filter(|_| direction == Direction::ToServer) {
                Some(version) => _ = google::give_fields(version, datagram, sink),
                None => result = result.and(side.give_hello(direction, sink)),
            }
            result.err().into_iter().for_each(|event| sink.event(event, datagram.len()));
            sink.publish(datagram.len());
            sink.end(datagram.len());
        } else if let Err(event) = result {
            sink.event(event, datagram.len());
        }
        // Once the server has answered, neither hello can change.
        if self.sides.iter().all(|side| side.has_hello) {
            for side in &mut self.sides {
                (side.may_change, side.crypto) = Default::default();
            }
        }
        if result.is_err() {
            sink.skipped(Skip::QuicUnread, 1);
        }
        Status::Parsing
    }
}
