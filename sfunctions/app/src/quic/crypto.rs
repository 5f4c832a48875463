//! The start of one direction's CRYPTO stream, put together from frames in any order.

use crate::big_endian;

/// A hello with post-quantum keys takes about 2 KiB.
pub(super) const LONGEST_HELLO: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Crypto {
    bytes: Vec<u8>,
    is_known: Vec<bool>,
    /// There is no hole before this.
    whole_to: usize,
}

pub(super) enum Fault {
    TooLong,
    /// Bytes were sent again as others.
    Differs,
}

impl Crypto {
    pub fn held(&self) -> usize {
        4 * self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Of bytes that differ the first stay, unless these are to `replace` them.
    pub fn add(&mut self, offset: usize, bytes: &[u8], replace: bool) -> Result<(), Fault> {
        let end = Some(offset + bytes.len()).filter(|&end| end <= LONGEST_HELLO);
        let end = end.ok_or(Fault::TooLong)?;
        self.bytes.resize(end.max(self.bytes.len()), 0);
        self.is_known.resize(self.bytes.len(), false);
        let mut result = Ok(());
        for (at, &byte) in (offset..).zip(bytes) {
            if !std::mem::replace(&mut self.is_known[at], true) {
                self.bytes[at] = byte;
            } else if self.bytes[at] != byte {
                result = Err(Fault::Differs);
                self.bytes[at] = if replace { byte } else { self.bytes[at] };
            }
        }
        self.whole_to += self.is_known[self.whole_to..].iter().take_while(|&&known| known).count();
        result
    }

    /// The body of the first handshake message, once it is whole.
    pub fn message(&self) -> Option<&[u8]> {
        let (header, rest) = self.bytes[..self.whole_to].split_first_chunk::<4>()?;
        rest.get(..big_endian(&header[1..]) as usize)
    }
}
