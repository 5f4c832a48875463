//! An input as a header and steps, each of which is a byte of options and then its bytes.
//!
//! A mark parts the steps, and not a length, so that a mutation of one leaves the others whole.

const MARK: &[u8] = b"\xfe\xed\xfa\xce";

pub struct Script<'a> {
    pub header: [u8; 2],
    rest: &'a [u8],
}

impl<'a> Script<'a> {
    pub fn read(input: &'a [u8]) -> Self {
        let (&header, rest) = input.split_first_chunk().unwrap_or((&[0; 2], &[]));
        Self { header, rest }
    }

    pub fn write(header: [u8; 2], steps: impl IntoIterator<Item = (u8, Vec<u8>)>) -> Vec<u8> {
        let steps = steps.into_iter().map(|(options, bytes)| [vec![options], bytes].concat());
        [header.to_vec(), steps.collect::<Vec<_>>().join(MARK)].concat()
    }
}

impl<'a> Iterator for Script<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let (&options, rest) = self.rest.split_first()?;
        let len = memchr::memmem::find(rest, MARK).unwrap_or(rest.len());
        self.rest = rest.get(len + MARK.len()..).unwrap_or_default();
        Some((options, &rest[..len]))
    }
}
