//! What is amiss in a head. None of it changes how the message is read.

use pass_decode::Direction;

use super::headers::{Headers, Known};
use super::line::Line;
use super::uri::{Uri, without_port};
use crate::bytes::{find_caseless, split_before, starts_caseless};
use crate::fields::*;
use crate::scratch::Scratch;
use crate::{Field, FieldSet, Sink};

/// The same fault in a request, and in a response.
type Pair = [Field; 2];

const NO_COLON: Pair = [HttpRequestFieldMissingColon, HttpResponseFieldMissingColon];
const BAD_NAME: Pair = [HttpRequestHeaderInvalid, HttpResponseHeaderInvalid];
const BAD_FOLD: Pair = [HttpInvalidRequestFieldFolding, HttpInvalidResponseFieldFolding];
const BAD_LENGTH: Pair =
    [HttpInvalidContentLengthFieldInRequest, HttpInvalidContentLengthFieldInResponse];
const TWO_LENGTHS: Pair =
    [HttpDuplicateContentLengthFieldInRequest, HttpDuplicateContentLengthFieldInResponse];
pub(super) const TOO_LONG: Pair = [HttpRequestFieldTooLong, HttpResponseFieldTooLong];
pub(super) const BAD_CHUNK: Pair = [HttpInvalidRequestChunkLen, HttpInvalidResponseChunkLen];

const OF_LINE: FieldSet = FieldSet::of(&[
    HttpMethodDelimNonCompliant,
    HttpRequestLineLeadingWhitespace,
    HttpResponseInvalidProtocol,
    HttpResponseInvalidStatus,
]);
const OF_HOST: FieldSet = FieldSet::of(&[
    HttpMissingHostHeader,
    HttpHostHeaderAmbiguous,
    HttpRequestHeaderHostInvalid,
    HttpRequestUriHostInvalid,
]);

/// A head, and where it ends.
pub(super) struct Review<'a, S> {
    pub direction: Direction,
    pub line: Line<'a>,
    pub at: usize,
    pub sink: &'a mut S,
}

