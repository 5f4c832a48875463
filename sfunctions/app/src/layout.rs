//! Members at known offsets of a structure, in either byte order.

use crate::big_endian;

#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub bytes: &'a [u8],
    pub is_little: bool,
}

impl<'a> Layout<'a> {
    pub fn little(bytes: &'a [u8]) -> Self {
        Self { bytes, is_little: true }
    }

    pub fn from(self, at: usize) -> Option<Self> {
        Some(Self { bytes: self.bytes.get(at..)?, ..self })
    }

    pub fn slice(self, at: usize, len: usize) -> Option<&'a [u8]> {
        self.bytes.get(at..)?.get(..len)
    }

    pub fn number(self, at: usize, width: usize) -> Option<u64> {
        let bytes = self.slice(at, width)?;
        Some(if self.is_little { big_endian(bytes.iter().rev()) } else { big_endian(bytes) })
    }

    /// A length or an offset, of four bytes at most.
    pub fn size(self, at: usize, width: usize) -> Option<usize> {
        self.number(at, width).map(|number| number as usize)
    }

    /// In the order in which it is written out.
    pub fn uuid(self, at: usize) -> Option<[u8; 16]> {
        let mut uuid: [u8; 16] = self.slice(at, 16)?.try_into().ok()?;
        if self.is_little {
            [0..4, 4..6, 6..8].into_iter().for_each(|number| uuid[number].reverse());
        }
        Some(uuid)
    }
}
