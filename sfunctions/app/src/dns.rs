//! DNS over UDP and TCP. Each message is a transaction of its own.

use pass_decode::Direction;

use crate::bytes::{Fixed, Reader, release};
use crate::detect::{Miss, Probe, byte, require};
use crate::parser::{Parse, offer, wants};
use crate::scratch::Scratch;
use crate::{Field, Sink, Skip, Status};

crate::field::fields! {
    Dns {
        /// Once for each question.
        DnsQuery: Dns, REQUEST, repeats;
        /// Two bytes, once for each question.
        DnsQueryType: Dns, REQUEST;
        /// Two bytes.
        DnsId: Dns, EITHER;
        /// One byte.
        DnsOpcode: Dns, EITHER;
        /// The whole message.
        DnsResponse: Dns, RESPONSE;
    }
    events of Dns {
        DnsMalformed: "malformed_data";
        DnsNotRequest: "not_request";
        DnsNotResponse: "not_response";
        DnsZFlagSet: "z_flag_set";
        DnsInvalidOpcode: "invalid_opcode";
    }
    frames of Dns {
        DnsPdu: "pdu";
    }
}

const PORT: u16 = 53;
/// NetBIOS names, mDNS and LLMNR borrow the format, but DNS rules are not written for them.
const LOOKALIKE_PORTS: [u16; 3] = [137, 5353, 5355];
const HEADER: usize = 12;
const RESPONSE: u8 = 0x80;
const Z_FLAG: u8 = 0x40;
/// Up to stateful operations, RFC 8490.
const LAST_OPCODE: u8 = 6;
const POINTER: u8 = 0xc0;
/// Four times the legal length, as in Suricata.
const MAX_NAME: usize = 1025;
const MAX_POINTERS: usize = 255;
/// A six-byte question can point at a long name, so a message could otherwise grow 170-fold.
const MAX_QUESTIONS: u16 = 256;

pub(crate) fn probe_stream(ports: [u16; 2], bytes: &[u8]) -> Probe {
    let len = u16::from_be_bytes([byte(bytes, 0)?, byte(bytes, 1)?]);
    probe(ports, &bytes[2..], len.into())
}

/// Looks at the start of a message that is `len` bytes long in all.
pub(crate) fn probe(ports: [u16; 2], bytes: &[u8], len: usize) -> Probe {
    require(len >= HEADER)?;
    let count = |section: usize| -> Result<usize, Miss> {
        Ok(u16::from_be_bytes([byte(bytes, 4 + 2 * section)?, byte(bytes, 5 + 2 * section)?])
            .into())
    };
    let flags = byte(bytes, 2)?;
    let response = flags & RESPONSE != 0;
    if ports.contains(&PORT) {
        // The shortest question has 5 bytes, and the shortest record 11.
        require(HEADER + 5 * count(0)? <= len)?;
        require(count(0)? == 1 || 11 * (count(1)? + count(2)? + count(3)?) <= len - HEADER)?;
        if count(0)? > 0 {
            end_of_first_name(bytes, len)?;
        }
    } else {
        // Elsewhere, only a standard query with one question about the Internet, or its response.
        require(opcode(flags) == 0 && byte(bytes, 4)? == 0 && count(0)? == 1)?;
        require(!LOOKALIKE_PORTS.iter().any(|port| ports.contains(port)))?;
        require(response || count(1)? + count(2)? == 0 && count(3)? <= 2)?;
        let end = end_of_first_name(bytes, len)?;
        require([byte(bytes, end + 2)?, byte(bytes, end + 3)?] == [0, 1])?;
    }
    Ok(Some(if response { Direction::ToClient } else { Direction::ToServer }))
}

fn end_of_first_name(bytes: &[u8], len: usize) -> Result<usize, Miss> {
    let mut at = HEADER;
    loop {
        require(at + 5 <= len)?;
        match byte(bytes, at)? {
            0 => return Ok(at + 1),
            POINTER.. => return Ok(at + 2),
            label @ ..64 => at += 1 + usize::from(label),
            _ => return Err(Miss::Never),
        }
    }
}

fn opcode(flags: u8) -> u8 {
    flags >> 3 & 0xf
}

/// Spells the name at `at` with dots, and returns where it ends in the message.
pub(crate) fn read_name(message: &[u8], mut at: usize, name: &mut Vec<u8>) -> Option<usize> {
    let mut end = None;
    let mut pointers = 0;
    while name.len() < MAX_NAME && pointers < MAX_POINTERS || end.is_none() {
        match *message.get(at)? {
            0 => return end.or(Some(at + 1)),
            high @ POINTER.. => {
                end.get_or_insert(at + 2);
                at = usize::from(high & !POINTER) << 8 | usize::from(*message.get(at + 1)?);
                pointers += 1;
            }
            len @ ..64 => {
                let label = message.get(at + 1..at + 1 + usize::from(len))?;
                if !name.is_empty() {
                    name.push(b'.');
                }
                name.extend_from_slice(label);
                name.truncate(MAX_NAME);
                at += 1 + label.len();
            }
            _ => return None,
        }
    }
    end
}

