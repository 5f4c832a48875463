//! The buffers that rules read from a head, byte for byte as Suricata builds them.

use pass_decode::Direction;

use super::headers::{Header, Headers, Known};
use super::line::Line;
use super::uri::{self, Uri};
use crate::mime::shorten;
use crate::parser::{offer, wants};
use crate::scratch::Scratch;
use crate::{Field, FileFact, Sink};

const CRLF: &[u8] = b"\r\n";

pub(crate) const REQUEST_VALUES: &[(Field, Known)] = &[
    (Field::HttpUserAgent, Known::UserAgent),
    (Field::HttpCookie, Known::Cookie),
    (Field::HttpAccept, Known::Accept),
    (Field::HttpAcceptEnc, Known::AcceptEncoding),
    (Field::HttpAcceptLang, Known::AcceptLanguage),
    (Field::HttpReferer, Known::Referer),
    (Field::HttpConnection, Known::Connection),
    (Field::HttpContentLen, Known::ContentLength),
    (Field::HttpContentType, Known::ContentType),
];

pub(crate) const RESPONSE_VALUES: &[(Field, Known)] = &[
    (Field::HttpCookie, Known::SetCookie),
    (Field::HttpConnection, Known::Connection),
    (Field::HttpContentLen, Known::ContentLength),
    (Field::HttpContentType, Known::ContentType),
    (Field::HttpContentRange, Known::ContentRange),
    (Field::HttpLocation, Known::Location),
    (Field::HttpServer, Known::Server),
];

pub(super) fn of_line(direction: Direction, line: Line, sink: &mut impl Sink) {
    use crate::fields::*;
    let fields = match direction {
        Direction::ToServer => [HttpRequestLine, HttpMethod, HttpUriRaw, HttpProtocol],
        Direction::ToClient => [HttpResponseLine, HttpProtocol, HttpStatCode, HttpStatMsg],
    };
    for (field, value) in fields.into_iter().zip([line.whole, line.first, line.second, line.rest]) {
        if !value.is_empty() {
            offer(sink, field, value);
        }
    }
    if direction == Direction::ToServer && !line.second.is_empty() && wants(sink, HttpUri) {
        sink.field(HttpUri, Uri::of(line).normalise(&mut Scratch::new()));
    }
}

/// What a file is named by, unless a header names it.
pub(crate) fn file_name_in(uri: Uri, sink: &impl Sink) -> Box<[u8]> {
    if !sink.wanted().facts.contains(FileFact::Name) {
        return Box::default();
    }
    shorten(uri.path().normalise(&mut Scratch::new()).to_vec()).into()
}

pub(super) fn of_headers(
    direction: Direction,
    line: Line,
    block: &[u8],
    headers: &Headers,
    sink: &mut impl Sink,
) {
    let out = &mut Scratch::new();
    let (values, each, cookie) = match direction {
        Direction::ToServer => (REQUEST_VALUES, Field::HttpRequestHeader, Known::Cookie),
        Direction::ToClient => (RESPONSE_VALUES, Field::HttpResponseHeader, Known::SetCookie),
    };
    let write = |header: &Header, out: &mut Vec<u8>| {
        out.extend_from_slice(header.name);
        out.extend_from_slice(b": ");
        headers.write_value(header, out);
    };

    if !block.is_empty() {
        offer(sink, Field::HttpHeaderRaw, block);
    }
    build(Field::HttpHeader, out, sink, |out| {
        for header in headers.distinct().filter(|header| header.known != Some(cookie)) {
            write(header, out);
            out.extend_from_slice(CRLF);
        }
    });
    build(Field::HttpStart, out, sink, |out| {
        out.extend_from_slice(line.whole);
        out.extend_from_slice(CRLF);
        for header in headers.distinct() {
            write(header, out);
            out.extend_from_slice(CRLF);
        }
        if !headers.is_empty() {
            out.extend_from_slice(CRLF);
        }
    });
    if !headers.is_empty() {
        build(Field::HttpHeaderNames, out, sink, |out| {
            for header in headers.distinct() {
                out.extend_from_slice(CRLF);
                out.extend_from_slice(header.name);
            }
            out.extend_from_slice(b"\r\n\r\n");
        });
    }
    if wants(sink, each) {
        headers.distinct().for_each(|header| build(each, out, sink, |out| write(header, out)));
    }
    for &(field, known) in values {
        if wants(sink, field)
            && let Some(value) = headers.get(known, out)
        {
            sink.field(field, value);
        }
    }
    if direction == Direction::ToServer {
        of_host(line, headers, out, sink);
    }
}

/// Builds a field if it is wanted. One that comes out empty is absent.
pub(crate) fn build(
    field: Field,
    out: &mut Vec<u8>,
    sink: &mut impl Sink,
    fill: impl FnOnce(&mut Vec<u8>),
) {
    if wants(sink, field) {
        out.clear();
        fill(out);
        if !out.is_empty() {
            sink.field(field, out);
        }
    }
}

fn of_host(line: Line, headers: &Headers, out: &mut Vec<u8>, sink: &mut impl Sink) {
    if !wants(sink, Field::HttpHost) && !wants(sink, Field::HttpHostRaw) {
        return;
    }
    out.clear();
    if let Some(host) = Uri::of(line).host() {
        uri::percent_decode(host, true, out);
        out.make_ascii_lowercase();
        while out.last() == Some(&b'.') {
            out.pop();
        }
        offer(sink, Field::HttpHostRaw, out);
        offer(sink, Field::HttpHost, out);
    } else if let Some(raw) = headers.get(Known::Host, &mut Scratch::new()) {
        offer(sink, Field::HttpHostRaw, raw);
        if let Some(host) = uri::without_port(raw) {
            out.extend_from_slice(host);
            out.make_ascii_lowercase();
            offer(sink, Field::HttpHost, out);
        }
    }
}
