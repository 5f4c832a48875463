//! The option lists of IPv4 and TCP, which share one encoding.

const END: u8 = 0;
const NO_OPERATION: u8 = 1;
/// Both headers are this long without options.
const FIXED_LEN: usize = 20;

/// Yields each option's kind and value, up to the end of the list or the first bad length.
pub(crate) struct Options<'a> {
    rest: &'a [u8],
}

impl<'a> Options<'a> {
    pub fn of(header: &'a [u8]) -> Self {
        Self { rest: header.get(FIXED_LEN..).unwrap_or_default() }
    }

    pub fn well_formed(mut self) -> bool {
        self.by_ref().for_each(drop);
        self.rest.is_empty()
    }
}

impl<'a> Iterator for Options<'a> {
    type Item = (u8, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let kind = *self.rest.first()?;
        let (value, len) = match kind {
            END => (&[][..], self.rest.len()),
            NO_OPERATION => (&[][..], 1),
            _ => {
                let len = usize::from(*self.rest.get(1)?);
                (self.rest.get(2..len)?, len)
            }
        };
        self.rest = &self.rest[len..];
        Some((kind, value))
    }
}