impl<S: Sink> Review<'_, S> {
    pub fn all(&mut self, block: &[u8], headers: &Headers) {
        let wanted = self.sink.wanted().fields;
        if wanted.overlaps(OF_LINE) {
            self.start_line();
        }
        if wanted.overlaps(const { FieldSet::of([NO_COLON, BAD_NAME, BAD_FOLD].as_flattened()) }) {
            self.names(block);
        }
        self.lengths(headers);
        self.codings(headers);
        if self.direction == Direction::ToServer {
            if wanted.overlaps(OF_HOST) {
                self.host(headers);
            }
            if wanted.contains(HttpRequestAuthUnrecognized)
                && let Some(value) = headers.find(b"authorization")
            {
                let is_known = |scheme: &&str| starts_caseless(value, scheme.as_bytes());
                self.raise_if(
                    !["basic", "digest", "bearer"].iter().any(is_known),
                    HttpRequestAuthUnrecognized,
                );
            }
        }
    }

    fn raise_if(&mut self, is_amiss: bool, event: Field) {
        if is_amiss {
            self.sink.event(event, self.at);
        }
    }

    fn start_line(&mut self) {
        let Line { whole, first, .. } = self.line;
        if self.direction == Direction::ToClient {
            let is_known = matches!(first, b"HTTP/1.1" | b"HTTP/1.0" | b"HTTP/0.9");
            self.raise_if(!is_known, HttpResponseInvalidProtocol);
            return self.raise_if(
                !matches!(self.line.status(), Some(100..1000)),
                HttpResponseInvalidStatus,
            );
        }
        self.raise_if(!whole.starts_with(first), HttpRequestLineLeadingWhitespace);
        let rest = whole.trim_ascii_start().get(first.len()..).unwrap_or_default();
        let (gap, _) = split_before(rest, |byte| byte > b' ');
        self.raise_if(gap.iter().any(|&byte| byte != b' '), HttpMethodDelimNonCompliant);
    }

    fn names(&mut self, block: &[u8]) {
        let way = self.direction as usize;
        let is_folded = |line: &[u8]| matches!(line, [b' ' | b'\t', ..]);
        self.raise_if(is_folded(block), BAD_FOLD[way]);
        let lines = block.split(|&byte| byte == b'\n');
        let names = lines
            .filter(|line| !is_folded(line) && !line.trim_ascii().is_empty())
            .map(|line| memchr::memchr(b':', line).map(|colon| &line[..colon]));
        self.raise_if(names.clone().any(|name| name.is_none()), NO_COLON[way]);
        self.raise_if(names.flatten().any(|name| !is_token(name)), BAD_NAME[way]);
    }

    fn lengths(&mut self, headers: &Headers) {
        let way = self.direction as usize;
        let mut numbers = headers.each(Known::ContentLength).map(|value| {
            let (_, number) = split_before(value, |byte| byte.is_ascii_digit());
            str::from_utf8(split_before(number, |byte| !byte.is_ascii_digit()).0)
                .ok()?
                .parse::<u64>()
                .ok()
        });
        if self
            .sink
            .wanted()
            .fields
            .overlaps(const { FieldSet::of([BAD_LENGTH, TWO_LENGTHS].as_flattened()) })
            && let Some(first) = numbers.next()
        {
            self.raise_if(first.is_none(), BAD_LENGTH[way]);
            self.raise_if(numbers.any(|other| other != first), TWO_LENGTHS[way]);
        }
    }

    fn codings(&mut self, headers: &Headers) {
        let scratch = &mut Scratch::new();
        let is_request = self.direction == Direction::ToServer;
        let is_old = (if is_request { self.line.rest } else { self.line.first }) != b"HTTP/1.1";
        match headers.get(Known::TransferEncoding, scratch) {
            Some(value) if is_request => {
                let is_chunked = list(value).any(|name| name.eq_ignore_ascii_case(b"chunked"));
                self.raise_if(is_old || !is_chunked, HttpInvalidTransferEncodingValueInRequest);
            }
            Some(value) if find_caseless(value, b"chunked").is_some() => {
                self.raise_if(value.len() > b"chunked".len(), HttpResponseAbnormalTransferEncoding);
                self.raise_if(is_old, HttpResponseChunkedOldProto);
            }
            _ => {}
        }
        let wanted = const { FieldSet::of(&[HttpAbnormalCeHeader, HttpTooManyEncodingLayers]) };
        if self.sink.wanted().fields.overlaps(wanted)
            && let Some(value) = headers.get(Known::ContentEncoding, scratch)
        {
            const KNOWN: [&str; 9] = [
                "gzip",
                "x-gzip",
                "deflate",
                "x-deflate",
                "br",
                "zstd",
                "lzma",
                "identity",
                "none",
            ];
            let is_known =
                |name: &[u8]| KNOWN.iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes()));
            self.raise_if(!list(value).all(is_known), HttpAbnormalCeHeader);
            self.raise_if(
                list(value).count() > super::content::MAX_LAYERS,
                HttpTooManyEncodingLayers,
            );
        }
    }

    fn host(&mut self, headers: &Headers) {
        let in_uri = Uri::of(self.line).authority;
        self.raise_if(
            in_uri.is_some_and(|it| host_and_port(it).is_none()),
            HttpRequestUriHostInvalid,
        );
        let scratch = &mut Scratch::new();
        let Some(header) = headers.get(Known::Host, scratch) else {
            return self.raise_if(self.line.rest == b"HTTP/1.1", HttpMissingHostHeader);
        };
        let Some((host, port)) = host_and_port(header) else {
            return self.raise_if(true, HttpRequestHeaderHostInvalid);
        };
        if let Some((other_host, other_port)) = in_uri.and_then(host_and_port) {
            let is_other_port = port.zip(other_port).is_some_and(|(one, other)| one != other);
            self.raise_if(
                is_other_port || !host.eq_ignore_ascii_case(other_host),
                HttpHostHeaderAmbiguous,
            );
        }
    }
}

fn list(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|name| !name.is_empty())
}

fn is_token(name: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(byte);
    !name.is_empty() && name.iter().all(is_allowed)
}

/// `None` unless both are well formed.
fn host_and_port(authority: &[u8]) -> Option<(&[u8], Option<u16>)> {
    let host = without_port(authority)?;
    let is_label = |label: &[u8]| {
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
        (1..64).contains(&label.len()) && label.iter().all(is_allowed)
    };
    let is_sound = match host {
        [b'[', address @ .., b']'] => {
            str::from_utf8(address).ok()?.parse::<std::net::Ipv6Addr>().is_ok()
        }
        _ => host.strip_suffix(b".").unwrap_or(host).split(|&byte| byte == b'.').all(is_label),
    };
    let port = match &authority[host.len()..] {
        [] => None,
        rest => Some(str::from_utf8(rest.strip_prefix(b":")?).ok()?.parse().ok()?),
    };
    is_sound.then_some((host, port))
}
