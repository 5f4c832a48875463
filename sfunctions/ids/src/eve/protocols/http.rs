//! `http`: a request with its response.

use pass_app::{Field, Protocol};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Http,
    name: "http",
    cadence: Cadence::Until(|exchange| exchange.is_whole() && !is_interim(exchange)),
    alert_fields: &[
        Field::HttpHost,
        Field::HttpUriRaw,
        Field::HttpUserAgent,
        Field::HttpReferer,
        Field::HttpMethod,
        Field::HttpProtocol,
        Field::HttpLocation,
        Field::HttpStatCode,
        Field::HttpContentType,
    ],
    record_fields: &[Field::HttpHostRaw, Field::HttpContentRange],
    alert: |exchange| Object::new().with("http", summary(exchange)),
    records: |exchange| {
        vec![Object::new().with("tx_id", exchange.id).with("http", record(exchange))]
    },
};

/// Such as `100 Continue`, which the real response follows.
pub(super) fn is_interim(exchange: &Exchange) -> bool {
    let status = exchange.response.get(Field::HttpStatCode).and_then(decimal);
    matches!(status, Some(100 | 102..200))
}

pub(super) fn decimal(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.trim().parse().ok()
}

pub(super) fn record(exchange: &Exchange) -> Object {
    let port = exchange.get(Field::HttpHostRaw).and_then(|host| {
        decimal(&host[memchr::memrchr(b':', host)? + 1..]).filter(|&port| port <= u16::MAX.into())
    });
    let summary = summary(exchange);
    // An alert shows the response's where the request names none.
    let has_protocol = exchange.request.get(Field::HttpProtocol).is_some();
    if has_protocol { summary } else { summary.without("protocol") }
        .with("http_port", port)
        .with("content_range", exchange.response.get(Field::HttpContentRange).map(content_range))
        .with("length", exchange.response_tail)
}

/// `bytes 0-499/1234`, where either side of the slash may be a star.
fn content_range(raw: &[u8]) -> Object {
    let mut halves = raw.strip_prefix(b"bytes").unwrap_or_default().split(|&byte| byte == b'/');
    let mut ends = halves.next().unwrap_or_default().split(|&byte| byte == b'-');
    Object::new()
        .with("raw", text(raw))
        .with("start", ends.next().and_then(decimal))
        .with("end", ends.next().and_then(decimal))
        .with("size", halves.next().and_then(decimal))
}

pub(super) fn summary(exchange: &Exchange) -> Object {
    let status = exchange.response.get(Field::HttpStatCode);
    let content_type = status.and(exchange.response.get(Field::HttpContentType));
    let media_type = content_type.and_then(|value| value.split(|&byte| byte == b';').next());
    exchange
        .texts(&[
            ("hostname", Field::HttpHost),
            ("url", Field::HttpUriRaw),
            ("http_user_agent", Field::HttpUserAgent),
            ("http_refer", Field::HttpReferer),
            ("http_method", Field::HttpMethod),
            ("protocol", Field::HttpProtocol),
            ("redirect", Field::HttpLocation),
        ])
        .with("http_content_type", media_type.map(text))
        .with("status", status.and_then(|code| str::from_utf8(code).ok()?.parse::<u16>().ok()))
}
