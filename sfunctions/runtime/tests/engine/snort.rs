//! What only Snort's rules can say.

use crate::harness::Engine;
use crate::keywords::tells_apart;
use crate::wire::{Connection, get, gzip, response, talk};

#[track_caller]
fn tells_requests_apart(options: &str, hit: (&str, &str), miss: (&str, &str)) {
    let rule = format!("alert http ({options} sid:1;)");
    for engine in [Engine::new(&rule), Engine::without_prefilter(&rule)] {
        assert_eq!(engine.run(&talk(&[&get(hit.0, hit.1)])).sids(), [1], "{options}");
        assert!(engine.run(&talk(&[&get(miss.0, miss.1)])).sids().is_empty(), "{options}");
    }
}

#[test]
fn a_rule_with_a_service_matches_on_its_ports_or_that_protocol_however_the_stream_is_cut() {
    let engine = Engine::new(
        r#"alert tcp any any -> any 8000 (content:"GE", depth 2; service:http; sid:1;)
           alert tcp any any -> any 8000 (content:"/marker"; service:ssl,http; sid:2;)"#,
    );
    let request = get("/marker", "");
    for (port, bytes, sids) in [
        (8000, &request[..], &[1, 2][..]),
        (81, &request, &[1, 2]),
        (8000, b"GE\0\0/marker", &[1, 2]),
        (81, b"GE\0\0/marker", &[]),
    ] {
        for cut in [1, 2, 3, 9] {
            let mut flow = Connection::between("10.0.0.1:1000", &format!("192.0.2.1:{port}"), None);
            let frames = flow.send(0, &bytes[..cut]).send(0, &bytes[cut..]).close();
            assert_eq!(engine.run(&frames).sids(), sids, "port {port}, cut at {cut}");
        }
    }
}

#[test]
fn a_field_is_one_headers_value_and_absent_without_it() {
    let exactly = r#"http_header:field x-id; content:"seven"; bufferlen:5;"#;
    tells_requests_apart(exactly, ("/", "X-ID:  seven \r\n"), ("/", "Y-X-Id: seven\r\n"));
    let other = r#"http_header:field x-id; content:!"seven";"#;
    tells_requests_apart(other, ("/", "X-Id: six\r\nB: seven\r\n"), ("/", ""));
    let folded = r#"http_header:field x-id; content:"seven";"#;
    tells_requests_apart(folded, ("/", "X-Id: a\r\n seven\r\n"), ("/", "X-Id: a\r\nB: seven\r\n"));
    let client = r#"http_true_ip; content:"192.0.2.7", depth 9;"#;
    let chain =
        |addresses| format!("True-Client-IP: 192.0.2.7\r\nX-Forwarded-For: {addresses}\r\n");
    tells_requests_apart(client, ("/", &chain("::1, 192.0.2.7")), ("/", &chain("192.0.2.7, ::1")));
}

#[test]
fn each_part_of_a_uri_is_a_buffer() {
    let uri = "https://example.com:287/a/%62?c=d#e";
    for (part, value) in [
        ("scheme", "https"),
        ("host", "example.com"),
        ("port", "287"),
        ("path", "/a/b"),
        ("query", "c=d"),
        ("fragment", "e"),
    ] {
        let options = format!("http_uri:{part}; content:\"{value}\"; bufferlen:{};", value.len());
        tells_requests_apart(&options, (uri, ""), (&format!("/x{value}"), ""));
    }
}

#[test]
fn a_plus_in_a_query_is_a_space() {
    let options = r#"http_uri; content:"union select";"#;
    tells_requests_apart(options, ("/?q=union+select", ""), ("/union+select", ""));
}

