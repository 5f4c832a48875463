//! The types of value, and how a file spells each.

use std::net::IpAddr;

use data_encoding::{BASE64, BASE64_NOPAD, HEXLOWER, HEXLOWER_PERMISSIVE};

use crate::lines::{bytes_of, cells, whole};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    String,
    /// Strings as they are, without base64 or a score.
    Text,
    Md5,
    Sha1,
    Sha256,
    Ipv4,
    Ip,
}

impl Kind {
    pub const NAMES: &[(&str, Self)] = &[
        ("string", Self::String),
        ("text", Self::Text),
        ("md5", Self::Md5),
        ("sha1", Self::Sha1),
        ("sha256", Self::Sha256),
        ("ipv4", Self::Ipv4),
        ("ip", Self::Ip),
        ("ipv6", Self::Ip),
    ];

    pub fn named(name: &str) -> Result<Self, String> {
        let found = Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let why = || "the type is string, text, md5, sha1, sha256, ipv4 or ip".into();
        found.map(|&(_, kind)| kind).ok_or_else(why)
    }

    /// Whether a rule that is written for one can use a list of the other.
    pub fn is_like(self, other: Self) -> bool {
        let is_string = |kind| matches!(kind, Self::String | Self::Text);
        self == other
            || (is_string(self) && is_string(other))
            || (self.is_address() && other.is_address())
    }

    pub(crate) fn is_address(self) -> bool {
        matches!(self, Self::Ipv4 | Self::Ip)
    }

    /// Whether a buffer of this length can be a value.
    pub fn admits(self, length: usize) -> bool {
        match self {
            Self::String | Self::Text => (1..=crate::LONGEST_VALUE).contains(&length),
            Self::Md5 => length == 16,
            Self::Sha1 => length == 20,
            Self::Sha256 => length == 32,
            Self::Ipv4 => length == 4,
            Self::Ip => length == 4 || length == 16,
        }
    }

    /// A line's value and its score, unless it has none.
    pub(crate) fn split(self, line: &str) -> Result<Option<(&str, u16)>, &'static str> {
        const NO_SCORE: &str = "expected a score from 0 to 65,535 after the value, and no more";
        if self == Self::Text {
            return Ok(Some((line, 0)));
        }
        let mut cells = cells(line);
        let Some(value) = cells.next() else { return Ok(None) };
        let second = cells.next();
        if !matches!(self, Self::Md5 | Self::Sha1 | Self::Sha256) {
            let score = second.map_or(Some(0), whole).filter(|_| cells.next().is_none());
            return Ok(Some((value, score.ok_or(NO_SCORE)?)));
        }
        // `md5sum` puts a file's name after the digest, and feeds put a remark or a size there.
        let digest = value.split(' ').next().unwrap_or(value);
        let score = second.filter(|_| digest == value).and_then(whole);
        let is_scored = |(first, rest): (&str, &str)| {
            first.trim_end() == digest && rest.trim().parse::<u64>().is_ok()
        };
        if score.is_none() && line.split_once(',').is_some_and(is_scored) {
            return Err(NO_SCORE);
        }
        // It also marks a line whose name has an escape.
        Ok(Some((digest.trim_start_matches('\\'), score.unwrap_or(0))))
    }

    /// An address is followed by the length of its prefix.
    pub(crate) fn read(self, text: &str) -> Result<Vec<u8>, String> {
        let value = match self {
            Self::Text => Some(bytes_of(text)),
            Self::String => BASE64_NOPAD.decode(text.trim_end_matches('=').as_bytes()).ok(),
            Self::Ipv4 | Self::Ip => read_prefix(text),
            _ => HEXLOWER_PERMISSIVE.decode(text.as_bytes()).ok(),
        };
        let fits = |value: &Vec<u8>| self.admits(value.len() - usize::from(self.is_address()));
        value.filter(fits).ok_or_else(|| format!("expected {}", self.form()))
    }

    fn form(self) -> &'static str {
        match self {
            Self::String => "base64 of at most 65,535 bytes (the type for plain lines is text)",
            Self::Text => "at most 65,535 bytes",
            Self::Md5 => "32 hex digits",
            Self::Sha1 => "40 hex digits",
            Self::Sha256 => "64 hex digits",
            Self::Ipv4 => "an IPv4 address or prefix",
            Self::Ip => "an IP address or prefix",
        }
    }

    /// The reverse of `read`. `None` for text that would not be read back as it is.
    pub(crate) fn spell(self, key: &[u8]) -> Option<String> {
        match self {
            Self::String => Some(BASE64.encode(key)),
            Self::Text => {
                let is_line = |text: &&str| {
                    text.trim() == *text
                        && !text.starts_with('#')
                        && !text.contains(char::is_control)
                };
                str::from_utf8(key).ok().filter(is_line).map(Into::into)
            }
            Self::Ipv4 | Self::Ip => {
                let (&length, bytes) = key.split_last()?;
                let address = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
                let address = address.or(<[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()?;
                let is_host = usize::from(length) == 8 * bytes.len();
                Some(if is_host { address.to_string() } else { format!("{address}/{length}") })
            }
            _ => Some(HEXLOWER.encode(key)),
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = Self::NAMES.iter().find(|(_, kind)| kind == self);
        out.write_str(name.map_or("", |(name, _)| name))
    }
}

fn read_prefix(text: &str) -> Option<Vec<u8>> {
    let (address, length) = text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b)));
    let address: IpAddr = address.parse().ok()?;
    // Suricata saves the IPv4 members of an `ip` set in their IPv6 form.
    let bytes = match if length.is_none() { address.to_canonical() } else { address } {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    let bits = 8 * bytes.len() as u8;
    let length = length.map_or(Some(bits), |text| text.parse().ok().filter(|&n| n <= bits))?;
    Some(prefix_key(&bytes, length, &mut [0; 17]).into())
}

/// The key of the prefix of `length` bits that an address of 4 or 16 bytes lies in.
pub(crate) fn prefix_key<'a>(address: &[u8], length: u8, key: &'a mut [u8; 17]) -> &'a [u8] {
    let mut wide = [0; 16];
    wide[..address.len()].copy_from_slice(address);
    let mask = !u128::MAX.checked_shr(length.into()).unwrap_or(0);
    key[..16].copy_from_slice(&(u128::from_be_bytes(wide) & mask).to_be_bytes());
    key[address.len()] = length;
    &key[..=address.len()]
}
