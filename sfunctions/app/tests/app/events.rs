//! What HTTP, DNS and TLS find amiss, and their frames.

use pass_app::fields::*;
use pass_app::{Field, Protocol};
use pass_decode::Direction;

use crate::build::*;
use crate::flow::{CLIENT, Flow, SERVER, one_side};

fn raised(protocol: Protocol, direction: Direction, bytes: impl AsRef<[u8]>) -> Vec<Field> {
    one_side(protocol, direction, bytes).events.into_iter().map(|(event, _)| event).collect()
}

#[test]
fn each_fault_of_a_request_raises_its_event() {
    let post = |rest: &str| format!("POST / HTTP/1.1\r\nHost: a\r\n{rest}");
    let sound =
        post("Authorization: Bearer x\r\nTransfer-Encoding: gzip, chunked\r\nA: 1\r\n 2\r\n\r\n");
    assert_eq!(raised(Protocol::Http, CLIENT, sound), []);
    assert_eq!(raised(Protocol::Http, CLIENT, "GET / HTTP/1.1\r\nHo"), []);
    for (request, event) in [
        ("GET / HTTP/1.1\r\n\r\n".into(), HttpMissingHostHeader),
        ("GET http://b/ HTTP/1.1\r\nHost: a\r\n\r\n".into(), HttpHostHeaderAmbiguous),
        ("GET http://a:1/ HTTP/1.1\r\nHost: a:2\r\n\r\n".into(), HttpHostHeaderAmbiguous),
        ("GET / HTTP/1.1\r\nHost: a..b\r\n\r\n".into(), HttpRequestHeaderHostInvalid),
        ("GET http://a$/ HTTP/1.0\r\n\r\n".into(), HttpRequestUriHostInvalid),
        ("GET\t/ HTTP/1.0\r\n\r\n".into(), HttpMethodDelimNonCompliant),
        (" GET / HTTP/1.0\r\n\r\n".into(), HttpRequestLineLeadingWhitespace),
        ("GET / HTTP/1.0\r\n A: 1\r\n\r\n".into(), HttpInvalidRequestFieldFolding),
        (post("Authorization: NTLM x\r\n\r\n"), HttpRequestAuthUnrecognized),
        (post("no colon\r\n\r\n"), HttpRequestFieldMissingColon),
        (post("A : 1\r\n\r\n"), HttpRequestHeaderInvalid),
        (post(&format!("A: {}\r\n\r\n", "x".repeat(70_000))), HttpRequestFieldTooLong),
        (post("Transfer-Encoding: xchunked\r\n\r\n"), HttpInvalidTransferEncodingValueInRequest),
        (post("Content-Length: x\r\n\r\n"), HttpInvalidContentLengthFieldInRequest),
        (
            post("Content-Length: 0\r\nContent-Length: 1\r\n\r\n"),
            HttpDuplicateContentLengthFieldInRequest,
        ),
        (post("Transfer-Encoding: chunked\r\n\r\n0 ;a\r\n\r\n"), HttpRequestChunkExtension),
        (post("Transfer-Encoding: chunked\r\n\r\nz"), HttpInvalidRequestChunkLen),
    ] {
        assert_eq!(raised(Protocol::Http, CLIENT, request), [event]);
    }
}

#[test]
fn each_fault_of_a_response_raises_its_event() {
    let ok = |rest: &str| format!("HTTP/1.1 200 OK\r\n{rest}");
    for (response, event) in [
        ("HTTP/x 200 OK\r\n\r\n".into(), HttpResponseInvalidProtocol),
        ("HTTP/1.1 20 OK\r\n\r\n".into(), HttpResponseInvalidStatus),
        (
            "HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n".into(),
            HttpResponseChunkedOldProto,
        ),
        (ok("Transfer-Encoding: xchunked\r\n\r\n"), HttpResponseAbnormalTransferEncoding),
        (ok("Transfer-Encoding: chunked\r\n\r\nz"), HttpInvalidResponseChunkLen),
        (ok("A b: 1\r\n\r\n"), HttpResponseHeaderInvalid),
        (ok("Content-Encoding: odd\r\n\r\n"), HttpAbnormalCeHeader),
        (ok("Content-Encoding: gzip,gzip,gzip\r\n\r\n"), HttpTooManyEncodingLayers),
        (ok("Content-Length: 0\r\n\r\n").repeat(2), HttpUnableToMatchResponseToRequest),
    ] {
        let mut flow = Flow::new(Protocol::Http);
        let [_, record] =
            flow.feed(CLIENT, "GET / HTTP/1.0\r\n\r\n").feed(SERVER, response).close();
        assert_eq!(record.events.iter().map(|it| it.0).collect::<Vec<_>>(), [event]);
    }
}

#[test]
fn each_fault_of_dns_raises_its_event() {
    let with = |at: usize, bits: u8| {
        let mut query = dns_query("a.b");
        query[at] |= bits;
        raised(Protocol::Dns, CLIENT, vector(2, &query))
    };
    assert_eq!(with(0, 0), []);
    assert_eq!(raised(Protocol::Dns, SERVER, vector(2, &dns_response("a.b"))), []);
    assert_eq!(with(2, 0x80), [DnsNotRequest]);
    assert_eq!(with(2, 0x78), [DnsInvalidOpcode]);
    assert_eq!(with(3, 0x40), [DnsZFlagSet]);
    assert_eq!(with(7, 1), [DnsMalformed]);
    assert_eq!(raised(Protocol::Dns, SERVER, vector(2, &dns_query("a"))), [DnsNotResponse]);
}

#[test]
fn each_fault_of_tls_raises_its_event() {
    let raised = |bytes: &[u8]| raised(Protocol::Tls, CLIENT, bytes);
    let heartbeat = |start: [u8; 3]| raised(&record(24, &[&start[..], &[0; 17]].concat()));
    assert_eq!(raised(&handshake(&client_hello("a"), 30)), []);
    assert_eq!(heartbeat([1, 0, 1]), [TlsHeartbeat]);
    assert_eq!(heartbeat([1, 0x40, 0]), [TlsHeartbeat, TlsOverflowHeartbeat]);
    assert_eq!(heartbeat([3, 0, 1]), [TlsHeartbeat, TlsInvalidHeartbeat]);
    assert_eq!(raised(&[9, 3, 3, 0, 0]), [TlsInvalidRecordType]);
    assert_eq!(raised(&[22, 9, 3, 0, 0]), [TlsInvalidRecordVersion]);
    assert_eq!(raised(&[23, 3, 3, 0xff, 0]), [TlsInvalidRecordLength]);
    assert_eq!(raised(&record(22, &[1, 0, 0, 1, 3])), [TlsInvalidHello]);
}

#[test]
fn a_tls_record_is_three_frames() {
    let frames = one_side(Protocol::Tls, CLIENT, record(23, b"abc")).named_frames;
    assert_eq!(frames, [(TlsPdu, 0, 8), (TlsHeaderFrame, 0, 5), (TlsDataFrame, 5, 3)]);
}
