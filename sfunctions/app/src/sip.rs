//! SIP over UDP and TCP. Either peer may send requests, and each message is a transaction of its own.

use crate::bytes::{chomp, split_before, starts_caseless, until_newline};
use crate::detect::{Miss, Probe, byte, prefix, require};
use crate::field::fields;
use crate::parser::offer;
use crate::units::{Head, Measure, Read, Turn, Unit};
use crate::{Field, Sink, Skip};

fields! {
    Sip {
        SipRequestLine: Sip, EITHER;
        SipMethod: Sip, EITHER;
        SipUri: Sip, EITHER;
        SipProtocol: Sip, EITHER;
        SipResponseLine: Sip, EITHER;
        SipStatCode: Sip, EITHER;
        SipStatMsg: Sip, EITHER;
        /// The header lines as sent, without the blank one.
        SipHeader: Sip, EITHER;
        SipBody: Sip, EITHER;
    }
    frames of Sip {
        SipPdu: "pdu";
        SipRequestLineFrame: "request.line";
        SipRequestHeadersFrame: "request.headers";
        SipRequestBodyFrame: "request.body";
        SipResponseLineFrame: "response.line";
        SipResponseHeadersFrame: "response.headers";
        SipResponseBodyFrame: "response.body";
    }
}

const VERSION: &[u8] = b"SIP/2.0";
const MAX_METHOD: usize = 32;
const MAX_HEAD: usize = 64 << 10;

pub(crate) fn probe(mut bytes: &[u8]) -> Probe {
    // Keep-alives may come first.
    while let [b'\r' | b'\n', rest @ ..] = bytes {
        bytes = rest;
    }
    match prefix(bytes, &[b"SIP/2.0 "]) {
        Err(Miss::Never) => {}
        status_line => return status_line.map(|_| None),
    }
    let mut len = 0;
    while byte(bytes, len)?.is_ascii_uppercase() && len < MAX_METHOD {
        len += 1;
    }
    require(len > 0)?;
    prefix(&bytes[len..], &[b" sip:", b" sips:", b" tel:", b" urn:"])?;
    // The version decides, since HTTP has an OPTIONS too.
    match until_newline(bytes) {
        (line, true) => require(chomp(line).ends_with(VERSION)).map(|()| None),
        (_, false) => Err(Miss::NotYet),
    }
}

/// A message in its parts. The lines have their endings.
struct Parts<'a> {
    line: &'a [u8],
    headers: &'a [u8],
    /// With the blank line.
    head_len: usize,
}

impl<'a> Parts<'a> {
    fn of(message: &'a [u8]) -> Self {
        let mut lines = message.split_inclusive(|&byte| byte == b'\n');
        let line = lines.next().unwrap_or_default();
        let (mut end, mut blank) = (line.len(), 0);
        for header in lines {
            if matches!(header, b"\r\n" | b"\n") {
                blank = header.len();
                break;
            }
            end += header.len();
        }
        Self { line, headers: &message[line.len()..end], head_len: end + blank }
    }

    fn is_response(&self) -> bool {
        starts_caseless(self.line, b"SIP/")
    }

    fn content_length(&self) -> Option<u64> {
        self.headers.split(|&byte| byte == b'\n').find_map(|line| {
            let (name, value) = split_before(line, |byte| byte == b':');
            let is = |known: &[u8]| name.trim_ascii_end().eq_ignore_ascii_case(known);
            let value = value.get(1..).filter(|_| is(b"content-length") || is(b"l"))?;
            str::from_utf8(value.trim_ascii()).ok()?.parse::<u32>().ok().map(u64::from)
        })
    }

    fn announce(&self, start: isize, body: u64, sink: &mut impl Sink) {
        use Field as F;
        let names = if self.is_response() {
            [F::SipResponseLineFrame, F::SipResponseHeadersFrame, F::SipResponseBodyFrame]
        } else {
            [F::SipRequestLineFrame, F::SipRequestHeadersFrame, F::SipRequestBodyFrame]
        };
        sink.begin_frame(F::SipPdu, start, self.head_len as u64 + body);
        let offsets = [0, self.line.len(), self.head_len];
        let lens = [self.line.len() as u64, self.headers.len() as u64, body];
        for ((name, offset), len) in names.into_iter().zip(offsets).zip(lens) {
            if len > 0 {
                sink.begin_frame(name, start + offset as isize, len);
            }
        }
    }

    fn give(&self, body: &[u8], sink: &mut impl Sink) -> Option<()> {
        let line = chomp(self.line);
        let (first, rest) = split_word(line);
        let (second, third) = split_word(rest);
        let names = if self.is_response() {
            [Field::SipResponseLine, Field::SipProtocol, Field::SipStatCode, Field::SipStatMsg]
        } else if starts_caseless(third, b"SIP/") {
            [Field::SipRequestLine, Field::SipMethod, Field::SipUri, Field::SipProtocol]
        } else {
            return None;
        };
        for (name, value) in names.into_iter().zip([line, first, second, third]) {
            offer(sink, name, value);
        }
        offer(sink, Field::SipHeader, self.headers);
        if !body.is_empty() {
            offer(sink, Field::SipBody, body);
        }
        Some(())
    }
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = split_before(text, |byte| byte == b' ' || byte == b'\t');
    (word, rest.trim_ascii_start())
}

fn is_start(line: &[u8]) -> bool {
    let third = split_word(split_word(line).1).1;
    starts_caseless(line, b"SIP/") || starts_caseless(third, b"SIP/")
}

/// In a stream, frames are announced as soon as the head is whole.
#[derive(Default)]
pub(crate) struct Sip<const IS_STREAM: bool>;

impl<const IS_STREAM: bool> Read for Sip<IS_STREAM> {
    const MALFORMED: Skip = Skip::SipMalformed;

    fn read(&mut self, unit: Unit, sink: &mut impl Sink) -> Option<Turn> {
        let message = unit.bytes.trim_ascii_start();
        if message.iter().all(|&byte| byte == 0) {
            return Some(Turn::Idles);
        }
        let parts = Parts::of(message);
        let body = &message[parts.head_len..];
        parts.give(body, sink)?;
        if !IS_STREAM {
            parts.announce((unit.at - message.len()) as isize, body.len() as u64, sink);
        }
        (!IS_STREAM || parts.head_len < MAX_HEAD).then_some(Turn::Opens)
    }
}

impl Measure for Sip<true> {
    const PADDING: &[u8] = b"\r\n";

    fn measure(&self, head: Head, sink: &mut impl Sink) -> Result<u64, Miss> {
        match head.bytes {
            [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n'] => {
                let parts = Parts::of(head.bytes);
                let body = parts.content_length().unwrap_or(0);
                parts.announce(head.start(), body, sink);
                Ok(body)
            }
            // A first line that is no start line stands alone, so that it hides no message.
            [line @ .., b'\n'] if memchr::memrchr(b'\n', line).is_none() && !is_start(line) => {
                Ok(0)
            }
            overlong if overlong.len() >= MAX_HEAD => Ok(0),
            _ => Err(Miss::NotYet),
        }
    }
}
