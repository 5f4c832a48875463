//! What a function has asked for in its hello.

use pass_app::{Body, Field, FieldSet, Wanted};
use pass_decode::Direction;
use pass_ring::message::{Hello, kind};

use crate::printable;

/// Named as in rules.
const FIELDS: &[(&str, Field)] = &[
    ("http.request_line", Field::HttpRequestLine),
    ("http.method", Field::HttpMethod),
    ("http.uri", Field::HttpUri),
    ("http.uri.raw", Field::HttpUriRaw),
    ("http.protocol", Field::HttpProtocol),
    ("http.response_line", Field::HttpResponseLine),
    ("http.stat_code", Field::HttpStatCode),
    ("http.stat_msg", Field::HttpStatMsg),
    ("http.start", Field::HttpStart),
    ("http.header", Field::HttpHeader),
    ("http.header.raw", Field::HttpHeaderRaw),
    ("http.header_names", Field::HttpHeaderNames),
    ("http.request_header", Field::HttpRequestHeader),
    ("http.response_header", Field::HttpResponseHeader),
    ("http.host", Field::HttpHost),
    ("http.host.raw", Field::HttpHostRaw),
    ("http.user_agent", Field::HttpUserAgent),
    ("http.cookie", Field::HttpCookie),
    ("http.accept", Field::HttpAccept),
    ("http.accept_enc", Field::HttpAcceptEnc),
    ("http.accept_lang", Field::HttpAcceptLang),
    ("http.referer", Field::HttpReferer),
    ("http.connection", Field::HttpConnection),
    ("http.content_len", Field::HttpContentLen),
    ("http.content_type", Field::HttpContentType),
    ("http.location", Field::HttpLocation),
    ("http.server", Field::HttpServer),
    ("dns.query", Field::DnsQuery),
    ("tls.sni", Field::TlsSni),
    ("tls.random", Field::TlsRandom),
    ("tls.certs", Field::TlsCerts),
    ("tls.cert_subject", Field::TlsCertSubject),
    ("tls.cert_issuer", Field::TlsCertIssuer),
    ("tls.cert_serial", Field::TlsCertSerial),
    ("tls.cert_fingerprint", Field::TlsCertFingerprint),
    ("ja3.hash", Field::Ja3Hash),
    ("ja3.string", Field::Ja3String),
    ("ja3s.hash", Field::Ja3sHash),
    ("ja3s.string", Field::Ja3sString),
    ("ssh.proto", Field::SshProto),
    ("ssh.software", Field::SshSoftware),
];

pub(crate) struct Wants {
    /// By [`Direction`].
    kinds: [u32; 2],
    /// In the order of the hello.
    fields: Vec<Field>,
    pub field_set: FieldSet,
}

/// A function that has never connected may want anything.
impl Default for Wants {
    fn default() -> Self {
        Self::new([kind::ALL; 2], FIELDS.iter().map(|&(_, field)| field).collect())
    }
}

impl Wants {
    fn new(kinds: [u32; 2], fields: Vec<Field>) -> Self {
        Self { kinds, field_set: fields.iter().copied().collect(), fields }
    }

    pub fn of(hello: &Hello) -> Result<Self, String> {
        let kinds = hello.kinds[0] | hello.kinds[1];
        if kinds & !kind::ALL != 0 {
            return Err("it wants a kind of job that this engine does not have".into());
        }
        if kinds & kind::MESSAGE != 0 && hello.fields.is_empty() {
            return Err("it wants messages, but names none of their fields".into());
        }
        let field = |name: &String| {
            let known = FIELDS.iter().find(|(known, _)| known == name);
            let unknown = || format!("it wants the unknown field \"{}\"", printable(name));
            known.map(|&(_, field)| field).ok_or_else(unknown)
        };
        Ok(Self::new(hello.kinds, hello.fields.iter().map(field).collect::<Result<_, _>>()?))
    }

    pub fn has(&self, kind: u32, direction: Direction) -> bool {
        self.kinds[direction as usize] & kind != 0
    }

    pub fn index_of(&self, field: Field) -> Option<u16> {
        self.fields.iter().position(|&wanted| wanted == field).map(|index| index as u16)
    }

    pub fn wanted(&self) -> Wanted {
        Wanted {
            fields: self.field_set,
            request_bodies: self.has(kind::BODY, Direction::ToServer),
            files: [false, self.has(kind::BODY, Direction::ToClient)],
            carriers: Body::Request.protocols(),
            ..Wanted::default()
        }
    }
}