#[test]
fn isdataat_and_bufferlen_count_what_follows_the_cursor() {
    tells_apart(r#"content:"a", nocase; isdataat:2,relative;"#, b"a123", b"a12");
    tells_apart(r#"content:"a"; isdataat:2,relative;"#, b"a12", b"a1");
    tells_apart(r#"content:"a"; bufferlen:1<=>2,relative;"#, b"..a12", b"a123");
    tells_apart(r#"content:"a"; bufferlen:1<=>2,relative;"#, b"a1", b"..a");
}

#[test]
fn ber_keywords_walk_into_and_over_elements() {
    let walk = r#"ber_data:0x30; ber_skip:0x01,optional; ber_data:0x04; content:"x", within 1;"#;
    tells_apart(walk, b"\x30\x81\x06\x01\x01\xff\x04\x01x", b"\x30\x06\x02\x01\xff\x04\x01x");
    tells_apart(walk, b"\x30\x03\x04\x01x", b"\x30\x06\x01\x84\xff\xff\xff\xff\x04\x01x");
}

#[test]
fn asn1_finds_flaws_in_nested_elements() {
    tells_apart("asn1:bitstring_overflow;", b"\x30\x04\x03\x02\x09a", b"\x30\x04\x03\x02\x07a");
    tells_apart("asn1:double_overflow;", b"\x09\x82\x01\x01\x03", b"\x09\x82\x01\x01\x80");
    let long = r#"content:"x"; asn1:oversize_length 256, relative_offset 1;"#;
    tells_apart(long, b"x.\x02\x01a\x04\x82\x01\x01", b"x.\x02\x01a\x04\x82\x01\x00");
}

#[test]
fn js_data_sees_through_obfuscation_however_the_response_is_sent() {
    let rules = r#"alert http (js_data; content:"var var_0000=1|3b|eval('attack')"; sid:1;)
        alert http (file_data; content:"secret"; js_data; content:"attack"; http_stat_code; content:"200"; sid:2;)
        alert http (js_data; content:"secret"; sid:3;)
        alert http (http_client_body; content:"attack"; sid:4;)"#;
    let script = "var secret = 1\neval('at' /* */ + unescape('%74ack'))";
    let page = format!("<p>secret</p><script>{script}</script>");
    for engine in [Engine::new(rules), Engine::without_prefilter(rules)] {
        for (answer, sids) in [
            (response("Content-Type: text/javascript\r\n", script.as_bytes()), &[1, 2][..]),
            (response("", page.as_bytes()), &[1, 2]),
            (response("Content-Encoding: gzip\r\n", &gzip(page.as_bytes())), &[1, 2]),
            (response("Content-Type: text/plain\r\n", script.as_bytes()), &[]),
        ] {
            for seed in 0..8 {
                let mut flow = Connection::open(1000);
                flow.send(0, "POST / HTTP/1.1\r\nContent-Length: 6\r\n\r\nsecret");
                flow.send_mangled(1, &answer, &mut fastrand::Rng::with_seed(seed));
                let mut fired = engine.run(&flow.close()).sids();
                fired.sort_unstable();
                assert_eq!(fired, sids, "seed {seed}");
            }
        }
    }
}

#[test]
fn sip_keywords_read_the_method_the_class_of_a_code_and_the_headers() {
    let message = |line: &str, via: &str| {
        format!("{line}\r\nVia: {via}\r\nContent-Length: 3\r\n\r\nv=0").into_bytes()
    };
    let [invite, options] =
        ["INVITE", "OPTIONS"].map(|method| message(&format!("{method} sip:a@b SIP/2.0"), method));
    tells_apart(r#"sip_method:bye,options; content:"SIP/2.0";"#, &options, &invite);
    tells_apart("sip_method:!options;", &invite, &options);
    tells_apart(r#"sip_header; content:"Via: INV"; sip_body; content:"v=0";"#, &invite, &options);
    let [busy, fine] = ["486", "204"].map(|code| message(&format!("SIP/2.0 {code} So"), "a"));
    tells_apart("sip_stat_code:200,4;", &busy, &fine);
}

#[test]
fn ssl_state_follows_each_sides_handshake() {
    let record = |kind: u8, body: &[u8]| {
        let len = body.len() as u8;
        [&[22, 3, 3, 0, len + 4, kind, 0, 0, len], body].concat()
    };
    let hello = |kind, rest: &[u8]| record(kind, &[&[3, 3], &[7; 32][..], &[0], rest].concat());
    let server = [hello(2, &[0, 47, 0]), record(11, b"\0\0\0signer")].concat();
    let frames = talk(&[&hello(1, &[0, 2, 0, 47, 1, 0]), &server, &record(16, b"keys")]);
    for (options, count) in [
        ("ssl_state:client_hello;", 1),
        ("ssl_state:client_hello|server_hello;", 2),
        (r#"ssl_state:server_hello; content:"signer";"#, 1),
        (r#"ssl_state:client_hello; content:"signer";"#, 0),
        ("ssl_state:server_keyx;", 0),
        ("ssl_state:!client_hello;", 2),
        ("ssl_state:!server_hello;", 1),
    ] {
        let engine = Engine::new(&format!("alert tcp any any -> any any ({options} sid:1;)"));
        assert_eq!(engine.run(&frames).sids().len(), count, "{options}");
    }
}
