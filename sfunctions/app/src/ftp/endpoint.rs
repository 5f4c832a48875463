//! The four ways to say where a data connection is awaited.

use std::net::{IpAddr, Ipv4Addr};

use crate::bytes::split_before;

#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    /// `None` for the speaker's own.
    pub address: Option<IpAddr>,
    pub port: u16,
}

impl Endpoint {
    /// `h,h,h,h,p,p` after any words, as in `PORT` and the reply 227.
    pub fn classic(text: &[u8]) -> Option<Self> {
        let comma = memchr::memchr(b',', text)?;
        let first = text[..comma].trim_ascii_end();
        let start = first.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
        let mut numbers = text[start..].split(|&byte| byte == b',').map(|word| {
            parse::<u8>(split_before(word.trim_ascii_start(), |byte| !byte.is_ascii_digit()).0)
        });
        let mut next = || numbers.next().flatten();
        let address = Ipv4Addr::new(next()?, next()?, next()?, next()?);
        Some(Self { address: Some(address.into()), port: u16::from_be_bytes([next()?, next()?]) })
    }

    /// `|family|address|port|` with any delimiter, as in `EPRT`, and in brackets in the reply 229.
    pub fn extended(text: &[u8]) -> Option<Self> {
        let (delimiter, rest) =
            text[memchr::memchr(b'(', text).map_or(0, |at| at + 1)..].split_first()?;
        let mut words = rest.split(|byte| byte == delimiter).skip(1);
        let address = match words.next()? {
            [] => None,
            address => Some(parse::<IpAddr>(address)?.to_canonical()),
        };
        Some(Self { address, port: parse(words.next()?)? })
    }
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}
