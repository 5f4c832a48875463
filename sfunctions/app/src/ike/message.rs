//! The layout of IKE's messages. Both versions chain their payloads in the same way.

use crate::big_endian;
use crate::bytes::Reader;

const HEADER: usize = 28;

/// The type of a payload in version 1 and in version 2.
pub type Kind = [u8; 2];

pub const ASSOCIATION: Kind = [1, 33];
pub const KEY_EXCHANGE: Kind = [4, 34];
pub const NONCE: Kind = [10, 40];
pub const NOTIFY: Kind = [11, 41];
pub const VENDOR: Kind = [13, 43];
/// Whole or as a fragment. It names the first payload within it, not the next.
const ENCRYPTED: [u8; 2] = [46, 53];

/// The attributes of a version 1 transform, by the names that rules and EVE give them.
pub const ATTRIBUTES: [(&str, u16); 11] = [
    ("alg_enc", 1),
    ("alg_hash", 2),
    ("alg_auth", 3),
    ("alg_dh", 4),
    ("sa_group_type", 5),
    ("sa_life_type", 11),
    ("sa_life_duration", 12),
    ("alg_prf", 13),
    ("sa_key_length", 14),
    ("sa_field_size", 15),
    ("sa_group_order", 16),
];

pub const CIPHER: u16 = 1;
pub const PRF: u16 = 2;
pub const INTEGRITY: u16 = 3;
pub const GROUP: u16 = 4;
pub const SEQUENCE_NUMBERS: u16 = 5;

#[derive(Clone, Copy)]
pub struct Message<'a> {
    header: &'a [u8; HEADER],
    body: &'a [u8],
}

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (header, body) = bytes.split_first_chunk()?;
        Some(Self { header, body }).filter(|message| matches!(message.version(), (1 | 2, _)))
    }

    /// The initiator's and the responder's.
    pub fn spis(self) -> [&'a [u8]; 2] {
        [&self.header[..8], &self.header[8..16]]
    }

    pub fn version(self) -> (u8, u8) {
        (self.header[17] >> 4, self.header[17] & 0xf)
    }

    pub fn is_v1(self) -> bool {
        self.version().0 == 1
    }

    pub fn exchange(self) -> u8 {
        self.header[18]
    }

    pub fn id(self) -> u64 {
        big_endian(&self.header[20..24])
    }

    /// Version 1 only.
    pub fn is_encrypted(self) -> bool {
        self.is_v1() && self.header[19] & 0x01 != 0
    }

    /// Version 2 only.
    pub fn is_from_initiator(self) -> bool {
        self.header[19] & 0x08 != 0
    }

    /// Its length is the one that it declares.
    pub(super) fn is_exact(self) -> bool {
        big_endian(&self.header[24..]) == (HEADER + self.body.len()) as u64
    }

    /// A responder answers with its SPI, and with what it chose of the proposals.
    pub fn may_choose(self) -> bool {
        self.spis()[1] != [0; 8] && (self.is_v1() || !self.is_from_initiator())
    }

    pub fn first_payload(self) -> u8 {
        self.header[16]
    }

    /// Those in the clear.
    pub fn payloads(self) -> Chain<'a> {
        Chain { next: if self.is_encrypted() { 0 } else { self.first_payload() }, rest: self.body }
    }

    pub fn all(self, kind: Kind) -> impl Iterator<Item = &'a [u8]> {
        let kind = kind[usize::from(!self.is_v1())];
        self.payloads().filter(move |(found, _)| *found == kind).map(|(_, body)| body)
    }

    pub fn key_exchanges(self) -> impl Iterator<Item = &'a [u8]> {
        // Version 2 names the group first.
        self.all(KEY_EXCHANGE).filter_map(move |body| body.get(if self.is_v1() { 0 } else { 4 }..))
    }

    pub fn proposals(self) -> impl Iterator<Item = Proposal<'a>> {
        // Version 1 names a domain and a situation first.
        let start = if self.is_v1() { 8 } else { 0 };
        let lists = self.all(ASSOCIATION).filter_map(move |body| body.get(start..));
        lists.flat_map(|rest| Chain { next: 2, rest }).filter_map(|(_, body)| {
            let [_number, protocol, spi_len, _count, rest @ ..] = body else { return None };
            let transforms = Chain { next: 3, rest: rest.get(usize::from(*spi_len)..)? };
            Some(Proposal { protocol: *protocol, transforms })
        })
    }

    /// Version 1 only: the type and value of each attribute, for each transform.
    pub fn transforms(self) -> impl Iterator<Item = impl Iterator<Item = (u16, u64)>> {
        self.proposals().flat_map(|proposal| proposal.transforms).map(|(_, body)| {
            let mut rest = Reader(body.get(4..).unwrap_or_default());
            std::iter::from_fn(move || {
                let kind = rest.number(2)? as u16;
                let value = if kind & 0x8000 == 0 { rest.vector(2)? } else { rest.take(2)? };
                Some((kind & 0x7fff, big_endian(value)))
            })
        })
    }
}

/// Yields each element's type and body, up to the last or to a fault.
#[derive(Clone, Copy)]
pub struct Chain<'a> {
    next: u8,
    rest: &'a [u8],
}

impl Chain<'_> {
    pub(super) fn is_well_formed(mut self) -> bool {
        self.by_ref().for_each(drop);
        self.next == 0
    }
}

impl<'a> Iterator for Chain<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let kind = Some(self.next).filter(|&kind| kind != 0)?;
        let &[next, _, high, low] = self.rest.first_chunk()?;
        let (element, rest) = self.rest.split_at_checked(u16::from_be_bytes([high, low]).into())?;
        let body = element.get(4..)?;
        *self = Self { next: if ENCRYPTED.contains(&kind) { 0 } else { next }, rest };
        Some((kind, body))
    }
}

#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    pub protocol: u8,
    transforms: Chain<'a>,
}

impl Proposal<'_> {
    /// Version 2 only: the type and the identifier of each transform.
    pub fn algorithms(self) -> impl Iterator<Item = (u16, u16)> {
        self.transforms.filter_map(|(_, body)| {
            let &[kind, _, high, low] = body.first_chunk()?;
            Some((kind.into(), u16::from_be_bytes([high, low])))
        })
    }
}
