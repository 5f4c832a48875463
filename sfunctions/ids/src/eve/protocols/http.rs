//! `http`: a request with its response.

use pass_app::{Field, Protocol};

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Http,
    name: "http",
    cadence: Cadence::Transaction,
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
    record_fields: &[],
    alert: |exchange| Object::new().with("http", summary(exchange)),
    records: |exchange| vec![Object::new().with("http", summary(exchange))],
};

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