/// Gives the fields of as much of a message as is well formed.
fn read_message(direction: Direction, message: &[u8], sink: &mut impl Sink) -> Option<()> {
    let header = message.first_chunk::<HEADER>()?;
    offer(sink, Field::DnsId, &header[..2]);
    offer(sink, Field::DnsOpcode, &[opcode(header[2])]);
    if direction == Direction::ToClient && header[2] & RESPONSE != 0 {
        offer(sink, Field::DnsResponse, message);
    }
    let is_query = direction == Direction::ToServer && header[2] & RESPONSE == 0;
    if !is_query || !(wants(sink, Field::DnsQuery) || wants(sink, Field::DnsQueryType)) {
        return Some(());
    }
    let questions = u16::from_be_bytes([header[4], header[5]]);
    let mut name = Scratch::new();
    let mut at = HEADER;
    for _ in 0..questions.min(MAX_QUESTIONS) {
        name.clear();
        at = read_name(message, at, &mut name)?;
        let type_and_class = message.get(at..at + 4)?;
        offer(sink, Field::DnsQuery, &name);
        offer(sink, Field::DnsQueryType, &type_and_class[..2]);
        at += 4;
    }
    (questions <= MAX_QUESTIONS).then_some(())
}

/// Whether the message has all the questions and records that its header counts.
fn is_whole(message: &[u8]) -> Option<()> {
    let header = message.first_chunk::<HEADER>()?;
    let count = |at: usize| usize::from(u16::from_be_bytes([header[at], header[at + 1]]));
    let mut rest = Reader(&message[HEADER..]);
    for index in 0..count(4) + count(6) + count(8) + count(10) {
        loop {
            match rest.number(1)? as u8 {
                0 => break,
                POINTER.. => {
                    rest.take(1)?;
                    break;
                }
                len @ ..64 => rest.take(len.into())?,
                _ => return None,
            };
        }
        rest.take(4)?;
        if index >= count(4) {
            rest.take(4).and_then(|_| rest.vector(2))?;
        }
    }
    Some(())
}

fn raise_events(direction: Direction, message: &[u8], at: usize, sink: &mut impl Sink) {
    if wants(sink, Field::DnsMalformed) && is_whole(message).is_none() {
        sink.event(Field::DnsMalformed, at);
    }
    let Some(&[_, _, flags, more_flags, ..]) = message.first_chunk::<HEADER>() else { return };
    match (direction, flags & RESPONSE != 0) {
        (Direction::ToServer, true) => sink.event(Field::DnsNotRequest, at),
        (Direction::ToClient, false) => sink.event(Field::DnsNotResponse, at),
        _ => {}
    }
    if more_flags & Z_FLAG != 0 {
        sink.event(Field::DnsZFlagSet, at);
    }
    if opcode(flags) > LAST_OPCODE {
        sink.event(Field::DnsInvalidOpcode, at);
    }
}

fn finish(direction: Direction, message: &[u8], at: usize, sink: &mut impl Sink) {
    if read_message(direction, message, sink).is_none() {
        sink.skipped(Skip::DnsMalformed, 1);
    }
    raise_events(direction, message, at, sink);
    sink.publish(at);
    sink.end(at);
}

#[derive(Default)]
pub(crate) struct Datagrams {
    next_tx: u64,
}

impl Parse for Datagrams {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        sink.begin(self.next_tx, 0);
        sink.begin_frame(Field::DnsPdu, 0, bytes.len() as u64);
        self.next_tx += 1;
        finish(direction, bytes, bytes.len(), sink);
        Status::Parsing
    }
}

#[derive(Default)]
pub(crate) struct Stream {
    next_tx: u64,
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    open: bool,
    length: Fixed<2>,
    /// Bytes of the message still to come. They are passed over unless it is `open`.
    left: usize,
    held: Vec<u8>,
}

impl Side {
    fn finish(&mut self, direction: Direction, last: &[u8], at: usize, sink: &mut impl Sink) {
        if !std::mem::take(&mut self.open) {
            return;
        }
        if self.held.is_empty() {
            finish(direction, last, at, sink);
        } else {
            self.held.extend_from_slice(last);
            finish(direction, &self.held, at, sink);
            release(&mut self.held);
        }
    }
}

impl Parse for Stream {
    fn held(&self) -> usize {
        self.sides.iter().map(|side| 2 * side.held.len()).sum()
    }
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let side = &mut self.sides[direction as usize];
        let mut at = 0;
        while at < bytes.len() {
            if side.left == 0 {
                if !std::mem::replace(&mut side.open, true) {
                    sink.begin(self.next_tx, at);
                    self.next_tx += 1;
                }
                let Some(length) = side.length.fill(bytes, &mut at) else { break };
                side.left = u16::from_be_bytes(length).into();
                sink.begin_frame(Field::DnsPdu, at as isize, side.left as u64);
            }
            let piece = &bytes[at..bytes.len().min(at + side.left)];
            side.left -= piece.len();
            at += piece.len();
            if side.left == 0 {
                side.finish(direction, piece, at, sink);
            } else if side.open {
                side.held.extend_from_slice(piece);
            }
        }
        Status::Parsing
    }

    /// Nothing marks the start of a message, so past the end of one the best guess is the next byte.
    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let side = &mut self.sides[direction as usize];
        side.finish(direction, &[], 0, sink);
        side.left = (side.left as u64).saturating_sub(missing) as usize;
        side.length = Fixed::default();
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        self.gap(direction, u64::MAX, sink);
    }
}
