//! Sticky buffers: the tests after one read it, until the next is named.

use pass_app::{Body, Field};

use super::{Keyword, flag};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::{Buffer, HeaderBuffer, Regex, Transform};

/// The table entry of a field's sticky buffer.
macro_rules! field {
    ($field:ident, $names:expr, $help:literal) => {
        $crate::keywords::flag(&$names, $help, |draft| {
            $crate::keywords::buffers::select(draft, $crate::Buffer::Field(pass_app::Field::$field))
        })
    };
}
#[allow(unused_imports, reason = "for the families of single protocols")]
pub(super) use field;

macro_rules! header {
    ($header:ident, $name:literal, $help:literal) => {
        flag(&[$name], $help, |draft| select(draft, Buffer::Header(HeaderBuffer::$header)))
    };
}

#[rustfmt::skip]
pub(super) const KEYWORDS: &[Keyword] = &[
    flag(&["pkt_data"], "Back to the packet's payload or the TCP stream.", |draft| {
        draft.parts.deselect()
    }),
    flag(&["file.data", "file_data"], "A file, or an HTTP response body. Repeats.", |draft| {
        select(draft, Buffer::Body(Body::File))
    }),
    flag(&["http.request_body"], "The request's body.", |draft| {
        select(draft, Buffer::Body(Body::Request))
    }),
    flag(&["http.response_body"], "The response's body. Repeats.", |draft| {
        select(draft, Buffer::Body(Body::File))?;
        draft.imply(Buffer::Field(Field::HttpStatCode))
    }),
    field!(HttpRequestLine, ["http.request_line", "http_request_line"], "The request line."),
    field!(HttpMethod, ["http.method"], "The method."),
    field!(HttpUri, ["http.uri"], "The normalised URI."),
    field!(HttpUriRaw, ["http.uri.raw"], "The URI as sent."),
    field!(HttpProtocol, ["http.protocol", "http_protocol"], "The version, such as `HTTP/1.1`."),
    field!(HttpResponseLine, ["http.response_line", "http_response_line"], "The status line."),
    field!(HttpStatCode, ["http.stat_code"], "The status code."),
    field!(HttpStatMsg, ["http.stat_msg"], "The reason phrase."),
    field!(HttpStart, ["http.start", "http_start"], "The first line and the headers."),
    field!(HttpHeader, ["http.header"], "The normalised headers, without cookies."),
    field!(HttpHeaderRaw, ["http.header.raw"], "The headers as sent."),
    field!(HttpHeaderNames, ["http.header_names", "http_header_names"], "The headers' names."),
    field!(HttpRequestHeader, ["http.request_header"], "One header of the request. Repeats."),
    field!(HttpResponseHeader, ["http.response_header"], "One header of the response. Repeats."),
    field!(HttpHost, ["http.host"], "The host, in lower case and without its port."),
    field!(HttpHostRaw, ["http.host.raw"], "The host as sent."),
    field!(HttpUserAgent, ["http.user_agent"], "`User-Agent`."),
    field!(HttpCookie, ["http.cookie"], "`Cookie` or `Set-Cookie`."),
    field!(HttpAccept, ["http.accept", "http_accept"], "`Accept`."),
    field!(HttpAcceptEnc, ["http.accept_enc", "http_accept_enc"], "`Accept-Encoding`."),
    field!(HttpAcceptLang, ["http.accept_lang", "http_accept_lang"], "`Accept-Language`."),
    field!(HttpReferer, ["http.referer", "http_referer"], "`Referer`."),
    field!(HttpConnection, ["http.connection", "http_connection"], "`Connection`."),
    field!(HttpContentLen, ["http.content_len", "http_content_len"], "`Content-Length`."),
    field!(HttpContentType, ["http.content_type", "http_content_type"], "`Content-Type`."),
    field!(HttpLocation, ["http.location"], "`Location`."),
    field!(HttpServer, ["http.server"], "`Server`."),
    field!(DnsQuery, ["dns.query", "dns_query"], "The name in one question. Repeats."),
    field!(TlsSni, ["tls.sni", "tls_sni"], "The server name that the client asks for."),
    field!(TlsRandom, ["tls.random"], "The 32 random bytes of a hello."),
    flag(&["tls.random_time"], "Their first 4.", |draft| select_random(draft, "^(.{4})")),
    flag(&["tls.random_bytes"], "Their last 28.", |draft| select_random(draft, "^.{4}(.{28})")),
    field!(TlsCerts, ["tls.certs"], "One certificate of the chain, in DER. Repeats."),
    field!(TlsCertSubject, ["tls.cert_subject", "tls_cert_subject"], "The subject. Repeats."),
    field!(TlsCertIssuer, ["tls.cert_issuer", "tls_cert_issuer"], "The issuer."),
    field!(TlsCertSerial, ["tls.cert_serial", "tls_cert_serial"], "The serial number."),
    field!(TlsCertFingerprint, ["tls.cert_fingerprint", "tls_cert_fingerprint"], "Its SHA-1."),
    field!(Ja3Hash, ["ja3.hash", "ja3_hash"], "The client's JA3 hash."),
    field!(Ja3String, ["ja3.string", "ja3_string"], "The client's JA3 string."),
    field!(Ja3sHash, ["ja3s.hash"], "The server's JA3S hash."),
    field!(Ja3sString, ["ja3s.string"], "The server's JA3S string."),
    field!(SshProto, ["ssh.proto", "ssh_proto"], "The protocol version in the banner."),
    field!(SshSoftware, ["ssh.software", "ssh_software"], "The software in the banner."),
    header!(Ipv4, "ipv4.hdr", "The IPv4 header, with options."),
    header!(Ipv6, "ipv6.hdr", "The IPv6 header, with extensions."),
    header!(Tcp, "tcp.hdr", "The TCP header, with options."),
    header!(Udp, "udp.hdr", "The UDP header."),
    header!(Icmpv4, "icmpv4.hdr", "The ICMP header."),
    header!(Icmpv6, "icmpv6.hdr", "The ICMPv6 header."),
    header!(SourceAddress, "ip.src", "The source address, as 4 or 16 bytes."),
    header!(DestinationAddress, "ip.dst", "The destination address, as 4 or 16 bytes."),
];

pub(super) fn select(draft: &mut Draft, buffer: Buffer) -> Outcome {
    draft.imply(buffer)?;
    draft.parts.select(buffer, Vec::new())
}

fn select_random(draft: &mut Draft, pattern: &str) -> Outcome {
    let buffer = Buffer::Field(Field::TlsRandom);
    let at = draft.line.position(draft.line.text());
    let slice = Regex { pattern: pattern.into(), dot_all: true, at, ..Regex::default() };
    draft.imply(buffer)?;
    draft.parts.select(buffer, vec![Transform::Capture(slice)])
}
