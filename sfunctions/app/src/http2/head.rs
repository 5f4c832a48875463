//! A block of headers, and the buffers that rules read from it.

use pass_decode::Direction;

use super::frame::Frame;
use super::hpack::Item;
use crate::fields::*;
use crate::http::{Known, REQUEST_VALUES, RESPONSE_VALUES, Uri, build, without_port};
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Config, Sink};

const PROTOCOL: &[u8] = b"HTTP/2";
const CRLF: &[u8] = b"\r\n";
const PSEUDO: [&[u8]; 4] = [b":method", b":path", b":authority", b":status"];
/// What a header counts for besides its bytes, as in RFC 9113.
const OVERHEAD: usize = 32;
const MOST_SIZE_UPDATES: usize = 8;

/// How much a direction's heads may still grow by decompression. One byte can stand for a header
/// of 64 KiB, but a header that is spelled out always pays for itself.
pub(super) struct Credit(usize);

impl Credit {
    pub const FULL: Self = Self(256 << 10);
    const FOR_EACH_BYTE: usize = 128;

    fn earn(&mut self, sent: usize) {
        self.0 = Self::FULL.0.min(self.0 + sent * Self::FOR_EACH_BYTE);
    }

    /// As much of `bytes` as it covers.
    fn spend_on<'a>(&mut self, bytes: &'a [u8], most: usize) -> &'a [u8] {
        let len = bytes.len().min(most).min(self.0);
        self.0 -= len;
        &bytes[..len]
    }
}

pub(super) struct Head {
    /// The frame that began it.
    pub frame: Frame,
    pub priority: Option<u8>,
    /// The stream that a PUSH_PROMISE announces.
    pub promised: Option<u32>,
    pub is_continued: bool,
    /// Some of it could not be decoded.
    pub is_damaged: bool,
    /// Bytes that were beyond the limits.
    pub cut: u64,
    /// Names and values, end to end.
    text: Vec<u8>,
    /// The lengths of each name and value.
    lengths: Vec<[u32; 2]>,
    size_updates: Vec<u32>,
    /// A bit for each pseudo-header and each [`Known`] one that was kept beyond the limit.
    kept_late: u64,
}

impl Head {
    pub fn new(frame: Frame) -> Self {
        let (priority, promised, is_continued, is_damaged, cut) = Default::default();
        let (text, lengths, size_updates, kept_late) = Default::default();
        Self {
            frame,
            priority,
            promised,
            is_continued,
            is_damaged,
            cut,
            text,
            lengths,
            size_updates,
            kept_late,
        }
    }

    pub fn held(&self) -> usize {
        self.text.len() + OVERHEAD * self.lengths.len()
    }

    pub fn add(&mut self, item: Item, credit: &mut Credit, config: &Config) {
        match item {
            Item::Unreadable => self.is_damaged = true,
            Item::SizeUpdate(_) if self.size_updates.len() == MOST_SIZE_UPDATES => {
                self.is_damaged = true
            }
            Item::SizeUpdate(size) => self.size_updates.push(size),
            Item::Header { name, value, sent } => {
                credit.earn(sent);
                let before = self.text.len();
                if self.held() <= config.max_http_head as usize || self.keep_late(name) {
                    let kept =
                        [name, value].map(|it| credit.spend_on(it, config.max_http_line as usize));
                    kept.iter().for_each(|bytes| self.text.extend_from_slice(bytes));
                    self.lengths.push(kept.map(|bytes| bytes.len() as u32));
                }
                self.cut += (name.len() + value.len() - (self.text.len() - before)) as u64;
            }
        }
    }

    /// Padding must not hide the path or the host, so one more of each known header is kept.
    fn keep_late(&mut self, name: &[u8]) -> bool {
        let pseudo = PSEUDO.iter().position(|known| *known == name);
        let place = pseudo.or_else(|| Some(PSEUDO.len() + Known::of(name)? as usize));
        let bit = place.map_or(0, |place| 1 << place) & !self.kept_late;
        self.kept_late |= bit;
        bit != 0
    }

    fn headers(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.lengths.iter().scan(&self.text[..], |rest, &[name, value]| {
            Some((rest.split_off(..name as usize)?, rest.split_off(..value as usize)?))
        })
    }

    pub fn get(&self, wanted: &[u8]) -> Option<&[u8]> {
        self.headers().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    }

