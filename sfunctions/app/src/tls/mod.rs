//! TLS records, and the point where a direction becomes ciphertext.

mod certificates;
pub(crate) mod fields;
mod handshake;
mod hello;
mod ja4;
mod records;

use pass_decode::Direction;

use crate::bytes::{Fixed, share};
use crate::detect::{Probe, byte, require};
use crate::parser::Parse;
use crate::{Config, Sink, Skip, Status};
use handshake::{CLIENT_HELLO, Handshake, SERVER_HELLO};
pub(crate) use hello::Hello;

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const APPLICATION_DATA: u8 = 23;
const HEARTBEAT: u8 = 24;
const SSL2_RECORD: u8 = 0x80;

/// Raw rules still see this much from a direction's first application data on. Suricata inspects
/// the packet which that record comes in, and rules for fake TLS rely on it.
const GRACE: u64 = 1460;

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    if byte(bytes, 0)? != HANDSHAKE {
        require(byte(bytes, 0)? & 0xf0 == SSL2_RECORD && byte(bytes, 2)? == CLIENT_HELLO)?;
        require(matches!([byte(bytes, 3)?, byte(bytes, 4)?], [0, 2] | [3, ..=3]))?;
        return Ok(Some(Direction::ToServer));
    }
    require(byte(bytes, 1)? == 3 && byte(bytes, 2)? <= 3)?;
    Ok(match byte(bytes, 5)? {
        CLIENT_HELLO => Some(Direction::ToServer),
        SERVER_HELLO => Some(Direction::ToClient),
        _ => None,
    })
}

pub(crate) struct Tls {
    config: Config,
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    record: Record,
    handshake: Handshake,
    changed_cipher: bool,
    /// How much of the grace is left, once it has begun.
    grace: Option<u64>,
    /// The grace is over, and the caller has been told.
    is_ciphertext: bool,
}

enum Record {
    Header(Fixed<5>),
    Body {
        left: u64,
        is_handshake: bool,
    },
    /// The first bytes of a plain heartbeat of this length.
    Heartbeat(Fixed<3>, u16),
    /// The last bytes seen, until they are the header of a record.
    Lost(u64),
}

impl Default for Record {
    fn default() -> Self {
        Self::Header(Fixed::default())
    }
}

impl Record {
    fn body(left: u64, is_handshake: bool) -> Self {
        if left == 0 { Self::default() } else { Self::Body { left, is_handshake } }
    }
}

impl Tls {
    pub fn new(config: &Config) -> Self {
        Self { config: *config, sides: Default::default() }
    }

    /// It takes both peers, so that neither can end inspection by itself.
    fn keys_are_agreed(&self) -> bool {
        let [client, server] = &self.sides;
        let changed = client.changed_cipher && server.changed_cipher;
        client.handshake.has_hello()
            && server.handshake.has_hello()
            && (changed || server.handshake.is_tls_1_3())
    }

    /// Reads on from `bytes[at]` within one record, and returns how far.
    fn step(
        &mut self,
        direction: Direction,
        bytes: &[u8],
        mut at: usize,
        sink: &mut impl Sink,
    ) -> usize {
        let side = &mut self.sides[direction as usize];
        let header = match &mut side.record {
            Record::Header(header) => {
                if header.is_empty() {
                    side.handshake.begin(at, sink);
                    sink.frame(at);
                }
                header.fill(bytes, &mut at)
            }
            &mut Record::Body { left, is_handshake } => {
                let end = at + share(left, bytes.len() - at);
                if is_handshake {
                    side.handshake.feed(direction, &bytes[..end], at, &self.config, sink);
                }
                side.record = Record::body(left - (end - at) as u64, is_handshake);
                return end;
            }
            Record::Heartbeat(start, len) => {
                let len = u64::from(*len);
                if let Some(start) = start.fill(bytes, &mut at) {
                    records::heartbeat_fault(start, len)
                        .into_iter()
                        .for_each(|it| sink.event(it, at));
                    side.record = Record::body(len - 3, false);
                }
                return at;
            }
            Record::Lost(recent) => {
                let found = bytes[at..].iter().position(|&byte| {
                    *recent = *recent << 8 | u64::from(byte);
                    matches!(
                        recent.to_be_bytes(),
                        [.., CHANGE_CIPHER_SPEC..=HEARTBEAT, 3, ..=3, ..=0x48, _]
                    )
                });
                let len = found.map_or(bytes.len() - at, |last| last + 1);
                sink.skipped(Skip::Unparsed, len as u64);
                at += len;
                found.and(recent.to_be_bytes().last_chunk().copied())
            }
        };
        if let Some(header) = header {
            self.start_record(direction, header, at, sink);
        }
        at
    }

    fn start_record(
        &mut self,
        direction: Direction,
        header: [u8; 5],
        at: usize,
        sink: &mut impl Sink,
    ) {
        let may_stop = !self.config.inspect_encrypted && self.keys_are_agreed();
        let side = &mut self.sides[direction as usize];
        side.record = match header {
            [kind @ CHANGE_CIPHER_SPEC..=HEARTBEAT, 3, _, high, low] => {
                let len = u16::from_be_bytes([high, low]);
                records::announce(kind, len.into(), at, sink);
                if matches!(kind, CHANGE_CIPHER_SPEC | APPLICATION_DATA)
                    && side.handshake.has_hello()
                {
                    if kind == CHANGE_CIPHER_SPEC {
                        side.changed_cipher = true;
                        side.handshake.change_cipher(direction, at, sink);
                    }
                    side.handshake.end(direction, at, sink);
                }
                if kind == APPLICATION_DATA && may_stop && !side.is_ciphertext {
                    side.grace.get_or_insert(GRACE);
                }
                match kind {
                    HEARTBEAT if len >= 3 && !side.changed_cipher => {
                        Record::Heartbeat(Fixed::default(), len)
                    }
                    _ => Record::body(len.into(), kind == HANDSHAKE),
                }
            }
            [high @ SSL2_RECORD..=0xff, low, kind, major, minor] if !side.handshake.has_hello() => {
                side.handshake.ssl2_message(direction, kind, [major, minor], at, sink);
                let len = u16::from_be_bytes([high & !SSL2_RECORD, low]);
                Record::body(len.saturating_sub(3).into(), false)
            }
            _ => {
                sink.event(records::fault(header), at);
                Record::Lost(0)
            }
        };
    }
}

impl Parse for Tls {
    fn held(&self) -> usize {
        self.sides.iter().map(|side| side.handshake.held()).sum()
    }
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let mut at = 0;
        while at < bytes.len() {
            let grace = self.sides[direction as usize].grace;
            if grace == Some(0) {
                let side = &mut self.sides[direction as usize];
                (side.grace, side.is_ciphertext) = (None, true);
                return Status::Encrypted { from: at };
            }
            let end = at + share(grace.unwrap_or(u64::MAX), bytes.len() - at);
            let next = self.step(direction, &bytes[..end], at, sink);
            if let Some(grace) = grace {
                self.sides[direction as usize].grace = Some(grace - (next - at) as u64);
            }
            at = next;
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let side = &mut self.sides[direction as usize];
        side.grace = side.grace.map(|grace| grace.saturating_sub(missing));
        side.record = match side.record {
            Record::Body { left, is_handshake } if left >= missing => {
                if is_handshake {
                    side.handshake.gap(direction, missing, sink);
                }
                Record::body(left - missing, is_handshake)
            }
            _ => {
                side.handshake.gap(direction, u64::MAX, sink);
                Record::Lost(0)
            }
        };
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        self.sides[direction as usize].handshake.end(direction, 0, sink);
    }
}
