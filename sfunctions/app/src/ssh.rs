//! SSH: the banners, and the packets up to the point where each side starts to encrypt.

use pass_decode::Direction;

use crate::bytes::{
    Fixed, append_up_to, chomp, share, split_before, starts_caseless, until_newline,
};
use crate::detect::{Probe, prefix};
use crate::parser::{Parse, offer};
use crate::{Config, Field, Sink, Skip, Status};

crate::field::fields! {
    Ssh {
        SshProto: Ssh, EITHER;
        SshSoftware: Ssh, EITHER;
    }
}

const MAGIC: &[u8] = b"SSH-";
const MAX_BANNER: usize = 255;
/// OpenSSH's limit, well above the 35,000 bytes that every implementation must accept.
const MAX_PACKET: u32 = 256 << 10;
const NEWKEYS: u8 = 21;

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    prefix(bytes, &[MAGIC]).map(|_| None)
}

pub(crate) struct Ssh {
    inspect_encrypted: bool,
    sides: [State; 2],
}

#[derive(Default)]
enum State {
    #[default]
    Silent,
    Banner(Vec<u8>),
    /// Packet length, padding length and message number.
    Header(Fixed<6>),
    /// Nothing readable follows the `last`.
    Packet {
        left: u64,
        last: bool,
    },
    Lost,
}

impl Ssh {
    pub fn new(config: &Config) -> Self {
        Self { inspect_encrypted: config.inspect_encrypted, sides: Default::default() }
    }
}

fn publish_banner(line: &[u8], at: usize, sink: &mut impl Sink) {
    if starts_caseless(line, MAGIC)
        && let (version, [_, software @ ..]) =
            split_before(&chomp(line)[MAGIC.len()..], |byte| byte == b'-')
    {
        offer(sink, Field::SshProto, version);
        offer(sink, Field::SshSoftware, split_before(software, |byte| byte == b' ').0);
        sink.publish(at);
    }
    sink.end(at);
}

impl Parse for Ssh {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        // It takes both peers, so that neither can end inspection by itself.
        let peer = &self.sides[direction.reverse() as usize];
        let may_stop = !self.inspect_encrypted && matches!(peer, State::Packet { last: true, .. });
        let side = &mut self.sides[direction as usize];
        let mut at = 0;
        while at < bytes.len() {
            match side {
                State::Silent => {
                    sink.begin(0, at);
                    *side = State::Banner(Vec::new());
                }
                State::Banner(line) => {
                    let (piece, whole) = until_newline(&bytes[at..]);
                    append_up_to(line, piece, MAX_BANNER);
                    at += piece.len() + usize::from(whole);
                    if whole && starts_caseless(line, MAGIC) {
                        publish_banner(line, at, sink);
                        *side = State::Header(Fixed::default());
                    } else if whole {
                        // A server may send other lines first.
                        line.clear();
                    }
                }
                State::Header(header) => {
                    let Some([a, b, c, d, _, message]) = header.fill(bytes, &mut at) else { break };
                    let last = message == NEWKEYS;
                    *side = match u32::from_be_bytes([a, b, c, d]) {
                        len @ 2..=MAX_PACKET => State::Packet { left: u64::from(len - 2), last },
                        _ => State::Lost,
                    };
                }
                State::Packet { left: 0, last: true } if may_stop => {
                    return Status::Encrypted { from: at };
                }
                State::Packet { left: 0, last: true } => break,
                State::Packet { left: 0, .. } => *side = State::Header(Fixed::default()),
                State::Packet { left, .. } => {
                    let taken = share(*left, bytes.len() - at);
                    *left -= taken as u64;
                    at += taken;
                }
                State::Lost => {
                    sink.skipped(Skip::Unparsed, (bytes.len() - at) as u64);
                    break;
                }
            }
        }
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        match &mut self.sides[direction as usize] {
            State::Packet { left, .. } if *left >= missing => *left -= missing,
            State::Packet { left, last: true } => *left = 0,
            _ => self.close(direction, sink),
        }
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        let state = std::mem::replace(&mut self.sides[direction as usize], State::Lost);
        if let State::Banner(line) = state {
            publish_banner(&line, 0, sink);
        }
    }
}
