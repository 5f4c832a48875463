//! Splits a request's URI, and normalises it as Suricata's IDS personality does.

use super::best_fit::best_fit;
use super::line::Line;
use crate::bytes::{hex_digit, split_before};

pub(crate) struct Uri<'a> {
    /// The host and any port.
    pub authority: Option<&'a [u8]>,
    /// Path, query and fragment.
    local: &'a [u8],
}

impl<'a> Uri<'a> {
    pub fn local(local: &'a [u8]) -> Self {
        Self { authority: None, local }
    }

    pub(super) fn of(request: Line<'a>) -> Self {
        let uri = request.second;
        if request.first == b"CONNECT" {
            return Self { authority: Some(uri), local: &[] };
        }
        // Whatever precedes a colon is a scheme, unless the URI starts as a path.
        let colon = if uri.starts_with(b"/") { None } else { memchr::memchr(b':', uri) };
        let Some(colon) = colon else { return Self { authority: None, local: uri } };
        match &uri[colon + 1..] {
            [b'/', b'/', rest @ ..] if rest.first().is_some_and(|&byte| byte != b'/') => {
                let (authority, local) = split_before(rest, |byte| b"/?#".contains(&byte));
                let after_user = memchr::memchr(b'@', authority).map_or(0, |at| at + 1);
                Self { authority: Some(&authority[after_user..]), local }
            }
            local => Self { authority: None, local },
        }
    }

    pub fn host(&self) -> Option<&'a [u8]> {
        without_port(self.authority?)
    }

    pub fn path(self) -> Self {
        Self { local: split_before(self.local, |byte| byte == b'?' || byte == b'#').0, ..self }
    }

    pub fn normalise<'s>(&'s self, out: &'s mut Vec<u8>) -> &'s [u8] {
        let (path, rest) = self
            .local
            .split_at(memchr::memchr2(b'?', b'#', self.local).unwrap_or(self.local.len()));
        let path_is_normal = is_normal(path);
        if path_is_normal && memchr::memchr(b'%', rest).is_none() {
            return self.local;
        }
        if path_is_normal {
            out.extend_from_slice(path);
        } else {
            percent_decode(path, true, out);
            merge_separators(out);
            fold_utf8(out);
            remove_dot_segments(out);
        }
        let (query, fragment) = rest.split_at(memchr::memchr(b'#', rest).unwrap_or(rest.len()));
        percent_decode(query, false, out);
        percent_decode(fragment, true, out);
        out
    }
}

/// Written without early exits so that it vectorises.
fn is_normal(path: &[u8]) -> bool {
    let odd_byte =
        path.iter().fold(false, |odd, &b| odd | (b == b'%') | (b == b'\\') | (b >= 0x80));
    let pairs = path.iter().zip(path.iter().skip(1));
    let odd_pair =
        pairs.fold(false, |odd, (&a, &b)| odd | (a == b'/') & ((b == b'/') | (b == b'.')));
    !odd_byte && !odd_pair && !path.starts_with(b".")
}

pub(crate) fn without_port(authority: &[u8]) -> Option<&[u8]> {
    match authority {
        [] => None,
        [b'[', ..] => memchr::memchr(b']', authority).map(|end| &authority[..=end]),
        _ => Some(split_before(authority, |byte| byte == b':').0.trim_ascii_end()),
    }
}

/// Decodes `%XX`, and `%uXXXX` if `wide`. A malformed escape stays as it is.
pub(super) fn percent_decode(mut bytes: &[u8], wide: bool, out: &mut Vec<u8>) {
    let hex = |digits: Option<&[u8]>| {
        digits?.iter().try_fold(0, |value, &digit| Some(value << 4 | u32::from(hex_digit(digit)?)))
    };
    while let Some(percent) = memchr::memchr(b'%', bytes) {
        out.extend_from_slice(&bytes[..percent]);
        bytes = &bytes[percent + 1..];
        let digits = if wide && matches!(bytes, [b'u' | b'U', ..]) { 1..5 } else { 0..2 };
        match hex(bytes.get(digits.clone())) {
            Some(code) => {
                out.push(best_fit(code));
                bytes = &bytes[digits.end..];
            }
            None => out.push(b'%'),
        }
    }
    out.extend_from_slice(bytes);
}

/// Backslashes become slashes, and a run of slashes one.
fn merge_separators(path: &mut Vec<u8>) {
    path.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
    path.dedup_by(|a, b| *a == b'/' && *b == b'/');
}

/// Each UTF-8 sequence, overlong ones too, becomes one byte, and each malformed one a `?`.
fn fold_utf8(path: &mut Vec<u8>) {
    let (mut read, mut written) = (0, 0);
    while let Some((byte, len)) = first_character(&path[read..]) {
        path[written] = byte;
        written += 1;
        read += len;
    }
    path.truncate(written);
}

/// The folded byte and the length of the first sequence, unless the path ends within it.
fn first_character(bytes: &[u8]) -> Option<(u8, usize)> {
    let lead = *bytes.first()?;
    let (len, highest_second) = match lead {
        ..0x80 => return Some((lead, 1)),
        0xc0..0xe0 => (2, 0xbf),
        // Surrogates, and code points beyond Unicode.
        0xed => (3, 0x9f),
        0xf4 => (4, 0x8f),
        0xe0..0xf0 => (3, 0xbf),
        0xf0..0xf4 => (4, 0xbf),
        _ => return Some((b'?', 1)),
    };
    let mut code = u32::from(lead & 0x7f >> len);
    for at in 1..len {
        let byte = *bytes.get(at)?;
        if !(0x80..=if at == 1 { highest_second } else { 0xbf }).contains(&byte) {
            return Some((b'?', at));
        }
        code = code << 6 | u32::from(byte & 0x3f);
    }
    Some((best_fit(code), len))
}

/// As in RFC 3986, except that a path which ends in a dot segment loses its last slash.
fn remove_dot_segments(path: &mut Vec<u8>) {
    let (mut read, mut written) = (0, 0);
    while read < path.len() {
        let rest = &path[read..];
        let slash = usize::from(rest[0] == b'/');
        let segment = split_before(&rest[slash..], |byte| byte == b'/').0;
        let len = slash + segment.len();
        if !matches!(segment, b"." | b"..") {
            path.copy_within(read..read + len, written);
            written += len;
            read += len;
            continue;
        }
        if segment == b".." {
            written = memchr::memrchr(b'/', &path[..written]).unwrap_or(0);
        }
        // A leading `./` or `../` takes its slash with it.
        read += len + usize::from(slash == 0 || &rest[len..] == b"/");
    }
    path.truncate(written);
}
