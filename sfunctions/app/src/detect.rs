//! Names a flow's protocol from its first bytes.

use pass_decode::Direction;

use crate::Protocol;
use crate::bytes::until_newline;
use crate::registry::{probe_datagram, probe_stream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detection {
    Is {
        protocol: Protocol,
        /// The side taken for the client speaks as a server does, or the other way round.
        reversed: bool,
    },
    NeedMore,
    Unknown,
}

/// Why a probe does not claim the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    NotYet,
    Never,
}

/// The direction that the bytes are at home in, if they tell. Only [`Miss::NotYet`] may change as
/// bytes are added.
pub(crate) type Probe = Result<Option<Direction>, Miss>;

pub(crate) fn byte(bytes: &[u8], at: usize) -> Result<u8, Miss> {
    bytes.get(at).copied().ok_or(Miss::NotYet)
}

pub(crate) fn require(condition: bool) -> Result<(), Miss> {
    if condition { Ok(()) } else { Err(Miss::Never) }
}

/// The length of the first of `words` that the bytes start with, when compared by `same`.
#[inline]
pub(crate) fn prefix_by(
    bytes: &[u8],
    words: &[&[u8]],
    same: impl Fn(&u8, &u8) -> bool,
) -> Result<usize, Miss> {
    let mut miss = Miss::Never;
    for word in words {
        if bytes.iter().zip(*word).all(|(mine, theirs)| same(mine, theirs)) {
            if bytes.len() >= word.len() {
                return Ok(word.len());
            }
            miss = Miss::NotYet;
        }
    }
    Err(miss)
}

/// As [`prefix_by`], in any case.
#[inline]
pub(crate) fn prefix(bytes: &[u8], words: &[&[u8]]) -> Result<usize, Miss> {
    prefix_by(bytes, words, u8::eq_ignore_ascii_case)
}

/// Tries `second` only once `first` has failed for good, so that more bytes cannot change the winner.
#[inline]
pub(crate) fn or_else<T>(
    first: Result<T, Miss>,
    second: impl FnOnce() -> Result<T, Miss>,
) -> Result<T, Miss> {
    if matches!(first, Err(Miss::Never)) { second() } else { first }
}

/// For a protocol of words: spares most binary streams the comparisons.
#[inline]
pub(crate) fn if_text(probe: impl Fn(&[u8]) -> Probe) -> impl Fn([u16; 2], &[u8]) -> Probe {
    move |_, bytes| require(bytes.iter().take(3).all(u8::is_ascii)).and_then(|()| probe(bytes))
}

/// Gives the closures in the registry their types.
#[inline]
pub(crate) fn try_probe(
    probe: impl FnOnce([u16; 2], &[u8]) -> Probe,
    ports: [u16; 2],
    bytes: &[u8],
) -> Probe {
    probe(ports, bytes)
}

/// `ports` are the client's and the server's; `first_bytes` all that each has sent so far.
///
/// Either side can name the protocol, so a flow is [`Detection::Unknown`] only when both have spoken.
pub fn detect_stream(ports: [u16; 2], first_bytes: [&[u8]; 2]) -> Detection {
    let mut detection = Detection::Unknown;
    for (direction, bytes) in Direction::BOTH.into_iter().zip(first_bytes) {
        match probe_stream(ports, bytes) {
            // POP3 has `USER` and `PASS` too, but its server greets with `+OK`.
            Ok((Protocol::Ftp, _)) if first_bytes[1].starts_with(b"+") => {}
            Ok((protocol, home)) => {
                return Detection::Is { protocol, reversed: home == Some(direction.reverse()) };
            }
            Err(Miss::NotYet) => detection = Detection::NeedMore,
            Err(Miss::Never) => {}
        }
    }
    match detection {
        Detection::Unknown => match by_greeting(ports[1], first_bytes[1]) {
            Ok(protocol) => Detection::Is { protocol, reversed: false },
            Err(Miss::NotYet) => Detection::NeedMore,
            Err(Miss::Never) => Detection::Unknown,
        },
        _ => detection,
    }
}

/// Mail and file servers forgive any first command, so an odd one must not hide the session.
fn by_greeting(port: u16, bytes: &[u8]) -> Result<Protocol, Miss> {
    prefix_by(bytes, &[b"220 ", b"220-"], u8::eq)?;
    let (line, is_whole) = until_newline(bytes);
    let says = |word: &[u8]| memchr::memmem::find(line, word).is_some();
    match port {
        25 | 587 => Ok(Protocol::Smtp),
        21 => Ok(Protocol::Ftp),
        _ if !is_whole => Err(Miss::NotYet),
        _ if says(b"SMTP") => Ok(Protocol::Smtp),
        _ if says(b"FTP") => Ok(Protocol::Ftp),
        _ => Err(Miss::Never),
    }
}

/// For a flow's first datagram. `ports` are its source and destination.
pub fn detect_datagram(ports: [u16; 2], payload: &[u8]) -> Detection {
    detect_datagram_going(Direction::ToServer, ports, payload)
}

/// For any datagram. It is `reversed` if its sender is the server: by what it says, or else by
/// the `direction` that it has in its flow so far.
pub fn detect_datagram_going(direction: Direction, ports: [u16; 2], payload: &[u8]) -> Detection {
    match probe_datagram(ports, payload) {
        Ok((protocol, home)) => {
            Detection::Is { protocol, reversed: home.unwrap_or(direction) == Direction::ToClient }
        }
        Err(_) => Detection::Unknown,
    }
}
