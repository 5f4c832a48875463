//! What the two capture formats have in common.

use crate::error::Cause;
use crate::pcap::Pcap;
use crate::pcapng::Pcapng;
use crate::{MAX_FRAME, Record};

pub(crate) const SECOND: u64 = 1_000_000_000;

pub(crate) enum Format {
    Pcap(Pcap),
    Pcapng(Pcapng),
}

/// What a format found at the start of some bytes.
pub(crate) enum Step {
    /// Too few bytes to go on. [`crate::MIN_BUFFER`] bytes are always enough.
    More,
    /// A header or block of `len` bytes, which may reach beyond those given. The frame of a
    /// record does not, and its offset counts from the block's start.
    Block { len: usize, record: Option<Record> },
}

impl Format {
    pub fn detect(magic: [u8; 4]) -> Option<Self> {
        Pcap::detect(magic).map(Self::Pcap).or_else(|| Pcapng::detect(magic).map(Self::Pcapng))
    }

    #[inline]
    pub fn step(&mut self, bytes: &[u8]) -> Result<Step, Cause> {
        match self {
            Self::Pcap(pcap) => pcap.step(bytes),
            Self::Pcapng(pcapng) => pcapng.step(bytes),
        }
    }
}

/// A captured length, once it is known to be sane.
pub(crate) fn frame_len(len: u32) -> Result<usize, Cause> {
    if len as usize > MAX_FRAME { Err(Cause::FrameTooLong(len)) } else { Ok(len as usize) }
}

/// Reads numbers at offsets that the caller has checked.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Order {
    #[default]
    Little,
    Big,
}

impl Order {
    /// The order in which `bytes` start with `magic`.
    pub fn of(bytes: &[u8], magic: u32) -> Option<Self> {
        [Self::Little, Self::Big].into_iter().find(|order| order.u32(bytes, 0) == magic)
    }

    pub fn u16(self, bytes: &[u8], at: usize) -> u16 {
        u16::from_le_bytes(self.little(bytes, at))
    }

    #[inline]
    pub fn u32(self, bytes: &[u8], at: usize) -> u32 {
        u32::from_le_bytes(self.little(bytes, at))
    }

    pub fn i64(self, bytes: &[u8], at: usize) -> i64 {
        i64::from_le_bytes(self.little(bytes, at))
    }

    #[inline]
    fn little<const N: usize>(self, bytes: &[u8], at: usize) -> [u8; N] {
        let mut number = [0; N];
        number.copy_from_slice(&bytes[at..at + N]);
        if self == Self::Big {
            number.reverse();
        }
        number
    }
}
