//! XDR, read from bytes that may not all have come.

pub(super) enum Stop {
    /// Try again with this many bytes in all.
    Need(usize),
    Malformed,
}

pub(super) type Read<T> = Result<T, Stop>;

pub(super) struct Xdr<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Xdr<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// Passes over the padding too.
    pub fn take(&mut self, len: usize) -> Read<&'a [u8]> {
        let end = self.at + len.next_multiple_of(4);
        let padded = self.bytes.get(self.at..end).ok_or(Stop::Need(end))?;
        self.at = end;
        Ok(&padded[..len])
    }

    pub fn word(&mut self) -> Read<u32> {
        Ok(crate::big_endian(self.take(4)?) as u32)
    }

    pub fn words<const N: usize>(&mut self) -> Read<[u32; N]> {
        let words = self.take(4 * N)?.as_chunks().0;
        Ok(std::array::from_fn(|index| u32::from_be_bytes(words[index])))
    }

    pub fn hyper(&mut self) -> Read<u64> {
        Ok(crate::big_endian(self.take(8)?))
    }

    pub fn opaque(&mut self) -> Read<&'a [u8]> {
        let len = self.word()?;
        self.take(len as usize)
    }

    /// Passes over members: `w` is a word, `h` a hyper, `s` a state id, `o` opaque and `b` a bitmap.
    pub fn skip(&mut self, shape: &str) -> Read<()> {
        for member in shape.bytes() {
            let len = match member {
                b'w' => 4,
                b'h' => 8,
                b's' => 16,
                b'o' => self.word()? as usize,
                _ => 4 * self.word()? as usize,
            };
            self.take(len)?;
        }
        Ok(())
    }
}
