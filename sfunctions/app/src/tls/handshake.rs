//! One direction's handshake messages, which together are its one message of transaction 0.

use pass_decode::Direction;

use super::certificates;
use super::hello::Hello;
use crate::bytes::{Fixed, append_up_to, share};
use crate::parser::{offer, wants};
use crate::{Config, Field, Sink, Skip};

pub(super) const CLIENT_HELLO: u8 = 1;
pub(super) const SERVER_HELLO: u8 = 2;
const CERTIFICATE: u8 = 11;
const SERVER_KEY_EXCHANGE: u8 = 12;
const SERVER_HELLO_DONE: u8 = 14;
const CLIENT_KEY_EXCHANGE: u8 = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Silent,
    Open,
    Ended,
}

#[derive(Clone, Copy)]
enum Kind {
    Hello,
    Certificates,
}

#[derive(Default)]
pub(super) struct Handshake {
    phase: Phase,
    has_hello: bool,
    has_certificates: bool,
    has_keys: bool,
    is_tls_1_3: bool,
    /// The server has begun an exchange of keys, or may have in bytes that were lost.
    is_full: bool,
    header: Fixed<4>,
    left: u64,
    /// What the current message is, if it is to be read.
    reading: Option<Kind>,
    held: Vec<u8>,
}

impl Handshake {
    pub fn held(&self) -> usize {
        2 * self.held.len()
    }
    pub fn has_hello(&self) -> bool {
        self.has_hello
    }

    pub fn is_tls_1_3(&self) -> bool {
        self.is_tls_1_3
    }

    pub fn begin(&mut self, at: usize, sink: &mut impl Sink) {
        if self.phase == Phase::Silent {
            self.phase = Phase::Open;
            sink.begin(0, at);
        }
    }

    /// The sender changes its cipher here.
    pub fn change_cipher(&mut self, direction: Direction, at: usize, sink: &mut impl Sink) {
        let is_short = direction == Direction::ToClient && !self.is_full && !self.is_tls_1_3;
        if is_short && self.phase == Phase::Open && wants(sink, Field::TlsResumed) {
            sink.field(Field::TlsResumed, &[]);
            sink.publish(at);
        }
    }

    /// Nothing more of the handshake can be read.
    pub fn end(&mut self, direction: Direction, at: usize, sink: &mut impl Sink) {
        if self.phase == Phase::Open {
            self.finish_message(direction, &[], at, sink);
            sink.end(at);
        }
        self.phase = Phase::Ended;
    }

    /// Takes `bytes[at..]`, which lie in handshake records.
    pub fn feed(
        &mut self,
        direction: Direction,
        bytes: &[u8],
        mut at: usize,
        config: &Config,
        sink: &mut impl Sink,
    ) {
        while at < bytes.len() {
            self.begin(at, sink);
            if self.phase == Phase::Ended {
                return;
            }
            if self.left == 0 {
                let Some([kind, high, middle, low]) = self.header.fill(bytes, &mut at) else {
                    return;
                };
                self.left = u32::from_be_bytes([0, high, middle, low]).into();
                self.is_full |= matches!(kind, CERTIFICATE | SERVER_HELLO_DONE);
                self.note_keys(direction, kind, at, sink);
                self.reading = self.worth_reading(direction, kind, sink);
            }
            let piece = &bytes[at..at + share(self.left, bytes.len() - at)];
            self.left -= piece.len() as u64;
            at += piece.len();
            let limit = config.max_tls_message as usize;
            if self.left == 0 {
                let room = limit.saturating_sub(self.held.len());
                self.finish_message(direction, &piece[..piece.len().min(room)], at, sink);
            } else if self.reading.is_some() {
                append_up_to(&mut self.held, piece, limit);
            }
        }
    }

    fn note_keys(&mut self, direction: Direction, kind: u8, at: usize, sink: &mut impl Sink) {
        let (own, mixed) = match direction {
            Direction::ToServer => (CLIENT_KEY_EXCHANGE, Field::TlsClientKeysOrServerHello),
            Direction::ToClient => (SERVER_KEY_EXCHANGE, Field::TlsClientHelloOrServerKeys),
        };
        let is_first = kind == own && !std::mem::replace(&mut self.has_keys, true);
        if is_first && (wants(sink, Field::TlsKeys) || wants(sink, mixed)) {
            offer(sink, Field::TlsKeys, &[]);
            offer(sink, mixed, &[]);
            sink.publish(at);
        }
    }

    /// Only the first hello and the first chain are: a field cannot be given twice.
    fn worth_reading(&self, direction: Direction, kind: u8, sink: &impl Sink) -> Option<Kind> {
        match (kind, direction) {
            (CLIENT_HELLO, Direction::ToServer) | (SERVER_HELLO, Direction::ToClient) => {
                (!self.has_hello).then_some(Kind::Hello)
            }
            (CERTIFICATE, _) if !self.has_certificates && certificates::are_wanted(sink) => {
                Some(Kind::Certificates)
            }
            _ => None,
        }
    }

    fn finish_message(
        &mut self,
        direction: Direction,
        last: &[u8],
        at: usize,
        sink: &mut impl Sink,
    ) {
        let Some(kind) = self.reading.take() else { return };
        let mut held = std::mem::take(&mut self.held);
        let message = if held.is_empty() {
            last
        } else {
            held.extend_from_slice(last);
            &held
        };
        let well_formed = match kind {
            Kind::Hello => Hello::parse(direction, message).is_some_and(|hello| {
                (self.has_hello, self.is_tls_1_3) = (true, hello.is_tls_1_3());
                hello.give_fields(direction, sink);
                note_hello(direction, sink);
                hello.is_whole
            }),
            Kind::Certificates => {
                self.has_certificates = true;
                certificates::give_fields(direction, message, sink)
            }
        };
        if !well_formed {
            sink.skipped(Skip::TlsMalformed, 1);
            // One that a gap or the end of the capture has cut short is not its sender's fault.
            match kind {
                _ if self.left > 0 => {}
                Kind::Hello => sink.event(Field::TlsInvalidHello, at),
                Kind::Certificates => sink.event(Field::TlsInvalidCertificate, at),
            }
        }
        sink.publish(at);
    }

    /// Of an SSLv2 record, which an old client may use to offer a later version.
    pub fn ssl2_message(
        &mut self,
        direction: Direction,
        kind: u8,
        version: [u8; 2],
        at: usize,
        sink: &mut impl Sink,
    ) {
        if kind == CLIENT_HELLO && self.phase == Phase::Open {
            self.has_hello = true;
            self.reading = None;
            self.held = Vec::new();
            offer(sink, Field::TlsVersion, &version);
            note_hello(direction, sink);
            sink.publish(at);
        }
    }

    /// Reads what came of the current message. If the gap outruns it, hopes for one to start next.
    pub fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        self.finish_message(direction, &[], 0, sink);
        self.is_full = true;
        self.left = self.left.saturating_sub(missing);
        self.header = Fixed::default();
    }
}

fn note_hello(direction: Direction, sink: &mut impl Sink) {
    let mixed = [Field::TlsClientHelloOrServerKeys, Field::TlsClientKeysOrServerHello];
    offer(sink, Field::TlsHello, &[]);
    offer(sink, mixed[direction as usize], &[]);
}
