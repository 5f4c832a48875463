//! SSH: the banners, the algorithms that each side offers, and the packets up to the point where each side starts to encrypt.

use md5::{Digest, Md5};
use pass_decode::Direction;

use crate::bytes::{
    Fixed, Reader, append_up_to, chomp, hex_pair, share, split_before, starts_caseless,
    until_newline,
};
use crate::detect::{Probe, prefix};
use crate::parser::{Parse, offer, wants};
use crate::scratch::Scratch;
use crate::{Config, Field, Sink, Skip, Status};

crate::field::fields! {
    Ssh {
        SshProto: Ssh, EITHER;
        SshSoftware: Ssh, EITHER;
        SshHassh: Ssh, REQUEST;
        SshHasshString: Ssh, REQUEST;
        SshHasshServer: Ssh, RESPONSE;
        SshHasshServerString: Ssh, RESPONSE;
    }
}

const MAGIC: &[u8] = b"SSH-";
const MAX_BANNER: usize = 255;
/// OpenSSH's limit, well above the 35,000 bytes that every implementation must accept.
const MAX_PACKET: u32 = 256 << 10;
/// What is kept of a KEXINIT.
const MAX_OFFER: usize = 35_000;
const KEXINIT: u8 = 20;
const NEWKEYS: u8 = 21;

/// By direction: the hash, and the string.
const HASSH: [[Field; 2]; 2] = [
    [Field::SshHassh, Field::SshHasshString],
    [Field::SshHasshServer, Field::SshHasshServerString],
];

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    prefix(bytes, &[MAGIC]).map(|_| None)
}

pub(crate) struct Ssh {
    inspect_encrypted: bool,
    sides: [State; 2],
    /// A side's message stays open after its banner, for its HASSH.
    awaits_offer: [bool; 2],
}

#[derive(Default)]
enum State {
    #[default]
    Silent,
    Banner(Vec<u8>),
    /// Packet length, padding length and message number.
    Header(Fixed<6>),
    /// The first KEXINIT.
    Offer {
        left: u64,
        held: Vec<u8>,
    },
    /// Nothing readable follows the `last`.
    Packet {
        left: u64,
        last: bool,
    },
    Lost,
}

impl Ssh {
    pub fn new(config: &Config) -> Self {
        Self {
            inspect_encrypted: config.inspect_encrypted,
            sides: Default::default(),
            awaits_offer: [false; 2],
        }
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
}

/// Key exchange, and the ciphers, MACs and compression of the sender's own direction.
fn publish_hassh(
    direction: Direction,
    kexinit: &[u8],
    at: usize,
    sink: &mut impl Sink,
) -> Option<()> {
    let (mut reader, text) = (Reader(kexinit), &mut Scratch::new());
    let _cookie = reader.take(16)?;
    for index in 0..8 {
        let names = reader.vector(4)?;
        if index == 0 || (index >= 2 && index % 2 == direction as usize) {
            text.extend_from_slice(names);
            text.push(b';');
        }
    }
    text.pop();
    let digest = <[u8; 16]>::from(Md5::digest(&text[..])).map(hex_pair);
    for (field, value) in HASSH[direction as usize].into_iter().zip([digest.as_flattened(), text]) {
        offer(sink, field, value);
    }
    sink.publish(at);
    Some(())
}

impl Parse for Ssh {
    fn held(&self) -> usize {
        let held =
            |side: &State| if let State::Offer { held, .. } = side { 2 * held.len() } else { 0 };
        self.sides.iter().map(held).sum()
    }

    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        // It takes both peers, so that neither can end inspection by itself.
        let peer = &self.sides[direction.reverse() as usize];
        let may_stop = !self.inspect_encrypted && matches!(peer, State::Packet { last: true, .. });
        let side = &mut self.sides[direction as usize];
        let awaits_offer = &mut self.awaits_offer[direction as usize];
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
                        *awaits_offer =
                            HASSH[direction as usize].iter().any(|&field| wants(sink, field));
                        if !*awaits_offer {
                            sink.end(at);
                        }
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
                        len @ 3..=MAX_PACKET if message == KEXINIT && *awaits_offer => {
                            State::Offer { left: u64::from(len - 2), held: Vec::new() }
                        }
                        len @ 2..=MAX_PACKET => State::Packet { left: u64::from(len - 2), last },
                        _ => State::Lost,
                    };
                    if (last || matches!(side, State::Lost)) && std::mem::take(awaits_offer) {
                        sink.end(at);
                    }
                }
                State::Offer { left, held } => {
                    let piece = &bytes[at..at + share(*left, bytes.len() - at)];
                    append_up_to(held, piece, MAX_OFFER);
                    *left -= piece.len() as u64;
                    at += piece.len();
                    if *left == 0 {
                        if publish_hassh(direction, held, at, sink).is_none() {
                            sink.skipped(Skip::SshMalformed, 1);
                        }
                        sink.end(at);
                        (*side, *awaits_offer) = (State::Header(Fixed::default()), false);
                    }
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
            &mut State::Offer { left, .. } if left >= missing => {
                self.close(direction, sink);
                self.sides[direction as usize] =
                    State::Packet { left: left - missing, last: false };
            }
            _ => self.close(direction, sink),
        }
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        let state = std::mem::replace(&mut self.sides[direction as usize], State::Lost);
        let mut is_open = std::mem::take(&mut self.awaits_offer[direction as usize]);
        match state {
            State::Banner(line) => {
                publish_banner(&line, 0, sink);
                is_open = true;
            }
            State::Offer { .. } => sink.skipped(Skip::SshMalformed, 1),
            _ => {}
        }
        if is_open {
            sink.end(0);
        }
    }
}
