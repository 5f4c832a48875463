//! Which buffer a test reads, and which tests share a cursor.

use pass_app::{Body, Field, Protocol};
use pass_decode::Direction;
use pass_rules::{Buffer, Carrier, Test, Transform};

use crate::{assert_refused, only_rule, rule, tests, written};

const URI: Buffer = Buffer::Field(Field::HttpUri);
const METHOD: Buffer = Buffer::Field(Field::HttpMethod);
const FILE: Buffer = Buffer::Body(Body::File);

/// Each part's buffer, and how many tests it has.
fn shape(options: &str) -> Vec<(Buffer, usize)> {
    rule(options).parts.iter().map(|part| (part.buffer, part.tests.len())).collect()
}

#[test]
fn the_old_spellings_mean_the_same_as_a_sticky_buffer() {
    let sticky = rule(r#"http.uri; content:"a"; nocase; content:"b"; within:3;"#);
    for options in [
        r#"content:"a"; http_uri; nocase; content:"b"; within:3; http_uri;"#,
        r#"uricontent:"a"; nocase; uricontent:"b"; within:3;"#,
        r#"content:"a"; nocase; http_uri; HTTP.URI; content:"b"; within:3;"#,
    ] {
        assert_eq!(rule(options), sticky);
    }
}

#[test]
fn a_buffer_named_again_goes_on_from_its_cursor() {
    let options = r#"http.uri; content:"a"; http.method; content:"GET"; http.uri; pcre:"/^b/R";"#;
    assert_eq!(shape(options), [(URI, 2), (METHOD, 1)]);
}

#[test]
fn each_mention_of_a_repeating_buffer_stands_alone() {
    assert_eq!(shape(r#"file.data; content:"a"; file.data; content:"b";"#), [(FILE, 1), (FILE, 1)]);
    assert_eq!(shape(r#"dns.query; content:"a"; dns.query; content:"b";"#).len(), 2);
    let modified = r#"content:"a"; http_server_body; content:"b"; http_server_body;"#;
    assert_eq!(shape(modified), [(FILE, 2)]);
}

#[test]
fn transforms_apply_only_to_the_tests_after_them() {
    let rule = rule(
        r#"http.uri; content:"a"; url_decode; xor:"0aff"; content:"b"; urilen:9; http.uri; content:"c";"#,
    );
    let parts: Vec<_> =
        rule.parts.iter().map(|part| (&part.transforms[..], part.tests.len())).collect();
    assert_eq!(parts, [(&[][..], 3), (&[Transform::UrlDecode, Transform::Xor(vec![10, 255])], 1)]);
}

#[test]
fn after_a_modifier_only_relative_byte_tests_follow_the_content() {
    let after = |test| shape(&format!(r#"content:"a"; http_uri; {test};"#));
    for test in ["byte_test:1,=,1,0,relative", "byte_jump:1,0,relative", "isdataat:1,relative"] {
        assert_eq!(after(test), [(URI, 2)]);
    }
    for test in ["byte_test:1,=,1,0", "isdataat:1", r#"content:"b"; within:4"#, r#"pcre:"/b/""#] {
        assert_eq!(after(test), [(URI, 1), (Buffer::Payload, 1)]);
    }
    assert_eq!(after(r#"pcre:"/b/UR""#), [(URI, 2)]);
    assert_refused("tcp", r#"content:"a"; http_uri; pcre:"/b/R";"#, "needs an earlier match");
}

#[test]
fn tests_after_base64_data_read_what_was_decoded() {
    let decoded = tests(
        r#"content:"a"; base64_decode:bytes 8, relative; base64_data; content:"b"; nocase;
           pkt_data; content:"c";"#
            .replace('\n', "")
            .as_str(),
    );
    let then = tests(r#"content:"b"; nocase;"#);
    assert_eq!(decoded[1], Test::Base64 { bytes: Some(8), offset: 0, relative: true, then });
    assert_eq!(decoded.len(), 3);
}

#[test]
fn buffers_imply_protocol_carrier_and_direction() {
    let (server, client) = (Some(Direction::ToServer), Some(Direction::ToClient));
    for (protocol, buffer, implied) in [
        ("ip", "http.uri", (Protocol::Http, Carrier::Tcp, server)),
        ("tcp", "http.header", (Protocol::Http, Carrier::Tcp, None)),
        ("http1", "file.data", (Protocol::Http, Carrier::Tcp, None)),
        ("http", "http.response_body", (Protocol::Http, Carrier::Tcp, client)),
        ("dns", "dns.query", (Protocol::Dns, Carrier::Any, server)),
        ("udp", "dns_query", (Protocol::Dns, Carrier::Udp, server)),
        ("IP", "ja3s.hash", (Protocol::Tls, Carrier::Any, client)),
    ] {
        let rule = only_rule(&written(protocol, &format!("{buffer}; content:\"a\";")));
        assert!(rule.header.app.unwrap().contains(implied.0));
        assert_eq!((rule.header.carrier, rule.flow.direction), (implied.1, implied.2));
        assert!(!rule.flow.written);
    }
}

#[test]
fn what_cannot_match_together_is_refused() {
    for (protocol, options, reason) in [
        ("http", r#"flow:to_client; http.uri; content:"a";"#, "conflicting directions"),
        ("http", r#"pcre:"/a/Q"; urilen:3;"#, "conflicting directions"),
        ("tls", r#"http.uri; content:"a";"#, "belongs to http, but the rule is for tls"),
        ("udp", r#"http.uri; content:"a";"#, "does not run over"),
        ("dns", r#"file.data; content:"a";"#, "only, not dns"),
        ("http", r#"dsize:>1; http.uri; content:"a";"#, "tests on one packet"),
        ("tcp-pkt", r#"http.uri; content:"a";"#, "tests on one packet"),
        ("tcp-stream", "flags:S;", "tests on one packet"),
        ("http", "app-layer-protocol:!tls;", "already names the protocol"),
        ("http", r#"http.uri; http.method; content:"a";"#, "followed by no test"),
        ("http", r#"http.uri; content:"a"; http_header;"#, "pkt_data"),
        ("http", r#"http.uri; pcre:"/a/H";"#, "another buffer"),
        ("http", r#"http.uri; content:"a"; http.method; nocase;"#, "no content before it"),
        ("http", r#"http.host; content:"Example";"#, "lower case"),
        ("http", r#"http.method; content:"GET ";"#, "white space"),
        ("http", r#"http.uri; bsize:2; content:"abc";"#, "can never match"),
        ("tcp", r#"dotprefix; content:"a";"#, "must follow a sticky buffer"),
        ("tcp", "base64_decode;", "needs base64_data"),
        (
            "tcp",
            r#"isdataat:1; http.uri; byte_extract:1,0,n; pkt_data; isdataat:n;"#,
            "name that one",
        ),
    ] {
        assert_refused(protocol, options, reason);
    }
}
