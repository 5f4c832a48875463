//! HTTP/2 through the whole pipeline.

use serde_json::json;

use crate::harness::Engine;
use crate::http2_wire::*;
use crate::wire::{CLIENT, Connection, SERVER, get, talk};

const RULES: &str = r#"
alert http any any -> any any (http.uri; content:"/one"; sid:1;)
alert http1 any any -> any any (http.uri; content:"/one"; sid:2;)
alert http2 any any -> any any (http.uri; content:"/one"; sid:3;)
alert http any any -> any any (http.uri; content:"/two"; http.request_body; content:"secret"; sid:4;)
alert http any any -> any any (http.uri; content:"/one"; http.request_body; content:"secret"; sid:5;)
alert http any any -> any any (http.stat_code; content:"404"; file.data; content:"missing"; endswith; sid:6;)
alert http2 any any -> any any (http2.settings:SETTINGS_ENABLE_PUSH=1; sid:7;)
alert http2 any any -> any any (http2.settings:SETTINGS_MAX_FRAME_SIZE; sid:8;)
alert http2 any any -> any any (http2.frametype:GOAWAY; http2.errorcode:ENHANCE_YOUR_CALM; sid:9;)
alert http2 any any -> any any (http2.frametype:DATA; http.uri; content:"/two"; sid:10;)
alert http2 any any -> any any (http2.window:>255; sid:11;)
"#;

fn requests() -> Vec<u8> {
    let post = |stream, path| headers(stream, 0, &[(":method", "POST"), (":path", path)]);
    let frames = [
        PREFACE.to_vec(),
        settings(&[0, 2, 0, 0, 0, 1]),
        post(1, "/one"),
        post(3, "/two"),
        data(3, 0, "sec"),
        data(1, END_STREAM, "ret"),
        data(3, END_STREAM, "ret"),
    ];
    frames.concat()
}

fn responses() -> Vec<u8> {
    let frames = [
        settings(&[]),
        frame(8, 0, 0, &[0, 0, 1, 0]),
        headers(3, 0, &[(":status", "404")]),
        headers(1, 0, &[(":status", "200")]),
        data(3, 0, "miss"),
        data(1, END_STREAM, "missing"),
        data(3, END_STREAM, "ing"),
        frame(7, 0, 0, &[0, 0, 0, 3, 0, 0, 0, 11]),
    ];
    frames.concat()
}

#[test]
fn each_stream_is_matched_by_itself_however_the_connection_is_cut() {
    let (mut frames, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for port in 1..=30 {
        let mut connection = Connection::open(port);
        connection.send_mangled(CLIENT, &requests(), &mut random);
        connection.send_mangled(SERVER, &responses(), &mut random);
        frames.extend(connection.close());
    }
    let expected = (1..=30).flat_map(|port| [1, 3, 4, 6, 7, 9, 10, 11].map(|sid| (port, sid)));
    for engine in [Engine::new(RULES), Engine::without_prefilter(RULES)] {
        let run = engine.run(&frames);
        assert_eq!((run.fired(), run.alerts.len()), (expected.clone().collect(), 30 * 8));
    }
}

#[test]
fn an_alert_on_a_response_shows_its_own_request() {
    let run = Engine::new(RULES).run(&talk(&[&requests(), &responses()]));
    let alert = &run.alerts[run.sids().iter().position(|&sid| sid == 6).unwrap()];
    let http = &alert["http"];
    assert_eq!(
        json!([alert["app_proto"], http["url"], http["status"], http["http2"]["stream_id"]]),
        json!(["http2", "/two", 404, 3])
    );
}

#[test]
fn an_error_code_is_spelt_as_in_suricata() {
    let run = Engine::new(RULES).run(&talk(&[&requests(), &responses()]));
    let alert = &run.alerts[run.sids().iter().position(|&sid| sid == 9).unwrap()];
    assert_eq!(alert["http"]["http2"]["response"]["error_code"], "ENHANCEYOURCALM");
}

#[test]
fn an_upgraded_request_is_answered_in_http2() {
    let switch = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: h2c\r\n\r\n";
    let answer = [
        switch.to_vec(),
        settings(&[]),
        headers(1, 0, &[(":status", "404")]),
        data(1, END_STREAM, "missing"),
    ];
    let frames = talk(&[&get("/one", "Upgrade: h2c\r\n"), &answer.concat(), PREFACE]);
    assert_eq!(Engine::new(RULES).run(&frames).by_frame(), [(1, 4), (2, 4), (6, 5)]);
}

#[test]
fn inline_the_packet_that_completes_a_body_match_is_dropped() {
    let rule = r#"drop http any any -> any any (http.request_body; content:"secret"; sid:1;)"#;
    let (bytes, mut connection) = (requests(), Connection::open(1));
    let (most, last) = bytes.split_at(bytes.len() - 1);
    let frames = connection.send(CLIENT, most).send(CLIENT, last).take();
    assert_eq!(Engine::new(rule).inline().run(&frames).forwarded, frames[..4]);
}
