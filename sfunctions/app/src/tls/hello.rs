//! Client and server hellos, and their fingerprints.

use md5::{Digest, Md5};
use pass_decode::Direction;

use super::ja4;
use crate::bytes::{Reader, hex_pair, split_before};
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Field, Sink};

pub(super) const SERVER_NAME: u16 = 0;
const SUPPORTED_GROUPS: u16 = 10;
const POINT_FORMATS: u16 = 11;
pub(super) const SIGNATURE_ALGORITHMS: u16 = 13;
pub(super) const ALPN: u16 = 16;
pub(super) const SUPPORTED_VERSIONS: u16 = 43;
const TLS_1_3: u16 = 0x0304;

#[derive(Default)]
pub(crate) struct Hello<'a> {
    pub is_whole: bool,
    pub legacy_version: u16,
    /// What a server chose, or what a client prefers.
    version: u16,
    random: &'a [u8],
    pub ciphers: &'a [u8],
    pub extensions: &'a [u8],
    server_name: Option<&'a [u8]>,
    groups: &'a [u8],
    point_formats: &'a [u8],
}

/// RFC 8701's values, which clients scatter at random.
fn is_grease(value: u16) -> bool {
    let [high, low] = value.to_be_bytes();
    high == low && low & 0xf == 0xa
}

pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&pair| u16::from_be_bytes(pair))
        .filter(|&word| !is_grease(word))
}

fn extensions(bytes: &[u8]) -> impl Iterator<Item = (u16, Reader<'_>)> {
    let mut reader = Reader(bytes);
    std::iter::from_fn(move || Some((reader.number(2)? as u16, Reader(reader.vector(2)?))))
}

impl<'a> Hello<'a> {
    /// Reads as many of the extensions as are there.
    pub fn parse(direction: Direction, message: &'a [u8]) -> Option<Self> {
        let from_client = direction == Direction::ToServer;
        let mut reader = Reader(message);
        let version = reader.number(2)? as u16;
        let mut hello = Self { legacy_version: version, version, ..Self::default() };
        hello.random = reader.take(32)?;
        let _session = reader.vector(1)?;
        hello.ciphers = if from_client { reader.vector(2)? } else { reader.take(2)? };
        let _compression = if from_client { reader.vector(1)? } else { reader.take(1)? };
        let mut unread = reader.number(2).unwrap_or(0);
        hello.extensions = &reader.0[..unread.min(reader.0.len())];
        for (kind, body) in extensions(hello.extensions) {
            unread -= 4 + body.0.len();
            hello.note(kind, body, from_client);
        }
        hello.is_whole = unread == 0;
        Some(hello)
    }

    fn note(&mut self, kind: u16, mut body: Reader<'a>, from_client: bool) -> Option<()> {
        match kind {
            SERVER_NAME if from_client && self.server_name.is_none() => {
                let _list_length_and_name_type = body.take(3)?;
                self.server_name = Some(split_before(body.vector(2)?, |byte| byte == 0).0);
            }
            SUPPORTED_GROUPS => self.groups = body.vector(2)?,
            POINT_FORMATS => self.point_formats = body.vector(1)?,
            SUPPORTED_VERSIONS => {
                self.version =
                    match words(if from_client { body.vector(1)? } else { body.0 }).next()? {
                        // The IETF's drafts, and Facebook's.
                        0x7f00..=0x7fff | 0xfb00..=0xfbff => TLS_1_3,
                        version => version,
                    };
            }
            _ => {}
        }
        Some(())
    }

    pub fn is_tls_1_3(&self) -> bool {
        self.version == TLS_1_3
    }

    pub fn server_name(&self) -> Option<&'a [u8]> {
        self.server_name.filter(|name| !name.is_empty())
    }

    pub fn extension(&self, wanted: u16) -> Option<Reader<'a>> {
        extensions(self.extensions).find_map(|(kind, body)| (kind == wanted).then_some(body))
    }

    pub fn extension_kinds(&self) -> impl Iterator<Item = u16> {
        extensions(self.extensions).map(|(kind, _)| kind).filter(|&kind| !is_grease(kind))
    }

    /// The application protocols that a client offers, or the one that a server has picked.
    pub fn protocols(&self) -> impl Iterator<Item = &'a [u8]> {
        let list = self.extension(ALPN).and_then(|mut body| body.vector(2));
        let mut list = Reader(list.unwrap_or_default());
        std::iter::from_fn(move || list.vector(1))
    }

    pub fn give_fields(&self, direction: Direction, sink: &mut impl Sink) {
        offer(sink, Field::TlsVersion, &self.version.to_be_bytes());
        offer(sink, Field::TlsRandom, self.random);
        if let Some(name) = self.server_name() {
            offer(sink, Field::TlsSni, name);
        }
        self.give_fingerprints(direction, b't', sink);
    }

    /// What TLS shares with QUIC. `transport` is JA4's letter for it.
    pub fn give_fingerprints(&self, direction: Direction, transport: u8, sink: &mut impl Sink) {
        if wants(sink, Field::TlsAlpn) {
            self.protocols().for_each(|name| sink.field(Field::TlsAlpn, name));
        }
        if direction == Direction::ToServer && wants(sink, Field::Ja4Hash) {
            let hash = &mut Scratch::new();
            ja4::write(self, transport, hash);
            sink.field(Field::Ja4Hash, hash);
        }
        let (string, hash) = match direction {
            Direction::ToServer => (Field::Ja3String, Field::Ja3Hash),
            Direction::ToClient => (Field::Ja3sString, Field::Ja3sHash),
        };
        if wants(sink, string) || wants(sink, hash) {
            let ja3 = &mut Scratch::new();
            self.write_ja3(direction, ja3);
            offer(sink, string, ja3);
            if wants(sink, hash) {
                let digest: [u8; 16] = Md5::digest(&ja3[..]).into();
                sink.field(hash, digest.map(hex_pair).as_flattened());
            }
        }
    }

    fn write_ja3(&self, direction: Direction, out: &mut Vec<u8>) {
        write_decimal(self.legacy_version, out);
        write_list(words(self.ciphers), out);
        write_list(self.extension_kinds(), out);
        if direction == Direction::ToServer {
            write_list(words(self.groups), out);
            write_list(self.point_formats.iter().map(|&format| format.into()), out);
        }
    }
}

fn write_list(numbers: impl Iterator<Item = u16>, out: &mut Vec<u8>) {
    out.push(b',');
    for (index, number) in numbers.enumerate() {
        if index > 0 {
            out.push(b'-');
        }
        write_decimal(number, out);
    }
}

fn write_decimal(number: u16, out: &mut Vec<u8>) {
    if number >= 10 {
        write_decimal(number / 10, out);
    }
    out.push(b'0' + (number % 10) as u8);
}
