//! The expected buffers are Suricata 7.0.10's for the same input.

use pass_app::fields::*;
use pass_app::{Config, Parser, Protocol, Skip};

use crate::flow::{CLIENT, Flow, Message, SERVER, one_side};

fn request(bytes: &str) -> Message {
    one_side(Protocol::Http, CLIENT, bytes).messages.remove(0)
}

#[test]
fn the_request_line_is_published_before_the_headers() {
    let message = request("\r\nGET /a?b HTTP/1.1\r\nHost: h\r\n\r\n");
    assert_eq!((message.begin, message.end), (2, Some(32)));
    assert_eq!(message.published, [(21, 5), (32, message.fields.len())]);
    message.expect(HttpRequestLine, "GET /a?b HTTP/1.1");
    message.expect(HttpMethod, "GET");
    message.expect(HttpUriRaw, "/a?b");
    message.expect(HttpProtocol, "HTTP/1.1");
}

#[test]
fn uris_are_normalised() {
    for (raw, normal) in [
        ("/a%41%2f%2Fb%5c\\c//d/./e/../F+g%20h", "/aA/b/c/d/F+g h"),
        ("/?x=%41+\\//../%u0041#%u0041/../", "/?x=A+\\//../%u0041#A/../"),
        ("/%u0041%u00e9%uff0f%u1234%u0100%u2215", "/A?/?A/"),
        ("/%zz%4%%41%2541%", "/%zz%4%A%41%"),
        ("/a%c0%afb%c3%a9%80%c3c%e2%82", "/a/b\u{e9}??c"),
        ("/../a/../../b/.", "/b"),
        ("/a/b/../", "/a"),
        ("/a/..", ""),
        ("./../a/.../..b/", "a/.../..b/"),
        ("http://user@host:80/a/../b?c", "/b?c"),
    ] {
        request(&format!("GET {raw} HTTP/1.1\r\n\r\n")).expect(HttpUri, normal);
    }
}

#[test]
fn a_uri_ends_at_its_first_space() {
    let message = request("FETCH /a b HTTP/1.1\r\n\r\n");
    message.expect(HttpUri, "/a");
    message.expect(HttpProtocol, "b HTTP/1.1");
}

#[test]
fn the_host_comes_from_the_uri_or_else_the_header() {
    for (start, header, host, raw) in [
        ("GET /", "Ex.COM", "ex.com", "Ex.COM"),
        ("GET /", "[::1]:80", "[::1]", "[::1]:80"),
        ("GET http://u:p@E%41x.com.:80/", "other", "eax.com", "eax.com"),
        ("CONNECT Ex.com:443", "other", "ex.com", "ex.com"),
    ] {
        let message = request(&format!("{start} HTTP/1.1\r\nHost: {header}\r\n\r\n"));
        message.expect(HttpHost, host);
        message.expect(HttpHostRaw, raw);
    }
}

/// Suricata leaves the case alone here, which lets a client slip past every rule on the host.
#[test]
fn a_host_with_a_port_is_lower_case_too() {
    request("GET / HTTP/1.1\r\nHost: Ex.COM:80\r\n\r\n").expect(HttpHost, "ex.com");
}

#[test]
fn headers_are_unfolded_and_repeats_joined() {
    let block = "A: 1\r\n\t2\r\nCookie: c\na:3  \r\ncookie:  d\r\nB :\r\nbare\r\n\r\n";
    let message = request(&format!("GET / HTTP/1.1\n{block}"));
    message.expect(HttpHeaderRaw, block);
    message.expect(HttpHeader, "A: 1\t2, 3\r\nB: \r\n: bare\r\n");
    message.expect(HttpHeaderNames, "\r\nA\r\nCookie\r\nB\r\n\r\n\r\n");
    message
        .expect(HttpStart, "GET / HTTP/1.1\r\nA: 1\t2, 3\r\nCookie: c, d\r\nB: \r\n: bare\r\n\r\n");
    message.expect(HttpCookie, "c, d");
    assert_eq!(message.all(HttpRequestHeader), ["A: 1\t2, 3", "Cookie: c, d", "B: ", ": bare"]);
}

#[test]
fn an_empty_header_is_a_buffer_and_a_missing_one_is_not() {
    let message = request("GET / HTTP/1.1\r\nUser-Agent:\r\n\r\n");
    message.expect(HttpUserAgent, "");
    assert_eq!(message.get(HttpReferer), None);
    let bare = request("GET / HTTP/1.1\r\n\r\n");
    bare.expect(HttpStart, "GET / HTTP/1.1\r\n");
    assert_eq!([bare.get(HttpHeader), bare.get(HttpHeaderNames)], [None, None]);
}

#[test]
fn a_response_has_its_own_buffers() {
    let head = "HTTP/1.1  302  Go on\r\nSet-Cookie: s\r\nServer: x\rLocation: /y\r\n\r\n";
    let message = &one_side(Protocol::Http, SERVER, head).messages[0];
    message.expect(HttpStatCode, "302");
    message.expect(HttpStatMsg, "Go on");
    message.expect(HttpCookie, "s");
    message.expect(HttpHeader, "Server: x\r\nLocation: /y\r\n");
    message.expect(HttpLocation, "/y");
}

#[test]
fn an_unfinished_head_is_published_at_the_close() {
    request("GET /a HTTP/1.1").expect(HttpUri, "/a");
    let message = request("GET / HTTP/1.1\r\nA: b\r\nC");
    message.expect(HttpHeader, "A: b\r\n");
    message.expect(HttpHeaderRaw, "A: b\r\nC");
}

#[test]
fn http_0_9_has_only_a_line_and_a_body() {
    let mut flow = Flow::new(Protocol::Http);
    let [client, server] = flow.feed(CLIENT, "GET /a\r\n").feed(SERVER, "<html>\n").close();
    client.messages[0].expect(HttpUri, "/a");
    assert_eq!(client.messages[0].get(HttpStart), None);
    assert_eq!(server.messages[0].files, [b"<html>\n"]);
}

#[test]
fn padding_hides_neither_the_host_nor_the_next_request() {
    let config = Config { max_http_line: 64, max_http_head: 256, ..Config::default() };
    let (uri, padding) = ("a".repeat(500), "Accept: a\r\nPad: b\r\n".repeat(100));
    let bytes = format!(
        "POST /{uri} HTTP/1.1\r\n{padding}Host: h\r\nContent-Length: 2\r\n\r\nokGET /b HTTP/1.1\r\n\r\n"
    );
    let [client, _] =
        Flow::of(Parser::for_stream(Protocol::Http, &config)).feed(CLIENT, bytes).close();
    client.messages[0].expect(HttpHost, "h");
    assert_eq!(client.messages[0].request_body, b"ok");
    client.messages[1].expect(HttpUri, "/b");
    assert!(client.skipped.get(Skip::HttpHead) > 2000);
}
