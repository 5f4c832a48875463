//! `http` records with `"version": "2"`: a stream, or a frame that says something of the connection.

use pass_app::{Field, Protocol, big_endian};
use pass_track::Fields;
use serde_json::Value;

use super::{Cadence, Format, http};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Http2,
    name: "http",
    cadence: Cadence::Until(|exchange| {
        exchange.get(Field::HttpProtocol).is_none()
            || (exchange.is_whole() && !http::is_interim(exchange))
    }),
    alert_fields: &[Field::Http2Stream],
    record_fields: &[
        Field::Http2Header,
        Field::Http2Setting,
        Field::Http2ErrorCode,
        Field::Http2Priority,
        Field::HttpContentLen,
    ],
    alert: |exchange| Object::new().with("http", describe(exchange)),
    records: |exchange| {
        let is_worth_it =
            exchange.get(Field::Http2Header).is_some() || !frames(exchange.latest()).is_empty();
        let record = || Object::new().with("tx_id", exchange.id).with("http", describe(exchange));
        is_worth_it.then(record).into_iter().collect()
    },
};

const SETTINGS: &[&str] = &[
    "HEADERTABLESIZE",
    "ENABLEPUSH",
    "MAXCONCURRENTSTREAMS",
    "INITIALWINDOWSIZE",
    "MAXFRAMESIZE",
    "MAXHEADERLISTSIZE",
];
const ERRORS: &str = "NOERROR PROTOCOLERROR INTERNALERROR FLOWCONTROLERROR SETTINGSTIMEOUT STREAMCLOSED \
    FRAMESIZEERROR REFUSEDSTREAM CANCEL COMPRESSIONERROR CONNECTERROR ENHANCEYOURCALM \
    INADEQUATESECURITY HTTP11REQUIRED";

fn describe(exchange: &Exchange) -> Object {
    // Suricata shows both sides, also where one has nothing to say.
    let side = |fields| match Value::from(frames(fields)) {
        Value::Null => Value::Object(Default::default()),
        some => some,
    };
    let stream = Object::new()
        .with("stream_id", exchange.number(Field::Http2Stream))
        .with("request", side(&exchange.request))
        .with("response", side(&exchange.response));
    http::summary(exchange)
        .with("version", "2")
        .with("length", exchange.response.get(Field::HttpContentLen).and_then(http::decimal))
        .with("request_headers", headers(&exchange.request))
        .with("response_headers", headers(&exchange.response))
        .with("http2", stream)
}

fn list(items: impl Iterator<Item = Object>) -> Option<Vec<Object>> {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty())
}

fn headers(fields: &Fields) -> Option<Vec<Object>> {
    list(fields.values(Field::Http2Header).map(|header| {
        let (name, value) = header[4..].split_at(big_endian(&header[..4]) as usize);
        Object::new().with("name", text(name)).with("value", text(value))
    }))
}

fn frames(fields: &Fields) -> Object {
    let settings = fields.values(Field::Http2Setting).map(|setting| {
        let id = big_endian(&setting[..2]) as usize;
        let name = SETTINGS
            .get(id.wrapping_sub(1))
            .map_or(format!("unknown-{id}"), |name| format!("SETTINGS{name}"));
        Object::new().with("settings_id", name).with("settings_value", big_endian(&setting[2..]))
    });
    let error = fields
        .get(Field::Http2ErrorCode)
        .map(big_endian)
        .map(|code| ERRORS.split(' ').nth(code as usize).map_or(code.to_string(), String::from));
    Object::new()
        .with("settings", list(settings))
        .with("priority", fields.get(Field::Http2Priority).map(big_endian))
        .with("error_code", error)
}
