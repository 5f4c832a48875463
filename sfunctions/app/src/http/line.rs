//! Request and status lines.

use pass_decode::Direction;

use crate::bytes::{chomp, split_before, starts_caseless, until_newline};
use crate::detect::{Miss, Probe, byte, or_else, prefix, prefix_by, require};

/// The methods that make a flow HTTP by themselves, commonest first.
const METHODS: &[&[u8]] = &[
    b"GET",
    b"POST",
    b"HEAD",
    b"PUT",
    b"CONNECT",
    b"OPTIONS",
    b"DELETE",
    b"PATCH",
    b"TRACE",
    b"PROPFIND",
    b"PROPPATCH",
    b"MKCOL",
    b"COPY",
    b"MOVE",
    b"LOCK",
    b"UNLOCK",
    b"CHECKOUT",
    b"UNCHECKOUT",
    b"CHECKIN",
    b"UPDATE",
    b"LABEL",
    b"REPORT",
    b"MKWORKSPACE",
    b"MKACTIVITY",
    b"MERGE",
    b"INVALID",
    b"VERSION-CONTROL",
    b"BASELINE-CONTROL",
];
const MAX_METHOD: usize = 24;

pub(crate) fn probe(bytes: &[u8]) -> Probe {
    let (_, bytes) = split_before(bytes, |byte| !matches!(byte, b'\r' | b'\n'));
    require(byte(bytes, 0)?.is_ascii_alphabetic())?;
    let response = prefix(bytes, &[b"HTTP/1.", b"HTTP/0.9"]).map(|_| Some(Direction::ToClient));
    or_else(response, || probe_request(bytes).map(|()| Some(Direction::ToServer)))
}

fn probe_request(bytes: &[u8]) -> Result<(), Miss> {
    let (method, rest) = split_before(bytes, |byte| !byte.is_ascii_alphabetic() && byte != b'-');
    require(method.len() <= MAX_METHOD && matches!(byte(rest, 0)?, b' ' | b'\t'))?;
    if is_known(method) {
        return Ok(());
    }
    // Any other method needs the rest of the line to vouch for it.
    require(byte(rest, 1)? == b'/')?;
    match until_newline(rest) {
        (line, true) => require(names_http(line)),
        _ => Err(Miss::NotYet),
    }
}

fn is_known(method: &[u8]) -> bool {
    METHODS.iter().any(|known| known.eq_ignore_ascii_case(method))
}

fn names_http(line: &[u8]) -> bool {
    line.trim_ascii_end().last_chunk::<8>().is_some_and(|end| end.starts_with(b"HTTP/"))
}

/// Whether a start line can open with this byte.
pub(super) fn may_open(direction: Direction, byte: u8) -> bool {
    is_space(byte)
        || match direction {
            Direction::ToServer => byte.is_ascii_alphabetic(),
            Direction::ToClient => byte.eq_ignore_ascii_case(&b'H'),
        }
}

/// How a message is recognised among other bytes: more strictly than where one is due.
pub(super) fn opening(direction: Direction, bytes: &[u8]) -> Result<usize, Miss> {
    let openings: &[&[u8]] = match direction {
        Direction::ToServer => &[
            b"GET /",
            b"POST /",
            b"HEAD /",
            b"PUT /",
            b"OPTIONS /",
            b"DELETE /",
            b"PATCH /",
            b"GET http",
            b"POST http",
            b"CONNECT ",
        ],
        Direction::ToClient => &[b"HTTP/1.1 ", b"HTTP/1.0 "],
    };
    prefix_by(bytes, openings, u8::eq)
}

/// Where an [`opening`] might start.
pub(super) fn next_opening(direction: Direction, bytes: &[u8]) -> Option<usize> {
    match direction {
        Direction::ToServer => bytes.iter().position(|byte| b"GPHODC".contains(byte)),
        Direction::ToClient => memchr::memchr(b'H', bytes),
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn skip_space(bytes: &[u8]) -> &[u8] {
    split_before(bytes, |byte| !is_space(byte)).1
}

/// A start line in its three parts. Missing parts are empty.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub whole: &'a [u8],
    /// The method, or a response's protocol.
    pub first: &'a [u8],
    /// The URI, or the status code.
    pub second: &'a [u8],
    /// A request's protocol, or the status message.
    pub rest: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn parse(direction: Direction, line: &'a [u8]) -> Self {
        let whole = chomp(line);
        let (first, rest) = split_before(skip_space(whole), is_space);
        let rest = skip_space(rest);
        // A URI ends at its first space, and at other white space only if there is none.
        let (second, rest) = match memchr::memchr(b' ', rest) {
            Some(space) if direction == Direction::ToServer => rest.split_at(space),
            _ => split_before(rest, is_space),
        };
        Self { whole, first, second, rest: skip_space(rest) }
    }

    pub fn is_request(&self) -> bool {
        is_known(self.first) || names_http(self.rest)
    }

    pub fn is_response(&self) -> bool {
        starts_caseless(self.first, b"HTTP")
    }

    pub fn status(&self) -> Option<u16> {
        std::str::from_utf8(self.second).ok()?.parse().ok()
    }
}