    pub fn path(&self) -> Uri<'_> {
        Uri::local(self.get(b":path").unwrap_or_default())
    }

    /// The headers that describe the body, as HTTP/1 writes them.
    pub fn write_description(&self, out: &mut Vec<u8>) {
        use Known::{ContentDisposition, ContentEncoding, ContentType};
        for (name, value) in self.headers() {
            if matches!(Known::of(name), Some(ContentDisposition | ContentEncoding | ContentType)) {
                let value = value.split(|byte| CRLF.contains(byte)).next().unwrap_or_default();
                [name, b": ", value, CRLF].iter().for_each(|piece| out.extend_from_slice(piece));
            }
        }
    }

    /// What any block gives, trailers and promises too.
    pub fn give_headers(&self, direction: Direction, at: usize, sink: &mut impl Sink) {
        offer(sink, Http2Stream, &self.frame.stream.to_be_bytes());
        offer(sink, Http2FrameType, &[self.frame.kind]);
        if self.is_continued {
            offer(sink, Http2FrameType, &[super::frame::CONTINUATION]);
        }
        self.priority.iter().for_each(|&weight| offer(sink, Http2Priority, &[weight]));
        self.size_updates.iter().for_each(|size| offer(sink, Http2SizeUpdate, &size.to_be_bytes()));
        let (out, each) =
            (&mut Scratch::new(), [HttpRequestHeader, HttpResponseHeader][direction as usize]);
        for (name, value) in self.headers() {
            offer(sink, Http2HeaderName, name);
            build(each, out, sink, join(&[name, b": ", value]));
            build(Http2Header, out, sink, join(&[&(name.len() as u32).to_be_bytes(), name, value]));
        }
        for (event, _) in [(Http2InvalidHeader, self.is_damaged), (Http2HeadTooLong, self.cut > 0)]
            .iter()
            .filter(|it| it.1)
        {
            sink.event(*event, at);
        }
    }

    /// What the head of a request or a response gives besides.
    pub fn give_buffers(&self, direction: Direction, at: usize, sink: &mut impl Sink) {
        let out = &mut Scratch::new();
        offer(sink, HttpProtocol, PROTOCOL);
        let (values, cookie) = match direction {
            Direction::ToServer => (REQUEST_VALUES, Known::Cookie),
            Direction::ToClient => (RESPONSE_VALUES, Known::SetCookie),
        };
        for (field, left_out) in [(HttpHeader, Some(cookie)), (HttpHeaderRaw, None)] {
            build(field, out, sink, |out| {
                let shown = self
                    .headers()
                    .filter(|(name, _)| left_out.is_none() || Known::of(name) != left_out);
                shown.for_each(|(name, value)| join(&[name, b": ", value, CRLF])(out));
            });
        }
        build(HttpHeaderNames, out, sink, |out| {
            self.headers().for_each(|(name, _)| join(&[CRLF, name])(out));
            join(&[CRLF, CRLF])(out);
        });
        for &(field, known) in values {
            // A client may split its cookie, which a server joins again. RFC 9113, section 8.2.3.
            let separator = if known == Known::Cookie { b"; " } else { b", " };
            build(field, out, sink, |out| {
                let own = self.headers().filter(|(name, _)| Known::of(name) == Some(known));
                for (place, (_, value)) in own.enumerate() {
                    join(&[if place > 0 { separator } else { &[] }, value])(out);
                }
            });
        }
        if direction == Direction::ToServer {
            self.give_request(out, at, sink);
        } else if let Some(status) = self.get(b":status") {
            offer(sink, HttpStatCode, status);
            build(HttpResponseLine, out, sink, join(&[PROTOCOL, b" ", status, CRLF]));
        }
    }

    fn give_request(&self, out: &mut Vec<u8>, at: usize, sink: &mut impl Sink) {
        let [method, path] =
            [&b":method"[..], b":path"].map(|name| self.get(name).unwrap_or_default());
        build(HttpRequestLine, out, sink, join(&[method, b" ", path, b" ", PROTOCOL, CRLF]));
        build(HttpMethod, out, sink, join(&[method]));
        build(HttpUriRaw, out, sink, join(&[path]));
        if !path.is_empty() && wants(sink, HttpUri) {
            sink.field(HttpUri, self.path().normalise(&mut Scratch::new()));
        }
        let (authority, host) = (self.get(b":authority"), self.get(b"host"));
        let Some(raw) = authority.or(host) else { return };
        let user_end = memchr::memrchr(b'@', raw);
        offer(sink, HttpHostRaw, raw);
        build(HttpHost, out, sink, |out| {
            out.extend_from_slice(
                without_port(&raw[user_end.map_or(0, |at| at + 1)..]).unwrap_or_default(),
            );
            out.make_ascii_lowercase();
        });
        if user_end.is_some() {
            sink.event(Http2UserInfoInUri, at);
        }
        if host.is_some_and(|host| !host.eq_ignore_ascii_case(raw)) {
            sink.event(Http2AuthorityHostMismatch, at);
        }
    }
}

fn join<'a>(pieces: &'a [&[u8]]) -> impl FnOnce(&mut Vec<u8>) + 'a {
    move |out| pieces.iter().for_each(|piece| out.extend_from_slice(piece))
}
