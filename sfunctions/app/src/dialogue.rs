//! SMTP, FTP and IMAP: commands and replies in lines, followed only to see TLS start.

use pass_decode::Direction;

use crate::bytes::{append_up_to, split_before, starts_caseless, until_newline};
use crate::detect::{Probe, or_else, prefix};
use crate::parser::Parse;
use crate::{Sink, Status};

/// Enough for a tag and a verb.
const LINE_START: usize = 64;

// Both SMTP and FTP greet with 220, so it is the client's first command that tells them apart.
pub(crate) fn probe_smtp(bytes: &[u8]) -> Probe {
    prefix(bytes, &[b"EHLO", b"HELO", b"QUIT"]).map(|_| Some(Direction::ToServer))
}

pub(crate) fn probe_ftp(bytes: &[u8]) -> Probe {
    let command = prefix(bytes, &[b"USER ", b"PASS ", b"PORT ", b"FEAT", b"AUTH TLS", b"AUTH SSL"]);
    or_else(command.map(|_| Some(Direction::ToServer)), || {
        prefix(bytes, &[b"220 ("]).map(|_| Some(Direction::ToClient))
    })
}

pub(crate) fn probe_imap(bytes: &[u8]) -> Probe {
    prefix(bytes, &[b"* OK ", b"* PREAUTH "]).map(|_| Some(Direction::ToClient))
}

pub(crate) struct Dialogue {
    asks_for_tls: fn(&[u8]) -> bool,
    /// Whether a reply grants the request, if it settles it.
    grants_tls: fn(&[u8]) -> Option<bool>,
    asked: bool,
    lines: [Vec<u8>; 2],
}

impl Dialogue {
    pub fn smtp() -> Self {
        Self::new(
            |line| line.trim_ascii().eq_ignore_ascii_case(b"STARTTLS"),
            |line| numbered_reply(line, b"220"),
        )
    }

    pub fn ftp() -> Self {
        Self::new(
            |line| prefix(line, &[b"AUTH TLS", b"AUTH SSL"]).is_ok(),
            |line| numbered_reply(line, b"234"),
        )
    }

    pub fn imap() -> Self {
        Self::new(
            |line| after_tag(line).eq_ignore_ascii_case(b"STARTTLS"),
            |line| (!line.starts_with(b"*")).then(|| starts_caseless(after_tag(line), b"OK")),
        )
    }

    fn new(asks_for_tls: fn(&[u8]) -> bool, grants_tls: fn(&[u8]) -> Option<bool>) -> Self {
        Self { asks_for_tls, grants_tls, asked: false, lines: Default::default() }
    }
}

/// Other successes settle nothing: they answer commands that were pipelined before the request.
fn numbered_reply(line: &[u8], granted: &[u8]) -> Option<bool> {
    match line {
        [_, _, _, b'-', ..] => None,
        [b'4' | b'5', ..] => Some(false),
        _ => line.starts_with(granted).then_some(true),
    }
}

fn after_tag(line: &[u8]) -> &[u8] {
    split_before(line, |byte| byte == b' ').1.trim_ascii()
}

impl Parse for Dialogue {
    fn feed(&mut self, direction: Direction, bytes: &[u8], _: &mut impl Sink) -> Status {
        let line = &mut self.lines[direction as usize];
        let mut at = 0;
        loop {
            let (piece, whole) = until_newline(&bytes[at..]);
            append_up_to(line, piece, LINE_START);
            if !whole {
                return Status::Parsing;
            }
            at += piece.len() + 1;
            let mut switch = false;
            if direction == Direction::ToServer {
                self.asked |= (self.asks_for_tls)(line);
            } else if self.asked
                && let Some(granted) = (self.grants_tls)(line)
            {
                self.asked = false;
                switch = granted;
            }
            line.clear();
            if switch {
                return Status::Switch { from: at };
            }
        }
    }

    fn gap(&mut self, direction: Direction, _: u64, _: &mut impl Sink) {
        self.lines[direction as usize].clear();
    }
}
